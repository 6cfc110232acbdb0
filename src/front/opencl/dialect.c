/* Lowers OpenCL C's built-in functions. Those that can be written in OpenCL C itself are in
 * include/troika/opencl/library.cl, for scalars, and are applied here to each lane. */
#include "front/opencl/dialect.h"

#include "ir/math.h"

#include <string.h>

enum { MOST_ARGS = 6 };

typedef struct Builtin Builtin;
typedef Value Handler(Lower *l, Node *call, const Builtin *row);

struct Builtin {
    const char *name;
    Handler *lower;
    int number;
};

static Value argument(Lower *l, const Node *call, int index)
{
    Value value = lower_expression(l, ast_kid(call, index));
    if (!ctype_is_scalar(value.type)) return value;
    return value_scalar(value.type, lower_pin(l, "argument", lower_read(l, value)));
}

static Value as_result(Lower *l, const Node *call, IrNode *result)
{
    return value_scalar(call->type, lower_cast(l, call->type->ir, result));
}

/* ---- Work-items ---- */

enum { GLOBAL_ID = IR_OP_COUNT, GLOBAL_SIZE, GLOBAL_OFFSET };

static IrNode *launch_number(Lower *l, int param)
{
    if (grid_of(l)->group) return ir_use(l->b, grid_of(l)->params[param]);
    const void *key = (const void *)&grid_of(l)->params[param];
    IrVar *global = map_get(&l->symbols, key);
    if (!global) global = ir_global_new(l->b, arena_printf(l->arena, GRID_GLOBAL "%d", param));
    map_put(l->arena, &l->symbols, key, global);
    return lower_cast(l, ir_type(IR_I64), ir_use(l->b, global));
}

static IrNode *position_along(Lower *l, int what, int64_t dimension)
{
    IrBuilder *b = l->b;
    int d = (int)dimension;
    if (dimension < 0 || dimension >= GRID_DIMENSIONS)
        return ir_i64(b, what == IR_GROUP_COUNT || what == IR_ITEM_COUNT || what == GLOBAL_SIZE);
    if (what < GLOBAL_ID) return grid_position(l, (IrOp)what, d);
    if (what == GLOBAL_OFFSET) return launch_number(l, GRID_OFFSET + d);
    IrNode *whole =
        ir_binary(b, IR_MUL, grid_position(l, what == GLOBAL_ID ? IR_GROUP_ID : IR_GROUP_COUNT, d),
                  grid_position(l, IR_ITEM_COUNT, d));
    if (what == GLOBAL_SIZE) return whole;
    return ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, whole, grid_position(l, IR_ITEM_ID, d)),
                     launch_number(l, GRID_OFFSET + d));
}

static Value position(Lower *l, Node *call, const Builtin *row)
{
    IrNode *dimension = argument(l, call, 0).node;
    if (dimension->op == IR_CONST)
        return as_result(l, call, position_along(l, row->number, dimension->value.i));
    IrNode *answer = position_along(l, row->number, GRID_DIMENSIONS);
    for (int d = 0; d < GRID_DIMENSIONS; d++)
        answer = ir_select(
            l->b,
            ir_binary(l->b, IR_EQ, lower_again(l, dimension), ir_number(l->b, dimension->type, d)),
            position_along(l, row->number, d), answer);
    return as_result(l, call, answer);
}

static Value rank(Lower *l, Node *call, const Builtin *row)
{
    return as_result(l, call, launch_number(l, GRID_RANK));
}

static Value barrier(Lower *l, Node *call, const Builtin *row)
{
    lower_emit(l, ir_statement(l->b, IR_BARRIER, NULL, NULL));
    return value_none(l);
}

static Value fence(Lower *l, Node *call, const Builtin *row)
{
    grid_of(l)->has_fence |= row->number;
    return value_none(l);
}

/* async_work_group_copy: each item copies its share of the elements at once, and wait_group_events
 * is a barrier. */
static Value group_copy(Lower *l, Node *call, const Builtin *row)
{
    IrBuilder *b = l->b;
    Value to = argument(l, call, 0), from = argument(l, call, 1);
    IrNode *count = lower_read_as(l, argument(l, call, 2), IR_I64);
    IrNode *stride = row->number ? lower_read_as(l, argument(l, call, 3), IR_I64) : ir_i64(b, 1);
    IrNode *me = ir_i64(b, 0), *all = ir_i64(b, 1);
    for (int d = GRID_DIMENSIONS - 1; d >= 0; d--) {
        me = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, me, grid_position(l, IR_ITEM_COUNT, d)),
                       grid_position(l, IR_ITEM_ID, d));
        all = ir_binary(b, IR_MUL, all, grid_position(l, IR_ITEM_COUNT, d));
    }
    IrNode *left = ir_binary(b, IR_SUB, ir_binary(b, IR_ADD, count, lower_again(l, all)),
                             ir_binary(b, IR_ADD, lower_again(l, me), ir_i64(b, 1)));
    IrNode *outer = l->block;
    IrVar *round = lower_open_loop(l, "round", ir_binary(b, IR_DIV, left, lower_again(l, all)));
    IrNode *near = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, ir_use(b, round), all), me);
    IrNode *far = ir_binary(b, IR_MUL, lower_again(l, near), stride);
    CXType first = clang_getArgType(clang_getCursorType(call->decl->cursor), 0);
    bool gathers = ctype_space(clang_getPointeeType(clang_getCanonicalType(first))) == IR_LOCAL;
    lower_assign(l, lower_element(l, to, gathers ? near : far),
                 lower_element(l, from, gathers ? far : near));
    lower_enter(l, outer);
    return as_result(l, call, ir_i64(b, 1));
}

/* ---- Functions across lanes ---- */

static Value select_lanes(Lower *l, Node *call, const Builtin *row)
{
    Value otherwise = argument(l, call, 0), then = argument(l, call, 1),
          mask = argument(l, call, 2);
    if (mask.type->kind == CTYPE_VECTOR) return vector_select(l, mask, then, otherwise);
    return as_result(l, call, ir_select(l->b, lower_truth(l, mask), then.node, otherwise.node));
}

static Value vote(Lower *l, Node *call, const Builtin *row)
{
    Value x = argument(l, call, 0);
    IrNode *bits = lower_read(l, vector_lane(l, x, 0));
    for (int i = 1; x.type->kind == CTYPE_VECTOR && i < x.type->count; i++)
        bits = ir_binary(l->b, (IrOp)row->number, bits, lower_read(l, vector_lane(l, x, i)));
    return as_result(l, call, ir_binary(l->b, IR_LT, bits, ir_number(l->b, bits->type, 0)));
}

static Value shuffle(Lower *l, Node *call, const Builtin *row)
{
    Value x = argument(l, call, 0), y = row->number ? argument(l, call, 1) : x;
    Value mask = argument(l, call, 1 + row->number), lanes[VECTOR_MOST_LANES];
    for (int i = 0; i < call->type->count; i++) {
        IrNode *pick = lower_pin(l, "lane", lower_read_as(l, vector_lane(l, mask, i), IR_I64));
        IrNode *lane =
            lower_binary(l, IR_AND, lower_again(l, pick), ir_i64(l->b, x.type->count - 1));
        IrNode *is_second = lower_binary(l, IR_AND, pick, ir_i64(l->b, x.type->count));
        IrNode *second = lower_read(l, lower_element(l, y, lower_again(l, lane)));
        lanes[i] = value_scalar(x.type->element,
                                ir_select(l->b, lower_cast(l, ir_type(IR_BOOL), is_second), second,
                                          lower_read(l, lower_element(l, x, lane))));
    }
    return vector_make(l, call->type, lanes);
}

// clang-format off
static const Builtin builtins[] = {
    {"get_global_id", position, GLOBAL_ID},      {"get_global_size", position, GLOBAL_SIZE},
    {"get_local_id", position, IR_ITEM_ID},      {"get_local_size", position, IR_ITEM_COUNT},
    {"get_group_id", position, IR_GROUP_ID},     {"get_num_groups", position, IR_GROUP_COUNT},
    {"get_global_offset", position, GLOBAL_OFFSET}, {"get_work_dim", rank},
    {"barrier", barrier},                        {"wait_group_events", barrier},
    {"mem_fence", fence, true}, {"read_mem_fence", fence, true}, {"write_mem_fence", fence, true},
    {"prefetch", fence, false},
    {"async_work_group_copy", group_copy},       {"async_work_group_strided_copy", group_copy, true},
    {"select", select_lanes},   {"any", vote, IR_OR},   {"all", vote, IR_AND},
    {"shuffle", shuffle},       {"shuffle2", shuffle, true},
};
// clang-format on

/* ---- Functions that apply to each lane ---- */

static bool call_once(Lower *l, const char *name, const Value *args, int count, Value *result)
{
    Decl *function = library_overload(l, name, args, count);
    if (function) *result = lower_invoke_with(l, function, args);
    if (function) return true;
    const IrMath *math = ir_math_named(name);
    if (!math || count != ir_math_arg_count(math) || args[0].type->kind != CTYPE_NUMBER)
        return false;
    IrNode *operands[IR_MATH_MAX_ARGS];
    for (int i = 0; i < count; i++)
        operands[i] = lower_read_as(l, args[i],
                                    ir_math_type(math->signature[i + 1], args[0].type->ir).scalar);
    IrNode *value = ir_math(l->b, math, operands);
    *result = value_scalar(ctype_scalar(l->unit, value->type.scalar), value);
    return true;
}

/* A pointer to a vector, such as sincos takes, becomes a pointer to the lane. */
static Value argument_lane(Lower *l, Value arg, int lane)
{
    if (arg.type->kind != CTYPE_POINTER) return vector_lane(l, arg, lane);
    Value place = vector_lane(l, lower_element(l, arg, ir_i64(l->b, 0)), lane);
    return value_scalar(ctype_pointer(l->unit, place.type), lower_address(l, place));
}

static bool call_library(Lower *l, Node *call, const char *name, Value *result)
{
    int count = call->kids.count;
    Value args[MOST_ARGS], each[MOST_ARGS], lanes[VECTOR_MOST_LANES];
    if (count > MOST_ARGS) return false;
    for (int i = 0; i < count; i++) args[i] = argument(l, call, i);
    if (call_once(l, name, args, count, result)) {
        *result = lower_convert(l, *result, call->type);
        return true;
    }
    if (call->type->kind != CTYPE_VECTOR) return false;
    bool is_test = starts_with(name, "is") || !strcmp(name, "signbit");
    for (int lane = 0; lane < call->type->count; lane++) {
        for (int i = 0; i < count; i++) each[i] = argument_lane(l, args[i], lane);
        if (!call_once(l, name, each, count, &lanes[lane])) return false;
        if (is_test)
            lanes[lane] = lower_negation(l, lower_convert(l, lanes[lane], call->type->element));
    }
    *result = vector_make(l, call->type, lanes);
    return true;
}

static const char *after(const char *name, const char *prefix)
{
    return starts_with(name, prefix) ? name + strlen(prefix) : name;
}

static bool lower_own_call(Lower *l, Node *call, Value *result)
{
    const char *name = call->text;
    if (call->decl && call->decl->is_defined) return false;
    if (opencl_conversion(l, call, result) || opencl_printf(l, call, result) ||
        opencl_channel_call(l, call, result))
        return true;
    for (const Builtin *row = builtins; row < builtins + COUNT_OF(builtins); row++) {
        if (strcmp(name, row->name) != 0) continue;
        *result = row->lower(l, call, row);
        return true;
    }
    if (starts_with(name, "atom"))
        if (grid_atomic(l, after(after(name, "atomic_"), "atom_"), call, result)) return true;

    /* OpenCL's own functions are overloaded, so their names are mangled. The user's are not. */
    if (!call->decl ||
        !starts_with(unit_string(l->unit, clang_Cursor_getMangling(call->decl->cursor)), "_Z"))
        return false;
    if (call_library(l, call, after(after(after(name, "native_"), "half_"), "fast_"), result))
        return true;
    lower_fail(l, call->place,
               "'%s' is not supported with these types; troika has OpenCL C 1.2, "
               "without arithmetic on half",
               name);
}

static bool variable(Lower *l, Decl *decl, Value *value)
{
    return opencl_channel_variable(l, decl, value) || grid_variable(l, decl, value);
}

/* Only functions are shared between files. */
static bool is_on_device(Lower *l, const Decl *decl)
{
    return decl->is_function;
}

const Dialect opencl_dialect = {lower_own_call,      NULL,           grid_must_inline, is_on_device,
                                grid_enter_function, grid_hints_for, variable};
