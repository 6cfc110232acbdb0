/* Recipes for groups of many items that run in lockstep and share a small fast memory: a GPU.
 * The sizes were measured on an H100. */
#include "opt/recipe/mapping.h"

#include <inttypes.h>

enum {
    ROW_ITEMS = 128,  /* along the fastest axis, where there are others */
    LIGHT_WORK = 100, /* up to this, one item takes several iterations, to keep loads in flight */
    IN_FLIGHT = 4,
    TRANSPOSE_TILE = 32,
    LINE_BYTES = 128,
    SMALL_TRIANGLE = 32,
};

typedef struct Share {
    int64_t items, rounds, run; /* an item takes `rounds` runs of neighbouring iterations */
} Share;

static bool split_axis(Nest *n, Mapping *m, const char *name, Share share)
{
    if (share.items * share.rounds * share.run == 1 && m->items.count) {
        mapping_add(n, &m->groups, name, -1);
        return true;
    }
    Text sizes = {.arena = n->o->arena};
    int part = 0;
    mapping_add(n, &m->groups, name, part++);
    if (share.rounds > 1) {
        text_printf(&sizes, " %" PRId64, share.rounds);
        mapping_add(n, share.rounds > 16 ? &m->serial : &m->unrolled, name, part++);
    }
    text_printf(&sizes, " %" PRId64, share.items);
    mapping_add(n, &m->items, name, part++);
    if (share.run > 1) {
        text_printf(&sizes, " %" PRId64, share.run);
        mapping_add(n, &m->unrolled, name, part);
    }
    return STEP(n, "split %s%s", name, text_string(&sizes));
}

/* Deals a group's items out over the axes, the fastest first. Returns the next fastest, or -1. */
static int deal_items(const Nest *n, int fastest, int64_t usual_row, Share *shares)
{
    int64_t row_items =
        n->depth > 1 ? KNOB(n, "items in a row", usual_row, 32, 64, 128, 256) : INT32_MAX;
    int64_t left =
        min64(KNOB(n, "items", GROUP_ITEMS, 64, 128, 256, 512, 1024), n->o->limits->max_items);
    int64_t few =
        recipe_power_of_two_above(recipe_iterations(n) / (2 * (int64_t)n->o->limits->units));
    if (n->work > LIGHT_WORK) left = min64(left, max64(few, n->o->limits->lockstep_items));
    int next = -1;
    for (int i = n->depth; i >= 0; i--) {
        int d = i == n->depth ? fastest : i;
        if (i == fastest) continue;
        int64_t wanted = recipe_power_of_two_above(likely_trips(&n->band[d]));
        shares[d] = (Share){min64(wanted, d == fastest ? min64(left, row_items) : left), 1, 1};
        left /= shares[d].items;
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

bool lockstep_direct(Nest *n)
{
    Share shares[MAX_BAND];
    Mapping m = {0};
    deal_items(n, n->depth - 1, ROW_ITEMS, shares);
    return map_shares(n, n->depth - 1, shares, &m) && mapping_bind(n, &m);
}

/* Where no access is known to move, none gains from being made wide. */
static int widest_element_bytes(const Nest *n)
{
    IrNodes accesses = {0};
    opt_accesses(n->o, n->body, &accesses);
    int64_t widest = 0, stride;
    LIST_FOR (access, accesses)
        if (opt_typical_stride(n->o, ir_kid(*access, 0), n->loops.at[recipe_fastest_axis(n)]->var,
                               &stride) &&
            stride)
            widest = max64(widest, ir_size_bytes(opt_accessed_type(*access)));
    return widest ? (int)widest : n->o->limits->vector_bytes;
}

/* Whether the nest stores along its innermost axis, in rows that wide accesses can take. */
static bool has_aligned_rows(const Nest *n)
{
    const IrNode *store = ir_find(n->body, IR_STORE), *along = n->loops.at[n->depth - 1];
    const IrVar *origin = store ? effect_origin(ir_kid(store, 0)) : NULL;
    int64_t stride, wide = n->o->limits->vector_bytes;
    if (!origin || origin->align_bytes < wide || n->depth == 1) return false;
    Poly offset = poly_address(n->o->arena, ir_kid(store, 0)).offset;
    return poly_constant_stride(n->o->arena, offset, along->var, &stride) &&
           stride == ir_size_bytes(opt_accessed_type(store)) &&
           poly_is_multiple(
               poly_plus(poly_without(n->o->arena, offset, along->var), -offset.constant), wide);
}

/* Gives a loop of any size to the items of the group that it stands in. */
static bool spread_over_items(Nest *n, const char *name, int64_t items)
{
    return STEP(n, "split %s %" PRId64, name, items) && STEP(n, "reorder %s.1 %s.0", name, name) &&
           STEP(n, "bind item %s.1", name);
}

static bool count_per_group(Nest *n, const Mapping *m, const char *counters)
{
    const IrNode *atomic = ir_find(n->root, IR_ATOMIC);
    const char *array = effect_origin(ir_kid(atomic, 0))->name;
    int64_t items = min64(GROUP_ITEMS, n->o->limits->max_items);
    return STEP(n, "privatise %s in %s", counters, m->groups.at[m->groups.count - 1]) &&
           spread_over_items(n, arena_printf(n->o->arena, "%s.fill", array), items) &&
           spread_over_items(n, arena_printf(n->o->arena, "%s.merge", array), items);
}

/* The iterations after which an item has read a wide access's worth of a row of its own; or 1. */
static int64_t own_run(const Nest *n, IrNode *loop)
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

/* Rows are read in wide accesses, and a small triangle becomes straight code, in which what one row
 * stores reaches the next in a register. */
static bool unroll_inner_loops(Nest *n)
{
    IrNode *loop = ir_find(n->body, IR_FOR), *inner = loop ? ir_find(ir_body(loop), IR_FOR) : NULL;
    if (!loop || loop->role > IR_PARALLEL) return true;
    Axis axis = recipe_axis(n->o, loop);
    int64_t size =
        axis.is_fixed && axis.trips >= 16 && !edit_has_loop(ir_body(loop)) ? own_run(n, loop) : 1;
    if (inner && axis.most_trips <= SMALL_TRIANGLE && !edit_has_loop(ir_body(inner)) &&
        opt_work(ir_body(inner)) < 10 &&
        (ir_mentions(ir_kid(inner, 0), loop->var) || ir_mentions(ir_kid(inner, 1), loop->var)))
        size = axis.most_trips;
    if (size == 1) return true;
    if (!STEP(n, "split %s %" PRId64, axis.name, size) || !STEP(n, "bind unrolled %s.1", axis.name))
        return false;
    const char *rows = recipe_part(n, axis.name, 1);
    if (inner)
        recipe_stage_loads(n, rows, (Motion){rows}, arena_printf(n->o->arena, "over %s", rows));
    return true;
}

/* Neighbouring items take neighbouring elements, and each item several where one is too little. */
bool lockstep_plain(Nest *n)
{
    Share shares[MAX_BAND];
    Mapping m = {0};
    int element_bytes = widest_element_bytes(n);
    bool is_aligned = has_aligned_rows(n);
    const char *counters = recipe_counters(n);
    int fastest = recipe_fastest_axis(n),
        next = deal_items(
            n, fastest,
            is_aligned && n->work <= LIGHT_WORK ? n->o->limits->lockstep_items : ROW_ITEMS, shares);
    int64_t spare = recipe_iterations(n) / (4 * (int64_t)GROUP_ITEMS * n->o->limits->units);
    int64_t each = min64(recipe_power_of_two_above(spare + 1) / 2, counters     ? 512
                                                                   : n->reduces ? 16
                                                                                : IN_FLIGHT);
    if (n->work > LIGHT_WORK || edit_has_loop(n->body)) each = 1;
    if (!counters) each = KNOB(n, "iterations of an item", each, 1, 2, 4, 8, 16);
    if (!unroll_inner_loops(n)) return false;
    if (fastest == n->depth - 1 && !recipe_align(n, &n->band[fastest], LINE_BYTES)) return false;
    if (each > 1) {

        int64_t room =
            recipe_power_of_two_above(likely_trips(&n->band[fastest]) / shares[fastest].items);
        if (KNOB(n, "wide accesses", element_bytes < 4 || is_aligned, 0, 1))
            shares[fastest].run =
                min64(min64(each, room), n->o->limits->vector_bytes / element_bytes);
        each /= shares[fastest].run;
        if (next >= 0 && each <= 16 && likely_trips(&n->band[next]) >= each * shares[next].items)
            shares[next].run = each; /* rows that are next to each other share what they read */
        else
            shares[fastest].rounds = max64(min64(each, room / shares[fastest].run), 1);
    }
    return map_shares(n, fastest, shares, &m) && mapping_bind(n, &m) &&
           (!counters || count_per_group(n, &m, counters));
}

/* Rows that are too short for a group, as those of a sparse matrix, get a few neighbouring items
 * each. */
bool lockstep_short_rows(Nest *n)
{
    Fold fold;
    if (n->depth != 1 || !recipe_find_fold(n, &fold) || fold.outer.count || fold.down_columns ||
        fold.sum.trips >= GROUP_ITEMS)
        return false;
    const char *i = n->band[0].name, *k = fold.sum.name;
    IrNode *sum = schedule_find_loop(n->root, k);
    bool ends_by_data = ir_find(ir_kid(sum, 1), IR_LOAD);
    bool is_sparse = !effect_is_invariant(ir_kid(sum, 0), n->loops.at[0]) ||
                     (ends_by_data && !effect_is_invariant(ir_kid(sum, 1), n->loops.at[0]));
    if (sum->role != IR_PARALLEL || !sum->reductions.count || !(is_sparse || fold.along_rows))
        return false;
    int64_t items = KNOB(n, "items for a row",
                         min64(recipe_power_of_two_above(fold.sum.trips / 2), 16), 2, 4, 8, 16, 32);
    return STEP(n, "split %s %" PRId64, i,
                min64(KNOB(n, "items", GROUP_ITEMS, 32, 64, 128, 256), n->o->limits->max_items) /
                    items) &&
           STEP(n, "split %s %" PRId64, k, items) && STEP(n, "reorder %s.1 %s.0", k, k) &&
           STEP(n, "privatise around %s.1 over %s.1", k, k) && STEP(n, "reorder %s.1 %s.1", i, k) &&
           STEP(n, "bind group %s.0", i) && STEP(n, "bind item %s.1 %s.1", i, k);
}

/* The inner loops jump through memory, and the outer iterations, which are neighbours there, are
 * enough to keep the device busy. */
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

/* Each iteration is a group, whose items share the parallel loops inside it. */
bool lockstep_nested(Nest *n)
{
    IrNodes inner = {0};
    edit_loops_with_role(n->o->arena, n->body, IR_PARALLEL, &inner);
    int64_t longest = 0, lockstep = n->o->limits->lockstep_items;
    double shared_work = 0;
    LIST_FOR (loop, inner) {
        longest = max64(longest, range_typical_trips(*loop));
        double work = opt_work(*loop);
        IrNodes path = edit_path(n->o->arena, n->body, *loop);
        for (int i = 0; i + 1 < path.count; i++) work *= opt_repeats(path.at[i]);
        shared_work += work;
    }
    bool outer_fills_device =
        recipe_iterations(n) >= (int64_t)n->o->limits->units * 4 * GROUP_ITEMS;
    const Axis *fastest = &n->band[recipe_fastest_axis(n)];
    if (longest < (outer_fills_device ? 2 * lockstep : 2) || shared_work < n->work / 2)
        return false;
    if (outer_fills_device && fastest->unit_loads) return false;
    if (is_grid_stride(n, fastest, inner)) return false;

    Mapping m = {0};
    Strings names = {0};
    mapping_add_other_axes(n, &m, -1, -1);
    LIST_FOR (loop, inner) mapping_add(n, &names, (*loop)->var->name, -1);
    int64_t items = recipe_power_of_two_above(longest / (outer_fills_device ? IN_FLIGHT : 1));
    items = min64(max64(items, lockstep), min64(GROUP_ITEMS, n->o->limits->max_items));
    if (!STEP(n, "bind group%s", recipe_words(n, m.groups))) return false;
    LIST_FOR (name, names)
        if (!spread_over_items(n, *name, items)) return false;
    return true;
}

/* A tile is read along one axis into fast memory, and used along the other. */
bool lockstep_transpose(Nest *n)
{
    int fastest = recipe_fastest_axis(n), crossing = recipe_crossing_axis(n, fastest);
    if (crossing < 0) return false;
    const char *x = n->band[fastest].name, *y = n->band[crossing].name;
    Mapping m = {0};
    mapping_add_other_axes(n, &m, fastest, crossing);
    if (!split_axis(n, &m, y, (Share){4, TRANSPOSE_TILE / 4, 1}) ||
        !split_axis(n, &m, x, (Share){TRANSPOSE_TILE, 1, 1}) || !mapping_nest(n, &m) ||
        !mapping_bind(n, &m))
        return false;
    IrNodes loads = {0};
    IrNode *around = schedule_find_loop(n->root, recipe_part(n, y, 1));
    ir_collect(n->o->arena, around, IR_LOAD, &loads);
    int staged = 0;
    LIST_FOR (load, loads) {
        int64_t stride;
        const IrVar *along = schedule_find_loop(n->root, recipe_part(n, x, 1))->var;
        if (staged < 4 && opt_typical_stride(n->o, ir_kid(*load, 0), along, &stride) && stride > 64)
            staged += STEP(n, "stage %s around %s.1 local gap 1 after %s.1 over %s.1 %s.1 %s.2",
                           schedule_access_name(n->o, around, *load), y, x, x, y, y);
    }
    return staged > 0;
}
