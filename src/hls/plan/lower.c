/* Lowers expressions and statements. Each lane of a vector becomes a scalar node of its own. */
#include "hls/plan/lower.h"

#include "hls/libm.h"
#include "opt/analysis/effects.h"

#include <assert.h>

HwLowering *hw_lowering_new(Arena *arena, HwKernel *kernel, Place place)
{
    HwLowering *l = NEW(arena, HwLowering);
    l->kernel = kernel;
    l->g.arena = arena;
    l->g.machine = kernel->machine;
    l->g.place = place;
    l->g.step = NEW(arena, HwStep);
    l->g.step->place = place;
    l->when = hw_const(&l->g, 1);
    l->loop = -1;
    return l;
}

static HwNode **new_value(HwLowering *l, IrType type)
{
    return NEW_ARRAY(l->g.arena, HwNode *, type.lanes);
}

void hw_trap(HwLowering *l, HwNode *when, const char *message)
{
    if (!hw_is(when, 0))
        hw_effect(&l->g, (HwNode){.op = HW_TRAP, .in = HW_INPUTS(when), .message = message});
}

static HwNode **lower_select(HwLowering *l, const IrNode *expr)
{
    HwGraph *g = &l->g;
    HwNode **condition = hw_lower_value(l, ir_kid(expr, 0)), *before = l->when;
    bool is_lazy = ir_kid(expr, 0)->type.lanes == 1;
    if (is_lazy) l->when = hw_and(g, before, *condition);
    HwNode **then = hw_lower_value(l, ir_kid(expr, 1));
    if (is_lazy) l->when = hw_and(g, before, hw_not(g, *condition));
    HwNode **otherwise = hw_lower_value(l, ir_kid(expr, 2)), **value = new_value(l, expr->type);
    l->when = before;
    for (int i = 0; i < expr->type.lanes; i++)
        value[i] = hw_select(g, condition[is_lazy ? 0 : i], then[i], otherwise[i]);
    return value;
}

static HwNode **lower_bitcast(HwLowering *l, const IrNode *expr)
{
    HwGraph *g = &l->g;
    HwNode **from = hw_lower_value(l, ir_kid(expr, 0)), **value = new_value(l, expr->type);
    int from_bits = 8 * ir_scalars[ir_kid(expr, 0)->type.scalar].size_bytes;
    int bits = 8 * ir_scalars[expr->type.scalar].size_bytes;
    HwType type = hw_type_of(expr->type);
    for (int i = 0; i < expr->type.lanes; i++) {
        if (bits <= from_bits) {
            value[i] = hw_slice(g, type, from[i * bits / from_bits], i * bits % from_bits);
            continue;
        }
        HwNode *joined = hw_const(g, 0);
        for (int at = 0; at < bits; at += from_bits) {
            HwNode *part = hw_wrap(g, (HwType){from_bits}, from[(i * bits + at) / from_bits]);
            joined = hw_bitwise(g, HW_OR, joined, hw_scale(g, HW_U64, part, at));
        }
        value[i] = hw_wrap(g, type, joined);
    }
    return value;
}

/* Inlines a function from hls/libm.h, whose body is a series of lets and then a return. */
static HwNode *lower_library_call(HwLowering *l, const IrFunc *func, HwNode **operands)
{
    for (int i = 0; i < func->params.count; i++) hw_bind(l, func->params.at[i], &operands[i]);
    IrNode **statement = func->body->kids.at;
    for (; (*statement)->op == IR_LET; statement++)
        hw_bind(l, (*statement)->var, hw_lower_value(l, ir_kid(*statement, 0)));
    return hw_lower_scalar(l, ir_kid(*statement, 0));
}

static HwNode **lower_operator(HwLowering *l, const IrNode *expr)
{
    enum { MOST_OPERANDS = 3 };
    HwGraph *g = &l->g;
    HwNode **kids[MOST_OPERANDS] = {0}, **value = new_value(l, expr->type);
    assert(expr->kids.count <= MOST_OPERANDS);
    for (int k = 0; k < expr->kids.count; k++) kids[k] = hw_lower_value(l, ir_kid(expr, k));
    HlsOperator unit;
    bool is_composed = expr->op == IR_MATH && !hls_operator_for(expr, &unit);
    const IrFunc *func = is_composed ? hls_libm_function(g->machine->module, expr) : NULL;
    for (int i = 0; i < expr->type.lanes; i++) {
        HwNode *operands[MOST_OPERANDS] = {0};
        for (int k = 0; k < expr->kids.count; k++) operands[k] = kids[k][i];
        if ((expr->op == IR_DIV || expr->op == IR_REM) && ir_is_integer(expr->type))
            hw_trap(l, hw_and(g, hw_predicate(l), hw_equal(g, operands[1], hw_const(g, 0))),
                    "integer division by zero");
        value[i] = func ? lower_library_call(l, func, operands) : hw_apply(g, expr, operands);
    }
    return value;
}

static void lower_terms(HwLowering *l, const IrNode *expr, HwNodes *terms)
{
    if (expr->op != IR_ADD) {
        HwNode *term = hw_lower_scalar(l, expr);
        LIST_PUSH(l->g.arena, *terms, term);
        return;
    }
    LIST_FOR (kid, expr->kids) lower_terms(l, *kid, terms);
}

static int arrival_depth(const HwLowering *l, const HwNode *node)
{
    return node->step == l->g.step ? node->depth : -1;
}

static HwNode *take_earliest(const HwLowering *l, HwNodes *terms)
{
    HwNode **earliest = terms->at;
    LIST_FOR (term, *terms)
        if (arrival_depth(l, *term) < arrival_depth(l, *earliest)) earliest = term;
    HwNode *taken = *earliest;
    *earliest = terms->at[--terms->count];
    return taken;
}

/* Integer addition is associative, so the sum is rebuilt as a tree in which the terms that are
 * ready last pass through the fewest adders. */
static HwNode **lower_integer_sum(HwLowering *l, const IrNode *expr)
{
    HwNodes terms = {0};
    lower_terms(l, expr, &terms);
    while (terms.count > 1) {
        HwNode *first = take_earliest(l, &terms), *second = take_earliest(l, &terms);
        terms.at[terms.count++] = hw_add(&l->g, hw_type_of(expr->type), first, second);
    }
    return terms.at;
}

/* Lowers one lane of an operation that builds or takes apart a vector, or whose result is always a
 * scalar. */
static HwNode *lower_lane(HwLowering *l, const IrNode *expr, int lane)
{
    HwGraph *g = &l->g;
    switch (expr->op) {
    case IR_CONST: return hw_wrap(g, hw_type_of(expr->type), hw_const(g, expr->value.u));
    case IR_SPLAT: return hw_lower_scalar(l, ir_kid(expr, 0));
    case IR_VECTOR: return hw_lower_scalar(l, ir_kid(expr, lane));
    case IR_LANE: return hw_lower_value(l, ir_kid(expr, 0))[expr->number];
    case IR_ANY: {
        HwNode **lanes = hw_lower_value(l, ir_kid(expr, 0)), *any = lanes[0];
        for (int i = 1; i < ir_kid(expr, 0)->type.lanes; i++) any = hw_or(g, any, lanes[i]);
        return any;
    }
    default: {
        assert(expr->op == IR_INDEX);
        HwNode *base = hw_lower_scalar(l, ir_kid(expr, 0));
        bool was_addressing = g->is_addressing;
        g->is_addressing = true;
        HwNode *index = hw_lower_scalar(l, ir_kid(expr, 1));
        HwNode *offset = hw_multiply(g, HW_I64, index, hw_const(g, expr->number));
        g->is_addressing = was_addressing;
        return hw_add(g, HW_U64, base, offset);
    }
    }
}

HwNode **hw_lower_value(HwLowering *l, const IrNode *expr)
{
    switch (expr->op) {
    case IR_VAR: return hw_read(l, expr->var);
    case IR_LOAD: return hw_lower_load(l, expr);
    case IR_SELECT: return lower_select(l, expr);
    case IR_BITCAST: return lower_bitcast(l, expr);
    default: break;
    }
    if (expr->op == IR_ADD && ir_is_integer(expr->type) && expr->type.lanes == 1)
        return lower_integer_sum(l, expr);
    if (expr->op >= IR_NEG && expr->op <= IR_MATH) return lower_operator(l, expr);
    HwNode **value = new_value(l, expr->type);
    for (int i = 0; i < expr->type.lanes; i++) value[i] = lower_lane(l, expr, i);
    return value;
}

HwNode *hw_lower_scalar(HwLowering *l, const IrNode *expr)
{
    return *hw_lower_value(l, expr);
}

static void lower_exit(HwLowering *l, const IrVar *label)
{
    HwNode *when = l->when;
    l->when = hw_const(&l->g, 0);
    LIST_FOR (exit, l->exits)
        if (exit->label == label) {
            exit->when = hw_or(&l->g, exit->when, when);
            return;
        }
    LIST_PUSH(l->g.arena, l->exits, {label, when});
}

static void lower_block(HwLowering *l, const IrNode *block)
{
    HwNode *before = l->when;
    LIST_FOR (statement, block->kids) hw_lower_statement(l, *statement);
    if (!block->var) return;
    LIST_FOR (exit, l->exits)
        if (exit->label == block->var) {
            l->when = hw_or(&l->g, l->when, exit->when);
            *exit = l->exits.at[--l->exits.count];
            break;
        }
    if (!effect_escapes(block) && !effect_is_ordered(block)) l->when = before;
}

static void lower_if(HwLowering *l, const IrNode *statement)
{
    HwGraph *g = &l->g;
    HwNode *before = l->when, *condition = hw_lower_scalar(l, ir_kid(statement, 0));
    HwNode *then = hw_and(g, before, condition);
    HwNode *otherwise = hw_and(g, before, hw_not(g, condition));
    l->when = then;
    lower_block(l, ir_kid(statement, 1));
    HwNode *after_then = l->when;
    l->when = otherwise;
    lower_block(l, ir_kid(statement, 2));
    bool both_arrive = after_then == then && l->when == otherwise;
    l->when = both_arrive ? before : hw_or(g, after_then, l->when);
}

static HwNode **first_value(HwLowering *l, const IrNode *declaration)
{
    if (declaration->kids.count) return hw_lower_value(l, ir_kid(declaration, 0));
    HwNode **value = new_value(l, declaration->var->type);
    for (int i = 0; i < declaration->var->type.lanes; i++) value[i] = hw_const(&l->g, 0);
    return value;
}

void hw_lower_statement(HwLowering *l, const IrNode *statement)
{
    if (statement->place.file) l->g.place = statement->place;
    switch (statement->op) {
    case IR_BLOCK: lower_block(l, statement); break;
    case IR_LET:
    case IR_DECLARE: hw_bind(l, statement->var, first_value(l, statement)); break;
    case IR_SET: hw_assign(l, statement); break;
    case IR_STORE: hw_lower_store(l, statement, hw_lower_value(l, ir_kid(statement, 1))); break;

    /* An atomic is a plain load and a store. They keep their order with all accesses that may
     * overlap them, and nothing but this machine uses the memory in between. */
    case IR_ATOMIC:
        hw_bind(l, statement->var, hw_lower_load(l, statement));
        hw_lower_store(l, statement, hw_lower_value(l, ir_kid(statement, 1)));
        break;
    case IR_IF: lower_if(l, statement); break;
    case IR_EXIT: lower_exit(l, statement->var); break;
    case IR_TRAP:
        hw_trap(l, hw_predicate(l), statement->text);
        l->when = hw_const(&l->g, 0);
        break;
    default: assert(statement->op == IR_ARRAY); /* its RAM is allocated statically */
    }
}
