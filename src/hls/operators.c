/* The latency and the parameters of each unit in rtl/arith. The tests in tests/arith build their
 * simulator from these figures, so a latency that disagrees with the Verilog fails there. */
#include "hls/operators.h"

#include "ir/math.h"

#include <stdio.h>
#include <string.h>

typedef struct Unit {
    const char *module;
    int operand_count;
    int latency[2]; /* for float32 and float64; an integer unit's depends on its width */
    int multipliers;
} Unit;

static const Unit adder = {"troika_fadd", 2, {4, 5}};
static const Unit multiplier = {"troika_fmul", 2, {5, 7}, .multipliers = 1};
static const Unit divider = {"troika_fdiv", 2, {16, 59}};
static const Unit square_root = {"troika_fsqrt", 1, {15, 57}};
static const Unit comparator = {"troika_fcompare", 2, {1, 1}};
static const Unit chooser = {"troika_fchoose", 2, {1, 1}};
static const Unit to_whole = {"troika_fwhole", 1, {2, 2}};
static const Unit float_to_float = {"troika_ftof", 1, {2, 4}};
static const Unit float_to_integer = {"troika_ftoi", 1, {2, 2}};
static const Unit integer_to_float = {"troika_itof", 1, {3, 3}};
static const Unit integer_multiplier = {"troika_imul", 2, .multipliers = 1};
static const Unit integer_divider = {"troika_idiv", 2};

/* The operations whose operands all have one floating type. */
static const struct {
    IrOp op;
    const char *math;
    const Unit *unit;
    const char *parameters;
} float_operations[] = {
    {IR_ADD, NULL, &adder, ""},
    {IR_SUB, NULL, &adder, ", .SUBTRACT(1)"},
    {IR_MUL, NULL, &multiplier, ""},
    {IR_DIV, NULL, &divider, ""},
    {IR_EQ, NULL, &comparator, ", .EQUAL(1)"},
    {IR_NE, NULL, &comparator, ", .LESS(1), .GREATER(1), .UNORDERED(1)"},
    {IR_LT, NULL, &comparator, ", .LESS(1)"},
    {IR_LE, NULL, &comparator, ", .LESS(1), .EQUAL(1)"},
    {IR_MIN, NULL, &chooser, ""},
    {IR_MAX, NULL, &chooser, ", .LARGER(1)"},
    {IR_MATH, "fmin", &chooser, ", .SKIP_NAN(1)"},
    {IR_MATH, "fmax", &chooser, ", .LARGER(1), .SKIP_NAN(1)"},
    {IR_MATH, "sqrt", &square_root, ""},
    {IR_MATH, "trunc", &to_whole, ""},
    {IR_MATH, "floor", &to_whole, ", .DOWN(1)"},
    {IR_MATH, "ceil", &to_whole, ", .UP(1)"},
    {IR_MATH, "round", &to_whole, ", .NEAREST(1)"},
    {IR_MATH, "rint", &to_whole, ", .NEAREST(1), .TIES_TO_EVEN(1)"},
    {IR_MATH, "nearbyint", &to_whole, ", .NEAREST(1), .TIES_TO_EVEN(1)"},
};

static const struct {
    int exponent_bits, fraction_bits;
} formats[IR_SCALAR_COUNT] = {[IR_F32] = {8, 23}, [IR_F64] = {11, 52}};

enum {
    LIMB_BITS = 18,   /* LIMB in troika_imul.v */
    NARROW_BITS = 32, /* wider integers take longer to divide and to normalise */
};

static bool has_format(IrScalar scalar)
{
    return formats[scalar].exponent_bits != 0;
}

static int bits_of(IrScalar scalar)
{
    return scalar == IR_BOOL ? 1 : 8 * ir_scalars[scalar].size_bytes;
}

__attribute__((format(printf, 2, 3))) static void add_parameters(HlsOperator *op,
                                                                 const char *format, ...)
{
    size_t used = strlen(op->parameters);
    va_list args;
    va_start(args, format);
    vsnprintf(op->parameters + used, sizeof op->parameters - used, format, args);
    va_end(args);
}

static HlsOperator operator_of(const Unit *unit, int latency, int a_bits, int b_bits, int y_bits)
{
    return (HlsOperator){.module = unit->module,
                         .latency = latency,
                         .multipliers = unit->multipliers,
                         .operand_count = unit->operand_count,
                         .operand_bits = {a_bits, unit->operand_count > 1 ? b_bits : 0},
                         .result_bits = y_bits};
}

/* The parameters E and F describe the operand if that is a float, and the result otherwise. */
static HlsOperator float_operator(const Unit *unit, IrScalar from, IrScalar to)
{
    IrScalar format = has_format(from) ? from : to;
    HlsOperator op = operator_of(unit, unit->latency[format == IR_F64], bits_of(from),
                                 bits_of(from), bits_of(to));
    add_parameters(&op, ".E(%d), .F(%d)", formats[format].exponent_bits,
                   formats[format].fraction_bits);
    return op;
}

HlsOperator hls_multiplier(bool is_signed, int a_bits, int b_bits, int result_bits)
{
    int widest = a_bits > b_bits ? a_bits : b_bits;
    int extended = is_signed && widest > LIMB_BITS ? result_bits : widest;
    int latency = widest <= LIMB_BITS ? 1 : extended <= 2 * LIMB_BITS ? 2 : 3;
    HlsOperator op = operator_of(&integer_multiplier, latency, a_bits, b_bits, result_bits);
    add_parameters(&op, ".A(%d), .B(%d), .Y(%d), .SIGNED(%d)", a_bits, b_bits, result_bits,
                   is_signed);
    return op;
}

HlsOperator hls_divider(IrOp div_or_rem, bool is_signed, int bits)
{
    int stages = bits <= NARROW_BITS ? (bits + 1) / 2 : bits;
    HlsOperator op = operator_of(&integer_divider, stages + 2, bits, bits, bits);
    add_parameters(&op, ".W(%d), .SIGNED(%d), .REMAINDER(%d)", bits, is_signed,
                   div_or_rem == IR_REM);
    return op;
}

static bool find_conversion(IrScalar from, IrScalar to, HlsOperator *out)
{
    if (has_format(from) && has_format(to) && from != to) {
        *out = float_operator(&float_to_float, from, to);
        add_parameters(out, ", .TO_E(%d), .TO_F(%d)", formats[to].exponent_bits,
                       formats[to].fraction_bits);
    } else if (has_format(from) && ir_scalars[to].is_integer) {
        *out = float_operator(&float_to_integer, from, to);
        add_parameters(out, ", .W(%d)", bits_of(to));
    } else if (has_format(to) && (ir_scalars[from].is_integer || from == IR_BOOL)) {
        *out = float_operator(&integer_to_float, from, to);
        add_parameters(out, ", .W(%d), .SIGNED(%d)", bits_of(from), ir_scalars[from].is_signed);
        if (bits_of(from) > NARROW_BITS) out->latency++;
    } else {
        return false;
    }
    return true;
}

static bool find_float_operation(const IrNode *node, IrScalar operand, HlsOperator *out)
{
    for (int i = 0; i < COUNT_OF(float_operations); i++) {
        if (float_operations[i].op != node->op) continue;
        if (node->op == IR_MATH && strcmp(float_operations[i].math, node->math->name) != 0)
            continue;
        *out = float_operator(float_operations[i].unit, operand, node->type.scalar);
        add_parameters(out, "%s", float_operations[i].parameters);
        return true;
    }
    return false;
}

bool hls_operator_for(const IrNode *node, HlsOperator *out)
{
    if (node->kids.count == 0) return false;
    IrScalar operand = ir_kid(node, 0)->type.scalar;
    if (node->op == IR_CAST) return find_conversion(operand, node->type.scalar, out);
    if (has_format(operand)) return find_float_operation(node, operand, out);
    if (!ir_scalars[operand].is_integer) return false;

    /* The low half of a product is the same whatever the operands' signedness. */
    int bits = bits_of(operand);
    if (node->op == IR_MUL)
        *out = hls_multiplier(false, bits, bits, bits);
    else if (node->op == IR_DIV || node->op == IR_REM)
        *out = hls_divider(node->op, ir_scalars[operand].is_signed, bits);
    else
        return false;
    return true;
}

void hls_operator_print(Text *out, const HlsOperator *op, const char *instance_name,
                        const HlsOperatorPorts *ports)
{
    text_line(out, "%s #(%s) %s (", op->module, op->parameters, instance_name);
    text_indent(out);
    text_printf(out, "    .clk(clk), .en(%s)", ports->enable);
    for (int i = 0; i < op->operand_count; i++)
        text_printf(out, ", .%c(%s)", 'a' + i, ports->operands[i]);
    text_printf(out, ", .y(%s));\n", ports->result);
}
