/* What a kernel looks like to the analyses that work across launches and devices, for launches
 * that pass one guard. Everything but the guard is made when it is first asked for. */
#ifndef TROIKA_RUNTIME_ACROSS_KERNEL_ANALYSIS_H
#define TROIKA_RUNTIME_ACROSS_KERNEL_ANALYSIS_H

#include "opt/across/slice.h"
#include "opt/across/sweep.h"
#include "runtime/launch/kernel.h"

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
    bool is_exact; /* all its sizes are fixed */

    IrModule *module;
    const char *why_no_module;
    Sweep *sweep;
    const char *why_no_sweep;
    int64_t planned_launches; /* in all the windows that it has been planned in */
    Slicing *slicing;
    const char *why_unsliced;
    IrModule *scratch[FORM_COUNT];
    LIST(DerivedKernel *) derived;
    struct Sharing *sharing; /* a team's */
} KernelAnalysis;

typedef struct KernelAnalyses {
    Arena *arena;
    LIST(KernelAnalysis *) all;
    KernelAnalysis
        *general; /* which assumes nothing; with its latest answer, and the arguments of that */
    Footprint *footprints;
    IrArg *args;
} KernelAnalyses;

KernelAnalysis *analysis_for(Kernel *kernel, const IrArg *args);
void analyses_free(KernelAnalyses *analyses); /* accepts NULL */

/* These return NULL and leave the reason in the outline. */
const Sweep *analysis_sweep(KernelAnalysis *analysis);
const Slicing *analysis_slicing(KernelAnalysis *analysis);

/* A form of the kernel on any queue. Only the whole one has a name, and none has a site. */
Kernel *analysis_kernel(KernelAnalysis *analysis, KernelForm form, Queue *queue);
int analysis_param_count(const KernelAnalysis *analysis, KernelForm form);

/* Fills one for each of the form's parameters. */
void analysis_footprints(KernelAnalysis *analysis, KernelForm form, const IrArg *args,
                         Footprint *out);

/* The same for the whole form, whichever buffers the pointers lead to. They last until the next
 * call. */
const Footprint *analysis_general_footprints(Kernel *kernel, const IrArg *args);

/* What a launch may do to one buffer, in bytes from its start. */
typedef struct BufferFootprint {
    Buffer *buffer;
    Range reads, writes;
} BufferFootprint;

/* Fills one for each buffer among the arguments, and returns their number. `footprints` may be NULL
 * for the whole form: then buffers count in full. */
int analysis_buffer_footprints(const Kernel *kernel, const IrArg *args, int count,
                               const Footprint *footprints, BufferFootprint *out);

#endif
