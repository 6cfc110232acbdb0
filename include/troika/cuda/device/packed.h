/* The intrinsics on two or four integers that are packed in a word. */
#pragma GCC system_header

/* `value` is that of one lane. It may use the operands x and y, and the Lane's least and most. */
#define TROIKA_LANES(name, Lane, value, combine) \
    TROIKA_DEVICE unsigned name(unsigned a, unsigned b) \
    { \
        const int bits = 8 * sizeof(Lane), mask = (1 << bits) - 1; \
        const int most = (Lane)-1 < 0 ? mask >> 1 : mask, least = most - mask; \
        unsigned result = 0; \
        _Pragma("unroll") for (int at = 0; at < 32; at += bits) { \
            int x = (Lane)(a >> at), y = (Lane)(b >> at); \
            result += (unsigned)((value) & mask) combine; \
        } \
        return result; \
    }
#define TROIKA_PACKED_AS(name, sign, value, combine) \
    TROIKA_LANES(__v##name##2, sign short, value, combine) TROIKA_LANES(__v##name##4, sign char, value, combine)
#define TROIKA_PACKED(name, sign, value) TROIKA_PACKED_AS(name, sign, value, << at)
#define TROIKA_PACKED_BOTH(name, value) TROIKA_PACKED(name##s, signed, value) TROIKA_PACKED(name##u, unsigned, value)
#define TROIKA_PACKED_ORDER(name, op) TROIKA_PACKED_BOTH(cmp##name, -(x op y)) TROIKA_PACKED_BOTH(set##name, x op y)

TROIKA_PACKED(add, unsigned, x + y)
TROIKA_PACKED(sub, unsigned, x - y)
TROIKA_PACKED(addss, signed, max(least, min(x + y, most)))
TROIKA_PACKED(subss, signed, max(least, min(x - y, most)))
TROIKA_PACKED(addus, unsigned, min(x + y, most))
TROIKA_PACKED(subus, unsigned, max(x - y, least))
TROIKA_PACKED(haddu, unsigned, (x + y) >> 1)
TROIKA_PACKED_BOTH(avg, (x + y + (x + y >= 0)) >> 1)
TROIKA_PACKED_BOTH(max, max(x, y))
TROIKA_PACKED_BOTH(min, min(x, y))
TROIKA_PACKED_BOTH(absdiff, max(x, y) - min(x, y))
TROIKA_PACKED_AS(sads, signed, max(x, y) - min(x, y), )
TROIKA_PACKED_AS(sadu, unsigned, max(x, y) - min(x, y), )
TROIKA_PACKED(cmpeq, unsigned, -(x == y)) TROIKA_PACKED(seteq, unsigned, x == y)
TROIKA_PACKED(cmpne, unsigned, -(x != y)) TROIKA_PACKED(setne, unsigned, x != y)
TROIKA_PACKED_ORDER(lt, <) TROIKA_PACKED_ORDER(le, <=) TROIKA_PACKED_ORDER(gt, >) TROIKA_PACKED_ORDER(ge, >=)

#define TROIKA_PACKED_OF_ONE(lanes) \
    TROIKA_DEVICE unsigned __vneg##lanes(unsigned a) { return __vsub##lanes(0, a); } \
    TROIKA_DEVICE unsigned __vnegss##lanes(unsigned a) { return __vsubss##lanes(0, a); } \
    TROIKA_DEVICE unsigned __vabs##lanes(unsigned a) { return __vabsdiffs##lanes(a, 0); } \
    TROIKA_DEVICE unsigned __vabsss##lanes(unsigned a) { return __vmaxs##lanes(a, __vnegss##lanes(a)); }
TROIKA_PACKED_OF_ONE(2) TROIKA_PACKED_OF_ONE(4)

/* The intrinsics for dynamic programming, on one integer or on two of 16 bits. Sums wrap. */
#define TROIKA_DYNAMIC(which, kind, Type, pick, add) \
    TROIKA_DEVICE Type __vi##which##3_##kind(Type a, Type b, Type c) { return pick(pick(a, b), c); } \
    TROIKA_DEVICE Type __viadd##which##_##kind(Type a, Type b, Type c) { return pick((Type)add(a, b), c); }
#define TROIKA_RECTIFIED(which, kind, Type, pick, larger) \
    TROIKA_DEVICE Type __vi##which##_##kind##_relu(Type a, Type b) { return larger(pick(a, b), 0); } \
    TROIKA_DEVICE Type __vi##which##3_##kind##_relu(Type a, Type b, Type c) { return larger(__vi##which##3_##kind(a, b, c), 0); } \
    TROIKA_DEVICE Type __viadd##which##_##kind##_relu(Type a, Type b, Type c) { return larger(__viadd##which##_##kind(a, b, c), 0); }
#define TROIKA_TELLING(which, op, sign, Type, Lane) \
    TROIKA_DEVICE Type __vib##which##_##sign##32(Type a, Type b, bool *is_a) { return (*is_a = a op b) ? a : b; } \
    TROIKA_DEVICE unsigned __vib##which##_##sign##16x2(unsigned a, unsigned b, bool *is_high_a, bool *is_low_a) \
    { \
        *is_high_a = (Lane)(a >> 16) op (Lane)(b >> 16); \
        *is_low_a = (Lane)a op (Lane)b; \
        return __v##which##sign##2(a, b); \
    }
#define TROIKA_WRAPPING_SUM(a, b) ((unsigned)(a) + (unsigned)(b))
#define TROIKA_DYNAMIC_ALL(which, op) \
    TROIKA_DYNAMIC(which, s32, int, which, TROIKA_WRAPPING_SUM) \
    TROIKA_DYNAMIC(which, u32, unsigned, which, TROIKA_WRAPPING_SUM) \
    TROIKA_DYNAMIC(which, s16x2, unsigned, __v##which##s2, __vadd2) \
    TROIKA_DYNAMIC(which, u16x2, unsigned, __v##which##u2, __vadd2) \
    TROIKA_RECTIFIED(which, s32, int, which, max) \
    TROIKA_RECTIFIED(which, s16x2, unsigned, __v##which##s2, __vmaxs2) \
    TROIKA_TELLING(which, op, s, int, short) TROIKA_TELLING(which, op, u, unsigned, unsigned short)
TROIKA_DYNAMIC_ALL(max, >=) TROIKA_DYNAMIC_ALL(min, <=)
