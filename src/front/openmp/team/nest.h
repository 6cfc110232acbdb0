/* The loops of one loop construct, while they are lowered. */
#ifndef TROIKA_FRONT_OPENMP_TEAM_NEST_H
#define TROIKA_FRONT_OPENMP_TEAM_NEST_H

#include "front/openmp/team/range.h"

typedef struct Nest {
    const Construct *construct;
    const Directive *directive;
    const Marking *marking;
    bool among_teams, among_threads;
    Reductions reductions;

    /* One for each level that has been opened. */
    LIST(Range) ranges;
    IrNodes indices; /* of the current iteration */
} Nest;

/* ---- lastprivate.c ---- */

/* Gives the next pieces the counters of the first `count` levels. */
void nest_give_counters(Lower *l, const Nest *n, int count);

/* Call these at the start and at the end of an iteration. */
void lastprivates_give_trip(Lower *l, const Nest *n);
void lastprivates_copy_out(Lower *l, const Nest *n);

/* Sets the counter of one level, or of all, to the value that the sequential loops would leave. */
void lastprivates_keep_counter(Lower *l, const Nest *n, int level);
void lastprivates_keep_counters(Lower *l, const Nest *n);

/* ---- schedule.c ---- */

/* How iterations are distributed among teams, threads or tasks, which are the "members". The
 * numbers are i64, and cheap to clone. */
typedef struct Distribution {
    const char *name; /* what a member is called; NULL if there is only one */
    IrRole role;      /* of the loop over the members, if `member` is NULL */
    IrNode *member;
    IrNode *members; /* their number; NULL for one member for each chunk */
    IrNode *chunk;   /* the chunk size; NULL for one block for each member */
} Distribution;

typedef struct Schedule {
    Distribution outer, inner;
    bool keeps_order; /* free form: a program may rely on which iterations run one after another */
    bool joins;       /* the inner members have a barrier between an outer member's chunks */
    bool takes_turns; /* the iterations run in order, each on its own member */
} Schedule;

/* Both of these evaluate the clauses. */
Schedule schedule_of(Lower *l, const Nest *n);
Schedule schedule_of_tasks(Lower *l, const Nest *n, const IrNode *count);

typedef struct Trips {
    IrNode *first, *end; /* `end` is NULL for one trip */
} Trips;

/* The first opens the loops down to one inner member and appends them to `loops`. It returns the
 * iterations that the inner members share. The second opens the loops over this member's share, and
 * returns the number of the iteration. */
Trips schedule_open_member(Lower *l, Schedule *s, IrNode *count, IrNodes *loops);
IrNode *schedule_open_trips(Lower *l, const Schedule *s, Trips all);

/* Whether the free form has several members to share the loop among. */
bool schedule_has_members(const Team *team, Leaf leaf);

#endif
