/* `troika core new`: reads the sources as `troika cc` would, finds the region, and writes a
 * skeleton core for it. */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/compile/cc.h"
#include "ir/link.h"
#include "runtime/launch/core_region.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define USAGE "troika core new [NAME] [--buffers] [-o FILE] [COMPILER OPTION]... SOURCE..."

static const char help[] =
    "usage: " USAGE "\n\n"
    "Writes NAME.v, the skeleton of a core for the region with module(NAME) or implements(NAME).\n"
    "It has a port for each of the region's variables, and runs as it is. NAME may be left out if\n"
    "the sources name one core.\n\n"
    "  --buffers  read and write arrays by index, and not as AXI streams\n"
    "  -o FILE    write there; - is standard output\n";

typedef struct Request {
    const char *name, *output;
    CoreStyle style;
    Strings compiler_words;
} Request;

static bool is_identifier(const char *word)
{
    for (const char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_') return false;
    return *word && !isdigit((unsigned char)*word);
}

static bool read_request(Arena *arena, Strings args, Request *request, Error *err)
{
    if (!args.count || strcmp(args.at[0], "new") != 0) return error_set(err, "write " USAGE);
    for (int i = 1; i < args.count; i++) {
        const char *word = args.at[i], *before = args.at[i - 1];
        bool is_value = before[0] == '-' && strlen(before) == 2 && strchr("DIUx", before[1]);
        if (strcmp(word, "--buffers") == 0)
            request->style = CORE_BUFFERS;
        else if (strcmp(word, "-o") == 0 && i + 1 < args.count)
            request->output = args.at[++i];
        else if (!request->name && !is_value && is_identifier(word))
            request->name = word;
        else
            LIST_PUSH(arena, request->compiler_words, word);
    }
    return true;
}

static CoreRegion describe(Arena *arena, const FrontOutput *file, const TroikaRegion *region)
{
    IrModule *linked_body = NULL;
    LIST_FOR (func, file->module->funcs) {
        Error ignored; /* if linking fails, the map clauses alone tell inputs from outputs */
        if (region->kernel && strcmp((*func)->name, region->kernel) == 0)
            linked_body = ir_link(arena, &file->module, 1, *func, &(Strings){0}, &ignored);
    }
    return core_region_of(arena, region, linked_body);
}

static bool find_region(Arena *arena, FrontOutputs files, const char *name, CoreRegion *found,
                        Error *err)
{
    Text known = {.arena = arena};
    bool is_ambiguous = false;
    LIST_FOR (file, files)
        LIST_FOR (region, file->regions) {
            if (!(region->flags & TROIKA_CORE)) continue;
            text_printf(&known, "%s%s (%s:%d)", known.length ? ", " : "", region->hardware,
                        region->construct.file, region->construct.line);
            if (name && strcmp(name, region->hardware) != 0) continue;
            if (!found->module) *found = describe(arena, file, region);
            is_ambiguous |= strcmp(found->module, region->hardware) != 0;
        }
    if (!known.length)
        return error_set(err,
                         "no region names a core; add implements(%s) to its `target` directive",
                         name ? name : "NAME");
    if (!found->module || is_ambiguous)
        return error_set(err, "name one of these cores after `new`: %s", text_string(&known));
    return is_identifier(found->module) ||
           error_at(err, found->place, "'%s' cannot be the name of a Verilog module",
                    found->module);
}

static bool write_skeleton(Arena *arena, const Request *request, const CoreRegion *region,
                           Error *err)
{
    const char *text = core_skeleton(arena, region, request->style);
    const char *path =
        request->output ? request->output : arena_printf(arena, "%s.v", region->module);
    if (strcmp(path, "-") == 0) return fputs(text, stdout) >= 0 || error_set(err, "cannot write");
    if (access(path, F_OK) == 0)
        return error_set(err, "'%s' is there already; remove it, or name another file with -o",
                         path);
    if (!file_write(path, text, strlen(text), err)) return false;
    printf("Wrote %s. Add it to the line of troika cc, and fill in its computation.\n", path);
    return true;
}

int command_core(Arena *arena, Strings args, Error *err)
{
    LIST_FOR (word, args)
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0)
            return fputs(help, stdout) < 0;
    Request request = {0};
    FrontOutputs files = {0};
    CoreRegion region = {0};
    bool ok = read_request(arena, args, &request, err) &&
              cc_read_sources(arena, request.compiler_words, &files, err) &&
              (files.count || error_set(err, "name the C or C++ file of the region: " USAGE)) &&
              find_region(arena, files, request.name, &region, err) &&
              write_skeleton(arena, &request, &region, err);
    return ok ? 0 : COMMAND_FAILED;
}
