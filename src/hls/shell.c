/* Prints the top module: the user-visible ports, the parts of rtl/shell, and the inner module.
 *
 * The shell's own signals begin with "shell_", and those of the inner module's ports with "the_",
 * so no name that a design chooses can clash with another. */
#include "hls/design.h"

#include "base/cache.h"
#include "hls/ports.h"
#include "hls/registers.h"
#include "hls/rtl.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DATA = -8, STROBE = -1 }; /* a negative width is minus the bits for each byte of a beat */
enum { IN = false, OUT = true };

/* clang-format off */
static const HlsPort launch_ports[] = {
    {"clk", IN, 1}, {"rst", IN, 1}, {"start", IN, 1},
    {"done", OUT, 1}, {"trap", OUT, 16}, {"progress", OUT, 1}, {0},
};
static const HlsPort request_ports[] = {
    {"req_valid", OUT, 1}, {"req_ready", IN, 1}, {"req_address", OUT, 64}, {"req_bytes", OUT, 32},
    {0},
};
static const HlsPort read_ports[] = {
    {"valid", IN, 1}, {"ready", OUT, 1}, {"data", IN, DATA}, {"last", IN, 1}, {0},
};
static const HlsPort write_ports[] = {
    {"valid", OUT, 1}, {"ready", IN, 1}, {"data", OUT, DATA}, {"strobe", OUT, STROBE},
    {"idle", IN, 1}, {0},
};
static const HlsPort landing_ports[] = {{"req_landed", IN, 1}, {0}};
static const HlsPort clock_ports[] = {
    {"ap_clk", IN, 1}, {"ap_rst_n", IN, 1}, {"interrupt", OUT, 1}, {0},
};
static const HlsPort control_ports[] = {
    {"awvalid", IN, 1}, {"awready", OUT, 1}, {"awaddr", IN, 12},
    {"wvalid", IN, 1}, {"wready", OUT, 1}, {"wdata", IN, 32}, {"wstrb", IN, 4},
    {"bvalid", OUT, 1}, {"bready", IN, 1}, {"bresp", OUT, 2},
    {"arvalid", IN, 1}, {"arready", OUT, 1}, {"araddr", IN, 12},
    {"rvalid", OUT, 1}, {"rready", IN, 1}, {"rdata", OUT, 32}, {"rresp", OUT, 2}, {0},
};
static const HlsPort memory_read_ports[] = {
    {"arvalid", OUT, 1}, {"arready", IN, 1}, {"araddr", OUT, 64}, {"arlen", OUT, 8},
    {"rvalid", IN, 1}, {"rready", OUT, 1}, {"rlast", IN, 1}, {"rresp", IN, 2}, {0},
};
static const HlsPort memory_write_ports[] = {
    {"awvalid", OUT, 1}, {"awready", IN, 1}, {"awaddr", OUT, 64}, {"awlen", OUT, 8},
    {"wvalid", OUT, 1}, {"wready", IN, 1}, {"wlast", OUT, 1},
    {"bvalid", IN, 1}, {"bready", OUT, 1}, {"bresp", IN, 2}, {0},
};
static const HlsPort memory_other_ports[] = {
    {"arid", OUT, 1}, {"arsize", OUT, 3}, {"arburst", OUT, 2}, {"rid", IN, 1}, {"rdata", IN, DATA},
    {"awid", OUT, 1}, {"awsize", OUT, 3}, {"awburst", OUT, 2}, {"bid", IN, 1},
    {"wdata", OUT, DATA}, {"wstrb", OUT, STROBE}, {0},
};
/* clang-format on */

static void add_ports(Arena *arena, HlsPorts *ports, const HlsDesign *design, const char *prefix,
                      const HlsPort *table)
{
    for (HlsPort port; (port = *table).name; table++) {
        port.name = arena_printf(arena, "%s%s", prefix, port.name);
        if (port.bits < 0) port.bits *= -design->beat_bytes;
        LIST_PUSH(arena, *ports, port);
    }
}

static HlsPorts inner_ports(Arena *arena, const HlsDesign *design)
{
    HlsPorts ports = {0};
    add_ports(arena, &ports, design, "", launch_ports);
    if (design->probe_words) {
        LIST_PUSH(arena, ports, (HlsPort){"power_rst", IN, 1});
        LIST_PUSH(arena, ports, (HlsPort){"probes", OUT, 32 * design->probe_words});
    }
    LIST_FOR (arg, design->args) LIST_PUSH(arena, ports, (HlsPort){arg->name, IN, arg->bits});
    LIST_FOR (channel, design->channels) {
        const char *prefix = arena_printf(arena, "%s_", channel->name);
        add_ports(arena, &ports, design, prefix, request_ports);
        add_ports(arena, &ports, design, prefix, channel->writes ? write_ports : read_ports);
        if (channel->reports_landing) add_ports(arena, &ports, design, prefix, landing_ports);
    }
    return ports;
}

static const char *range(Arena *arena, int bits)
{
    return bits == 1 ? "" : arena_printf(arena, "[%d:0]", bits - 1);
}

void hls_open_module(Text *text, const char *head, HlsPorts ports)
{
    text_line(text, "module %s (", head);
    LIST_FOR (port, ports)
        text_line(text, "    %-6s wire %-7s %s%s", port->is_output ? "output" : "input",
                  range(text->arena, port->bits), port->name,
                  port == &ports.at[ports.count - 1] ? "" : ",");
    text_line(text, ");");
}

void hls_open_inner(Text *text, const HlsDesign *design)
{
    hls_open_module(text, design->name, inner_ports(text->arena, design));
}

/* Continues an instance's list of ports. Each is connected to the signal with its name after
 * `prefix`. */
static void connect(Text *text, const HlsPort *table, const char *prefix)
{
    for (; table->name; table++)
        text_printf(text, ",\n        .%s(%s%s)", table->name, prefix, table->name);
}

static void close_instance(Text *text)
{
    text_printf(text, "\n    );\n\n");
}

static int count_channels(const HlsDesign *design, bool writes)
{
    int count = 0;
    LIST_FOR (channel, design->channels) count += channel->writes == writes;
    return count;
}

static void print_inner(Text *text, const HlsDesign *design)
{
    HlsPorts ports = inner_ports(text->arena, design);
    LIST_FOR (port, ports)
        text_line(text, "wire %-7s the_%s;", range(text->arena, port->bits), port->name);
    text_printf(text, "\n    %s inner (", design->name);
    LIST_FOR (port, ports)
        text_printf(text, "%s\n        .%s(the_%s)", port == ports.at ? "" : ",", port->name,
                    port->name);
    close_instance(text);
    text_line(text, "assign the_clk = ap_clk;");
    if (design->probe_words) text_line(text, "assign the_power_rst = shell_rst;");
    LIST_FOR (arg, design->args)
        text_line(text, "assign the_%s = shell_args[%d +: %d];  // register 0x%03x", arg->name,
                  8 * (arg->offset - REG_ARGS), arg->bits, arg->offset);
}

static void print_control(Text *text, const HlsDesign *design, int arg_bits)
{
    text_printf(text, "\n    troika_control #(\n        .IDENTITY(64'h%016" PRIx64 "),",
                design->identity);
    text_printf(text, " .ARG_WORDS(%d), .PROBE_WORDS(%d),\n        .ARG_MASK({", arg_bits / 32,
                design->probe_words ? design->probe_words : 1);
    for (int i = design->args.count - 1; i >= 0; i--)
        text_printf(text, "64'h%" PRIx64 "%s", UINT64_MAX >> (64 - design->args.at[i].bits),
                    i ? ", " : "");
    text_printf(text,
                "%s})\n"
                "    ) shell_control (\n"
                "        .clk(ap_clk), .rst(shell_rst), .irq(interrupt), .go(shell_go),\n"
                "        .idle(shell_idle), .finished(shell_finished), .watchdog(shell_watchdog),\n"
                "        .cycle(cycle), .status(shell_status), .args(shell_args), .probes(%s)",
                design->args.count ? "" : "64'h0", design->probe_words ? "the_probes" : "32'd0");
    connect(text, control_ports, "s_axi_control_");
    close_instance(text);
    text_printf(text,
                "    troika_launch shell_launch (\n"
                "        .clk(ap_clk), .rst(shell_rst), .go(shell_go), .idle(shell_idle),\n"
                "        .finished(shell_finished), .watchdog(shell_watchdog), .cycle(cycle),\n"
                "        .status(shell_status), .design_rst(the_rst), .start(the_start),\n"
                "        .running(shell_may_read), .done(the_done), .trap(the_trap),\n"
                "        .progress(the_progress || shell_read_moved || shell_write_moved),\n"
                "        .may_write(shell_may_write),\n"
                "        .bus_quiet(shell_read_quiet && shell_write_quiet),\n"
                "        .bus_failed(shell_read_failed || shell_write_failed),\n"
                "        .writes_idle(&{1'b1");
    LIST_FOR (channel, design->channels)
        if (channel->writes) text_printf(text, ", the_%s_idle", channel->name);
    text_printf(text, "})");
    close_instance(text);
}

static void print_channel(Text *text, const HlsDesign *design, const HlsChannel *channel, int index)
{
    const char *side = channel->writes ? "write" : "read";
    if (channel->writes)
        text_line(text, "wire [%d:0] shell_beat%d;", 9 * design->beat_bytes - 1, index);
    text_line(text, "%s #(.BEAT_BYTES(%d), .ADDRESS_BITS(%d), .DEPTH(%d)) channel_%s (",
              channel->writes ? "troika_writer" : "troika_reader", design->beat_bytes,
              design->address_bits ? design->address_bits : 64, channel->depth_beats,
              channel->name);
    text_line(text, "    .clk(ap_clk), .rst(the_rst), .burst(shell_%s_bursts[%d +: 69]),", side,
              69 * index);
    text_line(text, "    .burst_valid(shell_%s_offers[%d]), .burst_taken(shell_%s_takes[%d]),",
              side, index, side, index);
    if (channel->writes)
        text_printf(text,
                    "        .running(shell_may_read), .beat_taken(shell_beat_taken[%d]),\n"
                    "        .beat(shell_beat%d), .burst_landed(shell_landed[%d])",
                    index, index, index);
    else
        text_printf(text,
                    "        .beat_valid(shell_beat_valid[%d]), .beat_data(m_axi_gmem_rdata),\n"
                    "        .beat_last(shell_beat_last)",
                    index);
    const char *prefix = arena_printf(text->arena, "the_%s_", channel->name);
    connect(text, request_ports, prefix);
    connect(text, channel->writes ? write_ports : read_ports, prefix);
    close_instance(text);
    if (channel->reports_landing)
        text_line(text, "assign %sreq_landed = shell_landed[%d] && shell_landed_last;\n", prefix,
                  index);
}

/* Prints the read or the write half of the memory port, with its channels. If it has no channels,
 * it still gets one slot, which is tied off. */
static void print_port(Text *text, const HlsDesign *design, bool writes)
{
    const char *side = writes ? "write" : "read";
    int count = count_channels(design, writes), slots = count ? count : 1;
    text_line(text, "wire [%d:0] shell_%s_offers, shell_%s_takes;", slots - 1, side, side);
    text_line(text, "wire [%d:0] shell_%s_bursts;", 69 * slots - 1, side);
    text_line(text, "wire [%d:0] %s;\n", slots - 1,
              writes ? "shell_beat_due, shell_beat_taken, shell_landed" : "shell_beat_valid");
    if (!count) text_line(text, "assign {shell_%s_offers, shell_%s_bursts} = 70'd0;", side, side);

    int index = 0;
    LIST_FOR (channel, design->channels)
        if (channel->writes == writes) print_channel(text, design, channel, index++);

    text_line(text, "%s #(.CHANNELS(%d)) shell_%s (",
              writes ? "troika_write_port" : "troika_read_port", slots, side);
    text_line(text, "    .clk(ap_clk), .rst(shell_rst), .enable(shell_may_%s),", side);
    text_line(text, "    .quiet(shell_%s_quiet), .moved(shell_%s_moved), .failed(shell_%s_failed),",
              side, side, side);
    text_line(text, "    .burst_valid(shell_%s_offers), .burst_taken(shell_%s_takes),", side, side);
    text_printf(text, "        .bursts(shell_%s_bursts), %s", side,
                writes ? ".beat_due(shell_beat_due),\n"
                         "        .landed_last(shell_landed_last),\n"
                         "        .beat_taken(shell_beat_taken), .burst_landed(shell_landed)"
                       : ".beat_valid(shell_beat_valid), .beat_last(shell_beat_last)");
    connect(text, writes ? memory_write_ports : memory_read_ports, "m_axi_gmem_");
    close_instance(text);
}

static void print_memory_signals(Text *text, const HlsDesign *design)
{
    int writers = count_channels(design, true);
    text_printf(text, "    assign {m_axi_gmem_wstrb, m_axi_gmem_wdata} =");
    for (int i = writers - 1; i > 0; i--)
        text_printf(text, "\n        shell_beat_due[%d] ? shell_beat%d :", i, i);
    text_printf(text, " %s;\n", writers ? "shell_beat0" : "0");
    for (const char *side = "rw"; *side; side++)
        text_line(text,
                  "assign {m_axi_gmem_a%cid, m_axi_gmem_a%csize, m_axi_gmem_a%cburst} = "
                  "{1'b0, 3'd%d, 2'b01};",
                  *side, *side, *side, __builtin_ctz((unsigned)design->beat_bytes));
    text_printf(text, "\n    wire unused = &{1'b0, m_axi_gmem_rid, m_axi_gmem_bid, shell_args, "
                      "shell_beat_due,\n        shell_landed_last");
    if (!writers) text_printf(text, ",\n        shell_write_takes, shell_beat_taken, shell_landed");
    if (!count_channels(design, false))
        text_printf(text, ",\n        shell_read_takes, shell_beat_valid, shell_beat_last, "
                          "m_axi_gmem_rdata");
    text_printf(text, "};\n");
}

HlsPorts hls_top_ports(Arena *arena, int beat_bytes)
{
    const HlsDesign *design = &(HlsDesign){.beat_bytes = beat_bytes};
    HlsPorts ports = {0};
    add_ports(arena, &ports, design, "", clock_ports);
    add_ports(arena, &ports, design, HLS_CONTROL_BUS "_", control_ports);
    add_ports(arena, &ports, design, HLS_MEMORY_BUS "_", memory_read_ports);
    add_ports(arena, &ports, design, HLS_MEMORY_BUS "_", memory_write_ports);
    add_ports(arena, &ports, design, HLS_MEMORY_BUS "_", memory_other_ports);
    return ports;
}

static const char *print_top(Arena *arena, const HlsDesign *design)
{
    int arg_bits = 8 * REG_ARG_BYTES * (design->args.count ? design->args.count : 1);

    Text text = {.arena = arena};
    text_line(&text, "// %s inside the shell. Written by troika.", design->name);
    text_line(&text, "`default_nettype none\n");
    text_line(&text, "// verilator lint_off SYMRSVDWORD");
    hls_open_module(&text, design->top, hls_top_ports(arena, design->beat_bytes));
    text_line(&text, "// verilator lint_on SYMRSVDWORD");
    text.depth = 1;
    text_printf(
        &text,
        "    wire [63:0] cycle;\n"
        "    wire [%d:0] shell_args;\n"
        "    wire [31:0] shell_watchdog;\n"
        "    wire [17:0] shell_status;\n"
        "    wire shell_go, shell_idle, shell_finished, shell_may_read, shell_may_write;\n"
        "    wire shell_read_quiet, shell_read_moved, shell_read_failed, shell_beat_last;\n"
        "    wire shell_write_quiet, shell_write_moved, shell_write_failed, shell_landed_last;\n"
        "    reg  shell_rst;\n\n"
        "    always @(posedge ap_clk) shell_rst <= !ap_rst_n;\n\n",
        arg_bits - 1);
    print_inner(&text, design);
    print_control(&text, design, arg_bits);
    print_port(&text, design, false);
    print_port(&text, design, true);
    print_memory_signals(&text, design);
    text_printf(&text, "endmodule\n\n`default_nettype wire\n");
    return text_string(&text);
}

static uint64_t digest_of(Arena *arena, HlsSources sources)
{
    Strings texts = {0};
    LIST_FOR (source, sources) LIST_PUSH(arena, texts, source->text);
    return strtoull(arena_strndup(arena, cache_digest(arena, texts), 16), NULL, 16);
}

bool hls_wrap(Arena *arena, HlsDesign *design, Error *err)
{
    if (design->args.count > REG_MAX_ARGS)
        return error_set(err,
                         "%s has %d arguments, and the FPGA's registers hold %d; "
                         "pass some of them in an array or a struct",
                         design->name, design->args.count, REG_MAX_ARGS);
    for (int i = 0; i < design->args.count; i++)
        design->args.at[i].offset = REG_ARGS + REG_ARG_BYTES * i;
    design->top = arena_printf(arena, "%s_top", design->name);

    /* The identity is a digest of all the sources, and the top module contains it. So the top
     * module is printed with an identity of zero for the digest, and then again. */
    int top = design->sources.count;
    design->identity = 0;
    LIST_PUSH(arena, design->sources,
              (HlsSource){arena_printf(arena, "%s.v", design->top), print_top(arena, design)});
    rtl_add_needed(arena, &design->sources);
    design->identity = digest_of(arena, design->sources);
    design->sources.at[top].text = print_top(arena, design);
    return true;
}
