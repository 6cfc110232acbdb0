/* Serial code may stand around and between group loops, and likewise between a group's item loops.
 * Control flow and the computing of variables can stay there: the host runs it between launches, or
 * every item of the group repeats it. The rest must run exactly once on the device, so it goes into
 * a group or item loop of one iteration.
 *
 * before: declare x = a[0]; b[0] = x; group for g { use x }
 * after:  array x[1]; group for 0..1 { x[0] = a[0]; b[0] = x[0] }; group for g { use x[0] }
 *
 * A variable that such a loop computes for later code is spilled to memory. That turns its other
 * assignments into stores, which must run once too, so the pass repeats until nothing more is
 * spilled. */
#include "opt/lower/lower.h"

typedef struct Isolator {
    Opt *o;
    IrNode *body;
    IrRole role;
    IrVars spilled; /* to be moved to memory */
} Isolator;

static bool is_concurrent_loop(const Isolator *s, const IrNode *node)
{
    return node->op == IR_FOR && node->role == s->role;
}

/* The *skeleton* is the loops of the role, and the control flow that decides which of them run. */
static bool is_skeleton(const Isolator *s, const IrNode *node)
{
    return edit_has_role(node, s->role) || effect_escapes(node);
}

/* Whether the host cannot evaluate the node in the driver. Tables are part of the device's code,
 * where the host cannot read them, and a driver cannot use vectors. */
static bool needs_device(const Isolator *s, const IrNode *node)
{
    if (s->role != IR_GROUP) return false;
    if (node->type.lanes > 1 || (node->op == IR_VAR && node->var->kind == IR_VAR_TABLE))
        return true;
    LIST_FOR (kid, node->kids)
        if (needs_device(s, *kid)) return true;
    return false;
}

static bool must_run_once(const Isolator *s, IrNode *statement)
{
    return effect_is_visible(statement) || edit_has_loop(statement) || needs_device(s, statement) ||
           (statement->op != IR_ARRAY && ir_find(statement, IR_ARRAY));
}

/* Whether a declaration can move ahead of the loop of one iteration, `run`, so that it need not be
 * spilled. */
static bool stays_outside(const Isolator *s, const IrNode *statement, const IrNode *run)
{
    if (statement->op != IR_LET && statement->op != IR_ARRAY) return false;
    const IrNode *value = ir_kid(statement, 0);
    return effect_is_stable(value) && effect_is_harmless(value) &&
           effect_is_invariant(value, run) && !needs_device(s, value);
}

static bool is_mentioned_after(const IrNode *block, int index, const IrVar *var)
{
    while (index < block->kids.count)
        if (ir_mentions(ir_kid(block, index++), var)) return true;
    return false;
}

static void spill(Isolator *s, IrVar *var)
{
    if (!effect_lists(s->spilled, var)) LIST_PUSH(s->o->arena, s->spilled, var);
}

/* Wraps the statements from `first` up to `end` in a loop of one iteration, except for the
 * declarations that can move ahead of it. */
static void wrap_run(Isolator *s, IrNode *block, int first, int end)
{
    IrBuilder *b = s->o->b;
    b->place = ir_kid(block, first)->place;
    IrNode *once = edit_counted(b, s->role, "once", ir_i64(b, 1)), *outside = ir_block(b, NULL);
    for (int i = first; i < end; i++) {
        IrNode *statement = ir_kid(block, i);
        bool stays = stays_outside(s, statement, once);
        bool is_variable = statement->op == IR_LET || statement->op == IR_DECLARE ||
                           statement->op == IR_ATOMIC ||
                           (statement->op == IR_CALL && statement->var);
        if (!stays && is_variable && is_mentioned_after(block, end, statement->var))
            spill(s, statement->var);
        ir_append(b, stays ? outside : ir_body(once), statement);
        block->kids.at[i] = ir_block(b, NULL);
    }
    IrNodes sets = ir_outer_sets(b->module, once, once);
    LIST_FOR (set, sets) spill(s, (*set)->var);
    block->kids.at[first] = EDIT_BLOCK(b, outside, once);
}

/* Moves declarations with a constant value, or none, down to their first use. An accumulator's
 * first value then need not pass through memory. */
static void sink_constants(IrNode *block)
{
    for (int i = block->kids.count - 2; i >= 0; i--) {
        IrNode *s = ir_kid(block, i);
        if (s->op != IR_DECLARE || (s->kids.count && ir_kid(s, 0)->op != IR_CONST)) continue;
        int at = i;
        for (; at + 1 < block->kids.count && !ir_mentions(ir_kid(block, at + 1), s->var); at++)
            block->kids.at[at] = ir_kid(block, at + 1);
        block->kids.at[at] = s;
    }
}

/* Moves the skeleton's conditions and bounds into lets if they read memory or need the device. The
 * skeleton itself then does neither. */
static void name_operands(const Isolator *s, IrNode *block)
{
    IrBuilder *b = s->o->b;
    for (int i = 0; i < block->kids.count; i++) {
        IrNode *statement = ir_kid(block, i), *before = ir_block(b, NULL);
        if (!is_skeleton(s, statement)) continue;
        LIST_FOR (kid, statement->kids)
            if (!ir_is_statement(*kid) && (ir_find(*kid, IR_LOAD) || needs_device(s, *kid)))
                *kid = edit_bind(b, before, "control", *kid);
        LIST_FOR (let, before->kids) edit_insert(b, block, i++, *let);
    }
}

static void isolate_block(Isolator *s, IrNode *block)
{
    name_operands(s, block);
    sink_constants(block);
    for (int first = 0, end = 0; first < block->kids.count; first = end) {
        IrNode *statement = ir_kid(block, end++);
        if (is_concurrent_loop(s, statement)) continue;
        if (is_skeleton(s, statement)) {
            if (statement->op == IR_FOR) statement->role = IR_SEQUENTIAL;
            if (statement->op == IR_FOR) statement->reductions.count = 0;
            if (statement->op == IR_BLOCK) isolate_block(s, statement);
            for (int i = 0; statement->op != IR_BLOCK && i < statement->kids.count; i++)
                if (ir_is_statement(ir_kid(statement, i))) isolate_block(s, ir_kid(statement, i));
            continue;
        }
        /* Gather a run of statements outside the skeleton. An array whose size is not constant may
         * not be able to move ahead of the run, so it starts the next one. */
        bool once = must_run_once(s, statement);
        for (; end < block->kids.count && !is_skeleton(s, ir_kid(block, end)); end++) {
            const IrNode *next = ir_kid(block, end);
            if (next->op == IR_ARRAY && ir_kid(next, 0)->op != IR_CONST) break;
            once = once || must_run_once(s, ir_kid(block, end));
        }
        if (once) wrap_run(s, block, first + (statement->op == IR_ARRAY), end);
    }
}

void lower_serial_code(Opt *o, IrNode *body, IrRole role)
{
    Isolator s = {o, body, role};
    do {
        s.spilled.count = 0;
        isolate_block(&s, body);
        edit_flatten(o->arena, body);
        LIST_FOR (var, s.spilled) {
            IrVar *cell = ir_array_var_new(o->b, (*var)->name, ir_with_lanes((*var)->type, 1), 16);
            edit_spill(o->b, body, *var, ir_use(o->b, cell));
            edit_insert(o->b, body, 0,
                        ir_statement(o->b, IR_ARRAY, cell, ir_i64(o->b, (*var)->type.lanes)));
        }
        edit_flatten(o->arena, body);
    } while (s.spilled.count);
}
