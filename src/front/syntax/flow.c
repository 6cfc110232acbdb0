/* Guesses from the order of the text whether a variable is read after a statement. */
#include "front/syntax/query.h"

typedef enum Fate { FATE_UNKNOWN, FATE_READ, FATE_REPLACED } Fate;

static Fate first_use(Node *tree, const Decl *variable)
{
    if (!tree || tree->kind == NODE_SIZEOF) return FATE_UNKNOWN;
    if (tree->kind == NODE_NAME) return tree->decl == variable ? FATE_READ : FATE_UNKNOWN;
    if (tree->kind == NODE_PROBE) return first_use(ast_kid(tree, 0), variable);
    bool assigns = tree->kind == NODE_ASSIGN && tree->op == CXBinaryOperator_Assign;
    bool lends = tree->kind == NODE_UNARY && tree->op == CXUnaryOperator_AddrOf;
    if ((assigns || lends) && ast_variable(ast_kid(tree, 0)) == variable)
        return assigns && ast_mentions(ast_kid(tree, 1), variable) ? FATE_READ : FATE_REPLACED;
    Fate fate = FATE_UNKNOWN;
    LIST_FOR (kid, tree->kids)
        if (!fate) fate = first_use(*kid, variable);
    return fate;
}

/* Returns whether the tree holds the statement. */
static bool follow(Node *tree, const Node *statement, const Decl *variable, Fate *fate)
{
    if (!tree || tree == statement) return tree != NULL;
    int at = 0;
    while (at < tree->kids.count && !follow(ast_kid(tree, at), statement, variable, fate)) at++;
    if (at == tree->kids.count) return false;
    for (int i = 2; tree->kind == NODE_FOR && i >= 1 && !*fate; i--)
        *fate = first_use(ast_kid(tree, i), variable); /* the step, and the condition */
    while (tree->kind != NODE_IF && ++at < tree->kids.count && !*fate)
        *fate = first_use(ast_kid(tree, at), variable);
    return true;
}

bool ast_is_read_after(Node *body, const Node *statement, const Decl *variable)
{
    Fate fate = FATE_UNKNOWN;
    follow(body, statement, variable, &fate);
    return fate == FATE_READ;
}
