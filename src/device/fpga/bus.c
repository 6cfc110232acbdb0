/* The simulated memory behind a design's AXI4 port.
 *
 * A read fetches its data when its address is accepted, and a write reaches memory only with its
 * response. Of all orders that AXI allows, this is the hardest on a design that reads what it has
 * just written.
 *
 * No output of the shell depends combinationally on an input. So the outputs left by the last clock
 * edge are those that the next edge sees. */
#include "device/fpga/bus.h"

#include <stdlib.h>
#include <string.h>

/* A stalling memory withholds each signal in one cycle out of four. */
static bool does_not_stall(Bus *bus)
{
    return !(bus->random[0] | bus->random[1] | bus->random[2]) || nrand48(bus->random) >> 29;
}

static BusBurst *slot(BusQueue *queue, uint64_t number)
{
    return &queue->bursts[number % BUS_OUTSTANDING];
}

static bool protocol_error(const char *rule, Error *err)
{
    return error_set(err, "broke the AXI protocol: %s", rule);
}

/* Runs one cycle of an address channel. Sets *accepted to the burst if one is accepted. */
static bool take_address(Bus *bus, BusQueue *queue, BusOffer offer, uint8_t *ready,
                         BusBurst **accepted, Error *err)
{
    BusOffer before = queue->offer;
    if (before.waiting &&
        (!offer.waiting || offer.address != before.address || offer.length != before.length))
        return protocol_error("an address changed or was withdrawn before it was taken", err);

    *ready = queue->taken - queue->finished < BUS_OUTSTANDING && does_not_stall(bus);
    queue->offer = offer;
    if (!offer.waiting || !*ready) return true;
    queue->offer.waiting = false;

    uint64_t size_bytes = (offer.length + 1) * (uint64_t)bus->beat_bytes;
    if (offer.address % (uint64_t)bus->beat_bytes)
        return protocol_error("a burst is not aligned", err);
    if (offer.address % BUS_PAGE_BYTES + size_bytes > BUS_PAGE_BYTES)
        return protocol_error("a burst crosses a 4 KiB boundary", err);

    BusBurst *burst = *accepted = slot(queue, queue->taken++);
    burst->address = offer.address;
    burst->beats = (int)offer.length + 1;
    burst->moved = 0;
    burst->due = bus->now + (uint64_t)bus->latency_cycles;
    return true;
}

static bool fetch(Bus *bus, BusBurst *burst, Error *err)
{
    const MemoryBuffer *buffer = memory_below(bus->memory, burst->address);
    size_t unit = bus->padding_bytes, size_bytes = (size_t)burst->beats * (size_t)bus->beat_bytes;
    size_t padded_bytes = buffer ? (buffer->size_bytes + unit - 1) / unit * unit : 0;
    size_t offset = buffer ? burst->address - buffer->address : 0;
    if (offset >= padded_bytes)
        return memory_report_stray_access(bus->memory, bus->names, "read", burst->address, err);
    if (offset + size_bytes > padded_bytes)
        return memory_report_stray_access(bus->memory, bus->names, "read",
                                          buffer->address + padded_bytes, err);
    memcpy(burst->data, buffer->bytes + offset, size_bytes);
    return true;
}

static void send_read_beat(Bus *bus)
{
    const MemoryPins *pins = &bus->pins;
    BusQueue *queue = &bus->reads;
    BusBurst *burst = slot(queue, queue->finished);
    *pins->rvalid = queue->finished < queue->taken && burst->due <= bus->now &&
                    (bus->read_held || does_not_stall(bus));
    if (!*pins->rvalid) return;
    size_t beat_bytes = (size_t)bus->beat_bytes;
    memcpy(pins->rdata, burst->data + (size_t)burst->moved * beat_bytes, beat_bytes);
    *pins->rlast = burst->moved == burst->beats - 1;
    bus->read_held = !*pins->rready;
    if (*pins->rready && ++burst->moved == burst->beats) queue->finished++;
}

static bool check_strobes(Bus *bus, DevPtr address, uint64_t strobes, Error *err)
{
    if (!strobes) return true;
    const MemoryBuffer *buffer = memory_find(bus->memory, address);
    uint64_t inside = buffer ? buffer->address + buffer->size_bytes - address : 0;
    if (inside >= 64 || !(strobes >> inside)) return true;
    DevPtr first = address + inside + (uint64_t)__builtin_ctzll(strobes >> inside);
    return memory_report_stray_access(bus->memory, bus->names, "wrote", first, err);
}

static bool receive_write_beat(Bus *bus, Error *err)
{
    const MemoryPins *pins = &bus->pins;
    BusQueue *queue = &bus->writes;
    if (bus->data_waiting && !*pins->wvalid)
        return protocol_error("write data was withdrawn before it was taken", err);
    *pins->wready = queue->filled < queue->taken && does_not_stall(bus);
    bus->data_waiting = *pins->wvalid && !*pins->wready;
    if (!*pins->wvalid || !*pins->wready) return true;

    BusBurst *burst = slot(queue, queue->filled);
    size_t beat_bytes = (size_t)bus->beat_bytes, offset = (size_t)burst->moved * beat_bytes;
    uint64_t strobes = 0;
    memcpy(&strobes, pins->wstrb, (beat_bytes + 7) / 8);
    memcpy(burst->data + offset, pins->wdata, beat_bytes);
    burst->strobes[burst->moved++] = strobes;
    if (*pins->wlast != (burst->moved == burst->beats))
        return protocol_error("WLAST does not mark a burst's last beat", err);
    burst->due = bus->now + (uint64_t)bus->latency_cycles;
    queue->filled += *pins->wlast;
    return check_strobes(bus, burst->address + offset, strobes, err);
}

static void commit_write(Bus *bus, const BusBurst *burst)
{
    const MemoryBuffer *buffer = memory_find(bus->memory, burst->address);
    for (int beat = 0; buffer && beat < burst->beats; beat++) {
        size_t offset = (size_t)beat * (size_t)bus->beat_bytes;
        size_t to = burst->address - buffer->address + offset;
        for (uint64_t left = burst->strobes[beat]; left; left &= left - 1) {
            size_t lane = (size_t)__builtin_ctzll(left);
            buffer->bytes[to + lane] = burst->data[offset + lane];
        }
    }
}

static void send_write_response(Bus *bus)
{
    const MemoryPins *pins = &bus->pins;
    BusQueue *queue = &bus->writes;
    const BusBurst *burst = slot(queue, queue->finished);
    *pins->bvalid = queue->finished < queue->filled && burst->due <= bus->now &&
                    (bus->response_held || does_not_stall(bus));
    bus->response_held = *pins->bvalid && !*pins->bready;
    if (!*pins->bvalid || !*pins->bready) return;
    commit_write(bus, burst);
    queue->finished++;
}

bool bus_step(Bus *bus, Error *err)
{
    const MemoryPins *pins = &bus->pins;
    BusOffer read = {*pins->arvalid, *pins->araddr, *pins->arlen};
    BusOffer write = {*pins->awvalid, *pins->awaddr, *pins->awlen};
    BusBurst *to_fetch = NULL, *to_fill = NULL;
    if (!take_address(bus, &bus->reads, read, pins->arready, &to_fetch, err) ||
        (to_fetch && !fetch(bus, to_fetch, err)) ||
        !take_address(bus, &bus->writes, write, pins->awready, &to_fill, err) ||
        !receive_write_beat(bus, err))
        return false;
    send_read_beat(bus);
    send_write_response(bus);
    bus->now++;
    return true;
}
