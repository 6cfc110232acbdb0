/* The points-to analysis against the interpreter, on random kernels: it must find every place that
 * a pointer leads to in some run, and no other. */
#include "ir/origins.h"
#include "ir/text.h"
#include "ir/tree.h"
#include "pointer_kernels.h"

enum { KERNELS = 300, UNKNOWN = 1 << TARGET_COUNT };

/* A bit for each Target, and UNKNOWN. */
static unsigned targets_of(IrOrigins origins)
{
    unsigned targets = (origins.null ? 1U << TARGET_NULL : 0) |
                       (origins.constant ? 1U << TARGET_CONSTANT : 0) |
                       (origins.unknown ? UNKNOWN : 0);
    LIST_FOR (root, origins.roots) {
        Target target = 0;
        while (target < TARGET_NULL && strcmp(target_texts[target], (*root)->name) != 0) target++;
        if (target == TARGET_NULL) fail_msg("'%s' is no root", (*root)->name);
        assert_false(targets & 1U << target);
        targets |= 1U << target;
    }
    return targets;
}

typedef struct Question {
    IrPointsTo *analysis;
    bool follows_calls;
} Question;

/* Fails if the analysis misses anything. Returns whether all that it claims has been seen. */
static bool is_exact(const PointerKernel *k, void *context)
{
    const Question *q = context;
    bool exact = true;
    LIST_FOR (site, k->sites) {
        if (!q->follows_calls && !site->is_in_kernel) continue;
        unsigned seen = site->direct | (site->hidden ? UNKNOWN : 0);
        if (site->returned) seen |= q->follows_calls ? site->returned : UNKNOWN;
        IrOrigins origins = ir_origins_of(q->analysis, ir_kid(site->let, 0));
        unsigned claimed = targets_of(origins);
        assert_int_equal(targets_of(ir_origins_of_var(q->analysis, site->let->var)), claimed);
        if (seen & ~claimed)
            fail_msg("%s leads to %#x, not only to %#x, in:\n%s", site->let->var->name, seen,
                     claimed, k->text);
        bool is_one_root = __builtin_popcount(claimed) == 1 && claimed < 1U << TARGET_NULL;
        assert_int_equal(ir_only_root(origins) != NULL, is_one_root);
        exact &= seen == claimed;
    }
    return exact;
}

static void is_exact_within_a_function(void **state)
{
    for (uint64_t seed = 0; seed < KERNELS; seed++) {
        PointerKernel *k = pointer_kernel_open(seed, false);
        Question q = {ir_points_to_in(arena, k->module, k->module->funcs.at[0]), false};
        pointer_kernel_run_until(k, is_exact, &q);
        pointer_kernel_close(k);
    }
}

static unsigned escaping_in(IrPointsTo *analysis, const IrNode *tree)
{
    const IrNode *pointer = ir_escaping_pointer(tree);
    unsigned targets = pointer ? targets_of(ir_origins_of(analysis, pointer)) : 0;
    LIST_FOR (kid, tree->kids) targets |= escaping_in(analysis, *kid);
    return targets;
}

static void is_exact_across_calls_and_finds_what_escapes(void **state)
{
    for (uint64_t seed = KERNELS; seed < 2 * (uint64_t)KERNELS; seed++) {
        PointerKernel *k = pointer_kernel_open(seed, false);
        Question q = {ir_points_to_across_calls(arena, k->module), true};
        pointer_kernel_run_until(k, is_exact, &q);
        unsigned escaped = 0;
        for (int i = 0; i < k->module->funcs.count - 1; i++)
            escaped |= escaping_in(q.analysis, k->module->funcs.at[i]->body);
        LIST_FOR (site, k->sites)
            if (site->hidden & ~escaped)
                fail_msg("%s leads to %#x, but only %#x escapes, in:\n%s", site->let->var->name,
                         site->hidden, escaped, k->text);
        pointer_kernel_close(k);
    }
}

static IrModule *kernel_of(const char *body)
{
    const char *text =
        arena_printf(arena, IR_TEXT_HEADER "kernel k(a: ptr, b: ptr, n: i64) {\n%s\n}\n", body);
    IrModule *module = ir_parse(arena, "test", text, &err);
    assert_ok(module);
    return module;
}

static void using_or_testing_a_pointer_is_no_escape(void **state)
{
    IrModule *module = kernel_of("if bool(a) && a != b { a[n]:i64 = ptr.global(b)[]:i64 }");
    const IrFunc *kernel = module->funcs.at[0];
    assert_int_equal(escaping_in(ir_points_to_in(arena, module, kernel), kernel->body), 0);
}

static void numbers_and_newer_variables_are_unknown(void **state)
{
    IrModule *module = kernel_of("var unset: ptr");
    const IrFunc *kernel = module->funcs.at[0];
    IrPointsTo *analysis = ir_points_to_in(arena, module, kernel);
    IrBuilder b = {module};
    IrVar *newer = ir_var_new(&b, "newer", IR_VAR_FIXED, ir_type(IR_PTR));
    assert_int_equal(targets_of(ir_origins_of_var(analysis, newer)), UNKNOWN);
    assert_int_equal(targets_of(ir_origins_of_var(analysis, kernel->params.at[2])), UNKNOWN);
    assert_int_equal(targets_of(ir_origins_of(analysis, ir_i64(&b, 0))), UNKNOWN);
    assert_int_equal(targets_of(ir_origins_of_var(analysis, ir_kid(kernel->body, 0)->var)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(is_exact_within_a_function),
                                       UNIT(is_exact_across_calls_and_finds_what_escapes),
                                       UNIT(using_or_testing_a_pointer_is_no_escape),
                                       UNIT(numbers_and_newer_variables_are_unknown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
