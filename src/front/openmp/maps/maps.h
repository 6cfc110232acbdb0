/* What the files that read map, to and from clauses share. */
#ifndef TROIKA_FRONT_OPENMP_MAPS_MAPS_H
#define TROIKA_FRONT_OPENMP_MAPS_MAPS_H

#include "front/openmp/maps/iterators.h"
#include "front/openmp/offload.h"

enum { BOTH_WAYS = TROIKA_TO | TROIKA_FROM };

/* The text that the host's code uses in place of a name in the clause. The newest is applied
 * first. */
typedef struct Respelling {
    const char *name, *text;
    const struct Respelling *older;
} Respelling;

/* The state for reading one clause: the construct's own, or a mapper's for one object. */
typedef struct Reader {
    Lower *l;
    Offload *offload;
    Node *probe;
    const char *loops;
    int loop_count;
    const Respelling *respellings;
    Iterators iterators;

    /* In a mapper: its variable, and the item of the object that the variable stands for. */
    const Decl *formal;
    const Item *whole;

    /* An item with this base and these flags already covers everything that is read here from that
     * base. */
    const char *covered_base;
    unsigned covered_flags;
} Reader;

/* ---- maps.c ---- */

void maps_respell(Reader *r, const char *name, const char *text);
const char *maps_spelled(const Reader *r, const char *text);
void maps_push(const Reader *r, Item item, unsigned flags);

/* Repeats what is read from now on for each element of an array, and returns the current one. */
const char *maps_each_element(Reader *r, const char *array, const CType *type);

unsigned maps_clause_flags(Lower *l, const Directive *d, const Clause *clause);
void maps_read_clauses(const Reader *r, unsigned outer_flags);

/* ---- bases.c ---- */

const char *text_of_node(Unit *unit, const Node *node);

/* The first gives an item for exactly this lvalue. The second gives one for what an address points
 * to, which maps nothing yet. */
Item item_of_lvalue(const Reader *r, Node *lvalue);
Item item_behind(const Reader *r, Node *address);

/* Maps the pointers through which a list item is reached. */
void maps_add_holders(const Reader *r, const ListItem *listed);

/* ---- mappers.c ---- */

/* What the objects of a list item are: their type, the mapper that the clause names or NULL, and
 * whether this is the variable of the mapper that is being read. */
typedef struct Mapped {
    CType *type;
    const char *mapper;
    bool is_formal;
} Mapped;

/* Whether a mapper applies to such an object, or to a member or an element at any depth. */
bool mappers_apply(const Reader *r, Mapped what);

/* Whether, with its mappers applied, all of the object's own bytes still move in those
 * directions. */
bool mappers_move_whole(const Reader *r, Mapped what, unsigned flags);

/* Adds the items that mappers give for one object, which lies in the storage of `whole`. */
void mappers_read(Reader r, Item whole, const char *object, Mapped what, unsigned flags);

#endif
