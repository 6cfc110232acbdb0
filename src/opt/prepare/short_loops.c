/* Fully unrolls short inner loops, which is always safe. The taps of a filter then become straight
 * code, and the loop around them becomes the innermost. A small array gets constant subscripts, so
 * that it can be kept in registers. */
#include "opt/lower/lower.h"
#include "opt/prepare/prepare.h"

enum {
    /* The limits for a short loop. The nodes are enough for a simple 7 by 7 filter. */
    SHORT_LOOP_TRIPS = 7,
    SHORT_LOOP_NODES = 1600,

    /* The limits for an array in registers. The nodes are enough to sort the 3 by 3 neighbours of a
     * pixel, or to multiply 4 by 4 matrices. */
    REGISTER_ARRAY_ELEMENTS = 64,
    REGISTER_ARRAY_NODES = 8000,
};

static void unroll(Opt *o, IrNode *loop)
{
    opt_remark(o, loop->place, true, "loop '%s' is unrolled", loop->var->name);
    lower_unroll(o, loop);
}

/* On an FPGA, a loop with the user's own unroll hint is left to that hint. */
static void unroll_short_loops(Opt *o, IrNode *s, bool is_inner)
{
    bool is_loop = s->op == IR_FOR || s->op == IR_LOOP;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) unroll_short_loops(o, *kid, is_inner || is_loop);
    int64_t first, end;
    if (s->op != IR_FOR || s->role != IR_SEQUENTIAL || !is_inner) return;
    if (s->hints.unroll && o->limits->execution == IR_PIPELINES) return;
    if (!ir_is_number(ir_kid(s, 0), &first) || !ir_is_number(ir_kid(s, 1), &end)) return;
    int64_t trips = range_typical_trips(s);
    if (trips <= SHORT_LOOP_TRIPS && !edit_has_loop(ir_body(s)) &&
        trips * ir_node_count(s) <= SHORT_LOOP_NODES)
        unroll(o, s);
}

static double unrolled_nodes(const IrNode *node)
{
    double nodes = 1;
    LIST_FOR (kid, node->kids) nodes += unrolled_nodes(*kid);
    return nodes * opt_repeats(node);
}

/* Appends the loops whose counters the array's subscripts depend on, inner loops first. Fails if
 * there is none, if a subscript depends on anything else, or if one of the loops cannot be
 * unrolled. */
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

/* A small array can be kept in registers once the loops that subscript it are unrolled. The
 * outermost is unrolled first, which turns the inner bounds of a triangular nest into constants. */
static void unroll_for_registers(Opt *o, IrNode *s, bool is_inner)
{
    for (int i = 0; i < s->kids.count; i++) {
        IrNode *kid = ir_kid(s, i);
        int64_t count;
        bool is_small = is_inner && kid->op == IR_ARRAY && ir_is_number(ir_kid(kid, 0), &count) &&
                        count <= REGISTER_ARRAY_ELEMENTS;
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
    unroll_short_loops(o, o->kernel->body, false);
    return true;
}
