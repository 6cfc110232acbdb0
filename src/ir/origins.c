/* An inclusion-based analysis, like Andersen's without the memory. One walk over the code lists the
 * assignments of pointers. Origins then flow along those until no set grows. */
#include "ir/origins.h"

/* `target` includes the origins of `value`, or else those in `returned`. */
typedef struct Flow {
    IrOrigins *target;
    const IrNode *value;
    const IrOrigins *returned;
} Flow;

struct IrPointsTo {
    Arena *arena;
    int var_count;
    IrOrigins **of_var; /* by id; NULL until the variable is given a value */

    /* A root is in the set that `join` is adding to if its stamp, by id, is the current one. */
    uint64_t *stamps, stamp;
};

typedef struct Collector {
    IrPointsTo *analysis;
    const IrModule *module;
    IrOrigins *returned; /* by function; NULL if calls are not followed */
    LIST(Flow) flows;
} Collector;

/* ---- Sets ---- */

static int size_of(const IrOrigins *origins)
{
    return origins->roots.count + origins->null + origins->constant + origins->unknown;
}

static void join(IrPointsTo *analysis, IrOrigins *target, IrOrigins more)
{
    target->null |= more.null;
    target->constant |= more.constant;
    target->unknown |= more.unknown;
    analysis->stamp++;
    LIST_FOR (root, target->roots) analysis->stamps[(*root)->id] = analysis->stamp;
    LIST_FOR (root, more.roots)
        if (analysis->stamps[(*root)->id] != analysis->stamp)
            LIST_PUSH(analysis->arena, target->roots, *root);
}

/* ---- Expressions ---- */

IrOrigins ir_origins_of_var(const IrPointsTo *analysis, const IrVar *var)
{
    if (var->type.scalar != IR_PTR || var->id >= analysis->var_count)
        return (IrOrigins){.unknown = true};
    return analysis->of_var[var->id] ? *analysis->of_var[var->id] : (IrOrigins){0};
}

static void join_expression(IrPointsTo *analysis, IrOrigins *target, const IrNode *pointer)
{
    const IrNode *base = ir_pointer_base(pointer);
    if (base->op == IR_CONST) {
        *(base->value.u ? &target->constant : &target->null) = true;
    } else if (base->type.scalar != IR_PTR || base->op == IR_LOAD) {
        target->unknown = true;
    } else if (base->op == IR_VAR) {
        join(analysis, target, ir_origins_of_var(analysis, base->var));
    } else {
        int first_value = base->op == IR_SELECT ? 1 : 0;
        for (int i = first_value; i < base->kids.count; i++)
            join_expression(analysis, target, ir_kid(base, i));
    }
}

IrOrigins ir_origins_of(IrPointsTo *analysis, const IrNode *pointer)
{
    if (pointer->type.scalar != IR_PTR) return (IrOrigins){.unknown = true};

    /* Nearly all addresses are counted from one variable, whose set need not be copied. */
    const IrNode *base = ir_pointer_base(pointer);
    if (base->op == IR_VAR) return ir_origins_of_var(analysis, base->var);
    IrOrigins origins = {0};
    join_expression(analysis, &origins, base);
    return origins;
}

const IrNode *ir_escaping_pointer(const IrNode *node)
{
    const IrNode *value = NULL;
    if (node->op == IR_STORE || node->op == IR_ATOMIC) value = ir_kid(node, 1);
    bool converts = node->op == IR_CAST || node->op == IR_BITCAST;
    if (converts && node->type.scalar != IR_PTR && node->type.scalar != IR_BOOL)
        value = ir_kid(node, 0);
    return value && value->type.scalar == IR_PTR ? value : NULL;
}

/* ---- Statements ---- */

static IrOrigins *set_of(Collector *c, const IrVar *var)
{
    IrOrigins **set = &c->analysis->of_var[var->id];
    if (!*set) *set = NEW(c->analysis->arena, IrOrigins);
    return *set;
}

static IrOrigins *returned_by(const Collector *c, const IrFunc *func)
{
    int position = 0;
    while (c->module->funcs.at[position] != func) position++;
    return &c->returned[position];
}

static void add_root(Collector *c, IrVar *root)
{
    if (root->type.scalar != IR_PTR) return;
    IrOrigins *set = set_of(c, root);
    LIST_PUSH(c->analysis->arena, set->roots, root);
}

static void add_assignment(Collector *c, const IrVar *var, const IrNode *value)
{
    if (var->type.scalar == IR_PTR)
        LIST_PUSH(c->analysis->arena, c->flows, {set_of(c, var), value});
}

static void collect(Collector *c, const IrFunc *func, const IrNode *s)
{
    Arena *arena = c->analysis->arena;
    bool sets_pointer = s->var && s->var->type.scalar == IR_PTR;
    if (s->op == IR_ARRAY) {
        add_root(c, s->var);
    } else if (s->op == IR_CALL && c->returned) {
        for (int i = 0; i < s->kids.count; i++)
            add_assignment(c, s->callee->params.at[i], ir_kid(s, i));
        if (sets_pointer)
            LIST_PUSH(arena, c->flows, {set_of(c, s->var), .returned = returned_by(c, s->callee)});
    } else if (s->op == IR_RETURN && c->returned && func->result.scalar == IR_PTR) {
        LIST_PUSH(arena, c->flows, {returned_by(c, func), ir_kid(s, 0)});
    } else if (sets_pointer && (s->op == IR_CALL || s->op == IR_ATOMIC)) {
        set_of(c, s->var)->unknown = true;
    } else if (sets_pointer && s->kids.count) {
        add_assignment(c, s->var, ir_kid(s, 0));
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) collect(c, func, *kid);
}

static Collector start(Arena *arena, const IrModule *module, const IrFunc *entry)
{
    Collector c = {NEW(arena, IrPointsTo), module};
    *c.analysis =
        (IrPointsTo){arena, module->var_count, NEW_ARRAY(arena, IrOrigins *, module->var_count),
                     NEW_ARRAY(arena, uint64_t, module->var_count)};
    LIST_FOR (symbol, module->symbols) add_root(&c, *symbol);
    LIST_FOR (param, entry->params) add_root(&c, *param);
    return c;
}

static IrPointsTo *solve(const Collector *c)
{
    for (bool grew = true; grew;) {
        grew = false;
        LIST_FOR (flow, c->flows) {
            int size = size_of(flow->target);
            if (flow->value)
                join_expression(c->analysis, flow->target, flow->value);
            else
                join(c->analysis, flow->target, *flow->returned);
            grew |= size_of(flow->target) != size;
        }
    }
    return c->analysis;
}

IrPointsTo *ir_points_to_in(Arena *arena, const IrModule *module, const IrFunc *func)
{
    Collector c = start(arena, module, func);
    collect(&c, func, func->body);
    return solve(&c);
}

IrPointsTo *ir_points_to_across_calls(Arena *arena, const IrModule *linked)
{
    Collector c = start(arena, linked, linked->funcs.at[0]);
    c.returned = NEW_ARRAY(arena, IrOrigins, linked->funcs.count);
    LIST_FOR (func, linked->funcs) collect(&c, *func, (*func)->body);
    return solve(&c);
}
