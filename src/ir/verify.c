/* Walks each function once, checking shapes and scopes here and types in typecheck.c. */
#include "ir/verify.h"

#include "base/text.h"
#include "ir/text.h"
#include "ir/tree.h"

#include <stdlib.h>
#include <string.h>

typedef struct VarState {
    const IrVar *var; /* NULL until it is declared */
    bool in_scope;
    int concurrent_depth; /* how many concurrent loops were around its declaration */
} VarState;

typedef struct Verifier {
    Arena *arena;
    const IrModule *module;
    const IrFunc *func;
    Error *err;
    VarState *vars; /* by id */
    LIST(VarState *) scope;
    LIST(const IrNode *) concurrent; /* the enclosing loops whose iterations may run at once */
    LIST(const IrNode *) seen;
    int depth;
} Verifier;

/* The kind of variable that goes with an operation, where it is always the same. */
static const struct {
    bool takes_var, needs_var;
    IrVarKind kind;
} var_rules[IR_OP_COUNT] = {
    [IR_VAR] = {true, true},
    [IR_BLOCK] = {true, false, IR_VAR_LABEL},
    [IR_LET] = {true, true, IR_VAR_FIXED},
    [IR_DECLARE] = {true, true, IR_VAR_MUTABLE},
    [IR_SET] = {true, true, IR_VAR_MUTABLE},
    [IR_ARRAY] = {true, true, IR_VAR_ARRAY},
    [IR_ATOMIC] = {true, true, IR_VAR_FIXED},
    [IR_FOR] = {true, true, IR_VAR_FIXED},
    [IR_EXIT] = {true, true, IR_VAR_LABEL},
    [IR_CALL] = {true, false, IR_VAR_FIXED},
    [IR_BARRIER] = {true, false, IR_VAR_FIXED},
};

__attribute__((format(printf, 3, 4))) static bool invalid(Verifier *v, Place place,
                                                          const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *cause = arena_vprintf(v->arena, format, args);
    va_end(args);
    if (!v->func) return error_at(v->err, place, "invalid IR: %s", cause);
    return error_at(v->err, place, "invalid IR in '%s': %s", v->func->name, cause);
}

static bool is_well_formed(const IrVar *var)
{
    if (var->kind == IR_VAR_LABEL) return true;
    if (!ir_is_value_type(var->type)) return false;
    if (var->align_bytes < 0 || (var->align_bytes & (var->align_bytes - 1))) return false;
    if (var->kind == IR_VAR_FIXED || var->kind == IR_VAR_MUTABLE) return true;
    if (var->kind == IR_VAR_GLOBAL) return var->type.scalar == IR_PTR;
    return var->type.scalar == IR_PTR && ir_is_value_type(var->element) && var->element.lanes == 1;
}

static bool declare(Verifier *v, const IrVar *var, Place place)
{
    if (var->id < 0 || var->id >= v->module->var_count)
        return invalid(v, place, "'%s' belongs to another module", var->name);
    VarState *state = &v->vars[var->id];
    if (state->var) return invalid(v, place, "'%s' is declared twice, or shares its id", var->name);
    if (!is_well_formed(var))
        return invalid(v, place, "the type or alignment of '%s' does not suit it", var->name);
    *state = (VarState){var, true, v->concurrent.count};
    LIST_PUSH(v->arena, v->scope, state);
    return true;
}

static void close_scope(Verifier *v, int outer_count)
{
    while (v->scope.count > outer_count) v->scope.at[--v->scope.count]->in_scope = false;
}

static const VarState *visible(Verifier *v, const IrVar *var, Place place)
{
    const VarState *state =
        var->id >= 0 && var->id < v->module->var_count ? &v->vars[var->id] : NULL;
    if (state && state->var == var && state->in_scope) return state;
    invalid(v, place, "'%s' is used outside its scope", var->name);
    return NULL;
}

static const IrReduction *reduction_of(const IrNode *loop, const IrVar *var)
{
    LIST_FOR (r, loop->reductions)
        if (r->var == var) return r;
    return NULL;
}

static bool check_settable(Verifier *v, const IrVar *var, Place place)
{
    const VarState *state = visible(v, var, place);
    if (!state) return false;
    for (int i = state->concurrent_depth; i < v->concurrent.count; i++)
        if (!reduction_of(v->concurrent.at[i], var))
            return invalid(v, place,
                           "'%s' is set in the concurrent loop over '%s', which neither "
                           "declares nor reduces it",
                           var->name, v->concurrent.at[i]->var->name);
    return true;
}

static bool check_reductions(Verifier *v, const IrNode *loop)
{
    LIST_FOR (r, loop->reductions) {
        bool on_bits = r->combine >= IR_COMBINE_AND && r->combine <= IR_COMBINE_XOR;
        if (r->var->kind != IR_VAR_MUTABLE || r->combine >= IR_COMBINE_COUNT ||
            r->var->type.scalar == IR_PTR || (on_bits && ir_is_float(r->var->type)) ||
            reduction_of(loop, r->var) != r)
            return invalid(v, loop->place, "'%s' cannot be reduced this way", r->var->name);
        if (!check_settable(v, r->var, loop->place)) return false;
    }
    return true;
}

static bool check_leaving(Verifier *v, const IrNode *s, int target_depth)
{
    if (target_depth == v->concurrent.count) return true;
    return invalid(v, s->place, "this %s leaves the concurrent loop over '%s'", ir_ops[s->op].name,
                   v->concurrent.at[v->concurrent.count - 1]->var->name);
}

static bool check_callee(Verifier *v, const IrNode *call)
{
    LIST_FOR (func, v->module->funcs)
        if (*func == call->callee) return true;
    return invalid(v, call->place, "the function that is called is not in the module");
}

/* Checks what the node refers to, other than its kids. */
static bool check_references(Verifier *v, const IrNode *node)
{
    const VarState *label;
    switch (node->op) {
    case IR_VAR: return visible(v, node->var, node->place);
    case IR_SET: return check_settable(v, node->var, node->place);
    case IR_FOR: return check_reductions(v, node);
    case IR_RETURN: return check_leaving(v, node, 0);
    case IR_CALL:
    case IR_LAUNCH: return check_callee(v, node);
    case IR_EXIT:
        label = visible(v, node->var, node->place);
        return label && check_leaving(v, node, label->concurrent_depth);
    default: return true;
    }
}

static bool is_plain_block(const IrNode *node)
{
    return node->op == IR_BLOCK && !node->var;
}

static bool check_shape(Verifier *v, const IrNode *node)
{
    if (node->op >= IR_OP_COUNT) return invalid(v, node->place, "there is no such operation");
    const char *name = ir_ops[node->op].name;
    if (ir_ops[node->op].kid_count >= 0 && ir_ops[node->op].kid_count != node->kids.count)
        return invalid(v, node->place, "this %s has %d kids", name, node->kids.count);
    if (node->var ? !var_rules[node->op].takes_var : var_rules[node->op].needs_var)
        return invalid(v, node->place, "this %s %s a variable", name, node->var ? "has" : "lacks");
    if (node->var && node->op != IR_VAR && node->var->kind != var_rules[node->op].kind)
        return invalid(v, node->place, "'%s' is the wrong kind of variable for this %s",
                       node->var->name, name);

    int first_body = node->op == IR_IF     ? 1
                     : node->op == IR_FOR  ? 2
                     : node->op == IR_LOOP ? 0
                                           : node->kids.count;
    for (int i = 0; i < node->kids.count; i++) {
        const IrNode *kid = ir_kid(node, i);
        if (!kid) return invalid(v, node->place, "this %s lacks a kid", name);
        if (i >= first_body && !is_plain_block(kid))
            return invalid(v, node->place, "the body of this %s is not an unlabelled block", name);
        if (i < first_body && ir_is_statement(kid) != (node->op == IR_BLOCK))
            return invalid(v, kid->place, "this %s cannot stand in a %s", ir_ops[kid->op].name,
                           name);
    }
    return true;
}

static bool check_types(Verifier *v, const IrNode *node)
{
    const char *rule = ir_type_fault(node, v->func);
    if (!rule) return true;
    Text kids = {.arena = v->arena};
    LIST_FOR (kid, node->kids)
        if (!ir_is_statement(*kid))
            text_printf(&kids, "%s%s", kids.length ? ", " : "",
                        ir_print_type(v->arena, (*kid)->type));
    return invalid(v, node->place, "%s(%s): %s", ir_ops[node->op].name, text_string(&kids), rule);
}

static bool check_node(Verifier *v, const IrNode *node);

static bool check_kids(Verifier *v, const IrNode *node, int first, int end)
{
    for (int i = first; i < end; i++)
        if (!check_node(v, ir_kid(node, i))) return false;
    return true;
}

/* Checks the kids. The node's variable is declared after the kids that cannot see it, and before
 * those that can. */
static bool check_inside(Verifier *v, const IrNode *node)
{
    int outer_scope = v->scope.count, outer_loops = v->concurrent.count;
    int kids_before = node->op == IR_BLOCK    ? 0
                      : node->op == IR_ATOMIC ? 1
                      : node->op == IR_FOR    ? 2
                                              : node->kids.count;
    if (!check_kids(v, node, 0, kids_before)) return false;
    if (node->op == IR_FOR && node->role != IR_SEQUENTIAL && node->role != IR_UNROLLED)
        LIST_PUSH(v->arena, v->concurrent, node);
    if (ir_declared(node) && !declare(v, node->var, node->place)) return false;
    if (!check_kids(v, node, kids_before, node->kids.count)) return false;
    if (node->op == IR_BLOCK || node->op == IR_FOR) close_scope(v, outer_scope);
    v->concurrent.count = outer_loops;
    if (node->op == IR_ATOMIC && ir_find(ir_kid(node, 1), IR_LOAD))
        return invalid(v, node->place, "the new value of an atomic holds a load");
    return true;
}

static bool check_node(Verifier *v, const IrNode *node)
{
    if (++v->depth > IR_MAX_DEPTH) {
        v->err->code = ERROR_TOO_DEEP;
        return error_reword(v->err, node->place,
                            "this is nested more than %d deep; split it into shorter statements",
                            IR_MAX_DEPTH);
    }
    LIST_PUSH(v->arena, v->seen, node);
    bool ok = check_shape(v, node) && check_references(v, node) && check_inside(v, node) &&
              check_types(v, node);
    v->depth--;
    return ok;
}

static bool check_func(Verifier *v, const IrFunc *func)
{
    int outer_scope = v->scope.count;
    v->func = func;
    if (func->result.scalar != IR_VOID && (func->is_kernel || !ir_is_value_type(func->result)))
        return invalid(v, func->place, "it cannot return this type");
    LIST_FOR (param, func->params) {
        if ((*param)->kind != IR_VAR_FIXED || (func->is_kernel && (*param)->type.lanes != 1))
            return invalid(v, func->place, "'%s' cannot be its parameter", (*param)->name);
        if (!declare(v, *param, func->place)) return false;
    }
    if (func->body ? !is_plain_block(func->body) : func->is_kernel)
        return invalid(v, func->place, "its body is not an unlabelled block");
    if (func->body && !check_node(v, func->body)) return false;
    close_scope(v, outer_scope);
    v->func = NULL;
    return true;
}

static int by_address(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)*(const IrNode *const *)a;
    uintptr_t second = (uintptr_t)*(const IrNode *const *)b;
    return (first > second) - (first < second);
}

static bool check_single_parents(Verifier *v)
{
    const IrNode **nodes = v->seen.at;
    if (nodes) qsort((void *)nodes, (size_t)v->seen.count, sizeof(const IrNode *), by_address);
    for (int i = 1; nodes && i < v->seen.count; i++)
        if (nodes[i] == nodes[i - 1])
            return invalid(v, nodes[i]->place, "'%s' has two parents",
                           ir_print_node(v->arena, nodes[i]));
    return true;
}

static bool check_module(Verifier *v)
{
    LIST_FOR (symbol, v->module->symbols) {
        if ((*symbol)->kind != IR_VAR_TABLE && (*symbol)->kind != IR_VAR_GLOBAL)
            return invalid(v, (Place){0}, "'%s' is neither a table nor a global", (*symbol)->name);
        if (!declare(v, *symbol, (Place){0})) return false;
    }
    LIST_FOR (func, v->module->funcs)
        if (!check_func(v, *func)) return false;
    return check_single_parents(v);
}

bool ir_verify(const IrModule *module, Error *err)
{
    Verifier v = {.arena = arena_new(), .module = module, .err = err};
    v.vars = NEW_ARRAY(v.arena, VarState, module->var_count);
    bool ok = check_module(&v);
    arena_free(v.arena);
    return ok;
}

bool ir_blame_maker(const char *maker, Error *err)
{
    return err->code != ERROR_TOO_DEEP &&
           error_note(err,
                      "this is a fault in troika, not in your program, and in %s; please report it",
                      maker);
}
