/* Recipes for GPUs, for nests in which each iteration runs a long fold (see access_patterns.h).
 * They all keep the order of the fold's terms. The sizes were measured on an H100. */
#include "opt/recipe/access_patterns.h"
#include "opt/recipe/lockstep_mapping.h"

enum {
    SHARING_ITEMS = 128, /* in a group whose items all read the same operands */
    SIDE_ITEMS = 16,     /* a contraction's group is a square with this many items along a side */

    /* The most terms that are unrolled if they are costly. More would overflow the instruction
       cache. */
    COSTLY_DEPTH = 8,
};

/* A stage step for a prefetched copy in the group's shared memory. `gap_after` may be NULL. */
static Step shared_staging(const char *around, Strings over, int64_t gap, const char *gap_after)
{
    return (Step){STEP_STAGE, .loop = around,        .loops = over, .sharing = STEP_PREFETCHED,
                  .gap = gap, .gap_after = gap_after};
}

/* For a long fold under a single parallel loop, such as a matrix times a vector. Each row gets one
 * item, which keeps the order of its sum. The group fetches the operands into shared memory
 * together. Elements that belong to one row are then loaded with coalescing, and elements that all
 * rows use are loaded once. */
bool lockstep_shared_operands(Nest *n)
{
    Fold fold;
    if (n->depth != 1 || !recipe_find_fold(n, &fold) || fold.sum.trips < 128 || fold.outer.count)
        return false;
    Parts i = recipe_parts(n, n->band[0].name), k = recipe_parts(n, fold.sum.name);
    IrNode *sum = schedule_find_loop(n->root, k.whole);
    IrNodes loads = {0};
    ir_collect(n->o->arena, sum, IR_LOAD, &loads);
    int own_loads = 0; /* the loads for which each row has its own elements */

    /* Loads down a column coalesce as they are. Prefetching them pays only if there are too few
     * rows for the device to hide their latency. */
    bool has_few_rows =
        fold.down_columns && n->band[0].trips < 2 * (int64_t)GROUP_ITEMS * n->o->limits->units;
    LIST_FOR (load, loads) {
        int64_t down, along;
        if (!opt_typical_stride(n->o, ir_kid(*load, 0), n->loops.at[0]->var, &down) ||
            !opt_typical_stride(n->o, ir_kid(*load, 0), sum->var, &along) ||
            (down && along && down <= 16 && !has_few_rows))
            return false;
        int64_t size = ir_size_bytes((*load)->type);
        bool is_adjacent = max64(along, -along) <= 4 * size || max64(down, -down) == size;
        if (down && along && !is_adjacent) return false; /* staging could not coalesce it */
        own_loads += down && along;
    }
    if (fold.along_rows && sum->reductions.count)
        return false; /* other recipes spread the reduction over items */

    int64_t items = KNOB(n, "rows", own_loads ? n->o->limits->lockstep_items : SHARING_ITEMS, 16,
                         32, 64, 128, 256);
    int64_t depth = own_loads
                        ? max64(512 / fold.element_bytes / recipe_power_of_two_above(own_loads), 8)
                        : SHARING_ITEMS;
    depth = KNOB(n, "depth", depth, 32, 64, 128, 256);
    int gap = n->o->limits->vector_bytes / fold.element_bytes;
    if (!recipe_bind(n, IR_SEQUENTIAL, STEP_NAMES(k.whole)) ||
        !recipe_split(n, i.whole, STEP_SIZES(items, 1)) ||
        !recipe_split(n, k.whole, STEP_SIZES(depth)) ||
        !recipe_reorder(n, STEP_NAMES(k.at[0], k.at[1], i.at[2])) ||
        !recipe_bind(n, IR_GROUP, STEP_NAMES(i.at[0])) ||
        !recipe_bind(n, IR_ITEM, STEP_NAMES(i.at[1])) ||
        (own_loads && !recipe_bind(n, IR_UNROLLED, STEP_NAMES(k.at[1]))))
        return false;
    const char *terms = k.at[1], *rows = i.at[1];
    Step stage_own_loads = has_few_rows ? shared_staging(terms, STEP_NAMES(terms, rows), 0, NULL)
                                        : shared_staging(terms, STEP_NAMES(rows, terms), gap, rows);
    int staged = recipe_stage_loads(n, (LoadFilter){terms, rows}, stage_own_loads);
    staged += recipe_stage_loads(n, (LoadFilter){terms, .not_along = rows},
                                 shared_staging(terms, STEP_NAMES(terms), 0, NULL));
    if (!own_loads && !(recipe_split(n, terms, STEP_SIZES(16)) &&
                        recipe_bind(n, IR_UNROLLED, STEP_NAMES(recipe_parts(n, terms).at[1]))))
        return false;
    return staged > 0;
}

/* The side of the square of results that one item keeps in registers. It is as large as fits,
 * unless that would leave too few groups for the device, or half of a group idle. */
static int64_t choose_side(const Nest *n, const Fold *fold)
{
    int64_t side = fold->is_costly ? 2 : 8;
    int64_t register_bytes = (int64_t)n->o->limits->vector_registers * n->o->limits->vector_bytes;
    int64_t narrowest =
        min64(likely_trips(&n->band[fold->rows]), likely_trips(&n->band[fold->columns]));
    while (side > 1 &&
           (side * side * fold->accumulators * fold->element_bytes > register_bytes / 2 ||
            recipe_iterations(n) < side * side * GROUP_ITEMS * n->o->limits->units * 3 / 4 ||
            narrowest <= side * SIDE_ITEMS / 2))
        side /= 2;
    return side;
}

/* The number of terms that are staged at a time. A small tile has little work to hide the latency
 * of a fetch, so it fetches more at once. */
static int64_t choose_depth(const Fold *fold, int64_t side)
{
    int64_t depth = (side < 4 ? 128 : 64) / max64(fold->element_bytes, 4) /
                    recipe_power_of_two_above(fold->column_operands);
    if (fold->is_costly) depth = min64(depth, COSTLY_DEPTH);
    return max64(min64(depth, recipe_power_of_two_above(fold->sum.most_trips)), 1);
}

/* Moves the outer part of the sum outside the unrolled loops, binds the loops, and stages both
 * operands. The sum has been split into k.0 and `sum_parts` inner loops, and the rows and the
 * columns likewise with `axis_parts`. */
static bool finish_contraction(Nest *n, const Fold *fold, const Mapping *m, int sum_parts,
                               int axis_parts, int64_t gap)
{
    Parts k = recipe_parts(n, fold->sum.name);
    Parts axes[] = {recipe_parts(n, n->band[fold->rows].name),
                    recipe_parts(n, n->band[fold->columns].name)};
    Strings outer_sum = recipe_join(n, fold->outer, STEP_NAMES(k.at[0]));
    if (!recipe_reorder(n, recipe_join(n, outer_sum, m->unrolled)) || !mapping_bind(n, m))
        return false;
    for (int operand = 0; operand < 2; operand++) {
        Strings layout = recipe_join(n, (Strings){k.at + 1, sum_parts},
                                     (Strings){axes[operand].at + 1, axis_parts});
        LoadFilter filter = {k.at[sum_parts], axes[operand].at[axis_parts - 1],
                             .not_along = axes[!operand].at[axis_parts - 1]};
        recipe_stage_loads(n, filter, shared_staging(k.at[1], layout, gap, k.at[sum_parts]));
    }
    return true;
}

/* For matrix products and the like. Panels of both operands go through shared memory, and each item
 * accumulates the outer product of a short column of one and a short row of the other. An item's
 * elements come in runs of one wide load, so that neighbouring items use different banks. */
bool lockstep_contraction(Nest *n)
{
    Fold fold;
    if (!recipe_find_fold(n, &fold) || fold.rows < 0) return false;
    int64_t side = KNOB(n, "side of the register tile", choose_side(n, &fold), 1, 2, 4, 8);
    int64_t run = min64(side, n->o->limits->vector_bytes / max64(fold.element_bytes, 4));
    int64_t depth = KNOB(n, "depth", choose_depth(&fold, side), 4, 8, 16, 32, 64);
    Parts i = recipe_parts(n, n->band[fold.rows].name),
          j = recipe_parts(n, n->band[fold.columns].name), k = recipe_parts(n, fold.sum.name);
    Mapping m = {.groups = recipe_join(n, recipe_other_axes(n, fold.rows, fold.columns),
                                       STEP_NAMES(i.at[0], j.at[0])),
                 .items = STEP_NAMES(i.at[2], j.at[2]),
                 .unrolled = STEP_NAMES(i.at[1], i.at[3], j.at[1], j.at[3])};
    StepSizes sizes = STEP_SIZES(side / run, SIDE_ITEMS, run);
    if (!recipe_split(n, i.whole, sizes) || !recipe_split(n, j.whole, sizes) ||
        !recipe_bind(n, IR_SEQUENTIAL, recipe_join(n, fold.outer, STEP_NAMES(k.whole))) ||
        !recipe_split(n, k.whole, STEP_SIZES(depth)) || !mapping_nest(n, &m))
        return false;
    m.unrolled = recipe_join(n, STEP_NAMES(k.at[1]), m.unrolled);
    return finish_contraction(n, &fold, &m, 1, 3, run);
}

/* A contraction in the shape that the tensor cores' instruction for doubles needs. A warp is eight
 * rows of four items, each item has two by two results, and one instruction takes four terms of the
 * sum. */
bool lockstep_double_tiles(Nest *n)
{
    Fold fold;
    if (!n->o->limits->has_double_tiles || !n->o->b->module->float_rules.contract) return false;
    if (!recipe_find_fold(n, &fold) || fold.rows < 0 || !fold.adds_double_products) return false;
    int64_t side = choose_side(n, &fold);
    if (side < 2) return false;
    int64_t down = KNOB(n, "tiles down", min64(side / 2, 2), 1, 2, 4),
            across = KNOB(n, "tiles across", side / 2, 1, 2, 4, 8);
    int64_t warps_down = KNOB(n, "warps down", 2, 1, 2, 4),
            warps_across = KNOB(n, "warps across", 4, 1, 2, 4);
    int64_t steps = KNOB(n, "steps of four", side == 8 ? 2 : 4, 1, 2, 4);
    Parts i = recipe_parts(n, n->band[fold.rows].name),
          j = recipe_parts(n, n->band[fold.columns].name), k = recipe_parts(n, fold.sum.name);
    Mapping m = {.groups = recipe_join(n, recipe_other_axes(n, fold.rows, fold.columns),
                                       STEP_NAMES(i.at[0], j.at[0])),
                 .items = STEP_NAMES(i.at[1], j.at[1], i.at[4], j.at[3]),
                 .unrolled = STEP_NAMES(i.at[2], j.at[2], i.at[3], j.at[4])};
    if (!recipe_bind(n, IR_SEQUENTIAL, recipe_join(n, fold.outer, STEP_NAMES(k.whole))) ||
        !recipe_split(n, i.whole, STEP_SIZES(warps_down, down, 2, 8)) ||
        !recipe_split(n, j.whole, STEP_SIZES(warps_across, across, 4, 2)) ||
        !recipe_split(n, k.whole, STEP_SIZES(steps, 4)) || !mapping_nest(n, &m))
        return false;
    m.unrolled = STEP_NAMES(k.at[1], i.at[2], j.at[2], k.at[2], i.at[3], j.at[4]);
    return finish_contraction(n, &fold, &m, 2, 4, 4);
}
