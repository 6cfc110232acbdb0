/* An abstract interpreter. It makes one pass over the code for each sampled thread, with a range
 * for each value, and follows one iteration of each loop. It also walks the code that the thread
 * does not reach, to learn which pointers other threads may use. */
#include "opt/across/witness.h"

#include "ir/eval.h"
#include "ir/math.h"
#include "ir/tree.h"
#include "opt/across/footprint.h"

enum { MOST_DEPTH = 16, MOST_STEPS = 20000, MOST_KIDS = IR_MATH_MAX_ARGS, MOST_CELLS = 64 };

/* Which iteration a thread takes of every counted loop: `part` 64ths of the way through, and then
 * `steps` further. The samples are chosen so that at least one gets past the usual conditions,
 * which test for borders, triangles or a short last group. */
typedef struct Sample {
    int part, steps;
} Sample;

enum { PARTS = 64 };
static const Sample samples[] = {{0, 0},  {32, 0}, {64, 0}, {0, 1}, {21, 1},
                                 {48, 0}, {56, 0}, {62, 0}, {0, 5}};

/* Whether the thread runs a statement: for all the given arguments, for some, or for none. */
typedef enum Reached { ALWAYS, SOMETIMES, NEVER, REACHED_COUNT } Reached;

typedef struct Value {
    Range range;       /* for a pointer, in bytes from its base */
    const IrVar *base; /* the parameter or array that a pointer points into, or NULL */
    bool varies;       /* it differs between threads or iterations */
    bool is_data;      /* it depends on memory, so the range is only a stand-in */
} Value;

/* A value that the thread has stored in a private array. Structs are such arrays. */
typedef struct Cell {
    Value address, value;
    IrScalar scalar;
} Cell;

/* The thread's place in one group loop or item loop. */
typedef struct Position {
    Value id, count;
    const struct Position *outer;
} Position;

typedef struct Frame {
    Value result;
    Reached after_return;
} Frame;

typedef struct Thread {
    IrVars params;
    const Range *given;
    Witness *out;
    int wanted, steps, depth; /* witnesses still to find, statements run, and calls under way */
    const Sample *sample;
    Value *vars;
    Reached *after_exit; /* by label: whether the rest of that block is reached */

    /* The open blocks and calls, counted by whether their rest is reached. */
    int leaving[REACHED_COUNT];

    int data_branches; /* branches on data around the current statement */
    Frame *frame;
    const Position *group, *item;
    Cell cells[MOST_CELLS];
    int cell_count;
} Thread;

static bool is_single(Range range)
{
    return range.least == range.most;
}

static Reached rarer(Reached a, Reached b)
{
    return a > b ? a : b;
}

/* A value from memory. The first sampled thread takes it to be 0, and the others 1. */
static Value unknown_data(const Thread *t)
{
    int64_t stand_in = t->sample != samples;
    return (Value){{stand_in, stand_in}, .is_data = true};
}

/* ---- Accesses ---- */

static void note_access(Thread *t, Value address, Reached reached)
{
    for (int p = 0; address.base && p < t->params.count; p++) {
        Witness *w = &t->out[p];
        if (t->params.at[p] != address.base || range_is_none(t->given[p])) continue;
        WitnessKind kind = reached != ALWAYS                          ? WITNESS_MISSING
                           : range_within(address.range, t->given[p]) ? WITNESS_INSIDE
                           : is_single(address.range)                 ? WITNESS_OUTSIDE
                                                                      : WITNESS_MISSING;
        if (kind <= w->kind) continue;
        *w = (Witness){kind, address.range.most};
        t->wanted -= kind == WITNESS_INSIDE;
    }
}

static Cell *cell_at(Thread *t, Value address)
{
    for (Cell *k = t->cells; is_single(address.range) && k < t->cells + t->cell_count; k++)
        if (k->address.base == address.base && k->address.range.least == address.range.least)
            return k;
    return NULL;
}

static void assign(const Thread *t, Value *place, Value value, Reached reached)
{
    if (reached == NEVER) value = *place;
    if (reached == SOMETIMES) value.range = range_hull(value.range, place->range);
    value.is_data |= t->data_branches > 0;
    value.varies = true;
    *place = value;
}

static void store(Thread *t, Value address, Value value, IrScalar scalar, Reached reached)
{
    note_access(t, address, reached);
    if (!address.base || address.base->kind != IR_VAR_ARRAY || !is_single(address.range)) return;
    Cell *k = cell_at(t, address);
    if (!k && t->cell_count < MOST_CELLS)
        *(k = &t->cells[t->cell_count++]) = (Cell){address, value, scalar};
    if (!k) return;
    assign(t, &k->value, k->scalar == scalar ? value : unknown_data(t), reached);
}

/* ---- Expressions ---- */

static Range truth(bool is_certain, bool is_impossible)
{
    return (Range){is_certain, !is_impossible};
}

static Range compared(const IrNode *e, Range a, Range b)
{
    bool are_apart = range_is_none(range_meet(a, b));
    if (e->op == IR_EQ) return truth(false, are_apart);
    if (e->op == IR_NE) return truth(are_apart, false);
    if (!ir_is_signed(ir_kid(e, 0)->type) && (a.least < 0 || b.least < 0))
        return truth(false, false);
    return e->op == IR_LT ? truth(a.most < b.least, a.least >= b.most)
                          : truth(a.most <= b.least, a.least > b.most);
}

static Range exact_result(const IrNode *e, const Value *operands)
{
    IrValue values[MOST_KIDS] = {0}, result;
    for (int i = 0; i < e->kids.count; i++) values[i].i = operands[i].range.least;
    return ir_apply(e, values, &result) ? (Range){result.i, result.i} : RANGE_ANY;
}

static Range result_of(const IrNode *e, const Value *operands)
{
    bool is_exact = true, is_logical = e->type.scalar == IR_BOOL;
    for (int i = 0; i < e->kids.count; i++) is_exact &= is_single(operands[i].range);
    if (is_exact) return exact_result(e, operands);
    Range a = operands[0].range, b = operands[e->kids.count - 1].range;
    if (ir_is_comparison(e->op)) return compared(e, a, b);
    if (e->op == IR_CAST) return is_logical ? truth(a.least > 0 || a.most < 0, false) : a;
    if (e->op == IR_NEG) return range_mul(a, (Range){-1, -1});
    if (is_logical && e->op == IR_OR) return truth(a.least || b.least, false);
    return ir_is_binary(e->op) ? range_of_operator(e, a, b) : RANGE_ANY;
}

static bool is_integral(IrType type)
{
    return type.lanes == 1 && (ir_is_integer(type) || type.scalar == IR_BOOL);
}

/* Whether one side of a branch is reached, given whether the branch itself is. */
static Reached side_of(Value test, bool side, Reached reached)
{
    if (test.is_data) return reached;
    return rarer(reached, !is_single(test.range)     ? SOMETIMES
                          : test.range.least == side ? ALWAYS
                                                     : NEVER);
}

static Value evaluate(Thread *t, const IrNode *e, Reached reached);

static Value selection(Thread *t, const IrNode *e, Reached reached)
{
    Value test = evaluate(t, ir_kid(e, 0), reached);
    Value a = evaluate(t, ir_kid(e, 1), side_of(test, true, reached));
    Value b = evaluate(t, ir_kid(e, 2), side_of(test, false, reached));
    Value v = test.range.most ? a : b;
    if (!is_single(test.range))
        v.range = a.base == b.base ? range_hull(a.range, b.range) : RANGE_ANY;
    v.varies |= test.varies || a.varies || b.varies;
    v.is_data |= test.is_data || (!is_single(test.range) && b.is_data);
    return v;
}

static Value position(const Thread *t, const IrNode *e)
{
    bool is_id = e->op == IR_GROUP_ID || e->op == IR_ITEM_ID;
    const Position *p = e->op <= IR_GROUP_COUNT ? t->group : t->item;
    for (int d = 0; p && d < e->number; d++) p = p->outer;
    return !p ? (Value){{!is_id, !is_id}} : is_id ? p->id : p->count;
}

static Value evaluate(Thread *t, const IrNode *e, Reached reached)
{
    if (e->op == IR_VAR) return t->vars[e->var->id];
    if (e->op == IR_SELECT) return selection(t, e, reached);
    if (e->op >= IR_GROUP_ID && e->op <= IR_ITEM_COUNT) return position(t, e);
    if (e->op == IR_CONST && is_integral(e->type)) return (Value){{e->value.i, e->value.i}};

    Value operands[MOST_KIDS] = {0}, v = {0};
    bool is_arithmetic = is_integral(e->type) && e->op >= IR_NEG && e->op <= IR_MATH;
    for (int i = 0; i < e->kids.count; i++) {
        const Value *operand = &operands[i % MOST_KIDS];
        operands[i % MOST_KIDS] = evaluate(t, ir_kid(e, i), reached);
        is_arithmetic &= is_integral(ir_kid(e, i)->type);
        v.varies |= operand->varies;
        v.is_data |= operand->is_data;
    }
    if (e->op == IR_LOAD) {
        note_access(t, operands[0], reached);
        const Cell *k = cell_at(t, operands[0]);
        return k && k->scalar == e->type.scalar ? k->value : unknown_data(t);
    }
    if (e->op == IR_INDEX) {
        v.base = operands[0].base;
        v.range = range_add(operands[0].range,
                            range_mul(operands[1].range, (Range){e->number, e->number}));
        return v;
    }
    if (!is_arithmetic) return unknown_data(t);
    v.range = result_of(e, operands);
    if (!range_within(v.range, range_of_type(e->type))) v.range = range_of_type(e->type);
    return v;
}

/* ---- Statements ---- */

static void run(Thread *t, const IrNode *s, Reached reached);

/* Skips the side only if no thread at all can reach it. */
static void run_side(Thread *t, const IrNode *s, Value test, bool side, Reached reached)
{
    if (!test.varies && side_of(test, side, ALWAYS) == NEVER) return;
    t->data_branches += test.is_data;
    run(t, s, side_of(test, side, reached));
    t->data_branches -= test.is_data;
}

/* Marks the variables that a loop sets as unknown, since the iterations that were not followed may
 * have changed them. */
static void forget_assigned(Thread *t, const IrNode *s)
{
    if (s->op == IR_SET) t->vars[s->var->id].is_data = true;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) forget_assigned(t, *kid);
}

static int64_t sampled_iteration(const Sample *sample, int64_t trips)
{
    int64_t last = min64(max64(trips, 1) - 1, RANGE_ENDLESS / PARTS);
    return min64(last * sample->part / PARTS + sample->steps, last);
}

static void run_counted(Thread *t, const IrNode *loop, Reached reached)
{
    Value first = evaluate(t, ir_kid(loop, 0), reached),
          end = evaluate(t, ir_kid(loop, 1), reached);
    Value count = {range_add(end.range, range_mul(first.range, (Range){-1, -1})), NULL,
                   first.varies || end.varies, first.is_data || end.is_data};
    Range taken = {sampled_iteration(t->sample, count.range.least),
                   sampled_iteration(t->sample, count.range.most)};
    t->vars[loop->var->id] = (Value){range_add(first.range, taken), NULL, true, first.is_data};

    const Position **nest = loop->role == IR_GROUP ? &t->group : &t->item;
    Position own = {{taken, .varies = true}, count, *nest};
    if (loop->role == IR_GROUP || loop->role == IR_ITEM) *nest = &own;
    Value runs = count;
    runs.range = truth(count.range.least > 0, count.range.most <= 0);
    run_side(t, ir_body(loop), runs, true, reached);
    *nest = own.outer;
    forget_assigned(t, loop);
}

/* Records an exit or a return. The rest of the block or function that it leaves is reached only
 * where the exit is not. */
static void leave(Thread *t, Reached *rest, Reached reached)
{
    if (t->data_branches || reached == NEVER) return;
    t->leaving[*rest]--;
    *rest = rarer(*rest, reached == ALWAYS ? NEVER : SOMETIMES);
    t->leaving[*rest]++;
}

static void run_block(Thread *t, const IrNode *block, Reached reached)
{
    Reached *rest = block->var ? &t->after_exit[block->var->id] : NULL,
            outer = rest ? *rest : ALWAYS;
    if (rest) t->leaving[ *rest = ALWAYS]++;
    LIST_FOR (s, block->kids) run(t, *s, reached);
    if (!rest) return;
    t->leaving[*rest]--;
    *rest = outer;
}

static Value run_function(Thread *t, const IrFunc *func, Reached reached)
{
    Frame frame = {unknown_data(t), ALWAYS}, *caller = t->frame;
    t->frame = &frame;
    t->depth++;
    t->leaving[ALWAYS]++;
    run(t, func->body, reached);
    t->leaving[frame.after_return]--;
    t->depth--;
    t->frame = caller;
    return frame.result;
}

static void run_call(Thread *t, const IrNode *call, Reached reached)
{
    for (int i = 0; i < call->kids.count; i++)
        t->vars[call->callee->params.at[i]->id] = evaluate(t, ir_kid(call, i), reached);
    Value result = t->depth < MOST_DEPTH ? run_function(t, call->callee, reached) : unknown_data(t);
    if (call->var) t->vars[call->var->id] = result;
}

static void run_return(Thread *t, const IrNode *s, Reached reached)
{
    Frame *frame = t->frame;
    if (s->kids.count) assign(t, &frame->result, evaluate(t, ir_kid(s, 0), reached), reached);
    leave(t, &frame->after_return, reached);
}

static void run(Thread *t, const IrNode *s, Reached reached)
{
    if (!t->wanted || t->steps++ > MOST_STEPS) return;
    reached = rarer(reached, t->leaving[NEVER]       ? NEVER
                             : t->leaving[SOMETIMES] ? SOMETIMES
                                                     : ALWAYS);
    switch (s->op) {
    case IR_BLOCK: run_block(t, s, reached); return;
    case IR_FOR: run_counted(t, s, reached); return;
    case IR_CALL: run_call(t, s, reached); return;
    case IR_RETURN: run_return(t, s, reached); return;
    case IR_EXIT: leave(t, &t->after_exit[s->var->id], reached); return;
    case IR_LOOP:
        run(t, ir_body(s), reached);
        forget_assigned(t, s);
        return;
    default: break;
    }

    Value first = s->kids.count ? evaluate(t, ir_kid(s, 0), reached) : unknown_data(t);
    switch (s->op) {
    case IR_LET: t->vars[s->var->id] = first; break;
    case IR_DECLARE:
        first.varies = true;
        t->vars[s->var->id] = first;
        break;
    case IR_SET: assign(t, &t->vars[s->var->id], first, reached); break;
    case IR_ARRAY: t->vars[s->var->id] = (Value){.base = s->var}; break;
    case IR_STORE:
        store(t, first, evaluate(t, ir_kid(s, 1), reached), ir_kid(s, 1)->type.scalar, reached);
        break;
    case IR_IF:
        run_side(t, ir_kid(s, 1), first, true, reached);
        run_side(t, ir_kid(s, 2), first, false, reached);
        break;
    default:
        if (s->op == IR_ATOMIC) note_access(t, first, reached);
        if (s->var) t->vars[s->var->id] = unknown_data(t);
    }
}

void witnesses_find(const IrModule *linked, const Range *given, Witness *out)
{
    const IrFunc *kernel = linked->funcs.at[0];
    Arena *arena = arena_new();
    Thread t = {kernel->params,
                given,
                out,
                .sample = samples,
                .vars = NEW_ARRAY(arena, Value, linked->var_count),
                .after_exit = NEW_ARRAY(arena, Reached, linked->var_count)};
    for (int p = 0; p < t.params.count; p++) {
        const IrVar *param = t.params.at[p];
        bool is_pointer = param->type.scalar == IR_PTR;
        out[p] = (Witness){WITNESS_UNUSED};
        t.wanted += is_pointer && !range_is_none(given[p]);
        t.vars[param->id] = is_pointer                 ? (Value){.base = param}
                            : is_integral(param->type) ? (Value){given[p]}
                                                       : unknown_data(&t);
    }
    for (t.sample = samples; t.wanted && t.sample < samples + COUNT_OF(samples); t.sample++) {
        t.steps = t.cell_count = 0;
        run_function(&t, kernel, ALWAYS);
        for (int p = 0; t.steps > MOST_STEPS && p < t.params.count; p++)
            note_access(&t, (Value){.base = t.params.at[p]}, NEVER);
    }
    arena_free(arena);
}
