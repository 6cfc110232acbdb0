/* The text form of steps. One table gives the syntax to the printer, the parser and the check. */
#include "opt/schedule/step.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WORDS = 64, MAX_CLAUSES = 5 };

#define BLANKS " \t\r"
#define WORD_ENDS BLANKS "\n#"

/* The part of a Step that a clause holds. LOOPS and SIZES run to the end of the line. */
typedef enum Operand {
    NO_OPERAND,
    LOOP,
    LOOPS,
    SIZES,
    ACCESS,
    ROLE,
    PADDING,
    SHARING,
    GAP
} Operand;

typedef struct Clause {
    Operand operand;
    const char *keyword; /* that comes before the operand, or NULL */
    bool is_optional;
    const char *expectation; /* replaces the keyword in the message that says it is missing */
} Clause;

static const struct {
    const char *verb;
    Clause clauses[MAX_CLAUSES + 1]; /* ended by NO_OPERAND */
} syntax[STEP_VERB_COUNT] = {
    [STEP_SPLIT] = {"split", {{LOOP}, {SIZES}}},
    [STEP_REORDER] = {"reorder", {{LOOPS}}},
    [STEP_BIND] = {"bind", {{ROLE}, {LOOPS}}},
    [STEP_STAGE] = {"stage",
                    {{ACCESS},
                     {LOOP, "around"},
                     {SHARING, "local", .is_optional = true},
                     {GAP, "gap", .is_optional = true},
                     {LOOPS, "over", .is_optional = true}}},
    [STEP_PRIVATISE_SUMS] = {"privatise",
                             {{LOOP, "around", .expectation = "an array or 'around'"},
                              {LOOPS, "over"}}},
    [STEP_PRIVATISE_COUNTERS] = {"privatise", {{ACCESS}, {LOOP, "in"}}},
    [STEP_PAD] = {"pad", {{LOOP}, {PADDING}}},
    [STEP_STREAM] = {"stream", {{ACCESS}}},
};

static const char *const role_words[IR_ROLE_COUNT] = {
    [IR_SEQUENTIAL] = "sequential", [IR_PARALLEL] = "parallel",
    [IR_GROUP] = "group",           [IR_ITEM] = "item",
    [IR_VECTORISED] = "vector",     [IR_UNROLLED] = "unrolled"};

static bool is_omitted(const Clause *clause, const Step *step)
{
    if (!clause->is_optional) return false;
    if (clause->operand == SHARING) return step->sharing == STEP_PRIVATE;
    return clause->operand == GAP ? !step->gap_after : step->loops.count == 0;
}

/* ---- printing ---- */

static void print_operand(Text *out, Operand operand, const Step *step)
{
    switch (operand) {
    case NO_OPERAND: break;
    case LOOP: text_printf(out, " %s", step->loop); break;
    case LOOPS:
        LIST_FOR (loop, step->loops) text_printf(out, " %s", *loop);
        break;
    case SIZES:
        LIST_FOR (size, step->sizes) text_printf(out, " %" PRId64, *size);
        break;
    case ACCESS: text_printf(out, " %s", step->access); break;
    case ROLE: text_printf(out, " %s", role_words[step->role]); break;
    case PADDING: text_printf(out, " %" PRId64, step->padding); break;
    case SHARING:
        if (step->sharing == STEP_PREFETCHED) text_printf(out, " prefetch");
        break;
    case GAP: text_printf(out, " %" PRId64 " after %s", step->gap, step->gap_after); break;
    }
}

void step_print(Text *out, const Step *step)
{
    text_printf(out, "%s", syntax[step->verb].verb);
    for (const Clause *clause = syntax[step->verb].clauses; clause->operand; clause++) {
        if (is_omitted(clause, step)) continue;
        if (clause->keyword) text_printf(out, " %s", clause->keyword);
        print_operand(out, clause->operand, step);
    }
}

/* ---- checking ---- */

/* `found` is NULL at the end of the step. */
static bool expected(Error *err, const char *what, const char *found)
{
    if (!found) return error_set(err, "expected %s at the end of the step", what);
    return error_set(err, "expected %s, not '%s'", what, found);
}

static bool is_among(const char *name, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0) return true;
    return false;
}

/* Rewrites name some loops after a variable, whose name need not be a single word. No step may
 * refer to such a loop, because its text could not be replayed. */
static bool check_loop(Arena *arena, const char *name, Strings known_loops, Error *err)
{
    if (name && !strpbrk(name, WORD_ENDS) && is_among(name, known_loops.at, known_loops.count))
        return true;
    Text choices = {.arena = arena};
    text_printf(&choices, "one of the loops");
    LIST_FOR (known, known_loops) text_printf(&choices, " %s", *known);
    return expected(err, text_string(&choices), name);
}

static bool check_loops(Arena *arena, Strings names, Strings known_loops, Error *err)
{
    if (!names.count) return check_loop(arena, NULL, known_loops, err);
    for (int i = 0; i < names.count; i++) {
        if (!check_loop(arena, names.at[i], known_loops, err)) return false;
        if (is_among(names.at[i], names.at, i))
            return error_set(err, "'%s' is listed twice", names.at[i]);
    }
    return true;
}

static bool check_size(Arena *arena, int64_t size, Error *err)
{
    return size >= 0 || expected(err, "a size", arena_printf(arena, "%" PRId64, size));
}

static bool check_operand(Arena *arena, Operand operand, const Step *step, Strings known_loops,
                          Error *err)
{
    switch (operand) {
    case LOOP: return check_loop(arena, step->loop, known_loops, err);
    case LOOPS: return check_loops(arena, step->loops, known_loops, err);
    case SIZES:
        LIST_FOR (size, step->sizes)
            if (!check_size(arena, *size, err)) return false;
        return step->sizes.count || expected(err, "a size", NULL);
    case ACCESS: return step->access || expected(err, "an array", NULL);
    case PADDING: return check_size(arena, step->padding, err);
    case GAP:
        return check_size(arena, step->gap, err) &&
               check_loop(arena, step->gap_after, known_loops, err);
    default: return true;
    }
}

bool step_check(Arena *arena, const Step *step, Strings known_loops, Error *err)
{
    for (const Clause *clause = syntax[step->verb].clauses; clause->operand; clause++)
        if (!is_omitted(clause, step) &&
            !check_operand(arena, clause->operand, step, known_loops, err))
            return false;
    return true;
}

/* ---- parsing ---- */

typedef struct Parser {
    Arena *arena;
    Strings words, known_loops;
    int next; /* the index of the first word that has not been taken */
    Error *err;
} Parser;

Strings step_words(Arena *arena, const char *line)
{
    Strings words = {0};
    for (;;) {
        line += strspn(line, BLANKS);
        size_t length = strcspn(line, WORD_ENDS);
        if (!length) return words;
        LIST_PUSH(arena, words, arena_strndup(arena, line, length));
        line += length;
    }
}

/* NULL at the end of the step. */
static const char *peek(const Parser *p)
{
    return p->next < p->words.count ? p->words.at[p->next] : NULL;
}

static const char *take(Parser *p)
{
    const char *word = peek(p);
    p->next += word != NULL;
    return word;
}

static bool accept(Parser *p, const char *word)
{
    return peek(p) && strcmp(peek(p), word) == 0 && take(p);
}

static bool expect(Parser *p, const char *keyword)
{
    return accept(p, keyword) || expected(p->err, arena_printf(p->arena, "'%s'", keyword), peek(p));
}

static bool take_size(Parser *p, int64_t *size)
{
    const char *word = take(p);
    char *end = NULL;
    if (word) *size = strtoll(word, &end, 10);
    return (end && !*end && *size >= 0) || expected(p->err, "a size", word);
}

static bool take_role(Parser *p, IrRole *role)
{
    for (*role = 0; *role < IR_ROLE_COUNT; ++*role)
        if (accept(p, role_words[*role])) return true;
    return expected(p->err, "group, item, vector, unrolled or sequential", peek(p));
}

/* An operand that is missing stays empty, and check_operand reports it. */
static bool take_operand(Parser *p, Operand operand, Step *step)
{
    switch (operand) {
    case NO_OPERAND: break;
    case LOOP: step->loop = take(p); break;
    case LOOPS:
        while (peek(p)) LIST_PUSH(p->arena, step->loops, take(p));
        break;
    case SIZES:
        for (int64_t size = 0; peek(p);) {
            if (!take_size(p, &size)) return false;
            LIST_PUSH(p->arena, step->sizes, size);
        }
        break;
    case ACCESS: step->access = take(p); break;
    case ROLE: return take_role(p, &step->role);
    case PADDING: return take_size(p, &step->padding);
    case SHARING: step->sharing = accept(p, "prefetch") ? STEP_PREFETCHED : STEP_LOCAL; break;
    case GAP:
        if (!take_size(p, &step->gap) || !expect(p, "after")) return false;
        step->gap_after = take(p);
        break;
    }
    return true;
}

static bool take_clause(Parser *p, const Clause *clause, Step *step)
{
    /* A word that is left over must begin the last clause, and the message then says so. */
    bool may_omit = clause->is_optional && (clause[1].operand || !peek(p));
    if (clause->keyword && !accept(p, clause->keyword)) {
        if (may_omit) return true;
        if (clause->expectation) return expected(p->err, clause->expectation, peek(p));
        return expect(p, clause->keyword);
    }
    return take_operand(p, clause->operand, step) &&
           check_operand(p->arena, clause->operand, step, p->known_loops, p->err);
}

static bool take_clauses(Parser *p, Step *step)
{
    for (const Clause *clause = syntax[step->verb].clauses; clause->operand; clause++)
        if (!take_clause(p, clause, step)) return false;
    return !peek(p) || expected(p->err, "the end of the step", peek(p));
}

/* Two forms share the word `privatise`. If neither fits, the error is that of the form that got
 * further, or else of the first. */
bool step_parse(Arena *arena, Strings words, Strings known_loops, Step *step, Error *err)
{
    if (words.count > MAX_WORDS) return error_set(err, "a step has at most %d words", MAX_WORDS);
    int furthest = 0;
    for (StepVerb verb = 0; verb < STEP_VERB_COUNT; verb++) {
        Error mismatch;
        Parser p = {arena, words, known_loops, .err = &mismatch};
        if (!accept(&p, syntax[verb].verb)) continue;
        *step = (Step){verb};
        if (take_clauses(&p, step)) return true;
        if (p.next > furthest) furthest = p.next, *err = mismatch;
    }
    if (furthest) return false;
    return expected(err, "split, reorder, bind, stage, privatise, pad or stream",
                    words.count ? words.at[0] : NULL);
}
