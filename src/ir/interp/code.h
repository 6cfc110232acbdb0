/* The IR flattened to instructions over numbered slots, so that an item can stop at a barrier and
 * go on later. A vector takes one slot for each lane. */
#ifndef TROIKA_IR_INTERP_CODE_H
#define TROIKA_IR_INTERP_CODE_H

#include "ir/interp.h"

/* One lane, with what is known about the bits that were never initialised. */
typedef struct Slot {
    IrValue value;
    uint64_t undefined; /* a mask of those bits, within the type's width */
    int origin;         /* the instruction that brought those bits in */
    bool computed;      /* they have been through arithmetic, not just been moved */
} Slot;

/* A slot of the function's frame or, if negative, the constant ~operand. */
typedef int Operand;

typedef enum Opcode {
    DO_APPLY,        /* out = the node's operator on in[] */
    DO_REPACK,       /* out = the bytes of in[0] */
    DO_ANY,          /* out = whether a lane of in[0] is true */
    DO_MOVE,         /* out = in[0] */
    DO_CHECK_SELECT, /* marks out as undefined if in[0], the condition that selected it, is */
    DO_UNDEFINE,     /* out has no value */
    DO_GEOMETRY,
    DO_LOAD,    /* out = the memory at in[0], perhaps under the mask in[1] */
    DO_STORE,   /* the memory at in[0] = in[1], perhaps under the mask in[2] */
    DO_ARRAY,   /* out = a new array of in[0] elements */
    DO_RELEASE, /* releases all but the first `count` of the frame's arrays */
    DO_JUMP,
    DO_BRANCH, /* jumps to the target unless in[0] is true */
    /* Starts a for loop, whose counter is out and whose end is in[0]. The target lies after the
     * loop. */
    DO_ENTER,
    DO_NEXT, /* ends an iteration; the same operands, but the target is the body */
    /* Like DO_ENTER, for an item loop that may reach a barrier. `count` arrays are in scope. */
    DO_FORK,
    DO_JOIN, /* the end of such an item */
    DO_BARRIER,
    DO_CALL,   /* out = function number `target`, called on `count` slots from in[0] */
    DO_RETURN, /* returns in[0] */
    DO_PRINT,  /* prints the slots from in[0] on */
    DO_TRAP
} Opcode;

typedef struct Instruction {
    Opcode opcode;
    IrType type; /* of what it makes, moves or stores */
    Operand out, in[3];
    int target, count; /* `count` is the number of operands unless the opcode says otherwise */
    const IrNode *node;
} Instruction;

typedef struct Routine {
    int entry, slot_count; /* the parameters are in the first slots */
} Routine;

struct IrCode {
    Arena *arena;
    const IrModule *module;
    IrMemory *memory;
    LIST(Instruction) instructions;
    LIST(Slot) constants;
    Routine *routines; /* in the order of the module's functions */
    Operand *operands; /* of each variable, by id */
};

int code_routine_index(const IrCode *code, const IrFunc *func);

#endif
