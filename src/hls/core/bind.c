/* Decides what each port of a core is for, from the most certain evidence to the least: the
 * description, the names of variables, and the names that such ports usually have. */
#include "hls/core/binding.h"

#include <string.h>

static const char clock_words[] = "clk|aclk|clock|clk0|clk1|clk2|clka|clkb|wclk|rclk";
static const char high_reset_words[] = "rst|reset|areset|arst|srst|sreset";
static const char low_reset_words[] = "rstn|resetn|aresetn|arstn|srstn|nrst|nreset|rstb|resetb";
static const char enable_names[] = "ce|clk_en|clken|cke|aclken|ap_ce|clk_enable|clock_enable";
static const char ambiguous_enable_names[] = "en|ena|enable";
static const char start_names[] = "start|ap_start|go";
static const char done_names[] = "done|ap_done|finish|finished";

static bool has_word(const Binding *b, const CorePort *port, const char *choices)
{
    char *rest = arena_strdup(b->arena, port->key);
    for (const char *word; (word = strsep(&rest, "_"));)
        if (core_is_one_of(word, choices)) return true;
    return false;
}

static CorePort *claim(CorePort *port, PortUse use)
{
    if (port) port->use = use;
    return port;
}

static void tie(CorePort *port, const char *value, Place place)
{
    if (!claim(port, PORT_VALUE)) return;
    port->value = value;
    port->place = place;
}

static bool apply_to_port(Binding *b, const Directive *d, const char *name, Error *err)
{
    CorePort *port = core_port_named(b, name + (*name == '!'));
    bool may_be_argument = b->kernel_xml && (d->kind == SETTING_PORT || d->kind == SETTING_TIE);
    if (!port)
        return may_be_argument || core_refuse(b, err, "%s:%d says '%s', but there is no such port",
                                              d->place.file, d->place.line, d->text);
    bool any_direction = d->kind == SETTING_PORT || d->kind == SETTING_IGNORE;
    if (!any_direction && port->is_output != (d->kind == STEP_WAIT))
        return error_at(err, d->place, "'%s' needs an %s of the core, and '%s' is none", d->text,
                        port->is_output ? "input" : "output", port->name);
    const char *second = description_word(d, 1, "");
    switch (d->kind) {
    case SETTING_PORT:
        port->is_inverted = *second == '!';
        port->alias = second + port->is_inverted;
        break;
    case SETTING_CLOCK: claim(port, PORT_CLOCK); break;
    case SETTING_RESET: claim(port, PORT_RESET)->is_inverted = strcmp(second, "low") == 0; break;
    case SETTING_TIE: tie(port, second, d->place); break;
    case SETTING_IGNORE: tie(port, "0", d->place); break;
    default: claim(port, PORT_STEPPED); break;
    }
    return true;
}

static bool apply_directive(Binding *b, const Directive *d, Error *err)
{
    switch (d->kind) {
    case SETTING_CLOCK:
    case SETTING_IGNORE:
        LIST_FOR (word, d->words)
            if (!apply_to_port(b, d, *word, err)) return false;
        return true;
    case SETTING_RESET:
    case SETTING_PORT:
    case SETTING_TIE:
    case STEP_SET:
    case STEP_PULSE:
    case STEP_WAIT: return apply_to_port(b, d, d->words.at[0], err);
    default: return true;
    }
}

static bool apply_description(Binding *b, Error *err)
{
    LIST_FOR (d, b->description.settings)
        if (!apply_directive(b, d, err)) return false;
    LIST_FOR (step, b->description.steps)
        if (!apply_directive(b, step, err)) return false;
    LIST_FOR (port, b->ports) port->key = core_port_key(b->arena, port->alias);
    return true;
}

static bool names_value(const Binding *b, const char *name)
{
    const CoreVariable *variable = core_variable_named(b, name);
    if (variable) return !variable->in_memory;
    return core_variable_with_suffix(b, name, "_size") ||
           core_variable_with_suffix(b, name, "_bytes");
}

bool core_is_control_name(const char *name)
{
    static const char *const kinds[] = {clock_words,  high_reset_words, low_reset_words,
                                        enable_names, start_names,      "valid|ready|last"};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (core_is_one_of(name, kinds[i])) return true;
    return false;
}

/* Ties input ports to the scalars, sizes and addresses that they are named after. Host code often
 * has an unrelated `start` or `address` in scope, so ports of buses and control signals are never
 * bound this way. */
static void bind_values(Binding *b)
{
    LIST_FOR (port, b->ports) {
        if (port->use != PORT_UNBOUND || port->is_output) continue;
        if (port->bits == 1 && core_is_control_name(port->key)) continue;
        const CoreVariable *array = core_variable_with_suffix(b, port->key, "_addr");
        if (array && b->masters.count)
            tie(port, arena_printf(b->arena, "&%s", array->name), b->region->place);
        const char *name = core_variable_named(b, port->alias) ? port->alias : port->key;
        if (names_value(b, name)) tie(port, name, b->region->place);
    }
}

static CorePort *port_used_as(const Binding *b, PortUse use)
{
    LIST_FOR (port, b->ports)
        if (port->use == use) return port;
    return NULL;
}

static void bind_resets(Binding *b)
{
    LIST_FOR (port, b->ports) {
        if (port->use != PORT_UNBOUND || port->is_output || port->bits != 1) continue;
        bool high = has_word(b, port, high_reset_words);
        if (!high && !has_word(b, port, low_reset_words)) continue;
        port->use = PORT_RESET;
        port->is_inverted ^= !high || has_word(b, port, "n|ni|b|l");
    }
}

/* A port that is named like a clock is the clock. Failing that, a port on whose edges the core
 * triggers is. */
static bool bind_clock(Binding *b, Error *err)
{
    for (int by_edge = 0; by_edge < 2; by_edge++)
        LIST_FOR (port, b->ports) {
            if (port->use != PORT_UNBOUND || port->is_output || port->bits != 1) continue;
            bool named = has_word(b, port, clock_words) && !core_is_one_of(port->key, enable_names);
            if (!(by_edge ? port->has_edge : named)) continue;
            const CorePort *first = port_used_as(b, PORT_CLOCK);
            if (first)
                return core_refuse(b, err,
                                   "'%s' is a second clock beside '%s', and the shell has one. If "
                                   "both may be that clock, write 'clock %s %s' in %s.core; if it "
                                   "is a reset, 'reset %s high' or 'low'",
                                   port->name, first->name, first->name, port->name,
                                   b->region->module, port->name);
            port->use = PORT_CLOCK;
        }
    return true;
}

/* The control ports that the default access sequence uses; each may be NULL. */
typedef struct Control {
    CorePort *start, *done, *ready, *busy;
} Control;

static Control find_control(Binding *b)
{
    Control c = {claim(core_unbound_port(b, "", start_names, false), PORT_STEPPED)};
    c.done = claim(core_unbound_port(b, "", done_names, true), PORT_STEPPED);
    if (!c.start || core_has_stream_port(b, PIN_VALID, false)) return c;
    b->start_taken = claim(core_unbound_port(b, "", "ap_ready", true), PORT_STEPPED);
    c.ready = claim(core_unbound_port(b, "", "ready|rdy|idle", true), PORT_STEPPED);
    c.busy = claim(core_unbound_port(b, "", "busy", true), PORT_STEPPED);
    if (!c.done && !core_has_stream_port(b, PIN_READY, false))
        c.done = claim(
            core_unbound_port(b, "", "valid|out_valid|valid_out|result_valid|digest_valid", true),
            PORT_STEPPED);
    return c;
}

/* If a core has no other flow control, its clock enable is used to stall it. Otherwise the enable
 * is tied high. */
static void bind_enable(Binding *b, bool is_controlled)
{
    bool takes_valid = core_has_stream_port(b, PIN_VALID, false);
    bool gives_valid = core_has_stream_port(b, PIN_VALID, true);
    bool has_ready =
        core_has_stream_port(b, PIN_READY, false) || core_has_stream_port(b, PIN_READY, true);
    CorePort *enable = core_unbound_port(b, "", enable_names, false);
    CorePort *ambiguous = enable ? NULL : core_unbound_port(b, "", ambiguous_enable_names, false);
    if (ambiguous && gives_valid && !takes_valid && !is_controlled) {
        ambiguous->alias = ambiguous->key = "valid";
        return;
    }
    if (!enable) enable = ambiguous;
    bool is_combinational = !port_used_as(b, PORT_CLOCK) && !takes_valid && !gives_valid;
    b->in_lockstep = !is_controlled && !has_ready && (enable || is_combinational);
    if (b->in_lockstep)
        b->enable = claim(enable, PORT_WIRED);
    else
        tie(enable, "1", b->region->place);
}

static bool check_inputs(const Binding *b, Error *err)
{
    /* Report the widest port, since a data port tells the user more than its handshake. */
    const CorePort *widest = NULL;
    LIST_FOR (port, b->ports)
        if (port->use == PORT_UNBOUND && !port->is_output && (!widest || port->bits > widest->bits))
            widest = port;
    if (!widest) return true;
    Text others = {.arena = b->arena};
    LIST_FOR (port, b->ports)
        if (port->use == PORT_UNBOUND && !port->is_output && port != widest)
            text_printf(&others, "%s'%s'", others.length ? ", " : ", nor to ", port->name);
    return core_refuse(
        b, err,
        "nothing can be bound to its input '%s'%.500s. Name it after a variable (NAME, or "
        "s_axis_NAME_tdata and so on for a stream), or write 'port %s NAME' or "
        "'tie %s 0' in %s.core, below the line '" DESCRIPTION_HEADER "'",
        widest->name, text_string(&others), widest->name, widest->name, b->region->module);
}

static bool check_outputs(const Binding *b, Error *err)
{
    if (b->masters.count) return true;
    bool any = false;
    LIST_FOR (flow, b->flows) any |= flow->is_output;
    LIST_FOR (v, b->region->variables) {
        bool expected = v->in_memory && v->is_output && (!any || !(v->is_input || v->is_implicit));
        if (expected && !core_flow_of(b, v, true))
            return core_refuse(
                b, err,
                "none of its ports writes '%s'. Name an output after it (%s, or "
                "m_axis_%s_tdata and so on for a stream), or write 'port PORT %s' in "
                "%s.core, below the line '" DESCRIPTION_HEADER "'",
                v->name, v->name, v->name, v->name, b->region->module);
    }
    return true;
}

/* Refuses settings that name no variable. Ignoring them would hide a likely mistake. */
static bool check_settings(const Binding *b, Error *err)
{
    LIST_FOR (d, b->description.settings) {
        int first = d->kind == SETTING_ORDER, end = d->kind == SETTING_ORDER ? d->words.count : 1;
        if (d->kind != SETTING_ORDER && d->kind != SETTING_WORD && d->kind != SETTING_PARTIAL)
            continue;
        for (int i = first; i < end; i++) {
            const CoreVariable *v = core_variable_named(b, d->words.at[i]);
            if (!v || strcmp(v->name, d->words.at[i]) != 0)
                return core_refuse(b, err, "%s:%d says '%s', but there is no variable '%s'",
                                   d->place.file, d->place.line, d->text, d->words.at[i]);
        }
    }
    return true;
}

static bool check_latency(const Binding *b, Error *err)
{
    if (!b->enable || description_find(&b->description, SETTING_LATENCY, NULL)) return true;
    LIST_FOR (flow, b->flows)
        if (flow->is_output && !flow->pins[PIN_VALID])
            return core_refuse(b, err,
                               "nothing says when '%s' is valid; write 'latency N' in %s.core, "
                               "below the line '" DESCRIPTION_HEADER "', for the N enabled cycles "
                               "from an input to its output",
                               flow->pins[PIN_DATA]->name, b->region->module);
    return true;
}

static bool write_rounds(const Binding *b, Control c, Text *steps, Error *err)
{
    const Directive *latency = description_find(&b->description, SETTING_LATENCY, NULL);
    const char *idle = c.ready  ? c.ready->name
                       : c.busy ? arena_printf(b->arena, "!%s", c.busy->name)
                                : NULL;
    const char *done = c.done ? c.done->name : idle;
    if (!(c.start && done) && !latency)
        return core_refuse(b, err,
                           "nothing says when its outputs are ready. Give it a valid for each "
                           "stream, or 'start' and 'done'; or write 'port PORT NAME' for such "
                           "ports, or 'latency CYCLES', in %s.core, below the line "
                           "'" DESCRIPTION_HEADER "'",
                           b->region->module);
    text_line(steps, "each");
    if (idle) text_line(steps, "wait %s", idle);
    if (c.start) text_line(steps, "pulse %s", c.start->name);
    if (latency)
        text_line(steps, "delay %s", latency->words.at[0]);
    else
        text_line(steps, "wait %s", done);
    text_line(steps, "end");
    return true;
}

static bool write_default_steps(Binding *b, Control c, Error *err)
{
    bool reaches_memory = core_has_flow(b, FLOW_INDEXED) || b->masters.count;
    Text steps = {.arena = b->arena};
    if (!reaches_memory && !core_has_flow(b, FLOW_STREAM)) {
        if (!write_rounds(b, c, &steps, err)) return false;
    } else if (reaches_memory && !c.done) {
        return core_refuse(b, err, "it reaches memory by itself, so it needs an output 'done'");
    } else {
        if (c.start) text_line(&steps, "pulse %s", c.start->name);
        text_line(&steps, "stream");
        if (c.done && (c.start || reaches_memory || core_has_flow(b, FLOW_WIDE)))
            text_line(&steps, "wait %s", c.done->name);
    }
    return description_parse(b->arena, NULL, text_string(&steps), &b->description, err);
}

static bool bind_register_steps(Binding *b, Error *err)
{
    if (b->registers && !b->description.steps.count) {
        if (b->kernel_xml && b->registers->kind == ADAPTER_AXI_LITE) {
            if (!core_add_vitis_steps(b, err)) return false;
        } else if (!core_has_stream_port(b, PIN_VALID, true)) {
            return core_refuse(b, err,
                               "it has a register bus, so it needs a kernel.xml beside it, or its "
                               "'write', 'poll' and 'read' steps in %s.core, below the line "
                               "'" DESCRIPTION_HEADER "'",
                               b->region->module);
        }
    }
    return core_bind_bus_flows(b, err);
}

bool core_bind(Binding *b, Error *err)
{
    if (!apply_description(b, err) || !check_settings(b, err)) return false;
    if (!core_bind_indexed(b, err) || !core_bind_buses(b, err)) return false;
    bind_values(b);
    bind_resets(b);
    if (!bind_clock(b, err) || !bind_register_steps(b, err)) return false;

    bool has_steps = b->description.steps.count > 0;
    Control control = has_steps ? (Control){0} : find_control(b);
    bind_enable(b, has_steps || control.start || b->flows.count || b->masters.count);
    bool rounds = !b->registers && description_has_step(&b->description, STEP_EACH);
    return core_bind_data(b, rounds, err) && check_inputs(b, err) && check_outputs(b, err) &&
           check_latency(b, err) && (has_steps || write_default_steps(b, control, err));
}

bool core_design(Arena *arena, const CoreRegion *region, CoreDesign *out, Error *err)
{
    Binding b = {arena, region};
    return core_prepare_sources(&b, err) && core_read_ports(&b, err) && core_split_ports(&b, err) &&
           core_bind(&b, err) && core_wrap(&b, out, err);
}
