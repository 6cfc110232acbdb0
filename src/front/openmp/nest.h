/* The loops of one loop construct, while they are lowered. */
#ifndef TROIKA_FRONT_OPENMP_NEST_H
#define TROIKA_FRONT_OPENMP_NEST_H

#include "front/openmp/range.h"

/* A variable whose value after the loop is that of the last iteration. */
typedef struct Last {
    const void *key;
    const char *name;
    Value original;
    IrNode *start, *step; /* if it is linear */
    bool is_counter;
    bool is_in_place; /* it gets no copy, and the iterations run in order */
} Last;

typedef struct Nest {
    Node *probe;
    const Directive *directive;
    Nodes loops;
    Nodes further; /* the loops that a clause counts too, and that are lowered as statements */
    bool is_rectangular; /* no bounds depend on an outer counter */
    bool is_perfect;     /* `loops` are all that `collapse` asks for */
    bool among_teams, among_threads;
    LIST(Last) lasts;
    Reductions reductions;

    /* One for each level that has been opened. */
    LIST(Range) ranges;
    IrNodes indices; /* of the current iteration */
} Nest;

/* ---- lasts.c ---- */

void lasts_find(Lower *l, Nest *n);

/* Whether a thread may write an original that another has yet to read. */
bool lasts_are_read_first(const Nest *n);

/* These stand at the start and at the end of an iteration. */
void lasts_bind(Lower *l, const Nest *n);
void lasts_copy_out(Lower *l, const Nest *n);

/* Leaves in the counter of one level, or of all, what the plain loops would. */
void lasts_keep_counter(Lower *l, const Nest *n, int level);
void lasts_keep_counters(Lower *l, const Nest *n);

/* ---- schedule.c ---- */

/* How trips are dealt out to teams, threads or tasks. The numbers are i64, and cheap to clone. */
typedef struct Deal {
    const char *name; /* of a member; NULL if there is only one */
    IrRole role;      /* of the loop over them, where `member` is NULL */
    IrNode *member;
    IrNode *members; /* NULL for as many as there are chunks */
    IrNode *chunk;   /* NULL for one block each */
} Deal;

typedef struct Schedule {
    Deal outer, inner;
    bool keeps_order; /* free form: a program may rely on which iterations run one after another */
    bool joins;       /* the inner members meet between the chunks of an outer one */
    bool takes_turns; /* the iterations run in order, each on its own member */
} Schedule;

/* Both of these evaluate the clauses. */
Schedule schedule_of(Lower *l, const Nest *n);
Schedule schedule_of_tasks(Lower *l, const Nest *n, const IrNode *count);

typedef struct Trips {
    IrNode *first, *end; /* `end` is NULL for one trip */
} Trips;

/* Opens the loops, and appends them, that lead to one inner member. Returns the trips of which that
 * has a share. The second opens the loops over this share, and returns the number of the trip. */
Trips schedule_open_member(Lower *l, Schedule *s, IrNode *count, IrNodes *loops);
IrNode *schedule_open_trips(Lower *l, const Schedule *s, Trips all);

/* Whether the free form has several members to share the loop among. */
bool schedule_has_members(const Team *team, Leaf leaf);

#endif
