/* An int bounds a loop or is compared in 64 bits, whether it is fixed or changes between launches.
 */
#include "../openmp/expect.h"

enum { SIDE = 48 };

static void try_bound(int n)
{
    int grid[SIDE][SIDE] = {0}, sum = 0;
    long least = 0, is_small = 0;
#pragma omp target teams distribute parallel for collapse(2) map(tofrom : grid)
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) grid[x][y] = 1;
    for (int i = 0; i < SIDE * SIDE; i++) sum += grid[i / SIDE][i % SIDE];
    EXPECT(sum, n > 0 ? n * n : 0);

#pragma omp target map(from : least, is_small)
    {
        long wide = grid[0][0] + n;
        least = 32 < wide ? 32 : wide;
        is_small = wide < 21;
    }
    EXPECT(least, n > 31 ? 32 : n + grid[0][0]);
    EXPECT(is_small, n < 20);
}

int main(void)
{
    static const int bounds[] = {20, 7, 45, 31, 0, -3};
    for (int i = 0; i < 6; i++) try_bound(bounds[i]);
    return failures;
}
