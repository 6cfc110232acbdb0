/* One thread links a region while a library's constructor, on another, waits for the compiler. This
 * is a program of its own, since one that calls dlopen has no launches delayed. */
#include "gate.h"

#include <dlfcn.h>

static void *load_library(void *unused)
{
    const char *path = getenv("PLUGIN");
    EXPECT(dlopen(path, RTLD_NOW));
    return NULL;
}

#pragma omp declare target
int successor(int x); /* in another file, so that linking it asks the dynamic loader */
#pragma omp end declare target

static void *link_a_region(void *unused)
{
    int x = 1;
#pragma omp target map(tofrom : x)
    x = successor(x);
    EXPECT(x == 2);
    return NULL;
}

int main(void)
{
    one_behind_another(load_library, link_a_region);
}
