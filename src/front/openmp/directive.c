/* The grammar of directives and clauses, as tables. */
#include "front/openmp/directive.h"

#include "front/openmp/maps/iterators.h"

#include <string.h>

/* The words that make up a directive's name. `followers` are the leaves that may come next in a
 * combined directive. */
typedef struct Word {
    const char *spelling;
    unsigned leaf, followers;
    bool stands_alone;
} Word;

enum { SHARES_WORK = LEAF_FOR | LEAF_SECTIONS | LEAF_LOOP | LEAF_MASTER };

// clang-format off
static const Word words[] = {
    {"target enter data", LEAF_ENTER, 0, true},
    {"target exit data", LEAF_EXIT, 0, true},
    {"target update", LEAF_UPDATE, 0, true},
    {"target data", LEAF_DATA},
    {"target", LEAF_TARGET, LEAF_TEAMS | LEAF_PARALLEL | LEAF_SIMD | LEAF_LOOP},
    {"teams", LEAF_TEAMS, LEAF_DISTRIBUTE | LEAF_LOOP},
    {"distribute", LEAF_DISTRIBUTE, LEAF_PARALLEL | LEAF_SIMD},
    {"parallel", LEAF_PARALLEL, SHARES_WORK},
    {"for", LEAF_FOR, LEAF_SIMD},
    {"simd", LEAF_SIMD},
    {"loop", LEAF_LOOP},
    {"master", LEAF_MASTER, LEAF_TASKLOOP},
    {"masked", LEAF_MASTER, LEAF_TASKLOOP},
    {"taskloop", LEAF_TASKLOOP, LEAF_SIMD},
    {"sections", LEAF_SECTIONS},
    {"section", LEAF_SECTION, 0, true},
    {"scan", LEAF_SECTION, 0, true},
    {"single", LEAF_SINGLE},
    {"task", LEAF_TASK},
    {"taskgroup", LEAF_TASKGROUP},
    {"taskwait", LEAF_TASKWAIT, 0, true},
    {"taskyield", LEAF_TASKWAIT, 0, true},
    {"critical", LEAF_CRITICAL},
    {"ordered", LEAF_ORDERED},
    {"atomic", LEAF_ATOMIC},
    {"barrier", LEAF_BARRIER, 0, true},
    {"flush", LEAF_FLUSH, 0, true},
    {"declare target", LEAF_DECLARE_TARGET},
    {"begin declare target", LEAF_DECLARE_TARGET},
    {"end declare target", LEAF_END_DECLARE_TARGET},
    {"declare reduction", LEAF_DECLARE_REDUCTION},
    {"declare mapper", LEAF_DECLARE_MAPPER},
    {"requires", LEAF_REQUIRES},
    {"declare variant", LEAF_HOST_DECLARATION},
    {"begin declare variant", LEAF_HOST_DECLARATION},
    {"end declare variant", LEAF_HOST_DECLARATION},
    {"declare simd", LEAF_HOST_DECLARATION},
    {"threadprivate", LEAF_HOST_DECLARATION},
    {"allocate", LEAF_HOST_DECLARATION},
    {"nothing", LEAF_HOST_DECLARATION},
};

typedef enum Shape {
    BARE,          /* nowait */
    WORDS,         /* default(shared); may be bare too */
    VALUE,         /* num_teams(e) */
    WORDS_VALUE,   /* if(target: e), with or without the words */
    KIND_VALUE,    /* schedule(monotonic: static, e), with or without the value */
    NAMES,         /* shared(a, b), whose types are not needed */
    ITEMS,         /* map(always, to: a[0:n], b), with or without the words */
    LINEAR,        /* linear(a, b: e), linear(val(a): e) or linear(a: val, step(e)) */
    WORDS_NAMES,   /* allocate(align(8): a), which is all that expand/ leaves of that clause */
    TEXT
} Shape;

typedef struct ClauseRow {
    const char *name;
    ClauseKind kind;
    Shape shape;
    unsigned leaves;
} ClauseRow;

enum {
    TASKS = LEAF_TASK | LEAF_TASKLOOP,
    FORKS = LEAF_TEAMS | LEAF_PARALLEL,
    PRIVATISES = LEAF_TARGET | FORKS | LEAVES_LOOP | LEAF_SECTIONS | LEAF_SINGLE | LEAF_TASK,
    ASYNCHRONOUS = LEAF_TARGET | LEAF_ENTER | LEAF_EXIT | LEAF_UPDATE,
    HARDWARE = LEAF_TARGET | LEAF_PARALLEL
};

static const ClauseRow clause_rows[] = {
    {"map", CLAUSE_MAP, ITEMS, LEAF_TARGET | LEAF_DATA | LEAF_ENTER | LEAF_EXIT | LEAF_DECLARE_MAPPER},
    {"to", CLAUSE_TO, ITEMS, LEAF_UPDATE | LEAF_DECLARE_TARGET},
    {"enter", CLAUSE_TO, ITEMS, LEAF_DECLARE_TARGET},
    {"from", CLAUSE_FROM, ITEMS, LEAF_UPDATE},
    {"link", CLAUSE_LINK, ITEMS, LEAF_DECLARE_TARGET},
    {"device_type", CLAUSE_DEVICE_TYPE, WORDS, LEAF_DECLARE_TARGET},
    {"indirect", CLAUSE_INDIRECT, WORDS, LEAF_DECLARE_TARGET},
    {"defaultmap", CLAUSE_DEFAULTMAP, WORDS, LEAF_TARGET},
    {"is_device_ptr", CLAUSE_IS_DEVICE_PTR, ITEMS, LEAF_TARGET},
    {"has_device_addr", CLAUSE_HAS_DEVICE_ADDR, ITEMS, LEAF_TARGET},
    {"use_device_ptr", CLAUSE_USE_DEVICE_PTR, ITEMS, LEAF_DATA},
    {"use_device_addr", CLAUSE_USE_DEVICE_ADDR, ITEMS, LEAF_DATA},
    {"device", CLAUSE_DEVICE, WORDS_VALUE, LEAVES_DEVICE},
    {"if", CLAUSE_IF, WORDS_VALUE, LEAVES_DEVICE | LEAF_PARALLEL | LEAF_SIMD | TASKS},
    {"nowait", CLAUSE_NOWAIT, BARE, ASYNCHRONOUS | LEAF_FOR | LEAF_SECTIONS | LEAF_SINGLE | LEAF_TASKWAIT},
    {"depend", CLAUSE_DEPEND, TEXT, ASYNCHRONOUS | LEAF_TASK | LEAF_TASKWAIT | LEAF_ORDERED},
    {"doacross", CLAUSE_DEPEND, TEXT, LEAF_ORDERED},
    {"private", CLAUSE_PRIVATE, ITEMS, PRIVATISES},
    {"firstprivate", CLAUSE_FIRSTPRIVATE, ITEMS, PRIVATISES & ~(LEAF_SIMD | LEAF_LOOP)},
    {"lastprivate", CLAUSE_LASTPRIVATE, ITEMS, LEAVES_LOOP | LEAF_SECTIONS},
    {"linear", CLAUSE_LINEAR, LINEAR, LEAF_FOR | LEAF_SIMD},
    {"shared", CLAUSE_SHARED, NAMES, FORKS | TASKS},
    {"default", CLAUSE_DEFAULT, WORDS, FORKS | TASKS},
    {"reduction", CLAUSE_REDUCTION, ITEMS, FORKS | (LEAVES_LOOP & ~LEAF_DISTRIBUTE) | LEAF_SECTIONS},
    {"in_reduction", CLAUSE_TASK_REDUCTION, ITEMS, LEAF_TARGET | TASKS},
    {"task_reduction", CLAUSE_TASK_REDUCTION, ITEMS, LEAF_TASKGROUP},
    {"copyprivate", CLAUSE_COPYPRIVATE, ITEMS, LEAF_SINGLE},
    {"num_teams", CLAUSE_NUM_TEAMS, WORDS_VALUE, LEAF_TEAMS},
    {"thread_limit", CLAUSE_THREAD_LIMIT, VALUE, LEAF_TARGET | LEAF_TEAMS},
    {"num_threads", CLAUSE_NUM_THREADS, VALUE, LEAF_PARALLEL},
    {"collapse", CLAUSE_COLLAPSE, VALUE, LEAVES_LOOP},
    {"schedule", CLAUSE_SCHEDULE, KIND_VALUE, LEAF_FOR},
    {"dist_schedule", CLAUSE_DIST_SCHEDULE, KIND_VALUE, LEAF_DISTRIBUTE},
    {"grainsize", CLAUSE_GRAINSIZE, WORDS_VALUE, LEAF_TASKLOOP},
    {"num_tasks", CLAUSE_NUM_TASKS, WORDS_VALUE, LEAF_TASKLOOP},
    {"order", CLAUSE_ORDER, WORDS, LEAVES_LOOP},
    {"ordered", CLAUSE_ORDERED, VALUE, LEAF_FOR},
    {"allocate", CLAUSE_ALLOCATE, WORDS_NAMES, PRIVATISES | LEAF_TASKGROUP},
    {"bind", CLAUSE_BIND, WORDS, LEAF_LOOP},
    {"filter", CLAUSE_FILTER, VALUE, LEAF_MASTER},
    {"read", CLAUSE_ATOMIC_FORM, BARE, LEAF_ATOMIC},
    {"write", CLAUSE_ATOMIC_FORM, BARE, LEAF_ATOMIC},
    {"update", CLAUSE_ATOMIC_FORM, BARE, LEAF_ATOMIC},
    {"capture", CLAUSE_ATOMIC_FORM, BARE, LEAF_ATOMIC},
    {"compare", CLAUSE_ATOMIC_FORM, BARE, LEAF_ATOMIC},
    {"seq_cst", CLAUSE_FENCE, BARE, LEAF_ATOMIC | LEAF_FLUSH},
    {"acq_rel", CLAUSE_FENCE, BARE, LEAF_ATOMIC | LEAF_FLUSH},
    {"acquire", CLAUSE_FENCE, BARE, LEAF_ATOMIC | LEAF_FLUSH},
    {"release", CLAUSE_FENCE, BARE, LEAF_ATOMIC | LEAF_FLUSH},
    {"fail", CLAUSE_FENCE, WORDS, LEAF_ATOMIC},
    {"atomic_default_mem_order", CLAUSE_FENCE, WORDS, LEAF_REQUIRES},
    {"inclusive", CLAUSE_SCAN, NAMES, LEAF_SECTION},
    {"exclusive", CLAUSE_SCAN, NAMES, LEAF_SECTION},
    {"initializer", CLAUSE_INITIALIZER, TEXT, LEAF_DECLARE_REDUCTION},
    {"unified_shared_memory", CLAUSE_UNIFIED_MEMORY, BARE, LEAF_REQUIRES},
    {"use", CLAUSE_USE, WORDS, HARDWARE},
    {"module", CLAUSE_MODULE, WORDS, HARDWARE},
    {"implements", CLAUSE_MODULE, WORDS, HARDWARE},
    {"synthesize", CLAUSE_SYNTHESIZE, WORDS, HARDWARE},
    {"check", CLAUSE_CHECK, WORDS, HARDWARE},
    {"unified_address", CLAUSE_HINT, BARE, LEAF_REQUIRES},
    {"dynamic_allocators", CLAUSE_HINT, BARE, LEAF_REQUIRES},
    {"relaxed", CLAUSE_HINT, BARE, LEAF_ATOMIC},
    {"weak", CLAUSE_HINT, BARE, LEAF_ATOMIC},
    {"hint", CLAUSE_HINT, TEXT, LEAF_ATOMIC | LEAF_CRITICAL},
    {"simdlen", CLAUSE_HINT, TEXT, LEAF_SIMD},
    {"safelen", CLAUSE_HINT, TEXT, LEAF_SIMD},
    {"aligned", CLAUSE_HINT, TEXT, LEAF_SIMD},
    {"nontemporal", CLAUSE_HINT, TEXT, LEAF_SIMD},
    {"proc_bind", CLAUSE_HINT, TEXT, LEAF_PARALLEL},
    {"threads", CLAUSE_HINT, BARE, LEAF_ORDERED},
    {"simd", CLAUSE_HINT, BARE, LEAF_ORDERED},
    {"final", CLAUSE_HINT, VALUE, TASKS},
    {"priority", CLAUSE_HINT, VALUE, TASKS},
    {"untied", CLAUSE_HINT, BARE, TASKS},
    {"mergeable", CLAUSE_HINT, BARE, TASKS},
    {"affinity", CLAUSE_HINT, TEXT, LEAF_TASK},
    {"nogroup", CLAUSE_HINT, BARE, LEAF_TASKLOOP},
};
// clang-format on

typedef struct Parser {
    Arena *arena;
    Directive *directive;
} Parser;

__attribute__((format(printf, 2, 3))) static void fault(Parser *p, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!p->directive->error) p->directive->error = arena_vprintf(p->arena, format, args);
    va_end(args);
}

/* If the text at `at` starts with these words, returns what follows them; otherwise NULL. */
static const char *after_words(const char *at, const char *spelling)
{
    for (Span word = token_next(spelling); *word.begin; word = token_next(word.end)) {
        Span token = token_next(at);
        size_t length = (size_t)(word.end - word.begin);
        if (token.end != token.begin + length || strncmp(token.begin, word.begin, length) != 0)
            return NULL;
        at = token.end;
    }
    return at;
}

static const char *parse_name(Parser *p, const char *text)
{
    Directive *d = p->directive;
    const char *at = text;
    for (unsigned allowed = ~0U; allowed;) {
        const Word *word = words;
        while (word < words + COUNT_OF(words) &&
               !(word->leaf & allowed && after_words(at, word->spelling)))
            word++;
        if (word == words + COUNT_OF(words)) break;
        at = after_words(at, word->spelling);
        d->leaves |= word->leaf;
        d->stands_alone = word->stands_alone;
        allowed = word->followers;
    }
    if (!d->leaves) at = token_next(text).end;
    d->name = span_string(p->arena, (Span){text, at});
    return at;
}

static Operand operand(Parser *p, Span text, bool is_probed)
{
    if (span_is_blank(text)) return (Operand){0};
    Operand result = {span_string(p->arena, text)};
    if (is_probed) {
        LIST_PUSH(p->arena, p->directive->probed, result.text);
        result.kid = p->directive->probed.count;
    }
    return result;
}

/* After a section, a plain subscript is a section of length one. */
static Section parse_section(Parser *p, Span inside, bool is_probed)
{
    Spans parts = token_split(p->arena, inside, ':');
    Section section = {operand(p, parts.at[0], is_probed)};
    section.length = operand(p, parts.count > 1 ? parts.at[1] : span_of("1"), is_probed);
    if (parts.count > 2) section.stride = operand(p, parts.at[2], is_probed);
    if (parts.count > 3) fault(p, "an array section has at most two colons");
    return section;
}

static ListItem parse_item(Parser *p, const Clause *clause, Span text, bool is_probed)
{
    ListItem item = {span_string(p->arena, text)};
    const char *at = token_find(text, '[');
    while (at && !token_find(span_inside(token_group(at)), ':'))
        at = token_find((Span){token_group(at).end, text.end}, '[');
    item.base = operand(p, (Span){text.begin, at ? at : text.end}, is_probed);
    if (!item.base.text) fault(p, "the `%s` clause lacks a variable", clause->name);
    for (; at && at < text.end; at = token_next(token_group(at).end).begin) {
        if (*at != '[') {
            fault(p,
                  "in '%s' something follows an array section; list each element's part by "
                  "itself, in a loop if need be",
                  item.text);
            break;
        }
        LIST_PUSH(p->arena, item.sections,
                  parse_section(p, span_inside(token_group(at)), is_probed));
    }
    return item;
}

static void parse_items(Parser *p, Clause *clause, Span list, bool is_probed)
{
    Spans parts = token_split(p->arena, list, ',');
    LIST_FOR (part, parts)
        LIST_PUSH(p->arena, clause->items, parse_item(p, clause, *part, is_probed));
}

/* A word may have an argument, as mapper(x) has. An operator such as && is one word, and so is a
 * qualified name. */
static void parse_words(Parser *p, Clause *clause, Span text)
{
    for (Span word = token_next(text.begin); word.begin < text.end; word = token_next(word.end)) {
        if (span_is(word, ",") || span_is(word, ":")) continue;
        if (*word.end == *word.begin && !span_is_identifier(word)) word.end++;
        for (Span last = word; span_is(last, "::") || span_is(token_next(last.end), "::");)
            word.end = (last = token_next(last.end)).end;
        Span next = token_next(word.end);
        if (span_is(next, "(") && next.begin < text.end) word.end = token_group(next.begin).end;
        if (span_is(token_next(word.begin), "mapper") && word.end[-1] == ')')
            clause->mapper = span_string(p->arena, span_inside(token_group(next.begin)));
        else
            LIST_PUSH(p->arena, clause->words, span_string(p->arena, word));
    }
}

/* Parses the modifiers before a colon, if there is one, and returns the rest. */
static Span after_modifiers(Parser *p, Clause *clause, Span text)
{
    const char *colon = token_find(text, ':');
    if (!colon) return text;
    parse_words(p, clause, (Span){text.begin, colon});
    return (Span){colon + 1, text.end};
}

/* If the text is exactly `name(...)`, returns what is inside; otherwise a null span. */
static Span argument_of(Span text, const char *name)
{
    Span first = token_next(text.begin), open = token_next(first.end);
    if (!span_is(first, name) || !span_is(open, "(") || open.begin >= text.end) return (Span){0};
    Span group = token_group(open.begin);
    return group.end <= text.end && span_is_blank((Span){group.end, text.end}) ? span_inside(group)
                                                                               : (Span){0};
}

static void parse_linear(Parser *p, Clause *clause, Span text)
{
    static const char *const modifiers[] = {"val", "ref", "uval"};
    const char *colon = token_find(text, ':');
    Span list = {text.begin, colon ? colon : text.end};
    for (int i = 0; i < COUNT_OF(modifiers); i++)
        if (argument_of(list, modifiers[i]).begin) {
            LIST_PUSH(p->arena, clause->words, modifiers[i]);
            list = argument_of(list, modifiers[i]);
        }
    parse_items(p, clause, list, true);
    if (!colon) return;
    Spans parts = token_split(p->arena, (Span){colon + 1, text.end}, ',');
    LIST_FOR (part, parts) {
        Span step = argument_of(*part, "step");
        if (step.begin || parts.count == 1)
            clause->value = operand(p, step.begin ? step : *part, true);
        else
            parse_words(p, clause, *part);
    }
}

static void parse_argument(Parser *p, Clause *clause, Shape shape, Span text)
{
    switch (shape) {
    case BARE: fault(p, "the `%s` clause takes no argument", clause->name); break;
    case WORDS: parse_words(p, clause, text); break;
    case TEXT: clause->value = operand(p, text, false); break;
    case NAMES: parse_items(p, clause, text, false); break;
    case ITEMS: parse_items(p, clause, after_modifiers(p, clause, text), true); break;
    case VALUE:
    case WORDS_VALUE:
        clause->value = operand(p, shape == VALUE ? text : after_modifiers(p, clause, text), true);
        if (!clause->value.text) fault(p, "the `%s` clause lacks its value", clause->name);
        break;
    case LINEAR: parse_linear(p, clause, text); break;
    case WORDS_NAMES: parse_items(p, clause, after_modifiers(p, clause, text), false); break;
    case KIND_VALUE: {
        text = after_modifiers(p, clause, text);
        const char *comma = token_find(text, ',');
        parse_words(p, clause, (Span){text.begin, comma ? comma : text.end});
        if (comma) clause->value = operand(p, (Span){comma + 1, text.end}, true);
    }
    }
}

static const ClauseRow *row_of(Parser *p, Span word)
{
    const Directive *d = p->directive;
    const char *name = span_string(p->arena, word);
    for (const ClauseRow *row = clause_rows; row < clause_rows + COUNT_OF(clause_rows); row++) {
        if (strcmp(row->name, name) != 0) continue;
        if (row->leaves & d->leaves) return row;
        fault(p,
              "the `%s` clause does not belong on `%s`; remove it, or move it to the directive "
              "that it is meant for",
              name, d->name);
        return NULL;
    }
    fault(p,
          "'%s' is not a clause of `%s` that troika supports; check its spelling, or see "
          "docs/openmp.md for the list",
          name, d->name);
    return NULL;
}

/* The parenthesised group at `at`. It is empty if there is none or it is never closed. */
static Span parenthesis(Parser *p, const char *at)
{
    Span open = token_next(at);
    if (!span_is(open, "(")) return (Span){at, at};
    Span group = token_group(open.begin);
    if (!*token_group(arena_printf(p->arena, "%s ;", open.begin)).end) {
        fault(p, "a parenthesis of this directive is never closed");
        return (Span){group.end, group.end};
    }
    return group;
}

static const char *parse_clause(Parser *p, Span word)
{
    const ClauseRow *row = row_of(p, word);
    Span group = parenthesis(p, word.end);
    if (!row) return group.end;
    Clause clause = {row->kind, row->name, span_string(p->arena, (Span){word.begin, group.end}),
                     row->leaves};
    if (group.begin < group.end)
        parse_argument(p, &clause, row->shape, span_inside(group));
    else if (row->shape != BARE && row->kind != CLAUSE_CHECK && row->kind != CLAUSE_ORDERED &&
             row->kind != CLAUSE_INDIRECT)
        fault(p, "the `%s` clause needs an argument in parentheses", row->name);
    LIST_PUSH(p->arena, p->directive->clauses, clause);
    return group.end;
}

void directive_parse(Arena *arena, Directive *directive, const char *text)
{
    Parser p = {arena, directive};
    directive->text = text;
    const char *at = parse_name(&p, text);
    if (!directive->leaves) {
        directive->leaves = LEAF_UNKNOWN;
        directive->stands_alone = true;
        fault(&p,
              "the `%s` directive is not supported on devices; see docs/openmp.md for those "
              "that are",
              directive->name);
        return;
    }
    if (directive->leaves & (LEAF_CRITICAL | LEAF_FLUSH | LEAVES_DECLARATIVE)) {
        Span group = parenthesis(&p, at);
        if (group.begin < group.end) directive->argument = span_string(arena, span_inside(group));
        at = group.end;
    }
    if (directive->leaves & LEAF_HOST_DECLARATION) return;
    for (Span word = token_next(at); *word.begin; word = token_next(at))
        at = span_is(word, ",") ? word.end : parse_clause(&p, word);
    iterators_hide(arena, directive);
    if (directive->leaves & LEAF_ORDERED && directive_clause(directive, CLAUSE_DEPEND))
        directive->stands_alone = true;
}

Span directive_find_attribute(Span text)
{
    bool is_in_omp = false;
    for (Span t = token_next(text.begin); t.begin < text.end; t = token_next(t.end)) {
        Span next = token_next(t.end);
        if (is_in_omp && (span_is(t, "directive") || span_is(t, "sequence")) && span_is(next, "("))
            return (Span){t.begin, token_group(next.begin).end};
        is_in_omp = span_is(t, "omp") || (is_in_omp && *t.begin == ':');
    }
    return (Span){0};
}

Clause *directive_clause(const Directive *directive, ClauseKind kind)
{
    LIST_FOR (clause, directive->clauses)
        if (clause->kind == kind) return clause;
    return NULL;
}

Clause *directive_condition(const Directive *directive, const char *leaf)
{
    LIST_FOR (clause, directive->clauses)
        if (clause->kind == CLAUSE_IF && (!clause->words.count || clause_has_word(clause, leaf)))
            return clause;
    return NULL;
}

Clause *directive_listing(const Directive *directive, ClauseKind kind, const char *variable)
{
    LIST_FOR (clause, directive->clauses)
        LIST_FOR (item, clause->items)
            if (clause->kind == kind && item->base.text && !strcmp(item->base.text, variable))
                return clause;
    return NULL;
}

const char *directive_alignment(Arena *arena, const Directive *directive, const char *variable)
{
    const Clause *clause = directive_listing(directive, CLAUSE_ALLOCATE, variable);
    if (!clause || !clause->words.count || !strchr(clause->words.at[0], '(')) return "";
    return arena_printf(arena, " __attribute__((aligned%s))", strchr(clause->words.at[0], '('));
}

bool clause_has_word(const Clause *clause, const char *word)
{
    if (!clause) return false;
    LIST_FOR (each, clause->words)
        if (!strcmp(*each, word)) return true;
    return false;
}

bool directive_has_clause(const Directive *directive, const char *name)
{
    LIST_FOR (clause, directive->clauses)
        if (!strcmp(clause->name, name)) return true;
    return false;
}

bool directive_asks_for_hardware(const Directive *directive)
{
    LIST_FOR (clause, directive->clauses)
        if (clause->kind >= CLAUSE_USE) return true;
    return false;
}
