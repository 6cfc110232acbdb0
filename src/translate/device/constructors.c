/* A constructor becomes a function that returns the object. */
#include "translate/translation.h"

#include <string.h>

static bool is_user_written(Function *f, CXCursor constructor)
{
    return is_in_user_code(f->t, constructor) && !clang_CXXMethod_isDefaulted(constructor);
}

/* libclang lists no members for an instance of a template, so the lists of all functions are
 * searched instead. */
static CXCursor default_constructor(Translation *t, CXCursor record)
{
    Cursors lists[] = {t->declared, t->instances};
    for (int i = 0; i < COUNT_OF(lists); i++)
        LIST_FOR (function, lists[i])
            if (clang_CXXConstructor_isDefaultConstructor(*function) &&
                !clang_CXXMethod_isDefaulted(*function) &&
                key_of(clang_getCursorSemanticParent(*function)) == key_of(record))
                return *function;
    return clang_getNullCursor();
}

static const char *field_default(Function *f, CXCursor field)
{
    CXCursor value = initializer_of(f->t, field);
    if (is_null(value)) return default_value(f, element_of(type_of(field)));
    const char *constant = constant_of(f->t, value), *anchor = f->t->anchor;
    f->t->anchor = location_of(f->t, field);
    const char *text = constant ? constant : render_initializer(f, value);
    f->t->anchor = anchor;
    return text;
}

const char *default_value(Function *f, CXType type)
{
    CXCursor record = clang_getTypeDeclaration(canonical(type));
    if (!is_record(record)) return NULL;
    if (!is_in_user_code(f->t, record))
        return !strcmp(name_of(f->t, record), "dim3") ? "make_uint3(1, 1, 1)" : NULL;
    Call call = {default_constructor(f->t, record), clang_getNullCursor()};
    if (!is_null(call.callee)) {
        for (int i = 0; i < clang_Cursor_getNumArguments(call.callee); i++)
            LIST_PUSH(f->arena, call.arguments,
                      last_operand(f->t, clang_Cursor_getArgument(call.callee, (unsigned)i)));
        return call_text(f, record, call);
    }
    Strings values = {0};
    Cursors fields = fields_of(f->t, type);
    LIST_FOR (field, fields) {
        const char *value = field_default(f, *field), *range = "";
        if (value && is_array(type_of(*field)) && *value != '{')
            range = arena_printf(f->arena, "[0 ... %lld]", clang_getArraySize(type_of(*field)) - 1);
        if (value)
            LIST_PUSH(f->arena, values,
                      arena_printf(f->arena, ".%s%s = %s",
                                   word_translate(f->arena, name_of(f->t, *field)), range, value));
    }
    if (!values.count) return NULL;
    return arena_printf(f->arena, "(%s){%s}", record_name(f, record),
                        joined(f->arena, values, ", "));
}

bool needs_constructor(Function *f, CXCursor construction)
{
    CXCursor constructor = clang_getCursorReferenced(construction);
    if (construction.kind != CXCursor_CallExpr || constructor.kind != CXCursor_Constructor)
        return false;
    if (is_user_written(f, constructor)) return true;
    return !is_copier(constructor, false) &&
           construction_rewritten(f, construction, call_of(f->t, construction));
}

const char *construction_rewritten(Function *f, CXCursor node, Call call)
{
    if (is_user_written(f, call.callee)) return call_text(f, node, call);
    Span span = written(f->t, node);
    if (call.arguments.count == 1) {
        bool is_spelled = span.begin != written(f->t, call.arguments.at[0]).begin;
        return is_spelled ? render(f, call.arguments.at[0]) : NULL;
    }
    CXType type = element_of(type_of(node));
    if (call.arguments.count) {
        if (strcmp(name_of(f->t, call.callee), "dim3") != 0)
            return type_text(f, type); /* type_text() reports the unknown type */
        Strings sizes = {0};
        for (int i = 0; i < call.arguments.count; i++)
            LIST_PUSH(f->arena, sizes, render_argument(f, call, i));
        return arena_printf(f->arena, "make_uint3(%s)", joined(f->arena, sizes, ", "));
    }
    const char *value = default_value(f, type);
    return value ? value : span.begin && strchr(")}", span.end[-1]) ? zero_of(f, type) : NULL;
}

const char *fill_array(Function *f, CXType type, const char *name, const char *value)
{
    CXType element = element_of(type);
    return arena_printf(f->arena, "for (int each = 0; each < %lld; each++) ((%s *)%s)[each] = %s",
                        clang_Type_getSizeOf(type) / clang_Type_getSizeOf(element),
                        type_text(f, element), name, value);
}

/* The expression that the constructor's initialiser list gives for a field, or for the class if it
 * delegates; or the null cursor. */
static CXCursor member_initializer_of(Function *f, CXCursor wanted)
{
    Cursors children = unit_children(&f->t->unit, f->cursor);
    for (int i = 0; i + 1 < children.count; i++)
        if (clang_isReference(children.at[i].kind) && clang_isExpression(children.at[i + 1].kind) &&
            key_of(clang_getCursorReferenced(children.at[i])) == key_of(wanted)) {
            f->t->anchor = location_of(f->t, children.at[i]);
            macros_expose(f->t, f->t->anchor, written(f->t, children.at[i]));
            return children.at[i + 1];
        }
    return clang_getNullCursor();
}

static const char *field_value(Function *f, CXCursor field)
{
    CXCursor value = member_initializer_of(f, field);
    CXType type = type_of(field);
    if (is_null(value)) return field_default(f, field);
    if (is_reference(type)) return bound_to(f, type, value);
    return written(f->t, value).begin ? render_initializer(f, value) : zero_of(f, element_of(type));
}

static void write_initializer(Function *f, CXCursor field, Text *text)
{
    CXType type = type_of(field);
    if (clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type))) {
        Cursors inner = fields_of(f->t, type);
        LIST_FOR (each, inner) write_initializer(f, *each, text);
        return;
    }
    const char *value = field_value(f, field);
    if (!value) return;
    const char *target =
        arena_printf(f->arena, "self->%s", word_translate(f->arena, name_of(f->t, field)));
    if (*value == '{')
        value = arena_printf(f->arena, is_array(type) ? "((%s)%s)[each]" : "(%s)%s",
                             type_text(f, type), value);
    text_printf(text, ADDED_LINE "    %s;",
                is_array(type) ? fill_array(f, type, target, value)
                               : arena_printf(f->arena, "%s = %s", target, value));
}

const char *member_initializers(Function *f)
{
    CXCursor record = clang_getCursorSemanticParent(f->cursor),
             delegated = member_initializer_of(f, record);
    Text text = {.arena = f->arena};
    text_printf(&text, ADDED_LINE "    %s made, *self = &made;", record_name(f, record));
    Cursors fields = fields_of(f->t, type_of(record));
    if (!is_null(delegated))
        text_printf(&text, ADDED_LINE "    made = %s;", render(f, delegated));
    else
        LIST_FOR (field, fields) write_initializer(f, *field, &text);
    return text.bytes;
}
