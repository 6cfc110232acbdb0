/* Ties the optimiser, a device's compiler and the host driver together. */
#include "runtime/compile/code.h"

#include "base/loader/lock_loan.h"
#include "ir/grid.h"
#include "ir/text.h"
#include "ir/tree.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static bool has_subgroups(Arena *arena, const IrModule *module)
{
    IrNodes barriers = {0};
    LIST_FOR (func, module->funcs) ir_collect(arena, (*func)->body, IR_BARRIER, &barriers);
    LIST_FOR (barrier, barriers)
        if (ir_is_subgroup_barrier(*barrier)) return true;
    return false;
}

/* The interpreter has no sub-groups, so it needs their barriers lowered. */
static bool runs_as_written(Arena *arena, const OptRequest *request)
{
    return request->limits->execution == IR_AS_WRITTEN && !has_subgroups(arena, request->linked) &&
           !(request->linked->has_warps && opt_find_races(arena, request).has_waits);
}

Code *code_optimise(const OptRequest *request, Error *err)
{
    Arena *arena = arena_new();
    Code *code = NEW(arena, Code);
    *code = (Code){arena, {(IrModule *)request->linked}};
    if (runs_as_written(arena, request) || opt_run(arena, request, &code->made, err)) return code;
    arena_free(arena);
    return NULL;
}

bool code_compile(Code *code, Device *device, Error *err)
{
    const OptResult *made = &code->made;
    if (code->device) return true;
    const IrModule *module = made->module;
    code->packing = packing_open(code->arena, &module, device);
    if (!device->ops->compile(device, module, &code->program, &code->was_built, err)) return false;
    code->device = device;
    if (!made->driver) return true;
    code->host_driver =
        host_driver_open(code->arena, made->driver, made->module, device, code->program);
    host_driver_use_packing(code->host_driver, code->packing);
    return true;
}

bool code_compile_under_lock(Code *code, Device *device, Error *err)
{
    lock_loan_offer();
    bool ok = code_compile(code, device, err);
    lock_loan_withdraw();
    return ok;
}

bool code_load(Code *code, Runtime *runtime, Error *err)
{
    Device *device = code->device;
    if (code->is_loaded) return true;
    code->runtime = runtime;
    device->compiles += code->was_built;
    code->is_loaded = !device->ops->load || device->ops->load(device, code->program, err);
    return code->is_loaded;
}

void code_free(Code *code)
{
    if (!code) return;
    host_driver_close(code->host_driver);
    packing_close(code->packing);
    if (code->device) {
        lock_loan_offer();
        code->device->ops->unload(code->device, code->program);
        lock_loan_withdraw();
    }
    arena_free(code->arena);
}

const char *code_text(Arena *arena, const Code *code, const Device *device)
{
    const OptResult *made = &code->made;
    Error refusal;
    const char *source = device->ops->source
                             ? device->ops->source(arena, made->module, &device->limits, &refusal)
                             : ir_print(arena, made->module, false);
    if (!source)
        source = arena_printf(arena, "refused: %s\n%s", refusal.message,
                              ir_print(arena, made->module, false));
    if (!made->driver) return source;
    return arena_printf(arena, "%s\n/* The host launches it so:\n%s*/\n", source,
                        ir_print_node(arena, made->driver->body));
}

/* Prints the note about a race once, however many variants and devices have that race. Under the
 * check only the interpreter's code prints it, since the interpreter itself names the races that
 * are not repaired for it. */
static void report_race_once(const Code *code)
{
    ReportedRaces *reported = &code->runtime->races;
    const char *note = code->made.race.note;
    if (!note || (code->runtime->options.check && code->device->limits.execution != IR_AS_WRITTEN))
        return;
    pthread_mutex_lock(&reported->mutex);
    bool is_new = true;
    LIST_FOR (old, reported->notes) is_new &= strcmp(*old, note) != 0;
    if (is_new) {
        if (!reported->arena) reported->arena = arena_new();
        LIST_PUSH(reported->arena, reported->notes, arena_strdup(reported->arena, note));
        fprintf(stderr, "%s\n", note);
    }
    pthread_mutex_unlock(&reported->mutex);
}

static bool launch(const Code *code, DevQueue *stream, const IrArg *args, Cost *cost, Error *err)
{
    if (code->host_driver) return host_driver_run(code->host_driver, stream, args, cost, err);
    Launch whole = {code->program, code->made.module->funcs.at[0], args, 1, 1};
    return packing_launch(code->packing, stream, whole, cost, err);
}

static bool launch_without_redundant_items(const Code *code, DevQueue *stream, const IrArg *given,
                                           Cost *cost, Error *err)
{
    IrArg args[code->made.module->funcs.at[0]->params.count];
    memcpy(args, given, sizeof args);
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        if (!(code->made.race.repeats >> d & 1) || args[GRID_ITEMS + d].value.i <= 1) continue;
        args[GRID_ITEMS + d].value.i = 1;
        report_race_once(code);
    }
    return launch(code, stream, args, cost, err);
}

bool code_run(const Code *code, DevQueue *stream, const IrArg *args, Cost *cost, Error *err)
{
    const RaceReport *race = &code->made.race;
    if (!race->repeats || race->is_ordered_by_waits) report_race_once(code);
    return (race->repeats ? launch_without_redundant_items : launch)(code, stream, args, cost, err);
}
