/* Fuses consecutive sweeps into one kernel. The fused launches are its members.
 *
 * Members that read each other's results only at the current element form a phase, and pass those
 * results in variables. A member that reads neighbouring elements starts a new phase. If there are
 * several phases, the box is cut into tiles. One group takes a tile through all the phases, and
 * keeps the results in local arrays. An earlier phase also computes a halo around the tile for the
 * later ones to read, so neighbouring groups compute those elements twice. */
#ifndef TROIKA_OPT_ACROSS_FUSION_H
#define TROIKA_OPT_ACROSS_FUSION_H

#include "ir/limits.h"
#include "opt/across/window.h"

enum { MOST_FUSED = 16 };

/* What one sweep stores to one field. */
typedef struct Value {
    int member;
    Field field;
    bool is_read;   /* a later member reads it */
    bool is_stored; /* it must reach memory, because it is not just a temporary */
    int last_phase; /* the last phase that reads it */
    Box reach;      /* its own box, and every coordinate that later phases read */
    int slot;       /* which of the group's local arrays holds it; -1 if it needs none */
} Value;

typedef struct Phase {
    int first_member, end_member;
    Box box, halo; /* the elements it computes, and how far beyond a tile it computes them */
} Phase;

typedef struct Fusion {
    const Window *window;
    const Waiting *members[MOST_FUSED];
    int count;

    Space space;
    Box box; /* the smallest box that holds the boxes of all members */
    LIST(Phase) phases;
    int phase_of[MOST_FUSED];
    LIST(Value) values;
    LIST(IrType) slots; /* the element type of each local array */

    int64_t tile[DIMS];
    int items; /* in a group, on a lockstep device */
    double cost;
} Fusion;

/* Given `window`, `members` and `count`, fills in the fields up to `slots`. Returns NULL, or the
 * reason why the members cannot be fused. */
const char *fusion_analyse(Arena *arena, Fusion *f);

/* Part of fusion_analyse. Returns NULL, or says how the fused kernel would skip work that the
 * program has asked for. */
const char *fusion_hides_work(const Fusion *f);

/* Finds the latest value that a member before `before_member` stored to the same array as
 * `member`'s field, or returns NULL. */
Value *fusion_value(const Fusion *f, int member, Field field, int before_member);

/* Chooses the tile size and estimates the cost. A cost is a time, given as the number of bytes that
 * memory could move in that time. Returns false if no tile fits the device. */
bool fusion_price(Fusion *f, const IrLimits *limits);
double fusion_launch_cost(const IrLimits *limits);

/* The argument of a member that a parameter of the fused kernel takes. A member of -1 means that
 * the parameter is a u64 that must be passed 0. */
typedef struct Source {
    int member, param;
} Source;
typedef LIST(Source) Sources;

IrModule *fusion_build(Arena *arena, const Fusion *f, const IrLimits *limits, Sources *sources);

#endif
