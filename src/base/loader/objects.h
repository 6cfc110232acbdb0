/* The ELF objects that the dynamic linker has loaded: the program and its shared libraries. */
#ifndef TROIKA_BASE_LOADER_OBJECTS_H
#define TROIKA_BASE_LOADER_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* It holds for as long as the object is loaded. The program's name is empty. */
typedef struct dl_phdr_info Object;

bool object_at(const void *address, Object *out);
bool object_of_handle(void *handle, Object *out);
bool object_holds(const Object *object, const void *address);

/* The first segment of that type, or NULL. */
const ElfW(Phdr) * object_segment(const Object *object, unsigned type);

const ElfW(Dyn) * object_dynamic_section(const Object *object); /* NULL if it has none */

/* From the dynamic section: a number, and an address. They are 0 if it lacks the tag. */
uintptr_t object_entry(const Object *object, long tag);
const void *object_table(const Object *object, long tag);

/* The object's own definition of an exported name, or NULL. */
const void *object_definition(const char *object_name, const char *symbol);

/* A program that is not position-independent gives a library's function the address of a stub of
 * its own. Returns the function that such a stub leads to, and any other address as it is. */
const void *object_behind_stub(const void *function);

/* Makes it stay until the process ends. */
void object_keep_loaded(const Object *object);

#endif
