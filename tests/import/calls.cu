/* A call through a pointer is a choice among the functions whose address is taken. */
__device__ float twice(float x)
{
    return 2 * x;
}

__device__ float square(float x)
{
    return x * x;
}

__global__ void apply(float *values, const int *ways)
{
    __shared__ float tile[64];
    float (*function)(float) = ways[blockIdx.x] ? twice : square;
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = function(tile[63 - threadIdx.x]);
}
