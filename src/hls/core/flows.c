/* Binds the ports that carry variables, and their handshakes.
 *
 * A port's name is split into words at its underscores. One word may say which signal it is (tdata,
 * valid). Filler words say only the direction (s, axis, in). The remaining words name a variable.
 * If none remain, the port belongs to the only variable that it could mean. */
#include "hls/core/binding.h"

#include <string.h>
#include <strings.h>

enum { MAX_WORD_BYTES = 4096, SIDEBAND = PIN_COUNT, NO_SIGNAL };

static const char *const signal_words[] = {
    [PIN_DATA] = "tdata|data|din|dout|block|result|digest|return",
    [PIN_VALID] = "tvalid|valid|vld",
    [PIN_READY] = "tready|ready|rdy",
    [PIN_LAST] = "tlast|last",
    [PIN_KEEP] = "tkeep|keep",
    [SIDEBAND] = "tstrb|tuser|tid|tdest",
};
static const char bus_words[] = "s|m|s0|m0|s00|m00|axis|i|o|ap";
static const char direction_words[] = "in|out|input|output";

typedef struct PortName {
    int signal;
    const CoreVariable *variable; /* the variable that the name contains, or NULL */
    bool is_generic; /* the name has only signal and filler words, as s_axis_tdata does */
    bool is_bare;    /* the name gives a variable and no data signal, as `key` does */
} PortName;

static int signal_of(const char *word)
{
    for (int signal = 0; signal < COUNT_OF(signal_words); signal++)
        if (signal_words[signal] && core_is_one_of(word, signal_words[signal])) return signal;
    return NO_SIGNAL;
}

static bool is_filler(const char *word)
{
    return core_is_one_of(word, bus_words) || core_is_one_of(word, direction_words) ||
           signal_of(word) == PIN_DATA;
}

static const CoreVariable *variable_spelled(const Binding *b, Strings words)
{
    Text name = {.arena = b->arena};
    LIST_FOR (word, words) text_printf(&name, "%s%s", word > words.at ? "_" : "", *word);
    const CoreVariable *variable = core_variable_named(b, text_string(&name));
    return variable && variable->in_memory ? variable : NULL;
}

/* The variable in memory named by the longest run of words that has only filler words around it, or
 * NULL. */
static const CoreVariable *variable_among(const Binding *b, Strings words)
{
    for (int length = words.count; length > 0; length--)
        for (int first = words.count - length; first >= 0; first--) {
            bool only_fillers = true;
            for (int i = 0; i < words.count; i++)
                only_fillers &= (i >= first && i < first + length) || is_filler(words.at[i]);
            const CoreVariable *variable = variable_spelled(b, (Strings){words.at + first, length});
            if (only_fillers && variable) return variable;
        }
    return NULL;
}

static bool flows_out(const CorePort *port, int signal)
{
    return port->is_output != (signal == PIN_READY);
}

static bool may_flow(const CoreVariable *variable, bool is_output)
{
    return is_output ? variable->is_output : variable->is_input;
}

static PortName read_name(const Binding *b, const CorePort *port)
{
    const CoreVariable *whole = core_variable_named(b, port->alias);
    if (!whole) whole = core_variable_named(b, port->key);
    if (whole && is_filler(port->key) && strcasecmp(port->key, port->alias) != 0 &&
        !may_flow(whole, port->is_output))
        whole = NULL; /* data_o does not name a variable `data` that is only read */
    if (whole && whole->in_memory) return (PortName){PIN_DATA, whole, .is_bare = true};

    Strings words = {0};
    char *rest = arena_strdup(b->arena, port->alias);
    for (const char *word; (word = strsep(&rest, "_"));) LIST_PUSH(b->arena, words, word);
    if (words.count > 2 && core_is_one_of(words.at[0], "s|m") &&
        core_is_one_of(words.at[1], "axis"))
        words = (Strings){words.at + 2, words.count - 2};

    assert(words.at);
    const char *suffix = words.at[words.count - 1];
    if (*suffix == 't' && signal_of(suffix) != NO_SIGNAL) {
        const CoreVariable *exact = variable_spelled(b, (Strings){words.at, words.count - 1});
        bool is_output = flows_out(port, signal_of(suffix));
        if (exact && may_flow(exact, is_output)) return (PortName){signal_of(suffix), exact};
    }

    PortName name = {NO_SIGNAL, .is_generic = true};
    int at = words.count;
    while (at > 0 && name.signal == NO_SIGNAL) name.signal = signal_of(words.at[--at]);
    for (int i = 0; i < words.count; i++)
        if (name.signal == PIN_DATA && signal_of(words.at[i]) != NO_SIGNAL &&
            signal_of(words.at[i]) != PIN_DATA)
            name.signal = signal_of(words.at[at = i]);
    if (name.signal == NO_SIGNAL || name.signal == PIN_DATA)
        name.variable = variable_among(b, words);
    name.is_bare = name.variable != NULL;
    if (name.signal == NO_SIGNAL) {
        name.signal = PIN_DATA;
    } else {
        name.is_bare &= name.variable && !core_is_one_of(words.at[at], "tdata|data");
        memmove((void *)&words.at[at], (void *)&words.at[at + 1],
                (size_t)(--words.count - at) * sizeof *words.at);
        if (!name.variable) name.variable = variable_among(b, words);
    }
    LIST_FOR (word, words) name.is_generic &= is_filler(*word);
    return name;
}

bool core_has_stream_port(const Binding *b, Pin pin, bool is_output)
{
    LIST_FOR (port, b->ports)
        if (port->use == PORT_UNBOUND && port->is_output == is_output &&
            read_name(b, port).signal == (int)pin)
            return true;
    return false;
}

/* The bytes of memory that one word of the port stands for. A port holds a whole number of
 * elements, and any further bits are padding. A stream's word may instead be an exact fraction of
 * one element. */
static int natural_word_bytes(const Flow *flow)
{
    int element = flow->variable->element == IR_VOID ? 1 : flow->variable->element_bytes;
    bool is_part = flow->bits % 8 == 0 && element % (flow->bits / 8) == 0;
    if (is_part && flow->kind != FLOW_WIDE) return flow->bits / 8;
    return (flow->bits + 8 * element - 1) / (8 * element) * element;
}

static bool is_big_endian(const Binding *b, const CoreVariable *variable)
{
    bool big = false;
    LIST_FOR (d, b->description.settings) {
        if (d->kind != SETTING_ORDER) continue;
        bool applies = d->words.count == 1;
        for (int i = 1; i < d->words.count; i++)
            applies |= strcmp(d->words.at[i], variable->name) == 0;
        if (applies) big = strcmp(d->words.at[0], "big") == 0;
    }
    return big;
}

static bool add_flow(Binding *b, Flow flow, const char *via, Error *err)
{
    const char *name = flow.variable->name;
    if (!may_flow(flow.variable, flow.is_output))
        return core_refuse(b, err, "'%s' %s '%s', which is not mapped that way; add map(%s: %s)",
                           via, flow.is_output ? "writes" : "reads", name,
                           flow.is_output ? "from" : "to", name);
    if (core_flow_of(b, flow.variable, flow.is_output))
        return core_refuse(b, err, "'%s' is a second port that %s '%s'; give it its own variable",
                           via, flow.is_output ? "writes" : "reads", name);
    for (int i = 0; i < PIN_COUNT; i++)
        if (flow.pins[i]) flow.pins[i]->use = PORT_WIRED;
    LIST_PUSH(b->arena, b->flows, flow);
    return true;
}

static bool set_word_formats(Binding *b, Error *err)
{
    LIST_FOR (flow, b->flows) {
        const char *name = flow->variable->name;
        uint64_t bytes = (uint64_t)natural_word_bytes(flow);
        const Directive *setting = description_find(&b->description, SETTING_WORD, name);
        if (setting) description_number(setting->words.at[1], &bytes);
        if (bytes < 1 || bytes > MAX_WORD_BYTES)
            return core_refuse(b, err, "a word of '%s' must have from 1 to %d bytes", name,
                               MAX_WORD_BYTES);
        flow->word_bytes = (int)bytes;
        flow->is_big_endian = is_big_endian(b, flow->variable);
        flow->may_be_partial = description_find(&b->description, SETTING_PARTIAL, name) != NULL;
    }
    return true;
}

static bool bind_indexed(Binding *b, const CoreVariable *variable, bool writes, Error *err)
{
    const struct {
        Pin pin;
        const char *name;
        bool is_output;
    } pins[] = {{PIN_INDEX, "index", true},
                {PIN_ENABLE, "en", true},
                {PIN_READY, "ready", false},
                {PIN_DATA, "data", writes},
                {PIN_VALID, "valid", false}};
    const char *prefix = arena_printf(b->arena, "%s_%s_", variable->name, writes ? "wr" : "rd");
    if (!core_unbound_port(b, prefix, "index", true)) return true;

    Flow flow = {FLOW_INDEXED, writes, variable};
    for (int i = 0; i < COUNT_OF(pins) - writes; i++) {
        flow.pins[pins[i].pin] = core_unbound_port(b, prefix, pins[i].name, pins[i].is_output);
        if (!flow.pins[pins[i].pin])
            return core_refuse(b, err, "beside '%sindex' it needs the %s '%s%s'", prefix,
                               pins[i].is_output ? "output" : "input", prefix, pins[i].name);
    }
    flow.bits = flow.pins[PIN_DATA]->bits;
    return add_flow(b, flow, flow.pins[PIN_DATA]->name, err);
}

bool core_bind_indexed(Binding *b, Error *err)
{
    LIST_FOR (variable, b->region->variables)
        if (variable->in_memory &&
            (!bind_indexed(b, variable, false, err) || !bind_indexed(b, variable, true, err)))
            return false;
    return true;
}

bool core_bind_bus_flows(Binding *b, Error *err)
{
    LIST_FOR (step, b->description.steps) {
        if (step->kind > STEP_POLL) continue;
        if (!b->registers)
            return core_refuse(b, err,
                               "'%s' needs a register bus, and none was recognised; give "
                               "its ports the usual names with 'port' lines",
                               step->text);
        const CoreVariable *variable = core_variable_named(b, step->words.at[1]);
        bool reads = step->kind == STEP_READ, in_memory = variable && variable->in_memory;
        if (reads && !in_memory)
            return core_refuse(b, err, "'%s' names no mapped variable", step->text);
        if (step->kind == STEP_POLL || !in_memory) continue;
        const Flow *known = core_flow_of(b, variable, reads);
        Flow flow = {FLOW_BUS, reads, variable, .bits = b->registers->data_bits};
        if ((!known || known->kind != FLOW_BUS) && !add_flow(b, flow, step->text, err))
            return false;
    }
    return true;
}

/* The variable meant by a port whose name contains none, or NULL if that is ambiguous. */
static const CoreVariable *sole_variable(const Binding *b, bool is_output)
{
    const CoreVariable *best = NULL;
    int best_rank = -1;
    LIST_FOR (v, b->region->variables) {
        if (!v->in_memory || !may_flow(v, is_output) || core_flow_of(b, v, is_output)) continue;
        int rank =
            4 * !v->is_implicit + 2 * !may_flow(v, !is_output) + !core_flow_of(b, v, !is_output);
        if (rank >= best_rank) best = rank > best_rank ? v : NULL;
        if (rank > best_rank) best_rank = rank;
    }
    return best;
}

static bool bind_data_ports(Binding *b, bool generic, Error *err)
{
    LIST_FOR (port, b->ports) {
        PortName name = read_name(b, port);
        if (port->use != PORT_UNBOUND || name.signal != PIN_DATA) continue;
        const CoreVariable *variable = name.variable;
        if (variable && name.is_generic && !may_flow(variable, port->is_output)) variable = NULL;
        if (generic) variable = name.is_generic ? sole_variable(b, port->is_output) : NULL;
        if (!variable) continue;
        Flow flow = {FLOW_WIDE, port->is_output, variable, {[PIN_DATA] = port}, port->bits};
        if (!add_flow(b, flow, port->name, err)) return false;
    }
    return true;
}

static bool is_bare(const Binding *b, const Flow *flow)
{
    return read_name(b, flow->pins[PIN_DATA]).is_bare;
}

/* Whether a handshake whose name contains no variable applies to this flow. If another flow in the
 * same direction is clearly a stream, a port that is merely named after a variable is held
 * constant, as a cipher's key is. Otherwise the handshake applies to such ports. */
static bool takes_common_handshake(const Binding *b, const Flow *flow)
{
    if (!is_bare(b, flow) || flow->pins[PIN_VALID]) return true;
    LIST_FOR (other, b->flows)
        if (other->kind == FLOW_WIDE && other->is_output == flow->is_output &&
            (!is_bare(b, other) || other->pins[PIN_VALID]))
            return false;
    return true;
}

static void bind_handshake(Binding *b, CorePort *port, bool common)
{
    PortName name = read_name(b, port);
    if (port->use != PORT_UNBOUND || name.signal == PIN_DATA) return;
    bool is_output = flows_out(port, name.signal);
    LIST(Flow *) takers = {0};
    LIST_FOR (flow, b->flows)
        if (flow->kind == FLOW_WIDE && flow->is_output == is_output &&
            (common ? name.is_generic && takes_common_handshake(b, flow)
                    : flow->variable == name.variable))
            LIST_PUSH(b->arena, takers, flow);
    LIST_FOR (flow, takers) {
        if (name.signal == SIDEBAND) {
            port->use = port->is_output ? PORT_WIRED : PORT_VALUE;
            port->value = strstr(port->key, "tstrb") ? "~" : "0";
        } else if (!(*flow)->pins[name.signal]) {
            (*flow)->pins[name.signal] = port;
            port->use = PORT_WIRED;
        }
    }
}

static bool check_one_bit_valid(const Binding *b, const CorePort *valid, Error *err)
{
    return valid->bits == 1 ||
           core_refuse(b, err,
                       "'%s' has %d bits, so it serves several streams; name their variables, the "
                       "lowest first, with 'split PREFIX VARIABLE...' in %s.core, below the line "
                       "'" DESCRIPTION_HEADER "'",
                       valid->name, valid->bits, b->region->module);
}

static bool check_handshake(const Binding *b, const Flow *flow, Error *err)
{
    if (flow->pins[PIN_VALID] && !check_one_bit_valid(b, flow->pins[PIN_VALID], err)) return false;
    for (int pin = PIN_READY; pin < PIN_COUNT && flow->kind == FLOW_WIDE; pin++)
        if (flow->pins[pin])
            return core_refuse(
                b, err,
                "it has '%s', but no valid for '%s' and no 'start'. In %s.core, below "
                "the line '" DESCRIPTION_HEADER "', write 'port PORT %s_valid' or "
                "'port PORT start'; or its sequence, with 'each', 'pulse' and 'wait'",
                flow->pins[pin]->name, flow->variable->name, b->region->module,
                flow->variable->name);
    return true;
}

bool core_bind_data(Binding *b, bool rounds, Error *err)
{
    LIST_FOR (port, b->ports)
        if (port->use == PORT_UNBOUND && strstr(port->key, "tvalid") &&
            !check_one_bit_valid(b, port, err))
            return false;
    if (!bind_data_ports(b, false, err) || !bind_data_ports(b, true, err)) return false;
    for (int common = 0; common < 2 && !rounds; common++)
        LIST_FOR (port, b->ports) bind_handshake(b, port, common);
    LIST_FOR (flow, b->flows) {
        if (flow->kind != FLOW_WIDE) continue;
        if (flow->pins[PIN_VALID] || b->in_lockstep) flow->kind = FLOW_STREAM;
        if (!check_handshake(b, flow, err)) return false;
    }
    return set_word_formats(b, err);
}
