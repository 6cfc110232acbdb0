/* What the files that lower OpenMP's constructs share.
 *
 * A region is lowered in one of two forms. The "free form" is for code that cannot tell how many
 * teams and threads there are. It has one of each, and only the worksharing loops are parallel,
 * which the optimiser maps as it likes. In the "exact form", `teams` is a group loop, `parallel` is
 * an item loop, and each thread computes its own share of a loop. The free form is tried first.
 *
 * The "members" of a `teams` or `parallel` construct are its teams or its threads. */
#ifndef TROIKA_FRONT_OPENMP_TEAM_TEAM_H
#define TROIKA_FRONT_OPENMP_TEAM_TEAM_H

#include "front/openmp/team/pieces.h"

/* The numbers of teams and threads when the user gives none. The choice cannot change a conforming
 * program's result. */
enum { DEFAULT_TEAMS = 128, DEFAULT_IDLE_TEAMS = 4, DEFAULT_THREADS = 128, MOST_THREADS = 1024 };

/* A *place* is the IR_VAR of a variable, or an IR_LOAD from memory. */
typedef struct Reduction {
    const Construct *construct;
    const ReductionForm *form;
    IrCombine combine;
    bool is_number; /* so the IR has its operator; otherwise the construct has pieces for that */
    int64_t size_bytes;
    IrNode *original, *copy; /* places of one value, or of the first element of an array */
    IrVar *var;              /* the copy, if it is one number */

    /* For an array or a section of one. The first two are i64, and NULL otherwise. */
    IrNode *offset_bytes, *count;
    IrVar
        *alias; /* NULL, or the original's address, if that is updated atomically and has no copy */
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
    IrNode *version_choice;  /* as in SharedLoop */
    const struct Scan *scan; /* the reductions of the loop that a `scan` directive divides */
    bool may_lack_limit;     /* thread_limit may be 0, which means no limit */
    bool has_one_thread;     /* by thread_limit(1), or since an outer `parallel` has the threads */
    bool is_in_shared_work;  /* inside a loop, `single` or task of the innermost scope */
    bool is_concurrent;      /* some enclosing IR loop runs concurrently */
} Team;

typedef struct Openmp {
    Source *source;
    MarkedText marked;

    /* By the linker's names. */
    IrNames features;          /* the set of Feature of each function */
    IrNames declared;          /* the Decl of all that `declare target` covers */
    IrNames exported;          /* the functions that other files may call */
    IrNames in_system_headers; /* the functions that only those declare */
    IrNames unlinkable; /* those of other files whose parameters cannot be told from LLVM's */
    bool has_cores, has_sought_variables;

    /* Of patterns. */
    IrFunc markers[MARKER_COUNT];
    Map pieces; /* the CodePiece of each test's variable */

    /* While a pattern is copied. */
    Team team;
    const Offload *region; /* the region being lowered, or the last one */
    bool needs_exact;      /* the last attempt failed because it needs the exact form */
    Map copies;            /* the value of each of the pattern's variables */
    Map declarations;
    Map values;    /* the i64 of each clause that has been evaluated, and of the host's limits */
    Map addresses; /* the array that stands for a variable whose address is needed */
    IrNodes given, atomic_places;
    IrNode *number;        /* that the last MARKER_NUMBER gave */
    const IrNode *awaited; /* the piece whose place piece_open() looks for */
    IrNode *hole;          /* that place */
    struct OpenReductions *reducing;
    IrNames locks;
} Openmp;

static inline Openmp *openmp_of(const Lower *l)
{
    return l->dialect_state;
}

static inline Team *team_of(const Lower *l)
{
    return &openmp_of(l)->team;
}

static inline IrNode *known_or(Lower *l, const IrNode *number, int otherwise)
{
    return number ? lower_again(l, number) : ir_i64(l->b, otherwise);
}

static inline IrNode *team_is_independent(Lower *l)
{
    return ir_node(l->b, IR_INDEPENDENT, ir_type(IR_BOOL), NULL, 0);
}

/* ---- routines.c ---- */

bool routine_import(Lower *l, Call *call); /* false if it is none of OpenMP's */
IrNode *routine_answer(Lower *l, int row);
IrNode *team_thread_limit(Lower *l, int otherwise);

/* Sets of Feature. The first is for a routine's name, and is 0 for any other. The last is for a
 * part of a pattern, with all that it calls in this file. */
unsigned routine_features(const char *name);
unsigned directive_features(const Directive *d);
unsigned team_features(Lower *l, const IrNode *tree);

static inline unsigned construct_features(Lower *l, const Construct *c)
{
    return directive_features(c->directive) | team_features(l, piece_code(c, PIECE_BODY, 0));
}

/* ---- caller_context.c: what a function that is not inlined knows of its caller's team ---- */

void context_add_parameters(Lower *l, IrFunc *func);
void context_pass(Lower *l, IrNode *call);
void context_enter(Lower *l);
IrNode *context_is_outside_parallel(Lower *l);

/* ---- construct.c ---- */

_Noreturn void team_need_exact(Lower *l);

/* Lowers a whole construct. Its clauses' side effects happen once, before it. */
void construct_lower(Lower *l, const Construct *c);

/* Lowers these leaves of a directive, from the outside in, and then its statement. */
void team_lower_leaves(Lower *l, const Construct *c, unsigned leaves);

/* Copies the scopes of firstprivate and private variables. */
void team_open_copies(Lower *l, const Construct *c);

/* A clause's expression as an i64, from the host if that evaluates it; NULL if there is none. */
IrNode *team_clause_value(Lower *l, const Construct *c, const Clause *clause);

/* What `values` has for the key, or NULL. */
IrNode *team_known_value(Lower *l, const void *key);

void team_barrier(Lower *l);

/* Opens a block that runs only on one thread, and makes it current. */
void team_enter_if_thread(Lower *l, IrNode *number);

/* team_lock() opens a block that runs with the lock held, and team_unlock() closes it. */
typedef struct Lock {
    IrNode *outer;
    IrVar *word, *done;
} Lock;
Lock team_lock(Lower *l, const char *name);
void team_unlock(Lower *l, Lock lock);

/* ---- fork.c ---- */

void fork_lower(Lower *l, const Construct *c, Leaf leaf, unsigned inner_leaves);
void fork_limit_threads(Lower *l, const Construct *c);

/* ---- reduction.c ---- */

/* Copies the scope of the construct's reductions, and starts their copies. In a loop that stands
 * for all members, an array has no copy but an alias. */
Reductions reductions_open(Lower *l, const Construct *c, bool is_in_parallel_loop);

/* These take the kids of the markers in that scope. The second returns the array's new address. */
void reduction_begin(Lower *l, IrNodes kids);
IrNode *reduction_begin_array(Lower *l, IrNodes kids);

void reduction_end(Lower *l, const Reduction *r, bool is_contended);

/* The reductions of a loop with a `scan` directive. */
typedef struct Scan {
    Reductions reductions;
    bool is_exclusive;
} Scan;

typedef enum ScanPoint { SCAN_START, SCAN_DIRECTIVE, SCAN_END } ScanPoint;

/* Emits what the scan does at that point of an iteration. */
void reduction_scan(Lower *l, const Scan *scan, ScanPoint point);

/* ---- accumulation.c ---- */

/* Makes the updates through an array's alias atomic. Fails if the loop does more than accumulate
 * into it. */
bool reduction_make_atomic(Lower *l, const Reduction *r, IrNode *body);

/* Whether the loop only accumulates into a scalar, so that it does not matter how the iterations
 * are grouped. */
bool reduction_only_accumulates(const Reduction *r, const IrNode *body);

/* ---- loop.c, atomic.c ---- */

void team_lower_loop(Lower *l, const Construct *c, unsigned leaves);
void team_lower_atomic(Lower *l, const Construct *c);

/* Emits one IR_ATOMIC. The parts of `updated` that do not depend on `old` are evaluated before
 * it. */
void team_emit_atomic(Lower *l, IrNode *address, IrVar *old, IrNode *updated, bool ordered);

/* ---- sharing.c ---- */

/* The address of a place. A variable then moves to memory. */
IrNode *sharing_address(Lower *l, const IrNode *place);

/* Puts each variable whose address was taken in memory. */
void sharing_move_to_memory(Lower *l, IrNode *tree);

/* Makes a function's concurrent loops obey the IR's rule that variables are never shared. Each
 * variable that such a loop sets becomes private to an iteration, or moves to memory. */
void sharing_settle(Lower *l, IrNode *body);

/* Gives each iteration of `loop` its own copy of whatever `region` declares outside the loop and
 * the loop changes. Fails if that could change what the code computes. */
bool sharing_privatise(Lower *l, IrNode *region, IrNode *loop);

/* Whether the variable can no longer be the reduction variable of a loop with this body. */
bool sharing_is_shared(Lower *l, IrNode *body, const IrVar *var);

/* Whether the statement may read the value that the variable had before it. */
bool sharing_is_read_first(IrNode *statement, const IrVar *var);

#endif
