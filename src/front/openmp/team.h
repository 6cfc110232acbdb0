/* What the files that lower OpenMP's constructs share.
 *
 * A region is lowered in one of two forms. The "free form" is for code that cannot tell how many
 * teams and threads there are. It has one of each, and only the worksharing loops are parallel,
 * which the optimiser maps as it likes. In the "exact form", `teams` is a group loop, `parallel` is
 * an item loop, and each thread computes its own share of a loop. The free form is tried first.
 *
 * The "members" of a `teams` or `parallel` construct are its teams or its threads. */
#ifndef TROIKA_FRONT_OPENMP_TEAM_H
#define TROIKA_FRONT_OPENMP_TEAM_H

#include "front/lower/lower.h"
#include "front/openmp/source.h"

/* The numbers of teams and threads when the user gives none. The choice cannot change a conforming
 * program's result. */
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
    IrNode *version_choice; /* the `if independent()` that has it in its first branch, or NULL */
} SharedLoop;

/* A `teams` or `parallel` region. */
typedef struct Scope {
    struct Scope *outer;
    Leaf leaf;
    bool is_serial; /* it has one member, because a clause says so or it is nested */
    /* The number of members that its clause asks for; NULL if a program cannot rely on any. */
    IrNode *count;
    int shadowed; /* the bindings from this index on are its own */
    LIST(SharedLoop) loops;
    Reductions reductions;
    IrNode *around; /* exact form: the block that holds its group or item loop */
} Scope;

/* Where the code that is being lowered runs. The numbers are i64, and NULL where there is one
 * team or one thread. */
typedef struct Team {
    bool is_exact;
    IrNode *team, *team_count, *thread, *thread_count, *thread_limit;
    IrNode *active_count; /* the threads of the one enclosing `parallel` that has several */
    IrNode *level;        /* the number of enclosing `parallel` constructs, or NULL for none */
    IrNode *is_alone; /* in a function: whether its caller is in a nested `parallel`, as 0 or 1 */
    Scope *scope;
    IrNode *version_choice; /* as in SharedLoop */
    bool may_lack_limit;    /* thread_limit may be 0, which means no limit */
    bool has_one_thread;    /* by thread_limit(1), or since an outer `parallel` has the threads */
    bool is_in_shared_work; /* inside a loop, `single` or task of the innermost scope */
    bool is_concurrent;     /* some enclosing IR loop runs concurrently */
} Team;

typedef struct Openmp {
    Source *source;
    Team team;
    const struct Offload *region; /* the region being lowered, or the last one */
    bool needs_exact;             /* the last attempt failed because it needs the exact form */
    Map features;                 /* the set of Feature of each function */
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
    HAS_CONSTRUCT = 2, /* other than atomic and simd, which mean the same in any team */
    HAS_CRITICAL = 4,
    SHARES_AMONG_TEAMS = 8,
    HAS_TASK = 16,
    SEES_TEAM = 32,

    /* The feature is inside a called function, which rewriting the region's own text cannot
     * change. */
    CALLS_CONSTRUCT = 64,
    CALLS_FOR_TEAM = 128,

    HAS_SCHEDULE = 256,
    CALLS_OTHER_FILE = 512 /* or a function that another file may replace */
} Feature;

/* A set of Feature, for the tree and all that it calls in this file. */
unsigned team_features(Lower *l, Node *tree);
unsigned team_function_features(Lower *l, Decl *function);

/* The text that replaces a call of omp_get_team_num or omp_get_num_teams in the host's copy of a
 * region. NULL for other calls. */
const char *team_host_replacement(const Node *call);

/* ---- caller_context.c: what a function that is not inlined knows of its caller's team ---- */

void context_add_parameters(Lower *l, Decl *function, IrFunc *func);
void context_pass(Lower *l, IrNode *call);
void context_enter(Lower *l);
IrNode *context_is_outside_parallel(Lower *l);

/* ---- unsupported.c: directives that have no probe, and that device code cannot use ---- */

void unsupported_check_text(Lower *l, int begin, int end); /* offsets in the unit's text */
void unsupported_check_call(Lower *l, const Node *call);
void unsupported_check_variable(Lower *l, const Decl *variable, Place place);

/* ---- construct.c ---- */

_Noreturn void team_need_exact(Lower *l);

/* The directive of a probe. Fails if the directive has an error. */
Directive *team_checked_directive(Lower *l, const Node *probe);

/* Lowers these leaves of a directive, from the outside in, and then its statement. */
void team_lower_leaves(Lower *l, Node *probe, unsigned leaves);

/* Lowers a whole directive. Its clauses' side effects happen once, before it. */
void team_lower_directive(Lower *l, Node *probe);
bool team_clause_has_effect(Lower *l, const Node *probe, const Clause *clause);

/* A clause's expression as an i64, from the host if that evaluates it; NULL if there is none. */
IrNode *team_clause_value(Lower *l, const Node *probe, const Clause *clause);

void team_barrier(Lower *l);

/* These open a block that runs only if the condition holds, or only on one thread, and make it
 * current. */
void team_enter_if(Lower *l, IrNode *condition);
void team_enter_if_thread(Lower *l, IrNode *number);

/* team_lock() opens a block that runs with the lock held, and team_unlock() closes it. */
typedef struct Lock {
    IrNode *outer;
    IrVar *word, *done;
} Lock;
Lock team_lock(Lower *l, const char *name);
void team_unlock(Lower *l, Lock lock);

/* ---- fork.c ---- */

/* The binding keys of the limits (i64) that the host passes to a `teams` without clauses. A value
 * of 0 means no limit. */
extern const char team_most_teams[], team_most_threads[];

void fork_lower(Lower *l, Node *probe, Leaf leaf, unsigned inner_leaves);
void fork_limit_threads(Lower *l, Node *probe);

/* Whether it may matter how often the statement runs. */
bool fork_has_effect(Lower *l, Node *statement);

/* ---- data_sharing.c ---- */

/* The binding key of a variable in a clause: its Decl, or the field of `this`. NULL for any other
 * expression. */
const void *data_key(Node *variable);

const void *data_checked_key(Lower *l, const Clause *clause, const ListItem *item, Node *variable);

void data_private(Lower *l, Node *probe, ClauseKind kind);
void data_firstprivate(Lower *l, Node *probe);
void data_task_copies(Lower *l, Node *probe);

/* Call this before teams or threads start. It copies the firstprivate variables whose originals
 * they might change. */
void data_snapshot(Lower *l, Node *probe);

/* ---- reduction.c ---- */

bool reduction_is_built_in(const char *name);

/* The base of a list item, without its subscripts. */
Node *reduction_variable(Node *base);

/* The reductions of a directive, with their originals found and nothing bound yet. */
Reductions reductions_of(Lower *l, Node *probe);
void reduction_begin(Lower *l, Reduction *r);
void reduction_end(Lower *l, const Reduction *r, bool is_contended);

/* These replace the two above for an array in a parallel loop, and make its updates atomic.
 * reduction_make_atomic() fails if the loop does more than accumulate into it. */
IrVar *reduction_alias(Lower *l, const Reduction *r);
bool reduction_make_atomic(Lower *l, const Reduction *r, IrNode *body, const IrVar *alias);

/* Whether the loop only accumulates into a scalar, so that it does not matter how the iterations
 * are grouped. */
bool reduction_only_accumulates(const Reduction *r, const IrNode *body);

/* ---- loop.c, atomic.c ---- */

void team_lower_loop(Lower *l, Node *probe, unsigned leaves);
void team_lower_atomic(Lower *l, Node *probe);

/* Emits one IR_ATOMIC. The parts of `updated` that do not depend on `old` are evaluated before
 * it. */
void team_emit_atomic(Lower *l, IrNode *address, IrVar *old, IrNode *updated, bool ordered);

#endif
