/* Copies each function that is reached, and then hands the globals down through the calls. */
#include "ir/link.h"

#include "ir/build.h"
#include "ir/names.h"

#include <string.h>

typedef struct Linked Linked;

typedef struct CallSite {
    IrNode *call;
    Linked *callee;
} CallSite;

struct Linked {
    const IrFunc *original;
    int module;
    IrFunc *copy;
    Strings globals; /* what the parameters after the original ones stand for */
    LIST(CallSite) calls;
};

typedef struct Linker {
    Arena *scratch;
    IrBuilder b;
    IrModule *const *modules;
    int module_count;
    IrVar ***twins; /* by module and id */
    LIST(Linked *) funcs;
    IrNames func_names;
    Error *err;
} Linker;

static IrVar *global_parameter(Linker *l, Linked *func, const char *name, IrType type)
{
    int first = func->original->params.count;
    for (int i = 0; i < func->globals.count; i++)
        if (strcmp(func->globals.at[i], name) == 0) return func->copy->params.at[first + i];
    const char *source_name = arena_strndup(l->scratch, name, strcspn(name, "@"));
    IrVar *param = ir_var_new(&l->b, source_name, IR_VAR_FIXED, type);
    LIST_PUSH(l->scratch, func->globals, name);
    LIST_PUSH(l->b.module->arena, func->copy->params, param);
    return param;
}

static IrVar *twin_of(Linker *l, Linked *func, const IrVar *var)
{
    if (var->kind == IR_VAR_GLOBAL) return global_parameter(l, func, var->name, var->type);
    IrVar **twin = &l->twins[func->module][var->id];
    if (*twin) return *twin;
    *twin = arena_copy(l->b.module->arena, var, sizeof *var);
    (*twin)->id = l->b.module->var_count++;
    if (var->kind == IR_VAR_TABLE) LIST_PUSH(l->b.module->arena, l->b.module->symbols, *twin);
    return *twin;
}

static const char *unused_name(Linker *l, const char *wanted)
{
    const char *name = wanted;
    for (int n = 2; *ir_name_slot(&l->func_names, name); n++)
        name = arena_printf(l->scratch, "%s.%d", wanted, n);
    *ir_name_slot(&l->func_names, name) = l;
    return name;
}

/* The function's body is copied later, when its turn in the list comes. */
static Linked *reach(Linker *l, const IrFunc *original, int module)
{
    LIST_FOR (known, l->funcs)
        if ((*known)->original == original) return *known;
    if (!l->twins[module])
        l->twins[module] = NEW_ARRAY(l->scratch, IrVar *, l->modules[module]->var_count);
    l->b.module->float_rules.contract &= l->modules[module]->float_rules.contract;
    l->b.module->float_rules.reassociate &= l->modules[module]->float_rules.reassociate;
    l->b.module->float_rules.approximate &= l->modules[module]->float_rules.approximate;

    Linked *func = NEW(l->scratch, Linked);
    l->b.place = original->place;
    *func = (Linked){original, module,
                     ir_func_new(&l->b, unused_name(l, original->name), original->result)};
    func->copy->is_kernel = original->is_kernel;
    LIST_FOR (param, original->params)
        LIST_PUSH(l->b.module->arena, func->copy->params, twin_of(l, func, *param));
    LIST_PUSH(l->scratch, l->funcs, func);
    return func;
}

static const IrFunc *exported_from(const IrModule *module, const char *name)
{
    LIST_FOR (func, module->funcs)
        if ((*func)->is_exported && (*func)->body && strcmp((*func)->name, name) == 0) return *func;
    return NULL;
}

static bool same_signature(const IrFunc *a, const IrFunc *b)
{
    if (a->is_kernel != b->is_kernel || a->params.count != b->params.count) return false;
    for (int i = 0; i < a->params.count; i++)
        if (!ir_same_type(a->params.at[i]->type, b->params.at[i]->type)) return false;
    return ir_same_type(a->result, b->result);
}

static Linked *resolve(Linker *l, const IrNode *call, int module)
{
    const IrFunc *wanted = call->callee;
    const IrFunc *found = wanted->body ? wanted : exported_from(l->modules[module], wanted->name);
    for (int i = 0; !found && i < l->module_count; i++) {
        found = exported_from(l->modules[i], wanted->name);
        module = i;
    }
    if (found && same_signature(wanted, found)) return reach(l, found, module);
    if (!found) {
        error_at(l->err, call->place,
                 "'%s' is called on the device, but no file of the program has device code for it; "
                 "put its definition under '#pragma omp declare target' and build that file with "
                 "troika, or in CUDA mark it __device__ and build all files with -rdc=true",
                 wanted->name);
        return NULL;
    }
    error_at(l->err, call->place,
             "'%s' is declared here with other types than it is defined with; make them agree",
             wanted->name);
    if (found->place.file)
        error_note(l->err, "it is defined at %s:%d", found->place.file, found->place.line);
    return NULL;
}

static IrNode *copy_tree(Linker *l, Linked *func, const IrNode *tree)
{
    Arena *arena = l->b.module->arena;
    IrNode *copy = arena_copy(arena, tree, sizeof *tree);
    if (tree->var) copy->var = twin_of(l, func, tree->var);
    copy->kids.at = NEW_ARRAY(arena, IrNode *, tree->kids.count);
    copy->kids.capacity = tree->kids.count;
    for (int i = 0; i < tree->kids.count; i++) {
        copy->kids.at[i] = copy_tree(l, func, ir_kid(tree, i));
        if (!copy->kids.at[i]) return NULL;
    }
    if (tree->op == IR_FOR) {
        copy->reductions = (IrReductions){0};
        LIST_FOR (r, tree->reductions)
            LIST_PUSH(arena, copy->reductions, {twin_of(l, func, r->var), r->combine});
    } else if (tree->op == IR_CALL || tree->op == IR_LAUNCH) {
        Linked *callee = resolve(l, tree, func->module);
        if (!callee) return NULL;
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
        IrType type = callee->copy->params.at[first + i]->type;
        IrVar *own = global_parameter(l, caller, callee->globals.at[i], type);
        ir_append(&l->b, site->call, ir_cast(&l->b, type, ir_use(&l->b, own)));
    }
    return passed < callee->globals.count;
}

static bool link_all(Linker *l, const IrFunc *kernel, Strings *globals)
{
    const Linked *root = reach(l, kernel, 0);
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

IrModule *ir_link(Arena *arena, IrModule *const *modules, int module_count, const IrFunc *kernel,
                  Strings *globals, Error *err)
{
    Arena *scratch = arena_new();
    Linker l = {.scratch = scratch,
                .b = {.module = ir_module_new(arena)},
                .modules = modules,
                .module_count = module_count,
                .twins = NEW_ARRAY(scratch, IrVar **, module_count),
                .func_names = {scratch},
                .err = err};
    l.b.module->float_rules = modules[0]->float_rules;
    bool ok = link_all(&l, kernel, globals);
    arena_free(scratch);
    return ok ? l.b.module : NULL;
}
