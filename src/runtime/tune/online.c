/* Tunes variants while the program runs.
 *
 * Whenever the program has run long enough to pay for it, the tuner takes a step: it proposes one
 * candidate, compiles it, and verifies it on scratch copies. A promising candidate joins the
 * variant's shortlist. In a "comparison", the shortlisted candidates then take turns on real
 * launches. The fastest is used from then on, and is stored for the next run.
 *
 * All of this happens between launches, on the program's thread, so its cost is known exactly. */
#include "base/clock.h"
#include "runtime/tune/tune.h"
#include "runtime/tune/tuner.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SAMPLE_EVERY = 64, /* few launches are timed, since those cannot overlap the host's work */
    RUNS_PER_COMPARISON = 5, /* for each candidate on the shortlist */
    LONGEST_COMPARISON = 20 * RUNS_PER_COMPARISON * TUNER_SHORTLIST,

    /* The most that a step's scratch runs cost, in launches of the current code. */
    RUNS_PER_STEP = 12,
};

/* Users are promised that tuning takes at most 5% of the time. The margin is for steps that take
 * longer than their estimate. */
static const double share_of_the_time = 0.04;

/* These estimate a step's cost: the time to compile, and the speed of copying to fresh pages. */
static const double usual_build_seconds = 0.5, copied_bytes_per_second = 2e8;

typedef struct OnlineTuning {
    const Kernel *kernel;
    TuningBudget *budget;
    Tuner *tuner; /* NULL until the first step */
    bool has_finished;
    int64_t launches;

    /* The time of the last timed launch, and an estimate for all launches together. */
    double launch_seconds, busy_seconds;

    double spent_seconds, step_seconds; /* the time spent on all tuning, and on the longest step */

    /* The comparison under way. Only launches with the same sizes can be compared. */
    int comparison_left, turn;
    uint64_t comparison_sizes;
    double comparison_seconds[TUNER_SHORTLIST];

    struct OnlineTuning *next;
} OnlineTuning;

static void charge(OnlineTuning *online, double seconds)
{
    online->spent_seconds += seconds;
    online->budget->spent_seconds += seconds;
}

/* Each variant gets a share of the tuning budget in proportion to its share of the device's
 * time. */
static bool can_afford_step(const OnlineTuning *online, const Call *call)
{
    double guess = usual_build_seconds + RUNS_PER_STEP * online->launch_seconds +
                   (double)scratch_bytes(call) / copied_bytes_per_second;
    double cost = fmax(guess, online->step_seconds);
    double allowance = share_of_the_time * (clock_seconds() - online->budget->start);
    return online->budget->spent_seconds + cost <= allowance &&
           online->spent_seconds + cost <=
               allowance * online->busy_seconds / online->budget->busy_seconds;
}

static uint64_t sizes_of(const Variant *v, const IrArg *args)
{
    uint64_t hash = 0;
    for (int i = 0; i < v->guard.count; i++)
        if (v->guard.params[i].range.most != INT64_MAX) hash = hash * 1000003 + args[i].value.u;
    return hash;
}

/* ---- Steps ---- */

/* If there is no room for the scratch copies, tuning ends and the variant stays as it is. */
static bool try_on_scratch(OnlineTuning *online, const Call *call, BuiltCandidate built, Error *err)
{
    Tuner *tuner = online->tuner;
    const Code *own = tuner->variant->code;
    double cold, warm;
    Scratch *scratch = scratch_open(call, own, &cold, err);
    online->has_finished = !scratch || !scratch_run(scratch, own, &warm, err);
    if (online->has_finished) code_free(built.code);
    bool ok = online->has_finished || tuner_evaluate(tuner, built, scratch, fmin(cold, warm),
                                                     fmax(3 * warm, usual_build_seconds / 10), err);
    scratch_close(scratch);
    return ok;
}

static bool try_candidate(OnlineTuning *online, const Call *call, Error *err)
{
    Tuner *tuner = online->tuner;
    BuiltCandidate built = {population_propose(tuner->population)};
    online->has_finished = !built.candidate || scratch_obstacle(call);
    if (online->has_finished) return true;
    tuner_build(tuner, &built);
    if (built.outcome != OUTCOME_TIMED) return tuner_evaluate(tuner, built, NULL, 1, 0, err);
    if (!try_on_scratch(online, call, built, err)) return false;
    for (int i = 1; i < tuner->shortlist_count; i++)
        if (tuner->shortlist[i].candidate == built.candidate)
            online->comparison_left = LONGEST_COMPARISON;
    return true;
}

static bool take_step(OnlineTuning *online, const Call *call, Variant *v, Error *err)
{
    if (!queue_finish(call->home, err)) return false;
    double start = clock_seconds();
    if (!online->tuner) /* seeded by the clock, so that each run explores something else */
        online->tuner = tuner_open(&online->kernel->identity, v, online->launch_seconds,
                                   (uint64_t)(1e9 * start));
    bool ok = try_candidate(online, call, err);
    online->turn = 0;
    online->comparison_sizes = sizes_of(v, call->args);
    double seconds = clock_seconds() - start;
    online->step_seconds = fmax(online->step_seconds, seconds);
    charge(online, seconds);
    return ok;
}

/* ---- Comparisons on real launches ---- */

/* If too few launches had the same sizes, the times on the scratch copies decide. */
static void end_comparison(OnlineTuning *online)
{
    Tuner *tuner = online->tuner;
    double start = clock_seconds(), *seconds = online->comparison_seconds;
    for (int i = 0; online->turn < tuner->shortlist_count && i < tuner->shortlist_count; i++)
        seconds[i] = tuner->shortlist[i].candidate->seconds;
    online->comparison_left = 0;
    Error err;
    if (tuner_rank(tuner, seconds) && !tuner_store(tuner, "learnt while the program ran", &err))
        fprintf(stderr, "troika: warning: what was learnt is not kept: %s\n", error_cause(&err));
    charge(online, clock_seconds() - start);
}

static bool run_timed(const Call *call, const Code *code, Cost *cost, double *seconds, Error *err)
{
    Cost own = {0};
    if (!code_run(code, call->home->stream, call->args, &own, err) ||
        !queue_finish(call->home, err))
        return false;
    *seconds = own.seconds;
    if (cost) cost->seconds += own.seconds;
    return true;
}

static bool take_turn(OnlineTuning *online, const Call *call, Cost *cost, Error *err)
{
    const Tuner *tuner = online->tuner;
    int member = online->turn % tuner->shortlist_count;
    double seconds, *least = &online->comparison_seconds[member];
    if (!run_timed(call, tuner->shortlist[member].code, cost, &seconds, err)) return false;
    *least = online->turn < tuner->shortlist_count ? seconds : fmin(*least, seconds);
    if (member) charge(online, fmax(seconds - online->comparison_seconds[0], 0));
    if (++online->turn == RUNS_PER_COMPARISON * tuner->shortlist_count) end_comparison(online);
    return true;
}

/* ---- Launches ---- */

static OnlineTuning *online_tuning_of(const Call *call, Variant *v)
{
    if (v->online_tuning || !v->launch || !(v->online_tuning = malloc(sizeof(OnlineTuning))))
        return v->online_tuning;
    TuningBudget *budget = &call->home->runtime->tuning;
    *v->online_tuning = (OnlineTuning){call->kernel, budget, .next = budget->online_tunings};
    return budget->online_tunings = v->online_tuning;
}

bool tune_online(const Call *call, Variant *v, Cost *cost, Error *err)
{
    OnlineTuning *online = online_tuning_of(call, v);
    if (!online || online->has_finished)
        return code_run(v->code, call->home->stream, call->args, cost, err);
    online->busy_seconds += online->launch_seconds;
    online->budget->busy_seconds += online->launch_seconds;
    if (!online->comparison_left && online->launch_seconds >= tuner_least_seconds &&
        can_afford_step(online, call) && !take_step(online, call, v, err))
        return false;

    if (online->comparison_left == 1) end_comparison(online);
    if (online->comparison_left) online->comparison_left--;
    if (online->comparison_left && sizes_of(v, call->args) == online->comparison_sizes)
        return take_turn(online, call, cost, err);
    if (online->launches++ % SAMPLE_EVERY > 1)
        return code_run(v->code, call->home->stream, call->args, cost, err);
    return run_timed(call, v->code, cost, &online->launch_seconds, err);
}

void tune_online_forget(const Kernel *kernel)
{
    for (OnlineTuning **link = &kernel->queue->runtime->tuning.online_tunings; *link;) {
        OnlineTuning *online = *link;
        if (online->kernel != kernel) {
            link = &online->next;
            continue;
        }
        *link = online->next;
        tuner_close(online->tuner);
        free(online);
    }
}
