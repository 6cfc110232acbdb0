/* Gives the closures that the host passes to a device the same layout on both sides.
 *
 * gcc and clang capture different variables under `[=]` and `[&]`, and store them in different
 * orders, so equal sizes prove nothing. Both store an explicit list in its order. So each such
 * lambda gets an explicit list, which must go into every text that is compiled. */
#ifndef TROIKA_FRONT_SYNTAX_LAMBDAS_H
#define TROIKA_FRONT_SYNTAX_LAMBDAS_H

#include "front/syntax/unit.h"

/* One lambda expression. Offsets are in the unit's text. */
typedef struct Lambda {
    Place place;
    int begin, captures_end, end; /* its `[`, and just after its `]` and its `}` */
    LIST(CXType) closures;        /* one for each instance of the templates around it */

    /* What replaces the text from `begin` to `captures_end`, with the same number of lines. NULL if
     * the lambda has no default capture. */
    const char *captures;
    bool changes_layout; /* the unit's own view of some closure is then out of date */
} Lambda;

/* Start with `{unit}`. */
typedef struct Lambdas {
    Unit *unit;
    LIST(Lambda) list;
    Map seen;
} Lambdas;

/* Adds the lambda of each closure that the type is, holds, points to or has as a template argument,
 * at any depth. */
void lambdas_find(Lambdas *lambdas, CXType type);

/* Fills in `captures` and `changes_layout`, once all types have been given. */
bool lambdas_list_captures(Lambdas *lambdas, Error *err);

bool lambda_is_closure(const Unit *unit, CXType type);

/* The braces of the lambda that starts at this `[`, or a null span if no lambda does. */
Span lambda_body(const char *bracket);

/* What to put before the `]` of the lambda that starts at this `[`, so that it also captures these
 * variables by reference. A name may be repeated. */
const char *lambda_more_captures(Arena *arena, const char *bracket, Strings names);

#endif
