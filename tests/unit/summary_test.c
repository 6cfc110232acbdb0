/* What the survey says of each pointer parameter: r, w, and o for "depends on order". */
#include "ir/text.h"
#include "opt/analysis/summary.h"
#include "unit.h"

static KernelSummary summary(const char *body, const char *others)
{
    const char *text = arena_printf(
        arena, "troika-ir 1\nkernel k(a: ptr<i32>, b: ptr<i32>, c: ptr<i32>) {\n%s\n}\n%s\n", body,
        others);
    IrModule *module = ir_parse(arena, "test", text, &err);
    assert_ok(module);
    return summarise_kernel(arena, module);
}

static const char *accesses(const char *body, const char *others)
{
    const Access *params = summary(body, others).params;
    const char *text = "";
    for (const Access *p = params; p < params + 3; p++)
        text = arena_printf(arena, "%s%s%s%s,", text, p->reads ? "r" : "", p->writes ? "w" : "",
                            p->depends_on_order ? "o" : "");
    return text;
}

static void follows_pointers(void **state)
{
    assert_string_equal(accesses("a[b[0]] = 1", ""), "w,r,,");
    assert_string_equal(accesses("var p: ptr<i32> = a\nfor i in 0 .. 2 { p[i] = 0; p = b }", ""),
                        "w,w,,");
    assert_string_equal(accesses("call put(&c[1])", "func put(p: ptr<i32>) { p[] = 1 }"), ",,w,");
}

static void a_loaded_pointer_may_lead_anywhere(void **state)
{
    assert_string_equal(accesses("let p: ptr<i32> = a[]:ptr\np[] = 1", ""), "rw,w,w,");
    assert_string_equal(accesses("let p: ptr<i32> = ptr(u64(a) + 4)\np[] = 1", ""), "w,w,w,");
}

static void finds_what_depends_on_order(void **state)
{
    assert_string_equal(accesses("atomic old = a[] -> old + 2", ""), "rw,,,");
    assert_string_equal(accesses("atomic old = a[] -> old + 1\nb[old] = 1\nc[] = 1", ""),
                        "rw,wo,w,");
    assert_string_equal(accesses("atomic old = a[] -> old + 1\nif old == 0 { b[] = 1 }", ""),
                        "rw,wo,,");
    assert_string_equal(accesses("atomic x = a[] -> x + 1\natomic y = a[] -> y * 2", ""), "rwo,,,");
    assert_string_equal(accesses("atomic old = a[] -> 1 - old", ""), "rwo,,,");
}

static void tells_exact_math_from_approximate(void **state)
{
    assert_false(summary("a[]:f32 = sqrt(b[]:f32)", "").approximates);
    assert_true(summary("a[]:f32 = exp(b[]:f32)", "").approximates);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(follows_pointers), UNIT(a_loaded_pointer_may_lead_anywhere),
        UNIT(finds_what_depends_on_order), UNIT(tells_exact_math_from_approximate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
