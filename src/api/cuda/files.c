/* The kernels and variables that a program's files have registered. A kernel is read when
 * it is first used, or at the start if the last run used it. */
#include "api/cuda/calls.h"

#include "runtime/ahead.h"
#include "runtime/options.h"

#include <string.h>

typedef struct File {
    Arena *arena;
    const TroikaCudaFile *registered;
    GridProgram *program; /* or NULL */
    CudaKernel *kernels;  /* one for each row */
    Block **symbols;
    struct File *next;
} File;

static File *files;

#define FOR_EACH_FILE(file) for (File * (file) = files; (file); (file) = (file)->next)

void troika_cuda_register(const TroikaCudaFile *registered)
{
    Error err;
    if (registered->abi_version != TROIKA_CUDA_ABI_VERSION) {
        error_set(&err,
                  "this program was built by a newer troika than its libtroika; install that one");
        session_fail(&err);
    }
    session_lock();
    Arena *arena = arena_new();
    File *file = NEW(arena, File);
    *file = (File){arena,
                   registered,
                   NULL,
                   NEW_ARRAY(arena, CudaKernel, registered->kernel_count + 1),
                   NEW_ARRAY(arena, Block *, registered->symbol_count + 1),
                   files};
    files = file;
    for (int i = 0; i < registered->kernel_count; i++) {
        const TroikaCudaKernel *row = &registered->kernels[i];
        file->kernels[i] = (CudaKernel){file, row};
        if (row->tag && !(row->is_guess && *row->tag)) *row->tag = &file->kernels[i];
    }
    session_unlock();
}

/* Its kernels stay, since a launch may be waiting and another file's stand-in may lead to them. */
void troika_cuda_unregister(const TroikaCudaFile *registered)
{
    session_lock();
    for (File **link = &files; *link; link = &(*link)->next) {
        if ((*link)->registered != registered) continue;
        *link = (*link)->next;
        break;
    }
    session_unlock();
}

CudaKernel *files_kernel_at(const void *function)
{
    CudaKernel *guess = NULL;
    FOR_EACH_FILE(file)
    {
        for (CudaKernel *k = file->kernels; function && k->row; k++) {
            if (k->row->function != function || !k->row->tag) continue;
            if (!k->row->is_guess) return *k->row->tag;
            guess = *k->row->tag;
        }
    }
    return guess;
}

static GridProgram *program_of(File *file)
{
    Error err;
    if (!file->program &&
        !(file->program = grid_open(json_loads(file->registered->program, 0, NULL), &err)))
        session_fail(&err);
    return file->program;
}

GridKernel *files_link(CudaKernel *kernel)
{
    GridProgram *program = program_of(kernel->file);
    GridKernel *grid = &program->kernels.at[kernel->row->index];
    Error err;

    if (grid_link(grid, &err)) return grid;

    /* It calls a function of another file. */
    program->others.count = 0;
    FOR_EACH_FILE(other)
    if (other != kernel->file) LIST_PUSH(program->arena, program->others, program_of(other));
    if (!grid_link(grid, &err)) {
        error_note(&err,
                   "a __device__ function of another file needs -dc or -rdc=true on that file");
        session_fail(&err);
    }
    return grid;
}

void files_prepare(Queue *q)
{
    if (q->team || run_options.check) return;
    ahead_start(q->device);
    FOR_EACH_FILE(file)
    {
        LIST_FOR (kernel, program_of(file)->kernels) {
            Error later; /* a launch will meet it again */
            if (ahead_expects_kernel(kernel->name) && grid_link(kernel, &later))
                grid_prepare(kernel, q);
        }
    }
}

/* ---- Variables ---- */

static Block *place_symbol(Queue *q, const TroikaCudaSymbol *symbol)
{
    Error err;
    Block *block = symbol->is_managed
                       ? block_new(q, BLOCK_REGISTERED, symbol->size_bytes, symbol->address)
                       : block_new(q, BLOCK_DEVICE, symbol->size_bytes, NULL);
    if (!block) {
        error_set(&err, "out of memory: %s cannot hold the variable '%s'", q->device->ops->name,
                  symbol->name);
        session_fail(&err);
    }
    block->is_the_runtimes = true;
    if (block->buffer)
        block->buffer->label = (Label){symbol->name, symbol->layout, block->span.start};
    if (!symbol->is_managed)
        cuda_outcome(
            queue_write(q, block->span.start, symbol->address, symbol->size_bytes, NULL, &err),
            &err);
    return block;
}

static Block *find_symbol(Queue *q, const void *address, const char *name)
{
    FOR_EACH_FILE(file)
    {
        for (int i = 0; i < file->registered->symbol_count; i++) {
            const TroikaCudaSymbol *symbol = &file->registered->symbols[i];
            if (name ? strcmp(symbol->symbol, name) != 0 : symbol->address != address) continue;
            if (!file->symbols[i]) file->symbols[i] = place_symbol(q, symbol);
            return file->symbols[i];
        }
    }
    return NULL;
}

Block *files_symbol_at(Queue *q, const void *host_variable)
{
    return find_symbol(q, host_variable, NULL);
}

Block *files_symbol_named(Queue *q, const char *symbol)
{
    return find_symbol(q, NULL, symbol);
}

void files_forget_symbols(void)
{
    FOR_EACH_FILE(file)
    for (int i = 0; i < file->registered->symbol_count; i++) file->symbols[i] = NULL;
}
