/* Finds pointers to kernels. On the host a kernel takes its grid as an extra parameter, so the type
 * of a pointer through which it is launched needs that parameter too. */
#include "translate/translation.h"

#include "front/cuda/source.h"

static bool is_launch(Translation *t, CXCursor callee)
{
    Span span = written(t, callee);
    const char *inside, *after;
    return span.begin && cuda_launch_end(span, token_next(span.end).begin, &inside, &after);
}

/* The variable, field or function that gives the pointer. */
static CXCursor holder_of(Translation *t, CXCursor pointer)
{
    pointer = unwrapped(t, pointer);
    bool is_part =
        pointer.kind == CXCursor_ArraySubscriptExpr || pointer.kind == CXCursor_UnaryOperator;
    return is_part ? holder_of(t, operands_of(t, pointer).at[0])
                   : clang_getCursorReferenced(pointer);
}

/* Follows typedefs to the declaration that spells out the function type's parameters; or returns
 * the null cursor. */
static CXCursor spelling_of(CXCursor declaration, CXType type)
{
    switch (type.kind) {
    case CXType_Elaborated: return spelling_of(declaration, clang_Type_getNamedType(type));
    case CXType_Pointer:
    case CXType_LValueReference: return spelling_of(declaration, clang_getPointeeType(type));
    case CXType_ConstantArray:
    case CXType_IncompleteArray: return spelling_of(declaration, clang_getArrayElementType(type));
    case CXType_Typedef:
        declaration = clang_getTypeDeclaration(type);
        return spelling_of(declaration, clang_getTypedefDeclUnderlyingType(declaration));
    case CXType_FunctionProto: return declaration;
    default: return clang_getNullCursor();
    }
}

/* The parameter list is the first pair of round brackets after the name that does not hold a
 * declarator, as (*p) does. */
static const char *parameters_of(Translation *t, CXCursor declaration)
{
    Span whole = written(t, declaration);
    for (Span token = token_next(whole.begin); token.begin < whole.end;
         token = token_next(token.end)) {
        if (*token.begin != '(' && *token.begin != '[') continue;
        char first = *token_next(token.end).begin;
        if (*token.begin == '(' && first != '*' && first != '&' &&
            token.begin >= location_of(t, declaration))
            return token.begin;
        if (*token.begin == '[') token = token_group(token.begin);
    }
    return NULL;
}

static enum CXChildVisitResult note_launch(CXCursor node, CXCursor parent, CXClientData data)
{
    Translation *t = data;
    if (!is_in_user_code(t, node)) return CXChildVisit_Continue;
    Cursors operands = node.kind == CXCursor_CallExpr ? operands_of(t, node) : (Cursors){0};
    if (!operands.count || !is_launch(t, operands.at[0])) return CXChildVisit_Recurse;
    CXCursor holder = holder_of(t, operands.at[0]);
    if (!clang_isDeclaration(holder.kind) || is_marked(t, holder, "global"))
        return CXChildVisit_Recurse;
    bool is_returned = cursor_is_function(holder);
    CXCursor spelling = spelling_of(holder, is_returned ? clang_getCursorResultType(holder)
                                                        : clang_getCursorType(holder));
    const char *open =
        is_null(spelling) || cursor_is_function(spelling) || !is_in_user_code(t, spelling)
            ? NULL
            : parameters_of(t, spelling);
    LIST_FOR (known, t->kernel_pointers)
        if (*known == open) open = NULL;
    if (open) LIST_PUSH(t->arena, t->kernel_pointers, open);
    return CXChildVisit_Recurse;
}

void pointers_find(Translation *t)
{
    clang_visitChildren(clang_getTranslationUnitCursor(t->unit.parsed), note_launch, t);
}
