/* Recipes for CPUs, for nests in which each iteration runs a long fold (see access_patterns.h).
 * They all keep the order of the fold's terms. */
#include "opt/analysis/lanes.h"
#include "opt/recipe/access_patterns.h"
#include "opt/recipe/steps.h"

enum {
    PACKED_DEPTH_BYTES = 1024, /* of one row or column of an operand that are packed at a time */
    PACKING_COST = 24,         /* of packing one element, in multiply-adds of one lane */
    AMPLE_TILE_BYTES = 1536 * 1024, /* the most that a tile takes of the shared cache */
    LONG_FOLD = 64,                 /* iterations */
    STRIP_BYTES = 8192, /* of a strip's accumulators, so that they stay in the first-level cache */
};

/* ---- contractions ---- */

typedef struct Tiling {
    /* The register tile has `rows` by `vectors` vectors of accumulators. */
    int lanes, rows, vectors;
    int64_t row_tiles, column_tiles; /* the size of a group's tile, in register tiles */
    int64_t depth;                   /* the iterations of the sum that are packed at a time */
} Tiling;

/* The cache that a group's tile may fill. If a core's own cache is small, a larger tile in the
 * shared cache is faster, because the operands are packed less often. */
static int64_t room_for_a_tile(const IrLimits *limits)
{
    return max64(limits->local_bytes, min64(limits->cache_bytes / limits->units, AMPLE_TILE_BYTES));
}

/* Chooses the size of a group's tile that gives the busiest thread the least work, among the sizes
 * that fit the cache. */
static void choose_group_tile(const Nest *n, const Fold *fold, Tiling *t)
{
    const Axis *rows = &n->band[fold->rows], *columns = &n->band[fold->columns];
    int64_t height = likely_trips(rows), width = likely_trips(columns);
    int64_t cache_bytes = room_for_a_tile(n->o->limits) *
                          KNOB(n, "percent of the cache", 100, 25, 50, 75, 100, 150, 300) / 100;
    double batches = (double)recipe_iterations(n) / (double)rows->trips / (double)columns->trips,
           best = -1;
    for (int64_t r = 1; r <= 128; r++) {
        for (int64_t c = 1; c <= 32; c++) {
            int64_t h = r * t->rows, w = c * t->vectors * t->lanes;
            int64_t bytes = (h * w * fold->accumulators + (h + w) * t->depth) * fold->element_bytes;
            double tiles = batches * (double)ceil_div(height, h) * (double)ceil_div(width, w);
            double tiles_per_thread = (double)(int64_t)((tiles - 1) / n->o->limits->units + 1);
            double time = tiles_per_thread * (double)(h * w + PACKING_COST * (h + w));
            if (best >= 0 && (bytes > cache_bytes || time >= best)) continue;
            best = time, t->row_tiles = r, t->column_tiles = c;
        }
    }
}

static Tiling choose_tiling(const Nest *n, const Fold *fold)
{
    const IrLimits *limits = n->o->limits;
    const Axis *columns = &n->band[fold->columns];
    Tiling t = {.lanes = limits->vector_bytes / fold->element_bytes,
                .vectors = limits->vector_registers / 8};
    while (t.vectors > 1 && (fold->accumulators * t.vectors > 8 ||
                             (columns->is_fixed && columns->trips <= t.lanes * t.vectors / 2)))
        t.vectors /= 2;
    t.vectors = (int)KNOB(n, "vectors in registers", t.vectors, 1, 2, 3, 4);
    int free_registers = limits->vector_registers - t.vectors - 2;
    t.rows = (int)max64(min64(free_registers / (t.vectors * fold->accumulators), 8), 1);
    t.rows = (int)KNOB(n, "rows in registers", t.rows, 2, 4, 5, 6, 8, 12, 14);
    t.depth = KNOB(n, "packed depth",
                   max64(PACKED_DEPTH_BYTES / fold->element_bytes / fold->column_operands, 1), 64,
                   128, 192, 256, 384, 512);
    if (fold->sum.is_fixed && fold->column_operands == 1)
        t.depth = ceil_div(ceil_div(fold->sum.trips, ceil_div(fold->sum.trips, t.depth)), t.lanes) *
                  t.lanes;
    choose_group_tile(n, fold, &t);
    return t;
}

/* For matrix products and the like. Each group packs a panel of both operands into contiguous
 * copies that stay in its cache. It then runs over the panels with one register tile of
 * accumulators after another. */
bool threads_contraction(Nest *n)
{
    Fold fold;
    if (!recipe_find_fold(n, &fold) || fold.rows < 0) return false;
    Tiling t = choose_tiling(n, &fold);
    Parts i = recipe_parts(n, n->band[fold.rows].name),
          j = recipe_parts(n, n->band[fold.columns].name), k = recipe_parts(n, fold.sum.name);
    Strings groups =
        recipe_join(n, recipe_other_axes(n, fold.rows, fold.columns), STEP_NAMES(i.at[0], j.at[0]));
    Strings tiles = STEP_NAMES(i.at[1], j.at[1]),
            register_tile = STEP_NAMES(i.at[2], j.at[2], j.at[3]);
    Strings around_register_tile =
        recipe_join(n, fold.outer, STEP_NAMES(k.at[0], i.at[1], j.at[1], k.at[1]));
    if (!recipe_bind(n, IR_SEQUENTIAL, recipe_join(n, fold.outer, STEP_NAMES(k.whole))) ||
        !recipe_split(n, i.whole, STEP_SIZES(t.row_tiles, t.rows)) ||
        !recipe_split(n, j.whole, STEP_SIZES(t.column_tiles, t.vectors, t.lanes)) ||
        !recipe_split(n, k.whole, STEP_SIZES(t.depth)) ||
        !recipe_reorder(n, recipe_join(n, recipe_join(n, groups, tiles), register_tile)) ||
        !recipe_reorder(n, recipe_join(n, around_register_tile, register_tile)) ||
        !recipe_bind(n, IR_GROUP, groups) ||
        !recipe_bind(n, IR_UNROLLED, STEP_NAMES(i.at[2], j.at[2])) ||
        !recipe_bind(n, IR_VECTORISED, STEP_NAMES(j.at[3])))
        return false;
    recipe_stage_loads(n, (LoadFilter){k.at[1], .not_along = j.at[3]},
                       recipe_staging(i.at[1], STEP_NAMES(i.at[1], i.at[2], k.at[1])));
    recipe_stage_loads(n, (LoadFilter){k.at[1], j.at[3], .not_along = i.at[2]},
                       recipe_staging(i.at[1], STEP_NAMES(j.at[1], k.at[1], j.at[2], j.at[3])));
    /* Reordering has moved the accumulators to an array. This keeps them in registers. */
    return recipe_stage_stores(n, recipe_staging(k.at[1], register_tile));
}

/* ---- folds whose main operand is read only once ---- */

/* For a fold down a column, which touches a new cache line in each iteration, and for a filter,
 * whose single sum waits for each addition. A group takes a strip of neighbouring results, and adds
 * a few terms to all of them before it goes on to the next few. */
bool threads_columns(Nest *n)
{
    Fold fold;
    if (!recipe_find_fold(n, &fold) || fold.along_rows) return false;
    if (!fold.sliding && (!fold.down_columns || likely_trips(&fold.sum) < LONG_FOLD)) return false;
    const Axis *columns = &n->band[fold.columns];
    int64_t lanes = n->o->limits->vector_bytes / fold.element_bytes,
            vectors = ceil_div(likely_trips(columns), lanes);
    if (vectors < 4) return false;
    int64_t strips =
        ceil_div(vectors * n->o->limits->vector_bytes * fold.accumulators, STRIP_BYTES);
    int64_t rows = fold.sum.is_fixed && fold.sum.trips <= 16 ? fold.sum.trips : 4;
    if (n->depth == 1) strips = ceil_div(strips, n->o->limits->units) * n->o->limits->units;
    int64_t strip = KNOB(n, "vectors in a strip", ceil_div(vectors, strips), 8, 32, 128, 512);
    rows = KNOB(n, "rows at a time", rows, 1, 2, 4, 8);
    Parts j = recipe_parts(n, columns->name), k = recipe_parts(n, fold.sum.name);
    Strings groups = recipe_join(n, recipe_other_axes(n, fold.columns, -1), STEP_NAMES(j.at[0]));
    return recipe_bind(n, IR_SEQUENTIAL, recipe_join(n, fold.outer, STEP_NAMES(k.whole))) &&
           recipe_split(n, j.whole, STEP_SIZES(strip, lanes)) &&
           recipe_split(n, k.whole, STEP_SIZES(rows)) &&
           recipe_reorder(n, recipe_join(n, groups, STEP_NAMES(j.at[1], j.at[2]))) &&
           recipe_reorder(
               n, recipe_join(n, fold.outer, STEP_NAMES(k.at[0], j.at[1], k.at[1], j.at[2]))) &&
           recipe_bind(n, IR_GROUP, groups) && recipe_bind(n, IR_UNROLLED, STEP_NAMES(k.at[1])) &&
           recipe_bind(n, IR_VECTORISED, STEP_NAMES(j.at[2]));
}

static bool has_other_loops(const Nest *n)
{
    int loops = 0;
    LIST_FOR (s, n->body->kids) loops += edit_has_loop(*s);
    return loops > 1;
}

/* For a sum along a row that must keep its order. It cannot fill a vector by itself, so each lane
 * takes a row. A piece of those rows is staged in transposed form, so that each iteration of the
 * sum reads one vector. */
bool threads_rows(Nest *n)
{
    Fold fold;
    if (!recipe_find_fold(n, &fold) || fold.outer.count || !fold.along_rows || has_other_loops(n) ||
        likely_trips(&fold.sum) < LONG_FOLD || fold.element_bytes < 4)
        return false;
    Parts i = recipe_parts(n, n->band[fold.columns].name), k = recipe_parts(n, fold.sum.name);
    IrNode *sum = schedule_find_loop(n->root, k.whole);
    if (sum->reductions.count && lanes_worth_using(n->o, sum)) return false;
    int64_t lanes = KNOB(n, "rows", n->o->limits->vector_bytes / fold.element_bytes, 4, 8, 16);
    if (likely_trips(&n->band[fold.columns]) < lanes * n->o->limits->units) return false;
    int64_t depth = KNOB(n, "depth", lanes, 16, 32, 64, 256);
    Strings groups = recipe_join(n, recipe_other_axes(n, fold.columns, -1), STEP_NAMES(i.at[0]));
    if (!recipe_bind(n, IR_SEQUENTIAL, STEP_NAMES(k.whole)) ||
        !recipe_split(n, i.whole, STEP_SIZES(lanes)) ||
        !recipe_split(n, k.whole, STEP_SIZES(depth)) ||
        !recipe_reorder(n, recipe_join(n, groups, STEP_NAMES(i.at[1]))) ||
        !recipe_reorder(n, STEP_NAMES(k.at[0], k.at[1], i.at[1])) ||
        !recipe_bind(n, IR_GROUP, groups) || !recipe_bind(n, IR_VECTORISED, STEP_NAMES(i.at[1])))
        return false;
    return recipe_stage_loads(n, (LoadFilter){k.at[1], i.at[1]},
                              recipe_staging(k.at[1], STEP_NAMES(k.at[1], i.at[1]))) > 0;
}
