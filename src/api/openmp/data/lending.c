/* A write can show at a second address only through a shared memory mapping, so this file looks for
 * those in /proc/self/maps. */
#include "api/openmp/data/lending.h"

#include "api/openmp/program_code.h"

#include <stdio.h>
#include <stdlib.h>

/* Reading /proc/self/maps takes some tens of microseconds, about as long as copying this many bytes
 * in and out. */
enum { LEAST_BYTES_TO_READ_MAPS = 512 << 10 };

static bool is_private(Span span)
{
    FILE *list = fopen("/proc/self/maps", "re");
    if (!list) return false;
    char *line = NULL;
    size_t capacity = 0;
    bool is_shared = false;
    for (uint64_t end = 0; !is_shared && end < span.end && getline(&line, &capacity, list) > 0;) {
        char *rest; /* of a line such as "1000-2000 rw-s" */
        uint64_t start = strtoull(line, &rest, 16);
        end = strtoull(rest + 1, &rest, 16);
        is_shared = start < span.end && span.start < end && rest[4] == 's';
    }
    free(line);
    fclose(list);
    return !is_shared;
}

bool lending_has_one_address(Span span)
{
    return !program_code_maps_memory() ||
           (span_bytes(&span) >= LEAST_BYTES_TO_READ_MAPS && is_private(span));
}
