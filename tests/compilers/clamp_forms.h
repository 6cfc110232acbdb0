/* Integers that are bounded by zero and compared, in many spellings. Each is a kernel of its own, so
 * that a device's compiler sees it alone. They read x and top, and set r. */
#define CLAMP_FORMS(FORM)                                                                         \
    FORM(ifs, if (x > 255) x = 255; if (x < 0) x = 0; r = x == 255 ? 7 : x + 1)                   \
    FORM(choices, x = x < top ? x : top; x = x > 0 ? x : 0; r = (x == top) + 2 * x)               \
    FORM(unchanged, int y = x < 99 ? x : 99; y = y < 0 ? 0 : y; r = y != x ? -y : y)              \
    FORM(chained, if (x > 31) x = 31; else if (x < 0) x = 0; r = x == 31 ? top : x)               \
    FORM(shorts, short y = (short)x; if (y > 255) y = 255; if (y < 0) y = 0; r = y == 255 ? 7 : y) \
    FORM(scores, int best = x > top ? x : top; if (best < 0) best = 0; r = best == top ? -1 : best) \
    FORM(counted, x = x < top ? x : top; if (x < 0) x = 0, r = 1000; r += x == top ? 5 : x)       \
    FORM(twice, x = x < 200 ? x : 200; x = x < 0 ? 0 : x; x = x > top ? x : top;                  \
         r = x < 0 ? 0 : x)                                                                       \
    FORM(lowered, x = x < 200 ? x : 200; x = x < 0 ? 0 : x; r = x < top ? x : top)                \
    FORM(switched, x = x > 9 ? 9 : x; x = x < 0 ? 0 : x; switch (x) {                             \
        case 9: r = top; break;                                                                   \
        default: r = x * 3;                                                                       \
    })
