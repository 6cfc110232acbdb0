/* Measures chains of operators and statements in one pass over the tokens; see chains.h. */
#include "front/chains.h"

#include "front/syntax/lines.h"

#include <string.h>

enum { MOST_OPERATORS = 20000, MOST_HEADS = 5000, LEVELS = 4096 };

bool chains_check(Arena *arena, const char *path, const char *text, Error *err)
{
    int *heads = NEW_ARRAY(arena, int, LEVELS); /* of the open statement, in each level of braces */
    unsigned level = 0;
    int operators = 0, parentheses = 0;
    Lines lines = {arena, {path, 1}, text};
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end)) {
        char c = *t.begin;
        if (c == '#') lines_read_marker(&lines, t);
        parentheses += (c == '(') - (c == ')');
        level += (c == '{') - (c == '}');
        operators = strchr(",;{}", c) ? 0 : operators + (strchr("+-*/%&|^~!?<>", c) != NULL);
        int *open = &heads[level % LEVELS];
        *open += span_is(t, "if") || span_is(t, "for") || span_is(t, "while");
        bool may_end = c == '}' || (c == ';' && parentheses <= 0);
        if (c == '{' || (may_end && !span_is(token_next(t.end), "else"))) *open = 0;
        if (c == '{') parentheses = 0;
        if (operators > MOST_OPERATORS || *open > MOST_HEADS)
            return error_at(err, lines_place(&lines, t.begin),
                            "this statement chains more than %d %s; split it",
                            *open > MOST_HEADS ? MOST_HEADS : MOST_OPERATORS,
                            *open > MOST_HEADS ? "branches or loops" : "operators");
    }
    return true;
}
