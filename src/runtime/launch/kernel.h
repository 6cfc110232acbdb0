/* A kernel is something that can be launched on one device: linked IR, or a user's hardware core. A
 * call is a kernel with its arguments. */
#ifndef TROIKA_RUNTIME_LAUNCH_KERNEL_H
#define TROIKA_RUNTIME_LAUNCH_KERNEL_H

#include "device/core.h"
#include "opt/analysis/summary.h"
#include "runtime/compile/variants.h"
#include "runtime/launch/promoted_arguments.h"
#include "runtime/memory/shifted_pointers.h"
#include "runtime/queue.h"

typedef struct Parameter {
    const char *name;
    const char *layout; /* the layout of what a pointer points at; may be NULL */
    IrScalar scalar;
} Parameter;

/* The caller fills in the first group of members, and then calls one of the kernel_open
 * functions. */
typedef struct Kernel {
    Queue *queue;
    Place place;
    Site *site;
    const Parameter *params;
    int param_count;
    const char *name; /* NULL unless this is a user's kernel, which is tuned and explained */
    bool is_fused;    /* made of several launches, in a form that suits only this queue's device */

    Site *parent_site; /* the site of the kernel that this one was derived from, or NULL */
    KernelSummary summary;
    const IrModule *module; /* NULL for a core, which has no variants either */
    Variants *variants;
    Variants *directed_variants; /* for launches that do not round to nearest; or NULL */
    VariantOptions options;
    struct Explained *explained; /* its state in reports/explain.c; or NULL */
    ShiftCache *shift_cache;
    struct KernelAnalyses *analyses; /* or NULL */
    bool has_run, is_in_plans;       /* a kernel is in plans once a launch of it has been delayed */
    bool was_considered_for_fusion;
    KernelIdentity identity;
    double tuning_seconds;

    /* The kernel cannot print or trap, and accesses only the buffers of its arguments. */
    bool is_self_contained;

    bool variant_is_new;  /* the last launch was the first to use its variant */
    Promotion *promotion; /* or NULL */
    struct Kernel *promoted_form;
    DevCore *core;
    struct CoreBuild *core_build;
    CoreRegion core_region;
    bool core_is_checked;
} Kernel;

/* The site that is charged for the kernel's builds, or NULL. */
static inline Site *kernel_build_site(const Kernel *kernel)
{
    return kernel->site ? kernel->site : kernel->parent_site;
}

static inline const CoreOps *kernel_core_ops(const Kernel *kernel)
{
    return kernel->queue->device->ops->cores;
}

/* The part of a buffer that a core works on, counted from the pointer that it is given. */
typedef struct CoreRange {
    int64_t offset;
    size_t size_bytes;

    /* No clause of this or an enclosing construct maps it; the twin just uses it. */
    bool is_unmapped;
} CoreRange;

/* A kernel with its arguments. `home` is the queue that holds the data, so the pointers are
 * addresses on its device. It is usually the kernel's own queue. */
typedef struct Call {
    Kernel *kernel;
    Queue *home;
    const IrArg *args;
    const CoreRange *core_ranges; /* only for a core */
    Cost *cost;                   /* if not NULL, the call is waited for, and its cost put here */

    /* The caller can release the runtime's lock and repeat the call. So if the code is not compiled
     * yet, the call does nothing and fails with ERROR_NEEDS_CODE: see compile/builds.h. */
    bool may_retry;

    bool is_awaited; /* the caller will need its results at once, so no later launch can fuse with
                        it */
} Call;

/* The kernel borrows the module or the region's lists, and the arena. */
void kernel_open(Kernel *kernel, Arena *arena, const IrModule *linked, VariantOptions options);
void kernel_open_core(Kernel *kernel, Arena *arena, CoreRegion region, bool is_checked);
void kernel_close(Kernel *kernel);

/* Opens a kernel that the runtime has derived from others, such as a fused kernel or a slice. It
 * takes its parameters from the module. */
void kernel_open_derived(Kernel *kernel, Arena *arena, const IrModule *linked,
                         VariantOptions options);

/* The variant that the call would run, compiled; NULL on failure. */
Variant *kernel_variant(const Call *call, Error *err);

/* Succeeds if the call's code is compiled, and otherwise requests a build, as a call with
 * `may_retry` does. This is for a caller that can release the lock now, but not when it
 * launches. */
bool kernel_request_code(const Call *call, Error *err);

/* Launches the call, waits for it, and divides its cost evenly among the sites. A fused kernel has
 * a site for each launch that it replaces. */
bool kernel_launch_timed(const Call *call, Site *const *sites, int count, Error *err);

/* Queues a call whose home is the kernel's own queue; queue_finish completes it. */
bool kernel_launch(const Call *call, Error *err);

/* Whether the program may go on while a call that was just launched runs on a GPU. That needs two
 * things: the call's effects can be seen only through the queue, and its variant has run before, so
 * that a bad pointer has had its chance to be reported at the right place. */
bool kernel_may_finish_later(const Call *call);

#endif
