/* What is known about a user's core while it is being wrapped: its sources, its ports, and what
 * each port is bound to. The functions below fill in a Binding, in the order in which they are
 * declared. */
#ifndef TROIKA_HLS_CORE_BINDING_H
#define TROIKA_HLS_CORE_BINDING_H

#include "hls/core/core.h"
#include "hls/core/description.h"

typedef enum PortUse {
    PORT_UNBOUND,
    PORT_CLOCK,
    PORT_RESET,
    PORT_VALUE,   /* tied to `value` for the whole launch */
    PORT_STEPPED, /* set, pulsed or awaited by steps of the access sequence */
    PORT_WIRED,   /* belongs to a flow or an adapter, or is left open */
} PortUse;

typedef struct CorePort {
    const char *name;  /* as the core declares it */
    const char *alias; /* the name used for binding: `name`, unless the description gives another */
    const char *key;   /* the alias in lower case, without an i_, o_, _i or _o */
    int bits;
    bool is_output, is_inverted;
    bool has_edge; /* something in the core triggers on an edge of this port */

    /* For a part of a port that was split, the name of the whole port; otherwise NULL. The parts
     * are adjacent in the list of ports, the most significant first. */
    const char *whole;

    PortUse use;
    const char *value; /* an operand, as in a step */
    Place place;       /* where the value was given */
} CorePort;

typedef enum FlowKind {
    FLOW_STREAM,  /* word after word, with a handshake or a clock enable */
    FLOW_WIDE,    /* a port that holds one word for each round of `each`, or for the whole launch */
    FLOW_INDEXED, /* random access: the core gives the index of each word */
    FLOW_BUS,     /* word after word, through `write` and `read` steps */
} FlowKind;

typedef enum Pin {
    PIN_DATA,
    PIN_VALID,
    PIN_READY,
    PIN_LAST,
    PIN_KEEP,
    PIN_ENABLE,
    PIN_INDEX,
    PIN_COUNT
} Pin;

/* A flow carries one variable into the core or out of it. Streams that share a valid signal move
 * together. */
typedef struct Flow {
    FlowKind kind;
    bool is_output;
    const CoreVariable *variable;
    CorePort *pins[PIN_COUNT];
    int bits, word_bytes;
    bool is_big_endian, may_be_partial;
} Flow;

typedef struct AdapterPin {
    /* The core's possible names for it after the bus's prefix, separated by '|'. */
    const char *names;
    bool is_output;  /* it is an output of the core */
    const char *pin; /* the adapter's pin; NULL if the port is driven by `signal` instead */

    /* If `pin` is set, this handles a port that the core lacks: NULL if the port is required, "" to
     * leave the pin open, or else the Verilog value that the pin gets. If `pin` is NULL, this is
     * the value that drives the port, and a leading '?' makes the port optional. */
    const char *signal;
} AdapterPin;

typedef enum AdapterKind {
    ADAPTER_AXI_READS,
    ADAPTER_AXI_WRITES,
    ADAPTER_AXI_LITE,
    ADAPTER_WISHBONE,
    ADAPTER_SIMPLE,
    ADAPTER_COUNT
} AdapterKind;

enum { ADAPTER_MAX_PINS = 20 };

typedef struct Adapter {
    const char *module;
    AdapterPin pins[ADAPTER_MAX_PINS]; /* ended by NULL names */
} Adapter;

extern const Adapter core_adapters[ADAPTER_COUNT];

/* One bus of the core, with the port that matches each pin of its adapter. */
typedef struct CoreBus {
    AdapterKind kind;
    const char *prefix;
    CorePort *ports[ADAPTER_MAX_PINS];
    int data_bits;
} CoreBus;

typedef struct Binding {
    Arena *arena;
    const CoreRegion *region;
    const char *module; /* as its source spells it */
    Description description;
    const HlsSource *kernel_xml; /* or NULL */
    HlsSources sources;
    bool is_vhdl, system_verilog;

    LIST(CorePort) ports;
    LIST(Flow) flows;
    LIST(CoreBus) masters;
    CoreBus *registers; /* the register bus, or NULL */

    /* The core has no handshakes, so all of its streams move in each cycle in which it is
     * enabled. */
    bool in_lockstep;
    CorePort *enable;
    CorePort *start_taken; /* ap_ready, or NULL; a start pulse is held until it is high */
} Binding;

/* sources.c: reads the description, and fills in `sources` from the region's files. */
bool core_prepare_sources(Binding *b, Error *err);

/* needed.c: the Verilog files that the module may need, in the order in which to read them. */
HlsSources core_needed_files(Arena *arena, const char *module, HlsSources verilog);

/* ports.c: asks Verilator for the ports. */
bool core_read_ports(Binding *b, Error *err);

/* ports.c: splits ports that hold several streams side by side, as the description says. */
bool core_split_ports(Binding *b, Error *err);

/* bind.c: gives every input port a use, and adds the default steps if the description has none. */
bool core_bind(Binding *b, Error *err);

/* Whether a one-bit port of that name is a control signal, such as a clock or a start. Such a port
 * is never bound to a scalar variable. */
bool core_is_control_name(const char *name);

/* wrap.c */
bool core_wrap(const Binding *b, CoreDesign *out, Error *err);

/* ---- The parts of core_bind ---- */

bool core_bind_buses(Binding *b, Error *err);   /* buses.c */
bool core_bind_indexed(Binding *b, Error *err); /* flows.c */
/* With `rounds`, every data port becomes a FLOW_WIDE. */
bool core_bind_data(Binding *b, bool rounds, Error *err);
bool core_bind_bus_flows(Binding *b, Error *err);
bool core_has_stream_port(const Binding *b, Pin pin, bool is_output);
bool core_add_vitis_steps(Binding *b, Error *err); /* vitis.c */

/* ---- names.c ---- */

/* Whether the word is one of the choices, which are separated by '|'. Case is ignored. */
bool core_is_one_of(const char *word, const char *choices);
const char *core_port_key(Arena *arena, const char *alias);

/* The port of that name or alias, or NULL. */
CorePort *core_port_named(const Binding *b, const char *name);

/* The unbound port whose key is the prefix followed by one of the names, or NULL. */
CorePort *core_unbound_port(const Binding *b, const char *prefix, const char *names,
                            bool is_output);

/* The variable of that name, or else the only one that differs from it just in case; or NULL. */
const CoreVariable *core_variable_named(const Binding *b, const char *name);

/* The variable in memory whose name followed by the suffix is `name`; or NULL. */
const CoreVariable *core_variable_with_suffix(const Binding *b, const char *name,
                                              const char *suffix);

bool core_has_flow(const Binding *b, FlowKind kind);
const Flow *core_flow_of(const Binding *b, const CoreVariable *variable, bool is_output);

/* Fails with the message at the region's place, and lists the ports and the variables. */
bool core_refuse(const Binding *b, Error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
