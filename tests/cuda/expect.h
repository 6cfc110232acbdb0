// What the CUDA tests share. They are also valid programs for nvcc, so that a GPU can confirm what
// they expect.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

#define EXPECT(condition)                                                       \
    do {                                                                        \
        if (condition) break;                                                   \
        fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
        exit(3);                                                                \
    } while (0)
#define OK(call) EXPECT((call) == cudaSuccess)

// An array on the device.
template <class T> struct Array {
    T *data;
    size_t count;

    explicit Array(const std::vector<T> &values) : count(values.size())
    {
        OK(cudaMalloc(&data, count * sizeof(T)));
        OK(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    explicit Array(size_t zeroes) : Array(std::vector<T>(zeroes))
    {
    }
    ~Array()
    {
        cudaFree(data);
    }

    std::vector<T> read() const
    {
        std::vector<T> values(count);
        OK(cudaGetLastError());
        OK(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }
};

template <class T> std::vector<T> counting(int count)
{
    std::vector<T> values;
    for (int i = 0; i < count; i++) values.push_back(T(i));
    return values;
}
