/* What the files of the cuda device share. */
#ifndef TROIKA_DEVICE_CUDA_STATE_H
#define TROIKA_DEVICE_CUDA_STATE_H

#include "device/cuda/nvml.h"
#include "device/cuda/nvrtc.h"
#include "device/cuda/staging.h"
#include "emit/emit.h"

/* Host memory in which a kernel reports a trap. */
typedef struct TrapReport {
    volatile int is_set;
    char message[EMIT_FAULT_BYTES];
} TrapReport;

typedef struct Cuda {
    Arena *arena;
    CuApi cu;
    Nvrtc *nvrtc;
    int device, capability;
    CuContext context;

    /* These are made when they are first needed. */
    TrapReport *fault;
    DevPtr log;
    Staging *staging;
    Nvml *nvml;

    bool cannot_stage;
    size_t stack_bytes; /* that the program has asked for, or 0 */
    bool has_recursion;
} Cuda;

typedef struct Function {
    CuFunction code;
    const IrNode *open_array; /* the dynamic shared array, whose size each launch gives; or NULL */
    int64_t most_open_bytes;
} Function;

struct Program {
    Arena *arena;
    const IrModule *module;
    CuModule code;
    Function *functions; /* by the index of the kernel */
    void **arg_addresses;
    IrNodes prints;
    bool is_logging;
};

/* Makes the GPU's context current, since any host thread may be the one that calls. */
static inline Cuda *with_context(const Device *d)
{
    Cuda *c = d->state;
    c->cu.use_context(c->context);
    return c;
}

/* Whether the result is success; if not, the error says that it came "while `doing`". */
bool cuda_succeeded(const Cuda *c, CuResult result, const char *doing, Error *err);

/* ---- program.c ---- */

bool cuda_reserve(Device *d, Reserve what, size_t size_bytes, Error *err);
bool cuda_compile_module(const Device *d, const IrModule *module, Program **out, bool *built,
                         Error *err);
bool cuda_load(Device *d, Program *program, Error *err);
void cuda_unload(Device *d, Program *program);

/* ---- queue.c ---- */

extern const QueueOps cuda_queues;
void cuda_open_main_queue(DevQueue *q);
bool cuda_copy(DevQueue *q, const Copy *copy, Error *err);
bool cuda_launch(DevQueue *q, const Launch *l, Cost *cost, Error *err);
bool cuda_wait(DevQueue *q, Error *err);
bool cuda_new_graph(Device *d, Launches launches, LaunchGraph **out, Error *err);
bool cuda_run_graph(DevQueue *q, LaunchGraph *graph, Error *err);
void cuda_free_graph(Device *d, LaunchGraph *graph);

#endif
