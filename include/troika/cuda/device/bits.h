/* The intrinsics on integers, and the conversions between numbers. */
#pragma GCC system_header

typedef unsigned long long TroikaU64;

TROIKA_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
TROIKA_DEVICE int __popcll(TroikaU64 x) { return __builtin_popcountll(x); }
TROIKA_DEVICE int __clz(int x) { return __builtin_clz(x); } /* which the IR defines for 0 */
TROIKA_DEVICE int __clzll(long long x) { return __builtin_clzll(x); }
TROIKA_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
TROIKA_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }

TROIKA_DEVICE unsigned __brev(unsigned x)
{
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    return __builtin_bswap32((x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4);
}
TROIKA_DEVICE TroikaU64 __brevll(TroikaU64 x) { return (TroikaU64)__brev(x) << 32 | __brev(x >> 32); }

TROIKA_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned picks)
{
    TroikaU64 bytes = (TroikaU64)high << 32 | low;
    unsigned result = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) result |= (unsigned)(bytes >> 8 * (picks >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

TROIKA_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return ((TroikaU64)high << 32 | low) << (by < 32 ? by : 32) >> 32; }
TROIKA_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) { return ((TroikaU64)high << 32 | low) >> (by < 32 ? by : 32); }
TROIKA_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return __funnelshift_lc(low, high, by % 32); }
TROIKA_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return __funnelshift_rc(low, high, by % 32); }

TROIKA_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
TROIKA_DEVICE int __mul24(int a, int b) { return (unsigned)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8); }
TROIKA_DEVICE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
TROIKA_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return (TroikaU64)a * b >> 32; }
TROIKA_DEVICE TroikaU64 __umul64hi(TroikaU64 a, TroikaU64 b)
{
    TroikaU64 a0 = (unsigned)a, a1 = a >> 32, b0 = (unsigned)b, b1 = b >> 32;
    TroikaU64 middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (unsigned)middle) >> 32);
}
TROIKA_DEVICE long long __mul64hi(long long a, long long b) { return __umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0); }
TROIKA_DEVICE unsigned __sad(int a, int b, unsigned sum) { return sum + (a < b ? (unsigned)b - a : (unsigned)a - b); }
TROIKA_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a < b ? b - a : a - b); }
TROIKA_DEVICE int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
TROIKA_DEVICE int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
TROIKA_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return ((TroikaU64)a + b) >> 1; }
TROIKA_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return ((TroikaU64)a + b + 1) >> 1; }

#define TROIKA_DOT(Word, Byte, Bytes) \
    TROIKA_DEVICE Word __dp4a(Bytes a, Bytes b, Word sum) { return (unsigned)sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
    TROIKA_DEVICE Word __dp4a(Word a, Word b, Word sum) \
    { \
        return __dp4a(make_##Bytes(a, a >> 8, a >> 16, a >> 24), make_##Bytes(b, b >> 8, b >> 16, b >> 24), sum); \
    }
TROIKA_DOT(int, signed char, char4)
TROIKA_DOT(unsigned, unsigned char, uchar4)

/* ---- The same bits as another type ---- */

#define TROIKA_AS(name, From, To) TROIKA_DEVICE To name(From x) { return __troika_bits<To>(x); }
TROIKA_AS(__float_as_int, float, int)                  TROIKA_AS(__int_as_float, int, float)
TROIKA_AS(__float_as_uint, float, unsigned)            TROIKA_AS(__uint_as_float, unsigned, float)
TROIKA_AS(__double_as_longlong, double, long long)     TROIKA_AS(__longlong_as_double, long long, double)
TROIKA_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
TROIKA_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
TROIKA_DEVICE double __hiloint2double(int high, int low) { return __troika_bits<double>((TroikaU64)high << 32 | (unsigned)low); }

/* ---- To an integer, which saturates as every cast does; and back ---- */

#define TROIKA_CONVERSIONS(Real, name, Integer) \
    TROIKA_DEVICE Integer __##Real##2##name##_rn(Real x) { return rint(x); } \
    TROIKA_DEVICE Integer __##Real##2##name##_rz(Real x) { return x; } \
    TROIKA_DEVICE Integer __##Real##2##name##_ru(Real x) { return ceil(x); } \
    TROIKA_DEVICE Integer __##Real##2##name##_rd(Real x) { return floor(x); } \
    TROIKA_DEVICE Real __##name##2##Real##_rn(Integer x) { return x; }
TROIKA_CONVERSIONS(float, int, int)        TROIKA_CONVERSIONS(double, int, int)
TROIKA_CONVERSIONS(float, uint, unsigned)  TROIKA_CONVERSIONS(double, uint, unsigned)
TROIKA_CONVERSIONS(float, ll, long long)   TROIKA_CONVERSIONS(double, ll, long long)
TROIKA_CONVERSIONS(float, ull, TroikaU64)  TROIKA_CONVERSIONS(double, ull, TroikaU64)
TROIKA_DEVICE float __double2float_rn(double x) { return x; }
