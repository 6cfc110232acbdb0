/* Which iterations run in order, and on which thread, team or task. */
#include "expect.h"

#include <omp.h>

enum { N = 4000, BYTES = N / 8 };

static int count_of(const unsigned char *bytes, int wanted)
{
    int count = 0;
    for (int i = 0; i < BYTES; i++) count += bytes[i] == wanted;
    return count;
}

/* A chunk belongs to one member, so its iterations may share a byte. */
static void chunks(int eight)
{
    unsigned char fixed[BYTES] = {0}, dynamic[BYTES] = {0}, teams[BYTES] = {0}, both[BYTES] = {0};
    unsigned char grid[BYTES] = {0};
#pragma omp target parallel for schedule(static, 8)
    for (int i = 0; i < N; i++) fixed[i / 8] |= 1 << i % 8;
#pragma omp target parallel for schedule(monotonic : dynamic, 2 * eight)
    for (int i = N - 1; i >= 0; i--) dynamic[i / 8] = dynamic[i / 8] * 2 + (i % 8 == 6);
#pragma omp target teams distribute dist_schedule(static, eight)
    for (int i = 0; i < N; i++) teams[i / 8]++;
#pragma omp target teams distribute parallel for dist_schedule(static, 64) schedule(static, 8)
    for (int i = 0; i < N; i++) both[i / 8]++;
#pragma omp target parallel for collapse(2) schedule(static, 8)
    for (int y = 0; y < N / 5; y++)
        for (int x = 0; x < 5; x++) grid[(y * 5 + x) / 8]++;
    EXPECT(count_of(fixed, 0xff), BYTES);
    EXPECT(count_of(dynamic, 0x40), BYTES);
    EXPECT(count_of(teams, 8) + count_of(both, 8) + count_of(grid, 8), 3 * BYTES);
}

static void private_through_a_chunk(void)
{
    unsigned char bytes[BYTES], digits[BYTES];
    int bits, window[8], sum = 0;
#pragma omp target parallel for schedule(static, 8) private(bits) reduction(+ : sum) \
    map(from : bytes)
    for (int i = 0; i < N; i++) {
        if (i % 8 == 0) bits = 0;
        bits |= (i & 1) << i % 8;
        if (i % 8 == 7) bytes[i / 8] = bits;
        sum += i;
    }
#pragma omp target parallel for schedule(dynamic, 8) private(window) map(from : digits)
    for (int i = 0; i < N; i++) {
        window[i % 8] = i % 8;
        if (i % 8 == 7) digits[i / 8] = window[2] * 10 + window[5];
    }
    EXPECT(count_of(bytes, 0xaa) + count_of(digits, 25), 2 * BYTES);
    EXPECT(sum, N * (N - 1) / 2);
}

/* With a known number of members, a static schedule says who runs what. */
static void known_members(int one)
{
    int cyclic[4] = {0}, blocks[4] = {0}, teams[3] = {0}, running[N], threads = 0;
#pragma omp target parallel for num_threads(4) schedule(static, 1)
    for (int i = 0; i < N; i++) cyclic[i % 4]++;
#pragma omp target parallel for num_threads(4) schedule(static)
    for (int i = 0; i < N; i++) blocks[i / (N / 4)]++;
#pragma omp target teams distribute num_teams(3) dist_schedule(static, 2)
    for (int i = 0; i < 600; i++) teams[i / 2 % 3]++;
#pragma omp target parallel for num_threads(5) schedule(static, 3) reduction(+ : threads)
    for (int i = 0; i < N; i++) threads = 1;
    EXPECT(cyclic[0] + cyclic[3] + blocks[1] + blocks[2], N);
    EXPECT(teams[2] + threads, 205);

    running[0] = 0;
#pragma omp target parallel for num_threads(one)
    for (int i = 1; i < N; i++) running[i] = running[i - 1] + 1;
    EXPECT(running[N - 1], N - 1);
#pragma omp target map(running)
    {
        int next = 0;
#pragma omp parallel for num_threads(one)
        for (int i = 0; i < N; i++) running[i] = next++;
    }
#pragma omp target teams distribute num_teams(one)
    for (int i = 1; i < N; i++) running[i] += running[i - 1];
    EXPECT(running[N - 1], N * (N - 1) / 2);
#pragma omp target thread_limit(1)
#pragma omp parallel for
    for (int i = 1; i < N; i++) running[i] = running[i - 1] + 2;
    EXPECT(running[N - 1], 2 * N - 2);
}

/* A limit of one thread, or one team of one thread, also runs a loop in order. */
static void one_member(int one)
{
    int running[N] = {0};
#pragma omp target parallel for thread_limit(one)
    for (int i = 1; i < N; i++) running[i] = running[i - 1] + 1;
    EXPECT(running[N - 1], N - 1);
#pragma omp target teams distribute parallel for num_teams(one) num_threads(one)
    for (int i = 1; i < N; i++) running[i] = running[i - 1] + 2;
    EXPECT(running[N - 1], 2 * (N - 1));
#pragma omp target teams num_teams(one) thread_limit(one)
#pragma omp distribute parallel for
    for (int i = 1; i < N; i++) running[i] = running[i - 1] + 3;
    EXPECT(running[N - 1], 3 * (N - 1));
#pragma omp target teams distribute parallel for dist_schedule(static, 8) thread_limit(one)
    for (int i = 0; i < N; i++) running[i] = i % 8 ? running[i - 1] + 1 : 0;
    EXPECT(running[15] + running[N - 1], 14);
#pragma omp target teams distribute thread_limit(one)
    for (int row = 0; row < N; row += 8) {
#pragma omp parallel for
        for (int i = row + 1; i < row + 8; i++) running[i] = running[i - 1] + 2;
    }
    EXPECT(running[15] + running[N - 1], 28);
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(one)
    for (int i = 1; i < N; i++) running[i] = running[i - 1] + 4;
    EXPECT(running[N - 1], 4 * (N - 1));
}

static void owners(void)
{
    int first[30], second[30], in_order[30], next = 0, wrong = 0, sizes[4] = {0};
#pragma omp target parallel num_threads(4) map(next)
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < 30; i++) first[i] = omp_get_thread_num();
#pragma omp for schedule(static) nowait
        for (long i = 60; i > 0; i -= 2)
            second[30 - i / 2] = first[30 - i / 2] == omp_get_thread_num();
#pragma omp for schedule(static, 3) ordered
        for (int i = 0; i < 30; i++) {
#pragma omp ordered
            in_order[next++] = i * 10 + omp_get_thread_num();
        }
    }
    for (int i = 0; i < 30; i++) {
        wrong += !second[i] || in_order[i] != i * 10 + i / 3 % 4;
        sizes[first[i]]++;
    }
    EXPECT(wrong, 0);
    EXPECT(sizes[0] * 10 + sizes[3], 87);
}

/* Each task starts from its own copy. */
static void tasks(void)
{
    int counted[20], strict[20], grains[20], position = 0;
#pragma omp target map(from : counted, strict, grains)
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop num_tasks(strict : 3) firstprivate(position)
        for (int i = 0; i < 20; i++) counted[i] = position++;
#pragma omp taskloop grainsize(strict : 6) firstprivate(position)
        for (int i = 0; i < 20; i++) strict[i] = position++;
#pragma omp taskloop grainsize(5) firstprivate(position)
        for (int i = 0; i < 20; i++) grains[i] = position++;
    }
    EXPECT(counted[6] * 100 + counted[7] * 10 + counted[19], 605);
    EXPECT(strict[17] * 10 + strict[19], 51);
    EXPECT(grains[19] >= 4 && grains[19] < 9, 1);
}

static void independent_iterations(int n, int chunk)
{
    float x[N], sum = 0;
    int last = 0;
#pragma omp target teams distribute parallel for schedule(guided, chunk) reduction(+ : sum) \
    lastprivate(last) map(from : x)
    for (int i = 0; i < n; i++) {
        x[i] = last = i % 5;
        sum += x[i];
    }
    EXPECT(sum + x[n - 1] + last, 2 * n + 8);
}

int main(void)
{
    chunks(8);
    private_through_a_chunk();
    known_members(1);
    one_member(1);
    owners();
    tasks();
    independent_iterations(N, 7);
    return failures;
}
