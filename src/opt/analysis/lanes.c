/* Finds the varying variables as a fixed point, and weighs vector code against scalar code. */
#include "opt/analysis/lanes.h"

#include "ir/math.h"

bool lanes_differ_in(const Lanes *l, const IrVar *var)
{
    return var->id < l->ids && l->is_varying[var->id];
}

static void add_varying(Lanes *l, const IrVar *var)
{
    l->varying_count += !l->is_varying[var->id];
    l->is_varying[var->id] = true;
}

bool lanes_vary(const Lanes *l, const IrNode *expr)
{
    if (expr->op == IR_VAR) return lanes_differ_in(l, expr->var);
    LIST_FOR (kid, expr->kids)
        if (lanes_vary(l, *kid)) return true;
    return false;
}

static bool branches_apart(const Lanes *l, const IrNode *s)
{
    if (s->op == IR_FOR) return lanes_vary(l, ir_kid(s, 0)) || lanes_vary(l, ir_kid(s, 1));
    return s->op == IR_IF && lanes_vary(l, ir_kid(s, 0));
}

static bool some_lanes_exit(const Lanes *l, const IrNode *s)
{
    if (branches_apart(l, s) && effect_escapes(s)) return true;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid) && some_lanes_exit(l, *kid)) return true;
    return false;
}

bool lanes_diverge(const Lanes *l, const IrNode *statement)
{
    if (statement->op == IR_BLOCK) return statement->var && some_lanes_exit(l, statement);
    return branches_apart(l, statement);
}

static void find_varying(Lanes *l, const IrNode *s, bool masked)
{
    bool assigns = s->op == IR_LET || s->op == IR_SET || (s->op == IR_DECLARE && s->kids.count);
    bool varies = (assigns && lanes_vary(l, ir_kid(s, 0))) || (s->op == IR_SET && masked) ||
                  (s->op == IR_FOR && (branches_apart(l, s) || (masked && effect_escapes(s))));
    if (varies) add_varying(l, s->var);
    masked = masked || lanes_diverge(l, s);
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) find_varying(l, *kid, masked);
}

Lanes lanes_of_counter(Opt *o, const IrVar *counter)
{
    int ids = o->b->module->var_count;
    Lanes l = {o, counter, NEW_ARRAY(o->arena, bool, ids), ids};
    add_varying(&l, counter);
    return l;
}

Lanes lanes_of(Opt *o, const IrNode *loop)
{
    Lanes l = lanes_of_counter(o, loop->var);
    for (int known = 0; known < l.varying_count;) {
        known = l.varying_count;
        find_varying(&l, ir_body(loop), false);
    }
    return l;
}

static bool varies_beside_counter(const Lanes *l, const IrNode *expr)
{
    LIST_FOR (kid, expr->kids)
        if (varies_beside_counter(l, *kid)) return true;
    return expr->op == IR_VAR && expr->var != l->counter && lanes_differ_in(l, expr->var);
}

/* Vector code computes a strided expression from its value in the first lane, even if that lane is
 * inactive, so the expression must not fault there. Its polynomial cannot tell, since loads that
 * cancel out do not appear in it. */
static bool may_fault_in_some_lane(const Lanes *l, const IrNode *expr)
{
    bool is_risky = expr->op == IR_LOAD || expr->op == IR_DIV || expr->op == IR_REM;
    if (is_risky && lanes_vary(l, expr) && !effect_is_harmless(expr)) return true;
    LIST_FOR (kid, expr->kids)
        if (may_fault_in_some_lane(l, *kid)) return true;
    return false;
}

bool lanes_stride(const Lanes *l, const IrNode *expr, int64_t *stride)
{
    Arena *arena = l->o->arena;
    Poly value;
    if (expr->type.scalar == IR_PTR) {
        Address address = poly_address(arena, expr);
        if (lanes_vary(l, address.base)) return false;
        value = address.offset;
    } else if (ir_is_integer(expr->type)) {
        value = poly_of(arena, expr);
    } else {
        return false;
    }
    LIST_FOR (term, value.terms)
        for (int i = 0; i < term->degree; i++)
            if (varies_beside_counter(l, term->factors[i])) return false;
    return poly_constant_stride(arena, value, l->counter, stride) &&
           !may_fault_in_some_lane(l, expr);
}

bool lanes_are_adjacent(const Lanes *l, const IrNode *access)
{
    IrType type = ir_accessed_type(access);
    int64_t stride;
    return type.scalar != IR_BOOL && lanes_stride(l, ir_kid(access, 0), &stride) &&
           stride == ir_size_bytes(type);
}

static bool fits_a_lane(IrType type)
{
    return type.lanes == 1 && type.scalar != IR_PTR && type.scalar != IR_LONG_DOUBLE;
}

static const char *fault_in(const Lanes *l, const IrNode *node)
{
    if (node->op == IR_ATOMIC || node->op == IR_ARRAY) return "it holds an atomic or a local array";
    if (node->op == IR_FOR && node->role != IR_SEQUENTIAL && node->role != IR_PARALLEL &&
        node->role != IR_UNROLLED)
        return "it holds a bound loop";
    bool declares_varying = ir_declared(node) && lanes_differ_in(l, node->var);
    if (node->type.lanes > 1 || node->type.scalar == IR_LONG_DOUBLE ||
        (declares_varying && !fits_a_lane(node->var->type)))
        return "a pointer, a vector or a long double would have to fill a lane";
    LIST_FOR (kid, node->kids) {
        const char *why = fault_in(l, *kid);
        if (why) return why;
    }
    return NULL;
}

const char *lanes_fault(Opt *o, IrNode *loop)
{
    if (effect_is_ordered(loop) || effect_escapes(loop))
        return "it holds a call, a print or an exit";
    Lanes l = lanes_of(o, loop);
    return fault_in(&l, ir_body(loop));
}

/* ---- Whether vector code is faster ---- */

static int widest_bytes(const Lanes *l, const IrNode *node)
{
    int64_t stride;
    bool is_value = !ir_is_statement(node);
    if (is_value && (node->type.scalar == IR_PTR || !lanes_vary(l, node))) return 0;
    if (is_value && lanes_stride(l, node, &stride)) return 0;
    int widest =
        node->op == IR_STORE ? ir_size_bytes(ir_kid(node, 1)->type) : ir_size_bytes(node->type);
    if (node->op == IR_SET) widest = ir_size_bytes(node->var->type);
    if (ir_is_narrow_float(node->type)) widest = sizeof(float); /* which it is computed in */
    LIST_FOR (kid, node->kids) widest = (int)max64(widest, widest_bytes(l, *kid));
    return widest;
}

/* The work that vector code still does once for each lane. */
static double lane_work(const Lanes *l, const IrNode *node, bool masked)
{
    bool is_access = node->op == IR_LOAD || node->op == IR_STORE;
    if (is_access && lanes_vary(l, node->op == IR_LOAD ? ir_kid(node, 0) : node) &&
        !lanes_are_adjacent(l, node))
        return (opt_work(ir_kid(node, 0)) + 1.5) * (masked ? 2.5 : 1) +
               (node->op == IR_STORE ? lane_work(l, ir_kid(node, 1), masked) : 0);
    bool divides = (node->op == IR_DIV || node->op == IR_REM) && ir_is_integer(node->type) &&
                   ir_kid(node, 1)->op != IR_CONST;
    double work = divides && lanes_vary(l, node) ? 4 : 0;
    masked = masked || (ir_is_statement(node) && lanes_diverge(l, node));
    LIST_FOR (kid, node->kids) work += lane_work(l, *kid, masked);
    return work * opt_repeats(node);
}

/* C compilers vectorise only the math functions that are a single instruction. */
static bool calls_library(const IrNode *node)
{
    if (node->op == IR_MATH && node->math != ir_math_named("sqrt") &&
        node->math != ir_math_named("fabs"))
        return true;
    LIST_FOR (kid, node->kids)
        if (calls_library(*kid)) return true;
    return false;
}

bool lanes_interleave(Opt *o, IrNode *loop)
{
    /* Padding guards do not count, since lower_padding will make the loop stop before its
     * padding. */
    IrNode *body = edit_unguarded_body(o->arena, loop, &(IrNodes){0});
    if (loop->role != IR_PARALLEL || loop->reductions.count || edit_has_loop(body) ||
        ir_find(body, IR_IF) || calls_library(body) || lanes_fault(o, loop))
        return false;
    Lanes l = lanes_of(o, loop);
    IrNodes accesses = {0};
    opt_accesses(o, body, &accesses);
    int64_t widest = 0, stride;
    LIST_FOR (access, accesses) {
        if (!lanes_stride(&l, ir_kid(*access, 0), &stride) || stride < 0 ||
            !edit_always_runs(o->arena, body, *access))
            return false;
        widest = max64(widest, stride / ir_size_bytes(ir_accessed_type(*access)));
    }
    return widest >= 2 && widest <= 4;
}

int lanes_worth_using(Opt *o, IrNode *loop)
{
    if (lanes_fault(o, loop)) return 0;
    Lanes l = lanes_of(o, loop);
    int lanes = (int)min64(o->limits->vector_bytes / max64(widest_bytes(&l, ir_body(loop)), 1),
                           IR_MAX_LANES);
    while (lanes > 2 && ir_kid(loop, 1)->op == IR_CONST && lanes > range_typical_trips(loop))
        lanes /= 2;
    if (lanes < 2) return 0;
    double scalar = opt_work(ir_body(loop)) + 1;
    return scalar / lanes + lane_work(&l, ir_body(loop), false) < 0.8 * scalar ? lanes : 0;
}
