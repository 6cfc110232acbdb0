/* The `atomic` construct. Its body works on a variable that stands for the location. Running that
 * body on symbols gives the new value as an expression of the old one. */
#include "front/openmp/team/team.h"

/* Evaluates, before the atomic, each maximal subexpression that does not depend on `old`. */
static void evaluate_operands(Lower *l, IrNode **tree, const IrVar *old)
{
    if (!ir_mentions(*tree, old))
        *tree = lower_pin(l, "operand", *tree);
    else
        LIST_FOR (kid, (*tree)->kids) evaluate_operands(l, kid, old);
}

void team_emit_atomic(Lower *l, IrNode *address, IrVar *old, IrNode *updated, bool ordered)
{
    evaluate_operands(l, &updated, old);
    lower_atomic(l, address, old, updated, ordered);
}

/* A variable whose value depends on the location's old one. */
typedef struct Dependent {
    const IrVar *var;
    IrNode *value; /* in terms of the old value */
} Dependent;

typedef LIST(Dependent) Dependents;

static bool depends(const IrNode *tree, Dependents all)
{
    LIST_FOR (dependent, all)
        if (ir_mentions(tree, dependent->var)) return true;
    return false;
}

static Dependent *dependent_of(Dependents all, const IrVar *var)
{
    LIST_FOR (dependent, all)
        if (dependent->var == var) return dependent;
    return NULL;
}

/* The operands are evaluated once, though the body's expressions are used twice. */
static void pin_operands(Lower *l, IrNode **tree, Dependents all)
{
    if (!depends(*tree, all))
        *tree = lower_pin(l, "operand", *tree);
    else
        LIST_FOR (kid, (*tree)->kids) pin_operands(l, kid, all);
}

static IrNode *symbolic(Lower *l, IrNode **tree, Dependents all)
{
    pin_operands(l, tree, all);
    IrNode *value = lower_again(l, *tree);
    LIST_FOR (dependent, all) ir_substitute(l->b, value, dependent->var, dependent->value);
    return value;
}

/* Follows the statement, which runs if `guard` holds or is NULL. Returns whether it captures a
 * value, by setting anything that the body does not declare. */
static bool follow(Lower *l, IrNode *s, const IrNode *guard, Dependents *all)
{
    bool captures = false;
    switch (s->op) {
    case IR_BLOCK:
        LIST_FOR (kid, s->kids) captures |= follow(l, *kid, guard, all);
        return captures;
    case IR_IF: {
        IrNode *test = symbolic(l, &s->kids.at[0], *all);
        for (int side = 1; side <= 2; side++, test = lower_not(l, lower_again(l, test)))
            captures |=
                follow(l, ir_kid(s, side),
                       guard ? ir_binary(l->b, IR_AND, lower_again(l, guard), test) : test, all);
        return captures;
    }
    case IR_LET:
    case IR_DECLARE:
        LIST_PUSH(l->arena, *all,
                  {s->var, s->kids.count ? symbolic(l, &s->kids.at[0], *all)
                                         : ir_number(l->b, s->var->type, 0)});
        return false;
    case IR_SET: {
        Dependent *set = dependent_of(*all, s->var);
        if (!set) return true;
        IrNode *value = symbolic(l, &s->kids.at[0], *all);
        set->value = guard ? ir_select(l->b, lower_again(l, guard), value, set->value) : value;
        return false;
    }
    case IR_STORE: return true;
    default:
        lower_fail(l, s->place,
                   "an atomic update cannot pass its own variable to a function; write the "
                   "operation out, or use `critical`");
    }
}

void team_lower_atomic(Lower *l, const Construct *c)
{
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    piece_copy(l, c, PIECE_BODY, 0);
    IrNode *body = lower_enter(l, outer), *again = ir_block(l->b, NULL);
    IrNodes places = openmp_of(l)->atomic_places;
    if (places.at[1]->op != IR_VAR)
        lower_fail(l, c->directive->place,
                   "an atomic update cannot pass its own variable to a function; write the "
                   "operation out, or use `critical`");
    IrVar *own = places.at[1]->var, *old = ir_var_new(l->b, "old", IR_VAR_FIXED, own->type);
    Dependents all = {0};
    LIST_PUSH(l->arena, all, {own, ir_use(l->b, old)});
    bool captures = false;
    LIST_FOR (s, body->kids) {
        l->b->place = (*s)->place;
        if (!depends(*s, all)) {
            lower_emit(l, *s);
            continue;
        }
        if (ir_declared(*s) == own)
            ir_append(l->b, *s, ir_use(l->b, old));
        else
            captures |= follow(l, *s, NULL, &all);
        ir_append(l->b, again, *s);
    }
    const Clause *by_default = source_requires(openmp_of(l)->source, CLAUSE_FENCE);
    bool ordered = directive_clause(c->directive, CLAUSE_FENCE) ||
                   (by_default && !clause_has_word(by_default, "relaxed"));
    team_emit_atomic(l, sharing_address(l, places.at[0]), old, all.at[0].value, ordered);
    if (captures)
        LIST_FOR (s, again->kids) lower_emit(l, *s);
}
