/* What the optimiser reports about its decisions, and the knobs by which a tuner overrides them. */
#ifndef TROIKA_OPT_CHOICES_H
#define TROIKA_OPT_CHOICES_H

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

/* A parameter of a recipe that a tuner may vary, such as a tile size, or which recipe a nest gets.
 * Any combination of options gives a correct result or a refusal. Which knobs exist may depend on
 * how the earlier ones are set. */
typedef struct Knob {
    int nest; /* its number within the kernel, from 1 */
    const char *name;
    int64_t value;
    LIST(int64_t) options; /* the values that are worth trying; `value` need not be among them */
} Knob;

typedef LIST(Knob) Knobs;

/* The knob in the list that has the same nest and name as `like`, or NULL. */
const Knob *knobs_find(Knobs knobs, const Knob *like);

/* A line for `troika explain`: an optimisation that was made at a place, or one that was not, with
 * the reason. */
typedef struct Remark {
    Place place;
    bool is_done;
    const char *text;
} Remark;

typedef LIST(Remark) Remarks;

/* What the race repair in races/races.h has found in a CUDA or OpenCL kernel. */
typedef struct RaceReport {
    const char *note;  /* a message of one line for the user, or NULL */
    Place load, store; /* the two accesses of the race that the note describes */

    /* A race was proved that the added waits prevent, not only one between redundant items. */
    bool is_ordered_by_waits;
    bool has_waits; /* the repair has added waits */

    /* Only for code that takes launches of any size. It has a bit for each dimension along which
     * all items do the same work, so that a launch must be cut down to one item there. A note about
     * such redundant items applies only to a launch that asked for more. */
    unsigned repeats;
} RaceReport;

#endif
