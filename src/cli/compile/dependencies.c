/* Writes and merges dependency files for make. The default names of the file and its target follow
 * gcc's manual, under "Options Controlling the Preprocessor". */
#include "cli/compile/dependencies.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

static bool has_md_option(Arguments args)
{
    return arguments_have(args, "-MD") || arguments_have(args, "-MMD");
}

static const char *target_of(Arena *arena, Arguments args, const char *source)
{
    const char *output = arguments_last_value(arena, args, "-o");
    return output ? output
                  : arena_printf(arena, "%s.o", path_without_suffix(arena, basename(source)));
}

/* The path of the dependency file, or NULL if none is asked for. */
static const char *path_of(Arena *arena, Arguments args, const char *source)
{
    static const char *const naming_options[] = {"-MF", "-Wp,-MD,", "-Wp,-MMD,"};
    for (int i = 0; i < COUNT_OF(naming_options); i++) {
        const char *path = arguments_last_value(arena, args, naming_options[i]);
        if (path) return path;
    }
    if (has_md_option(args))
        return arena_printf(arena, "%s.d",
                            path_without_suffix(arena, target_of(arena, args, source)));
    bool are_the_output = arguments_have(args, "-M") || arguments_have(args, "-MM");
    return are_the_output ? arguments_last_value(arena, args, "-o") : NULL;
}

static bool names_targets(Arena *arena, Arguments args)
{
    return arguments_last_value(arena, args, "-MT") || arguments_last_value(arena, args, "-MQ");
}

void dependencies_add_names(Arena *arena, Arguments args, const char *source, Process *host)
{
    if (!has_md_option(args)) return;
    if (!arguments_last_value(arena, args, "-MF"))
        PROCESS_ADD(arena, host, "-MF", path_of(arena, args, source));
    if (!names_targets(arena, args))
        PROCESS_ADD(arena, host, "-MQ", target_of(arena, args, source));
}

Dependencies dependencies_read(Arena *arena, Arguments args, const char *source)
{
    /* A pipe or a terminal receives the rules of both passes anyway, so only regular files are
     * merged. */
    const char *path = path_of(arena, args, source);
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return (Dependencies){0};
    Error unreadable; /* the preprocessor has reported it */
    return (Dependencies){path, file_read(arena, path, NULL, &unreadable)};
}

/* The newline that ends the first rule, or the end of the text. */
static const char *end_of_rule(const char *rules)
{
    const char *end = strchrnul(rules, '\n');
    while (*end && end > rules && end[-1] == '\\') end = strchrnul(end + 1, '\n');
    return end;
}

/* The first rules of the two passes are merged into one, since CMake's Makefiles read only the
 * first rule. */
bool dependencies_add(Arena *arena, Dependencies earlier, Error *err)
{
    const char *colon = earlier.rules ? strstr(earlier.rules, ": ") : NULL;
    if (!colon) return true;
    const char *later = file_read(arena, earlier.path, NULL, err);
    if (!later) return false;
    const char *end = end_of_rule(later);
    const char *both = arena_printf(arena, "%.*s \\\n%s%s", (int)(end - later), later, colon + 1,
                                    *end ? end + 1 : "");
    return file_write(earlier.path, both, strlen(both), err);
}

static const char *quoted_for_make(Arena *arena, const char *path)
{
    Text text = {.arena = arena};
    for (const char *c = path; *c; c++)
        text_printf(&text, "%s%c", *c == '$' ? "$" : strchr(" \t#", *c) ? "\\" : "", *c);
    return text_string(&text);
}

bool dependencies_write(Arena *arena, Arguments args, const char *source, Strings paths, Error *err)
{
    if (!has_md_option(args) || !arguments_have(args, "-c")) return true;
    Strings targets = arguments_values(arena, args, "-MT");
    Strings unquoted = arguments_values(arena, args, "-MQ");
    if (!names_targets(arena, args)) LIST_PUSH(arena, unquoted, target_of(arena, args, source));
    LIST_FOR (target, unquoted) LIST_PUSH(arena, targets, quoted_for_make(arena, *target));

    Text rules = {.arena = arena};
    LIST_FOR (target, targets) text_printf(&rules, "%s%s", rules.length ? " " : "", *target);
    text_printf(&rules, ":");
    LIST_FOR (path, paths) text_printf(&rules, " %s", quoted_for_make(arena, *path));
    text_printf(&rules, "\n");
    for (int i = 1; i < paths.count && arguments_have(args, "-MP"); i++)
        text_line(&rules, "%s:", quoted_for_make(arena, paths.at[i]));
    return file_write(path_of(arena, args, source), rules.bytes, rules.length, err);
}
