/* Seeded random integer expressions over a few variables, for testing analyses by brute force. */
#ifndef TROIKA_TESTS_RANDOM_EXPR_H
#define TROIKA_TESTS_RANDOM_EXPR_H

#include "ir/build.h"
#include "opt/analysis/polynomial.h"
#include "unit.h"

enum { EXPR_VARS = 3 };

/* Variables that each take a few consecutive values, and the value that each has at present. */
typedef struct Inputs {
    IrBuilder b;
    uint64_t seed;
    IrVar *vars[EXPR_VARS];
    Range ranges[EXPR_VARS];
    int64_t values[EXPR_VARS];
} Inputs;

/* A number from `least` to `most`, both included. */
int64_t random_between(uint64_t *seed, int64_t least, int64_t most);

/* Variables of any integer types, whose values lie near 0 or near the limits of their types. The
 * analyses are told the ranges of most of them, but not of all. */
Inputs inputs_of_any_type(uint64_t seed);

/* i64 variables with small values, whose ranges the analyses are told. */
Inputs inputs_small(uint64_t seed);

/* Steps to the next combination of values. After the last it returns to the first, and is false. */
bool inputs_next(Inputs *in);

IrType random_integer_type(Inputs *in);

/* An expression of the given type, with operators drawn from `ops`. */
IrNode *random_expr(Inputs *in, IrType type, int depth, const IrOp *ops, int op_count);

/* Evaluates as the interpreter does. False for a division by zero or one that overflows. */
bool expr_value(const Inputs *in, const IrNode *expr, int64_t *value);

/* The same for a polynomial, in arithmetic modulo 2^64. */
bool poly_value(const Inputs *in, Poly p, int64_t *value);

/* The expression and the variables' values, for the message of a failure. */
const char *describe_case(Inputs *in, const IrNode *expr);

#endif
