/* Which PTX is mended for NVIDIA's assembler. tests/compilers has programs that run such code on a
 * GPU. */
#include "troika/translated/ptx_clamps.h"
#include "unit.h"

static const char *kernel(const char *body)
{
    return arena_printf(arena,
                        ".visible .entry k()\n{\n\t.reg .b16 \t%%rs<4>;\n\t.reg .b32 \t%%r<12>;\n%s"
                        "\tret;\n\n}\n",
                        body);
}

/* The text after mending, or NULL. */
static const char *mended(const char *functions)
{
    char *text;
    assert_true(ptx_part_clamps(
        arena_printf(arena, "//\n.version 8.0\n.target sm_90\n.address_size 64\n%s", functions),
        &text));
    const char *copy = text ? arena_strdup(arena, text) : NULL;
    free(text);
    return copy;
}

static void parts_every_spelling(void **state)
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
        assert_non_null(strstr(text, "64\n.visible .const .align 4 .b32 troika_zero;\n"));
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
    assert_true(ptx_part_clamps("\177ELF", &text));
    assert_null(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(parts_every_spelling), UNIT(leaves_other_code_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
