/* The second file of the program, and two members of an archive that only device code needs. */
#include "relocatable.cuh"

#if MEMBER == 1
__device__ int from_archive(int i) { return 50 + i; }
#elif MEMBER == 2
__device__ int total = 60;
#else
__device__ int limits[3] = {7, 8, 9};
__device__ int displaced(int i) { return 10 * i; }
__device__ int clz(int x) { return x + 4; }
__device__ int parity(int x) { return x + 6; }
__device__ int advance_elsewhere() { return next(), setting++, limits[2]; }
__global__ void choice(int *out) { *out = 1; }
#endif
