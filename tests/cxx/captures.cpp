/* A region sees the variables around it, whatever C++ stands around their uses. Each variable is
 * used in one way only, so that no other use can bring it to the device. */
#include "expect.h"

#include <new>
#include <tuple>
#include <utility>

int global = 3;
namespace one
{
int value = 4;
}
namespace two
{
int value = 5;
}
template <class T> T scale = T(2.5);
template <class T> constexpr T half = T(0.5);
template <class T> struct Counter {
    static T count;
};
template <class T> T Counter<T>::count = T(1.5);
struct Pair {
    int first;
    double second;
};
auto [global_first, global_second] = Pair{6, 0.5};
constexpr int usual = 7;
static int with_default(int x, int y = usual)
{
    return x + y;
}

static void capture_lists()
{
    int a = 1, b = 2, c = 3, d = 4, unused = 5, e = 6, r = 0;
#pragma omp target map(r, d)
    r = [a, &b, sum = c + 1, &alias = d, unused] { return a + b + sum + alias++; }() +
        [=] { return e; }();
    EXPECT(r == 17 && d == 5);
}

static void globals_in_lambdas()
{
    static int kept = 10;
    int r = 0, a = 1;
#pragma omp target map(r, global)
    r = [] { return global++ + kept; }() + [a] { return a + one::value; }() +
        [&] { return two::value; }();
    EXPECT(r == 23 && global == 4);
#pragma omp target map(r) firstprivate(global)
    {
        global = 5;
        r = [] { return global; }();
    }
    EXPECT(r == 5 && global == 4);
}

static void generic_lambdas()
{
    int a = 2, b[2] = {3, 4}, r = 0;
#pragma omp target map(r)
    r = [&](auto x, auto... rest) { return x * a + (b[rest] + ...); }(5, 0, 1);
    EXPECT(r == 17);
}

static void bindings()
{
    Pair pair = {1, 2.5};
    int row[2][2] = {{1, 2}, {3, 4}}, r = 0;
    auto [copy, fraction] = pair;
    auto &[first, second] = pair;
    auto &[upper, lower] = row;
    auto [left, right] = std::make_tuple(5, 6L);
#pragma omp target map(r, first, lower[ : 2]) map(from : right)
    {
        r = copy + int(2 * fraction) + upper[1] + left + global_first;
        first += 10;
        lower[0] = 30;
        right = 60;
    }
    EXPECT(r == 19 && pair.first == 11 && row[1][0] == 30 && right == 60);
#pragma omp target teams distribute parallel for reduction(+ : second)
    for (int i = 0; i < 4; i++) {
        auto [x, y] = Pair{i, fraction};
        second += x * y;
    }
    EXPECT(pair.second == 17.5);
}

static void conditions()
{
    int a = 1, b = 2, c = 3, d = 2, e = 4, f = 5, g[2] = {6, 7}, h = 0, r = 0;
#pragma omp target map(r)
    {
        if (int x = a) r += x;
        if (int x = b; x > 1) r += x;
        switch (int x = c; x) {
        case 3: r += x;
        }
        while (int x = d--) {
            if (x == 1) break;
            r += x;
        }
        switch (int x = e) {
        default: r += x;
        }
        for (int y = f; int x : g) {
            if (x == 7) continue;
            r += x * y;
        }
        r += h ?: 100;
    }
    EXPECT(r == 142);
}

static void heap_and_handlers()
{
    int count = 3, start = 4, a = 5, r = 0, storage[1];
#pragma omp target map(r)
    {
        int *many = new int[count], *single = new int(start);
        many[2] = *single;
        try {
            r = many[2] + *new (storage) int{a};
        } catch (...) {
            r = global;
        }
        delete[] many;
        delete single;
    }
    EXPECT(r == 9);
}

static void local_classes()
{
    int a = 2, r = 0;
#pragma omp target map(r)
    {
        struct Local {
            int x;
            int twice() const
            {
                return this->x + x + usual;
            }
        };
        r = Local{a}.twice() + with_default(1);
    }
    EXPECT(r == 19);
}

static void variable_templates()
{
    double r = 0;
#pragma omp target map(r, scale<long>)
    {
        r = scale<int> + scale<double> + half<float> + Counter<int>::count + Counter<float>::count;
        scale<long> = 9;
    }
    EXPECT(r == 7.5 && scale<long> == 9);
}

static void declared_types()
{
    Pair pair = {1, 2};
    int x = 3, r = 0;
#pragma omp target map(r, x)
    {
        decltype(x) y = x;
        decltype(pair) copy = pair;
        y++, copy.first++;
        r = x + pair.first + std::is_reference<decltype(x)>::value;
    }
    EXPECT(r == 4 && x == 3);
}

static void variable_lengths(int n)
{
    typedef int Row[n];
    int flat[4] = {0, 1, 2, 3}, r = 0;
    n = 0;
#pragma omp target map(r)
    r = ((Row *)flat)[1][1];
    EXPECT(r == 3);
}

struct Base {
    int inherited = 1;
    int get() const
    {
        return inherited;
    }
};

struct Object : Base {
    unsigned bits : 3;
    union {
        int whole;
        struct {
            short low, high;
        };
    };
    int plain = 2;
    static inline int shared = 0;
    int pick(int) const
    {
        return plain;
    }
    int pick(double) const
    {
        return 10 * plain;
    }
    template <int N> int times() const
    {
        return N * plain;
    }

    void members()
    {
        int r = 0;
        bits = 5, whole = 0;
#pragma omp target map(r)
        {
            r = get() + Base::inherited + bits++ + times<3>() + shared - this->shared;
            high = 1;
            this->low = 2;
        }
        EXPECT(r == 13 && bits == 6 && whole == 0x10002);
    }

    void lambdas()
    {
        int r = 0;
#pragma omp target map(r)
        {
            r = [this](auto x) { return pick(x); }(1.0) + [copy = plain] { return copy; }();
            [this] { plain++; }();
        }
        EXPECT(r == 22 && plain == 3);
    }

    void copies()
    {
        int r = 0;
#pragma omp target map(r)
        r = [*this]() mutable { return ++plain, this->plain + get(); }();
        EXPECT(r == 5 && plain == 3);
    }
};

template <class... T> static void packs(T... values)
{
    int r = 0, base = 100;
#pragma omp target map(r)
    r = ((base * int(sizeof(T))) + ...) + sizeof...(values);
    EXPECT(r == 502);
}

template <class... T> static double scalar_packs(T... values)
{
    double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 3; i++) {
        double total = (0 + ... + values);
        sum += i * total + int(sizeof...(values));
    }
#pragma omp target
    (++values, ...);
    return sum + (0 + ... + values);
}

static void add_to(Pair &pair, int amount, const int *more)
{
    pair.first += amount + *more;
}

template <class... T> static void mixed_packs(T &...arguments)
{
#pragma omp target
    add_to(arguments...);
}

int main()
{
    Object object;
    capture_lists();
    globals_in_lambdas();
    generic_lambdas();
    bindings();
    conditions();
    heap_and_handlers();
    local_classes();
    variable_templates();
    declared_types();
    variable_lengths(2);
    object.members();
    object.lambdas();
    object.copies();
    packs(1, 'a');
    EXPECT(scalar_packs(1, 2.5) == 20 && scalar_packs(4L) == 19 && scalar_packs() == 0);
    Pair pair = {1, 0};
    int amount = 2, more = 3, *pointer = &more;
#pragma omp target data map(to : more)
    mixed_packs(pair, amount, pointer);
    EXPECT(pair.first == 6);
}
