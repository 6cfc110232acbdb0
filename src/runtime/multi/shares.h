/* How the iterations of one kernel are dealt out among a team, from the times that it measures. */
#ifndef TROIKA_RUNTIME_MULTI_SHARES_H
#define TROIKA_RUNTIME_MULTI_SHARES_H

#include "runtime/multi/multi_device.h"

typedef struct Sharing {
    double speeds[MOST_MEMBERS]; /* iterations a second; guesses before the first launch */
    double shares[MOST_MEMBERS]; /* which add up to 1 */
    int launches;                /* since the shares last changed */
    int changes, losses;
    bool is_settled;
    int alone;             /* the member that gets all of it, */
    const char *why_alone; /* unless this is NULL */
} Sharing;

Sharing *sharing_new(Arena *arena, const MultiDevice *multi);

/* That of a call's kernel at these sizes; NULL on failure. */
Sharing *multi_sharing(const Call *call, Error *err);

/* Takes shares in these proportions, and learns no more. */
void sharing_fix(Sharing *sharing, const MultiDevice *multi, const double *shares);

/* The iteration at which a member's slice starts; `member` may be the team's count. */
int64_t sharing_start(const Sharing *sharing, const MultiDevice *multi, int member, int64_t trips);

/* Learns from a launch: each member's own time, and that of the whole with its copies, which is 0
 * if something was compiled. */
void sharing_learn(Sharing *sharing, const MultiDevice *multi, int64_t trips, const double *seconds,
                   double whole_seconds);

#endif
