/* Calls of the user's functions, methods and operators, which all become plain calls. */
#include "translate/translation.h"

#include <string.h>

const char *render_argument(Function *f, Call call, int index)
{
    CXCursor given = call.arguments.at[index];
    if (written(f->t, given).begin) return render(f, given);

    /* The call omits this argument, so use the default from the declaration. */
    const char *constant = constant_of(f->t, given);
    return constant
               ? constant
               : render(f,
                        last_operand(f->t, clang_Cursor_getArgument(call.callee, (unsigned)index)));
}

static const char *argument_text(Function *f, Call call, CXCursor definition, int index)
{
    CXCursor parameter = clang_Cursor_getArgument(definition, (unsigned)index);
    return becomes_pointer(parameter) ? bound_to(f, type_of(parameter), call.arguments.at[index])
                                      : render_argument(f, call, index);
}

static const char *object_text(Function *f, CXCursor object)
{
    if (is_null(object)) return "self";
    if (is_pointer_value(object)) return render(f, object);
    return is_lvalue(f, object) ? address_of(f, object) : temporary(f, type_of(object), object);
}

static bool can_keep_text(Function *f, CXCursor node, Call call, const Function *callee)
{
    Cursors operands = operands_of(f->t, node);
    if (callee->cursor.kind != CXCursor_FunctionDecl || callee->carried.count ||
        is_reference(canonical(clang_getCursorResultType(callee->cursor))) ||
        strcmp(callee->name, word_translate(f->arena, name_of(f->t, call.callee))) != 0)
        return false;
    Span name = written(f->t, operands.at[0]);
    if (!span_is_identifier(name) && !macro_use_at(f->t, name.begin)) return false;
    for (int i = 0; i < call.arguments.count; i++)
        if (!written(f->t, call.arguments.at[i]).begin ||
            becomes_pointer(clang_Cursor_getArgument(callee->cursor, (unsigned)i)))
            return false;
    return true;
}

const char *call_text(Function *f, CXCursor node, Call call)
{
    if (call.arguments.count > clang_Cursor_getNumArguments(call.callee))
        return untranslatable(f->t, node,
                              "OpenCL C has no variable arguments; name each parameter");
    const Function *callee = function_called(f, node, call.callee, memories_given(f, call));
    if (!callee) return "UNTRANSLATED";
    if (can_keep_text(f, node, call, callee)) return NULL;

    Text list = {.arena = f->arena};
    if (has_object(callee->cursor)) text_printf(&list, "%s", object_text(f, call.object));
    Span before = {0};
    for (int i = 0; i < call.arguments.count; i++) {
        Span span = written(f->t, call.arguments.at[i]);
        const char *comma = list.length ? comma_before(f, before, span) : "";
        text_printf(&list, "%s%s", comma, argument_text(f, call, callee->cursor, i));
        before = span;
    }
    LIST_FOR (carried, callee->carried)
        text_printf(&list, "%s%s", list.length ? ", " : "", carried_argument(f, *carried));
    const char *text = arena_printf(f->arena, "%s(%s)", callee->name, text_string(&list));
    return is_reference(canonical(clang_getCursorResultType(callee->cursor)))
               ? pointed_at(f, node, text)
               : text;
}

const char *call_rewritten(Function *f, CXCursor node)
{
    Call call = call_of(f->t, node);
    if (is_null(call.callee))
        return untranslatable(f->t, node,
                              "OpenCL has no pointers to functions; choose with a switch");
    if (clang_CXXMethod_isDefaulted(call.callee)) record_review_copy(f, node, call.callee);
    if (call.callee.kind == CXCursor_Constructor) return construction_rewritten(f, node, call);
    /* What is left of defaulted methods is plain assignment, which C has too. */
    if (clang_CXXMethod_isDefaulted(call.callee)) return NULL;
    if (!is_in_user_code(f->t, call.callee)) return builtin_rewritten(f, node, call);

    /* Constant calls of constexpr functions are folded, since the result may be the size of an
     * array. */
    const char *constant =
        mentions(written(f->t, call.callee), "constexpr") ? constant_of(f->t, node) : NULL;
    return constant ? constant : call_text(f, node, call);
}
