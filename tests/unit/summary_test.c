/* What the summary says of each pointer parameter: r, w, and o for "depends on order". */
#include "ir/heap.h"
#include "ir/text.h"
#include "opt/analysis/summary.h"
#include "pointer_kernels.h"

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
    assert_string_equal(accesses("print \"%s\", b", ""), ",r,,");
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

/* The program's own atomics count even if they work on a block of the heap. */
static void the_allocator_makes_nothing_depend_on_order(void **state)
{
    for (int is_own = 0; is_own <= 1; is_own++) {
        const char *text = arena_printf(arena,
                                        "troika-ir 1\nkernel k(out: ptr<i32>, " HEAP_MEMORY
                                        ": ptr<i32>, " HEAP_STATE ": ptr<i32>) {\n"
                                        "atomic old = %s[] -> old + 1\nif old < 9 { out[] = 1 } }",
                                        is_own ? HEAP_MEMORY : HEAP_STATE);
        IrModule *module = ir_parse(arena, "test", text, &err);
        assert_ok(module);
        KernelSummary found = summarise_kernel(arena, module);
        assert_true(found.allocates);
        assert_int_equal(found.params[0].depends_on_order, is_own);
    }
}

static void tells_exact_math_from_approximate(void **state)
{
    assert_false(summary("a[]:f32 = sqrt(b[]:f32)", "").approximates);
    assert_true(summary("a[]:f32 = exp(b[]:f32)", "").approximates);
}

/* Fails if the summary misses an access. Returns whether all that it claims has been seen. */
static bool is_exact(const PointerKernel *k, void *context)
{
    const KernelSummary *claimed = context;
    bool exact = true;
    for (int param = -1; param <= TARGET_C; param++) { /* -1 stands for `elsewhere` */
        Access seen = {0}, claim = param < 0 ? claimed->elsewhere : claimed->params[param];
        LIST_FOR (site, k->sites) {
            bool reaches =
                site->hidden || (param >= 0 && (site->direct | site->returned) >> param & 1);
            seen.reads |= reaches && site->reads;
            seen.writes |= reaches && site->writes;
        }
        if ((seen.reads && !claim.reads) || (seen.writes && !claim.writes))
            fail_msg("an access through parameter %d is missed in:\n%s", param, k->text);
        exact &= seen.reads == claim.reads && seen.writes == claim.writes;
    }
    return exact;
}

static void finds_the_accesses_that_the_interpreter_makes(void **state)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        PointerKernel *k = pointer_kernel_open(seed, true);
        KernelSummary claimed = summarise_kernel(arena, k->module);
        pointer_kernel_run_until(k, is_exact, &claimed);
        pointer_kernel_close(k);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(follows_pointers),
                                       UNIT(a_loaded_pointer_may_lead_anywhere),
                                       UNIT(finds_what_depends_on_order),
                                       UNIT(finds_the_accesses_that_the_interpreter_makes),
                                       UNIT(the_allocator_makes_nothing_depend_on_order),
                                       UNIT(tells_exact_math_from_approximate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
