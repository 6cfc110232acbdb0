/* Prints the instances of the modules in rtl/stream that connect a pipeline to the shell's
 * channels.
 *
 * A read stream has an address generator (troika_walk) that feeds a prefetcher (troika_prefetch).
 * The prefetcher's elements go to the pipeline directly, through a stencil's line buffers, or
 * through a tile buffer. A write stream is one troika_coalesce. */
#include "hls/print/printer.h"

enum { LONGEST_BURST = 16 };

const char *hw_port_parameters(HwPrinter *p)
{
    return HW_TEXT(p, ".BEAT(%d), .ADDRESS_BITS(%d)", p->machine->beat_bytes,
                   p->machine->address.bits);
}

/* A value from the loop's setup block, at the width of an address. */
static const char *address_of(HwPrinter *p, HwNode *value, const HwStep *step)
{
    return hw_value_at(p, value, step, 0, 0, p->machine->address.bits);
}

static const char *no_address(HwPrinter *p)
{
    return hw_literal(p, p->machine->address.bits, 0);
}

void hw_connect_channel(HwPrinter *p, const char *own, const char *c, bool writes)
{
    HW_LINE(p, "    .mem_req_valid(%s_req_valid), .mem_req_ready(%s_req_ready),", own, c);
    HW_LINE(p, "    .mem_req_address(%s_req_address), .mem_req_bytes(%s_req_bytes),", own, own);
    HW_LINE(p, "    .mem_valid(%s_valid), .mem_ready(%s_ready), .mem_data(%s_data),", c, own, c);
    if (writes)
        HW_LINE(p, "    .mem_strobe(%s_strobe), .mem_idle(%s_idle));", c, c);
    else
        HW_LINE(p, "    .mem_last(%s_last));", c);
}

void hw_print_writer(HwPrinter *p, HwWriter w)
{
    const char *name = w.name;
    int burst = w.depth_beats / 2 < LONGEST_BURST ? w.depth_beats / 2 : LONGEST_BURST;
    HW_LINE(p, "wire %s%s_mask = %s;", hw_range(p, w.grains), name, w.mask);
    HW_LINE(p, "wire %s_room;", name);
    HW_LINE(p, "troika_coalesce #(%s,", hw_port_parameters(p));
    HW_LINE(p, "        .GRAIN(%d), .GRAINS(%d), .BURST(%d)) %s_writer (", w.grain_bytes, w.grains,
            burst, name);
    HW_LINE(p, "    .clk(clk), .rst(rst), .idle(%s_landed),", name);
    HW_LINE(p, "    .flush(%s),", w.flush);
    HW_LINE(p, "    .in_valid(advance && |%s_mask), .in_ready(%s_room), .in_mask(%s_mask),", name,
            name, name);
    HW_LINE(p, "    .in_address(%s),", w.address);
    HW_LINE(p, "    .in_data(%s),", w.data);
    hw_connect_channel(p, name, name, true);

    /* The machine stalls whenever the writer is full, even if it has nothing to store. That keeps
     * the mask off the critical path, and costs little, since the writer soon has room again. */
    LIST_PUSH(p->arena, p->stalls, HW_TEXT(p, "!%s_room", name));
}

/* Prints the address generator. It offers the start of each row on the signals NAME_sweep_*. */
static void print_walk(HwPrinter *p, const HwStep *step, const HwStream *stream)
{
    const char *name = stream->signal;
    Strings strides = {0}, lasts = {0};
    int bits = 1;
    LIST_FOR (dimension, stream->dimensions)
        if (dimension->last->type.bits > bits) bits = dimension->last->type.bits;
    for (int i = stream->dimensions.count; i-- > 0;) {
        const HwDimension *dimension = &stream->dimensions.at[i];
        LIST_PUSH(p->arena, strides, address_of(p, dimension->stride, step));
        LIST_PUSH(p->arena, lasts, hw_value_at(p, dimension->last, step, 0, 0, bits));
    }
    HW_LINE(p, "wire %s_sweep_valid, %s_sweep_ready, %s_continues;", name, name, name);
    HW_LINE(p, "wire %s%s_sweep_address;", hw_range(p, p->machine->address.bits), name);
    HW_LINE(p, "troika_walk #(.DIMS(%d), .BITS(%d), .COUNT_BITS(%d)) %s_walk (",
            lasts.count ? lasts.count : 1, p->machine->address.bits, bits, name);
    HW_LINE(p, "    .clk(clk), .rst(rst), .start(%s_start && advance), .base(%s),", step->signal,
            address_of(p, stream->base, step));
    HW_LINE(p, "    .strides({%s}),", hw_join(p, strides, ",", no_address(p)));
    HW_LINE(p, "    .lasts({%s}),", hw_join(p, lasts, ",", "1'd0"));
    HW_LINE(p, "    .valid(%s_sweep_valid), .ready(%s_sweep_ready),", name, name);
    HW_LINE(p, "    .address(%s_sweep_address), .continues(%s_continues));", name, name);
}

static void print_stencil_buffer(HwPrinter *p, const HwStep *step, const HwStream *stream,
                                 const char *last)
{
    const char *name = stream->signal;
    const char *pitch =
        stream->rows > 1 ? address_of(p, stream->dimensions.at->stride, step) : no_address(p);
    HW_LINE(p, "wire %s_row_valid, %s_row_ready, %s_row_tag;", name, name, name);
    HW_LINE(p, "wire %s%s_row_address;", hw_range(p, p->machine->address.bits), name);
    HW_LINE(p, "wire [31:0] %s_row_last;", name);
    HW_LINE(p, "troika_window #(.ADDRESS_BITS(%d),", p->machine->address.bits);
    HW_LINE(p, "        .ROWS(%d), .COLUMNS(%d), .BYTES(%d), .LINE(%d)) %s_window (", stream->rows,
            stream->columns, stream->element_bytes, stream->line, name);
    HW_LINE(p, "    .clk(clk), .rst(rst), .pitch(%s), .last_window(%s),", pitch, last);
    HW_LINE(p, "    .sweep_valid(%s_sweep_valid), .sweep_ready(%s_sweep_ready),", name, name);
    HW_LINE(p, "    .sweep_address(%s_sweep_address), .sweep_continues(%s_continues),", name, name);
    HW_LINE(p, "    .row_valid(%s_row_valid), .row_ready(%s_row_ready),", name, name);
    HW_LINE(p, "    .row_address(%s_row_address), .row_last(%s_row_last), .row_tag(%s_row_tag),",
            name, name, name);
    HW_LINE(p, "    .in_valid(%s_new_present), .in_ready(%s_new_used), .in_data(%s_new_element),",
            name, name, name);
    HW_LINE(p, "    .in_last(%s_ends_row), .in_tag(%s_tag),", name, name);
    HW_LINE(p, "    .out_valid(%s_present), .out_ready(%s_used), .out_data(%s_element));", name,
            name, name);
}

static void print_tile(HwPrinter *p, const HwStep *step, const HwStream *stream)
{
    const char *name = stream->signal;
    int depth = stream->tile_depth < 2 ? 2 : stream->tile_depth;
    int pass_bits = stream->pass_last->type.bits;
    HW_LINE(p, "troika_tile #(.WIDTH(%d), .DEPTH(%d), .PASS_BITS(%d)) %s_tile (",
            8 * stream->element_bytes, depth, pass_bits, name);
    HW_LINE(p, "    .clk(clk), .rst(rst), .last_element(%s), .last_pass(%s),",
            hw_value_at(p, stream->tile_last, step, 0, 0, hw_bits_for(depth - 1)),
            hw_value_at(p, stream->pass_last, step, 0, 0, pass_bits));
    HW_LINE(p, "    .in_valid(%s_new_present), .in_ready(%s_new_used), .in_data(%s_new_element),",
            name, name, name);
    HW_LINE(p, "    .out_valid(%s_present), .out_ready(%s_used), .out_data(%s_element));", name,
            name, name);
}

void hw_print_reader(HwPrinter *p, const HwStep *step, const HwStream *stream)
{
    const char *name = stream->signal, *bounds = stream->bounds ? stream->bounds->signal : NULL;
    bool is_stencil = stream->line > 0, is_direct = !is_stencil && !stream->tile_depth;
    int last_bits =
        is_stencil || stream->row_last->type.bits > 32 ? 32 : stream->row_last->type.bits;
    const char *last = hw_value_at(p, stream->row_last, step, 0, 0, last_bits);
    HW_LINE(p, "wire %s_present, %s_ends_row, %s_tag;", name, name, name);
    HW_LINE(p, "wire %s_used = advance && %s;", name, hw_reached_and(p, stream->node, 1));
    LIST_PUSH(p->arena, p->stalls,
              HW_TEXT(p, "%s && !%s_present", hw_reached_and(p, stream->node, 0), name));
    LIST_PUSH(p->arena, p->partly_unused,
              HW_TEXT(p, "%s_element, %s_ends_row, %s_tag, %s_continues", name, name, name, name));
    hw_declare_requests(p, stream);
    print_walk(p, step, stream);
    if (!is_direct) {
        HW_LINE(p, "wire %s_new_present, %s_new_used;", name, name);
        HW_LINE(p, "wire [%d:0] %s_new_element;", 8 * stream->element_bytes - 1, name);
        if (is_stencil) print_stencil_buffer(p, step, stream, last);
        if (!is_stencil) print_tile(p, step, stream);
    }

    const char *rows = HW_TEXT(p, is_stencil ? "%s_row" : "%s_sweep", name);
    const char *out = is_direct ? name : HW_TEXT(p, "%s_new", name);
    HW_LINE(p, "troika_prefetch #(%s, .LAST_BITS(%d),", hw_port_parameters(p), last_bits);
    HW_LINE(p, "        .TAKE(%d), .STEP(%d), .ALIGN(%d), .BOUNDED(1'b%d)) %s_reader (",
            stream->element_bytes, stream->step_bytes, stream->align_bytes, bounds != NULL, name);
    HW_LINE(p, "    .clk(clk), .rst(rst), .low(%s), .high(%s),",
            bounds ? HW_TEXT(p, "%s_low", bounds) : no_address(p),
            bounds ? HW_TEXT(p, "%s_high", bounds) : no_address(p));
    HW_LINE(p, "    .row_valid(%s_valid), .row_ready(%s_ready), .row_address(%s_address),", rows,
            rows, rows);
    HW_LINE(p, "    .row_last(%s), .row_tag(%s),", is_stencil ? HW_TEXT(p, "%s_last", rows) : last,
            is_stencil ? HW_TEXT(p, "%s_tag", rows) : "1'b0");
    HW_LINE(p, "    .out_valid(%s_present), .out_ready(%s_used), .out_data(%s_element),", out, out,
            out);
    HW_LINE(p, "    .out_last(%s_ends_row), .out_tag(%s_tag),", name, name);
    hw_connect_reader(p, stream);
}
