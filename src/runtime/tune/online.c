/* Learning while the program runs.
 *
 * Whenever the time that the program has run pays for it, one candidate is bred, compiled, and
 * verified on scratch copies. If it is promising it joins the variant's pool, whose members then
 * take turns on real launches; the fastest runs from then on, and is stored for the next run.
 *
 * All of this happens between launches, on the program's thread, so its cost is known exactly. */
#include "base/clock.h"
#include "runtime/tune/contest.h"
#include "runtime/tune/tune.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SAMPLE_EVERY = 64, /* launches; a timed one cannot overlap the host's work */
    TURNS = 5,         /* of each member of the pool in a heat */
    LONGEST_HEAT = 20 * TURNS * CONTEST_POOL,
    RUNS_OF_A_STEP = 12, /* on scratch copies, at most, with the slowest candidate that is run */
};

/* The promise is 5%. The rest is for steps that take longer than their estimate. */
static const double share_of_the_time = 0.04;

/* For guessing a step's cost: compiling, and copying to fresh pages. */
static const double usual_build_seconds = 0.5, copied_bytes_per_second = 2e8;

typedef struct Learner {
    const Kernel *kernel;
    TuningBudget *budget;
    Contest *contest; /* NULL until the first step */
    bool has_finished;
    int64_t launches;
    double launch_seconds, busy_seconds; /* of the last timed launch, and of all, estimated */
    double spent_seconds, step_seconds;  /* on all steps, and on the longest */

    /* A heat. Only launches with the same sizes can be compared. */
    int heat_left, turn;
    uint64_t heat_sizes;
    double heat_seconds[CONTEST_POOL];

    struct Learner *next;
} Learner;

static void charge(Learner *l, double seconds)
{
    l->spent_seconds += seconds;
    l->budget->spent_seconds += seconds;
}

/* Each variant gets a part of the allowance by its part of the device's time. */
static bool can_afford_step(const Learner *l, const Call *call)
{
    double guess = usual_build_seconds + RUNS_OF_A_STEP * l->launch_seconds +
                   (double)scratch_bytes(call) / copied_bytes_per_second;
    double cost = fmax(guess, l->step_seconds);
    double allowance = share_of_the_time * (clock_seconds() - l->budget->start);
    return l->budget->spent_seconds + cost <= allowance &&
           l->spent_seconds + cost <= allowance * l->busy_seconds / l->budget->busy_seconds;
}

static uint64_t sizes_of(const Variant *v, const IrArg *args)
{
    uint64_t hash = 0;
    for (int i = 0; i < v->guard.count; i++)
        if (v->guard.params[i].range.most != INT64_MAX) hash = hash * 1000003 + args[i].value.u;
    return hash;
}

/* ---- Steps ---- */

/* Without room for the copies, the variant stays as it is. */
static bool try_on_scratch(Learner *l, const Call *call, Entry entry, Error *err)
{
    Contest *c = l->contest;
    const Code *own = c->variant->code;
    double cold, warm;
    Scratch *scratch = scratch_open(call, own, &cold, err);
    l->has_finished = !scratch || !scratch_run(scratch, own, &warm, err);
    if (l->has_finished) code_free(entry.code);
    bool ok = l->has_finished || contest_judge(c, entry, scratch, fmin(cold, warm),
                                               fmax(3 * warm, usual_build_seconds / 10), err);
    scratch_close(scratch);
    return ok;
}

static bool try_candidate(Learner *l, const Call *call, Error *err)
{
    Contest *c = l->contest;
    Entry entry = {breed_next(c->population)};
    l->has_finished = !entry.candidate || scratch_obstacle(call);
    if (l->has_finished) return true;
    contest_build(c, &entry);
    if (entry.outcome != OUTCOME_TIMED) return contest_judge(c, entry, NULL, 1, 0, err);
    if (!try_on_scratch(l, call, entry, err)) return false;
    for (int i = 1; i < c->pool_count; i++)
        if (c->pool[i].candidate == entry.candidate) l->heat_left = LONGEST_HEAT;
    return true;
}

static bool take_step(Learner *l, const Call *call, Variant *v, Error *err)
{
    if (!queue_finish(call->home, err)) return false;
    double start = clock_seconds();
    if (!l->contest) /* seeded by the clock, so that each run explores something else */
        l->contest =
            contest_open(&l->kernel->subject, v, l->launch_seconds, (uint64_t)(1e9 * start));
    bool ok = try_candidate(l, call, err);
    l->turn = 0;
    l->heat_sizes = sizes_of(v, call->args);
    double seconds = clock_seconds() - start;
    l->step_seconds = fmax(l->step_seconds, seconds);
    charge(l, seconds);
    return ok;
}

/* ---- Heats ---- */

/* Where the sizes never came again, the times on the scratch copies decide. */
static void end_heat(Learner *l)
{
    Contest *c = l->contest;
    double start = clock_seconds(), *seconds = l->heat_seconds;
    for (int i = 0; l->turn < c->pool_count && i < c->pool_count; i++)
        seconds[i] = c->pool[i].candidate->seconds;
    l->heat_left = 0;
    Error err;
    if (contest_rank(c, seconds) && !contest_store(c, "learnt while the program ran", &err))
        fprintf(stderr, "troika: warning: what was learnt is not kept: %s\n", error_cause(&err));
    charge(l, clock_seconds() - start);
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

static bool take_turn(Learner *l, const Call *call, Cost *cost, Error *err)
{
    const Contest *c = l->contest;
    int member = l->turn % c->pool_count;
    double seconds, *least = &l->heat_seconds[member];
    if (!run_timed(call, c->pool[member].code, cost, &seconds, err)) return false;
    *least = l->turn < c->pool_count ? seconds : fmin(*least, seconds);
    if (member) charge(l, fmax(seconds - l->heat_seconds[0], 0));
    if (++l->turn == TURNS * c->pool_count) end_heat(l);
    return true;
}

/* ---- Launches ---- */

static Learner *learner_of(const Call *call, Variant *v)
{
    if (v->learner || !v->launch || !(v->learner = malloc(sizeof(Learner)))) return v->learner;
    TuningBudget *budget = &call->home->runtime->tuning;
    *v->learner = (Learner){call->kernel, budget, .next = budget->learners};
    return budget->learners = v->learner;
}

bool tune_online(const Call *call, Variant *v, Cost *cost, Error *err)
{
    Learner *l = learner_of(call, v);
    if (!l || l->has_finished) return code_run(v->code, call->home->stream, call->args, cost, err);
    l->busy_seconds += l->launch_seconds;
    l->budget->busy_seconds += l->launch_seconds;
    if (!l->heat_left && l->launch_seconds >= contest_least_seconds && can_afford_step(l, call) &&
        !take_step(l, call, v, err))
        return false;

    if (l->heat_left == 1) end_heat(l);
    if (l->heat_left) l->heat_left--;
    if (l->heat_left && sizes_of(v, call->args) == l->heat_sizes)
        return take_turn(l, call, cost, err);
    if (l->launches++ % SAMPLE_EVERY > 1)
        return code_run(v->code, call->home->stream, call->args, cost, err);
    return run_timed(call, v->code, cost, &l->launch_seconds, err);
}

void tune_online_forget(const Kernel *kernel)
{
    for (Learner **link = &kernel->queue->runtime->tuning.learners; *link;) {
        Learner *l = *link;
        if (l->kernel != kernel) {
            link = &l->next;
            continue;
        }
        *link = l->next;
        contest_close(l->contest);
        free(l);
    }
}
