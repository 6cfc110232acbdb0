/* Loads designs and runs launches through the shell's registers. A launch writes the arguments,
 * sets the start bit, polls for the done bit, and reads the status and the probes. */
#include "device/fpga/driver.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const double quiet_seconds = 2, redraw_seconds = 0.25; /* for the progress line */

static Fpga *fpga_of(const Driver *driver)
{
    return driver->device->state;
}

uint32_t driver_seed(Device *d)
{
    Board *board = &((Fpga *)d->state)->board;
    if (!board->seed) board->seed = 1 + (int64_t)(clock_seconds() * 1e6) % 999999;
    return (uint32_t)board->seed;
}

static bool allocate_memories(Driver *driver, Error *err)
{
    Device *d = driver->device;
    for (int i = 0; i < driver->design->args.count; i++) {
        const HlsArg *arg = &driver->design->args.at[i];
        if (arg->kind != HLS_ARG_MEMORY) continue;
        size_t size_bytes = (size_t)arg->size_bytes;
        if (!d->ops->alloc(d, size_bytes, &driver->memories[i], err)) return false;
        if (arg->data && !dev_write(&d->queue, driver->memories[i], arg->data, size_bytes, err))
            return false;
    }
    return true;
}

bool driver_compile(Driver *driver, const Device *d, bool *built, Error *err)
{
    const TransportOps *ops = ((const Fpga *)d->state)->ops;
    *built = false;
    return !ops->compile || ops->compile(driver->design, &driver->compiled, built, err) ||
           error_note(err, "while building the simulator of %s", driver->subject);
}

bool driver_load(Driver *driver, LoadOptions options, Error *err)
{
    const Fpga *fpga = fpga_of(driver);
    if (fpga->board.stress) {
        options.seed = driver_seed(driver->device);
        options.stall_memory = true;
    }
    if (!fpga->ops->load(fpga->transport, driver->design, driver->compiled, options,
                         &driver->loaded, err))
        return error_note(err, "while loading %s", driver->subject);
    if (allocate_memories(driver, err)) return true;
    driver_unload(driver);
    return false;
}

void driver_unload(Driver *driver)
{
    if (!driver->loaded) return;
    for (int i = 0; i < driver->design->args.count; i++)
        driver->device->ops->release(driver->device, driver->memories[i]);
    fpga_of(driver)->ops->unload(driver->loaded);
    driver->loaded = NULL;
}

static bool put(const Driver *driver, int offset, uint64_t value, Error *err)
{
    return fpga_of(driver)->ops->write_register(driver->loaded, offset, (uint32_t)value, err);
}

static bool get(const Driver *driver, int offset, uint32_t *value, Error *err)
{
    return fpga_of(driver)->ops->read_register(driver->loaded, offset, value, err);
}

static bool get_pair(const Driver *driver, int offset, uint64_t *value, Error *err)
{
    uint32_t low = 0, high = 0;
    bool ok = get(driver, offset + 4, &high, err) && get(driver, offset, &low, err);
    *value = (uint64_t)high << 32 | low;
    return ok;
}

static uint64_t value_of(const HlsArg *port, const IrArg *arg)
{
    if (port->kind == HLS_ARG_VALUE) return arg->value.u;
    if (port->kind == HLS_ARG_LOW) return arg->buffer_address;
    if (arg->buffer_address) return arg->buffer_address + arg->buffer_bytes;
    return arg->value.u ? UINT64_C(1) << (port->bits - 1) : 0;
}

static bool start(const Driver *driver, const IrArg *args, Error *err)
{
    const HlsDesign *design = driver->design;
    uint64_t identity;
    if (!get_pair(driver, REG_IDENTITY, &identity, err)) return false;
    if (identity != design->identity)
        return error_set(err, "is design %016" PRIx64 ", but the FPGA holds %016" PRIx64,
                         design->identity, identity);
    for (int i = 0; i < design->args.count; i++) {
        const HlsArg *arg = &design->args.at[i];
        uint64_t value =
            arg->kind == HLS_ARG_MEMORY ? driver->memories[i] : value_of(arg, &args[arg->param]);
        if (!put(driver, arg->offset, value, err)) return false;
        if (arg->bits > 32 && !put(driver, arg->offset + 4, value >> 32, err)) return false;
    }
    return put(driver, REG_WATCHDOG, (uint64_t)fpga_of(driver)->board.watchdog_cycles, err) &&
           put(driver, REG_CONTROL, CONTROL_START, err);
}

/* One line on a terminal, which appears when a launch takes long and is gone when it ends. */
typedef struct Progress {
    bool on_terminal, shown;
    double began, due;
} Progress;

static void show_progress(Progress *progress, const Driver *driver, uint64_t cycles)
{
    double now = progress->on_terminal ? clock_seconds() : 0;
    if (now < progress->due) return;
    fprintf(stderr, "\rtroika: %s %.30s: %.1f million cycles in %.0f s\033[K",
            fpga_of(driver)->board.hardware ? "running" : "simulating", driver->subject,
            1e-6 * (double)cycles, now - progress->began);
    progress->shown = true;
    progress->due = now + redraw_seconds;
}

static bool poll(const Driver *driver, Progress *progress, uint64_t *cycles, Error *err)
{
    const Fpga *fpga = fpga_of(driver);
    for (;;) {
        uint32_t control;
        if (!fpga->ops->pause(driver->loaded, err) || !get_pair(driver, REG_CYCLES, cycles, err) ||
            !get(driver, REG_CONTROL, &control, err))
            return false;
        if (control & CONTROL_DONE) return true;
        if (fpga->board.max_cycles && *cycles > (uint64_t)fpga->board.max_cycles)
            return error_set(err,
                             "is still running after %" PRId64
                             " cycles, the limit that TROIKA_FPGA_MAX_CYCLES sets",
                             fpga->board.max_cycles);
        show_progress(progress, driver, *cycles);
    }
}

static bool read_outcome(const Driver *driver, Outcome *outcome, Error *err)
{
    uint32_t status;
    if (!get_pair(driver, REG_CYCLES, &outcome->cycles, err) ||
        !get(driver, REG_STATUS, &status, err))
        return false;
    if (status & STATUS_MEMORY_FAILED)
        return error_set(err, "got an error from the board's memory, or went outside it; the "
                              "simulator names a stray access");
    outcome->trap = (int)(status & STATUS_TRAP);
    outcome->hung = status & STATUS_HUNG;
    for (int i = 0; i < driver->design->probe_words; i++)
        if (!get(driver, REG_PROBES + 4 * i, &outcome->probes[i], err)) return false;
    return true;
}

bool driver_run(Driver *driver, const IrArg *args, BufferNames names, Outcome *outcome, Cost *done,
                Error *err)
{
    const Fpga *fpga = fpga_of(driver);
    double began = clock_seconds();
    Progress progress = {isatty(STDERR_FILENO), false, began, began + quiet_seconds};
    Error cause;
    bool ok = fpga->ops->begin(driver->loaded, names, &cause) && start(driver, args, &cause) &&
              poll(driver, &progress, &outcome->cycles, &cause) &&
              read_outcome(driver, outcome, &cause);
    fpga->ops->end(driver->loaded, ok);
    if (progress.shown) fputs("\r\033[K", stderr);
    if (!ok) return error_at(err, driver->place, "%s %s", driver->subject, error_cause(&cause));
    if (done) {
        done->cycles += outcome->cycles;
        done->seconds += clock_seconds() - began;
    }
    return true;
}

int64_t driver_stalled_since(const Driver *driver, const Outcome *outcome)
{
    enum { REACTION_CYCLES = 2 }; /* how long the watchdog takes to stop a design */
    return (int64_t)outcome->cycles - fpga_of(driver)->board.watchdog_cycles - REACTION_CYCLES;
}

bool driver_report_hang(const Driver *driver, const Outcome *outcome, Error *err)
{
    int64_t limit = fpga_of(driver)->board.watchdog_cycles;
    return error_at(err, driver->place,
                    "%s hangs: it made no progress from cycle %" PRId64 " on, and was stopped "
                    "%" PRId64 " cycles later; if it needs longer, raise TROIKA_FPGA_WATCHDOG",
                    driver->subject, driver_stalled_since(driver, outcome), limit);
}
