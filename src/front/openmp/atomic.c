/* The `atomic` construct. Every form reads the old value, computes a new one from it, and may
 * capture one of the two. The statement's shape tells which form it is. */
#include "front/openmp/team.h"

typedef struct Atomic {
    Node *location; /* x */
    Node *update;   /* x++, x op= e or x = e; NULL for a read */
    Node *guard;    /* compare: the condition under which the update happens */
    Node *capture;  /* v */
    bool captures_old;
} Atomic;

/* Evaluates, before the atomic, each maximal subexpression that does not depend on `old`. */
static void evaluate_operands(Lower *l, IrNode **tree, const IrVar *old)
{
    if (!ir_mentions(*tree, old))
        *tree = lower_pin(l, "operand", *tree);
    else
        LIST_FOR (kid, (*tree)->kids) evaluate_operands(l, kid, old);
}

void team_emit_atomic(Lower *l, IrNode *address, IrVar *old, IrNode *updated, bool ordered)
{
    evaluate_operands(l, &updated, old);
    lower_atomic(l, address, old, updated, ordered);
}

static bool is_plain_assignment(const Node *node)
{
    return node->kind == NODE_ASSIGN && node->op == CXBinaryOperator_Assign;
}

static bool read_update(Atomic *a, Node *statement)
{
    statement = ast_bare(ast_unbraced(statement));
    if (statement->kind == NODE_IF && !ast_kid(statement, 2)) {
        a->guard = ast_kid(statement, 0);
        statement = ast_bare(ast_unbraced(ast_kid(statement, 1)));
    }
    if (statement->kind != NODE_ASSIGN && !ast_is_increment(statement)) return false;
    a->update = statement;
    a->location = ast_kid(statement, 0);
    return true;
}

/* { v = x; update } or { update; v = x } */
static bool read_pair(Atomic *a, Node *copy, Node *update, bool copies_first)
{
    if (!is_plain_assignment(copy) || !read_update(a, update)) return false;
    a->capture = ast_kid(copy, 0);
    a->captures_old = copies_first;
    return ast_equal(ast_kid(copy, 1), a->location);
}

static bool read_form(Atomic *a, const Directive *d, Node *statement)
{
    statement = ast_bare(ast_unbraced(statement));
    if (!directive_has_clause(d, "read") && !directive_has_clause(d, "capture"))
        return read_update(a, statement);
    if (statement->kind == NODE_BLOCK && statement->kids.count == 2) {
        Node *first = ast_kid(statement, 0), *second = ast_kid(statement, 1);
        if (read_pair(a, first, second, true)) return true;
        *a = (Atomic){0};
        return read_pair(a, second, first, false);
    }
    if (!is_plain_assignment(statement)) return false;
    a->capture = ast_kid(statement, 0);
    a->location = ast_bare(ast_kid(statement, 1));
    a->captures_old = true;
    if (directive_has_clause(d, "read")) return ast_is_lvalue(a->location);
    if (!read_update(a, a->location)) return false;
    a->captures_old = a->update->kind == NODE_UNARY && (a->update->op == CXUnaryOperator_PostInc ||
                                                        a->update->op == CXUnaryOperator_PostDec);
    return true;
}

static void substitute(Lower *l, Node *tree, Node *location, Value old)
{
    if (!tree) return;
    if (tree->kind != NODE_CAST && ast_equal(tree, location))
        lower_bind(l, tree, old);
    else
        LIST_FOR (kid, tree->kids) substitute(l, *kid, location, old);
}

static IrNode *new_value(Lower *l, const Atomic *a, Value old)
{
    if (!a->update) return lower_read(l, old);
    Value value;
    if (a->update->kind == NODE_UNARY) {
        value = lower_stepped(l, a->update, old);
    } else {
        substitute(l, ast_kid(a->update, 1), a->location, old);
        value = lower_expression(l, ast_kid(a->update, 1));
        if (!is_plain_assignment(a->update)) value = lower_updated(l, a->update->op, old, value);
    }
    IrNode *updated = lower_read_as(l, value, old.type->ir.scalar);
    if (!a->guard) return updated;
    substitute(l, a->guard, a->location, old);
    return ir_select(l->b, lower_condition(l, a->guard), updated, lower_read(l, old));
}

void team_lower_atomic(Lower *l, Node *probe)
{
    const Directive *d = directive_of(l, probe);
    Node *statement = ast_kid(probe, 0);
    Atomic a = {0};
    if (!read_form(&a, d, statement) || !ctype_is_scalar(a.location->type))
        lower_fail(l, statement->place,
                   "this is not a form that `atomic` allows on a device; write "
                   "`x op= e` for a number x, or use `critical`");
    l->b->place = statement->place;
    IrNode *address = lower_address(l, lower_expression(l, a.location));
    IrVar *old = ir_var_new(l->b, "old", IR_VAR_FIXED, a.location->type->ir);

    int first_new = l->block->kids.count;
    IrNode *updated = new_value(l, &a, value_scalar(a.location->type, ir_use(l->b, old)));
    for (int i = first_new; i < l->block->kids.count; i++)
        if (ir_mentions(ir_kid(l->block, i), old))
            lower_fail(l, statement->place,
                       "an atomic update cannot pass its own variable to a "
                       "function; write the operation out, or use `critical`");
    const Clause *by_default = source_requires(openmp_of(l)->source, CLAUSE_FENCE);
    bool ordered = directive_clause(d, CLAUSE_FENCE) ||
                   (by_default && !clause_has_word(by_default, "relaxed"));
    team_emit_atomic(l, address, old, updated, ordered);
    if (!a.capture) return;
    IrNode *atomic = ir_kid(l->block, l->block->kids.count - 1);
    IrNode *kept = a.captures_old ? ir_use(l->b, old) : lower_again(l, ir_kid(atomic, 1));
    lower_assign(l, lower_expression(l, a.capture), value_scalar(a.location->type, kept));
}
