/* Prints the logic of each step, stage by stage, and the state machine that runs one step after
 * another. Bit s of a step's `at` register is high while an iteration is in stage s. */
#include "hls/print/printer.h"

#include <assert.h>

static const char *const operators[HW_OP_COUNT] = {
    [HW_ADD] = "+", [HW_SUB] = "-", [HW_AND] = "&", [HW_OR] = "|", [HW_XOR] = "^"};

static const char *comparison(HwPrinter *p, const HwNode *node)
{
    HwType a = hw_in(node, 0)->type, b = hw_in(node, 1)->type;
    bool is_signed = a.is_signed || b.is_signed;
    int a_bits = a.bits + (is_signed && !a.is_signed),
        b_bits = b.bits + (is_signed && !b.is_signed);
    int bits = a_bits > b_bits ? a_bits : b_bits;
    const char *left = hw_input(p, node, 0, bits), *right = hw_input(p, node, 1, bits);
    if (node->op == HW_EQ) return HW_TEXT(p, "%s == %s", left, right);
    return HW_TEXT(p, is_signed ? "$signed(%s) < $signed(%s)" : "%s < %s", left, right);
}

/* If the previous iteration writes the register in this very cycle, the read bypasses the register
 * and takes the value that is being written. */
static const char *register_read(HwPrinter *p, const HwNode *node)
{
    LIST_FOR (order, node->orders) {
        const HwNode *write = order->from;
        if (write->is_live && write->stage == node->stage + node->step->interval)
            return HW_TEXT(p, "%s ? %s : %s", hw_reached(p, write),
                           hw_input(p, write, 0, node->type.bits), node->reg->signal);
    }
    return node->reg->signal;
}

static const char *result_of(HwPrinter *p, const HwNode *node, int result_bits)
{
    const char *signal = HW_TEXT(p, "%s_%d_out", node->resource->signal, node->instance);
    return hw_bits_of(p, signal, (HwType){result_bits, node->type.is_signed}, 0, node->type.bits);
}

static const char *expression(HwPrinter *p, const HwNode *node)
{
    int bits = node->type.bits, number = (int)node->number;
    const HwStep *step = node->step;
    switch (node->op) {
    case HW_READ: return register_read(p, node);
    case HW_FIRST: return HW_TEXT(p, "%s_first%d", step->signal, number);
    case HW_LAST: return HW_TEXT(p, "%s_last%d", step->signal, number);
    case HW_CARRY:
        return hw_value_at(p, hw_in(node, 0), step, node->stage + number * step->interval, 0, bits);
    case HW_NOT: return HW_TEXT(p, "!%s", hw_input(p, node, 0, 1));
    case HW_SHL:
    case HW_SHR: {
        const char *value = hw_input(p, node, 0, bits);
        const char *count = hw_input(p, node, 1, hw_in(node, 1)->type.bits);
        if (node->op == HW_SHL) return HW_TEXT(p, "%s << %s", value, count);
        return HW_TEXT(p, node->type.is_signed ? "$signed(%s) >>> %s" : "%s >> %s", value, count);
    }
    case HW_EQ:
    case HW_LT: return comparison(p, node);
    case HW_SELECT:
        return HW_TEXT(p, "%s ? %s : %s", hw_input(p, node, 0, 1), hw_input(p, node, 1, bits),
                       hw_input(p, node, 2, bits));
    case HW_SLICE: return hw_value_at(p, hw_in(node, 0), step, node->stage, number, bits);
    case HW_SCALE: return HW_TEXT(p, "{%s, %d'd0}", hw_input(p, node, 0, bits - number), number);
    case HW_UNIT: return result_of(p, node, node->resource->unit.result_bits);
    case HW_LOAD: return result_of(p, node, 8 * node->memory->word_bytes);
    case HW_PART:
        return HW_TEXT(p, "%s_element[%d:%d]", node->stream->signal, number + bits - 1, number);
    default:
        assert(operators[node->op]);
        return HW_TEXT(p, "%s %s %s", hw_input(p, node, 0, bits), operators[node->op],
                       hw_input(p, node, 1, bits));
    }
}

/* Such a node may use wires of later stages, which are declared further down. So it is declared in
 * its place, and assigned after all the stages. */
static bool reads_earlier_iteration(const HwNode *node)
{
    return node->op == HW_CARRY || (node->op == HW_READ && node->orders.count);
}

static void declare_registers(HwPrinter *p, const HwStep *step)
{
    for (int i = 0; i < step->levels.count; i++) {
        const HwLevel *level = &step->levels.at[i];
        HW_LINE(p, "reg %s%s_left%d;  // iterations of %s after this one",
                hw_range(p, level->last->type.bits), step->signal, i, hw_printable(p, level->name));
        HW_LINE(p, "reg %s_first%d, %s_last%d;", step->signal, i, step->signal, i);
        LIST_PUSH(p->arena, p->partly_unused, HW_TEXT(p, "%s_first%d", step->signal, i));
    }
    LIST_FOR (each, step->nodes) {
        const HwNode *node = *each;
        Strings names = {0};
        if (node->op == HW_INDEX) LIST_PUSH(p->arena, names, node->signal);
        for (int copy = 1; copy <= node->copies; copy++)
            LIST_PUSH(p->arena, names, HW_TEXT(p, "%s_d%d", node->signal, copy));
        if (names.count)
            HW_LINE(p, "reg %s%s;", hw_range(p, node->type.bits), hw_join(p, names, ",", ""));
    }
}

static void print_stages(HwPrinter *p, const HwStep *step)
{
    for (int stage = 0; stage < step->stages; stage++) {
        int line = -1;
        LIST_FOR (each, step->nodes) {
            const HwNode *node = *each;
            if (hw_ready_stage(node) != stage || hw_is_effect(node) || node->op == HW_INDEX)
                continue;
            if (node->place.line != line)
                HW_LINE(p, "// stage %d, %s", stage, hw_where(p, node->place));
            line = node->place.line;
            HW_LINE(p, "wire %s%s%s%s;", hw_range(p, node->type.bits), node->signal,
                    reads_earlier_iteration(node) ? "" : " = ",
                    reads_earlier_iteration(node) ? "" : expression(p, node));
        }
    }
    LIST_FOR (node, step->nodes)
        if (reads_earlier_iteration(*node))
            HW_LINE(p, "assign %s = %s;", (*node)->signal, expression(p, *node));
}

static void print_copies(HwPrinter *p, const HwNode *node)
{
    const HwStep *step = node->step;
    for (int copy = 1; copy <= node->copies; copy++) {
        const char *from = copy == 1 ? node->signal : HW_TEXT(p, "%s_d%d", node->signal, copy - 1);
        int stage = hw_ready_stage(node) + (copy - 1) * step->interval;
        const char *when =
            step->interval == 1 ? "" : HW_TEXT(p, "if (%s_at[%d]) ", step->signal, stage);
        HW_LINE(p, "%s%s_d%d <= %s;", when, node->signal, copy, from);
    }
}

/* The condition that an iteration is in stage 0, and that all levels from `level` inward are at
 * their last index. */
static const char *all_last(HwPrinter *p, const HwStep *step, int level)
{
    Strings terms = {0};
    LIST_PUSH(p->arena, terms, HW_TEXT(p, "%s_at[0]", step->signal));
    for (int i = level; i < step->levels.count; i++)
        LIST_PUSH(p->arena, terms, HW_TEXT(p, "%s_last%d", step->signal, i));
    return hw_join(p, terms, " &&", "");
}

static void print_indices(HwPrinter *p, const HwStep *step, int level, bool restart)
{
    LIST_FOR (each, step->nodes) {
        const HwNode *node = *each;
        if (node->op != HW_INDEX || node->number != level) continue;
        const char *next =
            restart ? hw_literal(p, node->type.bits, 0)
                    : HW_TEXT(p, "%s + %s", node->signal, hw_input(p, node, 0, node->type.bits));
        HW_LINE(p, "    %s <= %s;", node->signal, next);
    }
}

static void print_level(HwPrinter *p, const HwStep *step, int i)
{
    const char *name = step->signal;
    HwNode *last = step->levels.at[i].last;
    int bits = last->type.bits;
    const char *from = hw_value_at(p, last, step, 0, 0, bits), *one = hw_literal(p, bits, 1);
    HW_LINE(p, "if (%s_start || %s) begin", name, all_last(p, step, i));
    HW_LINE(p, "    %s_left%d <= %s;", name, i, from);
    HW_LINE(p, "    %s_first%d <= 1'b1;", name, i);
    HW_LINE(p, "    %s_last%d <= %s == %s;", name, i, from, hw_literal(p, bits, 0));
    print_indices(p, step, i, true);
    HW_LINE(p, "end else if (%s) begin", all_last(p, step, i + 1));
    HW_LINE(p, "    %s_left%d <= %s_left%d - %s;", name, i, name, i, one);
    HW_LINE(p, "    %s_first%d <= 1'b0;", name, i);
    HW_LINE(p, "    %s_last%d <= %s_left%d == %s;", name, i, name, i, one);
    print_indices(p, step, i, false);
    HW_LINE(p, "end");
}

static void print_loop_control(HwPrinter *p, const HwStep *step)
{
    const char *name = step->signal;
    Strings ends = {0};
    if (step->is_counted) LIST_PUSH(p->arena, ends, all_last(p, step, 0));
    LIST_FOR (node, step->nodes)
        if ((*node)->op == HW_LEAVE) LIST_PUSH(p->arena, ends, hw_reached_and(p, *node, 0));
    HW_LINE(p, "wire %s_goes_on = %s_running && !(%s);", name, name,
            hw_join(p, ends, " ||", "1'b0"));
    HW_LINE(p, "wire %s_issue = %s_at[%d] && %s_goes_on;", name, name, step->interval - 1, name);
    HW_LINE(p, "wire %s_ends = %s_at == %d'd1 << %d && !%s_issue;", name, name, step->stages,
            step->stages - 1, name);
}

static const char *title_of(HwPrinter *p, const HwStep *step)
{
    Text title = {.arena = p->arena};
    text_printf(&title, "%s, %s: %d stage%s", step->signal, hw_where(p, step->place), step->stages,
                step->stages == 1 ? "" : "s");
    if (!step->is_loop) return text_string(&title);
    text_printf(&title, ", interval %d", step->interval);
    if (step->limit) text_printf(&title, " for %s", hw_printable(p, step->limit));
    if (step->lanes > 1) text_printf(&title, ", %d lanes", step->lanes);
    if (step->interleave > 1) text_printf(&title, ", %d interleaved", step->interleave);
    return text_string(&title);
}

void hw_print_step(HwPrinter *p, HwStep *step)
{
    bool has_registers = step->levels.count > 0;
    LIST_FOR (node, step->nodes) has_registers |= (*node)->copies > 0;
    hw_section(p, title_of(p, step));
    declare_registers(p, step);
    print_stages(p, step);
    if (step->is_loop) print_loop_control(p, step);
    if (!has_registers) return;
    HW_LINE(p, "always @(posedge clk) if (advance) begin");
    p->text.depth++;
    for (int i = 0; i < step->levels.count; i++) print_level(p, step, i);
    LIST_FOR (node, step->nodes) print_copies(p, *node);
    p->text.depth--;
    HW_LINE(p, "end");
}

const char *hw_beginning(HwPrinter *p, const HwStep *step)
{
    return HW_TEXT(p, step->is_loop ? "%s_start" : "%s_at[0]", step->signal);
}

/* The condition under which control passes to the step `target`. NULL means the end of the
 * kernel. */
static const char *entries(HwPrinter *p, const HwStep *target)
{
    Strings ways = {0};
    if (target == *p->machine->steps.at) LIST_PUSH(p->arena, ways, "start");
    LIST_FOR (each, p->machine->steps) {
        const HwStep *step = *each;
        const char *ends = step->is_loop ? HW_TEXT(p, "%s_ends", step->signal)
                                         : HW_TEXT(p, "%s_at[%d]", step->signal, step->stages - 1);
        LIST_FOR (node, step->nodes) {
            if ((*node)->op != HW_JUMP) continue;
            if ((*node)->target == target) LIST_PUSH(p->arena, ways, hw_reached_and(p, *node, 0));
            if (step->next == target)
                ends = HW_TEXT(p, "%s && !%s", ends, hw_input(p, *node, 0, 1));
        }
        if (step->next == target) LIST_PUSH(p->arena, ways, ends);
    }
    return hw_join(p, ways, " ||", "1'b0");
}

static void print_transitions(HwPrinter *p, const HwStep *step)
{
    const char *name = step->signal, *enters = entries(p, step);
    if (step->is_loop) {
        HW_LINE(p, "%s_start <= %s;", name, enters);
        HW_LINE(p, "%s_running <= %s_start || %s_goes_on;", name, name, name);
        enters = HW_TEXT(p, "%s_start || %s_issue", name, name);
    }
    if (step->stages == 1)
        HW_LINE(p, "%s_at <= %s;", name, enters);
    else
        HW_LINE(p, "%s_at <= {%s_at[%d:0], %s};", name, name, step->stages - 2, enters);
}

void hw_print_state_machine(HwPrinter *p)
{
    hw_section(p, "The sequencer");
    HW_LINE(p, "always @(posedge clk)");
    HW_LINE(p, "    if (rst) begin");
    p->text.depth += 2;
    LIST_FOR (each, p->machine->steps) {
        const HwStep *step = *each;
        HW_LINE(p, "%s_at <= %d'd0;", step->signal, step->stages);
        if (step->is_loop)
            HW_LINE(p, "{%s_start, %s_running} <= 2'd0;", step->signal, step->signal);
    }
    HW_LINE(p, "finished <= 1'b0;");
    text_printf(&p->text, "        end else if (advance) begin\n");
    LIST_FOR (step, p->machine->steps) print_transitions(p, *step);
    HW_LINE(p, "finished <= %s;", entries(p, NULL));
    p->text.depth -= 2;
    HW_LINE(p, "    end");
}
