/* What the program's own machine code can do, judged by the objects that were loaded when it
 * started. Objects that are loaded later are either the devices' drivers or come through dlopen,
 * and a program that imports dlopen is assumed to do anything. */
#ifndef TROIKA_API_OPENMP_PROGRAM_CODE_H
#define TROIKA_API_OPENMP_PROGRAM_CODE_H

#include <stdbool.h>

typedef struct Culprit {
    const char *object;
    char reason[100]; /* such as "calls time" */
} Culprit;

/* Whether the program can read the time without going through a hook. If so, *culprit says how. */
bool program_code_has_unhooked_clock(Culprit *culprit);

/* Whether it can map memory, and so reach the same bytes at two addresses. */
bool program_code_maps_memory(void);

#endif
