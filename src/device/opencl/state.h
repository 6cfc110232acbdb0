/* What the files of the opencl device share. */
#ifndef TROIKA_DEVICE_OPENCL_STATE_H
#define TROIKA_DEVICE_OPENCL_STATE_H

#include "device/opencl/log.h"
#include "opt/adapt/opencl.h"

typedef struct State {
    Arena *arena;
    cl_device_id device;
    Heap heap;
    Log log;                   /* not opened until a kernel may print or trap */
    bool is_pocl_on_processor; /* PoCL on a CPU needs some workarounds */
} State;

struct Program {
    Arena *arena;
    const IrModule *original;
    Adapted adapted;
    DevPtr tables;
    cl_program program;
    cl_kernel *kernels; /* in the order of the module's functions */
    size_t *last_items; /* the group size of each kernel's last launch */
};

/* ---- queue.c ---- */

extern const QueueOps opencl_queues;
bool opencl_copy(DevQueue *q, const Copy *c, Error *err);
bool opencl_launch(DevQueue *q, const Launch *l, Cost *cost, Error *err);
bool opencl_wait(DevQueue *q, Error *err);

#endif
