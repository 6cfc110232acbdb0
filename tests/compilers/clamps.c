/* Clamped integers give on every device what they give on the host. */
#include "../openmp/expect.h"
#include "clamp_forms.h"

enum { N = 700 };

#define DEFINE(name, ...)                                                                        \
    static int name(int x, int top)                                                              \
    {                                                                                            \
        int r = 0;                                                                               \
        __VA_ARGS__;                                                                             \
        return r;                                                                                \
    }                                                                                            \
    static int wrong_##name(const int *x, const int *top)                                        \
    {                                                                                            \
        int out[N], wrong = 0;                                                                   \
        _Pragma("omp target teams loop map(to: x[:N], top[:N]) map(from: out)") for (int i = 0;  \
                                                                                     i < N; i++) \
            out[i] = name(x[i], top[i]);                                                         \
        for (int i = 0; i < N; i++) wrong += out[i] != name(x[i], top[i]);                       \
        return wrong;                                                                            \
    }
CLAMP_FORMS(DEFINE)

int main(void)
{
    int x[N], top[N];
    for (int i = 0; i < N; i++) x[i] = i - 200, top[i] = i * 37 % 400 - 100;
#define TRY(name, ...) EXPECT(wrong_##name(x, top), 0);
    CLAMP_FORMS(TRY)
    return failures;
}
