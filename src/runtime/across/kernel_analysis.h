/* Caches what fusion, multi-devices and out-of-core runs need to know about a kernel: whether it is
 * a sweep, how it is cut into slices, and which bytes it touches.
 *
 * One analysis holds for all launches that pass its guard. Everything but the guard is computed
 * when it is first asked for. */
#ifndef TROIKA_RUNTIME_ACROSS_KERNEL_ANALYSIS_H
#define TROIKA_RUNTIME_ACROSS_KERNEL_ANALYSIS_H

#include "opt/across/slice.h"
#include "opt/across/sweep.h"
#include "runtime/launch/kernel.h"

/* The original kernel, a slice of its outer loop, or the kernel that combines the slices'
 * reductions. See opt/across/slice.h. */
typedef enum KernelForm { FORM_WHOLE, FORM_SLICE, FORM_FINISH, FORM_COUNT } KernelForm;

typedef struct DerivedKernel {
    KernelForm form;
    Kernel kernel;
} DerivedKernel;

typedef struct KernelAnalysis {
    Arena *arena;
    Kernel *kernel;
    Guard guard;
    const IrArg *first_args;
    bool is_exact; /* the guard fixes all sizes */

    IrModule *module;
    const char *why_no_module;
    Sweep *sweep;
    const char *why_no_sweep;

    /* How often its launches have been part of a window that was planned. */
    int64_t planned_launches;

    Slicing *slicing;
    const char *why_unsliced;
    IrModule *scratch[FORM_COUNT];
    LIST(DerivedKernel *) derived;
    struct Sharing *sharing; /* how a multi-device shares the iterations; or NULL */
} KernelAnalysis;

typedef struct KernelAnalyses {
    Arena *arena;
    LIST(KernelAnalysis *) all;

    /* An analysis that assumes nothing about the arguments, the footprints that it last gave, and
     * the arguments that they were for. */
    KernelAnalysis *general;
    Footprint *footprints;
    IrArg *args;
} KernelAnalyses;

KernelAnalysis *analysis_for(Kernel *kernel, const IrArg *args);
void analyses_free(KernelAnalyses *analyses); /* accepts NULL */

/* If the kernel is not a sweep, or cannot be sliced, these return NULL and leave the reason in the
 * analysis. */
const Sweep *analysis_sweep(KernelAnalysis *analysis);
const Slicing *analysis_slicing(KernelAnalysis *analysis);

/* A form of the kernel, opened on any queue. Only FORM_WHOLE has a name, and no form has a site. */
Kernel *analysis_kernel(KernelAnalysis *analysis, KernelForm form, Queue *queue);
int analysis_param_count(const KernelAnalysis *analysis, KernelForm form);

/* Fills `out` with a footprint for each of the form's parameters. */
void analysis_footprints(KernelAnalysis *analysis, KernelForm form, const IrArg *args,
                         Footprint *out);

/* Returns the footprints of the whole kernel, without assuming which buffers the pointers lead to.
 * They are valid until the next call. */
const Footprint *analysis_general_footprints(Kernel *kernel, const IrArg *args);

/* The bytes of one buffer that a launch may read and write, as offsets from the buffer's start. */
typedef struct BufferFootprint {
    Buffer *buffer;
    Range reads, writes;
} BufferFootprint;

/* Fills `out` with an entry for each distinct buffer among the arguments, and returns their number.
 * For FORM_WHOLE `footprints` may be NULL, and then each access counts as covering its whole
 * buffer. */
int analysis_buffer_footprints(const Kernel *kernel, const IrArg *args, int count,
                               const Footprint *footprints, BufferFootprint *out);

#endif
