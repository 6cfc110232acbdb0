/* The functions of <complex.h>, and the parts of complex products and quotients that are ordinary
 * code, in the notation of library.c.
 *
 * They give the infinities, NaNs and signed zeroes of C's Annex G, and overflow only where their
 * results do. The code for those special values is behind one test, so ordinary values skip it. */
#include "front/lower/library.h"

#include <stddef.h>

// clang-format off
const char *const library_complex_functions[] = {
    SOURCE(static REAL __troika_creal$(_Complex REAL z) { return __real__ z; }),
    SOURCE(static REAL __troika_cimag$(_Complex REAL z) { return __imag__ z; }),
    SOURCE(static _Complex REAL __troika_conj$(_Complex REAL z) { return ~z; }),
    SOURCE(static REAL __troika_cabs$(_Complex REAL z) { return @hypot(__real__ z, __imag__ z); }),
    SOURCE(static REAL __troika_carg$(_Complex REAL z) { return @atan2(__imag__ z, __real__ z); }),

    /* An infinite part counts even beside a NaN. */
    SOURCE(static REAL __troika_larger_part$(_Complex REAL z) {
        REAL x = @fabs(__real__ z), y = @fabs(__imag__ z);
        return (x > y) | (x > MOST) ? x : y;
    }),
    SOURCE(static _Complex REAL __troika_cproj$(_Complex REAL z) {
        return __troika_larger_part$(z) > MOST ? __builtin_complex(@inf(), @copysign(0, __imag__ z)) : z;
    }),

    /* ---- Products and quotients ---- */

    /* The next few have no branches, so that they take little room in a loop that never needs them. */
    SOURCE(static int __troika_is_infinite$(_Complex REAL z) {
        return (@fabs(__real__ z) > MOST) | (@fabs(__imag__ z) > MOST);
    }),

    /* An infinite number becomes its direction, in zeroes and ones. NaNs become zeroes. */
    SOURCE(static _Complex REAL __troika_tamed$(_Complex REAL z) {
        REAL x = __real__ z, y = __imag__ z;
        int is_finite = !__troika_is_infinite$(z);
        return __builtin_complex(x > MOST ? 1 : x < -MOST ? -1 : is_finite & (x == x) ? x : 0,
                                 y > MOST ? 1 : y < -MOST ? -1 : is_finite & (y == y) ? y : 0);
    }),
    SOURCE(static _Complex REAL __troika_direction_of_product$(_Complex REAL z, _Complex REAL w) {
        z = __troika_tamed$(z), w = __troika_tamed$(w);
        REAL a = __real__ z, b = __imag__ z, c = __real__ w, d = __imag__ w;
        return __builtin_complex(a * c - b * d, a * d + b * c);
    }),

    /* For a product that has come out as two NaNs (G.5.1). */
    SOURCE(static _Complex REAL __troika_special_product$(_Complex REAL z, _Complex REAL w) {
        _Complex REAL way = __troika_direction_of_product$(z, w);
        int is_infinite = __troika_is_infinite$(z) | __troika_is_infinite$(w) | __troika_is_infinite$(way);
        return (is_infinite ? @inf() : @nan("")) * way;
    }),

    /* A power of two that moves a number away from the ends of the range. */
    SOURCE(static REAL __troika_safe_scale$(_Complex REAL z) {
        REAL size = __troika_larger_part$(z);
        return size > MOST / 4 ? (REAL)0.25 : size < LEAST * (REAL)0x1p40 ? (REAL)0x1p64 : 1;
    }),

    /* Smith's method, which squares nothing. */
    SOURCE(static _Complex REAL __troika_finite_quotient$(_Complex REAL z, _Complex REAL w) {
        REAL a = __real__ z, b = __imag__ z, c = __real__ w, d = __imag__ w;
        int is_steep = @fabs(c) < @fabs(d);
        REAL large = is_steep ? d : c, small = is_steep ? c : d, p = is_steep ? b : a, q = is_steep ? a : b;
        REAL ratio = small / large, divisor = small * ratio + large, imaginary = (q - p * ratio) / divisor;
        return __builtin_complex((q * ratio + p) / divisor, is_steep ? 0 - imaginary : imaginary);
    }),
    SOURCE(static _Complex REAL __troika_special_quotient$(_Complex REAL z, _Complex REAL w) {
        REAL above = __troika_safe_scale$(z), below = __troika_safe_scale$(w);
        _Complex REAL result = __troika_finite_quotient$(z * above, w * below) * (below / above);
        if ((__real__ result == __real__ result) | (__imag__ result == __imag__ result)) return result;
        if (w == 0) return @copysign(@inf(), __real__ w) * z;
        int vanishes = (z - z == 0) & __troika_is_infinite$(w), is_infinite = (w - w == 0) & __troika_is_infinite$(z);
        return (vanishes ? 0 : is_infinite ? @inf() : @nan("")) * __troika_direction_of_product$(z / 2, ~w);
    }),
    SOURCE(static _Complex REAL __troika_quotient$(_Complex REAL z, _Complex REAL w) {
        REAL above = @fabs(__real__ z) + @fabs(__imag__ z), below = @fabs(__real__ w) + @fabs(__imag__ w);
        _Complex REAL result = __troika_finite_quotient$(z, w);
        if (!((above + below <= MOST) & (below >= 4 * LEAST) & ((above >= 4 * LEAST) | (above == 0))))
            result = __troika_special_quotient$(z, w);
        return result;
    }),

    /* ---- Exponentials ---- */

    /* growth * wave, where growth is exp(x), sinh(x) or cosh(x), and for a large x is `share` times
     * exp(|x|). It may have overflowed though the product does not. A zero that is exact beats a NaN. */
    SOURCE(static REAL __troika_grown$(REAL growth, REAL x, REAL share, REAL wave) {
        if (@fabs(growth * wave) <= MOST) return growth * wave;
        if (wave == 0 || (growth == 0 && (x == 0 || x < -MOST)))
            return @copysign(0, growth == growth ? growth : 1) * @copysign(1, wave);
        if (!(@fabs(growth) > MOST)) return growth * wave;
        REAL root = @exp(@fabs(x) / 4);
        return wave * @copysign(share * root, growth) * root * root * root;
    }),

    /* Where the size is infinite the angle need not be known. glibc then makes the real part positive. */
    SOURCE(static REAL __troika_cosine_at$(REAL x, REAL y, REAL otherwise) {
        return @fabs(x) > MOST && !(@fabs(y) <= MOST) ? otherwise : @cos(y);
    }),
    SOURCE(static _Complex REAL __troika_cexp$(_Complex REAL z) {
        REAL x = __real__ z, y = __imag__ z, size = @exp(x);
        return __builtin_complex(__troika_grown$(size, x, 1, __troika_cosine_at$(x, y, 1)),
                                 __troika_grown$(size, x, 1, @sin(y)));
    }),
    SOURCE(static _Complex REAL __troika_csinh$(_Complex REAL z) {
        REAL x = __real__ z, y = __imag__ z;
        return __builtin_complex(__troika_grown$(@sinh(x), x, 0.5, __troika_cosine_at$(x, y, @copysign(1, x))),
                                 __troika_grown$(@cosh(x), x, 0.5, @sin(y)));
    }),
    SOURCE(static _Complex REAL __troika_ccosh$(_Complex REAL z) {
        REAL x = __real__ z, y = __imag__ z;
        return __builtin_complex(__troika_grown$(@cosh(x), x, 0.5, __troika_cosine_at$(x, y, 1)),
                                 __troika_grown$(@sinh(x), x, 0.5, @sin(y)));
    }),

    /* Beyond 24 the real part is 1 in every type, and the square of sinh soon overflows. */
    SOURCE(static _Complex REAL __troika_ctanh$(_Complex REAL z) {
        REAL x = __real__ z, y = __imag__ z, cosine = @cos(y), wave = @sin(y) * cosine;
        if (@fabs(x) > 24) {
            REAL decay = @exp(-@fabs(x));
            if (wave != wave && @fabs(x) <= MOST) return __builtin_complex(wave, wave);
            return __builtin_complex(@copysign(1, x), wave == wave ? 4 * wave * decay * decay : @copysign(0, y));
        }
        REAL odd = @sinh(x), divisor = odd * odd + cosine * cosine;
        return __builtin_complex(x == 0 ? x : odd * @cosh(x) / divisor, y == 0 ? y : wave / divisor);
    }),

    /* ---- Logarithms and roots ---- */

    /* x * x + y * y - 1, with the digits that the squares lose, since near the unit circle no others
     * are left. */
    SOURCE(static REAL __troika_beyond_circle$(REAL x, REAL y) {
        REAL xx = @fma(x, x, 0), yy = @fma(y, y, 0);
        return xx - 1 + yy + (@fma(x, x, -xx) + @fma(y, y, -yy));
    }),
    SOURCE(static REAL __troika_log_of_size$(_Complex REAL z) {
        REAL x = @fabs(__real__ z), y = @fabs(__imag__ z);
        REAL large = __troika_larger_part$(z), small = x > y ? y : x, ratio = small / large;
        if (x + y == 0 || large > MOST) return @log(large);
        int is_near_one = large > (REAL)0.5 && large < 2;
        return @log(is_near_one ? 1 : large) +
               @log1p(is_near_one ? __troika_beyond_circle$(large, small) : ratio * ratio) / 2;
    }),
    SOURCE(static _Complex REAL __troika_clog$(_Complex REAL z) {
        return __builtin_complex(__troika_log_of_size$(z), __troika_carg$(z));
    }),
    SOURCE(static _Complex REAL __troika_cpow$(_Complex REAL z, _Complex REAL w) {
        return w == 0 ? w + 1 : __troika_cexp$(w * __troika_clog$(z));
    }),
    SOURCE(static _Complex REAL __troika_csqrt$(_Complex REAL z) {
        REAL x = __real__ z, y = __imag__ z, scale = __troika_safe_scale$(z);
        if (@fabs(y) > MOST) return __builtin_complex(@inf(), y);
        REAL large = @sqrt((__troika_cabs$(z * scale) + @fabs(x * scale)) / 2);
        large *= scale < 1 ? 2 : scale > 1 ? (REAL)0x1p-32 : 1;
        REAL small = large == 0 ? 0 : @fabs(y) / (2 * large);
        return __builtin_complex(x < 0 ? small : large, @copysign(x < 0 ? large : small, y));
    }),

    /* Kahan's formulas, in which nothing cancels. Beyond 2^40, 1 is nothing beside z * z. */
    SOURCE(static _Complex REAL __troika_arc$(_Complex REAL z, int is_cosine) {
        REAL x = __real__ z, y = __imag__ z, angle, size;
        if (__troika_larger_part$(z) > (REAL)0x1p40 || (x == 0 && y != y)) {
            REAL height = x == 0 ? 1 : @fabs(y);
            angle = @atan2(is_cosine ? height : x, is_cosine ? x : height);
            size = __troika_log_of_size$(z) + (REAL)0.693147180559945309417L;
        } else {
            _Complex REAL s = __troika_csqrt$(__builtin_complex(1 - x, -y));
            _Complex REAL t = __troika_csqrt$(__builtin_complex(1 + x, y));
            angle = is_cosine ? 2 * @atan2(__real__ s, __real__ t)
                              : @atan2(x, __real__ s * __real__ t - __imag__ s * __imag__ t);
            size = @asinh(__real__ s * __imag__ t - __imag__ s * __real__ t);
        }
        return __builtin_complex(angle, @copysign(size, is_cosine ? -y : y));
    }),
    SOURCE(static _Complex REAL __troika_casin$(_Complex REAL z) { return __troika_arc$(z, 0); }),
    SOURCE(static _Complex REAL __troika_cacos$(_Complex REAL z) { return __troika_arc$(z, 1); }),
    SOURCE(static _Complex REAL __troika_cacosh$(_Complex REAL z) {
        _Complex REAL w = __troika_cacos$(z);
        return __builtin_complex(@fabs(__imag__ w), @copysign(__real__ w, __imag__ z));
    }),
    SOURCE(static _Complex REAL __troika_catanh$(_Complex REAL z) {
        REAL x = @fabs(__real__ z), y = __imag__ z, large = __troika_larger_part$(z), size, angle;
        if (large > (REAL)0x1p40) {
            REAL half = @hypot(x / 2, y / 2);
            size = large > MOST ? 0 : x / 4 / half / half;
            angle = large > MOST && y == y ? 0 : @fabs(y) / 4 / half / half;
            angle = @copysign((REAL)1.57079632679489661923L - angle, y);
        } else {
            REAL square = (1 - x) * (1 - x) + y * y;
            size = x == 0 ? 0 : square < 4 * LEAST ? (@log(2) - @log(@fabs(y))) / 2 : @log1p(4 * x / square) / 4;
            angle = @atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
        }
        return __builtin_complex(@copysign(size, __real__ z), angle);
    }),

    /* ---- The same, with the axes exchanged ---- */

    SOURCE(static _Complex REAL __troika_swapped$(_Complex REAL z) { return __builtin_complex(__imag__ z, __real__ z); }),
    SOURCE(static _Complex REAL __troika_ccos$(_Complex REAL z) { return __troika_ccosh$(__troika_swapped$(~z)); }),
    SOURCE(static _Complex REAL __troika_csin$(_Complex REAL z) { return __troika_swapped$(__troika_csinh$(__troika_swapped$(z))); }),
    SOURCE(static _Complex REAL __troika_ctan$(_Complex REAL z) { return __troika_swapped$(__troika_ctanh$(__troika_swapped$(z))); }),
    SOURCE(static _Complex REAL __troika_catan$(_Complex REAL z) { return __troika_swapped$(__troika_catanh$(__troika_swapped$(z))); }),
    SOURCE(static _Complex REAL __troika_casinh$(_Complex REAL z) { return __troika_swapped$(__troika_casin$(__troika_swapped$(z))); }),
    NULL
};
// clang-format on
