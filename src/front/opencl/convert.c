/* The functions whose names are put together from parts, such as convert_TYPE_sat_rtp, vloadN and
 * vstore_halfN. */
#include "front/opencl/dialect.h"

#include "ir/math.h"

#include <string.h>

/* The values match those in library.cl. */
typedef enum Rounding { USUAL, NEAREST, TO_ZERO, UPWARD, DOWNWARD } Rounding;

static Rounding rounding_of(const char *name)
{
    static const char *const suffixes[] = {NULL, "_rte", "_rtz", "_rtp", "_rtn"};
    for (Rounding r = NEAREST; r <= DOWNWARD; r++)
        if (strstr(name, suffixes[r])) return r;
    return USUAL;
}

static int64_t lane_count(const CType *type)
{
    return type->kind == CTYPE_VECTOR ? type->count : 1;
}

static uint64_t most_of(IrType integer)
{
    return UINT64_MAX >> (64 - 8 * ir_size_bytes(integer) + ir_is_signed(integer));
}

static IrNode *saturated_integer(Lower *l, IrNode *x, IrType to)
{
    IrBuilder *b = l->b;
    IrType from = x->type;
    if (most_of(to) < most_of(from))
        x = ir_binary(b, IR_MIN, x, ir_number(b, from, (int64_t)most_of(to)));
    if (ir_is_signed(from) && (!ir_is_signed(to) || most_of(to) < most_of(from)))
        x = ir_binary(b, IR_MAX, x,
                      ir_number(b, from, ir_is_signed(to) ? (int64_t)~most_of(to) : 0));
    return lower_cast(l, to, x);
}

/* A NaN gives 0. */
static IrNode *saturated_float(Lower *l, IrNode *x, IrType to)
{
    x = lower_pin(l, "x", x);
    IrNode *wide = total_conversion(l, to, lower_again(l, x));
    if (ir_math_saturation(x->type.scalar, wide->type.scalar).of_nan.u)
        wide = ir_select(l->b, ir_binary(l->b, IR_EQ, lower_again(l, x), x), wide,
                         ir_number(l->b, wide->type, 0));
    return saturated_integer(l, wide, to);
}

static Value round_directed(Lower *l, const char *function, Value x, Rounding rounding)
{
    IrScalar wide = !ir_is_integer(x.type->ir) ? IR_F64
                    : ir_is_signed(x.type->ir) ? IR_I64
                                               : IR_U64;
    Value args[] = {
        lower_convert(l, x, ctype_scalar(l->unit, wide)),
        value_scalar(ctype_scalar(l->unit, IR_I32), ir_number(l->b, ir_type(IR_I32), rounding))};
    return lower_invoke_with(l, library_overload(l, function, args, COUNT_OF(args)), args);
}

static Value convert_lane(Lower *l, Value x, CType *type, const char *name)
{
    static const char *const whole[] = {
        [NEAREST] = "rint", [UPWARD] = "ceil", [DOWNWARD] = "floor"};
    Rounding rounding = rounding_of(name);
    if (type->kind != CTYPE_NUMBER || x.type->kind != CTYPE_NUMBER)
        return lower_convert(l, x, type);
    if (ir_is_float(type->ir)) {
        bool is_exact = x.type == type || x.type->size_bytes < type->size_bytes;
        if (is_exact || rounding <= NEAREST) return lower_convert(l, x, type);
        return round_directed(l, type->ir.scalar == IR_F32 ? "round_to_float" : "round_to_double",
                              x, rounding);
    }
    IrNode *node = lower_read(l, x);
    if (ir_is_float(node->type) && whole[rounding])
        node = ir_math(l->b, ir_math_named(whole[rounding]), &node);
    if (strstr(name, "_sat"))
        node = (ir_is_float(node->type) ? saturated_float : saturated_integer)(l, node, type->ir);
    return value_scalar(type, lower_cast(l, type->ir, node));
}

static Value convert(Lower *l, Node *call)
{
    Value x = lower_expression(l, ast_kid(call, 0)), lanes[VECTOR_MOST_LANES];
    CType *type = call->type->kind == CTYPE_VECTOR ? call->type->element : call->type;
    for (int i = 0; i < lane_count(call->type); i++)
        lanes[i] = convert_lane(l, vector_lane(l, x, i), type, call->text);
    return vector_make(l, call->type, lanes);
}

/* The address at which a vload or vstore of `type` starts. Its offset is argument `first`, and its
 * pointer the next. */
static Value vector_start(Lower *l, Node *call, int first, const CType *type)
{
    bool is_padded = lane_count(type) == 3 && strstr(call->text, "a_half");
    IrNode *offset = lower_binary(l, IR_MUL, lower_scalar(l, ast_kid(call, first), IR_I64),
                                  ir_i64(l->b, lane_count(type) + is_padded));
    Value pointer = lower_expression(l, ast_kid(call, first + 1));
    return value_scalar(pointer.type,
                        lower_pin(l, "start", lower_element(l, pointer, offset).node));
}

static Value load(Lower *l, Node *call)
{
    Value start = vector_start(l, call, 0, call->type), lanes[VECTOR_MOST_LANES];
    for (int i = 0; i < lane_count(call->type); i++) {
        lanes[i] = half_widened(l, lower_element(l, start, ir_i64(l->b, i)));
        lanes[i] = value_scalar(lanes[i].type, lower_pin(l, "lane", lower_read(l, lanes[i])));
    }
    return vector_make(l, call->type, lanes);
}

static Value store(Lower *l, Node *call)
{
    Value data = lower_expression(l, ast_kid(call, 0)), start = vector_start(l, call, 1, data.type);
    if (data.type->kind == CTYPE_VECTOR) data = vector_convert(l, data, data.type);
    Rounding rounding = rounding_of(call->text);
    for (int i = 0; i < lane_count(data.type); i++) {
        Value lane = vector_lane(l, data, i);
        if (rounding > NEAREST) lane = round_directed(l, "round_to_half", lane, rounding);
        lower_assign(l, lower_element(l, start, ir_i64(l->b, i)), lane);
    }
    return value_none(l);
}

bool opencl_conversion(Lower *l, Node *call, Value *result)
{
    const char *name = call->text;
    if (!call->decl && !strcmp(name, "as_type"))
        *result = lower_reinterpret(l, lower_expression(l, ast_kid(call, 0)), call->type);
    else if (starts_with(name, "convert_") && call->kids.count == 1)
        *result = convert(l, call);
    else if (starts_with(name, "vload") && call->kids.count == 2)
        *result = load(l, call);
    else if (starts_with(name, "vstore") && call->kids.count == 3)
        *result = store(l, call);
    else
        return false;
    return true;
}
