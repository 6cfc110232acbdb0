/* Chooses between the two forms that the front end gives a loop with a schedule.
 *
 * before: if independent() { parallel for i { A } } else { B }
 * after:  one of the two arms
 *
 * B keeps an order that the program has asked for, such as the order within the chunks of an OpenMP
 * schedule. The plain loops do the same work and suit the recipes better. They are correct if no
 * iteration depends on another, which can only be proved at launch, when sizes and pointers are
 * known. */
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

/* Replaces each independent() by its answer, and returns whether there was any. One that is no
 * longer the condition of an if becomes false, as it is in the interpreter. */
static bool choose_forms(Opt *o, IrNode *node)
{
    if (node->op == IR_INDEPENDENT) {
        *node = *ir_bool(o->b, false);
        return true;
    }
    bool is_choice = node->op == IR_IF && ir_kid(node, 0)->op == IR_INDEPENDENT,
         changed = is_choice;
    for (int i = is_choice; i < node->kids.count; i++) changed |= choose_forms(o, ir_kid(node, i));
    if (is_choice)
        *node =
            *ir_kid(node, !o->b->module->as_written && is_independent(o, ir_kid(node, 1)) ? 1 : 2);
    return changed;
}

bool prepare_alternatives(Opt *o)
{
    if (choose_forms(o, o->kernel->body)) opt_canonicalise(o->b, o->kernel->body);
    return true;
}
