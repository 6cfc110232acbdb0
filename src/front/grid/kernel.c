/* The loops around a kernel's body, its parameters, and the arrays that a group shares. */
#include "front/grid/grid.h"
#include "front/syntax/ctype.h"
#include "ir/text.h"
#include "ir/verify.h"

IrNode *grid_position(Lower *l, IrOp op, int dimension)
{
    IrNode *node = ir_node(l->b, op, ir_type(IR_I64), NULL, 0);
    node->number = dimension;
    return node;
}

IrNode *grid_array(Lower *l, const void *key, const char *name, IrType element, int align_bytes,
                   IrNode *size_bytes)
{
    Grid *grid = grid_of(l);
    if (!grid->group)
        lower_fail(l, l->b->place,
                   "a recursive function, or one in another file, cannot have memory that a group "
                   "shares; pass it a pointer");
    IrVar *array = map_get(&grid->shared, key);
    if (array) return ir_use(l->b, array);
    array = ir_array_var_new(l->b, name, element, align_bytes > 16 ? align_bytes : 16);
    if (size_bytes->op == IR_CONST) grid->shared_bytes += size_bytes->value.i;
    IrNode *each = ir_i64(l->b, ir_size_bytes(element));
    IrNode *rounded = lower_binary(l, IR_ADD, size_bytes, ir_i64(l->b, each->value.i - 1));
    lower_prepend(l, grid->group,
                  ir_statement(l->b, IR_ARRAY, array, lower_binary(l, IR_DIV, rounded, each)));
    map_put(l->arena, &grid->shared, key, array);
    return ir_use(l->b, array);
}

/* All shared arrays of unspecified length are the same array, whose size the launch gives. */
IrNode *grid_shared_variable(Lower *l, LLVMValueRef global)
{
    Grid *grid = grid_of(l);
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    int64_t size = (int64_t)LLVMABISizeOfType(l->code->layout, type);
    bool is_open = !size && LLVMIsDeclaration(global) && grid->group;
    CType *declared = debug_variable(l, global).type;
    return grid_array(l, is_open ? (void *)grid : global, bitcode_source_name(l->code, global),
                      declared ? ctype_storage_element(l->unit, declared)
                               : import_storage_element(l, type),
                      (int)LLVMGetAlignment(global),
                      is_open ? ir_use(l->b, grid->params[GRID_SHARED_BYTES]) : ir_i64(l->b, size));
}

Inlining grid_inlining(void *context, LLVMValueRef function)
{
    LLVMLinkage linkage = LLVMGetLinkage(function);
    bool may_be_replaced = linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage;
    return may_be_replaced ? INLINE_NEVER : INLINE_ALWAYS;
}

/* ---- Parameters ---- */

static IrNode *add_part(Lower *l, json_t *parts, GridPart part)
{
    IrVar *param = ir_var_new(l->b, part.name, IR_VAR_FIXED, part.type->ir);
    LIST_PUSH(l->arena, l->func->params, param);
    const char *layout = part.type->kind == CTYPE_POINTER ? layout_behind(l->unit, part.type) : "";
    json_array_append_new(parts, json_pack("[Is]", (json_int_t)part.offset_bytes, layout));
    return ir_use(l->b, param);
}

/* Adds the argument's parameters to the kernel, and the values of its parts to `values`. Returns
 * its description. */
static json_t *add_argument(Lower *l, const GridArgument *argument, IrNodes *values)
{
    json_t *parts = json_array();
    CType *type = argument->type;
    if (argument->is_shared) {
        IrNode *size_bytes =
            add_part(l, parts, (GridPart){argument->name, ctype_scalar(l->unit, IR_I64)});
        LIST_PUSH(l->arena, *values,
                  grid_array(l, argument, argument->name,
                             ctype_storage_element(l->unit, type->element),
                             type->element->align_bytes, size_bytes));
    } else {
        LIST_FOR (part, argument->parts) LIST_PUSH(l->arena, *values, add_part(l, parts, *part));
    }
    bool is_buffer = type->kind == CTYPE_POINTER && argument->parts.at->type == type;
    json_t *description = json_pack("{sssssIso}", "name", argument->name, "kind",
                                    argument->is_shared ? "local"
                                    : is_buffer         ? "buffer"
                                                        : "value",
                                    "size_bytes", (json_int_t)type->size_bytes, "parts", parts);
    if (argument->is_in_memory) json_object_set_new(description, GRID_IN_MEMORY, json_true());
    return description;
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

typedef struct KernelBody {
    const GridEntry *entry;
    json_t *arguments;
} KernelBody;

/* Adds the parameters, and imports the entry as the item's code. */
static void add_body(Lower *l, void *context)
{
    const KernelBody *body = context;
    const GridEntry *entry = body->entry;
    IrFunc *kernel = l->func;
    IrNode *item = grid_of(l)->item = l->block;
    IrNodes values = {0};
    LIST_FOR (argument, entry->arguments)
        json_array_append_new(body->arguments, add_argument(l, argument, &values));
    import_body(l, entry->function, values, false);
    if (grid_of(l)->has_fence) order_atomics(l, kernel->body);
    IrVar **param = kernel->params.at + GRID_PARAMS;
    LIST_FOR (argument, entry->arguments) {
        if (argument->is_in_memory) grid_copy_if_changed(l, kernel, item, *param, argument->type);
        param += argument->parts.count;
    }
}

json_t *grid_kernel(Lower *l, const GridEntry *entry, const char *name, GridShape shape)
{
    static const int ones[GRID_DIMENSIONS] = {1, 1, 1}, unknown[GRID_DIMENSIONS];
    Grid *grid = grid_of(l);
    *grid = (Grid){grid->language};
    l->b->place = entry->place;
    IrFunc *kernel =
        ir_func_new(l->b, arena_printf(l->arena, "%s" GRID_KERNEL, name), ir_type(IR_VOID));
    kernel->is_kernel = true;
    l->func = kernel;
    l->block = kernel->body = ir_block(l->b, NULL);
    add_geometry(l);
    open_loops(l, IR_GROUP, shape.is_single ? ones : unknown, shape.group_lanes);
    grid->group = l->block;
    open_loops(l, IR_ITEM, shape.is_single ? ones : shape.items, shape.item_lanes);

    json_t *arguments = json_array();
    bool is_imported = lower_attempt(l, add_body, &(KernelBody){entry, arguments});
    grid->group = NULL;
    if (!is_imported) {
        json_decref(arguments);
        longjmp(*l->on_failure, 1);
    }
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
