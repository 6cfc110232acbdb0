/* The math functions that CUDA has beyond the C library's. */
#pragma GCC system_header

template <class T> T __troika_cuda_quick(const char *name, T x);
template <class T> T __troika_cuda_quick(const char *name, T x, T y);
template <class T> T __troika_cuda_quick(const char *name, T x, T y, T z);
void __troika_cuda_round_each();

#define TROIKA_ANYWHERE template <int = 0> __host__ __device__ inline

/* These are no templates, so that they are preferred to those of std. */
#define TROIKA_EXTREMES(Result, A, B) \
    __host__ __device__ inline Result min(A a, B b) { return (Result)a < (Result)b ? (Result)a : (Result)b; } \
    __host__ __device__ inline Result max(A a, B b) { return (Result)a > (Result)b ? (Result)a : (Result)b; }
#define TROIKA_INTEGER_EXTREMES(T) \
    TROIKA_EXTREMES(T, T, T)                   TROIKA_EXTREMES(unsigned T, unsigned T, unsigned T) \
    TROIKA_EXTREMES(unsigned T, T, unsigned T) TROIKA_EXTREMES(unsigned T, unsigned T, T)
#define TROIKA_REAL_EXTREMES(Result, A, B) \
    __host__ __device__ inline Result min(A a, B b) { return fmin((Result)a, (Result)b); } \
    __host__ __device__ inline Result max(A a, B b) { return fmax((Result)a, (Result)b); }
TROIKA_INTEGER_EXTREMES(int) TROIKA_INTEGER_EXTREMES(long) TROIKA_INTEGER_EXTREMES(long long)
TROIKA_REAL_EXTREMES(float, float, float)   TROIKA_REAL_EXTREMES(double, double, double)
TROIKA_REAL_EXTREMES(double, float, double) TROIKA_REAL_EXTREMES(double, double, float)

#define TROIKA_NAMED_EXTREMES(prefix, T) \
    TROIKA_ANYWHERE T prefix##min(T a, T b) { return a < b ? a : b; } \
    TROIKA_ANYWHERE T prefix##max(T a, T b) { return a > b ? a : b; }
TROIKA_NAMED_EXTREMES(u, unsigned) TROIKA_NAMED_EXTREMES(ll, long long) TROIKA_NAMED_EXTREMES(ull, unsigned long long)

/* ---- Quick forms ---- */

#define TROIKA_QUICK(name) TROIKA_DEVICE float __troika_##name##f(float x) { return __troika_cuda_quick(#name, x); }
TROIKA_QUICK(exp) TROIKA_QUICK(exp10) TROIKA_QUICK(log) TROIKA_QUICK(log2) TROIKA_QUICK(log10)
TROIKA_QUICK(sin) TROIKA_QUICK(cos) TROIKA_QUICK(tan)
TROIKA_DEVICE float __troika_powf(float x, float y) { return __troika_cuda_quick("pow", x, y); }
TROIKA_DEVICE void __troika_sincosf(float x, float *sine, float *cosine) { *sine = __troika_sinf(x), *cosine = __troika_cosf(x); }

/* The C library declares these names for itself. */
#define __expf __troika_expf
#define __exp10f __troika_exp10f
#define __logf __troika_logf
#define __log2f __troika_log2f
#define __log10f __troika_log10f
#define __sinf __troika_sinf
#define __cosf __troika_cosf
#define __tanf __troika_tanf
#define __powf __troika_powf
#define __sincosf __troika_sincosf

TROIKA_DEVICE float __fdividef(float x, float y) { return __troika_cuda_quick("divide", x, y); }
TROIKA_DEVICE float fdividef(float x, float y) { return x / y; }
TROIKA_DEVICE float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
TROIKA_DEVICE float __frsqrt_rn(float x) { return 1 / sqrt((double)x); }

/* ---- Single operations, which no compiler may fuse or approximate ---- */

#define TROIKA_OPERATIONS(letter, T) \
    TROIKA_DEVICE T __##letter##add_rn(T x, T y) { return __troika_cuda_round_each(), x + y; } \
    TROIKA_DEVICE T __##letter##sub_rn(T x, T y) { return __troika_cuda_round_each(), x - y; } \
    TROIKA_DEVICE T __##letter##mul_rn(T x, T y) { return __troika_cuda_round_each(), x * y; } \
    TROIKA_DEVICE T __##letter##div_rn(T x, T y) { return __troika_cuda_quick("divide_rn", x, y); } \
    TROIKA_DEVICE T __##letter##rcp_rn(T x) { return __##letter##div_rn(1, x); } \
    TROIKA_DEVICE T __##letter##sqrt_rn(T x) { return __troika_cuda_quick("sqrt_rn", x); }
TROIKA_OPERATIONS(f, float)
TROIKA_OPERATIONS(d, double)
TROIKA_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
TROIKA_DEVICE float __fmaf_ieee_rn(float x, float y, float z) { return fmaf(x, y, z); }
TROIKA_DEVICE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

/* ---- The rest, worked out in double ---- */

template <class T> __host__ __device__ inline T __troika_rsqrt(T x)
{
#ifdef __CUDA_ARCH__
    return __troika_cuda_quick("rsqrt", x);
#else
    return 1 / sqrt(x);
#endif
}
TROIKA_ANYWHERE float rsqrtf(float x) { return __troika_rsqrt(x); }
template <class T> __host__ __device__ inline decltype(sqrt(T())) rsqrt(T x) { return __troika_rsqrt<decltype(sqrt(x))>(x); }

/* sin(pi * (x + quarters / 2)), with x reduced exactly. */
TROIKA_ANYWHERE double __troika_sinpi(double x, int quarters)
{
    double turn = fmod(x, 2.0), halves = rint(2 * turn), angle = M_PI * (turn - halves / 2);
    int quadrant = ((int)halves + quarters) & 3;
    double size = quadrant & 1 ? cos(angle) : sin(angle);
    if (size == 0) return quarters ? 0 : copysign(0.0, x);
    return quadrant & 2 ? -size : size;
}

/* Halley's method from a closed approximation. Near 1 the error is taken from erf, and otherwise
 * from erfc, since each loses its digits where the other keeps them. */
TROIKA_ANYWHERE double __troika_erf_inverse(double x, double one_less_size)
{
    if (!(one_less_size > 0)) return one_less_size == 0 ? x * INFINITY : NAN;
    double logarithm = one_less_size > 0.5 ? log1p(-x * x) : log(one_less_size * (2 - one_less_size));
    double middle = 2 / (M_PI * 0.147) + logarithm / 2;
    double y = sqrt(fmax(sqrt(middle * middle - logarithm / 0.147) - middle, 0.0));
    for (int round = 0; round < 4; round++) {
        double error = one_less_size > 0.5 ? erf(y) - fabs(x) : one_less_size - erfc(y);
        double step = error / (M_2_SQRTPI * exp(-y * y));
        y -= step / (1 + y * step);
    }
    return copysign(y, x);
}

#define TROIKA_REAL(name, value) \
    TROIKA_ANYWHERE double name(double x) { return value; } \
    TROIKA_ANYWHERE float name##f(float x) { return name<0>(x); }
TROIKA_REAL(sinpi, __troika_sinpi(x, 0))
TROIKA_REAL(cospi, __troika_sinpi(x, 1))
TROIKA_REAL(rcbrt, 1 / cbrt(x))
TROIKA_REAL(normcdf, erfc(-x * M_SQRT1_2) / 2)
TROIKA_REAL(erfinv, __troika_erf_inverse(x, 1 - fabs(x)))
TROIKA_REAL(erfcinv, __troika_erf_inverse(1 - x, x > 1 ? 2 - x : x))
TROIKA_REAL(normcdfinv, x == 0.5 ? 0 : -M_SQRT2 * erfcinv(2 * x))

/* Numbers are multiplied by this where their norm may overflow though its reciprocal exists. */
template <class T> __device__ inline T __troika_norm_scale(T x, T y, T z = 0, T w = 0)
{
    return fabs(x) + fabs(y) + fabs(z) + fabs(w) > 1 ? 0.25 : 1;
}

#define TROIKA_SEVERAL(suffix, T) \
    TROIKA_ANYWHERE void sincospi##suffix(T x, T *sine, T *cosine) { *sine = __troika_sinpi(x, 0), *cosine = __troika_sinpi(x, 1); } \
    TROIKA_DEVICE T rhypot##suffix(T x, T y) { T s = __troika_norm_scale(x, y); return s / hypot(s * x, s * y); } \
    TROIKA_DEVICE T norm3d##suffix(T x, T y, T z) { return hypot(hypot(x, y), z); } \
    TROIKA_DEVICE T norm4d##suffix(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
    TROIKA_DEVICE T rnorm3d##suffix(T x, T y, T z) { T s = __troika_norm_scale(x, y, z); return s / norm3d##suffix(s * x, s * y, s * z); } \
    TROIKA_DEVICE T rnorm4d##suffix(T x, T y, T z, T w) { T s = __troika_norm_scale(x, y, z, w); return s / norm4d##suffix(s * x, s * y, s * z, s * w); }
TROIKA_SEVERAL(, double)
TROIKA_SEVERAL(f, float)
TROIKA_ANYWHERE void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
