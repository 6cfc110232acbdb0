/* Prints the outer module of a design for a real board. Most of the design's ports connect straight
 * to the outer ports of the same names, and the tables below list the exceptions. */
#include "hls/mount.h"

#include <inttypes.h>
#include <string.h>

#define CONTROL HLS_CONTROL_BUS "_"
#define MEMORY HLS_MEMORY_BUS "_"

/* Ports that only the outer module has. The values of the outputs say that accesses are
 * unprivileged, and that the interconnect may buffer them and change their size. */
static const struct {
    HlsPort port;
    const char *value;
} extra_ports[] = {
    {{CONTROL "awprot", false, 3}},        {{CONTROL "arprot", false, 3}},
    {{MEMORY "awprot", true, 3}, "3'd0"},  {{MEMORY "arprot", true, 3}, "3'd0"},
    {{MEMORY "awcache", true, 4}, "4'd3"}, {{MEMORY "arcache", true, 4}, "4'd3"},
};

/* Ports of the design that are connected to something else, and what that is. */
static const char *const rerouted_ports[][2] = {
    {"ap_rst_n", "design_rst_n"},
    {CONTROL "awvalid", CONTROL "awvalid && is_open"},
    {CONTROL "arvalid", CONTROL "arvalid && is_open"},
    {CONTROL "arready", "arready"},
    {MEMORY "araddr", "araddr"},
    {MEMORY "awaddr", "awaddr"},
    {MEMORY "rresp", MEMORY "rresp | {has_strayed, 1'b0}"},
    {MEMORY "bresp", MEMORY "bresp | {has_strayed, 1'b0}"},
};

static const char mount[] =
    "    wire [63:0] araddr, awaddr;\n"
    "    wire design_rst_n, is_open, has_strayed, arready;\n\n"
    "    troika_mount #(.RELOCATES(RELOCATES)) mount (\n"
    "        .clk(ap_clk), .rst_n(ap_rst_n), .design_rst_n(design_rst_n), .is_open(is_open),\n"
    "        .writes(" CONTROL "awready), .offset(" CONTROL "awaddr), .value(" CONTROL "wdata),\n"
    "        .is_answered(" CONTROL "bvalid && " CONTROL "bready), .has_strayed(has_strayed),\n"
    "        .arvalid(" MEMORY "arvalid), .design_araddr(araddr), .araddr(" MEMORY "araddr),\n"
    "        .awvalid(" MEMORY "awvalid), .design_awaddr(awaddr), .awaddr(" MEMORY "awaddr)\n"
    "    );\n\n"
    "    assign " CONTROL "arready = arready && is_open;\n";

/* v++ names a kernel K's compute unit "K:K_1", and an xclbin has 64 bytes for that and its NUL
 * (ip_data in XRT's xclbin.h). So K has at most 30 characters. */
const char *hls_mounted_name(Arena *arena, const char *design_name, uint64_t identity)
{
    return arena_printf(arena, "%.21s_%08" PRIx32, design_name, (uint32_t)identity);
}

const char *hls_long_mounted_name(Arena *arena, const char *design_name, uint64_t identity)
{
    return arena_printf(arena, "%.40s_%08" PRIx32, design_name, (uint32_t)identity);
}

HlsPorts hls_mounted_ports(Arena *arena, int beat_bytes)
{
    HlsPorts ports = hls_top_ports(arena, beat_bytes);
    for (int i = 0; i < COUNT_OF(extra_ports); i++) LIST_PUSH(arena, ports, extra_ports[i].port);
    return ports;
}

static const char *signal_for(const char *port)
{
    for (int i = 0; i < COUNT_OF(rerouted_ports); i++)
        if (!strcmp(rerouted_ports[i][0], port)) return rerouted_ports[i][1];
    return port;
}

HlsSource hls_mount(Arena *arena, const char *name, const char *top, int beat_bytes)
{
    Text text = {.arena = arena};
    text_printf(&text, "// %s, ready for a board. Written by troika.\n`default_nettype none\n\n",
                top);
    hls_open_module(&text, arena_printf(arena, "%s #(parameter RELOCATES = 1)", name),
                    hls_mounted_ports(arena, beat_bytes));
    text_printf(&text, "%s", mount);
    for (int i = 0; i < COUNT_OF(extra_ports); i++)
        if (extra_ports[i].value)
            text_printf(&text, "    assign %s = %s;\n", extra_ports[i].port.name,
                        extra_ports[i].value);

    HlsPorts ports = hls_top_ports(arena, beat_bytes);
    text_printf(&text, "\n    %s top (", top);
    LIST_FOR (port, ports)
        text_printf(&text, "%s\n        .%s(%s)", port == ports.at ? "" : ",", port->name,
                    signal_for(port->name));
    text_printf(&text, "\n    );\nendmodule\n\n`default_nettype wire\n");
    return (HlsSource){arena_printf(arena, "%s.v", name), text_string(&text)};
}
