/* Tiles are rectangular, so this pass turns a product over a triangular range into rectangular
 * nests, which the recipes then treat like any others. Each element keeps the order of its
 * additions, unless its sum is a reduction. A fold is a loop that only accumulates into
 * variables. */
#include "opt/analysis/dependence.h"
#include "opt/prepare/prepare.h"
#include "opt/rewrite/rewrite.h"

/* The rows in a block, for two levels of blocking. The first is large enough for the rectangular
 * part to fill a device. The second is small enough that the remaining triangle costs little. */
static const int64_t block_rows[] = {256, 32};

enum { FEWEST_COLUMNS = 16 };

/* Two perfectly nested loops around a fold, which has an operand that depends on only the outer
 * loop and one that depends on only the inner loop. */
typedef struct Product {
    IrNode *outer, *inner, *sum;
} Product;

static bool has_operand(Opt *o, IrNode *sum, const IrNode *with, const IrNode *without)
{
    IrNodes loads = {0};
    ir_collect(o->arena, ir_body(sum), IR_LOAD, &loads);
    LIST_FOR (load, loads)
        if (ir_mentions(*load, with->var) && !ir_mentions(*load, without->var)) return true;
    return false;
}

static bool find_product(Opt *o, IrNode *outer, Product *p)
{
    *p = (Product){outer, outer->op == IR_FOR ? edit_only(ir_body(outer)) : NULL};
    if (!p->inner || p->inner->op != IR_FOR || outer->role > IR_PARALLEL ||
        p->inner->role > IR_PARALLEL || effect_is_ordered(outer) || effect_escapes(outer))
        return false;
    IrVars vars = {0};
    effect_free_vars(o->arena, outer, &vars);
    LIST_FOR (var, vars)
        if (ir_sets(outer, *var)) return false;
    LIST_FOR (s, ir_body(p->inner)->kids) {
        if ((*s)->op == IR_ARRAY || (p->sum && edit_has_loop(*s))) return false;
        if ((*s)->op == IR_FOR) p->sum = *s;
    }
    for (int side = 0; side < 2; side++)
        if (!effect_is_stable(ir_kid(outer, side)) || !effect_is_stable(ir_kid(p->inner, side)))
            return false;
    return p->sum && !effect_is_visible(p->sum) && has_operand(o, p->sum, outer, p->inner) &&
           has_operand(o, p->sum, p->inner, outer);
}

/* Describes the bound of a loop that changes by one with each iteration of an outer loop. The other
 * bound must not change. */
typedef struct Slope {
    int side; /* 0 for the lower bound, 1 for the upper */
    bool rises;
} Slope;

static bool find_slope(Opt *o, const IrNode *loop, const IrNode *rows, Slope *slope)
{
    int side = ir_mentions(ir_kid(loop, 1), rows->var);
    int64_t stride;
    if (ir_mentions(ir_kid(loop, !side), rows->var) || !effect_is_stable(ir_kid(loop, 0)) ||
        !effect_is_stable(ir_kid(loop, 1)) ||
        !poly_constant_stride(o->arena, poly_of(o->arena, ir_kid(loop, side)), rows->var, &stride))
        return false;
    *slope = (Slope){side, stride > 0};
    return stride == 1 || stride == -1;
}

/* The value of the bound when the counter of `rows` is `row`. */
static IrNode *at_row(Opt *o, const IrNode *bound, const IrNode *rows, const IrNode *row)
{
    IrNode *value = ir_clone(o->b, bound);
    ir_substitute(o->b, value, rows->var, row);
    return value;
}

/* ---- a triangle of results ----
 *
 * before: for i { for j in 0..i+1 { A; fold; B } }
 * after:  for i { for j in 0..n { if (j <= i) A; fold; if (j <= i) B } }
 *
 * The fold now also runs outside the triangle, where its result is discarded. lower_idle_groups
 * later skips the tiles that lie wholly outside. It is safe when the fold has no side effects, and
 * each of its loads is one that an iteration inside the triangle makes too. That holds if the load
 * is independent of i or of j, and no row or column of the triangle is empty. */

/* Whether this part of the fold can run outside the triangle without a fault. */
static bool can_speculate(const Product *p, const IrNode *node, bool in_address)
{
    if (node->op == IR_VAR)
        return !in_address || node->var == p->sum->var ||
               !ir_declares(ir_body(p->inner), node->var);
    if (node->op == IR_IF || (node != p->sum && node->op == IR_FOR)) return false;
    if (node->op == IR_LOAD && ir_mentions(node, p->outer->var) && ir_mentions(node, p->inner->var))
        return false;
    if ((node->op == IR_DIV || node->op == IR_REM) && ir_is_integer(node->type) &&
        range_of(ir_kid(node, 1)).least < 1)
        return false;
    if (node->op == IR_SELECT &&
        !(effect_is_harmless(ir_kid(node, 1)) && effect_is_harmless(ir_kid(node, 2))))
        return false;
    LIST_FOR (kid, node->kids)
        if (!can_speculate(p, *kid, in_address || node->op == IR_LOAD)) return false;
    return true;
}

static void drop_empty_rows(Opt *o, const Product *p, Slope slope)
{
    Poly trips = poly_difference(o->arena, ir_kid(p->inner, 1), ir_kid(p->inner, 0));
    Poly in_row_zero = poly_without(o->arena, trips, p->outer->var);
    bool widens = slope.rises == slope.side;
    IrNode **bound = &p->outer->kids.at[!widens];
    *bound = widens
                 ? ir_binary(o->b, IR_MAX, *bound,
                             poly_node(o->b, poly_plus(poly_scale(o->arena, in_row_zero, -1), 1)))
                 : ir_binary(o->b, IR_MIN, *bound, poly_node(o->b, in_row_zero));
}

static void guard_all_but_the_sum(Opt *o, const Product *p, const IrNode *is_real)
{
    IrBuilder *b = o->b;
    IrNode *body = ir_body(p->inner);
    int at = edit_index_of(body, p->sum), after = at + 1;
    IrNode *rest = edit_block(b, body->kids.at + after, body->kids.count - after);
    body->kids.count = after;
    ir_append(b, body, ir_if(b, ir_clone(b, is_real), rest, NULL));
    for (int i = 0; i < at; i++) {
        IrNode *s = ir_kid(body, i);
        if (s->op != IR_LET && s->op != IR_DECLARE)
            body->kids.at[i] = ir_if(b, ir_clone(b, is_real), s, NULL);
        else if (s->kids.count)
            s->kids.at[0] =
                ir_select(b, ir_clone(b, is_real), ir_kid(s, 0), ir_number(b, s->var->type, 0));
    }
}

static bool widen_to_rectangle(Opt *o, const Product *p)
{
    IrBuilder *b = o->b;
    Slope slope;
    if (p->outer->role != IR_PARALLEL || p->inner->role != IR_PARALLEL ||
        !find_slope(o, p->inner, p->outer, &slope))
        return false;
    if (!effect_is_invariant(ir_kid(p->sum, 0), p->outer) ||
        !effect_is_invariant(ir_kid(p->sum, 1), p->outer) || ir_find(p->outer, IR_ATOMIC) ||
        !can_speculate(p, p->sum, false))
        return false;
    b->place = p->inner->place;
    drop_empty_rows(o, p, slope);
    IrNode *bound = ir_kid(p->inner, slope.side), *column = ir_use(b, p->inner->var);
    IrNode *longest_row = slope.rises == slope.side
                              ? edit_with(b, IR_SUB, ir_clone(b, ir_kid(p->outer, 1)), 1)
                              : ir_kid(p->outer, 0);
    p->inner->kids.at[slope.side] = at_row(o, bound, p->outer, longest_row);
    guard_all_but_the_sum(
        o, p, slope.side ? ir_binary(b, IR_LT, column, bound) : ir_binary(b, IR_LE, bound, column));
    opt_remark(o, p->inner->place, true, "loop '%s' is widened from a triangle to a rectangle",
               p->inner->var->name);
    return true;
}

/* ---- a triangle of terms ----
 *
 * before: for i { for j { A; for k in 0..i { fold }; B } }
 * after:  for each block of rows, starting at row r:
 *             for i, j { A; for k in 0..r { fold }; save the variables }
 *             for i, j { restore the variables; for k in r..i { fold }; B }
 *
 * It is safe unless the first nest of a row depends on either nest of an earlier row in the same
 * block. So even a triangular solve, whose rows do depend on each other, does most of its work as a
 * rectangular product. */

typedef struct Blocking {
    Product p;
    IrNode *rows, *columns;
    IrNode *blocks, *scratch; /* the loop over the blocks, and the declarations before it */
    int64_t size;
} Blocking;

/* Puts the loop over the blocks around the nest, and makes `rows` count within one block. */
static void enter_block(Opt *o, Blocking *k)
{
    IrBuilder *b = o->b;
    IrNode *rows = k->rows, *trips = edit_trips(b, rows);
    k->blocks =
        edit_counted(b, IR_SEQUENTIAL, arena_printf(o->arena, "%s_block", rows->var->name),
                     edit_with(b, IR_DIV, edit_with(b, IR_ADD, trips, k->size - 1), k->size));
    IrNode *start = ir_binary(b, IR_ADD, ir_kid(rows, 0),
                              edit_with(b, IR_MUL, ir_use(b, k->blocks->var), k->size));
    ir_substitute(b, ir_body(rows), rows->var,
                  ir_binary(b, IR_ADD, ir_clone(b, start), ir_use(b, rows->var)));
    rows->kids.at[0] = ir_i64(b, 0);
    rows->kids.at[1] =
        edit_with(b, IR_MIN, ir_binary(b, IR_SUB, ir_kid(rows, 1), ir_clone(b, start)), k->size);
    ir_append(b, ir_body(k->blocks), k->p.outer);
}

/* Splits the sum in two: the range that all rows of the block have in common, and the rest. Returns
 * the part that runs second. If the terms may be added in any order, the common range always runs
 * first. */
static IrNode *split_sum(Opt *o, const Blocking *k, Slope slope)
{
    IrBuilder *b = o->b;
    IrNode *body = ir_body(k->p.inner), *first = k->p.sum, *second = ir_clone(b, first);
    bool swaps = slope.side == 0 && first->role == IR_PARALLEL;
    IrNode *lower = swaps ? second : first, *upper = swaps ? first : second;
    IrNode *cut = at_row(o, ir_kid(first, slope.side), k->rows,
                         ir_i64(b, slope.rises == slope.side ? 0 : k->size - 1));
    lower->kids.at[1] = slope.side ? cut : ir_binary(b, IR_MIN, cut, ir_kid(lower, 1));
    upper->kids.at[0] =
        slope.side ? ir_binary(b, IR_MAX, ir_clone(b, cut), ir_kid(upper, 0)) : ir_clone(b, cut);
    edit_insert(b, body, edit_index_of(body, first) + 1, second);
    return second;
}

/* Passes each variable that the first nest declares and the second uses through an array, with one
 * element for each row and column of the block. */
static void pass_variables(Opt *o, const Blocking *k, IrNode *early, IrNode *late)
{
    IrBuilder *b = o->b;
    IrNode *width = edit_with(b, IR_AND, edit_with(b, IR_ADD, edit_trips(b, k->columns), 15), -16);
    IrNode *column =
        ir_binary(b, IR_SUB, ir_use(b, k->columns->var), ir_clone(b, ir_kid(k->columns, 0)));
    IrNode *index = ir_binary(
        b, IR_ADD, ir_binary(b, IR_MUL, ir_use(b, k->rows->var), ir_clone(b, width)), column);
    for (int i = early->kids.count - 1; i >= 0; i--) {
        IrVar *var = ir_declared(ir_kid(early, i));
        if (!var || !ir_mentions(late, var)) continue;
        IrVar *saved = ir_array_var_new(b, var->name, var->type, 64),
              *restored = ir_var_new(b, var->name, IR_VAR_MUTABLE, var->type);
        IrNode *element =
            ir_index(b, ir_use(b, saved), ir_clone(b, index), ir_size_bytes(var->type));
        ir_append(
            b, k->scratch,
            ir_statement(b, IR_ARRAY, saved, edit_with(b, IR_MUL, ir_clone(b, width), k->size)));
        ir_append(b, early, ir_store(b, ir_clone(b, element), ir_use(b, var)));
        ir_rename(late, var, restored);
        edit_insert(b, late, 0,
                    ir_statement(b, IR_DECLARE, restored, ir_load(b, var->type, element)));
    }
}

/* Shifts the loop to start at 0. The remaining triangle then has constant bounds once its rows are
 * unrolled. */
static void count_from_zero(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    IrNode *first = ir_kid(loop, 0);
    ir_substitute(b, ir_body(loop), loop->var, ir_binary(b, IR_ADD, first, ir_use(b, loop->var)));
    loop->kids.at[1] = poly_node(b, poly_difference(o->arena, ir_kid(loop, 1), first));
    loop->kids.at[0] = ir_i64(b, 0);
}

static IrNode *nest_around(Opt *o, const Blocking *k, IrNode *body, bool is_parallel)
{
    ir_body(k->p.inner)->kids = body->kids;
    IrNode *nest = ir_clone(o->b, k->p.outer),
           *rows = k->rows == k->p.outer ? nest : edit_only(ir_body(nest));
    if (is_parallel) rows->role = IR_PARALLEL, rows->var->facts.independent = true;
    return nest;
}

/* Divides the body at the second part of the sum, and gives each half a nest of its own. Fails if
 * the dependences forbid that. */
static bool distribute(Opt *o, Blocking *k, IrNode *second)
{
    IrNode *body = ir_body(k->p.inner);
    int at = edit_index_of(body, second);
    IrNode *early = edit_block(o->b, body->kids.at, at),
           *late = edit_block(o->b, body->kids.at + at, body->kids.count - at);
    bool is_sequential = k->rows->role != IR_PARALLEL;
    if (is_sequential &&
        (depend_between(o, k->rows, late, early) || depend_between(o, k->rows, early, early)))
        return false;
    if (!ir_mentions(ir_kid(second, 0), k->rows->var)) count_from_zero(o, second);
    pass_variables(o, k, early, late);
    IrNode *nests =
        EDIT_BLOCK(o->b, nest_around(o, k, early, true), nest_around(o, k, late, false));
    ir_body(k->blocks)->kids = nests->kids;
    return true;
}

static bool has_uninitialised(const IrNode *body)
{
    LIST_FOR (s, body->kids)
        if (ir_declared(*s) && (*s)->op != IR_FOR &&
            (!(*s)->kids.count || (*s)->var->type.lanes > 1))
            return true;
    return false;
}

static bool cut_into_blocks(Opt *o, IrNode *nest, int64_t size)
{
    Blocking k = {.size = size};
    Slope slope;
    if (!find_product(o, ir_clone(o->b, nest), &k.p) || has_uninitialised(ir_body(k.p.inner)))
        return false;
    bool rows_outside = find_slope(o, k.p.sum, k.p.outer, &slope);
    k.rows = rows_outside ? k.p.outer : k.p.inner, k.columns = rows_outside ? k.p.inner : k.p.outer;
    if (!find_slope(o, k.p.sum, k.rows, &slope) || k.columns->role != IR_PARALLEL) return false;
    for (int side = 0; side < 2; side++)
        if (ir_mentions(ir_kid(k.p.inner, side), k.p.outer->var) ||
            !effect_is_harmless(ir_kid(k.p.inner, side)) ||
            !effect_is_invariant(ir_kid(k.p.sum, side), ir_body(k.p.inner)) ||
            ir_mentions(ir_kid(k.p.sum, side), k.columns->var))
            return false;
    if (range_typical_trips(k.rows) < 2 * size || range_typical_trips(k.columns) < FEWEST_COLUMNS)
        return false;

    IrNode original = *nest;
    o->b->place = k.rows->place;
    enter_block(o, &k);
    IrNode *second = split_sum(o, &k, slope);
    k.scratch = ir_block(o->b, NULL);
    *nest = *EDIT_BLOCK(o->b, k.scratch, k.blocks);
    opt_simplify(o, k.blocks);
    bool done = distribute(o, &k, second);
    if (!done) *nest = original;
    opt_remark(o, k.rows->place, done,
               done ? "loop '%s' is cut into blocks%s" : "loop '%s' is not cut into blocks: %s",
               k.rows->var->name,
               done ? ", each a rectangular product and a small triangle" : o->obstacle);
    return done;
}

/* `level` is the index of the largest size in block_rows that may still be used. */
static void visit(Opt *o, IrNode *s, int level)
{
    Product p;
    if (find_product(o, s, &p) && widen_to_rectangle(o, &p)) return;
    for (int next = level; next < COUNT_OF(block_rows); next++) {
        if (s->op != IR_FOR || !cut_into_blocks(o, s, block_rows[next])) continue;
        opt_simplify(o, s);
        level = next + 1;
        break;
    }
    /* Nothing inside a parallel loop is cut into blocks, because each iteration would need its own
     * arrays. */
    if (s->op == IR_FOR && s->role != IR_SEQUENTIAL) level = COUNT_OF(block_rows);
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) visit(o, *kid, level);
}

bool prepare_triangles(Opt *o)
{
    visit(o, o->kernel->body, 0);
    return true;
}
