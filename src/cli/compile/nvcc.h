/* Translates nvcc's command line into one for the host compiler. */
#ifndef TROIKA_CLI_COMPILE_NVCC_H
#define TROIKA_CLI_COMPILE_NVCC_H

#include "base/arena.h"
#include "base/error.h"

typedef struct NvccCommand {
    Strings words;
    Strings kernel_flags;      /* further flags, after `words`, that apply only to kernels */
    const char *host_compiler; /* -ccbin: a program or its folder; or NULL */
    int architecture;          /* the value of __CUDA_ARCH__ */
    bool links_device_code;    /* -dlink; the real linking happens when the program runs */
    bool misses_flushing; /* -ftz=true cannot be honoured: kernels flush only under fast math */
} NvccCommand;

/* Whether the words have a CUDA source, or an option that only nvcc knows. */
bool nvcc_is_meant(Strings words);

bool nvcc_translate(Arena *arena, Strings words, NvccCommand *out, Error *err);

/* Whether the object or archive has kernels that `troika cc` compiled. */
bool nvcc_made(const char *path);

#endif
