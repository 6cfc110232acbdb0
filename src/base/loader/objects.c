/* Finds loaded objects in the dynamic linker's list, and reads their ELF headers. */
#include "base/loader/objects.h"

#include <dlfcn.h>
#include <stddef.h>

#define SEGMENTS_FOR(p, object)                        \
    for (const ElfW(Phdr) * (p) = (object)->dlpi_phdr; \
         (p) < (object)->dlpi_phdr + (object)->dlpi_phnum; (p)++)

bool object_holds(const Object *object, const void *address)
{
    SEGMENTS_FOR (p, object) {
        uintptr_t offset = (uintptr_t)address - (object->dlpi_addr + p->p_vaddr);
        if (p->p_type == PT_LOAD && offset < p->p_memsz) return true;
    }
    return false;
}

typedef struct Search {
    const void *address;
    Object *found;
} Search;

static int take_if_holding(Object *object, size_t size_bytes, void *context)
{
    const Search *search = context;
    if (!object_holds(object, search->address)) return false;
    *search->found =
        (Object){object->dlpi_addr, object->dlpi_name, object->dlpi_phdr, object->dlpi_phnum};
    return true;
}

bool object_at(const void *address, Object *out)
{
    return dl_iterate_phdr(take_if_holding, &(Search){address, out});
}

static const struct link_map *link_map_of(void *handle)
{
    struct link_map *map;
    return handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0 ? map : NULL;
}

bool object_of_handle(void *handle, Object *out)
{
    const struct link_map *map = link_map_of(handle);
    return map && object_at(map->l_ld, out);
}

const ElfW(Phdr) * object_segment(const Object *object, unsigned type)
{
    SEGMENTS_FOR (p, object) {
        if (p->p_type == type) return p;
    }
    return NULL;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
const ElfW(Dyn) * object_dynamic_section(const Object *object)
{
    const ElfW(Phdr) *dynamic = object_segment(object, PT_DYNAMIC);
    return dynamic ? (const void *)(object->dlpi_addr + dynamic->p_vaddr) : NULL;
}

uintptr_t object_entry(const Object *object, long tag)
{
    for (const ElfW(Dyn) *d = object_dynamic_section(object); d && d->d_tag; d++)
        if (d->d_tag == tag) return d->d_un.d_val;
    return 0;
}

/* The loader relocates these addresses only where the section is writable. */
const void *object_table(const Object *object, long tag)
{
    uintptr_t address = object_entry(object, tag);
    if (address && address < object->dlpi_addr) address += object->dlpi_addr;
    return (const void *)address;
}
// NOLINTEND(performance-no-int-to-ptr)

const void *object_definition(const char *object_name, const char *symbol)
{
    void *handle = dlopen(object_name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) return NULL;
    const void *found = dlsym(handle, symbol);
    Object object;
    bool is_own = found && object_of_handle(handle, &object) && object_holds(&object, found);
    dlclose(handle);
    return is_own ? found : NULL;
}

const void *object_behind_stub(const void *function)
{
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (!dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        symbol->st_shndx != SHN_UNDEF || info.dli_saddr != function)
        return function;
    for (const struct link_map *map = _r_debug.r_map->l_next; map; map = map->l_next) {
        const void *found = object_definition(map->l_name, info.dli_sname);
        if (found) return found;
    }
    return function;
}

void object_keep_loaded(const Object *object)
{
    if (*object->dlpi_name) dlopen(object->dlpi_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
