/* 16-bit floats as a region's arguments, in reductions and in atomics. Each type is tested if the
 * host compiler has it. */
#include "expect.h"

enum { N = 200 };

#define PRAGMA(text) _Pragma(#text)

/* The values are small whole numbers, which both types hold exactly in any order of summing. */
// clang-format off
#define DEFINE_TEST(name, Narrow)                                                         \
    static void name(void)                                                                \
    {                                                                                     \
        Narrow x[N], sum = 1, most = -1, count = 0, scale = 2;                            \
        struct {                                                                          \
            char tag;                                                                     \
            Narrow shift;                                                                 \
        } given = {'a', 3};                                                               \
        for (int i = 0; i < N; i++) x[i] = (float)(i % 3);                                \
        PRAGMA(omp target teams distribute parallel for map(x, count) firstprivate(given) \
                   reduction(+ : sum) reduction(max : most))                              \
        for (int i = 0; i < N; i++) {                                                     \
            sum += x[i];                                                                  \
            x[i] = x[i] * scale - given.shift;                                            \
            most = x[i] > most ? x[i] : most;                                             \
            PRAGMA(omp atomic) count += 1;                                                \
        }                                                                                 \
        EXPECT(sum, N);                                                                   \
        EXPECT(most, 1);                                                                  \
        EXPECT(count, N);                                                                 \
        EXPECT(x[N - 1], -1);                                                             \
    }
// clang-format on

DEFINE_TEST(with_half, _Float16)

/* gcc has __bf16 from version 13. clang needs the libgcc of that version, or --rtlib=compiler-rt,
 * so there the macro is left to the command line. */
#ifdef __BFLT16_MAX__
#define HAS_BFLOAT16
#endif
#ifdef HAS_BFLOAT16
DEFINE_TEST(with_bfloat16, __bf16)
#endif

/* A sum that rounds at every step must not alarm the check, whatever its order. */
static void rounded_sum(void)
{
    _Float16 x[N], sum = 0;
    for (int i = 0; i < N; i++) x[i] = 1 / (i + 1.0);
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < N; i++) sum += x[i];
    EXPECT(sum > 5.7 && sum < 6, 1);
}

int main(void)
{
    with_half();
    rounded_sum();
#ifdef HAS_BFLOAT16
    with_bfloat16();
#endif
#ifdef __clang__ /* for gcc it is a type of Arm only */
    __fp16 stored[2] = {1.5F, 0};
#pragma omp target map(stored)
    stored[1] = stored[0] * 3;
    EXPECT(stored[1], 4.5);
#endif
    return failures;
}
