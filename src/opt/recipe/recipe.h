/* A recipe is a heuristic that schedules one kind of loop nest for one kind of device. It looks at
 * the nest's access pattern and the device's limits, and applies steps. It knows no kernel by name.
 *
 * A recipe changes the nest only through steps, and each step checks that it is legal, so a recipe
 * cannot produce wrong code. If it gives up, the nest is restored and the next recipe is tried. */
#ifndef TROIKA_OPT_RECIPE_RECIPE_H
#define TROIKA_OPT_RECIPE_RECIPE_H

#include "opt/pass.h"

enum { MAX_BAND = 8 };

/* What recipes know about a loop. It has the loop's name and not its node, which steps replace. */
typedef struct Axis {
    const char *name;
    int64_t trips;      /* in a typical launch */
    int64_t most_trips; /* in any launch of this variant */
    bool is_fixed;      /* every launch of this variant has the same number of iterations */

    /* How many accesses move by at most four elements from one iteration to the next, but do move.
     * Only the axes of a Nest's band have these counted. */
    int unit_loads, unit_stores;
} Axis;

/* The iterations to choose tile sizes for. A size that is not fixed may be small in this launch and
 * large in the next, so it is taken to be at least 256 where it can be. */
static inline int64_t likely_trips(const Axis *axis)
{
    return axis->is_fixed ? axis->trips : min64(max64(axis->trips, 256), axis->most_trips);
}

typedef struct Nest {
    Opt *o;
    IrNode *root; /* a block that holds only the nest */
    int number;   /* within the kernel, from 1 */

    /* The band is the perfectly nested parallel loops at the top of the nest whose bounds do not
     * depend on each other. `loops` has their nodes, and `body` is the body of the innermost. Those
     * two are valid only until the first step. */
    Axis band[MAX_BAND];
    int depth; /* of the band */
    IrNodes loops;
    IrNode *body;
    bool reduces; /* the band has a reduction */
    double work;  /* the operations in one execution of `body` */

    bool has_refusal; /* a step has been refused, and o->err has the latest reason */
} Nest;

/* Returns false if the recipe does not suit the nest, or if a step that it needs was refused. */
typedef bool Recipe(Nest *n);

/* The pass that schedules every nest of the kernel. */
bool recipe_schedule_nests(Opt *o);

/* A size that a tuner may vary among the listed options. The result is `usual`, unless the tuner
 * asks for one of the options. */
#define KNOB(n, name, usual, ...)                               \
    recipe_knob(n, name, usual, (const int64_t[]){__VA_ARGS__}, \
                COUNT_OF(((const int64_t[]){__VA_ARGS__})))
int64_t recipe_knob(const Nest *n, const char *name, int64_t usual, const int64_t *options,
                    int count);

/* For CPUs. */
Recipe threads_contraction, threads_columns, threads_rows, threads_transpose, threads_plain,
    threads_direct;

/* For GPUs. */
Recipe lockstep_double_tiles, lockstep_contraction, lockstep_shared_operands, lockstep_transpose,
    lockstep_short_rows, lockstep_nested, lockstep_plain, lockstep_direct;

/* Vectorises the innermost loops of any nest where that is legal and pays. It runs after the
 * recipe.
 */
void threads_vectorise_innermost(Nest *n);

#endif
