/* Which of several declarative directives a use sees, by the scopes of C and C++. */
#ifndef TROIKA_FRONT_OPENMP_VISIBILITY_H
#define TROIKA_FRONT_OPENMP_VISIBILITY_H

#include "front/openmp/offload.h"

/* Of these probes, which are earlier declarations with the wanted name and type, returns the one in
 * the nearest scope around `user`, or NULL. Fails if the choice is ambiguous. */
Node *visibility_nearest(Lower *l, const Node *user, Nodes declarations);

/* Whether the declaration's scope is one of those around `user`. */
bool visibility_is_around(Lower *l, const Node *user, const Node *declaration);

/* Whether the block that contains the offset `declared` also contains the later offset `used`. */
bool visibility_reaches(const Unit *unit, int declared, int used);

#endif
