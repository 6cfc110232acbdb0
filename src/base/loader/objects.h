/* The ELF objects that the dynamic linker has loaded: the program and its shared libraries. */
#ifndef TROIKA_BASE_LOADER_OBJECTS_H
#define TROIKA_BASE_LOADER_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Valid for as long as the object is loaded. The program itself has an empty name. */
typedef struct dl_phdr_info Object;

bool object_at(const void *address, Object *out);
bool object_of_handle(void *handle, Object *out);
bool object_holds(const Object *object, const void *address);

/* The first segment of that type, or NULL. */
const ElfW(Phdr) * object_segment(const Object *object, unsigned type);

const ElfW(Dyn) * object_dynamic_section(const Object *object); /* NULL if it has none */

/* The value of a tag in the dynamic section, as a number or as an address. Both give 0 if the tag
 * is absent. */
uintptr_t object_entry(const Object *object, long tag);
const void *object_table(const Object *object, long tag);

/* The object's own definition of an exported name, or NULL. */
const void *object_definition(const char *object_name, const char *symbol);

/* In a program that is not position-independent, the address of a library's function is that of a
 * stub in the program's PLT. Returns the function that such a stub leads to, and any other address
 * unchanged. */
const void *object_behind_stub(const void *function);

/* Keeps the object loaded until the process ends. */
void object_keep_loaded(const Object *object);

#endif
