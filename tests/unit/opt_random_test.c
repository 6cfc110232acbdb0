/* Seeded random loop nests, sizes, overlapping pointers and schedules against the interpreter.
 * OPT_RANDOM_CASES asks for more of them, and OPT_RANDOM_SEED for where they start. */
#include "base/settings.h"
#include "base/text.h"
#include "opt/schedule/schedule.h"
#include "opt/schedule/step.h"
#include "optimised.h"

enum { SPAN = 80 }; /* every size is below this, and every subscript within 4 * SPAN^2 */

typedef struct Maker {
    uint64_t seed;
    Text text;
    Strings counters, values, loops;
    const char *type;
    int depth;
    bool is_marked; /* the loops are declared parallel, so they must be */
} Maker;

static int below(Maker *m, int bound)
{
    return (int)(unit_random(&m->seed) % (uint64_t)bound);
}

static const char *pick(Maker *m, Strings from)
{
    return from.at[below(m, from.count)];
}

#define ONE_OF(m, ...) pick(m, STEP_NAMES(__VA_ARGS__))

static const char *subscript(Maker *m)
{
    const char *row = pick(m, m->counters), *column = pick(m, m->counters);
    switch (below(m, 8)) {
    case 0: return column;
    case 1: return arena_printf(arena, "%s * n + %s + %d", row, column, below(m, 4));
    case 2: return arena_printf(arena, "%s * m + max(%s - 1, 0)", row, column);
    case 3: return arena_printf(arena, "%s + %s", row, column);
    case 4: return arena_printf(arena, "i32(u8(gather[%s]))", column);
    default: return arena_printf(arena, "%s * %s + %s", row, ONE_OF(m, "n", "m"), column);
    }
}

static const char *value(Maker *m, int depth);

static const char *condition(Maker *m)
{
    const char *counter = pick(m, m->counters);
    if (below(m, 2)) return arena_printf(arena, "%s < %s", value(m, 0), value(m, 0));
    return arena_printf(arena, "%s %s %s", counter, ONE_OF(m, "<", ">", "==", "!="),
                        ONE_OF(m, "0", "3", "n - 1", "m / 2"));
}

static const char *value(Maker *m, int depth)
{
    int kind = below(m, depth ? 8 : 4);
    if (kind == 0 && m->values.count) return pick(m, m->values);
    if (kind == 1 && below(m, 3) == 0)
        return arena_printf(arena, "%s(%s)", m->type, pick(m, m->counters));
    if (kind < 4) {
        const char *array = ONE_OF(m, "a", "b");
        return arena_printf(arena, "%s[%s]", array, subscript(m));
    }
    const char *left = value(m, depth - 1), *right = below(m, 6) ? value(m, depth - 1) : left;
    if (kind == 4) return arena_printf(arena, "select(%s, %s, %s)", condition(m), left, right);
    if (kind == 5) return arena_printf(arena, "min(%s, %s)", left, right);
    return arena_printf(arena, "(%s %s %s)", left, ONE_OF(m, "+", "-", "*"), right);
}

static void open_loop(Maker *m, const char *role, const char *name, const char *bounds,
                      const char *clause)
{
    text_line(&m->text, "%sfor %s in %s%s {", role, name, bounds, clause);
    LIST_PUSH(arena, m->counters, name);
    LIST_PUSH(arena, m->loops, name);
    m->text.depth++;
}

static void close_block(Maker *m)
{
    m->text.depth--;
    text_line(&m->text, "}");
}

/* Floats stay exact in any order only while they are small, so their sums are kept in order. */
static void add_fold(Maker *m, const char *target)
{
    const char *row = m->counters.at[0], *column = m->counters.at[m->counters.count - 1];
    const char *k = arena_printf(arena, "k%d", m->loops.count),
               *sum = arena_printf(arena, "s%d", m->loops.count);
    bool in_place = below(m, 4) == 0, has_exit = below(m, 8) == 0;
    text_line(&m->text, "var %s: %s = %s", sum, m->type, below(m, 2) ? "0" : value(m, 0));
    text_line(&m->text, "block done {");
    const char *triangle = arena_printf(arena, "0 .. %s + 1", column);
    open_loop(m, "", k,
              ONE_OF(m, "0 .. n", "0 .. m", "0 .. m", "1 .. n", "0 .. 3:i32", "0 .. i", "i .. n",
                     "0 .. i32(u8(gather[i]) % 9)", triangle, "0 .. n - i", "max(i - 9, 0) .. i"),
              "");
    const char *term =
        below(m, 2) ? value(m, 1)
                    : arena_printf(arena, "a[%s * n + %s] * b[%s * m + %s]", row, k, k, column);
    if (has_exit) text_line(&m->text, "if %s { exit done }", condition(m));
    const char *guard = below(m, 6) ? "true" : condition(m), *into = in_place ? target : sum;
    text_line(&m->text, "if %s { %s = %s + %s }", guard, into, into, term);
    close_block(m);
    text_line(&m->text, "}");
    m->counters.count--;
    LIST_PUSH(arena, m->values, sum);
}

static const char *make_kernel(Maker *m)
{
    m->type = ONE_OF(m, "f32", "f32", "f64", "u32", "u8", "i16", "u64");
    m->is_marked = below(m, 2);
    m->depth = 1 + below(m, 3);
    bool reduces = below(m, 4) == 0;
    const char *role = m->is_marked ? "parallel " : "",
               *clause = reduces && m->is_marked ? " reduce(add total)" : "";
    text_line(&m->text,
              "kernel k(n: i32, m: i32, a: ptr<%s>, b: ptr<%s>, gather: ptr<u8>, out: ptr<%s>, "
              "count: ptr<u32>) {",
              m->type, m->type, m->type);
    text_line(&m->text, "var total: u32 = 1");
    open_loop(m, role, "i", ONE_OF(m, "0 .. n", "0 .. n", "1 .. n - 1"), clause);
    if (m->depth > 1)
        open_loop(m, role, "j", ONE_OF(m, "0 .. m", "0 .. m", "2 .. m", "0 .. min(i, m)", "i .. m"),
                  clause);
    if (m->depth > 2) open_loop(m, role, "c", "0 .. 3:i32", clause);
    const char *place = m->depth == 1   ? ONE_OF(m, "i", "2 * i + 1")
                        : m->depth == 2 ? ONE_OF(m, "i * m + j", "i * m + j", "j * n + i")
                                        : ONE_OF(m, "(i * m + j) * 3 + c", "(c * n + i) * m + j");
    const char *target =
        arena_printf(arena, "out[%s]", m->is_marked || below(m, 2) ? place : subscript(m));
    if (below(m, 3) == 0) {
        text_line(&m->text, "let x = %s", value(m, 1));
        LIST_PUSH(arena, m->values, "x");
    }
    for (int folds = below(m, 5) / 2; folds > 0; folds--) add_fold(m, target);
    const char *result = m->values.count ? m->values.at[m->values.count - 1] : value(m, 0);
    const char *guard = below(m, 4) ? "true" : condition(m);
    text_line(&m->text, "if %s { %s = %s + %s }", guard, target, result, value(m, 1));
    if (reduces) text_line(&m->text, "total = total + u32(gather[%s])", subscript(m));
    if (below(m, 10) == 0) text_line(&m->text, "atomic old = count[1 + gather[i] %% 8] -> old + 2");
    for (int i = 0; i < m->depth; i++) close_block(m);
    text_line(&m->text, "count[0] = total\n}");
    return text_string(&m->text);
}

static KernelArg *make_args(Maker *m, int n, int columns)
{
    IrScalar element = IR_BOOL;
    while (strcmp(ir_scalars[element].name, m->type) != 0) element++;
    int64_t count = INT64_C(4) * SPAN * SPAN;
    KernelArg args[] = {arg_integer(n),
                        arg_integer(columns),
                        arg_random(element, count + 8),
                        arg_random(element, count),
                        arg_random(IR_U8, count),
                        arg_random(element, count),
                        arg_zeroes(IR_U32, 9)};
    if (below(m, 3) == 0) args[3] = arg_alias(2, below(m, 3));
    if (!m->is_marked && below(m, 2)) args[5] = arg_alias(2, below(m, 3));
    return arena_copy(arena, args, sizeof args);
}

static Strings pick_loops(Maker *m, int count)
{
    Strings loops = {0};
    while (loops.count < count) LIST_PUSH(arena, loops, pick(m, m->loops));
    return loops;
}

static Step make_step(Maker *m)
{
    static const StepVerb verbs[] = {STEP_SPLIT,   STEP_SPLIT,          STEP_REORDER,
                                     STEP_REORDER, STEP_BIND,           STEP_STAGE,
                                     STEP_STAGE,   STEP_PRIVATISE_SUMS, STEP_PRIVATISE_COUNTERS,
                                     STEP_PAD,     STEP_STREAM};
    static const int64_t sizes[] = {2, 3, 4, 8};
    static const IrRole roles[] = {IR_GROUP, IR_ITEM, IR_VECTORISED, IR_UNROLLED};
    static const StepSharing sharings[] = {STEP_PRIVATE, STEP_PRIVATE, STEP_LOCAL, STEP_PREFETCHED};

    /* Printing ignores the fields that the verb does not use. */
    Step step = {verbs[below(m, COUNT_OF(verbs))]};
    step.loop = pick(m, m->loops);
    step.loops = pick_loops(m, 1);
    switch (step.verb) {
    case STEP_SPLIT:
        LIST_PUSH(arena, step.sizes, sizes[below(m, COUNT_OF(sizes))]);
        LIST_PUSH(arena, m->loops, arena_printf(arena, "%s.0", step.loop));
        LIST_PUSH(arena, m->loops, arena_printf(arena, "%s.1", step.loop));
        break;
    case STEP_REORDER: step.loops = pick_loops(m, 2 + below(m, 2)); break;
    case STEP_BIND: step.role = roles[below(m, COUNT_OF(roles))]; break;
    case STEP_STAGE:
        step.access = ONE_OF(m, "a", "b", "out", "a:2");
        step.sharing = sharings[below(m, COUNT_OF(sharings))];
        step.loops = pick_loops(m, 1 + below(m, 2));
        step.gap = below(m, 3);
        step.gap_after = step.gap ? pick(m, step.loops) : NULL;
        break;
    case STEP_PRIVATISE_COUNTERS: step.access = "count"; break;
    case STEP_PAD: step.padding = below(m, 4); break;
    case STEP_STREAM: step.access = "out"; break;
    default: break;
    }
    return step;
}

/* Keeps whichever random steps are accepted. A step may be refused, but may not break the IR. */
static const char *make_schedule(Maker *m, const IrModule *module, const Device *device,
                                 const KernelArg *args)
{
    const char *schedule = SCHEDULE_HEADER "\nnest 1\n";
    for (int tries = 0; tries < 26; tries++) {
        Step step = make_step(m);
        Text line = {arena};
        step_print(&line, &step);
        const char *longer = arena_printf(arena, "%s%s\n", schedule, text_string(&line));
        if (optimised_for(&device->limits, module, args, longer).code)
            schedule = longer;
        else if (!strstr(err.message, "of the schedule"))
            fail_msg("%s\n%s\n%s", text_string(&m->text), longer, err.message);
    }
    return schedule;
}

/* Some recipes only take on long loops, which are slow to interpret. */
static int size(Maker *m)
{
    return below(m, 4) ? below(m, SPAN / 2) : SPAN - 1 - below(m, SPAN / 5);
}

/* The second launch has other sizes, so it gets the general variant. */
static void check_case(uint64_t seed, const char *device_name, bool is_scheduled)
{
    Maker m = {seed, {.arena = arena}};
    Device *device = kernel_device(device_name);
    assert_ok(device);
    const char *text = make_kernel(&m);
    IrModule *module = kernel_parse(text);
    KernelArg *args = make_args(&m, size(&m), size(&m));
    const char *schedule = is_scheduled ? make_schedule(&m, module, device, args) : NULL;
    Variants *variants = variants_new(&unit_runtime, module, device,
                                      (VariantOptions){.rewrite = true, .schedule = schedule});
    bool ok = kernel_launch_agrees(device, variants, module, args, 0);
    if (ok && !is_scheduled) {
        args = make_args(&m, size(&m), size(&m));
        ok = kernel_launch_agrees(device, variants, module, args, 0);
    }
    variants_free(variants);
    if (!ok)
        fail_msg("seed %d on %s, n = %d, m = %d:\n%s\n%s\n%s", (int)seed, device_name,
                 (int)args[0].integer, (int)args[1].integer, err.message, text,
                 schedule ? schedule : "");
}

static void check_cases(const char *device, bool is_scheduled, int cost)
{
    int64_t cases = 120, first = 1;
    assert_ok(setting_integer("OPT_RANDOM_CASES", 1, INT32_MAX, &cases, &err));
    assert_ok(setting_integer("OPT_RANDOM_SEED", 1, INT32_MAX, &first, &err));
    for (int64_t seed = first; seed < first + ceil_div(cases, cost); seed++) {
        check_case((uint64_t)seed, device, is_scheduled);
        unit_stop(NULL);
        unit_start(NULL);
    }
}

static void recipes_for_threads(void **state)
{
    check_cases("threads-model", false, 1);
}

static void recipes_for_lockstep(void **state)
{
    check_cases("lockstep-model", false, 1);
}

static void schedules_for_threads(void **state)
{
    check_cases("threads-model", true, 2);
}

static void schedules_for_lockstep(void **state)
{
    check_cases("lockstep-model", true, 2);
}

static void recipes_on_the_cpu(void **state)
{
    check_cases("cpu", false, 6);
}

static void recipes_on_a_gpu(void **state)
{
    if (!kernel_device("cuda")) {
        print_message("skipped: %s\n", error_cause(&err));
        skip();
    }
    check_cases("cuda", false, 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        UNIT(recipes_for_threads),    UNIT(recipes_for_lockstep), UNIT(schedules_for_threads),
        UNIT(schedules_for_lockstep), UNIT(recipes_on_the_cpu),   UNIT(recipes_on_a_gpu),
    };
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
