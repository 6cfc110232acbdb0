/* What OpenCL C prescribes at NaN, infinity, signed zero and the ends of each range. */
#include "expect.cl"

#define BITS(a, b) EXPECT(as_uint(a) == as_uint(b))

TEST(division)
{
    int none = zero, least = INT_MIN + zero;
    int4 sums = (int4)(8, 8, 9, 8), counts = (int4)(2, none, 4, none);
    SAME((sums / counts).xz, (int2)(4, 2));
    SAME((sums % counts).xz, (int2)(0, 1));
    long2 wide = (long2)(LONG_MIN, 7) / (long2)(none - 1);
    char2 narrow = (char2)(-128, 7) / (char2)(none - 1);
    EXPECT(wide.y == -7 && narrow.y == -7);

    /* These values are unspecified, but the kernel goes on, and all devices agree. */
    EXPECT(7 / none == -1 && 7u % none == UINT_MAX && 7ul / none == ULONG_MAX);
    EXPECT(least / (none - 1) == least && least % (none - 1) == 0 && wide.x == LONG_MIN);
}

TEST(saturation)
{
    float nan = NAN + zero, huge = 1e30f + zero;
    EXPECT(convert_int_sat(nan) == 0 && convert_long_sat(nan) == 0 && convert_uchar_sat(nan) == 0);
    EXPECT(convert_int_sat((double)nan) == 0 && convert_ulong_sat((double)nan) == 0);
    EXPECT(convert_char_sat(huge) == CHAR_MAX && convert_short_sat(-huge) == SHRT_MIN);
    EXPECT(convert_ulong_sat(huge) == ULONG_MAX && convert_ushort_sat(-huge) == 0);
    EXPECT(convert_float_rtz(1e300 + zero) == FLT_MAX && convert_float_rtp(1e-300 + zero) > 0);
}

TEST(clamps)
{
    float nan = NAN + zero;
    EXPECT(clamp(nan, 0.0f, 1.0f) == 0 && clamp((double)nan, -2.0, 1.0) == -2);
    SAME(clamp((float4)(nan, INFINITY, -INFINITY, 0.5f), 0.0f, 1.0f), (float4)(0, 1, 0, 0.5f));
    EXPECT(clamp(2.0f, nan, 1.0f) == 1 && clamp(-2.0f, 0.0f, nan) == 0 && sign(nan) == 0);
}

TEST(directions)
{
    float one = 1 + zero;
    SAME(normalize((float2)(INFINITY, 2) * one), (float2)(1, 0));
    SAME(normalize((double3)(3, -INFINITY, 2) * one), (double3)(0, -1, 0));
    SAME(normalize((float4)(INFINITY) * one), (float4)(0.5f));
    SAME(normalize((float4)(FLT_MAX) * one), (float4)(0.5f));
    SAME(normalize((float4)(FLT_MIN) * one), (float4)(0.5f));
    SAME(normalize((float2)(zero)), (float2)(0));
    EXPECT(all(isnan(normalize((float3)(NAN, 0, 0) * one))) && normalize(-FLT_MAX * one) == -1);
    NEAR(length((float2)(3e30f, 4e30f) * one) / 5e30f, 1);
}

TEST(parts)
{
    float one = 1 + zero, whole;
    int low;
    EXPECT(remquo(1001 * one, -10.0f, &low) == 1 && low == -100);
    EXPECT(remquo(-259.75 * one, 2.0, &low) == 0.25 && low == -2);
    EXPECT(isnan(remquo(INFINITY * one, one, &low)) && low == 0);
    BITS(fract(-INFINITY * one, &whole), -0.0f);
    BITS(NAN, 0x7fc00000);
    BITS(sinpi(-3 * one), -0.0f);
    BITS(cospi(2.5f * one), 0.0f);
    BITS(tanpi(one), -0.0f);
    EXPECT(rootn(-0.0f * one, -3) == -INFINITY && isnan(rootn(-one, 2)) && pown(NAN * one, 0) == 1);
    EXPECT(fabs(rootn(0x1p-1071 * one, 3) / 0x1p-357 - 1) < 1e-15);
}
