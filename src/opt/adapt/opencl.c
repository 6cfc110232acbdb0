/* Refuses what the OpenCL device cannot do, and gives each kernel its new parameters. */
#include "opt/adapt/opencl.h"

#include "opt/adapt/opencl_log.h"
#include "opt/edit.h"

enum { TABLE_ALIGN_BYTES = 128 };

static const char other_devices[] = "or choose another device with TROIKA_DEVICE";

static bool is_supported(const IrNode *node, OpenclAbilities abilities, Error *err)
{
    if (node->op == IR_CALL)
        return error_at(err, node->place,
                        "OpenCL has no recursion, and '%s' is recursive; write it as a loop, %s",
                        node->callee->name, other_devices);
    if (node->op == IR_ATOMIC && ir_size_bytes(node->var->type) == 8 && !abilities.wide_atomics)
        return error_at(err, node->place,
                        "this OpenCL device has no 64-bit atomics; use a 32-bit type, %s",
                        other_devices);
    if (node->type.scalar == IR_F64 && !abilities.doubles)
        return error_at(err, node->place,
                        "this OpenCL device has no double precision; use float, "
                        "with constants such as 1.0f, %s",
                        other_devices);
    LIST_FOR (kid, node->kids)
        if (!is_supported(*kid, abilities, err)) return false;
    return true;
}

static IrType pointer_to(IrSpace space)
{
    return (IrType){IR_PTR, 1, (uint8_t)space};
}

/* Arrays outside the item loop are local, and those inside it private. Pointers are stored as
 * numbers, so an array of pointers becomes one of u64. */
static void place_arrays(IrNode *s, IrSpace space)
{
    if (s->op == IR_ARRAY) s->var->type = pointer_to(space);
    if (s->op == IR_ARRAY && s->var->element.scalar == IR_PTR) s->var->element = ir_type(IR_U64);
    if (s->op == IR_FOR && s->role == IR_ITEM) space = IR_PRIVATE;
    LIST_FOR (kid, s->kids) place_arrays(*kid, space);
}

static IrVar *add_parameter(IrBuilder *b, IrFunc *kernel, const char *name, const char *suffix,
                            IrType type)
{
    IrVar *param =
        ir_var_new(b, arena_printf(b->module->arena, "%s%s", name, suffix), IR_VAR_FIXED, type);
    LIST_PUSH(b->module->arena, kernel->params, param);
    return param;
}

/* Adds the parameters that pass one original argument. Returns the expression that replaces `var`
 * in the kernel's code, or NULL if `var` itself is still a parameter. */
static IrNode *take_argument(IrBuilder *b, IrFunc *kernel, IrVar *var)
{
    if (var->type.scalar == IR_BOOL)
        return ir_cast(b, var->type,
                       ir_use(b, add_parameter(b, kernel, var->name, "", ir_type(IR_U8))));
    if (var->type.scalar != IR_PTR) {
        LIST_PUSH(b->module->arena, kernel->params, var);
        return NULL;
    }
    IrVar *heap = add_parameter(b, kernel, var->name, ".heap", pointer_to(IR_GLOBAL));
    IrVar *address = add_parameter(b, kernel, var->name, "", ir_type(IR_I64));
    heap->buffer = var->buffer;
    return ir_index(b, ir_use(b, heap), ir_use(b, address), 1);
}

static IrNode *item_loop_of(IrBuilder *b, IrFunc *kernel)
{
    IrNodes loops = {0};
    edit_loops_with_role(b->module->arena, kernel->body, IR_ITEM, &loops);
    return loops.at[0];
}

static void adapt_kernel(IrBuilder *b, IrFunc *kernel, const int64_t *table_offsets,
                         uint64_t heap_base, IrNodes *messages)
{
    IrNode *code = ir_body(item_loop_of(b, kernel));
    IrVars original = kernel->params;
    kernel->params = (IrVars){0};
    b->place = kernel->place;
    IrVar *heap = add_parameter(b, kernel, "heap", "", pointer_to(IR_GLOBAL));
    IrVar *tables = add_parameter(b, kernel, "tables", "", ir_type(IR_I64));
    IrVar *log = add_parameter(b, kernel, "log", "", ir_type(IR_I64));
    opencl_lower_messages(b, code, ir_index(b, ir_use(b, heap), ir_use(b, log), 1), messages);

    LIST_FOR (param, original) {
        const IrNode *argument = take_argument(b, kernel, *param);
        if (argument) ir_substitute(b, code, *param, argument);
    }
    for (int i = 0; i < b->module->symbols.count; i++) {
        IrNode *address = edit_with(b, IR_ADD, ir_use(b, tables), table_offsets[i]);
        ir_substitute(b, code, b->module->symbols.at[i], ir_index(b, ir_use(b, heap), address, 1));
    }
    place_arrays(kernel->body, IR_LOCAL);

    /* A computed address reaches a buffer without using its parameter, which `restrict` forbids.
     * The parameters' buffer numbers are what allows `restrict`, so they are then dropped. */
    if (!opencl_assign_address_spaces(b, kernel, code, heap, heap_base)) return;
    LIST_FOR (param, kernel->params) (*param)->buffer = 0;
}

bool opencl_adapt(Arena *arena, const IrModule *original, OpenclAbilities abilities, Adapted *out,
                  Error *err)
{
    IrBuilder b = {.module = ir_module_clone(arena, original)};
    *out = (Adapted){b.module, .tables = {arena}};
    int64_t *table_offsets = NEW_ARRAY(arena, int64_t, b.module->symbols.count);
    for (int i = 0; i < b.module->symbols.count; i++) {
        const IrVar *table = b.module->symbols.at[i];
        while (out->tables.length % TABLE_ALIGN_BYTES) text_append(&out->tables, "", 1);
        table_offsets[i] = (int64_t)out->tables.length;
        text_append(&out->tables, table->data, (size_t)table->size_bytes);
    }
    out->has_one_item = NEW_ARRAY(arena, bool, b.module->funcs.count);
    LIST_FOR (func, b.module->funcs) {
        if (!(*func)->is_kernel) continue;
        if (!is_supported((*func)->body, abilities, err)) return false;
        IrNode *items = item_loop_of(&b, *func);
        if (abilities.mistakes_skipped_barriers && opencl_may_skip_barriers(items)) {
            out->has_one_item[func - b.module->funcs.at] = true;
            if (!opencl_serialise_items(&b, items, abilities.limits, err)) return false;
        }
        adapt_kernel(&b, *func, table_offsets, abilities.heap_base, &out->messages);
    }
    b.module->symbols.count = 0;
    return true;
}
