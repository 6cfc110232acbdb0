/* The cost model of fusion. It chooses the tile of a fused kernel, and estimates its time from the
 * costs in the limits. The unit of time is that in which memory moves one byte. */
#include "opt/across/fusion.h"

enum {
    ROW_ITEMS = 128,     /* in a group on a GPU */
    MOST_ROWS = 20,      /* of a GPU's tile, because they are all unrolled */
    FLAT_ROUNDS = 16,    /* the elements of one item in a one-dimensional tile */
    SECTOR_ELEMENTS = 8, /* the floats in one memory transaction; rows are multiples of this */
    GROUP_SHARE = 2,     /* a tile takes at most 1/GROUP_SHARE of the fast memory */
    AMPLE_TILE_BYTES = 1000000, /* the most that a tile takes of the shared cache */
    LONGEST_TILE = 1 << 17,     /* in elements */
};

/* The cost of a byte when a CPU's data fits the caches of its cores. */
static const double cached_byte = 0.25;

double fusion_launch_cost(const IrLimits *limits)
{
    return (double)(limits->costs.launch_ns * limits->costs.memory_bytes_per_ns);
}

static Box widest_halo(const Fusion *f)
{
    Box halo = {0};
    LIST_FOR (phase, f->phases) halo = box_hull(&halo, &phase->halo);
    return halo;
}

/* The elements that are computed for each element of the tile, counting the halo and the cost of
 * starting each row. */
static double redundancy(const int64_t *tile, const Box *halo, int64_t row_start)
{
    double factor = 1;
    for (int d = 0; d < DIMS; d++)
        factor *= (double)(tile[d] + range_length(halo->along[d]) - 1 + (d == INNER) * row_start) /
                  (double)tile[d];
    return factor;
}

static bool fits(const Fusion *f, const int64_t *tile, const Box *halo, const IrLimits *limits)
{
    int64_t bytes = 0;
    LIST_FOR (type, f->slots) bytes += ir_size_bytes(*type);
    for (int d = 0; d < DIMS; d++) bytes *= tile[d] + range_length(halo->along[d]) - 1;
    return bytes <=
           max64(limits->local_bytes / GROUP_SHARE,
                 min64(limits->cache_bytes / limits->units / GROUP_SHARE, AMPLE_TILE_BYTES));
}

/* Grows the tile one side at a time, always along the side that reduces the redundancy most. It
 * stops when no larger tile fits, or when each unit would get fewer than about four tiles. On a GPU
 * the length of a row stays as it is. */
static void grow_tile(Fusion *f, const Box *halo, const IrLimits *limits)
{
    bool is_lockstep = limits->execution == IR_LOCKSTEP;
    int64_t row_start = limits->costs.row_start_elements;
    double most = limits->execution == IR_PIPELINES ? LONGEST_TILE
                                                    : box_volume(&f->box) / (4 * limits->units);
    for (double volume = (double)f->tile[INNER]; volume < most && volume < LONGEST_TILE;) {
        int best = -1;
        int64_t best_side = 0;
        double least = 0;
        for (int d = INNER - is_lockstep; d >= 0; d--) {
            int64_t side = f->tile[d];
            f->tile[d] = is_lockstep && side >= 4 ? side + 2 : 2 * side;
            double factor = redundancy(f->tile, halo, row_start);
            if (side < range_length(f->box.along[d]) && fits(f, f->tile, halo, limits) &&
                (!is_lockstep || f->tile[0] * f->tile[1] <= MOST_ROWS) &&
                (best < 0 || factor < least))
                best = d, best_side = f->tile[d], least = factor;
            f->tile[d] = side;
        }
        if (best < 0) return;
        volume *= (double)best_side / (double)f->tile[best];
        f->tile[best] = best_side;
    }
}

/* On a GPU, each item takes one column of the phase with the widest halo, so the tile is as wide as
 * the group less that halo. Fails if not even the smallest tile fits. */
static bool choose_tile(Fusion *f, const IrLimits *limits)
{
    Box halo = widest_halo(f);
    f->tile[0] = f->tile[1] = 1;
    f->tile[INNER] = 2 * (int64_t)SECTOR_ELEMENTS;
    if (limits->execution == IR_LOCKSTEP) {
        f->items = (int)min64(ROW_ITEMS, limits->max_items);
        int64_t width = (int64_t)f->items * (f->space.rank == 1 ? FLAT_ROUNDS : 1) -
                        (range_length(halo.along[INNER]) - 1);
        f->tile[INNER] = width - width % SECTOR_ELEMENTS;
    }
    if (f->tile[INNER] < 1 || !fits(f, f->tile, &halo, limits)) return false;
    grow_tile(f, &halo, limits);
    return true;
}

/* Whether an earlier load in the same phase reads the same buffer. The memory traffic is then
 * counted only once. */
static bool is_read_before(const Fusion *f, int member, const Touch *load)
{
    int buffer = f->members[member]->uses[load->field.param].buffer;
    for (int m = f->phases.at[f->phase_of[member]].first_member; m <= member; m++) {
        LIST_FOR (t, f->members[m]->sweep->loads) {
            if (t == load && m == member) return false;
            if (f->members[m]->uses[t->field.param].buffer == buffer) return true;
        }
    }
    return false;
}

typedef struct Work {
    double bytes, operations;
} Work;

/* The memory traffic and the arithmetic of one member. Reading the result of an earlier member
 * costs no traffic: it comes from a variable within a phase, and from the group's arrays between
 * phases. */
static Work work_of(const Fusion *f, int member, const IrCosts *costs)
{
    const Waiting *launch = f->members[member];
    const Phase *phase = &f->phases.at[f->phase_of[member]];
    double own = box_volume(&phase->box), computed = own;
    if (f->phases.count > 1)
        computed *= redundancy(f->tile, &phase->halo, costs->row_start_elements);
    Work work = {0, computed * launch->sweep->operations};
    LIST_FOR (t, launch->sweep->loads) {
        const Value *v = fusion_value(f, member, t->field, member);
        double bytes =
            computed * (double)(t->is_near ? t->field.element_bytes : ir_size_bytes(t->field.type));
        if (v && v->member < phase->first_member)
            work.operations += computed * costs->local_access_operations;
        else if (!v && !is_read_before(f, member, t))
            work.bytes += t->is_near || bytes < (double)launch->uses[t->field.param].room_bytes
                              ? bytes
                              : (double)launch->uses[t->field.param].room_bytes;
    }
    LIST_FOR (v, f->values) {
        if (v->member != member) continue;
        if (v->is_stored || f->count == 1) work.bytes += own * ir_size_bytes(v->field.type);
        if (v->slot >= 0) work.operations += computed * costs->local_access_operations;
    }
    return work;
}

bool fusion_price(Fusion *f, const IrLimits *limits)
{
    const IrCosts *costs = &limits->costs;
    if (f->phases.count > 1 && !choose_tile(f, limits)) return false;
    Work all = {0};
    for (int m = 0; m < f->count; m++) {
        Work one = work_of(f, m, costs);
        all = (Work){all.bytes + one.bytes, all.operations + one.operations};
    }
    bool is_cached =
        limits->execution == IR_THREADS &&
        box_volume(&f->box) * 2 * sizeof(float) < (double)(limits->local_bytes * limits->units);
    double operations_per_byte =
        (double)costs->operations_per_ns / (double)costs->memory_bytes_per_ns;
    f->cost = fusion_launch_cost(limits) + all.bytes * (is_cached ? cached_byte : 1) +
              all.operations / operations_per_byte;
    return true;
}
