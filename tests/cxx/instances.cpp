// Each instance of a template gets its own kernel, whatever its arguments are, and closures have
// the same layout on the host and the device.
#include "../openmp/expect.h"

#include <array>
#include <type_traits>

template <class Body> static long run(Body body)
{
    long result = 0;
#pragma omp target map(to : body) map(from : result)
    result = body();
    return result;
}

template <class Body, int scale = 1> struct Scaled {
    char before;
    Body body;
    short after;
    long operator()() const
    {
        return body() * scale + before + after;
    }

    struct Negated {
        Body body;
        long operator()() const
        {
            return -body();
        }
    };

    template <int shift> struct Shifted {
        Body body;
        long operator()() const
        {
            return body() << shift;
        }
    };
};

template <int scale, class Body> static long run_wrapped(Body body)
{
    using Wrapper = Scaled<Body, scale>;
    return run(Wrapper{1, body, 2}) + run(typename Wrapper::Negated{body}) +
           run(typename Wrapper::template Shifted<4>{body});
}

// These closures differ in nothing but the template's arguments.
template <int value> static long from_template()
{
    return run([] { return value; });
}

template <class T> struct Holder {
    template <int value> long get() const
    {
        struct Local {
            long operator()() const
            {
                return (long)sizeof(T) * value;
            }
        };
        return run(Local{}) + run([] { return value; });
    }
};

template <template <class> class Trait> static long from_trait()
{
    long result = 0;
#pragma omp target map(from : result)
    result = Trait<float>::value;
    return result;
}

template <class T> static long size_on_device(T)
{
    long result = 0;
#pragma omp target map(from : result)
    result = sizeof(T);
    return result;
}

class Secretive
{
    struct Hidden {
        char bytes[5];
    };

  public:
    static Hidden make()
    {
        return {};
    }
};

struct twin {
    char bytes[6];
};
static struct twin twin;
static struct {
    char bytes[7];
} unnamed;

template <int... values> struct List {
    char bytes[sizeof...(values)];
};
#ifdef __clang__
using UpToFour = List<0, 1, 2, 3>;
#else
template <int count> using UpTo = List<__integer_pack(count)...>;
using UpToFour = UpTo<4>;
#endif

static void identities()
{
    // gcc and clang number these differently in mangled names.
    auto first = [](long x = 0) { return x + 1; };
    auto second = [](int x = 0) { return x + 2; };
    auto third = [](int x = 0) { return x + 3; };
    EXPECT(run(first) * 100 + run(second) * 10 + run(third), 123);
    EXPECT(run_wrapped<1>(second), 5 - 2 + 32);
    EXPECT(run_wrapped<1>(third), 6 - 3 + 48);
    EXPECT(run_wrapped<10>(third), 33 - 3 + 48);
    EXPECT(from_template<4>() * 10 + from_template<5>(), 45);
    EXPECT(Holder<char>().get<1>() * 100 + Holder<int>().get<1>() * 10 + Holder<char>().get<3>(),
           256);
    EXPECT(from_trait<std::is_floating_point>() * 10 + from_trait<std::is_integral>(), 10);

    auto generic = [](auto x) { return run([] { return (long)sizeof(x); }); };
    EXPECT(generic('a') * 10 + generic(1.0), 18);

    EXPECT(size_on_device(UpToFour()), 4);

    enum class Small : char { a };
    struct {
        char bytes[3];
    } local{};
    EXPECT(size_on_device(Small::a) * 10 + size_on_device(local), 13);
    EXPECT(size_on_device(Secretive::make()) * 100 + size_on_device(twin) * 10 +
               size_on_device(unnamed),
           567);
    EXPECT(size_on_device(std::integral_constant<long, 3>()) + size_on_device(&local.bytes), 9);
}

struct FixedSize {
    static constexpr int size()
    {
        return 4;
    }
};
struct AnySize {
    int count;
    int size() const
    {
        return count;
    }
};

template <class Sized, class T> static T choose(Sized sized, T first, T second)
{
    const int size = sized.size();
    T results[2];
    int got;
#pragma omp target map(from : results, got)
    {
        got = size;
        if constexpr (std::is_empty<Sized>::value)
            results[0] = results[1] = first;
        else
            results[0] = results[1] = second;
    }
    EXPECT(got, sized.size());
    return results[1];
}

template <class Indexable> static int second_of(Indexable values)
{
    int result;
#pragma omp target map(from : result)
    result = values[1];
    return result;
}

// The instances use different variables, and pass them in different ways.
static void differing_variables()
{
    EXPECT(choose(FixedSize(), 1, 2) * 10 + choose(AnySize{5}, 1, 2), 12);
    EXPECT(choose(FixedSize(), AnySize{3}, AnySize{4}).count, 3);
    int row[2] = {1, 2};
#pragma omp target data map(to : row)
    EXPECT(second_of(+row) * 10 + second_of(std::array<int, 2>{3, 4}), 24);
}

static void local_holders()
{
    auto generic = [](auto x) {
        long size = 0;
#pragma omp target map(size)
        size = sizeof(x);
        return size;
    };
    struct Local {
        static int three()
        {
            int result;
#pragma omp target map(from : result)
            result = 3;
            return result;
        }
    };
    EXPECT(generic('a') * 100 + generic(1.0) * 10 + Local::three(), 183);
}

namespace inner
{
constexpr int three = 3;
template <int> struct Special {
};
template <> struct Special<three> {
};
} // namespace inner

class Modal
{
    enum Mode { slow, fast };
    template <Mode> struct With {
    };
    template <Mode mode> static long number()
    {
        long result;
#pragma omp target map(from : result)
        result = mode;
        return result;
    }

  public:
    static long all()
    {
        return number<fast>() * 100 + number<slow>() * 10 + size_on_device(With<fast>());
    }
};

// None of these arguments can be spelled at the end of the file as it is written.
static void unspellable_arguments()
{
    struct Local {
        int member;
    };
    EXPECT(Modal::all(), 101);
    EXPECT(size_on_device(inner::Special<3>()) + size_on_device(inner::Special<-4>()), 2);
    EXPECT(size_on_device(&Local::member), sizeof &Local::member);
    EXPECT(size_on_device((Local(*)(int) noexcept) nullptr), sizeof(void *));
}

template <bool swaps> static long with_discarded_branch(int a, int b, int c)
{
    return run([=] {
        if constexpr (swaps)
            return c * 100 + b * 10 + a;
        else
            return b * 100 + a * 10 + c;
    });
}

template <bool uses_all> static long with_unused_capture(char a, long b, short c)
{
    auto body = [=]() -> long {
        if constexpr (uses_all) return b + c;
        return c * 10 + a;
    };
    return run(Scaled<decltype(body)>{1, body, 2});
}

struct Owner {
    int member = 7;
    long with_this(char a, long b)
    {
        long result;
#pragma omp target data map(to : this[0 : 1])
        result = run([=] { return a * 100 + member * 10 + b; });
        return result;
    }
};

static void layouts()
{
    EXPECT(with_discarded_branch<true>(1, 2, 3), 321);
    EXPECT(with_discarded_branch<false>(1, 2, 3), 213);
    EXPECT(with_unused_capture<false>(1, 2, 3), 34);
    EXPECT(Owner().with_this(1, 2), 172);

    const int constant = 3, unused = 4;
    char small = 1;
    long wide = 2;
    EXPECT(run([=] {
               (void)unused;
               return wide * 100 + constant * 10 + small;
           }),
           231);
    EXPECT(run([&, wide] { return small * 10 + wide; }), 12);
    EXPECT(run([=, &small] { return [&] { return wide * 10 + small; }(); }), 21);
}

int main()
{
    identities();
    differing_variables();
    unspellable_arguments();
    local_holders();
    layouts();
    return failures;
}
