/* Operators and math functions against values worked out by hand. */
#include "ir/eval.h"
#include "ir/math.h"
#include "ir/text.h"
#include "ir/tree.h"
#include "kernel.h"

/* The expression's value as the text form prints it, or "none". */
static const char *value_of(const char *expression)
{
    IrModule *module =
        kernel_parse(arena_printf(arena, "kernel k(n: i32) { let x = %s }", expression));
    const IrNode *expr = ir_kid(ir_find(module->funcs.at[0]->body, IR_LET), 0);
    IrValue value;
    if (!ir_evaluate(expr, NULL, NULL, &value)) return "none";
    return ir_print_node(arena, ir_const(&(IrBuilder){module}, expr->type, value));
}

static void expressions_have_their_known_values(void **state)
{
    static const char *const cases[][2] = {
        {"127:i8 + 1", "-128:i8"},
        {"0:u16 - 1", "65535:u16"},
        {"65535:u16 * 65535", "1:u16"},
        {"-128:i8 / -1", "-128:i8"},
        {"-7:i32 / 2", "-3:i32"},
        {"-7:i32 % 2", "-1:i32"},
        {"0xfffffff9:u32 / 2", "2147483644:u32"},
        {"1:i32 / 0", "none"},
        {"-2147483648:i32 / -1", "none"},
        {"-9223372036854775808 % -1", "none"},
        {"-8:i32 >> 1", "-4:i32"},
        {"0x80:u8 >> 7", "1:u8"},
        {"1:i32 << 31", "-2147483648:i32"},
        {"~0:u8", "255:u8"},
        {"!true", "false"},
        {"-1:i32 < 0", "true"},
        {"u64(-1) < 0", "false"},
        {"min(u64(-1), 1)", "1:u64"},
        {"bool(256)", "true"},
        {"bool(0.5)", "true"},
        {"i32(-2.9)", "-2:i32"},
        {"u64(1e19)", "10000000000000000000:u64"},
        {"f32(16777217)", "16777216.0:f32"},
        {"f32(0x1000001000000001) == 0x1.000002p60", "true"},
        {"0.1:f32 + 0.2", "0.3:f32"},
        {"0.1 + 0.2", "0.30000000000000004"},
        {"bitcast(u16, 1:f16)", "15360:u16"},
        {"bitcast(u16, -2:bf16)", "49152:u16"},
        {"2048:f16 + 1", "2048.0:f16"},
        {"2048:f16 + 3", "2052.0:f16"},
        {"256:bf16 + 3", "260.0:bf16"},
        {"f16(65519.9)", "65504.0:f16"},
        {"f16(65520)", "inf:f16"},
        {"bitcast(u16, f16(0x1p-25))", "0:u16"},
        {"bitcast(u16, f16(0x1.0000000001p-25))", "1:u16"},
        {"f64(bitcast(f16, 0x3ff:u16)) == 0x3ffp-24", "true"},
        {"f64(bitcast(bf16, 1:u16)) == 0x1p-133", "true"},
        {"bf16(0x40400001) == 0x40800000", "true"},
        {"f16(nan) < 1 || !isnan(bf16(nan))", "false"},
        {"fma(7:bf16, 37, -1e-30)", "258.0:bf16"},
        {"fma(7:bf16, 37, 0)", "260.0:bf16"},
        {"sqrt(2:f16)", "1.41406:f16"},
        {"-(0.0)", "-0.0"},
        {"nan == nan", "false"},
        {"nan != nan", "true"},
        {"nan <= 1.0", "false"},
        {"min(nan, 1.0)", "1.0"},
        {"max(1.0, nan)", "nan"},
        {"bitcast(u32, 1:f32)", "1065353216:u32"},
        {"bitcast(i8, 255:u8)", "-1:i8"},
        {"index(100:ptr, -2, 12)", "76:ptr"},
        {"select(true, 1, 1 / 0)", "1"},
        {"n + 1", "none"},
        {"item_id(0)", "none"},
        {"lane(splat(1, 2), 0)", "none"},
        {"sqrt(2:f32)", "1.4142135:f32"},
        {"sqrt(2.25:long_double)", "1.5:long_double"},
        {"fma(0.1, 10, -1)", "5.551115123125783e-17"},
        {"pow(2:f32, 10)", "1024.0:f32"},
        {"ldexp(3.0, -1)", "1.5"},
        {"lround(-2.5)", "-3"},
        {"ilogb(0.25:f32)", "-2:i32"},
        {"frexp_fraction(12:f32)", "0.75:f32"},
        {"frexp_exponent(12:f32)", "4:i32"},
        {"modf_fraction(-2.25)", "-0.25"},
        {"remquo_quotient(7.0, 2)", "4:i32"},
        {"lgamma_sign(-0.5)", "-1:i32"},
        {"bessel_j(0.0, 0)", "1.0"},
        {"bessel_y(0.0:f32, 1)", "-inf:f32"},
        {"isinf(-inf) && signbit(-0.0) && !isfinite(nan) && isnan(nan:f32)", "true"},
        {"popcount(0xf0f0:u32)", "8:i32"},
        {"clz(1:u32)", "31:i32"},
        {"clz(0:u64)", "64:i32"},
        {"ctz(0:u32)", "32:i32"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        if (strcmp(value_of(cases[i][0]), cases[i][1]) != 0)
            fail_msg("%s is %s, not %s", cases[i][0], value_of(cases[i][0]), cases[i][1]);
}

/* A wrong signature in the table would pass an argument or fetch the result in the wrong way. */
static void each_function_agrees_with_itself_in_all_precisions(void **state)
{
    static const char *const args[] = {"", "", ", 2", ", 2, 3"};
    for (const IrMath *math = ir_maths; math->name; math++) {
        if (math->signature[1] != 'f') continue;
        const char *x = strcmp(math->name, "acosh") == 0 ? "1.75" : "0.75";
        const char *call = arena_printf(arena, "f64(%s(%s", math->name, x);
        const char *rest = args[ir_math_arg_count(math)];
        const char *close = arena_printf(
            arena, "fabs(%s:f32%s)) - %s%s))) < 1e-6 && fabs(%s:long_double%s)) - %s%s))) < 1e-14",
            call, rest, call, rest, call, rest, call, rest);
        if (strcmp(value_of(close), "true") != 0) fail_msg("%s", close);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(expressions_have_their_known_values),
        UNIT(each_function_agrees_with_itself_in_all_precisions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
