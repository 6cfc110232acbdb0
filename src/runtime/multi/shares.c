/* A change of shares moves data and may compile, so it must promise a clear gain. */
#include "runtime/multi/shares.h"

enum { GRAIN = 64, LOSSES_TO_GIVE_UP = 3, MOST_CHANGES = 8 };
static const double clear_gain = 1.15, dominant_share = 0.9, new_weight = 0.25;

static double total_speed(const Sharing *s, const MultiDevice *multi)
{
    double total = 0;
    for (int m = 0; m < multi->count; m++) total += s->speeds[m];
    return total;
}

static void follow_speeds(Sharing *s, const MultiDevice *multi)
{
    for (int m = 0; m < multi->count; m++) s->shares[m] = s->speeds[m] / total_speed(s, multi);
    s->launches = 0;
}

Sharing *sharing_new(Arena *arena, const MultiDevice *multi)
{
    Sharing *s = NEW(arena, Sharing);
    for (int m = 0; m < multi->count; m++) s->speeds[m] = multi_guess_speed(multi, m);
    follow_speeds(s, multi);
    s->alone = multi->lead;
    return s;
}

void sharing_fix(Sharing *s, const MultiDevice *multi, const double *shares)
{
    for (int m = 0; m < multi->count; m++) s->speeds[m] = shares[m];
    follow_speeds(s, multi);
    for (int m = 0; m < multi->count; m++)
        if (shares[m] > shares[s->alone]) s->alone = m;
    if (s->shares[s->alone] == 1 && !s->why_alone) s->why_alone = "tuning found that to be fastest";
    s->is_settled = true;
}

int64_t sharing_start(const Sharing *s, const MultiDevice *multi, int member, int64_t trips)
{
    if (member == multi->count) return trips;
    double before = 0;
    for (int m = 0; m < member; m++) before += s->shares[m];
    int64_t grain = trips >= (int64_t)GRAIN * GRAIN ? GRAIN : 1;
    return min64((int64_t)(before * (double)trips / (double)grain + 0.5) * grain, trips);
}

void sharing_learn(Sharing *s, const MultiDevice *multi, int64_t trips, const double *seconds,
                   double whole_seconds)
{
    s->launches += s->is_settled;
    if (s->is_settled) return;
    bool is_first = !s->changes && !s->launches;
    double slowest = 0;
    for (int m = 0; m < multi->count; m++) {
        int64_t own = sharing_start(s, multi, m + 1, trips) - sharing_start(s, multi, m, trips);
        double speed = own && seconds[m] > 0 ? (double)own / seconds[m]
                       : is_first            ? 0
                                             : s->speeds[m];
        s->speeds[m] = s->launches > 1 ? s->speeds[m] + new_weight * (speed - s->speeds[m]) : speed;
        if (own && s->speeds[m] > 0 && s->shares[m] / s->speeds[m] > slowest)
            slowest = s->shares[m] / s->speeds[m];
    }
    for (int m = 0; m < multi->count; m++)
        if (s->speeds[m] > s->speeds[s->alone] * clear_gain) s->alone = m;
    if (!s->launches++ || !whole_seconds) return; /* first touches and moved data spoil that one */

    double total = total_speed(s, multi), best = s->speeds[s->alone];
    s->losses = whole_seconds * best > (double)trips ? s->losses + 1 : 0;
    if (best >= dominant_share * total) {
        s->why_alone = "it is so much faster that the others would add nothing";
    } else if (slowest * total > clear_gain && s->changes < MOST_CHANGES &&
               (s->launches > 3 || !multi_is_uniform(multi))) {
        follow_speeds(s, multi);
        s->changes++;
    } else if (s->losses == LOSSES_TO_GIVE_UP) {
        s->why_alone = "sharing it was measured to be slower";
    }
}
