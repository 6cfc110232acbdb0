/* Consecutive sweeps as one kernel.
 *
 * Sweeps that read each other's results at the element at hand form a phase, and pass them in
 * variables. Where one reads neighbours, a new phase begins. The box is then cut into tiles, and a
 * group takes a tile through all phases, with the results in arrays of its own. Earlier phases
 * compute a halo around the tile, which the neighbouring groups compute too. */
#ifndef TROIKA_OPT_ACROSS_FUSION_H
#define TROIKA_OPT_ACROSS_FUSION_H

#include "ir/limits.h"
#include "opt/across/window.h"

enum { MOST_FUSED = 16 };

/* What one sweep stores to one field. */
typedef struct Value {
    int member;
    Field field;
    bool is_read;   /* by a later member */
    bool is_stored; /* all but temporaries are */
    int last_phase; /* that reads it */
    Box reach;      /* of later phases' reads, and its own box */
    int slot;       /* of the group's arrays; -1 if it needs none */
} Value;

typedef struct Phase {
    int first_member, end_member;
    Box box, halo;
} Phase;

typedef struct Fusion {
    const Window *window;
    const Waiting *members[MOST_FUSED];
    int count;

    Space space;
    Box box; /* around all members' */
    LIST(Phase) phases;
    int phase_of[MOST_FUSED];
    LIST(Value) values;
    LIST(IrType) slots;

    int64_t tile[DIMS];
    int items; /* of a lockstep group */
    double cost;
} Fusion;

/* With the first three fields set, fills the others. Returns NULL, or why it cannot be done. */
const char *fusion_analyse(Arena *arena, Fusion *f);

/* For fusion_analyse: NULL, or how the fused kernel would do less work than its members. */
const char *fusion_hides_work(const Fusion *f);

/* The latest value before `member` that a field of that member means, or NULL. */
Value *fusion_value(const Fusion *f, int member, Field field, int before_member);

/* Chooses the tile, and estimates the time in bytes that memory would move meanwhile. False if no
 * tile fits the device. */
bool fusion_price(Fusion *f, const IrLimits *limits);
double fusion_launch_cost(const IrLimits *limits);

/* Where the fused kernel gets a parameter. A member of -1 means a u64 that is 0. */
typedef struct Source {
    int member, param;
} Source;
typedef LIST(Source) Sources;

IrModule *fusion_build(Arena *arena, const Fusion *f, const IrLimits *limits, Sources *sources);

#endif
