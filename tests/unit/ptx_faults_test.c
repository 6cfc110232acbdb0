/* Which PTX is mended or compiled again. tests/compilers has programs that run such code on a GPU.
 */
#include "troika/translated/ptx_faults.h"
#include "unit.h"

static const char *kernel(const char *body)
{
    return arena_printf(arena,
                        ".visible .entry k()\n{\n\t.reg .b16 \t%%rs<4>;\n\t.reg .b32 \t%%r<12>;\n"
                        "\t.reg .b64 \t%%rd<9>;\n%s\tret;\n\n}\n",
                        body);
}

static const char *module(const char *functions)
{
    return arena_printf(arena, "//\n.version 8.0\n.target sm_90\n.address_size 64\n%s", functions);
}

/* The text after mending, or NULL. */
static const char *mended(const char *functions)
{
    char *text;
    assert_true(ptx_mend(module(functions), true, &text));
    const char *copy = text ? arena_strdup(arena, text) : NULL;
    free(text);
    return copy;
}

static void parts_every_spelling_of_a_clamp(void **state)
{
    static const struct {
        const char *body, *expected;
    } clamps[] = {
        {"\tmin.s32 \t%r2, %r1, 255;\n\tmax.s32 \t%r3, %r2, 0;\n", "%r2, %r2, zero; }\n\tmax.s32"},
        {"\tmax.s32 \t%r11, %r1, %r4;\n\tmax.s32 \t%r3, 0, %r11;\n", "xor.b32 %r11, %r11, zero"},
        {"\tmin.s16 \t%rs2, %rs1, 9;\n\tmax.s16 \t%rs3, %rs2, 0;\n", "xor.b16 %rs2, %rs2, zero"},
        {"\tselp.b32 \t%r2, %r1, 9, %p1;\n\tsetp.lt.s32 \t%p2, %r2, 1;\n", "zero; }\n\tsetp.lt"},
        {"\tmov.u32 \t%r5, 0;\n$L:\n\tmax.s32 \t%r5, %r5, %r6;\n\tmin.s32 \t%r2, %r1, %r4;\n"
         "\t@%p1 mov.u32 \t%r6, %r2;\n",
         "zero; }\n\tmax.s32 \t%r5"},
    };
    for (int i = 0; i < COUNT_OF(clamps); i++) {
        const char *text = mended(kernel(clamps[i].body));
        assert_non_null(text);
        assert_non_null(strstr(text, clamps[i].expected));
        assert_non_null(strstr(text, "64\n.visible .const .align 8 .b64 troika_zero;\n"));
    }
}

static void leaves_other_code_alone(void **state)
{
    assert_null(mended(kernel("\tmax.s32 \t%r2, %r1, 0;\n\tmin.s32 \t%r3, %r2, 255;\n")));
    assert_null(mended(kernel("\tmin.s32 \t%r2, %r1, 255;\n\tmax.s32 \t%r3, %r2, 3;\n")));
    assert_null(mended(kernel("\tmin.s64 \t%rd2, %rd1, 255;\n\tmax.s64 \t%rd3, %rd2, 0;\n")));
    assert_null(mended(arena_printf(arena, "%s%s", kernel("\tmin.s32 \t%r2, %r1, 255;\n"),
                                    kernel("\tmax.s32 \t%r3, %r2, 0;\n"))));
    char *text;
    assert_true(ptx_mend("\177ELF", true, &text));
    assert_null(text);
}

static const char *loop(const char *type, const char *first, const char *step, const char *end)
{
    const char *counter = type[1] == '6' ? "%rd1" : "%r1", *bits = type + 1;
    return kernel(arena_printf(arena,
                               "\tmov.u%s \t%s, %s;\n$L1:\n\tadd.s%s \t%s, %s, %s;\n"
                               "\tsetp.lt.%s \t%%p1, %s, %s;\n\t@%%p1 bra \t$L1;\n",
                               bits, counter, first, bits, counter, counter, step, type, counter,
                               end));
}

static void hides_the_counters_of_vast_loops(void **state)
{
    assert_contains(mended(loop("u32", "0", "3", "-2")), "xor.b32 %r1, %r1, zero; }\n\tsetp");
    assert_non_null(mended(loop("s32", "0", "4", "2147483647")));
    assert_non_null(mended(loop("s32", "-2147483640", "1000", "0")));
    assert_contains(mended(loop("u64", "1", "2459565876494606882", "7")), "xor.b64 %rd1");
    assert_null(mended(loop("u32", "0", "3", "1000000")));
    assert_null(mended(loop("s32", "-9", "-1", "-2")));
    assert_null(mended(loop("s64", "0", "1", "2147483647")));
    assert_null(mended(loop("u32", "%r2", "3", "-2")));
}

static bool may_miscount(const char *use, const char *test, bool leaves_midway)
{
    const char *form = leaves_midway ? "\tbra.uni \t$L1;\n$L2:\n$L1:\n" : "$L1:\n";
    const char *exit =
        leaves_midway ? "\t@%p1 bra \t$L3;\n\tbra.uni \t$L2;\n$L3:\n" : "\t@%p1 bra \t$L1;\n";
    return ptx_may_miscount(module(kernel(
        arena_printf(arena, "\tmov.u64 \t%%rd1, 20;\n%s%s\tadd.s64 \t%%rd1, %%rd1, -2;\n%s%s", form,
                     use, test, exit))));
}

static void suspects_a_cut_counter_of_a_loop_that_is_left_midway(void **state)
{
    const char *cut = "\tcvt.u32.u64 \t%r1, %rd1;\n", *test = "\tsetp.eq.s64 \t%p1, %rd1, 0;\n";
    const char *address = "\tadd.s64 \t%rd3, %rd2, %rd1;\n";
    assert_true(may_miscount(cut, test, true));
    assert_true(may_miscount("\tst.global.u32 \t[%rd2], %rd1;\n", test, true));
    assert_true(
        may_miscount(address, "\tcvt.u32.u64 \t%r2, %rd1;\n\tsetp.eq.s32 \t%p1, %r2, 0;\n", true));
    assert_false(may_miscount(cut, test, false));
    assert_false(may_miscount("", test, true));
    assert_false(may_miscount(address, test, true));
    assert_false(may_miscount(cut, "\tsetp.eq.s64 \t%p1, %rd1, %rd4;\n", true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(parts_every_spelling_of_a_clamp),
                                       UNIT(leaves_other_code_alone),
                                       UNIT(hides_the_counters_of_vast_loops),
                                       UNIT(suspects_a_cut_counter_of_a_loop_that_is_left_midway)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
