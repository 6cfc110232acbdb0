/* Makes plain C++ of preprocessed CUDA, for one side or the other, and keeps each line in place.
 *
 * For the device the keywords become annotations, which are their names without the underscores.
 * For the host they go, and so do the bodies of device functions. Launches become calls. */
#ifndef TROIKA_FRONT_CUDA_SOURCE_H
#define TROIKA_FRONT_CUDA_SOURCE_H

#include "base/error.h"
#include "front/syntax/edits.h"
#include "front/syntax/hints.h"

/* A kernel with __launch_bounds__ starts with a typedef of this name, of as many chars. */
#define CUDA_BOUND "__troika_launch_bound"

typedef struct KernelBody {
    Place place; /* of its opening brace */
    Span text;
} KernelBody;

/* A declaration that begins as that of a variable of the device does, and has no word that settles
 * its linkage, such as `static` or `extern`. */
typedef struct OpenDeclaration {
    Place place;       /* of the word that tells so */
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

/* Where the >>> starts that closes the launch whose <<< starts at `open`, and in *after where it
 * ends; NULL if there is no launch. `before` is the token before. */
const char *cuda_launch_end(Span before, const char *open, const char **inside, const char **after);

/* Whether the file of this text has its own instances of the kernel's template, without -rdc. */
bool cuda_template_is_private(Arena *arena, const char *text, const char *name);

#endif
