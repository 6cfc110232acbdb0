/* What the files of the CUDA layer share. */
#ifndef TROIKA_FRONT_CUDA_DIALECT_H
#define TROIKA_FRONT_CUDA_DIALECT_H

#include "front/cuda/source.h"
#include "front/grid/grid.h"

/* CUDA's keywords, and what else is known about a function or a variable by its linker's name. */
typedef struct CudaMarks {
    bool is_device, is_shared, is_managed;
    bool is_hidden;     /* from other shared libraries */
    bool is_unlinkable; /* signature_for_linking() has failed for it */
    bool is_kernel;
    int definition;   /* of a kernel, in CudaSource.kernels */
    int most_threads; /* its __launch_bounds__, or 0 */
} CudaMarks;

typedef struct CudaKernel {
    const char *name, *link_name;
    LLVMLinkage linkage;
    Place place;
    bool is_instance; /* of a template */
    bool is_used;     /* by the file's own code */
    const CudaMarks *marks;
    Signature signature;
    GridEntry entry;
    Strings host_names; /* those that its stand-in may have */
} CudaKernel;

typedef struct CudaVariable {
    LLVMValueRef global;
    const char *name, *link_name;
    LLVMLinkage linkage;
    DebugVariable source;
    const CudaMarks *marks;
} CudaVariable;

/* The closure of an instance of a CudaLambda. */
typedef struct CudaClosure {
    int lambda; /* in CudaSource.lambdas */
    const CType *type;
} CudaClosure;

/* One pass over a file, as clang has compiled it. */
typedef struct CudaFile {
    Lower *lower;
    CudaSource source;
    IrNames marks;
    LIST(CudaKernel) kernels; /* in the order of `program` */
    LIST(CudaVariable) variables;
    LIST(CudaClosure) closures;
    LlvmValues functions; /* the __device__ functions that the linker may bind */

    /* Statements for the host, which put the numbers of device functions into the variables that
     * start with their addresses. */
    Text function_numbers;
    json_t *program;
} CudaFile;

static inline CudaFile *cuda_file(Lower *l)
{
    return grid_of(l)->language;
}

static inline bool cuda_is_external(LLVMLinkage linkage)
{
    return linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage;
}

/* ---- declarations.c ---- */

/* Fills in the file's marks, kernels, variables and functions. The context is unused. */
void cuda_find_declarations(Lower *l, void *context);

CudaMarks *cuda_marks(CudaFile *file, LLVMValueRef global);

/* ---- dialect.c ---- */

extern const Dialect cuda_dialect;

Preparation cuda_preparation(CudaFile *file);

/* ---- lambdas.c ---- */

/* The annotation of the constructor of a closure's wrapper. Its argument is the lambda's index. */
#define CUDA_CLOSURE "closure"

/* Gives each lambda of the source a type with a name. `known` is NULL, or an earlier pass, whose
 * captures are then listed explicitly. */
void cuda_wrap_lambdas(CudaSource *source, CudaSide side, const CudaFile *known);

/* Whether some instances of one lambda capture different variables. */
bool cuda_captures_vary(const CudaFile *file);

/* Whether the text declares the name as a pack. */
bool cuda_is_pack(Span text, const char *name);

/* ---- names.c ---- */

/* The names that the host's compiler may give the kernel's stand-in, with clang's first. Fails if
 * they are unknown, or if one of them could be that of another instance. */
Strings cuda_names_for_host(Lower *l, const CudaKernel *kernel);

/* ---- agreement.c ---- */

/* Whether the device has each kernel that the host uses, and lays out their arguments and the
 * variables as the host does. */
bool cuda_passes_agree(const CudaFile *host, const CudaFile *device, Error *err);

/* ---- host.c ---- */

const char *cuda_host_text(const CudaFile *file, CudaSource *host);

#endif
