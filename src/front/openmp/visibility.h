/* Which of several declarative directives a use sees, by the scopes of C and C++. */
#ifndef TROIKA_FRONT_OPENMP_VISIBILITY_H
#define TROIKA_FRONT_OPENMP_VISIBILITY_H

#include "front/openmp/team.h"

/* Of these probes, all of earlier declarations with the wanted name and type, the one in the
 * nearest scope around `user`; NULL if there is none. Fails if the choice is not certain. */
Node *visibility_nearest(Lower *l, const Node *user, Nodes declarations);

/* Whether the braces around the first offset of the unit's text hold the second, later one too. */
bool visibility_reaches(const Unit *unit, int declared, int used);

#endif
