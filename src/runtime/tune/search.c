/* The search of `troika tune`. Each round compiles a batch of candidates on all cores, and then
 * times them one by one while the machine is otherwise idle. In a final, the fastest few are timed
 * again to pick the winner. */
#include "base/clock.h"
#include "base/file.h"
#include "base/thread_pool.h"
#include "device/host_processor.h"
#include "runtime/tune/tune.h"
#include "runtime/tune/tuner.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 16, LEAST_BATCH = 4, LEAST_ROUNDS = 3, MOST_ROUNDS = 31 };

/* A search takes only this share of the tuning time that the kernel has left, since later launches
 * may need other variants. */
static const double share_of_a_variant = 2.0 / 3;

/* Shares of one search's time. */
static const double share_of_the_final = 0.1, share_of_one_run = 0.05;

typedef struct Search {
    Arena *arena;
    const char *verdict;
    Tuner *tuner;
    Scratch *scratch;
    double start, allowed_seconds;
    double first_seconds; /* the time of the variant's code before the search */
    double shown_at;
    BuiltCandidate batch[MOST_THREADS];
} Search;

static double elapsed(const Search *s)
{
    return clock_seconds() - s->start;
}

static int tried(const Tuner *tuner)
{
    return 1 + tuner->outcomes[OUTCOME_TIMED] + tuner->outcomes[OUTCOME_TOO_SLOW] +
           tuner->outcomes[OUTCOME_DIFFERS];
}

static double best_seconds(const Tuner *tuner)
{
    double best = INFINITY;
    for (int i = 0; i < tuner->shortlist_count; i++)
        best = fmin(best, tuner->shortlist[i].candidate->seconds);
    return best;
}

/* On a terminal, one line is updated in place. Otherwise a new line is printed now and then. */
static void show_progress(Search *s)
{
    bool is_terminal = isatty(STDERR_FILENO);
    if (!is_terminal && elapsed(s) - s->shown_at < s->allowed_seconds / 5) return;
    s->shown_at = elapsed(s);
    fprintf(stderr, "  %.1f of %.1f s: %d schedules, the fastest %.4g ms%s", s->shown_at,
            s->allowed_seconds, tried(s->tuner), 1e3 * best_seconds(s->tuner),
            is_terminal ? "\033[K\r" : "\n");
}

/* ---- Rounds ---- */

static void build_candidates(void *context, int64_t first, int64_t end)
{
    Search *s = context;
    for (int64_t i = first; i < end; i++) tuner_build(s->tuner, &s->batch[i]);
}

static int fill_batch(Search *s, int size, bool is_first)
{
    Population *population = s->tuner->population;
    int count = 0;
    if (is_first && s->tuner->variant->stored.file)
        s->batch[count++] = (BuiltCandidate){population_add(population, (Knobs){0})};
    for (Candidate *next; count < size && (next = population_propose(population));)
        s->batch[count++] = (BuiltCandidate){next};
    return count;
}

/* The time that is left for rounds, after setting aside that of the final. Refilling the scratch
 * copies is counted as one more run. */
static double seconds_left(const Search *s)
{
    double final = fmax(share_of_the_final * s->allowed_seconds,
                        2 * LEAST_ROUNDS * TUNER_SHORTLIST * best_seconds(s->tuner));
    return s->allowed_seconds - fmin(final, s->allowed_seconds / 2) - elapsed(s);
}

static bool evaluate_batch(Search *s, int count, Error *err)
{
    bool ok = true;
    for (int i = 0; i < count; i++) {
        double best = best_seconds(s->tuner);
        if (!ok || seconds_left(s) < 2 * best) {
            code_free(s->batch[i].code);
            continue;
        }
        double limit = fmax(2 * best, share_of_one_run * s->allowed_seconds);
        ok = tuner_evaluate(s->tuner, s->batch[i], s->scratch, s->first_seconds, limit, err);
        show_progress(s);
    }
    return ok;
}

static bool run_rounds(Search *s, Error *err)
{
    HostProcessor machine;
    if (!host_processor_describe(s->tuner->arena, &machine, err)) return false;
    int threads = (int)min64(CPU_COUNT(&machine.cores), MOST_THREADS);
    Pool *compilers = pool_new(threads, &machine.cores);
    bool ok = true;
    double longest_build = 0;
    for (int round = 0; ok && seconds_left(s) > longest_build + 2 * s->first_seconds; round++) {
        int count = fill_batch(s, (int)max64(threads, LEAST_BATCH), round == 0);
        if (!count) break;
        double start = clock_seconds();
        pool_run(compilers, count, build_candidates, s);
        longest_build = fmax(longest_build / 2, clock_seconds() - start);
        ok = evaluate_batch(s, count, err);
    }
    pool_free(compilers);
    return ok;
}

/* ---- The final ---- */

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The minimum of many noisy times favours lucky candidates. So the shortlisted candidates run
 * again, in turns, and the lower quartile of each one's times counts. If there is no time for that,
 * the earlier times stand. */
static bool run_final(Search *s, double *seconds, Error *err)
{
    const Tuner *tuner = s->tuner;
    double times[TUNER_SHORTLIST][MOST_ROUNDS],
        round_seconds = tuner->shortlist_count * s->first_seconds;
    double end = fmin(s->allowed_seconds, elapsed(s) + share_of_the_final * s->allowed_seconds);
    int rounds = 0;
    for (; tuner->shortlist_count > 1 && rounds < MOST_ROUNDS; rounds++) {
        double start = elapsed(s);
        if (start + round_seconds > (rounds < LEAST_ROUNDS ? s->allowed_seconds : end)) break;
        for (int i = 0; i < tuner->shortlist_count; i++)
            if (!scratch_run(s->scratch, tuner->shortlist[i].code, &times[i][rounds], err))
                return false;
        round_seconds = elapsed(s) - start;
    }
    for (int i = 0; i < tuner->shortlist_count; i++) {
        qsort(times[i], (size_t)rounds, sizeof(double), ascending);
        seconds[i] = rounds ? times[i][rounds / 4] : tuner->shortlist[i].candidate->seconds;
    }
    return true;
}

static bool conclude(Search *s, Error *err)
{
    Tuner *tuner = s->tuner;
    const ScheduleMatch *stored = &tuner->variant->stored;
    double seconds[TUNER_SHORTLIST] = {0};
    if (!run_final(s, seconds, err)) return false;
    bool has_changed = tuner_rank(tuner, seconds);
    double best = seconds[0];
    for (int i = 1; has_changed && i < tuner->shortlist_count; i++) best = fmin(best, seconds[i]);

    const char *first = stored->file ? "the schedule stored before" : "the recipes' own choice";
    const char *note =
        has_changed
            ? arena_printf(tuner->arena, "%.4g ms, against %.4g ms for %s (%.2f times as fast)",
                           1e3 * best, 1e3 * seconds[0], first, seconds[0] / best)
            : arena_printf(tuner->arena, "%.4g ms; nothing beat %s", 1e3 * best, first);
    bool is_kept = stored->file && stored->is_exact && !has_changed;
    const char *path = is_kept ? stored->file->path : tuner_store(tuner, note, err);
    if (!path) return false;
    s->verdict = arena_printf(s->arena, "%s; %d schedule%s in %.1f s\n  stored in %s", note,
                              tried(tuner), tried(tuner) == 1 ? "" : "s", elapsed(s), path);
    if (isatty(STDERR_FILENO)) fputs("\033[K", stderr);
    if (tuner->outcomes[OUTCOME_DIFFERS])
        fprintf(stderr, "  %d gave other results and were dropped; in the first, %s\n",
                tuner->outcomes[OUTCOME_DIFFERS], error_cause(&tuner->difference));
    return true;
}

/* ---- Start ---- */

static bool time_own_code(Search *s, const Code *code, Error *err)
{
    double seconds, total = s->first_seconds;
    for (int i = 0; i < MOST_ROUNDS && total < share_of_one_run * s->allowed_seconds / 4; i++) {
        if (!scratch_run(s->scratch, code, &seconds, err)) return false;
        s->first_seconds = fmin(s->first_seconds, seconds);
        total = elapsed(s);
    }
    return true;
}

static bool skip_tuning(Search *s, const char *why)
{
    s->verdict = arena_printf(s->arena, "not tuned: %s", why);
    return true;
}

/* A failure of the variant's own code only skips the tuning here. The launch itself will report
 * it. */
static bool search(Search *s, const Call *call, Variant *v, Error *err)
{
    if (!v->launch)
        return skip_tuning(s, "schedules are chosen on cpu, cuda and opencl, with TROIKA_OPT=1");
    if (scratch_obstacle(call)) return skip_tuning(s, scratch_obstacle(call));
    s->scratch = scratch_open(call, v->code, &s->first_seconds, err);
    if (!s->scratch || !time_own_code(s, v->code, err)) return skip_tuning(s, error_cause(err));
    if (s->first_seconds < tuner_least_seconds)
        return skip_tuning(s, "the launch is too short for its schedule to matter");
    s->tuner = tuner_open(&call->kernel->identity, v, s->first_seconds, 1);
    return run_rounds(s, err) && conclude(s, err);
}

bool tune_search(const Call *call, Variant *variant, Error *err)
{
    Kernel *k = call->kernel;
    if (!queue_finish(k->queue, err)) return false;
    Search s = {arena_new(), .start = clock_seconds(),
                .allowed_seconds = share_of_a_variant *
                                   (queue_options(k->queue)->tune_seconds - k->tuning_seconds)};
    const char *title =
        arena_printf(s.arena, "%s:%d: %s on %s%s%s", k->place.file, k->place.line, k->name,
                     k->queue->device->ops->name, variant->launch ? ", " : "",
                     variant->launch ? variant->launch : "");
    fprintf(stderr, "tuning %s\n", title);
    bool ok = s.allowed_seconds > 0 ? search(&s, call, variant, err)
                                    : skip_tuning(&s, "the kernel's time is used up");
    if (ok) fprintf(stderr, "  %s\n", s.verdict);
    if (ok && queue_options(k->queue)->tune_summary_path)
        ok = file_append(queue_options(k->queue)->tune_summary_path,
                         arena_printf(s.arena, "%s\n  %s\n", title, s.verdict), err);
    tuner_close(s.tuner);
    scratch_close(s.scratch);
    k->tuning_seconds += elapsed(&s);
    arena_free(s.arena);
    return ok;
}
