/* Times are kept relative to the variant's own code, measured on the same data, so that launches of
 * different sizes can be compared. */
#include "runtime/tune/contest.h"

#include "base/cache.h"
#include "base/loader/parking.h"

#include <math.h>
#include <string.h>

enum {
    MOST_RUNS = 9,

    /* A compiler cannot be interrupted, so code that is much longer than usual is not tried. */
    MOST_GROWTH = 8,
    SHORT_TEXT_BYTES = 200000,
};

static const double promising = 1.25;       /* times the fastest */
static const double enough_seconds = 30e-3; /* of runs, for one time */
static const double worst_slowdown = 500;   /* of a matrix product that is not tiled */

/* Whether the code is the first of its kind. */
static bool note_code(Contest *c, const Code *code, size_t *length)
{
    Arena *scratch = arena_new();
    const char *text = code_text(scratch, code, c->variant->code->device);
    const char *digest = cache_digest(scratch, (Strings){&text, 1});
    *length = strlen(text);
    bool is_first = true;
    pthread_mutex_lock(&c->lock);
    LIST_FOR (known, c->digests) is_first &= strcmp(*known, digest) != 0;
    if (is_first) LIST_PUSH(c->arena, c->digests, arena_strdup(c->arena, digest));
    pthread_mutex_unlock(&c->lock);
    arena_free(scratch);
    return is_first;
}

/* Replayed steps have read no knobs, so breeding starts from those in their file. */
static void enter_own_code(Contest *c, double seconds)
{
    const Variant *v = c->variant;
    Candidate *own =
        breed_given(c->population, v->stored.file ? v->stored.file->knobs : (Knobs){0});
    Error ignored;
    Code *by_recipes =
        v->stored.file ? stored_apply(v->stored.file, false, v->request, &ignored) : NULL;
    breed_report(c->population, own, (by_recipes ? by_recipes : v->code)->made.knobs, seconds);
    code_free(by_recipes);
    c->pool[c->pool_count++] = (Entry){own, v->code};
    note_code(c, v->code, &c->usual_length);
}

Contest *contest_open(const Subject *subject, Variant *variant, double seconds, uint64_t seed)
{
    Arena *arena = arena_new();
    Contest *c = NEW(arena, Contest);
    *c = (Contest){arena, subject, variant, breed_start(arena, seed),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    enter_own_code(c, seconds);
    return c;
}

void contest_close(Contest *c)
{
    if (!c) return;
    for (int i = 1; i < c->pool_count; i++) code_free(c->pool[i].code);
    arena_free(c->arena);
}

static bool compile(Code *code, Device *device)
{
    parking_begin();
    bool ok = code_compile(code, device, &(Error){0});
    parking_end();
    return ok;
}

void contest_build(Contest *c, Entry *entry)
{
    OptRequest request = c->variant->request;
    request.knobs = entry->candidate->wanted;
    Error ignored; /* a refusal only rules the candidate out */
    size_t length;
    entry->code = code_optimise(&request, &ignored);
    entry->outcome = OUTCOME_REFUSED;
    if (!entry->code) return;
    if (!note_code(c, entry->code, &length))
        entry->outcome = OUTCOME_REPEATED;
    else if ((length < SHORT_TEXT_BYTES || length < MOST_GROWTH * c->usual_length) &&
             compile(entry->code, c->variant->code->device))
        entry->outcome = OUTCOME_TIMED;
}

/* ---- Judging ---- */

/* The least of a few runs, since noise only adds. The first run may have been a cold one. */
static double steady_seconds(Scratch *scratch, const Code *code, double first, double own_seconds)
{
    Error ignored;
    double least = first, total = first, seconds;
    for (int runs = 1; runs < MOST_RUNS; runs++) {
        bool is_hopeless = least > (runs == 1 ? 2 : promising) * own_seconds;
        if (total > enough_seconds ? is_hopeless || runs >= 2 : is_hopeless && runs >= 3) break;
        if (!scratch_run(scratch, code, &seconds, &ignored)) return INFINITY;
        least = fmin(least, seconds);
        total += seconds;
    }
    return least;
}

static Outcome try_out(Contest *c, const Code *code, Scratch *scratch, double own_seconds,
                       double limit_seconds, double *seconds)
{
    Error why;
    if (worst_slowdown * own_seconds > limit_seconds &&
        scratch_would_exceed(scratch, code, limit_seconds))
        return OUTCOME_TOO_SLOW;
    if (!scratch_run(scratch, code, seconds, &why)) return OUTCOME_REFUSED;
    if (!scratch_verify(scratch, &why)) {
        if (!c->outcomes[OUTCOME_DIFFERS]) c->difference = why;
        return OUTCOME_DIFFERS;
    }
    *seconds = steady_seconds(scratch, code, *seconds, own_seconds);
    return OUTCOME_TIMED;
}

/* Returns the code for which there is no room, or NULL. */
static Code *admit(Contest *c, Entry entry)
{
    double seconds = entry.candidate->seconds;
    if (seconds > promising * c->pool[0].candidate->seconds) return entry.code;
    if (c->pool_count < CONTEST_POOL) {
        c->pool[c->pool_count++] = entry;
        return NULL;
    }
    Entry *slowest = &c->pool[1];
    for (Entry *e = slowest; e < c->pool + CONTEST_POOL; e++)
        if (e->candidate->seconds > slowest->candidate->seconds) slowest = e;
    if (seconds >= slowest->candidate->seconds) return entry.code;
    Code *displaced = slowest->code;
    *slowest = entry;
    return displaced;
}

bool contest_judge(Contest *c, Entry entry, Scratch *scratch, double own_seconds,
                   double limit_seconds, Error *err)
{
    double seconds = INFINITY;
    if (entry.outcome == OUTCOME_TIMED &&
        !code_load(entry.code, c->variant->code->runtime, &(Error){0}))
        entry.outcome = OUTCOME_REFUSED;
    if (entry.outcome == OUTCOME_TIMED)
        entry.outcome = try_out(c, entry.code, scratch, own_seconds, limit_seconds, &seconds);
    c->outcomes[entry.outcome]++;
    double ratio = entry.outcome == OUTCOME_TIMED ? seconds / own_seconds : INFINITY;
    breed_report(c->population, entry.candidate, entry.code ? entry.code->made.knobs : (Knobs){0},
                 ratio * c->pool[0].candidate->seconds);
    bool is_usable = dev_wait(&c->variant->code->device->queue, err);
    if (!is_usable && entry.code)
        error_note(err, "while trying this schedule; please report it:\n%s",
                   entry.code->made.schedule);
    code_free(admit(c, entry));
    return is_usable;
}

bool contest_rank(Contest *c, const double *seconds)
{
    int winner = 0;
    double scale = c->pool[0].candidate->seconds / seconds[0];
    for (int i = 1; i < c->pool_count; i++) {
        Candidate *rival = c->pool[i].candidate;
        breed_report(c->population, rival, rival->taken, scale * seconds[i]);
        if (seconds[i] < contest_margin * seconds[0] && seconds[i] < seconds[winner]) winner = i;
    }
    Entry own = c->pool[0];
    c->pool[0] = c->pool[winner];
    c->pool[winner] = own;
    c->variant->code = c->pool[0].code;
    return winner;
}

const char *contest_store(Contest *c, const char *note, Error *err)
{
    const Variant *v = c->variant;
    return schedule_folder_store(c->arena, &v->code->runtime->options, c->subject, v->code,
                                 &v->request, v->stored.file, note, err);
}
