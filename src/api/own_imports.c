/* Protects libtroika's own imports (see base/loader/imports.h). This is its first constructor, so
 * it runs before libtroika calls any function whose name the program may have taken. */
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
