/* Questions about libclang's tree, with its quirks smoothed out. */
#include "translate/translation.h"

#include <limits.h>
#include <math.h>
#include <string.h>

const char *name_of(Translation *t, CXCursor cursor)
{
    return unit_string(&t->unit, clang_getCursorSpelling(cursor));
}

const char *location_of(Translation *t, CXCursor cursor)
{
    return written_at(t, clang_getCursorLocation(cursor));
}

bool is_null(CXCursor cursor)
{
    return !cursor.kind || clang_isInvalid(cursor.kind);
}

bool is_marked(Translation *t, CXCursor declaration, const char *keyword)
{
    return unit_annotation(&t->unit, declaration, keyword) != NULL;
}

bool is_in_user_code(Translation *t, CXCursor declaration)
{
    return location_of(t, declaration) != NULL;
}

bool is_inside_function(CXCursor declaration)
{
    return cursor_is_function(clang_getCursorSemanticParent(declaration)) ||
           cursor_is_function(clang_getCursorLexicalParent(declaration));
}

bool is_record(CXCursor declaration)
{
    return declaration.kind == CXCursor_StructDecl || declaration.kind == CXCursor_ClassDecl ||
           declaration.kind == CXCursor_UnionDecl;
}

bool has_object(CXCursor function)
{
    return function.kind == CXCursor_ConversionFunction ||
           (function.kind == CXCursor_CXXMethod && !clang_CXXMethod_isStatic(function));
}

const void *key_of(CXCursor declaration)
{
    return clang_getCanonicalCursor(declaration).data[0];
}

Cursors operands_of(Translation *t, CXCursor node)
{
    Cursors children = unit_children(&t->unit, node), operands = {0};
    LIST_FOR (child, children)
        if (clang_isExpression(child->kind)) LIST_PUSH(t->arena, operands, *child);
    return operands;
}

CXCursor last_operand(Translation *t, CXCursor node)
{
    Cursors operands = operands_of(t, node);
    return operands.count ? operands.at[operands.count - 1] : clang_getNullCursor();
}

CXCursor unwrapped(Translation *t, CXCursor expression)
{
    while (expression.kind == CXCursor_UnexposedExpr || expression.kind == CXCursor_ParenExpr) {
        Cursors operands = operands_of(t, expression);
        if (operands.count != 1) break;
        expression = operands.at[0];
    }
    return expression;
}

CXCursor body_of(Translation *t, CXCursor function)
{
    Cursors children = unit_children(&t->unit, function);
    LIST_FOR (child, children)
        if (child->kind == CXCursor_CompoundStmt) return *child;
    return clang_getNullCursor();
}

/* The child expressions of a field or a parameter also include array sizes and bit widths, so the
 * text must show that the last one is an initialiser. */
CXCursor initializer_of(Translation *t, CXCursor declaration)
{
    if (declaration.kind == CXCursor_VarDecl)
        return clang_Cursor_getVarDeclInitializer(declaration);
    CXCursor last = last_operand(t, declaration);
    if (is_null(last)) return last;
    Span span = written(t, declaration), value = written(t, last);
    if (!span.begin || !value.begin) return last;
    Span between = {location_of(t, declaration), value.begin + 1};
    return mentions(between, "=") || mentions(between, "{") ? last : clang_getNullCursor();
}

typedef struct Fields {
    Arena *arena;
    Cursors list;
} Fields;

static enum CXVisitorResult add_field(CXCursor field, CXClientData data)
{
    Fields *fields = data;
    LIST_PUSH(fields->arena, fields->list, field);
    return CXVisit_Continue;
}

Cursors fields_of(Translation *t, CXType record)
{
    Fields fields = {t->arena};
    clang_Type_visitFields(canonical(record), add_field, &fields);
    return fields.list;
}

static const char *real_literal(Arena *arena, double value, bool is_single)
{
    if (isnan(value)) return "NAN";
    if (isinf(value)) return value < 0 ? "(-INFINITY)" : "INFINITY";
    const char *digits = arena_printf(arena, "%.*g", is_single ? 9 : 17, value);
    return arena_printf(arena, signbit(value) ? "(%s%s%s)" : "%s%s%s", digits,
                        strpbrk(digits, ".e") ? "" : ".0", is_single ? "f" : "");
}

static const char *integer_literal(Arena *arena, CXEvalResult result, long long size_bytes)
{
    const char *width = size_bytes == 8 ? "L" : "";
    if (clang_EvalResult_isUnsignedInt(result))
        return arena_printf(arena, "%llu%s%s", clang_EvalResult_getAsUnsigned(result),
                            size_bytes < 4 ? "" : "U", width);
    long long value = clang_EvalResult_getAsLongLong(result);
    if (value == (size_bytes == 8 ? LLONG_MIN : INT_MIN))
        return size_bytes == 8 ? "LONG_MIN" : "INT_MIN";
    return arena_printf(arena, value < 0 ? "(%lld%s)" : "%lld%s", value, width);
}

const char *constant_of(Translation *t, CXCursor node)
{
    CXType type = type_of(node);
    CXEvalResult result = is_real(type) || is_integer(type) ? clang_Cursor_Evaluate(node) : NULL;
    if (!result) return NULL;
    const char *text = NULL;
    if (clang_EvalResult_getKind(result) == CXEval_Int)
        text = integer_literal(t->arena, result, clang_Type_getSizeOf(type));
    if (clang_EvalResult_getKind(result) == CXEval_Float)
        text =
            real_literal(t->arena, clang_EvalResult_getAsDouble(result), type.kind == CXType_Float);
    clang_EvalResult_dispose(result);
    return text;
}

/* ---- Types ---- */

CXType canonical(CXType type)
{
    return clang_getCanonicalType(type);
}

CXType type_of(CXCursor cursor)
{
    return canonical(clang_getCursorType(cursor));
}

bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray;
}

CXType element_of(CXType type)
{
    for (type = canonical(type); is_array(type);) type = clang_getArrayElementType(type);
    return type;
}

bool is_reference(CXType type)
{
    return type.kind == CXType_LValueReference || type.kind == CXType_RValueReference;
}

bool is_real(CXType type)
{
    return type.kind >= CXType_Float && type.kind <= CXType_LongDouble;
}

bool is_integer(CXType type)
{
    return (type.kind >= CXType_Bool && type.kind <= CXType_LongLong) || type.kind == CXType_Enum;
}

/* ---- Calls ---- */

/* For an operator, the object is the call's first argument. For a method, it is a child of the
 * method's name, and is missing if it is the implicit `this`. */
Call call_of(Translation *t, CXCursor node)
{
    Call call = {clang_getCursorReferenced(node), clang_getNullCursor()};
    if (!cursor_is_function(call.callee)) call.callee = clang_getNullCursor();
    int count = clang_Cursor_getNumArguments(node), first = 0;
    if (has_object(call.callee)) {
        first = count > clang_Cursor_getNumArguments(call.callee);
        Cursors operands = operands_of(t, node);
        if (first)
            call.object = clang_Cursor_getArgument(node, 0);
        else if (operands.count)
            call.object = last_operand(t, unwrapped(t, operands.at[0]));
    }
    for (int i = first; i < count; i++)
        LIST_PUSH(t->arena, call.arguments, clang_Cursor_getArgument(node, (unsigned)i));
    return call;
}

/* libclang gives a parameter that is declared as an array an array type, though it is a pointer. A
 * real array has no fields, so it cannot be meant here. */
bool is_pointer_value(CXCursor object)
{
    return type_of(object).kind == CXType_Pointer || is_array(type_of(object));
}
