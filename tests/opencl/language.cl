/* OpenCL C. */
#include "expect.cl"

TEST(geometry)
{
    EXPECT(get_work_dim() == 2 && get_global_offset(0) == 100 && get_global_size(0) == 16);
    EXPECT(get_global_id(0) == 100 + get_group_id(0) * 8 + get_local_id(0));
    EXPECT(get_num_groups(0) == 2 && get_local_size(1 + zero) == 2 && SEVEN == 7);
    EXPECT(get_global_size(2) == 1 && get_global_id(7 + zero) == 0);
}

float4 twice(float4 v)
{
    return v * 2;
}

TEST(vectors)
{
    float4 v = (float4)(1, 2, 3, 4) + zero;
    SAME(v.wzyx, (float4)(4, 3, 2, 1));
    SAME(twice(v).hi, (float2)(6, 8));
    SAME(((float8)(v, v.even, 0, 9)).s457, (float3)(1, 3, 9));
    v.xz = v.yw;
    v.lo.y++;
    SAME(v, (float4)(2, 3, 4, 4));
    SAME(v > 3, (int4)(0, 0, -1, -1));
    SAME(v > 3 ? v : -v, (float4)(-2, -3, 4, 4));
    int3 three[2] = {(int3)(zero), (int3)(1, 2, 3)};
    EXPECT(sizeof three == 32 && vec_step(int3) == 4 && three[1 + zero].z == 3);
    SAME(three[1] << 33, (int3)(2, 4, 6));
    SAME(!three[0] && three[1], (int3)(-1));
    SAME(shuffle(v, (uint2)(3, 4 + zero)), (float2)(4, 2));
    SAME((uchar2)(200, 1) + (uchar2)(100 + zero), (uchar2)(44, 101));
}

TEST(conversions)
{
    float x = 2.5f + zero;
    EXPECT(convert_int(x) == 2 && convert_int_rte(x) == 2 && convert_int_rtp(x) == 3);
    EXPECT(convert_int_rtn(-x) == -3 && convert_int_sat(x * 1e20f) == INT_MAX);
    EXPECT(convert_uint_sat(NAN + x) == 0);
    SAME(convert_uchar2_sat((int2)(-5, 300) + zero), (uchar2)(0, 255));
    EXPECT(convert_float_rtz(16777219 + zero) == 16777218.0f);
    EXPECT(convert_float_rtp(16777217 + zero) == 16777218.0f);
    EXPECT(as_uint(x) == 0x40200000);
    SAME(as_uchar4(0x04030201 + zero), (uchar4)(1, 2, 3, 4));
    ushort bits[2];
    vstore_half2((float2)(x, 1e9f), 0, (half *)bits);
    EXPECT(bits[0] == 0x4100 && bits[1] == 0x7c00 && vload_half(0, (half *)bits) == x);
    int row[7] = {0, 1, 2, 3, 4, 5, 6};
    vstore2(vload3(1, row).zy, zero, row);
    EXPECT(row[0] == 5 && row[1] == 4);
}

TEST(integers)
{
    int big = INT_MAX - zero;
    EXPECT(add_sat(big, 5) == big && sub_sat(3u, 4u + zero) == 0 && hadd(big, big) == big);
    EXPECT(mul_hi(big, 4) == 1 && mul_hi(~0ul, 16ul + zero) == 15 && mad_sat(big, 2, 0) == big);
    EXPECT(abs(-big - 1) == 0x80000000u && abs_diff(-big, big) == 0xfffffffeu);
    EXPECT(clz((uchar)(1 + zero)) == 7 && clz(zero) == 32 && popcount(big) == 31);
    EXPECT(rotate(0x80000001u, 1u + zero) == 3 && upsample((char)-1, (uchar)zero) == -256);
    EXPECT(mad24(3, 4 + zero, 5) == 17 && bitselect(0xf0, 0x0f, 0x3c + zero) == 0xcc);
    SAME(clamp((int2)(-4, 9), zero, 5), (int2)(0, 5));
}

TEST(reals)
{
    float one = 1 + zero, whole;
    double precise = one;
    NEAR(sinpi(one / 6), 0.5f);
    NEAR(rootn(8 * one, 3), 2);
    NEAR(pown(-2 * one, 3), -8);
    NEAR(native_exp(one), M_E_F);
    NEAR(length((float3)(2, 3, 6) * one), 7);
    NEAR(smoothstep(0.0f, 2.0f, one), 0.5f);
    NEAR(degrees(atan2(one, one)) / 45, 1);
    EXPECT(fract(-1.25f * one, &whole) == 0.75f && whole == -2);
    EXPECT(fabs(sqrt(2 * precise) - M_SQRT2) < 1e-15);
    SAME(cross((float3)(one, 0, 0), (float3)(0, 1, 0)), (float3)(0, 0, 1));
    SAME(isnan((float2)(NAN, one)), (int2)(-1, 0));
    EXPECT(isinf(INFINITY * one) == 1 && fmin(NAN, one) == 1);
}

/* Items that write different lanes of one vector do not race. */
TEST(lanes)
{
    local int4 shared[2];
    local int3 three;
    int me = get_local_id(1) * 8 + get_local_id(0);
    if (me == 0) shared[0].x = 1, shared[1].wz = (int2)(8, 7), three = (int3)(1, 2, 3);
    if (me == 1) shared[0].yw = (int2)(2, 4), shared[1][zero] = 5, ((local int *)&three)[3] = 9;
    if (me == 2) shared[0].z = 3, shared[1].y = 6;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 3) shared[0].x = 0;
    SAME(shared[0].yzw, (int3)(2, 3, 4));
    SAME(shared[1], (int4)(5, 6, 7, 8));
    EXPECT(three.z == 3 && ((local int *)&three)[3] == 9);
}

/* The built-in functions do not call a program's own function of the same name. */
__attribute__((overloadable)) double trunc(double x)
{
    return 43;
}

TEST(overloads)
{
    double whole, x = 2.5 + zero;
    EXPECT(trunc(x) == 43 && modf(x, &whole) == 0.5 && whole == 2);
}

constant int primes[] = {2, 3, 5, 7};

TEST(memories)
{
    local int values[16], count;
    int me = get_local_id(1) * 8 + get_local_id(0);
    values[me] = primes[me % 4];
    if (me == 0) count = 0;
    for (int apart = 8; apart; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < apart) values[me] += values[me + apart];
    }
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    EXPECT(values[0] == 68 && count == 16);

    global int *mine = out + 16 + 16 * get_group_id(0);
    event_t copied = async_work_group_copy(mine, values, 16, 0);
    wait_group_events(1, &copied);
    EXPECT(mine[0] == 68 && mine[15] == 7);
}
