/* Steps and their text form: each is the inverse of the other, and malformed text is explained. */
#include "opt/schedule/step.h"
#include "unit.h"

/* Loops and arrays may have the names of keywords, or look like sizes. */
static const char *names[] = {"i",   "j.1",   "k.0'",     "around", "in", "over",     "local",
                              "gap", "after", "prefetch", "group",  "4",  "privatise"};
static const Strings known_loops = {names, COUNT_OF(names)};

static int below(uint64_t *seed, int bound)
{
    return (int)(unit_random(seed) % (uint64_t)bound);
}

static const char *any_name(uint64_t *seed)
{
    return names[below(seed, COUNT_OF(names))];
}

static int64_t any_size(uint64_t *seed)
{
    int shift = 1 + below(seed, 63);
    return (int64_t)(unit_random(seed) >> shift);
}

static Strings distinct_names(uint64_t *seed, int fewest)
{
    Strings chosen = {0};
    int first = below(seed, COUNT_OF(names)), count = fewest + below(seed, 5);
    for (int i = 0; i < count; i++) LIST_PUSH(arena, chosen, names[(first + i) % COUNT_OF(names)]);
    return chosen;
}

static Step any_step(uint64_t *seed, StepVerb verb)
{
    Step s = {verb};
    if (verb != STEP_REORDER && verb != STEP_BIND && verb != STEP_STREAM) s.loop = any_name(seed);
    if (verb == STEP_REORDER || verb == STEP_BIND || verb == STEP_PRIVATISE_SUMS)
        s.loops = distinct_names(seed, 1);
    if (verb == STEP_STAGE || verb == STEP_PRIVATISE_COUNTERS || verb == STEP_STREAM)
        s.access = below(seed, 4) ? any_name(seed) : "B:2";
    if (verb == STEP_SPLIT)
        for (int count = 1 + below(seed, 4); count > 0; count--)
            LIST_PUSH(arena, s.sizes, any_size(seed));
    if (verb == STEP_BIND) s.role = (IrRole)below(seed, IR_ROLE_COUNT);
    if (verb == STEP_PAD) s.padding = any_size(seed);
    if (verb == STEP_STAGE) {
        s.loops = distinct_names(seed, 0);
        s.sharing = (StepSharing)below(seed, STEP_PREFETCHED + 1);
        if (below(seed, 2)) s.gap = any_size(seed), s.gap_after = any_name(seed);
    }
    return s;
}

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_step(const Step *a, const Step *b)
{
    bool same = a->verb == b->verb && same_name(a->loop, b->loop) &&
                same_name(a->access, b->access) && a->role == b->role && a->padding == b->padding &&
                a->sharing == b->sharing && a->gap == b->gap &&
                same_name(a->gap_after, b->gap_after) && a->loops.count == b->loops.count &&
                a->sizes.count == b->sizes.count;
    for (int i = 0; same && i < a->loops.count; i++)
        same = same_name(a->loops.at[i], b->loops.at[i]);
    for (int i = 0; same && i < a->sizes.count; i++) same = a->sizes.at[i] == b->sizes.at[i];
    return same;
}

static const char *text_of(const Step *step)
{
    Text text = {arena};
    step_print(&text, step);
    return text_string(&text);
}

static bool parse(const char *line, Step *step)
{
    return step_parse(arena, step_words(arena, line), known_loops, step, &err);
}

static void a_printed_step_parses_to_itself(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        Step step = any_step(&seed, (StepVerb)(i % STEP_VERB_COUNT)), parsed;
        const char *text = text_of(&step);
        if (!step_check(arena, &step, known_loops, &err) || !parse(text, &parsed))
            fail_msg("%s: %s", text, err.message);
        if (!same_step(&step, &parsed)) fail_msg("'%s' was read as another step", text);
    }
}

/* One word of a good step is replaced or dropped. The parser must not skip any of what is left. */
static void accepted_text_prints_as_itself(void **state)
{
    uint64_t seed = 2;
    int accepted = 0, refused = 0;
    for (int i = 0; i < 20000; i++) {
        Step step = any_step(&seed, (StepVerb)(i % STEP_VERB_COUNT));
        Strings words = step_words(arena, text_of(&step));
        const char **changed = &words.at[below(&seed, words.count)];
        *changed = below(&seed, 4) ? any_name(&seed) : NULL;
        Text line = {arena};
        LIST_FOR (word, words)
            if (*word) text_printf(&line, "%s%s", line.length ? " " : "", *word);
        bool is_accepted = parse(text_string(&line), &step);
        if (is_accepted) assert_string_equal(text_of(&step), text_string(&line));
        ++*(is_accepted ? &accepted : &refused);
    }
    assert_true(accepted > 2000 && refused > 2000);
}

static void the_text_is_that_of_stored_schedules(void **state)
{
    const struct {
        Step step;
        const char *text;
    } forms[] = {
        {{STEP_SPLIT, "i", .sizes = STEP_SIZES(2, 16)}, "split i 2 16"},
        {{STEP_REORDER, .loops = STEP_NAMES("j.1", "i")}, "reorder j.1 i"},
        {{STEP_BIND, .role = IR_VECTORISED, .loops = STEP_NAMES("i")}, "bind vector i"},
        {{STEP_STAGE, "i", .access = "A"}, "stage A around i"},
        {{STEP_STAGE, "i", STEP_NAMES("i", "j.1"), .access = "A:2", .sharing = STEP_PREFETCHED,
          .gap = 4, .gap_after = "j.1"},
         "stage A:2 around i local prefetch gap 4 after j.1 over i j.1"},
        {{STEP_PRIVATISE_SUMS, "i", STEP_NAMES("j.1")}, "privatise around i over j.1"},
        {{STEP_PRIVATISE_COUNTERS, "i", .access = "A"}, "privatise A in i"},
        {{STEP_PAD, "i", .padding = 3}, "pad i 3"},
        {{STEP_STREAM, .access = "A"}, "stream A"},
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        Step parsed;
        assert_string_equal(text_of(&forms[i].step), forms[i].text);
        assert_ok(
            parse(arena_printf(arena, "\t %s # a comment\r\npad i 1", forms[i].text), &parsed));
        assert_true(same_step(&parsed, &forms[i].step));
    }
}

static void malformed_text_is_explained(void **state)
{
    static const char *const cases[][2] = {
        {"tile i 4", "expected split, reorder, bind, stage, privatise, pad or stream, not 'tile'"},
        {"split", "expected one of the loops i j at the end of the step"},
        {"split x", "expected one of the loops i j, not 'x'"},
        {"split i", "expected a size at the end of the step"},
        {"split i 4 -1", "expected a size, not '-1'"},
        {"reorder i j i", "'i' is listed twice"},
        {"bind warp i", "expected group, item, vector, unrolled or sequential, not 'warp'"},
        {"stage", "expected an array at the end of the step"},
        {"stage A i", "expected 'around', not 'i'"},
        {"stage A around i prefetch", "expected 'over', not 'prefetch'"},
        {"stage A around i gap 1 j", "expected 'after', not 'j'"},
        {"privatise", "expected an array or 'around' at the end of the step"},
        {"privatise around i j", "expected 'over', not 'j'"},
        {"privatise A i", "expected 'in', not 'i'"},
        {"pad i 1 2", "expected the end of the step, not '2'"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Step step;
        assert_false(
            step_parse(arena, step_words(arena, cases[i][0]), STEP_NAMES("i", "j"), &step, &err));
        assert_string_equal(error_cause(&err), cases[i][1]);
    }
}

static void a_step_that_could_not_be_replayed_is_refused(void **state)
{
    Strings loops = STEP_NAMES("i", "two words");
    const Step steps[] = {{STEP_SPLIT, "i"},
                          {STEP_SPLIT, "two words", .sizes = STEP_SIZES(4)},
                          {STEP_REORDER},
                          {STEP_REORDER, .loops = STEP_NAMES("i", "i")},
                          {STEP_STAGE, "i", .access = "A", .gap_after = "j"},
                          {STEP_PAD, "i", .padding = -1},
                          {STEP_STREAM}};
    for (int i = 0; i < COUNT_OF(steps); i++)
        assert_false(step_check(arena, &steps[i], loops, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_printed_step_parses_to_itself), UNIT(accepted_text_prints_as_itself),
        UNIT(the_text_is_that_of_stored_schedules), UNIT(malformed_text_is_explained),
        UNIT(a_step_that_could_not_be_replayed_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
