/* The functions that all items of a group call together. */

/* ---- Positions and barriers ---- */

FN(size_t, get_enqueued_local_size)(uint dimension) { return get_local_size(dimension); }
FN(size_t, item_at)(size_t x, size_t y, size_t z) { return (z * get_local_size(1) + y) * get_local_size(0) + x; }
FN(size_t, get_local_linear_id)(void) { return __troika_item_at(get_local_id(0), get_local_id(1), get_local_id(2)); }
FN(size_t, item_count)(void) { return get_local_size(2) * get_local_size(1) * get_local_size(0); }
FN(size_t, without_offset)(uint d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }

FN(size_t, get_global_linear_id)(void)
{
    size_t row = __troika_without_offset(2) * get_global_size(1) + __troika_without_offset(1);
    return row * get_global_size(0) + __troika_without_offset(0);
}

FN(void, work_group_barrier)(cl_mem_fence_flags flags) { barrier(flags); }

FN(void, work_group_barrier)(cl_mem_fence_flags flags, memory_scope scope)
{
    if (scope > memory_scope_work_group) mem_fence(flags);
    barrier(flags);
}

/* ---- Copies: each item copies its share at once, and wait_group_events() is a barrier ---- */

#define COPY(T, To, From, to_index, from_index)                                                   \
    FN(event_t, async_work_group_strided_copy)(To T *to, const From T *from, size_t count, size_t stride, event_t event) \
    {                                                                                             \
        long me = __troika_get_local_linear_id(), items = __troika_item_count();                  \
        long rounds = ((long)count + items - (me + 1)) / items;                                   \
        for (long round = 0; round < rounds; round++) {                                           \
            long near = round * items + me, far = near * (long)stride;                            \
            to[to_index] = from[from_index];                                                      \
        }                                                                                         \
        return event;                                                                             \
    }                                                                                             \
    FN(event_t, async_work_group_copy)(To T *to, const From T *from, size_t count, event_t event) \
    {                                                                                             \
        return __troika_async_work_group_strided_copy(to, from, count, 1, event);                 \
    }

#define COPIES(T, N) COPY(T##N, local, global, near, far) COPY(T##N, global, local, far, near)
#define ALL_COPIES(T) COPIES(T, ) EACH_LENGTH(COPIES, T)
EACH_NUMBER(ALL_COPIES)

/* ---- Collective functions ---- */

/* Memory of the group's, with 8 bytes for each item. Every use of it ends with a barrier. */
PURE local void *__troika_group_scratch(void);

enum { ROW = 32 };

/* Combines the values of the items up to and including `last`. One item scans each row of values,
 * and then one item scans the rows' ends, so that the work is linear and the longest chain short. */
#define PREFIX(T, name, combined)                                                            \
    FN(T, name##_of)(T a, T b) { return combined; }                                          \
    FN(T, name##_up_to)(T x, int last, T identity)                                           \
    {                                                                                        \
        local T *all = __troika_group_scratch();                                             \
        int me = __troika_get_local_linear_id(), count = __troika_item_count();              \
        all[me] = x;                                                                         \
        barrier(CLK_LOCAL_MEM_FENCE);                                                        \
        if (me % ROW == 0)                                                                   \
            for (int i = me + 1; i < min(me + ROW, count); i++)                              \
                all[i] = __troika_##name##_of(all[i - 1], all[i]);                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                        \
        if (me == 0)                                                                         \
            for (int first = ROW; first < count; first += ROW) {                             \
                int end = min(first + ROW, count) - 1;                                       \
                all[end] = __troika_##name##_of(all[first - 1], all[end]);                   \
            }                                                                                \
        barrier(CLK_LOCAL_MEM_FENCE);                                                        \
        bool is_whole = last < ROW || last % ROW == ROW - 1 || last == count - 1;            \
        T result = last < 0   ? identity                                                     \
                   : is_whole ? all[last]                                                    \
                              : __troika_##name##_of(all[last - last % ROW - 1], all[last]); \
        barrier(CLK_LOCAL_MEM_FENCE);                                                        \
        return result;                                                                       \
    }

#define SCANS(T, name, combined, identity) \
    PREFIX(T, name, combined)              \
    FN(T, work_group_reduce_##name)(T x) { return __troika_##name##_up_to(x, (int)__troika_item_count() - 1, (T)(identity)); } \
    FN(T, work_group_scan_inclusive_##name)(T x) { return __troika_##name##_up_to(x, (int)__troika_get_local_linear_id(), (T)(identity)); } \
    FN(T, work_group_scan_exclusive_##name)(T x) { return __troika_##name##_up_to(x, (int)__troika_get_local_linear_id() - 1, (T)(identity)); }

#define COLLECTIVES(T, LEAST, MOST)                                                       \
    SCANS(T, add, a + b, 0)                                                               \
    SCANS(T, min, min(a, b), MOST)                                                        \
    SCANS(T, max, max(a, b), LEAST)                                                       \
    FN(T, work_group_broadcast)(T value, size_t x, size_t y, size_t z)                    \
    {                                                                                     \
        local T *shared = __troika_group_scratch();                                       \
        if (__troika_get_local_linear_id() == __troika_item_at(x, y, z)) *shared = value; \
        barrier(CLK_LOCAL_MEM_FENCE);                                                     \
        T result = *shared;                                                               \
        barrier(CLK_LOCAL_MEM_FENCE);                                                     \
        return result;                                                                    \
    }                                                                                     \
    FN(T, work_group_broadcast)(T value, size_t x, size_t y) { return __troika_work_group_broadcast(value, x, y, 0); } \
    FN(T, work_group_broadcast)(T value, size_t x) { return __troika_work_group_broadcast(value, x, 0, 0); }

COLLECTIVES(int, INT_MIN, INT_MAX)
COLLECTIVES(uint, 0, UINT_MAX)
COLLECTIVES(long, LONG_MIN, LONG_MAX)
COLLECTIVES(ulong, 0, ULONG_MAX)
COLLECTIVES(float, -INFINITY, INFINITY)
COLLECTIVES(double, -HUGE_VAL, HUGE_VAL)

FN(int, work_group_all)(int truth) { return __troika_work_group_reduce_min(truth != 0); }
FN(int, work_group_any)(int truth) { return __troika_work_group_reduce_max(truth != 0); }
