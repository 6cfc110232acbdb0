/* Collects a hardware source and the files that it needs. `include and $readmemh both name files in
 * string literals, so every literal that names an existing file embeds that file too. Embedding one
 * too many does no harm. */
#include "cli/compile/embed.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/compile/arguments.h"
#include "hls/tools.h"

#include <string.h>
#include <sys/stat.h>

typedef struct Embedder {
    Arena *arena;
    Strings folders, names, paths;
    Text rows;
} Embedder;

static bool add_file(Embedder *e, const char *name, const char *path, Error *err);

static bool add_if_found(Embedder *e, const char *name, Error *err)
{
    LIST_FOR (known, e->names)
        if (strcmp(*known, basename(name)) == 0) return true;
    LIST_FOR (folder, e->folders) {
        const char *path = *name == '/' ? name : arena_printf(e->arena, "%s/%s", *folder, name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return add_file(e, basename(name), path, err);
    }
    return true;
}

static bool add_named_files(Embedder *e, const char *text, Error *err)
{
    while (*text) {
        if (strncmp(text, "//", 2) == 0) {
            text += strcspn(text, "\n");
        } else if (*text++ == '"') {
            size_t length = strcspn(text, "\"\n");
            if (!add_if_found(e, arena_strndup(e->arena, text, length), err)) return false;
            text += length + (text[length] != '\0');
        }
    }
    return true;
}

/* Adds the core description and the kernel XML, if any, that are named after a file or a module. */
static bool add_companions(Embedder *e, const char *stem, Error *err)
{
    return add_if_found(e, arena_printf(e->arena, "%s.core", stem), err) &&
           add_if_found(e, arena_printf(e->arena, "%s.xml", stem), err);
}

static bool add_companions_of_modules(Embedder *e, const char *text, Error *err)
{
    static const char *const keywords[] = {"module ", "entity "};
    for (int i = 0; i < COUNT_OF(keywords); i++)
        for (const char *at = text; (at = strcasestr(at, keywords[i]));) {
            at += strlen(keywords[i]);
            at += strspn(at, " \t");
            const char *name = arena_strndup(e->arena, at, strcspn(at, " \t\r\n#(;/"));
            if (!add_companions(e, name, err)) return false;
        }
    return true;
}

/* Reads a file and makes it fit for the tools that get it. They stop at a NUL, some fail on a byte
 * order mark, and Verilator's $readmemh loses the last word if no newline follows it. */
static const char *read_for_tools(Arena *arena, const char *path, size_t *size_bytes, Error *err)
{
    const char *bytes = file_read(arena, path, size_bytes, err);
    if (!bytes) return NULL;
    if (strlen(bytes) != *size_bytes && !path_is_hardware(path)) return bytes;
    const char *text = file_read_text(arena, path, err);
    if (!text) return NULL;
    bool is_open_ended = *text && text[strlen(text) - 1] != '\n';
    if (is_open_ended && !tool_is_verilog(&(HlsSource){basename(path)}))
        text = arena_printf(arena, "%s\n", text);
    *size_bytes = strlen(text);
    return text;
}

static bool add_file(Embedder *e, const char *name, const char *path, Error *err)
{
    size_t size_bytes;
    const char *bytes = read_for_tools(e->arena, path, &size_bytes, err);
    if (!bytes) return false;
    LIST_PUSH(e->arena, e->names, name);
    LIST_PUSH(e->arena, e->paths, path);
    text_printf(&e->rows, "    {");
    text_quote(&e->rows, name, strlen(name));
    text_printf(&e->rows, ", ");
    text_quote(&e->rows, bytes, size_bytes);
    text_printf(&e->rows, ", %zu},\n", size_bytes);
    return add_named_files(e, bytes, err) && add_companions_of_modules(e, bytes, err);
}

const char *embed_hardware(Arena *arena, const char *path, Strings folders, Strings *paths,
                           Error *err)
{
    const char *name = basename(path);
    Embedder e = {.arena = arena, .rows.arena = arena};
    LIST_PUSH(arena, e.folders, arena_printf(arena, "%.*s.", (int)(name - path), path));
    LIST_FOR (folder, folders) LIST_PUSH(arena, e.folders, *folder);
    LIST_PUSH(arena, e.folders, "."); /* where a simulator would look */

    if (!add_file(&e, name, path, err) || !add_if_found(&e, "kernel.xml", err) ||
        !add_companions(&e, path_without_suffix(arena, name), err))
        return NULL;
    *paths = e.paths;
    return arena_printf(arena,
                        "static const TroikaSource sources[] = {\n%s};\n"
                        "__attribute__((constructor(101))) static void register_sources(void)\n"
                        "{\n    troika_register_sources(TROIKA_ABI_VERSION, sources, %d);\n}\n",
                        text_string(&e.rows), e.names.count);
}
