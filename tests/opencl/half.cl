/* cl_khr_fp16. */
#include "expect.cl"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

TEST(arithmetic)
{
    half one = 1 + zero, large = 2048 + zero;
    EXPECT(large + one == large && one + HALF_EPSILON > one && isinf(HALF_MAX * (one + one)));
    EXPECT(as_ushort(one / 3) == 0x3555 && sizeof(half3) == 8);
    SAME((half4)(1, 2, 3, 4) * one > 2.0h, (short4)(0, 0, -1, -1));
}

TEST(functions)
{
    half one = 1 + zero, whole;
    half2 wholes;
    SAME(sqrt((half2)(4, 9) * one), (half2)(2, 3));
    SAME(isnan((half2)(nan((ushort)1), one)), (short2)(-1, 0));
    SAME(nextafter((half2)(one, 0), (half2)(2, -1)), (half2)(one + HALF_EPSILON, -0x1p-24h));
    SAME(normalize((half2)(0, 5) * one), (half2)(0, 1));
    SAME(select((half2)(1), (half2)(2), (short2)(-1, zero)), (half2)(2, 1));
    SAME(modf((half2)(1.5h, -2.25h) * one, &wholes), (half2)(0.5h, -0.25h));
    SAME(wholes, (half2)(1, -2));
    EXPECT(fract(-0x1p-20h * one, &whole) < 1 && whole == -1 && !isnormal(0x1p-15h * one));
    EXPECT(dot((half2)(2, 3), (half2)(one)) == 5 && fma(one * 3, 683.0h, 0x1p-24h) == 2050);
}

TEST(conversions)
{
    int odd = 2049 + zero;
    EXPECT(convert_half(odd) == 2048 && convert_half_rtp(odd) == 2050);
    EXPECT(convert_half_rtz(odd * 1000) == HALF_MAX && convert_half_rtp(-1000L * odd) == -HALF_MAX);
    SAME(convert_char2_sat_rte((half2)(odd, 2.5h)), (char2)(127, 2));
    half row[4] = {0, 1, 2, 3};
    SAME(vload2(1 + zero, row), (half2)(2, 3));
    vstore_half_rtn(-0.1f, zero, row);
    EXPECT(as_ushort(row[0]) == 0xae67);
}
