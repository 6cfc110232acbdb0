/* The parsers that troika has of its own. Each must take or refuse any text, and aborts here if
 * what it took does not hold together. */
#ifndef TROIKA_TESTS_FUZZ_TARGETS_H
#define TROIKA_TESTS_FUZZ_TARGETS_H

#include "base/arena.h"
#include "base/error.h"

/* The target is named like the folder of its inputs. Returns whether the input was taken. */
bool fuzz_try(const char *target, const void *bytes, size_t size_bytes);

bool fuzz_try_clauses(Arena *arena, const char *text, Error *err);

#endif
