/* Cursors of expressions to nodes.
 *
 * libclang shows an array parameter with its undecayed type, and does not keep the identity of a
 * variable-length type, so pointers and arrays get their types from their operands. */
#include "base/text.h"
#include "front/syntax/convert.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool ast_evaluate(CXCursor cursor, const CType *type, IrValue *value)
{
    if (type->kind != CTYPE_NUMBER) return false;
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result) return false;
    IrScalar scalar = type->ir.scalar;
    bool is_float = ir_is_float(type->ir);
    bool fits = clang_EvalResult_getKind(result) == (is_float ? CXEval_Float : CXEval_Int) &&
                scalar != IR_LONG_DOUBLE; /* which libclang would round to a double */
    if (fits && is_float) *value = ir_float_value(scalar, clang_EvalResult_getAsDouble(result));
    if (fits && !is_float)
        *value = ir_integer_value(scalar, clang_EvalResult_getAsUnsigned(result));
    clang_EvalResult_dispose(result);
    return fits;
}

static Node *constant(Unit *unit, CXCursor cursor, const char *what_otherwise)
{
    Node *node = convert_new(unit, NODE_CONSTANT, cursor);
    if (cursor.kind == CXCursor_FloatingLiteral && node->type->ir.scalar == IR_LONG_DOUBLE)
        node->value = ir_float_value(IR_LONG_DOUBLE, strtold(unit->text + node->begin, NULL));
    else if (!ast_evaluate(cursor, node->type, &node->value))
        return convert_unsupported(unit, cursor, what_otherwise);
    return node;
}

/* libclang spells a string with its parts joined, and with only octal and single-letter escapes. */
static Node *string(Unit *unit, CXCursor cursor)
{
    static const char letters[] = "abfnrtv", codes[] = "\a\b\f\n\r\t\v";
    Node *node = convert_new(unit, NODE_STRING, cursor);
    if (node->type->kind != CTYPE_ARRAY || node->type->element->size_bytes != 1)
        return convert_unsupported(unit, cursor, "a wide string");
    Text bytes = {.arena = unit->arena};
    const char *at = strchr(unit_string(unit, clang_getCursorSpelling(cursor)), '"') + 1;
    while (at[1]) {
        char c = *at++;
        if (c == '\\' && *at >= '0' && *at <= '7') {
            c = (char)((at[0] - '0') * 64 + (at[1] - '0') * 8 + (at[2] - '0'));
            at += 3;
        } else if (c == '\\') {
            const char *letter = strchr(letters, *at);
            c = *(letter ? &codes[letter - letters] : at);
            at++;
        }
        text_append(&bytes, &c, 1);
    }
    node->text = text_string(&bytes);
    node->length = (int64_t)bytes.length;
    return node;
}

static Node *name(Unit *unit, CXCursor cursor, CXCursor target)
{
    if (target.kind == CXCursor_EnumConstantDecl) return constant(unit, cursor, "this enumerator");
    if (target.kind == CXCursor_VarDecl || target.kind == CXCursor_ParmDecl ||
        cursor_is_function(target)) {
        Node *node = convert_new(unit, NODE_NAME, cursor);
        node->decl = ast_decl(unit, target);
        if (!node->decl->is_function) node->type = node->decl->type;
        return node;
    }
    Cursors argument = convert_operands(unit, cursor); /* that replaced a template's parameter */
    if (argument.count == 1) return ast_node(unit, argument.at[0]);
    return constant(unit, cursor,
                    target.kind == CXCursor_UnexposedDecl ? "a variable template" : "this name");
}

/* The object of a member. libclang has no cursor for an implicit `this`. */
static Node *object_of(Unit *unit, CXCursor access, CXCursor member)
{
    Cursors operands = convert_operands(unit, access);
    if (operands.count) return ast_node(unit, operands.at[0]);
    Node *self = convert_new(unit, NODE_THIS, access);
    self->type = ctype_pointer(unit, convert_owner(unit, member));
    self->end = self->begin;
    return self;
}

static Node *member(Unit *unit, CXCursor cursor)
{
    CXCursor target = clang_getCursorReferenced(cursor);
    if (target.kind == CXCursor_VarDecl || target.kind == CXCursor_EnumConstantDecl)
        return name(unit, cursor, target);
    if (target.kind != CXCursor_FieldDecl) return convert_unsupported(unit, cursor, "this member");
    Node *node = convert_new(unit, NODE_MEMBER, cursor), *object = object_of(unit, cursor, target);
    convert_add(unit, node, object);
    CType *record = object->type->kind == CTYPE_POINTER ? object->type->element : object->type;
    node->field = convert_field(unit, record, target);
    if (!node->field) {
        node->kind = NODE_UNSUPPORTED;
        node->text = "this member";
    }
    return node;
}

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
    Node *node = convert_new(unit, NODE_CAST, cursor);
    Cursors operands = convert_operands(unit, cursor);
    if (!operands.count) return convert_unsupported(unit, cursor, "this cast");
    int last = operands.count - 1;
    int first = ctype_has_variable_length(node->type) ? 0 : last;
    for (int i = last; i >= first; i--) convert_add(unit, node, ast_node(unit, operands.at[i]));
    bool to_reference = casts_to_reference(unit, cursor_begin(operands.at[last]));
    node->op = to_reference ? CAST_TO_REFERENCE : CAST_EXPLICIT;
    return node;
}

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
    Node *node = convert_with_kids(unit, NODE_BINARY, cursor);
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

/* libclang hides a default argument behind an empty cursor. */
static Node *argument(Unit *unit, CXCursor given, CXCursor callee, int index)
{
    if (cursor_end(given) || index < 0 || index >= clang_Cursor_getNumArguments(callee))
        return ast_node(unit, given);
    CXCursor parameter = clang_Cursor_getArgument(callee, (unsigned)index);
    CXCursor value = clang_Cursor_getVarDeclInitializer(parameter);
    return ast_node(unit, clang_Cursor_isNull(value) ? given : value);
}

static bool holds_call(Unit *unit, CXCursor cursor)
{
    if (cursor.kind == CXCursor_CallExpr) return true;
    Cursors operands = convert_operands(unit, cursor);
    if (cursor.kind == CXCursor_GenericSelectionExpr) return false;
    LIST_FOR (operand, operands)
        if (holds_call(unit, *operand)) return true;
    return false;
}

/* The function that a call names, perhaps through parentheses or _Generic; else a null cursor. */
static CXCursor callee_of(Unit *unit, CXCursor call, Cursors operands)
{
    CXCursor callee = clang_getCursorReferenced(call);
    if (cursor_is_function(callee)) return callee;

    /* In a template, the first operand of an unresolved operator may be another. Converting it both
     * here and as an operand would double the work for each term of a sum. */
    bool may_name = operands.count && !holds_call(unit, operands.at[0]);
    Node *named = may_name ? ast_bare(ast_node(unit, operands.at[0])) : NULL;
    if (named && named->kind == NODE_UNARY && named->op == CXUnaryOperator_AddrOf)
        named = ast_kid(named, 0); /* a template's argument */
    bool is_direct = named && named->kind == NODE_NAME && named->decl->is_function;
    return is_direct ? named->decl->cursor : clang_getNullCursor();
}

static Node *call(Unit *unit, CXCursor cursor)
{
    Cursors operands = convert_operands(unit, cursor);
    CXCursor callee = callee_of(unit, cursor, operands);
    if (clang_Cursor_isNull(callee))
        return convert_unsupported(unit, cursor, "a call through a function pointer");
    Node *node =
        convert_new(unit, callee.kind == CXCursor_Constructor ? NODE_CONSTRUCT : NODE_CALL, cursor);
    node->decl = ast_decl(unit, callee);
    node->text = node->decl->name;
    int count = clang_Cursor_getNumArguments(cursor), first_parameter = 0;
    if (node->kind == NODE_CALL && node->decl->has_object) {
        /* An operator's object is its first argument; that of other methods is in the callee. */
        if (count > node->decl->params.count)
            first_parameter = 1;
        else
            convert_add(unit, node, object_of(unit, operands.at[0], callee));
    }
    for (int i = 0; i < count; i++) {
        CXCursor given = clang_Cursor_getArgument(cursor, (unsigned)i);
        convert_add(unit, node, argument(unit, given, callee, i - first_parameter));
    }
    return node;
}

static Node *designated(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_DESIGNATED, cursor);
    Cursors children = unit_children(unit, cursor);
    LIST_FOR (child, children) {
        if (child->kind == CXCursor_MemberRef) {
            Node *field = convert_new(unit, NODE_FIELD, *child);
            field->field = NEW(unit->arena, Field);
            field->field->cursor = clang_getCursorReferenced(*child);
            convert_add(unit, node, field);
        } else if (child + 1 == children.at + children.count) {
            convert_add(unit, node, ast_node(unit, *child));
        } else if (starts_with(token_next(unit->text + cursor_end(*child)).begin, "...")) {
            Node *range = convert_new(unit, NODE_RANGE, *child);
            convert_add(unit, range, constant(unit, *child++, "this index"));
            convert_add(unit, range, constant(unit, *child, "this index"));
            convert_add(unit, node, range);
        } else {
            convert_add(unit, node, constant(unit, *child, "this index"));
        }
    }
    return node;
}

/* The operands of __atomic_* come as pointer, order, value, and then failure order, new value. */
static Node *atomic_builtin(Unit *unit, CXCursor cursor, Span word)
{
    Node *node = convert_with_kids(unit, NODE_CALL, cursor);
    node->text = span_string(unit->arena, word);
    Nodes given = node->kids;
    node->kids = (Nodes){0};
    for (int i = 0; i < given.count && i <= 4; i += 2) convert_add(unit, node, given.at[i]);
    return node;
}

static Node *initialiser_list(Unit *unit, CXCursor cursor)
{
    Node *node = convert_with_kids(unit, NODE_LIST, cursor);
    LIST_FOR (kid, node->kids)
        if (node->type->kind == CTYPE_VECTOR && (*kid)->type->kind == CTYPE_VECTOR)
            node->kind = NODE_VECTOR;
    return node;
}

static Node *unexposed(Unit *unit, CXCursor cursor)
{
    Cursors operands = convert_operands(unit, cursor);
    int begin = cursor_begin(cursor), end = cursor_end(cursor);
    Span word = token_next(unit->text + begin);
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    if (type.kind == CXType_Dependent)
        return convert_unsupported(unit, cursor, "an expression that clang cannot type");
    if (operands.count == 1 && cursor_begin(operands.at[0]) == begin &&
        cursor_end(operands.at[0]) == end)
        return implicit_cast(unit, cursor, operands.at[0]);
    if (span_is(word, "__builtin_astype") && operands.count == 1 &&
        cursor_begin(operands.at[0]) > begin) {
        Node *node = convert_with_kids(unit, NODE_CALL, cursor);
        node->text = "as_type";
        return node;
    }
    if (operands.count && (span_is(word, ".") || span_is(word, "[")))
        return designated(unit, cursor);
    if (operands.count == 4 && cursor_begin(operands.at[0]) == cursor_begin(operands.at[1]))
        return conditional(unit, cursor);
    if (span_is(word, "__builtin_choose_expr") && operands.count == 3) {
        bool first = constant(unit, operands.at[0], "this condition")->value.u != 0;
        return ast_node(unit, operands.at[first ? 1 : 2]);
    }
    if (starts_with(word.begin, "__atomic_")) return atomic_builtin(unit, cursor, word);
    if (!operands.count && end >= 2 && starts_with(unit->text + end - 2, "()"))
        return convert_new(unit, NODE_ZERO, cursor);
    if (operands.count && !starts_with(word.begin, "__builtin_") && !span_is(word, "noexcept"))
        return convert_unsupported(unit, cursor, "this expression");
    return constant(unit, cursor,
                    arena_printf(unit->arena, "`%s`", span_string(unit->arena, word)));
}

void ast_generic_hint(Arena *arena, Span inside, const char **before, const char **after)
{
    Text text = {.arena = arena};
    Spans parts = token_split(arena, inside, ',');
    text_printf(&text, "(_Generic(");
    for (int i = 0; i < parts.count; i++) {
        const char *colon = i ? token_find(parts.at[i], ':') : NULL;
        const char *end = colon ? colon : parts.at[i].end;
        if (i) text_printf(&text, ",");
        for (Span t = token_next(parts.at[i].begin); t.begin < end; t = token_next(t.end)) {
            text_append(&text, t.begin, (size_t)(t.end - t.begin));
            if (*t.end == ' ' || *t.end == '\n') text_printf(&text, " "); /* no line may move */
        }
        if (i) text_printf(&text, ":%d", i);
    }
    text_printf(&text, "),");
    *before = text_string(&text);
    *after = ")";
}

/* The controlling expression is `(number of the arm, the original one)`. */
static Node *generic_selection(Unit *unit, CXCursor cursor)
{
    Cursors arms = convert_operands(unit, cursor);
    CXCursor hint = arms.at[0];
    for (Cursors inner; hint.kind != CXCursor_GenericSelectionExpr; hint = inner.at[0]) {
        inner = convert_operands(unit, hint);
        if (!inner.count) return convert_unsupported(unit, cursor, "this `_Generic`");
    }
    int64_t arm = constant(unit, hint, "")->value.i;
    if (arm < 1 || arm >= arms.count) return convert_unsupported(unit, cursor, "this `_Generic`");
    return ast_node(unit, arms.at[arm]);
}

static Node *size_of(Unit *unit, CXCursor cursor)
{
    Node *node = constant(unit, cursor, "`sizeof` a variable-length type");
    if (node->kind == NODE_UNSUPPORTED && node->kids.count == 1 &&
        ast_kid(node, 0)->type->kind == CTYPE_ARRAY)
        node->kind = NODE_SIZEOF;
    return node;
}

/* For nodes whose other operands belong to their type or their captures. */
static Node *with_last_operand(Unit *unit, NodeKind kind, CXCursor cursor)
{
    Cursors operands = convert_operands(unit, cursor);
    if (!operands.count) return convert_unsupported(unit, cursor, "this expression");
    Node *node = convert_new(unit, kind, cursor);
    convert_add(unit, node, ast_node(unit, operands.at[operands.count - 1]));
    return node;
}

/* A vector's is a value, not an object. */
static Node *literal(Unit *unit, CXCursor cursor)
{
    Node *node = with_last_operand(unit, NODE_LITERAL, cursor);
    return node->kind == NODE_LITERAL && node->type->kind == CTYPE_VECTOR ? ast_kid(node, 0) : node;
}

Node *convert_expression(Unit *unit, CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_SizeOfPackExpr: return constant(unit, cursor, "a number of this type");
    case CXCursor_GNUNullExpr:
    case CXCursor_CXXNullPtrLiteralExpr: return convert_new(unit, NODE_ZERO, cursor);
    case CXCursor_StringLiteral: return string(unit, cursor);
    case CXCursor_DeclRefExpr: return name(unit, cursor, clang_getCursorReferenced(cursor));
    case CXCursor_MemberRefExpr: return member(unit, cursor);
    case CXCursor_CXXThisExpr: return convert_new(unit, NODE_THIS, cursor);
    case CXCursor_ParenExpr: return ast_kid(with_last_operand(unit, NODE_CAST, cursor), 0);
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXFunctionalCastExpr: return explicit_cast(unit, cursor);
    case CXCursor_UnaryOperator: return unary(unit, cursor);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator: return binary(unit, cursor);
    case CXCursor_ConditionalOperator: return conditional(unit, cursor);
    case CXCursor_ImaginaryLiteral: return convert_with_kids(unit, NODE_IMAGINARY, cursor);
    case CXCursor_ArraySubscriptExpr: return subscript(unit, cursor);
    case CXCursor_CallExpr: return call(unit, cursor);
    case CXCursor_LambdaExpr: return with_last_operand(unit, NODE_LAMBDA, cursor);
    case CXCursor_UnaryExpr: return size_of(unit, cursor);
    case CXCursor_CompoundLiteralExpr: return literal(unit, cursor);
    case CXCursor_InitListExpr: return initialiser_list(unit, cursor);
    case CXCursor_StmtExpr: return convert_with_kids(unit, NODE_STATEMENTS, cursor);
    case CXCursor_GenericSelectionExpr: return generic_selection(unit, cursor);
    case CXCursor_UnexposedExpr: return unexposed(unit, cursor);
    case CXCursor_CXXNewExpr: return convert_unsupported(unit, cursor, "`new`");
    case CXCursor_CXXDeleteExpr: return convert_unsupported(unit, cursor, "`delete`");
    case CXCursor_CXXThrowExpr: return convert_unsupported(unit, cursor, "`throw`");
    case CXCursor_CXXDynamicCastExpr: return convert_unsupported(unit, cursor, "`dynamic_cast`");
    case CXCursor_CXXTypeidExpr: return convert_unsupported(unit, cursor, "`typeid`");
    default: return convert_unsupported(unit, cursor, "this expression");
    }
}
