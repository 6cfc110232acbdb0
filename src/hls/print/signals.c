/* Makes the names of signals, and the Verilog expressions that refer to values. Every operand is
 * cut or extended to exactly the width at which it is used, so that nothing depends on Verilog's
 * rules for sizes and signs. */
#include "hls/print/printer.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_NAME = 32, LINE_COLUMNS = 72 };

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

const char *hw_new_name(HwPrinter *p, const char *name)
{
    char *copy = arena_strndup(p->arena, name, strnlen(name, LONGEST_NAME));
    for (char *c = copy; *c; c++)
        if (!is_letter(*c) && (*c < '0' || *c > '9')) *c = '_';
    return HW_TEXT(p, "%s%s_%d", is_letter(*copy) ? "" : "v", copy, p->names++);
}

const char *hw_printable(HwPrinter *p, const char *text)
{
    char *copy = arena_strdup(p->arena, text);
    for (char *c = copy; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '\\') *c = '?';
    return copy;
}

const char *hw_where(HwPrinter *p, Place place)
{
    if (!place.file) return "no line";
    const char *slash = strrchr(place.file, '/');
    return HW_TEXT(p, "line %d of %s", place.line, hw_printable(p, slash ? slash + 1 : place.file));
}

const char *hw_range(HwPrinter *p, int bits)
{
    return bits == 1 ? "" : HW_TEXT(p, "[%d:0] ", bits - 1);
}

const char *hw_literal(HwPrinter *p, int bits, HwInt value)
{
    if (bits > 64)
        return HW_TEXT(p, "{%s, %s}", hw_literal(p, bits - 64, value >> 64),
                       hw_literal(p, 64, value));
    uint64_t cut = (uint64_t)value & (UINT64_MAX >> (64 - bits));
    if (cut < 65536) return HW_TEXT(p, "%d'd%" PRIu64, bits, cut);
    return HW_TEXT(p, "%d'h%" PRIx64, bits, cut);
}

void hw_section(HwPrinter *p, const char *title)
{
    text_printf(&p->text, "\n");
    HW_LINE(p, "// ---- %s ----\n", title);
}

const char *hw_join(HwPrinter *p, Strings terms, const char *separator, const char *none)
{
    Text text = {.arena = p->arena};
    size_t line_start = 0;
    LIST_FOR (term, terms) {
        bool wraps = text.length - line_start + strlen(*term) > LINE_COLUMNS;
        if (term != terms.at) text_printf(&text, "%s%s", separator, wraps ? "\n            " : " ");
        if (term != terms.at && wraps) line_start = text.length;
        text_printf(&text, "%s", *term);
    }
    return terms.count ? text_string(&text) : none;
}

const char *hw_bits_of(HwPrinter *p, const char *signal, HwType type, int low, int bits)
{
    int present = type.bits - low < bits ? type.bits - low : bits;
    if (present < type.bits) LIST_PUSH(p->arena, p->partly_unused, signal);
    const char *part = present == type.bits ? signal
                       : present == 1       ? HW_TEXT(p, "%s[%d]", signal, low)
                                      : HW_TEXT(p, "%s[%d:%d]", signal, low + present - 1, low);
    if (present == bits) return part;
    int added = present > 0 ? bits - present : bits;
    const char *fill = type.is_signed ? HW_TEXT(p, "{%d{%s[%d]}}", added, signal, type.bits - 1)
                                      : HW_TEXT(p, "%d'd0", added);
    return present > 0 ? HW_TEXT(p, "{%s, %s}", fill, part) : fill;
}

const char *hw_value_at(HwPrinter *p, HwNode *value, const HwStep *step, int stage, int low,
                        int bits)
{
    if (value->op == HW_CONST) return hw_literal(p, bits, value->span.least >> low);
    if (value->op == HW_STEADY)
        return hw_bits_of(p, value->reg->signal, value->reg->type, low, bits);

    /* A value reaches later stages through a chain of registers, each of which holds it for one
     * initiation interval. A block's value needs only one register, which keeps it for later steps
     * too. */
    int copy = 1;
    if (value->step == step) {
        assert(stage >= hw_ready_stage(value));
        copy = (stage - hw_ready_stage(value) + step->interval - 1) / step->interval;
    }
    if (copy > value->copies) value->copies = copy;
    const char *signal = copy ? HW_TEXT(p, "%s_d%d", value->signal, copy) : value->signal;
    return hw_bits_of(p, signal, value->type, low, bits);
}

const char *hw_input(HwPrinter *p, const HwNode *user, int index, int bits)
{
    return hw_value_at(p, hw_in(user, index), user->step, user->stage, 0, bits);
}

const char *hw_reached(HwPrinter *p, const HwNode *node)
{
    return HW_TEXT(p, "%s_at[%d]", node->step->signal, node->stage);
}

const char *hw_reached_and(HwPrinter *p, const HwNode *node, int index)
{
    if (hw_is(hw_in(node, index), 1)) return hw_reached(p, node);
    return HW_TEXT(p, "%s && %s", hw_reached(p, node), hw_input(p, node, index, 1));
}

HwNodes hw_users(HwPrinter *p, HwOp op, const HwResource *resource, int instance)
{
    HwNodes users = {0};
    LIST_FOR (step, p->machine->steps)
        LIST_FOR (node, (*step)->nodes)
            if ((*node)->op == op && (*node)->resource == resource && (*node)->instance == instance)
                LIST_PUSH(p->arena, users, *node);
    return users;
}

const char *hw_multiplex(HwPrinter *p, HwNodes users, int index, int bits, bool zero_if_none)
{
    if (users.count == 1 && !zero_if_none) return hw_input(p, *users.at, index, bits);
    Strings terms = {0};
    LIST_FOR (user, users) {
        const char *input = hw_input(p, *user, index, bits), *reached = hw_reached(p, *user);
        LIST_PUSH(p->arena, terms,
                  bits == 1 ? HW_TEXT(p, "%s & %s", reached, input)
                            : HW_TEXT(p, "{%d{%s}} & %s", bits, reached, input));
    }
    return hw_join(p, terms, " |", hw_literal(p, bits, 0));
}
