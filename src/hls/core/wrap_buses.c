/* Connects a core's register bus to the steps, and its AXI4 masters to channels of the shell. */
#include "hls/core/wrapper.h"

#include <string.h>

/* Prints the connections between an adapter and the core's ports, inside the instantiation that is
 * being printed. */
static void connect_ports(Wrapper *w, const CoreBus *bus, const CorePort *except)
{
    const AdapterPin *pins = core_adapters[bus->kind].pins;
    for (int i = 0; pins[i].names; i++)
        if (pins[i].pin && (!except || bus->ports[i] != except))
            EMIT(w, "    .%s(%s),", pins[i].pin,
                 bus->ports[i] ? wrap_port(w, bus->ports[i]) : pins[i].signal);
}

static void drive_ports(Wrapper *w, const CoreBus *bus)
{
    const AdapterPin *pins = core_adapters[bus->kind].pins;
    for (int i = 0; pins[i].names; i++)
        if (!pins[i].pin && bus->ports[i])
            EMIT(w, "assign %s = %s;", wrap_port(w, bus->ports[i]),
                 pins[i].signal + (*pins[i].signal == '?'));
    text_printf(&w->logic, "\n");
}

static const CorePort *port_on_pin(const CoreBus *bus, const char *name)
{
    const AdapterPin *pins = core_adapters[bus->kind].pins;
    for (int i = 0; pins[i].names; i++)
        if (pins[i].pin && strcmp(pins[i].pin, name) == 0) return bus->ports[i];
    return NULL;
}

static const char *address_pin(const CoreBus *master)
{
    return master->kind == ADAPTER_AXI_WRITES ? "awaddr" : "araddr";
}

/* If a master's addresses are narrower than the board's, its address space is divided into equal
 * apertures, one for each variable in memory, numbered from 1. Returns the width of an offset into
 * an aperture, or 0 if none are needed. */
static int aperture_bits(const Binding *b)
{
    int bits = 64, apertures = 0;
    LIST_FOR (master, b->masters) {
        const CorePort *address = port_on_pin(master, address_pin(master));
        if (address->bits < bits) bits = address->bits;
    }
    if (bits == 64) return 0;
    if (bits > 32) bits = 32; /* the core may keep an address in one 32-bit register */
    LIST_FOR (v, b->region->variables) apertures += v->in_memory;
    for (; apertures && bits > 1; apertures /= 2) bits--;
    return bits;
}

const char *wrap_aperture(Wrapper *w, const CoreVariable *variable)
{
    const CoreVariable *variables = w->binding->region->variables.at;
    int bits = aperture_bits(w->binding), number = 0;
    if (!bits) return NULL;
    for (const CoreVariable *v = variables; v <= variable; v++) number += v->in_memory;
    LIST_PUSH(w->arena, w->out->fits,
              (CoreFit){FIT_BYTES, (int)(variable - variables), bits,
                        "its share of the core's address space"});
    return wrap_text(w, "(64'd%d << %d)", number, bits);
}

/* Declares @_address, the master's address translated to the board's. An address outside every
 * aperture is sent to where no buffer lies. */
static void translate_address(Wrapper *w, const CorePort *port)
{
    int bits = aperture_bits(w->binding), number = 0;
    DECLARE(w, "wire [63:0] @_asked = %s;", wrap_port(w, port));
    DECLARE(w, "wire [63:0] @_address;");
    EMIT(w, "assign @_address =");
    LIST_FOR (v, w->binding->region->variables)
        if (bits && v->in_memory)
            EMIT(w, "    @_asked >> %d == %d ? %s + @_asked[%d:0] :", bits, ++number,
                 wrap_value(w, v), bits - 1);
    EMIT(w, "    %s;", bits ? "{1'b1, @_asked[62:0]}" : "@_asked");
}

static void print_master(Wrapper *w, const CoreBus *bus, int number)
{
    bool writes = bus->kind == ADAPTER_AXI_WRITES;
    const CorePort *address = port_on_pin(bus, address_pin(bus));
    const char *name = address->name;
    w->subject = wrap_text(w, "master%d", number);
    wrap_stall(w);
    DECLARE(w, "localparam @_WORD = %d;", bus->data_bits / 8);
    DECLARE(w, "wire @_moves, @_unsteady, @_crosses_page, @_unsupported, @_wrong_last;");
    translate_address(w, address);
    EMIT(w, "%s #(.WORD(@_WORD)) @ (", core_adapters[bus->kind].module);
    connect_ports(w, bus, address);
    EMIT(w, "    .%s(@_address),", address_pin(bus));
    EMIT(w, "    %s,", wrap_channel(w, writes, writes));
    if (writes) EMIT(w, "    .req_landed(@_req_landed), .wrong_last(@_wrong_last),");
    EMIT(w, "    .enable(live), .stall(@_stall), .moves(@_moves), .unsteady(@_unsteady),");
    EMIT(w, "    .crosses_page(@_crosses_page), .unsupported(@_unsupported));");
    drive_ports(w, bus);

    wrap_gather(w, ANY_PROGRESS, "@_moves");
    wrap_fault(w, "@_unsteady", NULL,
               "broke the AXI handshake: '%s'%s changed or was withdrawn before it was taken", name,
               writes ? " or the data" : "");
    wrap_fault(w, "@_crosses_page", NULL,
               "broke the AXI protocol: a burst on '%s' crosses a 4 KiB boundary", name);
    wrap_fault(w, "@_unsupported", NULL,
               "asked on '%s' for a fixed or wrapping burst, or for words wider than its bus; only "
               "INCR bursts are served",
               name);
    if (writes)
        wrap_fault(w, "@_wrong_last", NULL,
                   "broke the AXI protocol: WLAST does not mark the last word of a burst on '%s'",
                   name);
}

static void print_registers(Wrapper *w, const CoreBus *bus)
{
    const char *parameters = "";
    if (bus->kind == ADAPTER_SIMPLE)
        parameters = wrap_text(w, "#(.LATENCY(%s)) ", wrap_setting(w, SETTING_LATENCY));
    if (bus->kind == ADAPTER_WISHBONE && port_on_pin(bus, "stall"))
        parameters = "#(.PIPELINED(1)) ";

    w->subject = "bus";
    DECLARE(w, "wire bus_go, bus_writes, bus_done, bus_failed, bus_unsteady;");
    DECLARE(w, "wire [63:0] bus_address, bus_data, bus_result;");
    if (bus->kind == ADAPTER_AXI_LITE) wrap_stall(w);
    EMIT(w, "%s %sbus (", core_adapters[bus->kind].module, parameters);
    connect_ports(w, bus, NULL);
    if (bus->kind == ADAPTER_AXI_LITE) {
        EMIT(w, "    .noise(bus_noise[2:0]), .unsteady(bus_unsteady),");
        wrap_fault(w, "bus_unsteady", "bus_address",
                   "broke the AXI4-Lite handshake: its answer about register " CORE_DETAIL
                   " came unasked, changed, or was withdrawn before it was taken");
    }
    EMIT(w, "    .clk(clk), .rst(rst), .go(bus_go), .writes(bus_writes), .done(bus_done),");
    EMIT(w, "    .failed(bus_failed), .result(bus_result));");
    drive_ports(w, bus);
    wrap_fault(w, "bus_failed", "bus_address",
               "answered an access to register " CORE_DETAIL " with an error");
}

void wrap_buses(Wrapper *w)
{
    const Binding *b = w->binding;
    for (int i = 0; i < b->masters.count; i++) print_master(w, &b->masters.at[i], i);
    if (b->registers) print_registers(w, b->registers);
}
