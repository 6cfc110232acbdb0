/* Finds a core's ports by reading the C++ class that Verilator generates for it. That is the only
 * listing of ports that old and new releases share, and its parameters and types are already
 * resolved.
 *
 * The cache keeps the answer as text: the language, then "DIRECTION BITS NAME" for each port and
 * "edge 0 NAME" for each signal on whose edge something triggers. */
#include "base/cache.h"
#include "base/file.h"
#include "hls/core/binding.h"
#include "hls/tools.h"

#include <stdlib.h>
#include <string.h>

static const char identifier[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$";

typedef struct PortQuery {
    const Binding *binding;
    Tool verilator;
} PortQuery;

/* Undoes Verilator's escapes: a prefix on C++ keywords, and __0XX for special characters. */
static const char *decode_name(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    if (strncmp(name, "__SYM__", 7) == 0) name += 7;
    for (const char *end = name + strspn(name, identifier); name < end;) {
        bool escaped = end - name >= 5 && strncmp(name, "__0", 3) == 0;
        text_printf(&text, "%c",
                    escaped ? (int)strtol(arena_strndup(arena, name + 3, 2), NULL, 16) : *name);
        name += escaped ? 5 : 1;
    }
    return text_string(&text);
}

/* Lists the port that the line declares, if any: "VL_IN8(&name,7,0);", or for an array
 * "VL_IN8((&name)[2],7,0);" or "VlUnpacked<...> &name;". */
static void list_port(Text *list, const char *line)
{
    line += strspn(line, " ");
    const char *name = strchr(line, '&'), *range = name ? strchr(name, ',') : NULL;
    bool is_port = strncmp(line, "VL_IN", 5) == 0 || strncmp(line, "VL_OUT", 6) == 0;
    if (!name || (!is_port && strncmp(line, "VlUnpacked", 10) != 0)) return;
    name = decode_name(list->arena, name + 1);
    if (!is_port || !range || strchr(line, '[')) {
        text_line(list, "array 0 %s", name);
        return;
    }
    char *after;
    long high = strtol(range + 1, &after, 10), low = strtol(after + 1, NULL, 10);
    const char *direction = line[3] == 'O' ? "out" : line[5] == 'O' ? "inout" : "in";
    text_line(list, "%s %ld %s", direction, labs(high - low) + 1, name);
}

static void list_edges(Text *list, const char *code)
{
    while ((code = strstr(code, "edge "))) {
        code += strlen("edge ");
        text_line(list, "edge 0 %.*s", (int)strspn(code, identifier), code);
    }
}

static bool list_all(Text *list, const char *folder, Error *err)
{
    Arena *arena = list->arena;
    char *header = file_read(arena, arena_printf(arena, "%s/Vtop.h", folder), NULL, err);
    if (!header) return false;
    for (const char *line; (line = strsep(&header, "\n"));) list_port(list, line);

    Strings names = file_list(arena, folder);
    LIST_FOR (name, names) {
        if (strncmp(*name, "Vtop", 4) != 0 || !tool_has_suffix(*name, ".cpp")) continue;
        const char *code = file_read(arena, arena_printf(arena, "%s/%s", folder, *name), NULL, err);
        if (!code) return false;
        list_edges(list, code);
    }
    return true;
}

static bool elaborate(const PortQuery *r, const char *folder, bool system_verilog, Process *process,
                      Error *err)
{
    const Binding *b = r->binding;
    HlsDesign design = {.sources = b->sources, .top = b->module, .system_verilog = system_verilog};
    *process = tool_verilator(b->arena, &r->verilator, folder, &design);
    PROCESS_ADD(b->arena, process, "--cc", "--no-decoration");
    LIST_FOR (d, b->description.settings)
        if (d->kind == SETTING_PARAMETER && !b->is_vhdl)
            PROCESS_ADD(b->arena, process,
                        arena_printf(b->arena, "-G%s=%s", d->words.at[0], d->words.at[1]));
    return process_run(b->arena, process, err);
}

static bool explain_failure(const Binding *b, const char *output, Error *err)
{
    static const char missing[] = "containing module: '";
    Place place = b->region->place;
    const char *module = strstr(output, missing);
    if (strstr(output, "--top-module") || !b->sources.count)
        return error_at(err, place,
                        "the program holds no module '%s'; name its .v, .sv or .vhd file on the "
                        "line of troika cc that links the program",
                        b->module);
    if (!module)
        return error_at(err, place, "Verilator cannot read core '%s':\n%.3000s", b->module, output);
    module += strlen(missing);
    return error_at(err, place,
                    "core '%s' uses the module '%.*s', which is in none of its files; name that "
                    "file too, or for a vendor's primitive a file with a model of it",
                    b->module, (int)strcspn(module, "'"), module);
}

/* Tries SystemVerilog and then plain Verilog. A .v file may be SystemVerilog, or old enough to use
 * SystemVerilog's keywords as names. */
static bool ask_verilator(void *context, const char *folder, const char *product, Error *err)
{
    const PortQuery *r = context;
    const Binding *b = r->binding;
    Process modern, old = {0};
    if (!tool_find(b->arena, TOOL_VERILATOR, &(Tool){0}, err) ||
        !tool_write_sources(b->arena, folder, b->sources, err) ||
        !elaborate(r, folder, true, &modern, err) ||
        (modern.status != 0 && !elaborate(r, folder, false, &old, err)))
        return false;
    if (old.status != 0) return explain_failure(b, modern.output, err);

    Text list = {.arena = b->arena};
    text_line(&list, "%s", modern.status == 0 ? "SystemVerilog" : "Verilog");
    return list_all(&list, folder, err) && file_write(product, list.bytes, list.length, err);
}

static bool parse_line(Binding *b, char *line, Error *err)
{
    const char *kind = strsep(&line, " "), *bits = strsep(&line, " "), *name = line;
    if (!name) return true;
    if (core_is_one_of(kind, "in|out")) {
        LIST_PUSH(b->arena, b->ports,
                  (CorePort){name, name, .bits = (int)strtol(bits, NULL, 10), *kind == 'o'});
    } else if (strcmp(kind, "edge") == 0) {
        CorePort *port = core_port_named(b, name);
        if (port) port->has_edge = true;
    } else {
        return error_at(err, b->region->place,
                        "core '%s': port '%s' is %s, which cannot be bound; wrap the core in a "
                        "module whose ports are plain inputs and outputs",
                        b->module, name, *kind == 'a' ? "an unpacked array" : "an inout");
    }
    return true;
}

bool core_read_ports(Binding *b, Error *err)
{
    PortQuery r = {b};
    /* A board's own processor may have no Verilator. That is no error if the cache has the
     * answer. */
    tool_find(b->arena, TOOL_VERILATOR, &r.verilator, err);
    CacheEntry entry = {
        .suffix = ".ports", .build = ask_verilator, .context = &r, .maker = r.verilator.stamp};
    LIST_PUSH(b->arena, entry.key, TROIKA_VERSION);

    LIST_PUSH(b->arena, entry.key, b->module);
    LIST_FOR (d, b->description.settings)
        if (d->kind == SETTING_PARAMETER) LIST_PUSH(b->arena, entry.key, d->text);
    tool_add_to_key(b->arena, &entry.key, b->sources);

    char *list = cache_fetch(b->arena, &entry, err) ? entry.bytes : NULL;
    if (!list) return false;
    b->system_verilog = strcmp(strsep(&list, "\n"), "SystemVerilog") == 0;
    for (char *line; (line = strsep(&list, "\n"));)
        if (!parse_line(b, line, err)) return false;
    return true;
}

/* The `split` directive whose prefix the port's name has, or NULL. */
static const Directive *split_of(const Binding *b, const CorePort *port)
{
    LIST_FOR (d, b->description.settings) {
        size_t length = d->kind == SETTING_SPLIT ? strlen(d->words.at[0]) : 0;
        if (length && strncmp(port->name, d->words.at[0], length) == 0 && port->name[length] == '_')
            return d;
    }
    return NULL;
}

bool core_split_ports(Binding *b, Error *err)
{
    __typeof__(b->ports) parts = {0};
    LIST_FOR (port, b->ports) {
        const Directive *d = split_of(b, port);
        if (!d) LIST_PUSH(b->arena, parts, *port);
        int count = d ? d->words.count - 1 : 0;
        if (count && port->bits % count)
            return core_refuse(b, err,
                               "%s:%d says '%s', but '%s' has %d bits, which make no %d "
                               "equal parts",
                               d->place.file, d->place.line, d->text, port->name, port->bits,
                               count);
        for (int i = count - 1; i >= 0; i--) {
            const char *signal = port->name + strlen(d->words.at[0]);
            LIST_PUSH(b->arena, parts,
                      (CorePort){arena_printf(b->arena, "%s[%d]", port->name, i),
                                 arena_printf(b->arena, "%s%s", d->words.at[1 + i], signal),
                                 .bits = port->bits / count, port->is_output, .whole = port->name});
        }
    }
    b->ports = parts;
    return true;
}
