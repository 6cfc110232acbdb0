/* The code for one way to run a kernel on a device: the optimiser's result, and the program that
 * the device has compiled from it. */
#ifndef TROIKA_RUNTIME_COMPILE_CODE_H
#define TROIKA_RUNTIME_COMPILE_CODE_H

#include "opt/opt.h"
#include "opt/schedule/schedule.h"
#include "runtime/launch/host_driver.h"
#include "runtime/runtime.h"

typedef struct Code {
    Arena *arena;
    OptResult made;
    Device *device; /* this and the members below are NULL until the code is compiled */
    Program *program;
    bool was_built; /* the cache did not have the program */
    bool is_loaded;
    Runtime *runtime;        /* the runtime that loaded it */
    Packing *packing;        /* also NULL where the device takes all arguments */
    HostDriver *host_driver; /* also NULL where the device runs the kernel in one launch */
} Code;

/* The three steps to runnable code. The first two touch nothing that is shared, so any thread may
 * call them without the lock. code_optimise returns NULL on failure. */
Code *code_optimise(const OptRequest *request, Error *err);
bool code_compile(Code *code, Device *device, Error *err);
bool code_load(Code *code, Runtime *runtime, Error *err);
void code_free(Code *code); /* accepts NULL */

/* code_compile for a caller that holds the lock. A compiler may need the dynamic loader, so the
 * lock is on loan meanwhile; see base/loader/lock_loan.h. */
bool code_compile_under_lock(Code *code, Device *device, Error *err);

/* The number of loop nests that have a schedule. It is 0 for code from the optimiser's cache, which
 * does not keep schedules. */
static inline int code_nest_count(const Code *code)
{
    return code->made.steps ? code->made.steps->nests.count : 0;
}

/* The source that the device would compile, followed by the host driver. Equal texts mean equal
 * code. If the device cannot express the kernel, the text gives the reason and then the IR. */
const char *code_text(Arena *arena, const Code *code, const Device *device);

/* Queues the work; dev_wait completes it. `cost`, if not NULL, must live until then. The code may
 * keep scratch memory on the device, so its runs on different queues must not overlap. */
bool code_run(const Code *code, DevQueue *stream, const IrArg *args, Cost *cost, Error *err);

#endif
