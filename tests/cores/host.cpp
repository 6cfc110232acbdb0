// A C++ host, whose twin uses a part of the standard library that no device has.
#include <algorithm>
#include <cassert>
#include <cstdint>
#include <numeric>
#include <sstream>
#include <vector>

static std::vector<uint32_t> add_one(const std::vector<uint32_t> &numbers, int bug)
{
    std::vector<uint32_t> results(numbers.size());
    const uint32_t *in = numbers.data();
    uint32_t *out = results.data();
    size_t n = numbers.size();
#pragma omp target map(to : in[0 : n]) map(from : out[0 : n])
#pragma omp parallel use(hrw) module(add_one) check
    {
        std::stringstream text;
        std::for_each(in, in + n, [&](uint32_t x) { text << x + 1 << ' '; });
        for (size_t i = 0; i < n; i++) text >> out[i];
    }
    return results;
}

int main()
{
    std::vector<uint32_t> numbers(101), expected(101);
    std::iota(numbers.begin(), numbers.end(), 7);
    std::iota(expected.begin(), expected.end(), 8);
    assert(add_one(numbers, 0) == expected);
}
