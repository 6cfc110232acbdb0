/* Recognises induction variables, and turns general loops into counted loops.
 *
 * before: block L { loop { if (end <= k) exit L; body; set k = k + step } }
 * after:  block L { for t in 0..trips { let k' = k + t * step; body' }; set k = k + trips * step }
 *
 * It is safe when nothing else sets k, the end and the step do not change in the loop, and k cannot
 * wrap around before it reaches the end. A front end cannot decide that, because whether `k < row[i
 * + 1]` changes depends on which pointers overlap at launch. */
#include "opt/analysis/effects.h"
#include "opt/analysis/range.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

/* With a step of at most this, a counter takes more than 2^50 iterations to move by 2^63, which no
 * real run reaches. */
enum { SHORT_STEP = 1 << 12 };

typedef struct Induction {
    IrVar *counter;
    IrNode *limit;
    IrNode *step; /* its magnitude, which is positive */
    bool downward;
    bool inclusive; /* the loop also runs with the counter at the limit */
    bool is_huge;   /* sums of the start, the limit and the step may overflow an i64 */
    bool may_wrap;  /* the step is added in another type, so even a signed counter may wrap */
} Induction;

static IrNode *as_i64(IrBuilder *b, const IrNode *value)
{
    return ir_cast(b, ir_type(IR_I64), ir_clone(b, value));
}

static IrNode *as_u64(IrBuilder *b, const IrNode *value)
{
    return ir_cast(b, ir_type(IR_U64), ir_clone(b, value));
}

/* C adds an unsigned step to an int, as in `i += blockDim.x`, by converting the int to unsigned and
 * the sum back. This looks through either conversion. */
static const IrNode *without_conversion(const IrNode *node)
{
    bool converts = node->op == IR_CAST && ir_is_integer(ir_kid(node, 0)->type);
    return converts ? ir_kid(node, 0) : node;
}

static bool match_step(IrBuilder *b, const IrNode *set, Induction *c)
{
    if (set->op != IR_SET || !ir_is_integer(set->var->type) || set->var->type.lanes > 1)
        return false;
    const IrNode *sum = without_conversion(ir_kid(set, 0));
    if (sum->op != IR_ADD && sum->op != IR_SUB) return false;
    const IrNode *old = without_conversion(ir_kid(sum, 0));
    if (old->op != IR_VAR || old->var != set->var) return false;
    if (ir_size_bytes(sum->type) < ir_size_bytes(old->type)) return false;
    Range step = range_of(ir_kid(sum, 1));
    if (step.least <= 0 && (step.most >= 0 || step.least == INT64_MIN)) return false;
    c->counter = set->var;
    c->may_wrap = !ir_same_type(sum->type, old->type);
    c->downward = (sum->op == IR_SUB) != (step.most < 0);
    c->step = as_i64(b, ir_kid(sum, 1));
    if (step.most < 0) c->step = ir_unary(b, IR_NEG, c->step);
    return true;
}

/* Whether the node is the counter, or a conversion that keeps its value. `start` is the range of
 * the counter on entry. An int that is compared as a size_t keeps its value only while it is not
 * negative. */
static bool reads_counter(const IrNode *node, const Induction *c, Range start)
{
    if (node->op == IR_VAR) return node->var == c->counter;
    if (node->op != IR_CAST || !ir_is_integer(node->type)) return false;
    const IrNode *operand = ir_kid(node, 0);
    if (operand->op != IR_VAR || operand->var != c->counter) return false;
    int from_bytes = ir_size_bytes(operand->type), to_bytes = ir_size_bytes(node->type);
    if (ir_is_signed(operand->type) && !ir_is_signed(node->type))
        return to_bytes >= from_bytes && start.least >= 0 && !c->downward;
    return to_bytes > from_bytes;
}

static bool match_test(const IrNode *test, const IrVar *label, Range start, Induction *c)
{
    if (test->op != IR_IF || ir_kid(test, 2)->kids.count) return false;
    const IrNode *leave = edit_only(ir_kid(test, 1)), *done = ir_kid(test, 0);
    if (!leave || leave->op != IR_EXIT || leave->var != label) return false;
    if (done->op != IR_LT && done->op != IR_LE) return false;
    c->inclusive = done->op == IR_LT;
    c->limit = ir_kid(done, c->downward);
    return reads_counter(ir_kid(done, !c->downward), c, start);
}

static bool cannot_wrap(const Induction *c, Range start)
{
    IrType type = c->counter->type;
    Range limit = range_of(c->limit), step = range_of(c->step);
    if (c->limit->type.scalar == IR_U64 && limit.least < 0) return false;
    if ((type.scalar == IR_I32 || type.scalar == IR_I64) && !c->may_wrap) return true;
    if (type.scalar == IR_U64 && start.least < 0) return false;
    int64_t overshoot = step.most - !c->inclusive;
    Range reached = range_add(limit, c->downward ? (Range){-overshoot, 0} : (Range){0, overshoot});
    Range whole = range_of_type(type);
    if (ir_size_bytes(type) == 8)
        whole = (Range){ir_is_signed(type) ? INT64_MIN + 1 : 0, INT64_MAX - 1};
    return c->downward ? reached.least >= whole.least : reached.most <= whole.most;
}

/* Whether the distance from the start, t * step, fits in an i64 in every iteration. */
static bool distance_fits(const Induction *c, Range start)
{
    Range limit = range_of(c->limit);
    Range low = c->downward ? limit : start, high = c->downward ? start : limit;
    return !c->is_huge || low.least >= 0 || high.most < 0 || range_of(c->step).most <= SHORT_STEP;
}

/* Counts the iterations in u64 arithmetic, since the distance between any two integers of one type
 * fits in a u64. */
static IrNode *count_huge_trips(IrBuilder *b, const IrNode *low, const IrNode *high,
                                const IrNode *step, bool inclusive)
{
    IrNode *runs = ir_binary(b, inclusive ? IR_LE : IR_LT, ir_clone(b, low), ir_clone(b, high));
    IrNode *span = ir_binary(b, IR_SUB, as_u64(b, high), as_u64(b, low));
    IrNode *further_trips =
        ir_binary(b, IR_DIV, edit_with(b, IR_SUB, span, !inclusive), as_u64(b, step));
    further_trips = ir_cast(b, ir_type(IR_I64), edit_with(b, IR_MIN, further_trips, RANGE_ENDLESS));
    return ir_select(b, runs, edit_with(b, IR_ADD, further_trips, 1), ir_i64(b, 0));
}

static IrNode *count_trips(IrBuilder *b, const Induction *c, const IrNode *first)
{
    IrNode *from = ir_clone(b, first), *to = as_i64(b, c->limit);
    IrNode *low = c->downward ? to : from, *high = c->downward ? from : to;
    if (c->is_huge) return count_huge_trips(b, low, high, c->step, c->inclusive);
    IrNode *span = ir_binary(b, IR_SUB, high, low);
    IrNode *rounding = edit_with(b, IR_SUB, ir_clone(b, c->step), !c->inclusive);
    span = edit_with(b, IR_MAX, ir_binary(b, IR_ADD, span, rounding), 0);
    return ir_binary(b, IR_DIV, span, ir_clone(b, c->step));
}

/* The value of the counter after `trips` iterations, computed in the type of `trips`. */
static IrNode *after_trips(IrBuilder *b, const Induction *c, const IrNode *first, IrNode *trips)
{
    IrNode *moved = ir_binary(b, IR_MUL, trips, ir_cast(b, trips->type, ir_clone(b, c->step)));
    IrNode *value = ir_binary(b, c->downward ? IR_SUB : IR_ADD,
                              ir_cast(b, trips->type, ir_clone(b, first)), moved);
    return ir_cast(b, c->counter->type, value);
}

static IrNode *counted_version(IrBuilder *b, const Induction *c, IrNode *body, IrLoopHints hints)
{
    IrNode *result = ir_block(b, NULL);
    IrNode *first = edit_bind(b, result, c->counter->name, as_i64(b, ir_use(b, c->counter)));
    IrNode *trips = count_trips(b, c, first);
    IrNode *last = after_trips(b, c, first, c->is_huge ? as_u64(b, trips) : trips);
    IrNode *loop = edit_counted(b, IR_SEQUENTIAL, c->counter->name, count_trips(b, c, first));
    IrNode *now = after_trips(b, c, first, ir_use(b, loop->var));
    Range step = range_of(c->step);
    loop->hints = hints;
    if (!c->downward && step.most == 1 && !(c->inclusive && c->is_huge)) {
        loop->kids.at[0] = ir_clone(b, first);
        loop->kids.at[1] = edit_with(b, IR_ADD, as_i64(b, c->limit), c->inclusive);
        loop->var->facts = (IrFacts){0};
        now = ir_cast(b, c->counter->type, ir_use(b, loop->var));
    }
    now = edit_bind(b, ir_body(loop), c->counter->name, now);
    ir_rename(body, c->counter, now->var);
    if (effect_escapes(body)) ir_append(b, ir_body(loop), ir_statement(b, IR_SET, c->counter, now));
    ir_append(b, ir_body(loop), body);
    ir_append(b, result, loop);
    ir_append(b, result, ir_statement(b, IR_SET, c->counter, last));
    return result;
}

/* The range of the counter just before statement `index` of the block. */
static Range start_of(const IrNode *block, int index, const IrVar *counter)
{
    while (--index >= 0) {
        const IrNode *s = ir_kid(block, index);
        bool assigns = (s->op == IR_DECLARE || s->op == IR_SET) && s->var == counter;
        if (assigns && s->kids.count) return range_of(ir_kid(s, 0));
        if (ir_sets(s, counter)) break;
    }
    return range_of_type(counter->type);
}

/* The index of the statement that steps the counter which the first statement tests, or 0 if there
 * is none. As in `i++, p += n`, it may be followed by assignments that do not mention the
 * counter. */
static int find_step(IrBuilder *b, IrNodes statements, Induction *c)
{
    for (int i = statements.count - 1; i > 0 && statements.at[i]->op == IR_SET; i--) {
        bool is_step = match_step(b, statements.at[i], c) && statements.at[0]->op == IR_IF &&
                       ir_mentions(ir_kid(statements.at[0], 0), c->counter);
        for (int later = i + 1; is_step && later < statements.count; later++)
            is_step = !ir_mentions(statements.at[later], c->counter);
        if (is_step) return i;
    }
    return 0;
}

static bool convert_loop(IrBuilder *b, const IrNode *parent, int index)
{
    IrNode *labelled = ir_kid(parent, index);
    if (labelled->op != IR_BLOCK || !labelled->var || labelled->kids.count == 0) return false;
    int position = labelled->kids.count - 1;
    IrNode *loop = ir_kid(labelled, position);
    if (loop->op != IR_LOOP || ir_body(loop)->kids.count < 2) return false;

    b->place = loop->place;
    IrNodes statements = ir_body(loop)->kids;
    Induction c;
    int step = find_step(b, statements, &c);
    if (!step) return false;
    IrNode *body = ir_block(b, NULL);
    for (int i = 1; i < statements.count; i++)
        if (i != step) ir_append(b, body, statements.at[i]);
    Range start =
        position ? start_of(labelled, position, c.counter) : start_of(parent, index, c.counter);
    if (!match_test(statements.at[0], labelled->var, start, &c) || !cannot_wrap(&c, start))
        return false;
    c.is_huge = !range_is_moderate(start) || !range_is_moderate(range_of(c.limit)) ||
                !range_is_moderate(range_of(c.step));
    if (!distance_fits(&c, start)) return false;
    if (ir_sets(body, c.counter) || !effect_is_invariant(c.limit, loop)) return false;
    if (!effect_is_invariant(c.step, loop) || !effect_is_harmless(c.step)) return false;
    *loop = *counted_version(b, &c, body, loop->hints);
    return true;
}

/* The loops inside a loop that has just changed are left for the next call. By then the ranges that
 * they depend on are known. */
bool opt_raise_loops(IrBuilder *b, IrNode *body)
{
    bool changed = false;
    for (int i = 0; i < body->kids.count; i++) {
        IrNode *kid = ir_kid(body, i);
        if (!ir_is_statement(kid)) continue;
        changed |= opt_widen_counter(b, kid) || convert_loop(b, body, i) || opt_raise_loops(b, kid);
    }
    return changed;
}
