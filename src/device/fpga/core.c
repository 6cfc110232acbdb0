/* Launches a user's core inside its generated wrapper, and turns the faults that the wrapper
 * records into error messages. */
#include "device/fpga/core.h"

#include "device/fpga/driver.h"
#include "device/fpga/model/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,           /* vendors' runtimes align a kernel's buffers to this */
    MOST_TRIAL_CYCLES = 1500000, /* enough for a short launch that ran into the watchdog */
};

/* A page-aligned copy that replaced a variable during the last launch; all zeroes if it had
 * none. */
typedef struct AlignedCopy {
    DevPtr home, aligned;
    uint64_t size_bytes;
} AlignedCopy;

struct DevCore {
    Arena *arena;
    const CoreRegion *region;
    CoreDesign wrapped;
    Driver driver;
    bool checked, stalls, warned;
    uint32_t seed, launches;
    uint64_t last_cycles;
    AlignedCopy *aligned_copies; /* for each variable */
};

static const Fpga *fpga_of(const DevCore *core)
{
    return core->driver.device->state;
}

static void announce_seed(const DevCore *core)
{
    Place place = core->region->place;
    bool is_real = fpga_of(core)->board.hardware;
    fprintf(stderr,
            "%s:%d: note: checking %s %s%s; TROIKA_FPGA_SEED=%" PRIu32 " repeats this run\n",
            place.file, place.line, core->driver.subject,
            is_real ? "on the board" : "with random registers",
            !core->stalls ? ""
            : is_real     ? " with stalls"
                          : " and stalls",
            core->seed);
}

static bool power_up(DevCore *core, LoadOptions options, Error *err)
{
    core->aligned_copies = NEW_ARRAY(core->arena, AlignedCopy, core->region->variables.count + 1);
    options.exact_reads = true;
    options.keeps_state = core->wrapped.keeps_state;
    options.log_writes = core->checked;
    return driver_load(&core->driver, options, err);
}

static bool core_compile(Device *d, const CoreRegion *region, DevCore **out, bool *built,
                         Error *err)
{
    /* On a real board, the RAM or the vendor's interconnect adapts to the width of the design, so
     * only a simulated port can mismatch. */
    if (d->limits.vector_bytes != HLS_BEAT_BYTES && !d->limits.has_fixed_designs)
        return error_at(err, region->place,
                        "core '%s' needs a board whose memory port has %d bits, and this one has "
                        "%d; use the default board",
                        region->module, 8 * HLS_BEAT_BYTES, 8 * d->limits.vector_bytes);
    Arena *arena = arena_new();
    DevCore *core = NEW(arena, DevCore);
    *core = (DevCore){arena, region};
    core->driver = (Driver){d, &core->wrapped.design,
                            arena_printf(arena, "core '%s'", region->module), region->place};
    if (!core_design(arena, region, &core->wrapped, err) ||
        !hls_export_core(arena, &core->wrapped.design, region->module, region->place, err) ||
        !driver_compile(&core->driver, d, built, err)) {
        arena_free(arena);
        return false;
    }
    *out = core;
    return true;
}

static bool core_load(DevCore *core, bool checked, Error *err)
{
    core->checked = checked;
    core->stalls = checked && fpga_of(core)->board.stalls;
    core->seed = checked ? driver_seed(core->driver.device) : 0;
    if (!power_up(core, (LoadOptions){core->seed, .wave = WAVE_CORE}, err)) return false;
    if (checked) announce_seed(core);
    return true;
}

static DevCore *core_vary(const DevCore *core, CoreVariation variation)
{
    bool needs_first_launch = variation == CORE_OPPOSITE || core->wrapped.keeps_state;
    if (!core->launches || fpga_of(core)->board.hardware ||
        (needs_first_launch && core->launches > 1) || core->last_cycles > MOST_TRIAL_CYCLES ||
        (variation == CORE_CALM && !core->stalls))
        return NULL;
    Arena *arena = arena_new();
    DevCore *copy = arena_copy(arena, core, sizeof *core);
    copy->arena = arena;
    copy->launches--;
    copy->warned = true;
    copy->wrapped.design.description_path = NULL;
    copy->driver = (Driver){core->driver.device, &copy->wrapped.design, core->driver.subject,
                            core->region->place, core->driver.compiled};
    copy->stalls &= variation != CORE_CALM;
    if (variation == CORE_OPPOSITE) copy->seed = model_opposite_seed(core->seed);
    LoadOptions options = {variation == CORE_OPPOSITE ? copy->seed : 0, .wave = WAVE_NONE};
    if (power_up(copy, options, &(Error){0})) return copy;
    arena_free(arena);
    return NULL;
}

static bool core_may_write(const DevCore *core, int variable)
{
    return core->wrapped.may_write[variable];
}

static uint32_t core_seed(const DevCore *core)
{
    return core->seed;
}

static void core_close(DevCore *core)
{
    if (!core) return;
    driver_unload(&core->driver);
    arena_free(core->arena);
}

static uint64_t in_elements(const CoreVariable *variable, uint64_t size_bytes)
{
    return size_bytes / (uint64_t)(variable->element_bytes ? variable->element_bytes : 1);
}

/* Checks that an argument, or its size, fits the port or register that holds it. A negative number
 * fits if its sign bit does. */
static bool check_fit(const DevCore *core, const CoreFit *fit, const CoreArg *arg, Error *err)
{
    const CoreVariable *variable = &core->region->variables.at[fit->variable];
    if (fit->kind == FIT_WHOLE)
        return arg->size_bytes <= (uint64_t)fit->bits / 8 ||
               error_at(err, core->region->place,
                        "%s: '%s' has %" PRIu64 " bytes, but %s holds %d and has no "
                        "valid to stream more; widen it, or give it one",
                        core->driver.subject, variable->name, arg->size_bytes, fit->holder,
                        fit->bits / 8);

    uint64_t value = fit->kind == FIT_VALUE   ? arg->value.u
                     : fit->kind == FIT_BYTES ? arg->size_bytes
                                              : in_elements(variable, arg->size_bytes);
    bool negative = fit->kind == FIT_VALUE && (int64_t)value < 0;
    const char *what = fit->kind != FIT_VALUE ? "the size of "
                       : variable->in_memory  ? "the address of "
                                              : "";
    if (fit->bits >= 64 || (negative ? ~value >> (fit->bits - 1) : value >> fit->bits) == 0)
        return true;
    return error_at(
        err, core->region->place, "%s: %s'%s' is %" PRId64 ", which does not fit the %d bits of %s",
        core->driver.subject, what, variable->name, (int64_t)value, fit->bits, fit->holder);
}

static bool check_args(const DevCore *core, const CoreArg *args, Error *err)
{
    LIST_FOR (fit, core->wrapped.fits)
        if (!check_fit(core, fit, &args[fit->variable], err)) return false;
    for (int i = 0; i < core->region->variables.count; i++)
        if (core->region->variables.at[i].in_memory && args[i].size_bytes > UINT32_MAX)
            return error_at(err, core->region->place,
                            "%s: '%s' has 4 GiB or more; give it to the core in parts",
                            core->driver.subject, core->region->variables.at[i].name);
    return true;
}

static uint64_t probe_pair(const Outcome *outcome, int probe)
{
    return (uint64_t)outcome->probes[probe + 1] << 32 | outcome->probes[probe];
}

static void report_trap(const DevCore *core, const Outcome *outcome, Error *err)
{
    const char *message = core->wrapped.design.traps.at[outcome->trap - 1].message;
    const char *placeholder = strstr(message, CORE_DETAIL);
    char detail[24] = "";
    if (placeholder)
        snprintf(detail, sizeof detail, "%" PRIu64, probe_pair(outcome, CORE_PROBE_DETAIL));
    error_at(err, core->region->place, "in cycle %" PRIu64 ", %s %.*s%s%s",
             probe_pair(outcome, CORE_PROBE_CYCLE), core->driver.subject,
             (int)(placeholder ? (size_t)(placeholder - message) : strlen(message)), message,
             detail, placeholder ? placeholder + strlen(CORE_DETAIL) : "");
}

/* Reports a core that stopped making progress. If it took all of its input and gave some of its
 * output, it is reported as giving too few outputs. Otherwise it hangs. */
static void report_no_progress(const DevCore *core, const CoreArg *args, const Outcome *outcome,
                               Error *err)
{
    const CoreCounted *untaken = NULL, *unfilled = NULL;
    bool gave_some = false;
    for (int i = 0; i < core->wrapped.counted.count; i++) {
        const CoreCounted *flow = &core->wrapped.counted.at[i];
        uint32_t moved = outcome->probes[CORE_PROBE_COUNTS + i];
        gave_some |= flow->is_output && moved;
        if (flow->is_stream && moved < args[flow->variable].size_bytes)
            *(flow->is_output ? &unfilled : &untaken) = flow;
    }
    const char *wait = core->wrapped.waits.at[outcome->probes[CORE_PROBE_STEP]];
    const CoreVariable *variables = core->region->variables.at;
    if (!wait && !untaken && unfilled && gave_some) {
        error_at(err, core->region->place,
                 "in cycle %" PRId64 ", %s gave too few outputs: it had taken all of its input and "
                 "went still before '%s' was full",
                 driver_stalled_since(&core->driver, outcome), core->driver.subject,
                 variables[unfilled->variable].name);
        error_note(err,
                   "if it holds outputs back until more input comes, write 'flush WORDS' in "
                   "%s.core; if fewer are right, 'partial %s'",
                   core->region->module, variables[unfilled->variable].name);
        return;
    }
    driver_report_hang(&core->driver, outcome, err);
    if (wait)
        error_note(err, "%s", wait);
    else if (untaken)
        error_note(err, "it stopped taking '%s'", variables[untaken->variable].name);
}

static bool report(const DevCore *core, const CoreArg *args, const Outcome *outcome, Error *err)
{
    if (outcome->trap)
        report_trap(core, outcome, err);
    else
        report_no_progress(core, args, outcome, err);
    for (int i = 0; i < core->wrapped.counted.count; i++) {
        const CoreCounted *flow = &core->wrapped.counted.at[i];
        const CoreVariable *variable = &core->region->variables.at[flow->variable];
        error_note(err, "it had %s %" PRIu64 " of the %" PRIu64 " elements of '%s'",
                   flow->is_output ? "given" : "taken",
                   in_elements(variable, outcome->probes[CORE_PROBE_COUNTS + i]),
                   in_elements(variable, args[flow->variable].size_bytes), variable->name);
    }
    return false;
}

/* A different seed for the stalls of each launch. It is spread over all 32 bits, and is 0 only if
 * stalls are off. */
static uint32_t stall_seed(const DevCore *core)
{
    return core->stalls ? (core->seed + 1000003U * core->launches) * 2654435761U | 1U << 31 : 0;
}

/* An AXI master may rely on aligned buffers, so each unaligned section is replaced by an aligned
 * copy. */
static bool make_aligned_copies(DevCore *core, const CoreArg *args, Error *err)
{
    Device *d = core->driver.device;
    memset(core->aligned_copies, 0, (size_t)core->region->variables.count * sizeof(AlignedCopy));
    for (int i = 0; core->wrapped.has_master && i < core->region->variables.count; i++) {
        AlignedCopy *aligned_copy = &core->aligned_copies[i];
        if (!args[i].size_bytes || args[i].value.u % PAGE_BYTES == 0) continue;
        *aligned_copy = (AlignedCopy){args[i].value.u, 0, args[i].size_bytes};
        if (!d->ops->alloc(d, aligned_copy->size_bytes, &aligned_copy->aligned, err)) return false;
        Copy there = {COPY_WITHIN, aligned_copy->aligned, aligned_copy->home, NULL,
                      aligned_copy->size_bytes};
        if (!d->ops->copy(&d->queue, &there, err)) return false;
    }
    return true;
}

/* Copies the aligned copies back and frees them. Outputs go last, in case they share memory with
 * inputs. */
static bool return_aligned_copies(const DevCore *core, bool ok, Error *err)
{
    Device *d = core->driver.device;
    for (int outputs = 0; outputs < 2; outputs++)
        for (int i = 0; i < core->region->variables.count; i++) {
            const AlignedCopy *aligned_copy = &core->aligned_copies[i];
            if (!aligned_copy->aligned || core->region->variables.at[i].is_output != outputs)
                continue;
            Copy back = {COPY_WITHIN, aligned_copy->home, aligned_copy->aligned, NULL,
                         aligned_copy->size_bytes};
            ok = ok && d->ops->copy(&d->queue, &back, err);
            d->ops->release(d, aligned_copy->aligned);
        }
    return ok;
}

static bool launch(DevCore *core, const CoreArg *args, Outcome *outcome, Cost *cost, Error *err)
{
    int count = core->region->variables.count;
    Arena *arena = arena_new();
    IrArg *params = NEW_ARRAY(arena, IrArg, CORE_PARAM_VARIABLES + CORE_PARAMS_EACH * count);
    BufferNames names = {0};
    params[CORE_PARAM_SEED].value.u = stall_seed(core);
    params[CORE_PARAM_CHECKED].value.u = core->checked;
    for (int i = 0; i < count; i++) {
        const CoreVariable *variable = &core->region->variables.at[i];
        IrArg *pair = &params[CORE_PARAM_VARIABLES + CORE_PARAMS_EACH * i];
        uint64_t value =
            core->aligned_copies[i].aligned ? core->aligned_copies[i].aligned : args[i].value.u;
        pair[CORE_PARAM_VALUE].value.u = value;
        pair[CORE_PARAM_SIZE].value.u = args[i].size_bytes;
        if (variable->in_memory) LIST_PUSH(arena, names, (BufferName){value, variable->name});
    }
    bool ok = driver_run(&core->driver, params, names, outcome, cost, err);
    arena_free(arena);
    core->launches++;
    core->last_cycles = outcome->cycles;
    return ok && hls_record_launch(core->driver.design, outcome->cycles, NULL, err);
}

static bool core_run(DevCore *core, const CoreArg *args, Cost *cost, Error *err)
{
    if (!check_args(core, args, err)) return false;
    Outcome outcome = {0};
    bool ok = make_aligned_copies(core, args, err) && launch(core, args, &outcome, cost, err);
    if (!return_aligned_copies(core, ok, err)) return false;
    if (outcome.trap || outcome.hung) return report(core, args, &outcome, err);
    if (core->checked && outcome.probes[CORE_PROBE_UNMARKED] && !core->warned) {
        fprintf(stderr, "%s:%d: warning: %s did not raise tlast with its last output\n",
                core->region->place.file, core->region->place.line, core->driver.subject);
        core->warned = true;
    }
    return true;
}

static int64_t core_written_at(const DevCore *core, DevPtr address)
{
    for (int i = 0; i < core->region->variables.count; i++)
        if (address - core->aligned_copies[i].home < core->aligned_copies[i].size_bytes) {
            address += core->aligned_copies[i].aligned - core->aligned_copies[i].home;
            break;
        }
    return fpga_of(core)->ops->written_at(core->driver.loaded, address);
}

const CoreOps fpga_cores = {
    .compile = core_compile,
    .load = core_load,
    .close = core_close,
    .run = core_run,
    .vary = core_vary,
    .may_write = core_may_write,
    .seed = core_seed,
    .written_at = core_written_at,
};
