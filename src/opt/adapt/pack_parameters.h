/* For kernels with more parameters than a device takes: the surplus is loaded from a block of
 * memory, which has a word of 8 bytes for each. */
#ifndef TROIKA_OPT_ADAPT_PACK_PARAMETERS_H
#define TROIKA_OPT_ADAPT_PACK_PARAMETERS_H

#include "ir/ir.h"
#include "ir/limits.h"

/* What one launch can pass, in words of 8 bytes. */
typedef struct ArgumentLimits {
    int argument_words; /* in all; 0 if there is no limit */
    int pointer_words;  /* that a pointer takes; any other argument takes one */
    IrExecution execution;
} ArgumentLimits;

/* Positions among the original parameters. Those that the kernel never uses are in neither list. */
typedef struct PackedParameters {
    LIST(int) passed; /* these are still parameters; the block's address follows them */
    LIST(int) packed; /* these are the words of the block */
} PackedParameters;

/* Whether the function can be left as it is. Only kernels have a limit. */
bool pack_is_needless(const IrFunc *func, ArgumentLimits limits);

/* Changes the kernel in place. */
PackedParameters pack_parameters(IrModule *module, IrFunc *kernel, ArgumentLimits limits);

#endif
