/* Compares and prints values as they lie in memory. */
#include "runtime/check/values.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static long double number_at(IrScalar scalar, const uint8_t *bytes)
{
    return ir_float_of(scalar, ir_value_from_bytes(scalar, bytes));
}

double value_tolerance(const RunOptions *options, IrScalar scalar)
{
    /* One step of a 16-bit float is far more than the usual tolerance for a float. */
    if (ir_is_narrow_float(ir_type(scalar)) && options->float_tolerance > 0)
        return fmax(options->float_tolerance, ldexp(2, -ir_scalars[scalar].fraction_bits));
    return scalar == IR_F64 || scalar == IR_LONG_DOUBLE ? options->double_tolerance
                                                        : options->float_tolerance;
}

long double value_distance(IrScalar scalar, const uint8_t *a, const uint8_t *b)
{
    long double x = number_at(scalar, a), y = number_at(scalar, b);
    if (x == y || (isnan(x) && isnan(y))) return 0;
    return isnan(x) || isnan(y) ? INFINITY : fabsl(x - y);
}

bool values_agree(const RunOptions *options, const Run *run, const uint8_t *a, const uint8_t *b,
                  long double slack)
{
    IrScalar scalar = run->scalar;
    if (memcmp(a, b, run_value_bytes(run)) == 0) return true;
    if (!ir_scalars[scalar].is_float) return false;
    long double distance = value_distance(scalar, a, b);
    if (distance == 0 || isinf(distance)) return distance == 0;

    /* Below the smallest normal number, precision is no longer relative. */
    long double size = fmaxl(fabsl(number_at(scalar, a)), fabsl(number_at(scalar, b)));
    long double least = fmaxl(DBL_MIN, ldexpl(1, ir_scalars[scalar].least_exponent));
    return distance <= value_tolerance(options, scalar) * fmaxl(size, least) + slack;
}

const char *value_name(Arena *arena, const TypedBuffer *typed, int64_t offset)
{
    Text name = {.arena = arena};
    text_printf(&name, "%s", typed->name);
    layout_describe(&name, typed->layout, typed->start + offset);
    return text_string(&name);
}

const char *value_text(Arena *arena, IrScalar scalar, const uint8_t *bytes)
{
    if (scalar == IR_VOID) return arena_printf(arena, "0x%02x", *bytes);
    if (scalar == IR_BOOL) return arena_printf(arena, "%d", *bytes);
    IrValue value = ir_value_from_bytes(scalar, bytes);
    if (scalar == IR_PTR) return arena_printf(arena, "0x%" PRIx64, value.u);
    if (ir_scalars[scalar].is_integer && ir_scalars[scalar].is_signed)
        return arena_printf(arena, "%" PRId64, value.i);
    if (ir_scalars[scalar].is_integer) return arena_printf(arena, "%" PRIu64, value.u);
    int digits = ir_scalars[scalar].size_bytes <= 4 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    return arena_printf(arena, "%.*Lg", digits, ir_float_of(scalar, value));
}
