/* A recipe looks at a nest's access pattern and the device's limits, and writes a schedule. It
 * knows no kernel by name, and changes the nest only through schedule steps, so it cannot be wrong:
 * a step that is not legal is refused, the nest is put back, and the next recipe has its turn. */
#ifndef TROIKA_OPT_RECIPE_RECIPE_H
#define TROIKA_OPT_RECIPE_RECIPE_H

#include "opt/schedule/schedule.h"

enum { MAX_BAND = 8 };

/* A loop as recipes know it. Steps replace nodes, so they keep the name and not the node. */
typedef struct Axis {
    const char *name;
    int64_t trips, most_trips;   /* typical, and in any launch of this variant */
    bool is_fixed;               /* the same in every launch of this variant */
    int unit_loads, unit_stores; /* accesses that move on by one element along it */
} Axis;

/* A size that changes may be small in this launch and large in the next. */
static inline int64_t likely_trips(const Axis *axis)
{
    return axis->is_fixed ? axis->trips : min64(max64(axis->trips, 256), axis->most_trips);
}

typedef struct Nest {
    Opt *o;
    IrNode *root;
    int number; /* within the kernel, from 1 */

    /* The directly nested parallel loops at the top whose bounds do not depend on each other, and
     * what they hold. `loops` and `body` are valid until the first step. */
    Axis band[MAX_BAND];
    int depth;
    IrNodes loops;
    IrNode *body;
    bool reduces;
    double work; /* of one iteration */
} Nest;

/* False if the recipe does not suit the nest, or a step was refused. */
typedef bool Recipe(Nest *n);

/* Schedules every nest of the kernel. */
bool recipe_schedule_nests(Opt *o);

#define STEP(n, ...) schedule_step((n)->o, (n)->root, __VA_ARGS__)

/* A size for a tuner to try other values of: `usual`, unless one of those is asked for. */
#define KNOB(n, name, usual, ...)                               \
    recipe_knob(n, name, usual, (const int64_t[]){__VA_ARGS__}, \
                COUNT_OF(((const int64_t[]){__VA_ARGS__})))
int64_t recipe_knob(const Nest *n, const char *name, int64_t usual, const int64_t *options,
                    int count);

Axis recipe_axis(Opt *o, const IrNode *loop);

/* "i.1" */
const char *recipe_part(const Nest *n, const char *name, int part);

/* The names with a space before each. */
const char *recipe_words(const Nest *n, Strings names);

/* Those of all axes but two, of which either may be -1. */
const char *recipe_other_axes(const Nest *n, int one, int other);

/* The step, if one is needed, that makes tiles along the axis start where stores are aligned. The
 * axis must be the innermost. */
bool recipe_align(Nest *n, Axis *axis, int64_t tile_bytes);

/* The axis along which most accesses are adjacent; stores count double. */
int recipe_fastest_axis(const Nest *n);

/* Another axis along which loads are adjacent that are not along the fastest, or -1. */
int recipe_crossing_axis(const Nest *n, int fastest);

/* The name of an array of counters that the nest only adds to, or NULL. */
const char *recipe_counters(const Nest *n);
int64_t recipe_iterations(const Nest *n);
int64_t recipe_power_of_two_above(int64_t number);

/* A sum, or any other fold, over sequential loops in the body. */
typedef struct Fold {
    Strings outer; /* the loops around the innermost one, each with a space before it */
    Axis sum;
    int rows,
        columns; /* axes along which some loads stay the same; `rows` is -1 if there is none */
    int accumulators, element_bytes;
    int terms; /* loads that move along the columns only, as the taps of a window do */

    /* Loads that move along both the columns and the sum, by where they are adjacent: along the
     * first, the second, or both. */
    int down_columns, along_rows, sliding;
    bool is_costly;            /* a term calls a function that takes far longer than its loads */
    bool adds_double_products; /* and does nothing else */
} Fold;

bool recipe_find_fold(const Nest *n, Fold *fold);

/* Loads, by the loops that they move along and the one that they do not; the last two may be NULL.
 */
typedef struct Motion {
    const char *along, *and_along, *not_along;
} Motion;

/* These stage accesses around a loop, with `how` as the end of each step: those of the loads that
 * can be, whose number is returned, or all the stores. */
int recipe_stage_loads(Nest *n, const char *around, Motion motion, const char *how);
bool recipe_stage_stores(Nest *n, const char *around, const char *how);

Recipe threads_contraction, threads_columns, threads_rows, threads_transpose, threads_plain,
    threads_direct;
Recipe lockstep_double_tiles, lockstep_contraction, lockstep_shared_operands, lockstep_transpose,
    lockstep_short_rows, lockstep_nested, lockstep_plain, lockstep_direct;

/* Vectorises the innermost loops of any nest where that is legal and pays. */
void threads_vectorise_innermost(Nest *n);

#endif
