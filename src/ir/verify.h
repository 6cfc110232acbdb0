/* Checks the rules that ir.h states: shapes, types, scopes, and what concurrent loops may do. */
#ifndef TROIKA_IR_VERIFY_H
#define TROIKA_IR_VERIFY_H

#include "ir/ir.h"

/* No verified tree is deeper, so passes may recurse freely. */
enum { IR_MAX_DEPTH = 2000 };

/* For a failure of ir_verify on what troika has made: adds that the fault is not the user's, unless
 * the code is only too deep. Returns false. */
bool ir_blame_maker(const char *maker, Error *err);

/* There are this many dimensions of groups, and of items. */
enum { IR_MAX_DIMENSIONS = 3 };

bool ir_verify(const IrModule *module, Error *err);

/* ---- typecheck.c: the part that looks at one node and the types of its kids ---- */

/* Whether a value can have this type. */
bool ir_is_value_type(IrType type);

/* The rule that the node breaks, or NULL. It must have the right number of kids. */
const char *ir_type_fault(const IrNode *node, const IrFunc *within);

#endif
