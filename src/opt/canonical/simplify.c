/* Simplifies expressions from the bottom up. It folds constants, applies identities, decides
 * comparisons from ranges and from the enclosing conditions, and gives addresses one form. Each
 * rule returns the simpler expression, or NULL if it does not apply. */
#include "opt/canonical/simplify.h"

#include "ir/eval.h"
#include "opt/analysis/effects.h"
#include "opt/edit.h"

enum { FACTS_TRIED = 24 }; /* only the innermost, so that deep nests do not take quadratic time */

static Arena *arena_of(const Simplifier *s)
{
    return s->b->module->arena;
}

bool simplify_comparable(Arena *arena, const IrNode *left, const IrNode *right, Poly *difference)
{
    if (!ir_is_integer(left->type) || left->type.lanes > 1) return false;
    if (left->type.scalar == IR_U64 && (range_of(left).least < 0 || range_of(right).least < 0))
        return false;
    *difference = poly_difference(arena, left, right);
    return !difference->too_big;
}

static bool never_negative(const Simplifier *s, Poly p)
{
    if (poly_range(p).least >= 0) return true;
    if (p.terms.count == 0) return false;
    for (int i = s->facts.count - 1; i >= 0 && i >= s->facts.count - FACTS_TRIED; i--)
        if (poly_range_of_difference(arena_of(s), p, s->facts.at[i]).least >= 0) return true;
    return false;
}

/* Whether left + margin <= right is certain. */
static bool proves_gap(Simplifier *s, const IrNode *left, const IrNode *right, int margin)
{
    Poly gap;
    if (!simplify_comparable(arena_of(s), right, left, &gap)) return false;
    Range l = range_of(left), r = range_of(right);
    return l.most < r.least || (margin == 0 && l.most == r.least) ||
           never_negative(s, poly_plus(gap, -margin));
}

bool simplify_proves_le(Simplifier *s, const IrNode *left, const IrNode *right)
{
    return proves_gap(s, left, right, 0);
}

/* Records that left + margin <= right. */
static void assume_gap(Simplifier *s, const IrNode *left, const IrNode *right, int margin)
{
    if (!effect_is_stable(left) || !effect_is_stable(right)) return;
    for (int i = 0; i < 2; i++) {
        if (left->op == IR_MAX) assume_gap(s, ir_kid(left, i), right, margin);
        if (right->op == IR_MIN) assume_gap(s, left, ir_kid(right, i), margin);
    }
    Poly gap; /* made from clones, since it points at nodes and the originals may change */
    if (simplify_comparable(arena_of(s), ir_clone(s->b, right), ir_clone(s->b, left), &gap))
        LIST_PUSH(arena_of(s), s->facts, poly_plus(gap, -margin));
}

void simplify_assume(Simplifier *s, const IrNode *condition, bool truth)
{
    int64_t otherwise;
    IrOp op = condition->op;
    if (op == IR_NOT) simplify_assume(s, ir_kid(condition, 0), !truth);
    if (op == IR_LT || op == IR_LE)
        assume_gap(s, ir_kid(condition, !truth), ir_kid(condition, truth), (op == IR_LT) == truth);
    bool lazy_and = op == IR_SELECT && ir_is_number(ir_kid(condition, 2), &otherwise) && !otherwise;
    bool lazy_or = op == IR_SELECT && ir_is_number(ir_kid(condition, 1), &otherwise) && otherwise;
    if (!truth && lazy_or) {
        simplify_assume(s, ir_kid(condition, 0), false);
        simplify_assume(s, ir_kid(condition, 2), false);
    }
    if (truth ? op == IR_AND || lazy_and : op == IR_OR) {
        simplify_assume(s, ir_kid(condition, 0), truth);
        simplify_assume(s, ir_kid(condition, 1), truth);
    }
}

void simplify_enter_loop(Simplifier *s, const IrNode *loop)
{
    range_record(loop);
    IrNode *counter = ir_use(s->b, loop->var);
    assume_gap(s, ir_kid(loop, 0), counter, 0);
    assume_gap(s, counter, ir_kid(loop, 1), 1);
}

static bool is_constant(const IrNode *node, int64_t wanted)
{
    int64_t number;
    return ir_is_number(node, &number) && number == wanted;
}

/* Math functions are left to the device, whose last bit may differ from the host's. */
static IrNode *fold_constants(Simplifier *s, IrNode *e)
{
    if (e->op < IR_NEG || e->op > IR_LE || e->type.lanes > 1) return NULL;
    IrValue operands[2], result;
    for (int i = 0; i < e->kids.count; i++) {
        if (ir_kid(e, i)->op != IR_CONST) return NULL;
        operands[i] = ir_kid(e, i)->value;
    }
    return ir_apply(e, operands, &result) ? ir_const(s->b, e->type, result) : NULL;
}

/* An integer whose range has only one value is a constant. */
static IrNode *fold_by_range(Simplifier *s, IrNode *e)
{
    if (e->op != IR_VAR && e->op != IR_DIV && e->op != IR_SHR && e->op != IR_REM) return NULL;
    Range range = range_of(e);
    return range.least == range.most ? ir_number(s->b, e->type, range.least) : NULL;
}

/* Drops a cast to the same type, and the first of two casts if it cannot affect the result. */
static IrNode *simplify_cast(Simplifier *s, IrNode *e)
{
    IrNode *operand = ir_kid(e, 0);
    if (ir_same_type(e->type, operand->type)) return operand;
    if (operand->op != IR_CAST || !ir_is_integer(operand->type)) return NULL;
    IrNode *source = ir_kid(operand, 0);
    bool from_whole = ir_is_integer(source->type) || source->type.scalar == IR_BOOL;
    if (!from_whole || e->type.scalar == IR_PTR) return NULL;
    Range range = range_of(source);
    bool either_u64 = source->type.scalar == IR_U64 || operand->type.scalar == IR_U64;
    bool keeps_value =
        range_within(range, range_of_type(operand->type)) && (!either_u64 || range.least >= 0);
    bool keeps_low_bits =
        ir_is_integer(e->type) && ir_size_bytes(e->type) <= ir_size_bytes(operand->type);
    return keeps_value || keeps_low_bits ? ir_cast(s->b, e->type, source) : NULL;
}

static IrNode *simplify_not(Simplifier *s, IrNode *e)
{
    static const IrOp opposite[] = {
        [IR_EQ] = IR_NE, [IR_NE] = IR_EQ, [IR_LT] = IR_LE, [IR_LE] = IR_LT};
    IrNode *operand = ir_kid(e, 0);
    if (operand->op == IR_NOT) return ir_kid(operand, 0);
    if (!ir_is_comparison(operand->op) || ir_is_float(ir_kid(operand, 0)->type)) return NULL;
    return ir_binary(s->b, opposite[operand->op], ir_kid(operand, 1), ir_kid(operand, 0));
}

static IrNode *simplify_comparison(Simplifier *s, IrNode *e)
{
    IrNode *a = ir_kid(e, 0), *b = ir_kid(e, 1);
    if (e->op == IR_LT || e->op == IR_LE) {
        if (proves_gap(s, a, b, e->op == IR_LT)) return ir_bool(s->b, true);
        return proves_gap(s, b, a, e->op == IR_LE) ? ir_bool(s->b, false) : NULL;
    }
    if (proves_gap(s, a, b, 1) || proves_gap(s, b, a, 1)) return ir_bool(s->b, e->op == IR_NE);
    if (ir_is_integer(a->type) && ir_equal(a, b)) return ir_bool(s->b, e->op == IR_EQ);
    if (is_constant(b, 0) && a->op == IR_CAST && ir_kid(a, 0)->type.scalar == IR_BOOL)
        return e->op == IR_NE ? ir_kid(a, 0) : ir_unary(s->b, IR_NOT, ir_kid(a, 0));
    return NULL;
}

static IrNode *simplify_logic(IrNode *e)
{
    for (int side = 0; side < 2; side++) {
        IrNode *one = ir_kid(e, side), *other = ir_kid(e, !side);
        if (is_constant(one, e->op == IR_AND)) return other;
        if (e->op != IR_XOR && is_constant(one, e->op == IR_OR)) return one;
    }
    return NULL;
}

/* Where nothing is negative, (8 * x + y) / 4 is 2 * x + y / 4, and (8 * x + y) % 4 is y % 4. This
 * keeps a subscript linear in x when an item finds its element by dividing a flat index. */
static IrNode *divide_termwise(Simplifier *s, const IrNode *e, int64_t divisor)
{
    if (e->type.scalar != IR_I64) return NULL;
    Poly dividend = poly_of(arena_of(s), ir_kid(e, 0)), whole = {0};
    Range range = poly_range(dividend); /* terms may cancel, as in a loop from x to x + 8 */
    if (e->op == IR_DIV && range.least >= 0 && range.least / divisor == range.most / divisor)
        return ir_i64(s->b, range.least / divisor);
    LIST_FOR (term, dividend.terms) {
        if (term->coefficient % divisor) continue;
        LIST_PUSH(arena_of(s), whole.terms, *term);
        whole.terms.at[whole.terms.count - 1].coefficient /= divisor;
    }
    Poly rest = poly_add(arena_of(s), dividend, -divisor, whole);
    if (!whole.terms.count || poly_range(whole).least < 0 || poly_range(rest).least < 0)
        return NULL;
    IrNode *result = edit_with(s->b, e->op, poly_node(s->b, rest), divisor);
    if (e->op == IR_DIV) result = ir_binary(s->b, IR_ADD, poly_node(s->b, whole), result);
    simplify_expr(s, result);
    return result;
}

static IrNode *divide_by_constant(Simplifier *s, IrNode *e)
{
    IrNode *dividend = ir_kid(e, 0);
    int64_t divisor;
    if (!ir_is_number(ir_kid(e, 1), &divisor) || divisor < 1) return NULL;
    Range range = range_of(dividend);
    if (e->op == IR_REM && range_within(range, (Range){0, divisor - 1})) return dividend;
    IrNode *termwise = divide_termwise(s, e, divisor);
    if (termwise) return termwise;
    if ((divisor & (divisor - 1)) || (ir_is_signed(e->type) && range.least < 0)) return NULL;
    if (e->op == IR_REM) return edit_with(s->b, IR_AND, dividend, divisor - 1);
    return edit_with(s->b, IR_SHR, dividend, __builtin_ctzll((uint64_t)divisor));
}

static IrNode *simplify_arithmetic(Simplifier *s, IrNode *e)
{
    IrNode *a = ir_kid(e, 0), *b = ir_kid(e, 1);
    switch (e->op) {
    case IR_ADD:
    case IR_OR:
    case IR_XOR: return is_constant(b, 0) ? a : is_constant(a, 0) ? b : NULL;
    case IR_SUB:
    case IR_SHL:
    case IR_SHR: return is_constant(b, 0) ? a : NULL;
    case IR_MUL:
        return is_constant(b, 1) || is_constant(a, 0)   ? a
               : is_constant(a, 1) || is_constant(b, 0) ? b
                                                        : NULL;
    case IR_AND: return is_constant(a, 0) ? a : is_constant(b, 0) ? b : NULL;
    case IR_DIV: return is_constant(b, 1) ? a : divide_by_constant(s, e);
    case IR_REM: return divide_by_constant(s, e);
    default:
        if (simplify_proves_le(s, a, b)) return e->op == IR_MIN ? a : b;
        if (simplify_proves_le(s, b, a)) return e->op == IR_MIN ? b : a;
        return NULL;
    }
}

static IrNode *simplify_select(Simplifier *s, IrNode *e)
{
    IrNode *condition = ir_kid(e, 0), *then = ir_kid(e, 1), *otherwise = ir_kid(e, 2);
    if (condition->op == IR_CONST) return is_constant(condition, 1) ? then : otherwise;
    if (ir_equal(then, otherwise)) return then;
    if (e->type.scalar == IR_BOOL && is_constant(then, 1) && is_constant(otherwise, 0))
        return condition;
    bool chooses_operand =
        condition->op == IR_LT || (condition->op == IR_LE && !ir_is_float(e->type));
    if (!chooses_operand || !(ir_is_integer(e->type) || ir_is_float(e->type))) return NULL;
    IrNode *smaller = ir_kid(condition, 0), *larger = ir_kid(condition, 1);
    if (ir_equal(smaller, then) && ir_equal(larger, otherwise))
        return ir_binary(s->b, IR_MIN, then, otherwise);
    if (ir_equal(larger, then) && ir_equal(smaller, otherwise))
        return ir_binary(s->b, IR_MAX, then, otherwise);
    return NULL;
}

/* Rewrites an address as base[polynomial] plus a constant remainder in bytes. The polynomial counts
 * the largest unit that divides all the element sizes which have variable subscripts. */
static IrNode *simplify_address(Simplifier *s, IrNode *e)
{
    int64_t unit = 0;
    for (const IrNode *step = e; step->op == IR_INDEX; step = ir_kid(step, 0))
        if (ir_kid(step, 1)->op != IR_CONST) unit = gcd64(unit, step->number);
    if (unit == 0) unit = max64(gcd64(e->number, 0), 1);
    Address address = poly_address(arena_of(s), e);
    if (address.offset.too_big) return NULL;

    Poly index = poly_scale(arena_of(s), address.offset, 1);
    int64_t left_over = (index.constant % unit + unit) % unit;
    index.constant = (index.constant - left_over) / unit;
    LIST_FOR (term, index.terms) term->coefficient /= unit;
    IrNode *pointer = ir_clone(s->b, address.base);
    if (index.constant || index.terms.count)
        pointer = ir_index(s->b, pointer, poly_node(s->b, index), unit);
    return left_over ? ir_index(s->b, pointer, ir_i64(s->b, left_over), 1) : pointer;
}

static IrNode *read_table(Simplifier *s, IrNode *e)
{
    const IrVar *table = effect_origin(ir_kid(e, 0));
    int64_t offset;
    if (!table || table->kind != IR_VAR_TABLE || e->type.scalar == IR_PTR) return NULL;
    if (!poly_is_constant(poly_address(arena_of(s), ir_kid(e, 0)).offset, &offset)) return NULL;
    if (offset < 0 || offset > table->size_bytes - ir_size_bytes(e->type)) return NULL;
    const char *bytes = (const char *)table->data + offset;
    return ir_const(s->b, e->type, ir_value_from_bytes(e->type.scalar, bytes));
}

static IrNode *simplify_lane(IrNode *e)
{
    IrNode *vector = ir_kid(e, 0);
    if (vector->op == IR_SPLAT) return ir_kid(vector, 0);
    return vector->op == IR_VECTOR ? ir_kid(vector, (int)e->number) : NULL;
}

static IrNode *apply_one_rule(Simplifier *s, IrNode *e)
{
    if (e->type.lanes > 1) return NULL;
    IrNode *constant = fold_constants(s, e);
    if (!constant) constant = fold_by_range(s, e);
    if (constant) return constant;
    switch (e->op) {
    case IR_CAST: return simplify_cast(s, e);
    case IR_NOT: return simplify_not(s, e);
    case IR_SELECT: return simplify_select(s, e);
    case IR_LOAD: return read_table(s, e);
    case IR_LANE: return simplify_lane(e);
    default: break;
    }
    if (ir_is_comparison(e->op)) return simplify_comparison(s, e);
    if (!ir_is_binary(e->op)) return NULL;
    if (e->type.scalar == IR_BOOL)
        return e->op >= IR_AND && e->op <= IR_XOR ? simplify_logic(e) : NULL;
    return ir_is_integer(e->type) ? simplify_arithmetic(s, e) : NULL;
}

static void simplify_under(Simplifier *s, IrNode *tree, const IrNode *condition, bool truth)
{
    int outer_facts = s->facts.count;
    simplify_assume(s, condition, truth);
    simplify_within(s, tree);
    s->facts.count = outer_facts;
}

static void simplify_kids(Simplifier *s, IrNode *node)
{
    if (node->op == IR_IF || node->op == IR_SELECT) {
        simplify_expr(s, ir_kid(node, 0));
        simplify_under(s, ir_kid(node, 1), ir_kid(node, 0), true);
        simplify_under(s, ir_kid(node, 2), ir_kid(node, 0), false);
        return;
    }
    int outer_facts = s->facts.count;
    LIST_FOR (kid, node->kids) {
        if (node->op == IR_FOR && *kid == ir_body(node)) simplify_enter_loop(s, node);
        simplify_within(s, *kid);
    }
    s->facts.count = outer_facts;
}

void simplify_expr(Simplifier *s, IrNode *expr)
{
    simplify_kids(s, expr);
    if (expr->place.file) s->b->place = expr->place;
    for (IrNode *better; (better = apply_one_rule(s, expr));) *expr = *better;
    IrNode *address = expr->op == IR_INDEX ? simplify_address(s, expr) : NULL;
    if (address) *expr = *address;
}

void simplify_within(Simplifier *s, IrNode *statement)
{
    if (!ir_is_statement(statement)) {
        simplify_expr(s, statement);
        return;
    }
    simplify_kids(s, statement);
    if (statement->op == IR_LET) range_record(statement);
}
