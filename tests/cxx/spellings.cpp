// What only C++ can write: range-based loops, directives as attributes, and mutable members.
#include "../openmp/expect.h"

#include <array>
#include <omp.h>

struct Window {
    int *first, *last;
};
static int *begin(const Window &w)
{
    return w.first;
}
static int *end(const Window &w)
{
    return w.last;
}

static void ranges()
{
    std::array<int, 5> a{};
    int weights[3] = {1, 2, 3}, sum = 0;
#pragma omp target teams distribute parallel for map(a)
    for (int &x : a) x = 3;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : sum)
    for (int x : a)
        for (const auto &w : weights) sum += x * w;
    EXPECT(sum, 90);
#pragma omp target map(weights)
    {
        Window tail = {weights + 1, weights + 3};
#pragma omp parallel for
        for (int &w : tail) w *= 10;
    }
    EXPECT(weights[0] + weights[1] + weights[2], 51);
}

static void attributes()
{
    int count = 0, on_host = 1;
    [[omp::sequence(directive(target map(count, on_host)),
                    omp::directive(parallel for))]] for (int i = 0; i < 10; i++) {
        [[using omp: directive(atomic)]] count++;
        if (i == 0) on_host = omp_is_initial_device();
    }
    EXPECT(count * 10 + on_host, 100);
}

struct Table {
    int values[4];
    mutable int lookups;
    int at(int i) const
    {
        return lookups++, values[i];
    }
};

static int sum_of(const Table &table)
{
    int sum = 0;
#pragma omp target map(tofrom : table, sum)
    for (int i = 0; i < 4; i++) sum += table.at(i);
    return sum;
}

int main()
{
    ranges();
    attributes();
    Table table{{1, 2, 3, 4}, 0};
    EXPECT(sum_of(table), 10);
    EXPECT(table.lookups, 4);
    return failures;
}
