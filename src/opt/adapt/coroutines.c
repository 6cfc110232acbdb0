/* before: A; loop { B; wait; C }
 * after:  if (at == 0) A
 *         loop { if (at == 0) B; if (at == 1) at = 0 else { at = 1; exit turn }; C }
 *
 * `at` is 0 while a kernel runs, and otherwise the number of the wait where it stopped. To resume,
 * the kernel walks down to that wait and skips everything else. The variables that are declared on
 * that way are kept from turn to turn, and are saved in the kernel's state between launches. */
#include "opt/adapt/coroutines.h"

#include "ir/channel.h"
#include "ir/origins.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

#include <stddef.h>
#include <string.h>

/* Kernels may pass values to each other for ever. So once one has ended, the others get only this
 * many more rounds, and then the host can check whether that was the kernel it is waiting for. */
enum { LATE_ROUNDS = 1 << 16 };
enum { IDLE_POLLS = 1 << 16, STATE_ALIGN_BYTES = 128 };

typedef struct Joiner {
    IrBuilder *b;
    IrNode *restore, *save; /* the blocks that load and store the states */

    /* The joined kernel returns after too many rounds without progress: one, or IDLE_POLLS if some
     * kernel is polling. */
    IrVar *idle_rounds, *most_idle_rounds;
    IrVar *ended, *late_rounds; /* the first is 1 once any kernel has ended in this launch */

    /* These describe the kernel that is being converted. */
    IrVar *state, *resume_point, *turn;
    int64_t state_bytes;
    int waits, endless_loops; /* waits so far; uncounted loops around this statement */
    IrPointsTo *points_to;
    IrVars arrays;
    IrNodes addresses;
    Error *err;
} Joiner;

static IrNode *i32(Joiner *j, int64_t number)
{
    return ir_number(j->b, ir_type(IR_I32), number);
}

static IrNode *in_state(Joiner *j, int64_t offset)
{
    return ir_index(j->b, ir_use(j->b, j->state), ir_i64(j->b, offset), 1);
}

static IrNode *allocate_in_state(Joiner *j, int64_t size_bytes, int64_t align_bytes)
{
    int64_t offset = (j->state_bytes + align_bytes - 1) / align_bytes * align_bytes;
    j->state_bytes = offset + size_bytes;
    return in_state(j, offset);
}

static void persist_at(Joiner *j, IrVar *var, IrNode *address)
{
    IrBuilder *b = j->b;
    var->kind = IR_VAR_MUTABLE;
    var->facts = (IrFacts){0};
    ir_append(b, j->restore,
              ir_statement(b, IR_DECLARE, var, ir_load(b, var->type, ir_clone(b, address))));
    ir_append(b, j->save, ir_store(b, address, ir_use(b, var)));
}

static void persist(Joiner *j, IrVar *var)
{
    persist_at(j, var, allocate_in_state(j, ir_size_bytes(var->type), ir_size_bytes(var->type)));
}

static IrNode *set(Joiner *j, IrVar *var, IrNode *value)
{
    return ir_statement(j->b, IR_SET, var, value);
}

static IrNode *resume_point_is(Joiner *j, IrOp op, int number)
{
    return ir_binary(j->b, op, ir_use(j->b, j->resume_point), i32(j, number));
}

static int count_waits(Joiner *j, IrNode *s)
{
    IrNodes calls = {0};
    ir_collect(j->b->module->arena, s, IR_CALL, &calls);
    return calls.count;
}

static IrNode *resumable(Joiner *j, IrNode *s);

static IrNode *wait_point(Joiner *j, IrNode *wait)
{
    IrBuilder *b = j->b;
    int number = ++j->waits;
    IrNode *channel = ir_kid(wait, 0);
    IrNode *stop = EDIT_BLOCK(
        b, set(j, j->resume_point, i32(j, number)),
        channel->op == IR_CONST ? set(j, j->most_idle_rounds, i32(j, IDLE_POLLS)) : NULL,
        ir_store(b, in_state(j, offsetof(CoroutineHead, channel)), channel),
        ir_store(b, in_state(j, offsetof(CoroutineHead, writes)),
                 ir_cast(b, ir_type(IR_I32), ir_kid(wait, 1))),
        ir_store(b, in_state(j, offsetof(CoroutineHead, line)), i32(j, wait->place.line)),
        ir_statement(b, IR_EXIT, j->turn, NULL));
    return ir_if(b, resume_point_is(j, IR_EQ, 0), stop, set(j, j->resume_point, i32(j, 0)));
}

/* Rewrites a statement that has no wait but comes before one, so that what it declares survives the
 * wait. Returns NULL if nothing is left to run. */
static IrNode *with_persistent_variable(Joiner *j, IrNode *s)
{
    int64_t count;
    if (s->op == IR_ARRAY && ir_is_number(ir_kid(s, 0), &count)) {
        LIST_PUSH(j->b->module->arena, j->arrays, s->var);
        LIST_PUSH(j->b->module->arena, j->addresses,
                  allocate_in_state(j, count * ir_size_bytes(s->var->element), STATE_ALIGN_BYTES));
        return NULL;
    }
    if (s->op == IR_ATOMIC) {
        IrVar *kept = s->var, *old = ir_var_new(j->b, kept->name, IR_VAR_FIXED, kept->type);
        ir_rename(s, kept, old);
        s->var = old;
        persist(j, kept);
        return EDIT_BLOCK(j->b, s, set(j, kept, ir_use(j->b, old)));
    }
    if (s->op != IR_LET && s->op != IR_DECLARE) return s;
    persist(j, s->var);
    return s->kids.count ? set(j, s->var, ir_kid(s, 0)) : NULL;
}

static IrNode *resumable_block(Joiner *j, IrNode *block)
{
    IrBuilder *b = j->b;
    IrNode *result = ir_block(b, block->var), *run = NULL;
    int last = block->kids.count - 1;
    while (last >= 0 && !count_waits(j, ir_kid(block, last))) last--;
    for (int i = 0; i < block->kids.count; i++) {
        IrNode *s = ir_kid(block, i);
        int waits = count_waits(j, s);
        if (i > last) {
            ir_append(b, result, s);
        } else if (waits) {
            IrNode *is_reached = resume_point_is(j, IR_LE, j->waits + waits);
            ir_append(b, result, ir_if(b, is_reached, resumable(j, s), NULL));
            run = NULL;
        } else if ((s = with_persistent_variable(j, s))) {
            if (!run)
                ir_append(b, result,
                          ir_if(b, resume_point_is(j, IR_EQ, 0), run = ir_block(b, NULL), NULL));
            ir_append(b, run, s);
        }
    }
    return result;
}

static IrNode *resumable_for(Joiner *j, IrNode *loop)
{
    IrBuilder *b = j->b;
    IrVar *counter = loop->var, *end = ir_var_new(b, "end", IR_VAR_MUTABLE, counter->type);
    persist(j, counter), persist(j, end);
    IrNode *whole = ir_block(b, ir_label_new(b, "done"));
    IrNode *start = EDIT_BLOCK(b, set(j, end, ir_kid(loop, 1)), set(j, counter, ir_kid(loop, 0)));
    ir_append(b, whole, ir_if(b, resume_point_is(j, IR_EQ, 0), start, NULL));
    IrNode *leave = ir_if(b, ir_binary(b, IR_LE, ir_use(b, end), ir_use(b, counter)),
                          ir_statement(b, IR_EXIT, whole->var, NULL), NULL);
    IrNode *step = set(j, counter, edit_with(b, IR_ADD, ir_use(b, counter), 1));

    /* An iteration of a counted loop is progress even if it polls and finds nothing, unless an
     * uncounted loop surrounds it. */
    IrNode *progress = j->endless_loops ? NULL : set(j, j->idle_rounds, i32(j, 0));
    IrNode *body = resumable(j, ir_body(loop));
    ir_append(b, whole, ir_loop(b, EDIT_BLOCK(b, leave, body, step, progress)));
    return whole;
}

static IrNode *resumable_loop(Joiner *j, IrNode *loop)
{
    j->endless_loops++;
    IrNode *body = resumable(j, ir_body(loop));
    j->endless_loops--;
    return ir_loop(j->b, body);
}

static IrNode *resumable(Joiner *j, IrNode *s)
{
    IrBuilder *b = j->b;
    if (s->place.file) b->place = s->place;
    if (s->op == IR_CALL) return wait_point(j, s);
    if (s->op == IR_BLOCK) return resumable_block(j, s);
    if (s->op == IR_FOR) return resumable_for(j, s);
    if (s->op == IR_LOOP) return resumable_loop(j, s);
    IrNode *is_first = resume_point_is(j, IR_LE, j->waits + count_waits(j, ir_kid(s, 1)));
    IrNode *condition = ir_select(b, resume_point_is(j, IR_EQ, 0), ir_kid(s, 0), is_first);
    IrNode *then = resumable(j, ir_kid(s, 1));
    return ir_if(b, condition, then, resumable(j, ir_kid(s, 2)));
}

/* ---- Whole kernels ---- */

/* Refuses what a coroutine cannot hold, makes parallel loops sequential, and makes each store to a
 * channel count as progress. */
static bool prepare(Joiner *j, IrNode *s)
{
    if (s->op == IR_BARRIER || (s->op == IR_ARRAY && ir_kid(s, 0)->op != IR_CONST))
        return error_at(j->err, s->place,
                        "a kernel with channels can have no barrier and no local "
                        "argument; move that part to a kernel of its own");
    if (s->op == IR_CALL && strncmp(s->callee->name, CHANNEL_WAIT, strlen(CHANNEL_WAIT)) != 0)
        return error_at(j->err, s->place,
                        "a kernel with channels can only call functions of its own "
                        "file; move '%s' there",
                        s->callee->name);
    if (s->op == IR_FOR && s->role != IR_UNROLLED) s->role = IR_SEQUENTIAL;
    const IrVar *origin =
        s->op == IR_STORE ? ir_only_root(ir_origins_of(j->points_to, ir_kid(s, 0))) : NULL;
    if (origin && !strncmp(origin->name, CHANNEL_GLOBAL, strlen(CHANNEL_GLOBAL))) {
        *s = *EDIT_BLOCK(j->b, edit_take(j->b, s), set(j, j->idle_rounds, i32(j, 0)));
        return true;
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid) && !prepare(j, *kid)) return false;
    return true;
}

static IrNode *turn_of(Joiner *j, IrFunc *joined, const IrModule *linked)
{
    IrBuilder *b = j->b;
    IrFunc *kernel = ir_module_absorb(b->module, linked);
    opt_resolve_geometry_in(b, kernel->body);
    opt_canonicalise(b, kernel->body);
    j->points_to = ir_points_to_in(b->module->arena, b->module, kernel);
    if (!prepare(j, kernel->body)) return NULL;
    edit_flatten(b->module->arena, kernel->body);

    b->place = kernel->place;
    j->state = ir_var_new(b, "state", IR_VAR_FIXED, ir_type(IR_PTR));
    LIST_FOR (param, kernel->params) LIST_PUSH(b->module->arena, joined->params, *param);
    LIST_PUSH(b->module->arena, joined->params, j->state);
    j->resume_point = ir_var_new(b, "at", IR_VAR_MUTABLE, ir_type(IR_I32));
    j->turn = ir_label_new(b, "turn");
    j->state_bytes = sizeof(CoroutineHead);
    j->waits = j->arrays.count = j->addresses.count = 0;
    persist_at(j, j->resume_point, in_state(j, offsetof(CoroutineHead, resumes_at)));

    IrNode *turn = ir_block(b, j->turn);
    turn->kids =
        EDIT_BLOCK(b, resumable(j, kernel->body),
                   set(j, j->resume_point, i32(j, COROUTINE_FINISHED)), set(j, j->ended, i32(j, 1)))
            ->kids;
    for (int i = 0; i < j->arrays.count; i++)
        ir_substitute(b, turn, j->arrays.at[i], j->addresses.at[i]);
    return ir_if(b, resume_point_is(j, IR_NE, COROUTINE_FINISHED), turn, NULL);
}

IrModule *coroutines_join(Arena *arena, const IrModule *const *linked, int count,
                          int64_t *state_bytes, Error *err)
{
    IrBuilder b = {ir_module_new(arena), linked[0]->funcs.at[0]->place};
    b.module->float_rules = linked[0]->float_rules;
    IrFunc *joined = ir_func_new(&b, "channels", ir_type(IR_VOID));
    joined->is_kernel = true;
    Joiner j = {&b, ir_block(&b, NULL), ir_block(&b, NULL), .err = err};
    j.idle_rounds = ir_var_new(&b, "idle", IR_VAR_MUTABLE, ir_type(IR_I32));
    j.most_idle_rounds = ir_var_new(&b, "patience", IR_VAR_MUTABLE, ir_type(IR_I32));
    j.ended = ir_var_new(&b, "ended", IR_VAR_MUTABLE, ir_type(IR_I32));
    j.late_rounds = ir_var_new(&b, "late_rounds", IR_VAR_MUTABLE, ir_type(IR_I32));
    ir_append(&b, j.restore, ir_statement(&b, IR_DECLARE, j.ended, i32(&j, 0)));
    ir_append(&b, j.restore, ir_statement(&b, IR_DECLARE, j.late_rounds, i32(&j, 0)));
    IrNode *round =
        EDIT_BLOCK(&b, ir_statement(&b, IR_DECLARE, j.most_idle_rounds, i32(&j, 1)),
                   set(&j, j.idle_rounds, edit_with(&b, IR_ADD, ir_use(&b, j.idle_rounds), 1)));
    for (int i = 0; i < count; i++) {
        IrNode *turn = turn_of(&j, joined, linked[i]);
        if (!turn) return NULL;
        ir_append(&b, round, turn);
        state_bytes[i] = j.state_bytes;
    }
    IrNode *all = ir_block(&b, ir_label_new(&b, "stuck"));
    ir_append(&b, round,
              set(&j, j.late_rounds,
                  ir_binary(&b, IR_ADD, ir_use(&b, j.late_rounds), ir_use(&b, j.ended))));
    IrNode *is_over = ir_binary(
        &b, IR_OR, ir_binary(&b, IR_LE, ir_use(&b, j.most_idle_rounds), ir_use(&b, j.idle_rounds)),
        edit_with(&b, IR_EQ, ir_use(&b, j.late_rounds), LATE_ROUNDS));
    ir_append(&b, round, ir_if(&b, is_over, ir_statement(&b, IR_EXIT, all->var, NULL), NULL));
    ir_append(&b, all, ir_loop(&b, round));
    joined->body = EDIT_BLOCK(&b, ir_statement(&b, IR_DECLARE, j.idle_rounds, i32(&j, 0)),
                              j.restore, all, j.save);
    edit_flatten(arena, joined->body);
    b.module->funcs.count = 1;
    return b.module;
}
