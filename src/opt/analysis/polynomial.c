/* Multiplies out sums and products, and joins like terms. */
#include "opt/analysis/polynomial.h"

#include "ir/tree.h"

static const Poly too_big = {.too_big = true};

bool poly_same_product(const PolyTerm *a, const PolyTerm *b)
{
    if (a->degree != b->degree) return false;
    bool matched[POLY_MAX_DEGREE] = {0};
    for (int i = 0; i < a->degree; i++) {
        int j = 0;
        while (j < b->degree && (matched[j] || !ir_equal(a->factors[i], b->factors[j]))) j++;
        if (j == b->degree) return false;
        matched[j] = true;
    }
    return true;
}

/* Adds a * b to *total. INT64_MIN counts as an overflow, so that any coefficient can be negated. */
static void accumulate(Poly *sum, int64_t *total, int64_t a, int64_t b)
{
    int64_t product;
    sum->too_big |= __builtin_mul_overflow(a, b, &product) ||
                    __builtin_add_overflow(*total, product, total) || *total == INT64_MIN;
}

/* Adds scale * term in place, so `sum` must not share its terms with another polynomial yet. */
static void add_term(Arena *arena, Poly *sum, PolyTerm term, int64_t scale)
{
    int64_t coefficient = term.coefficient;
    if (term.degree == 0) {
        accumulate(sum, &sum->constant, coefficient, scale);
        return;
    }
    int at = 0;
    while (at < sum->terms.count && !poly_same_product(&sum->terms.at[at], &term)) at++;
    term.coefficient = 0;
    if (at == sum->terms.count) LIST_PUSH(arena, sum->terms, term);
    accumulate(sum, &sum->terms.at[at].coefficient, coefficient, scale);
    if (sum->terms.at[at].coefficient == 0) {
        sum->terms.count--;
        for (; at < sum->terms.count; at++) sum->terms.at[at] = sum->terms.at[at + 1];
    }
    sum->too_big |= sum->terms.count > POLY_MAX_TERMS;
}

Poly poly_of_term(Arena *arena, PolyTerm term)
{
    if (term.degree == 0) return (Poly){.constant = term.coefficient};
    return (Poly){.terms = {arena_copy(arena, &term, sizeof term), 1, 1}};
}

/* `sum` is empty, but may have room for terms. */
static Poly add_into(Arena *arena, Poly sum, Poly a, int64_t scale, Poly b)
{
    if (a.too_big || b.too_big) return too_big;
    sum.constant = a.constant;
    LIST_FOR (term, a.terms) LIST_PUSH(arena, sum.terms, *term);
    LIST_FOR (term, b.terms) add_term(arena, &sum, *term, scale);
    accumulate(&sum, &sum.constant, b.constant, scale);
    return sum.too_big ? too_big : sum;
}

Poly poly_add(Arena *arena, Poly a, int64_t scale, Poly b)
{
    return add_into(arena, (Poly){0}, a, scale, b);
}

Range poly_range_of_difference(Arena *arena, Poly a, Poly b)
{
    PolyTerm room[2 * POLY_MAX_TERMS];
    return poly_range(add_into(arena, (Poly){.terms = {room, 0, COUNT_OF(room)}}, a, -1, b));
}

Poly poly_scale(Arena *arena, Poly a, int64_t scale)
{
    return poly_add(arena, (Poly){0}, scale, a);
}

Poly poly_plus(Poly a, int64_t constant)
{
    accumulate(&a, &a.constant, constant, 1);
    return a;
}

Poly poly_multiply(Arena *arena, Poly a, Poly b)
{
    if (a.too_big || b.too_big) return too_big;
    Poly sum = poly_scale(arena, b, a.constant);
    LIST_FOR (x, a.terms) {
        add_term(arena, &sum, *x, b.constant);
        LIST_FOR (y, b.terms) {
            if (x->degree + y->degree > POLY_MAX_DEGREE || sum.too_big) return too_big;
            PolyTerm xy = *x;
            for (int i = 0; i < y->degree; i++) xy.factors[xy.degree++] = y->factors[i];
            add_term(arena, &sum, xy, y->coefficient);
        }
    }
    return sum.too_big ? too_big : sum;
}

/* The node's operator applied to its operands' polynomials, as if nothing could wrap. The result is
 * too_big if the operator is not one that can be multiplied out. */
static Poly expanded(Arena *arena, const IrNode *node)
{
    int64_t count;
    if (node->op == IR_CAST)
        return ir_is_integer(ir_kid(node, 0)->type) ? poly_of(arena, ir_kid(node, 0)) : too_big;
    if (node->op == IR_NEG) return poly_scale(arena, poly_of(arena, ir_kid(node, 0)), -1);
    if (node->op == IR_SHL && ir_is_number(ir_kid(node, 1), &count) && count >= 0 && count < 31)
        return poly_scale(arena, poly_of(arena, ir_kid(node, 0)), INT64_C(1) << count);
    if (node->op != IR_ADD && node->op != IR_SUB && node->op != IR_MUL) return too_big;
    Poly a = poly_of(arena, ir_kid(node, 0)), b = poly_of(arena, ir_kid(node, 1));
    return node->op == IR_MUL ? poly_multiply(arena, a, b)
                              : poly_add(arena, a, node->op == IR_ADD ? 1 : -1, b);
}

/* Whether the node's value is always `p`, which is its value in unbounded arithmetic. Overflow in
 * i32 and i64 is undefined and so assumed not to happen, except in shifts. */
static bool cannot_wrap(const IrNode *node, Poly p)
{
    if (node->op == IR_CAST) {
        Range operand = range_of(ir_kid(node, 0)), type = range_of_type(node->type);
        return range_within(operand, type) || range_within(poly_range(p), type);
    }
    if (node->op != IR_SHL && (node->type.scalar == IR_I32 || node->type.scalar == IR_I64))
        return true;
    Range range = poly_range(p);
    return !range_is_any(range) && range_within(range, range_of_type(node->type));
}

Poly poly_of(Arena *arena, const IrNode *integer)
{
    int64_t number;
    if (ir_is_number(integer, &number) && number != INT64_MIN) return (Poly){.constant = number};
    Poly p = expanded(arena, integer);
    if (!p.too_big && cannot_wrap(integer, p)) return p;
    return poly_of_term(arena, (PolyTerm){.coefficient = 1, .degree = 1, .factors = {integer}});
}

Address poly_address(Arena *arena, const IrNode *pointer)
{
    if (pointer->op != IR_INDEX) return (Address){pointer};
    Address address = poly_address(arena, ir_kid(pointer, 0));
    Poly index = poly_of(arena, ir_kid(pointer, 1));
    address.offset = poly_add(arena, address.offset, pointer->number, index);
    return address;
}

Poly poly_difference(Arena *arena, const IrNode *left, const IrNode *right)
{
    return poly_add(arena, poly_of(arena, left), -1, poly_of(arena, right));
}

bool poly_is_constant(Poly p, int64_t *value)
{
    *value = p.constant;
    return !p.too_big && p.terms.count == 0;
}

bool poly_is_zero(Poly p)
{
    int64_t value;
    return poly_is_constant(p, &value) && value == 0;
}

bool poly_is_multiple(Poly p, int64_t of)
{
    LIST_FOR (term, p.terms)
        if (term->coefficient % of) return false;
    return !p.too_big && p.constant % of == 0;
}

bool poly_mentions(Poly p, const IrVar *var)
{
    LIST_FOR (term, p.terms)
        for (int i = 0; i < term->degree; i++)
            if (ir_mentions(term->factors[i], var)) return true;
    return p.too_big;
}

Range poly_range(Poly p)
{
    Range sum = p.too_big ? RANGE_ANY : (Range){p.constant, p.constant};
    LIST_FOR (term, p.terms) {
        Range range = {term->coefficient, term->coefficient};
        for (int i = 0; i < term->degree; i++) range = range_mul(range, range_of(term->factors[i]));
        sum = range_add(sum, range);
    }
    return sum;
}

bool poly_stride(Arena *arena, Poly p, const IrVar *var, Poly *stride)
{
    *stride = (Poly){0};
    LIST_FOR (term, p.terms) {
        PolyTerm rest = {.coefficient = term->coefficient};
        for (int i = 0; i < term->degree; i++) {
            const IrNode *factor = term->factors[i];
            if (!ir_mentions(factor, var))
                rest.factors[rest.degree++] = factor;
            else if (factor->op != IR_VAR)
                return false;
        }
        if (term->degree - rest.degree > 1) return false;
        if (term->degree - rest.degree == 1) add_term(arena, stride, rest, 1);
    }
    return !p.too_big && !stride->too_big;
}

bool poly_constant_stride(Arena *arena, Poly p, const IrVar *var, int64_t *stride)
{
    Poly found;
    return poly_stride(arena, p, var, &found) && poly_is_constant(found, stride);
}

Poly poly_without(Arena *arena, Poly p, const IrVar *var)
{
    Poly rest = {.constant = p.constant, .too_big = p.too_big};
    LIST_FOR (term, p.terms)
        if (!poly_mentions((Poly){.terms = {term, 1, 1}}, var)) LIST_PUSH(arena, rest.terms, *term);
    return rest;
}

static IrNode *term_node(IrBuilder *b, const PolyTerm *term, int64_t coefficient)
{
    IrNode *node = NULL;
    for (int i = 0; i < term->degree; i++) {
        IrNode *factor = ir_cast(b, ir_type(IR_I64), ir_clone(b, term->factors[i]));
        node = node ? ir_binary(b, IR_MUL, node, factor) : factor;
    }
    return coefficient == 1 ? node : ir_binary(b, IR_MUL, node, ir_i64(b, coefficient));
}

IrNode *poly_node(IrBuilder *b, Poly p)
{
    IrNode *sum = NULL;
    LIST_FOR (term, p.terms) {
        bool subtract = sum && term->coefficient < 0;
        IrNode *node = term_node(b, term, subtract ? -term->coefficient : term->coefficient);
        sum = sum ? ir_binary(b, subtract ? IR_SUB : IR_ADD, sum, node) : node;
    }
    if (!sum) return ir_i64(b, p.constant);
    if (p.constant < 0) return ir_binary(b, IR_SUB, sum, ir_i64(b, -p.constant));
    return p.constant ? ir_binary(b, IR_ADD, sum, ir_i64(b, p.constant)) : sum;
}
