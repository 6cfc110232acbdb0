/* Lets a group's items catch up with each other between two loops that have memory in common.
 *
 * before: item for t { barrier; for i { a[t + 64 * i] = x }          for k { y += a[k] } }
 * after:  item for t { barrier; for i { a[t + 64 * i] = x } barrier; for k { y += a[k] } }
 *
 * Without that barrier the kernel races, but a GPU's items go through the first loop side by side,
 * so its author may never have known. Items that take turns would lose the race every time. No
 * correct kernel can tell the difference, and beside two loops one more cut costs little. */
#include "opt/lower.h"

typedef struct Watch {
    Opt *o;
    IrNodes arrays; /* each item's own */
    IrNodes stores; /* in loops, since the last barrier */
} Watch;

static bool is_shared(const Watch *w, const IrNode *access)
{
    const IrVar *origin = effect_origin(ir_kid(access, 0));
    LIST_FOR (array, w->arrays)
        if ((*array)->var == origin) return false;
    return true;
}

static bool reads_what_was_stored(const Watch *w, IrNode *statement)
{
    IrNodes loads = {0};
    ir_collect(w->o->arena, statement, IR_LOAD, &loads);
    LIST_FOR (load, loads) {
        if (!is_shared(w, *load)) continue;
        const IrVar *origin = effect_origin(ir_kid(*load, 0));
        LIST_FOR (store, w->stores)
            if (effect_may_write(*store, origin)) return true;
    }
    return false;
}

static void note_stores(Watch *w, IrNode *statement)
{
    IrNodes stores = {0};
    ir_collect(w->o->arena, statement, IR_STORE, &stores);
    LIST_FOR (store, stores)
        if (is_shared(w, *store)) LIST_PUSH(w->o->arena, w->stores, *store);
}

/* Only blocks that have a barrier are entered, since the group is cut there anyway. */
static void watch_block(Watch *w, IrNode *block)
{
    IrBuilder *b = w->o->b;
    for (int i = 0; i < block->kids.count; i++) {
        IrNode *s = ir_kid(block, i);
        if (ir_find(s, IR_BARRIER)) {
            w->stores.count = 0;
            watch_block(w, s);
            w->stores.count = 0;
        } else if (block->op == IR_BLOCK && (ir_find(s, IR_FOR) || ir_find(s, IR_LOOP))) {
            if (reads_what_was_stored(w, s)) {
                b->place = s->place;
                edit_insert(b, block, i++,
                            ir_statement(b, IR_BARRIER, NULL, ir_i64(b, IR_AMONG_UNFINISHED)));
                w->stores.count = 0;
            }
            note_stores(w, s);
        }
    }
}

/* Such an array cannot be kept for each item, so it must not come to live across a barrier. */
static bool has_array_of_unknown_size(const Watch *w)
{
    LIST_FOR (array, w->arrays)
        if (ir_kid(*array, 0)->op != IR_CONST) return true;
    return false;
}

bool lower_catch_up(Opt *o)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_ITEM, &loops);
    LIST_FOR (loop, loops) {
        if (!ir_find(*loop, IR_BARRIER)) continue;
        Watch w = {o};
        ir_collect(o->arena, *loop, IR_ARRAY, &w.arrays);
        if (!has_array_of_unknown_size(&w)) watch_block(&w, ir_body(*loop));
    }
    return true;
}
