/* The functions of <math.h> that are made of several of the IR's. */
#include "real.h"

Real TYPED(frexp)(Real x, int *exponent)
{
    *exponent = frexp_exponent(x);
    return frexp_fraction(x);
}

Real TYPED(modf)(Real x, Real *whole)
{
    *whole = trunc(x);
    return modf_fraction(x);
}

Real TYPED(remquo)(Real x, Real y, int *quotient)
{
    *quotient = remquo_quotient(x, y);
    return remainder(x, y);
}

Real JOIN(TYPED(lgamma), _r)(Real x, int *sign)
{
    *sign = lgamma_sign(x);
    return lgamma(x);
}

Real TYPED(scalbln)(Real x, long n)
{
    enum { BEYOND_ANY_EXPONENT = 99999 };
    if (n > BEYOND_ANY_EXPONENT) n = BEYOND_ANY_EXPONENT;
    if (n < -BEYOND_ANY_EXPONENT) n = -BEYOND_ANY_EXPONENT;
    return ldexp(x, (int)n);
}

void TYPED(sincos)(Real x, Real *sine, Real *cosine)
{
    *sine = sin(x);
    *cosine = cos(x);
}

/* What the text chooses among the NaNs is the implementation's to define. */
Real TYPED(nan)(const char *choice)
{
    (void)choice;
    return NAN;
}
