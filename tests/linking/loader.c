/* usage: loader local|global|reload|threads LIBRARY LIBRARY */
#include "../openmp/expect.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static atomic_int is_done;

/* The loader's lock is not fair, so without a pause no other thread might ever get it. */
static void *load_and_unload(void *path)
{
    for (; !is_done; usleep(50)) dlclose(load(path, RTLD_LOCAL));
    return NULL;
}

/* Each round's first launches load code, while another thread is mostly in the loader. */
static void threads(char **paths)
{
    pthread_t other;
    pthread_create(&other, NULL, load_and_unload, paths[1]);
    for (int round = 0; round < 10; round++) {
        void *library = load(paths[0], RTLD_LOCAL);
        EXPECT(run(library), 1);
        dlclose(library);
    }
    is_done = 1;
    pthread_join(other, NULL);
    EXPECT(run(load(paths[1], RTLD_LOCAL)), 1);
}

static int (*run_second)(int *);

static void *launch_second(void *unused)
{
    EXPECT(run_second(&mine), 1);
    return NULL;
}

/* The library that goes has kernels and variables on the device. */
static void unload_used(char **paths)
{
    for (int round = 0; round < 10; round++) {
        void *first = load(paths[0], RTLD_LOCAL), *second = load(paths[1], RTLD_LOCAL);
        EXPECT(run(first), 1);
        *(void **)&run_second = dlsym(second, "run");
        pthread_t other;
        pthread_create(&other, NULL, launch_second, NULL);
        usleep(200 * round);
        dlclose(first);
        pthread_join(other, NULL);
        dlclose(second);
    }
}

int main(int count, char **words)
{
    load("libgomp.so.1", RTLD_LOCAL); /* which cannot be unloaded */
    if (!strcmp(words[1], "reload")) return reload(words + 2), failures;
    if (!strcmp(words[1], "threads")) return unload_used(words + 2), threads(words + 2), failures;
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
