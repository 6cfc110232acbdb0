/* Rewrites the slots of the global offset table whose names the program has taken. RTLD_DEEPBIND
 * would also part a library from the program's malloc, and symbol versions do not help, since a
 * definition without one satisfies any. */
#include "base/imports.h"

#include "base/arena.h"
#include "base/objects.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#if __ELF_NATIVE_CLASS == 64
#define SYMBOL_NUMBER ELF64_R_SYM
#else
#define SYMBOL_NUMBER ELF32_R_SYM
#endif

typedef struct Protection {
    Arena *arena;
    void *scope;          /* the handle through which the rightful functions are found */
    LIST(void *) handles; /* of the libraries that it needs */
} Protection;

static atomic_bool program_takes_names;

/* The functions that glibc's manual lets a program replace, under "Replacing malloc". */
static bool is_allocator(const char *name)
{
    static const char *const names[] = {
        "malloc",   "free",           "calloc",  "realloc", "aligned_alloc",     "reallocarray",
        "memalign", "posix_memalign", "pvalloc", "valloc",  "malloc_usable_size"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i])) return true;
    return false;
}

static const void *stand_in_for(Arena *arena, const char *name)
{
    const void *found = dlsym(RTLD_DEFAULT, arena_printf(arena, "__interceptor_%s", name));
    const char *rest = getenv("LD_PRELOAD");
    while (!found && rest && *(rest += strspn(rest, " :"))) {
        size_t length = strcspn(rest, " :");
        found = object_definition(arena_strndup(arena, rest, length), name);
        rest += length;
    }
    return found;
}

bool imports_is_stand_in(const char *name, const void *function)
{
    Arena *arena = arena_new();
    Object object;
    bool is_stand_in =
        object_at(stand_in_for(arena, name), &object) && object_holds(&object, function);
    arena_free(arena);
    return is_stand_in;
}

/* The OpenCL loader opens its drivers itself, and they open more. */
static void *open_protected(const char *name, int flags)
{
    void *library = dlopen(name, flags);
    if (library && name) imports_protect(library);
    return library;
}

/* NULL if the dynamic linker's choice stands. Names with an underscore in front are reserved, and
 * those of C++ have one. */
static const void *rightful_function(const Protection *p, const char *name)
{
    if (*name == '_') return NULL;
    const void *chosen = dlsym(RTLD_DEFAULT, name);
    const void *linked = chosen ? dlsym(p->scope, name) : NULL;
    if (!linked || linked == chosen || is_allocator(name)) return NULL;
    const void *stand_in = stand_in_for(p->arena, name);
    if (stand_in == chosen) return NULL;
    program_takes_names = true;
    return stand_in ? stand_in : linked;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static void write_slot(const Object *object, uintptr_t offset, const void *function)
{
    const ElfW(Phdr) *relro = object_segment(object, PT_GNU_RELRO);
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = offset & -page_bytes;
    bool is_sealed = relro && offset >= (relro->p_vaddr & -page_bytes) &&
                     offset < ((relro->p_vaddr + relro->p_memsz) & -page_bytes);
    int (*protect)(void *, size_t, int);
    *(const void **)&protect = object_definition(LIBC_SO, "mprotect");
    void *start = (void *)(object->dlpi_addr + page);
    if (is_sealed && protect(start, page_bytes, PROT_READ | PROT_WRITE) != 0) return;
    *(const void **)(object->dlpi_addr + offset) = function;
    if (is_sealed) protect(start, page_bytes, PROT_READ);
}
// NOLINTEND(performance-no-int-to-ptr)

/* Both kinds of relocation begin alike. Slots in the library's data are left alone, for it may
 * have set them since. */
static void protect_slots(const Protection *p, const Object *object, long table, long size,
                          size_t row_bytes)
{
    const char *rows = object_table(object, table), *names = object_table(object, DT_STRTAB);
    const ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
    const ElfW(Phdr) *relro = object_segment(object, PT_GNU_RELRO);
    size_t size_bytes = object_entry(object, size);
    for (size_t at = 0; at < size_bytes; at += row_bytes) {
        const ElfW(Rel) *row = (const void *)(rows + at);
        const ElfW(Sym) *symbol = &symbols[SYMBOL_NUMBER(row->r_info)];
        int type = ELF32_ST_TYPE(symbol->st_info);
        bool is_constant =
            table == DT_JMPREL || (relro && row->r_offset - relro->p_vaddr < relro->p_memsz);
        if (!is_constant || (type != STT_FUNC && type != STT_GNU_IFUNC)) continue;
        const char *name = names + symbol->st_name;
        const void *function = rightful_function(p, name);
        if (!function && program_takes_names && !strcmp(name, "dlopen") &&
            !object_holds(object, (const void *)open_protected))
            function = (const void *)open_protected;
        if (function) write_slot(object, row->r_offset, function);
    }
}

static void add_needed(Protection *p, const char *name)
{
    bool is_c_library = !strcmp(name, LIBC_SO) || !strcmp(name, LIBM_SO) || !strcmp(name, LD_SO);
    void *handle = is_c_library ? NULL : dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) return;
    bool is_known = false;
    LIST_FOR (known, p->handles) is_known |= *known == handle;
    if (!is_known) LIST_PUSH(p->arena, p->handles, handle);
    dlclose(handle); /* the library that needs it keeps it */
}

static void protect_object(Protection *p, const Object *object)
{
    bool has_addends = object_entry(object, DT_PLTREL) == DT_RELA;
    protect_slots(p, object, DT_JMPREL, DT_PLTRELSZ,
                  has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel)));
    protect_slots(p, object, DT_RELA, DT_RELASZ, sizeof(ElfW(Rela)));
    protect_slots(p, object, DT_REL, DT_RELSZ, sizeof(ElfW(Rel)));

    const char *names = object_table(object, DT_STRTAB);
    for (const ElfW(Dyn) *d = object_dynamic_section(object); d->d_tag; d++)
        if (d->d_tag == DT_NEEDED) add_needed(p, names + d->d_un.d_val);
}

void imports_protect(void *library)
{
    Protection p = {arena_new(), library};
    LIST_PUSH(p.arena, p.handles, library);
    Object object;
    for (int i = 0; i < p.handles.count; i++)
        if (object_of_handle(p.handles.at[i], &object)) protect_object(&p, &object);
    arena_free(p.arena);
    dlerror(); /* the names that were not found are nothing to the program */
}
