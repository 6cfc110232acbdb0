/* A small interpreter for drivers. Most are one launch with constant sizes; the rest may loop, and
 * may read a value back from the device to decide how to go on. */
#include "runtime/launch/host_driver.h"

#include "ir/eval.h"
#include "ir/tree.h"

#include <inttypes.h>

enum { SAMPLED_PART = 64 };

struct HostDriver {
    const IrFunc *func;
    Device *device;
    Program *program;
    IrArg *values; /* by id; an array's stays from run to run */
    IrArg *launch_args;
    IrVars arrays;
    Arena *arena;
    Packing *packing; /* or NULL */

    Cost *cost;
    Error *err;
    bool has_failed;
    Launches *list; /* and its arena; NULL unless launches are only listed */
    Arena *list_arena;
    double estimate_limit; /* 0 unless the run is only for an estimate */
    const IrVar *leaving;  /* the label of the exit under way */
};

HostDriver *host_driver_open(Arena *arena, const IrFunc *func, const IrModule *module,
                             Device *device, Program *program)
{
    int most_params = 0;
    LIST_FOR (kernel, module->funcs)
        if ((*kernel)->params.count > most_params) most_params = (*kernel)->params.count;
    HostDriver *q = NEW(arena, HostDriver);
    *q = (HostDriver){func,
                      device,
                      program,
                      NEW_ARRAY(arena, IrArg, module->var_count),
                      NEW_ARRAY(arena, IrArg, most_params),
                      .arena = arena};
    return q;
}

void host_driver_use_packing(HostDriver *q, Packing *packing)
{
    q->packing = packing;
}

void host_driver_close(HostDriver *q)
{
    if (!q) return;
    LIST_FOR (array, q->arrays)
        q->device->ops->release(q->device, q->values[(*array)->id].buffer_address);
}

static bool leaf_value(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    HostDriver *q = context;
    if (leaf->op == IR_VAR) {
        *value = q->values[leaf->var->id].value;
        return true;
    }
    IrValue bytes;
    q->has_failed =
        !dev_wait(q->device, q->err) ||
        !dev_read(q->device, &bytes, address, (size_t)ir_size_bytes(leaf->type), q->err);
    if (!q->has_failed) *value = ir_value_from_bytes(leaf->type.scalar, &bytes);
    return !q->has_failed;
}

static bool evaluate(HostDriver *q, const IrNode *expr, IrArg *result)
{
    if (expr->op == IR_VAR) {
        *result = q->values[expr->var->id];
        return true;
    }
    *result = (IrArg){0};
    if (ir_evaluate(expr, leaf_value, q, &result->value)) return true;
    return q->has_failed
               ? false
               : error_at(q->err, expr->place, "this integer division is by zero, or overflows");
}

static bool provide_array(HostDriver *q, const IrNode *s)
{
    IrArg count, *array = &q->values[s->var->id];
    uint64_t size_bytes;
    if (!evaluate(q, ir_kid(s, 0), &count)) return false;
    if (count.value.i < 0 ||
        __builtin_mul_overflow(count.value.u, ir_size_bytes(s->var->element), &size_bytes))
        return error_at(q->err, s->place, "'%s' cannot have %" PRId64 " elements", s->var->name,
                        count.value.i);
    if (array->buffer_address && size_bytes <= array->buffer_bytes) return true;

    bool is_listed = false;
    LIST_FOR (listed, q->arrays) is_listed |= *listed == s->var;
    if (!is_listed) LIST_PUSH(q->arena, q->arrays, s->var);
    if (!dev_wait(q->device, q->err)) return false;
    q->device->ops->release(q->device, array->buffer_address);
    *array = (IrArg){0};
    DevPtr address;
    if (!q->device->ops->alloc(q->device, size_bytes ? size_bytes : 1, &address, q->err))
        return error_note(q->err, "while making room for '%s' (line %d)", s->var->name,
                          s->place.line);
    *array = (IrArg){{.u = address}, address, size_bytes};
    return true;
}

/* Returns false, to end the run, once it has an answer. */
static bool launch_for_estimate(HostDriver *q, Launch l)
{
    int64_t groups = l.groups, units = q->device->limits.units;
    if (groups >= 4 * units)
        l.groups = groups / SAMPLED_PART > units ? groups / SAMPLED_PART : units;
    Cost part = {0};
    bool ok =
        packing_launch(q->packing, q->device, l, &part, q->err) && dev_wait(q->device, q->err);
    q->cost->seconds += part.seconds * (double)groups / (double)l.groups;
    return ok && l.groups == groups && q->cost->seconds <= q->estimate_limit;
}

static bool launch(HostDriver *q, const IrNode *s)
{
    IrArg groups, items;
    if (!evaluate(q, ir_kid(s, 0), &groups) || !evaluate(q, ir_kid(s, 1), &items)) return false;
    if (groups.value.i <= 0) return true;
    if (items.value.i < 1 || items.value.i > q->device->limits.max_items)
        return error_at(q->err, s->place,
                        "a team of %" PRId64 " threads is not possible on %s; ask for 1 to %d",
                        items.value.i, q->device->ops->name, q->device->limits.max_items);
    for (int i = 2; i < s->kids.count; i++)
        if (!evaluate(q, ir_kid(s, i), &q->launch_args[i - 2])) return false;
    Launch l = {q->program, s->callee, q->launch_args, groups.value.i, (int)items.value.i};
    if (q->estimate_limit) return launch_for_estimate(q, l);
    if (q->list) {
        l.args = arena_copy(q->list_arena, l.args, (size_t)(s->kids.count - 2) * sizeof *l.args);
        LIST_PUSH(q->list_arena, *q->list, l);
        return true;
    }
    return packing_launch(q->packing, q->device, l, q->cost, q->err);
}

static bool run(HostDriver *q, const IrNode *s);

static bool run_block(HostDriver *q, const IrNode *block)
{
    for (int i = 0; i < block->kids.count && !q->leaving; i++)
        if (!run(q, ir_kid(block, i))) return false;
    if (q->leaving == block->var) q->leaving = NULL;
    return true;
}

static bool run_for(HostDriver *q, const IrNode *loop)
{
    IrArg *counter = &q->values[loop->var->id], end;
    if (!evaluate(q, ir_kid(loop, 0), counter) || !evaluate(q, ir_kid(loop, 1), &end)) return false;
    for (; counter->value.i < end.value.i && !q->leaving; counter->value.i++)
        if (!run_block(q, ir_body(loop))) return false;
    return true;
}

static bool run(HostDriver *q, const IrNode *s)
{
    IrArg value = {0};
    switch (s->op) {
    case IR_LAUNCH: return launch(q, s);
    case IR_ARRAY: return provide_array(q, s);
    case IR_BLOCK: return run_block(q, s);
    case IR_FOR: return run_for(q, s);
    case IR_IF:
        return evaluate(q, ir_kid(s, 0), &value) && run_block(q, ir_kid(s, value.value.u ? 1 : 2));
    case IR_EXIT: q->leaving = s->var; return true;
    case IR_LOOP:
        while (!q->leaving)
            if (!run_block(q, ir_body(s))) return false;
        return true;
    default: /* a let, a declaration or a set */
        if (s->kids.count && !evaluate(q, ir_kid(s, 0), &value)) return false;
        q->values[s->var->id] = value;
        return true;
    }
}

bool host_driver_run(HostDriver *q, const IrArg *args, Cost *cost, Error *err)
{
    q->cost = cost;
    q->err = err;
    q->has_failed = false;
    q->leaving = NULL;
    for (int i = 0; i < q->func->params.count; i++) q->values[q->func->params.at[i]->id] = args[i];
    return run_block(q, q->func->body);
}

bool host_driver_list(HostDriver *q, const IrArg *args, Arena *arena, Launches *launches)
{
    static const IrOp unlisted[] = {IR_LOAD, IR_ARRAY, IR_FOR, IR_LOOP};
    if (q->packing) return false;
    for (int i = 0; i < COUNT_OF(unlisted); i++)
        if (ir_find(q->func->body, unlisted[i])) return false;
    Error ignored;
    q->list = launches;
    q->list_arena = arena;
    bool ok = host_driver_run(q, args, NULL, &ignored);
    q->list = NULL;
    return ok;
}

double host_driver_estimate(HostDriver *q, const IrArg *args, double limit_seconds, Error *err)
{
    Cost sum = {0};
    q->estimate_limit = limit_seconds;
    host_driver_run(q, args, &sum, err);
    q->estimate_limit = 0;
    return sum.seconds;
}
