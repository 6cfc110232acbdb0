// CUDA's math functions at special values, as an H100 has them.
#include "../cuda/expect.h"

#include <cfloat>
#include <climits>
#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define HOLDS(truth) if (!(truth)) *failed_line = __LINE__

__global__ void special(const float *ones, int *failed_line)
{
    float one = *ones;
    HOLDS(lrintf(1e20f * one) == LONG_MAX && llround(-1e20 * one) == LLONG_MIN);
    HOLDS(__float2int_rn(NAN * one) == 0 && __double2uint_rd(NAN * one) == 1u << 31);
    HOLDS(sinpi(DBL_MAX * one) == 0 && cospi(DBL_MAX * one) == 1);
    HOLDS(!signbit(sinpif(one)) && signbit(sinpif(-2 * one)) && !signbit(cospif(one / 2)));
    HOLDS(rhypot(DBL_MAX * one, DBL_MAX) > 0 && rnorm3df(FLT_MAX * one, FLT_MAX, 0) > 0);
    HOLDS(isnan(jn(-1, 1.0 * one)) && isnan(ynf(-1, one)));

    __half large = 40000 * one, zero = one - 1;
    HOLDS((short)large == SHRT_MAX && (unsigned char)large == 255 && (signed char)-large == -128);
    HOLDS((unsigned short)__float2bfloat16(1e9f * one) == 65535 && (int)large == 40000);
    HOLDS(!signbit((float)__hmax(zero, -zero)) && signbit((float)__hmin(-zero, zero)));
    HOLDS((float)__hmax(__ushort_as_half(0x7c01 * one), large) == 40000);

    __nv_bfloat16 factor = 1.0625f * one, tiny = 1e-30f; /* the square lies between two numbers */
    HOLDS((float)__hfma(factor, factor, tiny) > (float)__hfma(factor, factor, -tiny));
}

int main()
{
    Array<float> ones(std::vector<float>{1});
    Array<int> failed_line(1);
    special<<<1, 1>>>(ones.data, failed_line.data);
    int line = failed_line.read()[0];
    if (line) fprintf(stderr, "line %d failed\n", line);
    return line != 0;
}
