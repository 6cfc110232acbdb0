/* What the recipes for lockstep devices share: the parts of split loops, sorted by what they will
 * be bound to. */
#ifndef TROIKA_OPT_RECIPE_MAPPING_H
#define TROIKA_OPT_RECIPE_MAPPING_H

#include "opt/recipe/recipe.h"

enum { GROUP_ITEMS = 256 };

typedef struct Mapping {
    Strings groups, items, serial, unrolled;
} Mapping;

/* Adds a part of a split loop to one of the lists, or for part -1 the loop itself. */
void mapping_add(const Nest *n, Strings *list, const char *name, int part);

/* Makes groups of all axes but these two. */
void mapping_add_other_axes(const Nest *n, Mapping *m, int one, int other);

/* The steps that nest the loops in the order of the lists, and that bind them. */
bool mapping_nest(Nest *n, const Mapping *m);
bool mapping_bind(Nest *n, const Mapping *m);

#endif
