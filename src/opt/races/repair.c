/* before: item for y in 0..8 { item for x in 0..32 { a[x] += 1 } }
 * after:  item for y in 0..1 { item for x in 0..32 { a[x] += 1 } }
 *
 * If the code never reads a coordinate, items that differ only in that coordinate do the same work.
 * On a GPU they all read the old value and write the same new one, so running just one of them
 * gives the GPU's result. waits.c has the other repair. */
#include "opt/races/races.h"

#include "ir/grid.h"

#include <string.h>

static bool find_grid(Opt *o, Repairs *r)
{
    const char *suffix = strrchr(o->kernel->name, '.');
    IrNodes groups = {0}, items = {0};
    if (!suffix || strcmp(suffix, GRID_KERNEL) != 0) return false;
    for (IrNode *body = o->kernel->body;; body = ir_body(r->group)) {
        groups.count = 0;
        edit_loops_with_role(o->arena, body, IR_GROUP, &groups);
        if (groups.count != 1) break;
        r->group = groups.at[0];
    }
    for (IrNode *loop = r->group; loop; loop = items.count == 1 ? items.at[0] : NULL) {
        if (loop != r->group) LIST_PUSH(o->arena, r->items, loop);
        items.count = 0;
        edit_loops_with_role(o->arena, ir_body(loop), IR_ITEM, &items);
    }
    return r->items.count;
}

/* The dimension is taken from the counter's name, because loops of one iteration may have been
 * removed from the nest. */
static int dimension_of(const IrNode *items)
{
    const char *name = items->var->name;
    return name[strlen(name) - 1] - 'x';
}

/* Atomics, prints and barriers can show how many items run, so no item may be dropped then. */
static bool depends_on_item_count(const Opt *o)
{
    LIST_FOR (each, o->b->module->funcs) {
        IrNode *body = (*each)->body;
        if (ir_find(body, IR_ATOMIC) || ir_find(body, IR_PRINT) || ir_find(body, IR_BARRIER))
            return true;
    }
    return false;
}

/* Only such items can race. Others merely do the same work several times, and are left alone
 * because the program may be timing that. */
static bool may_read_what_it_writes(const Opt *o, IrNode *items)
{
    IrNodes loads = {0};
    ir_collect(o->arena, items, IR_LOAD, &loads);
    LIST_FOR (load, loads) {
        const IrVar *origin = effect_origin(ir_kid(*load, 0));
        if (!(origin && ir_declares(items, origin)) && effect_may_write(items, origin)) return true;
    }
    return ir_find(items, IR_CALL);
}

/* Whether all iterations of this item loop do the same. If the code must serve launches of any
 * size, the launch is shrunk instead of the loop, so the body must not read that size either. */
static bool repeats(const Opt *o, const IrNode *items)
{
    IrNode *body = ir_body(items);
    const IrNode *count = ir_kid(items, 1);
    if (range_of(count).most <= 1 || ir_mentions(body, items->var) || depends_on_item_count(o))
        return false;
    return !o->limits->takes_any_size || (count->op == IR_VAR && !ir_mentions(body, count->var));
}

static void report(Opt *o, Conflict race, const char *repair)
{
    if (!race.load) return;
    Place load = o->race.load = race.load->place, store = o->race.store = race.store->place;
    o->race.note =
        arena_printf(o->arena,
                     "%s:%d: note: data race: this reads what another thread of its block "
                     "writes at %s:%d; %s",
                     load.file, load.line, store.file, store.line, repair);
}

/* The interpreter keeps all items, since it detects and reports the race itself. */
static void drop_duplicate_items(Repairs *r)
{
    Opt *o = r->o;
    IrNodes repeating = {0};
    LIST_FOR (items, r->items)
        if (repeats(o, *items)) LIST_PUSH(o->arena, repeating, *items);
    if (!repeating.count || o->limits->execution == IR_AS_WRITTEN ||
        !may_read_what_it_writes(o, r->items.at[0]))
        return;
    Conflict race = o->limits->takes_any_size ? races_find_update(r) : races_prove(r, true);
    report(o, race,
           "threads that differ only in a coordinate that the kernel never "
           "reads do the same work, so one of them runs; launch just that one");
    LIST_FOR (items, repeating) {
        if (o->limits->takes_any_size)
            o->race.repeats |= 1U << dimension_of(*items);
        else
            (*items)->kids.at[1] = ir_i64(o->b, 1);
        range_record(*items);
    }
}

static void add_waits(Repairs *r)
{
    Opt *o = r->o;
    races_add_waits(r);
    o->race.has_waits = r->waits.count;
    LIST_FOR (wait, r->waits)
        opt_remark(o, (*wait)->place, true, "threads wait for each other here, in case they race");
    if (!r->waits.count) return;
    Conflict race = races_prove(r, false);
    o->race.is_ordered_by_waits = race.load;
    report(o, race,
           "they are kept in the order that a GPU usually gives; put a "
           "barrier between them");
}

bool races_repair(Opt *o)
{
    Repairs r = {o};
    if (!find_grid(o, &r)) return true;
    drop_duplicate_items(&r);
    add_waits(&r);
    return true;
}
