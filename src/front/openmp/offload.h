/* A device construct as the runtime sees it: the items that it maps or passes, and its kernels. */
#ifndef TROIKA_FRONT_OPENMP_OFFLOAD_H
#define TROIKA_FRONT_OPENMP_OFFLOAD_H

#include "front/lower/lower.h"
#include "front/openmp/source.h"
#include "front/syntax/ctype.h"

/* What a piece of code does with OpenMP. */
typedef enum Feature {
    SEES_GEOMETRY = 1,
    HAS_CONSTRUCT = 2, /* other than atomic and simd, which mean the same in any team */
    HAS_CRITICAL = 4,  /* or waits for a lock */
    SHARES_AMONG_TEAMS = 8,
    HAS_TASK = 16,
    SEES_TEAM = 32,

    /* The feature is inside a called function, which rewriting the region's own text cannot
     * change. */
    CALLS_CONSTRUCT = 64,
    CALLS_FOR_TEAM = 128,

    HAS_SCHEDULE = 256,
    CALLS_OTHER_FILE = 512, /* or a function that another file may replace */
    USES_REGION = 1024,     /* it may name variables that only a region's parameters lead to */
    USES_VTABLE = 2048      /* whose address differs from the host's */
} Feature;

/* What a region can name outside itself: a variable, a member of `this`, or `this`. */
typedef struct Variable {
    const void *key; /* its Decl, its field or variable_this; NULL if there is no such variable */
    const char *name;
    const char *text; /* how the host's code spells it */
    CType *type;
    Decl *decl; /* NULL for `this` and its members */
} Variable;

typedef enum ItemPassing {
    BY_VALUE,  /* the kernel gets a number, or a pointer's value on the device */
    BY_ADDRESS /* the kernel gets the device address of the variable's storage */
} ItemPassing;

/* One mapped or passed item: its constant TroikaItem, and the host expressions for its
 * TroikaData. */
typedef struct Item {
    TroikaItem fixed;
    const char *base, *begin, *size_bytes, *pointer;
    const char *loops; /* NULL, or the heads of host loops that make one item in each iteration */

    /* What `base` stands for; may also be an array's length or a clause's value. */
    Variable variable;
    ItemPassing passing;
    bool is_variable; /* false for a length or a clause's value */
    bool is_const;    /* if so, it is never copied back */
} Item;

typedef LIST(Item) Items;

/* A pointer to a variable that a mapper names. It is needed where another variable hides that name
 * at the construct. */
typedef struct Alias {
    const Directive *mapper;
    const Decl *variable;
    const char *name;
} Alias;

typedef LIST(struct Offload *) Offloads; /* the instances of one directive */

/* One instance of a directive. */
typedef struct Offload {
    Directive *directive;
    Node *probe;
    Decl *holder;
    /* All instances share the host's text. If earlier analyses have given them different items,
     * these are the results, and each instance passes whatever any of them did, in a way that suits
     * all. */
    Offloads peers;
    Items items, repeated; /* repeated items are those with `loops` */
    LIST(Alias) aliases;
    LIST(Variable) typedefs; /* of variable length; the text of each is an object of its type */

    /* The rest is only for target regions. The first fields are as in TroikaRegion. */
    unsigned flags;
    const char *kernel, *exact_kernel, *hardware, *refusal, *compare;
    unsigned features;
    Decls constants;    /* of its function, which it uses though they are no items */
    LLVMValueRef root;  /* the function that clang has made of it; NULL if it never runs */
    bool needs_threads; /* the host's copy needs real threads to behave the same */
} Offload;

typedef LIST(Offloads) Constructs; /* in the order of the text */

static inline bool offload_declares(const Offload *region, const Decl *variable)
{
    return variable && variable->begin >= region->probe->begin &&
           variable->begin < region->probe->end;
}

/* The Source of the file that is being lowered. */
Source *source_of(const Lower *l);

static inline Directive *directive_of(const Lower *l, const Node *probe)
{
    return source_directive(source_of(l), probe);
}

/* ---- maps/bases.c and maps/maps.c ---- */

extern const char variable_this[]; /* the key of `this` */
Variable variable_of(Unit *unit, Node *node);

Item item_of_storage(Unit *unit, Variable variable, unsigned flags);
Item item_of_pointer(Unit *unit, Variable variable); /* it maps nothing */

/* The first maps one list item of the construct. The second maps a variable that no clause names;
 * for `this`, it maps the object. */
void maps_add(Lower *l, Offload *o, const ListItem *listed, unsigned flags);
void maps_add_implicit(Lower *l, Offload *o, Variable variable, unsigned flags);

/* Whether a use_device_addr around the construct has put the variable itself on the device. */
bool maps_lies_on_device(Lower *l, const Offload *o, Variable variable);

/* Adds the items of map, to and from clauses. */
void maps_add_clauses(Lower *l, Offload *o);

/* ---- capture.c ---- */

/* Adds all other items of a region, and marks its parameters. */
void capture_variables(Lower *l, Offload *o);

/* The keys of the limits that the host passes to a `teams` without clauses; 0 means no limit. */
extern const char team_most_teams[], team_most_threads[];

/* Adds those limits, which matter only to a region that may ask how many teams or threads there
 * are. */
void capture_team_limits(Lower *l, Offload *o);

bool clause_is_evaluated_by_host(const Clause *clause); /* on a combined target directive */

/* Whether the device evaluates the clause's expression, and that may have a side effect. */
bool clause_has_effect(const Lower *l, const Node *probe, const Clause *clause);

/* ---- region.c ---- */

/* Fails if the directive has an error, or a jump leaves its statement. */
void construct_check(Lower *l, const Node *probe);

/* Finds the items and the flags, or fails as the lowering does. */
void offload_analyse(Lower *l, Offload *o);

/* ---- device/kernels.c ---- */

/* Lowers a region to its kernels, or fails likewise. */
void offload_lower(Lower *l, Offload *o);

/* ---- mark/reductions.c, team/routines.c ---- */

bool reduction_is_built_in(const char *name);

/* The base of a list item, without its subscripts. */
Node *reduction_variable(Node *base);

/* The text that replaces a call of omp_get_team_num or omp_get_num_teams in the host's copy of a
 * region. NULL for other calls. */
const char *team_host_replacement(const Node *call);

/* ---- unsupported.c: directives that have no probe, and that device code cannot use ---- */

void unsupported_check_text(Lower *l, int begin, int end); /* offsets in the unit's text */
void unsupported_check_threadprivate(Lower *l, const char *name, const Decl *variable, Place place);

#endif
