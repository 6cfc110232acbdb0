/* div() and its kin, and the division of integers of more than 64 bits, by algorithm D of Knuth's
 * section 4.3.1. */
#include <stdint.h>
#include <stdlib.h>

div_t div(int x, int y)
{
    return (div_t){x / y, x % y};
}

ldiv_t ldiv(long x, long y)
{
    return (ldiv_t){x / y, x % y};
}

lldiv_t lldiv(long long x, long long y)
{
    return (lldiv_t){x / y, x % y};
}

typedef uint32_t Digit;

enum { DIGIT_BITS = 32 };

static uint64_t pair(Digit high, Digit low)
{
    return (uint64_t)high << DIGIT_BITS | low;
}

static void shift_left(Digit *x, int count, int bits)
{
    for (int i = count - 1; i > 0; i--) x[i] = (Digit)(pair(x[i], x[i - 1]) << bits >> DIGIT_BITS);
    x[0] <<= bits;
}

/* The next digit of the quotient, or one more than that. `rest` has one digit more than the
 * divisor. */
static Digit estimate(const Digit *rest, const Digit *divisor, int length)
{
    uint64_t top = pair(rest[length], rest[length - 1]);
    uint64_t digit = top / divisor[length - 1], left = top - digit * divisor[length - 1];
    while (
        length > 1 && left <= UINT32_MAX &&
        (digit > UINT32_MAX || digit * divisor[length - 2] > pair((Digit)left, rest[length - 2]))) {
        digit--;
        left += divisor[length - 1];
    }
    return (Digit)digit;
}

/* Subtracts as many divisors as fit, and returns that number. */
static Digit next_digit(Digit *rest, const Digit *divisor, int length)
{
    Digit digit = estimate(rest, divisor, length);
    uint64_t borrow = 0;
    for (int i = 0; i < length; i++) {
        uint64_t taken = (uint64_t)digit * divisor[i] + borrow;
        borrow = (taken >> DIGIT_BITS) + (rest[i] < (Digit)taken);
        rest[i] -= (Digit)taken;
    }
    _Bool is_too_many = rest[length] < borrow;
    rest[length] = 0;
    if (!is_too_many) return digit;
    uint64_t carry = 0;
    for (int i = 0; i < length; i++) {
        carry += (uint64_t)rest[i] + divisor[i];
        rest[i] = (Digit)carry;
        carry >>= DIGIT_BITS;
    }
    return digit - 1;
}

void divide(Digit *quotient, Digit *rest, Digit *divisor, int count) __asm__("troika.divide");

/* The numbers are unsigned, and have `count` digits followed by a zero. `quotient` starts as 0, and
 * `rest` as the dividend. The divisor is overwritten. */
void divide(Digit *quotient, Digit *rest, Digit *divisor, int count)
{
    int length = count;
    while (length > 1 && !divisor[length - 1]) length--;
    int bits = __builtin_clz(divisor[length - 1] | 1);
    shift_left(divisor, length, bits);
    shift_left(rest, count + 1, bits);
    for (int i = count - length; i >= 0; i--) quotient[i] = next_digit(rest + i, divisor, length);
    for (int i = 0; i < length; i++) rest[i] = (Digit)(pair(rest[i + 1], rest[i]) >> bits);
}
