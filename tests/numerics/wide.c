/* Integers of more than 64 bits, and with clang also those of odd widths. */
#include "../same.h"

#include <string.h>

static uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Defines a function that applies every operator to random numbers of the two types. */
#define DEFINE_TEST(name, Signed, Unsigned, BITS)                                        \
    static Unsigned name##_random(uint64_t *state)                                       \
    {                                                                                    \
        Unsigned x = 0;                                                                  \
        for (int bit = 0; bit < (BITS); bit += 64) x |= (Unsigned)awkward(state) << bit; \
        return x;                                                                        \
    }                                                                                    \
    static uint64_t name(int seed)                                                       \
    {                                                                                    \
        uint64_t state = (uint64_t)seed, hash = 0;                                       \
        Unsigned a = name##_random(&state), b = name##_random(&state), spare;            \
        Signed s = (Signed)a, t = (Signed)b, signed_spare;                               \
        int count = (int)(mix(state, 1) % (BITS));                                       \
        double x = (double)(s / 4) * 1.25;                                               \
        Unsigned results[] = {a + b,                                                     \
                              a - b,                                                     \
                              a * b,                                                     \
                              a << count,                                                \
                              a >> count,                                                \
                              s >> count,                                                \
                              a << 7,                                                    \
                              s >> ((BITS) - 3),                                         \
                              a / (b | 1),                                               \
                              a % (b | 1),                                               \
                              (s | 1) / (t | 2),                                         \
                              (s | 1) % (t | 2),                                         \
                              (Signed)x,                                                 \
                              (Unsigned)((double)a / 3),                                 \
                              a<b, a >= b, s <= t, s>                                    \
                                  t,                                                     \
                              a == (b | a),                                              \
                              __builtin_add_overflow(s, t, &signed_spare),               \
                              __builtin_mul_overflow(a >> count, b & 0xffff, &spare)};   \
        for (unsigned i = 0; i < sizeof results / sizeof *results; i++)                  \
            for (int bit = 0; bit < (BITS); bit += 64)                                   \
                hash = mix(hash, (uint64_t)(results[i] >> bit));                         \
        return mix(mix(mix(hash, bits_of((double)a)), bits_of((double)s)),               \
                   bits_of((float)(s >> (BITS) / 2)));                                   \
    }

DEFINE_TEST(int128, __int128, unsigned __int128, 128)
#ifdef __clang__
DEFINE_TEST(int37, _BitInt(37), unsigned _BitInt(37), 37)
DEFINE_TEST(int65, _BitInt(65), unsigned _BitInt(65), 65)
DEFINE_TEST(int100, _BitInt(100), unsigned _BitInt(100), 100)

/* The host's own library converts and multiplies with overflow only up to 128 bits. */
static uint64_t int300(int seed)
{
    typedef _BitInt(300) Big;
    uint64_t state = (uint64_t)seed, hash = 0;
    Big a = (int64_t)awkward(&state), b = (Big)awkward(&state) << seed | 1;
    Big results[] = {a * b * a, ((a << 200) + a) / b, ((a << 200) - b) % b, a << 230 >> seed,
                     (Big)((double)b * 0x1p90)};
    for (int i = 0; i < 5; i++)
        for (int bit = 0; bit < 300; bit += 64) hash = mix(hash, (uint64_t)(results[i] >> bit));
    return hash;
}
#endif

static uint64_t modular_product(int seed)
{
    uint64_t a = mix(1, (uint64_t)seed), b = mix(2, a), modulus = mix(3, b) | 1;
    unsigned __int128 product = (unsigned __int128)a * b;
    return mix((uint64_t)(product >> 64), (uint64_t)(product % modulus));
}

/* The digits that a division works on are private to each iteration. */
static void division_in_the_loop(void)
{
    int wrong = 0;
#pragma omp target teams distribute parallel for reduction(+ : wrong)
    for (int i = 1; i < SEEDS; i++) wrong += ((__int128)i << 70) / i >> 70 != 1;
    if (wrong) exit(2);
}

int main(void)
{
    EXPECT_SAME(int128);
    EXPECT_SAME(modular_product);
    division_in_the_loop();
#ifdef __clang__
    EXPECT_SAME(int37);
    EXPECT_SAME(int65);
    EXPECT_SAME(int100);
    EXPECT_SAME(int300);
#endif
}
