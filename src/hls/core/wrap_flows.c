/* The memory side of each flow: the adapter on its channel, and the order and width of its words.
 */
#include "hls/core/wrapper.h"

const char *wrap_join(Wrapper *w, Flows flows, const char *term, const char *op, const char *none)
{
    const char *subject = w->subject;
    Text text = {.arena = w->arena};
    LIST_FOR (flow, flows) {
        w->subject = wrap_flow_name(w, *flow);
        text_printf(&text, "%s(%s)", text.length ? op : "", wrap_text(w, "%s", term));
    }
    w->subject = subject;
    return arena_printf(w->arena, "(%s)", text.length ? text_string(&text) : none);
}

void wrap_held(Wrapper *w, Flows flows)
{
    const char *uneven = wrap_join(w, flows, "!@_single", " || ", "1'b0");
    LIST_FOR (flow, flows) {
        const char *name = wrap_flow_name(w, *flow);
        DECLARE(w, "wire %s_held = %s_single && %s;", name, name, uneven);
    }
}

/* Connects `from` to `to`, reversing the order of the elements if the flow is big-endian. `bits` is
 * the number of wires for each byte: 8 for data, 1 for a keep mask. */
static void reorder(Wrapper *w, const Flow *flow, const char *from, const char *to, int bits)
{
    int unit = flow->variable->element == IR_VOID ? 1 : flow->variable->element_bytes;
    if (flow->word_bytes % unit) unit = 1;
    if (flow->is_big_endian)
        EMIT(w, "troika_reverse #(.COUNT(%d), .BITS(%d)) %s_order (.forward(%s), .backward(%s));",
             flow->word_bytes / unit, unit * bits, to, from, to);
    else
        EMIT(w, "assign %s = %s;", to, from);
}

static void declare_words(Wrapper *w, const Flow *flow)
{
    DECLARE(w, "wire [%d:0] @_value;", flow->bits - 1);
    DECLARE(w, "wire [%d:0] @_word, @_ordered;", 8 * flow->word_bytes - 1);
    if (!flow->is_output) {
        reorder(w, flow, "@_word", "@_ordered", 8);
        EMIT(w, "assign @_value = @_ordered;");
        return;
    }
    bool extends_sign = ir_scalars[flow->variable->element].is_signed &&
                        flow->word_bytes == flow->variable->element_bytes;
    EMIT(w, "assign @_ordered = %s(@_value);", extends_sign ? "$signed" : "");
    reorder(w, flow, "@_ordered", "@_word", 8);
}

static void open_adapter(Wrapper *w, const Flow *flow, const char *module)
{
    EMIT(w, "%s #(.WORD(%d)) @ (", module, flow->word_bytes);
    EMIT(w, "    %s,", wrap_channel(w, flow->is_output, false));
    const char *base = wrap_value(w, flow->variable);
    EMIT(w, "    .base(%s), .size(%s), .word(@_word),", base, wrap_size(w, flow->variable));
}

static void print_source(Wrapper *w, const Flow *flow)
{
    DECLARE(w, "wire @_available, @_take, @_is_last;");
    reorder(w, flow, "@_keep", "@_lanes", 1);
    open_adapter(w, flow, "troika_source");
    EMIT(w, "    .available(@_available), .take(@_take), .keep(@_keep), .is_last(@_is_last),");
    EMIT(w, "    .finished(@_finished), .moved(@_moved));");
    wrap_gather(w, ANY_PROGRESS, "@_take");
}

static void print_sink(Wrapper *w, const Flow *flow)
{
    const char *name = flow->variable->name;
    DECLARE(w, "wire @_room, @_put, @_landed, @_surplus, @_gaps;");
    reorder(w, flow, "@_lanes", "@_keep", 1);
    open_adapter(w, flow, "troika_sink");
    EMIT(w, "    .idle(@_idle), .room(@_room), .put(@_put), .keep(@_keep), .ending(ending),");
    EMIT(w, "    .finished(@_finished), .landed(@_landed), .moved(@_moved),");
    EMIT(w, "    .surplus(@_surplus), .gaps(@_gaps));");
    wrap_gather(w, ANY_PROGRESS, "@_put");
    wrap_gather(w, ALL_LANDED, "@_landed");
    wrap_fault(w, "@_surplus", NULL, "gave too many outputs: '%s' was already full", name);
    wrap_fault(w, "@_gaps", NULL, "left a gap in the bytes that it marks as kept for '%s'", name);
    if (!flow->may_be_partial)
        wrap_fault(w, "ending && !@_finished", NULL,
                   "gave too few outputs: it ended before '%s' "
                   "was full",
                   name);
}

static void print_sequential(Wrapper *w, const Flow *flow)
{
    const char *size = wrap_size(w, flow->variable);
    DECLARE(w, "wire [%d:0] @_keep, @_lanes;", flow->word_bytes - 1);
    DECLARE(w, "wire [31:0] @_moved;");
    DECLARE(w, "wire @_finished, @_single = %s != 0 && %s <= %d;", size, size, flow->word_bytes);
    (flow->is_output ? print_sink : print_source)(w, flow);

    EMIT(w, "assign probes[%d +: 32] = @_moved;", 32 * (CORE_PROBE_COUNTS + w->out->counted.count));
    int variable = (int)(flow->variable - w->binding->region->variables.at);
    LIST_PUSH(w->arena, w->out->counted,
              (CoreCounted){variable, flow->is_output, flow->kind == FLOW_STREAM});
}

/* If a variable is both read and written by index, each read waits for earlier writes and each
 * write for earlier reads. A read that is waiting also blocks new writes. */
static void print_indexed(Wrapper *w, const Flow *flow)
{
    const Flow *other = core_flow_of(w->binding, flow->variable, !flow->is_output);
    const char *peer = other && other->kind == FLOW_INDEXED ? wrap_flow_name(w, other) : NULL;
    const char *enable = wrap_port(w, flow->pins[PIN_ENABLE]);
    const char *ready = wrap_port(w, flow->pins[PIN_READY]);
    const char *index = wrap_port(w, flow->pins[PIN_INDEX]);
    const char *data = wrap_port(w, flow->pins[PIN_DATA]);
    wrap_stall(w);
    DECLARE(w, "wire @_outside, @_quiet, @_blocked;");
    open_adapter(w, flow, flow->is_output ? "troika_store" : "troika_fetch");
    EMIT(w, "    .allow(live && !@_stall && !@_blocked), .enable(%s), .index(%s),", enable, index);
    EMIT(w, "    .accepts(%s), .outside(@_outside),", ready);
    if (flow->is_output) {
        EMIT(w, "    .idle(@_idle), .may_send(%s), .flush(@_blocked), .landed(@_quiet));",
             peer ? wrap_text(w, "%s_quiet", peer) : "1'b1");
        EMIT(w, "assign @_value = %s;", data);
        EMIT(w, "assign @_blocked = ending || %s;", peer ? wrap_text(w, "%s_waits", peer) : "1'b0");
        wrap_gather(w, ALL_LANDED, "@_quiet");
    } else {
        const char *valid = wrap_port(w, flow->pins[PIN_VALID]);
        EMIT(w, "    .last(@_last), .pause(@_stall && @_noise[0]), .forget(@_blocked),");
        EMIT(w, "    .available(%s), .empty(@_quiet));", valid);
        EMIT(w, "assign %s = %s ? @_value : {%d{@_noise}};", data, valid, flow->bits / 32 + 1);
        EMIT(w, "assign @_blocked = %s;", peer ? wrap_text(w, "!%s_quiet", peer) : "1'b0");
        DECLARE(w, "reg @_waits;");
        EMIT(w, "always @(posedge clk) @_waits <= %s && @_blocked;", enable);
    }
    wrap_gather(w, ANY_PROGRESS, "%s && %s", enable, ready);
    wrap_fault(w, "@_outside", index, "%s outside '%s', at index " CORE_DETAIL,
               flow->is_output ? "wrote" : "read", flow->variable->name);
}

void wrap_flow(Wrapper *w, const Flow *flow)
{
    w->subject = wrap_flow_name(w, flow);
    declare_words(w, flow);
    (flow->kind == FLOW_INDEXED ? print_indexed : print_sequential)(w, flow);
    text_printf(&w->logic, "\n");
}
