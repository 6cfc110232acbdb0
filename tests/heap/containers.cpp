/* new and delete in regions, directly and through the standard library. */
#include "../openmp/expect.h"

#include <cstdint>
#include <memory>
#include <new>
#include <vector>

struct Counted {
    int *destroyed = nullptr;
    ~Counted()
    {
        ++*destroyed;
    }
};

struct alignas(128) Line {
    int value = 5;
};

static void forms(std::size_t huge)
{
    int destroyed = 0, aligned = 0, refused = 0;
#pragma omp target map(destroyed, aligned, refused)
    {
        Counted *many = new Counted[3];
        for (int i = 0; i < 3; i++) many[i].destroyed = &destroyed;
        delete[] many;
        delete new Counted{&destroyed};

        Line *line = new Line, *lines = new (std::nothrow) Line[2];
        aligned = ((std::uintptr_t)line | (std::uintptr_t)lines) % 128 == 0 && lines[1].value == 5;
        delete line;
        delete[] lines;
        refused = !new (std::nothrow) char[huge];
    }
    EXPECT(destroyed, 4);
    EXPECT(aligned, 1);
    EXPECT(refused, 1);
}

static void containers()
{
    enum { N = 70 };
    long sums[N];
#pragma omp target teams distribute parallel for map(from : sums)
    for (int i = 0; i < N; i++) {
        std::vector<int> values;
        for (int k = 0; k <= i; k++) values.push_back(k);
        auto sum = std::make_unique<long>();
        for (int value : values) *sum += value;
        sums[i] = *sum;
    }
    for (int i = 0; i < N; i++) EXPECT(sums[i], i * (i + 1) / 2);
}

int main()
{
    forms(1 << 30);
    containers();
    return failures;
}
