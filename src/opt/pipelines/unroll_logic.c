/* Fully unrolls short inner loops of cheap integer operations.
 *
 * before: for i { for bit in 0 .. 8 { crc = step(crc) } }
 * after:  for i { crc = step(crc); ... eight times }
 *
 * This is always safe. A checksum or a product in a finite field is only a few gates deep, but as a
 * loop it takes a cycle for each bit. Loops that walk through mapped memory or need large
 * arithmetic units are left to the hardware planner, which gives them streams and shares the
 * units. */
#include "opt/pipelines/pipelines.h"

#include "opt/lower/lower.h"

enum {
    MOST_TRIPS = 64,
    SMALL_BYTES = 1024, /* an array or a table this small can be replicated for each access */

    /* Sizes are counted in simple operators. The budget for the whole kernel grows with the board's
     * number of multipliers, which serves as a measure of the chip's size. */
    COSTLY_SIZE = 8, /* the size of a multiplication or a load */
    MOST_LOOP_SIZE = 2500,
    MOST_CONDITIONAL_SIZE = 200, /* see lengthens_recurrence */
    SIZE_PER_MULTIPLIER = 160,
    LEAST_BUDGET = 400,
    MOST_BUDGET = 12000,
};

typedef struct Unroller {
    Opt *o;
    IrVars small_arrays;
    int64_t budget;
} Unroller;

static bool is_small(const Unroller *u, const IrVar *origin)
{
    if (origin && origin->kind == IR_VAR_TABLE) return origin->size_bytes <= SMALL_BYTES;
    return effect_lists(u->small_arrays, origin);
}

/* Whether the node needs only simple integer operators, small arrays and loads that do not change
 * in the loop. */
static bool is_logic(const Unroller *u, const IrNode *node, const IrNode *loop)
{
    if (node->op == IR_LOAD && effect_is_invariant(node, loop)) return true;
    switch (node->op) {
    case IR_FOR:
    case IR_LOOP:
    case IR_ATOMIC:
    case IR_MATH: return false;
    case IR_LOAD:
    case IR_STORE:
        if (!is_small(u, effect_origin(ir_kid(node, 0)))) return false;
        break;
    case IR_DIV:
    case IR_REM:
        if (ir_kid(node, 1)->op != IR_CONST) return false;
        break;
    default: break;
    }
    if (ir_is_binary(node->op) && ir_is_float(ir_kid(node, 0)->type)) return false;
    LIST_FOR (kid, node->kids)
        if (!is_logic(u, *kid, loop)) return false;
    return true;
}

static int64_t size_of(const IrNode *node)
{
    int64_t size = ir_is_binary(node->op) || node->op == IR_SELECT || node->op == IR_IF;
    if (node->op == IR_MUL && ir_kid(node, 1)->op != IR_CONST) size = COSTLY_SIZE;
    if (node->op == IR_LOAD) return COSTLY_SIZE;
    LIST_FOR (kid, node->kids) size += size_of(*kid);
    return size;
}

/* Whether the branch sets a variable that the next iteration of `outer` may need. A pipeline spends
 * the time of both sides of a branch, so such a recurrence would always wait for the unrolled code.
 * A long side that is rarely taken is then better left as a loop. */
static bool lengthens_recurrence(Opt *o, IrNode *branch, const IrNode *outer)
{
    IrNodes sets = {0};
    ir_collect(o->arena, branch, IR_SET, &sets);
    LIST_FOR (set, sets)
        if (!ir_declares(outer, (*set)->var)) return true;
    return false;
}

/* `outer` is the loop around this one, and `branch` is the outermost `if` between the two, or
 * NULL. */
static void try_unrolling(Unroller *u, IrNode *loop, const IrNode *outer, IrNode *branch)
{
    if (loop->role != IR_SEQUENTIAL || loop->hints.unroll || ir_kid(loop, 0)->op != IR_CONST ||
        ir_kid(loop, 1)->op != IR_CONST)
        return;
    int64_t trips = range_typical_trips(loop);
    if (trips > MOST_TRIPS || !is_logic(u, ir_body(loop), loop)) return;
    int64_t each = size_of(ir_body(loop)) + 1, size = trips * each;
    if (size > MOST_LOOP_SIZE || size - each > u->budget) return;
    if (size > MOST_CONDITIONAL_SIZE && branch && lengthens_recurrence(u->o, branch, outer)) return;
    u->budget -= size - each;
    opt_remark(u->o, loop->place, true, "loop '%s' is unrolled into logic", loop->var->name);
    lower_unroll(u->o, loop);
    opt_simplify(u->o, loop);
}

static void visit(Unroller *u, IrNode *s, const IrNode *outer, IrNode *branch)
{
    int64_t count;
    if (s->op == IR_ARRAY && ir_is_number(ir_kid(s, 0), &count) &&
        count <= SMALL_BYTES / ir_size_bytes(s->var->element))
        LIST_PUSH(u->o->arena, u->small_arrays, s->var);
    bool is_loop = s->op == IR_FOR || s->op == IR_LOOP;
    if (s->op == IR_IF && !branch) branch = s;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) visit(u, *kid, is_loop ? s : outer, is_loop ? NULL : branch);
    if (s->op == IR_FOR && outer) try_unrolling(u, s, outer, branch);
}

bool pipelines_unroll_logic(Opt *o)
{
    int64_t budget = LEAST_BUDGET + (int64_t)SIZE_PER_MULTIPLIER * o->limits->multipliers;
    visit(&(Unroller){o, .budget = min64(budget, MOST_BUDGET)}, o->kernel->body, NULL, NULL);
    return true;
}
