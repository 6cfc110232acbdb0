/* The outside programs that read Verilog, and the scratch folders in which they find it. */
#ifndef TROIKA_HLS_TOOLS_H
#define TROIKA_HLS_TOOLS_H

#include "base/process.h"
#include "hls/design.h"

typedef enum ToolKind { TOOL_VERILATOR, TOOL_CXX, TOOL_GHDL, TOOL_COUNT } ToolKind;

typedef struct Tool {
    const char *path;
    const char *stamp; /* changes when the program does; for the cache's keys */
} Tool;

/* Finds the program without running it. A failure says how to get it. */
bool tool_find(Arena *arena, ToolKind kind, Tool *tool, Error *err);

/* The name with only those characters that no tool gives a meaning to. */
const char *tool_plain_name(Arena *arena, const char *name);

/* The name among the sources of a file that is included or loaded, and never compiled itself. */
const char *tool_included_name(Arena *arena, const char *path);

bool tool_has_suffix(const char *name, const char *suffix);
bool tool_is_verilog(const HlsSource *source);
bool tool_write_sources(Arena *arena, const char *folder, HlsSources sources, Error *err);

/* Puts such a file beside the sources too, which is where synthesis looks for what they load. */
bool tool_expose_data(Arena *arena, const char *folder, const char *name, Error *err);

void tool_add_to_key(Arena *arena, Strings *key, HlsSources sources);

/* A command that reads the design's Verilog, which lies in `folder`, from its top module down. */
Process tool_verilator(Arena *arena, const Tool *verilator, const char *folder,
                       const HlsDesign *design);

#endif
