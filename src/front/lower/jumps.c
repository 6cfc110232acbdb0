/* `goto` and `switch`, as exits from labelled blocks.
 *
 * Labels cut a list of statements into segments s0, s1, s2, which become
 *     block L2 { block L1 { s0 } s1 } s2
 * so that a forward jump is an exit. A backward jump sets a variable and repeats an enclosing loop,
 * whose first statements go to the segment that the variable names. */
#include "front/lower/lower.h"

#include <string.h>

/* More cases than this are tested one after the other, not in nested ifs. */
enum { NESTED_CASES = 16 };

typedef struct Segment {
    Nodes labels; /* NODE_LABEL and NODE_CASE */
    Nodes statements;
    IrVar *entry;
    IrNode *code;
    bool is_reentered;
} Segment;

typedef struct Segments {
    struct Segments *outer;
    LIST(Segment) all;
    int current;
    IrVar *state, *again; /* NULL until something jumps backwards */
    bool has_named_label;
} Segments;

static bool is_label(const Node *node)
{
    return node->kind == NODE_LABEL || node->kind == NODE_CASE;
}

static void cut(Lower *l, Segments *s, Nodes statements, bool is_switch)
{
    LIST_PUSH(l->arena, s->all, {0});
    LIST_FOR (statement, statements) {
        Node *node = *statement;
        if (is_label(node)) LIST_PUSH(l->arena, s->all, {0});
        Segment *last = &s->all.at[s->all.count - 1];
        for (; is_label(node); node = ast_kid(node, 0)) {
            if (node->kind == NODE_CASE && !is_switch)
                lower_fail(l, node->place,
                           "this label is nested inside another statement of its `switch`, which "
                           "device code does not support; put it directly in the switch's braces");
            LIST_PUSH(l->arena, last->labels, node);
            s->has_named_label |= node->kind == NODE_LABEL;
            last->entry = ir_label_new(l->b, node->kind == NODE_LABEL ? node->text : "case");
        }
        LIST_PUSH(l->arena, last->statements, node);
    }
}

/* A variable's scope reaches past the labels after it, so it is declared before them all. */
static void hoist_declarations(Lower *l, IrNode *code)
{
    IrNodes original = code->kids;
    code->kids = (IrNodes){0};
    LIST_FOR (kid, original) {
        IrNode *s = *kid;
        if (s->op == IR_ARRAY && ir_kid(s, 0)->op == IR_CONST) {
            lower_emit(l, s);
            continue;
        }
        if (s->op == IR_DECLARE) {
            lower_emit(l, ir_statement(l->b, IR_DECLARE, s->var, NULL));
            if (!s->kids.count) continue;
            s->op = IR_SET;
        }
        ir_append(l->b, code, s);
    }
}

static void lower_segments(Lower *l, Segments *s)
{
    s->outer = l->frame->jumps.segments;
    l->frame->jumps.segments = s;
    for (s->current = 0; s->current < s->all.count; s->current++) {
        Segment *segment = &s->all.at[s->current];
        IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
        LIST_FOR (statement, segment->statements) lower_statement(l, *statement);
        segment->code = lower_enter(l, outer);
    }
    l->frame->jumps.segments = s->outer;
}

static IrNode *exit_to(Lower *l, IrVar *label)
{
    return ir_statement(l->b, IR_EXIT, label, NULL);
}

/* The nested blocks, with `start` in the innermost. */
static IrNode *nest(Lower *l, const Segments *s, IrNode *start)
{
    IrNode *inner = start;
    for (int i = 1; i < s->all.count; i++) {
        inner->var = s->all.at[i].entry;
        inner = s->all.at[i].code;
        lower_prepend(l, inner, i == 1 ? start : s->all.at[i - 1].code);
    }
    return inner;
}

static void emit_segments(Lower *l, Segments *s, IrNode *start)
{
    for (int i = 1; i + 1 < s->all.count; i++) hoist_declarations(l, s->all.at[i].code);
    if (!s->state) {
        IrNode *last = nest(l, s, start);
        LIST_FOR (kid, last->kids) lower_emit(l, *kid);
        return;
    }
    hoist_declarations(l, s->all.at[s->all.count - 1].code);
    for (int i = 1; i < s->all.count; i++) {
        if (!s->all.at[i].is_reentered) continue;
        IrNode *is_next =
            ir_binary(l->b, IR_EQ, ir_use(l->b, s->state), ir_number(l->b, s->state->type, i));
        lower_prepend(l, start, ir_if(l->b, is_next, exit_to(l, s->all.at[i].entry), NULL));
    }
    IrNode *done = ir_block(l->b, ir_label_new(l->b, "done")), *pass = nest(l, s, start);
    pass->var = s->again;
    ir_append(l->b, pass, exit_to(l, done->var));
    ir_append(l->b, done, ir_loop(l->b, pass));
    lower_emit(l, ir_statement(l->b, IR_DECLARE, s->state, ir_number(l->b, s->state->type, 0)));
    lower_emit(l, done);
}

static bool jumps_to_any(IrNode *statement, const Segments *s)
{
    LIST_FOR (segment, s->all)
        if (segment->entry && ir_mentions(statement, segment->entry)) return true;
    return false;
}

void lower_statements(Lower *l, Nodes statements)
{
    Segments s = {0};
    cut(l, &s, statements, false);
    if (s.all.count == 1) {
        LIST_FOR (statement, statements) lower_statement(l, *statement);
        return;
    }
    lower_segments(l, &s);

    /* What comes before the first jump stays outside, where all that it declares is in scope. */
    IrNode *start = s.all.at[0].code;
    for (; start->kids.count && !jumps_to_any(ir_kid(start, 0), &s); start->kids.count--) {
        lower_emit(l, *start->kids.at++);
        start->kids.capacity--;
    }
    hoist_declarations(l, start);
    emit_segments(l, &s, start);
}

static void jump(Lower *l, Segments *s, int index)
{
    if (index > s->current) {
        lower_emit(l, exit_to(l, s->all.at[index].entry));
        return;
    }
    if (!s->state) {
        s->state = ir_var_new(l->b, "label", IR_VAR_MUTABLE, ir_type(IR_I32));
        s->again = ir_label_new(l->b, "again");
    }
    s->all.at[index].is_reentered = true;
    lower_emit(l, ir_statement(l->b, IR_SET, s->state, ir_number(l->b, s->state->type, index)));
    lower_emit(l, exit_to(l, s->again));
}

void lower_goto(Lower *l, const Node *node)
{
    for (Segments *s = l->frame->jumps.segments; s; s = s->outer)
        for (int i = 1; i < s->all.count; i++)
            LIST_FOR (label, s->all.at[i].labels) {
                if ((*label)->kind != NODE_LABEL || strcmp((*label)->text, node->text) != 0)
                    continue;
                jump(l, s, i);
                return;
            }
    lower_fail(l, node->place,
               "`goto %s` enters another block or leaves an OpenMP construct, which device code "
               "cannot do; put the label in a block that encloses the goto",
               node->text);
}

/* ---- switch ---- */

static IrNode *case_value(Lower *l, const Node *label, int index, IrType type)
{
    const Node *value = ast_kid(label, index);
    return lower_cast(l, type, ir_const(l->b, value->type->ir, value->value));
}

static IrNode *matches(Lower *l, const Node *label, const IrNode *value)
{
    IrNode *low = case_value(l, label, 1, value->type);
    if (label->kids.count == 2) return ir_binary(l->b, IR_EQ, lower_again(l, value), low);
    IrNode *high = case_value(l, label, 2, value->type);
    return ir_binary(l->b, IR_AND, ir_binary(l->b, IR_LE, low, lower_again(l, value)),
                     ir_binary(l->b, IR_LE, lower_again(l, value), high));
}

/* NULL if the segment has no case with a value. */
static IrNode *selects(Lower *l, const Segment *segment, const IrNode *value)
{
    IrNode *any = NULL;
    LIST_FOR (label, segment->labels) {
        if ((*label)->kind != NODE_CASE || (*label)->kids.count == 1) continue;
        IrNode *one = matches(l, *label, value);
        any = any ? ir_binary(l->b, IR_OR, any, one) : one;
    }
    return any;
}

static Segment *default_segment(const Segments *s)
{
    LIST_FOR (segment, s->all)
        LIST_FOR (label, segment->labels)
            if ((*label)->kind == NODE_CASE && (*label)->kids.count == 1) return segment;
    return NULL;
}

static IrNode *last_block(IrNode *code)
{
    IrNode *last = code->kids.count ? ir_kid(code, code->kids.count - 1) : NULL;
    return last && last->op == IR_BLOCK && !last->var ? last_block(last) : code;
}

static const IrNode *final_jump(IrNode *code)
{
    code = last_block(code);
    const IrNode *last = code->kids.count ? ir_kid(code, code->kids.count - 1) : NULL;
    return last && (last->op == IR_EXIT || last->op == IR_RETURN) ? last : NULL;
}

static bool cases_are_separate(const Segments *s)
{
    for (int i = 1; i + 1 < s->all.count; i++)
        if (!final_jump(s->all.at[i].code)) return false;
    return !s->has_named_label;
}

/* Plain ifs, which hardware and vector code can turn into selections. */
static void emit_separate_cases(Lower *l, const Segments *s, const IrNode *value, IrVar *end)
{
    const Segment *otherwise = default_segment(s);
    bool nests = s->all.count <= NESTED_CASES;
    for (int i = 1; i < s->all.count; i++) hoist_declarations(l, s->all.at[i].code);
    for (int i = 1; i < s->all.count; i++) {
        const Segment *segment = &s->all.at[i];
        const IrNode *leaves = final_jump(segment->code);
        if (nests && leaves && leaves->var == end) last_block(segment->code)->kids.count--;
        if (!nests && !leaves) ir_append(l->b, segment->code, exit_to(l, end));
        if (segment == otherwise) continue;
        IrNode *test = ir_if(l->b, selects(l, segment, value), segment->code, NULL);
        lower_emit(l, test);
        if (nests) lower_enter(l, ir_kid(test, 2));
    }
    if (otherwise) lower_emit(l, otherwise->code);
}

void lower_switch(Lower *l, Node *node)
{
    IrNode *value = lower_pin(l, "switch", lower_read(l, lower_expression(l, ast_kid(node, 0))));
    Node *body = ast_kid(node, 1);
    IrVar *end = ir_label_new(l->b, "break"), *outer_end = l->frame->jumps.break_label;
    IrNode *whole = ir_block(l->b, end);
    lower_emit(l, whole);
    IrNode *outer = lower_enter(l, whole);

    Segments s = {0};
    cut(l, &s, body->kind == NODE_BLOCK ? body->kids : (Nodes){&body, 1, 1}, true);
    l->frame->jumps.break_label = end;
    lower_segments(l, &s);
    l->frame->jumps.break_label = outer_end;
    l->b->place = node->place;
    hoist_declarations(l, s.all.at[0].code); /* the rest of it can never run */

    if (cases_are_separate(&s)) {
        emit_separate_cases(l, &s, value, end);
    } else {
        IrNode *start = ir_block(l->b, NULL);
        LIST_FOR (segment, s.all) {
            IrNode *test = selects(l, segment, value);
            if (test) ir_append(l->b, start, ir_if(l->b, test, exit_to(l, segment->entry), NULL));
        }
        const Segment *otherwise = default_segment(&s);
        ir_append(l->b, start, exit_to(l, otherwise ? otherwise->entry : end));
        emit_segments(l, &s, start);
    }
    lower_enter(l, outer);
}
