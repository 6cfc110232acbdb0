/* Cursors of expressions to nodes.
 *
 * libclang shows an array parameter with its undecayed type, and does not keep the identity of a
 * variable-length type, so pointers and arrays get their types from their operands. */
#include "front/syntax/convert.h"

#include <string.h>

bool convert_evaluate(CXCursor cursor, const CType *type, IrValue *value)
{
    CXEvalResult result = type->kind == CTYPE_NUMBER ? clang_Cursor_Evaluate(cursor) : NULL;
    if (!result) return false;
    bool is_float = ir_is_float(type->ir);
    bool is_known = clang_EvalResult_getKind(result) == (is_float ? CXEval_Float : CXEval_Int);
    if (is_known && !is_float)
        *value = ir_integer_value(type->ir.scalar, clang_EvalResult_getAsUnsigned(result));
    clang_EvalResult_dispose(result);
    return is_known;
}

static Node *literal(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_CONSTANT, cursor);
    if (!ctype_is_integer(node->type) || !convert_evaluate(cursor, node->type, &node->value))
        node->text =
            span_string(unit->arena, (Span){unit->text + node->begin, unit->text + node->end});
    return node;
}

/* For an expression whose operands, if it has any, are not evaluated when it is constant. */
static Node *constant_or(Unit *unit, NodeKind otherwise, CXCursor cursor)
{
    IrValue value;
    return convert_evaluate(cursor, ctype_of(unit, clang_getCursorType(cursor)), &value)
               ? literal(unit, cursor)
               : convert_with_kids(unit, otherwise, cursor);
}

/* ---- Names and members ---- */

Node *convert_name(Unit *unit, CXCursor cursor)
{
    CXCursor target = clang_getCursorReferenced(cursor);
    if (cursor_is_variable(target) || cursor_is_function(target)) {
        Node *node = convert_new(unit, NODE_NAME, cursor);
        node->decl = ast_decl(unit, target);
        if (!node->decl->is_function) node->type = node->decl->type;
        return node;
    }
    Cursors argument = convert_operands(unit, cursor); /* that replaced a template's parameter */
    if (target.kind == CXCursor_NonTypeTemplateParameter && argument.count == 1)
        return ast_node(unit, argument.at[0]);
    return constant_or(unit, NODE_OTHER, cursor);
}

/* An implicit `this` has an empty extent before its member. */
static Node *self(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_THIS, cursor);
    if (unit->self) node->type = unit->self;
    if (cursor.kind != CXCursor_CXXThisExpr ||
        !span_is(token_next(unit->text + node->begin), "this"))
        node->end = node->begin;
    return node;
}

/* libclang has no cursor for an implicit `this`, and may have some for template arguments. */
static Node *object_of(Unit *unit, CXCursor access, int begin)
{
    Cursors operands = convert_operands(unit, access);
    LIST_FOR (operand, operands) {
        if (cursor_begin(*operand) > begin) continue;
        Node *object = ast_node(unit, *operand);
        while (object->kind == NODE_MEMBER && object->field->is_anonymous)
            object = ast_kid(object, 0);
        return object;
    }
    return self(unit, access);
}

static Node *member(Unit *unit, CXCursor cursor)
{
    CXCursor target = clang_getCursorReferenced(cursor);
    if (cursor_is_variable(target) || target.kind == CXCursor_EnumConstantDecl)
        return convert_name(unit, cursor);
    Node *node = convert_new(unit, NODE_OTHER, cursor);
    Node *object = object_of(unit, cursor, node->begin);
    if (object->kind != NODE_THIS || unit->self) convert_add(unit, node, object);
    if (target.kind != CXCursor_FieldDecl || !node->kids.count) return node;
    Field field = ctype_field(unit, target);
    node->kind = NODE_MEMBER;
    node->field = arena_copy(unit->arena, &field, sizeof field);
    return node;
}

/* ---- Casts ---- */

static Node *implicit_cast(Unit *unit, CXCursor cursor, CXCursor inner)
{
    Node *node = convert_new(unit, NODE_CAST, cursor), *operand = ast_node(unit, inner);
    convert_add(unit, node, operand);
    if (operand->type->kind != CTYPE_ARRAY)
        node->type = ctype_decayed(unit, node->type);
    else if (node->type->kind == CTYPE_POINTER)
        node->type = ctype_decayed(unit, operand->type);
    if (node->type->kind == CTYPE_POINTER && ctype_has_variable_length(node->type) &&
        operand->type->kind == CTYPE_POINTER && ctype_has_variable_length(operand->type))
        node->type = operand->type;
    return node;
}

static bool casts_to_reference(const Unit *unit, int operand_begin)
{
    const char *at = unit->text + operand_begin - 1;
    while (strchr(" \n()>", *at)) at--;
    return unit->is_cxx && *at == '&';
}

static Node *explicit_cast(Unit *unit, CXCursor cursor)
{
    Cursors operands = convert_operands(unit, cursor);
    if (!operands.count) return convert_new(unit, NODE_OTHER, cursor);
    CXCursor operand = operands.at[operands.count - 1];
    Node *node = convert_new(unit, NODE_CAST, cursor);
    convert_add(unit, node, ast_node(unit, operand));
    convert_add_lengths(unit, node, cursor, operand);
    node->op = casts_to_reference(unit, cursor_begin(operand)) ? CAST_TO_REFERENCE : CAST_EXPLICIT;
    return node;
}

/* ---- Operators ---- */

static Node *unary(Unit *unit, CXCursor cursor)
{
    Node *node = convert_with_kids(unit, NODE_UNARY, cursor);
    CType *operand = ast_kid(node, 0)->type;
    node->op = (int)clang_getCursorUnaryOperatorKind(cursor);
    if (node->op == CXUnaryOperator_Extension) return ast_kid(node, 0);
    if (node->op == CXUnaryOperator_AddrOf)
        node->type = ctype_pointer(unit, operand);
    else if (node->op == CXUnaryOperator_Deref && operand->kind == CTYPE_POINTER)
        node->type = operand->element;
    else if (node->op <= CXUnaryOperator_PreDec)
        node->type = operand;
    return node;
}

/* libclang walks down a whole chain of operators to find where it begins. */
static Node *with_two_operands(Unit *unit, CXCursor cursor)
{
    Cursors operands = convert_operands(unit, cursor);
    if (operands.at[0].kind != CXCursor_BinaryOperator)
        return convert_with_kids(unit, NODE_BINARY, cursor);
    Node *left = ast_node(unit, operands.at[0]), *node = NEW(unit->arena, Node);
    *node = (Node){NODE_BINARY, .type = ctype_of(unit, clang_getCursorType(cursor)), left->place,
                   left->begin, cursor_end(operands.at[1])};
    convert_add(unit, node, left);
    convert_add(unit, node, ast_node(unit, operands.at[1]));
    return node;
}

static Node *binary(Unit *unit, CXCursor cursor)
{
    static const struct {
        enum CXBinaryOperatorKind assignment, arithmetic;
    } assignments[] = {
        {CXBinaryOperator_Assign, CXBinaryOperator_Assign},
        {CXBinaryOperator_MulAssign, CXBinaryOperator_Mul},
        {CXBinaryOperator_DivAssign, CXBinaryOperator_Div},
        {CXBinaryOperator_RemAssign, CXBinaryOperator_Rem},
        {CXBinaryOperator_AddAssign, CXBinaryOperator_Add},
        {CXBinaryOperator_SubAssign, CXBinaryOperator_Sub},
        {CXBinaryOperator_ShlAssign, CXBinaryOperator_Shl},
        {CXBinaryOperator_ShrAssign, CXBinaryOperator_Shr},
        {CXBinaryOperator_AndAssign, CXBinaryOperator_And},
        {CXBinaryOperator_XorAssign, CXBinaryOperator_Xor},
        {CXBinaryOperator_OrAssign, CXBinaryOperator_Or},
    };
    Node *node = with_two_operands(unit, cursor);
    node->op = (int)clang_getCursorBinaryOperatorKind(cursor);
    node->type = ctype_decayed(unit, node->type);
    for (int i = 0; i < COUNT_OF(assignments) && node->kind == NODE_BINARY; i++) {
        if (node->op != (int)assignments[i].assignment) continue;
        node->kind = NODE_ASSIGN;
        node->op = (int)assignments[i].arithmetic;
    }
    if (node->type->kind == CTYPE_POINTER) {
        bool from_left =
            ast_kid(node, 0)->type->kind == CTYPE_POINTER && node->op != CXBinaryOperator_Comma;
        node->type = ctype_decayed(unit, ast_kid(node, from_left ? 0 : 1)->type);
    }
    return node;
}

static Node *subscript(Unit *unit, CXCursor cursor)
{
    Node *node = convert_with_kids(unit, NODE_SUBSCRIPT, cursor);
    Node *left = ast_kid(node, 0), *right = ast_kid(node, 1);
    if (right->type->kind == CTYPE_POINTER) {
        node->kids.at[0] = right;
        node->kids.at[1] = left;
    }
    CType *base = ast_kid(node, 0)->type;
    if (base->kind == CTYPE_POINTER) node->type = base->element;
    return node;
}

static Node *conditional(Unit *unit, CXCursor cursor)
{
    Node *node = convert_with_kids(unit, NODE_CONDITIONAL, cursor);
    if (node->kids.count == 4) { /* a ?: b shows `a` three times */
        node->kids.at[1] = NULL;
        node->kids.at[2] = node->kids.at[--node->kids.count];
    }
    node->type = ctype_decayed(unit, node->type);
    return node;
}

/* ---- Calls and lambdas ---- */

/* The callee is a kid only if it is more than a function's name. libclang shows nothing of a
 * default argument, which is no part of the caller's text. */
static Node *call(Unit *unit, CXCursor cursor)
{
    Node *node = convert_with_kids(unit, NODE_CALL, cursor);
    CXCursor callee = clang_getCursorReferenced(cursor);
    if (cursor_is_function(callee)) node->decl = ast_decl(unit, callee);
    Nodes operands = node->kids;
    node->kids.count = 0;
    LIST_FOR (each, operands) {
        const Node *operand = ast_bare(*each);
        bool is_name = operand->kind == NODE_NAME && operand->decl->is_function;
        if (is_name && !node->decl && each == operands.at) node->decl = operand->decl;
        if (operand->end && !(is_name && operand->decl == node->decl))
            node->kids.at[node->kids.count++] = *each;
    }
    node->text = node->decl ? node->decl->name : "";
    return node;
}

/* The captures are evaluated outside the lambda. libclang also shows an expression for each, even
 * for an implicit one, where no such text stands. */
static Node *lambda(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_OTHER, cursor),
         *code = convert_new(unit, NODE_LAMBDA, cursor);
    Cursors children = unit_children(unit, cursor);
    LIST_FOR (child, children) {
        if (child->kind == CXCursor_CompoundStmt) convert_add(unit, code, ast_node(unit, *child));
        if (child->kind != CXCursor_VariableRef) continue;
        CXCursor variable = clang_getCursorReferenced(*child);
        convert_add(unit, node,
                    cursor_offset(variable) >= node->begin ? convert_declaration(unit, variable)
                                                           : convert_name(unit, *child));
    }
    convert_add(unit, node, code);
    return node;
}

/* ---- The rest ---- */

static Node *unexposed(Unit *unit, CXCursor cursor)
{
    Cursors operands = convert_operands(unit, cursor);
    int begin = cursor_begin(cursor), end = cursor_end(cursor);
    Span word = token_next(unit->text + begin);
    if (clang_getCanonicalType(clang_getCursorType(cursor)).kind == CXType_Dependent)
        return convert_with_kids(unit, NODE_OTHER, cursor);
    if (operands.count == 1 && cursor_begin(operands.at[0]) == begin &&
        cursor_end(operands.at[0]) == end)
        return implicit_cast(unit, cursor, operands.at[0]);
    if (operands.count && (span_is(word, ".") || span_is(word, "["))) /* a designator */
        return convert_with_kids(unit, NODE_LIST, cursor);
    if (operands.count == 4 && cursor_begin(operands.at[0]) == cursor_begin(operands.at[1]))
        return conditional(unit, cursor);
    if (!operands.count || span_is(word, "noexcept") || span_is(word, "__builtin_offsetof"))
        return constant_or(unit, NODE_OTHER, cursor);
    return convert_with_kids(unit, NODE_OTHER, cursor);
}

static Node *parenthesised(Unit *unit, CXCursor cursor)
{
    Cursors operands = convert_operands(unit, cursor);
    return operands.count ? ast_node(unit, operands.at[0]) : convert_new(unit, NODE_OTHER, cursor);
}

Node *convert_expression(Unit *unit, CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_GNUNullExpr:
    case CXCursor_CXXNullPtrLiteralExpr:
    case CXCursor_StringLiteral: return literal(unit, cursor);
    case CXCursor_SizeOfPackExpr:
    case CXCursor_UnaryExpr: return constant_or(unit, NODE_SIZEOF, cursor);
    case CXCursor_DeclRefExpr: return convert_name(unit, cursor);
    case CXCursor_MemberRefExpr: return member(unit, cursor);
    case CXCursor_CXXThisExpr: return self(unit, cursor);
    case CXCursor_ParenExpr: return parenthesised(unit, cursor);
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXFunctionalCastExpr: return explicit_cast(unit, cursor);
    case CXCursor_UnaryOperator: return unary(unit, cursor);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator: return binary(unit, cursor);
    case CXCursor_ConditionalOperator: return conditional(unit, cursor);
    case CXCursor_ArraySubscriptExpr: return subscript(unit, cursor);
    case CXCursor_CallExpr: return call(unit, cursor);
    case CXCursor_LambdaExpr: return lambda(unit, cursor);
    case CXCursor_InitListExpr: return convert_with_kids(unit, NODE_LIST, cursor);
    case CXCursor_UnexposedExpr: return unexposed(unit, cursor);
    default: return convert_with_kids(unit, NODE_OTHER, cursor);
    }
}
