/* Fills a staged copy that a whole group shares. The items divide the elements among themselves in
 * the order of the original array, so that their loads coalesce whatever the layout of the copy is.
 *
 *   barrier; fill; barrier; LOOP
 *
 * With prefetching, each item holds the next iteration's elements in registers while it computes.
 * The copy is then a double buffer, whose halves alternate, which saves one barrier in each
 * iteration:
 *
 *   barrier; fetch(first)
 *   for k { half[k % 2] = fetched; barrier; fetch(k + 1); LOOP on half[k % 2] }
 *
 * It is safe when all items reach the barriers together, and none of them writes the staged
 * elements in the meantime. */
#include "opt/rewrite/tile.h"

typedef struct Group {
    IrNodes path;  /* from the nest to the loop Stage.around */
    IrNodes items; /* the item loops */
    int64_t size;  /* the number of items */
    int outermost; /* the index of the first item loop in the path */
} Group;

/* How the fill is divided. The tile has `runs` runs of `run` neighbouring elements, and each item
 * moves up to `rounds` of them. */
typedef struct Shares {
    int64_t run, rounds, runs;
} Shares;

static bool same_for_all_items(const Group *group, const IrNode *expr)
{
    LIST_FOR (item, group->items)
        if (ir_mentions(expr, (*item)->var)) return false;
    return effect_is_stable(expr);
}

/* Whether every variable of the expression that is declared inside the item loops is a loop
 * counter. An item also fills in elements for other items, whose other variables it does not
 * have. */
static bool uses_only_counters(Opt *o, const Group *group, const Tile *tile, const IrNode *expr)
{
    IrVars vars = {0};
    effect_free_vars(o->arena, expr, &vars);
    LIST_FOR (var, vars) {
        bool is_counter = ir_declares(tile->stage->around, *var);
        LIST_FOR (node, group->path) is_counter |= (*node)->op == IR_FOR && (*node)->var == *var;
        if (!is_counter && ir_declares(group->items.at[0], *var)) return false;
    }
    return true;
}

/* Finds the item loops around the staged loop. Returns why they cannot fill the copy together, or
 * NULL. */
static const char *find_group(Opt *o, IrNode *nest, const Tile *tile, Group *group)
{
    group->path = edit_path(o->arena, nest, tile->stage->around);
    for (int i = 0; i < group->path.count - 1; i++) {
        IrNode *node = group->path.at[i];
        int64_t trips;
        if (node->op == IR_FOR && node->role == IR_ITEM && edit_fixed_trips(node, &trips)) {
            if (!group->items.count) group->outermost = i;
            LIST_PUSH(o->arena, group->items, node);
            group->size *= trips;
        } else if (group->items.count && (node->op != IR_BLOCK || node->var)) {
            bool uniform = node->op == IR_FOR && node->role != IR_VECTORISED &&
                           same_for_all_items(group, ir_kid(node, 0)) &&
                           same_for_all_items(group, ir_kid(node, 1)) &&
                           uses_only_counters(o, group, tile, ir_kid(node, 0)) &&
                           uses_only_counters(o, group, tile, ir_kid(node, 1));
            if (!uniform) return "not all items of a group would reach it";
        }
    }
    if (!group->items.count) return "a shared copy needs item loops around it";
    IrNodes loads = {0};
    ir_collect(o->arena, tile_read(o, tile), IR_LOAD, &loads);
    const IrNode *while_staged =
        group->path.at[group->path.count - (tile->stage->prefetch ? 3 : 1)];
    LIST_FOR (load, loads) {
        const IrVar *origin = effect_origin(ir_kid(*load, 0));
        if (effect_may_write(while_staged, origin)) return "another item may write what is staged";
        if (origin && origin->facts.is_copy && effect_may_write(group->items.at[0], origin))
            return "it reads a copy that other items may still be filling";
    }
    return uses_only_counters(o, group, tile, tile_read(o, tile))
               ? NULL
               : "each item computes the address itself";
}

static int64_t trips_of(const IrNode *loop)
{
    return ir_kid(loop, 1)->value.i;
}

static Shares plan_shares(const Opt *o, const Tile *tile, const Group *group)
{
    int64_t elements = 1, run = max64(o->limits->vector_bytes / ir_size_bytes(tile->type), 1);
    LIST_FOR (loop, tile->read_order) elements *= trips_of(*loop);
    int64_t fastest =
        tile->read_order.count ? trips_of(tile->read_order.at[tile->read_order.count - 1]) : 1;
    while (run > 1 && (fastest % run || elements / run < group->size)) run /= 2;
    return (Shares){run, ceil_div(elements / run, group->size), elements / run};
}

/* Wraps `statement` in loops by which each item handles its share of the tile. The statement is
 * written in terms of the spanned counters and of `slot`, which numbers the elements of one
 * item. */
static IrNode *for_own_share(Opt *o, const Tile *tile, const Group *group, IrNode *statement,
                             IrVar *slot)
{
    IrBuilder *b = o->b;
    Shares shares = plan_shares(o, tile, group);
    IrNode *round = edit_counted(b, IR_UNROLLED, arena_printf(o->arena, "%s.round", tile->name),
                                 ir_i64(b, shares.rounds));
    IrNode *along = edit_counted(b, IR_UNROLLED, arena_printf(o->arena, "%s.along", tile->name),
                                 ir_i64(b, shares.run));
    IrNode *run_index = ir_use(b, round->var), *body = ir_body(along);
    LIST_FOR (item, group->items)
        run_index = ir_binary(b, IR_ADD, edit_with(b, IR_MUL, run_index, trips_of(*item)),
                              ir_use(b, (*item)->var));

    int64_t inner_runs = 1;
    for (int i = tile->read_order.count - 1; i >= 0; i--) {
        const IrNode *loop = tile->read_order.at[i];
        bool is_fastest = i == tile->read_order.count - 1;
        int64_t extent = trips_of(loop) / (is_fastest ? shares.run : 1);
        IrNode *counter_value =
            edit_with(b, IR_REM, edit_with(b, IR_DIV, ir_clone(b, run_index), inner_runs), extent);
        if (is_fastest)
            counter_value = ir_binary(b, IR_ADD, edit_with(b, IR_MUL, counter_value, shares.run),
                                      ir_use(b, along->var));
        ir_rename(statement, loop->var, edit_bind(b, body, loop->var->name, counter_value)->var);
        inner_runs *= extent;
    }
    IrNode *nth = edit_with(b, IR_MUL, ir_use(b, round->var), shares.run);
    ir_substitute(b, statement, slot, ir_binary(b, IR_ADD, nth, ir_use(b, along->var)));
    ir_append(b, body, statement);
    ir_append(b, ir_body(round),
              ir_if(b, edit_with(b, IR_LT, run_index, shares.runs), along, NULL));
    return round;
}

static IrNode *barrier(IrBuilder *b)
{
    return ir_node(b, IR_BARRIER, ir_type(IR_VOID), NULL, 0);
}

/* The index of the nearest barrier before statement `at`, or -1. Copies that are staged around the
 * same loop share their barriers. */
static int barrier_before(const IrNode *block, int at)
{
    for (int i = at - 1; i >= 0; i--)
        if (ir_kid(block, i)->op == IR_BARRIER) return i;
    return -1;
}

static void fill_directly(Opt *o, const Tile *tile, const Group *group, IrVar *slot)
{
    IrBuilder *b = o->b;
    IrNode *block = group->path.at[group->path.count - 2];
    int at = edit_index_of(block, tile->stage->around), last = barrier_before(block, at);
    if (last < 0 || last != at - 1 || barrier_before(block, last) < 0) {
        edit_insert(b, block, at, barrier(b));
        edit_insert(b, block, at, barrier(b));
        last = at + 1;
    }
    IrNode *copy = ir_store(b, tile_element(o, tile), tile_read(o, tile));
    edit_insert(b, block, last, for_own_share(o, tile, group, copy, slot));
}

/* Code that loads an item's share of the tile into `held`, for the given iteration of the loop
 * around the staged one. */
static IrNode *fetch(Opt *o, const Tile *tile, const Group *group, IrNode *held, IrVar *slot,
                     const IrNode *iteration)
{
    IrNode *value = tile_read(o, tile);
    const IrVar *counter = group->path.at[group->path.count - 3]->var;
    ir_substitute(o->b, value, counter, iteration);
    return for_own_share(o, tile, group, ir_store(o->b, ir_clone(o->b, held), value), slot);
}

static void fill_with_prefetch(Opt *o, const Tile *tile, const Group *group, IrVar *slot)
{
    IrBuilder *b = o->b;
    IrNode *const *end = group->path.at + group->path.count;
    IrNode *block = end[-2], *loop = end[-3], *outer = end[-4];
    Shares shares = plan_shares(o, tile, group);
    IrVar *registers =
        ir_array_var_new(b, arena_printf(o->arena, "%s.next", tile->name), tile->type, 16);
    registers->facts.is_copy = true;
    IrNode *held = ir_index(b, ir_use(b, registers), ir_use(b, slot), ir_size_bytes(tile->type));

    int at = edit_index_of(outer, loop);
    IrNode *runs = ir_binary(b, IR_LT, ir_clone(b, ir_kid(loop, 0)), ir_clone(b, ir_kid(loop, 1)));
    edit_insert(b, outer, at,
                ir_if(b, runs, fetch(o, tile, group, held, slot, ir_kid(loop, 0)), NULL));
    edit_insert(b, outer, at,
                ir_statement(b, IR_ARRAY, registers, ir_i64(b, shares.rounds * shares.run)));
    int last = barrier_before(outer, at);
    if (last < 0 || effect_may_write(edit_block(b, outer->kids.at + last, at - last), NULL))
        edit_insert(b, outer, at, barrier(b));

    at = edit_index_of(block, tile->stage->around);
    IrNode *next = edit_with(b, IR_ADD, ir_use(b, loop->var), 1);
    IrNode *has_next = ir_binary(b, IR_LT, ir_clone(b, next), ir_clone(b, ir_kid(loop, 1)));
    edit_insert(b, block, at, ir_if(b, has_next, fetch(o, tile, group, held, slot, next), NULL));
    if (barrier_before(block, at) < 0) edit_insert(b, block, at, barrier(b));
    IrNode *put = ir_store(b, tile_element(o, tile), ir_load(b, tile->type, held));
    edit_insert(b, block, 0, for_own_share(o, tile, group, put, slot));
}

bool tile_fill_together(Opt *o, IrNode *nest, Tile *tile)
{
    IrBuilder *b = o->b;
    const Stage *stage = tile->stage;
    Group group = {.size = 1};
    const char *why = find_group(o, nest, tile, &group);
    if (why) return rewrite_refuse(o, stage->around, "stage around", why);
    const IrNode *outer = group.path.at[group.path.count - 3];
    if (stage->prefetch && (outer->op != IR_FOR || outer->role != IR_SEQUENTIAL))
        return rewrite_refuse(o, stage->around, "prefetch for",
                              "it is not directly inside a sequential loop");

    IrNode *group_body = group.path.at[group.outermost - 1];
    IrNode *count = ir_i64(b, tile->count * (stage->prefetch ? 2 : 1));
    edit_insert(b, group_body, edit_index_of(group_body, group.items.at[0]),
                ir_statement(b, IR_ARRAY, tile->copy, count));
    IrVar *slot = ir_var_new(b, "slot", IR_VAR_FIXED, ir_type(IR_I64));
    if (!stage->prefetch) {
        fill_directly(o, tile, &group, slot);
        return true;
    }
    tile->half_offset =
        edit_with(b, IR_MUL, edit_with(b, IR_AND, ir_use(b, outer->var), 1), tile->count);
    fill_with_prefetch(o, tile, &group, slot);
    return true;
}
