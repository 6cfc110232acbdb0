/* Turns off strict aliasing in the translated kernels.
 *
 * nvcc lets a pointer of any type access any memory, and CUDA programs count on that. OpenCL's
 * compilers assume strict aliasing, and have no option against it. Analysing the kernels cannot
 * rule aliasing out, since the host may pass one buffer as two types. So each scalar type is
 * spelled as one word, and a macro makes that word a may_alias type. */
#include "translate/translation.h"

#include <string.h>

static bool is_type_word(Translation *t, Span token)
{
    return word_is_among(span_string(t->arena, token),
                         "signed unsigned char short int long double");
}

/* Whether the token is a keyword of a scalar type, or a macro that starts with one. */
static bool is_type_part(Translation *t, Span token)
{
    const MacroUse *use = macro_use_at(t, token.begin);
    return is_type_word(t, use && use->macro ? token_next(use->macro->body.begin) : token);
}

void aliasing_expose(Translation *t, Span token, const char *end)
{
    Span next = token_next(token.end);
    if (next.begin < end && is_type_part(t, token) && is_type_part(t, next)) {
        macros_expose_use(t, token.begin);
        macros_expose_use(t, next.begin);
    }
    if (macro_pastes_indirectly(t, token.begin)) macros_expose_use(t, token.begin);
}

const char *aliasing_type_word(Translation *t, Span *token, const char *end)
{
    if (!is_type_word(t, *token)) return NULL;
    const char *sign = "", *size = "int", *passed = "", *qualifiers = "";
    for (Span next = *token; next.begin < end; next = token_next(next.end)) {
        const char *word = span_string(t->arena, next);
        if (word_is_among(word, "const volatile")) {
            passed = arena_printf(t->arena, "%s%s ", passed, word);
            continue;
        }
        if (!is_type_word(t, next)) break;
        aliasing_expose(t, next, end);
        if (!strcmp(word, "unsigned")) sign = "u";
        if (word_is_among(word, "char short long double")) size = word;
        qualifiers = passed;
        token->end = next.end;
    }
    return arena_printf(t->arena, "%s%s%s", qualifiers, sign, size);
}

const char *aliasing_definitions(Translation *t, const char *code)
{
    static const char *const types[] = {"short", "ushort", "int",   "uint",  "long",
                                        "ulong", "size_t", "float", "double"};
    /* A copy without #, so that macro definitions are searched too. */
    char *words = arena_strdup(t->arena, code);
    for (char *hash = words; (hash = strchr(hash, '#'));) *hash = ' ';
    Text text = {.arena = t->arena};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (mentions(span_of(words), types[i]))
            text_printf(&text,
                        "typedef %s __attribute__((may_alias)) aliasing_%s;\n"
                        "#define %s aliasing_%s\n",
                        types[i], types[i], types[i], types[i]);
    if (!text.length) return "";
    return arena_printf(t->arena,
                        "/* As in CUDA, a pointer of any type may reach any memory. */\n%s%s",
                        text.bytes, *code == '\n' ? "" : "\n");
}
