/* Recipes for a CPU where each iteration folds a long sequential loop, whose order is kept. */
#include "opt/analysis/lanes.h"
#include "opt/recipe/recipe.h"

#include <inttypes.h>

enum {
    PACKED_DEPTH_BYTES = 1024,
    PACKING_COST = 24, /* of one element, in vector lanes' multiply-adds */
    AMPLE_TILE_BYTES = 1536 * 1024,
    LONG_FOLD = 64,
    STRIP_BYTES = 8192, /* of accumulators, which stay in the nearest cache */
};

/* ---- contractions ---- */

typedef struct Tiling {
    int lanes, rows, vectors;        /* the tile of accumulators that stays in registers */
    int64_t row_tiles, column_tiles; /* of those in a group's tile */
    int64_t depth;                   /* of the sum, that is packed at a time */
} Tiling;

/* Where a core's own cache is small, packing less often is worth living in the shared one. */
static int64_t room_for_a_tile(const IrLimits *limits)
{
    return max64(limits->local_bytes, min64(limits->cache_bytes / limits->units, AMPLE_TILE_BYTES));
}

/* The group's tile with the least time for the busiest thread, among those that fit its cache. */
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
            double turns = (double)(int64_t)((tiles - 1) / n->o->limits->units + 1);
            double time = turns * (double)(h * w + PACKING_COST * (h + w));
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
    t.depth =
        KNOB(n, "packed depth", max64(PACKED_DEPTH_BYTES / fold->element_bytes / fold->terms, 1),
             64, 128, 192, 256, 384, 512);
    if (fold->sum.is_fixed && fold->terms == 1)
        t.depth = ceil_div(ceil_div(fold->sum.trips, ceil_div(fold->sum.trips, t.depth)), t.lanes) *
                  t.lanes;
    choose_group_tile(n, fold, &t);
    return t;
}

/* Each group packs a slab of both operands so that it streams from its cache, and sweeps a tile of
 * accumulators in registers over them. */
bool threads_contraction(Nest *n)
{
    Fold fold;
    if (!recipe_find_fold(n, &fold) || fold.rows < 0) return false;
    Tiling t = choose_tiling(n, &fold);
    Arena *arena = n->o->arena;
    const char *i = n->band[fold.rows].name, *j = n->band[fold.columns].name, *k = fold.sum.name;
    const char *rest = recipe_other_axes(n, fold.rows, fold.columns),
               *outer = recipe_words(n, fold.outer);
    const char *tile = arena_printf(arena, "%s.2 %s.2 %s.3", i, j, j);
    const char *tiles = arena_printf(arena, "%s.1 %s.1", i, j);
    if (!STEP(n, "bind sequential%s %s", outer, k) ||
        !STEP(n, "split %s %" PRId64 " %d", i, t.row_tiles, t.rows) ||
        !STEP(n, "split %s %" PRId64 " %d %d", j, t.column_tiles, t.vectors, t.lanes) ||
        !STEP(n, "split %s %" PRId64, k, t.depth) ||
        !STEP(n, "reorder%s %s.0 %s.0 %s %s", rest, i, j, tiles, tile) ||
        !STEP(n, "reorder%s %s.0 %s %s.1 %s", outer, k, tiles, k, tile) ||
        !STEP(n, "bind group%s %s.0 %s.0", rest, i, j) ||
        !STEP(n, "bind unrolled %s.2 %s.2", i, j) || !STEP(n, "bind vector %s.3", j))
        return false;
    const char *slab = recipe_part(n, i, 1), *row = recipe_part(n, i, 2),
               *lane = recipe_part(n, j, 3);
    const char *sum = recipe_part(n, k, 1);
    recipe_stage_loads(n, slab, (Motion){sum, NULL, lane},
                       arena_printf(arena, "over %s.1 %s.2 %s.1", i, i, k));
    recipe_stage_loads(n, slab, (Motion){sum, lane, row},
                       arena_printf(arena, "over %s.1 %s.1 %s.2 %s.3", j, k, j, j));
    return recipe_stage_stores(n, sum, arena_printf(arena, "over %s", tile));
}

/* ---- one operand that is read once ---- */

/* Walking down a column touches a new cache line at each step, and a filter's one sum waits for
 * each addition. So a strip of results takes each few terms together. */
bool threads_columns(Nest *n)
{
    Fold fold;
    if (!recipe_find_fold(n, &fold) || fold.along_rows) return false;
    if (!fold.sliding && (!fold.down_columns || likely_trips(&fold.sum) < LONG_FOLD)) return false;
    const Axis *columns = &n->band[fold.columns];
    const char *j = columns->name, *k = fold.sum.name,
               *rest = recipe_other_axes(n, fold.columns, -1);
    int64_t lanes = n->o->limits->vector_bytes / fold.element_bytes,
            vectors = ceil_div(likely_trips(columns), lanes);
    if (vectors < 4) return false;
    int64_t strips =
        ceil_div(vectors * n->o->limits->vector_bytes * fold.accumulators, STRIP_BYTES);
    int64_t rows = fold.sum.is_fixed && fold.sum.trips <= 16 ? fold.sum.trips : 4;
    if (n->depth == 1) strips = ceil_div(strips, n->o->limits->units) * n->o->limits->units;
    int64_t strip = KNOB(n, "vectors in a strip", ceil_div(vectors, strips), 8, 32, 128, 512);
    const char *outer = recipe_words(n, fold.outer);
    return STEP(n, "bind sequential%s %s", outer, k) &&
           STEP(n, "split %s %" PRId64 " %" PRId64, j, strip, lanes) &&
           STEP(n, "split %s %" PRId64, k, KNOB(n, "rows at a time", rows, 1, 2, 4, 8)) &&
           STEP(n, "reorder%s %s.0 %s.1 %s.2", rest, j, j, j) &&
           STEP(n, "reorder%s %s.0 %s.1 %s.1 %s.2", outer, k, j, k, j) &&
           STEP(n, "bind group%s %s.0", rest, j) && STEP(n, "bind unrolled %s.1", k) &&
           STEP(n, "bind vector %s.2", j);
}

static bool has_other_loops(const Nest *n)
{
    int loops = 0;
    LIST_FOR (s, n->body->kids) loops += edit_has_loop(*s);
    return loops > 1;
}

/* A sum along a row that must stay in order cannot fill a vector, but several rows can. A piece of
 * them is turned, so that each step reads one vector. */
bool threads_rows(Nest *n)
{
    Fold fold;
    if (!recipe_find_fold(n, &fold) || fold.outer.count || !fold.along_rows || has_other_loops(n) ||
        likely_trips(&fold.sum) < LONG_FOLD || fold.element_bytes < 4)
        return false;
    const char *i = n->band[fold.columns].name, *k = fold.sum.name,
               *rest = recipe_other_axes(n, fold.columns, -1);
    IrNode *sum = schedule_find_loop(n->root, k);
    if (sum->reductions.count && lanes_worth_using(n->o, sum)) return false;
    int64_t lanes = KNOB(n, "rows", n->o->limits->vector_bytes / fold.element_bytes, 4, 8, 16);
    if (likely_trips(&n->band[fold.columns]) < lanes * n->o->limits->units) return false;
    if (!STEP(n, "bind sequential %s", k) || !STEP(n, "split %s %" PRId64, i, lanes) ||
        !STEP(n, "split %s %" PRId64, k, KNOB(n, "depth", lanes, 16, 32, 64, 256)) ||
        !STEP(n, "reorder%s %s.0 %s.1", rest, i, i) ||
        !STEP(n, "reorder %s.0 %s.1 %s.1", k, k, i) || !STEP(n, "bind group%s %s.0", rest, i) ||
        !STEP(n, "bind vector %s.1", i))
        return false;
    const char *around = recipe_part(n, k, 1);
    return recipe_stage_loads(n, around, (Motion){around, recipe_part(n, i, 1)},
                              arena_printf(n->o->arena, "over %s.1 %s.1", k, i)) > 0;
}
