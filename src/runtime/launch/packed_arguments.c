/* Writes the surplus arguments to the device before each launch. One block serves all launches: the
 * queue is in order, so a kernel has read its arguments before the next kernel's are written. */
#include "runtime/launch/packed_arguments.h"

#include "ir/tree.h"
#include "opt/adapt/pack_parameters.h"

typedef struct PackedKernel {
    const IrFunc *original;
    IrFunc *func;
    PackedParameters params;
    IrArg *args;
    uint64_t *words;
} PackedKernel;

struct Packing {
    Device *device;
    PackedKernel *kernels; /* in the order of the module's functions */
    size_t block_bytes;
    DevPtr block; /* 0 until the first launch */
};

Packing *packing_open(Arena *arena, const IrModule **module, Device *device)
{
    const IrModule *original = *module;
    ArgumentLimits limits = {device->argument_words, device->pointer_words,
                             device->limits.execution};
    bool all_fit = true;
    LIST_FOR (func, original->funcs) all_fit &= pack_is_needless(*func, limits);
    if (all_fit) return NULL;

    IrModule *copy = ir_module_clone(arena, original);
    Packing *packing = NEW(arena, Packing);
    *packing = (Packing){device, NEW_ARRAY(arena, PackedKernel, copy->funcs.count)};
    for (int i = 0; i < copy->funcs.count; i++) {
        PackedKernel *k = &packing->kernels[i];
        *k = (PackedKernel){original->funcs.at[i], copy->funcs.at[i]};
        if (!pack_is_needless(k->func, limits)) {
            k->params = pack_parameters(copy, k->func, limits);
            k->args = NEW_ARRAY(arena, IrArg, k->params.passed.count + 1);
            k->words = NEW_ARRAY(arena, uint64_t, k->params.packed.count + 1);
        }
        size_t size_bytes = ((size_t)k->params.packed.count + 1) * sizeof *k->words;
        if (size_bytes > packing->block_bytes) packing->block_bytes = size_bytes;
    }
    *module = copy;
    return packing;
}

void packing_close(Packing *packing)
{
    if (packing) packing->device->ops->release(packing->device, packing->block);
}

static bool repack(Packing *packing, DevQueue *stream, Launch *launch, Error *err)
{
    Device *d = packing->device;
    const PackedKernel *k = packing->kernels;
    while (k->original != launch->kernel) k++;
    launch->kernel = k->func;
    if (!k->args) return true;
    if (!packing->block && !d->ops->alloc(d, packing->block_bytes, &packing->block, err))
        return false;
    for (int i = 0; i < k->params.passed.count; i++)
        k->args[i] = launch->args[k->params.passed.at[i]];
    for (int i = 0; i < k->params.packed.count; i++)
        k->words[i] = launch->args[k->params.packed.at[i]].value.u;
    k->args[k->params.passed.count] =
        (IrArg){{.u = packing->block}, packing->block, packing->block_bytes};
    launch->args = k->args;
    return dev_write(stream, packing->block, k->words,
                     (size_t)k->params.packed.count * sizeof *k->words, err);
}

bool packing_launch(Packing *packing, DevQueue *stream, Launch launch, Cost *cost, Error *err)
{
    return (!packing || repack(packing, stream, &launch, err)) &&
           stream->device->ops->launch(stream, &launch, cost, err);
}
