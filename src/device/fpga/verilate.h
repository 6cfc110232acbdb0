/* Compiles a design with Verilator into a shared library, through the cache, and loads it. */
#ifndef TROIKA_DEVICE_FPGA_VERILATE_H
#define TROIKA_DEVICE_FPGA_VERILATE_H

#include "device/fpga/model/model.h"
#include "hls/design.h"

/* The library stays loaded until the process ends, since it has thread-local objects. `built` is
 * false if the cache had it. */
bool verilate_load(const HlsDesign *design, bool waves, const ModelOps **ops, bool *built,
                   Error *err);

#endif
