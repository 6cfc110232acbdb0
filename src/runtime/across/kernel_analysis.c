/* Makes a kernel's analyses on demand. The first few sets of sizes each get an exact analysis.
 * Later ones get guards that grow ever wider, so that the number of analyses is bounded. */
#include "runtime/across/kernel_analysis.h"

#include "base/cache.h"
#include "ir/tree.h"
#include "runtime/compile/opt_cache.h"

#include <string.h>

enum { MOST_EXACT = 4, MOST_ANALYSES = 12 };

static const IrLimits any_alignment = {IR_THREADS, .units = 1, .max_items = 1024};

static KernelAnalysis *new_analysis(Kernel *kernel, const IrArg *args)
{
    KernelAnalyses *known = kernel->analyses;
    Arena *arena = known->arena;
    KernelAnalysis *analysis = NEW(arena, KernelAnalysis);
    *analysis = (KernelAnalysis){arena, kernel, .is_exact = known->all.count < MOST_EXACT};
    analysis->guard =
        known->all.count == MOST_ANALYSES
            ? guard_general(arena, kernel->module)
            : guard_for(arena, kernel->module, &any_alignment, args,
                        analysis->is_exact ? NULL : &known->all.at[known->all.count - 1]->guard);
    analysis->first_args = arena_copy(arena, args, (size_t)analysis->guard.count * sizeof *args);
    LIST_PUSH(arena, known->all, analysis);
    return analysis;
}

static KernelAnalyses *analyses_of(Kernel *kernel)
{
    if (!kernel->analyses) {
        Arena *arena = arena_new();
        kernel->analyses = NEW(arena, KernelAnalyses);
        kernel->analyses->arena = arena;
    }
    return kernel->analyses;
}

KernelAnalysis *analysis_for(Kernel *kernel, const IrArg *args)
{
    const KernelAnalyses *known = analyses_of(kernel);
    LIST_FOR (analysis, known->all)
        if (guard_holds(&(*analysis)->guard, args)) return *analysis;
    return new_analysis(kernel, args);
}

void analyses_free(KernelAnalyses *analyses)
{
    if (!analyses) return;
    LIST_FOR (analysis, analyses->all)
        LIST_FOR (derived, (*analysis)->derived) kernel_close(&(*derived)->kernel);
    arena_free(analyses->arena);
}

static bool ensure_module(KernelAnalysis *analysis)
{
    if (analysis->module || analysis->why_no_module) return analysis->module;
    Error err; /* the kernel's own launch reports what is wrong with it */
    OptRequest request = {analysis->kernel->module, &any_alignment, &analysis->guard,
                          analysis->first_args};
    analysis->module = opt_canonical_form(analysis->arena, &request, &err);
    if (!analysis->module)
        analysis->why_no_module = arena_strdup(analysis->arena, error_cause(&err));
    return analysis->module;
}

/* The name under which the on-disk cache keeps the reason why a kernel is not a sweep, or NULL.
 * Finding that out takes some milliseconds, during which a GPU runs out of work. */
static const char *no_sweep_cache_name(const KernelAnalysis *analysis)
{
    const char *digest = variants_prepare(analysis->kernel->variants);
    if (!digest) return NULL;
    const char *key[] = {opt_cache_identity(), digest,
                         guard_describe(analysis->arena, analysis->kernel->module, &analysis->guard,
                                        analysis->first_args)};
    return arena_printf(analysis->arena, "%s.apart",
                        cache_digest(analysis->arena, (Strings){key, COUNT_OF(key)}));
}

static const char *find_sweep(KernelAnalysis *analysis, Sweep *sweep)
{
    if (!analysis->is_exact) return "its sizes keep changing";
    const char *name = no_sweep_cache_name(analysis),
               *why = name ? cache_read(analysis->arena, name) : NULL;
    if (why) return why;
    if (!ensure_module(analysis)) return analysis->why_no_module;
    why = sweep_of(analysis->arena, analysis->module, sweep);
    if (why && name) cache_write(analysis->arena, name, why);
    return why;
}

const Sweep *analysis_sweep(KernelAnalysis *analysis)
{
    if (analysis->sweep || analysis->why_no_sweep) return analysis->sweep;
    Sweep *sweep = NEW(analysis->arena, Sweep);
    analysis->why_no_sweep = find_sweep(analysis, sweep);
    return analysis->sweep = analysis->why_no_sweep ? NULL : sweep;
}

const Slicing *analysis_slicing(KernelAnalysis *analysis)
{
    if (analysis->slicing || analysis->why_unsliced) return analysis->slicing;
    Slicing *slicing = NEW(analysis->arena, Slicing);
    analysis->why_unsliced = ensure_module(analysis)
                                 ? slice_kernel(analysis->arena, analysis->module, slicing)
                                 : analysis->why_no_module;
    return analysis->slicing = analysis->why_unsliced ? NULL : slicing;
}

static const IrModule *module_of(const KernelAnalysis *analysis, KernelForm form)
{
    return form == FORM_WHOLE   ? analysis->module
           : form == FORM_SLICE ? analysis->slicing->slice
                                : analysis->slicing->finish;
}

int analysis_param_count(const KernelAnalysis *analysis, KernelForm form)
{
    return analysis->kernel->param_count + (form == FORM_WHOLE ? 0 : SLICE_PARAMS);
}

Kernel *analysis_kernel(KernelAnalysis *analysis, KernelForm form, Queue *queue)
{
    LIST_FOR (known, analysis->derived)
        if ((*known)->form == form && (*known)->kernel.queue == queue) return &(*known)->kernel;
    const Kernel *original = analysis->kernel;
    if (form == FORM_WHOLE && analysis != original->analyses->all.at[0])
        return analysis_kernel(original->analyses->all.at[0], form, queue);
    DerivedKernel *derived = NEW(analysis->arena, DerivedKernel);
    *derived =
        (DerivedKernel){form,
                        {queue, original->place, .name = form == FORM_WHOLE ? original->name : NULL,
                         .is_fused = original->is_fused}};
    const Site *site = kernel_build_site(original);
    if (site) derived->kernel.parent_site = queue_site(queue, site->place, site->name);
    kernel_open_derived(&derived->kernel, analysis->arena,
                        form == FORM_WHOLE ? original->module : module_of(analysis, form),
                        original->options);
    LIST_PUSH(analysis->arena, analysis->derived, derived);
    return &derived->kernel;
}

void analysis_footprints(KernelAnalysis *analysis, KernelForm form, const IrArg *args,
                         Footprint *out)
{
    if (!analysis->scratch[form] && ensure_module(analysis))
        analysis->scratch[form] = ir_module_clone(analysis->arena, module_of(analysis, form));
    if (analysis->module) footprint_of(analysis->scratch[form], args, out);
    for (int p = 0; !analysis->module && p < analysis->kernel->param_count; p++)
        out[p] = (Footprint){RANGE_ANY, RANGE_ANY};
}

const Footprint *analysis_general_footprints(Kernel *kernel, const IrArg *args)
{
    KernelAnalyses *known = analyses_of(kernel);
    size_t size_bytes = (size_t)kernel->param_count * sizeof *args;
    bool is_same = known->general;
    if (!known->general) {
        Arena *arena = known->arena;
        known->general = NEW(arena, KernelAnalysis);
        *known->general = (KernelAnalysis){arena, kernel, guard_general(arena, kernel->module),
                                           arena_copy(arena, args, size_bytes)};
        known->footprints = NEW_ARRAY(arena, Footprint, kernel->param_count);
        known->args = NEW_ARRAY(arena, IrArg, kernel->param_count);
    }
    for (int p = 0; is_same && p < kernel->param_count; p++)
        is_same = !ir_is_integer(ir_type(kernel->params[p].scalar)) ||
                  args[p].value.i == known->args[p].value.i;
    if (!is_same)
        analysis_footprints(known->general, FORM_WHOLE, memcpy(known->args, args, size_bytes),
                            known->footprints);
    return known->footprints;
}

int analysis_buffer_footprints(const Kernel *kernel, const IrArg *args, int count,
                               const Footprint *footprints, BufferFootprint *out)
{
    int found = 0;
    for (int p = 0; p < count; p++) {
        Buffer *buffer = buffer_of(kernel->queue, &args[p]);
        if (!buffer) continue;
        BufferFootprint *touched = out;
        while (touched < out + found && touched->buffer != buffer) touched++;
        if (touched == out + found)
            out[found++] = (BufferFootprint){buffer, RANGE_NONE, RANGE_NONE};
        Footprint f = footprints
                          ? footprints[p]
                          : (Footprint){kernel->summary.params[p].reads ? RANGE_ANY : RANGE_NONE,
                                        kernel->summary.params[p].writes ? RANGE_ANY : RANGE_NONE};
        int64_t offset = (int64_t)(args[p].value.u - buffer->span.start);
        Range all = {0, (int64_t)span_bytes(&buffer->span) - 1}, by = {offset, offset};
        if (!range_is_none(f.reads))
            touched->reads = range_hull(touched->reads, range_meet(range_add(f.reads, by), all));
        if (!range_is_none(f.writes))
            touched->writes = range_hull(touched->writes, range_meet(range_add(f.writes, by), all));
    }
    return found;
}
