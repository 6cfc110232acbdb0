/* Managed and pinned memory on a device that cannot reach the host's memory. Each such block has a
 * *mirror*, a copy on the device. Before a launch, the blocks that the kernel can reach are copied
 * to their mirrors, with the pointers in them unchanged; opt/adapt/mirrored.h says how the kernel
 * translates those. Afterwards, only the bytes that the kernel changed are written back, since
 * other threads of the host may be writing the rest. */
#include "api/cuda/calls.h"

#include "opt/adapt/mirrored.h"
#include "runtime/memory/rows.h"

#include <stdlib.h>
#include <string.h>

enum { COMPARED_BYTES = 4096, ADDRESS_BITS = 48 };

static const char *const added_globals[MIRRORED_PARAMS] = {"mirrors@head", "mirrors@rows",
                                                           "mirrors@marks"};

struct MirroredKernel {
    GridProgram program; /* its arena holds this struct, and any rewritten kernel */
    GridKernel *grid;    /* the original, if it needed no change */
    bool reads_rows;
    KernelSummary summary; /* this and `shifts` describe the original kernel */
    ShiftCache *shifts;
};

typedef struct Mirroring {
    Arena *arena;
    Queue *queue;
    const GridCall *original;
    const MirroredKernel *form;
    bool is_redirected;
    LIST(Block *) rows, written;
    Buffer *tables[MIRRORED_PARAMS];
} Mirroring;

/* ---- One block ---- */

/* The mirror starts this far into its buffer, so that it has the same alignment as its block. */
static size_t skew_of(const Block *block)
{
    return block->span.start % DEV_ALIGN_BYTES;
}

static DevPtr mirror_of(const Block *block, uint64_t address)
{
    return block->buffer->span.start + skew_of(block) + (address - block->span.start);
}

static bool copy(Queue *q, Rows to, Rows from, size_t size_bytes, Error *err)
{
    return !size_bytes || rows_copy(q, to, from, (size_t[]){size_bytes, 1, 1}, err);
}

static Rows on_host(const void *bytes)
{
    return (Rows){(uintptr_t)bytes, .is_on_host = true};
}

static size_t compared_from(size_t at, size_t size_bytes)
{
    return size_bytes - at < COMPARED_BYTES ? size_bytes - at : COMPARED_BYTES;
}

static bool make_mirror(Queue *q, Block *block, Error *err)
{
    size_t size_bytes = span_bytes(&block->span);
    if (!block->shadow && !(block->shadow = malloc(size_bytes)))
        return error_coded(err, ERROR_HOST_MEMORY,
                           "out of host memory for a copy of managed or pinned memory");
    block->buffer = buffer_new_padded(q, skew_of(block) + size_bytes, OVERRUN_BYTES, err);
    return block->buffer ||
           error_note(err, "while copying managed or pinned memory that a kernel can reach");
}

/* Brings the mirror up to date, in one copy from the first change to the last. */
static bool send(Queue *q, Block *block, Error *err)
{
    bool is_new = !block->buffer;
    if (is_new && !make_mirror(q, block, err)) return false;
    const char *host = pointer_to(block->span.start);
    size_t size_bytes = span_bytes(&block->span), first = 0, end = 0;
    for (size_t at = 0, step; at < size_bytes; at += step) {
        step = compared_from(at, size_bytes);
        if (!is_new && memcmp(block->shadow + at, host + at, step) == 0) continue;
        memcpy(block->shadow + at, host + at, step);
        if (!end) first = at;
        end = at + step;
    }
    return copy(q, (Rows){mirror_of(block, block->span.start + first)},
                on_host(block->shadow + first), end - first, err);
}

/* Applies the kernel's changes to the host's memory and to the shadow copy. Returns false if the
 * host has meanwhile stored another value in a byte that the kernel changed. */
static bool merge(char *host, char *shadow, const char *result, size_t size_bytes)
{
    bool agree = true;
    for (size_t i = 0; i < size_bytes; i++) {
        if (result[i] == shadow[i]) continue;
        agree &= host[i] == shadow[i] || host[i] == result[i];
        host[i] = shadow[i] = result[i];
    }
    return agree;
}

static bool bring_back(const Mirroring *m, Block *block, Error *err)
{
    size_t size_bytes = span_bytes(&block->span);
    char *host = pointer_to(block->span.start), *result = malloc(size_bytes);
    if (!result)
        return error_coded(err, ERROR_HOST_MEMORY,
                           "out of host memory for a copy of managed or pinned memory");
    bool ok = copy(m->queue, on_host(result), (Rows){mirror_of(block, block->span.start)},
                   size_bytes, err);
    for (size_t at = 0, step; ok && at < size_bytes; at += step) {
        step = compared_from(at, size_bytes);
        if (memcmp(block->shadow + at, result + at, step) == 0 ||
            merge(host + at, block->shadow + at, result + at, step))
            continue;
        ok = error_at(err, m->original->kernel->linked->funcs.at[0]->place,
                      "'%s' and a thread of the host changed the same managed or pinned memory at "
                      "once, and %s has only a copy of it; let one wait for the other, or choose "
                      "another device with TROIKA_DEVICE",
                      m->original->kernel->name, m->queue->device->ops->name);
    }
    free(result);
    return ok;
}

/* ---- The kernel's forms ---- */

static GridKernel *add_rewritten(GridProgram *program, const GridKernel *original, IrModule *module)
{
    Arena *arena = program->arena;
    LIST_PUSH(arena, program->kernels, *original);
    GridKernel *k = program->kernels.at;
    int count = original->linked->funcs.at[0]->params.count;
    k->program = program;
    k->linked = module;
    k->instances.count = k->instances.capacity = 0;
    k->globals = (Strings){0};
    LIST_FOR (name, original->globals) LIST_PUSH(arena, k->globals, *name);
    k->params = NEW_ARRAY(arena, Parameter, count + MIRRORED_PARAMS);
    memcpy(k->params, original->params, (size_t)count * sizeof *k->params);
    for (int i = 0; i < MIRRORED_PARAMS; i++) {
        LIST_PUSH(arena, k->globals, added_globals[i]);
        k->params[count + i] = (Parameter){
            added_globals[i], i == MIRRORED_ROWS ? MIRRORED_ROWS_LAYOUT : "[]u32", IR_PTR};
    }
    return k;
}

static const MirroredKernel *form_of(CudaKernel *kernel, GridKernel *grid, bool is_redirected)
{
    if (kernel->mirrored[is_redirected]) return kernel->mirrored[is_redirected];
    Arena *arena = arena_new();
    Mirrored made = mirrored_rewrite(arena, grid->linked, is_redirected);
    MirroredKernel *form = kernel->mirrored[is_redirected] = NEW(arena, MirroredKernel);
    *form = (MirroredKernel){{arena},
                             grid,
                             made.reads_rows,
                             summarise_kernel(arena, grid->linked),
                             shift_cache_new(arena, grid->linked)};
    if (made.module) form->grid = add_rewritten(&form->program, grid, made.module);
    return form;
}

void mirrors_close(CudaKernel *kernel)
{
    for (int i = 0; i < COUNT_OF(kernel->mirrored); i++)
        if (kernel->mirrored[i]) grid_close(&kernel->mirrored[i]->program);
}

/* ---- One launch ---- */

static Block *mirrored_block_at(uint64_t address)
{
    Block *block = block_at(address);
    return block && block->is_mirrored ? block : NULL;
}

static bool has_other_registered_block(const Block *own)
{
    for (const Block *block = block_after(0); block; block = block_after(block->span.end))
        if (block != own && block->is_mirrored && block->kind == BLOCK_REGISTERED) return true;
    return false;
}

/* Whether the address alone says which block a pointer argument is meant for. A pointer that lies
 * in no block may have been moved out of any, as `slab - first` is. Registered blocks lie wherever
 * the program has put them, so such a pointer may also have landed inside another block. And where
 * two registered blocks touch, one pointer may be used for both. */
static bool identifies_its_block(uint64_t address)
{
    const Block *block = block_at(address);
    if (!block) return !address;
    if (!block->is_mirrored || block->kind != BLOCK_REGISTERED) return true;
    if (address != block->span.start) return !has_other_registered_block(block);
    const Block *after = block_after(block->span.end);
    return block_after(address - 1) == block && (!after || after->span.start != block->span.end);
}

/* Whether a pointer to the very start of a block may have been moved there out of another. */
static bool may_be_shifted(CudaKernel *kernel, GridKernel *grid, const IrArg *given)
{
    int count = grid->linked->funcs.at[0]->params.count;
    IrArg args[count];
    for (int p = 0; p < count; p++) {
        const Block *block = grid->params[p].scalar == IR_PTR ? block_at(given[p].value.u) : NULL;
        args[p] = (IrArg){given[p].value};
        if (block) args[p] = (IrArg){given[p].value, block->span.start, span_bytes(&block->span)};
    }
    const Witness *witnesses = shift_cache_witnesses(form_of(kernel, grid, true)->shifts, args);
    for (int p = 0; witnesses && p < count; p++) {
        const Block *block = args[p].buffer_bytes ? block_at(args[p].value.u) : NULL;
        if (!block || !pointer_may_be_shifted(witnesses[p])) continue;
        bool has_other_block = block->kind == BLOCK_REGISTERED && has_other_registered_block(block);
        if (witnesses[p].kind == WITNESS_OUTSIDE || has_other_block) return true;
    }
    return false;
}

static bool can_redirect(const GridKernel *k, const IrArg *args)
{
    for (int p = 0; p < k->parts.count; p++)
        if (k->params[GRID_PARAMS + p].scalar == IR_PTR &&
            !identifies_its_block(args[GRID_PARAMS + p].value.u))
            return false;
    return true;
}

static void note_written(Mirroring *m, Block *block)
{
    if (!block->is_written) LIST_PUSH(m->arena, m->written, block);
    block->is_written = true;
}

static bool send_given(Mirroring *m, const IrArg *args, int count, MirroredHead *head, Error *err)
{
    for (int p = 0; m->is_redirected && p < count; p++) {
        Block *block = m->original->kernel->params[p].scalar == IR_PTR
                           ? mirrored_block_at(args[p].value.u)
                           : NULL;
        if (!block) continue;
        if (!m->form->reads_rows && !send(m->queue, block, err)) return false;
        if (m->form->summary.params[p].writes) note_written(m, block);
        head->homes[p] = args[p].value.u;
    }
    return true;
}

static bool send_all(Mirroring *m, Error *err)
{
    for (Block *block = block_after(0); block; block = block_after(block->span.end)) {
        if (!block->is_mirrored) continue;
        if (!send(m->queue, block, err)) return false;
        LIST_PUSH(m->arena, m->rows, block);
    }
    return true;
}

static bool send_table(Mirroring *m, int which, const void *bytes, size_t size_bytes, Error *err)
{
    Buffer *table = m->tables[which] = buffer_new(m->queue, size_bytes, 0, err);
    return table && queue_write(m->queue, table->span.start, bytes, size_bytes, NULL, err);
}

static size_t head_bytes(int param_count)
{
    return sizeof(MirroredHead) + (size_t)param_count * sizeof(uint64_t);
}

static bool send_tables(Mirroring *m, MirroredHead *head, int param_count, Error *err)
{
    size_t count = (size_t)m->rows.count, room = count + 1;
    MirroredRow *rows = NEW_ARRAY(m->arena, MirroredRow, room);
    for (size_t i = 0; i < count; i++) {
        const Block *block = m->rows.at[i];
        size_t overrun_bytes = block->kind == BLOCK_REGISTERED ? 0 : OVERRUN_BYTES;
        rows[i] = (MirroredRow){block->span.start, block->span.end + overrun_bytes,
                                mirror_of(block, block->span.start)};
        head->end = rows[i].end;
    }
    head->row_count = count;
    head->start = rows->start;
    return send_table(m, MIRRORED_HEAD, head, head_bytes(param_count), err) &&
           send_table(m, MIRRORED_ROWS, rows, room * sizeof *rows, err) &&
           send_table(m, MIRRORED_MARKS, NEW_ARRAY(m->arena, uint32_t, room),
                      room * sizeof(uint32_t), err);
}

static DevPtr redirected(const Mirroring *m, uint64_t address)
{
    const Block *block = m->is_redirected ? mirrored_block_at(address) : NULL;
    return block ? mirror_of(block, address) : address;
}

static DevPtr global_address(void *context, Queue *q, const char *name, Error *err)
{
    const Mirroring *m = context;
    for (int i = 0; i < MIRRORED_PARAMS; i++)
        if (name == added_globals[i]) return m->tables[i]->span.start;
    return redirected(m, m->original->global(m->original->context, q, name, err));
}

/* Copies the arguments, and points their pointers at the mirrors. */
static const void *const *redirected_arguments(const Mirroring *m, const IrArg *args)
{
    const GridKernel *k = m->original->kernel;
    size_t count = json_array_size(k->arguments);
    char **copies = NEW_ARRAY(m->arena, char *, count + 1);
    for (size_t i = 0; i < count; i++)
        copies[i] =
            arena_copy(m->arena, m->original->arguments[i], large_argument_passed_bytes(k, i));
    for (int p = 0; p < k->parts.count; p++) {
        if (k->params[GRID_PARAMS + p].scalar != IR_PTR) continue;
        DevPtr address = redirected(m, args[GRID_PARAMS + p].value.u);
        memcpy(copies[k->parts.at[p].argument] + k->parts.at[p].offset, &address, sizeof address);
    }
    return (const void *const *)copies;
}

static bool note_marked(Mirroring *m, Error *err)
{
    if (!m->rows.count) return true;
    uint32_t *marks = NEW_ARRAY(m->arena, uint32_t, m->rows.count);
    if (!queue_read(m->queue, marks, m->tables[MIRRORED_MARKS]->span.start,
                    (size_t)m->rows.count * sizeof *marks, NULL, err))
        return false;
    for (int i = 0; i < m->rows.count; i++)
        if (marks[i]) note_written(m, m->rows.at[i]);
    return true;
}

static bool bring_all_back(Mirroring *m, Error *err)
{
    if (!note_marked(m, err)) return false;
    LIST_FOR (block, m->written)
        if (!bring_back(m, *block, err)) return false;
    return true;
}

static bool run(Mirroring *m, CudaKernel *kernel, Error *err)
{
    GridKernel *grid = m->original->kernel;
    int count = grid->linked->funcs.at[0]->params.count;
    IrArg *args = NEW_ARRAY(m->arena, IrArg, count);
    if (!grid_arguments(m->original, args, err)) return false;
    m->is_redirected = can_redirect(grid, args) && !may_be_shifted(kernel, grid, args);
    m->form = form_of(kernel, grid, m->is_redirected);
    bool is_rewritten = m->form->grid != grid;
    int address_bits = m->queue->device->limits.address_bits;
    if (is_rewritten && address_bits && address_bits < ADDRESS_BITS)
        return error_at(
            err, grid->linked->funcs.at[0]->place,
            "'%s' may keep or follow an address in managed or pinned memory, which does "
            "not fit in this board's %d bits; use only cudaMalloc and malloc",
            grid->name, address_bits);

    MirroredHead *head = arena_alloc(m->arena, head_bytes(count));
    if ((m->form->reads_rows && !send_all(m, err)) || !send_given(m, args, count, head, err) ||
        (is_rewritten && !send_tables(m, head, count, err)))
        return false;
    GridCall call = *m->original;
    call.kernel = m->form->grid;
    call.arguments = redirected_arguments(m, args);
    call.global = global_address;
    call.context = m;
    bool ok = grid_launch(&call, err) &&
              (!(m->written.count || m->rows.count) || queue_finish(m->queue, err));
    if (!ok && err->code == ERROR_NEEDS_CODE) return false;

    /* Copy back even after a failure: a kernel may record in host memory why it is about to
     * fail. */
    return bring_all_back(m, ok ? err : &(Error){0}) && ok;
}

bool mirrors_launch(CudaKernel *kernel, const GridCall *call, Error *err)
{
    Mirroring m = {arena_new(), call->queue, call};
    bool ok = run(&m, kernel, err);
    LIST_FOR (block, m.written) (*block)->is_written = false;
    for (int i = 0; i < MIRRORED_PARAMS; i++) buffer_free(m.queue, m.tables[i]);
    arena_free(m.arena);
    return ok;
}
