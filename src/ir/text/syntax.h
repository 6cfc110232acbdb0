/* The words and spellings of the text form, which the printer and the parser share. */
#ifndef TROIKA_IR_TEXT_SYNTAX_H
#define TROIKA_IR_TEXT_SYNTAX_H

#include "ir/ir.h"

/* C's levels of precedence. Higher ones bind tighter. */
enum {
    SYNTAX_LOOSEST,
    SYNTAX_EITHER,
    SYNTAX_BOTH,
    SYNTAX_OR,
    SYNTAX_XOR,
    SYNTAX_AND,
    SYNTAX_EQUALITY,
    SYNTAX_ORDER,
    SYNTAX_SHIFT,
    SYNTAX_SUM,
    SYNTAX_PRODUCT,
    SYNTAX_PREFIX,
    SYNTAX_POSTFIX
};

typedef struct SyntaxInfix {
    const char *spelling;
    IrOp op; /* IR_SELECT for && and || */
    int precedence;
    bool swapped; /* a > b is b < a */
} SyntaxInfix;

extern const SyntaxInfix syntax_infixes[]; /* ended by a NULL spelling */
extern const char *const syntax_roles[IR_ROLE_COUNT];
extern const char *const syntax_combines[IR_COMBINE_COUNT];

/* The length of the name that `text` starts with: letters, digits, `_` and single inner dots. */
size_t syntax_name_length(const char *text);
bool syntax_is_reserved(const char *name);
bool syntax_read_type(const char *text, IrType *type);

/* These print and read a constant exactly, in any locale. Reading fails unless the value fits the
 * type. */
const char *syntax_print_value(Arena *arena, IrScalar scalar, IrValue value);
bool syntax_read_value(const char *text, IrScalar scalar, IrValue *value);

/* The type of a constant when nothing says otherwise: i64 or f64. */
IrType syntax_default_type(const char *constant);

#endif
