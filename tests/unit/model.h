/* Model devices, which are the interpreter with the limits of another device. They get that
 * device's schedules and lowering, and the interpreter then finds any race, out-of-bounds access or
 * uninitialised value in the result. No GPU is needed.
 *
 *     threads-model     two threads with 256-bit vectors
 *     pipelines-model   an FPGA with 64 multipliers
 *     lockstep-model    a GPU with one multiprocessor, so that small problems get large tiles
 *     cuda-model        the same, but NVRTC must also compile the code; it needs NVRTC to open */
#ifndef TROIKA_TESTS_MODEL_H
#define TROIKA_TESTS_MODEL_H

#include "device/device.h"

/* Like dev_open, but knows the models too. */
bool model_open(const char *name, Device **out, Error *error);

#endif
