/* Linking a kernel with the functions and globals of several files. */
#include "ir/link.h"
#include "ir/verify.h"
#include "kernel.h"

static Strings globals;

static IrModule *link_two(const char *first, const char *second)
{
    IrModule *modules[] = {kernel_parse(first), kernel_parse(second)};
    globals = (Strings){0};
    return ir_link(arena, modules, 2, modules[0]->funcs.at[0], &globals, &err);
}

static void context_is_matched_by_name_and_may_be_missing(void **state)
{
    IrModule *linked =
        link_two("kernel k() { call f(1, 2, 3) }\nfunc f(n: i32, context.a: i64, context.b: i64)",
                 "export func f(n: i32, context.b: i64, context.c: i64) { }");
    assert_ok(linked);
    assert_ok(ir_verify(linked, &err));
    const IrNode *call = ir_kid(linked->funcs.at[0]->body, 0);
    assert_int_equal(call->kids.count, 3);
    assert_int_equal(ir_kid(call, 1)->value.i, 3);
    assert_int_equal(ir_kid(call, 2)->value.i, 0);
}

static void private_names_stay_apart_and_globals_are_handed_down(void **state)
{
    IrModule *linked = link_two(
        "allow contract; allow reassociate; global shared: ptr<i32>; global $\"own@1\": ptr<i32>\n"
        "table t: i32 = [1]; table unused: i32 = [0]\n"
        "kernel k(out: ptr<i32>) { let a = call helper(); let b = call other(2); out[] = a + b }\n"
        "func helper() -> i32 { return t[0] + $\"own@1\"[] }\n"
        "func other(n: i32) -> i32\n"
        "func never_called() { shared[] = 0 }",
        "allow contract; global shared: ptr<i32>; global $\"own@2\": ptr<i32>; table t: i32 = "
        "[20]\n"
        "func helper(n: i32) -> i32 { let r = call other(n - 1); return r + shared[] }\n"
        "export func other(n: i32) -> i32 { if n == 0 { return t[0] + $\"own@2\"[] }\n"
        "let r = call helper(n); return r }");
    assert_ok(linked);
    assert_ok(ir_verify(linked, &err));
    assert_int_equal(linked->funcs.count, 4);
    assert_int_equal(linked->symbols.count, 2);
    assert_string_equal(linked->funcs.at[3]->name, "helper.2");
    assert_true(linked->float_rules.contract && !linked->float_rules.reassociate);

    assert_int_equal(globals.count, 3);
    assert_string_equal(globals.at[0], "own@1");
    assert_string_equal(globals.at[1], "own@2");
    assert_string_equal(globals.at[2], "shared");
    KernelArg args[] = {arg_zeroes(IR_I32, 1), arg_data(IR_I32, 1, &(int32_t){300}),
                        arg_data(IR_I32, 1, &(int32_t){4000}),
                        arg_data(IR_I32, 1, &(int32_t){50000})};
    assert_ok(kernel_run(kernel_device("interp"), linked, args, (VariantOptions){0}, NULL));
    assert_int_equal(*(int32_t *)args[0].data, 104321);
}

static void integers_may_differ_in_sign(void **state)
{
    IrModule *linked = link_two("kernel k(out: ptr<i32>) { let r = call f(-6); out[] = r / 2 }\n"
                                "func f(n: i32) -> i32",
                                "export func f(n: u32) -> u32 { return n + 2 }");
    KernelArg args[] = {arg_data(IR_I32, 1, &(int32_t){0})};
    assert_ok(kernel_run(kernel_device("interp"), linked, args, (VariantOptions){0}, NULL));
    assert_int_equal(*(int32_t *)args[0].data, -2);
}

static void missing_and_mismatched_functions_are_reported(void **state)
{
    const char *caller = "kernel k() {\ncall f(1) }\nfunc f(n: i32)";
    assert_null(link_two(caller, "func f(n: i32) { }"));
    assert_contains(err.message, "test.ir:2:1: error: 'f' is called on the device, but no file");
    assert_null(link_two(caller, "export func f(n: i64) { }"));
    assert_contains(err.message, "'f' is declared here with other types");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(context_is_matched_by_name_and_may_be_missing),
        UNIT(private_names_stay_apart_and_globals_are_handed_down),
        UNIT(integers_may_differ_in_sign),
        UNIT(missing_and_mismatched_functions_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
