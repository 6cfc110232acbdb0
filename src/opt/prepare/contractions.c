/* Moves the sum of a contraction, such as a matrix product, innermost, which is where the recipes
 * look for it.
 *
 * before: for i { for k { let a = A[i][k]; for j { C[i][j] += a * B[k][j] } } }
 * after:  for i { for j { for k { C[i][j] += A[i][k] * B[k][j] } } }
 *
 * A sum around the parallel loops is moved inside them likewise. rewrite_reorder checks that each
 * interchange is legal, and each element keeps the order of its additions. */
#include "opt/analysis/dependence.h"
#include "opt/prepare/prepare.h"
#include "opt/rewrite/rewrite.h"

/* If `sum` has the form of the loop over k at the top of this file, returns the loop over j.
 * Otherwise NULL. */
static IrNode *match_row_update(Opt *o, const IrNode *rows, IrNode *sum)
{
    if (sum->op != IR_FOR || sum->role != IR_SEQUENTIAL || !ir_body(sum)->kids.count) return NULL;
    IrNodes statements = ir_body(sum)->kids, accesses = {0};
    IrNode *columns = statements.at[statements.count - 1];
    if (columns->op != IR_FOR || columns->role != IR_PARALLEL || columns->reductions.count)
        return NULL;
    for (int i = 0; i + 1 < statements.count; i++)
        if (statements.at[i]->op != IR_LET ||
            !effect_is_invariant(ir_kid(statements.at[i], 0), columns))
            return NULL;
    opt_accesses(o, ir_body(columns), &accesses);
    bool accumulates = false, is_reused = false;
    LIST_FOR (access, accesses) {
        const IrNode *pointer = ir_kid(*access, 0);
        accumulates |= (*access)->op == IR_STORE && !ir_mentions(pointer, sum->var);
        is_reused |= ir_mentions(pointer, sum->var) && ir_mentions(pointer, columns->var) &&
                     !ir_mentions(pointer, rows->var);
    }
    return accumulates && is_reused ? columns : NULL;
}

static void sink_sum(Opt *o, IrNode *rows, IrNode *sum, IrNode *columns)
{
    IrNode *body = ir_body(sum);
    for (int i = 0; i + 1 < body->kids.count; i++)
        ir_substitute(o->b, body, ir_kid(body, i)->var, ir_kid(ir_kid(body, i), 0));
    body->kids = EDIT_BLOCK(o->b, columns)->kids;
    rewrite_reorder(o, ir_body(rows), (IrNodes){(IrNode *[]){columns, sum}, 2});
}

static bool is_sum_over_columns(const IrNode *s)
{
    return s->op == IR_FOR && s->role == IR_PARALLEL && !s->reductions.count &&
           edit_has_loop(ir_body(s));
}

/* Distributes `parallel for i { A; B }` into two loops if it holds only loops and one of them has a
 * sum, so that the sum is perfectly nested. That is safe because the iterations are independent. */
static void distribute_rows(Opt *o, IrNode *rows)
{
    bool has_sum = false;
    LIST_FOR (s, ir_body(rows)->kids) {
        if ((*s)->op != IR_FOR) return;
        has_sum |= is_sum_over_columns(*s);
    }
    if (!has_sum || ir_body(rows)->kids.count < 2) return;
    if (!effect_is_stable(ir_kid(rows, 0)) || !effect_is_stable(ir_kid(rows, 1))) return;
    IrNode *loops = ir_block(o->b, NULL);
    LIST_FOR (s, ir_body(rows)->kids) {
        IrNode *copy = rewrite_copy_header(o, rows, rows->var->name);
        ir_rename(*s, rows->var, copy->var);
        ir_append(o->b, ir_body(copy), *s);
        ir_append(o->b, loops, copy);
    }
    *rows = *loops;
}

/* Interchanges `for k { parallel for i { C[i] += ... } }`, unless one i depends on another from an
 * earlier k. */
static void sink_outer_sums(Opt *o, IrNode *parent)
{
    LIST_FOR (kid, parent->kids) {
        if (!ir_is_statement(*kid)) continue;
        IrNode *sum = *kid, *rows = sum->op == IR_FOR && sum->role == IR_SEQUENTIAL
                                        ? edit_only(ir_body(sum))
                                        : NULL;
        IrNode *store = rows && rows->op == IR_FOR && rows->role == IR_PARALLEL
                            ? ir_find(rows, IR_STORE)
                            : NULL;
        if (store && !ir_mentions(ir_kid(store, 0), sum->var) && ir_mentions(rows, sum->var) &&
            !depend_possible(o, (Direction[]){{sum, EARLIER_ITERATION}, {rows, EARLIER_ITERATION}},
                             2) &&
            rewrite_reorder(o, parent, (IrNodes){(IrNode *[]){rows, sum}, 2}))
            opt_remark(o, rows->place, true, "loop '%s' is moved inside loop '%s'", rows->var->name,
                       sum->var->name);
        if (sum->op != IR_FOR || sum->role == IR_SEQUENTIAL) sink_outer_sums(o, sum);
    }
}

bool prepare_contractions(Opt *o)
{
    if (o->limits->execution != IR_PIPELINES) sink_outer_sums(o, o->kernel->body);
    IrNodes nests = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_PARALLEL, &nests);
    LIST_FOR (nest, nests) {
        IrNodes band = edit_band(o->arena, *nest);
        IrNode *rows = band.at[band.count - 1];
        for (int i = 0; i < ir_body(rows)->kids.count; i++) {
            IrNode *sum = ir_kid(ir_body(rows), i), *columns = match_row_update(o, rows, sum);
            if (columns) sink_sum(o, rows, sum, columns);
        }
        for (int i = band.count - 1; i >= 0; i--) {
            distribute_rows(o, band.at[i]);
            if (i) edit_flatten(o->arena, ir_body(band.at[i - 1]));
        }
    }
    return prepare_accumulators(o);
}
