/* What the passes of the expansion share. Each pass reads `text` and its pragmas, and adds edits.
 */
#ifndef TROIKA_FRONT_OPENMP_EXPAND_EXPANDER_H
#define TROIKA_FRONT_OPENMP_EXPAND_EXPANDER_H

#include "base/text.h"
#include "front/openmp/directive.h"
#include "front/openmp/expand/expand.h"

/* A word of a directive, with what follows it in parentheses. */
typedef struct Term {
    Span name, whole;
    Span argument; /* a null span if there are no parentheses */
} Term;

typedef LIST(Term) Terms;

typedef struct Pragma {
    Span line;
    const char *words; /* what follows `#pragma omp` */
    Terms terms;
    unsigned leaves;
    const char *end; /* of a construct's statement; for any other directive, of its line */
} Pragma;

typedef struct Expander {
    Arena *arena;
    Expansion *result;
    const char *text;
    bool is_cxx, has_device_directive;
    LIST(Pragma) pragmas;
    Edits edits;
    LIST(Edit) host_edits; /* of this pass; `order` is that of the edit whose text each replaces */
    Error *err;
    bool has_failed;
} Expander;

/* ---- expand.c ---- */

/* The pass may go on after a failure. Only the first is reported. */
void expand_fail(Expander *x, const char *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
Place expand_place(Expander *x, const char *at);

/* A line marker, on a line of its own, that gives what follows it the line of `at`. */
const char *expand_marker(Expander *x, const char *at);

/* The code may have several lines, and pragmas on lines of their own. All count as the line at
 * which `span` begins. */
void expand_replace(Expander *x, Span span, const char *code);
void expand_insert(Expander *x, const char *at, const char *code);
void expand_by_side(Expander *x, Span span, const char *for_device, const char *for_host);

/* Declares a routine of omp.h, unless the file has included that. */
void expand_declare(Expander *x, const char *result, const char *name, const char *parameters);

/* ---- syntax.c ---- */

Terms terms_of(Arena *arena, Span text);
const Term *terms_find(Terms terms, const char *name);

/* Whether the directive starts with these words. */
bool pragma_is(const Pragma *pragma, const char *words);
bool pragma_is_in_region(const Expander *x, const Pragma *pragma); /* or is one itself */

/* The directive that has this one for its statement, or NULL. */
const Pragma *pragma_before(const Expander *x, const Pragma *pragma);

/* Just after the first statement at or after `at`. */
const char *statement_end(const char *at);

/* The parenthesised heads of at most `count` loops from `at` on, each of which is all of the body
 * of the one before. */
Spans statement_loop_heads(Arena *arena, const char *at, int count);

/* The number of loops that a directive's `collapse` or `ordered` asks for; INT_MAX if that is not a
 * plain number. */
int pragma_loop_count(const Pragma *pragma);

/* The value of a plain number, `true` or `false`, with or without parentheses. */
bool span_number(Span span, long *value);

/* Whether the token is one of the words, which are separated by spaces. */
bool span_is_among(Span token, const char *words);

/* ---- selectors.c ---- */

/* Where a selector is tested. */
typedef struct Context {
    bool is_device;
    Strings constructs; /* outermost first */
} Context;

typedef struct Choice {
    const char *selector;  /* NULL for the default, which matches always and comes last */
    const char *text;      /* of what is chosen */
    const char *condition; /* NULL, or an expression that must be true as well */
    long score;
    int trait_count;
} Choice;

typedef LIST(Choice) Choices;

Context selector_context(const Expander *x, const char *at, bool is_device);

/* The choices that match, best first. Only the last has no condition, if one of them is a default.
 */
Choices selector_choose(Expander *x, const char *at, Choices all, Context context);

/* Whether the selector could match somewhere, on either side. */
bool selector_may_match(Expander *x, const char *at, const char *selector);

/* Whether the selector's result is the same throughout the code of each side. */
bool selector_is_uniform(Expander *x, const char *at, const char *selector);

/* ---- functions.c ---- */

/* A declaration of a function, outside all functions. */
typedef struct Declared {
    Span name, parameters;
    Span body; /* a null span if it has none */
    const char *begin, *scope;
} Declared;

typedef LIST(Declared) DeclaredList;

DeclaredList functions_find(Expander *x);

/* Whether two declarations of one name are, as far as their text shows, of the same function. */
bool functions_are_same(Expander *x, const Declared *a, const Declared *b);

/* The name in a parameter's declaration, or a null span. */
Span functions_parameter_name(Span declaration);

/* ---- The passes ---- */

void expand_attributes(Expander *x);
void expand_metadirectives(Expander *x); /* the outermost ones */
void expand_utilities(Expander *x);
void expand_allocators(Expander *x);
void expand_range_loops(Expander *x);
void expand_transformations(Expander *x); /* the innermost ones */
void expand_unmatched_variants(Expander *x);
void expand_variants(Expander *x);

#endif
