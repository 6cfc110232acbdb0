/* Picks the Verilog files that one core needs, so that an edit to another core rebuilds nothing,
 * and puts them in an order that Verilator accepts.
 *
 * The files are searched for names, not parsed. When in doubt, a file is kept. */
#include "hls/core/binding.h"

#include <ctype.h>
#include <string.h>

typedef struct File {
    const HlsSource *source;
    Strings units; /* the modules, packages and interfaces that it defines */
    bool is_package, is_needed, is_placed;
} File;

typedef LIST(File) Files;

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Searches `text` from `from` on for `word` as a whole word. Returns what follows it, or NULL. */
static const char *after_word(const char *text, const char *from, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = from; (at = strstr(at, word)); at++)
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[length]))
            return at + length;
    return NULL;
}

static const char *take_word(Arena *arena, const char **at)
{
    const char *start = *at += strspn(*at, " \t\r\n\\");
    while (is_word_character(**at)) ++*at;
    return arena_strndup(arena, start, (size_t)(*at - start));
}

static File scan_file(Arena *arena, const HlsSource *source)
{
    static const char *const keywords[] = {"module", "package", "interface", "primitive"};
    const char *text = source->text;
    File file = {source, .is_package = strstr(text, "endpackage") != NULL};
    for (int i = 0; i < COUNT_OF(keywords); i++) {
        if (!strstr(text, arena_printf(arena, "end%s", keywords[i]))) continue;
        for (const char *at = text; (at = after_word(text, at, keywords[i]));) {
            const char *rest = at, *name = take_word(arena, &rest);
            if (core_is_one_of(name, "automatic|static")) name = take_word(arena, &rest);
            if (*name) LIST_PUSH(arena, file.units, name);
        }
    }
    return file;
}

/* Whether `user` mentions something that `used` defines. With `as_package`, only a name before "::"
 * counts. */
static bool uses(const File *user, const File *used, bool as_package)
{
    const char *text = user->source->text;
    LIST_FOR (unit, used->units)
        for (const char *at = text; (at = after_word(text, at, *unit));)
            if (!as_package || at[strspn(at, " ")] == ':') return true;
    return false;
}

static void mark_needed(Files files, File *file)
{
    if (file->is_needed) return;
    file->is_needed = true;
    LIST_FOR (other, files)
        if (!other->is_needed && uses(file, other, false)) mark_needed(files, other);
}

static void append_in_order(Arena *arena, Files files, File *file, HlsSources *order)
{
    if (file->is_placed || !file->is_needed) return;
    file->is_placed = true;
    LIST_FOR (other, files)
        if (other->is_package && uses(file, other, true))
            append_in_order(arena, files, other, order);
    LIST_PUSH(arena, *order, *file->source);
}

static bool defines(const File *file, const char *module)
{
    LIST_FOR (unit, file->units)
        if (strcmp(*unit, module) == 0) return true;
    return false;
}

HlsSources core_needed_files(Arena *arena, const char *module, HlsSources verilog)
{
    Files files = {0};
    bool found = false;
    LIST_FOR (source, verilog) LIST_PUSH(arena, files, scan_file(arena, source));
    LIST_FOR (file, files) found |= defines(file, module);

    /* Other files may use macros and types that are defined outside any module, and no module's
     * name shows that. So files that may define them are always kept. */
    LIST_FOR (file, files) {
        const char *text = file->source->text;
        bool defines_globals =
            strstr(text, "`define") || strstr(text, "`include") || strstr(text, "\ntypedef");
        if (!found || !file->units.count || defines_globals || defines(file, module))
            mark_needed(files, file);
    }
    HlsSources order = {0};
    LIST_FOR (file, files)
        if (!file->units.count) append_in_order(arena, files, file, &order);
    LIST_FOR (file, files)
        if (file->is_package) append_in_order(arena, files, file, &order);
    LIST_FOR (file, files) append_in_order(arena, files, file, &order);
    return order;
}
