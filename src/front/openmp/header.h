/* The header of a loop in OpenMP's canonical form, over integers or pointers. */
#ifndef TROIKA_FRONT_OPENMP_HEADER_H
#define TROIKA_FRONT_OPENMP_HEADER_H

#include "front/openmp/source.h"

typedef struct Header {
    Decl *counter;
    Node *bound;
    int comparison; /* with the counter on the left */
    Node *step;     /* NULL for ++ and -- */
    bool subtracts, rises;
} Header;

/* Returns NULL, or else what the loop must do to be in canonical form, for a message. */
const char *header_read(Header *h, Node *loop);

bool header_is_inclusive(const Header *h); /* whether the test is <= or >= */

/* Whether the step after the last trip might take the counter out of its type. */
bool header_may_overflow(Unit *unit, const Header *h);

#endif
