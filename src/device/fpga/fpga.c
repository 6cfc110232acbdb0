/* Implements the fpga device's operations from three parts: the design generator in src/hls, the
 * driver, and a transport. */
#include "device/fpga/fpga.h"

#include "base/settings.h"
#include "device/costs.h"
#include "device/fpga/core.h"
#include "device/fpga/driver.h"
#include "hls/registers.h"
#include "hls/rtl.h"
#include "ir/traps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Program {
    Arena *arena;
    Driver driver;
};

static void describe(Device *d, const Board *board)
{
    d->limits = (IrLimits){.execution = IR_PIPELINES,
                           .units = 1,
                           .max_items = 1024,
                           .lockstep_items = 1,
                           .vector_bytes = (int)board->port_bits / 8,
                           .local_bytes = board->ram_bytes,
                           .multipliers = (int)board->multipliers,
                           .max_lanes = (int)board->lanes,
                           .address_bits = (int)board->address_bits,
                           .latency_cycles = (int)board->latency_cycles,
                           .has_fixed_designs = board->flow,
                           .takes_any_size = board->any_size,
                           .costs = dev_fpga_costs};
    d->argument_words = REG_MAX_ARGS;
    d->pointer_words = 1;
    d->stays_with_parent = board->hardware;
    d->memory_bytes = (size_t)board->memory_bytes;
    snprintf(d->description, sizeof d->description,
             "%s%s: %" PRId64 " multipliers, %" PRId64 " KiB of RAM, %" PRId64
             "-bit memory %" PRId64 " cycles away",
             board->hardware ? "a board, through " : "simulated by Verilator",
             board->hardware ? transport_link_name(board) : "", board->multipliers,
             board->ram_bytes >> 10, board->port_bits, board->latency_cycles);
}

static bool fpga_is_requested(void)
{
    return setting_text(BOARD_HARDWARE_SETTING, NULL);
}

static bool fpga_open(Device *d, Error *err)
{
    if (d->ordinal != 0) return error_set(err, "there is one FPGA; call it fpga");
    Fpga *fpga = calloc(1, sizeof *fpga);
    if (!fpga)
        return error_coded(err, ERROR_HOST_MEMORY, "out of host memory while opening the FPGA");
    bool is_known = board_read(&fpga->board, err);
    fpga->ops = fpga->board.hardware ? &transport_hardware : &transport_simulator;
    if (!is_known || !fpga->ops->open(&fpga->board, &fpga->transport, err)) {
        free(fpga);
        return false;
    }
    d->state = fpga;
    d->is_simulated = !fpga->board.hardware;
    describe(d, &fpga->board);
    return true;
}

static void fpga_close(Device *d)
{
    Fpga *fpga = d->state;
    fpga->ops->close(fpga->transport);
    free(fpga);
}

static bool fpga_alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err)
{
    const Fpga *fpga = d->state;
    return fpga->ops->alloc(fpga->transport, size_bytes, out, err);
}

static void fpga_release(Device *d, DevPtr p)
{
    const Fpga *fpga = d->state;
    if (p) fpga->ops->release(fpga->transport, p);
}

static bool fpga_copy(DevQueue *q, const Copy *c, Error *err)
{
    const Fpga *fpga = q->device->state;
    return fpga->ops->copy(fpga->transport, c, err);
}

/* Takes ownership of the arena. */
static bool compile_design(Arena *arena, const Device *d, const HlsDesign *design, Program **out,
                           bool *built, Error *err)
{
    Program *program = NEW(arena, Program);
    *program = (Program){arena, {.design = design, .subject = "the kernel on the FPGA"}};
    if (!driver_compile(&program->driver, d, built, err)) {
        arena_free(arena);
        return false;
    }
    *out = program;
    return true;
}

bool fpga_compile_design(const Device *d, const HlsDesign *design, Program **out, Error *err)
{
    return compile_design(arena_new(), d, design, out, &(bool){false}, err);
}

static bool fpga_compile(const Device *d, const IrModule *module, Program **out, bool *built,
                         Error *err)
{
    Arena *arena = arena_new();
    HlsDesign *design = NEW(arena, HlsDesign);
    if (hls_generate(arena, module, &d->limits, design, err))
        return compile_design(arena, d, design, out, built, err);
    arena_free(arena);
    return false;
}

static bool fpga_load(Device *d, Program *p, Error *err)
{
    p->driver.device = d;
    return driver_load(&p->driver, (LoadOptions){0}, err);
}

static void fpga_unload(Device *d, Program *p)
{
    driver_unload(&p->driver);
    arena_free(p->arena);
}

static bool explain(const Driver *driver, const Outcome *outcome, Error *err)
{
    if (outcome->hung) return driver_report_hang(driver, outcome, err);
    if (!outcome->trap) return true;
    if (outcome->trap > driver->design->traps.count)
        return error_at(err, driver->place, "%s gave the unknown trap %d", driver->subject,
                        outcome->trap);
    const HlsTrap *trap = &driver->design->traps.at[outcome->trap - 1];
    return ir_trap_error(err, trap->place.file ? trap->place : driver->place, trap->message);
}

static bool fpga_launch(DevQueue *q, const Launch *l, Cost *cost, Error *err)
{
    Driver *driver = &l->program->driver;
    IrVars params = l->kernel->params;
    Arena *arena = arena_new();
    BufferNames names = {0};
    for (int i = 0; i < params.count; i++) {
        const IrArg *arg = &l->args[i];
        if (params.at[i]->type.scalar == IR_PTR)
            LIST_PUSH(arena, names,
                      (BufferName){arg->buffer_address ? arg->buffer_address : arg->value.u,
                                   params.at[i]->name});
    }
    Outcome outcome;
    driver->place = l->kernel->place;
    bool ok = driver_run(driver, l->args, names, &outcome, cost, err) &&
              explain(driver, &outcome, err) &&
              hls_record_launch(driver->design, outcome.cycles, outcome.probes, err);
    arena_free(arena);
    return ok;
}

/* The design's generated files. The hand-written modules of rtl/ are only named. */
static const char *fpga_source(Arena *arena, const IrModule *module, const IrLimits *limits,
                               Error *err)
{
    HlsDesign design = {0};
    if (!hls_generate(arena, module, limits, &design, err)) return NULL;
    Text text = {arena};
    LIST_FOR (file, design.sources) {
        bool is_library = rtl_find(arena_strndup(arena, file->name, strcspn(file->name, ".")));
        text_printf(&text, "// File %s\n%s", file->name, is_library ? "" : file->text);
    }
    return text_string(&text);
}

static bool fpga_imagine(Device *d, Error *err)
{
    Board board = {0};
    if (!board_read(&board, err)) return false;
    describe(d, &board);
    return true;
}

const DeviceOps dev_fpga = {
    .name = "fpga",
    .role = ROLE_HARDWARE,
    .counts_cycles = true,
    .is_requested = fpga_is_requested,
    .open = fpga_open,
    .alloc = fpga_alloc,
    .release = fpga_release,
    .copy = fpga_copy,
    .compile = fpga_compile,
    .load = fpga_load,
    .unload = fpga_unload,
    .launch = fpga_launch,
    .close = fpga_close,
    .cores = &fpga_cores,
    .source = fpga_source,
    .imagine = fpga_imagine,
};
