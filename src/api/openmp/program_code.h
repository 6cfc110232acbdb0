/* What the program's own machine code can do, judged by the objects that were loaded at its start.
 * Later ones are the devices' drivers, or come through dlopen, which counts as anything. */
#ifndef TROIKA_API_OPENMP_PROGRAM_CODE_H
#define TROIKA_API_OPENMP_PROGRAM_CODE_H

#include <stdbool.h>

typedef struct Culprit {
    const char *object;
    char deed[100]; /* such as "calls time" */
} Culprit;

/* Whether the program can learn the time by a way that has no hook, and if so how. */
bool program_code_has_unhooked_clock(Culprit *culprit);

/* Whether it can map memory, and so reach the same bytes at two addresses. */
bool program_code_maps_memory(void);

#endif
