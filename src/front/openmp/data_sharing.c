/* The private copies that data-sharing clauses ask for. */
#include "front/openmp/team.h"

const void *data_key(Node *variable)
{
    if (variable->kind == NODE_MEMBER && ast_bare(ast_kid(variable, 0))->kind == NODE_THIS)
        return variable->field->cursor.data[0];
    return ast_variable(variable);
}

const void *data_checked_key(Lower *l, const Clause *clause, const ListItem *item, Node *variable)
{
    const void *key = data_key(variable);
    if (!key || item->sections.count)
        lower_fail(l, l->b->place,
                   "'%s' is not a variable, so it cannot stand in a `%s` clause; "
                   "copy it to one",
                   item->text, clause->name);
    return key;
}

void data_private(Lower *l, Node *probe, ClauseKind kind)
{
    const Directive *d = directive_of(l, probe);
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind != kind || directive_listing(d, CLAUSE_FIRSTPRIVATE, item->base.text))
                continue;
            Node *variable = ast_kid(probe, item->base.kid);
            const void *key = data_checked_key(l, clause, item, variable);
            Value copy = lower_local(l, item->base.text, variable->type);
            class_construct_default(l, copy);
            lower_bind(l, key, copy);
        }
}

static void bind_copy(Lower *l, const void *key, const char *name, Value original)
{
    if (ctype_is_scalar(original.type)) {
        lower_bind(l, key, lower_variable(l, name, original.type, lower_read(l, original)));
        return;
    }
    Value copy = lower_local(l, name, original.type);
    class_copy(l, copy, original, false);
    lower_bind(l, key, copy);
}

/* Whether the construct might change the original variable, which it can reach only through an
 * alias. */
static bool may_change(Lower *l, const Node *probe, const Decl *variable)
{
    const Directive *d = directive_of(l, probe);
    if (!variable || directive_listing(d, CLAUSE_LASTPRIVATE, variable->name)) return true;
    if (variable->is_const && !variable->is_reference) return false;
    if (d->leaves & LEAF_TARGET) /* there the original is the runtime's own copy */
        return directive_listing(d, CLAUSE_MAP, variable->name);
    Decl *holder = map_get(&openmp_of(l)->source->functions, probe);
    if (!holder) return true;
    Node *function = ast_definition(l->unit, holder);
    return variable->is_static || variable->is_reference || ast_contains(function, NODE_LAMBDA) ||
           ast_uses(function, variable) & AST_ESCAPES;
}

static bool is_only_read(const Node *probe, const Decl *variable)
{
    return variable && ast_uses(ast_kid(probe, 0), variable) <= AST_READ;
}

/* The snapshot is bound to the variable's node in the clause, where data_firstprivate() finds
 * it. */
void data_snapshot(Lower *l, Node *probe)
{
    LIST_FOR (clause, directive_of(l, probe)->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind != CLAUSE_FIRSTPRIVATE) continue;
            Node *variable = ast_kid(probe, item->base.kid);
            const Decl *decl = ast_variable(variable);
            Value snapshot;
            if (lower_lookup(l, variable, &snapshot) || !may_change(l, probe, decl) ||
                (decl && !ast_mentions(ast_kid(probe, 0), decl)))
                continue;
            snapshot = lower_local(l, item->base.text, variable->type);
            lower_assign(l, snapshot, lower_expression(l, variable));
            lower_bind(l, variable, snapshot);
        }
}

void data_firstprivate(Lower *l, Node *probe)
{
    const Directive *d = directive_of(l, probe);
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind != CLAUSE_FIRSTPRIVATE) continue;
            Node *variable = ast_kid(probe, item->base.kid);
            const void *key = data_checked_key(l, clause, item, variable);
            const Decl *decl = ast_variable(variable);
            if (decl &&
                ((decl->is_const && !decl->is_reference) || !ast_mentions(ast_kid(probe, 0), decl)))
                continue;

            /* Copying a scalar costs nothing. An aggregate that is only read needs just one copy
             * for all threads. */
            Value snapshot;
            bool is_shared = !ctype_is_scalar(variable->type) && is_only_read(probe, decl);
            if (is_shared && lower_lookup(l, variable, &snapshot))
                lower_bind(l, key, snapshot);
            else if (!is_shared || may_change(l, probe, decl))
                bind_copy(l, key, item->base.text, lower_expression(l, variable));
        }
}

static bool is_private_here(Lower *l, const Decl *variable, Value value)
{
    const Scope *scope = team_of(l)->scope;
    if (!scope)
        return value.kind == VALUE_VARIABLE ||
               (value.node->op == IR_VAR && value.node->var->kind == IR_VAR_ARRAY);
    for (int i = scope->shadowed; i < l->shadowed.count; i++)
        if (l->shadowed.at[i].key == variable) return true;
    return false;
}

/* A task gets its own copy of whatever is not shared where it is created. */
void data_task_copies(Lower *l, Node *probe)
{
    static const ClauseKind explicit_kinds[] = {CLAUSE_SHARED,       CLAUSE_PRIVATE,
                                                CLAUSE_FIRSTPRIVATE, CLAUSE_LASTPRIVATE,
                                                CLAUSE_REDUCTION,    CLAUSE_TASK_REDUCTION};
    const Directive *d = directive_of(l, probe);
    data_firstprivate(l, probe);
    if (directive_clause(d, CLAUSE_DEFAULT)) return;
    Nodes names = {0};
    Map seen = {0};
    ast_collect(l->arena, ast_kid(probe, 0), NODE_NAME, &names);
    LIST_FOR (name, names) {
        Decl *decl = (*name)->decl;
        Value value;
        bool needs_no_copy =
            map_get(&seen, decl) || !lower_lookup(l, decl, &value) || value.kind == VALUE_SCALAR;
        map_put(l->arena, &seen, decl, decl);
        for (int i = 0; i < COUNT_OF(explicit_kinds); i++)
            needs_no_copy |= directive_listing(d, explicit_kinds[i], decl->name) != NULL;
        if (!needs_no_copy && is_private_here(l, decl, value) &&
            (!is_only_read(probe, decl) || may_change(l, probe, decl)))
            bind_copy(l, decl, decl->name, value);
    }
}
