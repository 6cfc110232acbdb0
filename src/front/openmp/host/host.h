/* The text for the host compiler: the user's own, with calls to the runtime for its directives. */
#ifndef TROIKA_FRONT_OPENMP_HOST_HOST_H
#define TROIKA_FRONT_OPENMP_HOST_HOST_H

#include "base/text.h"
#include "front/openmp/offload.h"

typedef LIST(Offload *) Offloads;

typedef struct Host {
    Arena *arena;
    Source *source;
    Lower *lower;
    Edits edits;
    Map replaced;    /* by the address in the text where a replacement starts */
    Strings aliases; /* that are declared */
    Text ahead, end; /* what goes before the user's code, and after it */
} Host;

/* ---- host_text.c ---- */

/* Our code counts as a system header on the user's line, so that it raises no warnings and a
 * debugger shows the directive. It may hold pragmas, on lines of their own. */
void host_replace_directive(Host *h, const Directive *d, const char *code);
void host_follow_directive(Host *h, const Directive *d, const char *code);
void host_append(Host *h, const Node *statement, const char *code);

/* Does nothing to a node that has been replaced before. */
void host_replace_node(Host *h, const Node *node, const char *text);

const char *host_quoted(Host *h, const char *text_or_null);

/* ---- host_calls.c ---- */

/* Rewrites a directive, given its instances. Inner directives must be rewritten first. */
bool host_rewrite_construct(Host *h, Offloads instances, Error *err);

/* Whether one text can serve both instances. */
bool host_can_share_text(const Offload *a, const Offload *b);

/* ---- host_copy.c ---- */

/* Turns the region's own text into the host's copy, which reads `__troika_parameters`. Adds to
 * what is to stand before and after that text. */
void host_copy_region(Host *h, const Offload *o, bool is_template, Text *before, Text *after);

/* ---- host_instances.c ---- */

/* An expression for the number of the instance that evaluates it; NULL if they look alike. */
const char *host_choose_instance(Host *h, Offloads instances);
void host_list_captures(Host *h, CType *closure);

/* ---- host_module.c ---- */

/* Defines the function that describes a construct's instances, and returns a call of it. */
const char *host_describe(Host *h, Offloads instances);

/* Whether the host compiler may fuse a product with a sum; `__troika_rounded_TYPE` then stops it.
 */
bool host_may_contract(const Host *h);

/* Adds the module and its registration, and returns the whole text. */
const char *host_finish(Host *h, const IrModule *module);

#endif
