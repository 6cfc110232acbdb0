/* Runs the reference, and finds the program's mistakes that would show on any device: accesses
 * outside buffers, and uses of undefined memory.
 *
 * Memory that has never been written holds BUFFER_POISON. A second run, with other bytes there,
 * shows which elements were written, and whether any result was computed from such memory. */
#include "runtime/check/expect.h"

#include "base/clock.h"
#include "runtime/check/values.h"

#include <fenv.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The bytes with which the second run fills undefined memory, in buffers that the kernel may read
 * and in those that it does not. They differ so that an element that was copied can be told from
 * one that was left alone. */
enum { FILL_READ = 0, FILL_UNREAD = 0x5a };

/* A rerun with another input or rounding mode may never end, as when a loop waits for a rounded
 * value to settle. So it has a time limit. */
enum { TIMEOUT_FACTOR = 20, TIMEOUT_SECONDS = 5 };

bool check_begin(Check *c, Arena *arena, Checker *checker, const Call *call, Error *err)
{
    *c = (Check){.checker = checker};
    return snapshot_take(arena, call, &c->snapshot, err);
}

void **check_open_sandbox(Check *c, void **homes, Error *err)
{
    return sandbox_open(&c->sandbox, &c->snapshot, c->snapshot.before, homes, err)
               ? c->sandbox.parameters
               : NULL;
}

void check_close_sandbox(Check *c)
{
    c->expected = sandbox_close(&c->sandbox);
}

static Image run_again(Check *c, Image input, SandboxRules rules, Sandbox *box)
{
    Error ignored;
    Image result = NULL;
    if (c->reference) {
        rules.most_seconds = TIMEOUT_SECONDS + (unsigned)(TIMEOUT_FACTOR * c->reference_seconds);
        sandbox_run(box, &c->snapshot, input, c->reference, rules, &result, &ignored);
        return result;
    }
    int usual = fegetround();
    fesetround(rules.rounding);
    result = trial_run(&c->checker->trials, TRIAL_REFERENCE, &c->snapshot, input, &ignored);
    fesetround(usual);
    return result;
}

Image expect_variation(Check *c, Image input, int rounding)
{
    Sandbox box;
    return run_again(c, input, (SandboxRules){.rounding = rounding}, &box);
}

bool check_depends_on(Check *c, int buffer_index, uint8_t *bytes)
{
    const Snapshot *s = &c->snapshot;
    Image input = arena_copy(s->arena, (void *)s->before, (size_t)s->buffers.count * sizeof *input);
    input[buffer_index] = bytes;
    Image other = expect_variation(c, input, FE_TONEAREST);
    for (int i = 0; other && i < s->buffers.count; i++) {
        for (size_t at = 0; at < s->buffers.at[i].size_bytes; at++) {
            bool is_written =
                c->expected[i][at] != s->before[i][at] || other[i][at] != input[i][at];
            if (is_written && other[i][at] != c->expected[i][at]) return true;
        }
    }
    return !other;
}

/* ---- Accesses that faulted ---- */

typedef struct Nearest {
    uint64_t distance;
    Fault fault;
    int64_t offset; /* in the fault's buffer */
} Nearest;

static void consider(Nearest *best, uint64_t address, uint64_t pointer, Fault fault, int64_t offset)
{
    uint64_t distance = address > pointer ? address - pointer : pointer - address;
    if (distance < best->distance) *best = (Nearest){distance, fault, offset};
}

static void consider_buffer(Nearest *best, const Snapshot *s, const Sandbox *box, int index)
{
    const TypedBuffer *typed = &s->buffers.at[index];
    uint64_t address = box->end.address, start = box->placement.addresses[index];
    Fault outside = {FAULT_OUTSIDE, typed};
    consider(best, address, start, outside, (int64_t)(address - start));
    consider(best, address, start + typed->size_bytes, outside, (int64_t)(address - start));
    LIST_FOR (run, typed->runs) {
        if (run->scalar != IR_PTR) continue;
        RUN_FOR (at, run) {
            uint64_t pointer = ir_value_from_bytes(IR_PTR, s->before[index] + at).u;
            if (!buffer_at(s->call.home, pointer))
                consider(best, address, pointer ? pointer + box->placement.stray_tag : 0,
                         (Fault){FAULT_STRAY, typed}, at);
        }
    }
}

/* Blames the buffer or the stray pointer that is closest to the faulting address, if any is at all
 * close. */
static Fault locate_fault(const Snapshot *s, const Sandbox *box)
{
    if (box->end.signal != SIGSEGV) return (Fault){FAULT_NONE};
    Nearest best = {.distance = 1ULL << 36};
    const Kernel *k = s->call.kernel;
    for (int i = 0; i < k->param_count; i++)
        if (k->params[i].scalar == IR_PTR && !s->call.args[i].buffer_bytes)
            consider(&best, box->end.address, *(uint64_t *)box->parameters[i],
                     (Fault){FAULT_STRAY, NULL, k->params[i].name}, 0);
    for (int i = 0; i < s->buffers.count; i++) consider_buffer(&best, s, box, i);
    if (best.fault.typed) best.fault.what = value_name(s->arena, best.fault.typed, best.offset);
    return best.fault;
}

/* ---- Undefined memory ---- */

static bool is_filled_with(const uint8_t *bytes, size_t size_bytes, int fill)
{
    for (size_t i = 0; i < size_bytes; i++)
        if (bytes[i] != fill) return false;
    return true;
}

static void mark_all_defined(Buffer *buffer)
{
    free(buffer->undefined);
    buffer->undefined = NULL;
}

/* Returns whether any buffer has undefined bytes. If such a byte no longer holds poison, a library
 * or an unchecked kernel has written to the buffer, and all of it then counts as defined. */
static bool find_undefined_bytes(const Snapshot *s)
{
    bool any = false;
    for (int i = 0; i < s->buffers.count; i++) {
        Buffer *buffer = s->buffers.at[i].buffer;
        for (size_t at = 0; buffer->undefined && at < s->buffers.at[i].size_bytes; at++)
            if (buffer->undefined[at] && s->before[i][at] != BUFFER_POISON)
                mark_all_defined(buffer);
        any |= buffer->undefined != NULL;
    }
    return any;
}

/* A copy of the input with other values in the undefined bytes of the buffer `only`, or of all
 * buffers if that is NULL. */
static Image refill(const Snapshot *s, const TypedBuffer *only)
{
    Image input = snapshot_copy(s, s->before);
    for (int i = 0; i < s->buffers.count; i++) {
        const TypedBuffer *typed = &s->buffers.at[i];
        const uint8_t *undefined = only && only != typed ? NULL : typed->buffer->undefined;
        for (size_t at = 0; undefined && at < typed->size_bytes; at++)
            if (undefined[at]) input[i][at] = typed->access.reads ? FILL_READ : FILL_UNREAD;
    }
    return input;
}

static bool is_read_but_all_undefined(const TypedBuffer *typed)
{
    const uint8_t *undefined = typed->buffer->undefined;
    return undefined && typed->access.reads && !typed->access.writes &&
           !memchr(undefined, false, typed->size_bytes);
}

/* The name of the first result that the refill changed, or NULL. Merely copying undefined bytes is
 * not a fault, since structs are copied whole, unless the kernel reads a buffer that is entirely
 * undefined. */
static const char *first_changed_result(const Check *c, Image input, Image other)
{
    const Snapshot *s = &c->snapshot;
    bool copying_is_fault = false;
    LIST_FOR (typed, s->buffers) copying_is_fault |= is_read_but_all_undefined(typed);
    for (int i = 0; i < s->buffers.count; i++) {
        const TypedBuffer *typed = &s->buffers.at[i];
        if (!typed->access.writes || memcmp(c->expected[i], other[i], typed->size_bytes) == 0)
            continue;
        LIST_FOR (run, typed->runs) {
            size_t bytes = run_value_bytes(run);
            RUN_FOR (at, run) {
                const uint8_t *a = c->expected[i] + at, *b = other[i] + at;
                if (run->scalar == IR_VOID ||
                    values_agree(queue_options(s->call.home), run, a, b, 0))
                    continue;
                if (is_filled_with(a, bytes, BUFFER_POISON) &&
                    (memcmp(b, input[i] + at, bytes) == 0 || !copying_is_fault))
                    continue;
                return value_name(s->arena, typed, at);
            }
        }
    }
    return NULL;
}

/* Finds the buffer whose undefined bytes affect the results, by refilling one buffer at a time. */
static Fault blame_undefined_bytes(Check *c)
{
    Fault fault = {FAULT_NONE};
    LIST_FOR (typed, c->snapshot.buffers) {
        if (!typed->buffer->undefined || !typed->access.reads) continue;
        Image input = refill(&c->snapshot, typed);
        Image other = expect_variation(c, input, FE_TONEAREST);
        const char *changed = other && c->expected ? first_changed_result(c, input, other) : NULL;
        fault = (Fault){FAULT_UNDEFINED, typed, changed};
        if (changed || !other != !c->expected) break;
    }
    return fault;
}

static void update_undefined_bytes(const Check *c, Image other)
{
    for (int i = 0; i < c->snapshot.buffers.count; i++) {
        const TypedBuffer *typed = &c->snapshot.buffers.at[i];
        uint8_t *undefined = typed->buffer->undefined;
        bool any = false;
        for (size_t at = 0; undefined && at < typed->size_bytes; at++) {
            undefined[at] = undefined[at] && c->expected[i][at] == BUFFER_POISON &&
                            other[i][at] != BUFFER_POISON;
            any |= undefined[at];
        }
        if (!any) mark_all_defined(typed->buffer);
    }
}

/* The second run also puts the guard pages at the starts of the buffers, where the first run had
 * them at their ends. That catches accesses below an array section. */
static Fault run_with_other_fill(Check *c, bool has_undefined)
{
    const Snapshot *s = &c->snapshot;
    bool has_section_with_offset = false;
    LIST_FOR (typed, s->buffers)
        has_section_with_offset |= typed->start > 0 && typed->layout->element;
    if (!has_undefined && !(has_section_with_offset && c->reference)) return (Fault){FAULT_NONE};

    Sandbox box = {0};
    Image input = refill(s, NULL);
    Image other = run_again(c, input, (SandboxRules){.guard_start = true}, &box);
    if (!other) {
        Fault fault = locate_fault(s, &box);
        return fault.kind == FAULT_OUTSIDE ? fault : blame_undefined_bytes(c);
    }
    if (has_undefined && first_changed_result(c, input, other)) return blame_undefined_bytes(c);
    update_undefined_bytes(c, other);
    return (Fault){FAULT_NONE};
}

/* Pointers into no buffer are tagged, so that following one faults. If none was followed, but the
 * region converts pointers to numbers, the reference runs again with their true values. */
static void expect_with_untagged_strays(Check *c)
{
    Snapshot *s = &c->snapshot;
    if (!c->reference || !c->expected || !s->call.kernel->summary.observes_addresses) return;
    s->keeps_strays = true;
    Image untagged = expect_variation(c, s->before, FE_TONEAREST);
    s->keeps_strays = untagged;
    if (untagged) c->expected = untagged;
}

static bool has_met_shifted_pointer(const Check *c, const Sandbox *box)
{
    const Trials *trials = &c->checker->trials;
    return c->reference
               ? box->end.signal == SIGSEGV &&
                     snapshot_explains_by_shift(&c->snapshot, box->placement, box->end.address)
               : snapshot_explains_by_shift(&c->snapshot, trials->placement,
                                            trials->refused_address);
}

bool check_expect(Check *c, const Reference *reference, Fault *fault, Error *err)
{
    const Snapshot *s = &c->snapshot;
    c->reference = reference;
    bool has_undefined = find_undefined_bytes(s);
    Sandbox box = {0};
    double start = clock_seconds();
    if (!reference)
        c->expected = trial_run(&c->checker->trials, TRIAL_REFERENCE, s, s->before, err);
    else if (!sandbox_run(&box, s, s->before, reference, (SandboxRules){0}, &c->expected, err))
        return false;
    c->reference_seconds = clock_seconds() - start;

    if (!c->expected && has_met_shifted_pointer(c, &box)) {
        check_note_unchecked(c->checker,
                             "it reaches one allocation through a pointer that lies outside it");
        LIST_FOR (typed, s->buffers)
            if (typed->access.writes) mark_all_defined(typed->buffer);
        *fault = (Fault){FAULT_NONE};
        return true;
    }
    if (c->expected)
        *fault = run_with_other_fill(c, has_undefined);
    else if (has_undefined && expect_variation(c, refill(s, NULL), FE_TONEAREST))
        *fault = blame_undefined_bytes(c);
    else if (!reference)
        return error_note(err, "found by the check, which ran the region on the interpreter");
    else
        *fault = locate_fault(s, &box);

    if (fault->kind) c->expected = NULL;
    if (!fault->kind && !c->expected)
        check_note_unchecked(c->checker, "the host's build of it ended with '%s'",
                             box.end.signal ? strsignal(box.end.signal) : "exit");
    expect_with_untagged_strays(c);
    return true;
}
