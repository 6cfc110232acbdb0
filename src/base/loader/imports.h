/* Keeps the calls that troika's libraries make from landing in the program. ISO C lets a program
 * name a function or a variable of its own `read`, `y1` or `crc32`, and the dynamic linker then
 * binds every library's use of that name to the program's definition. */
#ifndef TROIKA_BASE_LOADER_IMPORTS_H
#define TROIKA_BASE_LOADER_IMPORTS_H

#include <stdbool.h>

/* Rebinds the imports of an open library, and of the libraries that it needs, to the definitions
 * that they were linked with. Deliberate interposers stay in effect: the program's allocator, a
 * sanitiser, and LD_PRELOAD. */
void imports_protect(void *library);

/* Whether a sanitiser or LD_PRELOAD has put this function in the place of the library's. */
bool imports_is_stand_in(const char *name, const void *function);

#endif
