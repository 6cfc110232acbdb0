/* The source files that the program has registered: their IR, their globals and their hardware. */
#ifndef TROIKA_API_OPENMP_MODULES_H
#define TROIKA_API_OPENMP_MODULES_H

#include "api/openmp/entry.h"
#include "hls/design.h"

typedef LIST(const TroikaGlobal *) Globals;

/* Maps the globals that the selected data environment still lacks. */
bool modules_place_globals(Queue *home, Error *err);

/* Links one of the module's kernels, or returns NULL. Its last parameters are the `globals`. */
IrModule *modules_link(Arena *arena, const TroikaModule *module, const char *kernel,
                       Globals *globals, Error *err);

/* Whether a kernel that has been linked from the module may run code that differs from the host's.
 */
bool modules_may_use_variants(const TroikaModule *module, const IrModule *linked);

/* Arranges for *slot to be cleared when the module, or one that it is linked with, is unloaded.
 * `forget` is then called with the slot's old value, perhaps after the library has gone. */
void modules_at_unload(const TroikaModule *module, void (*forget)(void *), void **slot);

HlsSources modules_hardware(void);

/* An arena that lasts as long as the process. */
Arena *modules_arena(void);

#endif
