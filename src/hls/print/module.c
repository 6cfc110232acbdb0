/* Prints the inner module of a generated design. This file names the signals, prints the units and
 * registers that the steps share, and puts the parts of the module in order. */
#include "hls/print/printer.h"
#include "hls/registers.h"
#include "ir/names.h"

#include <string.h>

static const char *const default_names[HW_OP_COUNT] = {
    [HW_FIRST] = "first",   [HW_LAST] = "last",   [HW_ADD] = "sum",      [HW_SUB] = "difference",
    [HW_AND] = "both",      [HW_OR] = "either",   [HW_XOR] = "differ",   [HW_NOT] = "not",
    [HW_SHL] = "shifted",   [HW_SHR] = "shifted", [HW_EQ] = "equal",     [HW_LT] = "less",
    [HW_SELECT] = "chosen", [HW_SLICE] = "bits",  [HW_SCALE] = "scaled", [HW_READ] = "read"};

static const char *kind_of(const HwResource *unit)
{
    return unit->unit.module + strlen("troika_");
}

static void add_arguments(HwPrinter *p, const HwRegister *reg)
{
    HlsDesign *design = p->design;
    LIST_PUSH(p->arena, design->args, {reg->signal, reg->type.bits, HLS_ARG_VALUE, reg->param});
    if (!reg->needs_bounds) return;
    LIST_PUSH(
        p->arena, design->args,
        {HW_TEXT(p, "%s_low", reg->signal), p->machine->address.bits, HLS_ARG_LOW, reg->param});
    LIST_PUSH(
        p->arena, design->args,
        {HW_TEXT(p, "%s_high", reg->signal), p->machine->address.bits, HLS_ARG_HIGH, reg->param});
}

static void name_signals(HwPrinter *p)
{
    HwMachine *m = p->machine;
    LIST_FOR (reg, m->registers)
        if ((*reg)->is_read) (*reg)->signal = hw_new_name(p, (*reg)->name);
    hw_add_channels(p);
    LIST_FOR (reg, m->registers)
        if ((*reg)->is_read && (*reg)->is_argument) add_arguments(p, *reg);
    LIST_FOR (unit, m->units)
        if ((*unit)->count) (*unit)->signal = hw_new_name(p, kind_of(*unit));
    LIST_FOR (step, m->steps) (*step)->signal = hw_new_name(p, (*step)->is_loop ? "loop" : "block");
    LIST_FOR (step, m->steps)
        LIST_FOR (each, (*step)->nodes) {
            HwNode *node = *each;
            const char *kind =
                node->op == HW_UNIT ? kind_of(node->resource) : default_names[node->op];
            if (!hw_is_effect(node)) node->signal = hw_new_name(p, node->name ? node->name : kind);
        }
}

static void declare_shared(HwPrinter *p)
{
    HwMachine *m = p->machine;
    HW_LINE(p, "wire advance;  // low while memory keeps any stage waiting");
    HW_LINE(p, "reg finished;");
    HW_LINE(p, "reg [15:0] trapped;");
    LIST_FOR (step, m->steps) {
        const char *name = (*step)->signal;
        HW_LINE(p, "reg [%d:0] %s_at;", (*step)->stages - 1, name);
        if ((*step)->is_loop) HW_LINE(p, "reg %s_start, %s_running;", name, name);
    }
    LIST_FOR (reg, m->registers)
        if ((*reg)->is_read && !(*reg)->is_argument)
            HW_LINE(p, "reg %s%s;", hw_range(p, (*reg)->type.bits), (*reg)->signal);
    LIST_FOR (unit, m->units)
        for (int i = 0; i < (*unit)->count; i++)
            if (hw_users(p, HW_UNIT, *unit, i).count)
                HW_LINE(p, "wire %s%s_%d_out;", hw_range(p, (*unit)->unit.result_bits),
                        (*unit)->signal, i);
    hw_declare_memories(p);
}

static void print_units(HwPrinter *p, const HwResource *kind)
{
    if (kind->count) hw_section(p, HW_TEXT(p, "%s: arithmetic that the steps share", kind->signal));
    for (int i = 0; i < kind->count; i++) {
        HwNodes users = hw_users(p, HW_UNIT, kind, i);
        const char *name = HW_TEXT(p, "%s_%d_unit", kind->signal, i);
        if (!users.count) continue;
        HlsOperatorPorts ports = {"advance", .result = HW_TEXT(p, "%s_%d_out", kind->signal, i)};
        for (int k = 0; k < kind->unit.operand_count; k++)
            ports.operands[k] = hw_multiplex(p, users, k, kind->unit.operand_bits[k], false);
        hls_operator_print(&p->text, &kind->unit, name, &ports);
    }
}

/* Prints the writes to registers, and the traps. If several traps fire in one cycle, the first in
 * the source should be reported. Verilog lets the last assignment win, so each step's nodes are
 * printed in reverse. */
static void print_effects(HwPrinter *p)
{
    hw_section(p, "Variables that outlive a step, and traps");
    HW_LINE(p, "always @(posedge clk) begin");
    p->design->traps.count = 0;
    LIST_FOR (step, p->machine->steps)
        for (int i = (*step)->nodes.count; i-- > 0;) {
            const HwNode *node = (*step)->nodes.at[i];
            if (node->op == HW_WRITE)
                HW_LINE(p, "    if (advance && %s) %s <= %s;", hw_reached(p, node),
                        node->reg->signal, hw_input(p, node, 0, node->reg->type.bits));
            if (node->op != HW_TRAP) continue;
            LIST_PUSH(p->arena, p->design->traps, {node->place, node->message});
            HW_LINE(p, "    if (advance && %s && trapped == 16'd0) trapped <= 16'd%d;  // at %s",
                    hw_reached_and(p, node, 0), p->design->traps.count, hw_where(p, node->place));
        }
    HW_LINE(p, "    if (rst) trapped <= 16'd0;");
    HW_LINE(p, "end");
}

static void print_counters(HwPrinter *p)
{
    Strings events = {0};
    LIST_PUSH(p->arena, events, "!advance");
    LIST_FOR (each, p->machine->steps) {
        const char *name = (*each)->signal;
        if (!(*each)->is_loop || events.count + 2 > REG_MAX_PROBES) continue;
        LIST_PUSH(p->arena, events, HW_TEXT(p, "%s_start || |%s_at", name, name));
        LIST_PUSH(p->arena, events, HW_TEXT(p, "(%s_start || |%s_at) && !advance", name, name));
    }
    p->design->probe_words = events.count;
    LIST_PUSH(p->arena, p->partly_unused, "power_rst");
    hw_section(p, "Counts for the report: all stalls, then each loop's cycles and stalls");
    HW_LINE(p, "`ifdef TROIKA_SIMULATION");
    HW_LINE(p, "reg [%d:0] counts;", 32 * events.count - 1);
    HW_LINE(p, "always @(posedge clk) begin");
    for (int i = 0; i < events.count; i++)
        HW_LINE(p, "    if (%s) counts[%d +: 32] <= counts[%d +: 32] + 32'd1;", events.at[i],
                32 * i, 32 * i);
    HW_LINE(p, "    if (rst) counts <= 0;");
    HW_LINE(p, "end");
    HW_LINE(p, "assign probes = counts;");
    HW_LINE(p, "`else");
    HW_LINE(p, "assign probes = 0;");
    HW_LINE(p, "`endif");
}

static void print_outputs(HwPrinter *p)
{
    IrNames seen = {.arena = p->arena};
    Strings partly_unused = {0};
    LIST_FOR (signal, p->partly_unused) {
        void **slot = ir_name_slot(&seen, *signal);
        if (!*slot) LIST_PUSH(p->arena, partly_unused, *signal);
        *slot = p;
    }
    text_printf(&p->text, "\n");
    HW_LINE(p, "assign advance = !(%s);", hw_join(p, p->stalls, " ||", "1'b0"));
    HW_LINE(p, "assign progress = advance;");
    HW_LINE(p, "assign done = finished;");
    HW_LINE(p, "assign trap = trapped;");
    if (partly_unused.count)
        HW_LINE(p, "wire unused = &{1'b0, %s};", hw_join(p, partly_unused, ",", ""));
}

static void print_module(HwPrinter *p)
{
    p->text = (Text){.arena = p->arena};
    p->stalls.count = p->partly_unused.count = 0;
    HW_LINE(p, "// The kernel at %s, as troika generated it.",
            hw_where(p, p->machine->kernel->place));
    HW_LINE(p, "// One step runs at a time, and bit s of its `at` marks an iteration in stage s.");
    HW_LINE(p,
            "// A name that ends in _d1, _d2, ... is a value on its way to a later stage or step.");
    HW_LINE(p, "`default_nettype none\n");
    hls_open_inner(&p->text, p->design);
    p->text.depth = 1;
    declare_shared(p);
    LIST_FOR (step, p->machine->steps) hw_print_step(p, *step);
    LIST_FOR (kind, p->machine->units) print_units(p, *kind);
    hw_print_memories(p);
    print_effects(p);
    hw_print_state_machine(p);
    if (p->has_counters) print_counters(p);
    print_outputs(p);
    text_printf(&p->text, "endmodule\n\n`default_nettype wire\n");
}

void hw_print(HwMachine *machine, bool with_counters, HlsDesign *design)
{
    HwPrinter p = {machine->arena, machine, design, .has_counters = with_counters};
    *design = (HlsDesign){.beat_bytes = machine->beat_bytes, .address_bits = machine->address_bits};
    design->name = hw_new_name(&p, HW_TEXT(&p, "kernel_%s", machine->kernel->name));
    name_signals(&p);
    print_module(&p);
    print_module(&p);
    LIST_PUSH(p.arena, design->sources, {HW_TEXT(&p, "%s.v", design->name), text_string(&p.text)});
}
