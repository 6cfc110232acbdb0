/* before: vector for v { if (i + v < n) b[i + v] = a[max(i + v - 1, 0)] }
 * after:  if (i + 15 < n && i - 1 >= 0) vector for v { b[i + v] = a[i + v - 1] } else for v { as
 * before }
 *
 * A comparison that is linear in the counters of a box holds throughout the box if it holds in one
 * corner, so one test replaces all. Padding guards are expected to hold, and the user's conditions
 * to be as they are in the middle of the iteration space. */
#include "opt/analysis/lanes.h"
#include "opt/canonical/simplify.h"
#include "opt/lower/lower.h"

enum { MAX_TESTS = 16 };

typedef struct Partition {
    Opt *o;
    IrNode *loop;
    IrNodes box;      /* the loops with fixed sizes around the node at hand */
    LIST(Poly) tests; /* none is negative away from the edges */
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

/* Arranges that `value` is not negative anywhere in the box. */
static bool demand(Partition *p, Poly value, bool is_padding)
{
    bool in_box = false;
    LIST_FOR (loop, p->box) {
        int64_t stride, last = ir_kid(*loop, 1)->value.i - 1, drop;
        if (!poly_constant_stride(p->o->arena, value, (*loop)->var, &stride)) return false;
        if (__builtin_mul_overflow(min64(stride, 0), last, &drop)) return false;
        value = poly_plus(poly_without(p->o->arena, value, (*loop)->var), drop);
        in_box |= stride != 0;
    }
    if ((!in_box && !is_padding) || range_is_any(poly_range(value))) return false;
    IrNode *corner = poly_node(p->o->b, value);
    if (!effect_is_stable(corner) || !effect_is_harmless(corner) ||
        !effect_is_invariant(corner, p->loop))
        return false;
    int64_t typical;
    if (!is_padding && (!range_typical(corner, &typical) || typical < 0)) return false;
    return add_test(p, poly_of(p->o->arena, corner));
}

/* Demands left + margin <= right. */
static bool demand_gap(Partition *p, const IrNode *left, const IrNode *right, int margin,
                       bool is_padding)
{
    Poly gap;
    return simplify_comparable(p->o->arena, right, left, &gap) &&
           demand(p, poly_plus(gap, -margin), is_padding);
}

/* What the node is away from the edges, or NULL. */
static IrNode *settled(Partition *p, IrNode *e)
{
    IrBuilder *b = p->o->b;
    IrNode *left = ir_kid(e, 0), *right = ir_kid(e, 1);
    if (e->op == IR_MIN || e->op == IR_MAX) {
        if (demand_gap(p, left, right, 0, false)) return e->op == IR_MIN ? left : right;
        return demand_gap(p, right, left, 0, false) ? (e->op == IR_MIN ? right : left) : NULL;
    }
    if (e->op == IR_EQ || e->op == IR_NE) {
        bool differ = demand_gap(p, left, right, 1, false) || demand_gap(p, right, left, 1, false);
        return differ ? ir_bool(b, e->op == IR_NE) : NULL;
    }
    bool is_padding = e->op == IR_LT && e->is_padding;
    if (demand_gap(p, left, right, e->op == IR_LT, is_padding)) return ir_bool(b, true);
    return demand_gap(p, right, left, e->op == IR_LE, false) ? ir_bool(b, false) : NULL;
}

static void settle(Partition *p, IrNode *node)
{
    int64_t trips;
    int depth = p->box.count;
    if (node->op == IR_FOR && edit_fixed_trips(node, &trips)) LIST_PUSH(p->o->arena, p->box, node);
    LIST_FOR (kid, node->kids) settle(p, *kid);
    p->box.count = depth;
    IrNode *value = node->op >= IR_MIN && node->op <= IR_LE ? settled(p, node) : NULL;
    if (value) *node = *value;
}

/* A condition around the whole body that the box does not change goes outside it, where it does not
 * keep the iterations' loads from starting together. */
static void hoist_condition(Opt *o, IrNode *box)
{
    IrNode *branch = edit_only(ir_body(box));
    if (!branch || branch->op != IR_IF || ir_kid(branch, 2)->kids.count ||
        !effect_is_invariant(ir_kid(branch, 0), box) || !effect_is_harmless(ir_kid(branch, 0)))
        return;
    IrNode *loop = edit_take(o->b, box);
    loop->kids.at[2] = ir_kid(branch, 1);
    *box = *ir_if(o->b, ir_kid(branch, 0), loop, NULL);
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

/* On threads the edges run as plain loops, which keeps the code small, unless masks do it better.
 * Items keep their tiles in registers, which only unrolled code can index. */
static void partition(Opt *o, IrNode *s)
{
    bool is_box = s->op == IR_FOR && (s->role == IR_UNROLLED || s->role == IR_VECTORISED);
    if (!is_box || ir_find(s, IR_BARRIER)) {
        partition_inside(o, s);
        return;
    }
    Partition p = {.o = o, .loop = ir_clone(o->b, s)};
    settle(&p, p.loop);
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
