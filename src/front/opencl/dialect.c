/* Lowers the built-in functions of OpenCL C that are operations of the IR. By now builtins.c has
 * given bodies to all others, and has split those on vectors into lanes. */
#include "front/opencl/dialect.h"

#include "base/text.h"
#include "ir/math.h"

#include <string.h>

typedef struct Builtin Builtin;
typedef void Handler(Lower *l, Call *call, const Builtin *row);

struct Builtin {
    const char *name;
    Handler *lower;
    int number;
};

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

static void position(Lower *l, Call *call, const Builtin *row)
{
    IrNode *dimension = lower_pin(l, "dimension", call_argument(l, call, 0, SIGN_UNSIGNED));
    if (dimension->op == IR_CONST) {
        call_returns(l, call, position_along(l, row->number, dimension->value.i));
        return;
    }
    IrNode *answer = position_along(l, row->number, GRID_DIMENSIONS);
    for (int d = 0; d < GRID_DIMENSIONS; d++)
        answer = ir_select(
            l->b,
            ir_binary(l->b, IR_EQ, lower_again(l, dimension), ir_number(l->b, dimension->type, d)),
            position_along(l, row->number, d), answer);
    call_returns(l, call, answer);
}

static void rank(Lower *l, Call *call, const Builtin *row)
{
    call_returns(l, call, lower_cast(l, ir_type(IR_U32), launch_number(l, GRID_RANK)));
}

static void barrier(Lower *l, Call *call, const Builtin *row)
{
    lower_emit(l, ir_statement(l->b, IR_BARRIER, NULL, NULL));
}

static void fence(Lower *l, Call *call, const Builtin *row)
{
    grid_of(l)->has_fence |= row->number;
}

static void group_scratch(Lower *l, Call *call, const Builtin *row)
{
    enum { BYTES_PER_ITEM = 8 };
    IrNode *size_bytes = ir_i64(l->b, BYTES_PER_ITEM);
    for (int d = 0; d < GRID_DIMENSIONS; d++)
        size_bytes = ir_binary(l->b, IR_MUL, size_bytes, launch_number(l, GRID_ITEMS + d));
    call_returns(l, call,
                 grid_array(l, row, "collective", ir_type(IR_U64), BYTES_PER_ITEM, size_bytes));
}

// clang-format off
static const Builtin builtins[] = {
    {"get_global_id", position, GLOBAL_ID},      {"get_global_size", position, GLOBAL_SIZE},
    {"get_local_id", position, IR_ITEM_ID},      {"get_local_size", position, IR_ITEM_COUNT},
    {"get_group_id", position, IR_GROUP_ID},     {"get_num_groups", position, IR_GROUP_COUNT},
    {"get_global_offset", position, GLOBAL_OFFSET}, {"get_work_dim", rank},
    {"barrier", barrier},                        {"wait_group_events", barrier},
    {"mem_fence", fence, true}, {"read_mem_fence", fence, true}, {"write_mem_fence", fence, true},
    {"prefetch", fence, false},                  {"__troika_group_scratch", group_scratch},
};
// clang-format on

static const Builtin *builtin_named(const char *name)
{
    for (const Builtin *row = builtins; row < builtins + COUNT_OF(builtins); row++)
        if (!strcmp(name, row->name)) return row;
    return NULL;
}

bool opencl_is_primitive(const Overload *overload)
{
    return builtin_named(overload->name);
}

/* ---- Atomics and math ---- */

static const char *after(const char *name, const char *prefix)
{
    return starts_with(name, prefix) ? name + strlen(prefix) : NULL;
}

/* The library's own form takes the order of the operation first. */
static bool atomic(Lower *l, Call *call, const Overload *overload)
{
    const char *name = overload->name, *ordered = after(name, "__ordered_");
    const char *operation = ordered                  ? ordered
                            : after(name, "atomic_") ? after(name, "atomic_")
                                                     : after(name, "atom_");
    int first = ordered != NULL, earlier = l->block->kids.count;
    if (!operation || overload->params.count <= first) return false;
    Sign sign = overload_is_unsigned(&overload->params.at[first]) ? SIGN_UNSIGNED : SIGN_SIGNED;
    if (!grid_atomic(l, operation, call, first, sign)) return false;
    for (int i = earlier; ordered && i < l->block->kids.count; i++)
        if (ir_kid(l->block, i)->op == IR_ATOMIC)
            ir_kid(l->block, i)->ordered |= !LLVMIsNull(call_operand(call, 0));
    return true;
}

/* The library declares the IR's functions that OpenCL C lacks with a prefix. */
static const IrMath *math_of(Lower *l, const Overload *overload)
{
    const char *own = after(overload->name, "__ir_");
    const IrMath *math = ir_math_named(own ? own : overload_plain_name(overload));
    if (own) return math ? math : ir_math_named(arena_printf(l->arena, IR_QUICK "%s", own));
    if (!math || overload->params.count != ir_math_arg_count(math)) return NULL;
    for (int i = 0; i < overload->params.count; i++) {
        const OverloadParam *param = &overload->params.at[i];
        const char *types = math->signature[i + 1] == 'f' ? "fd" : "i";
        if (param->lanes || param->is_pointer || !strchr(types, *param->type)) return NULL;
    }
    return math;
}

static bool math_call(Lower *l, Call *call, const Overload *overload)
{
    const IrMath *math = math_of(l, overload);
    if (!math) return false;
    IrNode *operands[IR_MATH_MAX_ARGS];
    for (int i = 0; i < call->count; i++)
        operands[i] =
            call_argument(l, call, i, math->signature[i + 1] == 'u' ? SIGN_UNSIGNED : SIGN_SIGNED);
    IrNode *value = lower_fold(l, ir_math(l->b, math, operands));
    IrType type = import_part_types(l, LLVMTypeOf(call->instruction)).at[0].type;
    bool fits = ir_size_bytes(type) == ir_size_bytes(value->type);
    call_returns(l, call, fits ? value : lower_cast(l, type, value));
    return true;
}

/* ---- The dialect ---- */

/* OpenCL's own functions are overloaded, so their names are mangled. The user's are not. */
static bool own_call(Lower *l, Call *call)
{
    Overload overload;
    if (total_call(l, call) || opencl_printf(l, call) || opencl_channel_call(l, call) ||
        opencl_handle_call(l, call) || opencl_space_call(l, call))
        return true;
    if (!starts_with(call->name, "_Z")) return false;
    bool is_understood = overload_demangle(l->arena, call->name, &overload);
    const Builtin *row = is_understood ? builtin_named(overload.name) : NULL;
    if (row) row->lower(l, call, row);
    if (row || (is_understood && (atomic(l, call, &overload) || math_call(l, call, &overload))))
        return true;
    lower_fail(l, l->b->place,
               "'%s' is not supported with these types; troika has OpenCL C 3.0 without "
               "sub-groups, pipes and enqueueing on the device",
               is_understood ? overload.name : call->name);
}

static IrNode *variable(Lower *l, LLVMValueRef global)
{
    if (opencl_is_channel(l, global))
        lower_fail(l, l->b->place, "the channel '%s' can only be read or written, by its own name",
                   llvm_name(global));
    if (opencl_space_of(global) == SPACE_LOCAL) return grid_shared_variable(l, global);
    return opencl_program_variable(l, global);
}

static void declare(Lower *l, Function *function)
{
    function->ir->is_exported = ir_name_find(&opencl_of(l)->exports, function->link_name);
}

const Dialect opencl_dialect = {own_call, variable, declare};
