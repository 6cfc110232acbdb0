/* Finds and runs the external programs that read Verilog, and writes their input to scratch
 * folders. */
#ifndef TROIKA_HLS_TOOLS_H
#define TROIKA_HLS_TOOLS_H

#include "base/process.h"
#include "hls/design.h"

typedef enum ToolKind { TOOL_VERILATOR, TOOL_CXX, TOOL_GHDL, TOOL_COUNT } ToolKind;

typedef struct Tool {
    const char *path;
    const char *stamp; /* changes whenever the program does, so it goes into cache keys */
} Tool;

/* Finds the program without running it. A failure says how to get it. */
bool tool_find(Arena *arena, ToolKind kind, Tool *tool, Error *err);

/* The name with an underscore in place of each character that a tool might treat specially. */
const char *tool_plain_name(Arena *arena, const char *name);

/* The name, among a design's sources, of a file that other files include or load data from. Such a
 * file is never compiled by itself. */
const char *tool_included_name(Arena *arena, const char *path);

bool tool_has_suffix(const char *name, const char *suffix);
bool tool_is_verilog(const HlsSource *source);
bool tool_write_sources(Arena *arena, const char *folder, HlsSources sources, Error *err);

/* If `name` is such an included file, links it into the folder of the other sources too, since that
 * is where synthesis tools look for data files. */
bool tool_expose_data(Arena *arena, const char *folder, const char *name, Error *err);

void tool_add_to_key(Arena *arena, Strings *key, HlsSources sources);

/* The Verilator command that reads the design's Verilog from `folder`, starting at its top
 * module. */
Process tool_verilator(Arena *arena, const Tool *verilator, const char *folder,
                       const HlsDesign *design);

#endif
