/* Questions about trees, and copies of them. */
#ifndef TROIKA_IR_TREE_H
#define TROIKA_IR_TREE_H

#include "ir/build.h"

/* The variable that this node introduces, a block's label included, or NULL. */
IrVar *ir_declared(const IrNode *node);

/* The first node with this operation, in the order of the text form, or NULL. */
IrNode *ir_find(IrNode *tree, IrOp op);

/* Appends every node with this operation, outer ones first. */
void ir_collect(Arena *arena, IrNode *tree, IrOp op, IrNodes *found);

/* The sets in `tree` of variables that `scope` does not declare, found in linear time. */
IrNodes ir_outer_sets(const IrModule *module, IrNode *tree, const IrNode *scope);

/* Whether any node reads, sets, declares or exits to `var`. */
bool ir_mentions(const IrNode *tree, const IrVar *var);
bool ir_sets(const IrNode *tree, const IrVar *var);
bool ir_declares(const IrNode *tree, const IrVar *var);
int ir_node_count(const IrNode *tree);

/* Whether two expressions have the same structure, apart from their places in the source. */
bool ir_equal(const IrNode *a, const IrNode *b);

/* Whether the node is a constant of an integer, bool or pointer type, and then its value. */
bool ir_is_number(const IrNode *node, int64_t *number);

/* A deep copy. What the tree declares gets fresh variables; other variables stay. */
IrNode *ir_clone(IrBuilder *b, const IrNode *tree);

/* Replaces, in place, each read of `var` by a copy of `value`. */
void ir_substitute(IrBuilder *b, IrNode *tree, const IrVar *var, const IrNode *value);

/* Replaces every mention of `from` by `to`, in reductions too. */
void ir_rename(IrNode *tree, const IrVar *from, IrVar *to);

/* A copy that shares only strings and tables' data with the original, which must outlive it. */
IrModule *ir_module_clone(Arena *arena, const IrModule *module);

/* Adds such a copy of every function and symbol of `other` to `module`. Returns the copy of its
 * first function. */
IrFunc *ir_module_absorb(IrModule *module, const IrModule *other);

/* What a load, a store or an atomic reads or writes; IR_VOID for any other node. */
static inline IrType ir_accessed_type(const IrNode *node)
{
    if (node->op == IR_STORE || node->op == IR_ATOMIC) return ir_kid(node, 1)->type;
    return node->op == IR_LOAD ? node->type : ir_type(IR_VOID);
}

#endif
