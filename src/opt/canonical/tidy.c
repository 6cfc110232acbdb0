/* The clean-up that runs between other passes: constant and copy propagation, and the removal of
 * dead code. Because of it, the other passes need not clean up after themselves. */
#include "opt/analysis/effects.h"
#include "opt/canonical/canonical.h"
#include "opt/canonical/simplify.h"
#include "opt/edit.h"

/* A let of at most SUBSTITUTED_NODES nodes that is not a float is copied into its uses, where the
 * analyses can see its value. The device's compiler merges the copies again. */
enum { SUBSTITUTED_NODES = 32, MAX_ROUNDS = 8 };

typedef struct Usage {
    int reads, sets;
    const IrNode *value; /* replaces each read of the variable, unless it is NULL */
} Usage;

typedef struct Tidier {
    IrBuilder *b;
    Simplifier simplifier;
    Usage *usage; /* indexed by the id of the variable or label */
    bool changed;
} Tidier;

static void count_uses(Usage *usage, const IrNode *tree)
{
    if (tree->op == IR_VAR || tree->op == IR_EXIT) usage[tree->var->id].reads++;
    if (tree->op == IR_SET) usage[tree->var->id].sets++;
    if (tree->op == IR_FOR) {
        LIST_FOR (reduction, tree->reductions) usage[reduction->var->id].sets++;
    }
    LIST_FOR (kid, tree->kids) count_uses(usage, *kid);
}

static void substitute_values(Tidier *t, IrNode *expr)
{
    if (expr->op == IR_VAR && t->usage[expr->var->id].value) {
        *expr = *ir_clone(t->b, t->usage[expr->var->id].value);
        return;
    }
    LIST_FOR (kid, expr->kids) substitute_values(t, *kid);
}

static void replace(Tidier *t, IrNode *statement, const IrNode *replacement_or_null)
{
    if (replacement_or_null)
        *statement = *replacement_or_null;
    else
        edit_erase(statement);
    t->changed = true;
}

static bool is_worth_substituting(const IrNode *value)
{
    if (!effect_is_stable(value)) return false;
    if (value->op == IR_CONST || value->op == IR_VAR) return true;
    return !ir_is_float(value->type) && value->type.lanes == 1 &&
           ir_node_count(value) <= SUBSTITUTED_NODES;
}

static void tidy_declaration(Tidier *t, IrNode *s)
{
    Usage *usage = &t->usage[s->var->id];
    if (usage->reads == 0 && usage->sets == 0) {
        replace(t, s, NULL);
        return;
    }
    if (s->op == IR_DECLARE && usage->sets == 0 && s->kids.count) {
        s->op = IR_LET;
        s->var->kind = IR_VAR_FIXED;
        t->changed = true;
    }
    if (s->op != IR_LET) return;
    range_record(s);
    if (!is_worth_substituting(ir_kid(s, 0))) return;
    usage->value = ir_kid(s, 0);
    replace(t, s, NULL);
}

static void tidy_statement(Tidier *t, IrNode *s);

static bool ends_abruptly(const IrNode *s)
{
    return s->op == IR_EXIT || s->op == IR_RETURN || s->op == IR_TRAP;
}

static bool is_empty(const IrNode *s)
{
    if (s->op != IR_BLOCK) return false;
    LIST_FOR (kid, s->kids)
        if (!is_empty(*kid)) return false;
    return true;
}

static void tidy_block(Tidier *t, IrNode *block)
{
    for (int i = 0; i < block->kids.count; i++) {
        tidy_statement(t, ir_kid(block, i));
        if (ends_abruptly(ir_kid(block, i))) block->kids.count = i + 1;
    }
    if (block->var && t->usage[block->var->id].reads == 0) {
        block->var = NULL;
        t->changed = true;
    }
}

/* Turns `if (x < s) s = x` into `s = min(x, s)`, and likewise for a maximum. That form needs no
 * branch and can be recognised as a reduction. */
static bool convert_to_min_or_max(Tidier *t, IrNode *s)
{
    IrNode *set = edit_only(ir_kid(s, 1));
    if (!set || set->op != IR_SET || ir_kid(s, 2)->kids.count ||
        !ir_is_comparison(ir_kid(s, 0)->op))
        return false;
    IrNode *value = ir_select(t->b, ir_clone(t->b, ir_kid(s, 0)), ir_clone(t->b, ir_kid(set, 0)),
                              ir_use(t->b, set->var));
    simplify_expr(&t->simplifier, value);
    if (value->op != IR_MIN && value->op != IR_MAX) return false;
    replace(t, s, ir_statement(t->b, IR_SET, set->var, value));
    return true;
}

static void tidy_if(Tidier *t, IrNode *s)
{
    int64_t truth;
    if (ir_is_number(ir_kid(s, 0), &truth)) {
        replace(t, s, ir_kid(s, truth ? 1 : 2));
        tidy_block(t, s);
        return;
    }
    for (int arm = 1; arm <= 2; arm++) {
        int outer_facts = t->simplifier.facts.count;
        simplify_assume(&t->simplifier, ir_kid(s, 0), arm == 1);
        tidy_block(t, ir_kid(s, arm));
        t->simplifier.facts.count = outer_facts;
    }
    if (convert_to_min_or_max(t, s) || !is_empty(ir_kid(s, 1))) return;
    IrNode *negated = ir_unary(t->b, IR_NOT, ir_kid(s, 0));
    replace(t, s, is_empty(ir_kid(s, 2)) ? NULL : ir_if(t->b, negated, ir_kid(s, 2), NULL));
}

static void tidy_for(Tidier *t, IrNode *loop)
{
    IrNode *first = ir_kid(loop, 0), *end = ir_kid(loop, 1);
    if (simplify_proves_le(&t->simplifier, end, first)) {
        replace(t, loop, NULL);
        return;
    }
    int outer_facts = t->simplifier.facts.count;
    simplify_enter_loop(&t->simplifier, loop);
    tidy_block(t, ir_body(loop));
    t->simplifier.facts.count = outer_facts;

    edit_drop_idle_reductions(loop);

    /* A loop of one iteration is replaced by its body. Group and item loops are kept even then,
     * because they say where the code runs. */
    int64_t from, to;
    bool once = ir_is_number(first, &from) && ir_is_number(end, &to) && from < to &&
                from == to - 1 && (to != 0 || ir_is_signed(loop->var->type));
    if (is_empty(ir_body(loop)))
        replace(t, loop, NULL);
    else if (once && loop->role != IR_GROUP && loop->role != IR_ITEM)
        replace(t, loop,
                EDIT_BLOCK(t->b, ir_statement(t->b, IR_LET, loop->var, first), ir_body(loop)));
}

static void tidy_statement(Tidier *t, IrNode *s)
{
    LIST_FOR (kid, s->kids) {
        if (ir_is_statement(*kid)) break;
        substitute_values(t, *kid);
        simplify_expr(&t->simplifier, *kid);
    }
    if (s->place.file) t->b->place = s->place;
    switch (s->op) {
    case IR_BLOCK: tidy_block(t, s); break;
    case IR_IF: tidy_if(t, s); break;
    case IR_FOR: tidy_for(t, s); break;
    case IR_LOOP: tidy_block(t, ir_body(s)); break;
    case IR_LET:
    case IR_DECLARE:
    case IR_ARRAY: tidy_declaration(t, s); break;
    case IR_SET:
        if (t->usage[s->var->id].reads == 0) replace(t, s, NULL);
        break;
    default: break;
    }
}

/* Takes the reads in a removed expression off the counts. */
static void forget_reads(Usage *usage, const IrNode *expr)
{
    if (expr->op == IR_VAR) usage[expr->var->id].reads--;
    LIST_FOR (kid, expr->kids) forget_reads(usage, *kid);
}

/* Goes backwards, so that one pass removes a whole chain of lets that only feed each other. */
static void drop_dead_lets(Tidier *t, IrNode *s)
{
    if (s->op == IR_LET && t->usage[s->var->id].reads == 0) {
        forget_reads(t->usage, ir_kid(s, 0));
        replace(t, s, NULL);
    }
    for (int i = s->kids.count - 1; i >= 0 && ir_is_statement(ir_kid(s, i)); i--)
        drop_dead_lets(t, ir_kid(s, i));
}

void opt_tidy(IrBuilder *b, IrNode *body)
{
    Tidier t = {.b = b, .simplifier = {.b = b}, .changed = true};
    for (int round = 0; t.changed && round < MAX_ROUNDS; round++) {
        t.changed = false;
        t.usage = NEW_ARRAY(b->module->arena, Usage, b->module->var_count);
        count_uses(t.usage, body);
        drop_dead_lets(&t, body);
        tidy_block(&t, body);
        edit_flatten(b->module->arena, body);
    }
}
