/* Fully unrolls loops that work on a small private array and must end within a few iterations. The
 * array can then live in registers, and the loop around them can be one pipeline.
 *
 * before: var j = 1
 *         block L { loop { if j < 0 || w[j] <= key exit L; w[j + 1] = w[j]; j = j - 1 } }
 * after:  var j = 1
 *         block L { if w[1] <= key exit L; w[2] = w[1]; j = 0; if w[0] <= key ...; exit L }
 *
 * This is partial evaluation: it runs the code as far as constants decide it. It is safe because
 * the copies of a body do what its iterations did, and a variable is replaced by a constant only
 * where every path gives it that value. */
#include "opt/analysis/effects.h"
#include "opt/canonical/simplify.h"
#include "opt/edit.h"
#include "opt/pipelines/pipelines.h"

enum {
    MOST_ELEMENTS = 32,
    MOST_TRIPS = MOST_ELEMENTS + 1,
    MOST_NODES = 30000,
    MOST_ACCESSES = 2 * MOST_ELEMENTS, /* to outside memory; each needs a port or a stream */
};

typedef struct Constant {
    const IrVar *var;
    const IrNode *value;
} Constant;

/* The variables that have one constant value on all paths to a statement. */
typedef struct State {
    LIST(Constant) known;
    bool is_unreachable;
} State;

typedef struct Unroller {
    Opt *o;
    int nodes; /* the number copied so far; reaching MOST_NODES abandons the attempt */
} Unroller;

static void forget_set_in(State *state, const IrNode *tree)
{
    int kept = 0;
    LIST_FOR (known, state->known)
        if (!ir_sets(tree, known->var)) state->known.at[kept++] = *known;
    state->known.count = kept;
}

static State copy_of(const Unroller *u, const State *state)
{
    State copy = {0};
    LIST_FOR (known, state->known) LIST_PUSH(u->o->arena, copy.known, *known);
    return copy;
}

static void substitute_constants(const Unroller *u, IrNode *expr, const State *state)
{
    LIST_FOR (known, state->known) ir_substitute(u->o->b, expr, known->var, known->value);
    simplify_expr(&(Simplifier){.b = u->o->b}, expr);
}

static void run(Unroller *u, IrNode *s, State *state);

static void run_block(Unroller *u, IrNode *block, State *state)
{
    State before = copy_of(u, state);
    for (int i = 0; i < block->kids.count; i++) {
        run(u, ir_kid(block, i), state);
        if (state->is_unreachable) block->kids.count = i + 1;
    }
    bool is_left = false;
    LIST_FOR (kid, block->kids) is_left |= block->var && ir_mentions(*kid, block->var);
    if (!is_left) return;
    forget_set_in(&before, block);
    *state = before;
}

static void run_if(Unroller *u, IrNode *s, State *state)
{
    int64_t truth;
    if (ir_is_number(ir_kid(s, 0), &truth)) {
        *s = *ir_kid(s, truth ? 1 : 2);
        run(u, s, state);
        return;
    }
    State then = copy_of(u, state), otherwise = copy_of(u, state);
    run(u, ir_kid(s, 1), &then);
    run(u, ir_kid(s, 2), &otherwise);
    if (then.is_unreachable || otherwise.is_unreachable)
        *state = then.is_unreachable ? otherwise : then;
    else
        forget_set_in(state, s);
}

static void run_loop(Unroller *u, IrNode *loop, State *state)
{
    IrBuilder *b = u->o->b;
    int64_t at = 0, end = INT64_MAX;
    if (loop->hints.unroll || (loop->op == IR_FOR && (!ir_is_number(ir_kid(loop, 0), &at) ||
                                                      !ir_is_number(ir_kid(loop, 1), &end))))
        u->nodes = MOST_NODES;
    IrNode *copies = ir_block(b, NULL);
    for (int trips = 0; at < end && !state->is_unreachable && u->nodes < MOST_NODES; at++) {
        IrNode *copy = ir_clone(b, ir_body(loop));
        if (loop->op == IR_FOR) ir_substitute(b, copy, loop->var, ir_i64(b, at));
        u->nodes += ++trips > MOST_TRIPS ? MOST_NODES : ir_node_count(copy);
        run(u, copy, state);
        ir_append(b, copies, copy);
    }
    *loop = *copies;
}

static void run(Unroller *u, IrNode *s, State *state)
{
    if (u->nodes >= MOST_NODES) return;
    if (s->place.file) u->o->b->place = s->place;
    LIST_FOR (kid, s->kids)
        if (!ir_is_statement(*kid)) substitute_constants(u, *kid, state);
    if (s->op == IR_BLOCK) {
        run_block(u, s, state);
    } else if (s->op == IR_IF) {
        run_if(u, s, state);
    } else if (s->op == IR_FOR || s->op == IR_LOOP) {
        run_loop(u, s, state);
    } else if (s->op == IR_SET || s->op == IR_LET || s->op == IR_DECLARE) {
        forget_set_in(state, s);
        if (s->kids.count && ir_kid(s, 0)->op == IR_CONST)
            LIST_PUSH(u->o->arena, state->known, {s->var, ir_kid(s, 0)});
    } else {
        state->is_unreachable = s->op == IR_EXIT || s->op == IR_RETURN || s->op == IR_TRAP;
    }
}

/* Whether the block has loops, and each of them uses a small array that the block declares. */
static bool loops_over_small_arrays(const IrNode *block)
{
    bool has_loop = false;
    LIST_FOR (s, block->kids) {
        if (!edit_has_loop(*s)) continue;
        bool uses_one = false;
        int64_t count;
        LIST_FOR (array, block->kids)
            uses_one |= (*array)->op == IR_ARRAY && ir_is_number(ir_kid(*array, 0), &count) &&
                        count <= MOST_ELEMENTS && ir_mentions(*s, (*array)->var);
        if (!uses_one) return false;
        has_loop = true;
    }
    return has_loop;
}

static int outside_accesses(Opt *o, IrNode *body)
{
    IrNodes accesses = {0};
    opt_accesses(o, body, &accesses);
    int count = 0;
    LIST_FOR (access, accesses) {
        const IrVar *origin = effect_origin(ir_kid(*access, 0));
        count += !origin || !ir_declares(body, origin);
    }
    return count;
}

static void unroll_within(Opt *o, IrNode *s)
{
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) unroll_within(o, *kid);
    if (s->op != IR_FOR || !loops_over_small_arrays(ir_body(s)) ||
        edit_has_role(ir_body(s), IR_ITEM))
        return;
    Unroller u = {o};
    IrNode *body = ir_clone(o->b, ir_body(s));
    run(&u, body, &(State){0});
    if (u.nodes >= MOST_NODES || outside_accesses(o, body) > MOST_ACCESSES) return;
    opt_remark(o, s->place, true, "the loops inside loop '%s' are unrolled", s->var->name);
    *ir_body(s) = *body;
}

bool pipelines_unroll_bounded(Opt *o)
{
    unroll_within(o, o->kernel->body);
    return true;
}
