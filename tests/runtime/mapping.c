/* What map and the device routines promise. Arrays are large enough for the CPU to borrow them. */
#include "modes.h"

#include <omp.h>
#include <stdint.h>

enum { N = 20000 };

#pragma omp declare target
static int table[4] = {1, 2, 3, 4};
static int *third = &table[2];
#pragma omp end declare target

static int *counting(void)
{
    int *a = malloc(N * sizeof *a);
    for (int i = 0; i < N; i++) a[i] = i;
    return a;
}

static void writes_to_an_input_stay_on_the_device(void)
{
    int *a = counting(), *alias = a + 1, *b = counting();
#pragma omp target teams distribute parallel for map(to : a[0 : N]) map(from : b[0 : N])
    for (int i = 0; i < N; i++) b[i] = a[i] *= 2;
    EXPECT(a[9] == 9 && b[9] == 18);
#pragma omp target map(to : a[0 : N]) map(from : b[0 : 1])
    {
        *alias = 77;
        b[0] = a[1];
    }
    EXPECT(a[1] == 1 && b[0] == 77);
}

static void writes_through_an_alias_come_back(void)
{
    int *a = counting(), *alias = a + 1;
#pragma omp target map(a[0 : 10])
    *alias = a[5];
    EXPECT(a[1] == 5);
}

static void overlapping_sections(void)
{
    int *a = counting(), *b = a + 100;
#pragma omp target map(to : a[0 : 150]) map(tofrom : b[0 : 100])
    for (int i = 0; i < 100; i++) b[i] = a[i + 50];
    EXPECT(a[100] == 50 && a[199] == 99);
}

static void pointers_outside_a_section(void)
{
    int *a = counting(), *end = a + 30;
#pragma omp target data map(a[20 : 10])
#pragma omp target
    a[20] = end[-1];
    EXPECT(a[20] == 29);

    /* What merely follows a scalar is not mapped, so a pointer to it keeps its value. */
    void *seen = NULL, **next = &seen + 1;
#pragma omp target map(from : seen)
    seen = next;
    EXPECT(seen == next);
}

static void rows(void)
{
    int *row[3] = {counting(), counting(), counting()}, **matrix = row, *first = row[0];
#pragma omp target enter data map(to : matrix[0 : 3])
    for (int r = 0; r < 3; r++) {
#pragma omp target enter data map(to : matrix[r][1 : 8])
    }
#pragma omp target update to(matrix[0 : 3])
#pragma omp target teams distribute parallel for
    for (int r = 0; r < 3; r++) matrix[r][4] += r;
    for (int r = 0; r < 3; r++) {
#pragma omp target exit data map(from : matrix[r][1 : 8])
    }
#pragma omp target exit data map(from : matrix[0 : 3])
    EXPECT(row[0] == first && row[2][4] == 6);
}

static void members_keep_their_alignment(void)
{
    struct {
        int unmapped, count;
        double value;
    } s = {1, 2, 3};
    uintptr_t address = 1;
#pragma omp target map(s.count, s.value) map(from : address)
    {
        s.value += s.count;
        address = (uintptr_t)&s.value % _Alignof(double);
    }
    EXPECT(s.value == 5 && address == 0);
}

static void globals(void)
{
    int seen = 0;
#pragma omp target map(from : seen)
    seen = ++*third;
    EXPECT(seen == 4 && table[2] == 3);
#pragma omp target update from(table)
    EXPECT(table[2] == 4);
}

static void delete_ignores_the_count(void)
{
    int *a = counting();
#pragma omp target enter data map(to : a[0 : N])
#pragma omp target enter data map(to : a[0 : N])
    EXPECT(omp_target_is_present(a + N - 1, 0) && !omp_target_is_present(a + N, 0));
#pragma omp target exit data map(delete : a[0 : N])
    EXPECT(!omp_target_is_present(a, 0));
}

static void empty_sections_count(void)
{
    int *a = counting(), *inner = a + 3;
#pragma omp target enter data map(to : a[0 : 8])
#pragma omp target enter data map(alloc : inner[0 : 0])
#pragma omp target exit data map(release : a[0 : 8])
#pragma omp target data map(present, to : a[ : 0])
    EXPECT(omp_target_is_present(a, 0));
#pragma omp target exit data map(release : a[ : 0])
    EXPECT(!omp_target_is_present(a, 0));
#pragma omp target enter data map(to : a[0 : 8])
#pragma omp target enter data map(to : a[0 : 8])
#pragma omp target exit data map(delete : inner[ : 0])
    EXPECT(!omp_target_is_present(a, 0));
}

/* The tasks may be deferred until something waits for them. */
static void copies_wait_for_their_dependences(void)
{
    int host = omp_get_initial_device(), first = 0, second = 0, got[2][2] = {{0}};
    int *d = omp_target_alloc(sizeof got, 0);
    const size_t column[] = {2, 1}, two[] = {2, 2}, zero[] = {0, 0}, right[] = {0, 1};
    omp_depend_t after[2];
#pragma omp depobj(after[0]) depend(in : first)
#pragma omp depobj(after[1]) depend(in : second)
#pragma omp parallel num_threads(1)
    {
#pragma omp task depend(out : second)
        second = 7;
        EXPECT(omp_target_memset_async(d, 1, sizeof got, 0, 1, after) == d);
        EXPECT(!omp_target_memcpy_async(d, &second, sizeof *d, 0, 0, 0, host, 2, after));
        EXPECT(!omp_target_memcpy_rect_async(got, d, sizeof *d, 2, column, right, zero, two, two,
                                             host, 0, 0, NULL));
#pragma omp taskwait
    }
    EXPECT(got[0][0] == first && got[0][1] == 7 && got[1][1] == 0x01010101);
    EXPECT(omp_target_memset((char *)d + 1, 2, 1, 0) && !omp_pause_resource(omp_pause_soft, 0));
    EXPECT(!omp_target_memcpy(&first, d, sizeof *d, 0, 0, host, 0) && first == 0x207);
    omp_target_free(d, 0);
}

static void device_memory(void)
{
    int host = omp_get_initial_device(), *a = counting(), corner[2][2];
    int *d = omp_target_alloc(16 * sizeof *d, 0);
    EXPECT(omp_get_num_devices() == 1 && host == 1 && !omp_target_alloc(SIZE_MAX, 0));
    EXPECT(omp_target_memcpy(d, a, 16 * sizeof *d, 0, 100 * sizeof *a, 0, host) == 0);
#pragma omp target teams distribute parallel for is_device_ptr(d)
    for (int i = 0; i < 16; i++) d[i] += 100;
    const size_t two[] = {2, 2}, four[] = {4, 4}, zero[] = {0, 0};
    EXPECT(omp_target_memcpy_rect(corner, d, sizeof *d, 2, two, zero, two, two, four, host, 0) ==
           0);
    EXPECT(corner[0][0] == 210 && corner[1][1] == 215);

    EXPECT(omp_target_associate_ptr(a, d, 8 * sizeof *a, 4 * sizeof *d, 0) == 0);
    EXPECT(omp_get_mapped_ptr(a, 0) == d + 4);
#pragma omp target map(a[0 : 8])
    a[0]++;
#pragma omp target update from(a[0 : 1])
    EXPECT(a[0] == 205 && omp_target_disassociate_ptr(a, 0) == 0 && !omp_get_mapped_ptr(a, 0));
    omp_target_free(d, 0);
}

static void on_the_host(void)
{
    int where[3] = {0}, mine[2] = {1, 2};
#pragma omp target if (0) firstprivate(mine)
    where[0] = omp_is_initial_device() * mine[1]++;
#pragma omp target device(omp_get_initial_device())
    where[1] = omp_is_initial_device();
#pragma omp target device(9002)
    where[2] = !omp_is_initial_device();
    EXPECT(where[0] == 2 && mine[1] == 2 && where[1] && where[2]);
}

static void host_threads(void)
{
    int *shared = counting(), sums[4] = {0};
#pragma omp parallel for num_threads(4)
    for (int t = 0; t < 4; t++) {
        for (int round = 0; round < 5; round++) {
            int sum = 0;
#pragma omp target teams distribute parallel for map(to : shared[0 : 100]) reduction(+ : sum)
            for (int i = 0; i < 100; i++) sum += t * shared[i];
            sums[t] += sum;
        }
    }
    for (int t = 0; t < 4; t++) EXPECT(sums[t] == t * 5 * 4950);
}

int main(int argc, char **argv)
{
    MODE(writes_to_an_input_stay_on_the_device);
    MODE(writes_through_an_alias_come_back);
    MODE(overlapping_sections);
    MODE(pointers_outside_a_section);
    MODE(rows);
    MODE(members_keep_their_alignment);
    MODE(globals);
    MODE(delete_ignores_the_count);
    MODE(empty_sections_count);
    MODE(copies_wait_for_their_dependences);
    MODE(device_memory);
    MODE(on_the_host);
    MODE(host_threads);
}
