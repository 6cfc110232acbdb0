/* Compiles and loads programs for the cuda device, and sets up their stacks and trap reports. */
#include "device/cuda/state.h"
#include "ir/tree.h"

enum { RECURSION_STACK_BYTES = 16384 };

/* Sets the threads' stack size. The driver works that out itself for a kernel without recursion.
 * With recursion, a program's request is based on nvcc's frames, and troika's may be larger. So it
 * gets some more than it asks for, if the GPU has room. */
static bool size_stack(const Cuda *c, size_t asked_bytes, Error *err)
{
    CuResult result = c->cu.set_limit(CU_LIMIT_STACK_SIZE,
                                      asked_bytes + (c->has_recursion ? RECURSION_STACK_BYTES : 0));
    if (result && asked_bytes) result = c->cu.set_limit(CU_LIMIT_STACK_SIZE, asked_bytes);
    return cuda_succeeded(c, result, "making room for the threads' stacks", err);
}

bool cuda_reserve(Device *d, Reserve what, size_t size_bytes, Error *err)
{
    Cuda *c = with_context(d);
    if (what == RESERVE_PRINTING)
        return cuda_succeeded(c, c->cu.set_limit(CU_LIMIT_PRINTF_FIFO_SIZE, size_bytes),
                              "making room for printf", err);
    bool ok = size_stack(c, size_bytes, err);
    if (ok) c->stack_bytes = size_bytes;
    return ok;
}

static bool uses(const IrModule *module, IrOp op)
{
    LIST_FOR (func, module->funcs)
        if (ir_find((*func)->body, op)) return true;
    return false;
}

/* Tells the program where to report a trap. The report is in pinned host memory, which has the same
 * address on the GPU. */
static bool connect_fault(Cuda *c, const Program *program, Error *err)
{
    if (!c->fault) {
        if (!cuda_succeeded(
                c,
                c->cu.alloc_host((void **)&c->fault, sizeof(TrapReport), CU_HOST_ALLOC_DEVICE_MAP),
                "pinning memory", err))
            return false;
        *c->fault = (TrapReport){0};
    }
    DevPtr slot;
    return cuda_succeeded(c, c->cu.global(&slot, NULL, program->code, "troika_fault"),
                          "loading a kernel", err) &&
           cuda_succeeded(c, c->cu.copy_in(slot, (const void *)&c->fault, sizeof(DevPtr)),
                          "loading a kernel", err);
}

static CuResult find_function(const Device *d, const Program *program, int index)
{
    const Cuda *c = d->state;
    Function *f = &program->functions[index];
    int64_t fixed_bytes;
    CuResult result =
        c->cu.function(&f->code, program->code, emit_kernel_name(program->arena, index));
    f->open_array = emit_open_array(program->module->funcs.at[index], &d->limits, &fixed_bytes);
    if (result || !f->open_array) return result;
    f->most_open_bytes = d->limits.open_local_bytes - fixed_bytes;
    return c->cu.set_function_attribute(f->code, CU_MOST_DYNAMIC_SHARED_BYTES,
                                        (int)f->most_open_bytes);
}

static bool give_to_driver(const Device *d, Program *program, const char *code, Error *err)
{
    const Cuda *c = d->state;
    const IrModule *module = program->module;
    if (!cuda_succeeded(c, c->cu.load(&program->code, code), "loading a kernel", err))
        return error_note(err, "the driver may be older than the CUDA toolkit; nvidia-smi shows "
                               "the newest that it supports");
    int most_params = 0;
    program->functions = NEW_ARRAY(program->arena, Function, module->funcs.count);
    for (int i = 0; i < module->funcs.count; i++) {
        const IrFunc *func = module->funcs.at[i];
        if (func->is_kernel &&
            !cuda_succeeded(c, find_function(d, program, i), "loading a kernel", err))
            return false;
        if (func->params.count > most_params) most_params = func->params.count;
    }
    program->arg_addresses = NEW_ARRAY(program->arena, void *, most_params);
    program->prints = emit_prints(program->arena, module);
    return true;
}

static void free_program(const Device *d, Program *program)
{
    if (program->code) with_context(d)->cu.unload(program->code);
    arena_free(program->arena);
}

void cuda_unload(Device *d, Program *program)
{
    free_program(d, program);
}

/* The driver may have PTX to compile, so the module is handed to it here and not in cuda_load. */
bool cuda_compile_module(const Device *d, const IrModule *module, Program **out, bool *built,
                         Error *err)
{
    const Cuda *c = with_context(d);
    Arena *arena = arena_new(), *scratch = arena_new();
    Program *program = NEW(arena, Program);
    *program = (Program){arena, module};
    *built = false;
    const char *code = nvrtc_compile(scratch, c->nvrtc, module, c->capability, built, err);
    bool ok = code && give_to_driver(d, program, code, err);
    arena_free(scratch);
    if (ok)
        *out = program;
    else
        free_program(d, program);
    return ok;
}

bool cuda_load(Device *d, Program *program, Error *err)
{
    Cuda *c = with_context(d);
    if (uses(program->module, IR_CALL)) {
        c->has_recursion = true;
        if (!size_stack(c, c->stack_bytes, err)) return false;
    }
    return !uses(program->module, IR_TRAP) || connect_fault(c, program, err);
}
