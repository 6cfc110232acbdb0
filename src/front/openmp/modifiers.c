/* Checks the modifiers and keywords inside clauses, so that an unsupported one is never silently
 * ignored. */
#include "front/openmp/directive.h"

#include <string.h>

/* Each string is a set of words, of which a clause may have at most one. */
static const struct {
    ClauseKind kind;
    const char *sets[5];
} vocabulary[] = {
    {CLAUSE_MAP, {"to from tofrom alloc release delete", "always", "close", "present", "iterator"}},
    {CLAUSE_TO, {"present", "iterator"}},
    {CLAUSE_FROM, {"present", "iterator"}},
    {CLAUSE_DEFAULTMAP,
     {"to from tofrom alloc firstprivate none default present", "scalar aggregate pointer all"}},
    {CLAUSE_DEVICE, {"device_num"}},
    {CLAUSE_DEVICE_TYPE, {"host nohost any"}},
    {CLAUSE_IF, {"target parallel simd task taskloop", "enter exit update", "data"}},
    {CLAUSE_LASTPRIVATE, {"conditional"}},
    {CLAUSE_LINEAR, {"val"}},
    {CLAUSE_DEFAULT, {"shared none"}},
    {CLAUSE_SCHEDULE, {"static dynamic guided auto runtime", "monotonic nonmonotonic", "simd"}},
    {CLAUSE_DIST_SCHEDULE, {"static"}},
    {CLAUSE_GRAINSIZE, {"strict"}},
    {CLAUSE_NUM_TASKS, {"strict"}},
    {CLAUSE_ORDER, {"concurrent", "reproducible unconstrained"}},
    {CLAUSE_BIND, {"teams parallel thread"}},
    {CLAUSE_FENCE, {"seq_cst acq_rel acquire release relaxed"}},
    {CLAUSE_USE, {"hrw"}},
    {CLAUSE_PRIVATE},
    {CLAUSE_FIRSTPRIVATE},
    {CLAUSE_COPYPRIVATE},
    {CLAUSE_LINK},
    {CLAUSE_IS_DEVICE_PTR},
    {CLAUSE_HAS_DEVICE_ADDR},
    {CLAUSE_USE_DEVICE_PTR},
    {CLAUSE_USE_DEVICE_ADDR},
};

static bool is_among(Arena *arena, const char *word, const char *set)
{
    for (Span each = token_next(set); *each.begin; each = token_next(each.end))
        if (span_is(token_next(word), span_string(arena, each))) return true;
    return false;
}

static const char *word_fault(Arena *arena, const Clause *clause, const char *const *sets)
{
    const char *chosen[COUNT_OF(vocabulary[0].sets)] = {0};
    LIST_FOR (word, clause->words) {
        const char *allowed = "";
        int set = 0;
        for (; set < COUNT_OF(chosen) && sets[set] && !is_among(arena, *word, sets[set]); set++)
            allowed = arena_printf(arena, "%s %s", allowed, sets[set]);
        bool is_known = set < COUNT_OF(chosen) && sets[set];
        if (!is_known || (strchr(*word, '(') && !span_is(token_next(*word), "iterator")))
            return arena_printf(arena, "'%s' is not supported in a `%s` clause; %s%s", *word,
                                clause->name, *allowed ? "use one of:" : "remove it", allowed);
        if (chosen[set])
            return arena_printf(arena, "this `%s` clause has both '%s' and '%s'; keep one",
                                clause->name, chosen[set], *word);
        chosen[set] = *word;
    }
    return NULL;
}

static const char *condition_fault(Arena *arena, const Directive *d, const Clause *clause)
{
    static const struct {
        const char *word;
        unsigned leaves;
    } names[] = {{"target", LEAVES_DEVICE},  {"data", LEAVES_DATA & ~LEAF_UPDATE},
                 {"enter", LEAF_ENTER},      {"exit", LEAF_EXIT},
                 {"update", LEAF_UPDATE},    {"parallel", LEAF_PARALLEL},
                 {"simd", LEAF_SIMD},        {"task", LEAF_TASK},
                 {"taskloop", LEAF_TASKLOOP}};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (clause_has_word(clause, names[i].word) && !(d->leaves & names[i].leaves))
            return arena_printf(arena,
                                "`%s` names no part of `%s`; name one, or move the clause to the "
                                "directive that it is meant for",
                                clause->text, d->name);
    return NULL;
}

/* Whether the later clause repeats one that may appear only once. */
static bool repeats(const Clause *earlier, const Clause *later)
{
    if (earlier->kind != later->kind || !later->value.kid || later->items.count)
        return earlier->kind == later->kind &&
               (later->kind == CLAUSE_SCHEDULE || later->kind == CLAUSE_BIND);
    if (later->kind != CLAUSE_IF) return !strcmp(earlier->name, later->name);
    return !earlier->words.count || !later->words.count ||
           !strcmp(earlier->words.at[0], later->words.at[0]);
}

static const char *clause_fault(Arena *arena, const Directive *d, const Clause *clause)
{
    for (const Clause *earlier = d->clauses.at; earlier < clause; earlier++)
        if (repeats(earlier, clause))
            return arena_printf(arena, "this directive has both `%s` and `%s`; keep one",
                                earlier->text, clause->text);
    if (clause->mapper && clause->kind != CLAUSE_MAP && clause->kind != CLAUSE_TO &&
        clause->kind != CLAUSE_FROM)
        return arena_printf(arena, "a `%s` clause takes no mapper; remove it", clause->name);
    const char *fault = clause->kind == CLAUSE_IF ? condition_fault(arena, d, clause) : NULL;
    for (int i = 0; !fault && i < COUNT_OF(vocabulary); i++)
        if (clause->kind == vocabulary[i].kind)
            fault = word_fault(arena, clause, vocabulary[i].sets);
    return fault;
}

const char *directive_fault(Arena *arena, const Directive *directive)
{
    const char *fault = directive->error;
    LIST_FOR (clause, directive->clauses)
        if (!fault) fault = clause_fault(arena, directive, clause);
    return fault;
}
