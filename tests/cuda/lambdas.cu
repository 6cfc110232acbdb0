// Lambdas that the host makes and passes to kernels. gcc and clang would name and lay out most of
// these differently.
#include "expect.h"

template <class F> __global__ void each(int *out, F f)
{
    out[threadIdx.x] = f(threadIdx.x);
}

template <class F> static int third(F f)
{
    Array<int> out(4);
    each<<<1, 4>>>(out.data, f);
    return out.read()[3];
}

static void alike_but_for_their_place()
{
    int a = 2, b = 5;
    EXPECT(third([=] __device__(long i) { return int(i + a); }) == 5);
    EXPECT(third([=] __device__(int i) { return i * b; }) == 15);
    EXPECT(third([=] __device__(int i) { return i - b; }) == -2);
    EXPECT(third([] __device__(auto i) { return int(i) + 7; }) == 10);
    auto both = [=, twice = 2 * b] __host__ __device__(int i) { return i + twice + a; };
    EXPECT(both(1) == 13 && third(both) == 15);
    EXPECT(third([=] __device__(int i) { return both(i) * a; }) == 30);
}

template <bool IsLong> static int captured_in_another_order(char a, short b, int c)
{
    const int constant = 1000;
    return third([=] __device__(int i) {
        (void)constant;
        if constexpr (IsLong)
            return c * 100 + b * 10 + a + constant;
        else
            return b * 10 + a + i * c;
    });
}

template <class... T> static int captured_pack(const int *first, T... rest)
{
    return third([=] __device__(int i) { return int((rest + ...)) + first[i]; });
}

struct Scaler {
    int factor;
    int apply(int added) const
    {
        return third([=, *this] __device__(int i) { return factor * i + added; });
    }
};

static void inside_the_hosts_lambdas()
{
    int by = 4;
    auto unrelated = [](long x) { return x + 1; };
    auto first = [&] { return third([=] __device__(int i) { return i * by; }); };
    auto second = [&] { return third([=] __device__(int i) { return i + by; }); };
    EXPECT(unrelated(1) == 2 && first() == 12 && second() == 7);
}

int main()
{
    alike_but_for_their_place();
    EXPECT(captured_in_another_order<true>(1, 2, 3) == 1321);
    EXPECT(captured_in_another_order<false>(1, 2, 3) == 30);
    Array<int> numbers(counting<int>(4));
    EXPECT(captured_pack(numbers.data, 10, 20, 0.5, 'a') == 130);
    EXPECT(Scaler{6}.apply(1) == 19);
    inside_the_hosts_lambdas();
}
