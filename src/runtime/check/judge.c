/* Compares the device's results with the reference's.
 *
 * Every value that differs is marked. Each legitimate cause of a difference, such as rounding or
 * the order of atomics, is then tried in turn, the cheapest first, and clears the marks that it
 * explains. What stays marked is a mismatch. Rounding is never just assumed to be the cause: its
 * effect is measured on this input, value by value, by "variations", which are reruns that round
 * differently. */
#include "ir/heap.h"
#include "runtime/check/expect.h"
#include "runtime/check/values.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* A variation is only one sample of how far a value can move, so the device's value may be MARGIN
 * times as far off. */
enum { MARGIN = 4, MOST_SHOWN = 4 };

/* The unexplained differences in one buffer. */
typedef struct Differences {
    uint8_t *marks; /* a flag at the offset of each such value; NULL if all bytes are equal */
    int64_t count;

    /* Values that the variations changed, and the differing integers that this explained. */
    int64_t moved, integers_excused;

    long double farthest_move;
} Differences;

typedef struct Judge {
    Check *check;
    const Snapshot *s;
    Differences *differences;
    Image candidate; /* the device's results, or those of its second try */
} Judge;

static const RunOptions *options_of(const Judge *j)
{
    return queue_options(j->s->call.home);
}

void check_report(Runtime *runtime, const Error *finding)
{
    error_print(finding);
    runtime->check_has_failed = true;
}

void check_note_unchecked(Checker *checker, const char *format, ...)
{
    if (checker->has_noted_unchecked) return;
    checker->has_noted_unchecked = true;
    va_list args;
    va_start(args, format);
    const char *why = arena_vprintf(checker->trials.arena, format, args);
    va_end(args);
    Place place = checker->trials.original->place;
    fprintf(stderr, "%s:%d: note: not checked: %s\n", place.file, place.line, why);
}

static bool has_differences(const Judge *j)
{
    for (int i = 0; i < j->s->buffers.count; i++)
        if (j->differences[i].count) return true;
    return false;
}

/* A pointer to something that only the device has, such as a string, has no counterpart in the
 * reference's results. */
static bool is_comparable(const Judge *j, const Run *run, const uint8_t *got)
{
    uint64_t pointer = run->scalar == IR_PTR ? ir_value_from_bytes(IR_PTR, got).u : 0;
    return !pointer || buffer_at(j->s->call.home, pointer);
}

static void mark_differences(Judge *j, int index)
{
    const TypedBuffer *typed = &j->s->buffers.at[index];
    const uint8_t *got = j->candidate[index], *expected = j->check->expected[index];
    if (typed->buffer->label.is_private || memcmp(got, expected, typed->size_bytes) == 0) return;
    Differences *d = &j->differences[index];
    d->marks = arena_alloc(j->s->arena, typed->size_bytes);
    LIST_FOR (run, typed->runs) {
        RUN_FOR (at, run) {
            if (values_agree(options_of(j), run, got + at, expected + at, 0) ||
                !is_comparable(j, run, got + at))
                continue;
            d->marks[at] = true;
            d->count++;
        }
    }
}

/* Clears the marks that are explained by the distance between two runs of one kernel, `usual` and
 * `varied`. A float may be off by MARGIN times that distance, or with `are_magnitudes` by the
 * tolerance times it. An integer that differs between the runs depends on rounding, and may have
 * any value. */
static void allow_for(Judge *j, Image usual, Image varied, bool are_magnitudes)
{
    for (int i = 0; usual && varied && i < j->s->buffers.count; i++) {
        Differences *d = &j->differences[i];
        if (!d->count) continue;
        LIST_FOR (run, j->s->buffers.at[i].runs) {
            bool is_float = ir_scalars[run->scalar].is_float;
            RUN_FOR (at, run) {
                const uint8_t *a = usual[i] + at, *b = varied[i] + at;
                long double move = is_float ? value_distance(run->scalar, a, b) : 0;
                bool has_moved = !are_magnitudes && !values_agree(options_of(j), run, a, b, 0);
                d->moved += has_moved;
                if (has_moved && isfinite(move)) d->farthest_move = fmaxl(d->farthest_move, move);
                if (!d->marks[at]) continue;

                long double slack =
                    move * (are_magnitudes ? value_tolerance(options_of(j), run->scalar) : MARGIN);
                const uint8_t *got = j->candidate[i] + at;
                bool is_explained =
                    values_agree(options_of(j), run, got, j->check->expected[i] + at,
                                 isfinite(slack) ? slack : 0) ||
                    (has_moved && (!is_float || values_agree(options_of(j), run, got, b, 0)));
                d->marks[at] = !is_explained;
                d->count -= is_explained;
                d->integers_excused += is_explained && !is_float && has_moved;
            }
        }
    }
}

static Image run_trial(Judge *j, Trial trial)
{
    Error ignored; /* a trial that cannot run explains nothing */
    if (!has_differences(j)) return NULL;
    return trial_run(&j->check->checker->trials, trial, j->s, j->s->before, &ignored);
}

/* The reference never contracts operations, and accumulates in a wider type, so the device tries
 * again in the same way. */
static void try_again_strictly(Judge *j)
{
    Image second = run_trial(j, TRIAL_SECOND);
    if (!second) return;
    j->candidate = second;
    allow_for(j, second, second, false);
}

static void try_other_roundings(Judge *j)
{
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD};
    for (int i = 0; i < COUNT_OF(roundings) && has_differences(j); i++)
        allow_for(j, j->check->expected, expect_variation(j->check, j->s->before, roundings[i]),
                  false);
}

static void try_altered_kernels(Judge *j, const KernelSummary *summary)
{
    if (!summary->approximates && !summary->reduces_floats) return;
    Image baseline = run_trial(j, TRIAL_BASELINE);
    if (summary->reduces_floats) allow_for(j, baseline, run_trial(j, TRIAL_MAGNITUDES), true);
    if (summary->approximates) allow_for(j, baseline, run_trial(j, TRIAL_NOISY_MATH), false);
    if (summary->approximates) allow_for(j, baseline, run_trial(j, TRIAL_LOW_MATH), false);
}

/* In an unstable computation errors grow without bound, and a few variations miss some of the
 * values that can move. The remaining differences are accepted if the variations moved more values
 * than that, and at least as far. */
static bool is_explained_by_instability(const Judge *j, int index)
{
    const Differences *d = &j->differences[index];
    if (d->count >= d->moved) return false;
    LIST_FOR (run, j->s->buffers.at[index].runs) {
        if (!ir_scalars[run->scalar].is_float) continue;
        RUN_FOR (at, run) {
            if (d->marks[at] && !values_agree(options_of(j), run, j->candidate[index] + at,
                                              j->check->expected[index] + at, d->farthest_move))
                return false;
        }
    }
    return true;
}

static void excuse_rounding(Judge *j)
{
    const Kernel *k = j->s->call.kernel;
    const KernelSummary *summary = &k->summary;
    IrFloatRules rules = k->module->float_rules;
    if (rules.contract || rules.approximate || summary->reduces_floats) try_again_strictly(j);

    /* Without approximations, reductions or reassociation, both sides have now done the same
     * operations, and must be equal. But the host compiler may still contract in the functions that
     * a region calls. */
    bool host_may_contract = rules.contract && k->module->funcs.count > 1;
    if (!summary->approximates && !summary->reduces_floats && !rules.reassociate &&
        !host_may_contract)
        return;
    try_other_roundings(j);
    try_altered_kernels(j, summary);
    for (int i = 0; i < j->s->buffers.count; i++) {
        Differences *d = &j->differences[i];
        int64_t unsure = d->integers_excused;
        if (d->count && is_explained_by_instability(j, i)) {
            unsure += d->count;
            d->count = 0;
        }
        if (unsure)
            check_note_unchecked(j->check->checker,
                                 "%" PRId64 " elements of '%s' depend on rounding", unsure,
                                 j->s->buffers.at[i].name);
    }
}

static void excuse_order(Judge *j)
{
    for (int i = 0; i < j->s->buffers.count; i++) {
        const TypedBuffer *typed = &j->s->buffers.at[i];
        if (!j->differences[i].count || !typed->access.depends_on_order) continue;
        j->differences[i].count = 0;
        check_note_unchecked(j->check->checker,
                             "'%s' depends on the order in which threads meet at an atomic",
                             typed->name);
    }
}

static bool leads_into_heap(const Judge *j, const uint8_t *word)
{
    return buffer_at(j->s->call.home, ir_value_from_bytes(IR_PTR, word).u) ==
           j->s->call.home->heap.memory;
}

/* Where a block lies depends on the order of the threads, so any two addresses in the heap agree,
 * whatever type holds them. */
static void excuse_heap_addresses(Judge *j, int index)
{
    enum { WORD_BYTES = sizeof(uint64_t) };
    const TypedBuffer *typed = &j->s->buffers.at[index];
    Differences *d = &j->differences[index];
    for (size_t word = -typed->buffer->span.start % WORD_BYTES;
         d->count && word + WORD_BYTES <= typed->size_bytes; word += WORD_BYTES) {
        if (!memchr(d->marks + word, true, WORD_BYTES) ||
            !leads_into_heap(j, j->candidate[index] + word) ||
            !leads_into_heap(j, j->check->expected[index] + word))
            continue;
        for (size_t at = word; at < word + WORD_BYTES; at++) d->count -= d->marks[at];
        memset(d->marks + word, false, WORD_BYTES);
    }
}

static void excuse_heap(Judge *j)
{
    const DeviceHeap *heap = &j->s->call.home->heap;
    int memory = snapshot_find(j->s, heap->memory->span.start);
    if (memory < 0) return;
    int state = snapshot_find(j->s, heap->state->span.start);
    bool has_run_out = false, has_blocks = true;
    if (state >= 0) {
        const HeapState *before = (const HeapState *)j->s->before[state],
                        *got = (const HeapState *)j->candidate[state],
                        *expected = (const HeapState *)j->check->expected[state];
        has_run_out = got->refusals != before->refusals || expected->refusals != before->refusals;
        has_blocks = got->used;
    }
    for (int i = 0; i < j->s->buffers.count; i++) {
        excuse_heap_addresses(j, i);
        if (!has_run_out || !j->differences[i].count) continue;
        j->differences[i].count = 0;
        check_note_unchecked(j->check->checker,
                             "'%s' depends on which threads found the device heap full",
                             j->s->buffers.at[i].name);
    }
    if (has_blocks && memcmp(j->candidate[memory], j->check->expected[memory],
                             j->s->buffers.at[memory].size_bytes) != 0)
        check_note_unchecked(j->check->checker, "what it leaves in the device heap");
}

/* Whether memory that the kernel shares with the host has changed at a place that neither the
 * reference nor the device's second try wrote. Those two ran on copies. */
static bool was_written_by_host(const Judge *j, Image second, int index)
{
    const TypedBuffer *typed = &j->s->buffers.at[index];
    const uint8_t *before = j->s->before[index];
    for (size_t at = 0; !typed->buffer->allocation && at < typed->size_bytes; at++)
        if (j->check->got[index][at] != before[at] && j->check->expected[index][at] == before[at] &&
            second[index][at] == before[at])
            return true;
    return false;
}

/* Accepts differences that another thread of the program caused during the launch. The launch may
 * also have read what that thread wrote, so the second try replaces all of its results. */
static void excuse_host_threads(Judge *j)
{
    bool shares_memory = false;
    for (int i = 0; i < j->s->buffers.count; i++)
        shares_memory |= j->differences[i].count && !j->s->buffers.at[i].buffer->allocation;
    Image second = shares_memory && j->s->call.kernel->module ? run_trial(j, TRIAL_SECOND) : NULL;
    for (int i = 0; second && i < j->s->buffers.count; i++) {
        if (!was_written_by_host(j, second, i)) continue;
        check_note_unchecked(
            j->check->checker,
            "'%s' changed during the launch, as if by a thread of the host; a run on a "
            "copy is checked in its place",
            j->s->buffers.at[i].name);
        j->candidate = second;
        allow_for(j, second, second, false);
        return;
    }
}

/* ---- Reports ---- */

static const char *when_written(const Judge *j, int index, int64_t offset)
{
    const DevCore *core = j->s->call.kernel->core;
    if (!core) return "";
    int64_t cycle = kernel_core_ops(j->s->call.kernel)
                        ->written_at(core, j->check->seen.addresses[index] + (uint64_t)offset);
    return cycle < 0 ? "; it was never written"
                     : arena_printf(j->s->arena, "; written in cycle %" PRId64, cycle);
}

/* Adds the first few differing values to the finding. Returns whether any of them is a float. */
static bool show_first_values(const Judge *j, int index, Error *finding)
{
    Arena *arena = j->s->arena;
    const TypedBuffer *typed = &j->s->buffers.at[index];
    const uint8_t *marks = j->differences[index].marks;
    bool has_float = false;
    for (int64_t at = 0, shown = 0; marks && at < (int64_t)typed->size_bytes && shown < MOST_SHOWN;
         at++) {
        if (!marks[at]) continue;
        IrScalar scalar =
            layout_describe(&(Text){.arena = arena}, typed->layout, typed->start + at);
        error_note(finding, "%s is %s, expected %s%s", value_name(arena, typed, at),
                   value_text(arena, scalar, j->check->got[index] + at),
                   value_text(arena, scalar, j->check->expected[index] + at),
                   when_written(j, index, at));
        has_float |= ir_scalars[scalar].is_float;
        shown++;
    }
    return has_float;
}

static void report(const Judge *j, int index)
{
    const Kernel *k = j->s->call.kernel;
    const TypedBuffer *typed = &j->s->buffers.at[index];
    Checker *checker = j->check->checker;
    int64_t values = 0;
    LIST_FOR (run, typed->runs) values += run->count;

    Error finding;
    const char *side = k->module ? k->queue->device->ops->name : k->core_region.module;
    error_at(&finding, k->place,
             "check failed: mismatch in '%s' between %s and %s, in %" PRId64 " of %" PRId64
             " elements",
             typed->name, side, k->module ? "the reference" : "its twin",
             j->differences[index].count, values);
    bool has_float = show_first_values(j, index, &finding);
    if (checker->compare)
        error_note(&finding, "the region's comparison function rejected it");
    else if (has_float)
        error_note(&finding,
                   "the relative tolerance is %g for float and %g for double; "
                   "TROIKA_TOLERANCE sets it",
                   queue_options(k->queue)->float_tolerance,
                   queue_options(k->queue)->double_tolerance);
    if (k->module)
        error_note(&finding, "if the region has a data race, TROIKA_DEVICE=interp finds it; "
                             "TROIKA_OPT=0 shows whether a rewrite is at fault");
    check_report(k->queue->runtime, &finding);
    checker->has_failed = true;
}

static bool user_accepts(const Judge *j, int index)
{
    const TypedBuffer *typed = &j->s->buffers.at[index];
    if (!typed->access.writes) return !j->differences[index].count;
    size_t count = typed->size_bytes / (size_t)layout_innermost(typed->layout)->size_bytes;
    return j->check->checker->compare(typed->name, j->check->got[index], j->check->expected[index],
                                      count);
}

bool check_judge(Check *c, bool reports)
{
    const Snapshot *s = &c->snapshot;
    Judge j = {c, s, NEW_ARRAY(s->arena, Differences, s->buffers.count + 1), c->got};
    for (int i = 0; i < s->buffers.count; i++) mark_differences(&j, i);
    bool has_user_comparison = c->checker->compare;
    if (!has_user_comparison && s->call.home->heap.memory) excuse_heap(&j);
    if (!has_user_comparison) excuse_order(&j);
    if (!has_user_comparison) excuse_host_threads(&j);
    if (!has_user_comparison && s->call.kernel->summary.uses_floats && has_differences(&j))
        excuse_rounding(&j);

    int rejected = 0;
    for (int i = 0; i < s->buffers.count && rejected < MOST_SHOWN; i++) {
        if (has_user_comparison ? user_accepts(&j, i) : !j.differences[i].count) continue;
        if (reports) report(&j, i);
        rejected++;
    }
    return !rejected;
}

bool check_finish(Check *c, Error *err)
{
    c->got = snapshot_call(&c->snapshot, &c->seen, err);
    if (c->got && c->expected) check_judge(c, true);
    return c->got;
}
