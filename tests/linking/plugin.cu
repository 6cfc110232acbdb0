/* As plugin.c. */
static __device__ int grid[1 << 18];
__constant__ int offset = NUMBER;
__managed__ int managed = NUMBER;

template <class T> __global__ void instance(T *out) { out[0] = NUMBER + offset + managed; }
template __global__ void instance<int>(int *out);
__global__ void plain(int *out) { out[1] = NUMBER, out[2] = ++grid[5]; }

extern "C" int run(int *)
{
    int *out, got[3];
    cudaMalloc(&out, sizeof got);
    instance<<<1, 1>>>(out);
    plain<<<1, 1>>>(out);
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    cudaFree(out);
    return got[0] == 3 * NUMBER && got[1] == NUMBER ? got[2] : -1;
}
