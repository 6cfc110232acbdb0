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

#define TEN(each, n)                                                                        \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) \
        each(n##8) each(n##9)
#define CASE(n) \
    case n: total += (n) * (n); break;
#define TENS(n)                                                                             \
    CASE(n##0)                                                                              \
    CASE(n##1) CASE(n##2) CASE(n##3) CASE(n##4) CASE(n##5) CASE(n##6) CASE(n##7) CASE(n##8) \
        CASE(n##9)

static uint64_t long_switch(int seed)
{
    uint64_t total = 1;
    switch (seed * 11) {
        TEN(TENS, 1)
        TEN(TENS, 2) TEN(TENS, 3) TEN(TENS, 4) TEN(TENS, 5) TEN(TENS, 6) TEN(TENS, 7) TEN(TENS, 8)
            TEN(TENS, 9) TEN(TENS, 10)
    }
    return total;
}

int main(void)
{
    EXPECT_SAME(irreducible);
    EXPECT_SAME(computed);
    EXPECT_SAME(switch_into_loop);
    EXPECT_SAME(long_switch);
}
