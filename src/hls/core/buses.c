/* Recognises a core's buses. A bus is a set of ports with one prefix and the usual names. */
#include "hls/core/binding.h"

#include <string.h>

enum { IN = false, OUT = true };

/* clang-format off */
const Adapter core_adapters[ADAPTER_COUNT] = {
    [ADAPTER_AXI_READS] = {"troika_axi_reads", {
        {"rdata", IN, "rdata"}, {"rvalid", IN, "rvalid"}, {"rready", OUT, "rready", "1'b1"},
        {"rlast", IN, "rlast", ""}, {"rid", IN, "rid", ""}, {"rresp", IN, NULL, "?0"},
        {"arvalid", OUT, "arvalid"}, {"arready", IN, "arready"}, {"araddr", OUT, "araddr"},
        {"arlen", OUT, "arlen", "8'd0"}, {"arsize", OUT, "arsize", "$clog2(@_WORD)"},
        {"arburst", OUT, "arburst", "2'b01"}, {"arid", OUT, "arid", "32'd0"},
        {"ruser", IN, NULL, "?0"}}},
    [ADAPTER_AXI_WRITES] = {"troika_axi_writes", {
        {"wdata", OUT, "wdata"}, {"wvalid", OUT, "wvalid"}, {"wready", IN, "wready"},
        {"wstrb", OUT, "wstrb", "{@_WORD{1'b1}}"}, {"wlast", OUT, "wlast", "1'b1"},
        {"awvalid", OUT, "awvalid"}, {"awready", IN, "awready"}, {"awaddr", OUT, "awaddr"},
        {"awlen", OUT, "awlen", "8'd0"}, {"awsize", OUT, "awsize", "$clog2(@_WORD)"},
        {"awburst", OUT, "awburst", "2'b01"}, {"awid", OUT, "awid", "32'd0"},
        {"bvalid", IN, "bvalid"}, {"bready", OUT, "bready", "1'b1"}, {"bid", IN, "bid", ""},
        {"bresp", IN, NULL, "?0"}, {"buser", IN, NULL, "?0"}}},
    [ADAPTER_AXI_LITE] = {"troika_lite_master", {
        {"wdata", IN, NULL, "bus_data"}, {"wvalid", IN, "wvalid"}, {"wready", OUT, "wready"},
        {"wstrb", IN, NULL, "?~0"}, {"awaddr", IN, NULL, "bus_address"},
        {"awvalid", IN, "awvalid"}, {"awready", OUT, "awready"}, {"awprot", IN, NULL, "?0"},
        {"bvalid", OUT, "bvalid"}, {"bready", IN, "bready"}, {"bresp", OUT, "bresp", "2'd0"},
        {"araddr", IN, NULL, "bus_address"}, {"arvalid", IN, "arvalid"},
        {"arready", OUT, "arready"}, {"arprot", IN, NULL, "?0"}, {"rvalid", OUT, "rvalid"},
        {"rready", IN, "rready"}, {"rdata", OUT, "rdata"}, {"rresp", OUT, "rresp", "2'd0"}}},
    [ADAPTER_WISHBONE] = {"troika_wishbone_master", {
        {"dat|data|dat_w|wdata|dat_mosi", IN, NULL, "bus_data"},
        {"dat|data|dat_r|rdata|dat_miso", OUT, "rdata"},
        {"adr|addr|address", IN, NULL, "bus_address"}, {"cyc", IN, "cyc", ""}, {"stb", IN, "stb"},
        {"we", IN, "we"}, {"ack", OUT, "ack"}, {"stall", OUT, "stall", "1'b0"},
        {"err", OUT, "err", "1'b0"}, {"sel", IN, NULL, "?~0"}, {"cti", IN, NULL, "?0"},
        {"bte", IN, NULL, "?0"}, {"lock", IN, NULL, "?0"}}},
    [ADAPTER_SIMPLE] = {"troika_simple_master", {
        {"write_data|wdata|writedata|wr_data|din|data_in|data", IN, NULL, "bus_data"},
        {"read_data|rdata|readdata|rd_data|dout|data_out|data", OUT, "rdata", "64'd0"},
        {"address|addr|adr", IN, NULL, "bus_address"},
        {"we|wr|wen|write|wr_en|write_enable", IN, "we"},
        {"re|rd|ren|read|rd_en|read_enable", IN, "re", ""},
        {"cs|sel|en|req|chipselect", IN, "cs", ""}, {"ack", OUT, "ack", "1'b1"},
        {"be|wstrb|byteenable", IN, NULL, "?~0"}}},
};
/* clang-format on */

static bool may_be_absent(const AdapterPin *pin)
{
    return pin->pin ? pin->signal != NULL : *pin->signal == '?';
}

/* Claims the bus's ports if all required ones exist. The first pin of every adapter is its data. */
static bool claim_bus_ports(const Binding *b, CoreBus *bus)
{
    const AdapterPin *pins = core_adapters[bus->kind].pins;
    for (int i = 0; pins[i].names; i++) {
        bus->ports[i] = core_unbound_port(b, bus->prefix, pins[i].names, pins[i].is_output);
        if (!bus->ports[i] && !may_be_absent(&pins[i])) return false;
    }
    for (int i = 0; pins[i].names; i++)
        if (bus->ports[i]) bus->ports[i]->use = PORT_WIRED;
    assert(bus->ports[0]);
    bus->data_bits = bus->ports[0]->bits;
    return true;
}

static bool add_bus(Binding *b, CoreBus bus, Error *err)
{
    bool is_master = bus.kind <= ADAPTER_AXI_WRITES;
    int bits = bus.data_bits, most = is_master ? 8 * HLS_BEAT_BYTES : 64;
    if (bits < 8 || bits > most || (bits & (bits - 1)))
        return core_refuse(b, err,
                           "port '%s' has %d bits; a bus's data must have a power of two from 8 "
                           "to %d",
                           bus.ports[0]->name, bits, most);
    if (is_master) {
        LIST_PUSH(b->arena, b->masters, bus);
    } else if (b->registers) {
        return core_refuse(b, err, "'%s' is on a second register bus; tie the inputs of one to 0",
                           bus.ports[0]->name);
    } else {
        b->registers = arena_copy(b->arena, &bus, sizeof bus);
    }
    return true;
}

bool core_bind_buses(Binding *b, Error *err)
{
    for (AdapterKind kind = 0; kind < ADAPTER_COUNT; kind++)
        LIST_FOR (port, b->ports)
            for (const char *rest = port->key; *rest && port->use == PORT_UNBOUND; rest++) {
                if (rest != port->key && rest[-1] != '_') continue;
                if (!core_is_one_of(rest, core_adapters[kind].pins[0].names)) continue;
                CoreBus bus = {kind, arena_strndup(b->arena, port->key, rest - port->key)};
                if (claim_bus_ports(b, &bus) && !add_bus(b, bus, err)) return false;
            }
    return true;
}
