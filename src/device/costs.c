/* The table of device costs, and the scaling of a GPU's. The rates are nominal. Fusion uses only
 * their ratios within one device, and a multi-device uses only the ratios between its members'
 * bandwidths. */
#include "device/costs.h"

const IrCosts dev_cpu_costs = {.memory_bytes_per_ns = 200,
                               .operations_per_ns = 1600,
                               .launch_ns = 100,
                               .local_access_operations = 1,
                               .row_start_elements = 400};

const IrCosts dev_fpga_costs = {.memory_bytes_per_ns = 25,
                                .operations_per_ns = 400,
                                .launch_ns = 400,
                                .local_access_operations = 4,
                                .row_start_elements = 16};

/* The interpreter's launches are never fused, so it needs only a bandwidth. */
const IrCosts dev_interp_costs = {.memory_bytes_per_ns = 25};

const GpuHardware dev_reference_gpu = {.units = 132,
                                       .lanes_per_unit = 128,
                                       .clock_khz = 1980000,
                                       .memory_clock_khz = 2619000,
                                       .memory_bus_bits = 5120};

static const IrCosts reference_costs = {.memory_bytes_per_ns = 3200,
                                        .operations_per_ns = 51200,
                                        .launch_ns = 2500,
                                        .local_access_operations = 3};

static double peak_arithmetic(GpuHardware gpu)
{
    return (double)gpu.units * gpu.lanes_per_unit * gpu.clock_khz;
}

static double peak_bandwidth(GpuHardware gpu)
{
    return (double)gpu.memory_clock_khz * gpu.memory_bus_bits;
}

/* Rates are divisors, so the result is at least 1. */
static int64_t scale_rate(int64_t rate, double factor)
{
    double scaled = (double)rate * factor;
    return scaled < 1 ? 1 : (int64_t)(scaled + 0.5);
}

IrCosts dev_gpu_costs(GpuHardware gpu)
{
    double arithmetic = peak_arithmetic(gpu) / peak_arithmetic(dev_reference_gpu);
    double bandwidth = peak_bandwidth(gpu) / peak_bandwidth(dev_reference_gpu);
    if (arithmetic <= 0) arithmetic = 1;
    if (bandwidth <= 0) bandwidth = arithmetic;
    /* A launch's overhead is spent in the host's driver, so it does not scale with the GPU. */
    IrCosts costs = reference_costs;
    costs.memory_bytes_per_ns = scale_rate(costs.memory_bytes_per_ns, bandwidth);
    costs.operations_per_ns = scale_rate(costs.operations_per_ns, arithmetic);
    return costs;
}
