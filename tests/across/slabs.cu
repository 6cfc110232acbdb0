// A slab is indexed by global numbers through `slab - first`, which may point into any other
// allocation. Launches and copies still keep their order, and two ways to one slab overlap.
#include "../runtime/modes.h"

#include <cfenv>
#include <initializer_list>

enum { SLABS = 12, N = 1024 };

static int *slabs[SLABS], host[N];

__global__ void fill(int *global, int first, int value)
{
    global[first + blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void pass_on(int *global, long first, int *local)
{
    for (int i = 1; i < N; i++) global[first + i] = local[i - 1] + 1;
}

struct View {
    int *global;
    long first;
};

__global__ void pass_on_view(const View *view, int *local)
{
    for (int i = 1; i < N; i++) view->global[view->first + i] = local[i - 1] + 2;
}

__global__ void pass_on_copy(View view, int *local)
{
    for (int i = 1; i < N; i++) view.global[view.first + i] = local[i - 1] + 3;
}

__global__ void pass_on_own(int *global, long start, long first, int *local)
{
    for (long i = start; i < first + N; i = i < first ? first + 1 : i + 1)
        if (i > first) global[i] = local[i - first - 1] + 4;
}

__global__ void pass_on_listed(int *global, long first, const int *list, int *local)
{
    for (int i = 1; i < N; i++) global[first + list[i]] = local[i - 1] + 5;
}

__global__ void relay(int *global, long at, int *local)
{
    local[0] = 1;
    global[at] = 2;
    local[1] = local[0];
}

__global__ void divide(float *x)
{
    x[0] = 1 / x[0];
}

static int fetch(int slab, int element)
{
    EXPECT(cudaMemcpy(host, slabs[slab], sizeof host, cudaMemcpyDeviceToHost) == cudaSuccess);
    return host[element];
}

// More launches than a GPU takes before it delays them.
static void copies_follow_launches()
{
    for (int step = 1; step <= 30; step++) {
        for (int s = 0; s < SLABS; s++) {
            fill<<<N / 256, 256>>>(slabs[s] - s * N, s * N, step);
            EXPECT(fetch(s, 5) == step);
        }
    }
}

// Each of these has a shifted pointer that equals the very start of another slab. They run alone
// too, as the first of a program's pointers to stray.
static void expect_chain(int step)
{
    EXPECT(fetch(1, N - 1) == step * (N - 1));
    cudaMemset(slabs[1], 0, sizeof host);
}

static long distance()
{
    cudaMemset(slabs[1], 0, sizeof host);
    return slabs[1] - slabs[0];
}

static void start_by_argument()
{
    for (int first : {0, 0, 0}) pass_on<<<1, 1>>>(slabs[2], first, slabs[3]);
    pass_on<<<1, 1>>>(slabs[0], distance(), slabs[1]);
    expect_chain(1);
}

static void start_in_struct()
{
    pass_on_copy<<<1, 1>>>({slabs[0], distance()}, slabs[1]);
    expect_chain(3);
}

static void start_by_test()
{
    pass_on_own<<<1, 1>>>(slabs[0], 0, distance(), slabs[1]);
    expect_chain(4);
}

static void start_with_gather()
{
    for (int i = 0; i < N; i++) host[i] = i;
    cudaMemcpy(slabs[2], host, sizeof host, cudaMemcpyHostToDevice);
    pass_on_listed<<<1, 1>>>(slabs[0], distance(), slabs[2], slabs[1]);
    expect_chain(5);
}

// The offset creeps along its own slab, and then arrives in the next.
static void start_after_sliding()
{
    long far = distance();
    for (long at = 0; at < N; at += 8) relay<<<1, 1>>>(slabs[0], at, slabs[1]);
    relay<<<1, 1>>>(slabs[0], far, slabs[1]);
    EXPECT(fetch(1, 1) == 2);
}

static void start_of_registered()
{
    static int arrays[3][N];
    for (int a : {0, 2}) cudaHostRegister(arrays[a], sizeof arrays[a], cudaHostRegisterMapped);
    fill<<<N / 256, 256>>>(arrays[2] - 2 * N, 2 * N, 7);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
    EXPECT(arrays[2][0] == 7 && arrays[2][N - 1] == 7 && arrays[0][0] == 0);
    for (int a : {0, 2}) cudaHostUnregister(arrays[a]);
}

// Here the shifted pointer is inside another slab, and then at the very start of one.
static void overlaps_are_seen()
{
    View *view;
    cudaMalloc(&view, sizeof *view);
    for (int inside : {8, 0}) {
        View shifted = {slabs[0] + inside, slabs[1] - (slabs[0] + inside)};
        cudaMemset(slabs[1], 0, sizeof host);
        pass_on<<<1, 1>>>(shifted.global, shifted.first, slabs[1]);
        EXPECT(fetch(1, N - 1) == N - 1);
        cudaMemcpy(view, &shifted, sizeof shifted, cudaMemcpyHostToDevice);
        pass_on_view<<<1, 1>>>(view, slabs[1]);
        EXPECT(fetch(1, N - 1) == 2 * (N - 1));
    }
}

static void kernels_round_to_nearest()
{
    float x = 3;
    cudaMemcpy(slabs[0], &x, sizeof x, cudaMemcpyHostToDevice);
    fesetround(FE_DOWNWARD);
    divide<<<1, 1>>>((float *)slabs[0]);
    cudaMemcpy(&x, slabs[0], sizeof x, cudaMemcpyDeviceToHost);
    fesetround(FE_TONEAREST);
    EXPECT(x == 0x1.555556p-2F);
}

int main(int argc, char **argv)
{
    for (int *&slab : slabs) cudaMalloc(&slab, sizeof host);
    MODE(start_by_argument);
    MODE(start_in_struct);
    MODE(start_by_test);
    MODE(start_with_gather);
    MODE(start_after_sliding);
    MODE(start_of_registered);
    MODE(overlaps_are_seen);
    MODE(copies_follow_launches);
    MODE(kernels_round_to_nearest);
}
