/* What the host's text says so that device code links as it does under nvcc. */
#ifndef TROIKA_FRONT_CUDA_LINKAGE_H
#define TROIKA_FRONT_CUDA_LINKAGE_H

#include "front/cuda/dialect.h"

/* Without -rdc, a variable of the device belongs to its file alone. */
void cuda_make_variables_static(const CudaFile *file, CudaSource *host);

/* So does an instance of a kernel's template. This is for the text of either side. */
void cuda_make_templates_static(Edits *edits);

/* Defines the table of TroikaSymbol, and returns the arguments that register it. */
const char *cuda_define_bindings(const CudaFile *file, Text *code);

/* Appends a top-level asm statement. */
void cuda_put_assembly(Text *code, const Text *assembly);

#endif
