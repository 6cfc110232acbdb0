/* Jumps that fit no loop or if. */
#include "../same.h"

/* The loop has two entries. */
static uint64_t irreducible(int seed)
{
    uint64_t hash = 0;
    int left = seed;
    if (seed % 2) goto odd;
even:
    hash = mix(hash, 2);
    if (--left % 7 == 0) goto even_again;
odd:
    hash = mix(hash, 1);
even_again:
    if (left-- > 0) goto even;
    return hash;
}

static uint64_t computed(int seed)
{
    static const void *const steps[] = {&&add, &&triple, &&stop};
    uint64_t total = 1;
    goto *steps[seed % 3];
add:
    total += (uint64_t)seed;
    seed /= 2;
    goto *steps[seed ? seed % 2 : 2];
triple:
    total *= 3;
    goto *(seed % 5 ? &&add : &&stop);
stop:
    return total;
}

/* Duff's device. */
static uint64_t switch_into_loop(int seed)
{
    uint64_t hash = 0;
    int rounds = seed / 3;
    switch (seed % 3) {
    case 0: do { hash = mix(hash, 0); /* fall through */
        case 2: hash = mix(hash, 2);  /* fall through */
        case 1: hash = mix(hash, 1);
        } while (rounds-- > 0);
    }
    return hash;
}

// clang-format off
#define CASE(n) case n: total += (n) * (n); break;
#define TEN(n) CASE(n##0) CASE(n##1) CASE(n##2) CASE(n##3) CASE(n##4) CASE(n##5) CASE(n##6) CASE(n##7) CASE(n##8) CASE(n##9)
#define HUNDRED(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4) TEN(n##5) TEN(n##6) TEN(n##7) TEN(n##8) TEN(n##9)

static uint64_t long_switch(int seed)
{
    uint64_t total = 1;
    switch (seed * 11) {
        HUNDRED(1) HUNDRED(2) HUNDRED(3) HUNDRED(4) HUNDRED(5) HUNDRED(6) HUNDRED(7) HUNDRED(8) HUNDRED(9) HUNDRED(10)
    }
    return total;
}
// clang-format on

int main(void)
{
    EXPECT_SAME(irreducible);
    EXPECT_SAME(computed);
    EXPECT_SAME(switch_into_loop);
    EXPECT_SAME(long_switch);
}
