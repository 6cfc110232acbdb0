/* The transport to a real board, over one of the links.
 *
 * A program allocates buffers before any design is loaded, and loading a design may wipe the
 * board's memory. So a buffer stays in host memory until a launch needs it, and is copied back to
 * the host before anything that could lose it. */
#include "base/clock.h"
#include "base/settings.h"
#include "device/fpga/links/link.h"
#include "device/fpga/memory.h"
#include "hls/registers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 20, IDLE_TIMEOUT_SECONDS = 10, LEAST_APERTURE_BYTES = 1 << 24 };

static const LinkOps *const links[FLOW_COUNT] = {[FLOW_OPEN] = &link_serial,
                                                 [FLOW_VITIS] = &link_xrt,
                                                 [FLOW_VIVADO] = &link_uio,
                                                 [FLOW_PLATFORM_DESIGNER] = &link_uio};

struct Transport {
    Arena *arena;
    const Board *board;
    const char *folder;
    const LinkOps *ops;
    Link *link;
    Memory memory;
    LinkAperture aperture;
    uint64_t identity;         /* of the chosen design, or 0 */
    Loaded *last;              /* the design that ran last, if its launch succeeded */
    LIST(uint64_t) with_state; /* the identities of loaded designs that keep state */
};

struct Loaded {
    Arena *arena;
    Transport *transport;
    LinkDesign design;
    bool keeps_state, has_run;
};

static bool hardware_open(const Board *board, Transport **out, Error *err)
{
    Arena *arena = arena_new();
    Transport *t = *out = NEW(arena, Transport);
    /* The program may change its working directory. */
    char *folder = realpath(board->hardware, NULL);
    *t = (Transport){arena, board, arena_strdup(arena, folder ? folder : board->hardware),
                     links[board->flow], .memory = memory_of(board)};
    free(folder);
    if (t->ops->open(arena, board, setting_text(LINK_SETTING, board->link), &t->link, err))
        return true;
    arena_free(arena);
    return false;
}

static void hardware_close(Transport *t)
{
    t->ops->close(t->link);
    memory_clear(&t->memory);
    arena_free(t->arena);
}

/* ---- Memory ---- */

static bool hardware_alloc(Transport *t, size_t size_bytes, DevPtr *out, Error *err)
{
    return memory_alloc(&t->memory, size_bytes, out, err);
}

static void hardware_release(Transport *t, DevPtr p)
{
    memory_release(&t->memory, p);
}

/* Copies a range of a buffer to the board or from it. Does nothing while the buffer is only on the
 * host. */
static bool copy_range(Transport *t, DevPtr address, size_t size_bytes, bool to_board, Error *err)
{
    MemoryBuffer *buffer = (MemoryBuffer *)memory_find(&t->memory, address);
    if (!buffer || size_bytes > buffer->address + buffer->size_bytes - address) return true;
    void *bytes = buffer->bytes + (address - buffer->address);
    buffer->is_filled |= to_board;
    if (!buffer->is_on_board) return true;
    return to_board ? t->ops->write(t->link, address, bytes, size_bytes, err)
                    : t->ops->read(t->link, address, bytes, size_bytes, err);
}

static bool hardware_copy(Transport *t, const Copy *c, Error *err)
{
    DevPtr source = c->kind == COPY_OUT ? c->dev : c->source;
    return (c->kind == COPY_IN || copy_range(t, source, c->size_bytes, false, err)) &&
           memory_copy(&t->memory, c, err) &&
           (c->kind == COPY_OUT || copy_range(t, c->dev, c->size_bytes, true, err));
}

static bool move_all(Transport *t, bool to_board, Error *err)
{
    for (MemoryBuffer *b = t->memory.buffers; b < t->memory.buffers + t->memory.count; b++) {
        if (b->is_on_board == to_board) continue;
        b->is_on_board = true;
        if (b->is_filled && !copy_range(t, b->address, b->size_bytes, to_board, err)) return false;
        b->is_on_board = to_board;
        b->is_filled = true;
    }
    return true;
}

static bool release_aperture(Transport *t, Error *err)
{
    t->aperture.size_bytes = 0;
    return t->ops->keeps_memory || move_all(t, false, err);
}

/* Makes the aperture large enough for all buffers. It grows in large steps, since all buffers have
 * to move each time. */
static bool grow_aperture(Transport *t, Error *err)
{
    uint64_t needed = memory_end(&t->memory), wanted = LEAST_APERTURE_BYTES;
    if (t->aperture.size_bytes && needed <= t->aperture.size_bytes) return true;
    while (wanted < needed)
        wanted += wanted / 2 / LEAST_APERTURE_BYTES * LEAST_APERTURE_BYTES + LEAST_APERTURE_BYTES;
    if (wanted > (uint64_t)t->board->memory_bytes) wanted = (uint64_t)t->board->memory_bytes;
    if (!release_aperture(t, err) || !t->ops->reserve(t->link, wanted, &t->aperture, err))
        return false;
    return needed <= t->aperture.size_bytes ||
           error_set(err,
                     "the buffers take %" PRIu64 " bytes, and the board gives %" PRIu64
                     "; give it more, or lower \"memory_bytes\" in its file",
                     needed, t->aperture.size_bytes);
}

/* ---- Designs ---- */

static bool hardware_load(Transport *t, const HlsDesign *design, const void *compiled,
                          LoadOptions options, Loaded **out, Error *err)
{
    LIST_FOR (identity, t->with_state)
        if (*identity == design->identity)
            return error_set(err, "two regions use this core, which keeps state, and the board has "
                                  "only one of it; call it from one function");
    if (options.keeps_state) LIST_PUSH(t->arena, t->with_state, design->identity);
    Arena *arena = arena_new();
    LinkDesign wanted = {design->identity, arena_strdup(arena, design->name),
                         hls_folder_of(arena, t->folder, design)};
    *out = NEW(arena, Loaded);
    **out = (Loaded){arena, t, wanted, options.keeps_state};
    return true;
}

static void hardware_unload(Loaded *l)
{
    if (l->transport->last == l) l->transport->last = NULL;
    arena_free(l->arena);
}

static bool hardware_write_register(Loaded *l, int offset, uint32_t value, Error *err)
{
    return l->transport->ops->write_register(l->transport->link, offset, value, err);
}

static bool hardware_read_register(Loaded *l, int offset, uint32_t *value, Error *err)
{
    return l->transport->ops->read_register(l->transport->link, offset, value, err);
}

static bool choose_design(Transport *t, const LinkDesign *design, Error *err)
{
    if (t->identity == design->identity) return true;
    t->identity = 0;
    uint64_t held;
    if (!release_aperture(t, err) || !t->ops->choose(t->link, design, err) ||
        !link_read_identity(t->ops, t->link, &held, err))
        return false;
    if (held != design->identity)
        return error_set(err,
                         "it needs design %016" PRIx64 ", and the FPGA holds %016" PRIx64
                         "; build and load the bitstream of %s",
                         design->identity, held, design->folder);
    t->identity = held;
    return true;
}

/* Resets the design. A program that was killed may have left a launch running. Setting the watchdog
 * to one cycle ends that launch and lets its bus transfers finish, which a reset alone would
 * not. */
static bool reset_design(Loaded *l, Error *err)
{
    double deadline = clock_seconds() + IDLE_TIMEOUT_SECONDS;
    if (!hardware_write_register(l, REG_WATCHDOG, 1, err)) return false;
    for (uint32_t control = 0; !(control & CONTROL_IDLE);) {
        if (!hardware_read_register(l, REG_CONTROL, &control, err)) return false;
        if (!(control & CONTROL_IDLE) && clock_seconds() > deadline)
            return error_set(err, "an earlier launch does not end; load the bitstream again");
    }
    return hardware_write_register(l, REG_RESET, 1, err);
}

static bool set_aperture(Loaded *l, LinkAperture aperture, Error *err)
{
    return hardware_write_register(l, REG_APERTURE, (uint32_t)aperture.address, err) &&
           hardware_write_register(l, REG_APERTURE + 4, (uint32_t)(aperture.address >> 32), err) &&
           hardware_write_register(l, REG_APERTURE_PAGES,
                                   (uint32_t)(aperture.size_bytes / BOARD_PAGE_BYTES), err);
}

static bool prepare(Loaded *l, Error *err)
{
    Transport *t = l->transport;
    bool is_switch = t->last != l, must_keep_state = l->has_run && l->keeps_state;
    if (is_switch && must_keep_state && !t->ops->keeps_memory)
        return error_set(err, "it keeps state between launches, and another design has taken the "
                              "FPGA since its last; run the regions between them on the host");
    LinkAperture before = t->aperture;
    if (!choose_design(t, &l->design, err) ||
        (is_switch && !must_keep_state && !reset_design(l, err)) || !grow_aperture(t, err))
        return false;
    bool has_moved =
        before.address != t->aperture.address || before.size_bytes != t->aperture.size_bytes;
    return (!(is_switch || has_moved) || set_aperture(l, t->aperture, err)) &&
           move_all(t, true, err);
}

static bool hardware_begin(Loaded *l, BufferNames names, Error *err)
{
    return prepare(l, err) || error_set(err, "cannot start: %s", error_cause(err));
}

static void hardware_end(Loaded *l, bool went_well)
{
    l->has_run = went_well;
    l->transport->last = went_well ? l : NULL;
}

static bool hardware_pause(Loaded *l, Error *err)
{
    usleep(PAUSE_MICROSECONDS);
    return true;
}

static int64_t hardware_written_at(const Loaded *l, DevPtr address)
{
    return -1;
}

const char *transport_link_name(const Board *board)
{
    return links[board->flow]->name;
}

const TransportOps transport_hardware = {
    .open = hardware_open,
    .close = hardware_close,
    .alloc = hardware_alloc,
    .release = hardware_release,
    .copy = hardware_copy,
    .load = hardware_load,
    .unload = hardware_unload,
    .begin = hardware_begin,
    .end = hardware_end,
    .write_register = hardware_write_register,
    .read_register = hardware_read_register,
    .pause = hardware_pause,
    .written_at = hardware_written_at,
};
