/* A core's results may depend on more than its inputs: on its registers' first values, and on
 * stalls. So its first launch is tried from a second power-up, and a failure under easier
 * conditions, to tell which of the two is to blame. */
#include "runtime/check/check.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* What only the twin uses, and the core has no port for, is the twin's own state: it is not
 * compared, and what the twin left there is kept for its next run. */
static bool keep_twins_state(Check *c, Error *err)
{
    const Snapshot *s = &c->snapshot;
    const Call *call = &s->call;
    for (int p = 0; p < call->kernel->param_count; p++) {
        if (!call->sections[p].is_incidental ||
            kernel_core_ops(call->kernel)->may_write(call->kernel->core, p))
            continue;
        int i = snapshot_find(s, call->args[p].value.u);
        if (i < 0 || memcmp(c->got[i], c->expected[i], s->pieces.at[i].size_bytes) == 0) continue;
        const Piece *piece = &s->pieces.at[i];
        check_excuse(c->checker,
                     "'%s' is in no map clause and has no port, so it is taken for the "
                     "twin's own state",
                     piece->name);
        c->got[i] = c->expected[i];
        if (!queue_write(call->home, piece->buffer->span.start, c->got[i], piece->size_bytes, NULL,
                         err))
            return false;
    }
    return true;
}

/* A check of the same call on another copy of the core. */
typedef struct Retrial {
    Kernel kernel;
    Check check;
} Retrial;

static bool retrial_open(Retrial *r, const Check *c, CoreVariation variation)
{
    r->kernel = *c->snapshot.call.kernel;
    r->kernel.site = NULL;
    r->kernel.core =
        r->kernel.core ? kernel_core_ops(&r->kernel)->vary(r->kernel.core, variation) : NULL;
    r->check = *c;
    r->check.snapshot.call.kernel = &r->kernel;
    return r->kernel.core;
}

static bool retrial_run(Retrial *r, Error *err)
{
    const Snapshot *s = &r->check.snapshot;
    r->check.got = snapshot_run(s, &r->kernel, s->before, &r->check.seen, err);
    return r->check.got && keep_twins_state(&r->check, err);
}

static bool passes(const Check *c, CoreVariation variation)
{
    Retrial r;
    Error ignored;
    if (!retrial_open(&r, c, variation)) return false;
    bool ok = retrial_run(&r, &ignored) && check_judge(&r.check, false);
    kernel_core_ops(&r.kernel)->close(r.kernel.core);
    return ok;
}

/* Says what the failure depends on, after the error if the launch ended in one. */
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
    for (int i = 0; i < s->pieces.count; i++)
        if (memcmp(a[i], b[i], s->pieces.at[i].size_bytes) != 0) return false;
    return true;
}

/* One random start would miss a one-bit register without a reset every other time. */
static bool try_opposite_start(const Check *c, Error *err)
{
    Retrial r;
    if (!retrial_open(&r, c, CORE_OPPOSITE)) return true;
    bool ran = retrial_run(&r, err);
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
