/* The state and helpers that the CUDA runtime's entry points share. All streams run in order on the
 * default queue, which is one of the orders that CUDA allows. */
#ifndef TROIKA_API_CUDA_CALLS_H
#define TROIKA_API_CUDA_CALLS_H

#include "api/linker.h"
#include "api/session.h"
#include "runtime/programs/large_arguments.h"
#include "troika/cuda/cuda_runtime_api.h"

enum { LIMIT_COUNT = cudaLimitMallocHeapSize + 1 };

/* All that the adapter keeps from one call to the next. It needs the session's lock. */
typedef struct CudaState {
    /* errors.c */
    pid_t owner;       /* the process that opened the device; 0 before that */
    cudaError_t fault; /* a kernel's failure, which all later calls return */
    int warnings;

    /* files.c */
    Queue *queue; /* once the device is open */
    Linker linker;
    struct Placed *placed;
    bool has_unplaced_files; /* some files' managed variables may have no blocks yet */
    LinkFile *unloaded;      /* files that are unloaded but not yet released */
    struct Placed *orphans;  /* the variables of those files */
    DeferredCall release_unloaded;

    /* memory.c */
    Span *blocks;
    int mirrored_count;
    uint64_t mapped_count; /* how many blocks map_apart has placed so far */

    /* device.c */
    unsigned device_flags;
    struct {
        bool is_set;
        size_t size_bytes;
    } limits[LIMIT_COUNT];

    /* streams.c */
    Span *handles;
} CudaState;

extern CudaState cuda_state;

/* ---- errors.c ---- */

/* Starts an entry point: declares the queue `q`, and holds the lock until the function returns. If
 * a kernel has failed earlier, the function returns that error at once. */
#define ENTER_CUDA                                                              \
    __attribute__((cleanup(cuda_leave), unused)) Queue *const q = cuda_enter(); \
    if (cuda_state.fault) return cuda_set_error(cuda_state.fault)

Queue *cuda_enter(void);
void cuda_leave(Queue *const *entered);

/* Records the error as this thread's last error, and returns it. */
cudaError_t cuda_set_error(cudaError_t error);

/* The same, for a call whose work is skipped. Many programs never check for errors, so the message
 * is also printed as a warning. */
cudaError_t cuda_skip(cudaError_t error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fails as cuda_skip does if `flags` has a bit that is not in `known`. */
cudaError_t cuda_check_flags(const char *call, unsigned flags, unsigned known);

/* Turns the result of a queue operation into a CUDA error. A kernel's own assert or __trap is an
 * error as in CUDA, and any other failure ends the program. */
cudaError_t cuda_error_from(bool ok, const Error *err);
cudaError_t cuda_finish(Queue *q);

/* ---- memory.c ---- */

/* Padding after each allocation. A GPU's allocator leaves room there too, and programs depend on
 * that when their last thread block has surplus threads and no bounds test. This is enough for
 * 1,024 doubles. */
enum { OVERRUN_BYTES = 8 << 10 };

typedef enum BlockKind { BLOCK_DEVICE, BLOCK_MANAGED, BLOCK_PINNED, BLOCK_REGISTERED } BlockKind;

/* An allocation that kernels can reach. Its span holds the addresses that the program knows. */
typedef struct Block {
    Span span;
    BlockKind kind;
    bool is_owned_by_runtime; /* a symbol or an array, which the program cannot free */

    /* If the device cannot reach this host memory, `buffer` is a *mirror*: a copy on the device,
     * which is made when a kernel first needs it. */
    bool is_mirrored;
    Buffer *buffer;
    char *shadow;    /* a copy of the mirror's contents, to find changes against */
    bool is_written; /* the current launch may write it */
} Block;

/* `host` is the memory to register, or NULL. The result is NULL if there is no room. */
Block *block_new(Queue *q, BlockKind kind, size_t size_bytes, void *host);
void block_free(Queue *q, Block *block);
void blocks_free_all(Queue *q);

/* The block that holds the address, or that ends at it; or NULL. */
Block *block_at(uint64_t address);
Block *block_after(uint64_t address); /* that holds it, or else the next; or NULL */
bool blocks_have_mirrors(void);

static inline bool block_is_on_host(const Block *block)
{
    return !block || block->is_mirrored || block->kind >= BLOCK_PINNED;
}

static inline void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

/* ---- files.c ---- */

typedef struct MirroredKernel MirroredKernel;

typedef struct CudaKernel {
    struct File *file;
    const TroikaCudaKernel *row;
    int most_shared_bytes; /* the limit on dynamic shared memory, if has_shared_limit */
    bool has_shared_limit, is_used;
    /* Its forms for mirrored memory, or NULL: [0] takes the program's addresses, and [1] the
     * mirrors'. */
    MirroredKernel *mirrored[2];
} CudaKernel;

CudaKernel *files_kernel_at(const void *function); /* or NULL */
GridKernel *files_link(CudaKernel *kernel);
void files_prepare(Queue *q); /* preloads the kernels that the last run used */

/* The memory of a device variable, which is allocated and initialised on first use. NULL if there
 * is no such variable. */
Block *files_symbol_at(Queue *q, const void *host_variable);
Block *files_symbol_named(Queue *q, const char *symbol);

/* Gives all __managed__ variables their blocks. That cannot wait for their first use, since the
 * program can pass such a variable's address to a kernel without calling the runtime. */
void files_place_managed(Queue *q);
void files_forget_symbols(void);

/* ---- mirrors.c ---- */

/* Launches a call whose arguments hold the program's addresses. It waits for the kernel if that may
 * write to a mirror. */
bool mirrors_launch(CudaKernel *kernel, const GridCall *call, Error *err);
void mirrors_close(CudaKernel *kernel); /* call it before closing the kernel's program */

/* ---- device.c ---- */

enum {
    MOST_THREADS = 1024,
    USUAL_SHARED_BYTES = 48 << 10,
    MOST_SHARED_BYTES = 227 << 10,
    THREADS_PER_UNIT = 2048,
    BLOCKS_PER_UNIT = 32,
    ROW_ALIGN_BYTES = 128,
};
extern const int cuda_most_threads[GRID_DIMENSIONS], cuda_most_blocks[GRID_DIMENSIONS];

/* ---- streams.c ---- */

bool stream_is_valid(cudaStream_t stream);

#endif
