/* The intrinsics that end in _rn round each operation correctly, also under -use_fast_math. */
#include "../cuda/expect.h"

#include <cmath>

enum { COUNT = 512, KINDS = 7 };

__global__ void apply(const float *x, float *out)
{
    float a = x[threadIdx.x], b = x[COUNT - 1 - threadIdx.x], *own = out + KINDS * threadIdx.x;
    own[0] = __fdiv_rn(a, b), own[1] = __frcp_rn(a), own[2] = __fsqrt_rn(a), own[3] = __frsqrt_rn(a);
    own[4] = __fsub_rn(__fmul_rn(a, b), b), own[5] = __fmaf_rn(a, b, -b);
    own[6] = __ddiv_rn(__dsqrt_rn(a), b);
}

int main()
{
    std::vector<float> x;
    for (int i = 0; i < COUNT; i++) x.push_back((float)(i * 7919 % 100003 + 1) / 1024);
    Array<float> operands(x), out(COUNT * KINDS);
    apply<<<1, COUNT>>>(operands.data, out.data);
    std::vector<float> got = out.read();
    for (int i = 0; i < COUNT; i++) {
        float a = x[i], b = x[COUNT - 1 - i];
        volatile float product = a * b;
        float wanted[KINDS] = {a / b, 1 / a, sqrtf(a), (float)(1 / sqrtl(a)), product - b,
                               fmaf(a, b, -b), (float)(sqrt((double)a) / b)};
        for (int kind = 0; kind < KINDS; kind++) EXPECT(got[KINDS * i + kind] == wanted[kind]);
    }
}
