/* Matches and scores context selectors, by OpenMP 5.2, section 7.3.
 *
 * One build serves every device, so a device is of kind `nohost`, and claims nothing more: not
 * `gpu` or `cpu`, and no architecture, instruction set or vendor. */
#include "front/openmp/expand/expander.h"

#include <string.h>

/* The state of one selector's test. */
typedef struct Test {
    Expander *x;
    const char *at;
    const Context *context;
    bool ignores_constructs;
    int matched, unmatched; /* of the properties that are known when the program is built */
    bool needs_any, needs_none;
    bool depends_on_place;
    Choice *choice;
} Test;

Context selector_context(const Expander *x, const char *at, bool is_device)
{
    Context context = {is_device};
    if (is_device) LIST_PUSH(x->arena, context.constructs, "target");
    LIST_FOR (pragma, x->pragmas) {
        if (pragma->line.begin >= at) break;
        if (pragma->end <= at || pragma->leaves & LEAVES_DATA) continue;
        if (pragma->leaves & LEAF_TARGET) context.constructs.count = 0;
        LIST_FOR (term, pragma->terms)
            if (span_is_among(term->name, "target teams distribute parallel for simd"))
                LIST_PUSH(x->arena, context.constructs, span_string(x->arena, term->name));
    }
    return context;
}

static void note(Test *t, bool matches)
{
    t->matched += matches;
    t->unmatched += !matches;
}

static void add_condition(Test *t, const char *condition)
{
    const char *earlier = t->choice->condition;
    t->choice->condition = arena_printf(t->x->arena, "%s%s(%s)", earlier ? earlier : "",
                                        earlier ? "&&" : "", condition);
}

/* The selector's constructs must occur in the context in their order. Inner ones score higher. */
static void test_constructs(Test *t, Terms traits)
{
    int position = t->context->constructs.count;
    for (int i = traits.count - 1; i >= 0; i--) {
        const Term *trait = &traits.at[i];
        t->depends_on_place |= !span_is(trait->name, "target");
        if (t->ignores_constructs) continue;
        do position--;
        while (position >= 0 && !span_is(trait->name, t->context->constructs.at[position]));

        /* A variant for `simd` with properties takes vectors, so it cannot replace a plain call. */
        note(t, position >= 0 && !trait->argument.begin);
        if (position >= 0) t->choice->score += 1L << (position < 32 ? position : 32);
    }
}

static bool host_has(const Expander *x, Span trait, Span property)
{
#if defined __x86_64__
    static const char architecture[] = "x86_64 x86-64 x86", instructions[] = "sse sse2";
#elif defined __aarch64__
    static const char architecture[] = "aarch64", instructions[] = "neon";
#else
    static const char architecture[] = "", instructions[] = "";
#endif
    const FrontInput *in = &x->result->input;
    if (span_is(trait, "kind")) return span_is_among(property, "host cpu any");
    if (span_is(trait, "arch")) return span_is_among(property, architecture);
    if (span_is(trait, "vendor")) return span_is(property, in->host_is_clang ? "llvm" : "gnu");
    return span_is_among(property, instructions) ||
           front_has_flag(in, arena_printf(x->arena, "-m%s", span_string(x->arena, property)));
}

static bool side_has(const Expander *x, bool is_device, Span trait, Span property)
{
    if (*property.begin == '"') property = span_inside(property);
    if (!is_device) return host_has(x, trait, property);
    return span_is(trait, "kind") ? span_is_among(property, "nohost any")
                                  : span_is(trait, "vendor") && span_is(property, "unknown");
}

/* Returns what follows a trait's `score(n):`, and adds that to the score. */
static Span after_score(Test *t, Span argument)
{
    Terms terms = terms_of(t->x->arena, argument);
    if (terms.count < 2 || !span_is(terms.at[0].name, "score") || !span_is(terms.at[1].name, ":"))
        return argument;
    long score = 0;
    if (!span_number(terms.at[0].argument, &score))
        expand_fail(t->x, t->at, "a selector's score must be a plain number; write its value");
    t->choice->score += score;
    return (Span){terms.at[1].name.end, argument.end};
}

static void score_device_trait(Test *t, Span trait)
{
    int rank = t->context->constructs.count + span_is(trait, "arch") + 2 * span_is(trait, "isa");
    t->choice->score += 1L << (rank < 40 ? rank : 40);
}

/* Which device a number means is known only when the program runs. */
static void test_target_device(Test *t, Terms traits)
{
    Expander *x = t->x;
    bool matches[2] = {true, true};
    const char *number = "troika_omp_get_default_device()";
    LIST_FOR (trait, traits) {
        if (span_is(trait->name, "device_num")) {
            number = span_string(x->arena, trait->argument);
            continue;
        }
        Terms properties = terms_of(x->arena, trait->argument);
        LIST_FOR (property, properties)
            for (int side = 0; side < 2; side++)
                matches[side] &= side_has(x, side, trait->name, property->name);
        score_device_trait(t, trait->name);
    }
    note(t, matches[false] || matches[true]);
    if (matches[false] == matches[true]) return;
    expand_declare(x, "int", "troika_omp_get_default_device", "void");
    expand_declare(x, "int", "troika_omp_get_num_devices", "void");
    add_condition(t,
                  arena_printf(x->arena, "(unsigned)(%s)%s(unsigned)troika_omp_get_num_devices()",
                               number, matches[true] ? "<" : ">="));
}

static bool is_required(const Expander *x, const Term *clause)
{
    LIST_FOR (pragma, x->pragmas)
        LIST_FOR (term, pragma->terms)
            if (pragma->leaves & LEAF_REQUIRES &&
                span_is(term->whole, span_string(x->arena, clause->whole)))
                return true;
    return false;
}

static void test_trait(Test *t, Span set, const Term *trait)
{
    Expander *x = t->x;
    bool is_implementation = span_is(set, "implementation");
    if (is_implementation && !span_is_among(trait->name, "vendor extension requires")) {
        note(t, is_required(x, trait));
        return;
    }
    Span argument = after_score(t, trait->argument);
    long value;
    if (span_is(trait->name, "condition")) {
        if (span_number(argument, &value))
            note(t, value);
        else
            add_condition(t, span_string(x->arena, argument));
        return;
    }
    if (!is_implementation) score_device_trait(t, trait->name);
    Terms properties = terms_of(x->arena, argument);
    LIST_FOR (property, properties) {
        t->needs_any |= span_is(property->name, "match_any");
        t->needs_none |= span_is(property->name, "match_none");
        if (span_is(trait->name, "requires"))
            note(t, is_required(x, property));
        else if (!span_is(trait->name, "extension"))
            note(t, side_has(x, t->context->is_device, trait->name, property->name));
        else if (!span_is_among(property->name, "match_all match_any match_none allow_templates "
                                                "disable_implicit_base"))
            note(t, false);
    }
}

static bool are_known(Test *t, Span set, Terms traits)
{
    static const struct {
        const char *set, *with_argument, *bare;
    } known[] = {
        {"construct", "simd", "target teams parallel for simd dispatch"},
        {"device", "kind arch isa", ""},
        {"target_device", "kind arch isa device_num", ""},
        {"implementation", "vendor extension requires atomic_default_mem_order",
         "unified_address unified_shared_memory reverse_offload dynamic_allocators"},
        {"user", "condition", ""},
    };
    int row = 0;
    while (row < COUNT_OF(known) && !span_is(set, known[row].set)) row++;
    LIST_FOR (trait, traits) {
        if (row < COUNT_OF(known) &&
            span_is_among(trait->name,
                          trait->argument.begin ? known[row].with_argument : known[row].bare))
            continue;
        expand_fail(t->x, t->at,
                    "`%s={%s}` is not a context selector that troika knows; check its spelling, or "
                    "see docs/openmp.md for the list",
                    span_string(t->x->arena, set), span_string(t->x->arena, trait->whole));
        return false;
    }
    return true;
}

static bool matches(Test *t)
{
    Arena *arena = t->x->arena;
    Spans sets = token_split(arena, span_of(t->choice->selector), ',');
    LIST_FOR (each, sets) {
        Span set = token_next(each->begin), open = token_next(token_next(set.end).end);
        if (!span_is(open, "{") || token_group(open.begin).end[-1] != '}') {
            expand_fail(t->x, t->at,
                        "`%s` is not a context selector; write one such as device={kind(nohost)}",
                        span_string(arena, *each));
            return false;
        }
        Terms traits = terms_of(arena, span_inside(token_group(open.begin)));
        if (!are_known(t, set, traits)) return false;
        t->choice->trait_count += traits.count;
        if (span_is(set, "construct"))
            test_constructs(t, traits);
        else if (span_is(set, "target_device"))
            test_target_device(t, traits);
        else
            LIST_FOR (trait, traits) test_trait(t, set, trait);
    }
    return t->needs_none ? !t->matched : t->needs_any ? t->matched : !t->unmatched;
}

/* A selector that is a strict subset of another never scores more, and has fewer traits. */
static bool is_better(const Choice *a, const Choice *b)
{
    return a->score != b->score ? a->score > b->score : a->trait_count > b->trait_count;
}

Choices selector_choose(Expander *x, const char *at, Choices all, Context context)
{
    Choices chosen = {0};
    LIST_FOR (each, all) {
        Choice choice = *each;
        if (choice.selector && !matches(&(Test){x, at, &context, .choice = &choice})) continue;
        LIST_PUSH(x->arena, chosen, choice);
        for (Choice *slot = &chosen.at[chosen.count - 1];
             slot > chosen.at && is_better(&choice, slot - 1); slot--) {
            slot[0] = slot[-1];
            slot[-1] = choice;
        }
    }
    for (int i = 0; i < chosen.count; i++)
        if (!chosen.at[i].condition) chosen.count = i + 1;
    return chosen;
}

bool selector_may_match(Expander *x, const char *at, const char *selector)
{
    for (int side = 0; side < 2; side++)
        if (matches(&(Test){x, at, &(Context){side}, true, .choice = &(Choice){selector}}))
            return true;
    return false;
}

bool selector_is_uniform(Expander *x, const char *at, const char *selector)
{
    Choice choice = {selector};
    Test test = {x, at, &(Context){0}, true, .choice = &choice};
    matches(&test);
    return !test.depends_on_place && !choice.condition;
}
