/* The interp device, which passes each operation to the interpreter in src/ir/interp. All work is
 * finished by the time that a call returns. */
#include "device/interp/interp.h"

#include "base/clock.h"
#include "device/costs.h"
#include "ir/interp.h"

#include <stdio.h>

struct Program {
    Arena *arena;
    const IrModule *module;
    IrCode *code; /* NULL until it is loaded */
};

static bool open_interp(Device *d, Error *err)
{
    if (d->ordinal) return error_set(err, "there is only one interpreter; ask for 'interp'");
    snprintf(d->description, sizeof d->description,
             "interpreter; finds races, uninitialised values and access out of bounds");
    d->limits = (IrLimits){.execution = IR_AS_WRITTEN,
                           .units = 1,
                           .max_items = 1024,
                           .lockstep_items = 1,
                           .costs = dev_interp_costs};
    d->state = ir_memory_new();
    return true;
}

static void set_lenient(Device *d, bool lenient, Error *race)
{
    ir_memory_set_lenient(d->state, lenient, race);
}

static uint64_t take_refused(Device *d)
{
    return ir_memory_take_refused(d->state);
}

static bool alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err)
{
    return ir_memory_alloc(d->state, size_bytes, out, err);
}

static void release(Device *d, DevPtr p)
{
    ir_memory_release(d->state, p);
}

static bool copy(DevQueue *q, const Copy *c, Error *err)
{
    const Device *d = q->device;
    if (c->kind == COPY_IN) return ir_memory_write(d->state, c->dev, c->host, c->size_bytes, err);
    if (c->kind == COPY_OUT) return ir_memory_read(d->state, c->host, c->dev, c->size_bytes, err);
    return ir_memory_move(d->state, c->dev, c->source, c->size_bytes, err);
}

/* The interpreter has no compiler. Preparing the code puts its constants into the device's memory,
 * so that is left to `load`. */
static bool compile(const Device *d, const IrModule *module, Program **out, bool *built, Error *err)
{
    Arena *arena = arena_new();
    *out = arena_copy(arena, &(Program){arena, module}, sizeof(Program));
    *built = false;
    return true;
}

static bool load(Device *d, Program *p, Error *err)
{
    p->code = ir_code_new(p->module, d->state, err);
    return p->code;
}

static void unload(Device *d, Program *p)
{
    if (p->code) ir_code_free(p->code);
    arena_free(p->arena);
}

static bool launch(DevQueue *q, const Launch *l, Cost *cost, Error *err)
{
    double start = clock_seconds();
    bool ok = ir_interpret(l->program->code, l->kernel, l->args, err);
    if (cost) cost->seconds += clock_seconds() - start;
    return ok;
}

static void close_interp(Device *d)
{
    ir_memory_free(d->state);
}

const DeviceOps dev_interp = {
    .name = "interp",
    .role = ROLE_REFERENCE,
    .open = open_interp,
    .alloc = alloc,
    .release = release,
    .copy = copy,
    .compile = compile,
    .load = load,
    .unload = unload,
    .launch = launch,
    .close = close_interp,
    .reference = &(const ReferenceOps){set_lenient, take_refused},
};
