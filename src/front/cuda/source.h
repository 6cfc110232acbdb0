/* Turns preprocessed CUDA into plain C++ for the host or for the device, and keeps each line in
 * place.
 *
 * For the device, CUDA's keywords become annotations, named without the underscores. For the host
 * they are removed, and so are the bodies of device functions. Launches become calls. */
#ifndef TROIKA_FRONT_CUDA_SOURCE_H
#define TROIKA_FRONT_CUDA_SOURCE_H

#include "base/error.h"
#include "front/syntax/edits.h"
#include "front/syntax/hints.h"

/* The body of a kernel with __launch_bounds__ starts with a typedef of this name, whose size is the
 * bound. */
#define CUDA_BOUND "__troika_launch_bound"

typedef struct KernelBody {
    Place place; /* of its opening brace */
    Span text;
} KernelBody;

/* A declaration that may be that of a device variable, and has no keyword that fixes its linkage,
 * such as `static` or `extern`. */
typedef struct OpenDeclaration {
    Place place;       /* of its CUDA keyword */
    const char *start; /* where `static` may be added */
} OpenDeclaration;

typedef struct CudaSource {
    Edits edits;
    LIST(KernelBody) kernels; /* on the host's side, their bodies are left to the caller */
    LIST(OpenDeclaration) declarations;
} CudaSource;

typedef enum CudaSide { CUDA_HOST, CUDA_DEVICE } CudaSide;

bool cuda_read_source(Arena *arena, const char *path, const char *text, CudaSide side,
                      CudaSource *source, Error *err);

/* If a launch's <<< starts at `open`, returns where its >>> starts; otherwise NULL. *inside is set
 * to just after the <<<, and *after to just after the >>>. `before` is the token before `open`. */
const char *cuda_launch_end(Span before, const char *open, const char **inside, const char **after);

/* Whether, without -rdc, the file with this text has private instances of the named kernel
 * template. */
bool cuda_template_is_private(Arena *arena, const char *text, const char *name);

#endif
