/* before: group for g { array h[]; ... atomic old = h[x] -> old + 1 }
 * after:  group for g { array h[]; ... let old = h[x]; h[x] = old + 1 }
 *
 * Safe on devices where one thread runs the whole group, since no other thread can reach the
 * group's arrays. This pass runs after vectorisation, which must still see the atomics to know that
 * iterations may touch the same element. */
#include "opt/lower/lower.h"

static void make_plain(Opt *o, IrNode *group, IrNode *atomic)
{
    IrNodes path = edit_path(o->arena, ir_body(group), atomic);
    LIST_FOR (node, path)
        if ((*node)->op == IR_FOR && (*node)->role == IR_PARALLEL) (*node)->role = IR_SEQUENTIAL;
    edit_make_non_atomic(o->b, atomic);
}

bool lower_private_atomics(Opt *o)
{
    IrNodes groups = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_GROUP, &groups);
    LIST_FOR (group, groups) {
        IrNodes atomics = {0};
        ir_collect(o->arena, *group, IR_ATOMIC, &atomics);
        LIST_FOR (atomic, atomics) {
            const IrVar *origin = effect_origin(ir_kid(*atomic, 0));
            if (origin && ir_declares(*group, origin)) make_plain(o, *group, *atomic);
        }
    }
    edit_flatten(o->arena, o->kernel->body);
    return true;
}
