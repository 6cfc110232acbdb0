/* A table from names to whatever they stand for, in an arena. */
#ifndef TROIKA_IR_NAMES_H
#define TROIKA_IR_NAMES_H

#include "base/arena.h"

/* Start with `IrNames names = {.arena = arena}`. */
typedef struct IrNames {
    Arena *arena;
    struct IrNameEntry *entries;
    size_t count, capacity;
} IrNames;

/* Where the name's meaning is kept: NULL for a new name, until the caller stores one. The name is
 * borrowed, and the slot moves at the next call. */
void **ir_name_slot(IrNames *names, const char *name);

/* Adds nothing; NULL if the name has no meaning. */
void *ir_name_find(const IrNames *names, const char *name);

#endif
