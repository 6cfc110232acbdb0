/* Builds, verifies and times the candidates for one variant.
 *
 * Times are kept relative to the variant's own code, measured on the same data, so that launches of
 * different sizes can be compared. */
#include "runtime/tune/tuner.h"

#include "base/cache.h"

#include <math.h>
#include <string.h>

enum {
    MOST_RUNS = 9,

    /* A compiler cannot be interrupted, so code that is much longer than usual is not tried. */
    MOST_GROWTH = 8,
    SHORT_TEXT_BYTES = 200000,
};

/* A candidate within this factor of the current code is shortlisted. */
static const double promising = 1.25;

static const double enough_total_seconds = 30e-3; /* of all the runs for one measurement */
static const double worst_slowdown = 500; /* as seen for a matrix product that is not tiled */

/* Records the code's digest, and returns whether no earlier candidate gave the same code. */
static bool record_if_new(Tuner *tuner, const Code *code, size_t *length)
{
    Arena *scratch = arena_new();
    const char *text = code_text(scratch, code, tuner->variant->code->device);
    const char *digest = cache_digest(scratch, (Strings){&text, 1});
    *length = strlen(text);
    bool is_first = true;
    pthread_mutex_lock(&tuner->lock);
    LIST_FOR (known, tuner->digests) is_first &= strcmp(*known, digest) != 0;
    if (is_first) LIST_PUSH(tuner->arena, tuner->digests, arena_strdup(tuner->arena, digest));
    pthread_mutex_unlock(&tuner->lock);
    arena_free(scratch);
    return is_first;
}

/* Makes the variant's current code the first candidate. Code that was replayed from stored steps
 * has read no knobs, so the search then starts from the knobs in the schedule file. */
static void add_current_code(Tuner *tuner, double seconds)
{
    const Variant *v = tuner->variant;
    Candidate *own =
        population_add(tuner->population, v->stored.file ? v->stored.file->knobs : (Knobs){0});
    Error ignored;
    Code *by_recipes =
        v->stored.file ? schedule_file_apply(v->stored.file, false, v->request, &ignored) : NULL;
    population_record(tuner->population, own, (by_recipes ? by_recipes : v->code)->made.knobs,
                      seconds);
    code_free(by_recipes);
    tuner->shortlist[tuner->shortlist_count++] = (BuiltCandidate){own, v->code};
    record_if_new(tuner, v->code, &tuner->usual_length);
}

Tuner *tuner_open(const KernelIdentity *identity, Variant *variant, double seconds, uint64_t seed)
{
    Arena *arena = arena_new();
    Tuner *tuner = NEW(arena, Tuner);
    *tuner = (Tuner){arena, identity, variant, population_new(arena, seed),
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    add_current_code(tuner, seconds);
    return tuner;
}

void tuner_close(Tuner *tuner)
{
    if (!tuner) return;
    for (int i = 1; i < tuner->shortlist_count; i++) code_free(tuner->shortlist[i].code);
    arena_free(tuner->arena);
}

void tuner_build(Tuner *tuner, BuiltCandidate *built)
{
    OptRequest request = tuner->variant->request;
    request.knobs = built->candidate->wanted;
    Error ignored; /* a refusal only rules the candidate out */
    size_t length;
    built->code = code_optimise(&request, &ignored);
    built->outcome = OUTCOME_REFUSED;
    if (!built->code) return;
    if (!record_if_new(tuner, built->code, &length))
        built->outcome = OUTCOME_REPEATED;
    else if ((length < SHORT_TEXT_BYTES || length < MOST_GROWTH * tuner->usual_length) &&
             code_compile_under_lock(built->code, tuner->variant->code->device, &(Error){0}))
        built->outcome = OUTCOME_TIMED;
}

/* ---- Verifying and timing ---- */

/* The shortest time of a few runs, since noise only adds time. The first run may have had cold
 * caches. */
static double steady_seconds(Scratch *scratch, const Code *code, double first, double own_seconds)
{
    Error ignored;
    double least = first, total = first, seconds;
    for (int runs = 1; runs < MOST_RUNS; runs++) {
        bool is_hopeless = least > (runs == 1 ? 2 : promising) * own_seconds;
        if (total > enough_total_seconds ? is_hopeless || runs >= 2 : is_hopeless && runs >= 3)
            break;
        if (!scratch_run(scratch, code, &seconds, &ignored)) return INFINITY;
        least = fmin(least, seconds);
        total += seconds;
    }
    return least;
}

static Outcome verify_and_time(Tuner *tuner, const Code *code, Scratch *scratch, double own_seconds,
                               double limit_seconds, double *seconds)
{
    Error why;
    if (worst_slowdown * own_seconds > limit_seconds &&
        scratch_would_exceed(scratch, code, limit_seconds))
        return OUTCOME_TOO_SLOW;
    if (!scratch_run(scratch, code, seconds, &why)) return OUTCOME_REFUSED;
    if (!scratch_verify(scratch, &why)) {
        if (!tuner->outcomes[OUTCOME_DIFFERS]) tuner->difference = why;
        return OUTCOME_DIFFERS;
    }
    *seconds = steady_seconds(scratch, code, *seconds, own_seconds);
    return OUTCOME_TIMED;
}

/* Returns the code that is left without a place on the shortlist, or NULL. */
static Code *add_to_shortlist(Tuner *tuner, BuiltCandidate built)
{
    double seconds = built.candidate->seconds;
    if (seconds > promising * tuner->shortlist[0].candidate->seconds) return built.code;
    if (tuner->shortlist_count < TUNER_SHORTLIST) {
        tuner->shortlist[tuner->shortlist_count++] = built;
        return NULL;
    }
    BuiltCandidate *slowest = &tuner->shortlist[1];
    for (BuiltCandidate *e = slowest; e < tuner->shortlist + TUNER_SHORTLIST; e++)
        if (e->candidate->seconds > slowest->candidate->seconds) slowest = e;
    if (seconds >= slowest->candidate->seconds) return built.code;
    Code *displaced = slowest->code;
    *slowest = built;
    return displaced;
}

bool tuner_evaluate(Tuner *tuner, BuiltCandidate built, Scratch *scratch, double own_seconds,
                    double limit_seconds, Error *err)
{
    double seconds = INFINITY;
    if (built.outcome == OUTCOME_TIMED &&
        !code_load(built.code, tuner->variant->code->runtime, &(Error){0}))
        built.outcome = OUTCOME_REFUSED;
    if (built.outcome == OUTCOME_TIMED)
        built.outcome =
            verify_and_time(tuner, built.code, scratch, own_seconds, limit_seconds, &seconds);
    tuner->outcomes[built.outcome]++;
    double ratio = built.outcome == OUTCOME_TIMED ? seconds / own_seconds : INFINITY;
    population_record(tuner->population, built.candidate,
                      built.code ? built.code->made.knobs : (Knobs){0},
                      ratio * tuner->shortlist[0].candidate->seconds);
    bool is_usable = dev_wait(&tuner->variant->code->device->queue, err);
    if (!is_usable && built.code)
        error_note(err, "while trying this schedule; please report it:\n%s",
                   built.code->made.schedule);
    code_free(add_to_shortlist(tuner, built));
    return is_usable;
}

bool tuner_rank(Tuner *tuner, const double *seconds)
{
    int winner = 0;
    double scale = tuner->shortlist[0].candidate->seconds / seconds[0];
    for (int i = 1; i < tuner->shortlist_count; i++) {
        Candidate *rival = tuner->shortlist[i].candidate;
        population_record(tuner->population, rival, rival->taken, scale * seconds[i]);
        if (seconds[i] < tuner_margin * seconds[0] && seconds[i] < seconds[winner]) winner = i;
    }
    BuiltCandidate own = tuner->shortlist[0];
    tuner->shortlist[0] = tuner->shortlist[winner];
    tuner->shortlist[winner] = own;
    tuner->variant->code = tuner->shortlist[0].code;
    return winner;
}

const char *tuner_store(Tuner *tuner, const char *note, Error *err)
{
    const Variant *v = tuner->variant;
    return schedule_folder_store(tuner->arena, &v->code->runtime->options, tuner->identity, v->code,
                                 &v->request, v->stored.file, note, err);
}
