/* Clauses in C++: the scopes of declared reductions, references, and classes that copy themselves.
 */
#include "expect.h"

namespace low
{
#pragma omp declare reduction(pick:int : omp_out = omp_in < omp_out ? omp_in : omp_out) \
    initializer(omp_priv = 999)
int picked();
} // namespace low
#pragma omp declare reduction(pick:int : omp_out = omp_in > omp_out ? omp_in : omp_out) \
    initializer(omp_priv = 0)

int low::picked()
{
    int m = 999;
#pragma omp target parallel for reduction(pick : m)
    for (int i = 10; i < 100; i++) m = i < m ? i : m;
    return m;
}

struct Bits {
#pragma omp declare reduction(pick:int : omp_out |= omp_in) initializer(omp_priv = 0)
    static int picked()
    {
        int m = 0;
#pragma omp target parallel for reduction(pick : m)
        for (int i = 0; i < 4; i++) m |= 1 << i;
        return m;
    }
};

template <typename T> struct Product {
#pragma omp declare reduction(pick:T : omp_out *= omp_in) initializer(omp_priv = 1)
    static T picked()
    {
        T m = 3;
#pragma omp target parallel for reduction(pick : m)
        for (int i = 0; i < 4; i++) m *= 2;
        return m;
    }
};

static int picked()
{
    int m = 0;
#pragma omp target parallel for reduction(pick : m)
    for (int i = 10; i < 100; i++) m = i > m ? i : m;
    return m;
}

static int picked_by_qualified_names()
{
    int least = 999, most = 0;
#pragma omp target parallel for reduction(low::pick : least) reduction(::pick : most)
    for (int i = 10; i < 100; i++) {
        least = i < least ? i : least;
        most = i > most ? i : most;
    }
    return least * 100 + most;
}

/* One text serves all instances, whose counters end at different places. */
template <typename Counter> static long trips(Counter first, Counter end, long step)
{
    long count = 0;
#pragma omp target parallel for reduction(+ : count)
    for (Counter i = first; i < end; i += step) count++;
    return count;
}

template <typename T> static int every_other(T *first, T *end)
{
    int count = 0;
#pragma omp target parallel for reduction(+ : count) map(to : first[0 : 8])
    for (T *at = first; at < end; at += 2) count += !*at;
    return count;
}

template <typename T> static T scaled(T start)
{
    T mean[2] = {start, start}, most = start;
#pragma omp target parallel for reduction(+ : mean) reduction(max : most)
    for (int r = 0; r < 2; r++) {
        mean[r] += 32;
        mean[r] /= 4;
        most = r > most ? r : most;
    }
    return mean[1] + most;
}

enum Level { LOW, HIGH = 7 };

struct Tally {
    int counts[3] = {1, 1, 1};
    Level highest = LOW;
    void take(long last)
    {
#pragma omp target parallel for reduction(+ : counts) reduction(max : highest)
        for (long i = 0; i <= last; i += 2) {
            counts[i % 3]++;
            if (i == 4) highest = HIGH;
        }
    }
};

struct Generation {
    int number = 0;
    Generation() = default;
    Generation(const Generation &parent) : number(parent.number + 1)
    {
    }
};

static void copies()
{
    int row[4] = {1, 2, 3, 4}, seen = 0;
#pragma omp target map(seen)
    {
        const int(&view)[4] = row;
#pragma omp parallel for firstprivate(view)
        for (int i = 0; i < 4; i++) row[i] = view[3 - i];
        Generation g;
#pragma omp single firstprivate(g)
        seen = g.number++;
    }
    EXPECT(row[0] * 10 + row[3], 41);
    EXPECT(seen, 1);
}

int main()
{
    EXPECT(low::picked() * 10000 + Bits::picked() * 100 + picked(), 101599);
    EXPECT(scaled(100) + scaled(0.5), 208 + 9.5);
    EXPECT(picked_by_qualified_names(), 1099);
    EXPECT(trips<unsigned char>(0, 255, 100) * 10 + trips(0, 0x7fffffff, 1 << 29), 34);
    char text[8] = "";
    int numbers[8] = {};
    EXPECT(every_other(text, text + 7) + every_other(numbers, numbers + 6), 7);
    EXPECT(Product<int>::picked() + Product<float>::picked(), 96);
    Tally tally;
    tally.take(10);
    EXPECT(tally.counts[0] * 10 + tally.highest, 37);
    copies();
    return failures;
}
