/* With -rdc the program has one of each of these. */
extern __device__ int total, limits[];
__device__ int displaced(int i), from_archive(int i), advance_elsewhere();
extern "C" __device__ int clz(int x), parity(int x);
__global__ void choice(int *out);

inline __device__ int next()
{
    static int count = 100;
    return ++count;
}
inline __device__ int setting = 7;
