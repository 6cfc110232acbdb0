/* Keeps the calls of troika's libraries from landing in the program.
 *
 * ISO C lets a program call a function or a variable of its own `read`, `y1` or `crc32`, and the
 * dynamic linker then binds every library's use of that name to it. */
#ifndef TROIKA_BASE_LOADER_IMPORTS_H
#define TROIKA_BASE_LOADER_IMPORTS_H

#include <stdbool.h>

/* Binds the functions that an open library calls, and those that the libraries it needs call, to
 * what it was linked with. What is meant to stand in for them still does: a program's allocator, a
 * sanitiser, and LD_PRELOAD. */
void imports_protect(void *library);

/* Whether a sanitiser or LD_PRELOAD has put this function in the place of the library's. */
bool imports_is_stand_in(const char *name, const void *function);

#endif
