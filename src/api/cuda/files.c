/* The kernels and variables that a program's files have registered. A kernel's IR is parsed when
 * the kernel is first used, or at start-up if the last run used it. */
#include "api/cuda/calls.h"

#include "api/linker.h"
#include "runtime/compile/preload.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct File {
    LinkFile link;
    const TroikaCudaFile *registered;
    GridProgram *program;  /* or NULL */
    CudaKernel *kernels;   /* one for each row */
    bool has_lost_sibling; /* another file of its library is unloaded, but not yet released */
} File;

/* A variable that has memory on the device. Several files may define one. */
typedef struct Placed {
    const void *address;
    Block *block;
    struct Placed *next;
} Placed;

#define FOR_EACH_FILE(file)                                       \
    for (File * (file) = (File *)cuda_state.linker.files; (file); \
         (file) = (File *)(file)->link.next)

static IrModule *link_kernel(GridKernel *kernel, const char *function, Error *err)
{
    GridProgram *program = kernel->program;
    return linker_link(program->arena, &cuda_state.linker, program->owner, function,
                       &kernel->globals, err);
}

static GridProgram *program_of(File *file)
{
    if (file->program) return file->program;
    Error err;
    file->program = grid_open(json_loads(file->registered->program, 0, NULL), &err);
    if (!file->program) session_fail(&err);
    file->program->link = link_kernel;
    file->program->owner = file;
    return file->program;
}

static const char *read_ir(LinkFile *file)
{
    json_t *texts = json_object_get(program_of((File *)file)->json, "ir");
    return json_string_value(json_array_get(texts, 0));
}

/* ---- Loading and unloading ---- */

static void claim_host_stubs(File *file)
{
    for (CudaKernel *k = file->kernels; k->row; k++)
        if (k->row->tag && !(k->row->is_guess && *k->row->tag)) *k->row->tag = k;
}

void troika_cuda_register(const TroikaCudaFile *registered)
{
    Error err;
    if (registered->abi_version != TROIKA_CUDA_ABI_VERSION) {
        error_set(&err,
                  "this program was built by a newer troika than its libtroika; install that one");
        session_fail(&err);
    }
    bool is_locked = session_lock_or_borrow();
    Arena *arena = arena_new();
    File *file = NEW(arena, File);
    *file = (File){{arena, "program", read_ir},
                   registered,
                   .kernels = NEW_ARRAY(arena, CudaKernel, registered->kernel_count + 1)};
    for (int i = 0; i < registered->kernel_count; i++)
        file->kernels[i] = (CudaKernel){file, &registered->kernels[i]};
    for (int i = 0; i < registered->symbol_count; i++)
        LIST_PUSH(arena, file->link.variables,
                  {registered->symbols[i].symbol, registered->symbols[i].address});
    linker_add(&cuda_state.linker, &file->link, registered);
    claim_host_stubs(file);
    cuda_state.has_unplaced_files = true;
    session_unlock_or_return(is_locked);
}

static File *file_of(const TroikaCudaFile *registered)
{
    FOR_EACH_FILE(file)
    {
        if (file->registered == registered) return file;
    }
    return NULL;
}

void troika_cuda_register_symbols(const TroikaCudaFile *registered,
                                  const struct TroikaSymbol *symbols, int count)
{
    bool is_locked = session_lock_or_borrow();
    LinkFile *file = &file_of(registered)->link;
    file->symbols = symbols;
    file->symbol_count = count;
    session_unlock_or_return(is_locked);
}

/* Frees the file's parsed program, which program_of parses again if it is needed. */
static void close_program(File *file)
{
    for (CudaKernel *k = file->kernels; k->row; k++) mirrors_close(k);
    grid_close(file->program);
    file->program = NULL;
    for (CudaKernel *k = file->kernels; k->row; k++) *k = (CudaKernel){file, k->row};
}

static void orphan_variables(const Object *library)
{
    for (Placed **link = &cuda_state.placed, *p; (p = *link);) {
        if (!object_holds(library, p->address)) {
            link = &p->next;
            continue;
        }
        *link = p->next;
        p->next = cuda_state.orphans;
        cuda_state.orphans = p;
    }
}

/* A kernel's host stub may be shared by several files. If its tag points at the file that is going,
 * another of those files takes it over. */
static void release_host_stubs(const File *gone)
{
    for (const CudaKernel *k = gone->kernels; k->row; k++)
        if (k->row->tag && *k->row->tag == k) *k->row->tag = NULL;
    FOR_EACH_FILE(file) claim_host_stubs(file);
}

/* Frees the variables of unloaded files. A device that works in the host's memory can do so even at
 * exit, since it has no driver that could be gone. */
static void release_orphans(void)
{
    for (Placed *p; (p = cuda_state.orphans); free(p)) {
        cuda_state.orphans = p->next;
        if (!linker_is_too_late() || queue_can_use_host_memory(cuda_state.queue))
            block_free(cuda_state.queue, p->block);
    }
}

/* Releases what unloaded files have left. A kernel may refer to any file of its library, so the
 * files are freed last. */
static bool release_unloaded(void)
{
    bool can_close = linker_can_close_kernels();
    if (!linker_is_too_late() && cuda_state.queue && can_close) cuda_finish(cuda_state.queue);
    release_orphans();
    if (linker_is_too_late() || !can_close) return linker_is_too_late();
    LinkFile *files = cuda_state.unloaded;
    cuda_state.unloaded = NULL;
    for (LinkFile *gone = files; gone; gone = gone->next) close_program((File *)gone);
    FOR_EACH_FILE(file)
    {
        if (file->has_lost_sibling) close_program(file);
        file->has_lost_sibling = false;
    }
    linker_free_files(files);
    return true;
}

void troika_cuda_unregister(const TroikaCudaFile *registered)
{
    bool is_locked = session_lock_or_borrow();
    File *gone = file_of(registered);
    if (gone && linker_can_unload(&gone->link)) {
        orphan_variables(&gone->link.object);
        linker_remove(&cuda_state.linker, &gone->link);
        release_host_stubs(gone);

        /* They are marked now, since another library may have this address by the time of the
         * release. */
        FOR_EACH_FILE(file) file->has_lost_sibling |= linker_are_together(&file->link, &gone->link);
        gone->link.next = cuda_state.unloaded;
        cuda_state.unloaded = &gone->link;
        cuda_state.release_unloaded.run = release_unloaded;
        session_run_or_defer(&cuda_state.release_unloaded, is_locked);
    }
    session_unlock_or_return(is_locked);
}

/* ---- Kernels ---- */

/* Finds the kernel of a host stub. Several rows may hold the address, since a file whose own stub
 * was overridden records that of the overriding one. The best match is the file that contains
 * it. */
CudaKernel *files_kernel_at(const void *function)
{
    CudaKernel *best = NULL;
    int best_rank = 0;
    FOR_EACH_FILE(file)
    {
        for (CudaKernel *k = file->kernels; function && k->row; k++) {
            if (k->row->function != function || !k->row->tag) continue;
            int rank = 1 + !k->row->is_guess + 2 * object_holds(&file->link.object, function);
            if (rank > best_rank) best = *k->row->tag, best_rank = rank;
        }
    }
    return best;
}

GridKernel *files_link(CudaKernel *kernel)
{
    GridKernel *grid = &program_of(kernel->file)->kernels.at[kernel->row->index];
    Error err;
    if (grid_link(grid, &err)) return grid;
    error_note(&err, "a __device__ function or variable of another file needs -dc or -rdc=true on "
                     "that file");
    session_fail(&err);
}

static void store_preload_list(void)
{
    if (getpid() == cuda_state.owner) preload_store(session_runtime.preload);
}

void files_prepare(Queue *q)
{
    cuda_state.queue = q;
    linker_watch_for_exit();
    if (q->multi || session_runtime.options.check) return;
    session_runtime.preload = preload_open(&session_runtime, q->device);
    atexit(store_preload_list);
    FOR_EACH_FILE(file)
    {
        /* A library could be unloaded during the linking. */
        if (linker_can_unload(&file->link)) continue;
        LIST_FOR (kernel, program_of(file)->kernels) {
            Error later; /* ignored, since a launch will report the same error */
            if (preload_expects_kernel(session_runtime.preload, kernel->name) &&
                grid_link(kernel, &later))
                grid_prepare(kernel, q);
        }
    }
}

/* ---- Variables ---- */

static Block *place_symbol(Queue *q, const TroikaCudaSymbol *symbol)
{
    Error err;
    bool is_managed = symbol->flags & TROIKA_CUDA_MANAGED;
    Block *block = is_managed ? block_new(q, BLOCK_REGISTERED, symbol->size_bytes, symbol->address)
                              : block_new(q, BLOCK_DEVICE, symbol->size_bytes, NULL);
    if (!block) {
        error_coded(&err, ERROR_DEVICE_MEMORY, "out of memory: %s cannot hold the variable '%s'",
                    q->device->ops->name, symbol->name);
        session_fail(&err);
    }
    block->is_owned_by_runtime = true;
    if (block->buffer)
        block->buffer->label = (Label){linker_lasting_text(symbol->name),
                                       linker_lasting_text(symbol->layout), block->span.start};
    if (!is_managed)
        cuda_error_from(
            queue_write(q, block->span.start, symbol->address, symbol->size_bytes, NULL, &err),
            &err);
    return block;
}

/* The definition of the variable at this address. A strong definition may differ in size from the
 * weak one that it overrides. */
static const TroikaCudaSymbol *definition_at(const void *address)
{
    const TroikaCudaSymbol *found = NULL;
    FOR_EACH_FILE(file)
    {
        for (int i = 0; i < file->registered->symbol_count; i++) {
            const TroikaCudaSymbol *symbol = &file->registered->symbols[i];
            if (symbol->address == address &&
                (!found || found->flags & ~symbol->flags & TROIKA_CUDA_WEAK))
                found = symbol;
        }
    }
    return found;
}

Block *files_symbol_at(Queue *q, const void *host_variable)
{
    for (const Placed *p = cuda_state.placed; p; p = p->next)
        if (p->address == host_variable) return p->block;
    const TroikaCudaSymbol *symbol = definition_at(host_variable);
    if (!symbol) return NULL;
    Placed *added = malloc(sizeof *added);
    if (!added) {
        Error err;
        error_coded(&err, ERROR_HOST_MEMORY, "out of host memory while placing '%s'", symbol->name);
        session_fail(&err);
    }
    Block *block = place_symbol(q, symbol);
    *added = (Placed){host_variable, block, cuda_state.placed};
    cuda_state.placed = added;
    return added->block;
}

Block *files_symbol_named(Queue *q, const char *symbol)
{
    return files_symbol_at(q, linker_address_of(symbol));
}

void files_place_managed(Queue *q)
{
    if (!cuda_state.has_unplaced_files) return;
    cuda_state.has_unplaced_files = false;
    FOR_EACH_FILE(file)
    {
        for (int i = 0; i < file->registered->symbol_count; i++) {
            const TroikaCudaSymbol *symbol = &file->registered->symbols[i];
            if (symbol->flags & TROIKA_CUDA_MANAGED) files_symbol_at(q, symbol->address);
        }
    }
}

void files_forget_symbols(void)
{
    cuda_state.has_unplaced_files = true;
    for (Placed *p; (p = cuda_state.placed);) {
        cuda_state.placed = p->next;
        free(p);
    }
}
