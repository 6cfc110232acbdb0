/* Casts, divisions and shifts of CUDA give for every operand what NVIDIA's GPUs give. The host works
 * out each result in a type that is wide enough. */
#include "../cuda/expect.h"

#include <climits>
#include <cmath>
#include <cuda_fp16.h>
#include <limits>

static int failures;

static void compare(const char *what, const Array<long long> &out, const std::vector<long long> &wanted)
{
    std::vector<long long> got = out.read();
    for (size_t i = 0; i < got.size(); i++)
        if (got[i] != wanted[i])
            failures++, printf("%s, result %zu: %#llx, not %#llx\n", what, i, got[i], wanted[i]);
}

/* ---- Casts ---- */

template <class Real> __global__ void cast(const Real *numbers, long long *out)
{
    int i = threadIdx.x, n = blockDim.x;
    Real x = numbers[i];
    unsigned assigned = 0;
    assigned += x;
    out[i] = (int)x, out[n + i] = assigned;
    out[2 * n + i] = (long long)x, out[3 * n + i] = (unsigned long long)x;
    out[4 * n + i] = (short)x, out[5 * n + i] = (unsigned char)x;
}

template <class Integer, class Real> static Integer saturated(Real x)
{
    typedef std::numeric_limits<Integer> Limits;
    if (x != x) return sizeof(Real) + sizeof(Integer) == 8 ? 0 : 1ull << (8 * sizeof(Integer) - 1);
    return x >= (Real)Limits::max() ? Limits::max() : x <= (Real)Limits::min() ? Limits::min() : (Integer)x;
}

template <class Real> static void check_casts(const char *what)
{
    std::vector<Real> numbers = {NAN, INFINITY, 0, 0.75, 1.5, 300, 4e4, 2147483520.0,
                                 0x1p31, 3e9, 0x1p32, 5e9, 0x1p63, 1e19, 0x1p64, 1e30};
    for (size_t i = 0, n = numbers.size(); i < n; i++) numbers.push_back(-numbers[i]);
    std::vector<long long> wanted;
    for (Real x : numbers) wanted.push_back(saturated<int>(x));
    for (Real x : numbers) wanted.push_back(saturated<unsigned>(x));
    for (Real x : numbers) wanted.push_back(saturated<long long>(x));
    for (Real x : numbers) wanted.push_back(saturated<unsigned long long>(x));

    /* A narrower integer is the low bits of one of 32. */
    for (Real x : numbers) wanted.push_back((short)saturated<int>(x));
    for (Real x : numbers) wanted.push_back((unsigned char)saturated<unsigned>(x));
    Array<long long> out(wanted.size());
    Array<Real> operands(numbers);
    cast<<<1, numbers.size()>>>(operands.data, out.data);
    compare(what, out, wanted);
}

/* ---- Divisions and shifts ---- */

template <class Integer> __global__ void combine(const Integer *numbers, long long *out)
{
    Integer a = numbers[blockIdx.x], b = numbers[threadIdx.x];
    out += 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    out[0] = a / b, out[1] = a % b, out[2] = a << b, out[3] = a >> b;
}

template <class Integer> static void check_operators(const char *what)
{
    typedef std::numeric_limits<Integer> Limits;
    std::vector<Integer> numbers = {0, 1, (Integer)-1, 7, (Integer)-7, 32, 64, Limits::min()};
    std::vector<long long> wanted;
    for (__int128 a : numbers) {
        for (__int128 b : numbers) {
            unsigned count = (unsigned)b < 64 ? (unsigned)b : 64;
            __int128 results[] = {b ? a / b : -1, b ? a % b : -1,
                                  (__int128)((unsigned __int128)a << count), a >> count};
            for (__int128 result : results) wanted.push_back((Integer)result);
        }
    }
    Array<long long> out(wanted.size());
    Array<Integer> operands(numbers);
    combine<<<numbers.size(), numbers.size()>>>(operands.data, out.data);
    compare(what, out, wanted);
}

/* ---- Operands that are known before the kernel runs ---- */

__global__ void known(long long *out, const int *table, int size, int one)
{
    float large = 3e9f;
    out[0] = (int)large, out[1] = (unsigned)-large, out[2] = (int)__float2half(large);
    out[3] = one << 33, out[4] = -one >> 33;
    unsigned row = 5u / size;
    out[5] = row < 6 ? table[row] : 9;
}

int main()
{
    check_casts<float>("float"), check_casts<double>("double");
    check_operators<int>("int"), check_operators<unsigned>("unsigned");
    check_operators<long long>("long long"), check_operators<unsigned long long>("unsigned long long");
    Array<long long> out(6);
    Array<int> table(6);
    known<<<1, 1>>>(out.data, table.data, 0, 1);
    compare("constants", out, {INT_MAX, 0, INT_MAX, 0, -1, 9});
    return failures != 0;
}
