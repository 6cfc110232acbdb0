/* A built OpenCL or CUDA program (see ir/grid.h), and launches of its kernels. */
#ifndef TROIKA_RUNTIME_PROGRAMS_GRID_H
#define TROIKA_RUNTIME_PROGRAMS_GRID_H

#include "ir/grid.h"
#include "runtime/check/check.h"

#include <jansson.h>

typedef struct GridProgram GridProgram;

/* A kernel on one device. */
typedef struct GridInstance {
    Kernel kernel;
    Checker checker;
    int64_t launches; /* so far, a large one counting as several */
} GridInstance;

typedef struct GridPart {
    int argument;
    int64_t offset;
} GridPart;

typedef struct GridKernel {
    GridProgram *program;
    const char *name;
    json_t *description, *arguments;
    int64_t items[GRID_DIMENSIONS], shared_bytes;

    /* From grid_link on. */
    IrModule *linked;
    Strings globals; /* its last parameters */
    LIST(GridPart) parts;
    Parameter *params;
    LIST(GridInstance *) instances;
} GridKernel;

struct GridProgram {
    Arena *arena;
    json_t *json;
    LIST(GridKernel) kernels;
    LIST(IrModule *) modules; /* parsed when a kernel is first linked */

    /* NULL, or links a kernel's function in place of `modules`, and fills the kernel's globals. */
    IrModule *(*link)(GridKernel *kernel, const char *function, Error *err);
    void *owner;
};

/* Takes the JSON. NULL if it is no program that this release reads. */
GridProgram *grid_open(json_t *json, Error *err);
void grid_close(GridProgram *program); /* accepts NULL; no launch of it may be under way */

GridKernel *grid_find(GridProgram *program, const char *name); /* or NULL */
bool grid_link(GridKernel *kernel, Error *err);

/* Does ahead of time what the first launch of a linked kernel would. */
void grid_prepare(GridKernel *kernel, Queue *queue);

typedef struct GridCall {
    GridKernel *kernel; /* linked */
    Queue *queue;
    int64_t geometry[GRID_PARAMS];
    const void *const *arguments; /* the bytes of each */

    /* The device's address of a global, or 0 with an error. */
    DevPtr (*global)(void *context, Queue *queue, const char *name, Error *err);
    void *context;

    Cost *cost;              /* if not NULL, the launch is waited for and timed */
    bool has_exact_pointers; /* each points into its own buffer, as those of OpenCL do */
    bool may_retry;          /* as in a Call */
} GridCall;

/* Fills one IrArg for each parameter of the linked kernel. */
bool grid_arguments(const GridCall *call, IrArg *args, Error *err);

/* Queues the launch, and under TROIKA_CHECK checks it. */
bool grid_launch(const GridCall *call, Error *err);

#endif
