/* The inner loop over a row of a sparse matrix, or for one pixel of a Mandelbrot set, is too short
 * to fill a pipeline, and each of its iterations waits for the result of the one before. So several
 * outer iterations take turns as threads. In each turn a thread runs one inner iteration, and a
 * thread that has finished starts the next outer iteration.
 *
 * before: parallel for i { A; for k { B }; C }
 * after:  loop { if !busy { i = next++; A; k = first }; B; k++; busy = k < end; if !busy { C } }
 *
 * This is safe because the iterations of i may be interleaved in any way, and each of them keeps
 * its own order. */
#include "hls/plan/multithreading.h"

#include "hls/plan/nest.h"
#include "opt/analysis/effects.h"
#include "opt/edit.h"

typedef struct Rewriter {
    IrBuilder *b;
    HwThreadedLoop *threaded;
    IrNode *declarations;
    IrNode *body; /* a copy of the outer loop's body, which is being rewritten */

    /* This turn starts an outer iteration; the thread is part-way through one. */
    IrVar *is_new, *busy;

    IrVar *suspend; /* the label that ends a turn */
} Rewriter;

static IrNode *set(Rewriter *r, IrVar *var, IrNode *value)
{
    return ir_statement(r->b, IR_SET, var, ir_cast(r->b, var->type, value));
}

static IrNode *increment(Rewriter *r, IrVar *var)
{
    return set(r, var, ir_binary(r->b, IR_ADD, ir_use(r->b, var), ir_number(r->b, var->type, 1)));
}

static IrNode *compare(Rewriter *r, IrOp op, IrVar *left, IrVar *right)
{
    return ir_binary(r->b, op, ir_use(r->b, left), ir_use(r->b, right));
}

static IrNode *if_new(Rewriter *r, IrNode *statement)
{
    return ir_if(r->b, ir_use(r->b, r->is_new), statement, NULL);
}

static IrVar *shared_variable(Rewriter *r, const char *name, IrType type, IrNode *first_or_null)
{
    IrVar *var = ir_var_new(r->b, name, IR_VAR_MUTABLE, type);
    IrNode *first = first_or_null ? ir_cast(r->b, type, first_or_null) : NULL;
    ir_append(r->b, r->declarations, ir_statement(r->b, IR_DECLARE, var, first));
    return var;
}

static IrVar *thread_variable(Rewriter *r, const char *name, IrType type)
{
    IrVar *var = shared_variable(r, name, type, NULL);
    LIST_PUSH(r->b->module->arena, r->threaded->state, var);
    return var;
}

/* A mutable variable takes as many bits as its type has, so each counter gets the narrowest type
 * that holds both of its bounds. */
static IrType counter_type(const IrNode *loop)
{
    static const IrScalar narrow[] = {IR_U8, IR_U16, IR_I32, IR_U32};
    for (int i = 0; i < COUNT_OF(narrow); i++) {
        Range whole = range_of_type(ir_type(narrow[i]));
        if (range_within(range_of(ir_kid(loop, 0)), whole) &&
            range_within(range_of(ir_kid(loop, 1)), whole))
            return ir_type(narrow[i]);
    }
    return loop->var->type;
}

static IrNode *counter_from(Rewriter *r, const IrNode *loop, IrVar *narrow)
{
    IrNode *value = ir_cast(r->b, loop->var->type, ir_use(r->b, narrow));
    return ir_statement(r->b, IR_LET, loop->var, value);
}

/* Replaces the inner loop by one of its iterations, which ends the turn if more are to come. */
static IrNode *one_iteration(Rewriter *r, IrNode *loop)
{
    IrBuilder *b = r->b;
    b->place = loop->place;
    IrNode *suspend = EDIT_BLOCK(b, set(r, r->busy, ir_bool(b, true)),
                                 ir_statement(b, IR_EXIT, r->suspend, NULL));
    if (loop->op == IR_LOOP) return EDIT_BLOCK(b, ir_body(loop), suspend);
    IrVar *at = thread_variable(r, loop->var->name, counter_type(loop));
    IrVar *end = thread_variable(r, "end", at->type);
    IrNode *begin = EDIT_BLOCK(b, set(r, at, ir_kid(loop, 0)), set(r, end, ir_kid(loop, 1)));
    IrNode *step = EDIT_BLOCK(b, counter_from(r, loop, at), ir_body(loop), increment(r, at),
                              ir_if(b, compare(r, IR_LT, at, end), suspend, NULL));
    return EDIT_BLOCK(b, if_new(r, begin), ir_if(b, compare(r, IR_LT, at, end), step, NULL));
}

/* A variable that is declared before the inner loop must last from turn to turn, so it becomes part
 * of the thread's state. */
static void make_state(Rewriter *r, IrNode *statement)
{
    if (statement->op != IR_LET && statement->op != IR_DECLARE) return;
    IrVar *state = thread_variable(r, statement->var->name, statement->var->type);
    ir_rename(r->body, statement->var, state);
    statement->var = state;
    statement->op = IR_SET;
    if (!statement->kids.count) edit_erase(statement);
}

/* Rewrites the statement so that a thread that is resuming skips straight to the inner loop. */
static IrNode *resumable(Rewriter *r, IrNode *s)
{
    IrBuilder *b = r->b;
    if (!edit_has_loop(s)) return s;
    if (s->op == IR_FOR || s->op == IR_LOOP) return one_iteration(r, s);
    if (s->op == IR_IF) {
        IrVar *taken = thread_variable(r, "taken", ir_type(IR_BOOL));
        IrNode *decide = if_new(r, set(r, taken, ir_kid(s, 0)));
        return EDIT_BLOCK(
            b, decide,
            ir_if(b, ir_use(b, taken), resumable(r, ir_kid(s, 1)), resumable(r, ir_kid(s, 2))));
    }
    IrNode **kid = s->kids.at;
    for (; !edit_has_loop(*kid); kid++) {
        make_state(r, *kid);
        *kid = if_new(r, *kid);
    }
    *kid = resumable(r, *kid);
    return s;
}

static IrNode *one_turn(Rewriter *r, IrNode *outer, IrVar *next)
{
    IrBuilder *b = r->b;
    IrVar *index = thread_variable(r, outer->var->name, next->type);
    IrNode *turn = ir_block(b, r->suspend);
    ir_append(b, turn,
              if_new(r, EDIT_BLOCK(b, set(r, index, ir_use(b, next)), increment(r, next))));
    ir_append(b, turn, counter_from(r, outer, index));
    ir_append(b, turn, resumable(r, r->body));
    b->place = outer->place;
    return turn;
}

/* In the first round no thread has any state yet, so each starts a new iteration. The loop ends
 * when all threads have been idle for a whole round. */
static IrNode *threaded_form(IrBuilder *b, IrNode *outer, HwThreadedLoop *threaded)
{
    b->place = outer->place;
    IrType count = ir_type(IR_U8), truth = ir_type(IR_BOOL);
    Rewriter r = {b, threaded, ir_block(b, NULL), ir_body(outer)};
    r.is_new = ir_var_new(b, "is_new", IR_VAR_FIXED, truth);
    r.busy = thread_variable(&r, "busy", truth);
    r.suspend = ir_label_new(b, "suspend");
    IrVar *turns = threaded->turns = ir_var_new(b, "turns", IR_VAR_FIXED, count);
    IrVar *next = shared_variable(&r, "next", counter_type(outer), ir_kid(outer, 0));
    IrNode *end = edit_bind(b, r.declarations, "end", ir_cast(b, next->type, ir_kid(outer, 1)));
    IrVar *begun = shared_variable(&r, "begun", count, ir_i64(b, 0));
    IrVar *idle = shared_variable(&r, "idle", count, ir_i64(b, 0));

    IrNode *done = ir_block(b, ir_label_new(b, "done"));
    IrNode *is_new = ir_binary(b, IR_OR, compare(&r, IR_NE, begun, turns),
                               ir_unary(b, IR_NOT, ir_use(b, r.busy)));
    IrNode *is_idle =
        ir_binary(b, IR_AND, ir_use(b, r.is_new), ir_binary(b, IR_LE, end, ir_use(b, next)));
    IrNode *work = EDIT_BLOCK(b, set(&r, idle, ir_i64(b, 0)), one_turn(&r, outer, next));
    IrNode *leave = ir_statement(b, IR_EXIT, done->var, NULL);
    IrNode *test = ir_block(b, NULL);
    IrNode *is_done = edit_bind(b, test, "is_done", compare(&r, IR_EQ, idle, turns));
    threaded->loop = ir_loop(
        b,
        EDIT_BLOCK(b, test, ir_statement(b, IR_LET, r.is_new, is_new),
                   ir_if(b, compare(&r, IR_NE, begun, turns), increment(&r, begun), NULL),
                   set(&r, r.busy, ir_bool(b, false)), ir_if(b, is_idle, increment(&r, idle), work),
                   ir_if(b, is_done, leave, NULL)));
    ir_append(b, done, threaded->loop);
    ir_append(b, r.declarations, done);
    return r.declarations;
}

static bool has_predictable_length(const IrNode *inner, const IrNode *outer)
{
    if (inner->op == IR_LOOP || effect_escapes(ir_body(inner))) return false;
    int64_t value;
    for (int i = 0; i < 2; i++)
        if (!range_typical(ir_kid(inner, i), &value) &&
            !effect_is_invariant(ir_kid(inner, i), outer))
            return false;
    return true;
}

static bool sets_only_reductions(Arena *arena, IrNode *loop)
{
    IrNodes sets = {0};
    ir_collect(arena, loop, IR_SET, &sets);
    LIST_FOR (each, sets)
        if (!ir_declares(loop, (*each)->var) && !effect_reduces(loop, (*each)->var)) return false;
    return true;
}

/* Returns the only loop inside `outer` if multithreading is legal and may pay, and otherwise
 * NULL. */
static IrNode *threadable_inner(Arena *arena, IrNode *outer)
{
    if (!hw_loop_is_independent(outer) || effect_escapes(ir_body(outer))) return NULL;
    IrNodes loops = {0};
    ir_collect(arena, ir_body(outer), IR_FOR, &loops);
    ir_collect(arena, ir_body(outer), IR_LOOP, &loops);
    if (loops.count != 1 || has_predictable_length(*loops.at, outer)) return NULL;
    return !(*loops.at)->hints.unroll && sets_only_reductions(arena, outer) ? *loops.at : NULL;
}

static void offer(IrBuilder *b, IrNode *s, HwThreadedLoops *threaded_loops)
{
    HwThreadedLoop threaded = {.choice = s, .inner = threadable_inner(b->module->arena, s)};
    if (!threaded.inner) {
        LIST_FOR (kid, s->kids)
            if (ir_is_statement(*kid)) offer(b, *kid, threaded_loops);
        return;
    }
    IrNode *rewritten = threaded_form(b, ir_clone(b, s), &threaded);
    *s = *ir_if(b, ir_bool(b, true), rewritten, edit_take(b, s));
    LIST_PUSH(b->module->arena, *threaded_loops, threaded);
}

HwThreadedLoops hw_offer_multithreading(IrModule *module)
{
    HwThreadedLoops threaded_loops = {0};
    if (!module->as_written)
        offer(&(IrBuilder){module}, module->funcs.at[0]->body, &threaded_loops);
    return threaded_loops;
}

const HwThreadedLoop *hw_threaded_loop_at(HwThreadedLoops threaded_loops, const IrNode *statement)
{
    LIST_FOR (threaded, threaded_loops)
        if (threaded->choice == statement || threaded->loop == statement) return threaded;
    return NULL;
}
