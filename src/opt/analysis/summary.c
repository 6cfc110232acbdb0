/* Each variable gets a set of marks: the parameters that it may point into, and whether its value
 * depends on the order in which workers meet at an atomic. Marks flow along assignments, calls,
 * memory and conditions, without regard to position, until nothing changes. */
#include "opt/analysis/summary.h"

#include "ir/math.h"
#include "ir/tree.h"

#include <string.h>

typedef uint64_t Marks;

enum { PARAM_MARKS = 61 }; /* later parameters share the last of these */
static const Marks in_array = 1ULL << 61, anywhere = 1ULL << 62, unordered = 1ULL << 63;

typedef struct Summariser {
    const IrModule *module;
    KernelSummary summary;
    Marks *vars, *results, *callers; /* the last two by function */
    Marks read, written, unordered_memory;
    Marks updated_by[IR_OP_COUNT]; /* what atomics with each operator work on */
    Marks everywhere;              /* control itself has come to depend on order */
    int function;
    bool changed;
} Summariser;

static void add_marks(Summariser *s, Marks *marks, Marks more)
{
    s->changed |= (more & ~*marks) != 0;
    *marks |= more;
}

static bool may_meet(Marks a, Marks b)
{
    a &= ~unordered;
    b &= ~unordered;
    return (a & b) || (a && b && ((a | b) & anywhere));
}

bool summary_is_approximate(const IrNode *math)
{
    static const char *const exact[] = {
        "sqrt",         "fabs", "floor", "ceil",      "trunc",
        "round",        "rint", "fmin",  "fmax",      "copysign",
        "fma",          "fmod", "ldexp", "nearbyint", "quick.divide_rn",
        "quick.sqrt_rn"};
    for (int i = 0; i < COUNT_OF(exact); i++)
        if (strcmp(math->math->name, exact[i]) == 0) return false;
    return ir_is_float(math->type);
}

static Marks load(Summariser *s, Marks pointer, IrType type)
{
    s->read |= pointer;
    return (pointer & unordered) | (may_meet(pointer, s->unordered_memory) ? unordered : 0) |
           (type.scalar == IR_PTR ? anywhere : 0);
}

static void store(Summariser *s, Marks pointer, Marks value)
{
    s->written |= pointer;
    if ((pointer | value) & unordered) add_marks(s, &s->unordered_memory, pointer);
}

static Marks expression(Summariser *s, const IrNode *e)
{
    Marks marks = e->op == IR_VAR ? s->vars[e->var->id] : 0;
    LIST_FOR (kid, e->kids) marks |= expression(s, *kid);
    s->summary.uses_floats |= ir_is_float(e->type);
    s->summary.observes_geometry |= e->op >= IR_GROUP_ID && e->op <= IR_ITEM_COUNT;
    s->summary.approximates |= e->op == IR_MATH && summary_is_approximate(e);
    if (e->op == IR_LOAD) return load(s, marks, e->type);

    bool is_pointer = e->type.scalar == IR_PTR;
    if ((e->op == IR_CAST || e->op == IR_BITCAST) &&
        is_pointer != (ir_kid(e, 0)->type.scalar == IR_PTR)) {
        s->summary.observes_addresses |= !is_pointer && e->type.scalar != IR_BOOL;
        if (ir_kid(e, 0)->op != IR_CONST) marks |= anywhere;
    }
    return is_pointer ? marks : marks & unordered;
}

static const IrNode *without_casts(const IrNode *e)
{
    while (e->op == IR_CAST) e = ir_kid(e, 0);
    return e;
}

static bool is_use(const IrNode *e, const IrVar *var)
{
    return without_casts(e)->op == IR_VAR && without_casts(e)->var == var;
}

IrNode **summary_term(const IrNode *sum, const IrVar *var)
{
    sum = without_casts(sum);
    if (sum->op != IR_ADD && sum->op != IR_SUB) return NULL;
    if (is_use(ir_kid(sum, 0), var)) return &sum->kids.at[1];
    return sum->op == IR_ADD && is_use(ir_kid(sum, 1), var) ? &sum->kids.at[0] : NULL;
}

/* Updates by one such operator give the same in any order. IR_BLOCK stands for any other. */
static IrOp commuting_operator(const IrNode *atomic)
{
    const IrNode *value = without_casts(ir_kid(atomic, 1));
    if (summary_term(value, atomic->var)) return IR_ADD;
    switch (value->op) {
    case IR_CONST: return IR_CONST;
    case IR_MUL:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_MIN:
    case IR_MAX:
        return is_use(ir_kid(value, 0), atomic->var) || is_use(ir_kid(value, 1), atomic->var)
                   ? value->op
                   : IR_BLOCK;
    default: return IR_BLOCK;
    }
}

static void atomic(Summariser *s, const IrNode *node, Marks control)
{
    Marks pointer = expression(s, ir_kid(node, 0)), *old = &s->vars[node->var->id];
    Marks loaded = load(s, pointer, node->var->type);
    if (!is_use(ir_kid(node, 1), node->var)) {
        Marks outside = *old;
        *old = 0; /* the old value depends on order, but the update as a whole need not */
        Marks value = control | expression(s, ir_kid(node, 1));
        *old = outside;

        IrOp op = commuting_operator(node);
        add_marks(s, &s->updated_by[op], pointer);
        for (IrOp other = 0; other < IR_OP_COUNT; other++)
            if ((other != op || op == IR_BLOCK) && may_meet(pointer, s->updated_by[other]))
                value |= unordered;
        store(s, pointer, value);
        s->summary.reduces_floats |= ir_is_float(node->var->type);
    }
    add_marks(s, old, loaded | unordered);
}

static void call(Summariser *s, const IrNode *node, Marks control)
{
    int callee = 0;
    while (s->module->funcs.at[callee] != node->callee) callee++;
    for (int i = 0; i < node->kids.count; i++)
        add_marks(s, &s->vars[node->callee->params.at[i]->id], expression(s, ir_kid(node, i)));
    add_marks(s, &s->callers[callee], control);
    if (node->var) add_marks(s, &s->vars[node->var->id], s->results[callee]);
}

/* `control` is `unordered` if whether the statement runs depends on order. */
static void statement(Summariser *s, const IrNode *node, Marks control)
{
    control |= s->everywhere;
    if (node->op == IR_ATOMIC || node->op == IR_CALL) {
        (node->op == IR_ATOMIC ? atomic : call)(s, node, control);
        return;
    }
    if (node->op == IR_STORE) {
        for (int i = 1; i < node->kids.count; i++) control |= expression(s, ir_kid(node, i));
        store(s, expression(s, ir_kid(node, 0)), control);
        return;
    }

    Marks value = control;
    LIST_FOR (kid, node->kids) {
        if (ir_is_statement(*kid))
            statement(s, *kid, value & unordered);
        else
            value |= expression(s, *kid);
    }
    if (node->var) add_marks(s, &s->vars[node->var->id], node->op == IR_ARRAY ? in_array : value);
    if (node->op == IR_RETURN) add_marks(s, &s->results[s->function], value);
    if (node->op == IR_RETURN || node->op == IR_EXIT) add_marks(s, &s->everywhere, control);
    if (node->op == IR_PRINT) s->read |= value;
    if (node->op == IR_FOR)
        LIST_FOR (reduction, node->reductions)
            s->summary.reduces_floats |= ir_is_float(reduction->var->type);
    s->summary.prints |= node->op == IR_PRINT;
    s->summary.observes_geometry |= node->op == IR_BARRIER;
}

static Marks param_mark(int index)
{
    return 1ULL << (index < PARAM_MARKS ? index : PARAM_MARKS - 1);
}

static Access access_to(const Summariser *s, Marks memory)
{
    memory |= anywhere;
    return (Access){s->read & memory, s->written & memory, s->unordered_memory & memory};
}

KernelSummary summarise_kernel(Arena *arena, const IrModule *linked)
{
    Summariser s = {.module = linked,
                    .vars = NEW_ARRAY(arena, Marks, linked->var_count),
                    .results = NEW_ARRAY(arena, Marks, linked->funcs.count),
                    .callers = NEW_ARRAY(arena, Marks, linked->funcs.count)};
    IrVars params = linked->funcs.at[0]->params;
    for (int i = 0; i < params.count; i++)
        if (params.at[i]->type.scalar == IR_PTR) s.vars[params.at[i]->id] = param_mark(i);
    do {
        s.changed = false;
        for (s.function = 0; s.function < linked->funcs.count; s.function++)
            statement(&s, linked->funcs.at[s.function]->body, s.callers[s.function]);
    } while (s.changed);

    s.summary.elsewhere = access_to(&s, 0);
    s.summary.params = NEW_ARRAY(arena, Access, params.count);
    for (int i = 0; i < params.count; i++) s.summary.params[i] = access_to(&s, param_mark(i));
    return s.summary;
}
