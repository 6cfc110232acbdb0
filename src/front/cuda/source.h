/* Turns preprocessed CUDA into plain C++ for the host or for the device, and keeps each line in
 * place.
 *
 * For the device, CUDA's keywords become annotations, named without the underscores. For the host
 * they are removed, and so are the bodies of device functions. Launches become calls. */
#ifndef TROIKA_FRONT_CUDA_SOURCE_H
#define TROIKA_FRONT_CUDA_SOURCE_H

#include "base/error.h"
#include "front/syntax/edits.h"
#include "front/syntax/token.h"

#include <stdint.h>

/* The annotation of a kernel's definition. Its arguments are the index in CudaSource.kernels, and
 * the launch bound or 0. */
#define CUDA_KERNEL "kernel"

/* clang drops the annotations of a variable that is only declared. So that gets a section instead,
 * whose name is this prefix, the keyword and perhaps more. */
#define CUDA_SECTION "troika."

typedef struct KernelBody {
    Place place; /* of its opening brace */
    Span head, text;
} KernelBody;

/* A declaration that may be that of a device variable, and is either `extern` or has no keyword
 * that fixes its linkage. */
typedef struct OpenDeclaration {
    Place place;       /* of its CUDA keyword */
    const char *start; /* where `static` may be added */
    bool is_extern;
} OpenDeclaration;

/* A __device__ lambda in the host's code. */
typedef struct CudaLambda {
    Place place;
    Span captures, whole; /* the first with its brackets */
} CudaLambda;

typedef struct CudaSource {
    Edits edits;
    LIST(KernelBody) kernels; /* on the host's side, their bodies are left to the caller */
    LIST(OpenDeclaration) declarations;
    LIST(CudaLambda) lambdas;

    /* Of the program's tokens outside code that only the device runs. It is the same for the two
     * sides unless __CUDA_ARCH__ makes them differ. */
    uint64_t digest;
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
