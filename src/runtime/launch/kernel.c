/* Launches, and tells the event stream about them when somebody listens. */
#include "runtime/launch/kernel.h"

#include "base/clock.h"
#include "ir/tree.h"
#include "runtime/across/delay.h"
#include "runtime/across/out_of_core.h"
#include "runtime/memory/provenance.h"
#include "runtime/multi/multi_device.h"
#include "runtime/options.h"
#include "runtime/reports/explain.h"
#include "runtime/tune/tune.h"

#include <string.h>

static void open_form(Kernel *kernel, Arena *arena, const IrModule *linked, VariantOptions options)
{
    kernel->module = linked;
    kernel->options = options;
    kernel->summary = summarise_kernel(arena, linked);
    kernel->shifts = shifts_new(arena, linked);
    const KernelSummary *summary = &kernel->summary;
    kernel->is_quiet = !summary->prints && !summary->elsewhere.reads && !summary->elsewhere.writes;
    LIST_FOR (func, linked->funcs) kernel->is_quiet &= !ir_find((*func)->body, IR_TRAP);
    if (kernel->name) {
        kernel->subject = stored_subject(arena, kernel->name, kernel->place, linked);
        options.subject = &kernel->subject;
    }
    kernel->variants = variants_new(linked, kernel->queue->device, options);
}

void kernel_open_derived(Kernel *kernel, Arena *arena, const IrModule *linked,
                         VariantOptions options)
{
    IrVars vars = linked->funcs.at[0]->params;
    Parameter *params = NEW_ARRAY(arena, Parameter, vars.count + 1);
    for (int i = 0; i < vars.count; i++)
        params[i] = (Parameter){vars.at[i]->name, NULL, vars.at[i]->type.scalar};
    kernel->params = params;
    kernel->param_count = vars.count;
    options.subject = NULL;
    open_form(kernel, arena, linked, options);
}

void kernel_open(Kernel *kernel, Arena *arena, const IrModule *linked, VariantOptions options)
{
    const IrModule *module;
    bool is_optimised = options.rewrite && !kernel->queue->multi &&
                        kernel->queue->device->limits.execution != IR_AS_WRITTEN;
    kernel->promotion = is_optimised ? promotion_new(arena, linked, &module) : NULL;
    if (kernel->promotion) {
        IrVars vars = module->funcs.at[0]->params;
        Parameter *params = NEW_ARRAY(arena, Parameter, vars.count);
        for (int i = 0; i < vars.count; i++)
            params[i] = kernel->params && i < kernel->param_count
                            ? kernel->params[i]
                            : (Parameter){vars.at[i]->name, NULL, vars.at[i]->type.scalar};
        kernel->promoted_form = NEW(arena, Kernel);
        *kernel->promoted_form =
            (Kernel){kernel->queue, kernel->place, kernel->site, params, vars.count, kernel->name};
        open_form(kernel->promoted_form, arena, module, options);
    }
    open_form(kernel, arena, linked, options);
}

void kernel_open_core(Kernel *kernel, Arena *arena, CoreRegion region, bool is_checked)
{
    kernel->core_region = region;
    kernel->core_is_checked = is_checked;
    Access *access = kernel->summary.params = NEW_ARRAY(arena, Access, region.variables.count + 1);
    LIST_FOR (variable, region.variables)
        *access++ = (Access){variable->is_input, variable->is_output};
}

void kernel_close(Kernel *kernel)
{
    delay_forget(kernel);
    outlines_free(kernel->outlines);
    if (kernel->promotion) kernel_close(kernel->promoted_form);
    tune_online_forget(kernel);
    variants_free(kernel->variants);
    variants_free(kernel->directed);
    explain_forget(kernel);
    if (kernel->core) kernel_core_ops(kernel)->close(kernel->core);
}

static bool run_core(const Call *call, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    bool built;
    if (!k->core) {
        if (!kernel_core_ops(k)->compile(k->queue->device, &k->core_region, &k->core, &built,
                                         err) ||
            !kernel_core_ops(k)->load(k->core, k->core_is_checked, err))
            return false;
        k->queue->device->compiles += built;
    }
    CoreArg args[k->param_count + 1];
    for (int i = 0; i < k->param_count; i++) {
        args[i] = (CoreArg){call->args[i].value, call->sections[i].size_bytes};
        if (k->params[i].scalar == IR_PTR) args[i].value.i += call->sections[i].offset;
    }
    return kernel_core_ops(k)->run(k->core, args, cost, err);
}

/* Under any other rounding than to nearest, glibc's vector sine is wrong in the third digit. Code
 * without contraction calls the host's own functions. */
static Variants *variants_for_rounding(Kernel *k)
{
    if (float_mode_rounds_to_nearest(k->queue->float_mode)) return k->variants;
    if (!k->directed)
        k->directed = variants_new(k->module, k->queue->device,
                                   (VariantOptions){k->options.rewrite, .no_contraction = true});
    return k->directed;
}

Variant *kernel_variant(const Call *call, Error *err)
{
    Kernel *k = call->kernel;
    Variant *v = variants_select(variants_for_rounding(k), call->args, &k->variant_is_new, err);
    return !v || !run_options.explain_path || explain_call(call, v, err) ? v : NULL;
}

static bool run_form(const Call *call, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    Variant *v = kernel_variant(call, err);
    if (!v) return false;
    FloatMode floats = k->queue->float_mode;
    TuneMode mode = k->name && float_mode_rounds_to_nearest(floats) ? run_options.tune : TUNE_OFF;
    if (k->variant_is_new && mode == TUNE_SEARCH && !tune_search(call, v, err)) return false;
    FloatState before = floats ? float_mode_enter(floats) : 0;
    bool ok = mode == TUNE_ONLINE ? tune_online(call, v, cost, err)
                                  : code_run(v->code, k->queue->stream, call->args, cost, err);
    if (floats) float_state_write(before);
    return ok;
}

static bool is_given_pointer(const Call *call, int param)
{
    return call->kernel->params[param].scalar == IR_PTR && call->args[param].value.u;
}

/* Those of a delayed launch were forgotten when it began to wait. */
static void forget_uploads(const Call *call)
{
    const Kernel *k = call->kernel;
    Queue *q = k->queue;
    if (delay_is_flushing(q)) return;
    q->epoch += k->summary.elsewhere.writes;
    for (int p = 0; p < k->param_count; p++) {
        if (!is_given_pointer(call, p) || !k->summary.params[p].writes) continue;
        Buffer *buffer = buffer_of(q, &call->args[p]);
        if (buffer)
            buffer_forget_upload(buffer);
        else
            q->epoch++;
    }
}

/* Keeps later copies from passing the launch. */
static void mark_used(const Call *call)
{
    const Kernel *k = call->kernel;
    Queue *q = k->queue;
    bool reaches_any = k->summary.elsewhere.reads || k->summary.elsewhere.writes;
    for (int p = 0; p < k->param_count; p++) {
        if (!is_given_pointer(call, p)) continue;
        Buffer *buffer = buffer_of(q, &call->args[p]);
        if (buffer) buffer->used_in_phase = q->stream->phase;
        reaches_any |= !buffer;
    }
    if (reaches_any) q->all_used_in_phase = q->stream->phase;
}

static bool run_as_given(const Call *call, Cost *cost, Error *err)
{
    const Kernel *k = call->kernel;
    forget_uploads(call);
    bool ok = k->queue->multi               ? multi_run(call, cost, err)
              : out_of_core_is_needed(call) ? out_of_core_run(call, cost, err)
              : k->variants                 ? run_form(call, cost, err)
                                            : run_core(call, cost, err);
    if (k->queue->stream->phase) mark_used(call);
    return ok;
}

static void settle_loaded_pointers(const Kernel *k, IrArg *args)
{
    bool is_certain[k->promoted_form->param_count];
    for (int p = 0; p < k->promoted_form->param_count; p++) is_certain[p] = p < k->param_count;
    provenance_settle(k->promoted_form, k->queue, args, is_certain);
}

static bool run(const Call *call, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    k->has_run = true;
    if (!k->promotion || out_of_core_is_needed(call)) return run_as_given(call, cost, err);
    IrArg args[k->promoted_form->param_count];
    memcpy(args, call->args, (size_t)k->module->funcs.at[0]->params.count * sizeof *args);
    bool applies;
    if (!promotion_arguments(k->promotion, k->queue, args, &applies, err)) return false;
    if (!applies) return run_as_given(call, cost, err);
    settle_loaded_pointers(k, args);
    bool ok = run_as_given(&(Call){k->promoted_form, call->home, args}, cost, err);
    k->variant_is_new = k->promoted_form->variant_is_new;
    return ok;
}

/* A device reports a launch's time only when it is waited for. */
bool kernel_launch_for(const Call *call, Site *const *sites, int count, Error *err)
{
    const Kernel *k = call->kernel;
    int64_t compiles_before = k->queue->device->compiles;
    double start = count ? events_start(sites[0]) : 0;
    Cost cost = {0};
    if (!run(call, &cost, err) || !queue_finish(k->queue, err)) return false;
    if (call->cost) *call->cost = cost;
    if (!count) return true;

    double launched = clock_seconds() - cost.seconds;
    if (launched < start) launched = start;
    uint64_t compiles = (uint64_t)(k->queue->device->compiles - compiles_before);
    if (compiles)
        events_record(sites[0], EVENT_COMPILE, start,
                      (Tally){compiles, .seconds = launched - start});
    for (int i = 0; i < count; i++)
        events_record(sites[i], EVENT_LAUNCH, launched + cost.seconds * i / count,
                      (Tally){1, .cycles = (cost.cycles + (uint64_t)i) / (uint64_t)count,
                              .seconds = cost.seconds / count, .fused = count});
    return true;
}

bool kernel_launch(const Call *call, Error *err)
{
    Kernel *k = call->kernel;
    bool is_recorded = k->site && !k->queue->multi;
    if (!delay_flush(k->queue, err)) return false;
    return is_recorded || call->cost ? kernel_launch_for(call, &k->site, is_recorded, err)
                                     : run(call, NULL, err);
}

bool kernel_may_run_on(const Call *call)
{
    const Kernel *k = call->kernel;
    if (!k->is_quiet || k->variant_is_new || k->queue->device->limits.execution != IR_LOCKSTEP)
        return false;
    for (int i = 0; i < k->param_count; i++) {
        if (!is_given_pointer(call, i)) continue;
        Buffer *buffer = buffer_of(k->queue, &call->args[i]);
        if (!buffer || buffer->has_escaped) return false;
    }
    return true;
}
