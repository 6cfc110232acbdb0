/* Opens kernels and launches them. A launch uses promoted arguments where it can, and goes to a
 * multi-device, to out-of-core slices, to a variant or to a core. If a report was asked for, the
 * launch is also recorded as an event. */
#include "runtime/launch/kernel.h"

#include "base/clock.h"
#include "ir/tree.h"
#include "runtime/across/delay.h"
#include "runtime/across/out_of_core.h"
#include "runtime/launch/core_launch.h"
#include "runtime/memory/provenance.h"
#include "runtime/multi/multi_device.h"
#include "runtime/reports/explain.h"
#include "runtime/tune/tune.h"

#include <string.h>

static void open_module(Kernel *kernel, Arena *arena, const IrModule *linked,
                        VariantOptions options)
{
    kernel->module = linked;
    kernel->options = options;
    kernel->summary = summarise_kernel(arena, linked);
    kernel->shift_cache = shift_cache_new(arena, linked);
    const KernelSummary *summary = &kernel->summary;
    kernel->is_self_contained =
        !summary->prints && !summary->elsewhere.reads && !summary->elsewhere.writes;
    LIST_FOR (func, linked->funcs) kernel->is_self_contained &= !ir_find((*func)->body, IR_TRAP);
    if (kernel->name) {
        kernel->identity = kernel_identity_of(arena, kernel->name, kernel->place, linked);
        options.identity = &kernel->identity;
    }
    kernel->variants = variants_new(kernel->queue->runtime, linked, kernel->queue->device, options);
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
    options.identity = NULL;
    open_module(kernel, arena, linked, options);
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
        open_module(kernel->promoted_form, arena, module, options);
    }
    open_module(kernel, arena, linked, options);
}

void kernel_close(Kernel *kernel)
{
    delay_forget(kernel);
    analyses_free(kernel->analyses);
    if (kernel->promotion) kernel_close(kernel->promoted_form);
    tune_online_forget(kernel);
    variants_free(kernel->variants);
    variants_free(kernel->directed_variants);
    explain_forget(kernel);
    core_launch_close(kernel);
}

/* Under any rounding mode other than to nearest, glibc's vector sine is wrong in the third digit.
 * Such launches get variants without contraction, which call the host's own functions. */
static Variants *variants_for_rounding(Kernel *k)
{
    if (float_mode_rounds_to_nearest(k->queue->float_mode)) return k->variants;
    if (!k->directed_variants)
        k->directed_variants =
            variants_new(k->queue->runtime, k->module, k->queue->device,
                         (VariantOptions){k->options.rewrite, .no_contraction = true});
    return k->directed_variants;
}

Variant *kernel_variant(const Call *call, Error *err)
{
    Kernel *k = call->kernel;
    Variants *variants = variants_for_rounding(k);
    Variant *v = call->may_retry ? variants_request(variants, call->args, kernel_build_site(k), err)
                                 : variants_select(variants, call->args, err);
    k->variant_is_new = v && variant_take_is_new(v);
    return !v || !queue_options(k->queue)->explain_path || explain_call(call, v, err) ? v : NULL;
}

static bool run_variant(const Call *call, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    Variant *v = kernel_variant(call, err);
    if (!v) return false;
    FloatMode float_mode = k->queue->float_mode;

    /* Repeated runs would fill the heap, and their results would differ in their addresses. */
    TuneMode mode = k->name && !k->summary.allocates && float_mode_rounds_to_nearest(float_mode)
                        ? queue_options(k->queue)->tune
                        : TUNE_OFF;
    if (k->variant_is_new && mode == TUNE_SEARCH && !tune_search(call, v, err)) return false;
    FloatState before = float_mode ? float_mode_enter(float_mode) : 0;
    bool ok = mode == TUNE_ONLINE ? tune_online(call, v, cost, err)
                                  : code_run(v->code, k->queue->stream, call->args, cost, err);
    if (float_mode) float_state_write(before);
    return ok;
}

static bool is_non_null_pointer(const Call *call, int param)
{
    return call->kernel->params[param].scalar == IR_PTR && call->args[param].value.u;
}

/* Invalidates the host's cached bytes of the buffers that the call may write. For a delayed launch
 * that was done when it joined the window. */
static void invalidate_cached_bytes(const Call *call)
{
    const Kernel *k = call->kernel;
    Queue *q = k->queue;
    if (delay_is_flushing(q)) return;
    q->epoch += k->summary.elsewhere.writes;
    for (int p = 0; p < k->param_count; p++) {
        if (!is_non_null_pointer(call, p) || !k->summary.params[p].writes) continue;
        Buffer *buffer = buffer_of(q, &call->args[p]);
        if (buffer)
            buffer_invalidate_cached(buffer);
        else
            q->epoch++;
    }
}

/* Marks the call's buffers as used in the current phase, so that later copies do not overtake the
 * launch. */
static void mark_used(const Call *call)
{
    const Kernel *k = call->kernel;
    Queue *q = k->queue;
    bool reaches_any = k->summary.elsewhere.reads || k->summary.elsewhere.writes;
    for (int p = 0; p < k->param_count; p++) {
        if (!is_non_null_pointer(call, p)) continue;
        Buffer *buffer = buffer_of(q, &call->args[p]);
        if (buffer) buffer->used_in_phase = q->stream->phase;
        reaches_any |= !buffer;
    }
    if (reaches_any) q->all_used_in_phase = q->stream->phase;
}

static bool run_as_given(const Call *call, Cost *cost, Error *err)
{
    const Kernel *k = call->kernel;
    if (k->queue->multi && call->may_retry && k->queue->runtime->is_shared &&
        !multi_request_code(call, err))
        return false;
    invalidate_cached_bytes(call);
    bool ok = k->queue->multi               ? multi_run(call, cost, err)
              : out_of_core_is_needed(call) ? out_of_core_run(call, cost, err)
              : k->variants                 ? run_variant(call, cost, err)
                                            : core_launch_run(call, cost, err);
    if (k->queue->stream->phase) mark_used(call);
    return ok;
}

static void resolve_promoted_pointers(const Kernel *k, IrArg *args)
{
    bool is_certain[k->promoted_form->param_count];
    for (int p = 0; p < k->promoted_form->param_count; p++) is_certain[p] = p < k->param_count;
    provenance_resolve(k->promoted_form, k->queue, args, is_certain);
}

typedef bool Action(const Call *call, Cost *cost, Error *err);

/* Applies the action to the kernel with promoted arguments if that can be used for this call, and
 * otherwise to the call itself. */
static bool with_promoted_arguments(const Call *call, Action *action, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    if (!k->promotion || out_of_core_is_needed(call)) return action(call, cost, err);
    IrArg args[k->promoted_form->param_count];
    memcpy(args, call->args, (size_t)k->module->funcs.at[0]->params.count * sizeof *args);
    bool applies;
    if (!promotion_arguments(k->promotion, k->queue, args, &applies, err)) return false;
    if (!applies) return action(call, cost, err);
    resolve_promoted_pointers(k, args);
    k->promoted_form->parent_site = kernel_build_site(k);
    bool ok = action(&(Call){k->promoted_form, call->home, args, .may_retry = call->may_retry},
                     cost, err);
    k->variant_is_new = k->promoted_form->variant_is_new;
    return ok;
}

static bool run(const Call *call, Cost *cost, Error *err)
{
    if (!with_promoted_arguments(call, run_as_given, cost, err)) return false;
    call->kernel->has_run = true;
    return true;
}

static bool request_as_given(const Call *call, Cost *unused, Error *err)
{
    Kernel *k = call->kernel;
    if (k->queue->multi) return multi_request_code(call, err);
    if (out_of_core_is_needed(call)) return true; /* its slices are not known until it runs */
    if (!k->variants) return core_launch_request(k, err);
    return variants_request(variants_for_rounding(k), call->args, kernel_build_site(k), err);
}

/* Promoted arguments cannot be read while the data is still on another device. */
bool kernel_request_code(const Call *call, Error *err)
{
    const Kernel *k = call->kernel;
    if (call->home == k->queue) return with_promoted_arguments(call, request_as_given, NULL, err);
    if (k->promotion || k->queue->spilled_count) return true;
    return request_as_given(call, NULL, err);
}

/* A device reports a launch's time only when it is waited for. */
bool kernel_launch_timed(const Call *call, Site *const *sites, int count, Error *err)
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
    return is_recorded || call->cost ? kernel_launch_timed(call, &k->site, is_recorded, err)
                                     : run(call, NULL, err);
}

bool kernel_may_finish_later(const Call *call)
{
    const Kernel *k = call->kernel;
    if (!k->is_self_contained || k->variant_is_new ||
        k->queue->device->limits.execution != IR_LOCKSTEP)
        return false;
    for (int i = 0; i < k->param_count; i++) {
        if (!is_non_null_pointer(call, i)) continue;
        Buffer *buffer = buffer_of(k->queue, &call->args[i]);
        if (!buffer || buffer->has_escaped) return false;
    }
    return true;
}
