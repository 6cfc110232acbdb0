/* Sorts the program's hardware files into those that Verilator compiles, those that these include
 * or load, and the core's description. VHDL is converted to Verilog here, by GHDL's synthesis. */
#include "base/cache.h"
#include "base/file.h"
#include "hls/core/binding.h"
#include "hls/rtl.h"
#include "hls/tools.h"

#include <regex.h>
#include <string.h>
#include <strings.h>

#define SPACE "[[:space:]]"
#define WORD_START "(^|[^[:alnum:]_])"

/* Returns where the match ends, or NULL; `second` is the text of the pattern's second group. */
static const char *search(const char *text, const char *pattern, int flags, regmatch_t *second)
{
    regex_t regex;
    regmatch_t groups[3];
    if (regcomp(&regex, pattern, REG_EXTENDED | flags) != 0) return NULL;
    bool found = regexec(&regex, text, COUNT_OF(groups), groups, 0) == 0;
    regfree(&regex);
    if (found && second) *second = groups[2];
    return found ? text + groups[0].rm_eo : NULL;
}

static const char *group_text(Arena *arena, const char *text, regmatch_t group)
{
    return arena_strndup(arena, text + group.rm_so, (size_t)(group.rm_eo - group.rm_so));
}

static bool is_vhdl(const HlsSource *file)
{
    return tool_has_suffix(file->name, ".vhd") || tool_has_suffix(file->name, ".vhdl");
}

static bool defines_module(const Binding *b, const HlsSource *file, const char *module)
{
    const char *pattern =
        arena_printf(b->arena, "(module|entity)" SPACE "+%s[^[:alnum:]_]", module);
    return search(file->text, pattern, is_vhdl(file) ? REG_ICASE : 0, NULL);
}

static const HlsSource *file_named(const Binding *b, const char *name)
{
    LIST_FOR (file, b->region->files)
        if (strcmp(file->name, name) == 0) return file;
    return NULL;
}

/* The description is named after the module, or after the file that holds the module. */
static bool read_description(Binding *b, Error *err)
{
    const HlsSource *found = file_named(b, arena_printf(b->arena, "%s.core", b->region->module));
    LIST_FOR (file, b->region->files) {
        const char *dot = strrchr(file->name, '.');
        if (!found && (tool_is_verilog(file) || is_vhdl(file)) &&
            defines_module(b, file, b->module))
            found = file_named(
                b, arena_printf(b->arena, "%.*s.core", (int)(dot - file->name), file->name));
    }
    return !found || description_parse(b->arena, found->name, found->text, &b->description, err);
}

static void find_kernel_xml(Binding *b)
{
    const char *pattern = arena_printf(
        b->arena, "<kernel" SPACE "([^>]*" SPACE ")?name=[\"']%s[\"']", b->region->module);
    b->kernel_xml = file_named(b, "kernel.xml");
    LIST_FOR (file, b->region->files)
        if (tool_has_suffix(file->name, ".xml") && search(file->text, pattern, 0, NULL))
            b->kernel_xml = file;
}

/* Rewrites each `include to the path that the file will have in the build folder, and adds the
 * file's name to `included`. */
static const char *redirect_includes(const Binding *b, const char *text, Strings *included)
{
    Text out = {.arena = b->arena};
    regmatch_t path;
    for (const char *end; (end = search(text, "(`include" SPACE "*\")([^\"]*)\"", 0, &path));) {
        const char *name = basename(group_text(b->arena, text, path));
        if (file_named(b, name)) {
            text_append(&out, text, (size_t)path.rm_so);
            text_printf(&out, "%s\"", tool_included_name(b->arena, name));
            LIST_PUSH(b->arena, *included, name);
        } else {
            text_append(&out, text, (size_t)(end - text));
        }
        text = end;
    }
    text_printf(&out, "%s", text);
    return text_string(&out);
}

static bool holds(Strings names, const char *name)
{
    LIST_FOR (known, names)
        if (strcmp(*known, name) == 0) return true;
    return false;
}

/* Different files with the same name get a number in front. A file that was given twice is added
 * once. */
static void add_source(Binding *b, const char *name, const char *text)
{
    LIST_FOR (source, b->sources) {
        if (strcmp(source->name, name) != 0) continue;
        if (strcmp(source->text, text) == 0 || strchr(name, '/')) return;
        name = arena_printf(b->arena, "%d-%s", b->sources.count, name);
    }
    LIST_PUSH(b->arena, b->sources, (HlsSource){name, text});
}

static void add_defines(Binding *b)
{
    Text text = {.arena = b->arena};
    LIST_FOR (d, b->description.settings)
        if (d->kind == SETTING_DEFINE)
            text_line(&text, "`define %s %s", d->words.at[0], description_word(d, 1, ""));
    if (text.length) add_source(b, "troika_defines.v", text_string(&text));
}

/* Adds troika's models of the vendor macros that the user's files use but do not define. */
static void add_vendor_models(const Binding *b, HlsSources *files)
{
    static const char *const macros[] = {"xpm_fifo_sync"};
    for (int i = 0; i < COUNT_OF(macros); i++) {
        bool is_used = false, is_defined = false;
        LIST_FOR (file, *files) {
            is_used |= strstr(file->text, macros[i]) != NULL;
            is_defined |= is_used && defines_module(b, file, macros[i]);
        }
        if (is_used && !is_defined) LIST_PUSH(b->arena, *files, *rtl_find(macros[i]));
    }
}

static void add_files(Binding *b)
{
    HlsSources files = {0};
    Strings included = {0};
    LIST_FOR (file, b->region->files)
        if (!is_vhdl(file) && !tool_has_suffix(file->name, ".core"))
            LIST_PUSH(b->arena, files,
                      (HlsSource){file->name, redirect_includes(b, file->text, &included)});

    HlsSources compiled = {0};
    LIST_FOR (file, files)
        if (tool_is_verilog(file) && !holds(included, file->name))
            LIST_PUSH(b->arena, compiled, *file);
        else
            add_source(b, tool_included_name(b->arena, file->name), file->text);
    add_vendor_models(b, &compiled);
    compiled = core_needed_files(b->arena, b->module, compiled);
    LIST_FOR (file, compiled) add_source(b, tool_plain_name(b->arena, file->name), file->text);
}

typedef struct Conversion {
    const Binding *binding;
    Tool ghdl;
    HlsSources files;
    Strings options; /* generics, and last the entity */
} Conversion;

/* Extracts the netlist from GHDL's output, in which it is mixed with warnings. */
static const char *netlist_in(Arena *arena, const char *output)
{
    regmatch_t start;
    const char *from = search(output, "(^)(module )", REG_NEWLINE, &start);
    const char *end = NULL;
    for (const char *at = from; at && (at = strstr(at, "endmodule")); at++) end = at;
    if (!end) return "";
    return arena_printf(arena, "%.*sendmodule\n", (int)(end - output - start.rm_so),
                        output + start.rm_so);
}

static bool run_ghdl(void *context, const char *folder, const char *product, Error *err)
{
    const Conversion *c = context;
    Arena *arena = c->binding->arena;
    Process process = {.folder = folder};
    PROCESS_ADD(arena, &process, c->ghdl.path, "--synth", "--std=08", "-fsynopsys", "-frelaxed",
                "--out=verilog", "--no-formal");
    for (int i = 0; i < c->options.count - 1; i++) PROCESS_ADD(arena, &process, c->options.at[i]);
    LIST_FOR (file, c->files)
        if (is_vhdl(file)) PROCESS_ADD(arena, &process, file->name);
    PROCESS_ADD(arena, &process, "-e", c->options.at[c->options.count - 1]);
    if (!tool_write_sources(arena, folder, c->files, err) || !process_check(arena, &process, err))
        return false;
    const char *netlist = netlist_in(arena, process.output);
    return file_write(product, netlist, strlen(netlist), err);
}

static bool convert_entity(Binding *b, const char *entity, bool is_top, Error *err)
{
    Conversion c = {b};
    if (!tool_find(b->arena, TOOL_GHDL, &c.ghdl, err)) return false;
    LIST_FOR (file, b->region->files)
        if (!tool_is_verilog(file) && !tool_has_suffix(file->name, ".core"))
            LIST_PUSH(b->arena, c.files,
                      (HlsSource){tool_plain_name(b->arena, file->name), file->text});
    LIST_FOR (d, b->description.settings)
        if (is_top && d->kind == SETTING_PARAMETER)
            LIST_PUSH(b->arena, c.options,
                      arena_printf(b->arena, "-g%s=%s", d->words.at[0], d->words.at[1]));
    LIST_PUSH(b->arena, c.options, entity);

    CacheEntry entry = {.suffix = ".v", .build = run_ghdl, .context = &c};
    LIST_PUSH(b->arena, entry.key, c.ghdl.stamp);
    LIST_FOR (option, c.options) LIST_PUSH(b->arena, entry.key, *option);
    tool_add_to_key(b->arena, &entry.key, c.files);
    const char *netlist = cache_fetch(b->arena, &entry, err) ? entry.bytes : NULL;
    if (!netlist) return error_note(err, "while reading the VHDL of core '%s'", b->region->module);
    add_source(b, arena_printf(b->arena, "%s.vhd.v", entity), netlist);
    if (is_top) b->module = entity;
    b->is_vhdl |= is_top;
    return true;
}

static bool verilog_mentions(const Binding *b, const char *entity)
{
    const char *pattern = arena_printf(b->arena, WORD_START "%s" SPACE "+[#[:alpha:]_]", entity);
    LIST_FOR (file, b->sources)
        if (tool_is_verilog(file) && !tool_has_suffix(file->name, ".vhd.v") &&
            search(file->text, pattern, 0, NULL))
            return true;
    return false;
}

/* With `top`, converts the core itself if it is a VHDL entity. Otherwise converts the entities that
 * the Verilog files may use. */
static bool convert_vhdl(Binding *b, bool top, Error *err)
{
    static const char pattern[] = WORD_START "entity" SPACE "+([[:alnum:]_]+)" SPACE "+is";
    LIST_FOR (file, b->region->files) {
        regmatch_t name;
        const char *text = file->text, *end;
        for (; is_vhdl(file) && (end = search(text, pattern, REG_ICASE, &name)); text = end) {
            const char *entity = group_text(b->arena, text, name);
            if (top ? strcasecmp(entity, b->module) != 0 : !verilog_mentions(b, entity)) continue;
            if (!convert_entity(b, entity, top, err)) return false;
            if (top) return true;
        }
    }
    return true;
}

bool core_prepare_sources(Binding *b, Error *err)
{
    b->module = b->region->module;
    if (!read_description(b, err) || !convert_vhdl(b, true, err)) return false;
    find_kernel_xml(b);
    if (b->is_vhdl) return true;
    add_defines(b);
    add_files(b);
    return convert_vhdl(b, false, err);
}
