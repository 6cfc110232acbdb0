/* before: if independent() { parallel for i { A } } else { B }      after: one of the two
 *
 * B keeps an order that the program has asked for, such as that within the chunks of a schedule.
 * The plain loops do the same work and suit the recipes better. They are right wherever no
 * iteration depends on another, which takes sizes and pointers to prove. */
#include "opt/analysis/dependence.h"
#include "opt/canonical/canonical.h"
#include "opt/prepare/prepare.h"

static bool is_independent(Opt *o, IrNode *branch)
{
    IrNodes loops = {0};
    ir_collect(o->arena, branch, IR_FOR, &loops);
    LIST_FOR (loop, loops)
        if ((*loop)->role == IR_PARALLEL && depend_carried(o, *loop)) {
            opt_remark(o, (*loop)->place, false, "loop '%s' keeps to its schedule: %s",
                       (*loop)->var->name, o->obstacle);
            return false;
        }
    return true;
}

/* A question that no longer guards any loop is answered as the interpreter answers it. */
static bool answer(Opt *o, IrNode *node)
{
    if (node->op == IR_INDEPENDENT) {
        *node = *ir_bool(o->b, false);
        return true;
    }
    bool chooses = node->op == IR_IF && ir_kid(node, 0)->op == IR_INDEPENDENT, changed = chooses;
    for (int i = chooses; i < node->kids.count; i++) changed |= answer(o, ir_kid(node, i));
    if (chooses)
        *node =
            *ir_kid(node, !o->b->module->as_written && is_independent(o, ir_kid(node, 1)) ? 1 : 2);
    return changed;
}

bool prepare_alternatives(Opt *o)
{
    if (answer(o, o->kernel->body)) opt_canonicalise(o->b, o->kernel->body);
    return true;
}
