/* Reads and writes are sorted into regions of memory by the points-to analysis of ir/origins.h.
 *
 * A value is *unordered* if it may depend on the order in which workers reach an atomic. That taint
 * spreads through assignments, calls, memory and conditions, regardless of the order of the
 * statements, until nothing changes. The atomics of the heap's allocator taint nothing: they decide
 * only where a block lies. */
#include "opt/analysis/summary.h"

#include "ir/heap.h"
#include "ir/math.h"
#include "ir/origins.h"
#include "ir/tree.h"

#include <string.h>

/* A bit for the memory behind each pointer parameter, one for all arrays, and one for unknown
 * pointers. Tables are never written, so they need none. */
typedef uint64_t Regions;

enum { PARAM_REGIONS = 61 }; /* later parameters share the last of these */
static const Regions arrays = 1ULL << PARAM_REGIONS, anywhere = 2ULL << PARAM_REGIONS;

typedef struct Summariser {
    const IrModule *module;
    KernelSummary summary;
    IrPointsTo *points_to;
    Regions *param_regions;  /* by id */
    const IrVar *heap_state; /* the parameter, or NULL */
    Regions read, written, unordered_memory;
    Regions updated_by[IR_OP_COUNT]; /* what the atomics with each operator work on */

    bool *unordered_vars;    /* by id */
    bool *unordered_results; /* by function */
    bool *unordered_calls;   /* by function: whether it is called at all depends on order */
    bool unordered_jump;     /* so does an exit or a return, and with it every statement */
    int function;
    bool changed;
} Summariser;

static void add_regions(Summariser *s, Regions *regions, Regions more)
{
    s->changed |= (more & ~*regions) != 0;
    *regions |= more;
}

static void taint_if(Summariser *s, bool *flag, bool is_unordered)
{
    if (is_unordered && !*flag) s->changed = *flag = true;
}

static Regions regions_of(const Summariser *s, const IrNode *pointer)
{
    IrOrigins origins = ir_origins_of(s->points_to, pointer);
    Regions regions = origins.unknown ? anywhere : 0;
    LIST_FOR (root, origins.roots)
        regions |= (*root)->kind == IR_VAR_ARRAY ? arrays : s->param_regions[(*root)->id];
    return regions;
}

static bool may_overlap(Regions a, Regions b)
{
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

static void note_write(Summariser *s, Regions regions, bool is_unordered)
{
    s->written |= regions;
    if (is_unordered) add_regions(s, &s->unordered_memory, regions);
}

/* Notes what the expression does, and returns whether its value is unordered. */
static bool visit_expression(Summariser *s, const IrNode *e)
{
    bool is_unordered = e->op == IR_VAR && s->unordered_vars[e->var->id];
    LIST_FOR (kid, e->kids) is_unordered |= visit_expression(s, *kid);
    s->summary.uses_floats |= ir_is_float(e->type);
    s->summary.observes_geometry |= e->op >= IR_GROUP_ID && e->op <= IR_ITEM_COUNT;
    s->summary.observes_addresses |= e->kids.count && ir_escaping_pointer(e);
    s->summary.approximates |= e->op == IR_MATH && summary_is_approximate(e);
    if (e->op != IR_LOAD) return is_unordered;
    Regions regions = regions_of(s, ir_kid(e, 0));
    s->read |= regions;
    return is_unordered || may_overlap(regions, s->unordered_memory);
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

/* The operator by which the atomic updates memory, if any number of such updates give one result in
 * any order. IR_CONST stands for storing a constant, and IR_BLOCK for every other update. */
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

static void visit_atomic(Summariser *s, const IrNode *node, bool runs_unordered)
{
    Regions regions = regions_of(s, ir_kid(node, 0));
    bool is_unordered = visit_expression(s, ir_kid(node, 0)) || runs_unordered;
    bool *old_value = &s->unordered_vars[node->var->id];
    s->read |= regions;
    if (s->heap_state &&
        ir_only_root(ir_origins_of(s->points_to, ir_kid(node, 0))) == s->heap_state) {
        note_write(s, regions, false);
        return;
    }
    if (!is_use(ir_kid(node, 1), node->var)) {
        bool outside = *old_value;
        *old_value = false; /* the old value depends on order, but the update as a whole need not */
        is_unordered |= visit_expression(s, ir_kid(node, 1));
        *old_value = outside;

        IrOp op = commuting_operator(node);
        add_regions(s, &s->updated_by[op], regions);
        for (IrOp other = 0; other < IR_OP_COUNT; other++)
            if ((other != op || op == IR_BLOCK) && may_overlap(regions, s->updated_by[other]))
                is_unordered = true;
        note_write(s, regions, is_unordered);
        s->summary.reduces_floats |= ir_is_float(node->var->type);
    }
    taint_if(s, old_value, true);
}

static void visit_call(Summariser *s, const IrNode *node, bool runs_unordered)
{
    int callee = 0;
    while (s->module->funcs.at[callee] != node->callee) callee++;
    for (int i = 0; i < node->kids.count; i++)
        taint_if(s, &s->unordered_vars[node->callee->params.at[i]->id],
                 visit_expression(s, ir_kid(node, i)));
    taint_if(s, &s->unordered_calls[callee], runs_unordered);
    if (node->var) taint_if(s, &s->unordered_vars[node->var->id], s->unordered_results[callee]);
}

/* `runs_unordered` says that whether the statement runs at all depends on order. */
static void visit_statement(Summariser *s, const IrNode *node, bool runs_unordered)
{
    runs_unordered |= s->unordered_jump;
    if (node->op == IR_ATOMIC || node->op == IR_CALL) {
        (node->op == IR_ATOMIC ? visit_atomic : visit_call)(s, node, runs_unordered);
        return;
    }

    /* A condition or a loop's bounds come before the statements that they control. */
    bool is_unordered = runs_unordered;
    LIST_FOR (kid, node->kids) {
        if (ir_is_statement(*kid))
            visit_statement(s, *kid, is_unordered);
        else
            is_unordered |= visit_expression(s, *kid);
        if (node->op == IR_PRINT && (*kid)->type.scalar == IR_PTR) s->read |= regions_of(s, *kid);
    }
    if (node->op == IR_STORE) note_write(s, regions_of(s, ir_kid(node, 0)), is_unordered);
    s->summary.stores_pointers |= node->op == IR_STORE && ir_kid(node, 1)->type.scalar == IR_PTR;
    if (node->var && node->op != IR_ARRAY)
        taint_if(s, &s->unordered_vars[node->var->id], is_unordered);
    if (node->op == IR_RETURN) taint_if(s, &s->unordered_results[s->function], is_unordered);
    if (node->op == IR_RETURN || node->op == IR_EXIT)
        taint_if(s, &s->unordered_jump, runs_unordered);
    if (node->op == IR_FOR)
        LIST_FOR (reduction, node->reductions)
            s->summary.reduces_floats |= ir_is_float(reduction->var->type);
    s->summary.prints |= node->op == IR_PRINT;
    s->summary.observes_geometry |= node->op == IR_BARRIER;
}

static Regions region_of_param(int index)
{
    return 1ULL << (index < PARAM_REGIONS ? index : PARAM_REGIONS - 1);
}

static Access access_to(const Summariser *s, Regions regions)
{
    regions |= anywhere;
    return (Access){s->read & regions, s->written & regions, s->unordered_memory & regions};
}

KernelSummary summarise_kernel(Arena *arena, const IrModule *linked)
{
    Summariser s = {.module = linked,
                    .points_to = ir_points_to_across_calls(arena, linked),
                    .param_regions = NEW_ARRAY(arena, Regions, linked->var_count),
                    .unordered_vars = NEW_ARRAY(arena, bool, linked->var_count),
                    .unordered_results = NEW_ARRAY(arena, bool, linked->funcs.count),
                    .unordered_calls = NEW_ARRAY(arena, bool, linked->funcs.count)};
    IrVars params = linked->funcs.at[0]->params;
    for (int i = 0; i < params.count; i++) s.param_regions[params.at[i]->id] = region_of_param(i);
    LIST_FOR (param, params)
        if (strcmp((*param)->name, HEAP_STATE) == 0) s.heap_state = *param;
    s.summary.allocates = s.heap_state;
    do {
        s.changed = false;
        for (s.function = 0; s.function < linked->funcs.count; s.function++)
            visit_statement(&s, linked->funcs.at[s.function]->body, s.unordered_calls[s.function]);
    } while (s.changed);

    s.summary.elsewhere = access_to(&s, 0);
    s.summary.params = NEW_ARRAY(arena, Access, params.count);
    for (int i = 0; i < params.count; i++) s.summary.params[i] = access_to(&s, region_of_param(i));
    return s.summary;
}
