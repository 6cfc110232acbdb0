/* Recovers the dimensions and bounds of an iteration space that the code only implies. Code that
 * was written for a flat grid of threads divides its index to find a row and a column, and tests
 * them against the edges. */
#include "opt/canonical/simplify.h"
#include "opt/prepare/prepare.h"
#include "opt/rewrite/rewrite.h"

/* Rows that are shorter than this would leave lanes or items idle. */
enum { SHORTEST_ROW = 16 };

/* ---- rows and columns ----
 *
 * before: for t in 0..m*n { S(t / n, t % n) }
 * after:  for i in 0..m { for j in 0..n { S(i, j) } }
 *
 * It is always safe, because the iterations keep their order. */

static bool is_counter(Opt *o, const IrNode *expr, const IrVar *counter)
{
    int64_t rest;
    return ir_is_integer(expr->type) &&
           poly_is_constant(poly_difference(o->arena, expr, ir_use(o->b, (IrVar *)counter)),
                            &rest) &&
           rest == 0;
}

/* If the node divides the loop's counter, or takes its remainder, returns the divisor as an i64.
 * Otherwise NULL. Divisions by powers of two have become shifts and masks by now. */
static IrNode *divisor_of(Opt *o, const IrNode *e, const IrNode *loop)
{
    bool divides = e->op == IR_DIV || e->op == IR_REM;
    if ((!divides && e->op != IR_SHR && e->op != IR_AND) || e->type.lanes > 1 ||
        !is_counter(o, ir_kid(e, 0), loop->var))
        return NULL;
    const IrNode *right = ir_kid(e, 1);
    int64_t number;
    if (divides) {
        bool is_usable = range_of(right).least >= 1 && effect_is_stable(right) &&
                         effect_is_harmless(right) && effect_is_invariant(right, loop);
        return is_usable ? poly_node(o->b, poly_of(o->arena, right)) : NULL;
    }
    if (!ir_is_number(right, &number) || number < 0 || number >= (e->op == IR_SHR ? 31 : INT32_MAX))
        return NULL;
    if (e->op == IR_SHR) return ir_i64(o->b, INT64_C(1) << number);
    return number & (number + 1) ? NULL : ir_i64(o->b, number + 1);
}

/* Finds the smallest divisor of the counter that is at least SHORTEST_ROW and is below *length. */
static void find_row_length(Opt *o, const IrNode *tree, const IrNode *loop, IrNode **shortest,
                            int64_t *length)
{
    IrNode *divisor = ir_is_statement(tree) ? NULL : divisor_of(o, tree, loop);
    int64_t typical;
    if (divisor && range_typical(divisor, &typical) && typical >= SHORTEST_ROW && typical < *length)
        *shortest = divisor, *length = typical;
    LIST_FOR (kid, tree->kids) find_row_length(o, *kid, loop, shortest, length);
}

/* multiple / length, if the division can be shown to leave no remainder. Otherwise NULL. */
static IrNode *exact_quotient(Opt *o, const IrNode *multiple, const IrNode *length)
{
    int64_t dividend, divisor;
    if (ir_is_number(multiple, &dividend) && ir_is_number(length, &divisor))
        return dividend % divisor ? NULL : ir_i64(o->b, dividend / divisor);
    while (length->op == IR_CAST &&
           range_within(range_of(ir_kid(length, 0)), range_of_type(length->type)))
        length = ir_kid(length, 0);
    Poly whole = poly_of(o->arena, multiple);
    if (length->op != IR_VAR || whole.terms.count != 1 || whole.constant) return NULL;
    PolyTerm term = whole.terms.at[0];
    for (int i = 0; i < term.degree; i++) {
        if (!ir_equal(term.factors[i], length)) continue;
        term.factors[i] = term.factors[--term.degree];
        return term.degree ? poly_node(o->b, (Poly){.terms = {&term, 1, 1}})
                           : ir_i64(o->b, term.coefficient);
    }
    return NULL;
}

/* Rewrites the quotients and remainders of the flat counter by multiples of the row length in terms
 * of the two new counters. */
static void replace_divisions(Opt *o, IrNode *e, const IrNode *flat, const IrNode *rows,
                              const IrNode *columns)
{
    IrBuilder *b = o->b;
    IrNode *divisor = ir_is_statement(e) ? NULL : divisor_of(o, e, flat),
           *length = ir_kid(columns, 1);
    IrNode *rows_per_divisor = !divisor                    ? NULL
                               : ir_equal(divisor, length) ? ir_i64(b, 1)
                                                           : exact_quotient(o, divisor, length);
    if (!rows_per_divisor) {
        LIST_FOR (kid, e->kids) replace_divisions(o, *kid, flat, rows, columns);
        return;
    }
    bool is_quotient = e->op == IR_DIV || e->op == IR_SHR;
    IrNode *part =
        ir_binary(b, is_quotient ? IR_DIV : IR_REM, ir_use(b, rows->var), rows_per_divisor);
    if (!is_quotient)
        part = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, part, ir_clone(b, length)),
                         ir_use(b, columns->var));
    *e = *ir_cast(b, e->type, part);
}

static bool unflatten(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    IrNode *length = NULL, *end = ir_kid(loop, 1), *body = ir_body(loop);
    int64_t first, shortest = range_typical_trips(loop) / 2 + 1;
    if (!ir_is_number(ir_kid(loop, 0), &first) || first != 0 || !effect_is_stable(end))
        return false;
    find_row_length(o, body, loop, &length, &shortest);
    IrNode *row_count = length ? exact_quotient(o, end, length) : NULL;
    if (!row_count) return false;

    IrNode *rows = rewrite_copy_header(o, loop, arena_printf(o->arena, "%s_row", loop->var->name));
    IrNode *columns = rewrite_copy_header(o, loop, loop->var->name);
    rows->kids.at[1] = row_count, columns->kids.at[1] = length;
    range_record(rows), range_record(columns);
    replace_divisions(o, body, loop, rows, columns);
    IrNode *row_start = ir_binary(b, IR_MUL, ir_use(b, rows->var), ir_clone(b, length));
    ir_substitute(b, body, loop->var, ir_binary(b, IR_ADD, row_start, ir_use(b, columns->var)));
    columns->kids.at[2] = body;
    ir_append(b, ir_body(rows), columns);
    opt_remark(o, loop->place, true, "loop '%s' is taken apart into rows and columns",
               loop->var->name);
    *loop = *rows;
    opt_simplify(o, loop);
    return true;
}

/* ---- bounds ----
 *
 * before: for i in 0..m { for j in 0..m { if (i > 0 && j < n) S } }
 * after:  for i in 1..m { for j in 0..min(m, n) { S } }
 *
 * It is safe because the iterations that are removed would have done nothing. */

/* Narrows the loop to the iterations in which `slack` is not negative, if that gives a bound which
 * is invariant in `fixed_in`. */
static void narrow(Opt *o, IrNode *loop, Poly slack, const IrNode *fixed_in)
{
    int64_t stride;
    if (!poly_constant_stride(o->arena, slack, loop->var, &stride) || (stride != 1 && stride != -1))
        return;
    Poly rest = poly_without(o->arena, slack, loop->var);
    if (range_is_any(poly_range(rest))) return;
    IrNode *bound =
        poly_node(o->b, stride > 0 ? poly_scale(o->arena, rest, -1) : poly_plus(rest, 1));
    if (!effect_is_harmless(bound) || !effect_is_invariant(bound, fixed_in)) return;
    loop->kids.at[stride < 0] =
        ir_binary(o->b, stride > 0 ? IR_MAX : IR_MIN, ir_kid(loop, stride < 0), bound);
}

/* Moves the condition of an if that is the whole body of the band into the band's bounds. A
 * triangular nest is harder to parallelise than a square one with idle iterations. So a bound may
 * depend on an outer counter only if the body has loops, as a product does. */
static void narrow_band(Opt *o, IrNode *top)
{
    IrNodes band = edit_band(o->arena, top);
    IrNode *branch = edit_only(ir_body(band.at[band.count - 1]));
    if (!branch || branch->op != IR_IF || ir_kid(branch, 2)->kids.count) return;
    Simplifier context = {.b = o->b};
    simplify_assume(&context, ir_kid(branch, 0), true);
    LIST_FOR (slack, context.facts)
        LIST_FOR (loop, band) narrow(o, *loop, *slack, edit_has_loop(branch) ? *loop : top);
    if (context.facts.count) opt_simplify(o, top);
}

static void recover(Opt *o, IrNode *s)
{
    if (s->op == IR_FOR && s->role == IR_PARALLEL) {
        narrow_band(o, s);
        while (unflatten(o, s)) narrow_band(o, s);
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) recover(o, *kid);
}

bool prepare_iteration_spaces(Opt *o)
{
    recover(o, o->kernel->body);
    return true;
}
