// Asserts, prints and early returns among barriers. Those that hold change nothing. The argument
// is the thread whose assert fails; it then goes no further, and the launch reports it.
#include "../cuda/expect.h"

#include <assert.h>

enum { THREADS = 48, BLOCKS = 3, ALL = THREADS * BLOCKS };

__global__ void leaders_check(int *out, const int *in)
{
    __shared__ int seen[2];
    int t = threadIdx.x;
    if (t % 24 == 0) {
        assert(*in >= 0);
        seen[t / 24] = *in;
    }
    __syncthreads();
    out[blockIdx.x * THREADS + t] = seen[t / 24] + t % 24;
}

__global__ void rotate(int *out, const int *steps, int rounds)
{
    __shared__ int ring[THREADS];
    int t = threadIdx.x, value = t;
    for (int round = 0; round < rounds; round++) {
        ring[t] = value;
        __syncthreads();
        int from = t + steps[t];
        assert(from >= 0 && from <= THREADS);
        value = ring[from % THREADS];
        if (value < 0) printf("thread %d has %d\n", t, value);
        if (value > THREADS) __trap();
        __syncthreads();
    }
    assert(value < THREADS);
    out[blockIdx.x * THREADS + t] = value;
}

__global__ void some_return(int *out, const int *in, int count)
{
    __shared__ int mirror[THREADS];
    int t = threadIdx.x;
    if (t >= count) return;
    for (int k = 0; k < t % 3; k++) assert(in[k] >= 0);
    mirror[count - 1 - t] = t;
    __syncthreads();
    if (t % 2) return;
    assert(mirror[t] < count);
    __syncthreads();
    out[blockIdx.x * THREADS + t] = mirror[t];
}

__global__ void blocks_return(int *out, const int *in)
{
    __shared__ int sum;
    if (in[blockIdx.x] == 1) return;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    if (threadIdx.x % 5 == 0) {
        assert(in[threadIdx.x] == (int)threadIdx.x);
        atomicAdd(&sum, 1);
    }
    __syncthreads();
    out[blockIdx.x * THREADS + threadIdx.x] = sum;
}

// The first thread leaves while the others go on, and one block leaves as a whole.
__global__ void threads_and_blocks_return(int *out, const int *in)
{
    __shared__ int all[THREADS];
    int t = threadIdx.x;
    all[t] = 0;
    __syncthreads();
    if (t % 3 == 0 && in[0] == 0) return;
    if (blockIdx.x == 1) return;
    all[t] = t;
    assert(in[t] >= 0);
    __syncthreads();
    out[blockIdx.x * THREADS + t] = all[(t + 15) % THREADS];
}

int main(int argc, char **argv)
{
    std::vector<int> steps(THREADS, 1);
    if (argc > 1) steps[atoi(argv[1])] = -(1 << 30);
    Array<int> turned(ALL), each(steps);
    rotate<<<BLOCKS, THREADS>>>(turned.data, each.data, 5);
    if (argc > 1) return cudaDeviceSynchronize() != cudaErrorAssert;

    Array<int> led(ALL), halves(ALL), sums(ALL), numbers(counting<int>(THREADS));
    leaders_check<<<BLOCKS, THREADS>>>(led.data, numbers.data + 7);
    some_return<<<BLOCKS, THREADS>>>(halves.data, numbers.data, 37);
    blocks_return<<<BLOCKS, THREADS>>>(sums.data, numbers.data);
    std::vector<int> a = turned.read(), b = led.read(), c = halves.read(), d = sums.read();
    Array<int> passed(ALL);
    threads_and_blocks_return<<<BLOCKS, THREADS>>>(passed.data, numbers.data);
    std::vector<int> e = passed.read();
    for (int i = 0; i < ALL; i++) {
        int t = i % THREADS;
        EXPECT(a[i] == (t + 5) % THREADS);
        EXPECT(b[i] == 7 + t % 24);
        EXPECT(c[i] == (t < 37 && t % 2 == 0 ? 36 - t : 0));
        EXPECT(d[i] == (i / THREADS == 1 ? 0 : 10));
        EXPECT(e[i] == (i / THREADS == 1 || t % 3 == 0 ? 0 : (t + 15) % THREADS));
    }
}
