/* Stands in for one clock function within a program or library that `troika cc` links, and waits
 * for the regions that are still running before it reads the clock. src/api/openmp/clocks.h has
 * the rules.
 *
 * This file is built once for each clock, whose symbol is CLOCK, and the objects go into an
 * archive. So the linker takes only those that are used, and none whose name the program has for
 * its own. */
#include <dlfcn.h>

/* One type serves for all clocks. Each takes at most two word-sized arguments, and passing on the
 * registers of arguments that it lacks does no harm. */
typedef RESULT Clock(long first, long second);

static Clock *real;
static void (*await)(void);

/* Refers to another symbol of the library that has the real clock, so that the linker keeps that
 * library among those that the program loads. */
#ifdef NEIGHBOUR
extern char neighbour __asm__(NEIGHBOUR);
__attribute__((used)) static char *const keeps_library = &neighbour;
#endif

/* This runs as a constructor, since the first to ask the time may be a signal handler, where dlsym
 * is unsafe. troika_await may be missing: a program without regions does not load libtroika. */
__attribute__((constructor)) static void look_up(void)
{
    *(void **)&await = dlsym(RTLD_DEFAULT, "troika_await");
    *(void **)&real = dlsym(RTLD_DEFAULT, CLOCK);
    dlerror();
}

__attribute__((weak, visibility("hidden"))) Clock hook __asm__(CLOCK);

RESULT hook(long first, long second)
{
    if (!real) look_up();
    if (await) await();
    return real(first, second);
}
