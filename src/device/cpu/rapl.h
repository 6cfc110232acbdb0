/* The energy counters of the processor's packages, as Linux shows them. Most systems let only root
 * read them, and virtual machines have none. */
#ifndef TROIKA_DEVICE_CPU_RAPL_H
#define TROIKA_DEVICE_CPU_RAPL_H

#include "base/arena.h"
#include "base/error.h"

#define RAPL_FOLDER "/sys/class/powercap"

typedef struct Rapl Rapl;

Rapl *rapl_open(Arena *arena, const char *folder);

/* The energy used since rapl_open. Returns false if there is no counter to read. The counters wrap
 * after some minutes, so the result is right only if this is called more often than that. */
bool rapl_joules(Rapl *rapl, double *joules);

#endif
