/* What the files of the CUDA layer share. */
#ifndef TROIKA_FRONT_CUDA_DIALECT_H
#define TROIKA_FRONT_CUDA_DIALECT_H

#include "front/cuda/source.h"
#include "front/grid/grid.h"

extern const Dialect cuda_dialect;

/* Whether the declaration has one of CUDA's keywords, named without the underscores. */
static inline bool cuda_is(Unit *unit, CXCursor declaration, const char *keyword)
{
    return unit_annotation(unit, declaration, keyword);
}

/* What the rewriting of the host's text needs to know about the device code. */
typedef struct CudaFile {
    Lower *lower;
    Cursors definitions; /* the kernels and kernel templates, in the order of the text */
    Decls kernels;       /* the kernels that were lowered, in the order of `program` */
    Decls variables;
    json_t *program;
} CudaFile;

const char *cuda_host_text(const CudaFile *file, CudaSource *host);

#endif
