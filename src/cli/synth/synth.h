/* `troika synth`: runs a program on the simulated FPGA, keeps the designs that it builds, and
 * reports on them. A design is described by the JSON of src/hls/export.c, to which each step here
 * adds its findings. */
#ifndef TROIKA_CLI_SYNTH_SYNTH_H
#define TROIKA_CLI_SYNTH_SYNTH_H

#include "base/error.h"
#include "base/text.h"
#include "device/fpga/board.h"

#include <jansson.h>

typedef struct SynthPart SynthPart;

typedef enum SynthResourceKind {
    SYNTH_LUTS,
    SYNTH_REGISTERS,
    SYNTH_RAMS,
    SYNTH_DSPS,
    SYNTH_RESOURCE_COUNT
} SynthResourceKind;

typedef struct SynthResource {
    const char *key, *name;
    const char *settings; /* the settings that make a design need less of it */
} SynthResource;

extern const SynthResource synth_resources[SYNTH_RESOURCE_COUNT];

/* tools.c. Returns NULL for an unknown name, with the choices in `err`. */
const SynthPart *synth_part_named(Arena *arena, const char *name, Error *err);
bool synth_can_route(const SynthPart *part);

/* Appends the part's resources to the design's "parts"; with `route` also its clock rate, if it
 * can be routed. The design's files are in `folder`, where the netlist and the logs stay. */
bool synth_measure(Arena *arena, json_t *design, const char *folder, const SynthPart *part,
                   bool route, Error *err);

/* Builds design.bit from a mounted design, for a board of the open flow. Fails if it misses
 * timing. */
bool synth_bitstream(Arena *arena, json_t *design, const char *folder, const Board *board,
                     Error *err);

/* vendors.c. Writes what the tools of the board's flow need to package a mounted design. */
bool synth_package(Arena *arena, json_t *design, const char *folder, const Board *board,
                   Error *err);

/* board.c. Mounts the design, and calls one of the two above. */
bool synth_for_board(Arena *arena, json_t *design, const char *folder, const Board *board,
                     Error *err);
bool synth_has_source(const json_t *design, const char *name);

/* The design's files that are compiled, or if `compiled` is false the ones that those include or
 * load. */
Strings synth_sources(Arena *arena, const json_t *design, bool compiled);

/* report.c */
void synth_print_summary(Text *text, const json_t *design);
void synth_print_page(Text *page, const json_t *designs);

/* The string under that key, or "" if there is none. */
static inline const char *synth_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline long long synth_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Builds a .cl file into a program binary. With `reports`, also generates each kernel's design. */
bool synth_opencl(Arena *arena, const char *path, Strings options, const char *binary, bool reports,
                  Error *err);

#endif
