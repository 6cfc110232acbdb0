/* The interpreter against values worked out by hand, and each kind of mistake that it finds. */
#include "device/interp/interp.h"
#include "kernel.h"

#include <stdio.h>
#include <unistd.h>

enum { LENGTH = 8 };

static int32_t *results;

/* Runs the body with `a`, eight zeroes, and `functions` defined. The body starts on line 2. */
static bool run(const char *body, const char *functions)
{
    const char *text =
        arena_printf(arena, "kernel k(a: ptr<i32>) {\n%s\n}\n%s", body, functions ? functions : "");
    KernelArg a = arg_zeroes(IR_I32, LENGTH);
    results = a.data;
    return kernel_run(kernel_device("interp"), kernel_parse(text), &a, (VariantOptions){0}, NULL);
}

static void programs_give_their_known_results(void **state)
{
    static const struct {
        int32_t expected[LENGTH];
        const char *body, *functions;
    } cases[] = {
        {{0, 0, 4, 9, 16}, "parallel for i: i32 in 2 .. 5 { a[i] = i * i }"},
        {{5}, "for i: u8 in 250 .. 255 { a[0] = a[0] + 1 }; for i in 3 .. -3 { a[1] = 1 }"},
        {{3}, "var n: i32 = 3; for i in 0 .. n { n = n + 1; a[0] = a[0] + 1 }"},
        {{7, 1}, "block out { loop { a[0] = a[0] + 1; if a[0] == 7 { exit out } } }; a[1] = 1"},
        {{2}, "a[0] = select(a[1] != 0, 1 / a[1], 2); if false && a[99] == 0 { a[1] = 1 }"},
        {{55},
         "let f = call fib(10); a[0] = f",
         "func fib(n: i32) -> i32 { if n < 2 { return n }\n"
         "let x = call fib(n - 1); let y = call fib(n - 2); return x + y }"},
        {{2, 1, 0x0201, 0, 9, 2},
         "var v = vector(1:i32, 2); v = vector(lane(v, 1), lane(v, 0)); a[]:i32x2 = v\n"
         "a[2] = bitcast(i32, vector(1:u8, 2, 0, 0)); a[4]:i32x2 = select(v < 2, v * 2, "
         "splat(9:i32, 2))"},
        {{1, 0, 0, 0, 0, 0, 0, 5},
         "let m = vector(true, false); a[7 if m]:i32x2 = a[7 if m]:i32x2 + 5\n"
         "a[0] = i32(any(!m)); a[1] = i32(any(m & !m))"},
        {{30, 'b'},
         "a[0] = t[2]; a[1] = i32(s[1])",
         "table t: i32 = [10, 20, 30]\ntable s: u8 = \"ab\""},
        {{28, 8},
         "var s: i32 = 0\n"
         "parallel for i: i32 in 0 .. 8 reduce(add s) { s = s + i; atomic n = a[1] -> n + 1 }; "
         "a[0] = s"},
        {{3, 2, 1, 0, 7, 6, 5, 4},
         "group for g: i32 in 0 .. 2 { array t: i32[4]\n"
         "item for i: i32 in 0 .. 4 { t[i] = 4 * g + i; barrier; a[4 * g + i] = t[3 - i] } }"},
        {{0, 2, 1, 3, 6},
         "array t: i32[4]; var s: i32 = 0\n"
         "item for y: i32 in 0 .. 2 reduce(add s) { item for x: i32 in 0 .. 2 reduce(add s) {\n"
         "t[2 * y + x] = 2 * y + x; call wait(); a[2 * y + x] = t[2 * x + y]; s = s + t[2 * y + x] "
         "} }; a[4] = s",
         "func wait() { array own: i32[1]; own[0] = 0; barrier; let kept = own[0] }"},
        {{23, 123, 1023, 1123, 1},
         "group for g in 5 .. 7 { item for y in 0 .. 3 { item for x in 0 .. 2 {\n"
         "if y == 0 { call where(&a[2 * (g - 5) + x]) } } } }; a[4] = i32(item_count(0) + "
         "group_id(0))",
         "func where(p: ptr<i32>) { p[] = i32(1000 * group_id(0) + 100 * item_id(0) + 10 * "
         "item_count(0) + item_count(1)) }"},

        /* What looks like a mistake and is none. */
        {{5}, "array s: i32[2]; s[0] = 5; array t: i32[2]; t[]:u64 = s[]:u64; a[0] = t[0]"},
        {{5},
         "array s: i32[1]; s[0] = s[0] & ~0x70:i32 | 0x50; if (s[0] >> 4 & 7) == 5 { a[0] = 5 }"},
        {{3}, "array s: i32[2]; s[0] = 2; let v = s[]:i32x2 + 1; s[]:i32x2 = v; a[0] = s[0]"},
        {{1}, "parallel for i in 0 .. 4 { a[0] = 1 }"},
        {{0x01010101}, "parallel for i in 0 .. 4 { let x = a[1]; a[i]:u8 = 1 }"},
        {{0, 4},
         "parallel for i in 0 .. 4 { atomic l = a[0] -> 1 ordered; a[1] = a[1] + 1\n"
         "atomic u = a[0] -> 0 ordered }"},
        {{1, 1},
         "parallel for i in 0 .. 2 { a[i] = 1 }; parallel for i in 0 .. 2 { let x = a[1 - i] }"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        if (!run(cases[i].body, cases[i].functions)) fail_msg("%s\n%s", cases[i].body, err.message);
        for (int k = 0; k < LENGTH; k++)
            if (results[k] != cases[i].expected[k])
                fail_msg("%s\na[%d] is %d, not %d", cases[i].body, k, results[k],
                         cases[i].expected[k]);
    }
}

static void mistakes_are_named_with_their_lines(void **state)
{
    static const struct {
        const char *body, *message, *detail, *functions;
    } cases[] = {
        {"a[8] = 1", "test.ir:2:1: error: out of bounds: this writes a[8]", "only a[0:8] exists"},
        {"let p: ptr<i32> = &a[2]; let x = p[-3]", "this reads p[-3]", "only p[-2:8] exists"},
        {"let x = a[100000000]", "this reads a[100000000]", "map a longer section"},
        {"let x = a[6]:i32x4", "this reads a[8]", "only a[0:8]"},
        {"array t: f32[3]; t[3] = 0", "this writes t[3]", "only t[0:3]"},
        {"let x = a[]:ptr[]:i32", "memory reached through 'a'", "null"},
        {"let p = 0x7f0000001000:ptr; p[]:i32 = 0", "this writes 'p'", "not a device address"},
        {"var p: ptr<i32>; block { array t: i32[1]; p = t }; p[] = 1", "'p'", "block has ended"},
        {"let x = index(a, 1, 2)[]:i32", "'a'", "not aligned"},
        {"t[0] = 1", "this writes 't'", "constant", "table t: i32 = [0]"},

        {"var x: i32\nif x < 0 { }",
         "test.ir:3:1: error: an uninitialised value decides this branch",
         "'x', declared at test.ir:2"},
        {"array t: i32[2]\nlet i = t[1]\na[i] = 0",
         "test.ir:4:1: error: an uninitialised value is used in an address",
         "read from 't' at test.ir:3"},
        {"array t: i32[2]\nt[0] = t[0] + 1\na[0] = t[0]",
         "test.ir:4:1: error: an uninitialised value goes into this result",
         "read from 't' at test.ir:3"},
        {"var n: i32; for i in 0 .. n { }", "bounds this loop", "'n'"},
        {"var c: bool; a[0] = select(c, 1:i32, 2)", "goes into this result", "'c'"},
        {"array t: i32[1]; t[0] = t[0] | 1; if (t[0] & 2) == 0 { }", "decides this branch", "'t'"},
        {"for i in 0 .. 2 { var x: i32; if i == 1 && x == 0 { }; x = 0 }", "decides", "'x'"},
        {"let x = call f(); print \"%d\", x", "is printed", "ended without a return",
         "func f() -> i32 { }"},

        {"parallel for i: i32 in 0 .. 2 {\nlet x = a[3]\na[3] = x + 1 }",
         "test.ir:3:9: error: data race: this reads a[3]",
         "another iteration of the loop over 'i' writes it at test.ir:4"},
        {"parallel for i in 0 .. 2 {\nlet x = a[i + 1]\na[i] = 1 }",
         "test.ir:4:1: error: data race: this writes a[1]", "reads it at test.ir:3"},
        {"parallel for i: i32 in 0 .. 2 { parallel for j in 0 .. 2 { a[j] = i + 1 } }", "data race",
         "over 'i' writes"},
        {"vectorised for i in 0 .. 2 { if i == 0 { a[0] = 1 } else { a[3]:u8 = 2 } }", "data race",
         "'i'"},
        {"parallel for i in 0 .. 2 { let x = a[0]; atomic n = a[0] -> n + 1 }", "data race",
         "accesses atomically"},
        {"array t: i32[2]; item for i in 0 .. 2 { barrier; t[i] = 1; let x = t[0] }",
         "this reads t[0]", "a barrier"},
        {"group for g in 0 .. 2 { item for i in 0 .. 2 { a[2 * g + i] = 1; barrier; let x = a[0] } "
         "}",
         "data race", "over 'g'"},

        {"item for i in 0 .. 4 {\nif i > 1 { barrier } }", "test.ir:3:12: error: only some items",
         "others have finished"},
        {"item for i in 0 .. 2 { if i == 0 { barrier } else {\nbarrier } }", "only some items",
         "others wait at line 3"},
        {"item for y in 0 .. 2 { item for x in 0 .. 2 { if y == 0 { barrier } } }",
         "only some items", "finished"},

        {"a[0] = 1 / a[1]", "test.ir:2:10: error:", "integer division by zero"},
        {"a[0] = -2147483648 % (a[1] - 1)", "test.ir:2", "overflows"},
        {"call f()", "nested more than 100000 deep", "recursion", "func f() { call f() }"},
        {"array t: i32[-1]", "'t' cannot have", "-1 elements"},
        {"print \"%f\", 1", "argument 2 of printf", "does not suit"},
        {"print \"%n\", a", "test.ir:2", "conversion that devices do not print"},
        {"trap \"assertion 'n > 0' failed\"", "test.ir:2:1: error:", "assertion 'n > 0' failed"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        if (run(cases[i].body, cases[i].functions)) fail_msg("nothing found in: %s", cases[i].body);
        assert_contains(err.message, cases[i].message);
        assert_contains(err.message, cases[i].detail);
    }
}

static void only_copied_bytes_of_a_buffer_are_initialised(void **state)
{
    Device *d = kernel_device("interp");
    const IrModule *module = kernel_parse("kernel k(c: ptr<f32>, i: i64) { c[i] = c[i] + 1 }");
    Variants *variants = variants_new(&unit_runtime, module, d, (VariantOptions){0});
    IrArg args[2] = {0};
    assert_ok(d->ops->alloc(d, 8, &args[0].value.u, &err));
    assert_ok(dev_write(&d->queue, args[0].value.u, &(float){1}, 4, &err));
    assert_ok(variants_run(variants, args, NULL, &err));
    args[1].value.i = 1;
    assert_false(variants_run(variants, args, NULL, &err));
    assert_contains(err.message, "read from 'c' at test.ir:1, where nothing had been written");
    assert_false(dev_write(&d->queue, args[0].value.u + 6, &(float){1}, 4, &err));
    d->ops->release(d, args[0].value.u);
    assert_false(variants_run(variants, args, NULL, &err));
    assert_contains(err.message, "freed or unmapped");
    variants_free(variants);
}

static void a_lenient_run_stops_only_at_faults(void **state)
{
    Error race = {""};
    dev_interp.reference->set_lenient(kernel_device("interp"), true, &race);
    assert_ok(
        run("var x: i32; array t: i32[1]; parallel for i in 0 .. 3 { a[0] = a[0] + x + t[0] + 1 }",
            NULL));
    assert_int_equal(results[0], 3);
    assert_non_null(strstr(race.message, "data race: this reads a[0]"));
    assert_false(run("a[8] = 0", NULL));
    dev_interp.reference->set_lenient(kernel_device("interp"), false, NULL);
}

static void print_follows_printf(void **state)
{
    FILE *capture = tmpfile();
    assert_non_null(capture);
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    dup2(fileno(capture), STDOUT_FILENO);
    bool ok = run(
        "print \"%d %u %lld|%-4s|%.1s|%*.*f %c %hhx %Lg 100%%\\n\", -1:i32, -1:i32, 1 << 40, s, s,"
        " 6:i32, 2:i32, 3.14159, 65:i32, 511:i32, 0.5:long_double",
        "table s: u8 = \"ab\\000\"");
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    char line[100] = "";
    assert_true(pread(fileno(capture), line, sizeof line - 1, 0) > 0);
    fclose(capture);
    assert_ok(ok);
    assert_string_equal(line, "-1 4294967295 1099511627776|ab  |a|  3.14 A ff 0.5 100%\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(programs_give_their_known_results),
        UNIT(mistakes_are_named_with_their_lines),
        UNIT(only_copied_bytes_of_a_buffer_are_initialised),
        UNIT(a_lenient_run_stops_only_at_faults),
        UNIT(print_follows_printf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
