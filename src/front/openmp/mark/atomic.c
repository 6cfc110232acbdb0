/* The `atomic` construct. Its statement works on a variable of its own in place of the location, so
 * that the lowering can read the new value as an expression of the old one. */
#include "front/openmp/mark/marker.h"

static bool is_plain_assignment(const Node *node)
{
    return node->kind == NODE_ASSIGN && node->op == CXBinaryOperator_Assign;
}

/* The x of x++, x op= e or x = e, which may stand under an `if`; or NULL. */
static Node *updated_by(Node *statement)
{
    statement = ast_bare(ast_unbraced(statement));
    if (statement->kind == NODE_IF) statement = ast_bare(ast_unbraced(ast_kid(statement, 1)));
    return statement->kind == NODE_ASSIGN || ast_is_increment(statement) ? ast_kid(statement, 0)
                                                                         : NULL;
}

/* { v = x; update } or { update; v = x } */
static Node *captured_by(Node *copy, Node *update)
{
    Node *location = updated_by(update);
    return location && is_plain_assignment(copy) && ast_equal(ast_kid(copy, 1), location) ? location
                                                                                          : NULL;
}

/* The e of { r = x == e; if (r) x = d; }, or NULL. */
static Node *expected_by(Node *statement)
{
    if (statement->kind != NODE_BLOCK || statement->kids.count != 2) return NULL;
    Node *first = ast_bare(ast_kid(statement, 0)), *second = ast_kid(statement, 1);
    if (!is_plain_assignment(first) || second->kind != NODE_IF || !updated_by(second)) return NULL;
    Node *test = ast_bare(ast_kid(first, 1));
    bool compares =
        ast_is_binary(test, CXBinaryOperator_EQ) && ast_equal(ast_kid(test, 0), updated_by(second));
    return compares && ast_equal(ast_kid(first, 0), ast_kid(second, 0)) ? ast_kid(test, 1) : NULL;
}

static Node *location_of(const Directive *d, Node *statement)
{
    statement = ast_bare(ast_unbraced(statement));
    if (statement->kind == NODE_IF ||
        (!directive_has_clause(d, "read") && !directive_has_clause(d, "capture")))
        return updated_by(statement);
    if (statement->kind == NODE_BLOCK && statement->kids.count == 2) {
        Node *first = ast_kid(statement, 0), *second = ast_kid(statement, 1);
        return captured_by(first, second) || expected_by(statement) ? updated_by(second)
                                                                    : captured_by(second, first);
    }
    if (!is_plain_assignment(statement)) return NULL;
    Node *value = ast_bare(ast_kid(statement, 1));
    if (!directive_has_clause(d, "read")) return updated_by(value);
    return ast_is_lvalue(value) ? value : NULL;
}

static void substitute(Marker *m, Node *tree, Node *location)
{
    if (!tree) return;
    if (tree->kind != NODE_CAST && ast_equal(tree, location))
        marker_replace(m, tree->begin, tree->end, " __troika_own ");
    else
        LIST_FOR (kid, tree->kids) substitute(m, *kid, location);
}

const char *atomic_mark(Marker *m)
{
    const Directive *d = m->site->directive;
    LIST_FOR (probe, d->instances) {
        const Node *location = location_of(d, ast_kid(*probe, 0));
        if (!location || !ctype_is_scalar(location->type) ||
            (location->kind == NODE_MEMBER && location->field->width_bits))
            lower_fail(m->l, ast_kid(*probe, 0)->place,
                       "this is not a form that `atomic` allows on a device; write `x op= e` for a "
                       "number x, or use `critical`");
    }
    Node *statement = ast_kid(m->site->probe, 0), *location = location_of(d, statement);
    const char *spelled = marker_node(m, location);
    Node *expected = expected_by(statement);
    if (expected) { /* r is set only after the update, so the update makes the comparison again */
        Node *test = ast_kid(ast_kid(statement, 1), 0);
        marker_replace(m, test->begin, test->end,
                       arena_printf(m->arena, "__troika_own==%s", marker_node(m, expected)));
    }
    substitute(m, statement, location);
    marker_go_to_line(m, statement->place.line);
    return arena_printf(m->arena,
                        "__typeof__(%s(((void)0,%s)))__troika_own;"
                        "__troika_place_atomic(__troika_kind(__troika_own),&%s,&__troika_own);",
                        m->unit->is_cxx ? "__troika_decayed" : "", spelled, spelled);
}
