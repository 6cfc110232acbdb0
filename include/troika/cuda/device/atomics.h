/* The atomic functions. Those of a block and of the system are those of the device. */
#pragma GCC system_header

#define TROIKA_OF_NUMBERS \
    template <class T> __device__ inline typename std::enable_if<std::is_arithmetic<T>::value, T>::type
#define TROIKA_ATOMIC(name, operation) \
    TROIKA_OF_NUMBERS name(T *address, TROIKA_LIKE(T) x) { return __troika_cuda_atomic(operation, std::is_signed<T>::value, address, x); }

#define TROIKA_ATOMICS(scope) \
    TROIKA_ATOMIC(atomicAdd##scope, "add")      TROIKA_ATOMIC(atomicSub##scope, "sub") \
    TROIKA_ATOMIC(atomicMin##scope, "min")      TROIKA_ATOMIC(atomicMax##scope, "max") \
    TROIKA_ATOMIC(atomicInc##scope, "wrap_inc") TROIKA_ATOMIC(atomicDec##scope, "wrap_dec") \
    TROIKA_ATOMIC(atomicAnd##scope, "and")      TROIKA_ATOMIC(atomicOr##scope, "or") \
    TROIKA_ATOMIC(atomicXor##scope, "xor")      TROIKA_ATOMIC(atomicExch##scope, "xchg") \
    TROIKA_OF_NUMBERS atomicCAS##scope(T *address, TROIKA_LIKE(T) expected, TROIKA_LIKE(T) x) \
    { \
        return __troika_cuda_atomic("cmpxchg", std::is_signed<T>::value, address, expected, x); \
    }

TROIKA_ATOMICS()
TROIKA_ATOMICS(_block)
TROIKA_ATOMICS(_system)
