/* A hash table from names to pointers, in an arena. */
#ifndef TROIKA_IR_NAMES_H
#define TROIKA_IR_NAMES_H

#include "base/arena.h"

/* Start with `IrNames names = {.arena = arena}`. */
typedef struct IrNames {
    Arena *arena;
    struct IrNameEntry *entries;
    size_t count, capacity;
} IrNames;

/* The slot for a name's value. It holds NULL for a new name, until the caller stores a value. The
 * name is borrowed, and the slot may move at the next call. */
void **ir_name_slot(IrNames *names, const char *name);

/* Looks a name up without adding it. Returns NULL if it has no value. */
void *ir_name_find(const IrNames *names, const char *name);

#endif
