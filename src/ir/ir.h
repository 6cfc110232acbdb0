/* The kernel IR: typed trees of pure expressions inside structured statements.
 *
 * Expressions have no side effects, though a load reads memory and may fault, as may an integer
 * division. Operands of an operator have one type: every conversion is spelled out. Variables hold
 * scalars or vectors and have no address; whatever is shared between workers lives in memory.
 * A node has one parent, so that a rewrite may change it in place: ir_clone what is used twice.
 * Everything lives in the module's arena. docs/ir.md has the text form. */
#ifndef TROIKA_IR_IR_H
#define TROIKA_IR_IR_H

#include "base/arena.h"
#include "base/error.h"
#include "ir/type.h"

/* The comment on each operation lists its kids and, after a semicolon, the other fields of IrNode
 * that it uses. */
typedef enum IrOp {
    IR_CONST, /* value; always a scalar */
    IR_VAR,   /* var; for an array or a global, its address */

    /* The index in, and the length of, a group or item loop that encloses this code at run time,
     * also through calls. `number` is the dimension, where 0 is the innermost such loop. Without
     * such a loop they are 0 and 1. All are i64. */
    IR_GROUP_ID,
    IR_GROUP_COUNT,
    IR_ITEM_ID,
    IR_ITEM_COUNT,

    /* A bool that is used only as the condition of an if in a kernel. It is false, but the
     * optimiser may make it true if no iteration of a parallel loop in the then-branch depends on
     * another. */
    IR_INDEPENDENT,

    IR_NEG,
    IR_NOT,     /* bitwise; logical on bool */
    IR_CAST,    /* converts as C does; to bool it means "is not zero"; pointers to and from u64 */
    IR_BITCAST, /* the same bytes as another type of the same size */

    /* Unsigned and 8 or 16-bit arithmetic wraps. Overflow of i32 and i64 is undefined, as in C:
     * analysis assumes that it does not happen, and the interpreter wraps. */
    IR_ADD,
    IR_SUB,
    IR_MUL,
    IR_DIV,
    IR_REM, /* integers only */
    IR_AND, /* also on bool, where both sides are evaluated */
    IR_OR,
    IR_XOR,
    IR_SHL, /* wraps; a count outside the type's width gives an unspecified value */
    IR_SHR,
    IR_MIN, /* a < b ? a : b */
    IR_MAX, /* a > b ? a : b */
    IR_EQ,
    IR_NE,
    IR_LT,
    IR_LE,

    /* condition, then, else. A scalar condition evaluates only the chosen side, so it also spells
     * && and ||. A vector condition evaluates both and chooses lane by lane. */
    IR_SELECT,
    IR_MATH, /* the arguments; math */

    IR_INDEX, /* pointer, i64 index; gives pointer + index * number */

    /* pointer, aligned for the scalar type. A vector's lanes are consecutive, and a second kid may
     * be a mask of bools: lanes where it is false are not read, and give 0. */
    IR_LOAD,

    IR_SPLAT,  /* scalar */
    IR_VECTOR, /* one scalar for each lane */
    IR_LANE,   /* vector; gives lane `number` */
    IR_ANY,    /* vector of bools; whether any lane is true */

    /* Statements. A declaration reaches to the end of the block that holds it, and the body of an
     * if or a loop is always a block. */
    IR_BLOCK,   /* statements; var is its label, or NULL */
    IR_LET,     /* value; declares var, which never changes */
    IR_DECLARE, /* the first value, or no kid; declares var, which may be set */
    IR_SET,     /* value; var */

    /* i64 count; declares var as the address of that many uninitialised elements of var->element.
     * Each execution makes its own array, so one in a group's body is shared by that group. */
    IR_ARRAY,
    IR_STORE, /* pointer, value, and for a vector perhaps a mask of the lanes to write */

    /* pointer, new value; declares var as the old value, which the new value may use. The new value
     * holds no load. `ordered` also makes it a fence for other accesses. */
    IR_ATOMIC,
    IR_IF, /* condition, then, else (an empty block if there is none) */

    /* first, end, body; role, reductions. Declares the integer var for the body and counts it by
     * one from first up to, but without, end. The bounds are evaluated once. */
    IR_FOR,
    IR_LOOP,   /* body; repeats until an exit or a return leaves it */
    IR_EXIT,   /* var; goes on after the enclosing block with that label */
    IR_CALL,   /* the arguments; callee; declares var as the result unless var is NULL */
    IR_RETURN, /* the value, or no kid */

    /* Without kids, waits for all items of the group, and orders their accesses.
     *
     * A *loose* barrier need not be reached by all items. Its first kid is an i64 that says which
     * items it waits for: an IrAmong, or a mask of lanes in the item's sub-group.
     *
     * A loose barrier that declares a u32 var is an *exchange* within the sub-group:
     *     shuffle   further kids u32, i32 lane; var is the u32 that that lane passed
     *     vote      a further kid bool; var has a bit for each lane that passed true
     *     match     a further kid u32; var has a bit for each lane that passed the same */
    IR_BARRIER,
    IR_PRINT, /* the arguments, promoted as for printf; text is the format */
    IR_TRAP,  /* fails the launch with the message `text` */

    /* i64 groups, i64 items, the arguments; callee. Runs another kernel on the device and is
     * found only in the drivers that the optimiser writes. */
    IR_LAUNCH,
    IR_OP_COUNT
} IrOp;

/* No exit or return leaves a parallel, group, item or vector loop, and its body sets no variable
 * from outside except its own reductions. */
typedef enum IrRole {
    IR_SEQUENTIAL,
    IR_PARALLEL, /* iterations may run in any order or at once, on whatever the device has */
    IR_GROUP,    /* each iteration is a group; directly nested group loops are dimensions */
    IR_ITEM,     /* each iteration is an item of the group; items may synchronise at barriers */
    IR_VECTORISED,
    IR_UNROLLED, /* sequential, with constant bounds */
    IR_ROLE_COUNT
} IrRole;

/* A sub-group, or warp, is this many consecutive items of a group, counted along the innermost
 * dimension first. */
enum { IR_SUBGROUP_ITEMS = 32 };

typedef enum IrAmong {
    IR_AMONG_UNFINISHED = -1, /* all items of the group that have not ended */
    IR_AMONG_ARRIVED = 0      /* the items of the sub-group that have taken the same path */
} IrAmong;

typedef enum IrCombine {
    IR_COMBINE_ADD,
    IR_COMBINE_MUL,
    IR_COMBINE_MIN,
    IR_COMBINE_MAX,
    IR_COMBINE_AND,
    IR_COMBINE_OR,
    IR_COMBINE_XOR,
    IR_COMBINE_ALL, /* C's && */
    IR_COMBINE_ANY, /* C's || */
    IR_COMBINE_COUNT
} IrCombine;

typedef enum IrVarKind {
    IR_VAR_FIXED,   /* a parameter, a let, a loop's counter, the result of a call or an atomic */
    IR_VAR_MUTABLE, /* from IR_DECLARE */
    IR_VAR_ARRAY,   /* from IR_ARRAY */
    IR_VAR_TABLE,   /* constant data that the module carries: a string, a table of constants */
    IR_VAR_GLOBAL,  /* data that the runtime holds, found by name; linking makes it a parameter */
    IR_VAR_LABEL
} IrVarKind;

/* What the optimiser has worked out about a variable. The text form leaves it out. */
typedef struct IrFacts {
    bool bounded; /* an integer that is known to lie from `least` to `most` */
    int64_t least, most;
    bool has_typical; /* `typical` is a guess, for choices that affect only speed */
    int64_t typical;  /* for a pointer, the bytes from it to the end of its buffer */
    bool independent; /* a counter whose iterations do not depend on each other */
    bool is_copy;     /* an array that the optimiser made; no unknown pointer leads into it */
    bool padded;      /* a copy with elements of its own for the iterations that pad a tile */
    bool per_lane;    /* accumulators with a separate element for each lane, active or not */
} IrFacts;

typedef struct IrVar {
    const char *name; /* as in the source; need not be unique */
    int id;           /* unique in the module, and below its var_count */
    IrVarKind kind;
    IrType type;

    IrType element;   /* array, table: a scalar; accesses may use other types */
    int align_bytes;  /* array, table, pointer parameter; 0 promises nothing beyond the accesses */
    const void *data; /* table */
    int64_t size_bytes; /* table */

    /* Pointer parameter: two with different buffer numbers never reach the same memory. 0 means
     * that nothing is known, which is how front ends leave it. */
    int buffer;

    IrFacts facts;
} IrVar;

/* The loop may accumulate into private copies of `var`, which start from the identity and are
 * combined into it at the end, in any order. Every loop of a nest lists it. */
typedef struct IrReduction {
    IrVar *var;
    IrCombine combine;
} IrReduction;

/* What the source's pragmas say about a for or a loop. They never change its meaning. */
enum { IR_UNROLL_UNKNOWN = INT32_MAX - 1, IR_UNROLL_FULLY };

typedef struct IrLoopHints {
    int unroll;   /* copies of the body; 0 leaves that to the device */
    bool ivdep;   /* dependences between iterations that cannot be proved do not exist */
    int interval; /* the fewest cycles from one iteration to the next; 0 asks for nothing */
} IrLoopHints;

typedef struct IrNode IrNode;
typedef struct IrFunc IrFunc;
typedef struct IrMath IrMath;
typedef LIST(IrNode *) IrNodes;
typedef LIST(IrVar *) IrVars;
typedef LIST(IrReduction) IrReductions;

enum { IR_MOST_ACCESS_ALIGNMENT = 16 };

struct IrNode {
    IrOp op;
    IrType type; /* void for statements */
    Place place;
    IrNodes kids;
    IrVar *var;
    union {
        IrValue value;
        int64_t number;
        const IrMath *math;
        IrFunc *callee;
        const char *text;
        bool ordered;
        struct {
            /* A hint on a store to bypass the cache, since nothing will read the value while it
             * could still be there. */
            bool streams;

            /* The alignment that the source promises for a load's or a store's address, or 0. It
             * does not hold for copies that the optimiser makes. */
            uint8_t align_bytes;
        };

        /* Marks the IR_LT that guards a split loop against its *padding*, the iterations that were
         * added to fill the last tile. */
        bool is_padding;
        struct {
            IrRole role;
            IrLoopHints hints;
            IrReductions reductions;
        };
    };
};

/* What the user's flags allow. */
typedef struct IrFloatRules {
    bool contract;    /* a * b + c may round once */
    bool reassociate; /* sums and products may be reordered without a reduction clause */
    bool approximate; /* a device may take its quick forms of f32 division and math functions */
} IrFloatRules;

struct IrFunc {
    const char *name;
    Place place;
    bool is_kernel;   /* launched from the host; returns void */
    bool is_exported; /* other modules may call it by name */
    IrVars params;
    IrType result;
    IrNode *body; /* a block; NULL if another module defines the function */
};

/* The device code of one source file. After ir_link it is one kernel, first in `funcs`, with all
 * that it calls. */
typedef struct IrModule {
    Arena *arena;
    IrFloatRules float_rules;
    LIST(IrFunc *) funcs;
    bool as_written; /* the user has turned the loop rewrites off; not in the text form */

    /* It is CUDA, whose authors may rely on warps running in lockstep. Not in the text form
     * either. */
    bool has_warps;
    IrVars symbols; /* tables and globals */
    int var_count;
} IrModule;

/* One argument of a launch. */
typedef struct IrArg {
    IrValue value;
    uint64_t buffer_address, buffer_bytes; /* a pointer's allocation; both 0 if it is unknown */
} IrArg;

typedef struct IrOpInfo {
    const char *name; /* in the text form */
    int kid_count;    /* -1 if it varies */
} IrOpInfo;

extern const IrOpInfo ir_ops[IR_OP_COUNT];

static inline bool ir_is_statement(const IrNode *node)
{
    return node->op >= IR_BLOCK;
}

static inline bool ir_is_binary(IrOp op)
{
    return op >= IR_ADD && op <= IR_LE;
}

static inline bool ir_is_comparison(IrOp op)
{
    return op >= IR_EQ && op <= IR_LE;
}

static inline IrNode *ir_kid(const IrNode *node, int index)
{
    return node->kids.at[index];
}

/* Whether the node is a barrier, or an exchange, of a sub-group. */
static inline bool ir_is_subgroup_barrier(const IrNode *node)
{
    return node->op == IR_BARRIER && node->kids.count &&
           (ir_kid(node, 0)->op != IR_CONST || ir_kid(node, 0)->value.i != IR_AMONG_UNFINISHED);
}

typedef enum IrExchange { IR_MEET, IR_VOTE, IR_MATCH, IR_SHUFFLE } IrExchange;

static inline IrExchange ir_exchange_of(const IrNode *barrier)
{
    if (!barrier->var) return IR_MEET;
    if (barrier->kids.count == 3) return IR_SHUFFLE;
    return ir_kid(barrier, 1)->type.scalar == IR_BOOL ? IR_VOTE : IR_MATCH;
}

/* The body of a for or a loop. */
static inline IrNode *ir_body(const IrNode *loop)
{
    return loop->kids.at[loop->kids.count - 1];
}

#endif
