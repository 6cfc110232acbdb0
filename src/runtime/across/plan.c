/* Finds or makes the plan for a window of delayed launches, and runs it.
 *
 * Compiling a fused kernel takes far longer than a launch, so a plan fuses only once it has
 * recurred often enough. That is decided by counting and not by timing, so a second run of a
 * program compiles nothing new. */
#include "runtime/across/plan.h"

#include "ir/text.h"
#include "runtime/multi/multi_device.h"
#include "runtime/tune/tune.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_PLANS = 32, MOST_FUSED_KERNELS = 200, LAUNCHES_WORTH_A_COMPILE = 50 };

/* For each launch, planning takes about as long as a CPU takes to process this many elements. */
enum { ELEMENTS_WORTH_A_PLAN = 1 << 17, LAUNCHES_PLANNED_AT_FIRST_SIGHT = 4 * MOST_DELAYED };

/* ---- Fused kernels ---- */

/* Optimising the deepest tiles of a stencil takes some 150 MB. A program that runs under a memory
 * limit must not fail because of that. */
static bool has_room_to_compile(void)
{
    enum { AMPLE_BYTES = 384 << 20 };
    void *room = mmap(NULL, AMPLE_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, AMPLE_BYTES) == 0;
}

static FusedKernel *fused_kernel(Queue *q, const Fusion *fusion, Arena *arena, Sources *sources)
{
    const IrLimits *limits = &q->device->limits;
    IrModule *module = fusion_build(arena, fusion, limits, sources);
    const char *text = ir_print(arena, module, false);
    int count = 0;
    for (FusedKernel *known = q->delay->fused; known; known = known->next, count++)
        if (strcmp(known->text, text) == 0) return known;
    if (count == MOST_FUSED_KERNELS) return NULL;

    Arena *own = arena_new();
    FusedKernel *fused = NEW(own, FusedKernel);
    *fused = (FusedKernel){own,
                           arena_strdup(own, text),
                           {q, module->funcs.at[0]->place, .is_fused = true,
                            .parent_site = q->delay->launches[0].kernel->site},
                           .next = q->delay->fused};
    module = fusion_build(own, fusion, limits, &(Sources){0});
    kernel_open_derived(&fused->kernel, own, module, (VariantOptions){.rewrite = true});
    return q->delay->fused = fused;
}

static void gather_arguments(const Delay *d, const PlanStep *step)
{
    for (int p = 0; p < step->fused->kernel.param_count; p++)
        step->args[p] = step->from[p] < 0 ? (IrArg){0} : d->args.at[step->from[p]];
}

Call window_plan_call(const Delay *d, const PlanStep *step)
{
    if (!step->fused) return delay_call(d, step->first);
    gather_arguments(d, step);
    return (Call){&step->fused->kernel, step->fused->kernel.queue, step->args};
}

int window_plan_argument(const WindowPlan *plan, const Fusion *fusion, Source source)
{
    if (source.member < 0) return -1;
    return (int)(fusion->members[source.member]->uses - plan->uses) + source.param;
}

/* Gives the step its fused kernel. Returns NULL, or the reason why the batch cannot be fused after
 * all. */
static const char *fuse(Queue *q, WindowPlan *plan, const Batch *batch, PlanStep *step)
{
    if (!has_room_to_compile()) return "the program is near its limit of memory";
    Sources sources = {0};
    FusedKernel *fused = step->fused = fused_kernel(q, batch->fusion, plan->arena, &sources);
    if (!fused) return "the program has as many fused kernels as it may";
    step->args = NEW_ARRAY(plan->arena, IrArg, sources.count);
    step->from = NEW_ARRAY(plan->arena, int, sources.count);
    for (int p = 0; p < sources.count; p++)
        step->from[p] = window_plan_argument(plan, batch->fusion, sources.at[p]);
    Error err;
    Call call = window_plan_call(q->delay, step);
    if (fused->refusal || q->multi) return fused->refusal;

    /* If other threads might have to wait for the compiler, the launches run separately for now,
     * and the fused kernel is built once this call has released the lock. `troika explain` is to
     * show the plan that will last, so it does not put that off. */
    call.may_retry = q->runtime->is_shared && !queue_options(q)->explain_path;
    if (kernel_variant(&call, &err)) return NULL;
    plan->awaits_code |= err.code == ERROR_NEEDS_CODE;
    if (err.code == ERROR_NEEDS_CODE) return "the fused kernel is still being compiled";
    return fused->refusal = arena_printf(
               fused->arena, "the device cannot take the fused kernel: %s", error_cause(&err));
}

/* ---- Making a plan ---- */

static bool depends_on_wave(const WindowPlan *plan, int wave_first, const PlanStep *step)
{
    const Waiting *launches = plan->window.launches;
    for (int i = wave_first; i < step->first; i++)
        for (int k = step->first; k < step->end; k++)
            if (!window_are_independent(&launches[i], &launches[k])) return true;
    return false;
}

static void lay_out_steps(Queue *q, WindowPlan *plan)
{
    plan->steps.count = plan->repeats = 0;
    plan->awaits_code = false;
    LIST_FOR (batch, plan->batches) {
        PlanStep step = {batch->first, batch->end, .why_apart = batch->why_apart};
        const char *why = !batch->fusion || !plan->is_fused
                              ? "they have not yet run often enough to repay a compile"
                              : fuse(q, plan, batch, &step);
        if (!why) LIST_PUSH(plan->arena, plan->steps, step);
        for (int i = batch->first; why && i < batch->end; i++)
            LIST_PUSH(plan->arena, plan->steps,
                      {i, i + 1, .why_apart = i == batch->first ? step.why_apart : why});
    }
    int wave_first = 0;
    LIST_FOR (step, plan->steps) {
        step->starts_wave = step == plan->steps.at || depends_on_wave(plan, wave_first, step);
        if (step->starts_wave) wave_first = step->first;
    }
}

static Waiting describe_launch(const Queue *q, const Delayed *launch, const Use *uses)
{
    Waiting w = {NULL, "it has barriers or atomics, or is very long", uses + launch->first_arg,
                 launch->kernel->param_count};
    if (!launch->analysis) return w;
    w.sweep = analysis_sweep(launch->analysis);
    w.why_not = launch->analysis->why_no_sweep;
    if (w.sweep && q->multi && !multi_is_uniform(q->multi))
        w.why_not = "each of the devices fuses what it is given";
    return w;
}

static WindowPlan *new_plan(Queue *q)
{
    const Delay *d = q->delay;
    Arena *arena = arena_new();
    WindowPlan *plan = NEW(arena, WindowPlan);
    *plan = (WindowPlan){arena,
                         arena_copy(arena, d->launches, (size_t)d->count * sizeof *d->launches),
                         arena_copy(arena, d->uses.at, (size_t)d->uses.count * sizeof *d->uses.at),
                         {NEW_ARRAY(arena, Waiting, d->count), d->count},
                         .last_args = NEW_ARRAY(arena, IrArg, d->args.count)};
    for (int i = 0; i < d->count; i++)
        plan->window.launches[i] = describe_launch(q, &d->launches[i], plan->uses);
    return plan;
}

void window_plan_fuse(Queue *q, WindowPlan *plan, int depth)
{
    plan->batches = window_plan(plan->arena, &plan->window, &q->device->limits, depth);
    plan->is_fused = true;
    lay_out_steps(q, plan);
}

bool window_plan_has_halos(const Queue *q, WindowPlan *plan)
{
    Batches deepest = window_plan(plan->arena, &plan->window, &q->device->limits, MOST_FUSED);
    LIST_FOR (batch, deepest)
        if (batch->fusion && batch->fusion->phases.count > 1) return true;
    return false;
}

static void free_plan(Queue *q, WindowPlan *plan)
{
    if (plan->graph) q->device->ops->free_graph(q->device, plan->graph);
    arena_free(plan->arena);
}

static bool matches(const WindowPlan *plan, const Delay *d)
{
    return plan->window.count == d->count &&
           memcmp(plan->launches, d->launches, (size_t)d->count * sizeof *d->launches) == 0 &&
           (!d->uses.count ||
            memcmp(plan->uses, d->uses.at, (size_t)d->uses.count * sizeof *d->uses.at) == 0);
}

static WindowPlan *find_plan(Queue *q)
{
    Delay *d = q->delay;
    WindowPlan **link = &d->plans;
    for (int count = 1; *link && !matches(*link, d) && count < MOST_PLANS; count++)
        link = &(*link)->next;
    WindowPlan *plan = *link;
    if (plan) *link = plan->next;
    if (plan && !matches(plan, d)) free_plan(q, plan), plan = NULL;
    if (!plan) plan = new_plan(q);
    plan->next = d->plans;
    return d->plans = plan;
}

void window_plan_forget_all(Queue *q)
{
    Delay *d = q->delay;
    for (WindowPlan *plan; (plan = d->plans); free_plan(q, plan)) d->plans = plan->next;
    for (FusedKernel *fused; (fused = d->fused); arena_free(fused->arena)) {
        d->fused = fused->next;
        kernel_close(&fused->kernel);
    }
}

/* ---- Running a plan ---- */

/* Whether none of the window's sweeps has run yet. They need compiling in any case, so fusing them
 * at once costs no extra compile. */
static bool are_kernels_new(const WindowPlan *plan)
{
    for (const Delayed *launch = plan->launches; launch < plan->launches + plan->window.count;
         launch++)
        if (launch->analysis && launch->analysis->sweep &&
            (launch->kernel->has_run || launch->kernel->analyses->all.count > 1))
            return false;
    return true;
}

static bool is_worth_compiling(const Queue *q, const WindowPlan *plan)
{
    return plan->saving > 0 &&
           (are_kernels_new(plan) || queue_options(q)->explain_path ||
            plan->saved >= LAUNCHES_WORTH_A_COMPILE * fusion_launch_cost(&q->device->limits));
}

/* A window of small launches may never recur, as when its pointers slide along an array. So such a
 * window is normally planned only when it is seen for the second time. */
static bool is_worth_a_plan(const Queue *q, const WindowPlan *plan)
{
    double elements = 0;
    bool plans_at_first_sight = are_kernels_new(plan);
    for (const Delayed *launch = plan->launches; launch < plan->launches + plan->window.count;
         launch++) {
        if (!launch->analysis || !launch->analysis->sweep) continue;
        elements += box_volume(&launch->analysis->sweep->box);
        plans_at_first_sight &=
            launch->analysis->planned_launches < LAUNCHES_PLANNED_AT_FIRST_SIGHT;
    }
    return plan->has_run || plans_at_first_sight ||
           elements >= (double)ELEMENTS_WORTH_A_PLAN * plan->window.count || q->multi ||
           q->device->limits.execution == IR_PIPELINES || queue_options(q)->explain_path ||
           options_tune_stores(queue_options(q));
}

static bool plan_fusion(Queue *q, WindowPlan *plan, Error *err)
{
    plan->is_planned = true;
    for (const Delayed *launch = plan->launches; launch < plan->launches + plan->window.count;
         launch++)
        if (launch->analysis) launch->analysis->planned_launches++;
    plan->batches = window_plan(plan->arena, &plan->window, &q->device->limits, 0);
    LIST_FOR (batch, plan->batches) plan->saving += batch->saving;
    return tune_window(q, plan, err);
}

static bool run_unplanned(const Delay *d, Error *err)
{
    for (int i = 0; i < d->count; i++) {
        Call call = delay_call(d, i);
        if (!kernel_launch(&call, err)) return false;
    }
    return true;
}

static bool run_recorded(const Delay *d, const PlanStep *step, Error *err)
{
    Call call = window_plan_call(d, step);
    if (!step->fused) return kernel_launch(&call, err);
    Site *sites[MOST_FUSED];
    int count = 0;
    for (int i = step->first; i < step->end; i++) sites[count++] = d->launches[i].kernel->site;
    return kernel_launch_timed(&call, sites, count, err);
}

bool window_plan_run_steps(Queue *q, const WindowPlan *plan, bool is_recorded, Error *err)
{
    Call wave[MOST_DELAYED];
    int count = 0;
    LIST_FOR (step, plan->steps) {
        if (!q->multi || (is_recorded && step->fused)) {
            Call call = is_recorded ? (Call){0} : window_plan_call(q->delay, step);
            if (!(is_recorded ? run_recorded(q->delay, step, err) : kernel_launch(&call, err)))
                return false;
        } else {
            wave[count++] = window_plan_call(q->delay, step);
        }
        if (!count || (step + 1 < plan->steps.at + plan->steps.count && !step[1].starts_wave))
            continue;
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
    WindowPlan *plan = find_plan(q);
    bool is_new = !plan->is_planned && is_worth_a_plan(q, plan);
    plan->has_run = true;
    if (is_new && !plan_fusion(q, plan, err)) return false;
    if (!plan->is_planned) return run_unplanned(d, err);
    plan->saved += plan->saving;
    bool starts_fusing = !plan->is_fused && is_worth_compiling(q, plan);
    if (starts_fusing || is_new || (plan->awaits_code && !builds_are_pending(q->runtime))) {
        plan->is_fused |= starts_fusing;
        if (plan->graph) q->device->ops->free_graph(q->device, plan->graph);
        plan->graph = NULL;
        lay_out_steps(q, plan);
        if (site) events_record_compiles(site, start, q->device->compiles - compiles);
        if (queue_options(q)->explain_path && !window_plan_explain(q, plan, err)) return false;
    }
    bool has_run = false;
    if (!site && !window_plan_replay(q, plan, &has_run, err)) return false;
    return has_run || window_plan_run_steps(q, plan, site, err);
}
