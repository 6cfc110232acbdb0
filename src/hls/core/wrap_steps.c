/* Turns the steps of the access sequence into a state machine.
 *
 * In the Verilog, `step` is the number of the current step, `age` counts the cycles within it and
 * `turn` its bus accesses. Step N acts while atN is high, and ends when leavesN is high. Before the
 * first step the wide inputs are loaded. After the last, the streams drain, the remaining wide
 * outputs are stored, and all writes reach memory. */
#include "hls/core/wrapper.h"

#include <inttypes.h>

enum {
    QUIET_CYCLES = 256, /* how long an idle core is watched for a surplus output */
    STALE_CYCLES = 4,   /* how long `done` may stay high from the previous round */
};

/* The state machine being printed. A signal that several steps drive is collected as a chain of
 * "atN ? value : " terms. */
typedef struct Machine {
    Wrapper *w;
    Directives steps;
    Flows wide_inputs, wide_outputs;
    Text go, writes, address, data, jumps, captures;
    Text *moves;  /* for each flow: when it moves a word */
    Text *pulses; /* for each port */
    Text *sets;
    int count;
    bool core_ends; /* a step waits for the core to signal that it has finished its streams */
} Machine;

static void begin_step(Machine *m, Round round, const char *text, const char *wait)
{
    static const char *const guards[] = {"1'b1", "!later", "later"};
    Wrapper *w = m->w;
    w->subject = wrap_text(w, "at%d", m->count);
    EMIT(w, "// %s", text);
    DECLARE(w, "wire @, leaves%d;", m->count);
    EMIT(w, "assign @ = live && step == %d && %s;", m->count, guards[round]);
    LIST_PUSH(w->arena, w->out->waits, wait);
}

static void end_step(Machine *m, const char *condition)
{
    EMIT(m->w, "assign leaves%d = live && step == %d && (!@ || (%s));", m->count, m->count,
         condition);
    m->count++;
}

static void drive_in_step(Machine *m, Text *signal, const char *value)
{
    text_printf(signal, "%s", wrap_text(m->w, "\n        @ ? %s :", value));
}

static Text *moves_of(Machine *m, const Flow *flow)
{
    return &m->moves[flow - m->w->binding->flows.at];
}

static const char *operand(Machine *m, const Directive *d, int index, const char *absent)
{
    return wrap_operand(m->w, description_word(d, index, absent), d->place);
}

/* The value that a `write` or `set` step sends. Each launch checks that it fits the step's number
 * of words, of `unit_bits` each. */
static const char *payload(Machine *m, const Directive *d, int unit_bits)
{
    uint64_t units;
    if (!description_number(description_word(d, 2, "1"), &units) || !units || units > 64)
        units = 64;
    return wrap_fitted(m->w, d->words.at[1], d->place, (int)units * unit_bits,
                       wrap_text(m->w, "the step '%s'", d->text));
}

static const Flow *bus_flow_of(const Machine *m, const Directive *d)
{
    if (d->kind != STEP_WRITE && d->kind != STEP_READ) return NULL;
    const Binding *b = m->w->binding;
    return core_flow_of(b, core_variable_named(b, d->words.at[1]), d->kind == STEP_READ);
}

static const char *print_transfer(Machine *m, const Directive *d)
{
    Wrapper *w = m->w;
    const CoreBus *bus = w->binding->registers;
    const Flow *flow = bus_flow_of(m, d);
    const char *name = flow ? wrap_flow_name(w, flow) : NULL;
    const char *complete = wrap_text(w, "turn == %s", operand(m, d, 2, "1"));
    const char *stride =
        description_find(&w->binding->description, SETTING_STRIDE, NULL)
            ? wrap_setting(w, SETTING_STRIDE)
            : wrap_text(w, "%d", bus->kind == ADAPTER_SIMPLE ? 1 : bus->data_bits / 8);
    const char *can =
        !flow ? "1'b1" : wrap_text(w, "%s_%s", name, flow->is_output ? "room" : "available");
    drive_in_step(m, &m->go, wrap_text(w, "!(%s) && %s", complete, can));
    drive_in_step(m, &m->address, wrap_text(w, "%s + turn * %s", operand(m, d, 0, NULL), stride));
    wrap_gather(w, ANY_PROGRESS, "@ && bus_done");
    if (flow) drive_in_step(m, moves_of(m, flow), "bus_done");
    if (d->kind == STEP_READ) return complete;

    drive_in_step(m, &m->writes, "1'b1");
    drive_in_step(
        m, &m->data,
        flow ? wrap_text(w, "%s_value", name)
             : wrap_text(w, "%s >> %d * turn", payload(m, d, bus->data_bits), bus->data_bits));
    if (flow)
        wrap_fault(w, wrap_text(w, "@ && !(%s) && %s_finished", complete, name), NULL,
                   "needs more of '%s' than there is, for '%s'", flow->variable->name, d->text);
    return complete;
}

static const char *print_poll(Machine *m, const Directive *d)
{
    drive_in_step(m, &m->go, "1'b1");
    drive_in_step(m, &m->address, operand(m, d, 0, NULL));
    const char *mask = operand(m, d, 1, NULL);
    return wrap_text(m->w, "bus_done && (bus_result & %s) == %s", mask,
                     operand(m, d, 2, d->words.at[1]));
}

static const CorePort *port_of(const Machine *m, const Directive *d)
{
    return core_port_named(m->w->binding, d->words.at[0] + (*d->words.at[0] == '!'));
}

/* Right after a pulse, a signal that is still high may be left over from the previous round. It
 * counts only once it has been low, or after STALE_CYCLES. */
static const char *print_wait(Machine *m, const Directive *d)
{
    Wrapper *w = m->w;
    const char *level =
        wrap_text(w, "%s%s", *d->words.at[0] == '!' ? "!" : "|", wrap_port(w, port_of(m, d)));
    if (d == m->steps.at || d[-1].kind != STEP_PULSE) return level;
    DECLARE(w, "reg @_was_low;");
    EMIT(w, "always @(posedge clk) @_was_low <= !(%s);", level);
    return wrap_text(w, "%s && (@_was_low || age >= %d)", level, STALE_CYCLES);
}

static const char *print_drain(Machine *m)
{
    Wrapper *w = m->w;
    bool has_outputs = false;
    LIST_FOR (flow, w->binding->flows) has_outputs |= flow->kind == FLOW_STREAM && flow->is_output;
    bool must_settle = m->wide_outputs.count && !m->core_ends;
    DECLARE(w, "reg [31:0] @_quiet;");
    EMIT(w, "always @(posedge clk) @_quiet <= @ && !any_busy ? @_quiet + 32'd1 : 32'd0;");
    wrap_gather(w, ANY_PROGRESS, "@ && all_given && all_taken");
    return wrap_text(w, "(all_given && all_taken && !any_crowded && %s) || (@_quiet >= %d && %s)",
                     must_settle ? "1'b0" : "!checked", QUIET_CYCLES,
                     m->core_ends  ? "1'b1"
                     : has_outputs ? "all_given"
                                   : "all_taken");
}

/* An `each` loop runs while its inputs have words left. A loop without inputs runs until its
 * outputs are full. */
static const char *print_each(Machine *m, const Directive *d)
{
    Wrapper *w = m->w;
    Flows inputs = {0}, outputs = {0};
    LIST_FOR (flow, m->wide_inputs) LIST_PUSH(w->arena, inputs, *flow);
    LIST_FOR (flow, m->wide_outputs) LIST_PUSH(w->arena, outputs, *flow);
    const Directive *end = d;
    for (; end->kind != STEP_END; end++) {
        const Flow *flow = bus_flow_of(m, end);
        Flows *side = flow && flow->is_output ? &outputs : &inputs;
        if (flow) LIST_PUSH(w->arena, *side, flow);
    }
    const char *paced = wrap_join(w, inputs, "!@_held", " || ", "1'b0");
    const char *more = wrap_text(w, "(%s ? %s : %s)", paced,
                                 wrap_join(w, inputs, "!@_held && !@_finished", " || ", "1'b0"),
                                 wrap_join(w, outputs, "!@_held && !@_finished", " || ", "1'b0"));
    drive_in_step(
        m, &m->jumps,
        wrap_text(w, "(%s ? step + 16'd1 : 16'd%d)", more, m->count + (int)(end - d) + 1));
    EMIT(w, "assign @_more = %s;", more);
    DECLARE(w, "wire @_more;");
    LIST_FOR (flow, m->wide_inputs)
        wrap_fault(w, wrap_text(w, "@ && @_more && %s_finished", wrap_flow_name(w, *flow)), NULL,
                   "needs more of '%s', which is shorter than the inputs beside it",
                   (*flow)->variable->name);
    return wrap_join(w, m->wide_inputs, "@_available || @_finished", " && ", "1'b1");
}

/* Stores wide outputs: the ordinary ones after each round, or with `held` the single-word ones
 * after the last step. Returns the condition that all have room. */
static const char *store_wide(Machine *m, bool held)
{
    const char *room = wrap_join(m->w, m->wide_outputs, "@_room", " && ", "1'b1");
    LIST_FOR (flow, m->wide_outputs)
        drive_in_step(
            m, moves_of(m, *flow),
            wrap_text(m->w, "%s && %s%s_held", room, held ? "" : "!", wrap_flow_name(m->w, *flow)));
    return room;
}

static const char *print_end(Machine *m, const Directive *d)
{
    const Directive *each = d;
    while (each->kind != STEP_EACH) each--;
    drive_in_step(m, &m->jumps, wrap_text(m->w, "16'd%d", m->count - (int)(d - each)));
    const char *room = store_wide(m, false);
    LIST_FOR (flow, m->wide_inputs)
        drive_in_step(m, moves_of(m, *flow),
                      wrap_text(m->w, "%s && !%s_held", room, wrap_flow_name(m->w, *flow)));
    return room;
}

/* Prints what a step does, and returns the Verilog condition under which it ends. */
static const char *print_action(Machine *m, const Directive *d)
{
    Wrapper *w = m->w;
    const Binding *b = w->binding;
    switch (d->kind) {
    case STEP_WRITE:
    case STEP_READ: return print_transfer(m, d);
    case STEP_POLL: return print_poll(m, d);
    case STEP_SET:
        drive_in_step(m, &m->sets[port_of(m, d) - b->ports.at], payload(m, d, port_of(m, d)->bits));
        return "1'b1";
    case STEP_PULSE:
        drive_in_step(m, &m->pulses[port_of(m, d) - b->ports.at], "1'b1");
        return "1'b1";
    case STEP_WAIT: return print_wait(m, d);
    case STEP_DELAY:
        wrap_gather(w, ANY_PROGRESS, "@");
        return wrap_text(w, "age + 64'd1 >= %s", operand(m, d, 0, NULL));
    case STEP_DRAIN: return print_drain(m);
    case STEP_EACH: return print_each(m, d);
    case STEP_END: return print_end(m, d);
    default: return "1'b1";
    }
}

static const char *describe_wait(const Machine *m, const Directive *d)
{
    if (d->kind == STEP_DRAIN) return NULL;
    if (d->place.file)
        return wrap_text(m->w, "the step '%s' (%s:%d) never ended", d->text, d->place.file,
                         d->place.line);
    if (d->kind == STEP_WAIT)
        return wrap_text(m->w, "'%s' never went %s", port_of(m, d)->name,
                         (*d->words.at[0] == '!') != port_of(m, d)->is_inverted ? "low" : "high");
    return d->kind == STEP_POLL ? "it never reported done"
                                : "it did not answer on its register bus";
}

static bool is_waiting(const Directive *d)
{
    return d->kind == STEP_POLL || d->kind == STEP_WAIT || d->kind == STEP_DELAY;
}

/* Copies the description's steps, and adds a final `drain` if there are streams. That also starts
 * the streams if no earlier step did. */
static void complete_steps(Machine *m)
{
    const Binding *b = m->w->binding;
    bool has_streams = core_has_flow(b, FLOW_STREAM), started = false;
    LIST_FOR (d, b->description.steps) {
        if (d->kind == STEP_STREAM || d->kind == STEP_DRAIN) started = true;
        m->core_ends |= started && is_waiting(d);
        LIST_PUSH(b->arena, m->steps, *d);
    }
    if (has_streams) LIST_PUSH(b->arena, m->steps, (Directive){STEP_DRAIN, .text = "drain"});
}

static void gather_wide(Machine *m)
{
    Wrapper *w = m->w;
    const Binding *b = w->binding;
    bool rounds = !b->registers && description_has_step(&b->description, STEP_EACH);
    Flows wide = {0};
    LIST_FOR (flow, b->flows) {
        w->subject = wrap_flow_name(w, flow);
        if (flow->kind == FLOW_BUS) DECLARE(w, "wire @_held = 1'b0;");
        if (flow->kind != FLOW_WIDE) continue;
        Flows *side = flow->is_output ? &m->wide_outputs : &m->wide_inputs;
        LIST_PUSH(w->arena, *side, flow);
        LIST_PUSH(w->arena, wide, flow);
        if (rounds) continue;
        DECLARE(w, "wire @_held = @_single;");
        LIST_PUSH(w->arena, w->out->fits,
                  (CoreFit){FIT_WHOLE, (int)(flow->variable - b->region->variables.at),
                            8 * flow->word_bytes,
                            wrap_text(w, "the port '%s'", flow->pins[PIN_DATA]->name)});
    }
    if (rounds) wrap_held(w, wide);
}

/* A wide output is sampled at the end of each waiting step, since it may be valid only then. */
static void connect_flow(Machine *m, const Flow *flow)
{
    Wrapper *w = m->w;
    w->subject = wrap_flow_name(w, flow);
    EMIT(w, "assign @_%s =%s 1'b0;", flow->is_output ? "put" : "take",
         text_string(moves_of(m, flow)));
    const char *port = flow->kind == FLOW_WIDE ? wrap_port(w, flow->pins[PIN_DATA]) : NULL;
    if (!flow->is_output) {
        if (port) EMIT(w, "assign %s = @_value;", port);
        return;
    }
    EMIT(w, "assign @_lanes = ~0;");
    EMIT(w, "assign @_value = %s;", port ? "@_caught" : "bus_result");
    if (!port) return;
    DECLARE(w, "reg [%d:0] @_caught;", flow->bits - 1);
    EMIT(w, "always @(posedge clk) if (%s 1'b0) @_caught <= %s;", text_string(&m->captures), port);
}

static void connect_port(Machine *m, const CorePort *port)
{
    Wrapper *w = m->w;
    const CorePort *taken = w->binding->start_taken;
    int number = (int)(port - w->binding->ports.at);
    w->subject = wrap_port(w, port);
    DECLARE(w, "reg [%d:0] set_@;", port->bits - 1);
    EMIT(w, "assign @ =%s set_@;", text_string(&m->pulses[number]));
    EMIT(w, "always @(posedge clk) set_@ <= rst ? 0 :%s %s;", text_string(&m->sets[number]),
         taken ? wrap_text(w, "@ && !%s", wrap_port(w, taken)) : "set_@");
}

static void print_sequence(Machine *m)
{
    Wrapper *w = m->w;
    Text starts = {.arena = w->arena}, rounds = starts;
    begin_step(m, ROUND_ANY, "load the wide inputs", "its inputs did not arrive");
    end_step(m, wrap_join(w, m->wide_inputs, "@_available || @_finished", " && ", "1'b1"));
    bool waited = false;
    LIST_FOR (d, m->steps) {
        begin_step(m, d->round, d->text, describe_wait(m, d));
        bool is_final_drain = d->kind == STEP_DRAIN && !d->place.file;
        if (is_waiting(d) || (d->kind == STEP_DRAIN && !(is_final_drain && waited)))
            text_printf(&m->captures, "(at%d && leaves%d) || ", m->count, m->count);
        waited |= is_waiting(d) && m->core_ends;
        if (d->kind == STEP_STREAM || d->kind == STEP_DRAIN) drive_in_step(m, &starts, "1'b1");
        if (d->kind == STEP_EACH) drive_in_step(m, &rounds, "later && @_more");
        if (d->kind == STEP_END) drive_in_step(m, &rounds, "1'b1");
        end_step(m, print_action(m, d));
    }
    begin_step(m, ROUND_ANY, "store the held outputs", "memory did not take its outputs");
    end_step(m, store_wide(m, true));
    LIST_PUSH(w->arena, w->out->waits, "its writes did not land");

    DECLARE(w, "reg [15:0] step;");
    DECLARE(w, "reg [31:0] age, turn;");
    DECLARE(w, "reg later, streams_on;");
    DECLARE(w, "wire streaming = live && streams_on, ending = step == %d;", m->count);
    EMIT(w, "always @(posedge clk) begin");
    EMIT(w, "    later <= rst ? 1'b0 :%s later;", text_string(&rounds));
    EMIT(w, "    streams_on <= rst ? 1'b0 :%s streams_on;", text_string(&starts));
    EMIT(w, "end");
}

static void print_counters(Machine *m)
{
    Wrapper *w = m->w;
    Text leaves = {.arena = w->arena};
    for (int i = 0; i < m->count; i++) text_printf(&leaves, "%sleaves%d", i ? " || " : "", i);
    DECLARE(w, "wire leaves;");
    EMIT(w, "assign leaves = %s;", text_string(&leaves));
    EMIT(w, "assign done = live && ending && all_landed && fault == 0;");
    EMIT(w, "always @(posedge clk) begin");
    EMIT(w, "    if (leaves) step <=%s step + 16'd1;", text_string(&m->jumps));
    EMIT(w, "    if (rst) step <= 16'd0;");
    EMIT(w, "    age <= rst || leaves ? 32'd0 : age + 32'd1;");
    EMIT(w, "    turn <= rst || leaves ? 32'd0 : turn + %s;",
         w->binding->registers ? "bus_done" : "0");
    EMIT(w, "end");
    if (!w->binding->registers) return;
    EMIT(w, "assign bus_go =%s 1'b0;", text_string(&m->go));
    EMIT(w, "assign bus_writes =%s 1'b0;", text_string(&m->writes));
    EMIT(w, "assign bus_address =%s 64'd0;", text_string(&m->address));
    EMIT(w, "assign bus_data =%s 64'd0;", text_string(&m->data));
}

static Text *new_texts(Arena *arena, int count)
{
    Text *texts = NEW_ARRAY(arena, Text, count + 1);
    for (int i = 0; i < count; i++) texts[i].arena = arena;
    return texts;
}

void wrap_steps(Wrapper *w)
{
    const Binding *b = w->binding;
    Machine m = {w};
    m.go = m.writes = m.address = m.data = m.jumps = m.captures = (Text){.arena = w->arena};
    m.moves = new_texts(w->arena, b->flows.count);
    m.pulses = new_texts(w->arena, b->ports.count);
    m.sets = new_texts(w->arena, b->ports.count);

    complete_steps(&m);
    gather_wide(&m);
    print_sequence(&m);
    print_counters(&m);
    LIST_FOR (flow, b->flows)
        if (flow->kind == FLOW_WIDE || flow->kind == FLOW_BUS) connect_flow(&m, flow);
    LIST_FOR (port, b->ports)
        if (port->use == PORT_STEPPED && !port->is_output) connect_port(&m, port);
    text_printf(&w->logic, "\n");
}
