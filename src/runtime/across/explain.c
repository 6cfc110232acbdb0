/* Describes a window plan for `troika explain`: the launches before and after fusion. */
#include "runtime/reports/explain.h"
#include "base/cache.h"
#include "base/file.h"
#include "base/text.h"
#include "ir/text.h"
#include "runtime/across/plan.h"

#include <inttypes.h>
#include <string.h>

static void print_uses(Text *out, const WindowPlan *plan, int launch, bool writes)
{
    const Waiting *w = &plan->window.launches[launch];
    const char *verb = writes ? "; writes" : "; reads";
    for (int p = 0; p < w->use_count; p++) {
        const Use *use = &w->uses[p];
        if (!use->buffer || !(writes ? use->writes : use->reads)) continue;
        text_printf(out, "%s %s#%d", verb, plan->launches[launch].kernel->params[p].name,
                    use->buffer);
        verb = ",";
    }
}

static void print_fusion(Text *out, const WindowPlan *plan, const Batch *batch)
{
    const Fusion *f = batch->fusion;
    text_printf(out, " to %d, fused", batch->end);
    for (int d = DIMS - f->space.rank; f->phases.count > 1 && d < DIMS; d++)
        text_printf(out, "%s%" PRId64, d == DIMS - f->space.rank ? " in tiles of " : " by ",
                    f->tile[d]);
    if (f->phases.count > 1) text_printf(out, " with %d phases", f->phases.count);
    const char *lead = "; never stored:";
    LIST_FOR (v, f->values) {
        if (v->is_stored) continue;
        int launch = (int)(f->members[v->member] - plan->window.launches);
        text_printf(out, "%s %s of %d", lead,
                    plan->launches[launch].kernel->params[v->field.param].name, launch + 1);
        lead = ",";
    }
}

/* `fused` is NULL for a launch that runs by itself. */
static void print_step(Text *out, const WindowPlan *plan, int first, const char *why_apart,
                       const Batch *fused)
{
    if (why_apart) text_line(out, "        not fused with the next: %s", why_apart);
    text_printf(out, "    %d", first + 1);
    if (fused) print_fusion(out, plan, fused);
    text_printf(out, "\n");
}

static Text begin_report(Arena *arena, const WindowPlan *plan, const Device *device)
{
    Text out = {.arena = arena};
    text_line(&out, "==== A graph of %d launches on %s\nbefore:", plan->window.count,
              device->ops->name);
    for (int i = 0; i < plan->window.count; i++) {
        const Kernel *k = plan->launches[i].kernel;
        text_printf(&out, "    %d  %s:%d %s", i + 1, k->place.file, k->place.line,
                    k->name ? k->name : "fused");
        print_uses(&out, plan, i, false);
        print_uses(&out, plan, i, true);
        text_printf(&out, "\n");
    }
    text_line(&out, "after:");
    return out;
}

static bool end_report(const Queue *q, Text *out, Error *err)
{
    text_printf(out, "\n");
    return file_append(queue_options(q)->explain_path, text_string(out), err);
}

static bool report_as_run(Arena *arena, Queue *q, const WindowPlan *plan, Error *err)
{
    Text out = begin_report(arena, plan, q->device);
    LIST_FOR (step, plan->steps) {
        const Batch *batch = step->fused ? plan->batches.at : NULL;
        while (batch && batch->first != step->first) batch++;
        print_step(&out, plan, step->first, step->why_apart, batch);
    }
    return end_report(q, &out, err);
}

/* Many windows fuse the same launches, and optimising the result is slow, so each fused kernel is
 * reported only once. */
static bool report_fused(Arena *arena, Queue *q, const WindowPlan *plan, const Fusion *fusion,
                         Device *device, Error *err)
{
    Delay *d = q->delay;
    Sources sources = {0};
    const IrModule *module = fusion_build(arena, fusion, &device->limits, &sources);
    const char *key[] = {device->ops->name, ir_print(arena, module, false)};
    const char *digest = cache_digest(arena, (Strings){key, COUNT_OF(key)});
    LIST_FOR (known, d->explained)
        if (strcmp(*known, digest) == 0) return true;
    LIST_PUSH(d->arena, d->explained, arena_strdup(d->arena, digest));

    IrArg *args = NEW_ARRAY(arena, IrArg, sources.count);
    for (int p = 0; p < sources.count; p++) {
        int from = window_plan_argument(plan, fusion, sources.at[p]);
        if (from >= 0) args[p] = d->args.at[from];
    }
    return explain_fused(q, module, device, args, err);
}

static bool report_imagined(Arena *arena, Queue *q, const WindowPlan *plan, Device *device,
                            Error *err)
{
    if (device->limits.has_fixed_designs) return true;
    Batches batches = window_plan(arena, &plan->window, &device->limits, 0);
    Text out = begin_report(arena, plan, device);
    LIST_FOR (batch, batches)
        print_step(&out, plan, batch->first, batch->why_apart, batch->fusion ? batch : NULL);
    bool ok = end_report(q, &out, err);
    LIST_FOR (batch, batches)
        if (ok && batch->fusion && queue_options(q)->explain_code)
            ok = report_fused(arena, q, plan, batch->fusion, device, err);
    return ok;
}

bool window_plan_explain(Queue *q, const WindowPlan *plan, Error *err)
{
    if (plan->window.count == 1) return true;
    Arena *arena = arena_new();
    ExplainedDevices devices = {0};
    bool ok = explain_devices(arena, q, &devices, err);
    LIST_FOR (device, devices)
        ok = ok && (*device == q->device ? report_as_run(arena, q, plan, err)
                                         : report_imagined(arena, q, plan, *device, err));
    arena_free(arena);
    return ok;
}
