/* A device construct as the runtime sees it: the items that it maps or passes, and its kernels. */
#ifndef TROIKA_FRONT_OPENMP_OFFLOAD_H
#define TROIKA_FRONT_OPENMP_OFFLOAD_H

#include "front/openmp/team.h"
#include "front/syntax/layout.h"

/* What a region can name outside itself: a variable, a member of `this`, or `this`. */
typedef struct Variable {
    const void *key; /* that the lowering binds; NULL if there is no such variable */
    const char *name;
    const char *text; /* names it in the host's code */
    CType *type;
    Decl *decl; /* NULL for the other two */
} Variable;

typedef enum Passing {
    BY_VALUE,  /* the kernel gets a number, or a pointer's value on the device */
    BY_ADDRESS /* it gets the address of the variable's storage there */
} Passing;

/* A TroikaItem, and its TroikaData as expressions of the host's code. */
typedef struct Item {
    TroikaItem fixed;
    const char *base, *begin, *size_bytes, *pointer;
    const char *loops; /* NULL, or the heads of loops that make one item in each iteration */

    Variable variable; /* what `base` stands for; a length or a clause's value is one too */
    Passing passing;
    bool is_variable; /* rather than a length or a clause's value */
    bool is_const;    /* so it is never copied back */
} Item;

typedef LIST(Item) Items;

/* A pointer to a variable that a mapper names, for a construct where another has that name. */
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
    bool copies_numbers;   /* like structs, since other instances have structs in their place */
    Items items, repeated; /* the latter have loops */
    LIST(Alias) aliases;

    /* The rest is for a region, and is as in TroikaRegion. */
    unsigned flags;
    const char *kernel, *exact_kernel, *hardware, *refusal, *compare;
    unsigned features;
    LIST(CType *) closures; /* of the host's lambdas that it calls */
    bool needs_threads;     /* the host's copy does, to mean the same */
} Offload;

/* ---- map_bases.c and maps.c ---- */

extern const char variable_this[]; /* the key of `this` */
Variable variable_of(Unit *unit, Node *node);

Item item_of_storage(Unit *unit, Variable variable, unsigned flags);
Item item_of_pointer(Unit *unit, Variable variable); /* which maps nothing */

/* These map one list item of the construct, and a variable that no clause names; for `this`, its
 * object. */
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

/* Whether a function that the region calls can be device code only as a part of its kernel. */
bool twin_calls_inline(Lower *l, const Offload *region, Decl *function);

/* ---- region.c ---- */

/* Fills in everything after the first four fields, or fails as the lowering does. */
void offload_study(Lower *l, Offload *o);

#endif
