/* ISO C leaves these names to the program. troika's libraries must not take them for the system's,
 * nor its generated code for words of its own. The program's allocator is for all, though. */
#include "../openmp/expect.h"

void abort(void);

// clang-format off
#define FUNCTION(name) void name(void) { abort(); }
FUNCTION(read) FUNCTION(write) FUNCTION(open) FUNCTION(close) FUNCTION(access) FUNCTION(mmap)
FUNCTION(pipe) FUNCTION(pipe2) FUNCTION(poll) FUNCTION(fork) FUNCTION(flock) FUNCTION(mprotect)
FUNCTION(crc32) FUNCTION(crc32_z) FUNCTION(json_object) FUNCTION(json_pack) FUNCTION(sincos)

int stat, link, index, unlink, mkdir, y1, compress, json_array, alarm, environ, basename,
    isl_ctx_alloc, times, getpid, tsearch, syscall;
// clang-format on

double sin(double x), cos(double x);

#pragma omp declare target
int kernel = 1, global = 2, threadIdx = 3, wire = 4, grid = 5;
static int kernel_0(int local)
{
    return local + kernel;
}
int barrier(int half)
{
    return half + global;
}
int get_global_id(int uint)
{
    return uint + threadIdx;
}
int module(int reg, int input)
{
    return reg + input + wire;
}
int min(int float4, int clk)
{
    return float4 * clk + grid;
}
#pragma omp end declare target

enum { N = 64 };
static int output[N], begin[N];

int main(int count, char **words)
{
    int private = count, blockIdx = 2 * count, always = 3 * count, new = 4 * count;
#pragma omp target teams distribute parallel for map(from : output, begin)
    for (int end = 0; end < N; end++) {
        output[end] = kernel_0(private) + barrier(blockIdx) + get_global_id(end);
        begin[end] = module(always, new) + min(end, 2);
    }
    for (int i = 0; i < N; i++) {
        EXPECT(output[i], 9 + i);
        EXPECT(begin[i], 16 + 2 * i);
    }

#ifndef ONLY_INTEGERS
    double angle = count - 1, sum;
#pragma omp target map(from : sum) map(to : angle)
    sum = sin(angle) + cos(angle);
    EXPECT(sum, 1);
#endif
    return failures;
}
