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

#endif
