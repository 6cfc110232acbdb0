/* Layouts: which bytes hold what, and what they are called. */
#include "runtime/memory/layout.h"
#include "unit.h"

/* One letter for the first byte of each value, and dots for the rest. */
static const char *picture(const char *layout, int start, int size_bytes)
{
    char *bytes = memset(arena_alloc(arena, (size_t)size_bytes + 1), '.', (size_t)size_bytes);
    Runs runs = layout_runs(arena, layout_parse(arena, layout), start, size_bytes);
    LIST_FOR (run, runs) {
        RUN_FOR (at, run) {
            assert_in_range(at, 0, size_bytes - 1);
            assert_int_equal(bytes[at], '.');
            bytes[at] = *(run->scalar ? ir_scalars[run->scalar].name : "x");
        }
    }
    return bytes;
}

static const char *path(const char *layout, int offset)
{
    Text text = {.arena = arena};
    layout_describe(&text, layout_parse(arena, layout), offset);
    return text_string(&text);
}

static void finds_values_and_skips_padding(void **state)
{
    assert_string_equal(picture("f32", 0, 4), "f...");
    assert_string_equal(picture("[][2]i16", 0, 8), "i.i.i.i.");
    assert_string_equal(picture("[]{8 a@0:u8 b@4:f32}", 0, 16), "u...f...u...f...");
    assert_string_equal(picture("[]{5 a@0:[3]u8 b@3:x1}", 0, 10), "uuux.uuux.");
    assert_string_equal(picture("{4 n@0:i32 tail@4:[]u16}", 0, 10), "i...u.u.u.");
}

static void clips_to_a_window(void **state)
{
    assert_string_equal(picture("[]{8 a@0:u8 b@4:f32}", 12, 10), "f...u.....");
    assert_string_equal(picture("[]i16", -4, 6), "i.i.i.");
    assert_string_equal(picture("{12 a@0:i32 b@4:f32 c@8:u32}", 4, 4), "f...");
}

static void long_arrays_take_few_runs(void **state)
{
    const Layout *layout = layout_parse(arena, "[]{16 v@0:[3]f32 k@12:u8}");
    assert_int_equal(layout_runs(arena, layout, 0, 1LL << 34).count, 4);
}

static void treats_the_unknown_as_bytes(void **state)
{
    static const char *const texts[] = {NULL, "", "f33", "[4", "{8 a@0:i32", "[]{0}", "i32 "};
    for (int i = 0; i < COUNT_OF(texts); i++) assert_string_equal(picture(texts[i], 0, 3), "xxx");
}

static void names_values(void **state)
{
    assert_string_equal(path("f64", 0), "");
    assert_string_equal(path("[4][8]f32", 44), "[1][3]");
    assert_string_equal(path("[]i32", -4), "[-1]");
    assert_string_equal(path("[]{24 n@0:i32 z@8:[2]f64}", 64), "[2].z[1]");
    assert_string_equal(path("{8 u@0:x8}", 3), ".u (byte 3)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(finds_values_and_skips_padding),
                                       UNIT(clips_to_a_window), UNIT(long_arrays_take_few_runs),
                                       UNIT(treats_the_unknown_as_bytes), UNIT(names_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
