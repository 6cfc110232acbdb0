/* The interface between the shared printer and the dialects.
 *
 * Generated code uses the IR's own names for types, and all pointers are `char *`. A dialect's
 * prelude defines:
 *   - those names of types;
 *   - BITCAST(To, From, x), BARRIER(), FENCE() and TRAP(message);
 *   - ATOMIC_READ(T, p), and ATOMIC_SWAP_IF(T, p, old, new), which updates `old` when it fails;
 *   - troika_NAME for each math function that libm lacks;
 *   - SUBGROUP_BARRIER, _VOTE, _MATCH and _SHUFFLE with the IR's operands, if the device has them.
 */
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
    Place place; /* of the node that is being printed */
    Text out;
    Text helpers;       /* definitions that are made on first use, and go before the code */
    Strings defined;    /* their names */
    const char **names; /* by id */
    int name_count;
    Error *err;
    const IrNode *open_array; /* of the kernel that is being printed, or NULL */
    bool in_group;            /* the arrays that a group shares are being printed */
    bool has_failed;
} Printer;

struct Dialect {
    const char *device; /* for messages */
    const char *prelude;
    const char *spaces[IR_SPACE_COUNT]; /* before a pointer's type; NULL for nothing */
    const char *restrict_word, *function_prefix, *table_prefix;
    const char *math_suffixes[3]; /* after libm's name, for f32, f64, long double */
    bool declares_math;           /* libm's functions need prototypes */

    /* Divisors are wrapped in NONZERO(x, message), since the compiler may assume that none is 0. */
    bool checks_divisors;
    bool has_long_double, has_variable_arrays;
    bool takes_alignments;   /* __builtin_assume_aligned lets it make wide accesses */
    bool has_sincos;         /* one call costs less than a sine and a cosine */
    bool takes_unroll_hints; /* a private array stays in registers only if its loops are unrolled */
    const char *widen;       /* a function from i32 to i64, in place of the cast; or NULL */
    const char *vectorisation_blocker; /* an expression that keeps its loop from being vectorised,
                                          or NULL */

    /* Once any parameter is `restrict`, NVIDIA's compilers treat the memory of every parameter that
     * is only read as constant. They then miss what is stored there through another parameter. */
    bool misapplies_restrict;

    /* If LOGGING is true at run time, a print calls LOG(position, arguments) instead of printf. The
     * arguments for %s are wrapped in STRING. */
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

    /* For dialects with vectors: prints any node whose result or operand is a vector, stores
     * included. */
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

/* For native_atomic: the name of a macro such as ATOMIC_ADD, which takes (T, p, x); or NULL if the
 * operator has none. */
const char *print_atomic_macro(IrOp op);

void print_expr(Printer *p, const IrNode *expr);
void print_operand(Printer *p, const IrNode *expr); /* in parentheses if it needs them */

/* For an integer division whose divisor may be 0, the trap's message as a string literal. NULL for
 * any node that needs no test. */
const char *print_divisor_fault(Printer *p, const IrNode *node);
void print_arguments(Printer *p, const IrNode *node, int first);

/* Prints the lvalue of this type that a load, a store or an atomic accesses. */
void print_element(Printer *p, IrType type, const IrNode *access);
void print_statements(Printer *p, const IrNode *block);
void print_parameters(Printer *p, const IrFunc *func);

/* For lockstep dialects: prints a kernel's body. `group` and `item` are the dialect's expressions
 * for the two ids. */
void print_lockstep_body(Printer *p, const IrFunc *kernel, const char *group, const char *item);
const IrNode *print_item_loop(const IrFunc *kernel);

bool print_cuda_matrix_loop(Printer *p, const IrNode *loop);
void print_gnu_vector(Printer *p, const IrNode *node);
const char *print_gnu_vector_type(Printer *p, IrType type);

#endif
