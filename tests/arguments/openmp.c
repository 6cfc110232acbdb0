/* A region may use more variables, and larger private data, than a device takes as arguments. */
#include "../openmp/expect.h"

#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define FIFTY(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4)
#define MANY(X) FIFTY(X, 1) FIFTY(X, 2) FIFTY(X, 3) FIFTY(X, 4) FIFTY(X, 5) FIFTY(X, 6)

#define DECLARE(n)             \
    long whole##n = n + round; \
    char small##n = n % 7;
#define ADD(n) sum += (whole##n ^ i) - small##n;

enum { N = 4, WORDS = 8192 };

static void many_variables(int round)
{
    MANY(DECLARE)
    long sums[N];
#pragma omp target teams distribute parallel for map(from : sums)
    for (int i = 0; i < N; i++) {
        long sum = 0;
        MANY(ADD)
        sums[i] = sum;
    }
    for (int i = 0; i < N; i++) {
        long sum = 0;
        MANY(ADD)
        EXPECT(sums[i], sum);
    }
}

static void large_private_data(void)
{
    static struct {
        double of[WORDS];
    } table;
    double picked[N];
    for (int i = 0; i < WORDS; i++) table.of[i] = i;
#pragma omp target teams distribute parallel for firstprivate(table) map(from : picked)
    for (int i = 0; i < N; i++) picked[i] = table.of[WORDS - 1 - 1000 * i];
    for (int i = 0; i < N; i++) EXPECT(picked[i], WORDS - 1 - 1000 * i);
}

int main(void)
{
    many_variables(0);
    many_variables(5);
    large_private_data();
    return failures;
}
