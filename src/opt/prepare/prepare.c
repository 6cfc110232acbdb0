/* Applies the general rewrites wherever they are legal and always pay. */
#include "opt/prepare/prepare.h"

#include "opt/analysis/dependence.h"
#include "opt/canonical/canonical.h"
#include "opt/lower/lower.h"
#include "opt/rewrite/rewrite.h"

enum {
    WINDOW_TRIPS = 7,
    WINDOW_NODES = 1600, /* a 7 by 7 window of plain taps */

    REGISTER_ARRAY = 64,         /* elements */
    REGISTER_ARRAY_NODES = 8000, /* sorting a 3 by 3 window, or multiplying 4 by 4 matrices */

    /* Below this, starting threads or a launch costs more than a loop that nobody marked gains. */
    WORTH_SHARING = 50000,
};

static void unroll(Opt *o, IrNode *loop)
{
    opt_remark(o, loop->place, true, "loop '%s' is unrolled", loop->var->name);
    lower_unroll(o, loop);
}

static void unroll_windows(Opt *o, IrNode *s, bool is_inner)
{
    bool is_loop = s->op == IR_FOR || s->op == IR_LOOP;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) unroll_windows(o, *kid, is_inner || is_loop);
    int64_t first, end;
    if (s->op != IR_FOR || s->role != IR_SEQUENTIAL || !is_inner) return;
    if (s->hints.unroll && o->limits->execution == IR_PIPELINES) return;
    if (!ir_is_number(ir_kid(s, 0), &first) || !ir_is_number(ir_kid(s, 1), &end)) return;
    int64_t trips = range_typical_trips(s);
    if (trips <= WINDOW_TRIPS && !edit_has_loop(ir_body(s)) &&
        trips * ir_node_count(s) <= WINDOW_NODES)
        unroll(o, s);
}

static double unrolled_nodes(const IrNode *node)
{
    double nodes = 1;
    LIST_FOR (kid, node->kids) nodes += unrolled_nodes(*kid);
    return nodes * opt_repeats(node);
}

/* Appends the loops whose counters subscript the array. False if anything else does. */
static bool find_subscripting_loops(Opt *o, IrNode *scope, const IrVar *array, IrNodes *loops)
{
    IrNodes accesses = {0}, candidates = {0};
    IrVars vars = {0};
    opt_accesses(o, scope, &accesses);
    LIST_FOR (access, accesses) {
        IrNode *pointer = ir_kid(*access, 0);
        if (effect_origin(pointer) != array) continue;
        if (!effect_is_stable(pointer)) return false;
        effect_free_vars(o->arena, pointer, &vars);
    }
    ir_collect(o->arena, scope, IR_FOR, &candidates);
    for (int i = candidates.count - 1; i >= 0; i--) {
        IrNode *loop = candidates.at[i];
        if (!effect_lists(vars, loop->var)) continue;
        effect_free_vars(o->arena, ir_kid(loop, 0), &vars);
        effect_free_vars(o->arena, ir_kid(loop, 1), &vars);
        if (loop->role != IR_SEQUENTIAL || ir_find(ir_kid(loop, 0), IR_LOAD) ||
            ir_find(ir_kid(loop, 1), IR_LOAD) || unrolled_nodes(loop) > REGISTER_ARRAY_NODES)
            return false;
        LIST_PUSH(o->arena, *loops, loop);
    }
    return loops->count > 0 && vars.count == loops->count + 1;
}

/* A small array can live in registers once the loops that subscript it are gone. The outermost goes
 * first, which makes the bounds of a triangular nest constants. */
static void unroll_for_registers(Opt *o, IrNode *s, bool is_inner)
{
    for (int i = 0; i < s->kids.count; i++) {
        IrNode *kid = ir_kid(s, i);
        int64_t count;
        bool is_small = is_inner && kid->op == IR_ARRAY && ir_is_number(ir_kid(kid, 0), &count) &&
                        count <= REGISTER_ARRAY;
        for (IrNodes loops = {0}; is_small && find_subscripting_loops(o, s, kid->var, &loops);
             loops.count = 0) {
            IrNode *outermost = loops.at[loops.count - 1];
            if (ir_kid(outermost, 0)->op != IR_CONST || ir_kid(outermost, 1)->op != IR_CONST) break;
            unroll(o, outermost);
            opt_simplify(o, outermost);
        }
        if (ir_is_statement(kid))
            unroll_for_registers(o, kid, is_inner || kid->op == IR_FOR || kid->op == IR_LOOP);
    }
}

bool prepare_unroll_short_loops(Opt *o)
{
    unroll_for_registers(o, o->kernel->body, false);
    unroll_windows(o, o->kernel->body, false);
    return true;
}

/* ---- accumulators ---- */

static void keep_in_variable(Opt *o, IrNode *block, IrNode *loop, IrNode *store)
{
    const IrVar *origin = effect_origin(ir_kid(store, 0));
    if (origin && origin->facts.is_copy) return;
    if (rewrite_stage(o, block, &(Stage){.access = store, .around = loop}))
        opt_remark(o, store->place, true, "the element is kept in a register during loop '%s'",
                   loop->var->name);
    else
        opt_remark(o, store->place, false,
                   "the element is not kept in a register during loop '%s': %s", loop->var->name,
                   o->refusal);
}

static void keep_in_variables(Opt *o, IrNode *s)
{
    IrNodes kids = {0}; /* a copy, since staging inserts statements */
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) LIST_PUSH(o->arena, kids, *kid);
    LIST_FOR (kid, kids) {
        keep_in_variables(o, *kid);
        if ((*kid)->op != IR_FOR || (*kid)->role != IR_SEQUENTIAL) continue;
        IrNodes stores = {0};
        ir_collect(o->arena, *kid, IR_STORE, &stores);
        LIST_FOR (store, stores)
            if (effect_is_invariant(ir_kid(*store, 0), *kid)) keep_in_variable(o, s, *kid, *store);
    }
}

bool prepare_accumulators(Opt *o)
{
    keep_in_variables(o, o->kernel->body);
    return true;
}

/* ---- parallel loops ---- */

static int reads_of(const IrNode *tree, const IrVar *var)
{
    int reads = tree->op == IR_VAR && tree->var == var;
    LIST_FOR (kid, tree->kids) reads += reads_of(*kid, var);
    return reads;
}

/* Whether `var` is one term of a chain of this operator. */
static bool is_term(const IrNode *expr, IrOp op, const IrVar *var)
{
    if (expr->op == IR_VAR) return expr->var == var;
    if (op == IR_ADD && expr->op == IR_SUB) return is_term(ir_kid(expr, 0), op, var);
    return expr->op == op &&
           (is_term(ir_kid(expr, 0), op, var) || is_term(ir_kid(expr, 1), op, var));
}

static bool only_accumulates(IrNode *loop, IrNodes sets, const IrVar *var, IrOp op)
{
    int updates = 0;
    LIST_FOR (set, sets) {
        if ((*set)->var != var) continue;
        if (!is_term(ir_kid(*set, 0), op, var)) return false;
        updates++;
    }
    return updates == reads_of(loop, var);
}

/* Integer arithmetic gives the same result in any order; floats only where the flags allow it. */
static void find_reductions(Opt *o, IrNode *loop)
{
    static const IrOp ops[] = {
        [IR_COMBINE_ADD] = IR_ADD, [IR_COMBINE_MUL] = IR_MUL, [IR_COMBINE_MIN] = IR_MIN,
        [IR_COMBINE_MAX] = IR_MAX, [IR_COMBINE_AND] = IR_AND, [IR_COMBINE_OR] = IR_OR,
        [IR_COMBINE_XOR] = IR_XOR};
    IrNodes sets = {0};
    ir_collect(o->arena, loop, IR_SET, &sets);
    LIST_FOR (set, sets) {
        IrVar *var = (*set)->var;
        bool may_reorder = ir_is_integer(var->type) ||
                           (ir_is_float(var->type) && o->b->module->float_rules.reassociate);
        if (!may_reorder || var->type.lanes > 1 || ir_declares(loop, var)) continue;
        for (int c = 0; c < COUNT_OF(ops) && !effect_reduces(loop, var); c++)
            if (only_accumulates(loop, sets, var, ops[c]))
                LIST_PUSH(o->arena, loop->reductions, {var, (IrCombine)c});
    }
}

static void find_parallel(Opt *o, IrNode *s, bool is_shared)
{
    bool has_marked =
        edit_has_role(s, IR_PARALLEL) || edit_has_role(s, IR_GROUP) || edit_has_role(s, IR_ITEM);
    if (s->op == IR_FOR && s->role == IR_SEQUENTIAL && !edit_has_role(s, IR_GROUP) &&
        !edit_has_role(s, IR_ITEM)) {
        int declared = s->reductions.count;
        find_reductions(o, s);
        bool pays = is_shared || has_marked || opt_work(s) >= WORTH_SHARING ||
                    o->limits->execution == IR_PIPELINES;
        if (!rewrite_is_independent(o, s)) {
            s->reductions.count = declared;
            opt_remark(o, s->place, false, "loop '%s' runs in order: %s", s->var->name,
                       o->obstacle);
        } else if (pays) {
            s->role = IR_PARALLEL;
            opt_remark(o, s->place, true, "loop '%s' is proved to be parallel", s->var->name);
        }
    }
    is_shared = is_shared || (s->op == IR_FOR && s->role != IR_SEQUENTIAL);
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) find_parallel(o, *kid, is_shared);
}

bool prepare_parallel_loops(Opt *o)
{
    find_parallel(o, o->kernel->body, false);
    return true;
}

/* ---- contractions ---- */

/* for k { let a = A[i][k]; for j { C[i][j] += a * B[k][j] } }: the inner loop, or NULL. */
static IrNode *row_update(Opt *o, const IrNode *rows, IrNode *sum)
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

/* parallel for i { A; B } becomes two loops, which is safe since its iterations are independent. */
static void separate(Opt *o, IrNode *rows)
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

/* for k { parallel for i { C[i] += ... } } goes the other way round, if each i keeps to itself. */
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
            IrNode *sum = ir_kid(ir_body(rows), i), *columns = row_update(o, rows, sum);
            if (columns) sink_sum(o, rows, sum, columns);
        }
        for (int i = band.count - 1; i >= 0; i--) {
            separate(o, band.at[i]);
            if (i) edit_flatten(o->arena, ir_body(band.at[i - 1]));
        }
    }
    return prepare_accumulators(o);
}
