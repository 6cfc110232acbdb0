/* What the files that lower OpenMP's constructs share.
 *
 * A region has two possible forms. In the free form its code cannot tell how many teams and threads
 * there are, so there is one of each, and only the worksharing loops are parallel: the optimiser
 * maps them as it likes. In the exact form `teams` is a group loop, `parallel` is an item loop,
 * and each thread works out its own share of a loop. The free form is tried first. */
#ifndef TROIKA_FRONT_OPENMP_TEAM_H
#define TROIKA_FRONT_OPENMP_TEAM_H

#include "front/lower/lower.h"
#include "front/openmp/source.h"

/* What a kernel asks for when the user does not say. Neither can change a conforming result. */
enum { DEFAULT_TEAMS = 128, DEFAULT_IDLE_TEAMS = 4, DEFAULT_THREADS = 128, MOST_THREADS = 1024 };

typedef struct Reduction {
    const char *name;
    const void *key;
    IrCombine combine;
    Node *declared;       /* the probe of a `declare reduction`, or NULL */
    Value original, copy; /* one value, or the first element of an array */

    /* For an array or a section of one. The last two are i64, and NULL otherwise. */
    Value array; /* the variable: an array or a pointer */
    IrNode *offset_bytes, *count;
} Reduction;

typedef LIST(Reduction) Reductions;

/* Free form: a parallel loop that stands for sharing work among the members of a region. */
typedef struct SharedLoop {
    IrNode *loop;
    IrNode *offer; /* the `if independent()` that has it in its first branch, or NULL */
} SharedLoop;

/* A `teams` or `parallel` region. */
typedef struct Scope {
    struct Scope *outer;
    Leaf leaf;
    bool is_serial; /* it has one member, by the user's wish or because it is nested */
    IrNode *count;  /* the members that its clause asks for; NULL if a program cannot rely on any */
    int shadowed;   /* bindings from here on are its own */
    LIST(SharedLoop) loops;
    Reductions reductions;
    IrNode *around; /* exact form: the block that holds its group or item loop */
} Scope;

/* Where the code that is being lowered runs. The numbers are i64, and NULL where there is one
 * team or one thread. */
typedef struct Team {
    bool is_exact;
    IrNode *team, *team_count, *thread, *thread_count, *thread_limit;
    IrNode *active_count; /* the threads of the one `parallel` around that has several */
    IrNode *level;        /* how many `parallel` are around, or NULL for none */
    IrNode *is_alone; /* in a function: whether its caller is in a nested `parallel`, as 0 or 1 */
    Scope *scope;
    IrNode *offer;          /* as in SharedLoop */
    bool may_lack_limit;    /* then thread_limit is 0 */
    bool has_one_thread;    /* by thread_limit(1), or since an outer `parallel` has the threads */
    bool is_in_shared_work; /* of the innermost scope: a loop, a `single`, a task */
    bool is_concurrent;     /* some enclosing loop is */
} Team;

typedef struct Openmp {
    Source *source;
    Team team;
    const struct Offload *region; /* whose kernel is lowered, or was last */
    bool needs_exact;             /* why the last attempt failed */
    Map features;                 /* of functions */
    LIST(IrVar *) locks;
    Strings lock_names;
} Openmp;

extern const Dialect openmp_dialect;

static inline Openmp *openmp_of(const Lower *l)
{
    return l->dialect_state;
}

static inline Team *team_of(const Lower *l)
{
    return &openmp_of(l)->team;
}

static inline Directive *directive_of(const Lower *l, const Node *probe)
{
    return source_directive(openmp_of(l)->source, probe);
}

static inline IrNode *known_or(Lower *l, const IrNode *number, int otherwise)
{
    return number ? lower_again(l, number) : ir_i64(l->b, otherwise);
}

static inline IrNode *team_is_independent(Lower *l)
{
    return ir_node(l->b, IR_INDEPENDENT, ir_type(IR_BOOL), NULL, 0);
}

/* ---- dialect.c ---- */

IrNode *team_thread_limit(Lower *l, int otherwise);

typedef enum Feature {
    SEES_GEOMETRY = 1,
    HAS_CONSTRUCT = 2, /* other than atomic and simd, which mean the same anywhere */
    HAS_CRITICAL = 4,
    SHARES_AMONG_TEAMS = 8,
    HAS_TASK = 16,
    SEES_TEAM = 32,

    /* What is in a function, where rewriting the region's own text cannot reach it. */
    CALLS_CONSTRUCT = 64,
    CALLS_FOR_TEAM = 128,

    HAS_SCHEDULE = 256,
    CALLS_OTHER_FILE = 512 /* or a function that another file may replace */
} Feature;

/* A set of Feature, for the tree and all that it calls in this file. */
unsigned team_features(Lower *l, Node *tree);
unsigned team_function_features(Lower *l, Decl *function);

/* What the host's copy of a region answers to a routine that asks about teams; else NULL. */
const char *team_host_answer(const Node *call);

/* ---- context.c: what a function that is not inlined knows of its caller's team ---- */

void context_add_parameters(Lower *l, Decl *function, IrFunc *func);
void context_pass(Lower *l, IrNode *call);
void context_enter(Lower *l);
IrNode *context_is_outside_parallel(Lower *l);

/* ---- unsupported.c: what no probe stands for, and device code cannot have ---- */

void unsupported_check_text(Lower *l, int begin, int end); /* offsets in the unit's text */
void unsupported_check_call(Lower *l, const Node *call);
void unsupported_check_variable(Lower *l, const Decl *variable, Place place);

/* ---- construct.c ---- */

_Noreturn void team_need_exact(Lower *l);

/* The directive of a probe, if it is fit to be lowered. */
Directive *team_checked_directive(Lower *l, const Node *probe);

/* Lowers these leaves of a directive, from the outside in, and then its statement. */
void team_lower_leaves(Lower *l, Node *probe, unsigned leaves);

/* Lowers a whole directive. Its clauses' side effects happen once, before it. */
void team_lower_directive(Lower *l, Node *probe);
bool team_clause_has_effect(Lower *l, const Node *probe, const Clause *clause);

/* A clause's expression as an i64, from the host if that evaluates it; NULL if there is none. */
IrNode *team_clause_value(Lower *l, const Node *probe, const Clause *clause);

void team_barrier(Lower *l);

/* These make the current block one that runs only on a condition, or on one thread. */
void team_enter_if(Lower *l, IrNode *condition);
void team_enter_if_thread(Lower *l, IrNode *number);

/* Makes the current block one that holds the lock, until it is left by team_unlock. */
typedef struct Lock {
    IrNode *outer;
    IrVar *word, *done;
} Lock;
Lock team_lock(Lower *l, const char *name);
void team_unlock(Lower *l, Lock lock);

/* ---- fork.c ---- */

/* The keys of the i64s that the host gives for a `teams` without clauses; 0 is no limit. */
extern const char team_most_teams[], team_most_threads[];

void fork_lower(Lower *l, Node *probe, Leaf leaf, unsigned inner_leaves);
void fork_limit_threads(Lower *l, Node *probe);

/* Whether it may matter how often the statement runs. */
bool fork_has_effect(Lower *l, Node *statement);

/* ---- data.c ---- */

/* What a variable in a clause is bound by: its Decl, or the field of `this`. NULL for others. */
const void *data_key(Node *variable);

const void *data_checked_key(Lower *l, const Clause *clause, const ListItem *item, Node *variable);

void data_private(Lower *l, Node *probe, ClauseKind kind);
void data_firstprivate(Lower *l, Node *probe);
void data_task_copies(Lower *l, Node *probe);

/* Before teams or threads start: copies the firstprivate variables that they might change. */
void data_snapshot(Lower *l, Node *probe);

/* ---- reduction.c ---- */

bool reduction_is_built_in(const char *name);

/* What the base of a list item is without its subscripts. */
Node *reduction_variable(Node *base);

/* The reductions of a directive, with their originals found and nothing bound yet. */
Reductions reductions_of(Lower *l, Node *probe);
void reduction_begin(Lower *l, Reduction *r);
void reduction_end(Lower *l, const Reduction *r, bool is_contended);

/* In place of the two above for an array in a parallel loop: its updates become atomic. That fails
 * if the loop does more than accumulate into it. */
IrVar *reduction_alias(Lower *l, const Reduction *r);
bool reduction_make_atomic(Lower *l, const Reduction *r, IrNode *body, const IrVar *alias);

/* The same question for a number: whether it is all one how the iterations are grouped. */
bool reduction_only_accumulates(const Reduction *r, const IrNode *body);

/* ---- loop.c, atomic.c ---- */

void team_lower_loop(Lower *l, Node *probe, unsigned leaves);
void team_lower_atomic(Lower *l, Node *probe);

/* One IR_ATOMIC, with whatever in `updated` does not depend on `old` evaluated before it. */
void team_emit_atomic(Lower *l, IrNode *address, IrVar *old, IrNode *updated, bool ordered);

#endif
