// A size in device memory is read before a launch, or recalled. Each way of changing it must count.
#include "expect.h"

enum { MOST = 40 };

__global__ void count_up(const int *size, int *counts)
{
    for (int i = threadIdx.x; i < *size; i += blockDim.x) counts[i]++;
}

__global__ void count_up_together(const int *size, int *counts)
{
    for (int i = threadIdx.x; i < *size; i += blockDim.x) counts[i]++;
    __syncthreads();
}

__global__ void set(int *to, int index, int value)
{
    to[index] = value;
}

__global__ void set_through(int **to, int value)
{
    to[blockIdx.x][0] = value;
}

// Launches twice, so that the second can recall what the first has read.
static void expect_size(const int *size, int expected)
{
    Array<int> counts(MOST);
    for (int i = 0; i < 2; i++) {
        count_up<<<1, 8>>>(size, counts.data);
        count_up_together<<<1, 8>>>(size, counts.data);
    }
    std::vector<int> got = counts.read();
    for (int i = 0; i < MOST; i++) EXPECT(got[i] == (i < expected ? 4 : 0));
}

int main()
{
    Array<int> size(std::vector<int>{5, 17});
    Array<int *> table(std::vector<int *>{size.data});
    expect_size(size.data, 5);
    expect_size(size.data + 1, 17);
    for (int value : {9, 5, 5, 30}) {
        OK(cudaMemcpy(size.data, &value, sizeof value, cudaMemcpyHostToDevice));
        expect_size(size.data, value);
        set<<<1, 1>>>(size.data, 0, value + 1);
        expect_size(size.data, value + 1);
        set_through<<<1, 1>>>(table.data, value + 2);
        expect_size(size.data, value + 2);
        OK(cudaMemcpy(size.data, size.data + 1, sizeof(int), cudaMemcpyDeviceToDevice));
        expect_size(size.data, 17);
        OK(cudaMemset(size.data, 0, sizeof(int)));
        expect_size(size.data, 0);
    }
}
