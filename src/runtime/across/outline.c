/* A kernel gets outlines for its first few sets of sizes, and then ones whose guards widen. */
#include "runtime/across/outline.h"

#include "base/cache.h"
#include "ir/tree.h"
#include "runtime/compile/opt_cache.h"

#include <string.h>

enum { MOST_EXACT = 4, MOST_OUTLINES = 12 };

static const IrLimits any_alignment = {IR_THREADS, .units = 1, .max_items = 1024};

static Outline *make(Kernel *kernel, const IrArg *args)
{
    Outlines *known = kernel->outlines;
    Arena *arena = known->arena;
    Outline *o = NEW(arena, Outline);
    *o = (Outline){arena, kernel, .is_exact = known->all.count < MOST_EXACT};
    o->guard = known->all.count == MOST_OUTLINES
                   ? guard_general(arena, kernel->module)
                   : guard_for(arena, kernel->module, &any_alignment, args,
                               o->is_exact ? NULL : &known->all.at[known->all.count - 1]->guard);
    o->first_args = arena_copy(arena, args, (size_t)o->guard.count * sizeof *args);
    LIST_PUSH(arena, known->all, o);
    return o;
}

static Outlines *outlines_of(Kernel *kernel)
{
    if (!kernel->outlines) {
        Arena *arena = arena_new();
        kernel->outlines = NEW(arena, Outlines);
        kernel->outlines->arena = arena;
    }
    return kernel->outlines;
}

Outline *outline_for(Kernel *kernel, const IrArg *args)
{
    const Outlines *known = outlines_of(kernel);
    LIST_FOR (o, known->all)
        if (guard_holds(&(*o)->guard, args)) return *o;
    return make(kernel, args);
}

void outlines_free(Outlines *outlines)
{
    if (!outlines) return;
    LIST_FOR (o, outlines->all)
        LIST_FOR (derived, (*o)->derived) kernel_close(&(*derived)->kernel);
    arena_free(outlines->arena);
}

static bool has_module(Outline *o)
{
    if (o->module || o->why_no_module) return o->module;
    Error err; /* the kernel's own launch reports what is wrong with it */
    OptRequest request = {o->kernel->module, &any_alignment, &o->guard, o->first_args};
    o->module = opt_outline(o->arena, &request, &err);
    if (!o->module) o->why_no_module = arena_strdup(o->arena, error_cause(&err));
    return o->module;
}

/* Where the cache keeps the reason why a kernel is no sweep, or NULL. The analysis takes some
 * milliseconds, during which a GPU runs out of work. */
static const char *name_of_verdict(const Outline *o)
{
    const char *digest = variants_prepare(o->kernel->variants);
    if (!digest) return NULL;
    const char *key[] = {opt_cache_identity(), digest,
                         guard_describe(o->arena, o->kernel->module, &o->guard, o->first_args)};
    return arena_printf(o->arena, "%s.apart",
                        cache_digest(o->arena, (Strings){key, COUNT_OF(key)}));
}

static const char *find_sweep(Outline *o, Sweep *sweep)
{
    if (!o->is_exact) return "its sizes keep changing";
    const char *name = name_of_verdict(o), *why = name ? cache_read(o->arena, name) : NULL;
    if (why) return why;
    if (!has_module(o)) return o->why_no_module;
    why = sweep_of(o->arena, o->module, sweep);
    if (why && name) cache_write(o->arena, name, why);
    return why;
}

const Sweep *outline_sweep(Outline *o)
{
    if (o->sweep || o->why_no_sweep) return o->sweep;
    Sweep *sweep = NEW(o->arena, Sweep);
    o->why_no_sweep = find_sweep(o, sweep);
    return o->sweep = o->why_no_sweep ? NULL : sweep;
}

const Slicing *outline_slicing(Outline *o)
{
    if (o->slicing || o->why_unsliced) return o->slicing;
    Slicing *slicing = NEW(o->arena, Slicing);
    o->why_unsliced = has_module(o) ? slice_kernel(o->arena, o->module, slicing) : o->why_no_module;
    return o->slicing = o->why_unsliced ? NULL : slicing;
}

static const IrModule *module_of(const Outline *o, Form form)
{
    return form == FORM_WHOLE   ? o->module
           : form == FORM_SLICE ? o->slicing->slice
                                : o->slicing->finish;
}

int outline_param_count(const Outline *o, Form form)
{
    return o->kernel->param_count + (form == FORM_WHOLE ? 0 : SLICE_PARAMS);
}

Kernel *outline_kernel(Outline *o, Form form, Queue *queue)
{
    LIST_FOR (known, o->derived)
        if ((*known)->form == form && (*known)->kernel.queue == queue) return &(*known)->kernel;
    const Kernel *original = o->kernel;
    if (form == FORM_WHOLE && o != original->outlines->all.at[0])
        return outline_kernel(original->outlines->all.at[0], form, queue);
    Derived *derived = NEW(o->arena, Derived);
    *derived =
        (Derived){form,
                  {queue, original->place, .name = form == FORM_WHOLE ? original->name : NULL,
                   .is_fused = original->is_fused}};
    const Site *site = kernel_build_site(original);
    if (site) derived->kernel.parent_site = queue_site(queue, site->place, site->name);
    kernel_open_derived(&derived->kernel, o->arena,
                        form == FORM_WHOLE ? original->module : module_of(o, form),
                        original->options);
    LIST_PUSH(o->arena, o->derived, derived);
    return &derived->kernel;
}

void outline_footprints(Outline *o, Form form, const IrArg *args, Footprint *out)
{
    if (!o->scratch[form] && has_module(o))
        o->scratch[form] = ir_module_clone(o->arena, module_of(o, form));
    if (o->module) footprint_of(o->scratch[form], args, out);
    for (int p = 0; !o->module && p < o->kernel->param_count; p++)
        out[p] = (Footprint){RANGE_ANY, RANGE_ANY};
}

const Footprint *outline_general_footprints(Kernel *kernel, const IrArg *args)
{
    Outlines *known = outlines_of(kernel);
    size_t size_bytes = (size_t)kernel->param_count * sizeof *args;
    bool is_same = known->general;
    if (!known->general) {
        Arena *arena = known->arena;
        known->general = NEW(arena, Outline);
        *known->general = (Outline){arena, kernel, guard_general(arena, kernel->module),
                                    arena_copy(arena, args, size_bytes)};
        known->footprints = NEW_ARRAY(arena, Footprint, kernel->param_count);
        known->args = NEW_ARRAY(arena, IrArg, kernel->param_count);
    }
    for (int p = 0; is_same && p < kernel->param_count; p++)
        is_same = !ir_is_integer(ir_type(kernel->params[p].scalar)) ||
                  args[p].value.i == known->args[p].value.i;
    if (!is_same)
        outline_footprints(known->general, FORM_WHOLE, memcpy(known->args, args, size_bytes),
                           known->footprints);
    return known->footprints;
}

int outline_reach(const Kernel *kernel, const IrArg *args, int count, const Footprint *footprints,
                  Reach *out)
{
    int found = 0;
    for (int p = 0; p < count; p++) {
        Buffer *buffer = buffer_of(kernel->queue, &args[p]);
        if (!buffer) continue;
        Reach *reach = out;
        while (reach < out + found && reach->buffer != buffer) reach++;
        if (reach == out + found) out[found++] = (Reach){buffer, RANGE_NONE, RANGE_NONE};
        Footprint f = footprints
                          ? footprints[p]
                          : (Footprint){kernel->summary.params[p].reads ? RANGE_ANY : RANGE_NONE,
                                        kernel->summary.params[p].writes ? RANGE_ANY : RANGE_NONE};
        int64_t offset = (int64_t)(args[p].value.u - buffer->span.start);
        Range all = {0, (int64_t)span_bytes(&buffer->span) - 1}, by = {offset, offset};
        if (!range_is_none(f.reads))
            reach->reads = range_hull(reach->reads, range_meet(range_add(f.reads, by), all));
        if (!range_is_none(f.writes))
            reach->writes = range_hull(reach->writes, range_meet(range_add(f.writes, by), all));
    }
    return found;
}
