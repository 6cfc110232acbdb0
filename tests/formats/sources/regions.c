/* One of each thing that the interface to libtroika carries. It includes no header, so that the
 * text which a release makes of it is short. */
int printf(const char *format, ...);

enum { N = 100 };

typedef struct Series {
    int count;
    double *values;
} Series;

#pragma omp declare target
int offset = 7;

static int shifted(int x)
{
    return x + offset;
}
#pragma omp end declare target

static int wrong;

static void expect(const char *what, double got, double wanted)
{
    if (got != wanted) wrong += printf("%s is %g, not %g\n", what, got, wanted);
}

static void data_and_globals(void)
{
    int a[N], total = 0;
#pragma omp target data map(from : a)
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++) a[i] = shifted(i);
        offset = 1;
#pragma omp target update to(offset)
#pragma omp target teams distribute parallel for reduction(+ : total)
        for (int i = 0; i < N; i++) total += shifted(a[i]);
    }
    expect("the last element", a[N - 1], N + 6);
    expect("the total", total, 5750);
}

static void members_and_rows(void)
{
    double values[4] = {1, 2, 3, 4}, first[2] = {10, 20}, second[2] = {30, 40};
    double *rows[2] = {first, second}, weights[2] = {0.5, 2};
    Series s = {4, values};
#pragma omp target map(s, s.values[ : 4]) map(to : rows[ : 2][ : 2]) firstprivate(weights)
    for (int i = 0; i < s.count; i++) s.values[i] += rows[i / 2][i % 2] * weights[i % 2];
    expect("the first value", values[0], 6);
    expect("the last value", values[3], 84);
}

static void atomics(void)
{
    unsigned counts[4] = {0};
#pragma omp target teams distribute parallel for map(counts)
    for (long i = N; i > 0; i -= 3) {
#pragma omp atomic
        counts[i % 4]++;
    }
    expect("the count of multiples of 4", counts[0], 9);
}

int main(void)
{
    data_and_globals();
    members_and_rows();
    atomics();
    printf("%s\n", wrong ? "wrong" : "right");
    return wrong != 0;
}
