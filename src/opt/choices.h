/* What the optimiser tells the outside about its choices, and how a tuner overrules them. */
#ifndef TROIKA_OPT_CHOICES_H
#define TROIKA_OPT_CHOICES_H

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

/* A size that a recipe leaves open, or which recipe a nest gets. Any combination of options gives a
 * right result or a refusal. Which knobs there are may depend on how earlier ones are set. */
typedef struct Knob {
    int nest;
    const char *name;
    int64_t value;
    LIST(int64_t) options; /* worth trying; `value` need not be among them */
} Knob;

typedef LIST(Knob) Knobs;

/* The one with the same nest and name, or NULL. */
const Knob *knobs_find(Knobs knobs, const Knob *like);

/* Something that was done to the code at a place, or that was not, with what stood in the way. */
typedef struct Remark {
    Place place;
    bool is_done;
    const char *text;
} Remark;

typedef LIST(Remark) Remarks;

/* What races.h has found in a kernel of a grid. */
typedef struct RaceReport {
    const char *note;         /* for the user, in one line; or NULL */
    Place load, store;        /* of the race that it tells of */
    bool is_ordered_by_waits; /* and not a matter of items that repeat each other */
    bool has_waits;           /* it has put some in */

    /* Of code for launches of any size: a bit for each dimension in which the launch is to have
     * only one item. The note holds only for a launch that asks for more. */
    unsigned repeats;
} RaceReport;

#endif
