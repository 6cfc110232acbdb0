/* A file's OpenMP directives, joined to its syntax.
 *
 * With OpenMP turned on, libclang hides the bodies of constructs. So clang instead parses a
 * "shadow" of the text, in which each directive is replaced by a "probe": a plain `if` whose
 * condition holds the directive's expressions, and whose body is the directive's statement. */
#ifndef TROIKA_FRONT_OPENMP_SOURCE_H
#define TROIKA_FRONT_OPENMP_SOURCE_H

#include "front/openmp/directive.h"
#include "front/openmp/expand/expand.h"
#include "front/syntax/edits.h"
#include "front/syntax/hints.h"

typedef LIST(Directive *) Directives;

typedef enum Residence { ON_HOST, ON_DEVICE, ON_DEVICE_WHEN_MAPPED } Residence;

typedef struct Source {
    Arena *arena;
    const FrontInput *input;
    const Expansion *expansion; /* which has made `input` */
    Directives directives;      /* in the order of the text */
    LoopHints hints;
    bool concerns_devices;
    int abi_end; /* where the declarations of abi.h end in the text */
    Edits shadow;
    Unit unit;
    LIST(Edit) shared_edits; /* see source_add_shared_edits() */

    /* What declarations.c finds. */
    Directives declarations; /* the directives that begin or end a `declare target` */
    Decls declared;          /* everything that `declare target` covers */
    Decls indirect;          /* the functions among those that host pointers may lead to */
    Map residences;          /* the Residence of each of those */
    Map functions;           /* the Decl that holds each probe */
    Strings warnings;
} Source;

/* Finds the directives; clang is not needed for that. */
void source_scan(Source *source, Arena *arena, const FrontInput *input);

/* Parses the shadow and fills in the rest. Close source->unit even if it fails. */
bool source_parse(Source *source, Error *err);
void source_find_declarations(Source *source);

/* Adds the edits of input->text that the host's text must have. The shadow has them too, unless
 * they would make no difference there. */
void source_add_shared_edits(const Source *source, Edits *edits);

/* Adds a shared edit at these offsets of the shadow, unless another starts there. */
void source_share_edit(Source *source, int begin, int end, const char *text);

/* In host/meanings.c. Adds the shared edits that a target region's own text needs. */
bool meanings_keep(Source *source, const Directive *d, Error *err);

/* In host/closures.c. Adds to the shared edits, and says whether the shadow must have them too. */
bool closures_share_edits(Source *source, bool *changes_shadow, Error *err);

Directive *source_directive(const Source *source, const Node *probe);
Residence source_residence(Source *source, const Decl *decl);

/* Treats a variable as if `declare target` listed it, unless a directive does. */
void source_declare(Source *source, Decl *variable);

/* A `requires` clause of this kind, or NULL. */
const Clause *source_requires(const Source *source, ClauseKind kind);

/* Where an offset of the shadow lies in the preprocessed text. */
int source_offset(const Source *source, int shadow_offset);

/* The loops that a loop directive governs, outermost first. There are fewer than `collapse` asks
 * for where other statements stand between them, and none if the statement is not a `for`. */
Nodes source_loops(Source *source, const Node *probe);

/* The variables that a construct makes private and uninitialised: those in `private` clauses, and
 * loop counters. */
Nodes source_privates(Source *source, const Node *probe);

/* The error that most likely made clang drop the directive's probe, or NULL. */
const UnitError *source_error_near(const Source *source, const Directive *d);

Decl *source_loop_counter(const Node *loop); /* NULL if its first clause sets none */

/* ---- templates.c ---- */

typedef struct TemplateParameter {
    const char *key; /* a call whose type identifies the template's argument */
    int depth;       /* of the braces around its template */
    const char *end; /* NULL, or the end of its generic lambda */
} TemplateParameter;

typedef struct Templates {
    LIST(TemplateParameter) in_scope;
    bool has_concepts; /* so `C x` may declare a type */
    Span previous;     /* the last token */
} Templates;

/* The scanner calls these. The first takes the `<` after `template`, and returns what follows the
 * parameter list. The second takes each `;` and `}`. */
const char *templates_read_header(Arena *arena, Templates *t, const char *opening, int depth);
void templates_end_declaration(Templates *t, Span last, int depth);

/* The scanner calls this for each token of C++, with the text since the last `;` or brace. It
 * follows `auto` parameters, and records in the shadow the keys around each lambda and local type.
 */
void templates_read_token(Templates *t, Edits *shadow, Span head, Span token, int depth,
                          bool is_in_function);

/* Finds the first such record below a cursor. Returns the text of a type that holds the keys, or
 * NULL. */
const char *templates_find_scope(Unit *unit, CXCursor cursor, CXType *type);

void templates_add_keys(Arena *arena, const Templates *t, Directive *d);

/* Whether the probe is in the template itself, where its types are not yet known. */
bool templates_is_pattern(const Directive *d, const Node *probe);

#endif
