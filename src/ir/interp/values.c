/* Operators on slots, and how uninitialised bits spread through them. Bits are followed one by one
 * through masks, shifts and copies, so that bit-fields and padded structs raise no alarm. Any other
 * operator makes its whole result undefined. */
#include "ir/eval.h"
#include "ir/interp/machine.h"
#include "ir/math.h"

#include <string.h>

uint64_t machine_all_bits(IrScalar scalar)
{
    int size_bytes = ir_scalars[scalar].size_bytes;
    if (scalar == IR_BOOL) return 1;
    return size_bytes >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * size_bytes) - 1;
}

/* Moves the undefined bits as the node moves the bits of its first operand. */
static uint64_t move_undefined_bits(const IrNode *node, const Slot *const *in)
{
    IrValue operands[] = {ir_integer_value(ir_kid(node, 0)->type.scalar, in[0]->undefined),
                          in[node->kids.count - 1]->value};
    IrValue moved;
    return ir_apply(node, operands, &moved) ? moved.u : UINT64_MAX;
}

/* Computes which bits of the result are undefined. Returns false if the operator does more than
 * pick and move bits. */
static bool follow_bits(const IrNode *node, const Slot *const *in, uint64_t *undefined)
{
    const Slot *a = in[0], *b = in[node->kids.count - 1];
    *undefined = a->undefined | b->undefined;
    switch (node->op) {
    case IR_AND:
        *undefined &= (a->value.u | a->undefined) & (b->value.u | b->undefined);
        return true;
    case IR_OR:
        *undefined &= (~a->value.u | a->undefined) & (~b->value.u | b->undefined);
        return true;
    case IR_NOT:
    case IR_XOR: return true;
    case IR_SHL:
    case IR_SHR: *undefined = move_undefined_bits(node, in); return !b->undefined;
    case IR_CAST:
        if (ir_is_float(node->type) || ir_is_float(ir_kid(node, 0)->type)) return false;
        *undefined = move_undefined_bits(node, in);
        return true;
    default: return false;
    }
}

static void spread_undefined(const IrNode *node, const Slot *const *in, Slot *out)
{
    if (node->op == IR_SELECT && !in[0]->undefined) {
        *out = *in[in[0]->value.u ? 1 : 2];
        return;
    }
    uint64_t undefined;
    bool only_moved = follow_bits(node, in, &undefined);
    out->undefined = (only_moved ? undefined : UINT64_MAX) & machine_all_bits(node->type.scalar);
    out->computed = !only_moved;
    for (int i = node->kids.count - 1; i >= 0; i--) {
        if (!in[i]->undefined) continue;
        out->origin = in[i]->origin;
        out->computed |= in[i]->computed;
    }
}

static bool report_division(Machine *m, const Instruction *division, const Slot *divisor)
{
    if (divisor->undefined) return machine_report_undefined(m, division, divisor, "is a divisor");
    return error_at(m->err, division->node->place, "%s",
                    divisor->value.u ? "this integer division overflows"
                                     : "integer division by zero");
}

bool machine_apply(Machine *m, const Instruction *instruction)
{
    for (int lane = 0; lane < instruction->type.lanes; lane++) {
        const Slot *in[IR_MATH_MAX_ARGS];
        IrValue operands[IR_MATH_MAX_ARGS];
        uint64_t undefined = 0;
        int count = 0;
        do {
            in[count] = machine_operand(m, instruction->in[count]) + lane;
            operands[count] = in[count]->value;
            undefined |= in[count]->undefined;
        } while (++count < instruction->count);

        Slot *out = &m->slots[instruction->out + lane];
        if (!ir_apply(instruction->node, operands, &out->value))
            return report_division(m, instruction, in[count - 1]);
        out->undefined = 0;
        if (undefined) spread_undefined(instruction->node, in, out);
    }
    return true;
}

void machine_any(Machine *m, const Instruction *instruction)
{
    const Slot *in = machine_operand(m, instruction->in[0]), *decisive = in;
    for (int lane = 0; lane < ir_kid(instruction->node, 0)->type.lanes; lane++) {
        if (in[lane].undefined || in[lane].value.u) decisive = &in[lane];
        if (!in[lane].undefined && in[lane].value.u) break;
    }
    m->slots[instruction->out] = *decisive;
}

void machine_undefine(Machine *m, const Instruction *instruction, const Slot *cause_or_null)
{
    for (int lane = 0; lane < instruction->type.lanes; lane++) {
        Slot *out = &m->slots[instruction->out + lane];
        if (!cause_or_null) out->value = ir_integer_value(IR_U64, 0);
        out->undefined = m->memory->lenient ? 0 : machine_all_bits(instruction->type.scalar);
        out->origin = cause_or_null ? cause_or_null->origin : machine_index(m, instruction);
        out->computed = cause_or_null;
    }
}

/* Only the first eight bytes of a long double are tracked, and they stand for all of it. */
static size_t tracked_bytes(IrScalar scalar)
{
    return scalar == IR_LONG_DOUBLE ? 8 : (size_t)ir_scalars[scalar].size_bytes;
}

void machine_unpack(Slot *slot, IrScalar scalar, const uint8_t *bytes, const uint8_t *defined)
{
    uint64_t defined_bits = 0;
    for (size_t i = 0; i < tracked_bytes(scalar); i++)
        defined_bits |= (uint64_t)defined[i] << 8 * i;
    slot->value = ir_value_from_bytes(scalar, bytes);
    slot->undefined = ~defined_bits & machine_all_bits(scalar);
}

void machine_pack(const Slot *slot, IrScalar scalar, uint8_t *bytes, uint8_t *defined)
{
    int size_bytes = ir_scalars[scalar].size_bytes;
    memcpy(bytes, &slot->value, (size_t)size_bytes);
    for (int i = 0; i < size_bytes; i++) defined[i] = (uint8_t)(~slot->undefined >> 8 * (i % 8));
}

void machine_repack(Machine *m, const Instruction *instruction)
{
    uint8_t bytes[IR_MAX_LANES * sizeof(IrValue)] = {0}, defined[sizeof bytes] = {0};
    IrType from = ir_kid(instruction->node, 0)->type, to = instruction->type;
    const Slot *in = machine_operand(m, instruction->in[0]), *cause = in;
    for (int lane = 0; lane < from.lanes; lane++) {
        int at = lane * ir_scalars[from.scalar].size_bytes;
        machine_pack(&in[lane], from.scalar, bytes + at, defined + at);
        if (in[lane].undefined) cause = &in[lane];
    }
    for (int lane = 0; lane < to.lanes; lane++) {
        int at = lane * ir_scalars[to.scalar].size_bytes;
        Slot *out = &m->slots[instruction->out + lane];
        *out = *cause;
        machine_unpack(out, to.scalar, bytes + at, defined + at);
    }
}
