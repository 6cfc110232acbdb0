/* The core's side of its streams: handshakes, random stalls, and checks that the core keeps to the
 * protocol.
 *
 * A link is a group of flows that share one handshake. Its signals are named after the first
 * flow. */
#include "hls/core/wrapper.h"

#include <string.h>

static Flows link_of(const Wrapper *w, const Flow *first)
{
    Flows link = {0};
    LIST_FOR (flow, w->binding->flows)
        if (flow->kind == FLOW_STREAM && flow->is_output == first->is_output &&
            (flow->pins[PIN_VALID] == first->pins[PIN_VALID] ||
             (w->binding->in_lockstep && !flow->is_output)))
            LIST_PUSH(w->arena, link, flow);
    return link;
}

/* The wire of the link's port for that signal, or `absent`. */
static const char *signal(const Wrapper *w, Flows link, Pin pin, const char *absent)
{
    LIST_FOR (flow, link)
        if ((*flow)->pins[pin]) return wrap_port(w, (*flow)->pins[pin]);
    return absent;
}

/* A keep signal is usable only if it has one bit for each byte. */
static bool keeps_bytes(const Flow *flow)
{
    return flow->pins[PIN_KEEP] && flow->pins[PIN_KEEP]->bits == flow->word_bytes;
}

/* Drives the core's data, keep and last inputs. Between transfers a checked core gets noise on data
 * and last, which shows if it depends on them. */
static void drive_lanes(Wrapper *w, Flows link)
{
    const CorePort *driven_keep = NULL;
    LIST_FOR (each, link) {
        const Flow *flow = *each;
        const CorePort *keep = flow->pins[PIN_KEEP];
        const char *lane = wrap_flow_name(w, flow);
        EMIT(w, "assign %s = @_shown || %s_held ? %s_value : {%d{@_noise}};",
             wrap_port(w, flow->pins[PIN_DATA]), lane, lane, flow->bits / 32 + 1);
        EMIT(w, "assign %s_take = @_takes && !%s_held;", lane, lane);
        if (keep && keep != driven_keep)
            EMIT(w, "assign %s = %s;", wrap_port(w, driven_keep = keep),
                 keeps_bytes(flow) ? wrap_text(w, "@_exhausted ? ~0 : %s_lanes", lane) : "~0");
        if (link.count > 1)
            wrap_fault(w, wrap_text(w, "%s_take && %s_finished", lane, lane), NULL,
                       "needs more of '%s', which is shorter than the inputs beside it",
                       flow->variable->name);
    }
    const char *last = signal(w, link, PIN_LAST, NULL);
    if (last) EMIT(w, "assign %s = @_shown ? @_marks : @_noise[0];", last);
}

static void print_input(Wrapper *w, Flows link)
{
    bool lockstep = w->binding->in_lockstep;
    const char *valid = signal(w, link, PIN_VALID, NULL);
    wrap_held(w, link);
    wrap_stall(w);
    DECLARE(w, "wire @_exhausted = %s;", wrap_join(w, link, "@_finished || @_held", " && ", ""));
    DECLARE(w, "wire @_at_hand = %s;", wrap_join(w, link, "@_available || @_finished", " && ", ""));
    DECLARE(w, "wire @_offers, @_takes, @_ended, @_marks;");
    DECLARE(w, "wire @_shown = %s;", lockstep ? "tick" : "@_offers");
    EMIT(w, "troika_feed @_feed (");
    EMIT(w, "    .clk(clk), .rst(rst), .enable(streaming), .hold_back(%s),",
         lockstep ? "1'b0" : "@_stall || any_crowded");
    EMIT(w, "    .flush_words(%s), .packet_words(%s),", wrap_setting(w, SETTING_FLUSH),
         wrap_setting(w, SETTING_PACKET));
    EMIT(w, "    .available(@_at_hand), .is_last(%s),",
         wrap_join(w, link, "@_is_last || @_held", " && ", ""));
    EMIT(w, "    .exhausted(@_exhausted), .take(@_takes), .finished(@_ended),");
    EMIT(w, "    .valid(@_offers), .ready(%s), .last(@_marks));",
         lockstep ? "tick" : signal(w, link, PIN_READY, "1'b1"));
    if (valid) EMIT(w, "assign %s = @_offers%s;", valid, lockstep ? " && tick" : "");
    drive_lanes(w, link);
    wrap_gather(w, ALL_TAKEN, "@_ended");
    wrap_gather(w, ANY_BUSY, "@_takes || (!@_ended && !@_offers)");
}

/* Declares @_payload for the core's side and @_passed for memory's; returns their width. */
static int print_payload(Wrapper *w, Flows link)
{
    Text given = {.arena = w->arena}, taken = given;
    int bits = 1;
    LIST_FOR (each, link) {
        const Flow *flow = *each;
        const char *lane = wrap_flow_name(w, flow);
        text_printf(&given, ", %s, %s", wrap_port(w, flow->pins[PIN_DATA]),
                    keeps_bytes(flow) ? wrap_port(w, flow->pins[PIN_KEEP])
                                      : wrap_text(w, "{%d{1'b1}}", flow->word_bytes));
        text_printf(&taken, ", %s_value, %s_lanes", lane, lane);
        bits += flow->bits + flow->word_bytes;
    }
    DECLARE(w, "wire [%d:0] @_payload, @_passed;", bits - 1);
    EMIT(w, "assign @_payload = {|%s%s};", signal(w, link, PIN_LAST, "1'b0"), text_string(&given));
    EMIT(w, "assign {@_marks%s} = @_passed;", text_string(&taken));
    return bits;
}

/* Reports a valid that waits for ready. AXI forbids that, since the receiver may in turn wait for
 * valid. */
static void check_valid_does_not_wait(Wrapper *w, Flows link, const char *valid, const char *ready)
{
    DECLARE(w, "wire @_is_shy;");
    EMIT(w, "troika_shy @_shy (");
    EMIT(w, "    .clk(clk), .rst(rst), .watch(live && seed != 0), .valid(%s), .ready(%s),", valid,
         ready);
    EMIT(w, "    .shy(@_is_shy));");
    wrap_fault(w, "@_is_shy", NULL,
               "broke the handshake of '%s': '%s' is only ever high while ready is; raise it "
               "without waiting for ready",
               link.at[0]->variable->name, link.at[0]->pins[PIN_VALID]->name);
}

static void print_handshake(Wrapper *w, Flows link, int bits)
{
    const CorePort *const *pins = (const CorePort *const *)link.at[0]->pins;
    const char *valid = signal(w, link, PIN_VALID, NULL), *ready = signal(w, link, PIN_READY, NULL);
    wrap_stall(w);
    DECLARE(w, "wire @_withdrawn, @_changed;");
    EMIT(w, "assign %s = streaming && @_all_room && !@_stall;", ready);
    EMIT(w, "assign {@_gives, @_puts, @_passed} = {%s && %s, @_counts, @_payload};", valid, ready);
    EMIT(w, "troika_steady #(.WIDTH(%d)) @_steady (", bits);
    EMIT(w, "    .clk(clk), .watch(live), .valid(%s), .ready(%s), .payload(@_payload),", valid,
         ready);
    EMIT(w, "    .withdrawn(@_withdrawn), .changed(@_changed));");
    wrap_fault(w, "@_withdrawn", NULL,
               "broke the handshake of '%s': '%s' fell before the word was taken; hold it until "
               "ready is high",
               link.at[0]->variable->name, pins[PIN_VALID]->name);
    wrap_fault(w, "@_changed", NULL,
               "broke the handshake of '%s': '%s' or its last or keep changed before the word was "
               "taken; hold them until ready is high",
               link.at[0]->variable->name, pins[PIN_DATA]->name);
    wrap_gather(w, ANY_BUSY, "%s", valid);
    if (strstr(pins[PIN_VALID]->key, "tvalid")) check_valid_does_not_wait(w, link, valid, ready);
}

static void print_slack(Wrapper *w, Flows link, int bits)
{
    DECLARE(w, "wire @_crowded, @_overrun;");
    EMIT(w, "assign @_gives = live && %s;", signal(w, link, PIN_VALID, NULL));
    EMIT(w, "troika_slack #(.WIDTH(%d)) @_slack (", bits);
    EMIT(w,
         "    .clk(clk), .rst(rst), .valid(@_counts), .payload(@_payload), .crowded(@_crowded),");
    EMIT(w, "    .overrun(@_overrun), .room(@_all_room), .put(@_puts), .word(@_passed));");
    wrap_gather(w, ANY_CROWDED, "@_crowded");
    wrap_gather(w, ANY_BUSY, "@_gives || @_crowded");
    wrap_fault(w, "@_overrun", NULL, "gave '%s' faster than memory takes it; give it a ready input",
               link.at[0]->variable->name);
}

/* An output without a valid signal is stored until its variable is full. An output with one may
 * also give words for the zeroes that flush the last inputs through. Those are dropped once the
 * variable is full, unless the inputs have a valid signal too, which tells the core to ignore the
 * zeroes. */
static void print_lockstep_output(Wrapper *w, Flows link, bool inputs_have_valid)
{
    const char *valid = signal(w, link, PIN_VALID, NULL);
    const char *wanted = !valid              ? "!@_finished"
                         : inputs_have_valid ? "1'b1"
                                             : "!(@_finished && all_taken)";
    EMIT(w, "assign @_gives = tick && %s && %s;", valid ? valid : "1'b1", wanted);
    EMIT(w, "assign {@_puts, @_passed} = {@_counts, @_payload};");
    wrap_gather(w, ANY_BUSY, "@_gives");
}

static void print_output(Wrapper *w, Flows link, bool inputs_have_valid)
{
    bool lockstep = w->binding->in_lockstep;
    bool has_last = signal(w, link, PIN_LAST, NULL) != NULL;
    bool delayed = lockstep && !signal(w, link, PIN_VALID, NULL);
    DECLARE(w, "wire @_all_room = %s;", wrap_join(w, link, "@_room", " && ", ""));
    DECLARE(w, "reg [31:0] @_skipped;");
    DECLARE(w, "reg @_marked;");
    DECLARE(w, "wire @_gives, @_puts, @_marks;");
    DECLARE(w, "wire @_counts = @_gives && @_skipped == %s + %s;", wrap_setting(w, SETTING_SKIP),
            delayed ? wrap_setting(w, SETTING_LATENCY) : "32'd0");
    EMIT(w, "always @(posedge clk) begin");
    EMIT(w, "    @_skipped <= rst ? 32'd0 : @_skipped + (@_gives && !@_counts);");
    EMIT(w, "    @_marked <= !rst && (@_puts ? @_marks : @_marked);");
    EMIT(w, "end");
    wrap_gather(w, ANY_PROGRESS, "@_gives");

    int bits = print_payload(w, link);
    if (lockstep)
        print_lockstep_output(w, link, inputs_have_valid);
    else
        (signal(w, link, PIN_READY, NULL) ? print_handshake : print_slack)(w, link, bits);
    LIST_FOR (flow, link) {
        const char *lane = wrap_flow_name(w, *flow);
        EMIT(w, "assign %s_put = @_puts;", lane);
        wrap_gather(w, ALL_GIVEN, "%s_finished%s", lane,
                    (*flow)->may_be_partial ? " || (@_marked && all_taken)" : "");
    }
    if (has_last) wrap_gather(w, ANY_UNMARKED, "@_finished && @_moved != 0 && !@_marked");
}

static void print_tick(Wrapper *w)
{
    Flows inputs = {0}, outputs = {0};
    LIST_FOR (flow, w->binding->flows)
        if (flow->is_output)
            LIST_PUSH(w->arena, outputs, flow);
        else
            LIST_PUSH(w->arena, inputs, flow);
    w->subject = "pace";
    wrap_stall(w);
    DECLARE(w, "wire tick;");
    EMIT(w, "assign tick = streaming && !pace_stall && %s && %s;",
         wrap_join(w, inputs, "@_available || @_finished", " && ", "1'b1"),
         wrap_join(w, outputs, "@_room", " && ", "1'b1"));
    if (w->binding->enable) EMIT(w, "assign %s = tick;", wrap_port(w, w->binding->enable));
}

void wrap_streams(Wrapper *w)
{
    bool inputs_have_valid = false;
    LIST_FOR (flow, w->binding->flows)
        inputs_have_valid |= !flow->is_output && flow->pins[PIN_VALID];
    if (w->binding->in_lockstep) print_tick(w);
    LIST_FOR (flow, w->binding->flows) {
        Flows link = link_of(w, flow);
        if (!link.count || link.at[0] != flow) continue;
        w->subject = wrap_flow_name(w, flow);
        if (flow->is_output)
            print_output(w, link, inputs_have_valid);
        else
            print_input(w, link);
        text_printf(&w->logic, "\n");
    }
}
