/* before: kernel k(a, b, c, d) { S }
 * after:  kernel k(a, b, packed) { let c = packed[0]; let d = packed[1]; S }
 *
 * One block serves all launches: the queue is in order, so a kernel has read its words before the
 * next one's are written. */
#include "runtime/launch/packed_arguments.h"

#include "opt/edit.h"

typedef struct PackedKernel {
    const IrFunc *original;
    IrFunc *func;
    LIST(int) passed, packed; /* positions among the original's parameters */
    IrArg *args;
    uint64_t *words;
} PackedKernel;

struct Packing {
    Device *device;
    PackedKernel *kernels; /* in the order of the module's functions */
    size_t block_bytes;
    DevPtr block; /* 0 until the first launch */
};

static int words_of(const Device *device, IrType type)
{
    return type.scalar == IR_PTR ? device->pointer_words : 1;
}

static bool fits(const Device *device, const IrFunc *func)
{
    int words = 0;
    LIST_FOR (param, func->params) words += words_of(device, (*param)->type);
    return !func->is_kernel || words <= device->argument_words;
}

/* The block in which a kernel may load. On a GPU only arrays stand outside the item loop. */
static IrNode *code_of(const Device *device, Arena *arena, IrFunc *kernel)
{
    IrNodes loops = {0};
    edit_loops_with_role(arena, kernel->body, IR_ITEM, &loops);
    return device->limits.execution == IR_LOCKSTEP ? ir_body(loops.at[0]) : kernel->body;
}

static void mark_uses(const IrNode *tree, const IrNode *skipped, bool *is_used)
{
    if (tree == skipped) return;
    if (tree->op == IR_VAR) is_used[tree->var->id] = true;
    LIST_FOR (kid, tree->kids) mark_uses(*kid, skipped, is_used);
}

/* Of the room, those that `code` alone cannot load come first, and then pointers, which the
 * device's compiler knows more about as parameters. */
static void choose(PackedKernel *k, const Device *device, IrModule *module, const IrNode *code)
{
    enum { MUST_PASS, POINTER, NUMBER, RANKS };
    bool *is_used = NEW_ARRAY(module->arena, bool, module->var_count);
    bool *is_used_outside = NEW_ARRAY(module->arena, bool, module->var_count);
    mark_uses(k->func->body, NULL, is_used);
    mark_uses(k->func->body, code, is_used_outside);
    int room = device->argument_words - device->pointer_words;
    for (int rank = 0; rank < RANKS; rank++) {
        for (int i = 0; i < k->func->params.count; i++) {
            const IrVar *param = k->func->params.at[i];
            int own_rank = is_used_outside[param->id]     ? MUST_PASS
                           : param->type.scalar == IR_PTR ? POINTER
                                                          : NUMBER;
            if (!is_used[param->id] || own_rank != rank) continue;
            room -= words_of(device, param->type);
            if (room >= 0 || rank == MUST_PASS)
                LIST_PUSH(module->arena, k->passed, i);
            else
                LIST_PUSH(module->arena, k->packed, i);
        }
    }
}

static void pack(PackedKernel *k, const Device *device, IrModule *module)
{
    Arena *arena = module->arena;
    IrBuilder b = {module, k->func->place};
    IrNode *code = code_of(device, arena, k->func);
    choose(k, device, module, code);

    IrVars all = k->func->params;
    IrVar *block = ir_var_new(&b, "packed", IR_VAR_FIXED, ir_type(IR_PTR));
    k->func->params = (IrVars){0};
    LIST_FOR (position, k->passed) LIST_PUSH(arena, k->func->params, all.at[*position]);
    LIST_PUSH(arena, k->func->params, block);
    IrNode *loads = ir_block(&b, NULL);
    for (int i = 0; i < k->packed.count; i++) {
        IrVar *param = all.at[k->packed.at[i]];
        param->buffer = param->align_bytes = 0;
        IrNode *word = ir_index(&b, ir_use(&b, block), ir_i64(&b, i), sizeof *k->words);
        ir_append(&b, loads, ir_statement(&b, IR_LET, param, ir_load(&b, param->type, word)));
    }
    edit_insert(&b, code, 0, loads);
    edit_flatten(arena, code);
    k->args = NEW_ARRAY(arena, IrArg, k->passed.count + 1);
    k->words = NEW_ARRAY(arena, uint64_t, k->packed.count + 1);
}

Packing *packing_open(Arena *arena, const IrModule **module, Device *device)
{
    const IrModule *original = *module;
    bool all_fit = true;
    LIST_FOR (func, original->funcs) all_fit &= !device->argument_words || fits(device, *func);
    if (all_fit) return NULL;

    IrModule *copy = ir_module_clone(arena, original);
    Packing *packing = NEW(arena, Packing);
    *packing = (Packing){device, NEW_ARRAY(arena, PackedKernel, copy->funcs.count)};
    for (int i = 0; i < copy->funcs.count; i++) {
        PackedKernel *k = &packing->kernels[i];
        *k = (PackedKernel){original->funcs.at[i], copy->funcs.at[i]};
        if (!fits(device, k->func)) pack(k, device, copy);
        size_t size_bytes = ((size_t)k->packed.count + 1) * sizeof *k->words;
        if (size_bytes > packing->block_bytes) packing->block_bytes = size_bytes;
    }
    *module = copy;
    return packing;
}

void packing_close(Packing *packing)
{
    if (packing) packing->device->ops->release(packing->device, packing->block);
}

static bool repack(Packing *packing, Launch *launch, Error *err)
{
    Device *d = packing->device;
    const PackedKernel *k = packing->kernels;
    while (k->original != launch->kernel) k++;
    launch->kernel = k->func;
    if (!k->args) return true;
    if (!packing->block && !d->ops->alloc(d, packing->block_bytes, &packing->block, err))
        return false;
    for (int i = 0; i < k->passed.count; i++) k->args[i] = launch->args[k->passed.at[i]];
    for (int i = 0; i < k->packed.count; i++) k->words[i] = launch->args[k->packed.at[i]].value.u;
    k->args[k->passed.count] = (IrArg){{.u = packing->block}, packing->block, packing->block_bytes};
    launch->args = k->args;
    return dev_write(d, packing->block, k->words, (size_t)k->packed.count * sizeof *k->words, err);
}

bool packing_launch(Packing *packing, Device *device, Launch launch, Cost *cost, Error *err)
{
    return (!packing || repack(packing, &launch, err)) &&
           device->ops->launch(device, &launch, cost, err);
}
