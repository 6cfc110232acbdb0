/* Keeps a kernel's variants in the order they were made, which is the most specialised first. */
#include "runtime/compile/variants.h"

#include "ir/tree.h"
#include "opt/analysis/divisors.h"
#include "runtime/compile/opt_cache.h"

#include <stdio.h>

enum {
    /* Each new guard is wider than the last, so few kernels need more than three. The last guard
     * accepts any launch. */
    MAX_GUARDS = 7,

    /* Recipes choose a schedule for the sizes of a variant's first launch, and tiles that suit 100
     * are slow at 4,000. So a size that has grown by this factor gets a new, "regrown" variant
     * under the same guard. */
    GROWTH = 4,
    SMALL_SIZE = 32,
    MAX_REGROWN = 3,
};

struct Variants {
    Arena *arena;
    Runtime *runtime;
    IrModule *linked;
    Device *device;
    VariantOptions options;
    Variant at[MAX_GUARDS + MAX_REGROWN];
    int count, regrown;
    const Guard *widest;
    const char *ir_digest;

    /* The build of at[count], or NULL. It uses `arena` without the lock, so nothing else may use
     * that until the build is installed. */
    Build *build;
    bool is_regrown;
    bool has_failed; /* the last build failed, and no launch has reported that yet */
    Error failure;

    const Divisors *divisors; /* or NULL */
    Variants *zero_testing;   /* for launches in which one of those divisors is zero */
    Arena *zero_testing_arena;
};

Variants *variants_new(Runtime *runtime, const IrModule *linked, Device *device,
                       VariantOptions options)
{
    Arena *arena = arena_new();
    Variants *variants = NEW(arena, Variants);
    *variants = (Variants){arena, runtime, ir_module_clone(arena, linked), device, options};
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
    build_complete(variants->build);
    for (int i = 0; i < variants->count; i++) code_free(variants->at[i].code);
    variants_free(variants->zero_testing);
    arena_free(variants->zero_testing_arena);
    arena_free(variants->arena);
}

static bool has_recipes(const Variants *variants)
{
    IrExecution execution = variants->device->limits.execution;
    return variants->options.rewrite && (execution == IR_THREADS || execution == IR_LOCKSTEP);
}

/* The guard for a new variant. *args may be replaced by the arguments that the variant is made
 * for. */
static Guard next_guard(const Variants *variants, const IrArg **args)
{
    const IrLimits *limits = &variants->device->limits;
    if (limits->execution == IR_AS_WRITTEN || variants->count - variants->regrown == MAX_GUARDS - 1)
        return guard_general(variants->arena, variants->linked);
    if (limits->takes_any_size)
        return guard_for_any_size(variants->arena, variants->linked, limits, *args, (IrArg **)args);
    return guard_for(variants->arena, variants->linked, limits, *args, variants->widest);
}

static Guard size_guard_for(const Variants *variants, Guard guard, const IrArg *args)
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
    if (!variants->ir_digest &&
        opt_cache_is_used(&variants->runtime->options, &variants->device->limits))
        variants->ir_digest = opt_cache_digest(variants->arena, variants->linked);
    return variants->ir_digest;
}

static bool optimise(Variants *variants, Variant *v, Error *err)
{
    variants_prepare(variants);
    const KernelIdentity *identity = variants->options.identity;
    if (identity && has_recipes(variants)) {
        v->launch = schedule_file_describe_launch(variants->arena, &v->request);
        if (!schedule_folder_find(variants->arena, &variants->runtime->options, identity,
                                  variants->device, v->launch, &v->stored, err))
            return false;
    }
    if (!v->stored.file)
        return (v->code = opt_cache_optimise(variants->runtime, &v->request, variants->ir_digest,
                                             variants->device, err));
    v->code = schedule_file_apply(v->stored.file, v->stored.is_exact, v->request, err);
    if (v->code) return true;

    /* The stored steps do not fit. That is no error for the check's altered copy of a kernel, or
     * when a search is about to replace them. Then only the file's knobs are used. */
    bool is_replaced = variants->runtime->options.tune == TUNE_SEARCH;
    if (!is_replaced && !variants->options.no_contraction) return false;
    if (is_replaced)
        fprintf(stderr, "troika: warning: %s is set aside: %s\n", v->stored.file->path,
                error_cause(err));
    v->stored.is_exact = false;
    return (v->code = schedule_file_apply(v->stored.file, false, v->request, err));
}

/* ---- Making a variant ---- */

/* The variant gets its code only at the end, so an abandoned attempt leaves it without any. */
static bool compile_next(void *owner, Error *err)
{
    Variants *variants = owner;
    Variant *next = &variants->at[variants->count], made = *next;
    bool ok = optimise(variants, &made, err) && code_compile(made.code, variants->device, err);
    if (ok)
        *next = made;
    else
        code_free(made.code);
    return ok;
}

static bool install_next(void *owner, const Error *failure)
{
    Variants *variants = owner;
    Variant *v = &variants->at[variants->count];
    bool was_built = !failure && v->code->was_built && !v->code->is_loaded;
    if (failure) variants->failure = *failure;
    variants->has_failed = failure || !code_load(v->code, variants->runtime, &variants->failure);
    if (variants->has_failed) {
        code_free(v->code);
        return was_built;
    }
    variants->count++;
    variants->regrown += variants->is_regrown;
    if (!variants->is_regrown) variants->widest = &v->guard;
    return was_built;
}

/* The last variant whose guard the arguments pass, even if they fail its size guard; or NULL. */
static Variant *last_that_holds(Variants *variants, const IrArg *args)
{
    for (int i = variants->count - 1; i >= 0; i--)
        if (guard_holds(&variants->at[i].guard, args)) return &variants->at[i];
    return NULL;
}

static BuildJob prepare_next_build(Variants *variants, const IrArg *args, Site *site)
{
    const Variant *outgrown = last_that_holds(variants, args);
    Guard guard = outgrown ? outgrown->guard : next_guard(variants, &args);
    const IrArg *first = arena_copy(variants->arena, args, (size_t)guard.count * sizeof *args);
    Variant *v = &variants->at[variants->count];
    *v = (Variant){guard,
                   size_guard_for(variants, guard, args),
                   {variants->linked, &variants->device->limits, &v->guard, first,
                    variants->options.schedule}};
    variants->is_regrown = outgrown;
    return (BuildJob){compile_next, install_next, variants, site};
}

static bool take_failure(Variants *variants, Error *err)
{
    bool has_failed = variants->has_failed;
    if (has_failed) *err = variants->failure;
    variants->has_failed = false;
    return has_failed;
}

/* ---- Selecting a variant ---- */

/* A launch in which an argument that is used as a divisor is zero gets separate variants, which
 * test for zero before they divide. */
static Variants *variants_for_divisors(Variants *variants, const IrArg *args)
{
    if (!variants->divisors || !divisors_include_zero(variants->divisors, args)) return variants;
    if (variants->zero_testing) return variants->zero_testing;
    VariantOptions options = variants->options;
    options.schedule = NULL, options.identity = NULL;
    variants->zero_testing_arena = arena_new();
    variants->zero_testing = variants_new(
        variants->runtime, divisors_tested(variants->zero_testing_arena, variants->linked),
        variants->device, options);
    variants->zero_testing->divisors = NULL;
    return variants->zero_testing;
}

static Variant *find(Variants *variants, const IrArg *args)
{
    for (Variant *v = variants->at; v < variants->at + variants->count; v++)
        if (guard_holds(&v->size_guard, args)) return v;
    return variants->regrown == MAX_REGROWN ? last_that_holds(variants, args) : NULL;
}

Variant *variants_request(Variants *variants, const IrArg *args, Site *site, Error *err)
{
    variants = variants_for_divisors(variants, args);
    Variant *v = find(variants, args);
    if (v || take_failure(variants, err)) return v;
    BuildJob job = variants->build ? (BuildJob){0} : prepare_next_build(variants, args, site);
    build_request(variants->runtime, job, &variants->build, err);
    return NULL;
}

Variant *variants_select(Variants *variants, const IrArg *args, Error *err)
{
    variants = variants_for_divisors(variants, args);
    Variant *v = find(variants, args);
    if (!v && variants->build) {
        build_complete(variants->build);
        v = find(variants, args);
    }
    if (v || take_failure(variants, err)) return v;
    build_now(prepare_next_build(variants, args, NULL));
    return take_failure(variants, err) ? NULL : &variants->at[variants->count - 1];
}

bool variants_run(Variants *variants, const IrArg *args, Cost *cost, Error *err)
{
    const Variant *v = variants_select(variants, args, err);
    return v && code_run(v->code, &variants->device->queue, args, cost, err);
}
