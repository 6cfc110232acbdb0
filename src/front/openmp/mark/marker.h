/* What the files that write the marked text share. */
#ifndef TROIKA_FRONT_OPENMP_MARK_MARKER_H
#define TROIKA_FRONT_OPENMP_MARK_MARKER_H

#include "front/openmp/mark/mark.h"

/* How a variable is spelled from some construct inwards. */
typedef struct Spelling {
    const char *id; /* see marker_id() */
    const char *text;
    const char *in_lambda; /* NULL, or another spelling that needs no capture */
    bool is_private;
} Spelling;

/* A loop's header, as text. */
typedef struct Level {
    const char *name;
    Variable variable;   /* without a key if the loop declares its counter */
    Span type, type_end; /* if it does: what stands before its name, and after */
    Span first, bound, step;
} Level;

/* A variable of a clause, or one that a task copies without a clause. */
typedef struct Copied {
    Variable variable;
    const char *original;     /* its spelling outside the construct, where that is needed */
    bool is_array;            /* in some instance */
    const char *start, *step; /* if it is linear */
} Copied;

/* A construct whose text is being written. */
typedef struct Site {
    struct Site *outer;
    Directive *directive;
    Node *probe; /* of the first instance */
    Marking *marking;
    int first_spelling;
    int first_own_spelling; /* from this one on, they are of copies that each member has */
    Nodes loops;
    LIST(Level) levels;
    LIST(Copied) last_values;
    int open_braces;
} Site;

typedef struct Marker {
    Lower *l;
    Arena *arena;
    Source *source;
    Unit *unit;
    Constructs regions;
    MarkedText result;
    Text text;
    Map directives;           /* by where they start in the unit's text */
    Map occurrences;          /* of variables, likewise */
    LIST(Spelling) spellings; /* innermost last */
    Site *site;
    const Offload *region; /* the first instance of the region being written, or NULL */
    int serial;
    bool has_one_instance; /* so a variable is one Decl, however the construct spells it */
} Marker;

/* ---- text.c ---- */

void marker_put(Marker *m, const char *format, ...) __attribute__((format(printf, 2, 3)));
void marker_open(Marker *m, PieceKind kind, int index); /* the caller closes the brace */
void marker_open_scope(Marker *m, PieceKind kind);
void marker_put_number(Marker *m, const char *value); /* as the value of a piece */
void marker_go_to_line(Marker *m, int line);
const char *marker_new_name(Marker *m);

/* ---- spelling.c ---- */

/* The same for a variable in each instance of a template. */
const char *marker_id(Marker *m, Variable variable);

void marker_find_occurrences(Marker *m, Node *tree, bool is_in_lambda);

/* Has this range of the unit's text written as `text`. */
void marker_replace(Marker *m, int begin, int end, const char *text);

/* If something is to be spelled otherwise at this offset, appends that and returns its end.
 * Otherwise returns -1. */
int marker_respell(Marker *m, Text *text, int offset);

/* These give an expression as it must be spelled here, in parentheses and on one line. */
const char *marker_spelled(Marker *m, Span span);
const char *marker_node(Marker *m, const Node *node);
const char *marker_operand(Marker *m, Operand operand);

const Spelling *marker_spelling(Marker *m, Variable variable); /* NULL if it has its own */
const char *marker_variable(Marker *m, Variable variable);

/* It may first write typedefs, so it must be called where a declaration can stand. */
const char *marker_type(Marker *m, Variable variable);

/* Returns the name for a new variable that stands for this one from here on. */
const char *marker_redeclare(Marker *m, Variable variable, bool is_private);

/* What directive_alignment() gives for the construct that is being written. */
const char *marker_alignment(Marker *m, Variable variable);

/* Declares a pointer to the variable as it is now, and returns the spelling of what it points to.
 */
const char *marker_original(Marker *m, Variable variable);

/* ---- region.c ---- */

void region_open(Marker *m);

/* The number of the region's parameter with this key, or -1. */
int region_parameter(const Offload *region, const void *key);

/* ---- loops.c ---- */

void loops_mark(Marker *m);
void loops_remove_headers(Marker *m);
void loops_declare_counters(Marker *m);
bool loops_count_with(Marker *m, Variable variable);

/* The counters of loops that `collapse` or `ordered` counts, but that stay statements. */
Nodes loops_further_counters(Marker *m);

/* ---- copies.c ---- */

/* A construct calls these in this order. */
void copies_put_broadcasts(Marker *m);
void copies_prepare(Marker *m);
void copies_open_scopes(Marker *m);
void copies_declare_linear(Marker *m);
void copies_put_last_values(Marker *m);

/* ---- reductions.c ---- */

void reductions_open_scope(Marker *m);
void reductions_define(Marker *m, const Directive *declaration);

/* ---- atomic.c ---- */

/* Returns the text that starts the construct's body. */
const char *atomic_mark(Marker *m);

#endif
