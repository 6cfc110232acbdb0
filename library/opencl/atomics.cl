/* The atomic functions that OpenCL C 2.0 took from C11. The IR's atomics all have the device's
 * scope, and are either relaxed or sequentially consistent. */

/* The operations of grid_atomic(), which are ordered unless `order` is a constant zero. */
#define OPERATION(T, name, ...) __attribute__((overloadable)) T __ordered_##name(int order, T *p, __VA_ARGS__);

/* The three forms of a function. Its parameters are in parentheses, and `value` may use `order`. */
#define FORMS(Result, name, params, value)                                         \
    FN(Result, name##_explicit)(LIST params, memory_order order) { return value; } \
    FN(Result, name##_explicit)(LIST params, memory_order order, memory_scope scope) { return value; } \
    FN(Result, name)(LIST params) { const int order = memory_order_seq_cst; return value; }

#define COMPARE_EXCHANGE(T, Bits, name)                                                           \
    FN(bool, name##_explicit)(T *p, T *expected, T x, memory_order order, memory_order otherwise) \
    {                                                                                             \
        Bits wanted = as_##Bits(*expected);                                                       \
        Bits old = __ordered_cmpxchg(order | otherwise, (Bits *)p, wanted, as_##Bits(x));         \
        if (old != wanted) *expected = as_##T(old);                                               \
        return old == wanted;                                                                     \
    }                                                                                             \
    FN(bool, name##_explicit)(T *p, T *expected, T x, memory_order order, memory_order otherwise, memory_scope scope) \
    {                                                                                             \
        return __troika_##name##_explicit(p, expected, x, order, otherwise);                      \
    }                                                                                             \
    FN(bool, name)(T *p, T *expected, T x)                                                        \
    {                                                                                             \
        return __troika_##name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst); \
    }

/* Floats are compared by their bits, so every type is handled as the integer `Bits`. */
#define ATOMIC_TYPE(T, Bits)                                                                       \
    FN(void, atomic_init)(T *p, T x) { *p = x; }                                                   \
    FORMS(T, atomic_load, (T *p), as_##T(__ordered_or(order, (Bits *)p, 0)))                       \
    FORMS(void, atomic_store, (T *p, T x), (void)__ordered_xchg(order, (Bits *)p, as_##Bits(x)))   \
    FORMS(T, atomic_exchange, (T *p, T x), as_##T(__ordered_xchg(order, (Bits *)p, as_##Bits(x)))) \
    COMPARE_EXCHANGE(T, Bits, atomic_compare_exchange_strong)                                      \
    COMPARE_EXCHANGE(T, Bits, atomic_compare_exchange_weak)

#define FETCH(T, Operand, name) \
    OPERATION(T, name, T x)     \
    FORMS(T, atomic_fetch_##name, (T *p, Operand x), __ordered_##name(order, p, x))

#define ATOMIC_INTEGER(T)                                               \
    OPERATION(T, xchg, T x) OPERATION(T, cmpxchg, T wanted, T x)        \
    FETCH(T, T, add) FETCH(T, T, sub) FETCH(T, T, min) FETCH(T, T, max) \
    FETCH(T, T, and) FETCH(T, T, or) FETCH(T, T, xor)                   \
    ATOMIC_TYPE(T, T)

ATOMIC_INTEGER(int)
ATOMIC_INTEGER(uint)
ATOMIC_INTEGER(long)
ATOMIC_INTEGER(ulong)
ATOMIC_TYPE(float, uint)
ATOMIC_TYPE(double, ulong)
FETCH(uintptr_t, ptrdiff_t, add)
FETCH(uintptr_t, ptrdiff_t, sub)

FORMS(bool, atomic_flag_test_and_set, (int *p), __ordered_xchg(order, p, 1))
FORMS(void, atomic_flag_clear, (int *p), (void)__ordered_xchg(order, p, 0))

FN(void, atomic_work_item_fence)(cl_mem_fence_flags flags, memory_order order, memory_scope scope)
{
    if (order != memory_order_relaxed) mem_fence(flags);
}
