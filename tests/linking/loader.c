/* usage: loader local|global|reload LIBRARY LIBRARY */
#include "../openmp/expect.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static int mine = 9;

static void *load(const char *path, int scope)
{
    void *library = dlopen(path, RTLD_NOW | scope);
    if (!library) exit(puts(dlerror()));
    return library;
}

static int run(void *library)
{
    return ((int (*)(int *))dlsym(library, "run"))(&mine);
}

static size_t bytes_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* The two take turns at the same addresses. */
static void reload(char **paths)
{
    enum { SETTLED = 10, ROUNDS = 50, MOST_GROWTH_BYTES = 512 << 10 };
    size_t settled_bytes = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (round == SETTLED) settled_bytes = bytes_in_use();
        void *library = load(paths[round % 2], RTLD_LOCAL);
        EXPECT(run(library), 1);
        EXPECT(run(library), 2);
        dlclose(library);
    }
    if (bytes_in_use() > settled_bytes + MOST_GROWTH_BYTES) EXPECT(bytes_in_use(), settled_bytes);
}

int main(int count, char **words)
{
    load("libgomp.so.1", RTLD_LOCAL); /* which cannot be unloaded */
    if (!strcmp(words[1], "reload")) return reload(words + 2), failures;
    int scope = strcmp(words[1], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
    void *first = load(words[2], scope), *second = load(words[3], scope);
    EXPECT(run(first), 1);
    EXPECT(run(second), 1);
    dlclose(second);
    EXPECT(run(first), 2);
    second = load(words[3], scope);
    dlclose(first);
    EXPECT(run(second), 1);
    return failures;
}
