/* The last region's results are never wanted, so it is compiled while the program ends. */
#include "../openmp/expect.h"

enum { N = 1024 };

int main(void)
{
    int numbers[N], unseen[N];
#pragma omp target teams distribute parallel for map(from : numbers)
    for (int i = 0; i < N; i++) numbers[i] = i;
    EXPECT(numbers[N - 1], N - 1);
#pragma omp target teams distribute parallel for map(to : numbers) map(alloc : unseen)
    for (int i = 0; i < N; i++) unseen[i] = numbers[i];
    return failures;
}
