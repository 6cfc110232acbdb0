/* libtroika's first act, before it calls anything whose name the program may have for its own. */
#include "base/loader/imports.h"
#include "base/loader/objects.h"

#include <dlfcn.h>

__attribute__((constructor(101))) static void protect_own_imports(void)
{
    Object own;
    if (!object_at((const void *)protect_own_imports, &own)) return;
    void *library = dlopen(own.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (library) imports_protect(library);
}
