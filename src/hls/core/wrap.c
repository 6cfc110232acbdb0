/* Prints the inner module around a core, from the adapters of rtl/core, and puts it in the shell.
 */
#include "hls/core/wrapper.h"
#include "hls/registers.h"
#include "hls/tools.h"

#include <inttypes.h>
#include <string.h>

static const char *const gathered_names[GATHERED_COUNT] = {
    "any_progress", "any_busy",  "any_crowded", "any_unmarked",
    "all_taken",    "all_given", "all_landed",
};

static const char *expand(const Wrapper *w, const char *text)
{
    Text out = {.arena = w->arena};
    for (const char *at; (at = strchr(text, '@')); text = at + 1) {
        text_append(&out, text, (size_t)(at - text));
        text_printf(&out, "%s", at[1] == '(' ? "@" : w->subject);
    }
    text_printf(&out, "%s", text);
    return text_string(&out);
}

#define FORMATTED(text, w, format)                                    \
    va_list args;                                                     \
    va_start(args, format);                                           \
    const char *const text = arena_vprintf((w)->arena, format, args); \
    va_end(args)

const char *wrap_text(const Wrapper *w, const char *format, ...)
{
    FORMATTED(text, w, format);
    return expand(w, text);
}

void wrap_gather(Wrapper *w, Gathered what, const char *format, ...)
{
    FORMATTED(term, w, format);
    text_printf(&w->gathered[what], "\n        %s (%s)", what < ALL_TAKEN ? "||" : "&&",
                expand(w, term));
}

void wrap_fault(Wrapper *w, const char *condition, const char *detail, const char *format, ...)
{
    FORMATTED(message, w, format);
    HlsDesign *design = &w->out->design;
    LIST_PUSH(w->arena, design->traps, (HlsTrap){.message = message});
    text_printf(&w->faults, "\n        %s ? 16'd%d :", expand(w, condition), design->traps.count);
    if (detail)
        text_printf(&w->details, "\n        fault == %d ? %s :", design->traps.count, detail);
}

void wrap_stall(Wrapper *w)
{
    DECLARE(w, "wire @_stall;");
    DECLARE(w, "wire [31:0] @_noise;");
    EMIT(w, "troika_stall #(.SALT(%d)) @_stalls (", ++w->stalls);
    EMIT(w, "    .clk(clk), .rst(rst), .seed(seed), .stall(@_stall), .noise(@_noise));");
}

static const char *identifier(const Wrapper *w, const char *prefix, const char *name)
{
    char *text = arena_printf(w->arena, "%s_%s", prefix, tool_plain_name(w->arena, name));
    for (char *c = text; (c = strpbrk(c, ".-"));) *c = '_';
    return text;
}

const char *wrap_port(const Wrapper *w, const CorePort *port)
{
    return identifier(w, "p", port->name);
}

const char *wrap_flow_name(const Wrapper *w, const Flow *flow)
{
    int number = (int)(flow - w->binding->flows.at);
    const char *prefix = arena_printf(w->arena, "%s%d", flow->is_output ? "to" : "from", number);
    return identifier(w, prefix, flow->variable->name);
}

static int number_of(const Wrapper *w, const CoreVariable *variable)
{
    return (int)(variable - w->binding->region->variables.at);
}

/* The name of the design's argument for a variable's value or size, added at its first use. Unused
 * variables get none, so adding or removing them causes no rebuild. */
static const char *argument(Wrapper *w, const CoreVariable *variable, int which)
{
    HlsDesign *design = &w->out->design;
    int param = CORE_PARAM_VARIABLES + CORE_PARAMS_EACH * number_of(w, variable) + which;
    LIST_FOR (arg, design->args)
        if (arg->param == param) return arg->name;
    bool is_size = which == CORE_PARAM_SIZE;
    const char *prefix = is_size ? "size" : variable->in_memory ? "base" : "value";
    const char *name = identifier(w, prefix, variable->name);
    LIST_PUSH(w->arena, design->args, (HlsArg){name, is_size ? 32 : 64, .param = param});
    return name;
}

const char *wrap_value(Wrapper *w, const CoreVariable *variable)
{
    return argument(w, variable, CORE_PARAM_VALUE);
}

const char *wrap_size(Wrapper *w, const CoreVariable *variable)
{
    return argument(w, variable, CORE_PARAM_SIZE);
}

/* The Verilog expression for a word of a directive. If its value is known only at launch, `fit`
 * describes it; otherwise fit->variable is -1. */
static const char *operand(Wrapper *w, const char *word, Place place, CoreFit *fit)
{
    const Binding *b = w->binding;
    uint64_t number;
    fit->variable = -1;
    if (description_number(word, &number)) return arena_printf(w->arena, "64'd%" PRIu64, number);
    if (strcmp(word, "~") == 0) return "~0";

    const CoreVariable *v = core_variable_named(b, word + (*word == '&'));
    if (v && v->in_memory == (*word == '&')) {
        const char *aperture = v->in_memory ? wrap_aperture(w, v) : NULL;
        if (aperture) return aperture;
        *fit = (CoreFit){FIT_VALUE, number_of(w, v)};
        return wrap_value(w, v);
    }
    if ((v = core_variable_with_suffix(b, word, "_bytes"))) {
        *fit = (CoreFit){FIT_BYTES, number_of(w, v)};
        return arena_printf(w->arena, "{32'd0, %s}", wrap_size(w, v));
    }
    if ((v = core_variable_with_suffix(b, word, "_size"))) {
        *fit = (CoreFit){FIT_ELEMENTS, number_of(w, v)};
        return arena_printf(w->arena, "{32'd0, %s / 32'd%d}", wrap_size(w, v),
                            v->element_bytes ? v->element_bytes : 1);
    }
    if (!w->failed)
        core_refuse(b, w->err,
                    "%s:%d: '%s' is no number, no scalar, and not NAME_size, NAME_bytes or &NAME "
                    "for a mapped variable",
                    place.file, place.line, word);
    w->failed = true;
    return "0";
}

const char *wrap_operand(Wrapper *w, const char *word, Place place)
{
    CoreFit fit;
    return operand(w, word, place, &fit);
}

const char *wrap_fitted(Wrapper *w, const char *word, Place place, int bits, const char *holder)
{
    CoreFit fit;
    const char *value = operand(w, word, place, &fit);
    fit.holder = holder;
    fit.bits = bits;
    if (fit.variable >= 0) LIST_PUSH(w->arena, w->out->fits, fit);
    return value;
}

const char *wrap_setting(Wrapper *w, DirectiveKind kind)
{
    const Directive *d = description_find(&w->binding->description, kind, NULL);
    return d ? wrap_operand(w, d->words.at[0], d->place) : "32'd0";
}

const char *wrap_channel(Wrapper *w, bool writes, bool reports_landing)
{
    int depth = writes ? HLS_FULL_WRITE_DEPTH : HLS_FULL_READ_DEPTH;
    LIST_PUSH(w->arena, w->out->design.channels,
              (HlsChannel){w->subject, writes, depth, reports_landing});
    return wrap_text(w,
                     ".clk(clk), .rst(rst),\n"
                     "        .req_valid(@_req_valid), .req_ready(@_req_ready),\n"
                     "        .req_address(@_req_address), .req_bytes(@_req_bytes),\n"
                     "        .valid(@_valid), .ready(@_ready), .data(@_data)%s",
                     writes ? ", .strobe(@_strobe)" : "");
}

static void drive_value(Wrapper *w, const CorePort *port)
{
    const char *holder = arena_printf(w->arena, "the port '%s'", port->name);
    EMIT(w, "assign %s = %s;", wrap_port(w, port),
         wrap_fitted(w, port->value, port->place, port->bits, holder));
}

static void print_parameters(Wrapper *w)
{
    int count = 0;
    LIST_FOR (d, w->binding->description.settings) {
        if (d->kind != SETTING_PARAMETER || w->binding->is_vhdl) continue;
        const char *value = d->words.at[1];
        bool is_hex = strncmp(value, "0x", 2) == 0;
        text_printf(&w->logic, "%s.%s(%s%s)", count++ ? ", " : " #(", d->words.at[0],
                    is_hex ? "'h" : "", value + (is_hex ? 2 : 0));
    }
    if (count) text_printf(&w->logic, ")");
}

static void print_connection(Wrapper *w, const CorePort *port)
{
    const CorePort *first = w->binding->ports.at, *last = first + w->binding->ports.count - 1;
    bool opens = !port->whole || port == first || port[-1].whole != port->whole;
    bool closes = !port->whole || port == last || port[1].whole != port->whole;
    if (opens)
        text_printf(&w->logic, "\n        .\\%s (%s", port->whole ? port->whole : port->name,
                    port->whole ? "{" : "");
    if (port->is_inverted) text_printf(&w->logic, port->is_output ? "not_" : "~");
    text_printf(&w->logic, "%s%s%s", port->use == PORT_CLOCK ? "clk" : wrap_port(w, port),
                !closes       ? ""
                : port->whole ? "})"
                              : ")",
                port == last ? "" : ",");
}

static void print_core(Wrapper *w)
{
    const Binding *b = w->binding;
    LIST_FOR (port, b->ports) {
        const char *wire = wrap_port(w, port);
        DECLARE(w, "wire [%d:0] %s;", port->bits - 1, wire);
        if (port->is_output && port->is_inverted) {
            DECLARE(w, "wire [%d:0] not_%s;", port->bits - 1, wire);
            EMIT(w, "assign %s = ~not_%s;", wire, wire);
        }
        if (port->use == PORT_RESET) EMIT(w, "assign %s = core_rst;", wire);
        if (port->use == PORT_VALUE && !port->is_output) drive_value(w, port);
    }
    text_printf(&w->logic, "\n    \\%s ", b->module);
    print_parameters(w);
    text_printf(&w->logic, " core (");
    LIST_FOR (port, b->ports) print_connection(w, port);
    text_printf(&w->logic, "\n    );\n\n");
}

static void print_frame(Wrapper *w)
{
    const Description *description = &w->binding->description;
    uint64_t reset_cycles;
    description_number(description_word(description_find(description, SETTING_RESET, NULL), 2, "8"),
                       &reset_cycles);
    for (int i = 0; i < GATHERED_COUNT; i++) {
        DECLARE(w, "wire %s;", gathered_names[i]);
        EMIT(w, "assign %s = 1'b%d%s;", gathered_names[i], i >= ALL_TAKEN,
             text_string(&w->gathered[i]));
    }
    DECLARE(w, "wire core_rst, live;");
    DECLARE(w, "wire [63:0] cycle, trap_detail;");
    EMIT(w, "wire [15:0] fault =%s 16'd0;", text_string(&w->faults));
    EMIT(w, "wire [63:0] detail =%s 64'd0;", text_string(&w->details));
    EMIT(w, "assign progress = core_rst || (live && any_progress);");
    EMIT(w, "troika_frame #(.RESET_CYCLES(%" PRIu64 "), .KEEP_STATE(%d)) frame (", reset_cycles,
         w->out->keeps_state);
    EMIT(w, "    .clk(clk), .power_rst(power_rst), .rst(rst), .start(start), .core_rst(core_rst),");
    EMIT(w, "    .live(live), .done(done), .fault(fault), .detail(detail), .trap(trap),");
    EMIT(w, "    .trap_detail(trap_detail), .cycle(cycle));");
    EMIT(w, "assign probes[%d:0] = {31'd0, any_unmarked, 16'd0, step, trap_detail, cycle};",
         32 * CORE_PROBE_COUNTS - 1);
}

bool core_wrap(const Binding *b, CoreDesign *out, Error *err)
{
    Arena *arena = b->arena;
    Text empty = {.arena = arena, .depth = 1};
    Wrapper w = {b, arena, out, err, false, "", empty, empty, empty, empty};
    for (int i = 0; i < GATHERED_COUNT; i++) w.gathered[i] = empty;

    *out = (CoreDesign){{.name = arena_printf(arena, "%s_wrapped", b->module),
                         .beat_bytes = HLS_BEAT_BYTES,
                         .sources = b->sources,
                         .system_verilog = b->system_verilog}};
    out->keeps_state = description_find(&b->description, SETTING_KEEP_STATE, NULL) != NULL;
    out->has_master = b->masters.count > 0;
    out->may_write = NEW_ARRAY(arena, bool, b->region->variables.count + 1);
    LIST_FOR (v, b->region->variables)
        out->may_write[number_of(&w, v)] = out->has_master || core_flow_of(b, v, true);
    HlsDesign *design = &out->design;
    LIST_PUSH(arena, design->args, (HlsArg){"seed", 32, .param = CORE_PARAM_SEED});
    LIST_PUSH(arena, design->args, (HlsArg){"checked", 1, .param = CORE_PARAM_CHECKED});

    print_core(&w);
    LIST_FOR (flow, b->flows) wrap_flow(&w, flow);
    wrap_streams(&w);
    wrap_buses(&w);
    wrap_steps(&w);
    print_frame(&w);
    if (w.failed) return false;
    design->probe_words = CORE_PROBE_COUNTS + out->counted.count;
    if (design->probe_words > REG_MAX_PROBES)
        return core_refuse(b, err, "it has %d streams, and there may be %d", out->counted.count,
                           REG_MAX_PROBES - CORE_PROBE_COUNTS);

    Text text = {.arena = arena};
    text_line(&text, "// Connects %s to the shell. Written by troika.", b->module);
    hls_open_inner(&text, design);
    text_printf(&text, "%s\n%sendmodule\n", text_string(&w.wires), text_string(&w.logic));
    LIST_PUSH(arena, design->sources,
              (HlsSource){arena_printf(arena, "%s.v", design->name), text_string(&text)});
    return hls_wrap(arena, design, err);
}
