/* Something that can be launched on one device: linked IR, or a user's core. */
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
    const char *layout; /* of what a pointer points at; may be NULL */
    IrScalar scalar;
} Parameter;

/* Whoever makes one fills the first group of fields, then opens it in one of the two ways. */
typedef struct Kernel {
    Queue *queue;
    Place place;
    Site *site;
    const Parameter *params;
    int param_count;
    const char *name; /* of a user's kernel, which is tuned and explained; otherwise NULL */
    bool is_fused;    /* from several launches, in a form that suits only this queue's device */

    Site *parent_site; /* of the kernel that this one was derived from; or NULL */
    KernelSummary summary;
    const IrModule *module; /* and its variants; or else the core */
    Variants *variants;
    Variants *directed_variants; /* for launches that do not round to nearest; or NULL */
    VariantOptions options;
    struct Explained *explained; /* or NULL */
    ShiftCache *shift_cache;
    struct KernelAnalyses *analyses; /* or NULL */
    bool has_run, is_in_plans;
    bool was_considered_for_fusion; /* for fusion */
    KernelIdentity identity;
    double tuning_seconds;
    bool is_self_contained; /* it cannot print or trap, and reaches only the buffers of its
                               arguments */
    bool variant_is_new;    /* in the last launch */
    Promotion *promotion;   /* or NULL */
    struct Kernel *promoted_form;
    DevCore *core;
    struct CoreBuild *core_build;
    CoreRegion core_region;
    bool core_is_checked;
} Kernel;

/* Where the builds that it requests are counted; or NULL. */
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
    bool is_unmapped; /* no clause maps it, here or outside: the twin just uses it */
} CoreRange;

/* A kernel with its arguments, whose pointers are addresses on the device of `home`. */
typedef struct Call {
    Kernel *kernel;
    Queue *home;
    const IrArg *args;
    const CoreRange *core_ranges; /* only for a core */
    Cost *cost;                   /* if not NULL, the call is waited for, and its cost put here */

    /* The caller can release the lock and repeat the call. So one that lacks its code does nothing,
     * and fails with ERROR_NEEDS_CODE: see compile/builds.h. */
    bool may_retry;
} Call;

/* The kernel borrows the module or the region's lists, and the arena. */
void kernel_open(Kernel *kernel, Arena *arena, const IrModule *linked, VariantOptions options);
void kernel_open_core(Kernel *kernel, Arena *arena, CoreRegion region, bool is_checked);
void kernel_close(Kernel *kernel);

/* For one that the runtime has made of others. It takes its parameters from the module. */
void kernel_open_derived(Kernel *kernel, Arena *arena, const IrModule *linked,
                         VariantOptions options);

/* The variant that the call would run, compiled; NULL on failure. */
Variant *kernel_variant(const Call *call, Error *err);

/* Succeeds if the call's code is there, and otherwise requests it, as a call with `may_retry` does.
 * This is for a caller that cannot be interrupted later, but can be now. */
bool kernel_request_code(const Call *call, Error *err);

/* Launches a fused kernel, waits for it, and divides its cost evenly among the sites. */
bool kernel_launch_timed(const Call *call, Site *const *sites, int count, Error *err);

/* Queues a call whose home is the kernel's own queue; queue_finish completes it. */
bool kernel_launch(const Call *call, Error *err);

/* Whether a call that was just launched can be left to run: only the queue could see its work, and
 * its variant has run before, so that a stray pointer has had its chance to be reported in place.
 * If so, its buffers count as in use. */
bool kernel_may_finish_later(const Call *call);

#endif
