/* Turns prepared LLVM IR into troika's: branches become ifs and loops, and values that are used
 * once become trees again. Each language's layer adapts that through a Dialect.
 *
 * A value of LLVM becomes a list of *parts*, each a scalar of the IR: the lanes of a vector, the
 * members of a struct or an array, or the 64-bit words of a wider integer, lowest first. An integer
 * of an odd width is held in the next larger type, with its spare bits zero. LLVM's integers have
 * no sign, so a part has whichever suits the code around it. All pointers are generic. */
#ifndef TROIKA_FRONT_IMPORT_IMPORT_H
#define TROIKA_FRONT_IMPORT_IMPORT_H

#include "front/lower/lower.h"

/* A call of a function that has no body. */
typedef struct Call {
    LLVMValueRef instruction;
    const char *name; /* the linker's */
    int count;        /* of the arguments */
    IrNodes result;   /* the handler adds its parts, of the right widths and of any sign */
} Call;

typedef struct Dialect {
    /* Lowers a call of one of the language's own functions; false if it is not one. A call that
     * llvm_call_is_pure() accepts becomes part of an expression, so its handler may declare
     * values, but must have no other effect. */
    bool (*call)(Lower *l, Call *call);

    /* The address of a global variable that the language stores in its own way, or NULL. It may
     * refuse the variable. Otherwise a constant becomes a table, a function's static variable
     * becomes a DeviceStatic, and the rest become globals that the runtime finds by name. */
    IrNode *(*variable)(Lower *l, LLVMValueRef global);

    /* The rest may be NULL. */

    /* Called when a function has its parameters. It may export it, add hidden parameters, or
     * refuse a call of it. */
    void (*declare)(Lower *l, Function *function);

    /* Called when a function's body has been imported, with l->func as that function. */
    void (*finish)(Lower *l, Function *function);
} Dialect;

/* A function with this prefix takes its pointer arguments as *places*. Passing the address of a
 * variable to it does not put that variable in memory; see import_place(). */
#define IMPORT_TAKES_PLACES "__troika_place"

/* If a Dialect's call gives a variable of this name, and a branch tests just that, the `if` is
 * written as in the source: with its statement as the first branch, and nothing else in it. */
#define IMPORT_KEPT_TEST "kept.test"

/* ---- body.c ---- */

/* Imports the function's body into the current block. `args` has the parts of all its parameters,
 * and each is a constant or a variable. Its `return` leaves the IR's function if `is_whole`, and
 * otherwise just this code, whose result is then returned. */
IrNodes import_body(Lower *l, LLVMValueRef function, IrNodes args, bool is_whole);

/* ---- values.c ---- */

/* These return new trees, which must be pinned if they are used twice or after a statement with an
 * effect. The first is for a value of one part, and `sign` converts an integer to that sign. With
 * SIGN_SIGNED, the spare bits of an odd width are copies of the highest. */
IrNode *import_scalar(Lower *l, LLVMValueRef value, Sign sign);
IrNodes import_parts(Lower *l, LLVMValueRef value, Sign sign);

static inline LLVMValueRef call_operand(const Call *call, int index)
{
    return LLVMGetOperand(call->instruction, (unsigned)index);
}

static inline IrNode *call_argument(Lower *l, const Call *call, int index, Sign sign)
{
    return import_scalar(l, call_operand(call, index), sign);
}

static inline void call_returns(Lower *l, Call *call, IrNode *part)
{
    LIST_PUSH(l->arena, call->result, part);
}

/* ---- types.c ---- */

typedef struct PartType {
    IrType type;          /* an integer is signed, unless it is narrower than 32 bits or odd */
    int bits;             /* that are in use */
    int64_t offset_bytes; /* in memory */
} PartType;

typedef LIST(PartType) PartTypes;

PartTypes import_part_types(Lower *l, LLVMTypeRef type);
bool import_is_one_part(LLVMTypeRef type);

/* The best scalar type for an IR array that stores this type. */
IrType import_storage_element(Lower *l, LLVMTypeRef type);

/* The same bits as an integer of that sign; any other type is left alone. */
IrType import_type_with_sign(IrType type, Sign sign);
IrNode *import_with_sign(Lower *l, IrNode *part, Sign sign);

/* Clears the bits above the lowest `bits`. */
IrNode *import_truncated(Lower *l, IrNode *part, int bits);

/* ---- memory.c ---- */

/* For a pointer argument of a function that takes places: the IR_VAR of the variable that it points
 * to, or else an IR_LOAD of this type from it. */
IrNode *import_place(Lower *l, LLVMValueRef pointer, IrType type);

/* ---- functions.c ---- */

/* The IR's function for one of LLVM's. Its body is imported by import_pending(). */
Function *import_function(Lower *l, LLVMValueRef llvm);

/* Imports all functions that have been called so far. One that fails gets an `error`. */
void import_pending(Lower *l);

Functions import_reached(Lower *l, IrFunc *from);

/* Imports any call, and returns the parts of its result. */
IrNodes import_call(Lower *l, LLVMValueRef instruction);

/* ---- globals.c ---- */

IrNode *import_global_address(Lower *l, LLVMValueRef global);

/* Loads, as an integer, the address that the function has on the host. */
IrNode *import_host_address(Lower *l, LLVMValueRef function);

/* What becomes of a variable that the dialect leaves alone. */
bool import_is_table(const Lower *l, LLVMValueRef global);
bool import_is_device_static(const Lower *l, LLVMValueRef global);

/* The name of a global variable in the IR. */
const char *import_symbol_name(Lower *l, LLVMValueRef global);

/* ---- indirect.c ---- */

/* What stands for the function's address in device code: a number that is the same in each kernel
 * and each file. */
uint64_t import_function_number(Lower *l, LLVMValueRef function);

/* For a function that is called only through pointers: the error in it or in its callees, if any.
 */
const char *import_fault_of_candidate(Lower *l, const Function *function);

/* ---- builtins.c: LLVM's intrinsics, and the C library's functions that are operations ---- */

bool import_builtin(Lower *l, Call *call); /* false if it is none */

/* Whether the call is one of those, or any other, that has no effect and reads no memory. */
bool import_is_pure_call(LLVMValueRef call);

/* ---- atomics.c: atomicrmw, cmpxchg, fence, and atomic loads and stores ---- */

IrNodes import_atomic(Lower *l, LLVMValueRef instruction);

/* ---- wide.c ---- */

/* Arithmetic, shifts, comparisons and conversions from or to floats, where the result or an operand
 * is an integer of more than 64 bits. */
IrNodes import_wide(Lower *l, LLVMValueRef instruction);

#endif
