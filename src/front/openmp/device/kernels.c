/* Lowers a region to its kernels: it is imported once, and then copied in the free form, the exact
 * form or both. */
#include "front/openmp/device/device.h"
#include "front/openmp/team/team.h"

#include <ctype.h>
#include <string.h>

Source *source_of(const Lower *l)
{
    return openmp_of(l)->source;
}

typedef struct Attempt {
    const Offload *offload;
    IrFunc *pattern;
    bool is_exact;
    IrFunc *kernel;
} Attempt;

static void add_parameters(Lower *l, const Offload *o, IrFunc *func)
{
    LIST_FOR (item, o->items) {
        if (!(item->fixed.flags & TROIKA_PARAMETER)) continue;
        CType *type = item->variable.type;
        if (item->passing == BY_ADDRESS) type = ctype_pointer(l->unit, type);
        IrVar *param = ir_var_new(l->b, item->variable.name, IR_VAR_FIXED, type->ir);
        CType *pointee = type->kind == CTYPE_POINTER ? ctype_innermost(type->element) : NULL;
        if (pointee && ctype_is_scalar(pointee)) param->element = pointee->ir;
        LIST_PUSH(l->arena, func->params, param);
    }
}

static void import_pattern(Lower *l, void *context)
{
    Attempt *attempt = context;
    const Offload *o = openmp_of(l)->region = attempt->offload;
    l->b->place = o->directive->place;
    l->func = attempt->pattern = NEW(l->arena, IrFunc);
    *l->func = (IrFunc){.is_kernel = true, .body = l->block = ir_block(l->b, NULL)};
    add_parameters(l, o, l->func);
    IrNode *context_address = ir_number(l->b, ir_type(IR_PTR), 0);
    if (o->root)
        import_body(l, o->root, (IrNodes){&context_address, 1}, true);
    else
        lower_trap(l,
                   "clang has compiled no code for this region, since it sees no way to reach it");
}

static void define_kernel(Lower *l, void *context)
{
    const Attempt *attempt = context;
    Openmp *openmp = openmp_of(l);
    const Offload *o = openmp->region = attempt->offload;
    IrFunc *kernel = l->func = attempt->kernel;
    l->block = kernel->body = ir_block(l->b, NULL);
    add_parameters(l, o, kernel);
    openmp->team = (Team){.is_exact = attempt->is_exact};
    openmp->values = (Map){0};
    int number = 0;
    LIST_FOR (item, o->items) {
        if (!(item->fixed.flags & TROIKA_PARAMETER)) continue;
        IrNode *param = ir_use(l->b, kernel->params.at[number]);
        pieces_bind(l, attempt->pattern->params.at[number++], param);
        if (!item->is_variable) map_put(l->arena, &openmp->values, item->variable.key, param);
    }
    pieces_copy(l, attempt->pattern->body);
    sharing_settle(l, kernel->body);
}

static const char *kernel_name(Lower *l, const Offload *o)
{
    char *stem = arena_printf(l->arena, "%s_line%d", o->holder->name, o->directive->place.line);
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    int earlier = 0;
    LIST_FOR (func, l->b->module->funcs) earlier += starts_with((*func)->name, stem);
    return earlier ? arena_printf(l->arena, "%s_%d", stem, earlier + 1) : stem;
}

static void remove_kernel(IrModule *module, const IrFunc *kernel)
{
    int kept = 0;
    LIST_FOR (func, module->funcs)
        if (*func != kernel) module->funcs.at[kept++] = *func;
    module->funcs.count = kept;
}

/* An error in a function is reported for each region that calls it, directly or not. */
static bool reaches_only_device_code(Lower *l, const Offload *o, IrFunc *kernel)
{
    device_import_pending(l);
    Functions reached = import_reached(l, kernel);
    LIST_FOR (function, reached) {
        if (!(*function)->error) continue;
        strcpy(l->error.message, (*function)->error); // NOLINT: it was copied from there
        return error_note(&l->error, "in '%s', which the region at %s:%d calls", (*function)->name,
                          o->directive->place.file, o->directive->place.line);
    }
    return true;
}

/* NULL, with l->error set, if it cannot be lowered in this form. */
static IrFunc *try_kernel(Lower *l, Attempt attempt, bool is_exact)
{
    const Offload *o = attempt.offload;
    l->b->place = o->directive->place;
    attempt.is_exact = is_exact;
    attempt.kernel = ir_func_new(l->b, kernel_name(l, o), ir_type(IR_VOID));
    attempt.kernel->is_kernel = true;
    openmp_of(l)->needs_exact = false;
    if (lower_attempt(l, define_kernel, &attempt) && reaches_only_device_code(l, o, attempt.kernel))
        return attempt.kernel;
    remove_kernel(l->b->module, attempt.kernel);
    return NULL;
}

/* Whether the code uses a static variable of the device. The host has a separate copy that the
 * check cannot synchronise, so such a region has no reference. */
static bool has_own_state(Lower *l, const IrNode *tree)
{
    if (tree->op == IR_VAR && tree->var->kind == IR_VAR_GLOBAL)
        LIST_FOR (each, l->statics)
            if (each->has_host_copy && !strcmp(each->symbol, tree->var->name)) return true;
    LIST_FOR (kid, tree->kids)
        if (has_own_state(l, *kid)) return true;
    return false;
}

static void analyse_callees(Lower *l, Offload *o, Attempt attempt, IrFunc *kernel, bool is_exact)
{
    bool calls_other_files = false, has_state = has_own_state(l, kernel->body);
    Functions reached = import_reached(l, kernel);
    LIST_FOR (function, reached) {
        const IrNode *body = (*function)->ir->body;
        calls_other_files |=
            !body || (*function)->is_weak ||
            device_features(l, (*function)->llvm) & (HAS_CONSTRUCT | SEES_GEOMETRY);
        has_state |= body && has_own_state(l, body);
    }
    if (has_state || o->needs_threads || o->features & (CALLS_CONSTRUCT | USES_VTABLE))
        o->flags |= TROIKA_NO_REFERENCE;

    /* Only the linker will know whether functions of other files ask for their thread, so the exact
     * form is kept too. */
    const IrFunc *exact = calls_other_files && !is_exact && o->features & HAS_CONSTRUCT
                              ? try_kernel(l, attempt, true)
                              : NULL;
    if (exact) o->exact_kernel = exact->name;
}

static bool is_within(Lower *l, const Offload *o, Place place)
{
    Place first = o->directive->place;
    return !strcmp(place.file, first.file) && place.line >= first.line &&
           place.line <= unit_place_at(l->unit, o->probe->end).line;
}

void offload_lower(Lower *l, Offload *o)
{
    if (o->refusal && o->flags & TROIKA_CORE) return;
    Attempt attempt = {o};
    if (o->refusal) strcpy(l->error.message, o->refusal); // NOLINT: it was copied from there
    openmp_of(l)->needs_exact = false;
    bool is_imported = !o->refusal && lower_attempt(l, import_pattern, &attempt);
    if (!is_imported && !o->refusal && !is_within(l, o, l->b->place))
        error_note(&l->error, "in a function that the region at %s:%d calls",
                   o->directive->place.file, o->directive->place.line);
    IrFunc *kernel = is_imported ? try_kernel(l, attempt, false) : NULL;
    bool is_exact = !kernel && openmp_of(l)->needs_exact;
    if (is_exact) kernel = try_kernel(l, attempt, true);
    if (!kernel && !(o->flags & TROIKA_CORE)) longjmp(*l->on_failure, 1);
    if (!kernel) {
        o->refusal = arena_strdup(l->arena, l->error.message);
        return;
    }
    o->kernel = kernel->name;
    if (o->flags & TROIKA_CORE) return;
    o->needs_threads = is_exact || o->features & HAS_TASK;
    analyse_callees(l, o, attempt, kernel, is_exact);
}
