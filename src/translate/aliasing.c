/* nvcc lets a pointer of any type reach any memory, and CUDA programs count on that. OpenCL's
 * compilers assume strict aliasing, and have no option against it. So in a file that casts one
 * pointer to another, each scalar type is one word, and a macro makes that a may_alias type. */
#include "translate/translation.h"

#include <string.h>

/* Bytes and vectors may alias anything. */
static bool aliases_all(Translation *t, CXType type)
{
    return type.kind == CXType_Void || clang_Type_getSizeOf(type) == 1 || is_vector(t, type);
}

void aliasing_note_cast(Translation *t, CXType from, CXType to)
{
    from = clang_getUnqualifiedType(element_of(from));
    to = clang_getUnqualifiedType(element_of(to));
    if (t->main->puns || aliases_all(t, to) || clang_equalTypes(from, to)) return;
    t->main->puns = t->must_repeat = true;
}

/* All extern shared arrays are the same memory. */
void aliasing_note_use(Translation *t, CXCursor variable)
{
    CXType type = type_of(variable);
    if (type.kind != CXType_IncompleteArray || !is_marked(t, variable, "shared")) return;
    if (t->extern_shared_type.kind != CXType_Invalid)
        aliasing_note_cast(t, t->extern_shared_type, type);
    t->extern_shared_type = type;
}

const char *aliasing_type_word(Translation *t, Span *token, const char *end)
{
    if (!t->main->puns) return NULL;
    const char *sign = "", *size = NULL, *after = NULL;
    for (Span next = *token; next.begin < end; next = token_next(next.end)) {
        const char *word = span_string(t->arena, next);
        if (!word_is_among(word, "signed unsigned char short int long double")) break;
        if (!strcmp(word, "unsigned")) sign = "u";
        if (word_is_among(word, "char short long double")) size = word;
        after = next.end;
    }
    if (!after) return NULL;
    token->end = after;
    return arena_printf(t->arena, "%s%s", sign, size ? size : "int");
}

const char *aliasing_definitions(Translation *t, const char *code)
{
    static const char *const types[] = {"short", "ushort", "int",   "uint",  "long",
                                        "ulong", "size_t", "float", "double"};
    if (!t->main->puns) return "";
    char *words = arena_strdup(t->arena, code); /* those of its macros too */
    for (char *hash = words; (hash = strchr(hash, '#'));) *hash = ' ';
    Text text = {.arena = t->arena};
    text_printf(&text, "/* As in CUDA, a pointer of any type may reach any memory. */\n");
    for (int i = 0; i < COUNT_OF(types); i++)
        if (mentions(span_of(words), types[i]))
            text_printf(&text,
                        "typedef %s __attribute__((may_alias)) aliasing_%s;\n"
                        "#define %s aliasing_%s\n",
                        types[i], types[i], types[i], types[i]);
    text_printf(&text, "\n");
    return text.bytes;
}
