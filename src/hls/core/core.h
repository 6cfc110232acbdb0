/* A user's own Verilog or VHDL core in place of a region: what it is bound to, and the design that
 * wraps it.
 *
 * Nothing here depends on sizes or values, so one design serves every launch of a region. */
#ifndef TROIKA_HLS_CORE_CORE_H
#define TROIKA_HLS_CORE_CORE_H

#include "hls/design.h"

/* A variable that the region maps or uses. */
typedef struct CoreVariable {
    const char *name;
    bool in_memory; /* an array, a struct or a mapped scalar; otherwise it is passed by value */

    /* For a variable in memory: whether it holds input, and whether output is expected in it. Both
     * are set if the map clauses, const and the region's body all leave that open. */
    bool is_input, is_output;
    IrScalar element; /* the type of the value or its elements; IR_VOID for a struct */
    int element_bytes;
    bool is_implicit; /* no map clause names it, or it is a scalar that is merely in scope */
    bool is_array;
} CoreVariable;

typedef struct CoreRegion {
    const char *module;
    Place place;
    LIST(CoreVariable) variables;

    /* The program's hardware sources, the files that they include or load, and the descriptions of
     * cores. Each is named by its base name. */
    HlsSources files;
} CoreRegion;

/* How the design's arguments are numbered in `param`: two for the check, then a value and a size
 * for each variable. */
enum { CORE_PARAM_SEED, CORE_PARAM_CHECKED, CORE_PARAM_VARIABLES };
enum { CORE_PARAM_VALUE, CORE_PARAM_SIZE, CORE_PARAMS_EACH };

/* The design's probes, which are 32-bit words that the host reads after a launch. The cycle of a
 * trap and its detail take two words each. */
enum {
    CORE_PROBE_CYCLE,
    CORE_PROBE_DETAIL = 2,
    CORE_PROBE_STEP = 4,
    CORE_PROBE_UNMARKED, /* some output's last word came without tlast */
    CORE_PROBE_COUNTS    /* from here on, the bytes moved by each entry of `counted` */
};

/* In a trap's message, this is replaced by the value of CORE_PROBE_DETAIL. */
#define CORE_DETAIL "{}"

typedef struct CoreCounted {
    int variable;
    bool is_output, is_stream;
} CoreCounted;

/* A port of `bits` bits that receives a value, a size or a whole variable at once. Each launch must
 * check that it fits. */
typedef struct CoreFit {
    enum { FIT_VALUE, FIT_ELEMENTS, FIT_BYTES, FIT_WHOLE } kind;
    int variable, bits;
    const char *holder; /* for messages: "the port 'n'" */
} CoreFit;

typedef struct CoreDesign {
    HlsDesign design;
    LIST(CoreCounted) counted;
    LIST(CoreFit) fits;
    Strings waits;   /* for each step: what a core that hangs there has failed to do, or NULL */
    bool *may_write; /* for each variable */
    bool keeps_state, has_master;
} CoreDesign;

/* Reads the core's ports, binds them, and wraps the core in the shell. */
bool core_design(Arena *arena, const CoreRegion *region, CoreDesign *out, Error *err);

typedef enum CoreStyle { CORE_STREAMS, CORE_BUFFERS } CoreStyle;

/* The Verilog of a working core for the region, which its author then fills in. */
const char *core_skeleton(Arena *arena, const CoreRegion *region, CoreStyle style);

#endif
