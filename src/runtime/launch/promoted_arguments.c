/* before: kernel k(s: ptr) { for i in 0 .. s[0]:i32 { s[1]:ptr[i] = 0 } }
 * after:  kernel k(s: ptr, s.0: i32, s.8: ptr) { for i in 0 .. s.0 { s.8[i] = 0 } }
 *
 * Safe when nothing in the launch writes what was read. The survey says through which parameters
 * it writes, and each launch compares their buffers with the places that it has read. */
#include "runtime/launch/promoted_arguments.h"

#include "ir/tree.h"
#include "opt/analysis/summary.h"
#include "opt/canonical/canonical.h"

#include <string.h>

enum { MOST_READS = 48, REACH_BYTES = 1024 };

/* Some bytes at a fixed distance from a parameter. */
typedef struct Spot {
    int param;
    int64_t offset_bytes;
    IrType type;
} Spot;

typedef LIST(Spot) Spots;

struct Promotion {
    int original_count;
    Spots reads;          /* one for each further parameter; those of one struct are neighbours */
    Spots stores;         /* at fixed places, which do not count in `access` */
    const Access *access; /* by parameter */
    bool has_barriers;    /* then it is tuned by hand, and gains too little to keep a GPU waiting */
};

static bool pointers_may_stray;

void promotion_distrust_pointers(void)
{
    pointers_may_stray = true;
}

static bool overlap(int64_t a, IrType a_type, int64_t b, IrType b_type)
{
    return a < b + ir_size_bytes(b_type) && b < a + ir_size_bytes(a_type);
}

/* ---- Finding the loads ---- */

typedef struct Finder {
    IrBuilder b;
    IrFunc *kernel;
    Promotion *promotion;
    Strings written; /* the names of parameters that an earlier try found to be written through */
    bool *steers;    /* by variable: it ends up in a subscript or in a loop's bounds */
    bool changed;
    IrNodes loads;
} Finder;

/* The variable from which the address lies at a constant distance, or NULL. */
static const IrVar *fixed_base(const IrNode *address, int64_t *offset_bytes)
{
    *offset_bytes = 0;
    for (int64_t index; address->op == IR_INDEX; address = ir_kid(address, 0)) {
        if (!ir_is_number(ir_kid(address, 1), &index) || index < -REACH_BYTES ||
            index > REACH_BYTES)
            return NULL;
        *offset_bytes += index * address->number;
    }
    return address->op == IR_VAR ? address->var : NULL;
}

static bool find_spot(const IrFunc *kernel, const IrNode *address, IrType type, Spot *spot)
{
    const IrVar *base = fixed_base(address, &spot->offset_bytes);
    spot->type = type;
    for (spot->param = 0; spot->param < kernel->params.count; spot->param++)
        if (kernel->params.at[spot->param] == base) return true;
    return false;
}

/* Other numbers are data, which the optimiser has no use for. */
static bool kid_steers(const Finder *f, IrNode *node, int kid, bool node_steers)
{
    switch (node->op) {
    case IR_INDEX: return kid == 1;
    case IR_FOR: return kid < 2;
    case IR_ARRAY: return true;
    case IR_IF: return kid == 0 && ir_find(node, IR_EXIT);
    case IR_LET:
    case IR_DECLARE:
    case IR_SET: return f->steers[node->var->id];
    case IR_LOAD:
    case IR_XOR: return false;
    default: return node_steers;
    }
}

static void find_loads(Finder *f, IrNode *node, bool steers)
{
    if (node->op == IR_VAR && steers && !f->steers[node->var->id])
        f->steers[node->var->id] = f->changed = true;
    if (node->op == IR_LOAD && node->type.lanes == 1 &&
        (node->type.scalar == IR_PTR || (steers && ir_is_integer(node->type))))
        LIST_PUSH(f->b.module->arena, f->loads, node);
    for (int i = 0; i < node->kids.count; i++)
        find_loads(f, ir_kid(node, i), kid_steers(f, node, i, steers));
}

/* With `erases` they are also removed. */
static Spots fixed_stores(Arena *arena, IrFunc *kernel, bool erases)
{
    IrNodes stores = {0};
    Spots spots = {0};
    ir_collect(arena, kernel->body, IR_STORE, &stores);
    LIST_FOR (store, stores) {
        Spot spot;
        if (!find_spot(kernel, ir_kid(*store, 0), ir_kid(*store, 1)->type, &spot)) continue;
        LIST_PUSH(arena, spots, spot);
        if (erases) **store = (IrNode){.op = IR_BLOCK, .type = (*store)->type};
    }
    return spots;
}

static bool may_read_ahead(const Finder *f, Spot spot, Spots stores)
{
    LIST_FOR (name, f->written)
        if (!strcmp(*name, f->kernel->params.at[spot.param]->name)) return false;
    LIST_FOR (store, stores)
        if (store->param == spot.param &&
            overlap(store->offset_bytes, store->type, spot.offset_bytes, spot.type))
            return false;
    return spot.offset_bytes >= 0 && spot.offset_bytes + ir_size_bytes(spot.type) <= REACH_BYTES;
}

/* NULL if there are too many. */
static IrVar *parameter_for(Finder *f, Spot spot)
{
    Arena *arena = f->b.module->arena;
    Promotion *d = f->promotion;
    LIST_FOR (read, d->reads)
        if (read->param == spot.param && read->offset_bytes == spot.offset_bytes &&
            ir_same_type(read->type, spot.type))
            return f->kernel->params.at[d->original_count + (read - d->reads.at)];
    if (d->reads.count == MOST_READS) return NULL;
    const char *name = arena_printf(arena, "%s.%d", f->kernel->params.at[spot.param]->name,
                                    (int)spot.offset_bytes);
    IrVar *param = ir_var_new(&f->b, name, IR_VAR_FIXED, spot.type);
    LIST_PUSH(arena, f->kernel->params, param);
    LIST_PUSH(arena, d->reads, spot);
    return param;
}

/* Returns whether it replaced any. A pointer that is replaced may lead to more. */
static bool replace_loads(Finder *f)
{
    Arena *arena = f->b.module->arena;
    IrNode *body = f->kernel->body;
    do {
        opt_localise(&f->b, body);
        opt_tidy(&f->b, body);
    } while (opt_scalarise(&f->b, body));
    f->steers = NEW_ARRAY(arena, bool, f->b.module->var_count);
    do {
        f->changed = false;
        f->loads.count = 0;
        find_loads(f, body, false);
    } while (f->changed);

    Spots stores = fixed_stores(arena, f->kernel, false);
    for (int param = 0, count = f->kernel->params.count; param < count; param++)
        LIST_FOR (load, f->loads) {
            Spot spot;
            if ((*load)->op != IR_LOAD ||
                !find_spot(f->kernel, ir_kid(*load, 0), (*load)->type, &spot) ||
                spot.param != param || !may_read_ahead(f, spot, stores))
                continue;
            IrVar *value = parameter_for(f, spot);
            f->b.place = (*load)->place;
            if (value) **load = *ir_use(&f->b, value);
            f->changed |= value != NULL;
        }
    return f->changed;
}

/* A quick look, which spares most kernels the rest. */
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

Promotion *promotion_new(Arena *arena, const IrModule *linked, const IrModule **module)
{
    if (!is_worth_a_try(linked)) return NULL;
    for (Strings written = {0};;) {
        Finder f = {{ir_module_clone(arena, linked)},
                    .promotion = NEW(arena, Promotion),
                    .written = written};
        if (!opt_inline(&f.b, &(Error){0})) return NULL; /* the launch will say why */
        f.kernel = f.b.module->funcs.at[0];
        f.promotion->original_count = f.kernel->params.count;
        while (replace_loads(&f)) continue;

        IrModule *rest = ir_module_clone(arena, f.b.module);
        f.promotion->stores = fixed_stores(arena, rest->funcs.at[0], true);
        KernelSummary summary = summarise_kernel(arena, rest);
        if (!f.promotion->reads.count || summary.elsewhere.writes) return NULL;
        LIST_FOR (read, f.promotion->reads)
            if (summary.params[read->param].writes)
                LIST_PUSH(arena, written, f.kernel->params.at[read->param]->name);
        f.promotion->access = summary.params;
        f.promotion->has_barriers = ir_find(f.kernel->body, IR_BARRIER);
        *module = f.b.module;
        if (written.count == f.written.count) return f.promotion;
    }
}

/* ---- At a launch ---- */

static bool may_be_written(const Promotion *d, const IrArg *args, Spot read)
{
    const IrArg *holder = &args[read.param];
    for (int p = 0; p < d->original_count + d->reads.count; p++)
        if (d->access[p].writes && args[p].value.u &&
            (!args[p].buffer_address || args[p].buffer_address == holder->buffer_address))
            return true;
    LIST_FOR (store, d->stores)
        if (overlap(args[store->param].value.i + store->offset_bytes, store->type,
                    holder->value.i + read.offset_bytes, read.type))
            return true;
    return false;
}

/* Fills the arguments of the reads from `first` on that share its struct, with one copy, and
 * returns how many they are; 0 if that cannot be done, and -1 on an error. */
static int read_struct(const Promotion *d, Queue *q, IrArg *args, int first, Error *err)
{
    const Spot *reads = d->reads.at;
    const IrArg holder = args[reads[first].param];
    int64_t low = REACH_BYTES, high = 0;
    int end = first;
    for (; end < d->reads.count && reads[end].param == reads[first].param; end++) {
        if (reads[end].type.scalar == IR_PTR && pointers_may_stray) return 0;
        int64_t start = reads[end].offset_bytes, stop = start + ir_size_bytes(reads[end].type);
        if (start < low) low = start;
        if (stop > high) high = stop;
    }
    if (holder.value.u + (uint64_t)low < holder.buffer_address ||
        holder.value.u + (uint64_t)high > holder.buffer_address + holder.buffer_bytes)
        return 0;
    char bytes[REACH_BYTES];
    DevPtr from = holder.value.u + (uint64_t)low;
    if (!queue_recall(q, bytes + low, from, (size_t)(high - low))) {
        if (d->has_barriers && q->device->limits.execution == IR_LOCKSTEP) return 0;
        if (!queue_read_and_remember(q, bytes + low, from, (size_t)(high - low), err)) return -1;
    }
    for (int i = first; i < end; i++) {
        IrValue value = ir_value_from_bytes(reads[i].type.scalar, bytes + reads[i].offset_bytes);
        args[d->original_count + i] = reads[i].type.scalar == IR_PTR
                                          ? buffer_argument(buffer_at(q, value.u), value.u)
                                          : (IrArg){value};
    }
    return end - first;
}

bool promotion_arguments(const Promotion *promotion, Queue *q, IrArg *args, bool *applies,
                         Error *err)
{
    *applies = false;
    for (int done = 0, count; done < promotion->reads.count; done += count) {
        count = read_struct(promotion, q, args, done, err);
        if (count <= 0) return count == 0;
    }
    LIST_FOR (read, promotion->reads)
        if (may_be_written(promotion, args, *read)) return true;
    *applies = true;
    return true;
}
