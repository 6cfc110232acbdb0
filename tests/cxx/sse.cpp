// The SSE and SSE2 intrinsics give on a device what the processor gives.
#include "../openmp/expect.h"

#ifdef __SSE2__
#include <cmath>
#include <cstring>
#include <emmintrin.h>

enum { MOST_RESULTS = 160 };

union Lanes {
    __m128 ps;
    __m128d pd;
    __m128i si;
};

struct Results {
    Lanes values[MOST_RESULTS];
    int lines[MOST_RESULTS], count;
    void add(int line, __m128i value)
    {
        lines[count] = line;
        values[count++].si = value;
    }
    void add(int line, __m128 value)
    {
        add(line, _mm_castps_si128(value));
    }
    void add(int line, __m128d value)
    {
        add(line, _mm_castpd_si128(value));
    }
    void add(int line, int value)
    {
        add(line, _mm_set1_epi32(value));
    }
};

#define ADD(value) r.add(__LINE__, value)
#define PACKED(stem) ADD(_mm_##stem##_ps(a, b)), ADD(_mm_##stem##_pd(c, d))
#define FLOATS(stem) PACKED(stem), ADD(_mm_##stem##_ss(a, b)), ADD(_mm_##stem##_sd(c, d))

static void comparisons(Results &r, __m128 a, __m128 b, __m128d c, __m128d d)
{
    FLOATS(cmpeq), FLOATS(cmplt), FLOATS(cmple), FLOATS(cmpgt), FLOATS(cmpge), FLOATS(cmpneq);
    FLOATS(cmpnlt), FLOATS(cmpnle), FLOATS(cmpngt), FLOATS(cmpnge), FLOATS(cmpord),
        FLOATS(cmpunord);
    ADD(_mm_cvttps_epi32(a)), ADD(_mm_cvtps_epi32(b)), ADD(_mm_cvttpd_epi32(c)),
        ADD(_mm_cvtpd_epi32(d));
}

static void floats(Results &r, __m128 a, __m128 b, __m128d c, __m128d d, const double *memory)
{
    FLOATS(add), FLOATS(sub), FLOATS(mul), FLOATS(div), FLOATS(min), FLOATS(max);
    PACKED(and), PACKED(or), PACKED(xor), PACKED(andnot), PACKED(unpacklo), PACKED(unpackhi);
    ADD(_mm_sqrt_ps(b)), ADD(_mm_sqrt_ss(b)), ADD(_mm_sqrt_pd(d)), ADD(_mm_sqrt_sd(c, d));
    ADD(_mm_move_ss(a, b)), ADD(_mm_move_sd(c, d)), ADD(_mm_movehl_ps(a, b)),
        ADD(_mm_movelh_ps(a, b));
    ADD(_mm_shuffle_ps(a, b, 0x9c)), ADD(_mm_shuffle_pd(c, d, 1));
    ADD(_mm_loadl_pd(c, memory)), ADD(_mm_loadh_pd(c, memory));
    ADD(_mm_loadl_pi(a, (const __m64 *)memory)), ADD(_mm_loadh_pi(a, (const __m64 *)memory));
    ADD(_mm_movemask_ps(a)), ADD(_mm_movemask_pd(c)), ADD(_mm_cvtps_pd(a)), ADD(_mm_cvtpd_ps(c));
    __m128 third = a + b, fourth = a - b;
    _MM_TRANSPOSE4_PS(a, b, third, fourth);
    ADD(a), ADD(b), ADD(third), ADD(fourth);
}

static void integers(Results &r, __m128i a, __m128i b, int count)
{
    ADD(_mm_slli_epi16(a, 3)), ADD(_mm_slli_epi32(a, count)), ADD(_mm_slli_epi64(a, count));
    ADD(_mm_srli_epi16(a, 3)), ADD(_mm_srli_epi32(a, 5)), ADD(_mm_srli_epi64(a, count));
    ADD(_mm_srai_epi16(a, 3)), ADD(_mm_srai_epi32(a, count));
    ADD(_mm_slli_si128(a, 3)), ADD(_mm_srli_si128(a, 5)), ADD(_mm_shuffle_epi32(a, 0x4b));
    ADD(_mm_unpacklo_epi8(a, b)), ADD(_mm_unpackhi_epi16(a, b)), ADD(_mm_unpackhi_epi64(a, b));
    ADD(_mm_min_epi16(a, b)), ADD(_mm_max_epu8(a, b)), ADD(_mm_mul_epu32(a, b));
    ADD(_mm_andnot_si128(a, b)), ADD(_mm_movemask_epi8(a)), ADD(_mm_cvtsi128_si32(a));
    ADD(_mm_cvtepi32_ps(a)), ADD(_mm_cvtepi32_pd(a));
}

static void all(Results &r, const Lanes *in, const double *memory, int count)
{
    comparisons(r, in[6].ps, in[1].ps, in[7].pd, in[3].pd);
    floats(r, in[0].ps, in[1].ps, in[2].pd, in[3].pd, memory);
    integers(r, in[4].si, in[5].si, count);
}

int main()
{
    Lanes in[8];
    in[0].ps = _mm_setr_ps(-1.5F, 6.25F, -7, 3), in[1].ps = _mm_setr_ps(4, 6.25F, 0.25F, 16);
    in[2].pd = _mm_setr_pd(-3.5, 9), in[3].pd = _mm_setr_pd(0.25, 4);
    in[4].si = _mm_setr_epi32(-123456789, 987654321, -5, 77);
    in[5].si = _mm_setr_epi32(0x7f80ff01, -2, -1000, 31);
    in[6].ps = _mm_setr_ps(-1.5F, 6.25F, NAN, 3e9F), in[7].pd = _mm_setr_pd(7.75, NAN);
    double memory[1] = {1.25};
    int count = 37;
    static Results got, wanted;
#pragma omp target map(got)
    all(got, in, memory, count);
    all(wanted, in, memory, count);
    EXPECT(got.count, wanted.count);
    for (int i = 0; i < wanted.count; i++)
        expect_equal(!memcmp(&got.values[i], &wanted.values[i], sizeof(Lanes)), true, "equality",
                     wanted.lines[i]);
    return failures;
}
#else
int main()
{
    return failures;
}
#endif
