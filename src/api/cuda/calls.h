/* What the files of CUDA's runtime calls share. All streams are the default queue, in order, which
 * is one of the orders that CUDA allows. */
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
    cudaError_t fault; /* of a kernel, which all later calls return */
    int warnings;

    /* files.c */
    Queue *queue; /* once the device is open */
    Linker linker;
    struct Placed *placed;
    bool has_unplaced_files; /* whose managed variables may have no blocks */
    LinkFile *unloaded;      /* but not yet released, */
    struct Placed *orphans;  /* and their variables */
    DeferredCall release_unloaded;

    /* memory.c */
    Span *blocks;
    int mirrored_count;
    uint64_t mapped_count; /* of all blocks that have ever had a mirror */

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

/* Declares `q`, and holds the lock until the function returns. After a kernel has failed, it
 * returns that error instead. */
#define ENTERED                                                                 \
    __attribute__((cleanup(cuda_leave), unused)) Queue *const q = cuda_enter(); \
    if (cuda_state.fault) return cuda_refuse(cuda_state.fault)

Queue *cuda_enter(void);
void cuda_leave(Queue *const *unused);

/* Makes it this thread's last error, and returns it. */
cudaError_t cuda_refuse(cudaError_t error);

/* The same for work that is then not done. Many programs never look, so it is also printed. */
cudaError_t cuda_drop(cudaError_t error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Drops a call that was given any flag but those that troika knows. */
cudaError_t cuda_check_flags(const char *call, unsigned flags, unsigned known);

/* For what the queue has answered. A kernel's own assert or __trap is an error as in CUDA, and any
 * other failure ends the program. */
cudaError_t cuda_outcome(bool ok, const Error *err);
cudaError_t cuda_finish(Queue *q);

/* ---- memory.c ---- */

/* A GPU's allocator leaves room after a buffer too, and programs whose last block has no test for
 * its surplus threads depend on that. This is enough for 1,024 doubles. */
enum { OVERRUN_BYTES = 8 << 10 };

typedef enum BlockKind { BLOCK_DEVICE, BLOCK_MANAGED, BLOCK_PINNED, BLOCK_REGISTERED } BlockKind;

/* Memory that kernels can reach, at the addresses that the program knows. */
typedef struct Block {
    Span span;
    BlockKind kind;
    bool is_the_runtimes; /* a symbol or an array, which the program cannot free */

    /* Where host and device cannot share it, `buffer` is a mirror, made when a kernel needs it. */
    bool is_mirrored;
    Buffer *buffer;
    char *image;     /* what the mirror holds */
    bool is_written; /* by the launch at hand, perhaps */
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
    int most_shared_bytes; /* that a launch may add, if the program has set a limit */
    bool has_shared_limit, is_used;
    MirroredKernel *mirrored[2]; /* given the program's addresses, and the mirrors'; or NULL */
} CudaKernel;

CudaKernel *files_kernel_at(const void *function); /* or NULL */
GridKernel *files_link(CudaKernel *kernel);
void files_prepare(Queue *q); /* the kernels that the last run used */

/* A variable's memory, made and filled when it is first asked for; NULL if there is no such one. */
Block *files_symbol_at(Queue *q, const void *host_variable);
Block *files_symbol_named(Queue *q, const char *symbol);

/* The program can hand a kernel the address of a __managed__ variable without asking for it. */
void files_place_managed(Queue *q);
void files_forget_symbols(void);

/* ---- mirrors.c ---- */

/* Launches a call that has the program's addresses. It is waited for if it may write a mirror. */
bool mirrors_launch(CudaKernel *kernel, const GridCall *call, Error *err);
void mirrors_close(CudaKernel *kernel); /* before its program is closed */

/* ---- device.c ---- */

enum {
    MOST_THREADS = 1024,
    USUAL_SHARED_BYTES = 48 << 10,
    MOST_SHARED_BYTES = 227 << 10,
    THREADS_OF_A_UNIT = 2048,
    BLOCKS_OF_A_UNIT = 32,
    ROW_ALIGN_BYTES = 128,
};
extern const int cuda_most_threads[GRID_DIMENSIONS], cuda_most_blocks[GRID_DIMENSIONS];

/* ---- streams.c ---- */

bool stream_is_valid(cudaStream_t stream);

#endif
