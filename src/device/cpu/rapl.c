/* Reads the RAPL energy counters from sysfs. The zones are called intel-rapl:N on AMD's processors
 * too. Only the zones of whole packages are summed, since the others overlap them. */
#include "device/cpu/rapl.h"

#include "base/file.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Package {
    const char *counter_path;
    uint64_t last_microjoules, range_microjoules;
} Package;

struct Rapl {
    LIST(Package) packages;
    uint64_t microjoules;
};

static bool read_number(const char *path, uint64_t *number)
{
    Arena *scratch = arena_new();
    Error ignored;
    const char *text = file_read(scratch, path, NULL, &ignored);
    if (text) *number = strtoull(text, NULL, 10);
    arena_free(scratch);
    return text;
}

Rapl *rapl_open(Arena *arena, const char *folder)
{
    Rapl *rapl = NEW(arena, Rapl);
    for (int number = 0;; number++) {
        Error ignored;
        const char *zone = arena_printf(arena, "%s/intel-rapl:%d", folder, number);
        const char *name = file_read(arena, arena_printf(arena, "%s/name", zone), NULL, &ignored);
        if (!name) return rapl;
        Package package = {arena_printf(arena, "%s/energy_uj", zone)};
        if (strncmp(name, "package", strlen("package")) == 0 &&
            read_number(package.counter_path, &package.last_microjoules) &&
            read_number(arena_printf(arena, "%s/max_energy_range_uj", zone),
                        &package.range_microjoules))
            LIST_PUSH(arena, rapl->packages, package);
    }
}

bool rapl_joules(Rapl *rapl, double *joules)
{
    LIST_FOR (package, rapl->packages) {
        uint64_t now;
        if (!read_number(package->counter_path, &now)) return false;
        if (now < package->last_microjoules) rapl->microjoules += package->range_microjoules;
        rapl->microjoules += now - package->last_microjoules;
        package->last_microjoules = now;
    }
    *joules = 1e-6 * (double)rapl->microjoules;
    return rapl->packages.count;
}
