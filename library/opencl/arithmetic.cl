/* The integer, math, common, geometric and relational functions that are no operation of the IR. */

/* ---- Integers ---- */

#define BIT_COUNTS(U) IR(int, clz)(U); IR(int, ctz)(U); IR(int, popcount)(U);
BIT_COUNTS(uint)
BIT_COUNTS(ulong)

#define INTEGER(T, U, BITS, LEAST, MOST)                                                        \
    FN(T, min)(T x, T y) { return __builtin_elementwise_min(x, y); }                            \
    FN(T, max)(T x, T y) { return __builtin_elementwise_max(x, y); }                            \
    FN(T, clamp)(T x, T low, T high) { return min(max(x, low), high); }                         \
    FN(U, abs)(T x) { return x < 0 ? -(U)x : (U)x; }                                            \
    FN(U, abs_diff)(T x, T y) { return x < y ? (U)y - (U)x : (U)x - (U)y; }                     \
    FN(T, add_sat)(T x, T y)                                                                    \
    {                                                                                           \
        return y > 0 && x > MOST - y ? MOST : y < 0 && x < LEAST - y ? LEAST : x + y;           \
    }                                                                                           \
    FN(T, sub_sat)(T x, T y)                                                                    \
    {                                                                                           \
        return y < 0 && x > MOST + y ? MOST : y > 0 && x < LEAST + y ? LEAST : x - y;           \
    }                                                                                           \
    FN(T, hadd)(T x, T y) { return (x >> 1) + (y >> 1) + (x & y & 1); }                         \
    FN(T, rhadd)(T x, T y) { return (x >> 1) + (y >> 1) + ((x | y) & 1); }                      \
    FN(T, clz)(T x) { return __ir_clz((U)x + 0u) - (BITS < 32 ? 32 - BITS : 0); }               \
    FN(T, ctz)(T x) { return __ir_ctz(BITS < 32 ? (U)x | 1u << BITS % 32 : (U)x); }             \
    FN(T, popcount)(T x) { return __ir_popcount((U)x + 0u); }                                   \
    FN(T, rotate)(T x, T n) { return (U)x << (n & (BITS - 1)) | (U)x >> (-(U)n & (BITS - 1)); } \
    FN(T, mad_hi)(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }                             \
    FN(T, bitselect)(T x, T y, T mask) { return (x & ~mask) | (y & mask); }

#define NARROW(T, U, Wide, BITS, LEAST, MOST)                                                 \
    INTEGER(T, U, BITS, LEAST, MOST)                                                          \
    FN(T, mul_hi)(T x, T y) { return (Wide)x * y >> BITS; }                                   \
    FN(T, mad_sat)(T x, T y, T z) { return clamp((Wide)x * y + z, (Wide)LEAST, (Wide)MOST); } \
    FN(Wide, upsample)(T high, U low) { return (Wide)high << BITS | low; }

NARROW(char, uchar, int, 8, CHAR_MIN, CHAR_MAX)
NARROW(uchar, uchar, uint, 8, 0, UCHAR_MAX)
NARROW(short, ushort, int, 16, SHRT_MIN, SHRT_MAX)
NARROW(ushort, ushort, uint, 16, 0, USHRT_MAX)
NARROW(int, uint, long, 32, INT_MIN, INT_MAX)
NARROW(uint, uint, ulong, 32, 0, UINT_MAX)
INTEGER(long, ulong, 64, LONG_MIN, LONG_MAX)
INTEGER(ulong, ulong, 64, 0, ULONG_MAX)

FN(ulong, mul_hi)(ulong x, ulong y)
{
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    ulong lower = x1 * y0 + (x0 * y0 >> 32), upper = x0 * y1 + (uint)lower;
    return x1 * y1 + (lower >> 32) + (upper >> 32);
}

FN(long, mul_hi)(long x, long y)
{
    return mul_hi((ulong)x, (ulong)y) - (ulong)(x < 0 ? y : 0) - (ulong)(y < 0 ? x : 0);
}

FN(ulong, mad_sat)(ulong x, ulong y, ulong z) { return mul_hi(x, y) ? ULONG_MAX : add_sat(x * y, z); }

FN(long, mad_sat)(long x, long y, long z)
{
    ulong low = (ulong)x * y + z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? (long)low : high < 0 ? LONG_MIN : LONG_MAX;
}

FN(int, mul24)(int x, int y) { return x * y; }
FN(uint, mul24)(uint x, uint y) { return x * y; }
FN(int, mad24)(int x, int y, int z) { return x * y + z; }
FN(uint, mad24)(uint x, uint y, uint z) { return x * y + z; }

/* ---- Floating point ---- */

#define GEOMETRY(T, V, DOT, LARGEST)                                                 \
    FN(T, dot)(V p, V q) { return DOT; }                                             \
    FN(T, length)(V p)                                                               \
    {                                                                                \
        T square = dot(p, p), scale = LARGEST;                                       \
        if (isnormal(square) || scale == 0 || !isfinite(scale)) return sqrt(square); \
        return scale * sqrt(dot(p / scale, p / scale));                              \
    }                                                                                \
    FN(T, distance)(V p, V q) { return length(p - q); }                              \
    FN(V, normalize)(V p)                                                            \
    {                                                                                \
        T square = dot(p, p);                                                        \
        if (!isnormal(square)) {                                                     \
            T scale = LARGEST;                                                       \
            if (square == square && scale == 0) return p;                            \
            p = isinf(p) ? copysign((V)1, p) : p / scale;                            \
            square = dot(p, p);                                                      \
        }                                                                            \
        return p / sqrt(square);                                                     \
    }

/* clamp is fmin(fmax(x, low), high), in a form that is two instructions once the bounds are known
 * to be numbers. The multiple of pi is reduced before it is multiplied, which is exact. rootn takes
 * a power of two out first, since a large logarithm would magnify the error of 1 / n. remquo owes
 * seven bits of the quotient, where C's gives three. */
#define FLOAT(T, U, LEAST, BELOW_ONE, QUIET_NAN)                                                   \
    FN(T, min)(T x, T y) { return y < x ? y : x; }                                                 \
    FN(T, max)(T x, T y) { return x < y ? y : x; }                                                 \
    FN(T, clamp)(T x, T low, T high)                                                               \
    {                                                                                              \
        T raised = low != low ? x : max(low, x);                                                   \
        return high != high ? raised : min(high, raised);                                          \
    }                                                                                              \
    FN(T, mad)(T x, T y, T z) { return x * y + z; }                                                \
    FN(T, rsqrt)(T x) { return 1 / sqrt(x); }                                                      \
    FN(T, recip)(T x) { return 1 / x; }                                                            \
    FN(T, divide)(T x, T y) { return x / y; }                                                      \
    FN(T, degrees)(T x) { return x * (T)(180 / M_PI); }                                            \
    FN(T, radians)(T x) { return x * (T)(M_PI / 180); }                                            \
    FN(T, mix)(T x, T y, T share) { return x + (y - x) * share; }                                  \
    FN(T, step)(T edge, T x) { return x < edge ? 0 : 1; }                                          \
    FN(T, smoothstep)(T low, T high, T x)                                                          \
    {                                                                                              \
        T t = clamp((x - low) / (high - low), (T)0, (T)1);                                         \
        return t * t * (3 - 2 * t);                                                                \
    }                                                                                              \
    FN(T, sign)(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }                           \
    FN(T, maxmag)(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); } \
    FN(T, minmag)(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); } \
    FN(T, acospi)(T x) { return acos(x) / (T)M_PI; }                                               \
    FN(T, asinpi)(T x) { return asin(x) / (T)M_PI; }                                               \
    FN(T, atanpi)(T x) { return atan(x) / (T)M_PI; }                                               \
    FN(T, atan2pi)(T y, T x) { return atan2(y, x) / (T)M_PI; }                                     \
    FN(T, sinpi)(T x)                                                                              \
    {                                                                                              \
        T whole = rint(x), near = sin((T)M_PI * (x - whole));                                      \
        return x == whole ? copysign(near, x) : fmod(whole, (T)2) != 0 ? -near : near;             \
    }                                                                                              \
    FN(T, cospi)(T x)                                                                              \
    {                                                                                              \
        T whole = rint(x), near = sin((T)M_PI * ((T)0.5 - fabs(x - whole)));                       \
        return near != 0 && fmod(whole, (T)2) != 0 ? -near : near;                                 \
    }                                                                                              \
    FN(T, tanpi)(T x) { return sinpi(x) / cospi(x); }                                              \
    FN(T, powr)(T x, T y)                                                                          \
    {                                                                                              \
        bool is_open = y == 0 ? x == 0 || isinf(x) : x == 1 && isinf(y);                           \
        return !(x >= 0) || isnan(y) || is_open ? NAN : pow(fabs(x), y);                           \
    }                                                                                              \
    FN(T, pown)(T x, int n) { return (n & 1 && signbit(x) ? -1 : 1) * pow(fabs(x), (T)n); }        \
    FN(T, rootn)(T x, int n)                                                                       \
    {                                                                                              \
        if (n == 0 || (x < 0 && !(n & 1))) return NAN;                                             \
        int power = __ir_frexp_exponent(x) / n;                                                    \
        T root = ldexp(pow(ldexp(fabs(x), -power * n), 1 / (T)n), power);                          \
        return n & 1 ? copysign(root, x) : root;                                                   \
    }                                                                                              \
    FN(int, ilogb)(T x) { return isnan(x) ? FP_ILOGBNAN : __ir_ilogb(x); }                         \
    FN(T, sincos)(T x, T *cosine) { return *cosine = cos(x), sin(x); }                             \
    FN(T, fract)(T x, T *whole)                                                                    \
    {                                                                                              \
        *whole = floor(x);                                                                         \
        return isnan(x) || x == 0 ? x : isinf(x) ? copysign((T)0, x) : fmin(x - floor(x), BELOW_ONE); \
    }                                                                                              \
    FN(T, modf)(T x, T *whole) { return *whole = trunc(x), __ir_modf_fraction(x); }                \
    FN(T, frexp)(T x, int *power) { return *power = __ir_frexp_exponent(x), __ir_frexp_fraction(x); } \
    FN(T, remquo)(T x, T y, int *low)                                                              \
    {                                                                                              \
        T unit = fabs(y), part = fmod(fabs(x), 128 * unit), rest = remainder(part, unit);          \
        int times = rest == rest ? (int)rint(part / unit - rest / unit) & 127 : 0;                 \
        *low = signbit(x) != signbit(y) ? -times : times;                                          \
        return signbit(x) ? -rest : rest;                                                          \
    }                                                                                              \
    FN(T, lgamma_r)(T x, int *sign)                                                                \
    {                                                                                              \
        *sign = x <= 0 && x == floor(x) ? 0 : __ir_lgamma_sign(x);                                 \
        return lgamma(x);                                                                          \
    }                                                                                              \
    FN(T, nan)(U code) { return as_##T(code | QUIET_NAN); }                                        \
    FN(T, bitselect)(T x, T y, T mask) { return as_##T(bitselect(as_##U(x), as_##U(y), as_##U(mask))); } \
    FN(int, isequal)(T x, T y) { return x == y; }                                                  \
    FN(int, isnotequal)(T x, T y) { return x != y; }                                               \
    FN(int, isgreater)(T x, T y) { return x > y; }                                                 \
    FN(int, isgreaterequal)(T x, T y) { return x >= y; }                                           \
    FN(int, isless)(T x, T y) { return x < y; }                                                    \
    FN(int, islessequal)(T x, T y) { return x <= y; }                                              \
    FN(int, islessgreater)(T x, T y) { return x < y || x > y; }                                    \
    FN(int, isnormal)(T x) { return fabs(x) >= LEAST && isfinite(x); }                             \
    FN(int, isordered)(T x, T y) { return x == x && y == y; }                                      \
    FN(int, isunordered)(T x, T y) { return x != x || y != y; }                                    \
    FN(T##3, cross)(T##3 p, T##3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; }                      \
    FN(T##4, cross)(T##4 p, T##4 q) { return (T##4)(cross(p.xyz, q.xyz), 0); }                     \
    GEOMETRY(T, T, p * q, fabs(p))                                                                 \
    GEOMETRY(T, T##2, p.x * q.x + p.y * q.y, fmax(fabs(p.x), fabs(p.y)))                           \
    GEOMETRY(T, T##3, dot(p.xy, q.xy) + p.z * q.z, fmax(fmax(fabs(p.x), fabs(p.y)), fabs(p.z)))    \
    GEOMETRY(T, T##4, dot(p.xyz, q.xyz) + p.w * q.w,                                               \
               fmax(fmax(fabs(p.x), fabs(p.y)), fmax(fabs(p.z), fabs(p.w))))

#define FLOAT_PARTS(T)          \
    IR(T, modf_fraction)(T);    \
    IR(T, frexp_fraction)(T);   \
    IR(int, frexp_exponent)(T); \
    IR(int, lgamma_sign)(T);    \
    IR(int, ilogb)(T);

FLOAT_PARTS(float)
FLOAT_PARTS(double)
FLOAT(float, uint, FLT_MIN, 0x1.fffffep-1f, 0x7fc00000)
FLOAT(double, ulong, DBL_MIN, 0x1.fffffffffffffp-1, 0x7ff8000000000000)

/* ---- Half: the functions that would be wrong if they were computed in float and rounded ---- */

/* A double holds every sum that can decide the rounding exactly. */
FN(half, fma)(half x, half y, half z) { return (double)x * y + z; }

FN(half, nextafter)(half x, half y)
{
    if (x != x || y != y) return x + y;
    if (x == y) return y;
    if (x == 0) return copysign(0x1p-24h, y);
    return as_half((short)(as_short(x) + ((x < y) == (x > 0) ? 1 : -1)));
}

FN(int, isnormal)(half x) { return fabs(x) >= HALF_MIN && isfinite(x); }
FN(half, nan)(ushort code) { return as_half((ushort)(code | 0x7e00)); }
FN(half, bitselect)(half x, half y, half mask) { return as_half(bitselect(as_short(x), as_short(y), as_short(mask))); }
FN(half, sincos)(half x, half *cosine) { return *cosine = cos(x), sin(x); }
FN(half, modf)(half x, half *whole) { return *whole = trunc(x), __ir_modf_fraction((float)x); }

FN(half, fract)(half x, half *whole)
{
    float wide;
    half part = fract((float)x, &wide);
    *whole = wide;
    return part == 1 ? 0x1.ffcp-1h : part;
}
