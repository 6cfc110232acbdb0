/* Splits reused variables and narrows their scopes. C programs declare `i` and `sum` once and use
 * them for many unrelated values, which makes loops look dependent on each other when they are not.
 *
 * before: declare t; for i { set t = a; use t }
 * after:  for i { declare t = a; use t }
 *
 * That is safe when no value of the variable flows into the inner block or out of it.
 *
 * before: declare k = 0; use k; set k = 5; use k
 * after:  declare k = 0; use k; declare k' = 5; use k'
 *
 * That is always safe when the assignment is directly in the declaring block, because control
 * cannot return to the earlier statements without passing the declaration again. */
#include "opt/analysis/effects.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

typedef struct Binding {
    IrVar *current;      /* the variable that stands for this one from here on */
    const IrNode *block; /* that declares it */
} Binding;

typedef struct Renamer {
    IrBuilder *b;
    Binding *bindings; /* indexed by id, for the variables that existed at the start */
} Renamer;

static IrVar *copy_of(IrBuilder *b, const IrVar *var)
{
    return ir_var_new(b, var->name, IR_VAR_MUTABLE, var->type);
}

static IrVar *current(const Renamer *r, IrVar *var)
{
    return r->bindings[var->id].current ? r->bindings[var->id].current : var;
}

/* Turns each assignment that stands directly in the declaring block into the declaration of a new
 * variable. */
static void redeclare_sets(Renamer *r, IrNode *node, const IrNode *parent)
{
    if (node->op == IR_FOR) {
        LIST_FOR (reduction, node->reductions) reduction->var = current(r, reduction->var);
    }
    LIST_FOR (kid, node->kids) redeclare_sets(r, *kid, node);
    if (node->op == IR_DECLARE) r->bindings[node->var->id].block = parent;
    if (node->op == IR_SET && r->bindings[node->var->id].block == parent) {
        node->op = IR_DECLARE;
        node->var = r->bindings[node->var->id].current = copy_of(r->b, node->var);
    } else if (node->op == IR_SET || node->op == IR_VAR) {
        node->var = current(r, node->var);
    }
}

/* Whether the code may read a value that `var` had before the code, or in an earlier iteration of
 * one of its loops. */
static bool reads_incoming(const IrNode *node, const IrVar *var)
{
    if (node->op == IR_VAR) return node->var == var;
    if (node->op == IR_FOR && effect_reduces(node, var)) return true;
    LIST_FOR (kid, node->kids) {
        if (reads_incoming(*kid, var)) return true;
        if (node->op == IR_BLOCK && (*kid)->op == IR_SET && (*kid)->var == var) break;
    }
    return false;
}

/* Replaces `var` by a new local variable in each of the outermost blocks inside `node` that mention
 * it. */
static void declare_inside(IrBuilder *b, IrNode *node, IrVar *var)
{
    if (node->op != IR_BLOCK) {
        LIST_FOR (kid, node->kids)
            if (ir_is_statement(*kid)) declare_inside(b, *kid, var);
    } else if (ir_mentions(node, var)) {
        IrVar *own = copy_of(b, var);
        ir_rename(node, var, own);
        edit_insert(b, node, 0, ir_statement(b, IR_DECLARE, own, NULL));
    }
}

/* The first and the last statement that mention a variable, in the block that declares it. */
typedef struct UseRange {
    IrNode *const *visited; /* points at the statement of that block that is being visited */
    const IrNode *first, *last;
} UseRange;

typedef struct Sinker {
    IrBuilder *b;
    UseRange *ranges; /* indexed by id */
    int count;
} Sinker;

static void note_mention(UseRange *range)
{
    if (!range->visited) return;
    if (!range->first) range->first = *range->visited;
    range->last = *range->visited;
}

static void find_use_ranges(UseRange *ranges, const IrNode *node)
{
    if (node->op == IR_VAR || node->op == IR_SET) note_mention(&ranges[node->var->id]);
    if (node->op == IR_FOR) {
        LIST_FOR (reduction, node->reductions) note_mention(&ranges[reduction->var->id]);
    }
    IrNode *visited;
    LIST_FOR (kid, node->kids) {
        find_use_ranges(ranges, visited = *kid);
        if (visited->op == IR_DECLARE) ranges[visited->var->id].visited = &visited;
    }
}

/* Moves an initialised declaration into the only arm of an if that uses it. This case arises when a
 * kernel returns early, and otherwise advances a pointer parameter. */
static bool sink_into_branch(Sinker *s, IrNode *declaration, IrNode *user)
{
    const IrVar *var = declaration->var;
    if (user->op != IR_IF || !declaration->kids.count ||
        !effect_is_stable(ir_kid(declaration, 0)) || ir_mentions(ir_kid(user, 0), var) ||
        ir_mentions(ir_kid(user, 1), var) == ir_mentions(ir_kid(user, 2), var))
        return false;
    IrNode *branch = ir_kid(user, ir_mentions(ir_kid(user, 1), var) ? 1 : 2);
    edit_insert(s->b, branch, 0, edit_take(s->b, declaration));
    edit_erase(declaration);
    s->ranges[var->id].first = NULL; /* its range is out of date until the next round */
    return true;
}

/* Replaces a declaration by ones in inner blocks, if no statement that uses the variable depends on
 * an earlier value of it. */
static bool sink_declaration(Sinker *s, IrNode *block, int index)
{
    IrVar *var = ir_kid(block, index)->var;
    if (var->id >= s->count || !s->ranges[var->id].first) return false;
    int first = index + 1;
    while (block->kids.at[first] != s->ranges[var->id].first) first++;
    int last = first;
    while (block->kids.at[last] != s->ranges[var->id].last) last++;

    if (first == last && sink_into_branch(s, ir_kid(block, index), ir_kid(block, first)))
        return true;

    bool is_set = false;
    for (int i = first; i <= last; i++) {
        const IrNode *later = ir_kid(block, i);
        if ((later->op == IR_SET && later->var == var) || reads_incoming(later, var)) return false;
        is_set = is_set || ir_sets(later, var);
    }
    if (!is_set) return false;
    for (int i = first; i <= last; i++) declare_inside(s->b, ir_kid(block, i), var);
    edit_erase(ir_kid(block, index));
    return true;
}

static bool sink_declarations(Sinker *s, IrNode *node)
{
    bool changed = false;
    for (int i = 0; i < node->kids.count; i++) {
        IrNode *kid = ir_kid(node, i);
        if (kid->op == IR_DECLARE)
            changed |= sink_declaration(s, node, i);
        else if (ir_is_statement(kid))
            changed |= sink_declarations(s, kid);
    }
    return changed;
}

void opt_localise(IrBuilder *b, IrNode *body)
{
    Sinker s = {b};
    do {
        Renamer r = {b, NEW_ARRAY(b->module->arena, Binding, b->module->var_count)};
        redeclare_sets(&r, body, NULL);
        s.count = b->module->var_count;
        s.ranges = NEW_ARRAY(b->module->arena, UseRange, s.count);
        find_use_ranges(s.ranges, body);
    } while (sink_declarations(&s, body));
}
