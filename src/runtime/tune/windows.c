/* Tunes a window of launches as a whole. It chooses the depth, which is how many launches are fused
 * into one and so how wide their halos are. On a multi-device it also chooses which members take
 * part, with what shares.
 *
 * The window is run again and again from a saved copy of the buffers that it writes. docs/tuning.md
 * describes the file that keeps the outcome. */
#include "base/cache.h"
#include "base/clock.h"
#include "base/file.h"
#include "runtime/across/plan.h"
#include "runtime/multi/shares.h"
#include "runtime/tune/schedule_folder.h"
#include "runtime/tune/tune.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define FORMAT "troika-window"
enum { FORMAT_VERSION = 1, RUNS = 4, RUNS_FOR_SHARES = 8 };

/* The depths to try. Sweeps that alternate between two arrays can only be fused in odd numbers. 0
 * leaves the choice to the cost model. */
static const int depths[] = {0, 1, 3, 5, 7, 11, MOST_FUSED};
static const double clear_gain = 1.03;

/* The name of the window's file. It is NULL if one of the kernels is not a user's, and so has no
 * identity. */
static const char *file_name_of(Arena *arena, const Queue *q, const WindowPlan *plan)
{
    Strings key = {0};
    LIST_PUSH(arena, key, schedule_file_describe_device(arena, q->device));
    for (int i = 0; i < plan->window.count; i++) {
        if (!plan->launches[i].kernel->name) return NULL;
        LIST_PUSH(arena, key, plan->launches[i].kernel->identity.digest);
    }
    LIST_FOR (use, q->delay->uses)
        LIST_PUSH(arena, key,
                  arena_printf(arena, "%d %lld", use->buffer, (long long)use->room_bytes));
    return arena_printf(arena, "%.16s.window", cache_digest(arena, key));
}

static Sharing *sharing_of(const Queue *q, const PlanStep *step, Error *err)
{
    Call call = window_plan_call(q->delay, step);
    return multi_sharing(&call, err);
}

/* ---- Applying a stored file ---- */

static bool read_shares(const MultiDevice *multi, const json_t *list, double *shares)
{
    double total = 0;
    for (int m = 0; m < multi->count; m++) {
        total += shares[m] = json_number_value(json_array_get(list, (size_t)m));
        if (shares[m] < 0) return false;
    }
    return total > 0;
}

static bool apply_file(Queue *q, WindowPlan *plan, const char *path, Error *err)
{
    const char *text = file_read_text(plan->arena, path, err);
    if (!text) return false;
    json_error_t parse_error;
    json_t *file = json_loads(text, 0, &parse_error), *steps = NULL;
    int version = 0, depth = 0;
    bool ok = file && json_unpack_ex(file, &parse_error, 0, "{sisiso}", FORMAT, &version, "depth",
                                     &depth, "shares", &steps) == 0;
    if (!ok || version != FORMAT_VERSION || depth < 0 || depth > MOST_FUSED)
        ok = error_set(err, "%s: %s; correct the file, delete it, or run `troika tune` again", path,
                       ok ? "its version or its depth is not one that this troika knows"
                          : parse_error.text);
    if (ok) window_plan_fuse(q, plan, depth);
    for (int i = 0; ok && q->multi && i < plan->steps.count; i++) {
        double shares[MOST_MEMBERS];
        Sharing *sharing = sharing_of(q, &plan->steps.at[i], err);
        ok = sharing;
        if (ok && read_shares(q->multi, json_array_get(steps, (size_t)i), shares))
            sharing_fix(sharing, q->multi, shares);
    }
    json_decref(file);
    return ok;
}

/* ---- Searching ---- */

typedef struct WindowSearch {
    Arena *arena;
    Queue *q;
    WindowPlan *plan;
    void **saved; /* for each of the window's buffers; NULL if it is only read */
} WindowSearch;

static bool save(WindowSearch *t, Error *err)
{
    const Delay *d = t->q->delay;
    t->saved = NEW_ARRAY(t->arena, void *, d->buffers.count + 1);
    for (int i = 0; i < d->buffers.count; i++) {
        const Span *span = &d->buffers.at[i]->span;
        if (!d->buffers.at[i]->is_delayed_output) continue;
        t->saved[i] = NEW_ARRAY(t->arena, char, span_bytes(span));
        if (!queue_read(t->q, t->saved[i], span->start, span_bytes(span), NULL, err)) return false;
    }
    return true;
}

static bool restore(const WindowSearch *t, Error *err)
{
    const Delay *d = t->q->delay;
    for (int i = 0; i < d->buffers.count; i++) {
        const Span *span = &d->buffers.at[i]->span;
        if (t->saved[i] &&
            !queue_write(t->q, span->start, t->saved[i], span_bytes(span), NULL, err))
            return false;
    }
    return queue_finish(t->q, err);
}

/* Gives the shortest time of several runs. The first run compiles, and on a multi-device the next
 * few adapt the shares. */
static bool time_depth(const WindowSearch *t, int depth, double *least, Error *err)
{
    window_plan_fuse(t->q, t->plan, depth);
    *least = INFINITY;
    for (int run = 0; run < (t->q->multi ? RUNS_FOR_SHARES : RUNS); run++) {
        double start = clock_seconds();
        if (!window_plan_run_steps(t->q, t->plan, false, err) || !queue_finish(t->q, err))
            return false;
        *least = fmin(*least, clock_seconds() - start);
        if (!restore(t, err)) return false;
    }
    return true;
}

static bool store(const WindowSearch *t, int depth, const char *name, Error *err)
{
    json_t *steps = json_array();
    window_plan_fuse(t->q, t->plan, depth);
    for (int i = 0; t->q->multi && i < t->plan->steps.count; i++) {
        const Sharing *sharing = sharing_of(t->q, &t->plan->steps.at[i], err);
        if (!sharing) {
            json_decref(steps);
            return false;
        }
        json_t *shares = json_array();
        for (int m = 0; m < t->q->multi->count; m++)
            json_array_append_new(
                shares, json_real(sharing->why_alone ? m == sharing->alone : sharing->shares[m]));
        json_array_append_new(steps, shares);
    }
    Place place = t->plan->launches->kernel->place;
    json_t *file = json_pack("{sisssiso}", FORMAT, FORMAT_VERSION, "starts",
                             arena_printf(t->arena, "%s:%d", place.file, place.line), "depth",
                             depth, "shares", steps);
    char *text = json_dumps(file, JSON_REAL_PRECISION(3));
    bool ok =
        (text || error_coded(err, ERROR_HOST_MEMORY, "out of host memory for a schedule")) &&
        schedule_folder_write(t->arena, queue_options(t->q),
                              schedule_folder_path(t->arena, queue_options(t->q), name), text, err);
    free(text);
    json_decref(file);
    return ok;
}

static bool search(WindowSearch *t, const char *name, Error *err)
{
    Delay *d = t->q->delay;
    double model_seconds = 0, best = INFINITY, seconds;
    int choice = 0, count = window_plan_has_halos(t->q, t->plan) ? COUNT_OF(depths) : 1;
    if (!save(t, err) || !time_depth(t, 1, &seconds, err))
        return false; /* this unfused run tunes each kernel */
    for (int i = 0; i < count && d->tuning_seconds < queue_options(t->q)->tune_seconds; i++) {
        double start = clock_seconds();
        if (!time_depth(t, depths[i], &seconds, err)) return false;
        d->tuning_seconds += clock_seconds() - start;
        if (!i) model_seconds = seconds;
        if (seconds * clear_gain < best) best = seconds, choice = depths[i];
    }
    Place place = d->launches->kernel->place;
    const char *verdict =
        arena_printf(t->arena,
                     "%s:%d: a window of %d launches\n  %.4g ms at depth %d, against %.4g ms as "
                     "the cost model has it\n",
                     place.file, place.line, d->count, 1e3 * best, choice, 1e3 * model_seconds);
    fprintf(stderr, "tuned %s", verdict);
    return store(t, choice, name, err) &&
           (!queue_options(t->q)->tune_summary_path ||
            file_append(queue_options(t->q)->tune_summary_path, verdict, err));
}

bool tune_window(Queue *q, WindowPlan *plan, Error *err)
{
    if (queue_options(q)->tune == TUNE_OFF) return true;
    Arena *arena = arena_new();
    const char *name = file_name_of(arena, q, plan),
               *path = name ? schedule_folder_path(arena, queue_options(q), name) : NULL;
    bool ok = true;
    if (queue_options(q)->tune != TUNE_SEARCH)
        ok = !path || access(path, F_OK) != 0 || apply_file(q, plan, path, err);
    else if (path && q->delay->tuning_seconds < queue_options(q)->tune_seconds &&
             q->device->limits.execution != IR_PIPELINES &&
             (q->multi || window_plan_has_halos(q, plan)))
        ok = search(&(WindowSearch){arena, q, plan}, name, err);
    else
        window_plan_fuse(q, plan, 1); /* no fusion, so that each kernel is tuned */
    arena_free(arena);
    return ok;
}
