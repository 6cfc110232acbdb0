/* What the shared printer and the dialects know of each other.
 *
 * Generated code uses the IR's own names for types, and all pointers are `char *`. A dialect's
 * prelude defines those names; BITCAST(To, From, x), BARRIER(), FENCE() and TRAP(message);
 * ATOMIC_READ(T, p) and ATOMIC_SWAP_IF(T, p, old, new), which updates `old` when it fails; and
 * troika_NAME for the math functions that libm lacks. Where the device has exchanges, it also
 * defines SUBGROUP_BARRIER, _VOTE, _MATCH and _SHUFFLE, which take the IR's operands. */
#ifndef TROIKA_EMIT_PRINTER_H
#define TROIKA_EMIT_PRINTER_H

#include "base/text.h"
#include "emit/emit.h"

typedef struct Printer {
    Arena *arena;
    const IrModule *module;
    const Dialect *dialect;
    const IrLimits *limits;
    const IrFunc *func;
    Place place; /* of the node at hand */
    Text out;
    Text helpers;       /* definitions that are made on first use, and go before the code */
    Strings defined;    /* their names */
    const char **names; /* by id */
    int name_count;
    Error *err;
    const IrNode *open_array; /* of the kernel at hand */
    bool in_group;            /* printing the arrays that a group shares */
    bool has_failed;
} Printer;

struct Dialect {
    const char *device; /* for messages */
    const char *prelude;
    const char *spaces[IR_SPACE_COUNT]; /* before a pointer's type; NULL for nothing */
    const char *restrict_word, *function_prefix, *table_prefix;
    const char *math_suffixes[3]; /* after libm's name, for f32, f64, long double */
    bool declares_math;           /* libm's functions need prototypes */
    bool checks_divisors;         /* by NONZERO(x, message): a compiler may assume that none is 0 */
    bool has_long_double, has_variable_arrays;
    bool takes_alignments;   /* by __builtin_assume_aligned, to make wide accesses */
    bool has_sincos;         /* which costs less than a sine and a cosine */
    bool takes_unroll_hints; /* a private array stays in registers only if its loops are unrolled */
    const char *widen;       /* a function from i32 to i64, in place of the cast; or NULL */
    const char *keeps_order; /* an expression that keeps its loop from being vectorised, or NULL */

    /* Once one parameter is `restrict`, NVIDIA's compilers take any that is only read for constant,
     * and so miss what is stored there through another. */
    bool spreads_restrict;

    /* A print may go to a log instead: by LOG(position, arguments) if LOGGING holds, with STRING
     * around the arguments for %s. */
    bool logs_prints;

    /* Prints a kernel, with print_parameters and print_statements. */
    void (*kernel)(Printer *p, const IrFunc *kernel, const char *name);

    /* What goes before an array's declaration. */
    const char *(*array_prefix)(const Printer *p, const IrVar *array, int64_t size_bytes);

    /* The function that applies the operator atomically and returns the old value, or NULL. IR_SET
     * asks for an exchange. */
    const char *(*native_atomic)(IrOp op, IrScalar scalar);

    /* Prints a loop as one instruction and returns true, if it can; may be NULL. */
    bool (*instruction_for)(Printer *p, const IrNode *loop);

    /* For dialects with vectors: prints any node that makes or takes one, a store too. */
    void (*vector)(Printer *p, const IrNode *node);
    const char *(*vector_type)(Printer *p, IrType type);
};

void print(Printer *p, const char *format, ...) __attribute__((format(printf, 2, 3)));
void print_refuse(Printer *p, Place place, const char *what, const char *advice);

/* Whether this is the first time that the helper is asked for, so that it must be defined. */
bool print_needs(Printer *p, const char *helper);

const char *print_name(Printer *p, const IrVar *var);
const char *print_type(Printer *p, IrType type);
const char *print_math_name(Printer *p, const IrNode *call);
const char *print_operator(IrOp op);

/* ATOMIC_ADD and its kin, which take (T, p, x), for native_atomic; NULL for other operators. */
const char *print_atomic_macro(IrOp op);

void print_expr(Printer *p, const IrNode *expr);
void print_operand(Printer *p, const IrNode *expr); /* in parentheses if it needs them */

/* The message with which to stop if this node's second operand is 0, as a literal; or NULL if it is
 * no divisor that needs the test. */
const char *print_divisor_fault(Printer *p, const IrNode *node);
void print_arguments(Printer *p, const IrNode *node, int first);

/* The element of this type that a load, a store or an atomic reaches. */
void print_element(Printer *p, IrType type, const IrNode *access);
void print_statements(Printer *p, const IrNode *block);
void print_parameters(Printer *p, const IrFunc *func);

/* For lockstep dialects: a kernel's body, given the expressions for its group's and item's number.
 */
void print_lockstep_body(Printer *p, const IrFunc *kernel, const char *group, const char *item);
const IrNode *print_item_loop(const IrFunc *kernel);

bool print_cuda_matrix_loop(Printer *p, const IrNode *loop);
void print_gnu_vector(Printer *p, const IrNode *node);
const char *print_gnu_vector_type(Printer *p, IrType type);

#endif
