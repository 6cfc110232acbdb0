/* Keeps a kernel's variants in the order they were made, which is the most specialised first. */
#include "runtime/compile/variants.h"

#include "ir/tree.h"
#include "opt/analysis/divisors.h"
#include "runtime/compile/opt_cache.h"
#include "runtime/options.h"

#include <stdio.h>

enum {
    /* Guards widen at each miss, so few kernels need more than three. The last takes any launch. */
    MAX_GUARDS = 7,

    /* Recipes choose for the sizes of a variant's first launch, and tiles that suit 100 are slow at
     * 4,000. So a size that has grown this much gets a new variant under the same guard. */
    GROWTH = 4,
    SMALL_SIZE = 32,
    MAX_REGROWN = 3,
};

struct Variants {
    Arena *arena;
    IrModule *linked;
    Device *device;
    VariantOptions options;
    Variant at[MAX_GUARDS + MAX_REGROWN];
    int count, regrown;
    const Guard *widest;
    const char *ir_digest;
    const Divisors *divisors; /* or NULL */
    Variants *tested;         /* for launches that have a zero among them */
};

Variants *variants_new(const IrModule *linked, Device *device, VariantOptions options)
{
    Arena *arena = arena_new();
    Variants *variants = NEW(arena, Variants);
    *variants = (Variants){arena, ir_module_clone(arena, linked), device, options};
    variants->linked->as_written = !options.rewrite;
    if (options.no_contraction)
        variants->linked->float_rules.contract = variants->linked->float_rules.approximate = false;
    if (device->limits.execution == IR_LOCKSTEP)
        variants->divisors = divisors_find(arena, variants->linked);
    return variants;
}

void variants_free(Variants *variants)
{
    if (!variants) return;
    for (int i = 0; i < variants->count; i++) code_free(variants->at[i].code);
    variants_free(variants->tested);
    arena_free(variants->arena);
}

static bool has_recipes(const Variants *variants)
{
    IrExecution execution = variants->device->limits.execution;
    return variants->options.rewrite && (execution == IR_THREADS || execution == IR_LOCKSTEP);
}

/* *args become those that the variant is made for. */
static Guard next_guard(const Variants *variants, const IrArg **args)
{
    const IrLimits *limits = &variants->device->limits;
    if (limits->execution == IR_AS_WRITTEN || variants->count - variants->regrown == MAX_GUARDS - 1)
        return guard_general(variants->arena, variants->linked);
    if (limits->takes_any_size)
        return guard_for_any_size(variants->arena, variants->linked, limits, *args, (IrArg **)args);
    return guard_for(variants->arena, variants->linked, limits, *args, variants->widest);
}

static Guard reach_of(const Variants *variants, Guard guard, const IrArg *args)
{
    if (!has_recipes(variants)) return guard;
    guard.params =
        arena_copy(variants->arena, guard.params, (size_t)guard.count * sizeof *guard.params);
    for (int i = 0; i < guard.count; i++) {
        Range *range = &guard.params[i].range;
        if (range->most != INT64_MAX && args[i].value.i < range->most / GROWTH)
            range->most = min64(range->most, GROWTH * max64(args[i].value.i, SMALL_SIZE));
    }
    return guard;
}

const char *variants_prepare(Variants *variants)
{
    if (!variants->ir_digest && opt_cache_is_used(&variants->device->limits))
        variants->ir_digest = opt_cache_digest(variants->arena, variants->linked);
    return variants->ir_digest;
}

static bool optimise(Variants *variants, Variant *v, Error *err)
{
    variants_prepare(variants);
    const Subject *subject = variants->options.subject;
    if (subject && has_recipes(variants)) {
        v->launch = stored_describe_launch(variants->arena, &v->request);
        if (!schedule_folder_find(variants->arena, subject, variants->device, v->launch, &v->stored,
                                  err))
            return false;
    }
    if (!v->stored.file)
        return (v->code =
                    opt_cache_optimise(&v->request, variants->ir_digest, variants->device, err));
    v->code = stored_apply(v->stored.file, v->stored.is_exact, v->request, err);
    if (v->code) return true;

    /* Steps need not fit the check's copy of a kernel, and a search is about to replace them. */
    bool is_replaced = run_options.tune == TUNE_SEARCH;
    if (!is_replaced && !variants->options.no_contraction) return false;
    if (is_replaced)
        fprintf(stderr, "troika: warning: %s is set aside: %s\n", v->stored.file->path,
                error_cause(err));
    v->stored.is_exact = false;
    return (v->code = stored_apply(v->stored.file, false, v->request, err));
}

static Variant *add(Variants *variants, Guard guard, const IrArg *args, Error *err)
{
    Variant *v = &variants->at[variants->count];
    const IrArg *first = arena_copy(variants->arena, args, (size_t)guard.count * sizeof *args);
    *v = (Variant){guard,
                   reach_of(variants, guard, args),
                   {variants->linked, &variants->device->limits, &v->guard, first,
                    variants->options.schedule}};
    if (optimise(variants, v, err) && code_compile(v->code, variants->device, err) &&
        code_load(v->code, err)) {
        variants->count++;
        return v;
    }
    code_free(v->code);
    return NULL;
}

static Variants *with_tested_divisors(Variants *variants)
{
    if (variants->tested) return variants->tested;
    VariantOptions options = variants->options;
    options.schedule = NULL, options.subject = NULL;
    variants->tested =
        variants_new(divisors_tested(variants->arena, variants->linked), variants->device, options);
    variants->tested->divisors = NULL;
    return variants->tested;
}

Variant *variants_select(Variants *variants, const IrArg *args, bool *is_new, Error *err)
{
    if (variants->divisors && divisors_include_zero(variants->divisors, args))
        variants = with_tested_divisors(variants);
    Variant *end = variants->at + variants->count, *outgrown = NULL;
    *is_new = false;
    for (Variant *v = variants->at; v < end; v++)
        if (guard_holds(&v->reach, args)) return v;
    for (Variant *v = variants->at; v < end; v++)
        if (guard_holds(&v->guard, args)) outgrown = v;
    if (outgrown && variants->regrown == MAX_REGROWN) return outgrown;

    Guard guard = outgrown ? outgrown->guard : next_guard(variants, &args);
    Variant *v = add(variants, guard, args, err);
    *is_new = v;
    if (v && outgrown) variants->regrown++;
    if (v && !outgrown) variants->widest = &v->guard;
    return v;
}

bool variants_run(Variants *variants, const IrArg *args, Cost *cost, Error *err)
{
    bool is_new;
    const Variant *v = variants_select(variants, args, &is_new, err);
    return v && code_run(v->code, &variants->device->queue, args, cost, err);
}
