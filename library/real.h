/* For the files that are compiled once for each floating type: that type, and the IR's math
 * functions on it. The build defines REAL, SUFFIX and LIMIT, say as float, f and __FLT. */
#ifndef TROIKA_LIBRARY_REAL_H
#define TROIKA_LIBRARY_REAL_H

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define QUOTE(text) #text
#define SPELL(macro) QUOTE(macro)

/* libm's name for this type's version of a function. */
#define TYPED(name) JOIN(name, SUFFIX)

#define MOST JOIN(LIMIT, _MAX__)
#define LEAST JOIN(LIMIT, _MIN__)
#define INFINITY ((REAL)__builtin_inf())
#define NAN ((REAL)__builtin_nan(""))

typedef REAL Real;
typedef _Complex REAL Complex;

/* These have reserved link names, so a function of the user's cannot take their place. */
#define OPERATION(result, name, ...) \
    result name(__VA_ARGS__) __asm__("troika.math." #name "." SPELL(LIMIT)) __attribute__((const))

OPERATION(Real, asinh, Real);
OPERATION(Real, atan2, Real, Real);
OPERATION(Real, copysign, Real, Real);
OPERATION(Real, cos, Real);
OPERATION(Real, cosh, Real);
OPERATION(Real, exp, Real);
OPERATION(Real, fabs, Real);
OPERATION(Real, fma, Real, Real, Real);
OPERATION(int, frexp_exponent, Real);
OPERATION(Real, frexp_fraction, Real);
OPERATION(Real, hypot, Real, Real);
OPERATION(Real, ldexp, Real, int);
OPERATION(Real, lgamma, Real);
OPERATION(int, lgamma_sign, Real);
OPERATION(Real, log, Real);
OPERATION(Real, log1p, Real);
OPERATION(Real, modf_fraction, Real);
OPERATION(Real, remainder, Real, Real);
OPERATION(int, remquo_quotient, Real, Real);
OPERATION(Real, sin, Real);
OPERATION(Real, sinh, Real);
OPERATION(Real, sqrt, Real);
OPERATION(Real, trunc, Real);

#endif
