/* What the files that import one function's body share. */
#ifndef TROIKA_FRONT_IMPORT_BODY_H
#define TROIKA_FRONT_IMPORT_BODY_H

#include "front/import/graph.h"

/* What is known about one instruction or parameter. */
typedef struct Slot {
    LLVMValueRef value;
    Block *block;
    int position; /* among the block's steps, those of its terms included */
    Blocks users; /* a block for each use; for a phi, for each edge that sets it too */
    int last_use; /* the position of the last use in its own block */
    Sign sign;    /* once `has_sign` */
    bool has_sign;

    /* A folded value is computed inside the expression that uses it. That must happen at or before
     * the position `deadline`, after which something may change what it reads. */
    bool is_folded;
    int deadline, depth;

    /* An `alloca` that is only loaded and stored whole becomes a variable of this type. */
    LLVMTypeRef variable_type;
    LLVMValueRef declared_by; /* NULL, or the step at which an `alloca` is declared */

    struct Slot *leader; /* the phi whose variables this one shares, or NULL */

    IrVars vars;   /* of a variable, a phi, or a value that is used outside its scope */
    IrNodes parts; /* of any other value, once it has been computed; they are cheap to clone */
} Slot;

typedef struct Body {
    LLVMValueRef function;
    Graph graph;
    Map slots;
    LIST(Slot *) all_slots;
    IrNames signs; /* of the integers in each kind of memory; see signs.c */

    IrNode *preamble; /* the statements that build constants with addresses in them */
    Map built;        /* those constants' arrays */

    bool is_whole;
    Block end;      /* stands for the return */
    IrVars results; /* unless it is whole */
    int depth;      /* of the branches that are being written */
} Body;

static inline Slot *slot_of(const Lower *l, LLVMValueRef value)
{
    return map_get(&l->body->slots, value);
}

/* ---- plan.c, phis.c ---- */

bool plan_has_no_effect(LLVMValueRef instruction);

/* Decides which values are folded, and where variables and arrays are declared. */
void plan_body(Lower *l);

/* Lets a phi share its variables with the phis that feed it, unless both are needed at once. */
void phis_coalesce(Lower *l);

static inline Slot *phis_leader(Slot *slot)
{
    while (slot->leader) slot = slot->leader;
    return slot;
}

/* ---- values.c, operators.c, constants.c ---- */

void values_write_step(Lower *l, LLVMValueRef step);
IrNode *values_term(Lower *l, const Term *term, Sign sign);

/* Declares the slot's variables, or its array. */
void values_declare(Lower *l, Slot *slot);

/* As import_parts(), but the sign is only a preference, and spare bits stay zero. */
IrNodes values_parts(Lower *l, LLVMValueRef value, Sign wanted);
bool values_is_undefined(LLVMValueRef value);

void values_go_to(Lower *l, LLVMValueRef instruction); /* makes its place the current one */

/* An instruction or a constant expression without effects. `wanted` is a preference. */
IrNodes operators_compute(Lower *l, LLVMValueRef value, Sign wanted);

/* The same bits, cut into other parts. Bits beyond the last of `from` are zero. */
IrNodes operators_repack(Lower *l, IrNodes parts, PartTypes from, PartTypes to);

IrNodes constants_parts(Lower *l, LLVMValueRef constant);

typedef struct Relocation {
    int64_t offset_bytes;
    LLVMValueRef address;
} Relocation;

typedef LIST(Relocation) Relocations;

/* The constant's bytes. Addresses of data are left zero, and are listed instead. */
unsigned char *constants_image(Lower *l, LLVMValueRef constant, Relocations *relocations);

/* ---- signs.c ---- */

/* The sign in which an instruction takes its integer operands, or SIGN_EITHER. */
Sign signs_needed_by(LLVMValueRef user);

/* The sign that the source most likely gave an integer, or SIGN_EITHER. */
Sign signs_of_value(Lower *l, LLVMValueRef value);

/* Likewise, but it also asks the value's users. */
Sign signs_of_variable(Lower *l, LLVMValueRef value);

/* The sign of the integers at an address. The first access decides, unless the source has. */
Sign signs_in_memory(Lower *l, LLVMValueRef pointer, Sign proposed);

/* ---- memory.c ---- */

LLVMTypeRef memory_variable_type(Lower *l, LLVMValueRef alloca);
void memory_declare_array(Lower *l, Slot *slot);
IrNode *memory_address(Lower *l, LLVMValueRef element_pointer);
IrNodes memory_load(Lower *l, LLVMValueRef load, Sign wanted);
void memory_store(Lower *l, LLVMValueRef store);

/* These move all parts of a value, at an address with that alignment; 0 means the type's. */
IrNodes memory_read(Lower *l, IrNode *address, LLVMTypeRef type, int align_bytes, Sign sign);
void memory_write(Lower *l, IrNode *address, LLVMTypeRef type, int align_bytes, IrNodes parts);

/* Declares uninitialised storage for a value of the type, and returns its address. */
IrNode *memory_temporary(Lower *l, const char *name, LLVMTypeRef type);

#endif
