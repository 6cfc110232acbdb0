/* Compiling a fused kernel takes far longer than a launch, so a script fuses only once it has come
 * up often enough. That is counted, not timed: a second run of a program compiles nothing new. */
#include "runtime/across/plan.h"

#include "ir/text.h"
#include "runtime/multi/multi_device.h"
#include "runtime/tune/tune.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_PLANS = 32, MOST_FUSED_KERNELS = 200, LAUNCHES_WORTH_A_COMPILE = 50 };

/* Planning takes about as long for each launch as a CPU takes to sweep this many elements. */
enum { ELEMENTS_WORTH_A_PLAN = 1 << 17, LAUNCHES_PLANNED_ON_TRUST = 4 * MOST_DELAYED };

/* ---- fused kernels ---- */

/* Optimising the deepest tiles of a stencil takes some 150 MB, which must not be what ends a
 * program that runs under a limit. */
static bool has_room_to_compile(void)
{
    enum { AMPLE_BYTES = 384 << 20 };
    void *room = mmap(NULL, AMPLE_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, AMPLE_BYTES) == 0;
}

static Fused *fused_kernel(Queue *q, const Fusion *fusion, Arena *arena, Sources *sources)
{
    const IrLimits *limits = &q->device->limits;
    IrModule *module = fusion_build(arena, fusion, limits, sources);
    const char *text = ir_print(arena, module, false);
    int count = 0;
    for (Fused *known = q->delay->fused; known; known = known->next, count++)
        if (strcmp(known->text, text) == 0) return known;
    if (count == MOST_FUSED_KERNELS) return NULL;

    Arena *own = arena_new();
    Fused *fused = NEW(own, Fused);
    *fused = (Fused){own,
                     arena_strdup(own, text),
                     {q, module->funcs.at[0]->place, .is_fused = true,
                      .parent_site = q->delay->launches[0].kernel->site},
                     .next = q->delay->fused};
    module = fusion_build(own, fusion, limits, &(Sources){0});
    kernel_open_derived(&fused->kernel, own, module, (VariantOptions){.rewrite = true});
    return q->delay->fused = fused;
}

static void gather_arguments(const Delay *d, const Step *step)
{
    for (int p = 0; p < step->fused->kernel.param_count; p++)
        step->args[p] = step->from[p] < 0 ? (IrArg){0} : d->args.at[step->from[p]];
}

Call window_plan_call(const Delay *d, const Step *step)
{
    if (!step->fused) return delay_call(d, step->first);
    gather_arguments(d, step);
    return (Call){&step->fused->kernel, step->fused->kernel.queue, step->args};
}

int window_plan_argument(const WindowPlan *s, const Fusion *fusion, Source source)
{
    if (source.member < 0) return -1;
    return (int)(fusion->members[source.member]->uses - s->uses) + source.param;
}

/* NULL, or why the batch stays apart after all. */
static const char *fuse(Queue *q, WindowPlan *s, const Batch *batch, Step *step)
{
    if (!has_room_to_compile()) return "the program is near its limit of memory";
    Sources sources = {0};
    Fused *fused = step->fused = fused_kernel(q, batch->fusion, s->arena, &sources);
    if (!fused) return "the program has as many fused kernels as it may";
    step->args = NEW_ARRAY(s->arena, IrArg, sources.count);
    step->from = NEW_ARRAY(s->arena, int, sources.count);
    for (int p = 0; p < sources.count; p++)
        step->from[p] = window_plan_argument(s, batch->fusion, sources.at[p]);
    Error err;
    Call call = window_plan_call(q->delay, step);
    if (fused->refusal || q->multi) return fused->refusal;

    /* Where other threads might have to wait for the compiler, the launches run apart for now, and
     * the fused kernel is built once this call has released the lock. */
    call.may_retry = q->runtime->is_shared;
    if (kernel_variant(&call, &err)) return NULL;
    s->awaits_code |= err.code == ERROR_NEEDS_CODE;
    if (err.code == ERROR_NEEDS_CODE) return "the fused kernel is still being compiled";
    return fused->refusal = arena_printf(
               fused->arena, "the device cannot take the fused kernel: %s", error_cause(&err));
}

/* ---- making a script ---- */

static bool depends_on_wave(const WindowPlan *s, int wave_first, const Step *step)
{
    const Waiting *launches = s->window.launches;
    for (int i = wave_first; i < step->first; i++)
        for (int k = step->first; k < step->end; k++)
            if (!window_are_independent(&launches[i], &launches[k])) return true;
    return false;
}

static void lay_out_steps(Queue *q, WindowPlan *s)
{
    s->steps.count = s->repeats = 0;
    s->awaits_code = false;
    LIST_FOR (batch, s->batches) {
        Step step = {batch->first, batch->end, .why_apart = batch->why_apart};
        const char *why = !batch->fusion || !s->is_fused
                              ? "they have not yet run often enough to repay a compile"
                              : fuse(q, s, batch, &step);
        if (!why) LIST_PUSH(s->arena, s->steps, step);
        for (int i = batch->first; why && i < batch->end; i++)
            LIST_PUSH(s->arena, s->steps,
                      {i, i + 1, .why_apart = i == batch->first ? step.why_apart : why});
    }
    int wave_first = 0;
    LIST_FOR (step, s->steps) {
        step->starts_wave = step == s->steps.at || depends_on_wave(s, wave_first, step);
        if (step->starts_wave) wave_first = step->first;
    }
}

static Waiting describe(const Queue *q, const Delayed *launch, const Use *uses)
{
    Waiting w = {NULL, "it has barriers or atomics, or is very long", uses + launch->first_arg,
                 launch->kernel->param_count};
    if (!launch->outline) return w;
    w.sweep = outline_sweep(launch->outline);
    w.why_not = launch->outline->why_no_sweep;
    if (w.sweep && q->multi && !multi_is_uniform(q->multi))
        w.why_not = "each of the devices fuses what it is given";
    return w;
}

static WindowPlan *new_plan(Queue *q)
{
    const Delay *d = q->delay;
    Arena *arena = arena_new();
    WindowPlan *s = NEW(arena, WindowPlan);
    *s = (WindowPlan){arena,
                      arena_copy(arena, d->launches, (size_t)d->count * sizeof *d->launches),
                      arena_copy(arena, d->uses.at, (size_t)d->uses.count * sizeof *d->uses.at),
                      {NEW_ARRAY(arena, Waiting, d->count), d->count},
                      .last_args = NEW_ARRAY(arena, IrArg, d->args.count)};
    for (int i = 0; i < d->count; i++)
        s->window.launches[i] = describe(q, &d->launches[i], s->uses);
    return s;
}

void window_plan_fuse(Queue *q, WindowPlan *s, int depth)
{
    s->batches = window_plan(s->arena, &s->window, &q->device->limits, depth);
    s->is_fused = true;
    lay_out_steps(q, s);
}

bool window_plan_has_halos(const Queue *q, WindowPlan *s)
{
    Batches deepest = window_plan(s->arena, &s->window, &q->device->limits, MOST_FUSED);
    LIST_FOR (batch, deepest)
        if (batch->fusion && batch->fusion->phases.count > 1) return true;
    return false;
}

static void free_plan(Queue *q, WindowPlan *s)
{
    if (s->graph) q->device->ops->free_graph(q->device, s->graph);
    arena_free(s->arena);
}

static bool matches(const WindowPlan *s, const Delay *d)
{
    return s->window.count == d->count &&
           memcmp(s->launches, d->launches, (size_t)d->count * sizeof *d->launches) == 0 &&
           (!d->uses.count ||
            memcmp(s->uses, d->uses.at, (size_t)d->uses.count * sizeof *d->uses.at) == 0);
}

static WindowPlan *find_plan(Queue *q)
{
    Delay *d = q->delay;
    WindowPlan **link = &d->plans;
    for (int count = 1; *link && !matches(*link, d) && count < MOST_PLANS; count++)
        link = &(*link)->next;
    WindowPlan *s = *link;
    if (s) *link = s->next;
    if (s && !matches(s, d)) free_plan(q, s), s = NULL;
    if (!s) s = new_plan(q);
    s->next = d->plans;
    return d->plans = s;
}

void window_plan_forget_all(Queue *q)
{
    Delay *d = q->delay;
    for (WindowPlan *s; (s = d->plans); free_plan(q, s)) d->plans = s->next;
    for (Fused *fused; (fused = d->fused); arena_free(fused->arena)) {
        d->fused = fused->next;
        kernel_close(&fused->kernel);
    }
}

/* ---- running it ---- */

/* Kernels that have never run need a compile in any case. */
static bool are_new(const WindowPlan *s)
{
    for (const Delayed *launch = s->launches; launch < s->launches + s->window.count; launch++)
        if (launch->outline && launch->outline->sweep &&
            (launch->kernel->has_run || launch->kernel->outlines->all.count > 1))
            return false;
    return true;
}

static bool is_ripe(const Queue *q, const WindowPlan *s)
{
    return s->saving > 0 &&
           (are_new(s) || queue_options(q)->explain_path ||
            s->saved >= LAUNCHES_WORTH_A_COMPILE * fusion_launch_cost(&q->device->limits));
}

/* A window of small launches may never come again, as when its pointers slide along an array. */
static bool is_worth_a_plan(const Queue *q, const WindowPlan *s)
{
    double elements = 0;
    bool is_trusted = are_new(s);
    for (const Delayed *launch = s->launches; launch < s->launches + s->window.count; launch++) {
        if (!launch->outline || !launch->outline->sweep) continue;
        elements += box_volume(&launch->outline->sweep->box);
        is_trusted &= launch->outline->planned_launches < LAUNCHES_PLANNED_ON_TRUST;
    }
    return s->has_run || is_trusted ||
           elements >= (double)ELEMENTS_WORTH_A_PLAN * s->window.count || q->multi ||
           q->device->limits.execution == IR_PIPELINES || queue_options(q)->explain_path ||
           options_tune_stores(queue_options(q));
}

static bool plan(Queue *q, WindowPlan *s, Error *err)
{
    s->is_planned = true;
    for (const Delayed *launch = s->launches; launch < s->launches + s->window.count; launch++)
        if (launch->outline) launch->outline->planned_launches++;
    s->batches = window_plan(s->arena, &s->window, &q->device->limits, 0);
    LIST_FOR (batch, s->batches) s->saving += batch->saving;
    return tune_window(q, s, err);
}

static bool run_unplanned(const Delay *d, Error *err)
{
    for (int i = 0; i < d->count; i++) {
        Call call = delay_call(d, i);
        if (!kernel_launch(&call, err)) return false;
    }
    return true;
}

static bool run_recorded(const Delay *d, const Step *step, Error *err)
{
    Call call = window_plan_call(d, step);
    if (!step->fused) return kernel_launch(&call, err);
    Site *sites[MOST_FUSED];
    int count = 0;
    for (int i = step->first; i < step->end; i++) sites[count++] = d->launches[i].kernel->site;
    return kernel_launch_for(&call, sites, count, err);
}

bool window_plan_run_steps(Queue *q, const WindowPlan *s, bool is_recorded, Error *err)
{
    Call wave[MOST_DELAYED];
    int count = 0;
    LIST_FOR (step, s->steps) {
        if (!q->multi || (is_recorded && step->fused)) {
            Call call = is_recorded ? (Call){0} : window_plan_call(q->delay, step);
            if (!(is_recorded ? run_recorded(q->delay, step, err) : kernel_launch(&call, err)))
                return false;
        } else {
            wave[count++] = window_plan_call(q->delay, step);
        }
        if (!count || (step + 1 < s->steps.at + s->steps.count && !step[1].starts_wave)) continue;
        if (!multi_run_together(wave, count, err)) return false;
        count = 0;
    }
    return true;
}

bool window_plan_run(Queue *q, Error *err)
{
    const Delay *d = q->delay;
    Site *site = d->launches[0].kernel->site;
    int64_t compiles = q->device->compiles;
    double start = site ? events_start(site) : 0;
    WindowPlan *s = find_plan(q);
    bool is_new = !s->is_planned && is_worth_a_plan(q, s);
    s->has_run = true;
    if (is_new && !plan(q, s, err)) return false;
    if (!s->is_planned) return run_unplanned(d, err);
    s->saved += s->saving;
    bool ripens = !s->is_fused && is_ripe(q, s);
    if (ripens || is_new || (s->awaits_code && !builds_are_pending(q->runtime))) {
        s->is_fused |= ripens;
        if (s->graph) q->device->ops->free_graph(q->device, s->graph);
        s->graph = NULL;
        lay_out_steps(q, s);
        if (site) events_record_compiles(site, start, q->device->compiles - compiles);
        if (queue_options(q)->explain_path && !window_plan_explain(q, s, err)) return false;
    }
    bool has_run = false;
    if (!site && !window_plan_replay(q, s, &has_run, err)) return false;
    return has_run || window_plan_run_steps(q, s, site, err);
}
