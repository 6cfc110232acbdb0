/* Exports a design as Verilog files and a JSON description, for `troika synth` and for other
 * tools. */
#include "base/settings.h"
#include "hls/plan/schedule.h"
#include "hls/tools.h"

#include <inttypes.h>
#include <jansson.h>

enum { FORMAT_VERSION = 1 };

/* JSON holds only UTF-8, which a file's name need not be. */
static json_t *text_or_unknown(const char *text)
{
    json_t *string = json_string(text);
    return string ? string : json_string("?");
}

static json_t *remark(Place place, const char *text)
{
    return json_pack("{so si so}", "file", text_or_unknown(place.file), "line", place.line, "text",
                     text_or_unknown(text));
}

static const char *about_stream(Arena *arena, const HwStream *stream)
{
    if (stream->rows > 1)
        return arena_printf(arena, "'%s' streams in through %d line buffer%s of %d bytes",
                            stream->name, stream->rows - 1, stream->rows > 2 ? "s" : "",
                            stream->line * stream->element_bytes);
    if (stream->tile_depth)
        return arena_printf(arena, "'%s' streams in through a %stile of %d by %d bytes",
                            stream->name, stream->is_double_buffered ? "double-buffered " : "",
                            stream->tile_depth >> stream->is_double_buffered,
                            stream->element_bytes);
    return arena_printf(arena, "'%s' streams %s, %d byte%s at a time", stream->name,
                        stream->writes ? "out" : "in", stream->element_bytes,
                        stream->element_bytes > 1 ? "s" : "");
}

static const char *about_access(Arena *arena, const HwNode *node)
{
    const HwMemory *memory = node->memory;
    if (memory->is_on_chip)
        return arena_printf(arena, "'%s' is in block RAM, with %d read port%s", memory->name,
                            memory->read_ports.count, memory->read_ports.count == 1 ? "" : "s");
    if (node->op == HW_STORE)
        return arena_printf(arena, "'%s' is written a word at a time", memory->name);
    return arena_printf(arena, "'%s' is read through a cache of %" PRId64 " bytes%s", memory->name,
                        memory->size_bytes,
                        memory->is_cached_whole ? ", which holds all of it" : "");
}

/* Appends the remark unless the list has an equal one. Takes ownership of it. */
static void add_once(json_t *remarks, json_t *remark)
{
    for (size_t i = 0; i < json_array_size(remarks); i++)
        if (json_equal(json_array_get(remarks, i), remark)) {
            json_decref(remark);
            return;
        }
    json_array_append_new(remarks, remark);
}

static json_t *describe_loop(Arena *arena, const HwStep *loop)
{
    json_t *accesses = json_array();
    LIST_FOR (stream, loop->streams)
        add_once(accesses, remark((*stream)->place, about_stream(arena, *stream)));
    LIST_FOR (node, loop->nodes)
        if ((*node)->op == HW_LOAD || (*node)->op == HW_STORE)
            add_once(accesses, remark((*node)->place, about_access(arena, *node)));
    return json_pack("{so si si si si si si sb so* so}", "file", text_or_unknown(loop->place.file),
                     "line", loop->place.line, "loops", loop->loops, "interval", loop->interval,
                     "stages", loop->stages, "lanes", loop->lanes, "interleave", loop->interleave,
                     "rotates", loop->is_threaded, "limit",
                     loop->limit ? text_or_unknown(loop->limit) : NULL, "accesses", accesses);
}

static json_t *describe_design(Arena *arena, const HlsDesign *design, const char *kernel,
                               Place place)
{
    json_t *sources = json_array(), *args = json_array();
    LIST_FOR (source, design->sources) json_array_append_new(sources, json_string(source->name));
    LIST_FOR (arg, design->args)
        json_array_append_new(args, json_pack("{ss si si}", "name", arg->name, "offset",
                                              arg->offset, "bits", arg->bits));
    return json_pack("{si so so si ss ss ss so sb so si}", "version", FORMAT_VERSION, "kernel",
                     text_or_unknown(kernel), "file", text_or_unknown(place.file), "line",
                     place.line, "identity", arena_printf(arena, "%016" PRIx64, design->identity),
                     "name", design->name, "top", design->top, "sources", sources, "system_verilog",
                     design->system_verilog, "args", args, "port_bits", 8 * design->beat_bytes);
}

static json_t *describe(const HwMachine *m, const HlsDesign *design)
{
    json_t *loops = json_array(), *remarks = json_array();
    LIST_FOR (each, m->remarks) add_once(remarks, remark(each->place, each->text));
    LIST_FOR (step, m->steps)
        if ((*step)->is_loop) json_array_append_new(loops, describe_loop(m->arena, *step));
    json_t *description = describe_design(m->arena, design, m->kernel->name, m->kernel->place);
    json_object_update_new(description,
                           json_pack("{si sI so so}", "multipliers", hw_multipliers(m, NULL),
                                     "ram_bytes", (json_int_t)(m->ram_bytes - m->free_ram_bytes),
                                     "loops", loops, "remarks", remarks));
    return description;
}

/* Writes the description to its file. Takes ownership of it. */
static bool save(const HlsDesign *design, json_t *description, Error *err)
{
    bool ok = json_dump_file(description, design->description_path, JSON_INDENT(2)) == 0;
    json_decref(description);
    return ok || error_set(err, "cannot write %s; choose another folder", design->description_path);
}

const char *hls_folder_of(Arena *arena, const char *parent, const HlsDesign *design)
{
    return arena_printf(arena, "%s/%s-%08" PRIx32, parent, design->name,
                        (uint32_t)design->identity);
}

static bool write_sources(Arena *arena, HlsDesign *design, const char *parent, Error *err)
{
    const char *folder = hls_folder_of(arena, parent, design);
    design->description_path = arena_printf(arena, "%s/" HLS_EXPORT_FILE, folder);
    bool ok = tool_write_sources(arena, folder, design->sources, err);
    LIST_FOR (source, design->sources)
        ok = ok && tool_expose_data(arena, folder, source->name, err);
    return ok;
}

bool hw_export(const HwMachine *machine, HlsDesign *design, const char *folder, Error *err)
{
    return write_sources(machine->arena, design, folder, err) &&
           save(design, describe(machine, design), err);
}

bool hls_export_core(Arena *arena, HlsDesign *design, const char *module, Place place, Error *err)
{
    const char *folder = setting_text(HLS_EXPORT_SETTING, NULL);
    return !folder || (write_sources(arena, design, folder, err) &&
                       save(design, describe_design(arena, design, module, place), err));
}

static void add_count(json_t *object, const char *key, uint64_t more)
{
    json_int_t before = json_integer_value(json_object_get(object, key));
    json_object_set_new(object, key, json_integer(before + (json_int_t)more));
}

bool hls_record_launch(const HlsDesign *design, uint64_t cycles, const uint32_t *probes, Error *err)
{
    if (!design->description_path) return true;
    json_t *description = json_load_file(design->description_path, 0, NULL);
    if (!description)
        return error_set(err, "cannot read %s; leave it alone while the program runs",
                         design->description_path);
    add_count(description, "launches", 1);
    add_count(description, "cycles", cycles);
    if (probes) add_count(description, "stalls", probes[0]);

    /* After the first probe, each loop has two: its cycles and its stalls. */
    for (int i = 1; probes && i < design->probe_words; i++)
        add_count(json_array_get(json_object_get(description, "loops"), (size_t)(i - 1) / 2),
                  i % 2 ? "cycles" : "stalls", probes[i]);
    return save(design, description, err);
}
