/* A GPU's energy counter, from the management library that comes with NVIDIA's driver. */
#ifndef TROIKA_DEVICE_CUDA_NVML_H
#define TROIKA_DEVICE_CUDA_NVML_H

#include "base/arena.h"
#include "base/error.h"

typedef struct Nvml Nvml;

/* NULL if the library or the GPU at this PCI address is missing. */
Nvml *nvml_open(Arena *arena, const char *bus_id);

/* The energy used since the driver was loaded. Returns false on GPUs that have no such counter. */
bool nvml_joules(const Nvml *nvml, double *joules);

#endif
