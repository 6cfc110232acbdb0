/* Adapts the members' shares of a kernel to their measured speeds. A change of shares moves data
 * and may need a compile, so it is made only if it promises a clear gain. */
#include "runtime/multi/shares.h"

enum { GRAIN = 64, LOSSES_TO_GIVE_UP = 3, MOST_CHANGES = 8 };
static const double clear_gain = 1.15, dominant_share = 0.9, new_weight = 0.25;

static double total_speed(const Sharing *sharing, const MultiDevice *multi)
{
    double total = 0;
    for (int m = 0; m < multi->count; m++) total += sharing->speeds[m];
    return total;
}

static void follow_speeds(Sharing *sharing, const MultiDevice *multi)
{
    for (int m = 0; m < multi->count; m++)
        sharing->shares[m] = sharing->speeds[m] / total_speed(sharing, multi);
    sharing->launches = 0;
}

Sharing *sharing_new(Arena *arena, const MultiDevice *multi)
{
    Sharing *sharing = NEW(arena, Sharing);
    for (int m = 0; m < multi->count; m++) sharing->speeds[m] = multi_guess_speed(multi, m);
    follow_speeds(sharing, multi);
    sharing->alone = multi->lead;
    return sharing;
}

void sharing_fix(Sharing *sharing, const MultiDevice *multi, const double *shares)
{
    for (int m = 0; m < multi->count; m++) sharing->speeds[m] = shares[m];
    follow_speeds(sharing, multi);
    for (int m = 0; m < multi->count; m++)
        if (shares[m] > shares[sharing->alone]) sharing->alone = m;
    if (sharing->shares[sharing->alone] == 1 && !sharing->why_alone)
        sharing->why_alone = "tuning found that to be fastest";
    sharing->is_settled = true;
}

int64_t sharing_start(const Sharing *sharing, const MultiDevice *multi, int member, int64_t trips)
{
    if (member == multi->count) return trips;
    double before = 0;
    for (int m = 0; m < member; m++) before += sharing->shares[m];
    int64_t grain = trips >= (int64_t)GRAIN * GRAIN ? GRAIN : 1;
    return min64((int64_t)(before * (double)trips / (double)grain + 0.5) * grain, trips);
}

void sharing_learn(Sharing *sharing, const MultiDevice *multi, int64_t trips, const double *seconds,
                   double whole_seconds)
{
    sharing->launches += sharing->is_settled;
    if (sharing->is_settled) return;
    bool is_first = !sharing->changes && !sharing->launches;
    double slowest = 0;
    for (int m = 0; m < multi->count; m++) {
        int64_t own_trips =
            sharing_start(sharing, multi, m + 1, trips) - sharing_start(sharing, multi, m, trips);
        double speed = own_trips && seconds[m] > 0 ? (double)own_trips / seconds[m]
                       : is_first                  ? 0
                                                   : sharing->speeds[m];
        sharing->speeds[m] = sharing->launches > 1
                                 ? sharing->speeds[m] + new_weight * (speed - sharing->speeds[m])
                                 : speed;
        if (own_trips && sharing->speeds[m] > 0 &&
            sharing->shares[m] / sharing->speeds[m] > slowest)
            slowest = sharing->shares[m] / sharing->speeds[m];
    }
    for (int m = 0; m < multi->count; m++)
        if (sharing->speeds[m] > sharing->speeds[sharing->alone] * clear_gain) sharing->alone = m;
    if (!sharing->launches++ || !whole_seconds)
        return; /* page faults and moved data distort the first launch with new shares */

    double total = total_speed(sharing, multi), best = sharing->speeds[sharing->alone];
    sharing->losses = whole_seconds * best > (double)trips ? sharing->losses + 1 : 0;
    if (best >= dominant_share * total) {
        sharing->why_alone = "it is so much faster that the others would add nothing";
    } else if (slowest * total > clear_gain && sharing->changes < MOST_CHANGES &&
               (sharing->launches > 3 || !multi_is_uniform(multi))) {
        follow_speeds(sharing, multi);
        sharing->changes++;
    } else if (sharing->losses == LOSSES_TO_GIVE_UP) {
        sharing->why_alone = "sharing it was measured to be slower";
    }
}
