/* Recipes for a GPU where each iteration folds a long sequential loop, whose order is kept. The
 * sizes were measured on an H100. */
#include "opt/recipe/mapping.h"

#include <inttypes.h>

enum {
    SHARING_ITEMS = 128, /* that read the same operands */
    SIDE_ITEMS = 16,     /* a contraction's group is a square of these */
    COSTLY_DEPTH = 8, /* each term is written out, and many would not fit the instruction cache */
};

/* One item for each row, which keeps the order of its sum, and the group fetches what the rows
 * read: coalesced where each has its own, and once where they all read the same. */
bool lockstep_shared_operands(Nest *n)
{
    Fold fold;
    if (n->depth != 1 || !recipe_find_fold(n, &fold) || fold.sum.trips < 128 || fold.outer.count)
        return false;
    const char *i = n->band[0].name, *k = fold.sum.name;
    IrNode *sum = schedule_find_loop(n->root, k);
    IrNodes loads = {0};
    ir_collect(n->o->arena, sum, IR_LOAD, &loads);
    int own = 0;
    bool is_starved =
        fold.down_columns && n->band[0].trips < 2 * (int64_t)GROUP_ITEMS * n->o->limits->units;
    LIST_FOR (load, loads) {
        int64_t down, along;
        if (!opt_typical_stride(n->o, ir_kid(*load, 0), n->loops.at[0]->var, &down) ||
            !opt_typical_stride(n->o, ir_kid(*load, 0), sum->var, &along) ||
            (down && along && down <= 16 && !is_starved))
            return false;
        int64_t size = ir_size_bytes((*load)->type);
        bool is_adjacent = max64(along, -along) <= 4 * size || max64(down, -down) == size;
        if (down && along && !is_adjacent) return false; /* its copy would be as scattered */
        own += down && along;
    }
    if (fold.along_rows && sum->reductions.count)
        return false; /* then the sum itself can be shared out */

    int64_t items =
        KNOB(n, "rows", own ? n->o->limits->lockstep_items : SHARING_ITEMS, 16, 32, 64, 128, 256);
    int64_t depth =
        own ? max64(512 / fold.element_bytes / recipe_power_of_two_above(own), 8) : SHARING_ITEMS;
    depth = KNOB(n, "depth", depth, 32, 64, 128, 256);
    int gap = n->o->limits->vector_bytes / fold.element_bytes;
    Arena *arena = n->o->arena;
    if (!STEP(n, "bind sequential %s", k) || !STEP(n, "split %s %" PRId64 " 1", i, items) ||
        !STEP(n, "split %s %" PRId64, k, depth) || !STEP(n, "reorder %s.0 %s.1 %s.2", k, k, i) ||
        !STEP(n, "bind group %s.0", i) || !STEP(n, "bind item %s.1", i) ||
        (own && !STEP(n, "bind unrolled %s.1", k)))
        return false;
    const char *around = recipe_part(n, k, 1), *row = recipe_part(n, i, 1);
    const char *layout =
        is_starved ? arena_printf(arena, "over %s.1 %s.1", k, i)
                   : arena_printf(arena, "gap %d after %s.1 over %s.1 %s.1", gap, i, i, k);
    int staged = recipe_stage_loads(n, around, (Motion){around, row},
                                    arena_printf(arena, "local prefetch %s", layout));
    staged += recipe_stage_loads(n, around, (Motion){around, NULL, row},
                                 arena_printf(arena, "local prefetch over %s.1", k));
    if (!own && !(STEP(n, "split %s.1 16", k) && STEP(n, "bind unrolled %s.1.1", k))) return false;
    return staged > 0;
}

/* The side of the square of results that one item keeps in registers: as large as fits, unless that
 * leaves too few groups for the device. */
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

/* Small tiles have little work to hide a fetch behind, so they fetch more at a time. */
static int64_t choose_depth(const Fold *fold, int64_t side)
{
    int64_t depth = (side < 4 ? 128 : 64) / max64(fold->element_bytes, 4) /
                    recipe_power_of_two_above(fold->terms);
    if (fold->is_costly) depth = min64(depth, COSTLY_DEPTH);
    return max64(min64(depth, recipe_power_of_two_above(fold->sum.most_trips)), 1);
}

/* Moves the sum's outer part around the unrolled loops, binds, and stages both operands. The sum
 * has been split into `sum_parts` inner loops, and each of the two axes into `parts`. */
static bool sink_and_stage(Nest *n, const Fold *fold, const Mapping *m, int sum_parts, int parts,
                           int64_t gap)
{
    const char *k = fold->sum.name,
               *axes[] = {n->band[fold->rows].name, n->band[fold->columns].name};
    if (!STEP(n, "reorder%s %s.0%s", recipe_words(n, fold->outer), k,
              recipe_words(n, m->unrolled)) ||
        !mapping_bind(n, m))
        return false;
    for (int operand = 0; operand < 2; operand++) {
        Strings layout = {0};
        for (int p = 1; p <= sum_parts; p++) mapping_add(n, &layout, k, p);
        for (int p = 1; p <= parts; p++) mapping_add(n, &layout, axes[operand], p);
        Motion motion = {recipe_part(n, k, sum_parts), recipe_part(n, axes[operand], parts - 1),
                         recipe_part(n, axes[!operand], parts - 1)};
        const char *how =
            arena_printf(n->o->arena, "local prefetch gap %" PRId64 " after %s over%s", gap,
                         motion.along, recipe_words(n, layout));
        recipe_stage_loads(n, recipe_part(n, k, 1), motion, how);
    }
    return true;
}

/* Slabs of both operands go through fast memory, and each item multiplies a column of one by a row
 * of the other. Its elements come in runs of one wide load, so that neighbours hit different banks.
 */
bool lockstep_contraction(Nest *n)
{
    Fold fold;
    if (!recipe_find_fold(n, &fold) || fold.rows < 0) return false;
    const char *i = n->band[fold.rows].name, *j = n->band[fold.columns].name, *k = fold.sum.name;
    int64_t side = KNOB(n, "side of the register tile", choose_side(n, &fold), 1, 2, 4, 8);
    int64_t run = min64(side, n->o->limits->vector_bytes / max64(fold.element_bytes, 4));
    int64_t depth = KNOB(n, "depth", choose_depth(&fold, side), 4, 8, 16, 32, 64);
    Mapping m = {0};
    mapping_add_other_axes(n, &m, fold.rows, fold.columns);
    for (const char *const *axis = (const char *const[]){i, j, NULL}; *axis; axis++) {
        if (!STEP(n, "split %s %" PRId64 " %d %" PRId64, *axis, side / run, SIDE_ITEMS, run))
            return false;
        mapping_add(n, &m.groups, *axis, 0);
        mapping_add(n, &m.items, *axis, 2);
        mapping_add(n, &m.unrolled, *axis, 1);
        mapping_add(n, &m.unrolled, *axis, 3);
    }
    if (!STEP(n, "bind sequential%s %s", recipe_words(n, fold.outer), k) ||
        !STEP(n, "split %s %" PRId64, k, depth) || !mapping_nest(n, &m))
        return false;
    Strings inner = {0};
    mapping_add(n, &inner, k, 1);
    LIST_FOR (name, m.unrolled) mapping_add(n, &inner, *name, -1);
    m.unrolled = inner;
    return sink_and_stage(n, &fold, &m, 1, 3, run);
}

/* The same, in the shape that the instruction for tiles of doubles has: eight rows of four items,
 * each with two by two results, four steps of the sum at a time. */
bool lockstep_double_tiles(Nest *n)
{
    Fold fold;
    if (!n->o->limits->has_double_tiles || !n->o->b->module->float_rules.contract) return false;
    if (!recipe_find_fold(n, &fold) || fold.rows < 0 || !fold.adds_double_products) return false;
    const char *i = n->band[fold.rows].name, *j = n->band[fold.columns].name, *k = fold.sum.name;
    int64_t side = choose_side(n, &fold);
    if (side < 2) return false;
    int64_t down = KNOB(n, "tiles down", min64(side / 2, 2), 1, 2, 4),
            across = KNOB(n, "tiles across", side / 2, 1, 2, 4, 8);
    int64_t warps_down = KNOB(n, "warps down", 2, 1, 2, 4),
            warps_across = KNOB(n, "warps across", 4, 1, 2, 4);
    int64_t steps = KNOB(n, "steps of four", side == 8 ? 2 : 4, 1, 2, 4);
    Mapping m = {0};
    mapping_add_other_axes(n, &m, fold.rows, fold.columns);
    const struct {
        Strings *list;
        const char *name;
        int part;
    } parts[] = {{&m.groups, i, 0},   {&m.groups, j, 0},  {&m.items, i, 1},    {&m.items, j, 1},
                 {&m.items, i, 4},    {&m.items, j, 3},   {&m.unrolled, i, 2}, {&m.unrolled, j, 2},
                 {&m.unrolled, i, 3}, {&m.unrolled, j, 4}};
    for (int p = 0; p < COUNT_OF(parts); p++)
        mapping_add(n, parts[p].list, parts[p].name, parts[p].part);
    if (!STEP(n, "bind sequential%s %s", recipe_words(n, fold.outer), k) ||
        !STEP(n, "split %s %" PRId64 " %" PRId64 " 2 8", i, warps_down, down) ||
        !STEP(n, "split %s %" PRId64 " %" PRId64 " 4 2", j, warps_across, across) ||
        !STEP(n, "split %s %" PRId64 " 4", k, steps) || !mapping_nest(n, &m))
        return false;
    const char **tile = m.unrolled.at;
    const char *inner[] = {recipe_part(n, k, 1), tile[0], tile[1],
                           recipe_part(n, k, 2), tile[2], tile[3]};
    m.unrolled = (Strings){inner, COUNT_OF(inner), COUNT_OF(inner)};
    return sink_and_stage(n, &fold, &m, 2, 4, 4);
}
