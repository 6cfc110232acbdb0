/* The CUDA libraries that troika refuses, recognised by their headers. */
#include "front/cuda/cuda.h"

#include "front/syntax/token.h"

#include <stdlib.h>
#include <string.h>

#define WRITE_IT "write the operation as a kernel"
#define CALL_IT "write the operation as a kernel, or call the library from a file that nvcc builds"

/* A prefix that ends with a slash names a folder. Any other is the start of a file's name. */
static const struct {
    const char *prefix, *name, *advice;
} libraries[] = {
    {"thrust/", "Thrust", WRITE_IT},
    {"cub/", "CUB", WRITE_IT},
    {"cutlass/", "CUTLASS", WRITE_IT},
    {"cuda/std/", "libcu++", "use the C++ library's own header"},
    {"cuda/atomic", "libcu++", "use atomicAdd and its kin"},
    {"cuda/barrier", "libcu++", "use __syncthreads"},
    {"cuda/pipeline", "libcu++", "copy with plain assignments"},
    {"cuda_pipeline", "libcu++", "copy with plain assignments"},
    {"cooperative_groups/memcpy_async.h", "libcu++", "copy with plain assignments"},
    {"cuda_fp8", "8-bit floating point", "use __half"},
    {"cuda_fp6", "6-bit floating point", "use __half"},
    {"cuda_fp4", "4-bit floating point", "use __half"},
    {"mma.h", "WMMA", "write the product as plain loops"},
    {"cublas", "cuBLAS", CALL_IT},
    {"cufft", "cuFFT", CALL_IT},
    {"curand", "cuRAND", "write the generator as a device function"},
    {"cusolver", "cuSOLVER", CALL_IT},
    {"cusparse", "cuSPARSE", CALL_IT},
    {"cudnn", "cuDNN", CALL_IT},
    {"nccl.h", "NCCL", "use MPI"},
    {"npp.h", "NPP", CALL_IT},
    {"nvrtc.h", "NVRTC", "put the kernels into the program's source"},
};

static bool belongs(const char *path, const char *prefix)
{
    for (const char *at = path; (at = strstr(at, prefix)); at++) {

        bool is_the_toolkits = at == path || (at - path >= 8 && starts_with(at - 8, "include/")) ||
                               (at - path >= 5 && starts_with(at - 5, "cccl/"));
        if (is_the_toolkits) return true;
    }
    return false;
}

bool cuda_accepts_header(const char *path, Place place, Error *err)
{
    for (int i = 0; i < COUNT_OF(libraries); i++)
        if (belongs(path, libraries[i].prefix))
            return error_at(err, place,
                            "%s (%s) is not supported, since it needs NVIDIA's tools; %s",
                            libraries[i].name, path, libraries[i].advice);
    return true;
}

bool cuda_accepts_missing_header(Arena *arena, const char *messages, Error *err)
{
    static const char said[] = ": fatal error: ";
    const char *at = strstr(messages, said), *line = at;
    if (!at) return true;
    while (line > messages && line[-1] != '\n') line--;
    const char *colon = strchr(line, ':'), *name = at + strlen(said);
    name += *name == '\'';
    Place place = {arena_strndup(arena, line, (size_t)(colon - line)),
                   (int)strtol(colon + 1, NULL, 10)};
    return cuda_accepts_header(arena_strndup(arena, name, strcspn(name, ":'\n")), place, err);
}
