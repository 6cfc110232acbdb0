/* What OpenCL C 3.0 adds. */
#include "expect.cl"

#if __OPENCL_C_VERSION__ != 300 || !__opencl_c_fp64 || !__opencl_c_int64 || __opencl_c_pipes
#error the macros do not say what troika has
#endif

TEST(positions)
{
    EXPECT(get_local_linear_id() == get_local_id(1) * 8 + get_local_id(0));
    EXPECT(get_global_linear_id() == get_global_id(1) * 16 + get_global_id(0) - 100);
    EXPECT(get_enqueued_local_size(0) == 8);
    EXPECT(ctz(8 + zero) == 3 && ctz((uchar)zero) == 8 && ctz((long)zero) == 64);
}

/* The size is no multiple of the rows in which the library scans. */
__attribute__((reqd_work_group_size(25, 3, 1))) TEST(collectives)
{
    int me = get_local_linear_id(), wave = me * 7 % 75 + 1;
    EXPECT(work_group_reduce_add(me) == 75 * 74 / 2);
    EXPECT(work_group_scan_inclusive_add((ulong)me) == me * (me + 1) / 2);
    EXPECT(work_group_scan_exclusive_add(0.5f) == 0.5f * me);
    EXPECT(work_group_reduce_min(wave) == 1);
    EXPECT(work_group_reduce_max((double)wave) == 75);
    EXPECT(work_group_scan_exclusive_min(100 - me) == (me ? 101 - me : INT_MAX));
    EXPECT(work_group_scan_exclusive_max((float)me) == (me ? me - 1 : -INFINITY));
    EXPECT(work_group_scan_inclusive_max(me == 40 ? UINT_MAX : 1u) == (me < 40 ? 1 : UINT_MAX));
    EXPECT(work_group_broadcast(me, 3, 2) == 53);
    EXPECT(work_group_all(wave));
    EXPECT(!work_group_all(me));
    EXPECT(work_group_any(me == 74));
    EXPECT(!work_group_any(me == 75));
}

TEST(atomics)
{
    local atomic_int count, most;
    local atomic_flag flag;
    local atomic_float real;
    local atomic_ulong bits;
    int me = get_local_linear_id();
    if (me == 0) {
        atomic_init(&count, 0);
        atomic_store(&most, -5);
        atomic_store_explicit(&real, 0.5f, memory_order_release, memory_scope_work_group);
        atomic_store(&bits, 0);
        atomic_flag_clear(&flag);
    }
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&count, !atomic_flag_test_and_set(&flag), memory_order_relaxed);
    atomic_fetch_max(&most, me - 8);
    atomic_fetch_or(&bits, 1ul << (me + 40));
    float seen = 0;
    while (!atomic_compare_exchange_weak(&real, &seen, seen + 1)) continue;
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_acq_rel, memory_scope_work_group);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_device);
    EXPECT(atomic_load(&count) == 1 && atomic_load(&most) == 7 && atomic_load(&real) == 16.5f);
    EXPECT(atomic_load_explicit(&bits, memory_order_acquire) == 0xfffful << 40);
}

int where(int *p)
{
    return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL);
}

void increase(int *p, int by)
{
    *p += by;
}

TEST(generic_pointers)
{
    local int shared[16];
    int me = get_local_linear_id(), own = 1;
    global int *mine = out + 16 + get_global_linear_id();
    shared[me] = 2;
    increase(&own, 10), increase(shared + me, 20), increase(mine, 30);
    EXPECT(own == 11 && shared[me] == 22 && *mine == 30);
    EXPECT(where(mine) == 1 && where(shared + me) == 2 && where(&own) == 4);
    int *either = me % 2 ? (int *)mine : (int *)&shared[me];
    EXPECT(*either == (me % 2 ? 30 : 22) && !to_private(either));
    EXPECT(get_fence((int *)shared) == CLK_LOCAL_MEM_FENCE);
}

/* Kernels run in the order of the file, and a variable keeps its value between them. */
int primes[] = {2, 3, 5};
static atomic_int visits;

struct Link {
    int number;
    global struct Link *next;
} links[2] = {{10, &links[1]}, {20, &links[0]}};

int hidden[] = {30, 40};
global int *pointer = &hidden[1];
constant char *word = "abc";

TEST(first_visit)
{
    static global int turns = 100;
    atomic_inc(&turns);
    atomic_fetch_add(&visits, primes[1 + zero]);
    if (get_global_linear_id() == 0) primes[2] = 7, *pointer += links[0].next->number;
    EXPECT(atomic_add(&turns, 0) > 100);
}

TEST(second_visit)
{
    EXPECT(atomic_load(&visits) == 3 * 32 && primes[2] == 7);
    EXPECT(hidden[1] == 60 && links[1].next->number == 10 && word[2] == 'c');
}
