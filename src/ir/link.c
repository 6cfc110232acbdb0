/* Copies each function that the kernel reaches. Then each global becomes a parameter of the
 * functions that use it, and of all their callers. */
#include "ir/link.h"

#include "ir/build.h"
#include "ir/names.h"

#include <string.h>

typedef struct Linked Linked;

typedef struct CallSite {
    IrNode *call;
    Linked *callee;
} CallSite;

typedef struct Source {
    const IrModule *module;
    IrVar **copies; /* by id */
} Source;

struct Linked {
    const IrFunc *original;
    Source source;
    IrFunc *copy;
    Strings globals; /* the globals that the added parameters stand for */
    LIST(CallSite) calls;
};

typedef struct Linker {
    Arena *scratch;
    IrBuilder b;
    const IrBinder *binder;
    LIST(Source) sources;
    LIST(Linked *) funcs;
    IrNames func_names;
    Error *err;
} Linker;

static IrVar *global_parameter(Linker *l, Linked *func, const char *name, const IrVar *like)
{
    int first = func->original->params.count;
    for (int i = 0; i < func->globals.count; i++)
        if (strcmp(func->globals.at[i], name) == 0) return func->copy->params.at[first + i];
    const char *source_name = arena_strndup(l->scratch, like->name, strcspn(like->name, "@"));
    IrVar *param = ir_var_new(&l->b, source_name, IR_VAR_FIXED, like->type);
    LIST_PUSH(l->scratch, func->globals, name);
    LIST_PUSH(l->b.module->arena, func->copy->params, param);
    return param;
}

static IrVar *copy_of(Linker *l, Linked *func, const IrVar *var)
{
    IrVar **var_copy = &func->source.copies[var->id];
    if (*var_copy) return *var_copy;
    *var_copy = arena_copy(l->b.module->arena, var, sizeof *var);
    (*var_copy)->id = l->b.module->var_count++;
    if (var->kind == IR_VAR_TABLE) LIST_PUSH(l->b.module->arena, l->b.module->symbols, *var_copy);
    return *var_copy;
}

static IrVar *bound_global(Linker *l, Linked *func, const IrNode *use)
{
    Place place = use->place.file ? use->place : func->original->place;
    const char *name =
        l->binder->global(l->binder->context, func->source.module, use->var->name, place, l->err);
    return name ? global_parameter(l, func, name, use->var) : NULL;
}

static Source source_of(Linker *l, const IrModule *module)
{
    LIST_FOR (known, l->sources)
        if (known->module == module) return *known;
    l->b.module->float_rules.contract &= module->float_rules.contract;
    l->b.module->float_rules.reassociate &= module->float_rules.reassociate;
    l->b.module->float_rules.approximate &= module->float_rules.approximate;
    Source source = {module, NEW_ARRAY(l->scratch, IrVar *, module->var_count)};
    LIST_PUSH(l->scratch, l->sources, source);
    return source;
}

static const char *unused_name(Linker *l, const char *wanted)
{
    const char *name = wanted;
    for (int n = 2; *ir_name_slot(&l->func_names, name); n++)
        name = arena_printf(l->scratch, "%s.%d", wanted, n);
    *ir_name_slot(&l->func_names, name) = l;
    return name;
}

/* Adds a function to the linked module, once. Its body is copied later, when link_all reaches it in
 * the list. */
static Linked *reach(Linker *l, IrDefinition definition)
{
    const IrFunc *original = definition.func;
    LIST_FOR (known, l->funcs)
        if ((*known)->original == original) return *known;
    Linked *func = NEW(l->scratch, Linked);
    l->b.place = original->place;
    *func = (Linked){original, source_of(l, definition.module),
                     ir_func_new(&l->b, unused_name(l, original->name), original->result)};
    func->copy->is_kernel = original->is_kernel;
    LIST_FOR (param, original->params)
        LIST_PUSH(l->b.module->arena, func->copy->params, copy_of(l, func, *param));
    LIST_PUSH(l->scratch, l->funcs, func);
    return func;
}

static int own_param_count(const IrFunc *func)
{
    int count = func->params.count;
    while (count && !strncmp(func->params.at[count - 1]->name, IR_CONTEXT, strlen(IR_CONTEXT)))
        count--;
    return count;
}

/* LLVM's integers have no sign, so two files may give one parameter different ones. */
static bool same_but_for_sign(IrType a, IrType b)
{
    return ir_same_type(a, b) || (ir_is_integer(a) && ir_is_integer(b) && a.lanes == b.lanes &&
                                  ir_size_bytes(a) == ir_size_bytes(b));
}

static bool same_signature(const IrFunc *a, const IrFunc *b)
{
    int count = own_param_count(a);
    if (a->is_kernel != b->is_kernel || count != own_param_count(b)) return false;
    for (int i = 0; i < count; i++)
        if (!same_but_for_sign(a->params.at[i]->type, b->params.at[i]->type)) return false;
    return same_but_for_sign(a->result, b->result);
}

/* Makes the arguments of a call to `declared` fit the parameters of `defined`, in their signs and
 * in the order of those of IR_CONTEXT. */
static void adapt_arguments(Linker *l, IrNode *call, const IrFunc *declared, const IrFunc *defined)
{
    int first = own_param_count(declared);
    IrNodes given = call->kids;
    call->kids = (IrNodes){0};
    l->b.place = call->place;
    for (int i = 0; i < first; i++)
        ir_append(&l->b, call, ir_cast(&l->b, defined->params.at[i]->type, given.at[i]));
    for (int i = first; i < defined->params.count; i++) {
        IrNode *value = ir_i64(&l->b, 0);
        for (int k = first; k < declared->params.count; k++)
            if (!strcmp(declared->params.at[k]->name, defined->params.at[i]->name))
                value = given.at[k];
        ir_append(&l->b, call, value);
    }
}

static Linked *resolve(Linker *l, const IrNode *call, const IrModule *caller)
{
    const IrFunc *wanted = call->callee;
    IrDefinition bound =
        l->binder->function(l->binder->context, caller, wanted, call->place, l->err);
    const IrFunc *found = bound.func;
    if (!found) return NULL;
    if (same_signature(wanted, found)) return reach(l, bound);
    error_at(l->err, call->place,
             "'%s' is declared here with other types than it is defined with; make them agree",
             wanted->name);
    if (found->place.file)
        error_note(l->err, "it is defined at %s:%d", found->place.file, found->place.line);
    return NULL;
}

/* After each call in the block whose result has the other sign, converts that result. */
static void adapt_results(Linker *l, IrNode *block)
{
    IrNodes statements = block->kids;
    bool is_changed = false;
    for (int i = 0; i < statements.count; i++) {
        IrNode *call = statements.at[i];
        IrVar *wanted = call->op == IR_CALL ? call->var : NULL;
        if (is_changed) ir_append(&l->b, block, call);
        if (!wanted || ir_same_type(wanted->type, call->callee->result)) continue;
        if (!is_changed) block->kids = (IrNodes){statements.at, i + 1, i + 1};
        is_changed = true;
        l->b.place = call->place;
        call->var = ir_var_new(&l->b, wanted->name, IR_VAR_FIXED, call->callee->result);
        ir_append(&l->b, block,
                  ir_statement(&l->b, IR_LET, wanted,
                               ir_cast(&l->b, wanted->type, ir_use(&l->b, call->var))));
    }
}

static IrNode *copy_tree(Linker *l, Linked *func, const IrNode *tree)
{
    Arena *arena = l->b.module->arena;
    IrNode *copy = arena_copy(arena, tree, sizeof *tree);
    if (tree->var) {
        copy->var = tree->var->kind == IR_VAR_GLOBAL ? bound_global(l, func, tree)
                                                     : copy_of(l, func, tree->var);
        if (!copy->var) return NULL;
    }
    copy->kids.at = NEW_ARRAY(arena, IrNode *, tree->kids.count);
    copy->kids.capacity = tree->kids.count;
    for (int i = 0; i < tree->kids.count; i++) {
        copy->kids.at[i] = copy_tree(l, func, ir_kid(tree, i));
        if (!copy->kids.at[i]) return NULL;
    }
    if (tree->op == IR_BLOCK) {
        adapt_results(l, copy);
    } else if (tree->op == IR_FOR) {
        copy->reductions = (IrReductions){0};
        LIST_FOR (r, tree->reductions)
            LIST_PUSH(arena, copy->reductions, {copy_of(l, func, r->var), r->combine});
    } else if (tree->op == IR_CALL || tree->op == IR_LAUNCH) {
        Linked *callee = resolve(l, tree, func->source.module);
        if (!callee) return NULL;
        if (tree->op == IR_CALL) adapt_arguments(l, copy, tree->callee, callee->original);
        copy->callee = callee->copy;
        LIST_PUSH(l->scratch, func->calls, {copy, callee});
    }
    return copy;
}

/* Adds the arguments that a call still lacks. Returns whether there were any. */
static bool pass_globals(Linker *l, Linked *caller, const CallSite *site)
{
    const Linked *callee = site->callee;
    int first = callee->original->params.count;
    int passed = site->call->kids.count - first - (site->call->op == IR_LAUNCH ? 2 : 0);
    l->b.place = site->call->place;
    for (int i = passed; i < callee->globals.count; i++) {
        const IrVar *param = callee->copy->params.at[first + i];
        IrVar *own = global_parameter(l, caller, callee->globals.at[i], param);
        ir_append(&l->b, site->call, ir_cast(&l->b, param->type, ir_use(&l->b, own)));
    }
    return passed < callee->globals.count;
}

static bool link_all(Linker *l, IrDefinition kernel, Strings *globals)
{
    const Linked *root = reach(l, kernel);
    for (int i = 0; i < l->funcs.count; i++) {
        Linked *func = l->funcs.at[i];
        func->copy->body = copy_tree(l, func, func->original->body);
        if (!func->copy->body) return false;
    }
    for (bool changed = true; changed;) {
        changed = false;
        LIST_FOR (func, l->funcs)
            LIST_FOR (site, (*func)->calls) changed |= pass_globals(l, *func, site);
    }
    LIST_FOR (name, root->globals) LIST_PUSH(l->b.module->arena, *globals, *name);
    return true;
}

IrModule *ir_link_bound(Arena *arena, const IrBinder *binder, IrDefinition kernel, Strings *globals,
                        Error *err)
{
    Arena *scratch = arena_new();
    Linker l = {.scratch = scratch,
                .b = {.module = ir_module_new(arena)},
                .binder = binder,
                .func_names = {scratch},
                .err = err};
    l.b.module->float_rules = kernel.module->float_rules;
    bool ok = link_all(&l, kernel, globals);
    arena_free(scratch);
    return ok ? l.b.module : NULL;
}

/* ---- Binding by name ---- */

const IrFunc *ir_defined_in(const IrModule *module, const char *name)
{
    LIST_FOR (func, module->funcs)
        if ((*func)->body && strcmp((*func)->name, name) == 0) return *func;
    return NULL;
}

IrDefinition ir_refuse_undefined(const IrFunc *callee, Place place, Error *err)
{
    error_at(err, place,
             "'%s' is called on the device, but no file of the program has device code for it; "
             "put its definition under '#pragma omp declare target' and build that file with "
             "troika, or in CUDA mark it __device__ and build all files with -rdc=true",
             callee->name);
    return (IrDefinition){0};
}

typedef struct Modules {
    IrModule *const *at;
    int count;
} Modules;

static IrDefinition function_named(void *context, const IrModule *caller, const IrFunc *callee,
                                   Place place, Error *err)
{
    const Modules *modules = context;
    if (callee->body) return (IrDefinition){caller, callee};
    for (int i = -1; i < modules->count; i++) {
        const IrModule *module = i < 0 ? caller : modules->at[i];
        const IrFunc *found = ir_defined_in(module, callee->name);
        if (found && found->is_exported) return (IrDefinition){module, found};
    }
    return ir_refuse_undefined(callee, place, err);
}

static const char *global_named(void *context, const IrModule *user, const char *name, Place place,
                                Error *err)
{
    return name;
}

IrModule *ir_link(Arena *arena, IrModule *const *modules, int module_count, const IrFunc *kernel,
                  Strings *globals, Error *err)
{
    IrBinder by_name = {function_named, global_named, &(Modules){modules, module_count}};
    return ir_link_bound(arena, &by_name, (IrDefinition){modules[0], kernel}, globals, err);
}
