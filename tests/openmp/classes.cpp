/* Classes in OpenMP's constructs: as counters, in clauses, and as constants. */
#include "expect.h"

#include <array>
#include <cmath>
#include <complex>
#include <numeric>

static void iterators()
{
    std::array<int, 100> values{};
#pragma omp target teams distribute parallel for map(tofrom : values)
    for (int &value : values) value = 3;
    int sum = 0;
#pragma omp target parallel for reduction(+ : sum) map(to : values)
    for (auto at = values.rbegin(); at < values.rend(); at += 2) sum += *at;
    EXPECT(sum, 150);
}

static void rows()
{
    int table[8][3] = {};
#pragma omp target map(tofrom : table)
#pragma omp parallel for
    for (int(*row)[3] = table; row < table + 8; row++) (*row)[1] = (int)(row - table);
    EXPECT(table[7][1] + table[2][1] + table[2][0], 9);
}

/* Counts how many are alive. */
struct Counted {
    int *alive, value;
    explicit Counted(int *count) : alive(count), value(7)
    {
    }
    Counted(const Counted &other) : alive(other.alive), value(other.value + 1)
    {
        change(1);
    }
    Counted &operator=(const Counted &) = delete;
    ~Counted()
    {
        change(-1);
    }
    void change(int by) const
    {
#pragma omp atomic
        *alive += by;
    }
};

static void private_copies()
{
    int alive = 0, seen[10];
#pragma omp target map(tofrom : alive) map(from : seen)
    {
        Counted original(&alive);
#pragma omp parallel for firstprivate(original)
        for (int &value : seen) value = original.value;
    }
    EXPECT(seen[0] + seen[9], 16);
    EXPECT(alive, -1);
}

struct Range {
    int low = 1 << 30, high = -(1 << 30);
    void take(const Range &other)
    {
        low = other.low < low ? other.low : low;
        high = other.high > high ? other.high : high;
    }
};
#pragma omp declare reduction(widest:Range : omp_out.take(omp_in))
#pragma omp declare reduction(+ : std::complex<double> : omp_out += omp_in)
#pragma omp declare reduction(+ : std::array<long, 2>, std::array<int, 2> : omp_out[1] += \
                                                           omp_in[1]) initializer(omp_priv = {})

static void declared_reductions()
{
    Range range;
    std::complex<double> sum = 1;
    std::array<int, 2> pair{};
#pragma omp target teams distribute parallel for reduction(widest : range) reduction(+ : sum, pair)
    for (int i = 0; i < 1000; i++) {
        Range one;
        one.low = one.high = i - 10;
        range.take(one);
        pair[1]++;
        sum += std::complex<double>(i, 1);
    }
    EXPECT(pair[1], 1000);
    EXPECT(range.low, -10);
    EXPECT(range.high, 989);
    EXPECT(sum.real(), 499501);
    EXPECT(sum.imag(), 1000);
}

static void two_elements()
{
    long totals[4] = {1, 2, 3, 4};
#pragma omp target parallel for reduction(+ : totals[0]) reduction(max : totals[2]) map(totals)
    for (int i = 0; i < 100; i++) {
        totals[0] += i;
        totals[2] = i > totals[2] ? i : totals[2];
    }
    EXPECT(totals[0], 4951);
    EXPECT(totals[1], 2);
    EXPECT(totals[2], 99);
}

static std::array<int, 4> counted_from(int first)
{
    std::array<int, 4> numbers;
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

static const double pi = 4 * std::atan(1.0);
static const std::array<int, 4> steps = counted_from(10);

static double turn(int i)
{
    return pi * steps[i];
}

static void computed_constants()
{
    double turns[4];
#pragma omp target teams distribute parallel for map(from : turns)
    for (int i = 0; i < 4; i++) turns[i] = turn(i) + steps[0];
    EXPECT(std::round(turns[3] * 1000), 50841);
}

int main()
{
    iterators();
    rows();
    private_copies();
    declared_reductions();
    two_elements();
    computed_constants();
    return failures;
}
