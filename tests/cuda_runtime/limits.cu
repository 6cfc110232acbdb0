// What cudaDeviceSetLimit promises, kernels get. The argument names the limit.
#include "../cuda/expect.h"

#include <string.h>
#include <unistd.h>

// About 28 KiB of stack at a depth of 100.
__device__ __noinline__ int descend(int depth, const int *above)
{
    int frame[64];
    for (int i = 0; i < 64; i++) frame[i] = above[(i + depth) % 64] + 1;
    return depth ? descend(depth - 1, frame) + (frame[depth % 64] > 0) : frame[0];
}

__global__ void recurse(int *words, int depth) { words[64] = descend(depth, words); }

__global__ void chatter()
{
    int t = threadIdx.x;
    printf("%d %d %d %d %d %d %d %d %d %d %d\n", blockIdx.x, t, t, t, t, t, t, t, t, t, t);
}

size_t limit(cudaLimit which)
{
    size_t value = 0;
    OK(cudaDeviceGetLimit(&value, which));
    return value;
}

void stack()
{
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 48 << 10));
    {
        Array<int> words(65);
        recurse<<<1, 1>>>(words.data, 100);
        EXPECT(words.read()[64] == 201 && limit(cudaLimitStackSize) == 48 << 10);
    }
    OK(cudaDeviceReset());
    EXPECT(limit(cudaLimitStackSize) == 1 << 10);
}

// More than a million values, which is beyond what any device holds unasked.
void printing()
{
    const int blocks = 400, threads = 256;
    OK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 128 << 20));
    EXPECT(limit(cudaLimitPrintfFifoSize) == 128 << 20);
    FILE *file = tmpfile();
    int out = dup(1), lines = 0;
    dup2(fileno(file), 1);
    chatter<<<blocks, threads>>>();
    OK(cudaDeviceSynchronize());
    fflush(stdout), dup2(out, 1), rewind(file);
    for (int c; (c = getc(file)) != EOF;) lines += c == '\n';
    fclose(file);
    EXPECT(lines == blocks * threads);
}

int main(int argc, char **argv) { strcmp(argv[1], "stack") ? printing() : stack(); }
