/* The recipes for GPUs split the loops of a nest, and sort the parts by the role that each will
 * get. A Mapping collects the parts, and then nests and binds them. */
#ifndef TROIKA_OPT_RECIPE_LOCKSTEP_MAPPING_H
#define TROIKA_OPT_RECIPE_LOCKSTEP_MAPPING_H

#include "opt/recipe/steps.h"

enum { GROUP_ITEMS = 256 }; /* the usual size of a group */

/* The names of loops, outermost first. The `serial` ones stay plain loops within an item. */
typedef struct Mapping {
    Strings groups, items, serial, unrolled;
} Mapping;

/* Reorders the loops into the order of the four lists. */
bool mapping_nest(Nest *n, const Mapping *m);

bool mapping_bind(Nest *n, const Mapping *m);

#endif
