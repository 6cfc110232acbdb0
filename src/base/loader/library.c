/* Opens a library with dlopen, and fills a table of function pointers with dlsym. */
#include "base/loader/library.h"

#include "base/loader/imports.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

void *library_open(const char *const *names, const LibrarySymbol *symbols, void *table, Error *err)
{
    void *library = NULL;
    for (int i = 0; names[i] && !library; i++) {
        library = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
        if (!library && i == 0) error_set(err, "%s", dlerror());
    }
    if (library) imports_protect(library);
    for (; library && symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function) {
            error_set(err, "%s", dlerror());
            dlclose(library);
            return NULL;
        }
        memcpy((char *)table + symbols->offset, (const void *)&function, sizeof function);
    }
    return library;
}

const void *library_c_function(const char *name)
{
    void *libm = dlopen(LIBM_SO, RTLD_LAZY); /* libm needs libc, so dlsym searches both */
    const void *function = libm ? dlsym(libm, name) : NULL;
    if (libm) dlclose(libm);
    return function;
}
