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
