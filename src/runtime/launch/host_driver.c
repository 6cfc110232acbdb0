/* A small interpreter for the IR of host drivers. Most drivers are one launch with constant sizes.
 * The rest may loop, and may read a value back from the device to decide how to go on. */
#include "runtime/launch/host_driver.h"

#include "ir/eval.h"
#include "ir/tree.h"

#include <inttypes.h>

enum { SAMPLE_DIVISOR = 64 };

struct HostDriver {
    const IrFunc *func;
    Device *device;
    Program *program;
    IrArg *values; /* by variable id; an array keeps its memory from run to run */
    IrArg *launch_args;
    IrVars arrays;
    Arena *arena;
    Packing *packing; /* or NULL */

    DevQueue *stream; /* this and the members below belong to one run */
    Cost *cost;
    Error *err;
    bool has_failed;
    Launches *list; /* NULL unless launches are only being listed */
    Arena *list_arena;
    double estimate_limit;   /* 0 unless the run is only for an estimate */
    const IrVar *exit_label; /* the label of the block that is being left, or NULL */
};

HostDriver *host_driver_open(Arena *arena, const IrFunc *func, const IrModule *module,
                             Device *device, Program *program)
{
    int most_params = 0;
    LIST_FOR (kernel, module->funcs)
        if ((*kernel)->params.count > most_params) most_params = (*kernel)->params.count;
    HostDriver *driver = NEW(arena, HostDriver);
    *driver = (HostDriver){func,
                           device,
                           program,
                           NEW_ARRAY(arena, IrArg, module->var_count),
                           NEW_ARRAY(arena, IrArg, most_params),
                           .arena = arena};
    return driver;
}

void host_driver_use_packing(HostDriver *driver, Packing *packing)
{
    driver->packing = packing;
}

void host_driver_close(HostDriver *driver)
{
    if (!driver) return;
    LIST_FOR (array, driver->arrays)
        driver->device->ops->release(driver->device, driver->values[(*array)->id].buffer_address);
}

static bool leaf_value(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    HostDriver *driver = context;
    if (leaf->op == IR_VAR) {
        *value = driver->values[leaf->var->id].value;
        return true;
    }
    IrValue bytes;
    driver->has_failed =
        !dev_wait(driver->stream, driver->err) ||
        !dev_read(driver->stream, &bytes, address, (size_t)ir_size_bytes(leaf->type), driver->err);
    if (!driver->has_failed) *value = ir_value_from_bytes(leaf->type.scalar, &bytes);
    return !driver->has_failed;
}

static bool evaluate(HostDriver *driver, const IrNode *expr, IrArg *result)
{
    if (expr->op == IR_VAR) {
        *result = driver->values[expr->var->id];
        return true;
    }
    *result = (IrArg){0};
    if (ir_evaluate(expr, leaf_value, driver, &result->value)) return true;
    return driver->has_failed ? false
                              : error_at(driver->err, expr->place,
                                         "this integer division is by zero, or overflows");
}

static bool provide_array(HostDriver *driver, const IrNode *s)
{
    IrArg count, *array = &driver->values[s->var->id];
    uint64_t size_bytes;
    if (!evaluate(driver, ir_kid(s, 0), &count)) return false;
    if (count.value.i < 0 ||
        __builtin_mul_overflow(count.value.u, ir_size_bytes(s->var->element), &size_bytes))
        return error_at(driver->err, s->place, "'%s' cannot have %" PRId64 " elements",
                        s->var->name, count.value.i);
    if (array->buffer_address && size_bytes <= array->buffer_bytes) return true;

    bool is_listed = false;
    LIST_FOR (listed, driver->arrays) is_listed |= *listed == s->var;
    if (!is_listed) LIST_PUSH(driver->arena, driver->arrays, s->var);
    if (!dev_wait(driver->stream, driver->err)) return false;
    driver->device->ops->release(driver->device, array->buffer_address);
    *array = (IrArg){0};
    DevPtr address;
    if (!driver->device->ops->alloc(driver->device, size_bytes ? size_bytes : 1, &address,
                                    driver->err))
        return error_note(driver->err, "while making room for '%s' (line %d)", s->var->name,
                          s->place.line);
    *array = (IrArg){{.u = address}, address, size_bytes};
    return true;
}

/* Times a launch, or only a sample of its groups if it has many. Returns false, which ends the run,
 * once the estimate is complete. */
static bool launch_for_estimate(HostDriver *driver, Launch l)
{
    int64_t groups = l.groups, units = driver->device->limits.units;
    if (groups >= 4 * units)
        l.groups = groups / SAMPLE_DIVISOR > units ? groups / SAMPLE_DIVISOR : units;
    Cost part = {0};
    bool ok = packing_launch(driver->packing, driver->stream, l, &part, driver->err) &&
              dev_wait(driver->stream, driver->err);
    driver->cost->seconds += part.seconds * (double)groups / (double)l.groups;
    return ok && l.groups == groups && driver->cost->seconds <= driver->estimate_limit;
}

static bool launch(HostDriver *driver, const IrNode *s)
{
    IrArg groups, items;
    if (!evaluate(driver, ir_kid(s, 0), &groups) || !evaluate(driver, ir_kid(s, 1), &items))
        return false;
    if (groups.value.i <= 0) return true;
    if (items.value.i < 1 || items.value.i > driver->device->limits.max_items)
        return error_at(driver->err, s->place,
                        "a team of %" PRId64 " threads is not possible on %s; ask for 1 to %d",
                        items.value.i, driver->device->ops->name, driver->device->limits.max_items);
    for (int i = 2; i < s->kids.count; i++)
        if (!evaluate(driver, ir_kid(s, i), &driver->launch_args[i - 2])) return false;
    Launch l = {driver->program, s->callee, driver->launch_args, groups.value.i,
                (int)items.value.i};
    if (driver->estimate_limit) return launch_for_estimate(driver, l);
    if (driver->list) {
        l.args =
            arena_copy(driver->list_arena, l.args, (size_t)(s->kids.count - 2) * sizeof *l.args);
        LIST_PUSH(driver->list_arena, *driver->list, l);
        return true;
    }
    return packing_launch(driver->packing, driver->stream, l, driver->cost, driver->err);
}

static bool run(HostDriver *driver, const IrNode *s);

static bool run_block(HostDriver *driver, const IrNode *block)
{
    for (int i = 0; i < block->kids.count && !driver->exit_label; i++)
        if (!run(driver, ir_kid(block, i))) return false;
    if (driver->exit_label == block->var) driver->exit_label = NULL;
    return true;
}

static bool run_for(HostDriver *driver, const IrNode *loop)
{
    IrArg *counter = &driver->values[loop->var->id], end;
    if (!evaluate(driver, ir_kid(loop, 0), counter) || !evaluate(driver, ir_kid(loop, 1), &end))
        return false;
    for (; counter->value.i < end.value.i && !driver->exit_label; counter->value.i++)
        if (!run_block(driver, ir_body(loop))) return false;
    return true;
}

static bool run(HostDriver *driver, const IrNode *s)
{
    IrArg value = {0};
    switch (s->op) {
    case IR_LAUNCH: return launch(driver, s);
    case IR_ARRAY: return provide_array(driver, s);
    case IR_BLOCK: return run_block(driver, s);
    case IR_FOR: return run_for(driver, s);
    case IR_IF:
        return evaluate(driver, ir_kid(s, 0), &value) &&
               run_block(driver, ir_kid(s, value.value.u ? 1 : 2));
    case IR_EXIT: driver->exit_label = s->var; return true;
    case IR_LOOP:
        while (!driver->exit_label)
            if (!run_block(driver, ir_body(s))) return false;
        return true;
    default: /* a let, a declaration or a set */
        if (s->kids.count && !evaluate(driver, ir_kid(s, 0), &value)) return false;
        driver->values[s->var->id] = value;
        return true;
    }
}

bool host_driver_run(HostDriver *driver, DevQueue *stream, const IrArg *args, Cost *cost,
                     Error *err)
{
    driver->stream = stream;
    driver->cost = cost;
    driver->err = err;
    driver->has_failed = false;
    driver->exit_label = NULL;
    for (int i = 0; i < driver->func->params.count; i++)
        driver->values[driver->func->params.at[i]->id] = args[i];
    return run_block(driver, driver->func->body);
}

bool host_driver_list(HostDriver *driver, const IrArg *args, Arena *arena, Launches *launches)
{
    static const IrOp unlisted[] = {IR_LOAD, IR_ARRAY, IR_FOR, IR_LOOP};
    if (driver->packing) return false;
    for (int i = 0; i < COUNT_OF(unlisted); i++)
        if (ir_find(driver->func->body, unlisted[i])) return false;
    Error ignored;
    driver->list = launches;
    driver->list_arena = arena;
    bool ok = host_driver_run(driver, NULL, args, NULL, &ignored);
    driver->list = NULL;
    return ok;
}

double host_driver_estimate(HostDriver *driver, DevQueue *stream, const IrArg *args,
                            double limit_seconds, Error *err)
{
    Cost sum = {0};
    driver->estimate_limit = limit_seconds;
    host_driver_run(driver, stream, args, &sum, err);
    driver->estimate_limit = 0;
    return sum.seconds;
}
