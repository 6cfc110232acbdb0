/* The front end. It takes one preprocessed C or C++ file and returns it rewritten for the host
 * compiler: each device construct is replaced by calls to the runtime, and the kernels are embedded
 * as IR text. */
#ifndef TROIKA_FRONT_FRONT_H
#define TROIKA_FRONT_FRONT_H

#include "ir/ir.h"
#include "troika/abi.h"

typedef enum FrontLanguage { FRONT_C, FRONT_CXX, FRONT_OPENCL, FRONT_CUDA } FrontLanguage;

typedef struct FrontInput {
    /* What `$CC -fopenmp -E` printed, line markers included, with the runtime's ABI header
     * included first. The same compiler must compile the result. */
    const char *text;
    const char *path; /* the user's file, as it was named on the command line */
    FrontLanguage language;
    bool host_is_clang;

    /* All of the user's flags, one word each. Those that change what the source means are picked
     * out: -std=, -funsigned-char, -fshort-enums, -fwrapv, -ffp-contract=, -ffast-math... */
    Strings flags;
    const char *root;         /* the folder that holds troika's include and lib */
    bool keeps_whole_library; /* see syntax/prune.h */
} FrontInput;

typedef struct FrontOutput {
    const char *host_text; /* preprocessed text; the input itself if it has no device constructs */
    IrModule *module;      /* the IR that the text embeds, or NULL */
    LIST(TroikaRegion) regions; /* as in the text, but without `module` and `compare` */
    Strings warnings;           /* whole lines, for stderr */

    /* Whether the file defines a weak device function. gcc's link-time optimisation hides which
     * definition of such a function it kept. */
    bool has_weak_function;
} FrontOutput;

bool front_has_flag(const FrontInput *in, const char *flag);

/* Everything lives in the arena. A failure lists one error for each faulty construct. */
bool front_compile(Arena *arena, const FrontInput *in, FrontOutput *out, Error *err);

#endif
