/* Translates templates. Each instance becomes a function or a struct of its own. A function's body
 * keeps the names of the template's parameters, and declarations at its top bind them to the
 * arguments. */
#include "translate/translation.h"

#include <string.h>

/* libclang gives the template arguments of a method only if the cursor claims to be a plain
 * function. */
static CXCursor as_plain_function(CXCursor instance)
{
    if (cursor_is_function(instance)) instance.kind = CXCursor_FunctionDecl;
    return instance;
}

int template_argument_count(CXCursor instance)
{
    int count = clang_Cursor_getNumTemplateArguments(as_plain_function(instance));
    return count < 0 ? 0 : count;
}

static enum CXTemplateArgumentKind kind_of(CXCursor instance, int index)
{
    return clang_Cursor_getTemplateArgumentKind(as_plain_function(instance), (unsigned)index);
}

static CXType type_argument(CXCursor instance, int index)
{
    return clang_Cursor_getTemplateArgumentType(as_plain_function(instance), (unsigned)index);
}

static Cursors parameters_of(Translation *t, CXCursor pattern)
{
    Cursors children = unit_children(&t->unit, pattern), parameters = {0};
    LIST_FOR (child, children)
        if (child->kind >= CXCursor_TemplateTypeParameter &&
            child->kind <= CXCursor_TemplateTemplateParameter)
            LIST_PUSH(t->arena, parameters, *child);
    return parameters;
}

/* libclang sign-extends every argument, so that `true` would be -1. Unsigned types are therefore
 * read as unsigned. */
static long long value_argument(Translation *t, CXCursor instance, int index)
{
    Cursors parameters = parameters_of(t, clang_getSpecializedCursorTemplate(instance));
    CXType type = index < parameters.count ? type_of(parameters.at[index]) : (CXType){CXType_Int};
    if (type.kind == CXType_Enum)
        type = canonical(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    if (type.kind >= CXType_Bool && type.kind <= CXType_ULongLong)
        return (long long)clang_Cursor_getTemplateArgumentUnsignedValue(as_plain_function(instance),
                                                                        (unsigned)index);
    return clang_Cursor_getTemplateArgumentValue(as_plain_function(instance), (unsigned)index);
}

const char *template_argument_word(Function *f, CXCursor instance, int index)
{
    if (kind_of(instance, index) == CXTemplateArgumentKind_Type)
        return type_word(f, type_argument(instance, index));
    if (kind_of(instance, index) != CXTemplateArgumentKind_Integral)
        return untranslatable(f->t, instance,
                              "only templates of types and integers are translated, and no "
                              "packs; write this one out");
    char *digits = arena_printf(f->arena, "%lld", value_argument(f->t, instance, index));
    if (*digits == '-') *digits = 'm';
    return digits;
}

CXCursor template_pattern(Translation *t, CXCursor function)
{
    const char *body = written(t, body_of(t, function)).begin;
    LIST_FOR (declared, t->declared)
        if (span_holds(written(t, *declared), body)) return *declared;
    return function;
}

bool template_is_partial(Function *f)
{
    CXCursor pattern = clang_getSpecializedCursorTemplate(clang_getCursorSemanticParent(f->cursor));
    return pattern.kind == CXCursor_ClassTemplatePartialSpecialization;
}

static bool is_needed(Translation *t, const char *name, const char *body)
{
    LIST_FOR (macro, t->macros)
        if (mentions((*macro)->body, name) && strstr(body, (*macro)->name)) return true;
    char *code = arena_strdup(t->arena, body);
    for (char *hash = code; (hash = strchr(hash, '#'));) *hash = ' ';
    return mentions(span_of(code), name);
}

static void bind(Function *f, CXCursor instance, CXCursor pattern, const char *body, Text *text)
{
    Cursors parameters = parameters_of(f->t, pattern);
    for (int i = 0; i < parameters.count && i < template_argument_count(instance); i++) {
        const char *name = name_of(f->t, parameters.at[i]);
        if (!*name || !is_needed(f->t, name, body)) continue;
        CXType type = type_of(parameters.at[i]);
        if (kind_of(instance, i) == CXTemplateArgumentKind_Type)
            text_printf(text, ADDED_LINE "    typedef %s;",
                        type_declare(f, type_argument(instance, i), name, IN_PRIVATE, IN_GLOBAL));
        else if (type.kind == CXType_UInt || (is_integer(type) && clang_Type_getSizeOf(type) == 8))
            text_printf(text, ADDED_LINE "    const %s %s = %lld;", type_word(f, type), name,
                        value_argument(f->t, instance, i));
        else if (kind_of(instance, i) == CXTemplateArgumentKind_Integral)
            text_printf(text, ADDED_LINE "    enum { %s = %lld };", name,
                        value_argument(f->t, instance, i));
    }
}

const char *template_bindings(Function *f, const char *body)
{
    Text text = {.arena = f->arena};
    bind(f, f->cursor, template_pattern(f->t, f->cursor), body, &text);
    CXCursor record = clang_getCursorSemanticParent(f->cursor);
    for (; is_record(record) && !template_is_partial(f);
         record = clang_getCursorSemanticParent(record))
        bind(f, record, clang_getSpecializedCursorTemplate(record), body, &text);
    return text_string(&text);
}

/* ---- For the host ---- */

const char *template_host_parameters(Translation *t, CXCursor pattern)
{
    Strings parts = {0};
    Cursors parameters = parameters_of(t, pattern);
    LIST_FOR (parameter, parameters) {
        const char *name = name_of(t, *parameter);
        bool is_type = parameter->kind == CXCursor_TemplateTypeParameter;
        if (*name)
            LIST_PUSH(t->arena, parts,
                      is_type ? name : arena_printf(t->arena, "OclValue<(long long)%s>", name));
    }
    return joined(t->arena, parts, ", ");
}

static const char *host_type(Translation *t, CXType type)
{
    static const char unnamed[] = "(anonymous namespace)::";
    char *text =
        arena_strdup(t->arena, unit_string(&t->unit, clang_getTypeSpelling(canonical(type))));
    for (char *at; (at = strstr(text, unnamed));)
        memmove(at, at + strlen(unnamed), strlen(at + strlen(unnamed)) + 1);
    return text;
}

const char *template_host_arguments(Translation *t, CXCursor instance)
{
    Strings parts = {0};
    Cursors parameters = parameters_of(t, template_pattern(t, instance));
    for (int i = 0; i < parameters.count; i++) {
        if (!*name_of(t, parameters.at[i])) continue;
        LIST_PUSH(t->arena, parts,
                  kind_of(instance, i) == CXTemplateArgumentKind_Type
                      ? host_type(t, type_argument(instance, i))
                      : arena_printf(t->arena, "OclValue<%lld>", value_argument(t, instance, i)));
    }
    return joined(t->arena, parts, ", ");
}
