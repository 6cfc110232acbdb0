/* Answers the questions of query.h by walking trees of nodes. */
#include "front/syntax/query.h"

#include "front/syntax/convert.h"

#include <string.h>

void ast_collect(Arena *arena, Node *tree, NodeKind kind, Nodes *found)
{
    if (!tree) return;
    if (tree->kind == kind) LIST_PUSH(arena, *found, tree);
    LIST_FOR (kid, tree->kids) ast_collect(arena, *kid, kind, found);
}

bool ast_contains(const Node *tree, NodeKind kind)
{
    if (!tree) return false;
    LIST_FOR (kid, tree->kids)
        if (ast_contains(*kid, kind)) return true;
    return tree->kind == kind;
}

bool ast_mentions(const Node *tree, const Decl *decl)
{
    if (!tree) return false;
    LIST_FOR (kid, tree->kids)
        if (ast_mentions(*kid, decl)) return true;
    return tree->decl == decl;
}

Decl *ast_variable(Node *expression)
{
    const Node *bare = ast_bare(expression);
    return bare->kind == NODE_NAME && !bare->decl->is_function ? bare->decl : NULL;
}

bool ast_is_increment(const Node *node)
{
    return node->kind == NODE_UNARY && node->op >= CXUnaryOperator_PostInc &&
           node->op <= CXUnaryOperator_PreDec;
}

bool ast_is_lvalue(Node *node)
{
    while (node->kind == NODE_CAST && ast_kid(node, 0)->type == node->type) node = ast_kid(node, 0);
    switch (node->kind) {
    case NODE_NAME:
    case NODE_SUBSCRIPT: return true;
    case NODE_MEMBER:
        return ast_kid(node, 0)->type->kind == CTYPE_POINTER || ast_is_lvalue(ast_kid(node, 0));
    case NODE_UNARY: return node->op == CXUnaryOperator_Deref;
    case NODE_CALL: return node->decl && node->decl->is_reference;
    case NODE_CONDITIONAL:
        return ast_kid(node, 1) && ast_is_lvalue(ast_kid(node, 1)) &&
               ast_is_lvalue(ast_kid(node, 2));
    default: return false;
    }
}

bool ast_is_binary(const Node *node, int op)
{
    return node->kind == NODE_BINARY && node->op == op;
}

bool ast_equal(Node *a, Node *b)
{
    if (!a || !b) return a == b;
    a = ast_bare(a);
    b = ast_bare(b);
    if (a->kind != b->kind || a->op != b->op || a->decl != b->decl) return false;
    if (a->kids.count != b->kids.count || a->type != b->type) return false;
    if (a->kind == NODE_CONSTANT && (a->value.u != b->value.u || !a->text != !b->text))
        return false;
    if (a->kind == NODE_MEMBER && a->field->cursor.data[0] != b->field->cursor.data[0])
        return false;
    if (a->text && strcmp(a->text, b->text) != 0) return false;
    for (int i = 0; i < a->kids.count; i++)
        if (!ast_equal(ast_kid(a, i), ast_kid(b, i))) return false;
    return true;
}

Node *ast_unbraced(Node *statement)
{
    if (statement->kind != NODE_BLOCK) return statement;
    Node *only = NULL;
    LIST_FOR (kid, statement->kids) {
        if ((*kid)->kind == NODE_SEQUENCE && !(*kid)->kids.count) continue;
        if (only) return statement;
        only = *kid;
    }
    return only ? ast_unbraced(only) : statement;
}

/* The larger object that this lvalue is a direct part of, or NULL. */
static Node *whole_of(const Node *part)
{
    bool selects = part->kind == NODE_MEMBER || part->kind == NODE_SUBSCRIPT ||
                   (part->kind == NODE_UNARY && part->op == CXUnaryOperator_Deref);
    if (!selects) return NULL;
    Node *whole = ast_bare(ast_kid(part, 0));
    return whole->type->kind == CTYPE_ARRAY || whole->type->kind == CTYPE_RECORD ? whole : NULL;
}

Node *ast_enclosing_object(Node *lvalue)
{
    for (Node *whole; (whole = whole_of(lvalue));) lvalue = whole;
    return lvalue;
}

/* `context` is what the parent does with the tree, should that be an lvalue. */
static unsigned uses_in(const Node *tree, const Decl *variable, unsigned context)
{
    if (!tree) return 0;
    if (tree->kind == NODE_NAME) return tree->decl == variable ? context : 0;
    unsigned uses = 0;
    const Node *whole = whole_of(tree);
    for (int i = 0; i < tree->kids.count; i++) {
        const Node *kid = i == 0 && whole ? whole : ast_kid(tree, i);
        unsigned use = AST_ESCAPES;
        if (i == 0 && whole)
            use = context;
        else if (i == 0 && (tree->kind == NODE_ASSIGN || ast_is_increment(tree)))
            use = AST_WRITTEN;
        else if (tree->kind == NODE_PROBE || tree->kind == NODE_SIZEOF)
            use = AST_READ;
        else if (tree->kind == NODE_CAST && tree->op != CAST_TO_REFERENCE && kid)
            use = ctype_is_scalar(kid->type) || (kid->type == tree->type) ? AST_READ : AST_ESCAPES;
        uses |= uses_in(kid, variable, use);
    }
    return uses;
}

unsigned ast_uses(const Node *tree, const Decl *variable)
{
    return uses_in(tree, variable, AST_READ);
}

static bool may_be_constant(const Decl *variable)
{
    return variable->is_const && !variable->is_volatile && !variable->is_parameter &&
           !variable->is_reference && variable->is_defined && !variable->is_function &&
           !variable->is_weak;
}

static bool is_constant_number(Unit *unit, const Decl *variable, IrValue *value)
{
    /* A static member has its value in the class, and may be defined without it elsewhere. */
    return may_be_constant(variable) &&
           (convert_evaluate(variable->cursor, variable->type, value) ||
            convert_evaluate(clang_getCanonicalCursor(variable->cursor), variable->type, value));
}

bool ast_is_plain_data(Unit *unit, Node *initialiser)
{
    if (!initialiser) return true;
    IrValue value;
    switch (initialiser->kind) {
    case NODE_CONSTANT: return true;
    case NODE_NAME: return is_constant_number(unit, initialiser->decl, &value);
    case NODE_CAST:
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_CONDITIONAL:
        if (initialiser->type->kind != CTYPE_NUMBER) return false;
        break;
    case NODE_LIST: break;
    default: return false;
    }
    for (int i = initialiser->kids.count - 1; i >= 0; i--) /* a long chain leans to the left */
        if (!ast_is_plain_data(unit, ast_kid(initialiser, i))) return false;
    return true;
}

static bool holds_only_numbers(Unit *unit, CType *type)
{
    type = ctype_innermost(type);
    Fields fields = ctype_fields(unit, type);
    LIST_FOR (field, fields)
        if (field->is_reference || !holds_only_numbers(unit, field->type)) return false;
    return type->kind == CTYPE_NUMBER || type->kind == CTYPE_VECTOR ||
           (type->kind == CTYPE_RECORD && clang_isPODType(type->source));
}

bool ast_is_constant(Unit *unit, Decl *variable)
{
    IrValue value;
    if (is_constant_number(unit, variable, &value)) return true;
    if (!may_be_constant(variable) || variable->type->size_bytes <= 0) return false;
    Node *initialiser = ast_kid(ast_definition(unit, variable), 0);
    return initialiser && holds_only_numbers(unit, variable->type) &&
           ast_is_plain_data(unit, initialiser);
}

bool ast_integer(Unit *unit, Node *expression, int64_t *value)
{
    Node *bare = ast_bare(expression);
    IrValue known = bare->value;
    if (!ctype_is_integer(bare->type)) return false;
    if ((bare->kind == NODE_CONSTANT && !bare->text) ||
        (bare->kind == NODE_NAME && is_constant_number(unit, bare->decl, &known))) {
        *value = known.i;
        return true;
    }
    int64_t left, right;
    if (bare->kind == NODE_UNARY && bare->op == CXUnaryOperator_Minus &&
        ast_integer(unit, ast_kid(bare, 0), &right))
        return !__builtin_sub_overflow(0, right, value);
    if (bare->kind != NODE_BINARY || !ast_integer(unit, ast_kid(bare, 0), &left) ||
        !ast_integer(unit, ast_kid(bare, 1), &right))
        return false;
    switch (bare->op) {
    case CXBinaryOperator_Add: return !__builtin_add_overflow(left, right, value);
    case CXBinaryOperator_Sub: return !__builtin_sub_overflow(left, right, value);
    case CXBinaryOperator_Mul: return !__builtin_mul_overflow(left, right, value);
    default: return false;
    }
}

/* ---- What follows a statement, guessed from the order of the text ---- */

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
