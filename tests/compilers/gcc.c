/* A comparison that is a subscript picks element 0 or 1, a zero less a zero is positive, and local
 * arrays are as aligned as the stores to them assume. */
#include "../openmp/expect.h"

#include <math.h>

enum { N = 13 };

static unsigned long mixed(float value, const unsigned *words, unsigned x, unsigned rows)
{
    unsigned bounded = (unsigned)(value > 0 ? value < 127 ? value : 127 : 0);
    unsigned is_below = bounded < x, word = is_below ^ words[is_below & 3];
    return word & 4 ? word : (word << 7 | word >> 25) + (rows < bounded);
}

static void comparison_as_subscript(int rows)
{
    float in[N] = {-1, 5, 100, 3, 200, -4, 7, 1, 1, 90, 2, 50, 0};
    unsigned words[4] = {0x11111, 0x22224, 0x33333, 0x44440}, seen = 0;
    unsigned long out[N][N];
#pragma omp target parallel for collapse(2) map(to : in, words) map(from : out) reduction(| : seen)
    for (int y = 0; y < rows; y++)
        for (int x = y; x < N; x++) {
            seen |= x + y;
            out[y][x] = mixed(in[x], words, y * 24 + x, rows);
        }
    for (int y = 0; y < rows; y++)
        for (int x = y; x < N; x++) EXPECT(out[y][x], mixed(in[x], words, y * 24 + x, rows));
    EXPECT(seen, 31);
}

static void zero_less_zero(int zero)
{
    float got[3];
#pragma omp target map(from : got)
    {
        float converted = (float)zero;
        got[0] = 0.0F - (float)zero;
        got[1] = floorf(0.1F) - converted;
        got[2] = 0.0F - fabsf(converted * 2);
    }
    for (int i = 0; i < 3; i++) EXPECT(signbit(got[i]) != 0, 0);
}

/* A region each, since one such form gets its whole kernel compiled with care. */
#define EXPECT_PLUS_ZERO(expression)                                             \
    do {                                                                         \
        float got;                                                               \
        _Pragma("omp target map(from : got) map(to : zero)") got = (expression); \
        EXPECT(signbit(got) != 0, 0);                                            \
    } while (0)

static void zero_and_negated_zero(void)
{
    int zero[1] = {0};
    EXPECT_PLUS_ZERO(0.0F + -(float)zero[0]);
    EXPECT_PLUS_ZERO(-(float)zero[0] - -0.0F);
    EXPECT_PLUS_ZERO(0.0F + -1.0F * (float)zero[0]);
    EXPECT_PLUS_ZERO(0.0F + (float)zero[0] / -1.0F);
    EXPECT_PLUS_ZERO(0.0F - (zero[0] < 1 ? 0.0F : 2.0F));
}

/* The private copies are filled by vector stores of two widths. */
static void small_local_arrays(int n)
{
    unsigned least[6] = {99, 99, 99, 99, 99, 99}, seen[8] = {0};
    float in[N];
    for (int i = 0; i < N; i++) in[i] = (float)i;
#pragma omp target teams loop num_teams(3) map(to : in) reduction(min : least) reduction(| : seen)
    for (int i = 0; i < n; i++) {
        if ((unsigned)i < least[i & 3]) least[i & 3] = i;
        seen[(int)in[i] & 3] |= i;
    }
    EXPECT(least[3], 3);
    EXPECT(least[4], 99);
    EXPECT(seen[1], 1 | 5 | 9);
}

int main(void)
{
    small_local_arrays(N);
    for (int rows = 6; rows < 8; rows++) comparison_as_subscript(rows);
    zero_less_zero(0);
    zero_and_negated_zero();
    return failures;
}
