/* Shared libraries that are opened at run time, so that troika builds and runs without them. */
#ifndef TROIKA_BASE_LOADER_LIBRARY_H
#define TROIKA_BASE_LOADER_LIBRARY_H

#include "base/error.h"

#include <stddef.h>

/* A function to look up, and the offset of its pointer within the caller's table. */
typedef struct LibrarySymbol {
    const char *name;
    size_t offset;
} LibrarySymbol;

/* Opens the first of `names`, a list ended by NULL, that loads, and fills `table` from `symbols`,
 * which end with a NULL name. Returns the handle for dlclose, or NULL. */
void *library_open(const char *const *names, const LibrarySymbol *symbols, void *table, Error *err);

/* The function of that name in libc or libm themselves, or NULL. */
const void *library_c_function(const char *name);

#endif
