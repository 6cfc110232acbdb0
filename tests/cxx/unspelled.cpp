/* Parts of the standard library that a program uses without spelling their names. Device code must
 * find them, though clang is given only the declarations that a file can use. */
#include "expect.h"

#include <array>
#include <chrono>
#include <complex>
#include <functional>
#include <string_view>
#include <tuple>

struct Key {
    int id;
};

namespace std
{
template <> struct hash<Key> {
    size_t operator()(Key key) const
    {
        return hash<int>()(key.id) + 1;
    }
};
} // namespace std

int main()
{
    using namespace std::literals;
    long r[6] = {0};
#pragma omp target map(r)
    {
        auto [a, b] = std::make_tuple(1, 2);
        r[0] = a + b;
        for (int x : std::array{1, 2, 3}) r[1] += x;
        r[2] = "word"sv == "word";
        r[3] = (1s + 5ms) / 1ms;
        r[4] = (long)real(2.0i * 3.0i);
        r[5] = (long)std::hash<Key>()({6});
    }
    EXPECT(r[0] == 3 && r[1] == 6 && r[2] == 1 && r[3] == 1005 && r[4] == -6 && r[5] == 7);
}
