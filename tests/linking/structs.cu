/* Built twice, once with DEFINITIONS. */
#define DEVICE __device__
#include "structs.h"

#ifndef DEFINITIONS
#include "../openmp/expect.h"

__global__ void use(int *out) { call_all(out); }

int main()
{
    int *out, got[RESULTS];
    cudaMalloc(&out, sizeof got);
    use<<<1, 1>>>(out);
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    for (int i = 0; i < RESULTS; i++) EXPECT(got[i], wanted[i]);
    return failures;
}
#endif
