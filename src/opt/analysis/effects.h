/* What a piece of code reads, writes and depends on: the cheap questions that need no solver. */
#ifndef TROIKA_OPT_ANALYSIS_EFFECTS_H
#define TROIKA_OPT_ANALYSIS_EFFECTS_H

#include "ir/tree.h"

/* The array, table or parameter that a pointer is indexed from, or NULL if it might point anywhere.
 * It follows no variables, so it can be asked while the code changes; ir/origins.h has the full
 * analysis. A parameter counts only if it has a buffer number, since it may otherwise overlap
 * anything. */
IrVar *effect_origin(const IrNode *pointer);

/* Whether two such origins, either of which may be NULL, can reach the same memory. */
bool effect_may_alias(const IrVar *origin, const IrVar *other);

/* Whether anything in the tree may write to the memory of `origin`, which may be NULL. */
bool effect_may_write(const IrNode *tree, const IrVar *origin);

/* Whether the expression has the same value wherever it is in scope. It then reads no memory, no
 * mutable variable, and no id or count of groups or items. */
bool effect_is_stable(const IrNode *expr);

/* Whether the expression has one value throughout `scope`, and could be computed before it. */
bool effect_is_invariant(const IrNode *expr, const IrNode *scope);

/* Whether the expression cannot fault, so that it may be evaluated speculatively. */
bool effect_is_harmless(const IrNode *expr);

/* Whether control can leave the statement by an exit or a return. */
bool effect_escapes(const IrNode *statement);

/* Whether the statement's place in the order matters: it prints, traps, calls, waits at a barrier
 * or is a fence. */
bool effect_is_ordered(const IrNode *statement);

/* Whether the statement does more than compute variables, or might never end. */
bool effect_is_visible(const IrNode *statement);

/* Appends, once each, the variables from outside the tree that it reads or sets. */
void effect_free_vars(Arena *arena, const IrNode *tree, IrVars *vars);

/* Whether `var` is in the list, and whether it is among the loop's reductions. */
bool effect_lists(IrVars vars, const IrVar *var);
bool effect_reduces(const IrNode *loop, const IrVar *var);

#endif
