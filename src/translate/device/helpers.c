/* Takes from helpers.cl the parts that a program needs.
 *
 * A part starts with a line `//: NAME...`. A name may contain a variable of the table below, which
 * matches any of its values. The value that matched is then substituted throughout the part. */
#include "translate/translation.h"

#include <string.h>

static const struct {
    const char *name, *values;
} variables[] = {
    {"TYPE", "char uchar short ushort int uint long ulong float double"},
    {"WORD", "int uint long ulong"},
    {"REAL", "float double"},
    {"LANES", "2 4"},
    {"TEXEL", "char uchar short ushort int uint char2 uchar2 short2 ushort2 int2 uint2 char4 "
              "uchar4 short4 ushort4 int4 uint4"},
    {"SPACE", "private global local constant"},
    {"FROM", "private global local constant"},
};

typedef struct Choice {
    Span values[COUNT_OF(variables)];
} Choice;

static bool matches(Span pattern, const char *name, Choice *choice)
{
    if (pattern.begin == pattern.end) return !*name;
    for (int i = 0; i < COUNT_OF(variables); i++) {
        if (!starts_with(pattern.begin, variables[i].name)) continue;
        pattern.begin += strlen(variables[i].name);
        for (Span value = token_next(variables[i].values); *value.begin;
             value = token_next(value.end)) {
            size_t length = (size_t)(value.end - value.begin);
            choice->values[i] = value;
            if (!strncmp(name, value.begin, length) && matches(pattern, name + length, choice))
                return true;
        }
        return false;
    }
    return *pattern.begin == *name &&
           matches((Span){pattern.begin + 1, pattern.end}, name + 1, choice);
}

static const char *filled_in(Arena *arena, Span part, const Choice *choice)
{
    Text text = {.arena = arena};
    for (const char *at = part.begin; at < part.end;) {
        int i = 0;
        while (i < COUNT_OF(variables) && !starts_with(at, variables[i].name)) i++;
        Span value = i < COUNT_OF(variables) ? choice->values[i] : (Span){at, at + 1};
        text_append(&text, value.begin, (size_t)(value.end - value.begin));
        at += i < COUNT_OF(variables) ? strlen(variables[i].name) : 1;
    }
    return text_string(&text);
}

/* The text of the first part that defines the name, or NULL. */
static const char *part_named(Project *project, const char *name)
{
    static const char mark[] = "\n//:";
    for (const char *at = project->helpers; (at = strstr(at, mark));) {
        at += strlen(mark);
        const char *line_end = strchrnul(at, '\n');
        for (Span pattern = token_next(at); pattern.begin < line_end;
             pattern = token_next(pattern.end)) {
            Choice choice = {0};
            if (!matches(pattern, name, &choice)) continue;
            const char *next = strstr(line_end, mark);
            return filled_in(project->arena, (Span){line_end + 1, next ? next : strchr(at, 0)},
                             &choice);
        }
    }
    return NULL;
}

bool helper_exists(Project *project, const char *name)
{
    return part_named(project, name) != NULL;
}

typedef struct Needs {
    Strings seen, started, parts;
} Needs;

static void add_needed(Project *project, const char *text, Needs *needs)
{
    Arena *arena = project->arena;
    char *code = arena_strdup(arena, text);
    for (char *hash = code; (hash = strchr(hash, '#'));) *hash = ' ';
    for (Span token = token_next(code); *token.begin; token = token_next(token.end)) {
        const char *name = span_string(arena, token);
        if (!span_is_identifier(token) || strings_have(needs->seen, name)) continue;
        LIST_PUSH(arena, needs->seen, name);
        const char *part = part_named(project, name);
        if (!part || strings_have(needs->started, part)) continue;
        LIST_PUSH(arena, needs->started, part);
        add_needed(project, part, needs);
        LIST_PUSH(arena, needs->parts, arena_printf(arena, "%s\n", part));
    }
}

const char *helpers_for(Project *project, const char *text)
{
    Needs needs = {0};
    add_needed(project, text, &needs);
    return joined(project->arena, needs.parts, "");
}
