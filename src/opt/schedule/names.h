/* The names by which steps refer to the loops and the memory accesses of a nest. */
#ifndef TROIKA_OPT_SCHEDULE_NAMES_H
#define TROIKA_OPT_SCHEDULE_NAMES_H

#include "opt/pass.h"

/* Makes the name of each loop in the nest a single word that no other loop there has. */
void schedule_name_loops(Opt *o, IrNode *nest);

/* A rewrite names a copy of loop i as i'. This adds primes until the copies differ from each other.
 */
void schedule_name_copies(Opt *o, IrNode *nest);

/* Whether `name` is `original` followed by any number of primes, including none. */
bool schedule_is_loop_or_copy(const char *name, const char *original);

/* The names of all loops in the nest, in the order of the code. */
Strings schedule_loop_names(Opt *o, IrNode *nest);

/* NULL if the nest has no loop of that name. */
IrNode *schedule_find_loop(IrNode *nest, const char *name);

/* "B" for the first access to array B within `scope`, "B:2" for the second, and so on. */
const char *schedule_access_name(Opt *o, IrNode *scope, const IrNode *access);

/* NULL if `scope` has no access of that name. */
IrNode *schedule_find_access(Opt *o, IrNode *scope, const char *name);

#endif
