/* Code that relies on exactly the teams and threads that it asks for. */
#include "expect.h"

#include <omp.h>

enum { TILE = 4, SIDE = 12, TILES = SIDE / TILE };

static void tiled_product(int tiles)
{
    float a[SIDE][SIDE], c[SIDE][SIDE], wanted = 0;
    for (int i = 0; i < SIDE * SIDE; i++) a[i / SIDE][i % SIDE] = (float)(i % 7);
#pragma omp target teams num_teams(tiles *tiles) thread_limit(TILE *TILE) map(to : a) map(from : c)
    {
        float left[TILE][TILE], right[TILE][TILE];
#pragma omp parallel
        {
            int y = omp_get_thread_num() / TILE, x = omp_get_thread_num() % TILE;
            int row = omp_get_team_num() / tiles * TILE + y;
            int column = omp_get_team_num() % tiles * TILE + x;
            float sum = 0;
            for (int base = 0; base < SIDE; base += TILE) {
                left[y][x] = a[row][base + x];
                right[y][x] = a[base + y][column];
#pragma omp barrier
                for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
#pragma omp barrier
            }
            c[row][column] = sum;
        }
    }
    for (int k = 0; k < SIDE; k++) wanted += a[9][k] * a[k][6];
    EXPECT(c[9][6], wanted);
}

static int global_number(void)
{
    return omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num();
}

static void strided_by_hand(void)
{
    int hits[100] = {0}, total = 0;
#pragma omp target teams num_teams(3) thread_limit(5) reduction(+ : total)
#pragma omp parallel reduction(+ : total)
    for (int i = global_number(); i < 100; i += omp_get_num_teams() * omp_get_num_threads()) {
        hits[i]++;
        total += i;
    }
    EXPECT(hits[0] + hits[99] + total, 4952);
}

static void team_scalars(void)
{
    int sums[4];
#pragma omp target teams num_teams(4) thread_limit(6) map(from : sums)
    {
        int sum, chosen;
#pragma omp parallel
        {
            if (omp_get_thread_num() == 0) sum = 0;
            int own = -1;
#pragma omp single copyprivate(own)
            own = omp_get_team_num();
#pragma omp atomic
            sum += own + omp_get_thread_num();
#pragma omp barrier
#pragma omp master
            chosen = sum;
        }
        sums[omp_get_team_num()] = chosen;
    }
    EXPECT(sums[0] * 100 + sums[3], 1533);
}

/* The test sets OMP_NUM_TEAMS to 3 and OMP_TEAMS_THREAD_LIMIT to 5. */
static void limits_from_outside(void)
{
    int teams = 0, threads = 0;
#pragma omp target teams map(teams, threads)
#pragma omp parallel num_threads(8)
    if (global_number() == 0) {
        teams = omp_get_num_teams();
        threads = omp_get_num_threads();
    }
    EXPECT(teams * 10 + threads, 35);
}

int main(void)
{
    limits_from_outside();
    tiled_product(TILES);
    strided_by_hand();
    team_scalars();
    return failures;
}
