/* Reductions of every kind, and the forms of atomic. */
#include "expect.h"

#include <complex.h>
#include <limits.h>

enum { N = 1009 };

typedef struct Least {
    int value, index;
} Least;
#pragma omp declare reduction(least:Least : omp_out =                              \
                                  omp_in.value < omp_out.value ? omp_in : omp_out) \
    initializer(omp_priv = {INT_MAX, -1})

static int data[N];

static void operators(void)
{
    long sum = 5;
    double product = 3;
    int low = INT_MAX, high = 2000, all = 1, any = 0;
    unsigned char bits = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(* : product) \
    reduction(min : low) reduction(max : high) reduction(&& : all) reduction(|| : any)     \
    reduction(| : bits)
    for (int i = 0; i < N; i++) {
        sum += data[i];
        product *= i % 100 ? 1 : 2;
        if (data[i] < low) low = data[i];
        high = data[i] > high ? data[i] : high;
        all = all && data[i] >= 0;
        any = any || data[i] == 17;
        bits |= 1 << i % 3;
    }
    EXPECT(sum, 5 + N * (N - 1) / 2);
    EXPECT(product, 3 * 2048);
    EXPECT(low + high + all + any + bits, 2009);
}

static void nested_and_split(void)
{
    float total = 0, rows[8];
#pragma omp target map(from : rows) map(total)
#pragma omp teams distribute reduction(+ : total)
    for (int r = 0; r < 8; r++) {
        float row = 0;
#pragma omp parallel for simd reduction(+ : row)
        for (int i = 0; i < 100; i++) row += r;
        rows[r] = row;
        total += row;
    }
    EXPECT(total + rows[3], 3100);
}

static void objects(void)
{
    Least least = {INT_MAX, -1};
    double complex z = 1;
    int highest[3] = {0};
#pragma omp target teams distribute parallel for reduction(least : least) reduction(+ : z) \
    reduction(max : highest)
    for (int i = 0; i < N; i++) {
        if (data[i] < least.value) least = (Least){data[i], i};
        z += I;
        if (i > highest[i % 3]) highest[i % 3] = i;
    }
    EXPECT(data[least.index] + least.value, 0);
    EXPECT(creal(z) + cimag(z), N + 1);
    EXPECT(highest[0] + highest[2], 1008 + 1007);
}

static void atomics(void)
{
    int count = 0, highest = 0, flag = 0, seen[N] = {0}, guarded = 0;
    double down = 0;
    unsigned char small = 0;
#pragma omp target teams distribute parallel for map(count, highest, flag, down, small)
    for (int i = 0; i < N; i++) {
        int slot;
#pragma omp atomic capture
        slot = count++;
        seen[slot] = 1;
#pragma omp atomic
        down = down - 0.5;
#pragma omp atomic update
        small += 1;
#pragma omp atomic compare
        if (highest < data[i]) {
            highest = data[i];
        }
#pragma omp atomic write
        flag = 7;
    }
    int owner = -1, winners = 0, strangers = 0;
#pragma omp target teams distribute parallel for map(owner) reduction(+ : winners, strangers)
    for (int i = 0; i < N; i++) {
        int has_won, other = 0;
#pragma omp atomic compare capture
        {
            has_won = owner == -1;
            if (has_won) {
                owner = 7;
            } else {
                other = owner;
            }
        }
        winners += has_won;
        strangers += other;
    }
    EXPECT(winners, 1);
    EXPECT(strangers, 7 * (N - 1));
#pragma omp target parallel num_threads(8) map(guarded)
#pragma omp critical
    guarded += 2;
    for (int i = 0; i < N; i++) count += seen[i];
    EXPECT(count, 2 * N);
    EXPECT(down, -0.5 * N);
    EXPECT(small + highest + flag + guarded, N % 256 + N - 1 + 7 + 16);
}

/* A reduction of a part of a grid leaves the rest alone, also where `&&` would make it 1. */
static void parts_of_grids(int one)
{
    int flags[2][3] = {{5, 5, 5}, {5, 5, 5}}, sums[3][4] = {{0}}, cell[2][2] = {{1, 2}, {3, 4}};
#pragma omp target teams distribute parallel for map(flags) reduction(&& : flags[1 : 1][0 : 2]) \
    reduction(+ : sums[one][1 : 2]) reduction(* : cell[1][0])
    for (int i = 0; i < 8; i++) {
        flags[1][i % 2] = flags[1][i % 2] && i != 3;
        sums[one][1 + i % 2] += i;
        cell[1][0] *= 2;
    }
    EXPECT(flags[0][2] * 1000 + flags[1][0] * 100 + flags[1][1] * 10 + flags[1][2], 5105);
    EXPECT(sums[1][1] * 100 + sums[1][2], 1216);
    EXPECT(cell[1][0] + cell[1][1], 772);
}

static void in_registers(register int count)
{
    register int i, most = 0, sum = 0;
#pragma omp target parallel for reduction(+ : sum) reduction(max : most) map(to : count)
    for (i = 0; i < count; i++) {
        sum += i;
        most = i > most ? i : most;
    }
    EXPECT(sum * 10 + most, 104);
}

int main(void)
{
    for (int i = 0; i < N; i++) data[i] = (i * 37 + 11) % N;
    operators();
    nested_and_split();
    objects();
    in_registers(5);
    parts_of_grids(1);
    atomics();
    return failures;
}
