/* What is meant to stand in for the C library does so for troika too: as a library for LD_PRELOAD,
 * and with ALLOCATOR as a part of the program. Each says that it was called. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#ifdef ALLOCATOR
void *__libc_calloc(size_t count, size_t size_bytes);

void *calloc(size_t count, size_t size_bytes)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller))
        fprintf(stderr, "calloc for %s\n", caller.dli_fname);
    return __libc_calloc(count, size_bytes);
}
#else
int mkdir(const char *path, unsigned mode)
{
    fprintf(stderr, "mkdir of %s\n", path);
    return ((int (*)(const char *, unsigned))dlsym(RTLD_NEXT, "mkdir"))(path, mode);
}
#endif
