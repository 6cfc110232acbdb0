/* Builds IR. A constructor takes ownership of the nodes that it is given, and works out the
 * result's type. It neither folds nor checks; ir_verify finds what does not fit together. */
#ifndef TROIKA_IR_BUILD_H
#define TROIKA_IR_BUILD_H

#include "ir/ir.h"

typedef struct IrBuilder {
    IrModule *module;
    Place place; /* given to each new node */
} IrBuilder;

IrModule *ir_module_new(Arena *arena);

/* These three add to the module. Names and data are copied. */
IrFunc *ir_func_new(IrBuilder *b, const char *name, IrType result);
IrVar *ir_table_new(IrBuilder *b, const char *name, IrType element, const void *data,
                    int64_t size_bytes);
IrVar *ir_global_new(IrBuilder *b, const char *name);

IrVar *ir_var_new(IrBuilder *b, const char *name, IrVarKind kind, IrType type);
IrVar *ir_array_var_new(IrBuilder *b, const char *name, IrType element, int align_bytes);
IrVar *ir_label_new(IrBuilder *b, const char *name);

/* Any node; the kids follow the type. */
#define IR_NODE(b, op, type, ...)                        \
    ir_node(b, op, type, (IrNode *const[]){__VA_ARGS__}, \
            (int)(sizeof((IrNode *const[]){__VA_ARGS__}) / sizeof(IrNode *)))
IrNode *ir_node(IrBuilder *b, IrOp op, IrType type, IrNode *const *kids, int kid_count);
void ir_append(IrBuilder *b, IrNode *parent, IrNode *kid);

IrNode *ir_const(IrBuilder *b, IrType type, IrValue value);
IrNode *ir_number(IrBuilder *b, IrType type, int64_t number); /* of any type, vectors too */
IrNode *ir_i64(IrBuilder *b, int64_t number);
IrNode *ir_bool(IrBuilder *b, bool truth);
IrNode *ir_use(IrBuilder *b, IrVar *var);
IrNode *ir_unary(IrBuilder *b, IrOp op, IrNode *operand);
IrNode *ir_binary(IrBuilder *b, IrOp op, IrNode *left, IrNode *right);
IrNode *ir_cast(IrBuilder *b, IrType type, IrNode *operand); /* adds no cast if the type fits */
IrNode *ir_select(IrBuilder *b, IrNode *condition, IrNode *then, IrNode *otherwise);
IrNode *ir_index(IrBuilder *b, IrNode *pointer, IrNode *index, int64_t scale_bytes);
IrNode *ir_load(IrBuilder *b, IrType type, IrNode *pointer);
IrNode *ir_splat(IrBuilder *b, IrNode *scalar, int lanes);
IrNode *ir_lane(IrBuilder *b, IrNode *vector, int lane);

/* A statement with a variable and at most one kid: let, declare, set, array, exit. */
IrNode *ir_statement(IrBuilder *b, IrOp op, IrVar *var, IrNode *kid_or_null);
IrNode *ir_block(IrBuilder *b, IrVar *label_or_null);
IrNode *ir_store(IrBuilder *b, IrNode *pointer, IrNode *value);

/* These wrap a body in an unlabelled block, unless it already is one. NULL gives an empty block. */
IrNode *ir_as_block(IrBuilder *b, IrNode *statement);
IrNode *ir_if(IrBuilder *b, IrNode *condition, IrNode *then, IrNode *otherwise);
IrNode *ir_for(IrBuilder *b, IrRole role, IrVar *counter, IrNode *first, IrNode *end, IrNode *body);
IrNode *ir_loop(IrBuilder *b, IrNode *body);

/* The value that a reduction starts from, and the expression that combines two of its values. */
IrNode *ir_identity(IrBuilder *b, IrCombine combine, IrType type);
IrNode *ir_combine(IrBuilder *b, IrCombine combine, IrNode *left, IrNode *right);

#endif
