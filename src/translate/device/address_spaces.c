/* Infers the address space that each pointer points to. CUDA does not say, and OpenCL must be told.
 *
 * A variable gets one address space throughout its function, and a field one throughout the
 * program. A pointer that is itself loaded through a pointer is assumed to point to global memory.
 * Where that is wrong, the translated code does not compile, and the line is reported. */
#include "translate/translation.h"

#include <string.h>

enum { LARGEST_COPY_BYTES = 64 };

static bool can_write_through(CXType type)
{
    return (type.kind == CXType_Pointer || is_reference(type) || is_array(type)) &&
           !clang_isConstQualifiedType(is_array(type) ? type : clang_getPointeeType(type));
}

/* A const reference parameter to a small object is passed by value instead, if the function gets
 * nothing through which it could change that object. */
bool becomes_pointer(CXCursor variable)
{
    CXType type = type_of(variable), referred = clang_getPointeeType(type);
    if (!is_reference(type)) return false;
    if (variable.kind != CXCursor_ParmDecl || !clang_isConstQualifiedType(referred) ||
        is_array(referred) || is_address(referred) ||
        clang_Type_getSizeOf(referred) > LARGEST_COPY_BYTES)
        return true;
    CXCursor function = clang_getCursorSemanticParent(variable);
    if (is_address(clang_getCursorResultType(function)) ||
        (has_object(function) && !clang_CXXMethod_isConst(function)))
        return true;
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++)
        if (can_write_through(type_of(clang_Cursor_getArgument(function, (unsigned)i))))
            return true;
    return false;
}

bool is_cast(CXCursor node)
{
    return node.kind == CXCursor_CStyleCastExpr ||
           (node.kind >= CXCursor_CXXStaticCastExpr && node.kind <= CXCursor_CXXFunctionalCastExpr);
}

static FieldMemory *field_memory(Translation *t, CXCursor field)
{
    const char *identity = unit_string(&t->unit, clang_getCursorUSR(field));
    LIST_FOR (known, t->project->fields)
        if (!strcmp(known->field, identity)) return known;
    return NULL;
}

Memory pointee_memory(Function *f, CXCursor variable_or_field)
{
    if (variable_or_field.kind == CXCursor_FieldDecl) {
        const FieldMemory *known = field_memory(f->t, variable_or_field);
        return known ? known->memory : IN_GLOBAL;
    }
    if (!is_inside_function(variable_or_field)) return IN_GLOBAL;
    const Memory *known = map_get(&f->memories, variable_or_field.data[0]);
    return known ? *known : IN_UNKNOWN;
}

static Memory object_memory(Function *f, CXCursor object)
{
    if (is_null(object)) return f->given.count ? f->given.at[f->given.count - 1] : IN_PRIVATE;
    return is_pointer_value(object) ? points_to(f, object) : lives_in(f, object);
}

Memories memories_given(Function *f, Call call)
{
    Memories given = {0};
    CXCursor definition = clang_getCursorDefinition(call.callee);
    for (int i = 0; i < clang_Cursor_getNumArguments(definition); i++) {
        CXCursor parameter = clang_Cursor_getArgument(definition, (unsigned)i);
        CXType type = type_of(parameter);
        Memory memory = IN_PRIVATE;
        if (i < call.arguments.count && becomes_pointer(parameter))
            memory = binds_directly(f, type, call.arguments.at[i])
                         ? lives_in(f, call.arguments.at[i])
                         : IN_PRIVATE;
        else if (i < call.arguments.count && (type.kind == CXType_Pointer || is_array(type)))
            memory = points_to(f, call.arguments.at[i]);
        LIST_PUSH(f->arena, given, memory);
    }
    LIST_PUSH(f->arena, given,
              has_object(call.callee) ? object_memory(f, call.object) : IN_PRIVATE);
    return given;
}

static Memory returned_by(Function *f, CXCursor node)
{
    Call call = call_of(f->t, node);
    CXCursor definition = clang_getCursorDefinition(call.callee);
    if (!is_null(definition) && is_in_user_code(f->t, definition) &&
        !clang_CXXMethod_isDefaulted(definition))
        return function_for(f->t, definition, memories_given(f, call))->returned;
    if (!is_null(call.object)) return object_memory(f, call.object);
    bool is_passed_on = word_is_among(name_of(f->t, call.callee), "move forward");
    return is_passed_on ? lives_in(f, call.arguments.at[0]) : IN_PRIVATE;
}

static Memory first_known(Memory a, Memory b)
{
    return a ? a : b;
}

static bool is_assignment(CXCursor node)
{
    return node.kind == CXCursor_BinaryOperator &&
           clang_getCursorBinaryOperatorKind(node) == CXBinaryOperator_Assign;
}

static bool is_unary(CXCursor node, enum CXUnaryOperatorKind kind)
{
    return node.kind == CXCursor_UnaryOperator && clang_getCursorUnaryOperatorKind(node) == kind;
}

/* libclang gives a cast to a reference the type referred to, so only the text shows the `&`. */
bool casts_to_reference(Function *f, CXCursor node)
{
    Span head = {written(f->t, node).begin, written(f->t, last_operand(f->t, node)).begin};
    return is_cast(node) && mentions(head, "&");
}

bool is_lvalue(Function *f, CXCursor expression)
{
    CXCursor node = unwrapped(f->t, expression), named = clang_getCursorReferenced(node);
    Cursors operands = operands_of(f->t, node);
    switch (node.kind) {
    case CXCursor_DeclRefExpr:
        return named.kind == CXCursor_VarDecl || named.kind == CXCursor_ParmDecl;
    case CXCursor_MemberRefExpr:
        return !operands.count || is_pointer_value(operands.at[0]) || is_lvalue(f, operands.at[0]);
    case CXCursor_ArraySubscriptExpr: return true;
    case CXCursor_UnaryOperator: return is_unary(node, CXUnaryOperator_Deref);
    case CXCursor_CallExpr:
        if (!is_in_user_code(f->t, named) && word_is_among(name_of(f->t, named), "min max"))
            return false;
        return is_reference(canonical(clang_getCursorResultType(named)));
    case CXCursor_ConditionalOperator:
        return is_lvalue(f, operands.at[1]) && is_lvalue(f, operands.at[2]);
    default: return casts_to_reference(f, node);
    }
}

bool binds_directly(Function *f, CXType reference, CXCursor value)
{
    CXType wanted = element_of(clang_getPointeeType(canonical(reference)));
    CXType given = element_of(type_of(unwrapped(f->t, value)));
    return is_lvalue(f, value) && wanted.kind == given.kind;
}

Memory lives_in(Function *f, CXCursor object)
{
    CXCursor node = unwrapped(f->t, object), named = clang_getCursorReferenced(node);
    if (node.kind == CXCursor_StringLiteral) return IN_CONSTANT;
    if (!is_lvalue(f, node)) return IN_PRIVATE;
    Cursors operands = operands_of(f->t, node);
    switch (node.kind) {
    case CXCursor_DeclRefExpr:
    case CXCursor_MemberRefExpr:
        if (becomes_pointer(named)) return pointee_memory(f, named);
        return named.kind == CXCursor_FieldDecl ? object_memory(f, last_operand(f->t, node))
                                                : variable_memory(f, named);
    case CXCursor_ArraySubscriptExpr:
        return points_to(f, operands.at[is_integer(type_of(operands.at[0]))]);
    case CXCursor_UnaryOperator: return points_to(f, operands.at[0]);
    case CXCursor_CallExpr: return returned_by(f, node);
    case CXCursor_ConditionalOperator:
        return first_known(lives_in(f, operands.at[1]), lives_in(f, operands.at[2]));
    default: return lives_in(f, last_operand(f->t, node));
    }
}

/* The variable or field that holds this pointer, directly or as an element of an array; or the null
 * cursor. */
static CXCursor holder_of(Function *f, CXCursor pointer)
{
    CXCursor node = unwrapped(f->t, pointer);
    bool is_element = node.kind == CXCursor_ArraySubscriptExpr;
    while (node.kind == CXCursor_ArraySubscriptExpr)
        node = unwrapped(f->t, operands_of(f->t, node).at[0]);
    CXCursor named = clang_getCursorReferenced(node);
    bool is_named = node.kind == CXCursor_DeclRefExpr || node.kind == CXCursor_MemberRefExpr;
    if (!is_named || is_reference(type_of(named))) return clang_getNullCursor();
    return !is_element || (is_array(type_of(named)) && named.kind != CXCursor_ParmDecl)
               ? named
               : clang_getNullCursor();
}

static Memory operator_points_to(Function *f, CXCursor node, Cursors operands)
{
    CXCursor left = operands.at[0], right = operands.at[1];
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(node);
    if (kind == CXBinaryOperator_Comma || kind == CXBinaryOperator_Assign)
        return points_to(f, right);
    if (is_integer(type_of(left)) && is_integer(type_of(right)))
        return first_known(points_to(f, left), points_to(f, right));
    /* A difference of pointers, or a comparison. */
    if (is_integer(type_of(node))) return IN_UNKNOWN;
    return points_to(f, is_integer(type_of(left)) ? right : left);
}

/* Addresses are also followed through casts to integers. Otherwise a local pointer would come back
 * as a global one. */
Memory points_to(Function *f, CXCursor pointer)
{
    CXCursor node = unwrapped(f->t, pointer);
    Cursors operands = operands_of(f->t, node);
    bool is_number = is_integer(type_of(node));
    if (node.kind == CXCursor_CXXThisExpr) return object_memory(f, clang_getNullCursor());
    if (is_unary(node, CXUnaryOperator_AddrOf)) return lives_in(f, operands.at[0]);
    if (node.kind == CXCursor_StringLiteral) return IN_CONSTANT;
    if (node.kind == CXCursor_ConditionalOperator)
        return first_known(points_to(f, operands.at[1]), points_to(f, operands.at[2]));
    if (is_lvalue(f, node)) {
        CXCursor holder = holder_of(f, node);
        bool is_parameter = node.kind == CXCursor_DeclRefExpr && holder.kind == CXCursor_ParmDecl;
        if (is_array(type_of(node)) && !is_parameter) return lives_in(f, node);
        if (is_number)
            return holder.kind == CXCursor_VarDecl && is_inside_function(holder)
                       ? pointee_memory(f, holder)
                       : IN_UNKNOWN;
        return is_null(holder) ? IN_GLOBAL : pointee_memory(f, holder);
    }
    if (node.kind == CXCursor_CallExpr) return is_number ? IN_UNKNOWN : returned_by(f, node);
    if (node.kind == CXCursor_MemberRefExpr && !is_number)
        return pointee_memory(f, clang_getCursorReferenced(node));
    if (node.kind == CXCursor_BinaryOperator || node.kind == CXCursor_CompoundAssignOperator)
        return operator_points_to(f, node, operands);
    if (node.kind == CXCursor_UnaryExpr || !operands.count) return IN_UNKNOWN;
    return points_to(f, is_cast(node) ? last_operand(f->t, node) : operands.at[0]);
}

/* ---- Inference ---- */

typedef struct Inference {
    Function *f;
    bool has_learnt;
} Inference;

static void learn_of_field(Translation *t, CXCursor field, Memory memory)
{
    if (memory == IN_GLOBAL || !is_address(type_of(field)) || field_memory(t, field)) return;
    LIST_PUSH(t->arena, t->project->fields,
              {unit_string(&t->unit, clang_getCursorUSR(field)), memory});
    t->must_repeat = true;
}

static void learn(Inference *inference, CXCursor holder, CXCursor value)
{
    Function *f = inference->f;
    if (is_null(holder) || is_null(value)) return;
    CXType type = type_of(holder);
    if (!is_address(type) && type.kind != CXType_Long && type.kind != CXType_ULong &&
        type.kind != CXType_ULongLong && holder.kind != CXCursor_ParmDecl)
        return;
    Memory memory = !is_reference(type)              ? points_to(f, value)
                    : binds_directly(f, type, value) ? lives_in(f, value)
                                                     : IN_PRIVATE;
    if (!memory) return;
    if (holder.kind == CXCursor_FieldDecl) {
        learn_of_field(f->t, holder, memory);
    } else if (!pointee_memory(f, holder)) {
        map_put(f->arena, &f->memories, holder.data[0],
                arena_copy(f->arena, &memory, sizeof memory));
        inference->has_learnt = true;
    }
}

static void learn_from_list(Inference *inference, CXCursor list)
{
    Translation *t = inference->f->t;
    Cursors fields = fields_of(t, type_of(list)), values = operands_of(t, list);
    for (int i = 0; i < fields.count && i < values.count; i++)
        learn(inference, fields.at[i], values.at[i]);
}

static enum CXChildVisitResult infer_from(CXCursor node, CXCursor parent, CXClientData data)
{
    Inference *inference = data;
    Function *f = inference->f;
    if (node.kind == CXCursor_VarDecl) learn(inference, node, initializer_of(f->t, node));
    if (node.kind == CXCursor_InitListExpr) learn_from_list(inference, node);
    if (is_assignment(node))
        learn(inference, holder_of(f, operands_of(f->t, node).at[0]), last_operand(f->t, node));
    CXType result = canonical(clang_getCursorResultType(f->cursor));
    if (node.kind == CXCursor_ReturnStmt && !f->returned && is_address(result))
        f->returned = (is_reference(result) ? lives_in : points_to)(f, last_operand(f->t, node));
    return CXChildVisit_Recurse;
}

void memories_infer(Function *f)
{
    for (int i = 0; i + 1 < f->given.count; i++)
        map_put(f->arena, &f->memories, clang_Cursor_getArgument(f->cursor, (unsigned)i).data[0],
                is_integer(type_of(clang_Cursor_getArgument(f->cursor, (unsigned)i)))
                    ? NULL
                    : &f->given.at[i]);
    Inference inference = {f};
    Cursors children = unit_children(&f->t->unit, f->cursor);
    for (int i = 0; i + 1 < children.count; i++)
        if (children.at[i].kind == CXCursor_MemberRef)
            learn(&inference, clang_getCursorReferenced(children.at[i]), children.at[i + 1]);
    do {
        inference.has_learnt = false;
        clang_visitChildren(f->cursor, infer_from, &inference);
    } while (inference.has_learnt);
}
