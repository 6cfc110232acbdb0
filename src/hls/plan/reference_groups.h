/* A reference group is a set of accesses that stay the same distance apart throughout a nest, such
 * as a[i - 1], a[i] and a[i + 1]. They can share one stream. */
#ifndef TROIKA_HLS_PLAN_REFERENCE_GROUPS_H
#define TROIKA_HLS_PLAN_REFERENCE_GROUPS_H

#include "hls/plan/lower.h"

/* How an address moves: the levels from the innermost one that moves it outward, with the stride of
 * each in bytes. */
typedef struct HwAccessPattern {
    int count;
    int levels[HW_MAX_LEVELS];
    Poly strides[HW_MAX_LEVELS];
    int step_bytes; /* strides[0] if that is a positive constant of at most a beat, or else 0 */
} HwAccessPattern;

typedef struct HwReferenceGroup {
    /* The first member; all have the same base and strides, and run at the same point of the
     * nest. */
    const HwSite *site;

    HwAccessPattern pattern;
    Poly origin;

    /* The accesses lie in the bytes from `low` up to `high` after origin + row *
     * pattern.strides[1], for rows from `top` to `bottom`. */
    int top, bottom;
    int64_t low, high;
    int grain_bytes;
    bool is_speculative; /* its stream may cover bytes that the source never accesses */

    HwStream *stream;
    HwNode **whens, **values; /* for stores: the predicate and the value of each grain */
} HwReferenceGroup;

/* Decides which accesses stream, and fills in the lowering's `groups` and `elements`. */
void hw_find_reference_groups(HwLowering *l);

/* The register of the kernel's parameter that is the site's base, or NULL if the base is something
 * else. */
HwRegister *hw_base_argument(HwLowering *l, const HwSite *site);

#endif
