/* Loads and calls the three functions of NVML that give a GPU's energy. Each returns 0 on
 * success. */
#include "device/cuda/nvml.h"

#include "base/loader/library.h"

struct Nvml {
    int (*init)(void);
    int (*find)(const char *bus_id, void **gpu);
    int (*energy)(void *gpu, unsigned long long *millijoules);
    void *gpu;
};

Nvml *nvml_open(Arena *arena, const char *bus_id)
{
    static const char *const names[] = {"libnvidia-ml.so.1", NULL};
    static const LibrarySymbol symbols[] = {
        {"nvmlInit_v2", offsetof(Nvml, init)},
        {"nvmlDeviceGetHandleByPciBusId_v2", offsetof(Nvml, find)},
        {"nvmlDeviceGetTotalEnergyConsumption", offsetof(Nvml, energy)},
        {NULL}};
    Nvml *nvml = NEW(arena, Nvml);
    Error ignored;
    bool ok = library_open(names, symbols, nvml, &ignored) && nvml->init() == 0 &&
              nvml->find(bus_id, &nvml->gpu) == 0;
    return ok ? nvml : NULL;
}

bool nvml_joules(const Nvml *nvml, double *joules)
{
    unsigned long long millijoules;
    if (nvml->energy(nvml->gpu, &millijoules) != 0) return false;
    *joules = 1e-3 * (double)millijoules;
    return true;
}
