/* The tools run inside a scratch folder and are given only plain relative names, so special
 * characters in the user's paths never reach them. */
#include "hls/tools.h"

#include "base/file.h"
#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INCLUDED "included/"

static const struct {
    const char *setting, *program, *package, *purpose;
} tools[TOOL_COUNT] = {
    [TOOL_VERILATOR] = {"TROIKA_VERILATOR", "verilator", "verilator", "simulate the FPGA"},
    [TOOL_CXX] = {"TROIKA_CXX", "c++", "g++", "compile the FPGA's simulator"},
    [TOOL_GHDL] = {"TROIKA_GHDL", "ghdl", "ghdl", "read VHDL"},
};

static bool try_program(Arena *arena, const char *path, Tool *tool)
{
    if (access(path, X_OK) != 0) return false;
    tool->path = file_absolute(arena, path);
    return (tool->stamp = file_stamp(arena, tool->path));
}

bool tool_find(Arena *arena, ToolKind kind, Tool *tool, Error *err)
{
    const char *program = setting_text(tools[kind].setting, tools[kind].program);
    if (strchr(program, '/')) {
        if (try_program(arena, program, tool)) return true;
    } else {
        char *folders = arena_strdup(arena, setting_text("PATH", "/usr/bin"));
        for (char *folder; (folder = strsep(&folders, ":"));)
            if (*folder && try_program(arena, arena_printf(arena, "%s/%s", folder, program), tool))
                return true;
    }
    return error_set(err,
                     "'%s' is needed to %s and was not found; install the package %s or set %s",
                     program, tools[kind].purpose, tools[kind].package, tools[kind].setting);
}

const char *tool_plain_name(Arena *arena, const char *name)
{
    char *plain = arena_strdup(arena, name);
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == plain || !strchr(".-", *c))) *c = '_';
    return plain;
}

const char *tool_included_name(Arena *arena, const char *path)
{
    return arena_printf(arena, INCLUDED "%s", tool_plain_name(arena, basename(path)));
}

bool tool_has_suffix(const char *name, const char *suffix)
{
    size_t length = strlen(name), wanted = strlen(suffix);
    return length >= wanted && strcmp(name + length - wanted, suffix) == 0;
}

bool tool_is_verilog(const HlsSource *source)
{
    return !strchr(source->name, '/') &&
           (tool_has_suffix(source->name, ".v") || tool_has_suffix(source->name, ".sv"));
}

bool tool_write_sources(Arena *arena, const char *folder, HlsSources sources, Error *err)
{
    if (!file_make_folders(arena_printf(arena, "%s/" INCLUDED, folder), err)) return false;
    LIST_FOR (source, sources)
        if (!file_write(arena_printf(arena, "%s/%s", folder, source->name), source->text,
                        strlen(source->text), err))
            return false;
    return true;
}

bool tool_expose_data(Arena *arena, const char *folder, const char *name, Error *err)
{
    if (strncmp(name, INCLUDED, strlen(INCLUDED)) != 0) return true;
    const char *link = arena_printf(arena, "%s/%s", folder, name + strlen(INCLUDED));
    return symlink(name, link) == 0 || errno == EEXIST ||
           error_set(err, "cannot make %s: %s", link, strerror(errno));
}

void tool_add_to_key(Arena *arena, Strings *key, HlsSources sources)
{
    LIST_FOR (source, sources) {
        LIST_PUSH(arena, *key, source->name);
        LIST_PUSH(arena, *key, source->text);
    }
}

Process tool_verilator(Arena *arena, const Tool *verilator, const char *folder,
                       const HlsDesign *design)
{
    Process process = {.folder = folder, .capture = true};
    PROCESS_ADD(arena, &process, verilator->path, "--top-module", design->top, "--Mdir", ".",
                "--prefix", "Vtop", "--no-timing", "--no-assert", "--timescale-override", "1ns/1ns",
                "-Wno-fatal", "-Wno-lint", "-Wno-style", "-DTROIKA_SIMULATION");
    if (!design->system_verilog) PROCESS_ADD(arena, &process, "+1364-2005ext+v");
    LIST_FOR (source, design->sources)
        if (tool_is_verilog(source)) PROCESS_ADD(arena, &process, source->name);
    return process;
}
