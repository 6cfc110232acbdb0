/* Reads loop pragmas. The host's preprocessor does not expand macros in them, so a count that is
 * not a plain number stays unknown. */
#include "front/syntax/hints.h"

#include <stdlib.h>
#include <string.h>

/* What follows the word for unrolling: nothing, `4`, `(4)` or `(full)`. */
static int count_after(Span word, Span words)
{
    Span count = token_or_directive(word.end);
    if (count.begin < words.end && span_is(count, "(")) count = token_or_directive(count.end);
    if (count.begin >= words.end || span_is(count, "full") || span_is(count, "enable"))
        return IR_UNROLL_FULLY;
    if (span_is(count, "disable")) return 1;
    Span after = token_or_directive(count.end);
    if (*count.begin < '0' || *count.begin > '9' ||
        (after.begin < words.end && !span_is(after, ")")))
        return IR_UNROLL_UNKNOWN;
    long number = strtol(count.begin, NULL, 0);
    return number < 1 ? 1 : number < IR_UNROLL_UNKNOWN ? (int)number : IR_UNROLL_FULLY;
}

bool hints_read(Arena *arena, const char *text, Span words, LoopHints *hints)
{
    Span word = token_or_directive(words.begin);
    if (span_is(word, "GCC") || span_is(word, "clang")) word = token_or_directive(word.end);
    if (word.begin >= words.end ||
        !(span_is(word, "unroll") || span_is(word, "nounroll") || span_is(word, "ivdep") ||
          span_is(word, "loop") || span_is(word, "ii")))
        return false;

    /* An ivdep with clauses promises less, so it is taken to promise nothing. */
    LoopHint hint = {(int)(token_next(words.end).begin - text)};
    hint.says.ivdep = span_is(word, "ivdep") && token_or_directive(word.end).begin >= words.end;
    for (; *word.begin && word.begin < words.end; word = token_or_directive(word.end)) {
        if (span_is(word, "nounroll")) hint.says.unroll = 1;
        if (span_is(word, "ii") && count_after(word, words) <= INT16_MAX)
            hint.says.interval = count_after(word, words);
        if (span_is(word, "unroll") || span_is(word, "unroll_count"))
            hint.says.unroll = count_after(word, words);
    }
    LIST_PUSH(arena, *hints, hint);
    return true;
}

LoopHints hints_take(Arena *arena, char *text)
{
    LoopHints hints = {0};
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end)) {
        Span word = *t.begin == '#' ? token_or_directive(t.begin + 1) : t;
        if (*t.begin == '#' && span_is(word, "pragma") &&
            hints_read(arena, text, (Span){word.end, t.end}, &hints))
            memset(text + (t.begin - text), ' ', (size_t)(t.end - t.begin));
    }
    return hints;
}

IrLoopHints hints_at(LoopHints hints, int offset)
{
    IrLoopHints all = {0};
    LIST_FOR (hint, hints) {
        if (hint->offset != offset) continue;
        if (hint->says.unroll) all.unroll = hint->says.unroll;
        if (hint->says.interval) all.interval = hint->says.interval;
        all.ivdep |= hint->says.ivdep;
    }
    return all;
}
