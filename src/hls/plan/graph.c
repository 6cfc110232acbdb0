/* The constructors of nodes, with the interval arithmetic that decides how wide each wire is. */
#include "hls/plan/graph.h"

#include <assert.h>

enum { RECURRENCE_DEPTH = 1000 };

static HwInt least(HwInt a, HwInt b)
{
    return a < b ? a : b;
}

static HwInt most(HwInt a, HwInt b)
{
    return a > b ? a : b;
}

static HwSpan hull(HwSpan a, HwSpan b)
{
    return (HwSpan){least(a.least, b.least), most(a.most, b.most)};
}

HwType hw_type_of(IrType type)
{
    if (type.scalar == IR_BOOL) return HW_BIT;
    return (HwType){8 * ir_scalars[type.scalar].size_bytes, ir_is_signed(type)};
}

HwSpan hw_span_of(HwType type)
{
    HwInt count = (HwInt)1 << type.bits;
    return type.is_signed ? (HwSpan){-count / 2, count / 2 - 1} : (HwSpan){0, count - 1};
}

HwType hw_type_for(HwSpan span)
{
    if (span.least >= 0) return (HwType){hw_bits_for(span.most), false};
    return (HwType){1 + hw_bits_for(most(span.most, ~span.least)), true};
}

static bool contains(HwSpan outer, HwSpan inner)
{
    return inner.least >= outer.least && inner.most <= outer.most;
}

bool hw_fits(HwSpan span, HwType type)
{
    return contains(hw_span_of(type), span);
}

HwSpan hw_product_span(const HwNode *a, const HwNode *b)
{
    if (a->type.bits + b->type.bits > 120) return hw_span_of((HwType){121, true});
    HwInt w = a->span.least * b->span.least, x = a->span.least * b->span.most;
    HwInt y = a->span.most * b->span.least, z = a->span.most * b->span.most;
    return (HwSpan){least(least(w, x), least(y, z)), most(most(w, x), most(y, z))};
}

static HwInt wrapped(HwType type, HwInt value)
{
    HwInt lowest = hw_span_of(type).least;
    return ((value - lowest) & (((HwInt)1 << type.bits) - 1)) + lowest;
}

static HwNode *add_node(HwGraph *g, const HwNode *model)
{
    HwNode *node = arena_copy(g->arena, model, sizeof *model);
    node->in = (HwNodes){0};
    node->place = g->place;
    node->depends_on_state = node->op == HW_READ || node->op == HW_CARRY || node->op >= HW_PART;
    node->depth = node->op == HW_READ || node->op == HW_CARRY ? RECURRENCE_DEPTH : 0;
    bool is_wiring = node->op == HW_SLICE || node->op == HW_SCALE;
    LIST_FOR (input, model->in) {
        LIST_PUSH(g->arena, node->in, *input);
        if ((*input)->step == node->step && (*input)->depth >= node->depth)
            node->depth = (*input)->depth + !is_wiring;
        node->depends_on_state |= (*input)->step == node->step && (*input)->depends_on_state;
    }
    if (node->step) LIST_PUSH(g->arena, node->step->nodes, node);
    return node;
}

HwNode *hw_effect(HwGraph *g, HwNode model)
{
    model.step = g->step;
    if (model.type.bits) model.span = hw_span_of(model.type);
    return add_node(g, &model);
}

void hw_order(HwGraph *g, HwNode *from, HwNode *to, int cycles, int distance)
{
    LIST_PUSH(g->arena, to->orders, {from, cycles, distance});
}

static HwStep *step_for(const HwGraph *g, const HwNode *model)
{
    if (model->op <= HW_STEADY) return NULL;
    bool varies = !g->setup || model->op <= HW_CARRY;
    LIST_FOR (input, model->in) varies |= (*input)->step == g->step;
    return varies ? g->step : g->setup;
}

static bool alike(const HwNode *a, const HwNode *b)
{
    bool same = a->op == b->op && a->step == b->step && a->number == b->number &&
                a->subject == b->subject && a->resource == b->resource &&
                a->span.least == b->span.least && a->span.most == b->span.most &&
                a->in.count == b->in.count;
    for (int i = 0; same && i < a->in.count; i++) same = hw_in(a, i) == hw_in(b, i);
    return same;
}

HwNode *hw_shared(HwGraph *g, HwType type, HwNode model)
{
    if (model.span.least == model.span.most) {
        HwInt value = wrapped(type, model.span.least);
        model = (HwNode){.op = HW_CONST, .span = {value, value}};
    }
    if (!hw_fits(model.span, type)) model.span = hw_span_of(type);
    model.type = hw_type_for(model.span);
    model.step = step_for(g, &model);

    uint64_t hash = model.op + 31 * (uint64_t)model.number + 131 * (uint64_t)model.span.most;
    LIST_FOR (input, model.in) hash = hash * 1000003 + ((uintptr_t)*input >> 4);
    HwNode **bucket = &g->buckets[hash % (HW_BUCKETS - 3)];
    for (HwNode *node = *bucket; node; node = node->next_in_bucket)
        if (alike(node, &model)) return node;
    model.next_in_bucket = *bucket;
    return *bucket = add_node(g, &model);
}

HwNode *hw_const(HwGraph *g, HwInt value)
{
    HwSpan span = {value, value};
    return hw_shared(g, hw_type_for(span), (HwNode){.span = span});
}

static HwNode *binary(HwGraph *g, HwOp op, HwType type, HwSpan span, HwNode *a, HwNode *b)
{
    return hw_shared(g, type, (HwNode){.op = op, .span = span, .in = HW_INPUTS(a, b)});
}

HwNode *hw_add(HwGraph *g, HwType type, HwNode *a, HwNode *b)
{
    if (a->op == HW_CONST && b->op != HW_CONST) return hw_add(g, type, b, a);
    if (hw_is(b, 0)) return hw_wrap(g, type, a);
    HwSpan span = {a->span.least + b->span.least, a->span.most + b->span.most};
    return binary(g, HW_ADD, type, span, a, b);
}

HwNode *hw_sub(HwGraph *g, HwType type, HwNode *a, HwNode *b)
{
    if (a == b) return hw_const(g, 0);
    if (hw_is(b, 0)) return hw_wrap(g, type, a);
    HwSpan span = {a->span.least - b->span.most, a->span.most - b->span.least};
    return binary(g, HW_SUB, type, span, a, b);
}

HwNode *hw_bitwise(HwGraph *g, HwOp op, HwNode *a, HwNode *b)
{
    if (a->op == HW_CONST && b->op == HW_CONST) {
        HwInt x = a->span.least, y = b->span.least;
        return hw_const(g, op == HW_AND ? x & y : op == HW_OR ? x | y : x ^ y);
    }
    if (a->op == HW_CONST) return hw_bitwise(g, op, b, a);
    if (a == b) return op == HW_XOR ? hw_const(g, 0) : a;
    if (hw_is(b, 0)) return op == HW_AND ? b : a;
    HwSpan span = hw_span_of(hw_type_for(hull(a->span, b->span)));
    if (op == HW_AND && b->op == HW_CONST && b->span.least > 0 &&
        (b->span.least & (b->span.least + 1)) == 0)
        return hw_wrap(g, b->type, a);
    if (op == HW_AND && a->span.least >= 0) span = (HwSpan){0, least(span.most, a->span.most)};
    if (op == HW_AND && b->span.least >= 0) span = (HwSpan){0, least(span.most, b->span.most)};
    return binary(g, op, hw_type_for(span), span, a, b);
}

HwNode *hw_scale(HwGraph *g, HwType type, HwNode *value, int left)
{
    if (left == 0) return hw_wrap(g, type, value);
    if (left >= type.bits) return hw_const(g, 0);
    value = hw_wrap(g, (HwType){type.bits - left, type.is_signed}, value);
    HwInt factor = (HwInt)1 << left;
    HwSpan span = {value->span.least * factor, value->span.most * factor};
    return hw_shared(
        g, type, (HwNode){.op = HW_SCALE, .span = span, .number = left, .in = HW_INPUTS(value)});
}

HwNode *hw_slice(HwGraph *g, HwType type, HwNode *value, int right)
{
    if (right == 0 && hw_fits(value->span, type)) return value;
    HwSpan span = {value->span.least >> right, value->span.most >> right};
    return hw_shared(
        g, type, (HwNode){.op = HW_SLICE, .span = span, .number = right, .in = HW_INPUTS(value)});
}

HwNode *hw_wrap(HwGraph *g, HwType type, HwNode *value)
{
    return hw_slice(g, type, value, 0);
}

HwNode *hw_within(HwGraph *g, HwNode *value, HwSpan span)
{
    if (contains(span, value->span)) return value;
    return hw_shared(g, hw_type_for(span),
                     (HwNode){.op = HW_SLICE, .span = span, .in = HW_INPUTS(value)});
}

HwNode *hw_shift(HwGraph *g, HwOp op, HwType type, HwNode *value, HwNode *count)
{
    count = hw_wrap(g, (HwType){hw_bits_for(type.bits - 1), false}, count);
    int fewest = (int)count->span.least, largest = (int)count->span.most;
    if (count->op == HW_CONST)
        return op == HW_SHL ? hw_scale(g, type, value, fewest) : hw_slice(g, type, value, fewest);
    HwSpan span = hull(value->span, (HwSpan){0, 0});
    if (op == HW_SHL && value->type.bits + largest > type.bits)
        span = hw_span_of(type);
    else if (op == HW_SHL)
        span = (HwSpan){span.least * ((HwInt)1 << largest), span.most << largest};
    return binary(g, op, type, span, value, count);
}

HwNode *hw_equal(HwGraph *g, HwNode *a, HwNode *b)
{
    if (a->span.most < b->span.least || b->span.most < a->span.least) return hw_const(g, 0);
    if (a == b || (a->op == HW_CONST && b->op == HW_CONST)) return hw_const(g, 1);
    if (b->op == HW_CONST && hw_fits(a->span, HW_BIT)) return hw_is(b, 1) ? a : hw_not(g, a);
    return binary(g, HW_EQ, HW_BIT, (HwSpan){0, 1}, a, b);
}

HwNode *hw_less(HwGraph *g, HwNode *a, HwNode *b)
{
    if (a == b || a->span.least >= b->span.most) return hw_const(g, 0);
    if (a->span.most < b->span.least) return hw_const(g, 1);
    if (hw_is(b, 0)) return hw_slice(g, HW_BIT, a, a->type.bits - 1);
    return binary(g, HW_LT, HW_BIT, (HwSpan){0, 1}, a, b);
}

HwNode *hw_select(HwGraph *g, HwNode *condition, HwNode *then, HwNode *otherwise)
{
    if (hw_is(condition, 1) || then == otherwise) return then;
    if (hw_is(condition, 0)) return otherwise;
    if (condition->op == HW_NOT) return hw_select(g, hw_in(condition, 0), otherwise, then);
    HwSpan span = hull(then->span, otherwise->span);
    if (hw_fits(span, HW_BIT)) {
        if (hw_is(otherwise, 0)) return hw_and(g, condition, then);
        if (hw_is(then, 1)) return hw_or(g, condition, otherwise);
    }
    return hw_shared(
        g, hw_type_for(span),
        (HwNode){.op = HW_SELECT, .span = span, .in = HW_INPUTS(condition, then, otherwise)});
}

HwNode *hw_not(HwGraph *g, HwNode *a)
{
    assert(hw_fits(a->span, HW_BIT));
    if (a->op == HW_CONST) return hw_const(g, !a->span.least);
    if (a->op == HW_NOT) return hw_in(a, 0);
    return hw_shared(g, HW_BIT, (HwNode){.op = HW_NOT, .span = {0, 1}, .in = HW_INPUTS(a)});
}

static bool implies(const HwNode *given, const HwNode *condition, bool truth, int reach)
{
    if (given == condition) return truth;
    if (given->op == HW_NOT) return !truth && hw_in(given, 0) == condition;
    if (given->op != HW_AND || reach == 0) return false;
    LIST_FOR (part, given->in)
        if (!hw_fits((*part)->span, HW_BIT)) return false;
    return implies(hw_in(given, 0), condition, truth, reach - 1) ||
           implies(hw_in(given, 1), condition, truth, reach - 1);
}

bool hw_implies(const HwNode *given, const HwNode *condition, bool truth)
{
    if (condition->op == HW_NOT) return hw_implies(given, hw_in(condition, 0), !truth);
    return hw_is(condition, truth) || implies(given, condition, truth, 8);
}

HwNode *hw_and(HwGraph *g, HwNode *a, HwNode *b)
{
    if (hw_implies(a, b, true)) return a;
    if (hw_implies(b, a, true)) return b;
    if (hw_implies(a, b, false)) return hw_const(g, 0);
    return hw_bitwise(g, HW_AND, a, b);
}

HwNode *hw_or(HwGraph *g, HwNode *a, HwNode *b)
{
    if (hw_is(a, 1) || hw_is(b, 1)) return hw_const(g, 1);
    return hw_bitwise(g, HW_OR, a, b);
}
