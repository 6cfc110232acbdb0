/* CUDA's runtime calls, for C and C++; docs/cuda.md says where they differ from NVIDIA's.
 *
 * The linker knows each as troika_NAME, so that libtroika does not stand in for NVIDIA's runtime in
 * a program that has both. Built programs depend on these signatures. */
#ifndef TROIKA_CUDA_RUNTIME_API_H
#define TROIKA_CUDA_RUNTIME_API_H
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__

#include "driver_types.h"

#pragma GCC visibility push(default)
#define TROIKA_LINKED(name) __asm__("troika_" #name)
#include "runtime_calls.h"

#ifdef __cplusplus
extern "C" {
#endif

TROIKA_CALL(cudaLaunchKernel, const void *kernel, dim3 grid, dim3 block, void **arguments,
            size_t shared_bytes TROIKA_OR(0), TROIKA_STREAM);

/* ---- What the host code that `troika cc` writes calls ---- */

enum { TROIKA_CUDA_ABI_VERSION = 1 };

/* The host's stand-in for a kernel, and a variable in it that is the runtime's to set. Either is
 * NULL if the host compiler has left it out, or has another name for it. */
typedef struct TroikaCudaKernel {
    const void *function;
    void **tag;
    int index;    /* in the program */
    int is_guess; /* the name may also be that of another file's kernel */
} TroikaCudaKernel;

enum { TROIKA_CUDA_MANAGED = 1, TROIKA_CUDA_WEAK = 2 };

typedef struct TroikaCudaSymbol {
    const char *symbol, *name, *layout; /* as in a TroikaGlobal */
    void *address;                      /* of the host's variable, which holds its first value */
    size_t size_bytes;
    int flags;
} TroikaCudaSymbol;

typedef struct TroikaCudaFile {
    int abi_version;
    const char *program; /* JSON, as for OpenCL */
    int kernel_count;
    const TroikaCudaKernel *kernels;
    int symbol_count;
    const TroikaCudaSymbol *symbols;
} TroikaCudaFile;

void troika_cuda_register(const TroikaCudaFile *registered);
void troika_cuda_unregister(const TroikaCudaFile *registered);

/* Follows the first of those, with the rows that abi.h describes. */
struct TroikaSymbol;
void troika_cuda_register_symbols(const TroikaCudaFile *registered, const struct TroikaSymbol *symbols,
                                  int count);

/* k<<<...>>>(...) is the first, which returns 0, and then a call of the stand-in, which calls the
 * second. An argument that the kernel gives no name is NULL. */
int troika_cuda_configure(dim3 grid, dim3 block, size_t shared_bytes TROIKA_OR(0), TROIKA_STREAM);
void troika_cuda_launch(void **tag, const char *name, const void *const *arguments, int count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#include "runtime_aliases.h"

#endif
