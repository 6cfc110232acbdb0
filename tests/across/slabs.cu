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
    MODE(overlaps_are_seen);
    MODE(copies_follow_launches);
    MODE(kernels_round_to_nearest);
}
