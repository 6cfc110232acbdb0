/* Loop partitioning: an unrolled or vector loop gets a second version for the interior of the
 * iteration space, without the conditions that matter only at its edges.
 *
 * before: vector for v { if (i + v < n) b[i + v] = a[max(i + v - 1, 0)] }
 * after:  if (i + 15 < n && i - 1 >= 0) vector for v { b[i + v] = a[i + v - 1] }
 *         else for v { as before }
 *
 * A comparison that is linear in the counters of fixed-size loops holds in all their iterations if
 * it holds at the worst corner, so one test before the loops replaces it. The interior version
 * assumes that padding guards hold, and that the user's conditions are as they are in the middle of
 * the iteration space. */
#include "opt/analysis/lanes.h"
#include "opt/canonical/simplify.h"
#include "opt/lower/lower.h"

enum { MAX_TESTS = 16 };

typedef struct Partition {
    Opt *o;
    IrNode *loop;
    IrNodes inner_loops; /* the fixed-size loops around the current node */
    LIST(Poly) tests;    /* the interior version runs if none of these is negative */
} Partition;

static bool add_test(Partition *p, Poly test)
{
    int64_t gap;
    LIST_FOR (known, p->tests) {
        if (!poly_is_constant(poly_add(p->o->arena, test, -1, *known), &gap)) continue;
        if (gap < 0) *known = test;
        return true;
    }
    if (p->tests.count == MAX_TESTS) return false;
    LIST_PUSH(p->o->arena, p->tests, test);
    return true;
}

/* Adds a test which ensures that `value` is not negative in any iteration of the fixed-size loops.
 * Returns false if there is no such test, or if it would typically fail. */
static bool require_not_negative(Partition *p, Poly value, bool is_padding)
{
    bool varies_inside = false;
    LIST_FOR (loop, p->inner_loops) {
        int64_t stride, last = ir_kid(*loop, 1)->value.i - 1, drop;
        if (!poly_constant_stride(p->o->arena, value, (*loop)->var, &stride)) return false;
        if (__builtin_mul_overflow(min64(stride, 0), last, &drop)) return false;
        value = poly_plus(poly_without(p->o->arena, value, (*loop)->var), drop);
        varies_inside |= stride != 0;
    }
    if ((!varies_inside && !is_padding) || range_is_any(poly_range(value))) return false;
    IrNode *corner = poly_node(p->o->b, value);
    if (!effect_is_stable(corner) || !effect_is_harmless(corner) ||
        !effect_is_invariant(corner, p->loop))
        return false;
    int64_t typical;
    if (!is_padding && (!range_typical(corner, &typical) || typical < 0)) return false;
    return add_test(p, poly_of(p->o->arena, corner));
}

/* Likewise for left + margin <= right. */
static bool require_gap(Partition *p, const IrNode *left, const IrNode *right, int margin,
                        bool is_padding)
{
    Poly gap;
    return simplify_comparable(p->o->arena, right, left, &gap) &&
           require_not_negative(p, poly_plus(gap, -margin), is_padding);
}

/* What a comparison, a minimum or a maximum reduces to in the interior, or NULL. */
static IrNode *value_in_interior(Partition *p, IrNode *e)
{
    IrBuilder *b = p->o->b;
    IrNode *left = ir_kid(e, 0), *right = ir_kid(e, 1);
    if (e->op == IR_MIN || e->op == IR_MAX) {
        if (require_gap(p, left, right, 0, false)) return e->op == IR_MIN ? left : right;
        return require_gap(p, right, left, 0, false) ? (e->op == IR_MIN ? right : left) : NULL;
    }
    if (e->op == IR_EQ || e->op == IR_NE) {
        bool differ =
            require_gap(p, left, right, 1, false) || require_gap(p, right, left, 1, false);
        return differ ? ir_bool(b, e->op == IR_NE) : NULL;
    }
    bool is_padding = e->op == IR_LT && e->is_padding;
    if (require_gap(p, left, right, e->op == IR_LT, is_padding)) return ir_bool(b, true);
    return require_gap(p, right, left, e->op == IR_LE, false) ? ir_bool(b, false) : NULL;
}

static void assume_interior(Partition *p, IrNode *node)
{
    int64_t trips;
    int depth = p->inner_loops.count;
    if (node->op == IR_FOR && edit_fixed_trips(node, &trips))
        LIST_PUSH(p->o->arena, p->inner_loops, node);
    LIST_FOR (kid, node->kids) assume_interior(p, *kid);
    p->inner_loops.count = depth;
    IrNode *value = node->op >= IR_MIN && node->op <= IR_LE ? value_in_interior(p, node) : NULL;
    if (value) *node = *value;
}

/* Moves an invariant condition around the loop's whole body out of the loop. Inside, it would keep
 * the loads of different iterations from being issued together. */
static void hoist_condition(Opt *o, IrNode *inner_loops)
{
    IrNode *branch = edit_only(ir_body(inner_loops));
    if (!branch || branch->op != IR_IF || ir_kid(branch, 2)->kids.count ||
        !effect_is_invariant(ir_kid(branch, 0), inner_loops) ||
        !effect_is_harmless(ir_kid(branch, 0)))
        return;
    IrNode *loop = edit_take(o->b, inner_loops);
    loop->kids.at[2] = ir_kid(branch, 1);
    *inner_loops = *ir_if(o->b, ir_kid(branch, 0), loop, NULL);
    hoist_condition(o, loop);
}

static void partition(Opt *o, IrNode *s);

static void partition_inside(Opt *o, IrNode *s)
{
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) partition(o, *kid);
}

static bool is_cheap_with_masks(Opt *o, IrNode *loop)
{
    if (loop->role != IR_VECTORISED || !o->limits->has_masks) return false;
    IrNodes accesses = {0};
    opt_accesses(o, loop, &accesses);
    Lanes lanes = lanes_of(o, loop);
    LIST_FOR (access, accesses)
        if (lanes_vary(&lanes, ir_kid(*access, 0)) && !lanes_are_adjacent(&lanes, *access))
            return false;
    return true;
}

/* On a CPU the edges run as plain loops, which keeps the code small, unless masked vectors are
 * cheaper. On a GPU they stay unrolled, because an item keeps its tile in registers, which only
 * unrolled code can index. */
static void partition(Opt *o, IrNode *s)
{
    bool is_unrolled_or_vector =
        s->op == IR_FOR && (s->role == IR_UNROLLED || s->role == IR_VECTORISED);
    if (!is_unrolled_or_vector || ir_find(s, IR_BARRIER)) {
        partition_inside(o, s);
        return;
    }
    Partition p = {.o = o, .loop = ir_clone(o->b, s)};
    assume_interior(&p, p.loop);
    if (p.tests.count == 0) {
        hoist_condition(o, s);
        return;
    }
    opt_simplify(o, p.loop);
    hoist_condition(o, p.loop);
    IrNode *inside = NULL, *edges = edit_take(o->b, s);
    LIST_FOR (test, p.tests)
        inside = edit_both(o->b, inside,
                           ir_binary(o->b, IR_LE, ir_i64(o->b, 0), poly_node(o->b, *test)));
    if (o->limits->execution == IR_THREADS && !is_cheap_with_masks(o, edges)) {
        edges->role = IR_SEQUENTIAL;
        partition_inside(o, edges);
    }
    *s = *ir_if(o->b, inside, p.loop, edges);
}

bool lower_partition(Opt *o)
{
    partition(o, o->kernel->body);
    return true;
}
