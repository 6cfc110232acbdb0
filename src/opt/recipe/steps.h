/* How recipes construct and apply steps. The functions that return bool fail if a step is refused.
 */
#ifndef TROIKA_OPT_RECIPE_STEPS_H
#define TROIKA_OPT_RECIPE_STEPS_H

#include "opt/recipe/recipe.h"
#include "opt/schedule/names.h"
#include "opt/schedule/step.h"

enum { MAX_PARTS = 5 };

/* The name of a loop, and the names that its parts have once it is split, outermost first. For loop
 * i, at[0] is "i.0". */
typedef struct Parts {
    const char *whole, *at[MAX_PARTS];
} Parts;

Parts recipe_parts(const Nest *n, const char *loop);

/* A new list of the names in `first` followed by those in `second`. */
Strings recipe_join(const Nest *n, Strings first, Strings second);

/* The names of all the band's axes except two, of which either may be -1. */
Strings recipe_other_axes(const Nest *n, int one, int other);

bool recipe_apply(Nest *n, Step step);
bool recipe_split(Nest *n, const char *loop, StepSizes sizes);
bool recipe_reorder(Nest *n, Strings loops);
bool recipe_bind(Nest *n, IrRole role, Strings loops);
bool recipe_privatise_sums(Nest *n, const char *around, Strings over);
bool recipe_privatise_counters(Nest *n, const char *access, const char *loop);

/* Pads the axis, if that is needed, so that its tiles store to addresses that are multiples of
 * `tile_bytes`. It must be the innermost axis. */
bool recipe_align(Nest *n, Axis *axis, int64_t tile_bytes);

/* A stage step for a private copy, whose access is still to be filled in. */
Step recipe_staging(const char *around, Strings over);

/* Selects loads by the loops that their addresses depend on. The last two may be NULL. */
typedef struct LoadFilter {
    const char *along, *and_along, *not_along;
} LoadFilter;

/* Applies the stage step to each selected load in its loop, and returns how many were accepted. */
int recipe_stage_loads(Nest *n, LoadFilter filter, Step stage);

/* Applies the stage step to all the stores in its loop. */
bool recipe_stage_stores(Nest *n, Step stage);

#endif
