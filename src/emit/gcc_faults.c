/* Each test errs on the side of finding the fault, since avoiding one costs little. */
#include "emit/gcc_faults.h"

#include "ir/math.h"
#include "ir/tree.h"

#include <string.h>

/* Searches for a node that `is_use` accepts. `is_value` picks out the values of interest, which are
 * followed through variables. */
typedef struct Search Search;
struct Search {
    bool (*is_value)(const Search *s, const IrNode *expr);
    bool (*is_use)(const Search *s, const IrNode *node);
    bool *holds_value; /* by id */
};

static bool finds_use(const Search *s, const IrNode *node)
{
    if (s->is_use(s, node)) return true;
    LIST_FOR (kid, node->kids)
        if (finds_use(s, *kid)) return true;
    bool assigns = node->op == IR_LET || node->op == IR_DECLARE || node->op == IR_SET;
    if (assigns && node->kids.count)
        s->holds_value[node->var->id] |= s->is_value(s, ir_kid(node, 0));

    /* A mutable integer may be set in the branches of an if, which gcc can turn into a select. */
    if (node->op == IR_DECLARE && ir_is_integer(node->var->type))
        s->holds_value[node->var->id] = true;
    return false;
}

/* ---- Loops ---- */

static bool may_come_from_comparison(const Search *s, const IrNode *expr)
{
    if (expr->op == IR_SELECT || expr->type.scalar == IR_BOOL) return true;
    if (expr->op == IR_VAR) return s->holds_value[expr->var->id];
    if (expr->op == IR_LOAD) return false;
    LIST_FOR (kid, expr->kids)
        if (may_come_from_comparison(s, *kid)) return true;
    return false;
}

static bool indexes_by_comparison(const Search *s, const IrNode *node)
{
    return node->op == IR_INDEX && may_come_from_comparison(s, node);
}

/* There are two faults. When gcc vectorises the outer loop of `for i { for j { out[i + j] = ... }
 * }`, it changes which store comes last. In an innermost loop, it gathers `table[x < y]` with the
 * comparison's mask as the index, which is -1 and not 1. */
bool gcc_misvectorises(Arena *arena, const IrModule *module, const IrNode *loop)
{
    IrNode *body = ir_body(loop);
    if (ir_find(body, IR_FOR))
        return loop->op == IR_FOR && loop->role == IR_SEQUENTIAL && ir_find(body, IR_STORE);
    Search s = {may_come_from_comparison, indexes_by_comparison,
                NEW_ARRAY(arena, bool, module->var_count)};
    return finds_use(&s, body);
}

/* ---- Floats ---- */

static bool converts(const IrNode *node, IrScalar from, IrScalar to)
{
    if (node->op == IR_CAST && ir_same_type(node->type, ir_type(to)) &&
        ir_kid(node, 0)->type.scalar == from)
        return true;
    LIST_FOR (kid, node->kids)
        if (converts(*kid, from, to)) return true;
    return false;
}

bool gcc_may_drop_rounding(const IrModule *module)
{
    bool narrows = false, widens = false;
    LIST_FOR (func, module->funcs) {
        narrows |= converts((*func)->body, IR_F64, IR_F32);
        widens |= converts((*func)->body, IR_F32, IR_F64);
    }
    return narrows && widens;
}

static bool is_never_minus_zero(const Search *s, const IrNode *expr)
{
    if (!ir_is_float(expr->type)) return false;
    switch (expr->op) {
    case IR_VAR: return s->holds_value[expr->var->id];
    case IR_MATH: return !strcmp(expr->math->name, "fabs");
    case IR_CAST:
        return !ir_is_float(ir_kid(expr, 0)->type) || is_never_minus_zero(s, ir_kid(expr, 0));
    case IR_SELECT:
        if (ir_kid(expr, 1)->op == IR_CONST && ir_kid(expr, 2)->op == IR_CONST) return true;
        return is_never_minus_zero(s, ir_kid(expr, 1)) || is_never_minus_zero(s, ir_kid(expr, 2));
    default: return false;
    }
}

static bool is_minus_one(const IrNode *expr)
{
    return expr->op == IR_CONST && ir_float_of(expr->type.scalar, expr->value) == -1;
}

/* Negations count too, since gcc first turns 0.0 + -x into 0.0 - x. */
static bool negates_value(const Search *s, const IrNode *node)
{
    if (node->op == IR_SUB || node->op == IR_NEG)
        return is_never_minus_zero(s, ir_kid(node, node->kids.count - 1));
    if (node->op != IR_MUL && node->op != IR_DIV) return false;
    const IrNode *a = ir_kid(node, 0), *b = ir_kid(node, 1);
    return (is_never_minus_zero(s, a) && is_minus_one(b)) ||
           (is_never_minus_zero(s, b) && is_minus_one(a));
}

bool gcc_may_negate_zero(Arena *arena, const IrModule *module)
{
    Search s = {is_never_minus_zero, negates_value, NEW_ARRAY(arena, bool, module->var_count)};
    LIST_FOR (func, module->funcs)
        if (finds_use(&s, (*func)->body)) return true;
    return false;
}
