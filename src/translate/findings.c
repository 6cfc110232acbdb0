/* The list of what could not be translated, or should be reviewed by a person. */
#include "translate/translation.h"

#include <string.h>

static void add(Translation *t, Severity severity, const char *at, const char *message)
{
    Place place = source_place(t->project, at ? at : t->anchor);
    if (!place.file) place = (Place){t->main->path, 1};
    LIST_PUSH(t->arena, t->findings, {place, severity, message});
}

void finding_add(Translation *t, Severity severity, const char *at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add(t, severity, at, arena_vprintf(t->arena, format, args));
    va_end(args);
}

const char *untranslatable(Translation *t, CXCursor where, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add(t, SEVERITY_ERROR, location_of(t, where), arena_vprintf(t->arena, format, args));
    va_end(args);
    return "UNTRANSLATED";
}

/* Duplicates are dropped: instances of a template, and files that share a header, give the same
 * findings. */
const char *findings_report(Arena *arena, Findings findings, Severity mildest, const char *prefix)
{
    static const char *const words[] = {"error", "warning", "note"};
    assert((int)mildest < COUNT_OF(words));
    Strings lines = {0};
    for (Severity severity = SEVERITY_ERROR; severity <= mildest; severity++) {
        LIST_FOR (finding, findings) {
            if (finding->severity != severity) continue;
            const char *line = arena_printf(arena, "%s:%d: %s: %s", finding->place.file,
                                            finding->place.line, words[severity], finding->message);
            Text shown = {.arena = arena};
            text_printf(&shown, "%s", prefix);
            if (*prefix)
                text_quote(&shown, line, strlen(line));
            else
                text_printf(&shown, "%s", line);
            text_printf(&shown, "\n");
            if (!strings_have(lines, shown.bytes)) LIST_PUSH(arena, lines, shown.bytes);
        }
    }
    return joined(arena, lines, "");
}

bool findings_have_errors(Findings findings)
{
    LIST_FOR (finding, findings)
        if (finding->severity == SEVERITY_ERROR) return true;
    return false;
}
