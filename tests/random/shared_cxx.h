/* What the kernels of a random C++ program share. */
#include "shared.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <tuple>
#include <utility>

using U = uint32_t;
using Wide = unsigned __int128;
using SignedWide = __int128;

/* The result of a kernel: a hash of the numbers that it noted, which depends on their order. */
struct Trace {
    uint64_t hash = 1;

    void note(U value)
    {
        hash = (hash ^ hash >> 31 ^ value) * 1099511628211U + 1;
    }
};

/* Notes each step of its life, so that a lost, doubled or misplaced one changes the result. */
struct Tracked {
    Trace *trace;
    U value;

    Tracked(Trace *t, U first) : trace(t), value(first)
    {
        trace->note(value);
    }

    Tracked(const Tracked &other) : trace(other.trace), value(other.value + 1)
    {
        trace->note(value);
    }

    Tracked(Tracked &&other) noexcept : trace(other.trace), value(std::exchange(other.value, 9))
    {
        trace->note(value * 3);
    }

    Tracked &operator=(const Tracked &other)
    {
        trace->note(value = other.value ^ 5);
        return *this;
    }

    ~Tracked()
    {
        trace->note(~value);
    }

    explicit operator bool() const
    {
        return value & 1;
    }
};

inline U consumed(Tracked tracked)
{
    return tracked.value *= 7;
}

template <typename... Terms> U folded(const Terms &...terms)
{
    U sum = 0;
    ((sum = sum * 31 + U(terms)), ...);
    return sum;
}

template <typename To, typename From> To same_bits(const From &from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

template <typename Function> U twice(Function function, U x)
{
    return function(function(x));
}
