/* A region on the host's processor computes in the floating-point mode of its launch, on all its
 * threads and whenever it really runs. It leaves the program's own state as it was. */
#define _GNU_SOURCE
#include "../runtime/modes.h"

#include <errno.h>
#include <fenv.h>
#include <math.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { N = 1 << 16 };

static float in[N], out[3][N];

static void fill(float value)
{
    for (int i = 0; i < N; i++) in[i] = value;
}

static void divide(float *quotients, float dividend)
{
#pragma omp target teams distribute parallel for map(to : in) map(from : quotients[0 : N])
    for (int i = 0; i < N; i++) quotients[i] = in[i] != 0 ? dividend / in[i] : 0;
}

static void expect_all(const float *values, float expected)
{
    for (int i = 0; i < N; i++) EXPECT(values[i] == expected);
}

static void rounding(void)
{
    static const int modes[] = {FE_DOWNWARD, FE_TONEAREST, FE_TOWARDZERO};
    fill(3);
#pragma omp target data map(to : in) map(from : out)
    {
        for (int m = 0; m < 3; m++) {
            fesetround(modes[m]);
            divide(out[m], m == 2 ? -1 : 1);
            EXPECT(fegetround() == modes[m]);
        }
        fesetround(FE_DOWNWARD);
    }
    fesetround(FE_TONEAREST);
    expect_all(out[0], 0x1.555554p-2F);
    expect_all(out[1], 0x1.555556p-2F);
    expect_all(out[2], -0x1.555554p-2F);
}

static void functions_under_rounding(void)
{
    for (int i = 0; i < N; i++) in[i] = (float)i / 1000;
    fesetround(FE_UPWARD);
#pragma omp target teams distribute parallel for map(to : in) map(from : out)
    for (int i = 0; i < N; i++) {
        out[0][i] = expf(in[i]);
        out[1][i] = sinf(in[i]) + 2;
        out[2][i] = rintf(in[i]);
    }
    fesetround(FE_TONEAREST);
    for (int i = 0; i < N; i++) {
        EXPECT(fabsf(out[0][i] / expf(in[i]) - 1) < 1e-6F);
        EXPECT(fabsf(out[1][i] - sinf(in[i]) - 2) < 1e-6F);
        EXPECT(out[2][i] == ceilf(in[i]));
    }
}

static void flushing(void)
{
#ifdef __x86_64__
    fill(0x1p100F);
#pragma omp target data map(to : in) map(from : out)
    {
        divide(out[0], 0x1p-40F);
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
        divide(out[1], 0x1p-40F);
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
        divide(out[2], 0x1p-40F);
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    }
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
    expect_all(out[0], 0x1p-140F);
    expect_all(out[1], 0);
    expect_all(out[2], 0x1p-140F);
#endif
}

/* A vector divides by the zeroes too, and drops those quotients. */
static void traps_and_flags(void)
{
    fill(0);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    int trapped = fegetexcept();
    errno = EDOM;
    divide(out[0], 1);
    EXPECT(errno == EDOM && fegetexcept() == trapped && !fetestexcept(FE_ALL_EXCEPT));
    fedisableexcept(FE_ALL_EXCEPT);
    expect_all(out[0], 0);
}

int main(int argc, char **argv)
{
    MODE(traps_and_flags);
    MODE(rounding);
    MODE(functions_under_rounding);
    MODE(flushing);
    return 0;
}
