/* A device construct as the runtime sees it: the items that it maps or passes, and its kernels. */
#ifndef TROIKA_FRONT_OPENMP_OFFLOAD_H
#define TROIKA_FRONT_OPENMP_OFFLOAD_H

#include "front/openmp/team.h"
#include "front/syntax/layout.h"

/* What a region can name outside itself: a variable, a member of `this`, or `this`. */
typedef struct Variable {
    const void *key; /* its key in the lowering's bindings; NULL if there is no such variable */
    const char *name;
    const char *text; /* how the host's code spells it */
    CType *type;
    Decl *decl; /* NULL for `this` and its members */
} Variable;

typedef enum Passing {
    BY_VALUE,  /* the kernel gets a number, or a pointer's value on the device */
    BY_ADDRESS /* the kernel gets the device address of the variable's storage */
} Passing;

/* One mapped or passed item: its constant TroikaItem, and the host expressions for its
 * TroikaData. */
typedef struct Item {
    TroikaItem fixed;
    const char *base, *begin, *size_bytes, *pointer;
    const char *loops; /* NULL, or the heads of host loops that make one item in each iteration */

    /* What `base` stands for; may also be an array's length or a clause's value. */
    Variable variable;
    Passing passing;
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

/* One instance of a directive. */
typedef struct Offload {
    Directive *directive;
    Node *probe;
    Decl *holder;
    /* Pass scalars as structs are passed, since other instances have structs there. */
    bool copies_numbers;
    Items items, repeated; /* repeated items are those with `loops` */
    LIST(Alias) aliases;

    /* The rest is only for target regions. The first fields are as in TroikaRegion. */
    unsigned flags;
    const char *kernel, *exact_kernel, *hardware, *refusal, *compare;
    unsigned features;
    LIST(CType *) closures; /* the types of the host's lambdas that it calls */
    bool needs_threads;     /* the host's copy needs real threads to behave the same */
} Offload;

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

/* ---- twin_calls.c ---- */

/* Whether a function that a core's region calls must be inlined in order to be device code. */
bool twin_calls_inline(Lower *l, const Offload *region, Decl *function);

/* ---- region.c ---- */

/* Fills in everything after the first four fields, or fails as the lowering does. */
void offload_analyse(Lower *l, Offload *o);

#endif
