/* The IR as text: what built programs carry, what tests are written in, and what people read.
 * docs/ir.md describes it. */
#ifndef TROIKA_IR_TEXT_H
#define TROIKA_IR_TEXT_H

#include "ir/ir.h"

/* The first line of every module. */
#define IR_TEXT_HEADER "troika-ir 1\n"

/* Parsing the result gives the same module, except for its places if those are left out. Variables'
 * ids are not printed, so modules that differ only in those print alike. */
const char *ir_print(Arena *arena, const IrModule *module, bool with_places);

/* Prints with places, and with the optimiser's facts that back ends need. */
const char *ir_print_optimised(Arena *arena, const IrModule *module);
const char *ir_print_node(Arena *arena, const IrNode *node);
const char *ir_print_type(Arena *arena, IrType type);

/* Returns a verified module, or NULL. `origin` names the text in messages, and the nodes of a
 * function that is written without places get their own positions in the text. */
IrModule *ir_parse(Arena *arena, const char *origin, const char *text, Error *err);

#endif
