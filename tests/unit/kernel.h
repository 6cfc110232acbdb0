/* Runs kernels that are written in the IR's text form on devices, and compares what they leave in
 * memory with what the interpreter leaves. Everything lives in the test's arena.
 *
 *     IrModule *saxpy = kernel_parse("kernel k(n: i32, a: f32, x: ptr<f32>, y: ptr<f32>) {...}");
 *     KernelArg args[] = {arg_integer(n), arg_real(2), arg_random(IR_F32, n), arg_random(IR_F32,
 * n)}; kernel_check("cpu", saxpy, args, 0);
 */
#ifndef TROIKA_TESTS_KERNEL_H
#define TROIKA_TESTS_KERNEL_H

#include "runtime/compile/variants.h"
#include "unit.h"

/* The runtime of all these kernels, with the default options. */
extern Runtime unit_runtime;

/* Nothing, one, a prime, a tile plus one, and a prime that is larger than a group. */
extern const int64_t kernel_awkward_sizes[5];

/* Make these with the functions below, one for each parameter. */
typedef struct KernelArg {
    enum { ARG_INTEGER, ARG_REAL, ARG_BUFFER, ARG_ALIAS } kind;
    int64_t integer; /* also a buffer's number of elements, and an alias's offset in elements */
    double real;
    IrScalar element;
    void *data; /* a buffer's contents, which a run replaces by its results */
    int alias_of;
} KernelArg;

/* A scalar, converted to the parameter's type. */
KernelArg arg_integer(int64_t number);
KernelArg arg_real(double number);

KernelArg arg_data(IrScalar element, int64_t count, const void *data);
KernelArg arg_zeroes(IrScalar element, int64_t count);

/* Seeded. Integers lie from -100 to 100, or from 0 to 200, and floats are eighths from -4 to 4,
 * so that sums of products are exact in any order. */
KernelArg arg_random(IrScalar element, int64_t count);

/* A pointer `offset` elements into the buffer of an earlier argument. */
KernelArg arg_alias(int position, int64_t offset);

/* Fails the test on bad text. The first line, with the version, may be left out. */
IrModule *kernel_parse(const char *text);

/* The device of that name, which stays open, or NULL with the reason in `err`. */
Device *kernel_device(const char *name);
void kernel_close_devices(void);

/* Runs the module's first function. Returns false, with `err` set, if the device refuses it or it
 * fails; fails the test if it writes around a buffer. `done` may be NULL. */
bool kernel_run(Device *device, const IrModule *module, KernelArg *args, VariantOptions options,
                Cost *done);

/* Likewise with variants that the caller keeps from launch to launch. */
bool kernel_run_variant(Device *device, Variants *variants, const IrFunc *kernel, KernelArg *args,
                        Cost *done);

/* Whether the buffers that `device` leaves after `module`, with rewrites on, are those that the
 * interpreter leaves after `reference`; `err` says why not. Floats may differ by `tolerance` times
 * the larger of 1 and the expected value. `args` gets the device's results. */
bool kernel_agrees(Device *device, const IrModule *module, const IrModule *reference,
                   KernelArg *args, double tolerance);

bool kernel_launch_agrees(Device *device, Variants *variants, const IrModule *reference,
                          KernelArg *args, double tolerance);

/* Fails the test unless the named device agrees with the interpreter on the module, and skips it
 * where the device is missing. */
void kernel_check(const char *device, const IrModule *module, KernelArg *args, double tolerance);

#endif
