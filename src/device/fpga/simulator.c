/* The transport to a simulated board: a Verilated design, clocked from here, between a model of
 * memory and an AXI4-Lite master. Time passes only while the driver is talking to it. */
#include "base/settings.h"
#include "device/fpga/bus.h"
#include "device/fpga/verilate.h"
#include "hls/registers.h"
#include "hls/tools.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    RESET_CYCLES = 4,
    PAUSE_CYCLES = 64,
    START_CYCLES = 3 /* from the write of the start bit to cycle 0 */
};

struct Transport {
    const Board *board;
    Memory memory;
    int waves; /* the number of waveform files started so far */
};

typedef struct Written {
    DevPtr address;
    uint32_t size_bytes;
    int64_t cycle;
} Written;

struct Loaded {
    Model model; /* must be first: its callbacks cast a Model * to a Loaded * */
    const ModelOps *ops;
    Arena *arena;
    Transport *transport;
    const HlsDesign *design;
    LoadOptions options;

    bool is_powered_up; /* the model is open, and nothing has failed since */
    Bus bus;
    uint64_t started; /* the value of bus.now in cycle 0 of the launch */
    LIST(Written) log;
};

static bool simulator_open(const Board *board, Transport **out, Error *err)
{
    Arena *arena = arena_new();
    Tool tool;
    bool found = tool_find(arena, TOOL_VERILATOR, &tool, err);
    arena_free(arena);
    if (!found) return false;
    if (tool_has_suffix(setting_text("TROIKA_WAVE", ""), ".fst"))
        return error_set(err, "TROIKA_WAVE is written as VCD; give it a name that ends in .vcd");
    *out = calloc(1, sizeof **out);
    if (!*out)
        return error_coded(err, ERROR_HOST_MEMORY, "out of host memory while opening the FPGA");
    (*out)->board = board;
    (*out)->memory = memory_of(board);
    return true;
}

static void simulator_close(Transport *t)
{
    memory_clear(&t->memory);
    free(t);
}

static bool simulator_alloc(Transport *t, size_t size_bytes, DevPtr *out, Error *err)
{
    return memory_alloc(&t->memory, size_bytes, out, err);
}

static void simulator_release(Transport *t, DevPtr p)
{
    memory_release(&t->memory, p);
}

static bool simulator_copy(Transport *t, const Copy *c, Error *err)
{
    return memory_copy(&t->memory, c, err);
}

static int64_t cycle_of(const Loaded *l)
{
    return (int64_t)(l->bus.now - l->started);
}

static const char *find_file(Model *model, const char *name)
{
    const Loaded *l = (Loaded *)model;
    const char *included = tool_included_name(l->arena, name);
    LIST_FOR (source, l->design->sources)
        if (strcmp(source->name, included) == 0) return source->text;
    return NULL;
}

/* The model calls this during a clock edge, when the bus's counter has already moved on to the next
 * cycle. */
static void note_write(Model *model, uint64_t address, uint32_t size_bytes)
{
    Loaded *l = (Loaded *)model;
    if (l->options.log_writes)
        LIST_PUSH(l->arena, l->log, (Written){address, size_bytes, cycle_of(l) - 1});
}

static int64_t simulator_written_at(const Loaded *l, DevPtr address)
{
    for (int i = l->log.count - 1; i >= 0; i--)
        if (address - l->log.at[i].address < l->log.at[i].size_bytes) return l->log.at[i].cycle;
    return -1;
}

/* The first design writes FILE, and later ones FILE with their number before its suffix. */
static const char *next_wave_path(Arena *arena, Transport *t)
{
    const char *path = setting_text("TROIKA_WAVE", NULL);
    if (!path || ++t->waves == 1) return path;
    int stem = (int)strlen(path) - (tool_has_suffix(path, ".vcd") ? 4 : 0);
    return arena_printf(arena, "%.*s-%d%s", stem, path, t->waves, path + stem);
}

static void simulator_unload(Loaded *l)
{
    l->ops->close(&l->model);
    arena_free(l->arena);
}

static bool simulator_compile(const HlsDesign *design, const void **compiled, bool *built,
                              Error *err)
{
    const ModelOps *ops = NULL;
    bool ok = verilate_load(design, setting_text("TROIKA_WAVE", NULL) != NULL, &ops, built, err);
    *compiled = ops;
    return ok;
}

static bool simulator_load(Transport *t, const HlsDesign *design, const void *compiled,
                           LoadOptions options, Loaded **out, Error *err)
{
    Arena *arena = arena_new();
    Loaded *l = NEW(arena, Loaded);
    l->model = (Model){options.seed, NULL, find_file, note_write};
    if (options.wave != WAVE_NONE) l->model.wave_path = next_wave_path(arena, t);
    if (options.wave == WAVE_CORE) {
        l->model.wave_scopes[0] = arena_printf(arena, "%s.inner.core", design->top);
        l->model.wave_scopes[1] = arena_printf(arena, "%s.inner.cycle", design->top);
    }
    l->arena = arena;
    l->transport = t;
    l->design = design;
    l->options = options;
    l->ops = compiled;
    *out = l;
    return true;
}

static bool report_model_failure(const Loaded *l, Error *err)
{
    return error_set(err, "stopped the simulation: %s", l->model.failure);
}

static bool power_up(Loaded *l, Error *err)
{
    Model *model = &l->model;
    l->ops->close(model);
    if (!l->ops->open(model)) return report_model_failure(l, err);

    uint32_t seed = l->options.stall_memory ? l->options.seed : 0;
    l->bus = (Bus){.memory = &l->transport->memory,
                   .pins = model->memory,
                   .beat_bytes = l->design->beat_bytes,
                   .latency_cycles = (int)l->transport->board->latency_cycles,
                   .padding_bytes = l->options.exact_reads ? HLS_BEAT_BYTES : DEV_ALIGN_BYTES,
                   .random = {0, (unsigned short)seed, (unsigned short)(seed >> 16)}};
    *model->control.awvalid = *model->control.wvalid = *model->control.arvalid = 0;
    *model->control.bready = *model->control.rready = 1;
    *model->control.wstrb = 0xf;
    *model->memory.rvalid = *model->memory.bvalid = *model->memory.rresp = *model->memory.bresp = 0;
    for (int i = 0; i < 2 * RESET_CYCLES; i++) {
        *model->reset_n = i >= RESET_CYCLES;
        if (!l->ops->tick(model)) return report_model_failure(l, err);
    }
    return true;
}

static bool simulator_begin(Loaded *l, BufferNames names, Error *err)
{
    if (!l->is_powered_up && !power_up(l, err)) return false;
    l->bus.names = names;
    l->log.count = 0;
    return true;
}

static void simulator_end(Loaded *l, bool went_well)
{
    l->is_powered_up = went_well;
    if (l->model.state) l->ops->flush(&l->model);
}

static bool tick(Loaded *l, Error *err)
{
    int64_t cycle = cycle_of(l);
    if (bus_step(&l->bus, err) && (l->ops->tick(&l->model) || report_model_failure(l, err)))
        return true;
    Error cause = *err;
    return error_set(err, "%s, in cycle %" PRId64, error_cause(&cause), cycle);
}

/* Ticks up to and including the cycle in which the signal is high. */
static bool tick_until(Loaded *l, const uint8_t *signal, Error *err)
{
    while (!*signal)
        if (!tick(l, err)) return false;
    return tick(l, err);
}

static bool simulator_write_register(Loaded *l, int offset, uint32_t value, Error *err)
{
    const ControlPins *pins = &l->model.control;
    *pins->awaddr = (uint16_t)offset;
    *pins->wdata = value;
    *pins->awvalid = *pins->wvalid = 1;
    if (!tick_until(l, pins->awready, err)) return false;
    *pins->awvalid = *pins->wvalid = 0;
    if (offset == REG_CONTROL) l->started = l->bus.now - 1 + START_CYCLES;
    return tick_until(l, pins->bvalid, err);
}

static bool simulator_read_register(Loaded *l, int offset, uint32_t *value, Error *err)
{
    const ControlPins *pins = &l->model.control;
    *pins->araddr = (uint16_t)offset;
    *pins->arvalid = 1;
    if (!tick_until(l, pins->arready, err)) return false;
    *pins->arvalid = 0;
    if (!tick_until(l, pins->rvalid, err)) return false;
    *value = *pins->rdata;
    return true;
}

static bool simulator_pause(Loaded *l, Error *err)
{
    for (int i = 0; i < PAUSE_CYCLES; i++)
        if (!tick(l, err)) return false;
    return true;
}

const TransportOps transport_simulator = {
    .open = simulator_open,
    .close = simulator_close,
    .alloc = simulator_alloc,
    .release = simulator_release,
    .copy = simulator_copy,
    .compile = simulator_compile,
    .load = simulator_load,
    .unload = simulator_unload,
    .begin = simulator_begin,
    .end = simulator_end,
    .write_register = simulator_write_register,
    .read_register = simulator_read_register,
    .pause = simulator_pause,
    .written_at = simulator_written_at,
};
