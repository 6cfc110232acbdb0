/* before: kernel k(s: ptr) { for i in 0 .. s[0]:i32 { s[1]:ptr[i] = 0 } }
 * after:  kernel k(s: ptr, s.0: i32, s.8: ptr) { for i in 0 .. s.0 { s.8[i] = 0 } }
 *
 * Safe when nothing in the launch writes the promoted values. The kernel's summary says through
 * which parameters it writes, and each launch compares their buffers with the places it has read.
 */
#include "opt/adapt/promote_loads.h"

#include "ir/tree.h"
#include "opt/canonical/canonical.h"

#include <string.h>

enum { MOST_READS = 48 };

typedef struct Finder {
    IrBuilder b;
    IrFunc *kernel;
    PromotedKernel *promotion;

    /* Names of the parameters that an earlier attempt found to be written through. */
    Strings written;
    bool *is_size; /* by id: the variable ends up in a subscript or in a loop's bounds */
    bool changed;
    IrNodes loads;
} Finder;

/* The variable from which the address lies at a constant distance, or NULL. */
static const IrVar *fixed_base(const IrNode *address, int64_t *offset_bytes)
{
    *offset_bytes = 0;
    for (int64_t index; address->op == IR_INDEX; address = ir_kid(address, 0)) {
        if (!ir_is_number(ir_kid(address, 1), &index) || index < -PROMOTED_REACH_BYTES ||
            index > PROMOTED_REACH_BYTES)
            return NULL;
        *offset_bytes += index * address->number;
    }
    return address->op == IR_VAR ? address->var : NULL;
}

static bool find_field(const IrFunc *kernel, const IrNode *address, IrType type, ParamField *field)
{
    const IrVar *base = fixed_base(address, &field->offset_bytes);
    field->type = type;
    for (field->param = 0; field->param < kernel->params.count; field->param++)
        if (kernel->params.at[field->param] == base) return true;
    return false;
}

/* Whether a kid of the node is used as a size: in a subscript, a loop's bounds, an array's length
 * or a condition for leaving a loop. Other numbers are data, and the optimiser gains nothing from
 * knowing them. */
static bool kid_is_size(const Finder *f, IrNode *node, int kid, bool node_is_size)
{
    switch (node->op) {
    case IR_INDEX: return kid == 1;
    case IR_FOR: return kid < 2;
    case IR_ARRAY: return true;
    case IR_IF: return kid == 0 && ir_find(node, IR_EXIT);
    case IR_LET:
    case IR_DECLARE:
    case IR_SET: return f->is_size[node->var->id];
    case IR_LOAD:
    case IR_XOR: return false;
    default: return node_is_size;
    }
}

static void find_loads(Finder *f, IrNode *node, bool is_size)
{
    if (node->op == IR_VAR && is_size && !f->is_size[node->var->id])
        f->is_size[node->var->id] = f->changed = true;
    if (node->op == IR_LOAD && node->type.lanes == 1 &&
        (node->type.scalar == IR_PTR || (is_size && ir_is_integer(node->type))))
        LIST_PUSH(f->b.module->arena, f->loads, node);
    for (int i = 0; i < node->kids.count; i++)
        find_loads(f, ir_kid(node, i), kid_is_size(f, node, i, is_size));
}

/* Lists the stores at constant offsets from parameters. With `erases` it also removes them. */
static ParamFields fixed_stores(Arena *arena, IrFunc *kernel, bool erases)
{
    IrNodes stores = {0};
    ParamFields fields = {0};
    ir_collect(arena, kernel->body, IR_STORE, &stores);
    LIST_FOR (store, stores) {
        ParamField field;
        if (!find_field(kernel, ir_kid(*store, 0), ir_kid(*store, 1)->type, &field)) continue;
        LIST_PUSH(arena, fields, field);
        if (erases) **store = (IrNode){.op = IR_BLOCK, .type = (*store)->type};
    }
    return fields;
}

static bool may_promote(const Finder *f, ParamField field, ParamFields stores)
{
    LIST_FOR (name, f->written)
        if (!strcmp(*name, f->kernel->params.at[field.param]->name)) return false;
    LIST_FOR (store, stores)
        if (store->param == field.param && promote_values_overlap(store->offset_bytes, store->type,
                                                                  field.offset_bytes, field.type))
            return false;
    return field.offset_bytes >= 0 &&
           field.offset_bytes + ir_size_bytes(field.type) <= PROMOTED_REACH_BYTES;
}

/* The new parameter that stands for the field, or NULL if there are too many already. */
static IrVar *parameter_for(Finder *f, ParamField field)
{
    Arena *arena = f->b.module->arena;
    PromotedKernel *d = f->promotion;
    LIST_FOR (read, d->reads)
        if (read->param == field.param && read->offset_bytes == field.offset_bytes &&
            ir_same_type(read->type, field.type))
            return f->kernel->params.at[d->original_count + (read - d->reads.at)];
    if (d->reads.count == MOST_READS) return NULL;
    const char *name = arena_printf(arena, "%s.%d", f->kernel->params.at[field.param]->name,
                                    (int)field.offset_bytes);
    IrVar *param = ir_var_new(&f->b, name, IR_VAR_FIXED, field.type);
    LIST_PUSH(arena, f->kernel->params, param);
    LIST_PUSH(arena, d->reads, field);
    return param;
}

/* Returns whether it replaced any load. A pointer that has become a parameter may make further
 * loads promotable, so the caller repeats this. */
static bool replace_loads(Finder *f)
{
    Arena *arena = f->b.module->arena;
    IrNode *body = f->kernel->body;
    do {
        opt_localise(&f->b, body);
        opt_tidy(&f->b, body);
    } while (opt_scalarise(&f->b, body));
    f->is_size = NEW_ARRAY(arena, bool, f->b.module->var_count);
    do {
        f->changed = false;
        f->loads.count = 0;
        find_loads(f, body, false);
    } while (f->changed);

    ParamFields stores = fixed_stores(arena, f->kernel, false);
    for (int param = 0, count = f->kernel->params.count; param < count; param++)
        LIST_FOR (load, f->loads) {
            ParamField field;
            if ((*load)->op != IR_LOAD ||
                !find_field(f->kernel, ir_kid(*load, 0), (*load)->type, &field) ||
                field.param != param || !may_promote(f, field, stores))
                continue;
            IrVar *value = parameter_for(f, field);
            f->b.place = (*load)->place;
            if (value) **load = *ir_use(&f->b, value);
            f->changed |= value != NULL;
        }
    return f->changed;
}

/* A cheap test, which spares most kernels the inlining and the analysis. */
static bool has_candidate(const IrNode *node)
{
    int64_t offset_bytes;
    if (node->op == IR_LOAD && !ir_is_float(node->type) &&
        fixed_base(ir_kid(node, 0), &offset_bytes))
        return true;
    LIST_FOR (kid, node->kids)
        if (has_candidate(*kid)) return true;
    return false;
}

static bool is_worth_a_try(const IrModule *linked)
{
    bool has_loop = false, has_load = false;
    LIST_FOR (func, linked->funcs) {
        has_loop |= ir_find((*func)->body, IR_FOR) || ir_find((*func)->body, IR_LOOP);
        has_load |= has_candidate((*func)->body);
    }
    return has_loop && has_load;
}

bool promote_loads(Arena *arena, const IrModule *linked, PromotedKernel *out)
{
    if (!is_worth_a_try(linked)) return false;

    /* If the kernel turns out to write through a parameter whose loads were promoted, start again
     * and leave that parameter's loads alone. */
    for (Strings written = {0};;) {
        Finder f = {{ir_module_clone(arena, linked)}, .promotion = out, .written = written};
        if (!opt_inline(&f.b, &(Error){0})) return false; /* the launch will report the error */
        f.kernel = f.b.module->funcs.at[0];
        *out = (PromotedKernel){f.b.module, f.kernel->params.count};
        while (replace_loads(&f)) continue;

        IrModule *rest = ir_module_clone(arena, f.b.module);
        out->stores = fixed_stores(arena, rest->funcs.at[0], true);
        KernelSummary summary = summarise_kernel(arena, rest);
        if (!out->reads.count || summary.elsewhere.writes) return false;
        LIST_FOR (read, out->reads)
            if (summary.params[read->param].writes)
                LIST_PUSH(arena, written, f.kernel->params.at[read->param]->name);
        out->access = summary.params;
        out->has_barriers = ir_find(f.kernel->body, IR_BARRIER);
        if (written.count == f.written.count) return true;
    }
}
