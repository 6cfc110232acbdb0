/* Functions of another file that take and return what the host's ABI would put into registers. */
struct Empty {
};
struct Pair {
    int first, second;
};
struct Mixed {
    float weight;
    const int *values;
};
struct Large {
    double values[5];
};
struct Counter {
    int count;
    DEVICE Counter(Pair start);
    DEVICE Counter(int start, int step);
    DEVICE Pair advanced(Pair by);
};

DEVICE Pair swapped(Pair pair);
DEVICE float weighed(Empty, Mixed mixed, unsigned char index, bool is_negated);
DEVICE Large scaled(Large large, Pair by);
DEVICE unsigned halved(unsigned number);

#ifdef DEFINITIONS
DEVICE Counter::Counter(Pair start) : count(start.first - start.second)
{
}
DEVICE Counter::Counter(int start, int step) : count(start * step)
{
}
DEVICE Pair Counter::advanced(Pair by)
{
    return {count += by.first, by.second};
}
DEVICE Pair swapped(Pair pair)
{
    return {pair.second, pair.first};
}
DEVICE float weighed(Empty, Mixed mixed, unsigned char index, bool is_negated)
{
    return (is_negated ? -mixed.weight : mixed.weight) * mixed.values[index - 200];
}
DEVICE Large scaled(Large large, Pair by)
{
    large.values[4] *= by.second;
    return large;
}
DEVICE unsigned halved(unsigned number)
{
    return number / 2;
}
#else
enum { RESULTS = 6 };
static const int wanted[RESULTS] = {21, -15, 205, 93, 12, 2000000000};

static DEVICE void call_all(int *out)
{
    Pair pair = swapped({1, 2});
    out[0] = pair.first * 10 + pair.second;
    int values[] = {5, 6};
    out[1] = weighed(Empty(), {2.5f, values}, 201, true);
    Large large = {{1, 2, 3, 4, 5}};
    out[2] = scaled(large, {0, 4}).values[4] * 10 + large.values[4];
    pair = Counter(Pair{9, 2}).advanced({2, 3});
    out[3] = pair.first * 10 + pair.second;
    out[4] = Counter(3, 4).count;
    out[5] = halved(4000000000u);
}
#endif
