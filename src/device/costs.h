/* What work costs on each kind of device. The figures are never measured at run time, so a device
 * always gets the same decisions. */
#ifndef TROIKA_DEVICE_COSTS_H
#define TROIKA_DEVICE_COSTS_H

#include "ir/limits.h"

/* Nominal figures for a server's processor, the default FPGA board and the interpreter. */
extern const IrCosts dev_cpu_costs, dev_fpga_costs, dev_interp_costs;

/* What a driver reports about a GPU. A figure that it does not report is 0. */
typedef struct GpuHardware {
    int units, lanes_per_unit; /* a lane does one operation on floats in each cycle */
    int clock_khz;
    int memory_clock_khz, memory_bus_bits;
} GpuHardware;

/* The H100 SXM, for which the cost model of fusion was fitted. */
extern const GpuHardware dev_reference_gpu;

/* The costs of the reference GPU, scaled by the peak rates of this one. If the memory is unknown,
 * its bandwidth is assumed to keep pace with the arithmetic. If the arithmetic is unknown, it is
 * assumed to be that of the reference. */
IrCosts dev_gpu_costs(GpuHardware gpu);

#endif
