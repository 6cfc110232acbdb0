/* Runs a user's core on the fpga device, in place of a region. */
#ifndef TROIKA_DEVICE_FPGA_CORE_H
#define TROIKA_DEVICE_FPGA_CORE_H

#include "device/core.h"

extern const CoreOps fpga_cores;

#endif
