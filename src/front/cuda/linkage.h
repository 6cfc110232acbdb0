/* Additions to the host's text that make device code link as it does under nvcc. */
#ifndef TROIKA_FRONT_CUDA_LINKAGE_H
#define TROIKA_FRONT_CUDA_LINKAGE_H

#include "front/cuda/dialect.h"

/* Without -rdc, a device variable is private to its file. */
void cuda_make_variables_static(const CudaFile *file, CudaSource *host);

/* Without -rdc, so is an instance of a kernel template. Apply this to both the host's and the
 * device's text. */
void cuda_make_templates_static(Edits *edits);

/* Defines the table of TroikaSymbol, and returns the arguments that register it. */
const char *cuda_define_bindings(const CudaFile *file, Text *code);

/* Appends a top-level asm statement. */
void cuda_put_assembly(Text *code, const Text *assembly);

#endif
