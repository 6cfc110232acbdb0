/* convert_TYPE and convert_TYPE_sat. The suffix that names a rounding has become a last argument. */

enum { USUAL, NEAREST, TO_ZERO, UPWARD, DOWNWARD }; /* as in builtins.c */

/* ---- To integers ---- */

#define SATURATING(T)               \
    IR(int, to_i32)(T);             \
    IR(uint, to_u32)(T);            \
    IR(long, to_i64)(T);            \
    IR(ulong, to_u64)(T);           \
    FN(T, whole)(T x, int rounding) \
    {                               \
        return rounding == NEAREST ? rint(x) : rounding == UPWARD ? ceil(x) : rounding == DOWNWARD ? floor(x) : x; \
    }

SATURATING(float)
SATURATING(double)

#define IS_SIGNED(T) ((T)-1 < 0)
#define MOST_OF(T) (ULONG_MAX >> (64 - 8 * sizeof(T) + IS_SIGNED(T)))
#define LEAST_OF(T) (IS_SIGNED(T) ? (long)~MOST_OF(T) : 0)

#define FROM_INTEGER(T, From)                                                            \
    FN(T, convert_##T)(From x, int rounding) { return x; }                               \
    FN(T, convert_##T##_sat)(From x, int rounding)                                       \
    {                                                                                    \
        From lowered = MOST_OF(T) < MOST_OF(From) ? min(x, (From)MOST_OF(T)) : x;        \
        return LEAST_OF(T) > LEAST_OF(From) ? max(lowered, (From)LEAST_OF(T)) : lowered; \
    }

/* A NaN must give 0, which the IR's conversion does only from float to 32 bits. */
#define FROM_FLOAT(T, From, wide)                                                    \
    FN(T, convert_##T)(From x, int rounding) { return __troika_whole(x, rounding); } \
    FN(T, convert_##T##_sat)(From x, int rounding)                                   \
    {                                                                                \
        bool is_safe = sizeof(From) == 4 && sizeof(T) <= 4;                          \
        return convert_##T##_sat(is_safe || x == x ? __ir_to_##wide(__troika_whole(x, rounding)) : 0); \
    }

#define TO_INTEGER(T, wide)                                                                     \
    FROM_INTEGER(T, char) FROM_INTEGER(T, uchar) FROM_INTEGER(T, short) FROM_INTEGER(T, ushort) \
    FROM_INTEGER(T, int) FROM_INTEGER(T, uint) FROM_INTEGER(T, long) FROM_INTEGER(T, ulong)     \
    FROM_FLOAT(T, float, wide) FROM_FLOAT(T, double, wide)

TO_INTEGER(char, i32)
TO_INTEGER(uchar, u32)
TO_INTEGER(short, i32)
TO_INTEGER(ushort, u32)
TO_INTEGER(int, i32)
TO_INTEGER(uint, u32)
TO_INTEGER(long, i64)
TO_INTEGER(ulong, u64)

/* ---- To floats: the nearest value, moved by one step if it lies on the wrong side ---- */

FN(int, side)(double near, double x) { return (near > x) - (near < x); }
FN(int, side)(double near, long x) { return near >= 0x1p63 ? 1 : near < -0x1p63 ? -1 : ((long)near > x) - ((long)near < x); }
FN(int, side)(double near, ulong x) { return near >= 0x1p64 ? 1 : ((ulong)near > x) - ((ulong)near < x); }

/* What to add to the bits of the nearest value. */
FN(int, steps)(int side, bool is_negative, int rounding)
{
    int outward = is_negative ? -side : side;
    bool rounds_outward = rounding == (is_negative ? DOWNWARD : UPWARD);
    return rounds_outward ? outward < 0 : -(outward > 0);
}

#define ROUNDED(T, U, From, Wide)                                         \
    FN(T, convert_##T)(From x, int rounding)                              \
    {                                                                     \
        T near = x;                                                       \
        if (sizeof(From) < sizeof(T) || rounding <= NEAREST) return near; \
        return as_##T((U)(as_##U(near) + __troika_steps(__troika_side(near, (Wide)x), x < 0, rounding))); \
    }

#define TO_FLOAT(T, U)                                                                 \
    ROUNDED(T, U, char, long) ROUNDED(T, U, uchar, long) ROUNDED(T, U, short, long)    \
    ROUNDED(T, U, ushort, long) ROUNDED(T, U, int, long) ROUNDED(T, U, uint, long)     \
    ROUNDED(T, U, long, long) ROUNDED(T, U, ulong, ulong) ROUNDED(T, U, float, double) \
    ROUNDED(T, U, double, double)

TO_FLOAT(half, ushort)
TO_FLOAT(float, uint)
TO_FLOAT(double, ulong)
