/* A built OpenCL or CUDA program, whose kernels run on a grid of groups and items (see ir/grid.h),
 * and the launches of those kernels. */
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
    int64_t launches; /* the launches so far, where a large one counts as several */
} GridInstance;

/* Where the value of one of the IR's parameters lies among the bytes of the user's arguments. A
 * struct that is passed by value has several parts. */
typedef struct GridPart {
    int argument;
    int64_t offset;
} GridPart;

typedef struct GridKernel {
    GridProgram *program;
    const char *name;
    json_t *description, *arguments;
    int64_t items[GRID_DIMENSIONS], shared_bytes;

    /* grid_link sets the members below. */
    IrModule *linked;
    Strings globals; /* the names of the globals that are passed as its last parameters */
    LIST(GridPart) parts;
    Parameter *params;
    LIST(GridInstance *) instances;
} GridKernel;

struct GridProgram {
    Arena *arena;
    json_t *json;
    LIST(GridKernel) kernels;
    LIST(IrModule *) modules; /* parsed when a kernel is first linked */

    /* If this is not NULL, it links a kernel's function in place of `modules`, and fills in the
     * kernel's globals. */
    IrModule *(*link)(GridKernel *kernel, const char *function, Error *err);
    void *owner;
};

/* Takes the JSON. Returns NULL if it is not a program that this release can read. */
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
    const void *const *arguments; /* points to the bytes of each argument */

    /* The device's address of a global, or 0 with an error. */
    DevPtr (*global)(void *context, Queue *queue, const char *name, Error *err);
    void *context;

    Cost *cost;              /* if not NULL, the launch is waited for and timed */
    bool has_exact_pointers; /* each pointer points into its own buffer, as in OpenCL */
    bool may_retry;          /* as in a Call */
} GridCall;

/* Fills one IrArg for each parameter of the linked kernel. */
bool grid_arguments(const GridCall *call, IrArg *args, Error *err);

/* Queues the launch, and under TROIKA_CHECK checks it. */
bool grid_launch(const GridCall *call, Error *err);

#endif
