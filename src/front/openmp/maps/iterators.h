/* The iterator modifier of map, to and from clauses, which is written iterator([type] name =
 * begin:end[:step], ...). */
#ifndef TROIKA_FRONT_OPENMP_MAPS_ITERATORS_H
#define TROIKA_FRONT_OPENMP_MAPS_ITERATORS_H

#include "front/openmp/directive.h"

typedef struct Iterator {
    const char *name; /* NULL if it is malformed */
    const char *type, *begin, *end, *step;
    const char *stand_in; /* replaces the name in the probe, where it is not declared */
} Iterator;

typedef LIST(Iterator) Iterators;

Iterators iterators_of(Arena *arena, const Clause *clause);

/* The first replaces the iterators' names by their stand-ins in the expressions that clang will
 * type. The second restores a name in one expression. */
void iterators_hide(Arena *arena, Directive *directive);
const char *iterator_reveal(Arena *arena, const Iterator *iterator, const char *text);

/* Expressions for the number of its values, and for the one with this index. */
const char *iterator_count(Arena *arena, const Iterator *iterator);
const char *iterator_value(Arena *arena, const Iterator *iterator, const char *index);

#endif
