/* clang, which compiles the regions, rejects each of gcc's extensions here. */
#include "../openmp/expect.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef int Four __attribute__((vector_size(16)));

#ifdef __clang__
#define REVERSED(v) __builtin_shufflevector(v, v, 3, 2, 1, 0)
#else
#define REVERSED(v) __builtin_shuffle(v, (Four){3, 2, 1, 0})
#endif
#if defined __clang__ && defined REACHED
#undef REVERSED
#define REVERSED(v) __builtin_shuffle(v, v)
#endif
static int last_of(Four v)
{
    return REVERSED(v)[0];
}

int main(void)
{
    int sum = 0, first = 0;
    Four four = {1, 2, 3, 4};
    switch (last_of(four)) {
    case 4: first = REVERSED(four)[1]; break;
    default: break;
    }
#ifndef __clang__
    int nested(int x)
    {
        return x + first;
    }
    EXPECT(nested(1), 4);
#endif
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 4; i++) {
        sum += i + first;
#ifdef REACHED
        sum += last_of((Four){i});
#endif
    }
    EXPECT(sum, 18);
    return failures;
}
