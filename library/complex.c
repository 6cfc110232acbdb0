/* The functions of <complex.h>, and those that clang calls for complex products and quotients.
 *
 * They give the infinities, NaNs and signed zeroes of C's Annex G, and overflow only where their
 * results do. The code for those special values is behind one test, so ordinary values skip it. */
#include "real.h"

#define CMPLX(real, imaginary) __builtin_complex((Real)(real), (Real)(imaginary))

/* The compilers' helpers are named after gcc's machine modes, as in __mulsc3. */
#if JOIN(LIMIT, _MANT_DIG__) == 24
#define HELPER(name) JOIN(name, sc3)
#elif JOIN(LIMIT, _MANT_DIG__) == 53
#define HELPER(name) JOIN(name, dc3)
#elif JOIN(LIMIT, _MANT_DIG__) == 64
#define HELPER(name) JOIN(name, xc3)
#else
#define HELPER(name) JOIN(name, tc3)
#endif

Real TYPED(creal)(Complex z)
{
    return __real__ z;
}

Real TYPED(cimag)(Complex z)
{
    return __imag__ z;
}

Complex TYPED(conj)(Complex z)
{
    return ~z;
}

Real TYPED(cabs)(Complex z)
{
    return hypot(__real__ z, __imag__ z);
}

Real TYPED(carg)(Complex z)
{
    return atan2(__imag__ z, __real__ z);
}

/* An infinite part counts even beside a NaN. */
static Real larger_part(Complex z)
{
    Real x = fabs(__real__ z), y = fabs(__imag__ z);
    return ((x > y) | (x > MOST)) ? x : y;
}

Complex TYPED(cproj)(Complex z)
{
    return larger_part(z) > MOST ? CMPLX(INFINITY, copysign(0, __imag__ z)) : z;
}

/* ---- Products and quotients ---- */

/* The next few have no branches, so that they take little room in a loop that never needs them. */
static int has_infinity(Complex z)
{
    return (fabs(__real__ z) > MOST) | (fabs(__imag__ z) > MOST);
}

static Real tamed_part(Real x, int is_finite)
{
    Real finite = (is_finite & (x == x)) ? x : 0;
    return x > MOST ? 1 : x < -MOST ? -1 : finite;
}

/* An infinite number becomes its direction, in zeroes and ones. NaNs become zeroes. */
static Complex tamed(Complex z)
{
    int is_finite = !has_infinity(z);
    return CMPLX(tamed_part(__real__ z, is_finite), tamed_part(__imag__ z, is_finite));
}

static Complex direction_of_product(Complex z, Complex w)
{
    z = tamed(z), w = tamed(w);
    Real a = __real__ z, b = __imag__ z, c = __real__ w, d = __imag__ w;
    return CMPLX(a * c - b * d, a * d + b * c);
}

/* For a product that has come out as two NaNs (G.5.1). */
static Complex special_product(Complex z, Complex w)
{
    Complex way = direction_of_product(z, w);
    int is_infinite = has_infinity(z) | has_infinity(w) | has_infinity(way);
    return (is_infinite ? INFINITY : NAN) * way;
}

/* A power of two that moves a number away from the ends of the range. */
static Real safe_scale(Complex z)
{
    Real size = larger_part(z);
    return size > MOST / 4 ? (Real)0.25 : size < LEAST * (Real)0x1p40 ? (Real)0x1p64 : 1;
}

/* Smith's method, which squares nothing. */
static Complex finite_quotient(Complex z, Complex w)
{
    Real a = __real__ z, b = __imag__ z, c = __real__ w, d = __imag__ w;
    int is_steep = fabs(c) < fabs(d);
    Real large = is_steep ? d : c, small = is_steep ? c : d, p = is_steep ? b : a,
         q = is_steep ? a : b;
    Real ratio = small / large, divisor = small * ratio + large,
         imaginary = (q - p * ratio) / divisor;
    return CMPLX((q * ratio + p) / divisor, is_steep ? 0 - imaginary : imaginary);
}

static Complex special_quotient(Complex z, Complex w)
{
    Real above = safe_scale(z), below = safe_scale(w);
    Complex result = finite_quotient(z * above, w * below) * (below / above);
    if ((__real__ result == __real__ result) | (__imag__ result == __imag__ result)) return result;
    if (w == 0) return copysign(INFINITY, __real__ w) * z;
    int vanishes = (z - z == 0) & has_infinity(w), is_infinite = (w - w == 0) & has_infinity(z);
    return (vanishes ? 0 : is_infinite ? INFINITY : NAN) * direction_of_product(z * (Real)0.5, ~w);
}

static Complex quotient(Complex z, Complex w)
{
    Real above = fabs(__real__ z) + fabs(__imag__ z), below = fabs(__real__ w) + fabs(__imag__ w);
    Complex result = finite_quotient(z, w);
    if (!((above + below <= MOST) & (below >= 4 * LEAST) & ((above >= 4 * LEAST) | (above == 0))))
        result = special_quotient(z, w);
    return result;
}

/* clang multiplies in line, and calls the first of these if both parts come out as NaNs. */
Complex HELPER(__mul)(Real a, Real b, Real c, Real d)
{
    return special_product(CMPLX(a, b), CMPLX(c, d));
}

Complex HELPER(__div)(Real a, Real b, Real c, Real d)
{
    return quotient(CMPLX(a, b), CMPLX(c, d));
}

/* ---- Exponentials ---- */

/* growth * wave, where growth is exp(x), sinh(x) or cosh(x), and for a large x is `share` times
 * exp(|x|). It may have overflowed though the product does not. A zero that is exact beats a NaN.
 */
static Real grown(Real growth, Real x, Real share, Real wave)
{
    if (fabs(growth * wave) <= MOST) return growth * wave;
    if (wave == 0 || (growth == 0 && (x == 0 || x < -MOST)))
        return copysign(0, growth == growth ? growth : 1) * copysign(1, wave);
    if (!(fabs(growth) > MOST)) return growth * wave;
    Real root = exp(fabs(x) / 4);
    return wave * copysign(share * root, growth) * root * root * root;
}

/* Where the size is infinite the angle need not be known. glibc then makes the real part positive.
 */
static Real cosine_at(Real x, Real y, Real otherwise)
{
    return fabs(x) > MOST && !(fabs(y) <= MOST) ? otherwise : cos(y);
}

Complex TYPED(cexp)(Complex z)
{
    Real x = __real__ z, y = __imag__ z, size = exp(x);
    return CMPLX(grown(size, x, 1, cosine_at(x, y, 1)), grown(size, x, 1, sin(y)));
}

Complex TYPED(csinh)(Complex z)
{
    Real x = __real__ z, y = __imag__ z;
    return CMPLX(grown(sinh(x), x, 0.5, cosine_at(x, y, copysign(1, x))),
                 grown(cosh(x), x, 0.5, sin(y)));
}

Complex TYPED(ccosh)(Complex z)
{
    Real x = __real__ z, y = __imag__ z;
    return CMPLX(grown(cosh(x), x, 0.5, cosine_at(x, y, 1)), grown(sinh(x), x, 0.5, sin(y)));
}

/* Beyond 24 the real part is 1 in every type, and the square of sinh soon overflows. */
Complex TYPED(ctanh)(Complex z)
{
    Real x = __real__ z, y = __imag__ z, cosine = cos(y), wave = sin(y) * cosine;
    if (fabs(x) > 24) {
        Real decay = exp(-fabs(x));
        if (wave != wave && fabs(x) <= MOST) return CMPLX(wave, wave);
        return CMPLX(copysign(1, x), wave == wave ? 4 * wave * decay * decay : copysign(0, y));
    }
    Real odd = sinh(x), divisor = odd * odd + cosine * cosine;
    return CMPLX(x == 0 ? x : odd * cosh(x) / divisor, y == 0 ? y : wave / divisor);
}

/* ---- Logarithms and roots ---- */

/* x * x + y * y - 1, with the digits that the squares lose, since near the unit circle no others
 * are left. */
static Real beyond_circle(Real x, Real y)
{
    Real xx = fma(x, x, 0), yy = fma(y, y, 0);
    return xx - 1 + yy + (fma(x, x, -xx) + fma(y, y, -yy));
}

static Real log_of_size(Complex z)
{
    Real x = fabs(__real__ z), y = fabs(__imag__ z);
    Real large = larger_part(z), small = x > y ? y : x, ratio = small / large;
    if (x + y == 0 || large > MOST) return log(large);
    int is_near_one = large > (Real)0.5 && large < 2;
    return log(is_near_one ? 1 : large) +
           log1p(is_near_one ? beyond_circle(large, small) : ratio * ratio) / 2;
}

Complex TYPED(clog)(Complex z)
{
    return CMPLX(log_of_size(z), TYPED(carg)(z));
}

Complex TYPED(cpow)(Complex z, Complex w)
{
    return w == 0 ? w + 1 : TYPED(cexp)(w * TYPED(clog)(z));
}

Complex TYPED(csqrt)(Complex z)
{
    Real x = __real__ z, y = __imag__ z, scale = safe_scale(z);
    if (fabs(y) > MOST) return CMPLX(INFINITY, y);
    Real large = sqrt((TYPED(cabs)(z * scale) + fabs(x * scale)) / 2);
    large *= scale < 1 ? 2 : scale > 1 ? (Real)0x1p-32 : 1;
    Real small = large == 0 ? 0 : fabs(y) / (2 * large);
    return CMPLX(x < 0 ? small : large, copysign(x < 0 ? large : small, y));
}

/* Kahan's formulas, in which nothing cancels. Beyond 2^40, 1 is nothing beside z * z. */
static Complex arc(Complex z, int is_cosine)
{
    Real x = __real__ z, y = __imag__ z, angle, size;
    if (larger_part(z) > (Real)0x1p40 || (x == 0 && y != y)) {
        Real height = x == 0 ? 1 : fabs(y);
        angle = atan2(is_cosine ? height : x, is_cosine ? x : height);
        size = log_of_size(z) + (Real)0.693147180559945309417L;
    } else {
        Complex s = TYPED(csqrt)(CMPLX(1 - x, -y));
        Complex t = TYPED(csqrt)(CMPLX(1 + x, y));
        angle = is_cosine ? 2 * atan2(__real__ s, __real__ t)
                          : atan2(x, __real__ s * __real__ t - __imag__ s * __imag__ t);
        size = asinh(__real__ s * __imag__ t - __imag__ s * __real__ t);
    }
    return CMPLX(angle, copysign(size, is_cosine ? -y : y));
}

Complex TYPED(casin)(Complex z)
{
    return arc(z, 0);
}

Complex TYPED(cacos)(Complex z)
{
    return arc(z, 1);
}

Complex TYPED(cacosh)(Complex z)
{
    Complex w = TYPED(cacos)(z);
    return CMPLX(fabs(__imag__ w), copysign(__real__ w, __imag__ z));
}

Complex TYPED(catanh)(Complex z)
{
    Real x = fabs(__real__ z), y = __imag__ z, large = larger_part(z), size, angle;
    if (large > (Real)0x1p40) {
        Real half = hypot(x / 2, y / 2);
        size = large > MOST ? 0 : x / 4 / half / half;
        angle = large > MOST && y == y ? 0 : fabs(y) / 4 / half / half;
        angle = copysign((Real)1.57079632679489661923L - angle, y);
    } else {
        Real square = (1 - x) * (1 - x) + y * y;
        size = x == 0               ? 0
               : square < 4 * LEAST ? (log(2) - log(fabs(y))) / 2
                                    : log1p(4 * x / square) / 4;
        angle = atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
    }
    return CMPLX(copysign(size, __real__ z), angle);
}

/* ---- The same, with the axes exchanged ---- */

static Complex swapped(Complex z)
{
    return CMPLX(__imag__ z, __real__ z);
}

Complex TYPED(ccos)(Complex z)
{
    return TYPED(ccosh)(swapped(~z));
}

Complex TYPED(csin)(Complex z)
{
    return swapped(TYPED(csinh)(swapped(z)));
}

Complex TYPED(ctan)(Complex z)
{
    return swapped(TYPED(ctanh)(swapped(z)));
}

Complex TYPED(catan)(Complex z)
{
    return swapped(TYPED(catanh)(swapped(z)));
}

Complex TYPED(casinh)(Complex z)
{
    return swapped(TYPED(casin)(swapped(z)));
}
