/* The fpga device: kernels become hardware, which runs on a simulated board or a real one. */
#ifndef TROIKA_DEVICE_FPGA_FPGA_H
#define TROIKA_DEVICE_FPGA_FPGA_H

#include "device/device.h"
#include "hls/design.h"

extern const DeviceOps dev_fpga;

/* As dev_fpga's `compile`, for a design that is already wrapped. It is borrowed until `unload`. */
bool fpga_compile_design(const Device *d, const HlsDesign *design, Program **out, Error *err);

#endif
