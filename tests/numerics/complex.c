/* Complex functions, products and quotients agree with the C library at ordinary, extreme and
 * special values. The host multiplies and divides in long double, where nothing overflows. */
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(X, f) \
    X(cexp##f(z))  X(clog##f(z))  X(csqrt##f(z))  X(cproj##f(z)) \
    X(csin##f(z))  X(ccos##f(z))  X(ctan##f(z))   X(csinh##f(z))  X(ccosh##f(z))  X(ctanh##f(z)) \
    X(casin##f(z)) X(cacos##f(z)) X(catan##f(z))  X(casinh##f(z)) X(cacosh##f(z)) X(catanh##f(z))
#define OPERATORS(X, f) X(z * w) X(z / w) X(__real__ z / w)
// clang-format on

#define STORE(value) got[i][n++] = value;
#define COMPARE(value) \
    compare(#value, z, w, got[i][n++], (__typeof__(**got))(value), epsilon, least);

enum { PARTS = 23, NUMBERS = PARTS * PARTS, MOST_RESULTS = 16, SECOND_OPERANDS_APART = 17 };

static int failures;

/* C leaves some signs open where the argument is not finite. */
static int part_agrees(double got, double wanted, double tolerance, int minds_sign)
{
    if (isnan(wanted) || isnan(got)) return isnan(wanted) && isnan(got);
    if (!minds_sign) got = fabs(got), wanted = fabs(wanted);
    if (got == wanted) return !signbit(got) == !signbit(wanted);
    return fabs(got - wanted) <= tolerance;
}

static double finite_size(double x)
{
    return isfinite(x) ? fabs(x) : 0;
}

static void compare(const char *what, double complex z, double complex w, double complex got,
                    double complex wanted, double epsilon, double least)
{
    double size = fmax(fmax(finite_size(creal(wanted)), finite_size(cimag(wanted))), least);
    int is_operator = strchr(what, ' ') != NULL;
    int minds_sign = !is_operator && !isnan(creal(z)) && !isnan(cimag(z)) &&
                     !isnan(creal(wanted)) && !isnan(cimag(wanted)) &&
                     !(isinf(creal(z)) && isinf(cimag(z)));
    if (part_agrees(creal(got), creal(wanted), 8 * epsilon * size, minds_sign) &&
        part_agrees(cimag(got), cimag(wanted), 8 * epsilon * size, minds_sign))
        return;
    if (is_operator && isinf(cabs(got)) && isinf(cabs(wanted))) return; /* all infinities are one */
    failures++;
    printf("%s for (%g, %g) and (%g, %g) is (%.9g, %.9g), not (%.9g, %.9g)\n", what, creal(z),
           cimag(z), creal(w), cimag(w), creal(got), cimag(got), creal(wanted), cimag(wanted));
}

#define DEFINE_CHECK(T, f, LIMIT, EDGE)                                                           \
    static void check_##T(void)                                                                   \
    {                                                                                             \
        const T parts[PARTS] = {0,                                                                \
                                -0.0,                                                             \
                                1,                                                                \
                                -1,                                                               \
                                0.5,                                                              \
                                -0.6,                                                             \
                                0.8,                                                              \
                                1.5,                                                              \
                                -3,                                                               \
                                30,                                                               \
                                -100,                                                             \
                                EDGE,                                                             \
                                -EDGE,                                                            \
                                1e-10,                                                            \
                                1e13,                                                             \
                                LIMIT##_MAX,                                                      \
                                -LIMIT##_MAX / 4,                                                 \
                                LIMIT##_MIN,                                                      \
                                -LIMIT##_MIN / 64,                                                \
                                INFINITY,                                                         \
                                -INFINITY,                                                        \
                                NAN,                                                              \
                                1.5707963};                                                       \
        static T complex numbers[NUMBERS], got[NUMBERS][MOST_RESULTS];                            \
        double epsilon = LIMIT##_EPSILON, least = LIMIT##_MIN;                                    \
        for (int i = 0; i < NUMBERS; i++)                                                         \
            numbers[i] = __builtin_complex(parts[i / PARTS], parts[i % PARTS]);                   \
        _Pragma("omp target teams distribute parallel for") for (int i = 0; i < NUMBERS; i++)     \
        {                                                                                         \
            T complex z = numbers[i];                                                             \
            int n = 0;                                                                            \
            FUNCTIONS(STORE, f)                                                                   \
        }                                                                                         \
        for (int i = 0, n = 0; i < NUMBERS; i++, n = 0) {                                         \
            T complex z = numbers[i], w = 0;                                                      \
            FUNCTIONS(COMPARE, f)                                                                 \
        }                                                                                         \
        for (int j = 0; j < NUMBERS; j += SECOND_OPERANDS_APART) {                                \
            T complex w = numbers[j];                                                             \
            _Pragma("omp target teams distribute parallel for") for (int i = 0; i < NUMBERS; i++) \
            {                                                                                     \
                T complex z = numbers[i];                                                         \
                int n = 0;                                                                        \
                OPERATORS(STORE, f)                                                               \
            }                                                                                     \
            for (int i = 0, n = 0; i < NUMBERS; i++, n = 0) {                                     \
                long double complex z = numbers[i], w = numbers[j];                               \
                if (z == z && w == w) {                                                           \
                    OPERATORS(COMPARE, f)                                                         \
                }                                                                                 \
            }                                                                                     \
        }                                                                                         \
    }

DEFINE_CHECK(float, f, FLT, 89.2)
DEFINE_CHECK(double, , DBL, 710.3)

int main(void)
{
    check_float();
    check_double();
    return failures != 0;
}
