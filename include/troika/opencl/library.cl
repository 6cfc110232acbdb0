/* The built-in functions that are no operation of the IR, each for one lane. A call of NAME goes to
 * the __troika_NAME whose parameters have its arguments' types. */
#pragma GCC system_header

#define __FN(Result, name) static __attribute__((overloadable)) Result __troika_##name

/* ---- Integers ---- */

#define __ANY_NUMBER(T)                              \
    __FN(T, min)(T x, T y) { return y < x ? y : x; } \
    __FN(T, max)(T x, T y) { return x < y ? y : x; }

#define __INTEGER(T, U, BITS, LEAST, MOST)                                                     \
    __ANY_NUMBER(T)                                                                            \
    __FN(T, clamp)(T x, T low, T high) { return min(max(x, low), high); }                      \
    __FN(U, abs)(T x) { return x < 0 ? -(U)x : (U)x; }                                         \
    __FN(U, abs_diff)(T x, T y) { return x < y ? (U)y - (U)x : (U)x - (U)y; }                  \
    __FN(T, add_sat)(T x, T y)                                                                 \
    {                                                                                          \
        return y > 0 && x > MOST - y ? MOST : y < 0 && x < LEAST - y ? LEAST : x + y;          \
    }                                                                                          \
    __FN(T, sub_sat)(T x, T y)                                                                 \
    {                                                                                          \
        return y < 0 && x > MOST + y ? MOST : y > 0 && x < LEAST + y ? LEAST : x - y;          \
    }                                                                                          \
    __FN(T, hadd)(T x, T y) { return (x >> 1) + (y >> 1) + (x & y & 1); }                      \
    __FN(T, rhadd)(T x, T y) { return (x >> 1) + (y >> 1) + ((x | y) & 1); }                   \
    __FN(T, clz)(T x) { return __builtin_clzl((U)x) - (64 - BITS); }                           \
    __FN(T, popcount)(T x) { return __builtin_popcountl((U)x); }                               \
    __FN(T, rotate)(T x, T n) { return (U)x << (n & (BITS - 1)) | (U)x >> (-(U)n & (BITS - 1)); } \
    __FN(T, mad_hi)(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }                          \
    __FN(T, bitselect)(T x, T y, T mask) { return (x & ~mask) | (y & mask); }

#define __NARROW(T, U, Wide, BITS, LEAST, MOST)                                                 \
    __INTEGER(T, U, BITS, LEAST, MOST)                                                          \
    __FN(T, mul_hi)(T x, T y) { return (Wide)x * y >> BITS; }                                   \
    __FN(T, mad_sat)(T x, T y, T z) { return clamp((Wide)x * y + z, (Wide)LEAST, (Wide)MOST); } \
    __FN(Wide, upsample)(T high, U low) { return (Wide)high << BITS | low; }

__NARROW(char, uchar, int, 8, CHAR_MIN, CHAR_MAX)
__NARROW(uchar, uchar, uint, 8, 0, UCHAR_MAX)
__NARROW(short, ushort, int, 16, SHRT_MIN, SHRT_MAX)
__NARROW(ushort, ushort, uint, 16, 0, USHRT_MAX)
__NARROW(int, uint, long, 32, INT_MIN, INT_MAX)
__NARROW(uint, uint, ulong, 32, 0, UINT_MAX)
__INTEGER(long, ulong, 64, LONG_MIN, LONG_MAX)
__INTEGER(ulong, ulong, 64, 0, ULONG_MAX)

__FN(ulong, mul_hi)(ulong x, ulong y)
{
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    ulong lower = x1 * y0 + (x0 * y0 >> 32), upper = x0 * y1 + (uint)lower;
    return x1 * y1 + (lower >> 32) + (upper >> 32);
}

__FN(long, mul_hi)(long x, long y)
{
    return mul_hi((ulong)x, (ulong)y) - (ulong)(x < 0 ? y : 0) - (ulong)(y < 0 ? x : 0);
}

__FN(ulong, mad_sat)(ulong x, ulong y, ulong z) { return mul_hi(x, y) ? ULONG_MAX : add_sat(x * y, z); }

__FN(long, mad_sat)(long x, long y, long z)
{
    ulong low = (ulong)x * y + z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? (long)low : high < 0 ? LONG_MIN : LONG_MAX;
}

__FN(int, mul24)(int x, int y) { return x * y; }
__FN(uint, mul24)(uint x, uint y) { return x * y; }
__FN(int, mad24)(int x, int y, int z) { return x * y + z; }
__FN(uint, mad24)(uint x, uint y, uint z) { return x * y + z; }

/* ---- Floating point ---- */

#define __GEOMETRY(T, V, DOT, LARGEST)                                          \
    __FN(T, dot)(V p, V q) { return DOT; }                                      \
    __FN(T, length)(V p)                                                        \
    {                                                                           \
        T square = dot(p, p), scale = LARGEST;                                  \
        if (isnormal(square) || scale == 0 || !isfinite(scale)) return sqrt(square); \
        return scale * sqrt(dot(p / scale, p / scale));                         \
    }                                                                           \
    __FN(T, distance)(V p, V q) { return length(p - q); }                       \
    __FN(V, normalize)(V p)                                                     \
    {                                                                           \
        T square = dot(p, p);                                                   \
        if (!isnormal(square)) {                                                \
            T scale = LARGEST;                                                  \
            if (square == square && scale == 0) return p;                       \
            p = isinf(p) ? copysign((V)1, p) : p / scale;                       \
            square = dot(p, p);                                                 \
        }                                                                       \
        return p / sqrt(square);                                                \
    }

/* clamp is fmin(fmax(x, low), high), in a form that is two instructions once the bounds are known
 * to be numbers. The multiple of pi is reduced before it is multiplied, which is exact. rootn takes
 * a power of two out first, since a large logarithm would magnify the error of 1 / n. remquo owes
 * seven bits of the quotient, where C's gives three. */
#define __FLOAT(T, U, f, LEAST, BELOW_ONE, QUIET_NAN)                                          \
    __ANY_NUMBER(T)                                                                            \
    __FN(T, clamp)(T x, T low, T high)                                                         \
    {                                                                                          \
        T raised = low != low ? x : max(low, x);                                               \
        return high != high ? raised : min(high, raised);                                      \
    }                                                                                          \
    __FN(T, mad)(T x, T y, T z) { return x * y + z; }                                          \
    __FN(T, rsqrt)(T x) { return 1 / sqrt(x); }                                                \
    __FN(T, recip)(T x) { return 1 / x; }                                                      \
    __FN(T, divide)(T x, T y) { return x / y; }                                                \
    __FN(T, degrees)(T x) { return x * (T)(180 / M_PI); }                                      \
    __FN(T, radians)(T x) { return x * (T)(M_PI / 180); }                                      \
    __FN(T, mix)(T x, T y, T share) { return x + (y - x) * share; }                            \
    __FN(T, step)(T edge, T x) { return x < edge ? 0 : 1; }                                    \
    __FN(T, smoothstep)(T low, T high, T x)                                                    \
    {                                                                                          \
        T t = clamp((x - low) / (high - low), (T)0, (T)1);                                     \
        return t * t * (3 - 2 * t);                                                            \
    }                                                                                          \
    __FN(T, sign)(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }                     \
    __FN(T, maxmag)(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); } \
    __FN(T, minmag)(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); } \
    __FN(T, acospi)(T x) { return acos(x) / (T)M_PI; }                                         \
    __FN(T, asinpi)(T x) { return asin(x) / (T)M_PI; }                                         \
    __FN(T, atanpi)(T x) { return atan(x) / (T)M_PI; }                                         \
    __FN(T, atan2pi)(T y, T x) { return atan2(y, x) / (T)M_PI; }                               \
    __FN(T, sinpi)(T x)                                                                        \
    {                                                                                          \
        T whole = rint(x), near = sin((T)M_PI * (x - whole));                                  \
        return x == whole ? copysign(near, x) : fmod(whole, (T)2) != 0 ? -near : near;              \
    }                                                                                          \
    __FN(T, cospi)(T x)                                                                        \
    {                                                                                          \
        T whole = rint(x), near = sin((T)M_PI * ((T)0.5 - fabs(x - whole)));                   \
        return near != 0 && fmod(whole, (T)2) != 0 ? -near : near;                                  \
    }                                                                                          \
    __FN(T, tanpi)(T x) { return sinpi(x) / cospi(x); }                                        \
    __FN(T, powr)(T x, T y)                                                                    \
    {                                                                                          \
        bool is_open = y == 0 ? x == 0 || isinf(x) : x == 1 && isinf(y);                       \
        return !(x >= 0) || isnan(y) || is_open ? NAN : pow(fabs(x), y);                       \
    }                                                                                          \
    __FN(T, pown)(T x, int n) { return (n & 1 && signbit(x) ? -1 : 1) * pow(fabs(x), (T)n); }  \
    __FN(T, rootn)(T x, int n)                                                                 \
    {                                                                                          \
        if (n == 0 || (x < 0 && !(n & 1))) return NAN;                                         \
        int power = frexp_exponent(x) / n;                                                     \
        T root = ldexp(pow(ldexp(fabs(x), -power * n), 1 / (T)n), power);                      \
        return n & 1 ? copysign(root, x) : root;                                               \
    }                                                                                          \
    __FN(int, ilogb)(T x) { return isnan(x) ? FP_ILOGBNAN : __builtin_ilogb##f(x); }           \
    __FN(T, sincos)(T x, T *cosine) { return *cosine = cos(x), sin(x); }                       \
    __FN(T, fract)(T x, T *whole)                                                              \
    {                                                                                          \
        *whole = floor(x);                                                                     \
        return isnan(x) || x == 0 ? x : isinf(x) ? copysign((T)0, x) : fmin(x - floor(x), BELOW_ONE); \
    }                                                                                          \
    __FN(T, modf)(T x, T *whole) { return *whole = trunc(x), modf_fraction(x); }               \
    __FN(T, frexp)(T x, int *power) { return *power = frexp_exponent(x), frexp_fraction(x); }  \
    __FN(T, remquo)(T x, T y, int *low)                                                        \
    {                                                                                          \
        T unit = fabs(y), part = fmod(fabs(x), 128 * unit), rest = remainder(part, unit);      \
        int times = rest == rest ? (int)rint(part / unit - rest / unit) & 127 : 0;             \
        *low = signbit(x) != signbit(y) ? -times : times;                                      \
        return signbit(x) ? -rest : rest;                                                      \
    }                                                                                          \
    __FN(T, lgamma_r)(T x, int *sign)                                                          \
    {                                                                                          \
        *sign = x <= 0 && x == floor(x) ? 0 : lgamma_sign(x);                                  \
        return lgamma(x);                                                                      \
    }                                                                                          \
    __FN(T, nan)(U code) { return as_##T(code | QUIET_NAN); }                                  \
    __FN(T, bitselect)(T x, T y, T mask) { return as_##T(bitselect(as_##U(x), as_##U(y), as_##U(mask))); } \
    __FN(int, isequal)(T x, T y) { return x == y; }                                            \
    __FN(int, isnotequal)(T x, T y) { return x != y; }                                         \
    __FN(int, isgreater)(T x, T y) { return x > y; }                                           \
    __FN(int, isgreaterequal)(T x, T y) { return x >= y; }                                     \
    __FN(int, isless)(T x, T y) { return x < y; }                                              \
    __FN(int, islessequal)(T x, T y) { return x <= y; }                                        \
    __FN(int, islessgreater)(T x, T y) { return x < y || x > y; }                              \
    __FN(int, isnormal)(T x) { return fabs(x) >= LEAST && isfinite(x); }                       \
    __FN(int, isordered)(T x, T y) { return x == x && y == y; }                                \
    __FN(int, isunordered)(T x, T y) { return x != x || y != y; }                              \
    __FN(T##3, cross)(T##3 p, T##3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; }                \
    __FN(T##4, cross)(T##4 p, T##4 q) { return (T##4)(cross(p.xyz, q.xyz), 0); }               \
    __GEOMETRY(T, T, p * q, fabs(p))                                                           \
    __GEOMETRY(T, T##2, p.x * q.x + p.y * q.y, fmax(fabs(p.x), fabs(p.y)))                     \
    __GEOMETRY(T, T##3, dot(p.xy, q.xy) + p.z * q.z, fmax(fmax(fabs(p.x), fabs(p.y)), fabs(p.z))) \
    __GEOMETRY(T, T##4, dot(p.xyz, q.xyz) + p.w * q.w,                                         \
               fmax(fmax(fabs(p.x), fabs(p.y)), fmax(fabs(p.z), fabs(p.w))))

/* The IR's own names for the halves of functions that have two results. */
#define __HALVES(T)                                                            \
    __attribute__((overloadable)) T modf_fraction(T);                          \
    __attribute__((overloadable)) T frexp_fraction(T);                         \
    __attribute__((overloadable)) int frexp_exponent(T);                       \
    __attribute__((overloadable)) int lgamma_sign(T);

__HALVES(float)
__HALVES(double)
__FLOAT(float, uint, f, FLT_MIN, 0x1.fffffep-1f, 0x7fc00000)
__FLOAT(double, ulong, , DBL_MIN, 0x1.fffffffffffffp-1, 0x7ff8000000000000)

/* ---- Directed rounding: the nearest value, moved by one step if it lies on the wrong side ---- */

enum { __TO_ZERO = 2, __UPWARD, __DOWNWARD };

__FN(int, side)(double near, double x) { return (near > x) - (near < x); }
__FN(int, side)(double near, long x) { return near >= 0x1p63 ? 1 : ((long)near > x) - ((long)near < x); }
__FN(int, side)(double near, ulong x) { return near >= 0x1p64 ? 1 : ((ulong)near > x) - ((ulong)near < x); }

/* What to add to the bits of the nearest value. */
__FN(int, steps)(int side, bool is_negative, int rounding)
{
    int outward = is_negative ? -side : side;
    bool rounds_outward = rounding == (is_negative ? __DOWNWARD : __UPWARD);
    return rounds_outward ? outward < 0 : -(outward > 0);
}

#define __ROUND(T, U, From)                                                               \
    __FN(T, round_to_##T)(From x, int rounding)                                           \
    {                                                                                     \
        T near = x;                                                                       \
        return as_##T(as_##U(near) + __troika_steps(__troika_side(near, x), x < 0, rounding)); \
    }

__ROUND(float, uint, long)
__ROUND(float, uint, ulong)
__ROUND(float, uint, double)
__ROUND(double, ulong, long)
__ROUND(double, ulong, ulong)

__FN(float, round_to_half)(double x, int rounding)
{
    ushort bits;
    vstore_half(x, 0, (half *)&bits);
    bits += __troika_steps(__troika_side(vload_half(0, (half *)&bits), x), x < 0, rounding);
    return vload_half(0, (half *)&bits);
}
