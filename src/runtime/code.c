/* Ties the optimiser, a device's compiler and the sequencer together. */
#include "runtime/code.h"

#include "ir/text.h"
#include "ir/tree.h"

static bool has_subgroups(Arena *arena, const IrModule *module)
{
    IrNodes barriers = {0};
    LIST_FOR (func, module->funcs) ir_collect(arena, (*func)->body, IR_BARRIER, &barriers);
    LIST_FOR (barrier, barriers)
        if (ir_is_subgroup_barrier(*barrier)) return true;
    return false;
}

Code *code_optimise(const OptRequest *request, Error *err)
{
    Arena *arena = arena_new();
    Code *code = NEW(arena, Code);
    *code = (Code){arena, {(IrModule *)request->linked}};
    bool is_ready =
        request->limits->execution == IR_AS_WRITTEN && !has_subgroups(arena, request->linked);
    if (is_ready || opt_run(arena, request, &code->made, err)) return code;
    arena_free(arena);
    return NULL;
}

bool code_compile(Code *code, Device *device, Error *err)
{
    const OptResult *made = &code->made;
    if (code->device) return true;
    const IrModule *module = made->module;
    code->packing = packing_open(code->arena, &module, device);
    if (!device->ops->compile(device, module, &code->program, err)) return false;
    code->device = device;
    if (!made->driver) return true;
    code->sequencer =
        sequencer_open(code->arena, made->driver, made->module, device, code->program);
    sequencer_use_packing(code->sequencer, code->packing);
    return true;
}

void code_free(Code *code)
{
    if (!code) return;
    sequencer_close(code->sequencer);
    packing_close(code->packing);
    if (code->device) code->device->ops->unload(code->device, code->program);
    arena_free(code->arena);
}

const char *code_text(Arena *arena, const Code *code, const Device *device)
{
    const OptResult *made = &code->made;
    Error ignored; /* code_compile reports what the device cannot express */
    const char *source = device->ops->source
                             ? device->ops->source(arena, made->module, &device->limits, &ignored)
                             : NULL;
    if (!source) source = ir_print(arena, made->module, false);
    if (!made->driver) return source;
    return arena_printf(arena, "%s\n/* The host launches it so:\n%s*/\n", source,
                        ir_print_node(arena, made->driver->body));
}

bool code_run(const Code *code, const IrArg *args, Event *done, Error *err)
{
    if (code->sequencer) return sequencer_run(code->sequencer, args, done, err);
    Launch launch = {code->program, code->made.module->funcs.at[0], args, 1, 1};
    return packing_launch(code->packing, code->device, launch, done, err);
}
