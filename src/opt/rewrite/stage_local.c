/* Fills a staged copy that a whole group shares. Its items deal out the elements among themselves
 * in the order of the original memory, so that their loads coalesce whatever the copy's layout is.
 *
 *   barrier; fill; barrier; LOOP
 *
 * With prefetching, each item keeps the next iteration's elements in registers while it computes,
 * and the copy has two halves that take turns, which saves a barrier:
 *
 *   barrier; fetch(first); for k { half[k % 2] = fetched; barrier; fetch(k + 1); LOOP on half[k %
 * 2] }
 *
 * Safe when all items reach the barriers together, and none writes what is staged meanwhile. */
#include "opt/rewrite/tile.h"

typedef struct Team {
    IrNodes path;  /* from the nest to the loop that is staged around */
    IrNodes items; /* the item loops */
    int64_t size;
    int outermost; /* where the first item loop is on the path */
} Team;

/* Each item moves `rounds` runs of `run` neighbouring elements. */
typedef struct Deal {
    int64_t run, rounds, runs;
} Deal;

static bool same_for_all_items(const Team *team, const IrNode *expr)
{
    LIST_FOR (item, team->items)
        if (ir_mentions(expr, (*item)->var)) return false;
    return effect_is_stable(expr);
}

/* Between the items and the staged loop, only counters may enter the fill. */
static bool uses_only_counters(Opt *o, const Team *team, const Tile *tile, const IrNode *expr)
{
    IrVars vars = {0};
    effect_free_vars(o->arena, expr, &vars);
    LIST_FOR (var, vars) {
        bool is_counter = ir_declares(tile->stage->around, *var);
        LIST_FOR (node, team->path) is_counter |= (*node)->op == IR_FOR && (*node)->var == *var;
        if (!is_counter && ir_declares(team->items.at[0], *var)) return false;
    }
    return true;
}

static const char *find_team(Opt *o, IrNode *nest, const Tile *tile, Team *team)
{
    team->path = edit_path(o->arena, nest, tile->stage->around);
    for (int i = 0; i < team->path.count - 1; i++) {
        IrNode *node = team->path.at[i];
        int64_t trips;
        if (node->op == IR_FOR && node->role == IR_ITEM && edit_fixed_trips(node, &trips)) {
            if (!team->items.count) team->outermost = i;
            LIST_PUSH(o->arena, team->items, node);
            team->size *= trips;
        } else if (team->items.count && (node->op != IR_BLOCK || node->var)) {
            bool uniform = node->op == IR_FOR && node->role != IR_VECTORISED &&
                           same_for_all_items(team, ir_kid(node, 0)) &&
                           same_for_all_items(team, ir_kid(node, 1)) &&
                           uses_only_counters(o, team, tile, ir_kid(node, 0)) &&
                           uses_only_counters(o, team, tile, ir_kid(node, 1));
            if (!uniform) return "not all items of a group would reach it";
        }
    }
    if (!team->items.count) return "a shared copy needs item loops around it";
    IrNodes loads = {0};
    ir_collect(o->arena, tile_read(o, tile), IR_LOAD, &loads);
    const IrNode *while_staged = team->path.at[team->path.count - (tile->stage->prefetch ? 3 : 1)];
    LIST_FOR (load, loads) {
        const IrVar *origin = effect_origin(ir_kid(*load, 0));
        if (effect_may_write(while_staged, origin)) return "another item may write what is staged";
        if (origin && origin->facts.is_copy && effect_may_write(team->items.at[0], origin))
            return "it reads a copy that other items may still be filling";
    }
    return uses_only_counters(o, team, tile, tile_read(o, tile))
               ? NULL
               : "each item computes the address itself";
}

static int64_t trips_of(const IrNode *loop)
{
    return ir_kid(loop, 1)->value.i;
}

static Deal plan_deal(const Opt *o, const Tile *tile, const Team *team)
{
    int64_t elements = 1, run = max64(o->limits->vector_bytes / ir_size_bytes(tile->type), 1);
    LIST_FOR (loop, tile->read_order) elements *= trips_of(*loop);
    int64_t fastest =
        tile->read_order.count ? trips_of(tile->read_order.at[tile->read_order.count - 1]) : 1;
    while (run > 1 && (fastest % run || elements / run < team->size)) run /= 2;
    return (Deal){run, ceil_div(elements / run, team->size), elements / run};
}

/* Makes `statement`, which is in terms of the spanned counters and of `slot`, into loops by which
 * each item does its share. `slot` counts the elements of one item. */
static IrNode *deal_out(Opt *o, const Tile *tile, const Team *team, IrNode *statement, IrVar *slot)
{
    IrBuilder *b = o->b;
    Deal deal = plan_deal(o, tile, team);
    IrNode *round = edit_counted(b, IR_UNROLLED, arena_printf(o->arena, "%s.round", tile->name),
                                 ir_i64(b, deal.rounds));
    IrNode *along = edit_counted(b, IR_UNROLLED, arena_printf(o->arena, "%s.along", tile->name),
                                 ir_i64(b, deal.run));
    IrNode *number = ir_use(b, round->var), *body = ir_body(along);
    LIST_FOR (item, team->items)
        number = ir_binary(b, IR_ADD, edit_with(b, IR_MUL, number, trips_of(*item)),
                           ir_use(b, (*item)->var));

    int64_t below = 1;
    for (int i = tile->read_order.count - 1; i >= 0; i--) {
        const IrNode *loop = tile->read_order.at[i];
        bool is_fastest = i == tile->read_order.count - 1;
        int64_t digits = trips_of(loop) / (is_fastest ? deal.run : 1);
        IrNode *digit =
            edit_with(b, IR_REM, edit_with(b, IR_DIV, ir_clone(b, number), below), digits);
        if (is_fastest)
            digit =
                ir_binary(b, IR_ADD, edit_with(b, IR_MUL, digit, deal.run), ir_use(b, along->var));
        ir_rename(statement, loop->var, edit_bind(b, body, loop->var->name, digit)->var);
        below *= digits;
    }
    IrNode *nth = edit_with(b, IR_MUL, ir_use(b, round->var), deal.run);
    ir_substitute(b, statement, slot, ir_binary(b, IR_ADD, nth, ir_use(b, along->var)));
    ir_append(b, body, statement);
    ir_append(b, ir_body(round), ir_if(b, edit_with(b, IR_LT, number, deal.runs), along, NULL));
    return round;
}

static IrNode *barrier(IrBuilder *b)
{
    return ir_node(b, IR_BARRIER, ir_type(IR_VOID), NULL, 0);
}

/* Where the nearest barrier before statement `at` is, or -1. Copies that are staged around the same
 * loop share their barriers. */
static int barrier_before(const IrNode *block, int at)
{
    for (int i = at - 1; i >= 0; i--)
        if (ir_kid(block, i)->op == IR_BARRIER) return i;
    return -1;
}

static void fill_in_place(Opt *o, const Tile *tile, const Team *team, IrVar *slot)
{
    IrBuilder *b = o->b;
    IrNode *block = team->path.at[team->path.count - 2];
    int at = edit_index_of(block, tile->stage->around), last = barrier_before(block, at);
    if (last < 0 || last != at - 1 || barrier_before(block, last) < 0) {
        edit_insert(b, block, at, barrier(b));
        edit_insert(b, block, at, barrier(b));
        last = at + 1;
    }
    IrNode *copy = ir_store(b, tile_element(o, tile), tile_read(o, tile));
    edit_insert(b, block, last, deal_out(o, tile, team, copy, slot));
}

static IrNode *fetch(Opt *o, const Tile *tile, const Team *team, IrNode *held, IrVar *slot,
                     const IrNode *iteration)
{
    IrNode *value = tile_read(o, tile);
    const IrVar *counter = team->path.at[team->path.count - 3]->var;
    ir_substitute(o->b, value, counter, iteration);
    return deal_out(o, tile, team, ir_store(o->b, ir_clone(o->b, held), value), slot);
}

static void fill_ahead(Opt *o, const Tile *tile, const Team *team, IrVar *slot)
{
    IrBuilder *b = o->b;
    IrNode *const *end = team->path.at + team->path.count;
    IrNode *block = end[-2], *loop = end[-3], *outer = end[-4];
    Deal deal = plan_deal(o, tile, team);
    IrVar *ahead =
        ir_array_var_new(b, arena_printf(o->arena, "%s.next", tile->name), tile->type, 16);
    ahead->facts.is_copy = true;
    IrNode *held = ir_index(b, ir_use(b, ahead), ir_use(b, slot), ir_size_bytes(tile->type));

    int at = edit_index_of(outer, loop);
    IrNode *runs = ir_binary(b, IR_LT, ir_clone(b, ir_kid(loop, 0)), ir_clone(b, ir_kid(loop, 1)));
    edit_insert(b, outer, at,
                ir_if(b, runs, fetch(o, tile, team, held, slot, ir_kid(loop, 0)), NULL));
    edit_insert(b, outer, at, ir_statement(b, IR_ARRAY, ahead, ir_i64(b, deal.rounds * deal.run)));
    int last = barrier_before(outer, at);
    if (last < 0 || effect_may_write(edit_block(b, outer->kids.at + last, at - last), NULL))
        edit_insert(b, outer, at, barrier(b));

    at = edit_index_of(block, tile->stage->around);
    IrNode *next = edit_with(b, IR_ADD, ir_use(b, loop->var), 1);
    IrNode *goes_on = ir_binary(b, IR_LT, ir_clone(b, next), ir_clone(b, ir_kid(loop, 1)));
    edit_insert(b, block, at, ir_if(b, goes_on, fetch(o, tile, team, held, slot, next), NULL));
    if (barrier_before(block, at) < 0) edit_insert(b, block, at, barrier(b));
    IrNode *put = ir_store(b, tile_element(o, tile), ir_load(b, tile->type, held));
    edit_insert(b, block, 0, deal_out(o, tile, team, put, slot));
}

bool tile_fill_together(Opt *o, IrNode *nest, Tile *tile)
{
    IrBuilder *b = o->b;
    const Stage *stage = tile->stage;
    Team team = {.size = 1};
    const char *why = find_team(o, nest, tile, &team);
    if (why) return rewrite_refuse(o, stage->around, "stage around", why);
    const IrNode *outer = team.path.at[team.path.count - 3];
    if (stage->prefetch && (outer->op != IR_FOR || outer->role != IR_SEQUENTIAL))
        return rewrite_refuse(o, stage->around, "prefetch for",
                              "it is not directly inside a sequential loop");

    IrNode *group_body = team.path.at[team.outermost - 1];
    IrNode *count = ir_i64(b, tile->count * (stage->prefetch ? 2 : 1));
    edit_insert(b, group_body, edit_index_of(group_body, team.items.at[0]),
                ir_statement(b, IR_ARRAY, tile->copy, count));
    IrVar *slot = ir_var_new(b, "slot", IR_VAR_FIXED, ir_type(IR_I64));
    if (!stage->prefetch) {
        fill_in_place(o, tile, &team, slot);
        return true;
    }
    tile->shift = edit_with(b, IR_MUL, edit_with(b, IR_AND, ir_use(b, outer->var), 1), tile->count);
    fill_ahead(o, tile, &team, slot);
    return true;
}
