/* The general recipes for GPUs, whose groups have many items that run in lockstep and share a small
 * fast memory. The sizes were measured on an H100. */
#include "opt/recipe/access_patterns.h"
#include "opt/recipe/lockstep_mapping.h"

enum {
    ROW_ITEMS = 128, /* of a group along the fastest axis, if the band has other axes too */

    /* An item whose iteration has at most LIGHT_WORK operations takes up to IN_FLIGHT iterations,
     * so that it has several loads in flight. */
    LIGHT_WORK = 100,
    IN_FLIGHT = 4,

    TRANSPOSE_TILE = 32, /* elements along each side */
    LINE_BYTES = 128,    /* of the cache */
    SMALL_TRIANGLE = 32, /* the most rows of a triangular inner nest that is unrolled */
};

/* How a group covers one axis. It has `items` items along the axis. Each item takes `run`
 * neighbouring iterations at a time, and does so `rounds` times. */
typedef struct Share {
    int64_t items, rounds, run;
} Share;

/* Splits the axis into groups, rounds, items and runs, leaving out rounds and runs of size 1, and
 * adds the parts to the mapping. */
static bool split_axis(Nest *n, Mapping *m, const char *name, Share share)
{
    Arena *arena = n->o->arena;
    if (share.items * share.rounds * share.run == 1 && m->items.count) {
        LIST_PUSH(arena, m->groups, name);
        return true;
    }
    Parts parts = recipe_parts(n, name);
    StepSizes sizes = {0};
    LIST_PUSH(arena, m->groups, parts.at[0]);
    if (share.rounds > 1) {
        Strings *role = share.rounds > 16 ? &m->serial : &m->unrolled;
        LIST_PUSH(arena, sizes, share.rounds);
        LIST_PUSH(arena, *role, parts.at[sizes.count]);
    }
    LIST_PUSH(arena, sizes, share.items);
    LIST_PUSH(arena, m->items, parts.at[sizes.count]);
    if (share.run > 1) {
        LIST_PUSH(arena, sizes, share.run);
        LIST_PUSH(arena, m->unrolled, parts.at[sizes.count]);
    }
    return recipe_split(n, name, sizes);
}

/* Divides a group's items among the axes: first the fastest, then the others from the inside out.
 * Heavy iterations get smaller groups if that is needed to give each unit two. Returns the axis
 * that came second, or -1. */
static int divide_items(const Nest *n, int fastest, int64_t usual_row, Share *shares)
{
    int64_t row_items =
        n->depth > 1 ? KNOB(n, "items in a row", usual_row, 32, 64, 128, 256) : INT32_MAX;
    int64_t items_left =
        min64(KNOB(n, "items", GROUP_ITEMS, 64, 128, 256, 512, 1024), n->o->limits->max_items);
    int64_t to_fill_device =
        recipe_power_of_two_above(recipe_iterations(n) / (2 * (int64_t)n->o->limits->units));
    if (n->work > LIGHT_WORK)
        items_left = min64(items_left, max64(to_fill_device, n->o->limits->lockstep_items));
    int next = -1;
    for (int i = n->depth; i >= 0; i--) {
        int d = i == n->depth ? fastest : i;
        if (i == fastest) continue;
        int64_t wanted = recipe_power_of_two_above(likely_trips(&n->band[d]));
        shares[d] =
            (Share){min64(wanted, d == fastest ? min64(items_left, row_items) : items_left), 1, 1};
        items_left /= shares[d].items;
        if (d != fastest && next < 0) next = d;
    }
    return next;
}

static bool map_shares(Nest *n, int fastest, const Share *shares, Mapping *m)
{
    for (int d = 0; d < n->depth; d++)
        if (d != fastest && !split_axis(n, m, n->band[d].name, shares[d])) return false;
    return split_axis(n, m, n->band[fastest].name, shares[fastest]) && mapping_nest(n, m);
}

/* The fallback, which keeps the order of the loops and gives each iteration an item. */
bool lockstep_direct(Nest *n)
{
    Share shares[MAX_BAND];
    Mapping m = {0};
    divide_items(n, n->depth - 1, ROW_ITEMS, shares);
    return map_shares(n, n->depth - 1, shares, &m) && mapping_bind(n, &m);
}

/* The size of the widest element that is accessed along the fastest axis. If no access is known to
 * move along it, none can be widened, and the result is the size of a whole wide access. */
static int widest_element_bytes(const Nest *n)
{
    IrNodes accesses = {0};
    opt_accesses(n->o, n->body, &accesses);
    int64_t widest = 0, stride;
    LIST_FOR (access, accesses)
        if (opt_typical_stride(n->o, ir_kid(*access, 0), n->loops.at[recipe_fastest_axis(n)]->var,
                               &stride) &&
            stride)
            widest = max64(widest, ir_size_bytes(ir_accessed_type(*access)));
    return widest ? (int)widest : n->o->limits->vector_bytes;
}

/* Whether the nest's first store is contiguous along the innermost axis, in rows that all have the
 * same alignment, so that it can be widened. */
static bool has_aligned_rows(const Nest *n)
{
    const IrNode *store = ir_find(n->body, IR_STORE), *along = n->loops.at[n->depth - 1];
    const IrVar *origin = store ? effect_origin(ir_kid(store, 0)) : NULL;
    int64_t stride, wide = n->o->limits->vector_bytes;
    if (!origin || origin->align_bytes < wide || n->depth == 1) return false;
    Poly offset = poly_address(n->o->arena, ir_kid(store, 0)).offset;
    return poly_constant_stride(n->o->arena, offset, along->var, &stride) &&
           stride == ir_size_bytes(ir_accessed_type(store)) &&
           poly_is_multiple(
               poly_plus(poly_without(n->o->arena, offset, along->var), -offset.constant), wide);
}

/* Spreads a loop of any size over the items of the group around it, so that neighbouring items take
 * neighbouring iterations. */
static bool spread_over_items(Nest *n, const char *name, int64_t items)
{
    Parts i = recipe_parts(n, name);
    return recipe_split(n, name, STEP_SIZES(items)) &&
           recipe_reorder(n, STEP_NAMES(i.at[1], i.at[0])) &&
           recipe_bind(n, IR_ITEM, STEP_NAMES(i.at[1]));
}

/* Gives each group its own copy of a histogram's counters. The group's items share the two loops
 * that the rewrite adds, which clear the copy and merge it into the array. */
static bool privatise_counters(Nest *n, const Mapping *m, const char *counters)
{
    const IrNode *atomic = ir_find(n->root, IR_ATOMIC);
    const char *array = effect_origin(ir_kid(atomic, 0))->name;
    int64_t items = min64(GROUP_ITEMS, n->o->limits->max_items);
    return recipe_privatise_counters(n, counters, m->groups.at[m->groups.count - 1]) &&
           spread_over_items(n, arena_printf(n->o->arena, "%s.fill", array), items) &&
           spread_over_items(n, arena_printf(n->o->arena, "%s.merge", array), items);
}

/* If each item reads a contiguous row of its own in `loop`, this is how many iterations one wide
 * load covers, up to 4. Otherwise it is 1. */
static int64_t wide_load_iterations(const Nest *n, IrNode *loop)
{
    IrNodes loads = {0};
    ir_collect(n->o->arena, ir_body(loop), IR_LOAD, &loads);
    int64_t stride;
    LIST_FOR (load, loads)
        if (ir_mentions(*load, n->loops.at[n->depth - 1]->var) &&
            opt_typical_stride(n->o, ir_kid(*load, 0), loop->var, &stride) &&
            stride == ir_size_bytes((*load)->type))
            return max64(min64(n->o->limits->vector_bytes / stride, 4), 1);
    return 1;
}

/* Unrolls the first loop in the body in two cases. If it reads a row, it is unrolled just enough
 * for wide loads. If it is the outer loop of a small triangular nest, it is unrolled fully and its
 * loads are staged, so that what one row stores reaches the next row in a register. */
static bool unroll_inner_loops(Nest *n)
{
    IrNode *loop = ir_find(n->body, IR_FOR), *inner = loop ? ir_find(ir_body(loop), IR_FOR) : NULL;
    if (!loop || loop->role > IR_PARALLEL) return true;
    Axis axis = recipe_axis(n->o, loop);
    int64_t size = axis.is_fixed && axis.trips >= 16 && !edit_has_loop(ir_body(loop))
                       ? wide_load_iterations(n, loop)
                       : 1;
    if (inner && axis.most_trips <= SMALL_TRIANGLE && !edit_has_loop(ir_body(inner)) &&
        opt_work(ir_body(inner)) < 10 &&
        (ir_mentions(ir_kid(inner, 0), loop->var) || ir_mentions(ir_kid(inner, 1), loop->var)))
        size = axis.most_trips;
    if (size == 1) return true;
    const char *unrolled = recipe_parts(n, axis.name).at[1];
    if (!recipe_split(n, axis.name, STEP_SIZES(size)) ||
        !recipe_bind(n, IR_UNROLLED, STEP_NAMES(unrolled)))
        return false;
    if (inner)
        recipe_stage_loads(n, (LoadFilter){unrolled},
                           recipe_staging(unrolled, STEP_NAMES(unrolled)));
    return true;
}

/* For any nest. Neighbouring items take neighbouring elements, so that their accesses coalesce. If
 * the body is light and there are more iterations than the device needs, each item takes
 * several. */
bool lockstep_plain(Nest *n)
{
    Share shares[MAX_BAND];
    Mapping m = {0};
    int element_bytes = widest_element_bytes(n);
    bool is_aligned = has_aligned_rows(n);
    const char *counters = recipe_counters(n);
    int fastest = recipe_fastest_axis(n),
        next = divide_items(
            n, fastest,
            is_aligned && n->work <= LIGHT_WORK ? n->o->limits->lockstep_items : ROW_ITEMS, shares);
    int64_t surplus = recipe_iterations(n) / (4 * (int64_t)GROUP_ITEMS * n->o->limits->units);
    int64_t per_item = min64(recipe_power_of_two_above(surplus + 1) / 2, counters     ? 512
                                                                         : n->reduces ? 16
                                                                                      : IN_FLIGHT);
    if (n->work > LIGHT_WORK || edit_has_loop(n->body)) per_item = 1;
    if (!counters) per_item = KNOB(n, "iterations of an item", per_item, 1, 2, 4, 8, 16);
    if (!unroll_inner_loops(n)) return false;
    if (fastest == n->depth - 1 && !recipe_align(n, &n->band[fastest], LINE_BYTES)) return false;
    if (per_item > 1) {
        int64_t room_in_row =
            recipe_power_of_two_above(likely_trips(&n->band[fastest]) / shares[fastest].items);
        if (KNOB(n, "wide accesses", element_bytes < 4 || is_aligned, 0, 1))
            shares[fastest].run =
                min64(min64(per_item, room_in_row), n->o->limits->vector_bytes / element_bytes);
        per_item /= shares[fastest].run;
        if (next >= 0 && per_item <= 16 &&
            likely_trips(&n->band[next]) >= per_item * shares[next].items)
            shares[next].run = per_item; /* neighbouring rows reuse each other's loads */
        else
            shares[fastest].rounds = max64(min64(per_item, room_in_row / shares[fastest].run), 1);
    }
    return map_shares(n, fastest, shares, &m) && mapping_bind(n, &m) &&
           (!counters || privatise_counters(n, &m, counters));
}

/* For sums over rows that are too short to occupy a group, such as those of a sparse matrix. A few
 * neighbouring items share each row, so the sum must be a reduction. */
bool lockstep_short_rows(Nest *n)
{
    Fold fold;
    if (n->depth != 1 || !recipe_find_fold(n, &fold) || fold.outer.count || fold.down_columns ||
        fold.sum.trips >= GROUP_ITEMS)
        return false;
    Parts i = recipe_parts(n, n->band[0].name), k = recipe_parts(n, fold.sum.name);
    IrNode *sum = schedule_find_loop(n->root, k.whole);
    bool ends_by_data = ir_find(ir_kid(sum, 1), IR_LOAD);
    bool is_sparse = !effect_is_invariant(ir_kid(sum, 0), n->loops.at[0]) ||
                     (ends_by_data && !effect_is_invariant(ir_kid(sum, 1), n->loops.at[0]));
    if (sum->role != IR_PARALLEL || !sum->reductions.count || !(is_sparse || fold.along_rows))
        return false;
    int64_t items = KNOB(n, "items for a row",
                         min64(recipe_power_of_two_above(fold.sum.trips / 2), 16), 2, 4, 8, 16, 32);
    int64_t group_items =
        min64(KNOB(n, "items", GROUP_ITEMS, 32, 64, 128, 256), n->o->limits->max_items);
    return recipe_split(n, i.whole, STEP_SIZES(group_items / items)) &&
           recipe_split(n, k.whole, STEP_SIZES(items)) &&
           recipe_reorder(n, STEP_NAMES(k.at[1], k.at[0])) &&
           recipe_privatise_sums(n, k.at[1], STEP_NAMES(k.at[1])) &&
           recipe_reorder(n, STEP_NAMES(i.at[1], k.at[1])) &&
           recipe_bind(n, IR_GROUP, STEP_NAMES(i.at[0])) &&
           recipe_bind(n, IR_ITEM, STEP_NAMES(i.at[1], k.at[1]));
}

/* Recognises grid-stride loops: the inner loops take long strides through memory, the outer
 * iterations are neighbours there, and there are enough of those to keep the device busy. Spreading
 * the inner loops over items would spoil the coalescing. */
static bool is_grid_stride(const Nest *n, const Axis *fastest, IrNodes inner)
{
    if (recipe_iterations(n) < (int64_t)n->o->limits->units * GROUP_ITEMS / 2 ||
        !(fastest->unit_loads + fastest->unit_stores))
        return false;
    int64_t stride;
    LIST_FOR (loop, inner) {
        IrNodes accesses = {0};
        opt_accesses(n->o, *loop, &accesses);
        LIST_FOR (access, accesses)
            if (!opt_typical_stride(n->o, ir_kid(*access, 0), (*loop)->var, &stride) ||
                (stride && max64(stride, -stride) < LINE_BYTES))
                return false;
    }
    return true;
}

/* For a nest whose work is mostly in parallel loops inside its body. Each iteration of the band
 * becomes a group, whose items share those loops. */
bool lockstep_nested(Nest *n)
{
    IrNodes inner = {0};
    edit_loops_with_role(n->o->arena, n->body, IR_PARALLEL, &inner);
    int64_t longest = 0, lockstep = n->o->limits->lockstep_items;
    double inner_work = 0;
    LIST_FOR (loop, inner) {
        longest = max64(longest, range_typical_trips(*loop));
        double work = opt_work(*loop);
        IrNodes path = edit_path(n->o->arena, n->body, *loop);
        for (int i = 0; i + 1 < path.count; i++) work *= opt_repeats(path.at[i]);
        inner_work += work;
    }
    bool outer_fills_device =
        recipe_iterations(n) >= (int64_t)n->o->limits->units * 4 * GROUP_ITEMS;
    const Axis *fastest = &n->band[recipe_fastest_axis(n)];
    if (longest < (outer_fills_device ? 2 * lockstep : 2) || inner_work < n->work / 2) return false;
    if (outer_fills_device && fastest->unit_loads) return false;
    if (is_grid_stride(n, fastest, inner)) return false;

    Strings names = {0};
    LIST_FOR (loop, inner) LIST_PUSH(n->o->arena, names, (*loop)->var->name);
    int64_t items = recipe_power_of_two_above(longest / (outer_fills_device ? IN_FLIGHT : 1));
    items = min64(max64(items, lockstep), min64(GROUP_ITEMS, n->o->limits->max_items));
    if (!recipe_bind(n, IR_GROUP, recipe_other_axes(n, -1, -1))) return false;
    LIST_FOR (name, names)
        if (!spread_over_items(n, *name, items)) return false;
    return true;
}

/* For a nest whose loads and stores are contiguous along different axes. A group reads a square
 * tile into shared memory along one axis and uses it along the other, so that both coalesce. */
bool lockstep_transpose(Nest *n)
{
    int fastest = recipe_fastest_axis(n), crossing = recipe_crossing_axis(n, fastest);
    if (crossing < 0) return false;
    Parts x = recipe_parts(n, n->band[fastest].name), y = recipe_parts(n, n->band[crossing].name);
    Mapping m = {.groups = recipe_other_axes(n, fastest, crossing)};
    if (!split_axis(n, &m, y.whole, (Share){4, TRANSPOSE_TILE / 4, 1}) ||
        !split_axis(n, &m, x.whole, (Share){TRANSPOSE_TILE, 1, 1}) || !mapping_nest(n, &m) ||
        !mapping_bind(n, &m))
        return false;
    Step stage = {STEP_STAGE,
                  .loop = y.at[1],
                  .loops = STEP_NAMES(x.at[1], y.at[1], y.at[2]),
                  .sharing = STEP_LOCAL,
                  .gap = 1,
                  .gap_after = x.at[1]};
    IrNodes loads = {0};
    IrNode *around = schedule_find_loop(n->root, stage.loop);
    ir_collect(n->o->arena, around, IR_LOAD, &loads);
    int staged = 0;
    LIST_FOR (load, loads) {
        int64_t stride;
        const IrVar *along = schedule_find_loop(n->root, x.at[1])->var;
        if (staged == 4 || !opt_typical_stride(n->o, ir_kid(*load, 0), along, &stride) ||
            stride <= 64)
            continue;
        stage.access = schedule_access_name(n->o, around, *load);
        staged += recipe_apply(n, stage);
    }
    return staged > 0;
}
