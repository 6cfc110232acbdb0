/* Automatic parallelisation. It recognises the reductions of sequential loops, and marks a loop as
 * parallel if the dependence analysis proves its iterations independent apart from those. */
#include "opt/prepare/prepare.h"
#include "opt/rewrite/rewrite.h"

/* An outermost loop with fewer operations than this gains less from running in parallel than it
 * costs to start the threads or the launch. */
enum { WORTH_PARALLELISING = 50000 };

static int reads_of(const IrNode *tree, const IrVar *var)
{
    int reads = tree->op == IR_VAR && tree->var == var;
    LIST_FOR (kid, tree->kids) reads += reads_of(*kid, var);
    return reads;
}

/* Whether `var` is an operand in a chain of this operator, as s is in (a + s) + b. */
static bool is_term(const IrNode *expr, IrOp op, const IrVar *var)
{
    if (expr->op == IR_VAR) return expr->var == var;
    if (op == IR_ADD && expr->op == IR_SUB) return is_term(ir_kid(expr, 0), op, var);
    return expr->op == op &&
           (is_term(ir_kid(expr, 0), op, var) || is_term(ir_kid(expr, 1), op, var));
}

/* Whether each assignment to `var` combines it with something by `op`, and nothing else reads
 * it. */
static bool only_accumulates(IrNode *loop, IrNodes sets, const IrVar *var, IrOp op)
{
    int updates = 0;
    LIST_FOR (set, sets) {
        if ((*set)->var != var) continue;
        if (!is_term(ir_kid(*set, 0), op, var)) return false;
        updates++;
    }
    return updates == reads_of(loop, var);
}

/* Adds the reductions that the loop makes to its list. Integer arithmetic gives the same result in
 * any order. Floats qualify only if the program allows reassociation. */
static void find_reductions(Opt *o, IrNode *loop)
{
    static const IrOp ops[] = {
        [IR_COMBINE_ADD] = IR_ADD, [IR_COMBINE_MUL] = IR_MUL, [IR_COMBINE_MIN] = IR_MIN,
        [IR_COMBINE_MAX] = IR_MAX, [IR_COMBINE_AND] = IR_AND, [IR_COMBINE_OR] = IR_OR,
        [IR_COMBINE_XOR] = IR_XOR};
    IrNodes sets = ir_outer_sets(o->b->module, loop, loop);
    LIST_FOR (set, sets) {
        IrVar *var = (*set)->var;
        bool may_reorder = ir_is_integer(var->type) ||
                           (ir_is_float(var->type) && o->b->module->float_rules.reassociate);
        if (!may_reorder || var->type.lanes > 1) continue;
        for (int c = 0; c < COUNT_OF(ops) && !effect_reduces(loop, var); c++)
            if (only_accumulates(loop, sets, var, ops[c]))
                LIST_PUSH(o->arena, loop->reductions, {var, (IrCombine)c});
    }
}

static void find_parallel(Opt *o, IrNode *s, bool is_in_parallel_loop)
{
    bool has_parallel_loop =
        edit_has_role(s, IR_PARALLEL) || edit_has_role(s, IR_GROUP) || edit_has_role(s, IR_ITEM);
    if (s->op == IR_FOR && s->role == IR_SEQUENTIAL && !edit_has_role(s, IR_GROUP) &&
        !edit_has_role(s, IR_ITEM)) {
        int declared_reductions = s->reductions.count;
        find_reductions(o, s);
        bool pays = is_in_parallel_loop || has_parallel_loop ||
                    opt_work(s) >= WORTH_PARALLELISING || o->limits->execution == IR_PIPELINES;
        if (!rewrite_is_independent(o, s)) {
            s->reductions.count = declared_reductions;
            opt_remark(o, s->place, false, "loop '%s' runs in order: %s", s->var->name,
                       o->obstacle);
        } else if (pays) {
            s->role = IR_PARALLEL;
            opt_remark(o, s->place, true, "loop '%s' is proved to be parallel", s->var->name);
        }
    }
    is_in_parallel_loop = is_in_parallel_loop || (s->op == IR_FOR && s->role != IR_SEQUENTIAL);
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) find_parallel(o, *kid, is_in_parallel_loop);
}

bool prepare_parallel_loops(Opt *o)
{
    find_parallel(o, o->kernel->body, false);
    return true;
}
