/* The host evaluates iterators (OpenMP 5.2, section 3.2.6), so they are kept as text. */
#include "front/openmp/maps/iterators.h"

#include <string.h>

static Iterator parse_iterator(Arena *arena, Span text)
{
    const char *equals = token_find(text, '=');
    if (!equals) return (Iterator){0};
    Span name = {text.begin, text.begin};
    for (Span t = token_next(text.begin); t.begin < equals; t = token_next(t.end)) name = t;
    Spans range = token_split(arena, (Span){equals + 1, text.end}, ':');
    bool is_valid = span_is_identifier(name) && (range.count == 2 || range.count == 3);
    LIST_FOR (part, range) is_valid &= !span_is_blank(*part);
    if (!is_valid) return (Iterator){0};

    Span type = {text.begin, name.begin};
    Iterator iterator = {span_string(arena, name),
                         span_is_blank(type) ? "int" : span_string(arena, type),
                         span_string(arena, range.at[0]), span_string(arena, range.at[1]),
                         range.count == 3 ? span_string(arena, range.at[2]) : "1"};
    iterator.stand_in = arena_printf(arena, "(%s)sizeof\"%s\"", iterator.type, iterator.name);
    return iterator;
}

Iterators iterators_of(Arena *arena, const Clause *clause)
{
    Iterators iterators = {0};
    LIST_FOR (word, clause->words) {
        Span first = token_next(*word), open = token_next(first.end);
        if (!span_is(first, "iterator")) continue;
        Span inside = span_is(open, "(") ? span_inside(token_group(open.begin)) : open;
        Spans parts = token_split(arena, inside, ',');
        LIST_FOR (part, parts) LIST_PUSH(arena, iterators, parse_iterator(arena, *part));
    }
    return iterators;
}

static void hide_in(Arena *arena, Directive *directive, Operand operand, Iterators iterators)
{
    LIST_FOR (iterator, iterators) {
        if (!operand.kid || !iterator->name) continue;
        const char **probed = &directive->probed.at[operand.kid - 1];
        *probed = token_replace_name(arena, *probed, iterator->name,
                                     arena_printf(arena, "(%s)", iterator->stand_in));
    }
}

void iterators_hide(Arena *arena, Directive *directive)
{
    LIST_FOR (clause, directive->clauses) {
        Iterators iterators = iterators_of(arena, clause);
        LIST_FOR (iterator, iterators)
            if (!iterator->name && !directive->error)
                directive->error = "an iterator is written `[type] name = begin:end[:step]`";
        LIST_FOR (item, clause->items) {
            hide_in(arena, directive, item->base, iterators);
            LIST_FOR (section, item->sections) {
                hide_in(arena, directive, section->lower, iterators);
                hide_in(arena, directive, section->length, iterators);
                hide_in(arena, directive, section->stride, iterators);
            }
        }
    }
}

/* If the stand-in is the whole node, its text has lost the parentheses. */
const char *iterator_reveal(Arena *arena, const Iterator *iterator, const char *text)
{
    if (!strcmp(text, iterator->stand_in)) return iterator->name;
    return token_replace_name(arena, text, arena_printf(arena, "(%s)", iterator->stand_in),
                              iterator->name);
}

const char *iterator_count(Arena *arena, const Iterator *iterator)
{
    const char *begin = arena_printf(arena, "(%s)(%s)", iterator->type, iterator->begin);
    const char *end = arena_printf(arena, "(%s)(%s)", iterator->type, iterator->end);
    const char *step = arena_printf(arena, "(long)(%s)", iterator->step);
    return arena_printf(arena,
                        "%s>0?(%s<%s?((long)(%s-%s)-1)/%s+1:0):%s<%s?((long)(%s-%s)-1)/-%s+1:0",
                        step, begin, end, end, begin, step, end, begin, begin, end, step);
}

const char *iterator_value(Arena *arena, const Iterator *iterator, const char *index)
{
    return arena_printf(arena, "((%s)((%s)(%s)+%s*(long)(%s)))", iterator->type, iterator->type,
                        iterator->begin, index, iterator->step);
}
