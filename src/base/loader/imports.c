/* Rewrites those slots of a library's global offset table that the dynamic linker has bound to a
 * definition in the program. The simpler ways do not work. RTLD_DEEPBIND would also cut the library
 * off from the program's own malloc. Symbol versions do not help, since a definition without a
 * version satisfies a reference with any. */
#include "base/loader/imports.h"

#include "base/arena.h"
#include "base/loader/objects.h"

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

/* An object's DT_GNU_HASH table. */
typedef struct Exports {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    uintptr_t filter[]; /* then the buckets, and then the hashes in their chains */
} Exports;

typedef struct Protection {
    Arena *arena;
    /* The dlopen handle in which the intended definitions are looked up. */
    void *scope;
    LIST(Object) libraries; /* that handle's library, and those that it needs */
    /* The hash tables of all other objects, which might define the same names. */
    LIST(const Exports *) other_exports;
    bool lacks_exports; /* of some object, which may then define any name */
} Protection;

static atomic_bool program_shadows_names;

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

static const void *interposer_for(Arena *arena, const char *name)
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
        object_at(interposer_for(arena, name), &object) && object_holds(&object, function);
    arena_free(arena);
    return is_stand_in;
}

/* Replaces dlopen in protected libraries, since the OpenCL loader opens its drivers itself, and
 * they open further libraries. */
static void *open_protected(const char *name, int flags)
{
    void *library = dlopen(name, flags);
    if (library && name) imports_protect(library);
    return library;
}

static const uint32_t *buckets_of(const Exports *table)
{
    return (const void *)(table->filter + table->filter_words);
}

/* The lowest bit of a hash marks the end of its chain. */
static const uint32_t *chain_from(const Exports *table, uint32_t symbol)
{
    return buckets_of(table) + table->bucket_count + (symbol - table->first_symbol);
}

static size_t size_of_exports(const Exports *table)
{
    const uint32_t *buckets = buckets_of(table), *end = buckets + table->bucket_count;
    uint32_t last = table->bucket_count;
    while (last && !buckets[last - 1]) last--;
    if (last)
        for (end = chain_from(table, buckets[last - 1]); !(*end++ & 1);) continue;
    return (size_t)((const char *)end - (const char *)table);
}

/* A quick filter on the hash tables: false if no other object defines the name. isl alone calls
 * thousands of functions, and asking dlsym about each would take 2 ms. */
static bool others_may_define(const Protection *p, const char *name)
{
    if (p->lacks_exports) return true;
    uint32_t hash = 5381;
    for (; *name; name++) hash = hash * 33 + (unsigned char)*name;
    LIST_FOR (each, p->other_exports) {
        const Exports *table = *each;
        uint32_t first = buckets_of(table)[hash % table->bucket_count];
        for (const uint32_t *at = first ? chain_from(table, first) : NULL; at; at++) {
            if ((*at | 1) == (hash | 1)) return true;
            if (*at & 1) break;
        }
    }
    return false;
}

/* The function that the library should call by this name, or NULL if the dynamic linker's choice is
 * right. Names that start with an underscore are skipped: C reserves them, and mangled C++ names
 * have one. */
static const void *intended_function(const Protection *p, const char *name)
{
    if (*name == '_' || !others_may_define(p, name)) return NULL;
    const void *chosen = dlsym(RTLD_DEFAULT, name);
    const void *linked = chosen ? dlsym(p->scope, name) : NULL;
    if (!linked || linked == chosen || is_allocator(name)) return NULL;
    const void *interposer = interposer_for(p->arena, name);
    if (interposer == chosen) return NULL;
    program_shadows_names = true;
    return interposer ? interposer : linked;
}

/* The same for a variable. A copy relocation may put the only copy of a library's variable in the
 * program, so an address there proves nothing. The right address is known only where the variable
 * also has a reserved name, as `environ` has. */
static const void *intended_variable(const char *name)
{
    const void *intended = strcmp(name, "environ") == 0 ? dlsym(RTLD_DEFAULT, "__environ") : NULL;
    return intended && intended != dlsym(RTLD_DEFAULT, name) ? intended : NULL;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static void write_slot(const Object *object, uintptr_t offset, const void *address)
{
    const ElfW(Phdr) *relro = object_segment(object, PT_GNU_RELRO);
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = offset & -page_bytes;
    bool is_read_only = relro && offset >= (relro->p_vaddr & -page_bytes) &&
                        offset < ((relro->p_vaddr + relro->p_memsz) & -page_bytes);
    int (*protect)(void *, size_t, int);
    *(const void **)&protect = object_definition(LIBC_SO, "mprotect");
    void *start = (void *)(object->dlpi_addr + page);

    /* Two threads may have opened the same library, and one must not protect a page that the other
     * is about to write. This spins, since calls to other libraries may not be safe yet. */
    static atomic_flag is_writing = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_writing)) continue;
    if (!is_read_only || protect(start, page_bytes, PROT_READ | PROT_WRITE) == 0) {
        *(const void **)(object->dlpi_addr + offset) = address;
        if (is_read_only) protect(start, page_bytes, PROT_READ);
    }
    atomic_flag_clear(&is_writing);
}
// NOLINTEND(performance-no-int-to-ptr)

/* Corrects the slots of one relocation table. Rel and Rela entries start with the same members, so
 * both are read as Rel. Slots in the library's writable data are left alone, since the library may
 * have changed them. */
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
        const char *name = names + symbol->st_name;
        const void *intended = !is_constant         ? NULL
                               : type == STT_OBJECT ? intended_variable(name)
                               : type == STT_FUNC || type == STT_GNU_IFUNC
                                   ? intended_function(p, name)
                                   : NULL;
        if (!intended && is_constant && program_shadows_names && !strcmp(name, "dlopen") &&
            !object_holds(object, (const void *)open_protected))
            intended = (const void *)open_protected;
        if (intended) write_slot(object, row->r_offset, intended);
    }
}

static bool is_c_library(const Object *object)
{
    const char *names = object_table(object, DT_STRTAB);
    const char *name = names ? names + object_entry(object, DT_SONAME) : "";
    return !strcmp(name, LIBC_SO) || !strcmp(name, LIBM_SO) || !strcmp(name, LD_SO) ||
           object->dlpi_addr == getauxval(AT_SYSINFO_EHDR);
}

static bool is_listed(const Protection *p, const Object *object)
{
    LIST_FOR (known, p->libraries)
        if (known->dlpi_phdr == object->dlpi_phdr) return true;
    return false;
}

static void add_library(Protection *p, void *handle)
{
    Object library;
    if (object_of_handle(handle, &library) && !is_listed(p, &library) && !is_c_library(&library))
        LIST_PUSH(p->arena, p->libraries, library);
}

static void add_needed(Protection *p, Object library)
{
    const char *names = object_table(&library, DT_STRTAB);
    for (const ElfW(Dyn) *d = object_dynamic_section(&library); d->d_tag; d++) {
        void *handle =
            d->d_tag == DT_NEEDED ? dlopen(names + d->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!handle) continue;
        add_library(p, handle);
        dlclose(handle); /* it stays loaded for the library that needs it */
    }
}

/* The hashes are copied, since another thread may unload the object. */
typedef struct Copying {
    Protection *protection;
    const Exports *table;
} Copying;

static bool copy_exports(void *context, Error *err)
{
    const Copying *c = context;
    Arena *arena = c->protection->arena;
    LIST_PUSH(arena, c->protection->other_exports,
              arena_copy(arena, c->table, size_of_exports(c->table)));
    return true;
}

/* This runs under the dynamic loader's lock, so running out of memory must not jump past it. */
static int add_other_exports(Object *object, size_t size_bytes, void *context)
{
    Protection *p = context;
    if (is_listed(p, object) || is_c_library(object)) return 0;
    Copying copying = {p, object_table(object, DT_GNU_HASH)};
    p->lacks_exports = !copying.table || !arena_attempt(copy_exports, &copying, &(Error){0});
    return p->lacks_exports;
}

static void protect_library(const Protection *p, const Object *library)
{
    bool has_addends = object_entry(library, DT_PLTREL) == DT_RELA;
    protect_slots(p, library, DT_JMPREL, DT_PLTRELSZ,
                  has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel)));
    protect_slots(p, library, DT_RELA, DT_RELASZ, sizeof(ElfW(Rela)));
    protect_slots(p, library, DT_REL, DT_RELSZ, sizeof(ElfW(Rel)));
}

void imports_protect(void *library)
{
    Protection p = {arena_new(), library};
    add_library(&p, library);
    for (int i = 0; i < p.libraries.count; i++) add_needed(&p, p.libraries.at[i]);
    dl_iterate_phdr(add_other_exports, &p);
    LIST_FOR (each, p.libraries) protect_library(&p, each);
    arena_free(p.arena);
    dlerror(); /* clears our failed lookups, which the program must not see */
}
