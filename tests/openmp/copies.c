/* Private copies start, live and end apart from their originals, on the host too. */
#include "expect.h"

#include <omp.h>

enum { N = 64 };

typedef struct Pair {
    int a, b;
} Pair;

static void snapshots(int on_device)
{
    int a[N], seen[3];
    Pair pair = {1, 2};
    for (int i = 0; i < N; i++) a[i] = i;
#pragma omp target if (on_device)
    {
        int *live = a;
#pragma omp parallel for firstprivate(a)
        for (int i = 0; i < N; i++) live[i] = a[N - 1 - i];
    }
    EXPECT(a[0] * 100 + a[N - 1], 6300);
#pragma omp target if (on_device) map(from : seen)
    {
        Pair *live = &pair;
        int x = 5, *px = &x;
#pragma omp task firstprivate(pair)
        {
            live->a = 7;
            seen[0] = pair.a;
        }
#pragma omp taskwait
#pragma omp task
        {
            *px = 6;
            seen[1] = x;
        }
#pragma omp taskwait
#pragma omp single firstprivate(pair)
        {
            live->b = 9;
            seen[2] = pair.b;
        }
    }
    EXPECT(seen[0] * 100 + seen[1] * 10 + seen[2], 152);
}

static void reduced_arrays(int on_device)
{
    int mean[4] = {1000, 1000, 1000, 1000}, twice[4] = {3, 3, 3, 3}, tickets[4] = {50, 50, 50, 50};
    int all[3] = {5, 5, 5}, rows[3][2] = {{9, 9}, {9, 9}, {9, 9}}, taken[4];
    unsigned char small[2] = {250, 1};
    double *highest = (double[]){-1, 100, 100, -1};
#pragma omp target teams distribute parallel for if (on_device) reduction(+ : mean)
    for (int r = 0; r < 4; r++) {
        for (int k = 0; k < 8; k++) mean[r] += 16;
        mean[r] /= 8;
    }
#pragma omp target parallel for if (on_device) reduction(* : twice[1 : 2])
    for (int r = 1; r < 3; r++) twice[r] += 1;
#pragma omp target parallel for if (on_device) reduction(+ : tickets) map(from : taken)
    for (int r = 0; r < 4; r++) {
#pragma omp atomic capture
        taken[r] = tickets[r]++;
    }
#pragma omp target parallel for if (on_device) reduction(max : highest[1 : 2])
    for (int r = 1; r < 3; r++) highest[r] = highest[r] < r ? highest[r] : r;
#pragma omp target parallel for if (on_device) reduction(&& : all) \
    reduction(+ : small, rows[1 : ][ : 2])
    for (int i = 0; i < N; i++) {
        all[i % 2] = all[i % 2] && i != 3;
        small[i % 2]++;
        rows[1 + i % 2][1] -= 2;
    }
    EXPECT(mean[1], 1016);
    EXPECT(twice[0] * 10 + twice[2], 36);
    EXPECT(tickets[3] * 10 + taken[3], 510);
    EXPECT(highest[1] + highest[2], 200);
    EXPECT(all[0] * 100 + all[1] * 10 + all[2], 101);
    EXPECT(small[0] + rows[0][1] + rows[2][1], 26 + 9 - 55);
}

#pragma omp declare reduction(pick:int : omp_out = omp_in > omp_out ? omp_in : omp_out) \
    initializer(omp_priv = 0)
#pragma omp declare reduction(spend:int : omp_out -= omp_in) initializer(omp_priv = 0)

static void declared_in_scopes(int on_device)
{
    int least = 999, most = 0, left = 5000;
    {
#pragma omp declare reduction(pick:int : omp_out = omp_in < omp_out ? omp_in : omp_out) \
    initializer(omp_priv = 999)
#pragma omp target parallel for if (on_device) reduction(pick : least)
        for (int i = 10; i < 100; i++) least = i < least ? i : least;
    }
#pragma omp target parallel for if (on_device) reduction(pick : most)
    for (int i = 10; i < 100; i++) most = i > most ? i : most;
#pragma omp target simd if (target : on_device) reduction(spend : left)
    for (int i = 0; i < 100; i++) left += i;
    EXPECT(least * 100 + most, 1099);
    EXPECT(left, 50);
}

/* One thread has one copy, whose running value it may use. */
static void one_thread(void)
{
    int sum = 100, prefix[N], total = 1000;
#pragma omp target parallel for num_threads(1) reduction(+ : sum) map(from : prefix)
    for (int i = 0; i < N; i++) prefix[i] = sum += 2;
    EXPECT(sum * 1000 + prefix[9], 228020);
#pragma omp target map(total)
#pragma omp taskgroup task_reduction(+ : total)
#pragma omp task in_reduction(+ : total)
    total = (total + 64) / 8;
    EXPECT(total, 1008);
}

static void last_values(void)
{
    int x = 3, found = -1, i, j, walk = 10, after[3], places[12];
#pragma omp target parallel sections firstprivate(x) lastprivate(x) num_threads(1)
    {
#pragma omp section
        x *= 2;
#pragma omp section
        x += 1;
    }
#pragma omp target parallel for lastprivate(conditional : found)
    for (int k = 0; k < N; k++)
        if (k % 10 == 7) found = k;
    EXPECT(x * 100 + found, 757);
#pragma omp target parallel for collapse(2) linear(walk : 3) lastprivate(i, j) map(from : places)
    for (i = 0; i < 3; i++)
        for (j = 8; j > 0; j -= 2) {
            places[i * 4 + 4 - j / 2] = walk;
            walk += 3;
        }
    EXPECT(i * 10 + j, 30);
    EXPECT(places[5] * 100 + walk, 2546);
#pragma omp target parallel for linear(val(walk) : 2) map(from : places)
    for (int k = 0; k < 12; k++) places[k] = (walk += 2);
    EXPECT(places[0] + walk, 48 + 70);
#pragma omp target map(from : after, places)
    {
        int k, calls = 0;
#pragma omp parallel for simd schedule(static, ++calls)
        for (k = 0; k < 12; k += 5) places[k] = 0;
        after[0] = k;
#pragma omp simd
        for (k = 11; k > 2; k--) places[k] = 0;
        after[1] = k;
        after[2] = calls;
        places[1] = places[2] = 0;
    }
    EXPECT(after[0] * 100 + after[1] * 10 + after[2], 1521);
}

/* The counter of each collapsed loop is private, with statements between the loops too. */
static void inner_counters(void)
{
    int i, j, hits[8][8] = {{0}}, total = 0;
#pragma omp target teams distribute num_teams(8) collapse(2) map(hits)
    for (i = 0; i < 8; i++) {
        int teams = omp_get_num_teams();
        for (j = 0; j < 8; j++) hits[i][j] += teams > 0;
    }
    for (int k = 0; k < 64; k++) total += hits[k / 8][k % 8];
    EXPECT(total, 64);
}

static void add_atomically(short *to, int amount)
{
#pragma omp atomic
    *to += amount;
}

/* An atomic may reach a thread's own memory, also through a pointer that only sometimes does. */
static void atomics_on_own_memory(void)
{
    short common[4] = {0};
    double results[8];
#pragma omp target teams distribute parallel for map(from : results)
    for (int i = 0; i < 8; i++) {
        short own[4] = {0};
        double wide[4] = {1, 2, 3, 4};
        for (int k = 0; k < i + 8; k++) {
            add_atomically(i % 2 ? &own[k % 4] : &common[k % 4], 1);
#pragma omp atomic
            wide[k % 4] += 0.5;
        }
        results[i] = own[i % 4] + wide[i % 4];
    }
    EXPECT(common[0] + results[5], 12 + 3 + 3.5);
}

int main(void)
{
    atomics_on_own_memory();
    for (int on_device = 0; on_device < 2; on_device++) {
        snapshots(on_device);
        reduced_arrays(on_device);
        declared_in_scopes(on_device);
    }
    one_thread();
    last_values();
    inner_counters();
    return failures;
}
