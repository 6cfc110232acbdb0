/* Prints the block RAMs, the caches and the streams. It also prints the fences that make a step
 * wait until earlier steps' stores to the same memory have completed. */
#include "hls/print/printer.h"

enum { PORT_DEPTH_BEATS = 8, MOST_LINES_AHEAD = 16 };

static HwNodes stores_to(HwPrinter *p, const HwMemory *memory)
{
    return hw_users(p, HW_STORE, memory->is_on_chip ? &memory->write_port : &memory->read_ports, 0);
}

static HwNodes loads_from(HwPrinter *p, const HwMemory *memory, int port)
{
    return hw_users(p, HW_LOAD, &memory->read_ports, port);
}

static const char *port_name(HwPrinter *p, const HwMemory *memory, int port)
{
    return HW_TEXT(p, "%s_%d", memory->read_ports.signal, port);
}

void hw_add_channels(HwPrinter *p)
{
    HlsDesign *design = p->design;
    LIST_FOR (each, p->machine->memories) {
        HwMemory *memory = *each;
        if (!memory->read_ports.count && !memory->write_port.count) continue;
        memory->signal = hw_new_name(p, memory->name);
        memory->read_ports.signal = HW_TEXT(p, "%s_port", memory->signal);
        if (memory->is_on_chip) continue;
        if (memory->bounds) memory->bounds->needs_bounds = true;
        int two_lines = 2 * HW_CACHE_LINE_BYTES / p->machine->beat_bytes;
        if (stores_to(p, memory).count)
            LIST_PUSH(p->arena, design->channels, {memory->signal, true, PORT_DEPTH_BEATS});
        for (int port = 0; port < memory->read_ports.count; port++)
            if (loads_from(p, memory, port).count)
                LIST_PUSH(p->arena, design->channels,
                          {port_name(p, memory, port), false, two_lines});
    }
    LIST_FOR (step, p->machine->steps)
        LIST_FOR (each, (*step)->streams) {
            HwStream *stream = *each;
            stream->signal = hw_new_name(p, stream->name);
            if (stream->bounds) stream->bounds->needs_bounds = true;
            if (stream->writes)
                LIST_PUSH(p->arena, design->channels, {stream->signal, true, stream->depth_beats});
        }
    hw_share_read_channels(p);
}

void hw_declare_memories(HwPrinter *p)
{
    LIST_FOR (each, p->machine->memories) {
        const HwMemory *memory = *each;
        for (int port = 0; port < memory->read_ports.count; port++)
            if (loads_from(p, memory, port).count)
                HW_LINE(p, "%s [%d:0] %s_out;", memory->is_on_chip ? "reg" : "wire",
                        8 * memory->word_bytes - 1, port_name(p, memory, port));
    }
    LIST_FOR (channel, p->design->channels)
        if (channel->writes) HW_LINE(p, "wire %s_landed;", channel->name);
    LIST_FOR (step, p->machine->steps)
        LIST_FOR (each, (*step)->streams) {
            const HwStream *stream = *each;
            int bits = 8 * stream->rows * stream->columns * stream->element_bytes;
            if (!stream->writes) HW_LINE(p, "wire [%d:0] %s_element;", bits - 1, stream->signal);
        }
}

static void print_contents(HwPrinter *p, const HwMemory *ram, const HwArray *table)
{
    const uint8_t *bytes = table->var->data;
    for (int64_t at = 0; at < table->var->size_bytes; at += ram->word_bytes) {
        uint64_t word = 0;
        for (int i = 0; i < ram->word_bytes && at + i < table->var->size_bytes; i++)
            word |= (uint64_t)bytes[at + i] << 8 * i;
        HW_LINE(p, "initial %s[%lld] = %s;", ram->signal,
                (long long)((table->offset_bytes + at) / ram->word_bytes),
                hw_literal(p, 8 * ram->word_bytes, word));
    }
}

static void print_ram(HwPrinter *p, const HwMemory *ram)
{
    const char *name = ram->signal;
    int64_t words = (ram->size_bytes + ram->word_bytes - 1) / ram->word_bytes;
    if (words < 2) words = 2;
    int bits = 8 * ram->word_bytes, address_bits = hw_bits_for(words - 1);
    int grains = ram->word_bytes / ram->grain_bytes, grain_bits = 8 * ram->grain_bytes;
    HwNodes stores = stores_to(p, ram);
    bool has_contents = false;
    HW_LINE(p, "reg [%d:0] %s [0:%lld];", bits - 1, name, (long long)words - 1);
    LIST_FOR (array, ram->arrays) {
        if (array->var->kind == IR_VAR_TABLE) print_contents(p, ram, array);
        has_contents |= array->var->size_bytes > 0;
    }
    if (!stores.count && !has_contents) HW_LINE(p, "initial %s[0] = %d'd0;", name, bits);
    if (!ram->read_ports.count) LIST_PUSH(p->arena, p->partly_unused, HW_TEXT(p, "%s[0]", name));
    if (stores.count) {
        HW_LINE(p, "wire [%d:0] %s_mask = %s;", grains - 1, name,
                hw_multiplex(p, stores, 0, grains, true));
        HW_LINE(p, "wire [%d:0] %s_address = %s;", address_bits - 1, name,
                hw_multiplex(p, stores, 1, address_bits, false));
        HW_LINE(p, "wire [%d:0] %s_word = %s;", bits - 1, name,
                hw_multiplex(p, stores, 2, bits, false));
    }
    HW_LINE(p, "always @(posedge clk) if (advance) begin");
    for (int i = 0; stores.count && i < grains; i++)
        HW_LINE(p, "    if (%s_mask[%d]) %s[%s_address][%d +: %d] <= %s_word[%d +: %d];", name, i,
                name, name, i * grain_bits, grain_bits, name, i * grain_bits, grain_bits);
    for (int port = 0; port < ram->read_ports.count; port++) {
        HwNodes loads = loads_from(p, ram, port);
        if (loads.count)
            HW_LINE(p, "    %s_out <= %s[%s];", port_name(p, ram, port), name,
                    hw_multiplex(p, loads, 1, address_bits, false));
    }
    HW_LINE(p, "end");
}

/* Whether the step must wait for a writer of `memory` to drain before it begins. `writer` is a
 * write stream, or NULL for the writer behind the memory's port. A writer keeps its own stores in
 * order, and the port's cache already waits for the port's writer. The kernel's last step waits for
 * all writers. */
static bool must_wait(const HwStep *step, const HwMemory *memory, const HwStream *writer)
{
    LIST_FOR (stream, step->streams)
        if ((*stream)->memory == memory && *stream != writer) return true;
    LIST_FOR (node, step->nodes)
        if (writer && (*node)->resource == &memory->read_ports) return true;
    return !step->next;
}

/* Stalls the start of each step that must wait for the writer. Returns the signal that tells the
 * writer to flush for such a step. */
static const char *fence(HwPrinter *p, const char *name, const HwMemory *memory,
                         const HwStream *writer)
{
    Strings beginnings = {0};
    LIST_FOR (step, p->machine->steps)
        if (must_wait(*step, memory, writer))
            LIST_PUSH(p->arena, beginnings, hw_beginning(p, *step));
    HW_LINE(p, "wire %s_awaited = %s;", name, hw_join(p, beginnings, " ||", "1'b0"));
    LIST_PUSH(p->arena, p->stalls, HW_TEXT(p, "%s_awaited && !%s_landed", name, name));
    return HW_TEXT(p, "%s_awaited", name);
}

/* A condition that is high while some stream may be writing to the memory, which invalidates its
 * cache. */
static const char *streamed_into(HwPrinter *p, const HwMemory *memory)
{
    Strings puts = {0};
    LIST_FOR (step, p->machine->steps)
        LIST_FOR (stream, (*step)->streams)
            if ((*stream)->writes && (*stream)->memory == memory)
                LIST_PUSH(p->arena, puts, hw_reached(p, (*stream)->node));
    return hw_join(p, puts, " ||", "1'b0");
}

static void print_cache(HwPrinter *p, const HwMemory *memory, int port, bool has_stores)
{
    const char *name = port_name(p, memory, port), *writer = memory->signal;
    int grains = memory->word_bytes / memory->grain_bytes;
    int lines = (int)(memory->size_bytes / HW_CACHE_LINE_BYTES);
    int ahead = !memory->bounds ? 1 : lines / 2 < MOST_LINES_AHEAD ? lines / 2 : MOST_LINES_AHEAD;
    const char *bounds = memory->bounds ? memory->bounds->signal : NULL;
    if (bounds) LIST_PUSH(p->arena, p->partly_unused, HW_TEXT(p, "%s_low", bounds));
    HW_LINE(p, "troika_cache #(%s, .WORD(%d), .GRAIN(%d),", hw_port_parameters(p),
            memory->word_bytes, memory->grain_bytes);
    HW_LINE(p, "        .LINES(%d), .AHEAD(%d), .SCATTER(1'b%d)) %s_cache (", lines, ahead,
            !memory->is_cached_whole, name);
    HW_LINE(p, "    .high(%s),",
            bounds ? HW_TEXT(p, "%s_high", bounds) : hw_literal(p, p->machine->address.bits, 0));
    HW_LINE(p, "    .clk(clk), .rst(rst), .advance(advance), .stall(%s_missed),", name);
    HW_LINE(p, "    .forget(%s),", streamed_into(p, memory));
    HW_LINE(p, "    .load(%s),", hw_multiplex(p, loads_from(p, memory, port), 0, 1, true));
    HW_LINE(p, "    .address(%s_address), .read_data(%s_out),", name, name);
    if (has_stores)
        HW_LINE(p, "    .mask(%s_mask), .write_data(%s_word), .writer_idle(%s_landed),", writer,
                writer, writer);
    else
        HW_LINE(p, "    .mask(%d'd0), .write_data(%d'd0), .writer_idle(1'b1),", grains,
                8 * memory->word_bytes);
    hw_connect_channel(p, name, name, false);
    LIST_PUSH(p->arena, p->stalls, HW_TEXT(p, "%s_missed", name));
}

static void print_port(HwPrinter *p, const HwMemory *memory, int port)
{
    const char *name = port_name(p, memory, port), *writer = memory->signal;
    HwNodes stores = stores_to(p, memory), users = loads_from(p, memory, port);
    bool has_loads = users.count > 0;
    LIST_FOR (store, stores) LIST_PUSH(p->arena, users, *store);
    if (!users.count) return;
    int address_bits = p->machine->address.bits;
    HW_LINE(p, "wire [%d:0] %s_address = %s;", address_bits - 1, name,
            hw_multiplex(p, users, 1, address_bits, false));
    if (has_loads) HW_LINE(p, "wire %s_missed;", name);
    if (stores.count) {
        int bits = 8 * memory->word_bytes, grains = memory->word_bytes / memory->grain_bytes;
        const char *flush = fence(p, writer, memory, NULL);
        HW_LINE(p, "wire [%d:0] %s_word = %s;", bits - 1, writer,
                hw_multiplex(p, stores, 2, bits, false));
        hw_print_writer(
            p, (HwWriter){writer, memory->grain_bytes, grains, PORT_DEPTH_BEATS,
                          .mask = hw_multiplex(p, stores, 0, grains, true),
                          .address = HW_TEXT(p, "%s_address", name),
                          .data = HW_TEXT(p, "%s_word", writer),
                          .flush = has_loads ? HW_TEXT(p, "%s || %s_missed", flush, name) : flush});
    }
    if (has_loads) print_cache(p, memory, port, stores.count > 0);
}

static void print_write_stream(HwPrinter *p, const HwStream *stream)
{
    const HwNode *put = stream->node;
    int grains = stream->element_bytes / stream->align_bytes;
    Strings whens = {0}, values = {0};
    for (int i = grains; i-- > 0;) {
        LIST_PUSH(p->arena, whens, hw_input(p, put, 1 + 2 * i, 1));
        LIST_PUSH(p->arena, values, hw_input(p, put, 2 + 2 * i, 8 * stream->align_bytes));
    }
    const char *flush = fence(p, stream->signal, stream->memory, stream);
    hw_print_writer(p, (HwWriter){stream->signal, stream->align_bytes, grains, stream->depth_beats,
                                  .mask = HW_TEXT(p, "{%d{%s}} & {%s}", grains, hw_reached(p, put),
                                                  hw_join(p, whens, ",", "")),
                                  .address = hw_input(p, put, 0, p->machine->address.bits),
                                  .data = HW_TEXT(p, "{%s}", hw_join(p, values, ",", "")),
                                  .flush = flush});
}

void hw_print_memories(HwPrinter *p)
{
    LIST_FOR (each, p->machine->memories) {
        const HwMemory *memory = *each;
        if (!memory->signal) continue;
        hw_section(p, HW_TEXT(p, "%s, %s", memory->signal,
                              memory->is_on_chip ? "on the chip" : "a word at a time"));
        if (memory->is_on_chip) print_ram(p, memory);
        for (int port = 0; !memory->is_on_chip && port < memory->read_ports.count; port++)
            print_port(p, memory, port);
    }
    LIST_FOR (step, p->machine->steps)
        LIST_FOR (each, (*step)->streams) {
            const HwStream *stream = *each;
            hw_section(p, HW_TEXT(p, "%s, %s as a stream, %s", stream->signal,
                                  stream->writes ? "written" : "read", hw_where(p, stream->place)));
            if (stream->writes)
                print_write_stream(p, stream);
            else
                hw_print_reader(p, *step, stream);
        }
    hw_print_shared_channels(p);
}
