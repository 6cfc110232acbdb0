/* Decides what share of a kernel's iterations each member of a multi-device gets, from measured
 * times. */
#ifndef TROIKA_RUNTIME_MULTI_SHARES_H
#define TROIKA_RUNTIME_MULTI_SHARES_H

#include "runtime/multi/multi_device.h"

typedef struct Sharing {
    double speeds[MOST_MEMBERS]; /* iterations a second; guesses before the first launch */
    double shares[MOST_MEMBERS]; /* these add up to 1 */
    int launches;                /* the number of launches since the shares last changed */

    /* How often the shares have changed, and how many shared launches in a row were slower than the
     * best member alone would be. */
    int changes, losses;

    bool is_settled;       /* the shares have been fixed, and no longer adapt */
    int alone;             /* the member that gets the whole launch when it is not shared */
    const char *why_alone; /* why the launch is not shared; NULL if it is */
} Sharing;

Sharing *sharing_new(Arena *arena, const MultiDevice *multi);

/* The sharing of a call's kernel at the call's sizes; NULL on failure. */
Sharing *multi_sharing(const Call *call, Error *err);

/* Sets the shares to these proportions, and stops adapting them. */
void sharing_fix(Sharing *sharing, const MultiDevice *multi, const double *shares);

/* The iteration at which a member's slice starts. If `member` is the number of members, this is the
 * end of the last slice. */
int64_t sharing_start(const Sharing *sharing, const MultiDevice *multi, int member, int64_t trips);

/* Adapts the shares after a launch. `seconds` has each member's own time. `whole_seconds` is the
 * time of the whole launch with its copies, or 0 if something had to be compiled. */
void sharing_learn(Sharing *sharing, const MultiDevice *multi, int64_t trips, const double *seconds,
                   double whole_seconds);

#endif
