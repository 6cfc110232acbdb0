/* Each perturbation changes a private copy of the IR in place, from the leaves up. */
#include "opt/adapt/perturb.h"

#include "ir/math.h"
#include "ir/tree.h"
#include "opt/analysis/effects.h"
#include "opt/analysis/summary.h"

#include <float.h>

/* Vector and GPU libraries promise an error of at most four units in the last place for nearly all
 * functions. NOISY_BITS is the mask of the bits that PERTURB_NOISY_MATH flips. */
enum { MATH_ERROR_ULPS = 4, NOISY_BITS = 7 };

typedef struct Perturber {
    IrBuilder b;
    Perturbation perturbation;
    IrVars sums; /* floating variables that some loop reduces by adding or multiplying */
    IrVars widened;
} Perturber;

static void find_sums(Perturber *a, IrNode *body)
{
    Arena *arena = a->b.module->arena;
    IrNodes loops = {0};
    ir_collect(arena, body, IR_FOR, &loops);
    LIST_FOR (loop, loops) {
        LIST_FOR (reduction, (*loop)->reductions) {
            IrVar *var = reduction->var;
            bool rounds =
                reduction->combine == IR_COMBINE_ADD || reduction->combine == IR_COMBINE_MUL;
            if (!rounds || !ir_is_float(var->type) || effect_lists(a->sums, var)) continue;
            LIST_PUSH(arena, a->sums, var);
            if (var->type.lanes > 1 || ir_size_bytes(var->type) > 4) continue;
            var->type = ir_type(IR_F64);
            LIST_PUSH(arena, a->widened, var);
        }
    }
}

/* Rewrites a float expression in double, so that no rounding to float happens between a widened
 * variable and the result. Returns NULL if no such variable is reached through sums and
 * products. */
static IrNode *widen(Perturber *a, IrNode *e)
{
    IrType wide = ir_type(IR_F64);
    if (e->op == IR_CAST && ir_kid(e, 0)->op == IR_VAR &&
        effect_lists(a->widened, ir_kid(e, 0)->var))
        return ir_kid(e, 0);
    if (e->op == IR_CAST && ir_same_type(ir_kid(e, 0)->type, wide)) return ir_kid(e, 0);
    if (e->op == IR_CAST && (ir_is_narrow_float(e->type) || ir_is_narrow_float(ir_kid(e, 0)->type)))
        return ir_is_float(ir_kid(e, 0)->type) ? widen(a, ir_kid(e, 0)) : NULL;
    if (e->op != IR_ADD && e->op != IR_SUB && e->op != IR_MUL) return NULL;
    IrNode *left = widen(a, ir_kid(e, 0)), *right = widen(a, ir_kid(e, 1));
    if (!left && !right) return NULL;
    return ir_binary(&a->b, e->op, left ? left : ir_cast(&a->b, wide, ir_kid(e, 0)),
                     right ? right : ir_cast(&a->b, wide, ir_kid(e, 1)));
}

static IrNode *perturb_math(Perturber *a, IrNode *math)
{
    IrBuilder *b = &a->b;
    IrType type = math->type;
    if ((type.scalar != IR_F32 && type.scalar != IR_F64) || type.lanes > 1) return math;
    if (a->perturbation == PERTURB_LOW_MATH) {
        double ulp = type.scalar == IR_F32 ? FLT_EPSILON : DBL_EPSILON;
        IrValue factor = ir_float_value(type.scalar, 1 - MATH_ERROR_ULPS * ulp);
        return ir_binary(b, IR_MUL, math, ir_const(b, type, factor));
    }
    IrType bits = ir_type(type.scalar == IR_F32 ? IR_U32 : IR_U64);
    IrNode *flipped =
        ir_binary(b, IR_XOR, IR_NODE(b, IR_BITCAST, bits, math), ir_number(b, bits, NOISY_BITS));
    return IR_NODE(b, IR_BITCAST, type, flipped);
}

/* Makes the update add the absolute value of its term, whether it added or subtracted that term. */
static void add_magnitude(Perturber *a, IrNode *update, const IrVar *var)
{
    IrNode **term = ir_is_float(var->type) ? summary_term(update, var) : NULL;
    if (!term) return;
    *term = ir_math(&a->b, ir_math_named("fabs"), term);
    while (update->op == IR_CAST) update = ir_kid(update, 0);
    update->op = IR_ADD;
}

static IrNode *perturb(Perturber *a, IrNode *node)
{
    IrBuilder *b = &a->b;
    LIST_FOR (kid, node->kids) *kid = perturb(a, *kid);
    b->place = node->place;
    if (node->op == IR_PRINT) return ir_block(b, NULL);
    if (node->op == IR_VAR && effect_lists(a->widened, node->var))
        return ir_cast(b, node->type, ir_use(b, node->var));
    bool disturbs_math =
        a->perturbation == PERTURB_NOISY_MATH || a->perturbation == PERTURB_LOW_MATH;
    if (node->op == IR_MATH && disturbs_math && summary_is_approximate(node))
        return perturb_math(a, node);

    bool assigns = (node->op == IR_SET || node->op == IR_DECLARE) && node->kids.count;
    if (assigns && effect_lists(a->widened, node->var)) {
        IrNode *wide = widen(a, ir_kid(node, 0));
        node->kids.at[0] = wide ? wide : ir_cast(b, node->var->type, ir_kid(node, 0));
    }
    if (a->perturbation == PERTURB_MAGNITUDES &&
        (node->op == IR_ATOMIC || (assigns && effect_lists(a->sums, node->var))))
        add_magnitude(a, ir_kid(node, node->kids.count - 1), node->var);
    return node;
}

IrModule *perturb_module(Arena *arena, const IrModule *original, Perturbation perturbation)
{
    Perturber a = {.b.module = ir_module_clone(arena, original), .perturbation = perturbation};
    LIST_FOR (func, a.b.module->funcs) {
        find_sums(&a, (*func)->body);
        perturb(&a, (*func)->body);
    }
    return a.b.module;
}
