/* A library whose kernel needs an attribute, which it sets once each time that it is loaded. */
enum { SHARED_BYTES = 64 << 10 };

static __global__ void relay(int *out)
{
    extern __shared__ int room[];
    room[SHARED_BYTES / sizeof(int) - 1] = 7;
    *out = room[SHARED_BYTES / sizeof(int) - 1];
}

extern "C" int prepare(void)
{
    return cudaFuncSetAttribute(relay, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES);
}

extern "C" int run(void)
{
    int *out, result = 0;
    cudaMalloc(&out, sizeof *out);
    relay<<<1, 1, SHARED_BYTES>>>(out);
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    cudaFree(out);
    return result;
}
