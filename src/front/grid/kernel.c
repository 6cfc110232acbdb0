/* The loops around a kernel's body, its parameters, and the arrays that a group shares. */
#include "front/grid/grid.h"
#include "front/syntax/layout.h"
#include "ir/text.h"
#include "ir/verify.h"

/* Enough for 4 KiB of arguments, whether as single words or as one struct. Further or larger
 * structs are passed in memory, since drivers are slow to compile a kernel that copies that many
 * parameters into an array. */
enum { MOST_PARTS = 1100, LARGEST_IN_PARTS_BYTES = 4096 };

IrNode *grid_position(Lower *l, IrOp op, int dimension)
{
    IrNode *node = ir_node(l->b, op, ir_type(IR_I64), NULL, 0);
    node->number = dimension;
    return node;
}

IrNode *grid_array(Lower *l, const void *key, const char *name, CType *type, IrNode *size_bytes)
{
    Grid *grid = grid_of(l);
    if (!grid->group)
        lower_fail(l, l->b->place,
                   "a recursive function, or one in another file, cannot have memory that a group "
                   "shares; pass it a pointer");
    IrVar *array = map_get(&grid->shared, key);
    if (array) return ir_use(l->b, array);
    IrType element = ctype_storage_element(l->unit, type);
    int align_bytes = type->align_bytes > 16 ? type->align_bytes : 16;
    array = ir_array_var_new(l->b, name, element, align_bytes);
    if (size_bytes->op == IR_CONST) grid->shared_bytes += size_bytes->value.i;
    IrNode *each = ir_i64(l->b, ir_size_bytes(element));
    IrNode *rounded = lower_binary(l, IR_ADD, size_bytes, ir_i64(l->b, each->value.i - 1));
    lower_prepend(l, grid->group,
                  ir_statement(l->b, IR_ARRAY, array, lower_binary(l, IR_DIV, rounded, each)));
    map_put(l->arena, &grid->shared, key, array);
    return ir_use(l->b, array);
}

/* All shared arrays of unspecified length are the same array, whose size the launch gives. */
bool grid_variable(Lower *l, Decl *variable, Value *value)
{
    if (!variable->is_shared) return false;
    Grid *grid = grid_of(l);
    CType *type = variable->type;
    bool is_open = type->size_bytes < 0 && grid->group;
    IrNode *size_bytes =
        is_open ? ir_use(l->b, grid->params[GRID_SHARED_BYTES]) : ir_i64(l->b, type->size_bytes);
    *value = value_memory(
        type, grid_array(l, is_open ? (void *)grid : variable, variable->name, type, size_bytes));
    return true;
}

bool grid_must_inline(Lower *l, Decl *function)
{
    return true;
}

void grid_enter_function(Lower *l)
{
    grid_of(l)->group = NULL;
}

IrLoopHints grid_hints_for(Lower *l, const Node *loop)
{
    return hints_at(grid_of(l)->hints, loop->begin);
}

/* ---- Parameters ---- */

static IrNode *add_part(Lower *l, json_t *parts, const char *name, CType *type, int64_t offset)
{
    IrVar *param = ir_var_new(l->b, name, IR_VAR_FIXED, type->ir);
    LIST_PUSH(l->arena, l->func->params, param);
    const char *layout = type->kind == CTYPE_POINTER ? layout_behind(l->unit, type) : "";
    json_array_append_new(parts, json_pack("[Is]", (json_int_t)offset, layout));
    return ir_use(l->b, param);
}

/* Adds a parameter for each scalar in an argument, and assigns it to the item's copy at `place`.
 * `offset` is where `place` lies in the whole argument, in bytes. */
static void add_parts(Lower *l, json_t *parts, const char *name, Value place, int64_t offset)
{
    CType *type = place.type;
    Fields fields = ctype_fields(l->unit, type);
    if (ctype_is_scalar(type)) {
        lower_assign(l, place, value_scalar(type, add_part(l, parts, name, type, offset)));
    } else if (type->kind == CTYPE_RECORD && !type->is_opaque) {
        LIST_FOR (field, fields) {
            CType *held = field->is_reference ? ctype_pointer(l->unit, field->type) : field->type;
            add_parts(l, parts, arena_printf(l->arena, "%s.%s", name, field->name),
                      lower_part(l, place, held, field->offset_bits / 8),
                      offset + field->offset_bits / 8);
        }
    } else {
        CType *element = type->element
                             ? type->element
                             : ctype_scalar(l->unit, ctype_storage_element(l->unit, type).scalar);
        int64_t count = type->element ? type->count : type->size_bytes / element->size_bytes;
        for (int64_t at = 0; at < count * element->size_bytes; at += element->size_bytes)
            add_parts(l, parts, name, lower_part(l, place, element, at), offset + at);
    }
}

static bool points_to_shared(const Decl *param)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(param->cursor));
    CXType pointee = type.kind == CXType_Pointer ? clang_getPointeeType(type) : type;
    return param->type->kind == CTYPE_POINTER && ctype_space(pointee) == IR_LOCAL;
}

static bool is_large(Lower *l, const Decl *param)
{
    CType *type = param->type;
    if (param->is_reference || type->kind != CTYPE_RECORD) return false;
    if (type->size_bytes > GRID_MOST_ARGUMENT_BYTES)
        lower_fail(
            l, param->place,
            "'%s' has %lld bytes, and an argument of a kernel at most %d; put it in a buffer",
            param->name, (long long)type->size_bytes, GRID_MOST_ARGUMENT_BYTES);
    int64_t words = type->size_bytes / ir_size_bytes(ctype_storage_element(l->unit, type));
    return type->size_bytes > LARGEST_IN_PARTS_BYTES ||
           l->func->params.count + words > MOST_PARTS + 1;
}

static Value add_argument(Lower *l, json_t *arguments, Decl *param, bool is_in_memory)
{
    const char *name = *param->name ? param->name : "unnamed";
    CType *type = param->is_reference ? ctype_pointer(l->unit, param->type) : param->type;
    bool is_shared = l->unit->is_opencl && points_to_shared(param);
    json_t *parts = json_array();
    json_array_append_new(arguments,
                          json_pack("{sssssIso}", "name", name, "kind",
                                    is_shared                     ? "local"
                                    : type->kind == CTYPE_POINTER ? "buffer"
                                                                  : "value",
                                    "size_bytes", (json_int_t)type->size_bytes, "parts", parts));
    if (is_shared) {
        IrNode *size_bytes = add_part(l, parts, name, ctype_scalar(l->unit, IR_I64), 0);
        return value_scalar(type, grid_array(l, param, name, type->element, size_bytes));
    }
    if (is_in_memory) {
        json_object_set_new(json_array_get(arguments, json_array_size(arguments) - 1),
                            GRID_IN_MEMORY, json_true());
        type = ctype_pointer(l->unit, type);
    }
    if (param->is_reference || is_in_memory)
        return value_memory(param->type, add_part(l, parts, name, type, 0));
    if (ctype_is_scalar(type)) return value_scalar(type, add_part(l, parts, name, type, 0));
    Value copy = lower_local(l, name, type);
    add_parts(l, parts, name, copy, 0);
    return copy;
}

/* ---- The loops ---- */

/* Opens one loop for each dimension, with x innermost. A size of 0 is unknown until launch. */
static void open_loops(Lower *l, IrRole role, const int *sizes, int lanes)
{
    int first = role == IR_GROUP ? GRID_GROUPS : GRID_ITEMS;
    for (int d = GRID_DIMENSIONS - 1; d >= 0; d--) {
        IrNode *end =
            sizes[d] ? ir_i64(l->b, sizes[d]) : ir_use(l->b, grid_of(l)->params[first + d]);
        IrVar *counter = ir_var_new(
            l->b, arena_printf(l->arena, "%s_%c", role == IR_GROUP ? "group" : "item", "xyz"[d]),
            IR_VAR_FIXED, ir_type(IR_I64));
        IrNode *loop = ir_for(l->b, role, counter, ir_i64(l->b, 0), end, NULL);
        if (d == 0) loop->hints.unroll = lanes;
        lower_emit(l, loop);
        lower_enter(l, ir_body(loop));
    }
}

static void add_geometry(Lower *l)
{
    static const char *const names[GRID_PARAMS] = {
        "groups_x", "groups_y", "groups_z", "items_x", "items_y",     "items_z",
        "offset_x", "offset_y", "offset_z", "rank",    "shared_bytes"};
    for (int i = 0; i < GRID_PARAMS; i++) {
        grid_of(l)->params[i] = ir_var_new(l->b, names[i], IR_VAR_FIXED, ir_type(IR_I64));
        LIST_PUSH(l->arena, l->func->params, grid_of(l)->params[i]);
    }
}

/* In a kernel with a fence, every atomic is ordered. A fence is there to order an item's writes
 * before the atomic by which it signals the others. */
static void order_atomics(Lower *l, IrNode *body)
{
    IrNodes atomics = {0};
    ir_collect(l->arena, body, IR_ATOMIC, &atomics);
    LIST_FOR (atomic, atomics) (*atomic)->ordered = true;
}

/* Adds the parameters, inlines the function as the item's code, and ends the kernel. A large
 * parameter is treated as a reference for this one call, so that it is not copied. */
static void add_body(Lower *l, Decl *function, json_t *arguments)
{
    IrFunc *kernel = l->func;
    IrNode *item = l->block;
    int count = function->params.count;
    Value *args = NEW_ARRAY(l->arena, Value, count + 1);
    IrVar **addresses = NEW_ARRAY(l->arena, IrVar *, count + 1);
    for (int i = 0; i < count; i++) {
        Decl *param = function->params.at[i];
        bool is_in_memory = is_large(l, param);
        args[i] = add_argument(l, arguments, param, is_in_memory);
        if (is_in_memory) addresses[i] = kernel->params.at[kernel->params.count - 1];
        param->is_reference |= is_in_memory;
    }
    lower_invoke_with(l, function, args);
    if (grid_of(l)->has_fence) order_atomics(l, kernel->body);
    lower_end_function(l);
    for (int i = 0; i < count; i++) {
        if (!addresses[i]) continue;
        function->params.at[i]->is_reference = false;
        grid_copy_if_changed(l, kernel, item, addresses[i], args[i].type);
    }
}

json_t *grid_kernel(Lower *l, Decl *function, const char *name, GridShape shape)
{
    static const int ones[GRID_DIMENSIONS] = {1, 1, 1}, unknown[GRID_DIMENSIONS];
    Grid *grid = grid_of(l);
    *grid = (Grid){grid->hints, grid->language};
    l->b->place = function->place;
    IrFunc *kernel =
        ir_func_new(l->b, arena_printf(l->arena, "%s" GRID_KERNEL, name), ir_type(IR_VOID));
    kernel->is_kernel = true;
    lower_begin_function(l, kernel, NEW(l->arena, Frame));
    add_geometry(l);
    open_loops(l, IR_GROUP, shape.is_single ? ones : unknown, shape.group_lanes);
    grid->group = l->block;
    open_loops(l, IR_ITEM, shape.is_single ? ones : shape.items, shape.item_lanes);

    json_t *arguments = json_array();
    add_body(l, function, arguments);
    const int *items = shape.is_single ? ones : shape.items;
    json_t *description =
        json_pack("{sssos[iii]sI}", "name", name, "arguments", arguments, "items", items[0],
                  items[1], items[2], "shared_bytes", (json_int_t)grid->shared_bytes);
    if (shape.most_items)
        json_object_set_new(description, GRID_MOST_ITEMS, json_integer(shape.most_items));
    return description;
}

json_t *grid_program(Lower *l, json_t *kernels, Error *err)
{
    if (ir_verify(l->b->module, err))
        return json_pack("{sis[s]so}", GRID_FORMAT, GRID_FORMAT_VERSION, "ir",
                         ir_print(l->arena, l->b->module, true), "kernels", kernels);
    json_decref(kernels);
    ir_blame_maker("the front end", err);
    return NULL;
}
