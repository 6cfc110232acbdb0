/* The functions that work across the lanes of a vector, or that load and store one. */

/* ---- Choosing lanes ---- */

/* Each lane of a vector's select() is one select_by_sign(). */
#define SELECT_BY(T, Mask, Signed)                                    \
    FN(T, select)(T no, T yes, Mask mask) { return mask ? yes : no; } \
    FN(T, select_by_sign)(T no, T yes, Mask mask) { return (Signed)mask < 0 ? yes : no; }

/* These take one lane of the mask. */
#define SHUFFLE(T, N, Mask)                                         \
    FN(T, shuffle)(T##N x, Mask mask) { return x[mask & (N - 1)]; } \
    FN(T, shuffle2)(T##N x, T##N y, Mask mask) { return mask & N ? y[mask & (N - 1)] : x[mask & (N - 1)]; }

#define CHOICES(T, Signed)                                       \
    SELECT_BY(T, Signed, Signed) SELECT_BY(T, u##Signed, Signed) \
    SHUFFLE(T, 2, u##Signed) SHUFFLE(T, 4, u##Signed) SHUFFLE(T, 8, u##Signed) SHUFFLE(T, 16, u##Signed)

CHOICES(char, char) CHOICES(uchar, char)
CHOICES(short, short) CHOICES(ushort, short) CHOICES(half, short)
CHOICES(int, int) CHOICES(uint, int) CHOICES(float, int)
CHOICES(long, long) CHOICES(ulong, long) CHOICES(double, long)

#define VOTE(T, name, op)                                           \
    FN(int, name)(T x) { return x < 0; }                            \
    FN(int, name)(T##2 x) { return (x.x op x.y) < 0; }              \
    FN(int, name)(T##3 x) { return (x.x op x.y op x.z) < 0; }       \
    FN(int, name)(T##4 x) { return __troika_##name(x.lo op x.hi); } \
    FN(int, name)(T##8 x) { return __troika_##name(x.lo op x.hi); } \
    FN(int, name)(T##16 x) { return __troika_##name(x.lo op x.hi); }

#define VOTES(T) VOTE(T, any, |) VOTE(T, all, &)
VOTES(char) VOTES(short) VOTES(int) VOTES(long)

/* ---- Loads and stores ---- */

#define LOADED(i) start[i]
#define STORED(i) start[i] = data[i]
#define ROUNDED_TO_HALF(i) start[i] = __troika_convert_half(data[i], rounding)

#define LOAD(name, T, N, Stored, step)                \
    FN(T##N, name##N)(size_t offset, const Stored *p) \
    {                                                 \
        const Stored *start = p + offset * (step);    \
        return (T##N)(LANES##N(LOADED));              \
    }

#define PLAIN_ACCESSES(T, N)                            \
    LOAD(vload, T, N, T, N)                             \
    FN(void, vstore##N)(T##N data, size_t offset, T *p) \
    {                                                   \
        T *start = p + offset * N;                      \
        LANES##N(STORED);                               \
    }

#define ALL_PLAIN_ACCESSES(T) EACH_LENGTH(PLAIN_ACCESSES, T)
EACH_NUMBER(ALL_PLAIN_ACCESSES)

#define STORE_HALF(name, T, N, step)                                   \
    FN(void, name##N)(T##N data, size_t offset, half *p, int rounding) \
    {                                                                  \
        half *start = p + offset * (step);                             \
        LANES##N(ROUNDED_TO_HALF);                                     \
    }

/* The aligned forms give three lanes the room of four. */
#define LOADS_OF_HALF(T, N) LOAD(vload_half, T, N, half, N) LOAD(vloada_half, T, N, half, N + (N == 3))
#define STORES_OF_HALF(T, N) STORE_HALF(vstore_half, T, N, N) STORE_HALF(vstorea_half, T, N, N + (N == 3))
EACH_LENGTH(LOADS_OF_HALF, float)
EACH_LENGTH(STORES_OF_HALF, float)
EACH_LENGTH(STORES_OF_HALF, double)

FN(float, vload_half)(size_t offset, const half *p) { return p[offset]; }
FN(void, vstore_half)(float x, size_t offset, half *p, int rounding) { p[offset] = __troika_convert_half(x, rounding); }
FN(void, vstore_half)(double x, size_t offset, half *p, int rounding) { p[offset] = __troika_convert_half(x, rounding); }
