/* Turns the lists of a Mapping into steps. */
#include "opt/recipe/lockstep_mapping.h"

bool mapping_nest(Nest *n, const Mapping *m)
{
    return recipe_reorder(n, recipe_join(n, recipe_join(n, m->groups, m->items),
                                         recipe_join(n, m->serial, m->unrolled)));
}

bool mapping_bind(Nest *n, const Mapping *m)
{
    return recipe_bind(n, IR_GROUP, m->groups) && recipe_bind(n, IR_ITEM, m->items) &&
           (!m->unrolled.count || recipe_bind(n, IR_UNROLLED, m->unrolled));
}
