/* The table of operations and the constructors of nodes. */
#include "ir/build.h"

#include <math.h>

// clang-format off
const IrOpInfo ir_ops[IR_OP_COUNT] = {
    [IR_CONST] = {"const", 0},       [IR_VAR] = {"var", 0},
    [IR_GROUP_ID] = {"group_id", 0}, [IR_GROUP_COUNT] = {"group_count", 0},
    [IR_ITEM_ID] = {"item_id", 0},   [IR_ITEM_COUNT] = {"item_count", 0},
    [IR_INDEPENDENT] = {"independent", 0},
    [IR_NEG] = {"neg", 1},           [IR_NOT] = {"not", 1},
    [IR_CAST] = {"cast", 1},         [IR_BITCAST] = {"bitcast", 1},
    [IR_ADD] = {"add", 2},           [IR_SUB] = {"sub", 2},
    [IR_MUL] = {"mul", 2},           [IR_DIV] = {"div", 2},
    [IR_REM] = {"rem", 2},           [IR_AND] = {"and", 2},
    [IR_OR] = {"or", 2},             [IR_XOR] = {"xor", 2},
    [IR_SHL] = {"shl", 2},           [IR_SHR] = {"shr", 2},
    [IR_MIN] = {"min", 2},           [IR_MAX] = {"max", 2},
    [IR_EQ] = {"eq", 2},             [IR_NE] = {"ne", 2},
    [IR_LT] = {"lt", 2},             [IR_LE] = {"le", 2},
    [IR_SELECT] = {"select", 3},     [IR_MATH] = {"math", -1},
    [IR_INDEX] = {"index", 2},       [IR_LOAD] = {"load", -1},
    [IR_SPLAT] = {"splat", 1},       [IR_VECTOR] = {"vector", -1},
    [IR_LANE] = {"lane", 1},         [IR_BLOCK] = {"block", -1},
    [IR_LET] = {"let", 1},           [IR_DECLARE] = {"declare", -1},
    [IR_SET] = {"set", 1},           [IR_ARRAY] = {"array", 1},
    [IR_STORE] = {"store", -1},      [IR_ATOMIC] = {"atomic", 2},
    [IR_IF] = {"if", 3},             [IR_FOR] = {"for", 3},
    [IR_LOOP] = {"loop", 1},         [IR_EXIT] = {"exit", 0},
    [IR_CALL] = {"call", -1},        [IR_RETURN] = {"return", -1},
    [IR_BARRIER] = {"barrier", -1},   [IR_PRINT] = {"print", -1},
    [IR_ANY] = {"any", 1},
    [IR_TRAP] = {"trap", 0},         [IR_LAUNCH] = {"launch", -1},
};
// clang-format on

IrModule *ir_module_new(Arena *arena)
{
    IrModule *module = NEW(arena, IrModule);
    module->arena = arena;
    return module;
}

IrFunc *ir_func_new(IrBuilder *b, const char *name, IrType result)
{
    Arena *arena = b->module->arena;
    IrFunc *func = NEW(arena, IrFunc);
    *func = (IrFunc){.name = arena_strdup(arena, name), .place = b->place, .result = result};
    LIST_PUSH(arena, b->module->funcs, func);
    return func;
}

IrVar *ir_var_new(IrBuilder *b, const char *name, IrVarKind kind, IrType type)
{
    IrVar *var = NEW(b->module->arena, IrVar);
    var->name = arena_strdup(b->module->arena, name);
    var->id = b->module->var_count++;
    var->kind = kind;
    var->type = type;
    return var;
}

IrVar *ir_array_var_new(IrBuilder *b, const char *name, IrType element, int align_bytes)
{
    IrVar *array = ir_var_new(b, name, IR_VAR_ARRAY, ir_type(IR_PTR));
    array->element = element;
    array->align_bytes = align_bytes;
    return array;
}

IrVar *ir_label_new(IrBuilder *b, const char *name)
{
    return ir_var_new(b, name, IR_VAR_LABEL, ir_type(IR_VOID));
}

IrVar *ir_table_new(IrBuilder *b, const char *name, IrType element, const void *data,
                    int64_t size_bytes)
{
    IrVar *table = ir_var_new(b, name, IR_VAR_TABLE, ir_type(IR_PTR));
    table->element = element;
    table->data = arena_copy(b->module->arena, data, (size_t)size_bytes);
    table->size_bytes = size_bytes;
    LIST_PUSH(b->module->arena, b->module->symbols, table);
    return table;
}

IrVar *ir_global_new(IrBuilder *b, const char *name)
{
    IrVar *global = ir_var_new(b, name, IR_VAR_GLOBAL, ir_type(IR_PTR));
    LIST_PUSH(b->module->arena, b->module->symbols, global);
    return global;
}

IrNode *ir_node(IrBuilder *b, IrOp op, IrType type, IrNode *const *kids, int kid_count)
{
    IrNode *node = NEW(b->module->arena, IrNode);
    node->op = op;
    node->type = type;
    node->place = b->place;
    node->kids.at = NEW_ARRAY(b->module->arena, IrNode *, kid_count);
    node->kids.count = node->kids.capacity = kid_count;
    for (int i = 0; i < kid_count; i++) node->kids.at[i] = kids[i];
    return node;
}

void ir_append(IrBuilder *b, IrNode *parent, IrNode *kid)
{
    LIST_PUSH(b->module->arena, parent->kids, kid);
}

IrNode *ir_const(IrBuilder *b, IrType type, IrValue value)
{
    IrNode *node = ir_node(b, IR_CONST, ir_with_lanes(type, 1), NULL, 0);
    node->value = ir_value_from_bytes(type.scalar, &value);
    return type.lanes > 1 ? ir_splat(b, node, type.lanes) : node;
}

IrNode *ir_number(IrBuilder *b, IrType type, int64_t number)
{
    if (ir_is_float(type)) return ir_const(b, type, ir_float_value(type.scalar, number));
    return ir_const(b, type, ir_integer_value(type.scalar, (uint64_t)number));
}

IrNode *ir_i64(IrBuilder *b, int64_t number)
{
    return ir_number(b, ir_type(IR_I64), number);
}

IrNode *ir_bool(IrBuilder *b, bool truth)
{
    return ir_number(b, ir_type(IR_BOOL), truth);
}

IrNode *ir_use(IrBuilder *b, IrVar *var)
{
    IrNode *node = ir_node(b, IR_VAR, var->type, NULL, 0);
    node->var = var;
    return node;
}

IrNode *ir_unary(IrBuilder *b, IrOp op, IrNode *operand)
{
    return IR_NODE(b, op, operand->type, operand);
}

IrNode *ir_binary(IrBuilder *b, IrOp op, IrNode *left, IrNode *right)
{
    IrType truth = ir_with_lanes(ir_type(IR_BOOL), left->type.lanes);
    return IR_NODE(b, op, ir_is_comparison(op) ? truth : left->type, left, right);
}

IrNode *ir_cast(IrBuilder *b, IrType type, IrNode *operand)
{
    return ir_same_type(type, operand->type) ? operand : IR_NODE(b, IR_CAST, type, operand);
}

IrNode *ir_select(IrBuilder *b, IrNode *condition, IrNode *then, IrNode *otherwise)
{
    return IR_NODE(b, IR_SELECT, then->type, condition, then, otherwise);
}

IrNode *ir_index(IrBuilder *b, IrNode *pointer, IrNode *index, int64_t scale_bytes)
{
    IrNode *node = IR_NODE(b, IR_INDEX, pointer->type, pointer, ir_cast(b, ir_type(IR_I64), index));
    node->number = scale_bytes;
    return node;
}

IrNode *ir_load(IrBuilder *b, IrType type, IrNode *pointer)
{
    return IR_NODE(b, IR_LOAD, type, pointer);
}

IrNode *ir_splat(IrBuilder *b, IrNode *scalar, int lanes)
{
    return IR_NODE(b, IR_SPLAT, ir_with_lanes(scalar->type, lanes), scalar);
}

IrNode *ir_lane(IrBuilder *b, IrNode *vector, int lane)
{
    IrNode *node = IR_NODE(b, IR_LANE, ir_with_lanes(vector->type, 1), vector);
    node->number = lane;
    return node;
}

IrNode *ir_statement(IrBuilder *b, IrOp op, IrVar *var, IrNode *kid_or_null)
{
    IrNode *node = ir_node(b, op, ir_type(IR_VOID), &kid_or_null, kid_or_null ? 1 : 0);
    node->var = var;
    return node;
}

IrNode *ir_block(IrBuilder *b, IrVar *label_or_null)
{
    return ir_statement(b, IR_BLOCK, label_or_null, NULL);
}

IrNode *ir_store(IrBuilder *b, IrNode *pointer, IrNode *value)
{
    return IR_NODE(b, IR_STORE, ir_type(IR_VOID), pointer, value);
}

IrNode *ir_as_block(IrBuilder *b, IrNode *statement)
{
    if (statement && statement->op == IR_BLOCK && !statement->var) return statement;
    return ir_statement(b, IR_BLOCK, NULL, statement);
}

IrNode *ir_if(IrBuilder *b, IrNode *condition, IrNode *then, IrNode *otherwise)
{
    then = ir_as_block(b, then);
    otherwise = ir_as_block(b, otherwise);
    return IR_NODE(b, IR_IF, ir_type(IR_VOID), condition, then, otherwise);
}

IrNode *ir_for(IrBuilder *b, IrRole role, IrVar *counter, IrNode *first, IrNode *end, IrNode *body)
{
    IrNode *loop = IR_NODE(b, IR_FOR, ir_type(IR_VOID), first, end, ir_as_block(b, body));
    loop->var = counter;
    loop->role = role;
    return loop;
}

IrNode *ir_loop(IrBuilder *b, IrNode *body)
{
    return IR_NODE(b, IR_LOOP, ir_type(IR_VOID), ir_as_block(b, body));
}

static IrNode *extreme(IrBuilder *b, IrType type, bool largest)
{
    if (ir_is_float(type))
        return ir_const(b, type, ir_float_value(type.scalar, largest ? INFINITY : -INFINITY));
    uint64_t least = 0;
    if (ir_is_signed(type)) least = UINT64_C(1) << (8 * ir_scalars[type.scalar].size_bytes - 1);
    return ir_const(b, type, ir_integer_value(type.scalar, largest ? ~least : least));
}

IrNode *ir_identity(IrBuilder *b, IrCombine combine, IrType type)
{
    switch (combine) {
    case IR_COMBINE_MUL:
    case IR_COMBINE_ALL: return ir_number(b, type, 1);
    case IR_COMBINE_AND: return ir_number(b, type, -1);
    case IR_COMBINE_MIN: return extreme(b, type, true);
    case IR_COMBINE_MAX: return extreme(b, type, false);
    default: return ir_number(b, type, 0);
    }
}

IrNode *ir_combine(IrBuilder *b, IrCombine combine, IrNode *left, IrNode *right)
{
    static const struct {
        IrOp on_numbers, on_truths;
    } ops[IR_COMBINE_COUNT] = {
        [IR_COMBINE_ADD] = {IR_ADD, IR_OR},  [IR_COMBINE_MUL] = {IR_MUL, IR_AND},
        [IR_COMBINE_MIN] = {IR_MIN, IR_AND}, [IR_COMBINE_MAX] = {IR_MAX, IR_OR},
        [IR_COMBINE_AND] = {IR_AND, IR_AND}, [IR_COMBINE_OR] = {IR_OR, IR_OR},
        [IR_COMBINE_XOR] = {IR_XOR, IR_XOR}, [IR_COMBINE_ALL] = {IR_AND, IR_AND},
        [IR_COMBINE_ANY] = {IR_OR, IR_OR},
    };
    IrType type = left->type, truth = ir_with_lanes(ir_type(IR_BOOL), type.lanes);
    if (type.scalar != IR_BOOL && combine != IR_COMBINE_ALL && combine != IR_COMBINE_ANY)
        return ir_binary(b, ops[combine].on_numbers, left, right);
    left = ir_cast(b, truth, left);
    right = ir_cast(b, truth, right);
    return ir_cast(b, type, ir_binary(b, ops[combine].on_truths, left, right));
}
