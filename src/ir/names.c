/* Open addressing, never more than half full. */
#include "ir/names.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

typedef struct IrNameEntry {
    const char *name;
    void *value;
} IrNameEntry;

static IrNameEntry *probe(const IrNames *names, const char *name)
{
    size_t at = XXH64(name, strlen(name), 0);
    for (;; at++) {
        IrNameEntry *entry = &names->entries[at & (names->capacity - 1)];
        if (!entry->name || strcmp(entry->name, name) == 0) return entry;
    }
}

static void grow(IrNames *names)
{
    IrNames old = *names;
    names->capacity = old.capacity ? 2 * old.capacity : 32;
    names->entries = NEW_ARRAY(names->arena, IrNameEntry, names->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].name) *probe(names, old.entries[i].name) = old.entries[i];
}

void *ir_name_find(const IrNames *names, const char *name)
{
    return names->capacity ? probe(names, name)->value : NULL;
}

void **ir_name_slot(IrNames *names, const char *name)
{
    if (2 * names->count >= names->capacity) grow(names);
    IrNameEntry *entry = probe(names, name);
    if (!entry->name) {
        entry->name = name;
        names->count++;
    }
    return &entry->value;
}
