/* The hardware of one kernel, between planning (plan/) and printing (print/).
 *
 * A machine runs one step at a time. A step is a graph of operations, spread over the stages of a
 * pipeline: a block passes through it once, and a loop starts an iteration every `interval` cycles.
 * Every stage is known in advance; when memory keeps one waiting, the whole machine stands still.
 * Since steps never overlap, they share the arithmetic units and the memories' ports. */
#ifndef TROIKA_HLS_MACHINE_H
#define TROIKA_HLS_MACHINE_H

#include "hls/design.h"
#include "hls/operators.h"
#include "opt/analysis/affine.h"

enum {
    HW_MAX_LOOPS = AFFINE_MAX_LOOPS,
    HW_MAX_LEVELS = HW_MAX_LOOPS + 1,
    HW_CACHE_LINE_BYTES = 256
};

/* Every value is an integer, kept in as few bits as its span needs. A float is its bit pattern. */
#ifdef __SIZEOF_INT128__
typedef __int128 HwInt;
#else
typedef _BitInt(128) HwInt; /* so a 32-bit processor needs clang */
#endif

typedef struct HwSpan {
    HwInt least, most;
} HwSpan;

typedef struct HwType {
    int bits;
    bool is_signed;
} HwType;

/* The comment on each operation lists its inputs, then the other fields that it uses. */
typedef enum HwOp {
    HW_CONST,  /* span */
    HW_STEADY, /* reg, which does not change while the value is in use */
    HW_READ,   /* reg */
    HW_INDEX,  /* stride; the index of level `number` of the loop, times that */
    HW_FIRST,  /* whether level `number` is at its first index */
    HW_LAST,
    HW_CARRY, /* value; as it was `number` iterations ago */

    /* These wrap to the node's type. */
    HW_ADD,
    HW_SUB,
    HW_AND,
    HW_OR,
    HW_XOR,
    HW_NOT, /* of one bit */
    HW_SHL,
    HW_SHR,
    HW_EQ,
    HW_LT,
    HW_SELECT,
    HW_SLICE, /* value; shifted right by `number` */
    HW_SCALE, /* value; shifted left by `number` */
    HW_UNIT,  /* the operands; resource */
    HW_PART,  /* a take; the bits of its element from `number` up */
    HW_LOAD,  /* when, address; memory */

    /* Effects. */
    HW_STORE, /* a mask of grains, address, word; memory */
    HW_TAKE,  /* when the element is needed, when it is used up; stream */
    HW_PUT,   /* address, then for each grain when and what; stream */
    HW_WRITE, /* value; reg */
    HW_TRAP,  /* when; message */
    HW_LEAVE, /* when; makes this iteration the last */
    HW_JUMP,  /* when; target */
    HW_OP_COUNT
} HwOp;

typedef struct HwNode HwNode;
typedef struct HwStep HwStep;
typedef LIST(HwNode *) HwNodes;

/* A variable that outlives a step, or an argument of the kernel. */
typedef struct HwRegister {
    const char *name;
    HwType type;
    bool is_argument;
    int param;
    bool is_read;      /* by a live node */
    bool needs_bounds; /* a pointer argument whose buffer a stream must stay inside */
    const char *signal;
} HwRegister;

/* Something of which each instance serves one operation a cycle: a kind of unit, or of port. */
typedef struct HwResource {
    const char *name; /* for people, in the plural */
    HlsOperator unit; /* its module is NULL for a port */
    int count;        /* instances that the steps so far need */
    int most;         /* 0 if there may be any number */
    const char *signal;
} HwResource;

typedef struct HwArray {
    const IrVar *var;
    int64_t offset_bytes;
} HwArray;

/* Arrays and tables in one block RAM, or the buffers that may overlap in the board's memory. What
 * does not stream from the latter goes through caches and one writer. */
typedef struct HwMemory {
    const char *name;
    Place place;
    int word_bytes, grain_bytes; /* the widest access, and the narrowest store */
    bool is_on_chip, is_written;
    HwResource read_ports, write_port;

    LIST(HwArray) arrays;  /* on chip */
    const IrVar *argument; /* off chip: one that points into its only buffer, or NULL */
    HwRegister *bounds;    /* that argument, if the caches read ahead */
    bool is_cached_whole;
    int64_t size_bytes; /* on chip, or of each cache */
    const char *signal;
} HwMemory;

/* An index that counts from 0 to `last`. */
typedef struct HwDimension {
    HwNode *last, *stride;
} HwDimension;

/* Affine accesses that move together. Reads are fetched ahead, as rows of elements. */
typedef struct HwStream {
    const char *name;
    Place place;
    HwMemory *memory;
    HwNode *node; /* its take or put */
    bool writes;
    int element_bytes;
    int align_bytes; /* for writes, the grain */
    int depth_beats;

    HwNode *base;                 /* these are for reads */
    LIST(HwDimension) dimensions; /* that give the start of each row, innermost first */
    HwNode *row_last;
    int step_bytes;
    HwRegister *bounds;      /* the argument whose buffer limits the prefetching, or NULL */
    int rows, columns, line; /* of a sliding window of elements, and its line buffers */

    /* Elements that an outer loop reads again are played from a ring of `tile_depth` on the chip.
     * That loop is not among the dimensions. */
    HwNode *tile_last, *pass_last;
    int tile_depth;
    bool is_double_buffered;
    int channel; /* of the shell, for a read; steps never overlap, so they share these */
    const char *signal;
} HwStream;

/* The node must come `cycles` after `from` did, `distance` iterations earlier. */
typedef struct HwOrder {
    HwNode *from;
    int cycles, distance;
} HwOrder;

struct HwNode {
    HwOp op;
    HwType type;
    HwSpan span;
    HwNodes in;
    int64_t number;
    union {
        void *subject;
        HwRegister *reg;
        HwMemory *memory;
        HwStream *stream;
        HwStep *target;
        const char *message;
    };
    HwResource *resource;
    LIST(HwOrder) orders;
    HwStep *step; /* NULL for constants and steady registers. Later steps may use a block's nodes */
    const char *name;
    Place place;
    bool is_fleeting; /* it depends on more than the loop's counters */
    int depth;        /* of the logic before it; a recurrence counts for much */
    bool at_end;      /* it belongs in the last stage */
    HwNode *next_in_bucket;

    /* The schedule. */
    bool is_live;
    int stage, instance;
    int earliest, settled, visit; /* the scheduler's notes */

    /* For printing. */
    const char *signal;
    int copies; /* registers that carry it to later stages */
};

/* One of the counters of a flattened nest. */
typedef struct HwLevel {
    const char *name;
    int loop;     /* of the nest */
    int64_t step; /* by which it moves that loop's counter */
    HwNode *last;
    double typical_trips;
} HwLevel;

struct HwStep {
    Place place;
    HwNodes nodes; /* once scheduled: the live ones, each after its inputs */
    HwStep *next;  /* unless a jump is taken; NULL ends the kernel */
    bool repeats;  /* it is a loop, or inside one */
    int stages;

    bool is_loop;
    LIST(HwLevel) levels; /* outermost first; a loop that is not counted has only its leave */
    bool is_counted;
    LIST(HwStream *) streams;
    int interval, asked_interval;
    const char *limit;            /* what keeps the interval above 1 */
    int loops, lanes, interleave; /* `loops` of the source are flattened into it */
    bool rotates;                 /* the interleaved iterations each end when they will */
    const char *signal;
};

typedef struct HwRemark {
    Place place;
    const char *text;
} HwRemark;

typedef struct HwMachine {
    Arena *arena;
    IrModule *module;
    IrFunc *kernel;
    int beat_bytes, latency_cycles;
    HwType address; /* off the chip; below 64 bits, its top bit is free to be a sign */
    int address_bits, max_lanes;
    int multipliers;                   /* what lanes may use of the budget */
    int64_t ram_bytes, free_ram_bytes; /* the budget, and what is left of it */

    LIST(HwStep *) steps; /* the first one starts, and the last one ends, the kernel */
    LIST(HwRegister *) registers;
    LIST(HwMemory *) memories;
    LIST(HwResource *) units;
    LIST(HwRemark) remarks; /* on pragmas that could not be followed */
} HwMachine;

/* Plans the hardware for a kernel that hw_check has accepted. Changes the module. */
bool hw_plan(HwMachine *machine, IrModule *module, const IrLimits *limits, Error *err);

/* Refuses what no machine can do. */
bool hw_check(IrModule *module, Error *err);

/* Fills in the design's arguments, channels and traps, and adds the inner module to its sources.
 * The counters are probes, in simulation only: all stalls, then each loop's cycles and stalls. */
void hw_print(HwMachine *machine, bool with_counters, HlsDesign *design);

/* Writes the wrapped design's sources, and a description of the machine in HLS_EXPORT_FILE, to a
 * folder of their own inside `folder`. */

bool hw_export(const HwMachine *machine, HlsDesign *design, const char *folder, Error *err);

/* Of a number that is not negative. A 32-bit processor's library has no such conversion. */
static inline double hw_roughly(HwInt number)
{
    return 0x1p64 * (double)(uint64_t)(number >> 64) + (double)(uint64_t)number;
}

static inline HwNode *hw_in(const HwNode *node, int index)
{
    return node->in.at[index];
}

static inline bool hw_is_effect(const HwNode *node)
{
    return node->op >= HW_STORE;
}

static inline bool hw_is(const HwNode *node, HwInt value)
{
    return node->op == HW_CONST && node->span.least == value;
}

/* The stage in which the node's result can be used. */
static inline int hw_ready_stage(const HwNode *node)
{
    return node->stage + (node->op == HW_UNIT ? node->resource->unit.latency : node->op == HW_LOAD);
}

/* The bits that the numbers up to `most` need; at least 1. */
static inline int hw_bits_for(HwInt most)
{
    int bits = 1;
    while (most >> bits) bits++;
    return bits;
}

static inline int hw_log2(int64_t power_of_two)
{
    return __builtin_ctzll((uint64_t)power_of_two);
}

#endif
