/* One `#pragma omp` line, parsed as text. Its expressions get their types from clang, as kids of
 * the probe that stands in for the directive; see source.h. */
#ifndef TROIKA_FRONT_OPENMP_DIRECTIVE_H
#define TROIKA_FRONT_OPENMP_DIRECTIVE_H

#include "front/syntax/query.h"

/* The leaf constructs. A combined directive is a set of these. Those that can combine are in order
 * of nesting, outermost first. */
typedef enum Leaf {
    LEAF_TARGET = 1 << 0,
    LEAF_TEAMS = 1 << 1,
    LEAF_PARALLEL = 1 << 2,
    LEAF_MASTER = 1 << 3,
    LEAF_DISTRIBUTE = 1 << 4,
    LEAF_FOR = 1 << 5,
    LEAF_LOOP = 1 << 6,
    LEAF_TASKLOOP = 1 << 7,
    LEAF_SIMD = 1 << 8,
    LEAF_SECTIONS = 1 << 9,
    LEAF_SECTION = 1 << 10, /* or `scan`, which also divides its block */
    LEAF_SINGLE = 1 << 11,
    LEAF_TASK = 1 << 12,
    LEAF_TASKGROUP = 1 << 13,
    LEAF_TASKWAIT = 1 << 14,
    LEAF_CRITICAL = 1 << 15,
    LEAF_ORDERED = 1 << 16,
    LEAF_ATOMIC = 1 << 17,
    LEAF_BARRIER = 1 << 18,
    LEAF_FLUSH = 1 << 19,
    LEAF_DATA = 1 << 20,
    LEAF_ENTER = 1 << 21,
    LEAF_EXIT = 1 << 22,
    LEAF_UPDATE = 1 << 23,
    LEAF_DECLARE_TARGET = 1 << 24,
    LEAF_END_DECLARE_TARGET = 1 << 25,
    LEAF_DECLARE_REDUCTION = 1 << 26,
    LEAF_DECLARE_MAPPER = 1 << 27,
    LEAF_REQUIRES = 1 << 28,
    LEAF_HOST_DECLARATION = 1 << 29, /* left to the host compiler; see unsupported.c */
    LEAF_UNKNOWN = 1 << 30,

    LEAVES_LOOP = LEAF_DISTRIBUTE | LEAF_FOR | LEAF_LOOP | LEAF_TASKLOOP | LEAF_SIMD,
    LEAVES_DATA = LEAF_DATA | LEAF_ENTER | LEAF_EXIT | LEAF_UPDATE,
    LEAVES_DEVICE = LEAF_TARGET | LEAVES_DATA, /* these become calls of the runtime */
    LEAVES_DECLARATIVE = LEAF_DECLARE_TARGET | LEAF_END_DECLARE_TARGET | LEAF_DECLARE_REDUCTION |
                         LEAF_DECLARE_MAPPER | LEAF_REQUIRES | LEAF_HOST_DECLARATION
} Leaf;

typedef enum ClauseKind {
    CLAUSE_HINT, /* a permission or advice, which is safe to ignore */
    CLAUSE_ALLOCATE,
    CLAUSE_ORDER,
    CLAUSE_MAP,
    CLAUSE_TO,
    CLAUSE_FROM,
    CLAUSE_LINK,
    CLAUSE_DEVICE_TYPE,
    CLAUSE_INDIRECT,
    CLAUSE_DEFAULTMAP,
    CLAUSE_IS_DEVICE_PTR,
    CLAUSE_HAS_DEVICE_ADDR,
    CLAUSE_USE_DEVICE_PTR,
    CLAUSE_USE_DEVICE_ADDR,
    CLAUSE_DEVICE,
    CLAUSE_IF,
    CLAUSE_NOWAIT,
    CLAUSE_DEPEND,
    CLAUSE_PRIVATE,
    CLAUSE_FIRSTPRIVATE,
    CLAUSE_LASTPRIVATE,
    CLAUSE_LINEAR,
    CLAUSE_SHARED,
    CLAUSE_DEFAULT,
    CLAUSE_REDUCTION,
    CLAUSE_TASK_REDUCTION,
    CLAUSE_COPYPRIVATE,
    CLAUSE_NUM_TEAMS,
    CLAUSE_THREAD_LIMIT,
    CLAUSE_NUM_THREADS,
    CLAUSE_COLLAPSE,
    CLAUSE_SCHEDULE,
    CLAUSE_DIST_SCHEDULE,
    CLAUSE_GRAINSIZE,
    CLAUSE_NUM_TASKS,
    CLAUSE_ORDERED,
    CLAUSE_BIND,
    CLAUSE_FILTER,
    CLAUSE_ATOMIC_FORM,
    CLAUSE_FENCE,
    CLAUSE_SCAN,
    CLAUSE_INITIALIZER,
    CLAUSE_UNIFIED_MEMORY,
    CLAUSE_USE,
    CLAUSE_MODULE,
    CLAUSE_SYNTHESIZE,
    CLAUSE_CHECK
} ClauseKind;

typedef struct Operand {
    const char *text; /* NULL if it is left out */
    int kid;          /* its index among the probe's kids; 0 if it is not probed */
} Operand;

typedef struct Section {
    Operand lower, length, stride;
} Section;

typedef struct ListItem {
    const char *text;
    Operand base; /* what comes before the first section */
    LIST(Section) sections;
} ListItem;

typedef struct Clause {
    ClauseKind kind;
    const char *name, *text;
    unsigned leaves;    /* the leaves on which it may appear */
    Strings words;      /* modifiers and keywords: {"always", "to"}, {"+"}, {"static"} */
    const char *mapper; /* the name in a mapper modifier, or NULL */
    Operand value;
    LIST(ListItem) items;
} Clause;

typedef struct Directive {
    int number;
    unsigned leaves;
    const char *name, *text;
    const char *argument; /* in parentheses after the name, or NULL */
    const char *mapper;   /* the name that `declare mapper` declares */
    LIST(Operand) keys;   /* one for each template parameter in scope; see TemplateParameter */
    bool stands_alone;
    LIST(Clause) clauses;
    Strings probed;

    Place place;
    int begin, end;               /* in the preprocessed text */
    int shadow_begin, shadow_end; /* in the text that libclang parses */
    /* A parse error, which is reported only if the directive concerns a device. */
    const char *error;
    Nodes instances;               /* its probes: one, or one for each instance of a template */
    const struct Marking *marking; /* see mark/mark.h */
} Directive;

/* `text` is what follows "#pragma omp" on the line. */
void directive_parse(Arena *arena, Directive *directive, const char *text);

/* Why device code cannot have the directive, or NULL. */
const char *directive_fault(Arena *arena, const Directive *directive);

/* The first `omp::directive(...)` or `omp::sequence(...)` in C++ text, or nothing. */
Span directive_find_attribute(Span text);

Clause *directive_clause(const Directive *directive, ClauseKind kind); /* the first, or NULL */

/* The `if` clause that applies to the leaf with this name, or NULL. */
Clause *directive_condition(const Directive *directive, const char *leaf);

/* The first clause of this kind that lists the variable, or NULL. */
Clause *directive_listing(const Directive *directive, ClauseKind kind, const char *variable);

/* The attribute that gives a variable's private copy the alignment of its `allocate` clause, or "".
 */
const char *directive_alignment(Arena *arena, const Directive *directive, const char *variable);

bool directive_has_clause(const Directive *directive, const char *name);
bool directive_asks_for_hardware(const Directive *directive);
bool clause_has_word(const Clause *clause, const char *word);

#endif
