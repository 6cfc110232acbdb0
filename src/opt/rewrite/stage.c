/* Staging copies the elements that a loop accesses into a small array, in the layout that the loop
 * wants. It serves for packing on a CPU, for shared memory on a GPU, and for keeping accumulators
 * in registers.
 *
 * before: for j { for k { use B[k*n + j] } }
 * after:  array t[]; for k, j { t[j][k] = B[k*n + j] }; for j { for k { use t[j][k] } }
 *
 * The copy is indexed by loop counters and not by subscripts, so any access can be staged: a
 * strided or transposed one, the taps of a convolution, or a gather. The copy is filled by exactly
 * the loads that the loop would make, so none of them goes outside its buffer.
 *
 * Staging a load is safe when nothing in the loop writes the staged elements. Staging a store is
 * safe when no other access in the loop may touch them, each element of the copy stands for a
 * different address, and the copy is written back. */
#include "opt/analysis/dependence.h"
#include "opt/rewrite/tile.h"

enum { MAX_ELEMENTS = 1 << 22, MAX_COMPARED = 32 };

/* Whether the expression could be evaluated before `scope`, given values for the counters of
 * `loops`. */
static bool is_invariant_except_for(const IrNode *expr, const IrNode *scope, IrNodes loops)
{
    LIST_FOR (loop, loops)
        if (expr->op == IR_VAR && expr->var == (*loop)->var) return true;
    if (expr->op == IR_VAR) return effect_is_invariant(expr, scope);
    if (expr->op == IR_LOAD && effect_may_write(scope, effect_origin(ir_kid(expr, 0))))
        return false;
    LIST_FOR (kid, expr->kids)
        if (!is_invariant_except_for(*kid, scope, loops)) return false;
    return true;
}

/* Whether the comparison `less`, if it holds in any iteration of the loop, also holds in the first.
 * That is true of a guard that skips padding, which comes last. It is not true of the bounds of a
 * triangle that widens. */
static bool holds_in_first_iteration(Opt *o, const IrNode *less, const IrNode *loop)
{
    int64_t stride;
    Poly slack = poly_difference(o->arena, ir_kid(less, 1), ir_kid(less, 0));
    return poly_constant_stride(o->arena, slack, loop->var, &stride) && stride <= 0;
}

/* Accounts for a loop around the access that the copy does not span. Such a loop may only repeat
 * the same access, and the access must happen in its first iteration if it happens at all. Like the
 * next functions that return text, this returns the reason for a refusal, or NULL. */
static const char *skip_unspanned_loop(Opt *o, Tile *tile, const IrNode *loop)
{
    if (ir_mentions(tile->pointer, loop->var))
        return arena_printf(o->arena, "the address depends on '%s' too", loop->var->name);
    LIST_FOR (condition, tile->conditions) {
        if (!holds_in_first_iteration(o, *condition, loop))
            return arena_printf(o->arena, "a bound may grow with '%s'", loop->var->name);
        ir_substitute(o->b, *condition, loop->var, ir_kid(loop, 0));
    }
    IrNode *runs =
        ir_binary(o->b, IR_LT, ir_clone(o->b, ir_kid(loop, 0)), ir_clone(o->b, ir_kid(loop, 1)));
    LIST_PUSH(o->arena, tile->conditions, runs);
    return NULL;
}

/* Collects the conditions under which the access happens. It goes outwards from the access to
 * `scope`, so the innermost condition comes first. */
static const char *find_conditions(Opt *o, Tile *tile, IrNode *scope)
{
    IrNodes path = edit_path(o->arena, scope, tile->stage->access);
    int spanned = 0;
    for (int i = path.count - 2; i >= 0; i--) {
        const IrNode *node = path.at[i], *next = path.at[i + 1];
        bool chooses = (node->op == IR_IF || node->op == IR_SELECT) && next != ir_kid(node, 0);
        if (node->op == IR_LOOP || (chooses && !edit_padding_guard(node)))
            return "the access happens only under a condition";
        if (chooses) LIST_PUSH(o->arena, tile->conditions, ir_clone(o->b, ir_kid(node, 0)));
        if (node->op != IR_FOR || next != ir_body(node)) continue;
        /* The copy is filled again in each iteration of a loop outside `around`, unless that is an
         * item loop. */
        bool is_outside_copy =
            node->role != IR_ITEM && !edit_path(o->arena, tile->stage->around, node).count;
        spanned += edit_lists(tile->stage->layout, node);
        if (is_outside_copy && edit_lists(tile->stage->layout, node))
            return "it can span only loops inside it, and items";
        const char *why = is_outside_copy || edit_lists(tile->stage->layout, node)
                              ? NULL
                              : skip_unspanned_loop(o, tile, node);
        if (why) return why;
    }
    return spanned == tile->stage->layout.count ? NULL
                                                : "the access is not inside all the spanned loops";
}

/* The accesses in the same block as the staged one. The copy holds an element only where the staged
 * access happens, so only these can use it too. */
static IrNodes accesses_in_same_block(Opt *o, const Stage *stage)
{
    IrNodes path = edit_path(o->arena, stage->around, stage->access), in_same_block = {0};
    int at = path.count - 1;
    while (at > 0 && path.at[at]->op != IR_BLOCK) at--;
    opt_accesses(o, path.at[at], &in_same_block);
    return in_same_block;
}

/* Collects the accesses that will use the copy, and checks that no other access conflicts with
 * them. */
static const char *find_accesses(Opt *o, Tile *tile)
{
    IrNodes all = {0}, in_same_block = accesses_in_same_block(o, tile->stage);
    opt_accesses(o, tile->stage->around, &all);
    bool others = false, others_write = false;
    LIST_FOR (access, all) {
        const IrNode *pointer = ir_kid(*access, 0);
        if (!effect_may_alias(effect_origin(pointer), effect_origin(tile->pointer))) continue;
        bool same = (*access)->op != IR_ATOMIC && edit_lists(in_same_block, *access) &&
                    opt_same_address(o, pointer, tile->pointer) &&
                    ir_same_type(ir_accessed_type(*access), tile->type);
        if (same) LIST_PUSH(o->arena, tile->accesses, *access);
        tile->is_written |= same && (*access)->op == IR_STORE;
        if (same || (tile->stage->access->op == IR_LOAD && (*access)->op == IR_LOAD)) continue;
        if (all.count <= MAX_COMPARED &&
            !depend_may_meet(o, tile->stage->around, tile->stage->access, *access))
            continue;
        others = true;
        others_write |= (*access)->op != IR_LOAD;
    }
    if (tile->stage->access->op == IR_ATOMIC) return "the access is atomic";
    if (others_write || (others && tile->is_written))
        return "another access may touch the same memory";
    if (!tile->is_written) return NULL;

    /* Only a store shows that the loop writes each element. Writing back one that it merely read
     * could undo another iteration's store. */
    if (tile->stage->access->op != IR_STORE) return "it is written, so name the store";
    if (tile->stage->local) return "it is written, so a group cannot share it";
    LIST_FOR (loop, tile->stage->layout)
        if (!rewrite_is_independent(o, *loop))
            return "two elements of the copy may be the same one";
    return NULL;
}

/* The outermost loop whose conditions matter. A shared copy also holds the elements of other items,
 * so for that it is the outermost item loop. */
static IrNode *scope_of(Opt *o, IrNode *nest, const Stage *stage)
{
    IrNodes path = edit_path(o->arena, nest, stage->around);
    LIST_FOR (node, path)
        if (stage->local && (*node)->op == IR_FOR && (*node)->role == IR_ITEM) return *node;
    return stage->around;
}

static const char *analyse(Opt *o, IrNode *nest, Tile *tile)
{
    const Stage *stage = tile->stage;
    int64_t count = 1, trips;
    LIST_FOR (loop, stage->layout) {
        if (!edit_fixed_trips(*loop, &trips) || trips < 1 || trips > MAX_ELEMENTS / count)
            return "it must span loops of a fixed, modest size; split them first";
        count *= trips;
    }
    if (tile->type.lanes > 1) return "the access is a vector";
    if (effect_escapes(stage->around) || ir_find(stage->around, IR_EXIT) ||
        effect_is_ordered(stage->around))
        return "the loop holds an exit, a call or a barrier";
    const char *why = find_conditions(o, tile, scope_of(o, nest, stage));
    if (!why) why = find_accesses(o, tile);
    if (why) return why;
    bool fixed = is_invariant_except_for(tile->pointer, stage->around, stage->layout);
    LIST_FOR (condition, tile->conditions)
        fixed = fixed && is_invariant_except_for(*condition, stage->around, stage->layout);
    return fixed ? NULL : "the address or a bound is computed inside the loop";
}

/* The magnitude of the stride along the loop. One that is unknown or zero counts as the largest. */
static int64_t distance_bytes(Opt *o, const Tile *tile, const IrNode *loop)
{
    int64_t stride;
    if (!opt_typical_stride(o, tile->pointer, loop->var, &stride) || stride == 0) return INT64_MAX;
    return stride < 0 ? -stride : stride;
}

static void order_by_stride(Opt *o, Tile *tile)
{
    IrNodes *order = &tile->read_order;
    LIST_FOR (loop, tile->stage->layout) {
        LIST_PUSH(o->arena, *order, *loop);
        int at = order->count - 1;
        for (;
             at > 0 && distance_bytes(o, tile, order->at[at - 1]) < distance_bytes(o, tile, *loop);
             at--)
            order->at[at] = order->at[at - 1];
        order->at[at] = *loop;
    }
}

static void lay_out(Opt *o, Tile *tile)
{
    IrNodes layout = tile->stage->layout;
    tile->strides = NEW_ARRAY(o->arena, int64_t, layout.count);
    tile->count = 1;
    for (int i = layout.count - 1; i >= 0; i--) {
        tile->strides[i] =
            tile->count + (layout.at[i] == tile->stage->gap_after ? tile->stage->gap : 0);
        tile->count = tile->strides[i] * ir_kid(layout.at[i], 1)->value.i;
    }
    tile->copy = ir_array_var_new(o->b, tile->name, tile->type, 64);
    tile->copy->facts.is_copy = tile->copy->facts.padded = true;
}

IrNode *tile_element(Opt *o, const Tile *tile)
{
    IrNode *index = tile->half_offset ? ir_clone(o->b, tile->half_offset) : ir_i64(o->b, 0);
    for (int i = 0; i < tile->stage->layout.count; i++) {
        IrNode *counter = ir_use(o->b, tile->stage->layout.at[i]->var);
        index = ir_binary(o->b, IR_ADD, index, edit_with(o->b, IR_MUL, counter, tile->strides[i]));
    }
    return ir_index(o->b, ir_use(o->b, tile->copy), index, ir_size_bytes(tile->type));
}

IrNode *tile_read(Opt *o, const Tile *tile)
{
    IrNode *value = ir_load(o->b, tile->type, ir_clone(o->b, tile->pointer));
    LIST_FOR (condition, tile->conditions)
        value = ir_select(o->b, ir_clone(o->b, *condition), value, ir_number(o->b, tile->type, 0));
    return value;
}

/* Wraps the statement in copies of the spanned loops, in the order of the original array. The
 * innermost ones stay vector or unrolled loops, so that a tile can be kept in registers. */
static IrNode *for_each_element(Opt *o, const Tile *tile, IrNode *statement)
{
    bool keeps_role = true;
    for (int i = tile->read_order.count - 1; i >= 0; i--) {
        const IrNode *spanned = tile->read_order.at[i];
        IrNode *loop = rewrite_copy_header(
            o, spanned, arena_printf(o->arena, "%s.%s", tile->name, spanned->var->name));
        keeps_role =
            keeps_role && (spanned->role == IR_UNROLLED ||
                           (spanned->role == IR_VECTORISED && i == tile->read_order.count - 1));
        if (!keeps_role) loop->role = IR_PARALLEL;
        loop->var->facts.independent = true;
        loop->reductions.count = 0;
        ir_rename(statement, spanned->var, loop->var);
        ir_append(o->b, ir_body(loop), statement);
        statement = loop;
    }
    return statement;
}

static void copy_in_and_out(Opt *o, IrNode *nest, Tile *tile)
{
    IrBuilder *b = o->b;
    IrNodes path = edit_path(o->arena, nest, tile->stage->around);
    IrNode *parent = path.at[path.count - 2];
    int at = edit_index_of(parent, tile->stage->around);
    edit_insert(b, parent, at, ir_statement(b, IR_ARRAY, tile->copy, ir_i64(b, tile->count)));
    edit_insert(b, parent, at + 1,
                for_each_element(o, tile, ir_store(b, tile_element(o, tile), tile_read(o, tile))));
    if (!tile->is_written) return;
    IrNode *write =
        ir_store(b, ir_clone(b, tile->pointer), ir_load(b, tile->type, tile_element(o, tile)));
    LIST_FOR (condition, tile->conditions) write = ir_if(b, ir_clone(b, *condition), write, NULL);
    edit_insert(b, parent, at + 3, for_each_element(o, tile, write));
}

bool rewrite_stage(Opt *o, IrNode *nest, const Stage *stage)
{
    Tile tile = {.stage = stage, .type = ir_accessed_type(stage->access)};
    tile.pointer = ir_clone(o->b, ir_kid(stage->access, 0));
    const IrVar *origin = effect_origin(tile.pointer);
    tile.name = arena_printf(o->arena, "%s.tile", origin ? origin->name : "data");
    const char *why = analyse(o, nest, &tile);
    if (why) return rewrite_refuse(o, stage->around, "stage around", why);

    order_by_stride(o, &tile);
    lay_out(o, &tile);
    o->b->place = stage->access->place;
    if (!stage->local)
        copy_in_and_out(o, nest, &tile);
    else if (!tile_fill_together(o, nest, &tile))
        return false;
    LIST_FOR (access, tile.accesses) (*access)->kids.at[0] = tile_element(o, &tile);
    opt_simplify(o, nest);
    return true;
}
