/* The compilers' builtins, and the C library's functions on memory. */
#include "../same.h"

#include <math.h>
#include <string.h>

static uint64_t bit_counts(int seed)
{
    uint64_t state = (uint64_t)seed, x = awkward(&state), hash = 0;
    unsigned y = (unsigned)awkward(&state);
    uint64_t results[] = {__builtin_popcountll(x),
                          __builtin_clzll(x | 1),
                          __builtin_ctzll(x | 1UL << 63),
                          __builtin_popcount(y),
                          __builtin_clz(y | 1),
                          __builtin_ffs((int)y),
                          __builtin_parityll(x),
                          __builtin_clrsb((int)y),
                          __builtin_bswap64(x),
                          __builtin_bswap32(y),
                          __builtin_bswap16((uint16_t)y),
                          __builtin_expect((long)x, 0),
                          abs((int)y / 2),
                          labs((long)x / 2)};
    for (unsigned i = 0; i < sizeof results / sizeof *results; i++) hash = mix(hash, results[i]);
    return hash;
}

#define OVERFLOWS(Left, Right, Result)                                           \
    do {                                                                         \
        Result sum, difference, product;                                         \
        int flags = __builtin_add_overflow((Left)x, (Right)y, &sum) +            \
                    2 * __builtin_sub_overflow((Left)x, (Right)y, &difference) + \
                    4 * __builtin_mul_overflow((Left)x, (Right)y, &product);     \
        hash = mix(mix(mix(mix(hash, flags), sum), difference), product);        \
    } while (0)

static uint64_t overflows(int seed)
{
    uint64_t state = (uint64_t)seed, x = awkward(&state), y = awkward(&state), hash = 0;
    OVERFLOWS(int8_t, int8_t, int8_t);
    OVERFLOWS(int32_t, int32_t, int32_t);
    OVERFLOWS(uint32_t, uint32_t, uint32_t);
    OVERFLOWS(int32_t, uint32_t, int16_t);
    OVERFLOWS(int64_t, int64_t, int64_t);
    OVERFLOWS(uint64_t, uint64_t, uint64_t);
    OVERFLOWS(int64_t, uint64_t, uint64_t);
    return hash;
}

static uint64_t classes(int seed)
{
    uint64_t state = (uint64_t)seed, bits = awkward(&state);
    if (seed % 5 == 0) bits = (uint64_t)(seed % 2 ? 0x7ff : 0xfff) << 52;
    double x;
    memcpy(&x, &bits, sizeof x);
    int exponent = 0;
    double fraction = isfinite(x) ? frexp(x, &exponent) : 0;
    return mix(mix(fpclassify(x), (uint64_t)exponent), (uint64_t)(int64_t)(fraction * 0x1p53)) +
           !!isnan(x) + 2 * !!isinf(x) + 4 * !!isnormal(x) + 8 * !!signbit(x) +
           16 * isunordered(x, 1.0);
}

/* Lengths and offsets that are not known when it is compiled, and overlaps in both directions. */
static uint64_t transfers(int seed)
{
    uint32_t words[40], other[40];
    for (int i = 0; i < 40; i++) other[i] = (uint32_t)mix((uint64_t)seed, (uint64_t)i);
    memset(words, seed, sizeof words);
    memcpy(words, other, (size_t)seed);
    memmove(words + seed % 5, words + 2, (size_t)seed + 3);
    memmove((char *)words + 7, (char *)words + seed % 13, (size_t)seed);
    memset(words + 30, 0, (size_t)seed % 23);
    uint64_t hash;
    memcpy(&hash, (char *)words + seed, sizeof hash);
    for (int i = 0; i < 40; i++) hash = mix(hash, words[i]);
    return hash + (memcmp(words, other, (size_t)seed) < 0);
}

typedef struct Record {
    char tag;
    double weight;
    union {
        struct {
            char low;
            int high;
        } apart;
        uint64_t whole;
    } either;
    const int *pointer;
    short list[3];
    unsigned bits : 20;
} Record;

/* A union is copied whole, even where its first member has padding. */
static uint64_t struct_copies(int seed)
{
    Record records[3] = {
        {(char)seed, seed / 4.0, {.whole = mix(1, (uint64_t)seed)}, &seed, {1, 2, 3}, 77777}};
    records[1 + seed % 2] = records[0];
    Record last = records[2];
    return mix(last.either.whole,
               (uint64_t)(last.tag + last.weight * 4 + last.list[2] + last.bits)) +
           (uint64_t)(last.pointer ? *last.pointer : -1);
}

/* gcc computes in the field's own width, and clang in that of its declared type. */
static uint64_t wide_bit_fields(int seed)
{
    uint64_t state = (uint64_t)seed;
    struct {
        unsigned long a : 40, b : 50;
        long c : 40;
    } v = {awkward(&state), awkward(&state), -seed};
    uint64_t results[] = {v.a + 1,
                          v.a + 1L,
                          (v.a - seed) * 3 / 2,
                          v.a * v.b,
                          -v.a,
                          ~v.b >> 3,
                          v.a << 9,
                          v.a == -1,
                          v.a ^ -seed,
                          v.a + v.c,
                          (unsigned long)v.a * v.a,
                          seed % 2 ? v.a : -1,
                          v.a + 0.5};
    uint64_t hash = 0;
    for (unsigned i = 0; i < sizeof results / sizeof *results; i++) hash = mix(hash, results[i]);
    return hash;
}

typedef int Ints __attribute__((vector_size(16)));
typedef double Doubles __attribute__((vector_size(32)));

static uint64_t vectors(int seed)
{
    Doubles x = {1, 2, 3, seed};
    x = x * x + (double)seed;
    Ints n = __builtin_convertvector(x, Ints), mask = n > 20;
    n = (n & mask) | (n << 2 & ~mask);
    n[seed % 4] -= 5;
    return mix(mix(mix((uint64_t)n[0], (uint64_t)n[1]), (uint64_t)n[2]), (uint64_t)n[3]);
}

#ifdef __clang__
static uint64_t clang_only(int seed)
{
    uint64_t state = (uint64_t)seed, x = awkward(&state), y = awkward(&state), hash = 0;
    Ints n = {(int)x, (int)y, seed, -seed}, m = {(int)y, (int)x, INT32_MAX, INT32_MIN};
    double a = seed % 3 ? seed - 4 : NAN;
    uint64_t results[] = {__builtin_rotateleft64(x, y),
                          __builtin_rotateright32((uint32_t)x, 5),
                          __builtin_rotateleft8((uint8_t)x, (uint8_t)y),
                          __builtin_bitreverse64(x),
                          __builtin_bitreverse16((uint16_t)x),
                          __builtin_clzs((uint16_t)x | 1),
                          __builtin_ctzs((uint16_t)x | 0x8000),
                          __builtin_elementwise_add_sat(x, y),
                          __builtin_elementwise_sub_sat(x, y),
                          __builtin_reduce_xor(__builtin_elementwise_add_sat(n, m)),
                          __builtin_reduce_xor(__builtin_elementwise_sub_sat(n, m)),
                          __builtin_reduce_max(__builtin_elementwise_min(n, m)),
                          __builtin_reduce_or(__builtin_elementwise_abs(n | 1)),
                          __builtin_isfpclass(a, __FPCLASS_NEGNORMAL | __FPCLASS_POSZERO)};
    for (unsigned i = 0; i < sizeof results / sizeof *results; i++) hash = mix(hash, results[i]);
    return hash;
}
#endif

static void bit_field_in_region(int one)
{
    struct {
        unsigned long a : 40;
    } v = {0xffffffffff};
    uint64_t sum;
#pragma omp target map(from : sum)
    sum = v.a + one;
    if (sum != v.a + one) exit(2);
}

static void atomics(void)
{
    int sum = 0, most = 0;
    unsigned bits = 0;
#pragma omp target teams distribute parallel for map(tofrom : sum, most, bits)
    for (int i = 0; i < 100; i++) {
        __sync_fetch_and_add(&sum, i);
        __atomic_fetch_xor(&bits, 1U << i % 32, __ATOMIC_RELAXED);
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        int seen = __atomic_load_n(&most, __ATOMIC_ACQUIRE);
        while (seen < i &&
               !__atomic_compare_exchange_n(&most, &seen, i, 1, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            continue;
    }
    if (sum != 4950 || most != 99 || bits != ~15U) exit(2);
}

int main(void)
{
    EXPECT_SAME(bit_counts);
    EXPECT_SAME(overflows);
    EXPECT_SAME(classes);
    EXPECT_SAME(transfers);
    EXPECT_SAME(struct_copies);
    EXPECT_SAME(wide_bit_fields);
    EXPECT_SAME(vectors);
#ifdef __clang__
    EXPECT_SAME(clang_only);
#endif
    bit_field_in_region(1);
    atomics();
}
