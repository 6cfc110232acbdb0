/* Proposes candidates by hill climbing and by a genetic search.
 *
 * Climbing changes one knob of the best candidate. It first tries changes that have helped before,
 * and values near the current one. Sizes often gain only in combination, so the best few candidates
 * are also crossed and mutated. */
#include "runtime/tune/population.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BEST_COUNT = 4,
    CROSS_EVERY = 4, /* one candidate in so many is a cross, while there is still climbing to do */
    ATTEMPTS = 200,  /* tries at finding a random candidate that is new */
    PATIENCE = 80,   /* the search ends after so many random candidates without a gain */
};

/* Ratios of a candidate's time to its parent's. */
static const double gain_ratio = 0.98, not_worth_repeating = 1.3, hopeless = 3,
                    penalty_per_option = 0.03;

/* The ratio of times that setting one knob to a value gave, when that change was last tried
 * alone. */
typedef struct KnobEffect {
    Knob change;
    double ratio;
} KnobEffect;

struct Population {
    Arena *arena;
    unsigned short random[3];
    LIST(Candidate *) all; /* the fastest first */
    LIST(KnobEffect) effects;
    int patience;
};

Population *population_new(Arena *arena, uint64_t seed)
{
    Population *p = NEW(arena, Population);
    *p = (Population){arena, {seed, seed >> 16, seed >> 32}, .patience = PATIENCE};
    return p;
}

static int random_below(Population *p, int end)
{
    return (int)(nrand48(p->random) % end);
}

static Knobs copied(Population *p, Knobs knobs)
{
    Knobs copy = {0};
    LIST_FOR (knob, knobs) {
        Knob own = {knob->nest, arena_strdup(p->arena, knob->name), knob->value};
        LIST_FOR (option, knob->options) LIST_PUSH(p->arena, own.options, *option);
        LIST_PUSH(p->arena, copy, own);
    }
    return copy;
}

static Knobs with_knob(Arena *arena, Knobs knobs, Knob change)
{
    Knobs changed = {0};
    LIST_PUSH(arena, changed, change);
    LIST_FOR (knob, knobs)
        if (!knobs_find(changed, knob)) LIST_PUSH(arena, changed, *knob);
    return changed;
}

static bool has_all(Knobs knobs, Knobs wanted)
{
    LIST_FOR (knob, wanted) {
        const Knob *found = knobs_find(knobs, knob);
        if (!found || found->value != knob->value) return false;
    }
    return true;
}

/* Whether these values would give a new candidate. Asking for values that the recipes took anyway
 * for an earlier candidate gives that candidate again. */
static bool is_new(const Population *p, Knobs wanted)
{
    LIST_FOR (each, p->all) {
        const Candidate *c = *each;
        if (has_all(wanted, c->wanted) && (has_all(c->wanted, wanted) || has_all(c->taken, wanted)))
            return false;
    }
    return true;
}

static KnobEffect *effect_of(const Population *p, Knob change)
{
    LIST_FOR (effect, p->effects)
        if (has_all((Knobs){&effect->change, 1}, (Knobs){&change, 1})) return effect;
    return NULL;
}

/* The ratio of times to expect from setting the knob to `value`. If that has not been tried, the
 * guess gets worse with each option that lies between the current value and the new one. */
static double expected_ratio(const Population *p, const Knob *knob, int64_t value)
{
    const KnobEffect *effect = effect_of(p, (Knob){knob->nest, knob->name, value});
    if (effect) return effect->ratio;
    double ratio = 1 - penalty_per_option;
    LIST_FOR (option, knob->options)
        if ((*option > knob->value && *option < value) ||
            (*option < knob->value && *option > value))
            ratio += penalty_per_option;
    return ratio;
}

Candidate *population_add(Population *p, Knobs wanted)
{
    Candidate *c = NEW(p->arena, Candidate);
    *c = (Candidate){copied(p, wanted), .seconds = INFINITY};
    LIST_PUSH(p->arena, p->all, c);
    return c;
}

static Candidate *climb(Population *p, Arena *scratch)
{
    const Candidate *best = p->all.at[0];
    Knob chosen = {0};
    double least = not_worth_repeating;
    LIST_FOR (knob, best->taken) {
        LIST_FOR (option, knob->options) {
            Knob change = {knob->nest, knob->name, *option};
            double ratio =
                expected_ratio(p, knob, *option) + erand48(p->random) * penalty_per_option;
            if (ratio >= least || !is_new(p, with_knob(scratch, best->wanted, change))) continue;
            least = ratio;
            chosen = change;
        }
    }
    if (!chosen.name) return NULL;
    Candidate *c = population_add(p, with_knob(scratch, best->wanted, chosen));
    c->parent = best;
    c->change = chosen;
    return c;
}

static const Candidate *one_of_the_best(Population *p)
{
    int count = 1;
    while (count < BEST_COUNT && count < p->all.count && isfinite(p->all.at[count]->seconds))
        count++;
    return p->all.at[random_below(p, count)];
}

/* Changes one random knob. It takes the more promising of two random options, so that mutations
 * favour values that are near or have done well. */
static Knobs mutated(Population *p, Arena *scratch, Knobs wanted, Knobs taken)
{
    const Knob *knob = &taken.at[random_below(p, taken.count)];
    if (!knob->options.count) return wanted;
    int64_t value = knob->options.at[random_below(p, knob->options.count)];
    int64_t other = knob->options.at[random_below(p, knob->options.count)];
    if (expected_ratio(p, knob, other) < expected_ratio(p, knob, value)) value = other;
    double ratio = expected_ratio(p, knob, value);
    if (ratio > hopeless && isfinite(ratio)) return wanted;
    return with_knob(scratch, wanted, (Knob){knob->nest, knob->name, value});
}

static Candidate *cross(Population *p, Arena *scratch)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const Candidate *mother = one_of_the_best(p), *father = one_of_the_best(p);
        if (!mother->taken.count) continue;
        Knobs wanted = mother->wanted;
        LIST_FOR (knob, father->wanted)
            if (knobs_find(mother->taken, knob) && random_below(p, 2))
                wanted = with_knob(scratch, wanted, *knob);
        for (int n = random_below(p, 4); n > 0; n--)
            wanted = mutated(p, scratch, wanted, mother->taken);
        if (is_new(p, wanted)) return population_add(p, wanted);
    }
    return NULL;
}

Candidate *population_propose(Population *p)
{
    Arena *scratch = arena_new();
    bool crosses_now = p->effects.count && p->all.count % CROSS_EVERY == 0;
    Candidate *c = crosses_now ? cross(p, scratch) : NULL;
    if (!c) c = climb(p, scratch);
    if (!c && p->patience-- > 0) c = cross(p, scratch);
    arena_free(scratch);
    return c;
}

static int fastest_first(const void *left, const void *right)
{
    double a = (*(Candidate *const *)left)->seconds, b = (*(Candidate *const *)right)->seconds;
    return (a > b) - (a < b);
}

void population_record(Population *p, Candidate *candidate, Knobs taken, double seconds)
{
    if (seconds < gain_ratio * p->all.at[0]->seconds) p->patience = PATIENCE;
    if (!candidate->taken.count) candidate->taken = copied(p, taken);
    candidate->seconds = seconds;
    qsort((void *)p->all.at, (size_t)p->all.count, sizeof(Candidate *), fastest_first);
    if (!candidate->parent) return;
    if (!effect_of(p, candidate->change)) LIST_PUSH(p->arena, p->effects, {candidate->change});
    effect_of(p, candidate->change)->ratio = seconds / candidate->parent->seconds;
}
