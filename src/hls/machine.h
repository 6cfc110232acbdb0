/* The hardware of one kernel, as the planner (plan/) hands it to the Verilog printer (print/).
 *
 * A machine is a state machine whose states are called steps, and it runs one step at a time. A
 * step is a dataflow graph whose operations are spread over the stages of a pipeline. It is either
 * a block, which passes through its pipeline once, or a loop, which starts an iteration every
 * `interval` cycles (the initiation interval). The schedule is static: when one stage has to wait
 * for memory, the whole machine stalls. Since steps never overlap, they share the arithmetic units
 * and the memories' ports.
 *
 * Some words that the planner uses throughout:
 *
 *   beat    what the memory bus moves in one cycle
 *   grain   the bytes that one bit of a write mask covers
 *   lane    one of the copies of a loop's body that unrolling puts side by side
 *   level   one of the counters of a loop nest that has been flattened into one pipeline
 *   setup   the block before a loop, which computes everything that is invariant in the loop
 *   span    the range of values that a node can have
 *   stream  accesses that follow a regular pattern, and so are read ahead or written behind
 *           in bursts */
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

/* Every value is an integer, kept in as few bits as its span needs. A float is held as its bits. */
#ifdef __SIZEOF_INT128__
typedef __int128 HwInt;
#else
typedef _BitInt(128) HwInt; /* on a 32-bit processor, only clang has this type */
#endif

typedef struct HwSpan {
    HwInt least, most;
} HwSpan;

typedef struct HwType {
    int bits;
    bool is_signed;
} HwType;

/* The comment on each operation lists its inputs, then the other fields of HwNode that it uses, and
 * then its result. An input called `when` is a one-bit predicate. */
typedef enum HwOp {
    HW_CONST,  /* span */
    HW_STEADY, /* reg, which does not change while the value is in use */
    HW_READ,   /* reg */
    HW_INDEX,  /* stride; gives the stride times the index of level `number` of the loop */
    HW_FIRST,  /* gives whether level `number` is at its first index */
    HW_LAST,   /* gives whether it is at its last */
    HW_CARRY,  /* value; gives what that value was `number` iterations ago */

    /* The results of these wrap to the node's type. */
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
    HW_SLICE, /* value; gives it shifted right by `number` bits */
    HW_SCALE, /* value; gives it shifted left by `number` bits */
    HW_UNIT,  /* the operands; resource, which is a pipelined arithmetic unit */
    HW_PART,  /* an HW_TAKE; gives the bits of its element from bit `number` up */
    HW_LOAD,  /* when, address; memory */

    /* These have side effects, so they are never shared or hoisted. */
    HW_STORE, /* a mask of grains, address, word; memory */
    HW_TAKE,  /* when an element is needed, when it is used up; stream, which is read */
    HW_PUT,   /* address, then `when` and a value for each grain; stream, which is written */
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
    bool is_read;      /* some live node reads it */
    bool needs_bounds; /* it is a pointer, and prefetching needs the limits of its buffer */
    const char *signal;
} HwRegister;

/* A kind of arithmetic unit or memory port. Each instance serves one operation a cycle. */
typedef struct HwResource {
    const char *name; /* for reports, in the plural */
    HlsOperator unit; /* its module is NULL for a port */
    int count;        /* the instances that the steps planned so far need */
    int most;         /* the limit on instances, or 0 if there is none */
    const char *signal;
} HwResource;

typedef struct HwArray {
    const IrVar *var;
    int64_t offset_bytes;
} HwArray;

/* Either one block RAM with the arrays and tables in it, or a set of buffers in the board's memory
 * that may overlap each other. Accesses to such buffers that do not stream go through ports: loads
 * through a cache for each port, and stores through a single writer. */
typedef struct HwMemory {
    const char *name;
    Place place;
    int word_bytes, grain_bytes; /* the widest access, and the narrowest store */
    bool is_on_chip, is_written;
    HwResource read_ports, write_port;

    LIST(HwArray) arrays; /* only on chip */

    /* Off chip: if the memory is a single buffer, a parameter that points into it; otherwise
     * NULL. */
    const IrVar *argument;

    HwRegister *bounds;   /* the register of that parameter, if the caches read ahead */
    bool is_cached_whole; /* each cache can hold the whole buffer */
    int64_t size_bytes;   /* of the block RAM, or of each cache */
    const char *signal;
} HwMemory;

/* One loop of a stream's address generator. Its index counts from 0 to `last`. */
typedef struct HwDimension {
    HwNode *last, *stride;
} HwDimension;

/* The hardware for one reference group: affine accesses that stay a fixed distance apart. A read
 * stream fetches rows of evenly spaced elements ahead of their use. An element is all the bytes
 * that the group needs in one iteration. */
typedef struct HwStream {
    const char *name;
    Place place;
    HwMemory *memory;
    HwNode *node; /* its HW_TAKE or HW_PUT */
    bool writes;
    int element_bytes;
    int align_bytes; /* of each element's address; for a write stream, the grain */
    int depth_beats; /* of its FIFO */

    /* The remaining fields, except `signal`, are only for read streams. */
    HwNode *base;                 /* the first address */
    LIST(HwDimension) dimensions; /* these give the start of each row; innermost first */
    HwNode *row_last;             /* the number of elements in a row, minus one */
    int step_bytes;               /* from one element of a row to the next */
    HwRegister *bounds;           /* the argument whose buffer limits the prefetching, or NULL */

    /* A stencil gets `rows` by `columns` elements at once, from a shift register that is fed by
     * line buffers of `line` elements. For other streams, `line` is 0. */
    int rows, columns, line;

    /* If an outer loop reads the same elements again, they are fetched once and replayed from a
     * ring buffer on the chip that holds `tile_depth` elements. That loop is then not among the
     * dimensions. A tile has tile_last + 1 elements, and is played pass_last + 1 times. */
    HwNode *tile_last, *pass_last;
    int tile_depth;
    bool is_double_buffered;
    int channel; /* the shell's read channel, which streams of different steps may share */
    const char *signal;
} HwStream;

/* A scheduling constraint: the node must run at least `cycles` after `from` ran in the iteration
 * that is `distance` earlier. */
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

    /* The step that computes it; NULL for HW_CONST and HW_STEADY. A later step may use the nodes of
     * a block. */
    HwStep *step;

    const char *name;
    Place place;
    bool depends_on_state; /* it depends on more than the loop's counters and invariants */
    int depth;             /* the levels of logic before it; a recurrence counts as very deep */
    bool at_end;           /* it belongs in the last stage */
    HwNode *next_in_bucket;

    /* The schedule. `instance` says which instance of its resource the node uses. */
    bool is_live;
    int stage, instance;
    int earliest, settled, visit; /* scratch space for the scheduler */

    /* For printing. */
    const char *signal;
    int copies; /* the number of registers that carry it to later stages */
};

/* One of the counters of a flattened nest. Its index runs from 0 to `last`. */
typedef struct HwLevel {
    const char *name;
    int loop;     /* the position in the nest of the loop that it counts */
    int64_t step; /* how many iterations of that loop one index stands for */
    HwNode *last;
    double typical_trips;
} HwLevel;

struct HwStep {
    Place place;
    HwNodes nodes; /* once scheduled: the live ones, each after its inputs */
    HwStep *next;  /* follows unless a jump is taken; NULL ends the kernel */
    bool repeats;  /* it is a loop, or inside one */
    int stages;

    bool is_loop;
    LIST(HwLevel) levels; /* outermost first; none for a loop that only HW_LEAVE ends */
    bool is_counted;
    LIST(HwStream *) streams;
    int interval, asked_interval; /* the initiation interval, and what a pragma asks for */
    const char *limit;            /* for reports: what keeps the interval above 1 */

    /* How many source loops are flattened into it, its number of lanes, and how many outer
     * iterations take turns in it. */
    int loops, lanes, interleave;

    bool is_threaded; /* those iterations have different lengths (see multithreading.h) */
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

    /* The type of off-chip addresses. If it has fewer than 64 bits, its top bit is spare and can
     * serve as a sign. */
    HwType address;

    int address_bits, max_lanes;
    int multipliers;                   /* how many of the board's multipliers unrolling may use */
    int64_t ram_bytes, free_ram_bytes; /* the budget, and what is left of it */

    LIST(HwStep *) steps; /* the first one starts, and the last one ends, the kernel */
    LIST(HwRegister *) registers;
    LIST(HwMemory *) memories;
    LIST(HwResource *) units;
    LIST(HwRemark) remarks; /* on pragmas that could not be followed */
} HwMachine;

/* Plans the hardware for a kernel that hw_check has accepted. Changes the module. */
bool hw_plan(HwMachine *machine, IrModule *module, const IrLimits *limits, Error *err);

/* Refuses a kernel that uses something that hardware cannot do, such as printf or recursion. */
bool hw_check(IrModule *module, Error *err);

/* Prints the machine as the design's inner module, and fills in the design's arguments, channels
 * and traps. `with_counters` adds performance counters, which exist only in simulation and are read
 * as probes. The first counts all stalls, and then each loop has one for its cycles and one for its
 * stalls. */
void hw_print(HwMachine *machine, bool with_counters, HlsDesign *design);

/* Writes the wrapped design's sources, and a description of the machine in HLS_EXPORT_FILE, to a
 * folder of their own inside `folder`. */
bool hw_export(const HwMachine *machine, HlsDesign *design, const char *folder, Error *err);

/* Converts a number that is not negative. A 32-bit processor's runtime library has no conversion
 * from 128 bits. */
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
