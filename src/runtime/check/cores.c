/* Checks a user's hardware core against its twin, which is the body of the region that it replaces.
 *
 * A core's results may depend on more than its inputs: on the initial values of its registers, and
 * on stalls. So its first launch is repeated from a second power-up state. A launch that fails is
 * repeated under easier conditions, to tell which of the two is to blame. */
#include "runtime/check/check.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A variable that only the twin uses, and that the core has no port for, is the twin's own state.
 * It is not compared, and what the twin left in it is kept for the twin's next run. */
static bool keep_twins_state(Check *c, Error *err)
{
    const Snapshot *s = &c->snapshot;
    const Call *call = &s->call;
    for (int p = 0; p < call->kernel->param_count; p++) {
        if (!call->core_ranges[p].is_unmapped ||
            kernel_core_ops(call->kernel)->may_write(call->kernel->core, p))
            continue;
        int i = snapshot_find(s, call->args[p].value.u);
        if (i < 0 || memcmp(c->got[i], c->expected[i], s->buffers.at[i].size_bytes) == 0) continue;
        const TypedBuffer *typed = &s->buffers.at[i];
        check_note_unchecked(c->checker,
                             "'%s' is in no map clause and has no port, so it is taken for the "
                             "twin's own state",
                             typed->name);
        c->got[i] = c->expected[i];
        if (!queue_write(call->home, typed->buffer->span.start, c->got[i], typed->size_bytes, NULL,
                         err))
            return false;
    }
    return true;
}

/* A check of the same call on another copy of the core. */
typedef struct Rerun {
    Kernel kernel;
    Check check;
} Rerun;

static bool rerun_open(Rerun *r, const Check *c, CoreVariation variation)
{
    r->kernel = *c->snapshot.call.kernel;
    r->kernel.site = NULL;
    r->kernel.core =
        r->kernel.core ? kernel_core_ops(&r->kernel)->vary(r->kernel.core, variation) : NULL;
    r->check = *c;
    r->check.snapshot.call.kernel = &r->kernel;
    return r->kernel.core;
}

static bool rerun_launch(Rerun *r, Error *err)
{
    const Snapshot *s = &r->check.snapshot;
    r->check.got = snapshot_run(s, &r->kernel, s->before, &r->check.seen, err);
    return r->check.got && keep_twins_state(&r->check, err);
}

static bool passes(const Check *c, CoreVariation variation)
{
    Rerun r;
    Error ignored;
    if (!rerun_open(&r, c, variation)) return false;
    bool ok = rerun_launch(&r, &ignored) && check_judge(&r.check, false);
    kernel_core_ops(&r.kernel)->close(r.kernel.core);
    return ok;
}

/* Tells the user what the failure depends on. If the launch ended in an error, this is added to
 * that error as a note. Returns `ran`. */
static bool diagnose(const Check *c, bool ran, Error *err)
{
    const char *cause =
        passes(c, CORE_ZERO_REGISTERS)
            ? "it passes if all registers start at zero, so one of them lacks a reset"
        : passes(c, CORE_CALM)
            ? "it passes without stalls, so it ignores back-pressure or uses data that is not valid"
            : NULL;
    if (cause && ran) fprintf(stderr, "  %s\n", cause);
    if (cause && !ran) error_note(err, "%s", cause);
    return ran;
}

static bool are_equal(const Snapshot *s, Image a, Image b)
{
    for (int i = 0; i < s->buffers.count; i++)
        if (memcmp(a[i], b[i], s->buffers.at[i].size_bytes) != 0) return false;
    return true;
}

/* Runs the core again with every register's initial value inverted. A single random start would
 * miss a one-bit register without a reset half of the time. */
static bool try_opposite_start(const Check *c, Error *err)
{
    Rerun r;
    if (!rerun_open(&r, c, CORE_OPPOSITE)) return true;
    bool ran = rerun_launch(&r, err);
    bool is_right =
        ran && (are_equal(&c->snapshot, c->got, r.check.got) || check_judge(&r.check, false));
    if (!is_right) {
        fprintf(stderr,
                "%s:%d: note: the core passed once, and then failed from the opposite registers; "
                "TROIKA_FPGA_SEED=%" PRIu32 " repeats that run\n",
                r.kernel.place.file, r.kernel.place.line,
                kernel_core_ops(&r.kernel)->seed(r.kernel.core));
        if (ran) check_judge(&r.check, true);
        diagnose(&r.check, ran, err);
    }
    kernel_core_ops(&r.kernel)->close(r.kernel.core);
    return ran;
}

bool check_finish_core(Check *c, Error *err)
{
    c->got = snapshot_call(&c->snapshot, &c->seen, err);
    if (!c->expected) return c->got;
    bool ran = c->got && keep_twins_state(c, err);
    return ran && check_judge(c, true) ? try_opposite_start(c, err) : diagnose(c, ran, err);
}
