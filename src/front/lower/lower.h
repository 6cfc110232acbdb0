/* Lowers the C family to IR. Each language's layer adapts the lowering through a Dialect.
 *
 * Lowering an expression appends its side effects to the current block, and returns a Value that
 * has none. A failure longjmps to the nearest lower_attempt. That leaks nothing, since all memory
 * is in the arena. */
#ifndef TROIKA_FRONT_LOWER_LOWER_H
#define TROIKA_FRONT_LOWER_LOWER_H

#include "base/text.h"
#include "front/syntax/query.h"
#include "ir/tree.h"

#include <setjmp.h>

typedef struct Lower Lower;

typedef enum ValueKind {
    VALUE_NONE,
    VALUE_SCALAR,   /* node is the value */
    VALUE_VARIABLE, /* var holds it */
    VALUE_MEMORY,   /* node is its address; structs, arrays and complex numbers are always this */
    VALUE_BITS      /* bit_count bits, from first_bit after the address in node */
} ValueKind;

typedef struct Value {
    ValueKind kind;
    CType *type;
    IrNode *node;
    IrVar *var;
    int first_bit, bit_count;
    /* The address's alignment, if the enclosing object guarantees more than the type. */
    uint8_t align_bytes;
    bool is_unaligned;    /* part of a packed struct */
    const uint8_t *lanes; /* for a swizzle: the position of each of its lanes in the vector */
} Value;

typedef struct Dialect {
    /* Lowers a call to one of the language's own functions; false if it is not one. */
    bool (*call)(Lower *l, Node *call, Value *result);
    void (*probe)(Lower *l, Node *probe);

    /* Whether a function's meaning depends on where it is called from. */
    bool (*must_inline)(Lower *l, Decl *function);

    /* Whether a global variable has a copy on the device, or a function is exported to other
     * files. */
    bool (*is_on_device)(Lower *l, const Decl *decl);

    void (*enter_function)(Lower *l);
    IrLoopHints (*hints_for)(Lower *l, const Node *loop);

    /* These may be NULL. `variable` resolves the variables that the language stores specially.
     * `expression` lowers any expression to which the language gives its own meaning. `synchronise`
     * is called before and after a store through a volatile lvalue. */
    bool (*variable)(Lower *l, Decl *variable, Value *value);
    bool (*expression)(Lower *l, Node *node, Value *value);
    void (*synchronise)(Lower *l);

    /* These may be NULL too. They add hidden parameters and arguments, after a function's own, that
     * describe the caller's context; see IR_CONTEXT. */
    void (*add_context)(Lower *l, Decl *function, IrFunc *func);
    void (*pass_context)(Lower *l, IrNode *call);
} Dialect;

typedef struct Function {
    Decl *decl;
    IrFunc *ir;
    const char *error; /* why it could not be lowered; its body is then a trap */
} Function;

/* A static variable of a device function: only the device has it. */
typedef struct DeviceStatic {
    const char *symbol;
    Decl *decl;
    const unsigned char *image; /* NULL for zeroes */
} DeviceStatic;

/* Where `break`, `continue`, `goto` and `return` lead from the statement being lowered. */
typedef struct Jumps {
    IrVar *break_label, *continue_label;
    struct Segments *segments;
    bool may_return;
} Jumps;

/* The state of one function body, whether it is lowered on its own or inlined. */
typedef struct Frame {
    Decl *function; /* NULL in a kernel */
    struct Frame *caller;
    Jumps jumps;
    IrNode *self;        /* `this` */
    Value result;        /* where `return` puts its value, unless the IR returns it */
    IrVar *return_label; /* if it is inlined */
} Frame;

typedef struct Shadowed {
    const void *key;
    void *previous;
} Shadowed;

struct Lower {
    Arena *arena;
    Unit *unit;
    IrBuilder *b;
    const Dialect *dialect;
    void *dialect_state;
    bool wraps;             /* -fwrapv */
    const char *file_tag;   /* makes the symbols of static variables unique in the program */
    bool is_whole_program;  /* no other file's device code is linked with this one's */
    bool has_limited_range; /* -fcx-limited-range: complex numbers are finite */

    jmp_buf *on_failure;
    Error error;

    LIST(Function *) functions;
    int functions_done;
    Map function_of;      /* by Decl, and by IrFunc */
    Map symbols;          /* the table or global of a Decl or a string */
    LIST(Decl *) library; /* the library's functions; see library.c */
    LIST(DeviceStatic) statics;
    Map addresses; /* the array that stands for an IrVar whose address is needed */

    /* The function being lowered. */
    IrFunc *func;
    IrNode *block;
    Frame *frame;
    /* The Value of a Decl, a Field or a Node, and the count of a variable-length CType. */
    Map bindings;
    LIST(Shadowed) shadowed;
};

/* ---- value.c ---- */

/* Sets the file's tag, and the rules that the user's flags give. */
void lower_start_file(Lower *l, const FrontInput *in);

_Noreturn void lower_fail(Lower *l, Place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Returns false, with l->error set, if `work` fails. */
bool lower_attempt(Lower *l, void (*work)(Lower *l, void *context), void *context);

void lower_emit(Lower *l, IrNode *statement);

/* Makes `block` the current block, and returns the previous one. */
IrNode *lower_enter(Lower *l, IrNode *block);

void lower_bind(Lower *l, const void *key, Value value);
bool lower_lookup(Lower *l, const void *key, Value *value);
void lower_unbind_to(Lower *l, int shadowed_count);

Value value_scalar(CType *type, IrNode *node);
Value value_memory(CType *type, IrNode *address);
Value value_none(Lower *l);

IrNode *lower_fold(Lower *l, IrNode *node); /* folds it if its operands are constants */
IrNode *lower_binary(Lower *l, IrOp op, IrNode *left, IrNode *right);
IrNode *lower_cast(Lower *l, IrType type, IrNode *operand);

/* Evaluates the expression at this point, and returns a constant or a variable, which lower_again()
 * can clone cheaply. */
IrNode *lower_pin(Lower *l, const char *name, IrNode *node);
IrNode *lower_again(Lower *l, const IrNode *node);

/* New uninitialised storage: a variable for a scalar, else an array. */
Value lower_local(Lower *l, const char *name, CType *type);
Value lower_variable(Lower *l, const char *name, CType *type, IrNode *first_or_null);

IrNode *lower_read(Lower *l, Value value); /* an array gives its address */
IrNode *lower_read_as(Lower *l, Value value, IrScalar scalar);
IrNode *lower_truth(Lower *l, Value value);
IrNode *lower_address(Lower *l, Value value);
Value lower_convert(Lower *l, Value value, CType *type);
void lower_assign(Lower *l, Value place, Value value);

/* ---- memory.c ---- */

IrNode *lower_size_bytes(Lower *l, CType *type);

/* pointer + index, for a pointer to `element`. */
IrNode *lower_advance(Lower *l, IrNode *pointer, IrNode *index, CType *element);
Value lower_part(Lower *l, Value whole, CType *type, int64_t offset_bytes);
Value lower_element(Lower *l, Value array, IrNode *index);
Value lower_field(Lower *l, Value record, const Field *field);

IrNode *lower_read_bits(Lower *l, Value bits);
void lower_write_bits(Lower *l, Value bits, IrNode *value);
void lower_copy(Lower *l, Value to, Value from);
void lower_zero(Lower *l, Value place);

/* Opens a sequential loop from 0 to `count` and returns its counter. The caller goes back to its
 * own block when the body is done. */
IrVar *lower_open_loop(Lower *l, const char *name, IrNode *count);

/* ---- expression.c, arithmetic.c, complex.c, half.c ---- */

Value lower_expression(Lower *l, Node *node);
void lower_effect(Lower *l, Node *node);
IrNode *lower_scalar(Lower *l, Node *node, IrScalar scalar);
IrNode *lower_condition(Lower *l, Node *node);

/* The address that a C++ reference to the expression holds. */
IrNode *lower_reference(Lower *l, Node *node);

/* `op` is a CXBinaryOperatorKind; the operands have had C's conversions. */
Value lower_arithmetic(Lower *l, int op, Value left, Value right, CType *result);
Value lower_negation(Lower *l, Value operand);

/* The value that `left op= right` stores, and the one that ++ or -- stores. */
Value lower_updated(Lower *l, int op, Value left, Value right);
Value lower_stepped(Lower *l, const Node *increment, Value old);

Value complex_make(Lower *l, CType *type, IrNode *real, IrNode *imaginary);
Value complex_part(Lower *l, Value number, bool imaginary);
Value complex_convert(Lower *l, Value value, CType *type);
Value complex_arithmetic(Lower *l, int op, Value left, Value right, CType *result);

/* ---- total.c: operations that C leaves undefined, but CUDA and OpenCL C define ---- */

IrNode *total_division(Lower *l, IrOp div_or_rem, IrNode *dividend, IrNode *divisor);
IrNode *total_shift(Lower *l, IrOp op, IrNode *bits, IrNode *count);
IrNode *total_conversion(Lower *l, IrType integer, IrNode *number);
/* With the results of CUDA's library. */
IrNode *total_math(Lower *l, const IrMath *math, IrNode **args);

/* ---- vector.c: a scalar operand is broadcast to all lanes ---- */

enum { VECTOR_MOST_LANES = 16 };

Value vector_lane(Lower *l, Value vector, int lane);
Value vector_make(Lower *l, CType *type, const Value *lanes);
Value vector_expression(Lower *l, Node *node);
Value vector_convert(Lower *l, Value value, CType *type);
void vector_assign(Lower *l, Value place, Value value);
Value vector_arithmetic(Lower *l, int op, Value left, Value right, CType *result);
Value vector_unary(Lower *l, int op, Value operand, CType *result);

/* `then` in the lanes where the mask is negative, and else `otherwise`. */
Value vector_select(Lower *l, Value mask, Value then, Value otherwise);

/* The same bytes as a value of another type. */
Value lower_reinterpret(Lower *l, Value value, CType *type);

/* ---- half.c ---- */

Value half_widened(Lower *l, Value value); /* to a float, if it is a _Float16 */
Value half_convert(Lower *l, Value value, CType *type);

/* ---- statement.c, jumps.c ---- */

void lower_statement(Lower *l, Node *node);
IrNode *lower_body(Lower *l, Node *statement); /* into a block of its own */
void lower_statements(Lower *l, Nodes statements);
void lower_switch(Lower *l, Node *node);
void lower_goto(Lower *l, const Node *node);

/* Lowers a loop's body, in a block that `continue` exits. */
void lower_iteration(Lower *l, Node *body);

/* Binds the counts of a variably modified type to the kids of `node` from the second on. */
void lower_lengths(Lower *l, CType *type, const Node *node);

/* ---- initialiser.c, symbol.c ---- */

void lower_initialise(Lower *l, Value place, Node *initialiser);
unsigned char *lower_image(Lower *l, CType *type, Node *plain_data);

/* Whether it is a const pointer, or a table of them, that device code can build for itself. */
bool lower_points_at_constants(Lower *l, Decl *variable);

Value lower_name(Lower *l, Node *name);
Value lower_string(Lower *l, const Node *string);
const char *lower_symbol_name(Lower *l, const Decl *variable);

/* Defines a host array that holds the variable's initial value, and returns the array's name. */
const char *lower_define_static(Lower *l, const DeviceStatic *variable, Text *host_code);

/* ---- function.c, builtin.c, library.c, class.c, lambda.c ---- */

Value lower_call(Lower *l, Node *call);

/* Calls a function whose arguments are the kids of `call` from `first` on. */
Value lower_invoke(Lower *l, Decl *callee, IrNode *self_or_null, const Node *call, int first);
Value lower_invoke_with(Lower *l, Decl *callee, const Value *args);
void lower_return(Lower *l, Node *node);
Function *lower_function(Lower *l, Decl *decl);

/* The body of `func` is lowered between lower_begin_function() and lower_end_function(). Its
 * parameters are variables that may be assigned. */
void lower_begin_function(Lower *l, IrFunc *func, Frame *frame);
Value lower_parameter(Lower *l, const char *name, CType *type);
void lower_end_function(Lower *l);

/* Lowers all functions that have been called so far. */
void lower_pending_functions(Lower *l);

typedef LIST(Function *) Functions;
Functions lower_reached_functions(Lower *l, IrFunc *from);

bool lower_builtin(Lower *l, Node *call, Value *result);
bool builtin_is_std_extreme(const Node *node); /* std::min or std::max of two numbers */
bool lower_atomic_builtin(Lower *l, Node *call, const char *name, Value *result);

/* Replaces what is at `address` by `updated`, which is written in terms of `old`. */
void lower_atomic(Lower *l, IrNode *address, IrVar *old, IrNode *updated, bool ordered);

/* C source to be parsed with the user's: the parts of the C library that are not operations. */
const char *library_source(Arena *arena, bool is_cxx);
void library_add(Lower *l, CXCursor top_level);
Decl *library_function(Lower *l, const char *name);

/* The library's function whose parameters have exactly the types of these values, or NULL. */
Decl *library_overload(Lower *l, const char *name, const Value *args, int count);

void class_construct(Lower *l, Value place, Node *construction);
void class_construct_default(Lower *l, Value place);
/* With its default initialiser. */
void class_construct_field(Lower *l, Value object, const Field *field);
void class_initialise_field(Lower *l, Value object, const Field *field, Node *value);
void class_copy(Lower *l, Value to, Value from, bool assigns);
bool class_is_plain(const Lower *l, CType *type); /* it needs no constructor */
CType *class_of(Lower *l, const Decl *method);
void class_run_member_inits(Lower *l, Decl *constructor);
void class_check_local(Lower *l, CType *type);
/* Fails if the conversion would change the address. */
void class_check_base(Lower *l, CType *from, CType *to);
Value class_initialiser_list(Lower *l, CType *type, Value array);
Value class_lambda(Lower *l, Node *lambda);
bool class_captured(Lower *l, const Decl *variable, Value *value);
IrNode *class_this(Lower *l, const Node *node);

/* ---- sharing.c ---- */

/* Puts each variable whose address was taken in memory. */
void sharing_move_to_memory(Lower *l, IrNode *tree);

/* Makes a function's concurrent loops obey the IR's rule that variables are never shared. Each
 * variable that such a loop sets becomes private to an iteration, or moves to memory. */
void sharing_settle(Lower *l, IrNode *body);

/* Gives each iteration of `loop` its own copy of whatever `region` declares outside the loop and
 * the loop changes. Fails if that could change what the code computes. */
bool sharing_privatise(Lower *l, IrNode *region, IrNode *loop);

/* Whether the variable can no longer be the reduction variable of a loop with this body. */
bool sharing_is_shared(Lower *l, IrNode *body, const IrVar *var);

/* Whether the statement may read the value that the variable had before it. */
bool sharing_is_read_first(IrNode *statement, const IrVar *var);

void lower_prepend(Lower *l, IrNode *block, IrNode *statement);

#endif
