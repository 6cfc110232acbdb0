/* Writes the text for the host compiler: the user's own, with its device directives replaced by
 * calls to the runtime. */
#ifndef TROIKA_FRONT_OPENMP_HOST_HOST_H
#define TROIKA_FRONT_OPENMP_HOST_HOST_H

#include "base/text.h"
#include "front/openmp/offload.h"

typedef struct Host {
    Arena *arena;
    Source *source;
    Lower *lower;
    Edits edits;
    Map replaced;    /* the replacements made, by the address where each starts */
    Strings aliases; /* the names of the aliases declared so far */
    Strings shapes;  /* of type_ids.c, in the order of their numbers */
    Map type_ids;
    Text ahead, end; /* what goes before the user's code, and after it */
} Host;

/* ---- text.c ---- */

/* Inserted code is marked as a system header on the user's line, so that it raises no warnings and
 * a debugger shows the directive. It may contain pragmas, on lines of their own. */
void host_replace_directive(Host *h, const Directive *d, const char *code);
void host_follow_directive(Host *h, const Directive *d, const char *code);
void host_append(Host *h, const Node *statement, const char *code);

/* Does nothing to a node that has been replaced before. */
void host_replace_node(Host *h, const Node *node, const char *text);

const char *host_quoted(Host *h, const char *text_or_null);

/* ---- calls.c ---- */

/* Rewrites a directive, given its instances. Inner directives must be rewritten first. */
bool host_rewrite_construct(Host *h, Offloads instances, Error *err);

/* Whether one text can serve both instances. */
bool host_can_share_text(const Offload *a, const Offload *b);

/* ---- region_copy.c ---- */

/* Turns the region's own text into the host's copy, which reads `__troika_parameters`. Appends to
 * `before` and `after` the code that must surround that text. */
void host_copy_region(Host *h, const Offload *o, bool is_template, Text *before, Text *after);

/* ---- instances.c ---- */

/* An expression that gives the number of the instance in which it is evaluated; NULL if the
 * instances cannot be told apart. Declarations that check layouts may be appended to `code`. */
const char *host_choose_instance(Host *h, Offloads instances, Text *code);

/* The text for a directive in a template that clang never instantiated. It is an error for the host
 * compiler to do so. */
const char *host_forbid_instances(Host *h, const Directive *d);

/* ---- type_ids.c ---- */

uint64_t host_type_id(Host *h, CXType type);
uint64_t host_keys_id(Host *h, const Offload *o); /* of all the template arguments in scope */

/* ---- module.c ---- */

/* Defines the function that describes a construct's instances, and returns a call of it. */
const char *host_describe(Host *h, Offloads instances);

/* Whether the host compiler may fuse a product with a sum; `__troika_rounded_TYPE` then stops it.
 */
bool host_may_contract(const Host *h);
bool host_is_before_cxx11(const Host *h);

/* Adds the module and its registration, and returns the whole text. */
const char *host_finish(Host *h, const IrModule *module);

#endif
