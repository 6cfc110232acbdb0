/* The state of one file's IR while it is written, and the means to write it.
 *
 * A failure longjmps to the nearest lower_attempt. That leaks nothing, since all memory is in the
 * arena. */
#ifndef TROIKA_FRONT_LOWER_LOWER_H
#define TROIKA_FRONT_LOWER_LOWER_H

#include "base/text.h"
#include "front/llvm/bitcode.h"
#include "ir/tree.h"

#include <setjmp.h>

/* A function of the IR. */
typedef struct Function {
    LLVMValueRef llvm;
    const char *name;      /* for messages */
    const char *link_name; /* that the host's linker knows */
    IrFunc *ir;
    bool is_defined;
    bool is_external;      /* other files can name it */
    bool is_weak;          /* a definition in another file may replace this one */
    bool is_in_every_user; /* each file that calls it has an equal definition */
    const char *error;     /* why it could not be imported; its body is then a trap */
} Function;

typedef LIST(Function *) Functions;

/* A variable that only the device has, such as a static variable of a function. */
typedef struct DeviceStatic {
    const char *symbol; /* in the IR */
    const char *name;
    const char *layout; /* in the notation of abi.h */
    int64_t size_bytes;
    const unsigned char *image; /* NULL for zeroes */
    const char *host_address;   /* NULL, or the symbol whose address on the host is its value */
    bool has_host_copy;         /* the host's code has a variable of its own for it */
    bool is_in_every_user;      /* it belongs to an inline function or a template */
    bool is_hidden;             /* from other shared libraries */
} DeviceStatic;

typedef struct Lower {
    Arena *arena;
    IrBuilder *b;
    Bitcode *code;
    struct Unit *unit; /* libclang's view of the file, if the language's layer has one */
    const struct Dialect *dialect;
    void *dialect_state;
    const char *file_tag;  /* makes the symbols of static variables unique in the program */
    bool is_whole_program; /* no other file's device code is linked with this one's */

    jmp_buf *on_failure;
    Error error;

    Functions functions;
    int functions_done;
    Map function_of; /* by LLVM's function, and by IrFunc */
    Map symbols;     /* the table or global of each of LLVM's globals, and of other keys */
    LIST(DeviceStatic) statics;
    struct DebugMethods *debug_methods; /* once import/debug_types.c has needed them */

    IrFunc *func;      /* the function being written */
    IrNode *block;     /* where statements go */
    struct Body *body; /* the function being imported; see import/body.h */
} Lower;

/* Sets the file's tag, and the floating-point rules that the user's flags give. */
void lower_start_file(Lower *l, const FrontInput *in);

_Noreturn void lower_fail(Lower *l, Place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Returns false, with l->error set, if `work` fails. */
bool lower_attempt(Lower *l, void (*work)(Lower *l, void *context), void *context);

void lower_emit(Lower *l, IrNode *statement);
void lower_prepend(Lower *l, IrNode *block, IrNode *statement);

/* Makes `block` the current block, and returns the previous one. */
IrNode *lower_enter(Lower *l, IrNode *block);

/* These open a block and make it current; the caller goes back to its own when that is done. The
 * loop runs in order from 0 to `count`, and its counter is returned. */
void lower_open_if(Lower *l, IrNode *condition);
IrVar *lower_open_loop(Lower *l, const char *name, IrNode *count);

/* These fold what is constant. A cast may also go between a pointer and any integer. */
IrNode *lower_fold(Lower *l, IrNode *node);
IrNode *lower_binary(Lower *l, IrOp op, IrNode *left, IrNode *right);
IrNode *lower_cast(Lower *l, IrType type, IrNode *operand);
IrNode *lower_not(Lower *l, IrNode *operand);

/* pointer + index * scale_bytes, for an index of any integer type. */
IrNode *lower_index(Lower *l, IrNode *pointer, IrNode *index, int64_t scale_bytes);

IrType lower_integer_type(int64_t size_bytes, bool is_signed);

/* Evaluates the expression at this point, and returns a constant or a variable, which lower_again()
 * can clone cheaply. */
IrNode *lower_pin(Lower *l, const char *name, IrNode *node);
IrNode *lower_again(Lower *l, const IrNode *node);

/* Declares a variable that may be set. */
IrVar *lower_variable(Lower *l, const char *name, IrType type, IrNode *first_or_null);

/* Replaces what is at `address` by `updated`, which is written in terms of `old`. */
void lower_atomic(Lower *l, IrNode *address, IrVar *old, IrNode *updated, bool ordered);

void lower_trap(Lower *l, const char *message);

#endif
