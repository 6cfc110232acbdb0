/* What a piece of code reads, writes and depends on: the cheap questions that need no solver. */
#ifndef TROIKA_OPT_ANALYSIS_EFFECTS_H
#define TROIKA_OPT_ANALYSIS_EFFECTS_H

#include "ir/tree.h"

/* The parameter, array or table that a pointer points into; NULL if it might be any. */
IrVar *effect_origin(const IrNode *pointer);
bool effect_may_alias(const IrVar *origin, const IrVar *other);

/* Whether anything in the tree may write to memory that `origin`, which may be NULL, reaches. */
bool effect_may_write(const IrNode *tree, const IrVar *origin);

/* An expression with the same value wherever it is in scope: no load, no mutable variable. */
bool effect_is_stable(const IrNode *expr);

/* Whether the expression has one value throughout `scope`, and could stand before it. */
bool effect_is_invariant(const IrNode *expr, const IrNode *scope);

/* An expression that cannot fault, so that it may be evaluated where it was not. */
bool effect_is_harmless(const IrNode *expr);

/* Whether control can leave the statement by an exit or a return. */
bool effect_escapes(const IrNode *statement);

/* Whether it prints, traps, calls or waits at a barrier: its place in the order matters. */
bool effect_is_ordered(const IrNode *statement);

/* Whether it does more than compute variables, or might never end. */
bool effect_is_visible(const IrNode *statement);

/* Appends, once each, the variables from outside the tree that it reads or sets. */
void effect_free_vars(Arena *arena, const IrNode *tree, IrVars *vars);

bool effect_lists(IrVars vars, const IrVar *var);
bool effect_reduces(const IrNode *loop, const IrVar *var);

#endif
