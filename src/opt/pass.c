/* Measurements of code that several passes share. */
#include "opt/pass.h"

#include "ir/math.h"
#include "opt/canonical/simplify.h"

#include <string.h>

/* The assumed cost of a math function or a call, and the assumed iterations of an uncounted loop.
 * These guesses only serve to choose grain sizes. */
enum { MATH_WORK = 12, LOOP_TRIPS = 32 };

const Knob *knobs_find(Knobs knobs, const Knob *like)
{
    LIST_FOR (knob, knobs)
        if (knob->nest == like->nest && strcmp(knob->name, like->name) == 0) return knob;
    return NULL;
}

void opt_remark(Opt *o, Place place, bool is_done, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(o->arena, format, args);
    va_end(args);
    LIST_FOR (known, o->remarks)
        if (known->place.line == place.line && strcmp(known->text, text) == 0) return;
    LIST_PUSH(o->arena, o->remarks, {place.file ? place : o->kernel->place, is_done, text});
}

static void drop_decided_branches(IrNode *s)
{
    int64_t truth;
    if (s->op == IR_IF && ir_is_number(ir_kid(s, 0), &truth)) *s = *ir_kid(s, truth ? 1 : 2);
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) drop_decided_branches(*kid);
}

void opt_simplify(Opt *o, IrNode *tree)
{
    simplify_within(&(Simplifier){.b = o->b}, tree);
    drop_decided_branches(tree);
    edit_flatten(o->arena, tree);
}

bool opt_typical_stride(Opt *o, const IrNode *pointer, const IrVar *counter, int64_t *stride_bytes)
{
    Address address = poly_address(o->arena, pointer);
    if (ir_mentions(address.base, counter)) return false;
    Poly stride;
    if (poly_stride(o->arena, address.offset, counter, &stride))
        return range_typical(poly_node(o->b, stride), stride_bytes);

    /* A subscript that is clamped at the edges still has a stride in the middle. */
    if (address.offset.too_big) return false;
    IrNode *here = poly_node(o->b, address.offset), *next = ir_clone(o->b, here);
    ir_substitute(o->b, next, counter, ir_i64(o->b, counter->facts.typical + 1));
    return range_typical(ir_binary(o->b, IR_SUB, next, here), stride_bytes);
}

void opt_accesses(Opt *o, IrNode *tree, IrNodes *accesses)
{
    if (tree->op == IR_LOAD || tree->op == IR_STORE || tree->op == IR_ATOMIC)
        LIST_PUSH(o->arena, *accesses, tree);
    LIST_FOR (kid, tree->kids) opt_accesses(o, *kid, accesses);
}

bool opt_same_address(Opt *o, const IrNode *pointer, const IrNode *other)
{
    Address a = poly_address(o->arena, pointer), b = poly_address(o->arena, other);
    int64_t distance;
    return ir_equal(a.base, b.base) &&
           poly_is_constant(poly_add(o->arena, a.offset, -1, b.offset), &distance) && distance == 0;
}

double opt_repeats(const IrNode *node)
{
    if (node->op == IR_FOR) return (double)range_typical_trips(node);
    return node->op == IR_LOOP ? LOOP_TRIPS : 1;
}

static double own_work(const IrNode *node)
{
    switch (node->op) {
    case IR_MATH: return ir_math_saturates(node) ? 1 : MATH_WORK;
    case IR_CALL: return MATH_WORK;
    case IR_CONST:
    case IR_VAR:
    case IR_CAST:
    case IR_INDEX:
    case IR_BLOCK:
    case IR_LET:
    case IR_DECLARE: return 0;
    default: return 1;
    }
}

/* Arithmetic in subscripts is not counted, since most of it folds into addressing modes. The loads
 * in subscripts are. */
static double work_of(const IrNode *tree, bool in_address)
{
    double work = in_address && tree->op != IR_LOAD ? 0 : own_work(tree);
    LIST_FOR (kid, tree->kids) work += work_of(*kid, in_address || tree->op == IR_INDEX);
    return work * opt_repeats(tree);
}

double opt_work(const IrNode *tree)
{
    return work_of(tree, false);
}
