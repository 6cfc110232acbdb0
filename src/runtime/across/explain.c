/* A script in words. */
#include "base/file.h"
#include "base/text.h"
#include "runtime/across/plan.h"
#include "runtime/options.h"

#include <inttypes.h>

static void print_uses(Text *out, const WindowPlan *s, int launch, bool writes)
{
    const Waiting *w = &s->window.launches[launch];
    const char *verb = writes ? "; writes" : "; reads";
    for (int p = 0; p < w->use_count; p++) {
        const Use *use = &w->uses[p];
        if (!use->buffer || !(writes ? use->writes : use->reads)) continue;
        text_printf(out, "%s %s#%d", verb, s->launches[launch].kernel->params[p].name, use->buffer);
        verb = ",";
    }
}

static void print_fusion(Text *out, const WindowPlan *s, const Step *step)
{
    const Batch *batch = s->batches.at;
    while (batch->first != step->first) batch++;
    const Fusion *f = batch->fusion;
    text_printf(out, " to %d, fused", step->end);
    for (int d = DIMS - f->space.rank; f->phases.count > 1 && d < DIMS; d++)
        text_printf(out, "%s%" PRId64, d == DIMS - f->space.rank ? " in tiles of " : " by ",
                    f->tile[d]);
    if (f->phases.count > 1) text_printf(out, " with %d phases", f->phases.count);
    const char *lead = "; never stored:";
    LIST_FOR (v, f->values) {
        if (v->is_stored) continue;
        int launch = (int)(f->members[v->member] - s->window.launches);
        text_printf(out, "%s %s of %d", lead,
                    s->launches[launch].kernel->params[v->field.param].name, launch + 1);
        lead = ",";
    }
}

bool window_plan_explain(const Queue *q, const WindowPlan *s, Error *err)
{
    if (s->window.count == 1) return true;
    Text out = {.arena = s->arena};
    text_line(&out, "==== A graph of %d launches on %s\nbefore:", s->window.count,
              q->device->ops->name);
    for (int i = 0; i < s->window.count; i++) {
        const Kernel *k = s->launches[i].kernel;
        text_printf(&out, "    %d  %s:%d %s", i + 1, k->place.file, k->place.line,
                    k->name ? k->name : "fused");
        print_uses(&out, s, i, false);
        print_uses(&out, s, i, true);
        text_printf(&out, "\n");
    }
    text_line(&out, "after:");
    LIST_FOR (step, s->steps) {
        if (step->why_apart)
            text_line(&out, "        not fused with the next: %s", step->why_apart);
        text_printf(&out, "    %d", step->first + 1);
        if (step->fused) print_fusion(&out, s, step);
        text_printf(&out, "\n");
    }
    text_printf(&out, "\n");
    return file_append(run_options.explain_path, text_string(&out), err);
}
