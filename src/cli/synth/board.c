/* Prepares a design for a real board. It is mounted (see hls/mount.h), and then built by the open
 * tools or packaged for a vendor's. */
#include "base/file.h"
#include "cli/synth/synth.h"
#include "hls/mount.h"
#include "hls/rtl.h"
#include "hls/tools.h"

#include <stdlib.h>
#include <string.h>

bool synth_has_source(const json_t *design, const char *name)
{
    const json_t *names = json_object_get(design, "sources");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!strcmp(json_string_value(json_array_get(names, i)), name)) return true;
    return false;
}

static bool add_source(Arena *arena, json_t *design, const char *folder, HlsSource source,
                       Error *err)
{
    HlsSources sources = {0};
    LIST_PUSH(arena, sources, source);
    rtl_add_needed(arena, &sources);
    json_t *names = json_object_get(design, "sources");
    LIST_FOR (each, sources)
        if (!synth_has_source(design, each->name))
            json_array_append_new(names, json_string(each->name));
    return tool_write_sources(arena, folder, sources, err);
}

Strings synth_sources(Arena *arena, const json_t *design, bool compiled)
{
    Strings chosen = {0};
    const json_t *names = json_object_get(design, "sources");
    for (size_t i = 0; i < json_array_size(names); i++) {
        HlsSource source = {json_string_value(json_array_get(names, i))};
        if (tool_is_verilog(&source) == compiled) LIST_PUSH(arena, chosen, source.name);
    }
    return chosen;
}

bool synth_for_board(Arena *arena, json_t *design, const char *folder, const Board *board,
                     Error *err)
{
    const char *name = hls_mounted_name(arena, synth_text(design, "name"),
                                        strtoull(synth_text(design, "identity"), NULL, 16));
    json_object_set_new(design, "mounted", json_string(name));
    HlsSource mounted = hls_mount(arena, name, synth_text(design, "top"),
                                  (int)synth_number(design, "port_bits") / 8);
    return add_source(arena, design, folder, mounted, err) &&
           (board->flow == FLOW_OPEN ? synth_bitstream : synth_package)(arena, design, folder,
                                                                        board, err);
}
