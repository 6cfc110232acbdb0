/* The code that C++ runs without its being written out: constructors, destructors, bindings. */
#include "../same.h"

#include <algorithm>
#include <array>
#include <complex>
#include <new>
#include <optional>
#include <tuple>
#include <variant>

struct Tally {
    int *out, digit;
    ~Tally()
    {
        *out = *out * 10 + digit;
    }
};

static void add_five(int **target)
{
    **target += 5;
}

/* Each way out of a scope runs its destructors, last first. */
static int destructors(int seed)
{
    int trace = 0;
    for (int i = 0; i < 3; i++) {
        Tally outer{&trace, 1};
        if (seed % 4 == i) continue;
        Tally inner{&trace, 2};
        if (seed % 5 == i) break;
    }
    {
        __attribute__((cleanup(add_five))) int *guard = &trace;
    }
    return trace;
}

struct Base {
    int value;
    Base(int first) : value(first)
    {
    }
};

struct Stride {
    int step = 3;
    int at(int i) const
    {
        return i * step;
    }
};

struct Derived : Base, Stride {
    using Base::Base;
    int extra = 4;
};

static int bases(int seed)
{
    alignas(Derived) char room[sizeof(Derived)];
    const Derived *made = new (room) Derived(seed);
    return made->at(made->value) + made->extra;
}

constexpr int path()
{
    return __builtin_is_constant_evaluated() ? 1 : 2;
}

static int bump(int &x)
{
    return ++x;
}

static int evaluation(int seed)
{
    constexpr int early = path();
    int x = seed, y = 1, z = 1, list[4] = {};
    std::pair<int, int> pair{x + 0, bump(x)};
    list[bump(y)] = y;
    int shifted = z << bump(z);
    return pair.first * 10000 + list[2] * 1000 + shifted * 100 + path() * 10 + early;
}

template <class... Terms> static int sum_later(Terms... terms)
{
    return [=] { return (terms + ...); }();
}

static long tuples(int seed)
{
    auto [half, whole] = std::tuple<double, int>(0.5 * seed, seed);
    return long(half * 8) + sum_later(whole, 20, 300);
}

static long alternatives(int seed)
{
    std::optional<int> maybe;
    if (seed % 3) maybe = seed;
    std::variant<int, double, char> either = seed;
    if (seed % 2) either = seed / 4.0;
    return maybe.value_or(-1) +
           std::visit([](auto x) { return long(x * 100) + long(sizeof x); }, either);
}

/* std::min and std::max return references, which must follow later changes. */
static int extremes(int seed)
{
    int a = seed, b = 40;
    const int &least = std::min(a, b);
    int nested = std::max(std::min(a, b), 7) + int(std::min(std::max(seed / 2.0F, 3.5F), 9.0F));
    a += 1000;
    return nested + least + int(std::max(unsigned(-seed), 5U) % 9);
}

static long inverse_trigonometry(int seed)
{
    std::complex<double> z(0.1 * seed, 2),
        sum = std::asin(z) + std::acos(z) + std::tan(std::atan(z));
    return std::lround(sum.real() * 1e6) + std::lround(sum.imag() * 1e3);
}

struct Other {
};
Other operator+(Other, Other);

/* The operator above leaves each sum unresolved in the template, which must not slow the build. */
template <class Real> static void long_sum()
{
    Real c = 1, total;
#pragma omp target map(from : total)
    total = (c + c + c + c + c + c + c + c + c + c + c + c + c + c + c + c) + c + c + c + c + c +
            c + c + c + c + c + c + c + c + c + c + c + c + c + c + c + c + c + c + c;
    if (total != 40) exit(2);
}

int main()
{
    EXPECT_SAME(destructors);
    EXPECT_SAME(bases);
    EXPECT_SAME(evaluation);
    EXPECT_SAME(tuples);
    EXPECT_SAME(alternatives);
    EXPECT_SAME(extremes);
    EXPECT_SAME(inverse_trigonometry);
    long_sum<float>();
}
