/* Lowers statements, except those that jump to a label. All loops get one shape, in which the
 * optimiser recognises counted loops. */
#include "front/lower/lower.h"

void lower_lengths(Lower *l, CType *type, const Node *node)
{
    for (int next = 1; type && next < node->kids.count; type = type->element) {
        if (type->kind != CTYPE_ARRAY || type->count == CTYPE_OPEN) continue;
        Node *length = ast_kid(node, next++);
        if (type->count != CTYPE_VARIABLE || !ctype_is_integer(length->type)) continue;
        IrNode *count = lower_pin(l, "length", lower_scalar(l, length, IR_I64));
        lower_bind(l, type, value_scalar(ctype_scalar(l->unit, IR_I64), count));
    }
}

static Value scalar_variable(Lower *l, const Decl *decl, Node *initialiser)
{
    if (!initialiser || initialiser->kind == NODE_LIST || ast_mentions(initialiser, decl)) {
        Value variable = lower_local(l, decl->name, decl->type);
        lower_bind(l, decl, variable);
        if (initialiser) lower_initialise(l, variable, initialiser);
        return variable;
    }
    Value first = lower_convert(l, lower_expression(l, initialiser), decl->type);
    return lower_variable(l, decl->name, decl->type, lower_read(l, first));
}

static void declaration(Lower *l, Node *node)
{
    Decl *decl = node->decl;
    Node *initialiser = ast_kid(node, 0);
    lower_lengths(l, node->type, node);

    /* lower_name finds these by itself. */
    if (!decl || decl->is_static || decl->is_shared) return;
    if (!ctype_is_scalar(decl->type) && ast_is_constant(l->unit, decl)) return;

    if (decl->is_reference) {
        if (initialiser->kind == NODE_LIST && initialiser->kids.count == 1)
            initialiser = ast_kid(initialiser, 0);
        IrNode *address = lower_pin(l, decl->name, lower_reference(l, initialiser));
        lower_bind(l, decl, value_memory(decl->type, address));
    } else if (ctype_is_scalar(decl->type)) {
        lower_bind(l, decl, scalar_variable(l, decl, initialiser));
    } else {
        Value object = lower_local(l, decl->name, decl->type);
        lower_bind(l, decl, object);
        if (initialiser) lower_initialise(l, object, initialiser);
    }
}

static void lower_unscoped(Lower *l, Node *statement)
{
    if (statement->kind == NODE_BLOCK)
        lower_statements(l, statement->kids);
    else
        lower_statement(l, statement);
}

IrNode *lower_body(Lower *l, Node *statement)
{
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    if (statement) lower_unscoped(l, statement);
    return lower_enter(l, outer);
}

static void if_statement(Lower *l, Node *node)
{
    IrNode *condition = lower_condition(l, ast_kid(node, 0));
    if (condition->op == IR_CONST) { /* the dead side may hold what no device can do */
        lower_emit(l, lower_body(l, ast_kid(node, condition->value.u ? 1 : 2)));
        return;
    }
    IrNode *then = lower_body(l, ast_kid(node, 1)), *otherwise = lower_body(l, ast_kid(node, 2));
    l->b->place = node->place;
    lower_emit(l, ir_if(l->b, condition, then, otherwise));
}

void lower_iteration(Lower *l, Node *body)
{
    if (!ast_contains(body, NODE_CONTINUE)) {
        lower_unscoped(l, body);
        return;
    }
    IrVar *outer_label = l->frame->jumps.continue_label;
    IrNode *block = ir_block(l->b, ir_label_new(l->b, "continue"));
    lower_emit(l, block);
    IrNode *outer = lower_enter(l, block);
    l->frame->jumps.continue_label = block->var;
    lower_unscoped(l, body);
    l->frame->jumps.continue_label = outer_label;
    lower_enter(l, outer);
}

static void iteration_within(Lower *l, Node *body, IrVar *break_label)
{
    IrVar *outer_label = l->frame->jumps.break_label;
    l->frame->jumps.break_label = break_label;
    lower_iteration(l, body);
    l->frame->jumps.break_label = outer_label;
}

static void exit_unless(Lower *l, Node *condition, IrVar *label)
{
    if (!condition) return;
    l->b->place = condition->place;
    IrNode *fails = lower_fold(l, ir_unary(l->b, IR_NOT, lower_condition(l, condition)));
    IrNode *leave = ir_statement(l->b, IR_EXIT, label, NULL);
    if (fails->op != IR_CONST)
        lower_emit(l, ir_if(l->b, fails, leave, NULL));
    else if (fails->value.u)
        lower_emit(l, leave);
}

static void loop(Lower *l, Node *node)
{
    bool tests_first = node->kind == NODE_FOR;
    if (tests_first && ast_kid(node, 0)) lower_statement(l, ast_kid(node, 0));
    l->b->place = node->place;
    IrNode *whole = ir_block(l->b, ir_label_new(l->b, "break")), *repeat = ir_loop(l->b, NULL);
    repeat->hints = l->dialect->hints_for(l, node);
    lower_emit(l, whole);

    /* do { ... } while (0) is how macros make a block, and no loop at all. */
    int64_t truth;
    bool runs_once = !tests_first && ast_integer(l->unit, ast_kid(node, 1), &truth) && !truth;
    if (!runs_once) ir_append(l->b, whole, repeat);
    IrNode *outer = lower_enter(l, runs_once ? whole : ir_body(repeat));

    if (tests_first) exit_unless(l, ast_kid(node, 1), whole->var);
    iteration_within(l, ast_kid(node, tests_first ? 3 : 0), whole->var);
    if (tests_first && ast_kid(node, 2)) lower_effect(l, ast_kid(node, 2));
    if (!tests_first && !runs_once) exit_unless(l, ast_kid(node, 1), whole->var);
    lower_enter(l, outer);
}

static void range_loop(Lower *l, Node *node)
{
    lower_statement(l, ast_kid(node, 0));
    Value first = lower_expression(l, ast_kid(ast_kid(node, 1), 0));
    first = value_scalar(first.type, lower_pin(l, "first", lower_read(l, first)));
    IrNode *whole = ir_block(l->b, ir_label_new(l->b, "break"));
    lower_emit(l, whole);
    IrNode *outer = lower_enter(l, whole);
    IrVar *index = lower_open_loop(l, "element", ir_i64(l->b, node->length));
    lower_bind(l, ast_kid(node, 1)->decl,
               value_scalar(first.type, lower_element(l, first, ir_use(l->b, index)).node));
    lower_statement(l, ast_kid(node, 2));
    iteration_within(l, ast_kid(node, 3), whole->var);
    lower_enter(l, outer);
}

static void leave(Lower *l, const Node *node, IrVar *label, const char *keyword)
{
    if (!label)
        lower_fail(l, node->place,
                   "this `%s` leaves a construct whose work is shared out; test a flag instead",
                   keyword);
    lower_emit(l, ir_statement(l->b, IR_EXIT, label, NULL));
}

void lower_statement(Lower *l, Node *node)
{
    if (node->place.file) l->b->place = node->place;
    switch (node->kind) {
    case NODE_BLOCK: lower_emit(l, lower_body(l, node)); break;
    case NODE_SEQUENCE:
        LIST_FOR (kid, node->kids) lower_statement(l, *kid);
        break;
    case NODE_DECLARE: declaration(l, node); break;
    case NODE_IF: if_statement(l, node); break;
    case NODE_FOR:
    case NODE_DO: loop(l, node); break;
    case NODE_EACH: range_loop(l, node); break;
    case NODE_SWITCH: lower_switch(l, node); break;
    case NODE_CASE:
    case NODE_LABEL: lower_statements(l, (Nodes){&node, 1, 1}); break;
    case NODE_GOTO: lower_goto(l, node); break;
    case NODE_BREAK: leave(l, node, l->frame->jumps.break_label, "break"); break;
    case NODE_CONTINUE: leave(l, node, l->frame->jumps.continue_label, "continue"); break;
    case NODE_RETURN: lower_return(l, node); break;
    case NODE_PROBE: l->dialect->probe(l, node); break;
    default: lower_effect(l, node);
    }
}
