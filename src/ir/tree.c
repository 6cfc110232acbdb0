/* Recursive walks that many passes share. */
#include "ir/tree.h"

IrVar *ir_declared(const IrNode *node)
{
    return node->op == IR_VAR || node->op == IR_SET || node->op == IR_EXIT ? NULL : node->var;
}

IrNode *ir_find(IrNode *tree, IrOp op)
{
    if (tree->op == op) return tree;
    LIST_FOR (kid, tree->kids) {
        IrNode *found = ir_find(*kid, op);
        if (found) return found;
    }
    return NULL;
}

void ir_collect(Arena *arena, IrNode *tree, IrOp op, IrNodes *found)
{
    if (tree->op == op) LIST_PUSH(arena, *found, tree);
    LIST_FOR (kid, tree->kids) ir_collect(arena, *kid, op, found);
}

bool ir_mentions(const IrNode *tree, const IrVar *var)
{
    if (tree->var == var) return true;
    LIST_FOR (kid, tree->kids)
        if (ir_mentions(*kid, var)) return true;
    return false;
}

bool ir_sets(const IrNode *tree, const IrVar *var)
{
    if (tree->op == IR_SET && tree->var == var) return true;
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid) && ir_sets(*kid, var)) return true;
    return false;
}

static void mark_declared(const IrNode *tree, bool *is_declared)
{
    const IrVar *var = ir_declared(tree);
    if (var) is_declared[var->id] = true;
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid)) mark_declared(*kid, is_declared);
}

IrNodes ir_outer_sets(const IrModule *module, IrNode *tree, const IrNode *scope)
{
    IrNodes sets = {0};
    ir_collect(module->arena, tree, IR_SET, &sets);
    if (!sets.count) return sets;
    Arena *scratch = arena_new();
    bool *is_declared = NEW_ARRAY(scratch, bool, module->var_count);
    mark_declared(scope, is_declared);
    int kept = 0;
    LIST_FOR (set, sets)
        if (!is_declared[(*set)->var->id]) sets.at[kept++] = *set;
    sets.count = kept;
    arena_free(scratch);
    return sets;
}

bool ir_declares(const IrNode *tree, const IrVar *var)
{
    if (ir_declared(tree) == var) return true;
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid) && ir_declares(*kid, var)) return true;
    return false;
}

int ir_node_count(const IrNode *tree)
{
    int count = 1;
    LIST_FOR (kid, tree->kids) count += ir_node_count(*kid);
    return count;
}

static bool same_detail(const IrNode *a, const IrNode *b)
{
    if (a->op == IR_CONST) return ir_same_value(a->type.scalar, a->value, b->value);
    return a->op == IR_MATH ? a->math == b->math : a->number == b->number;
}

bool ir_equal(const IrNode *a, const IrNode *b)
{
    if (a->op != b->op || a->var != b->var || !ir_same_type(a->type, b->type)) return false;
    if (a->kids.count != b->kids.count || !same_detail(a, b)) return false;
    for (int i = 0; i < a->kids.count; i++)
        if (!ir_equal(ir_kid(a, i), ir_kid(b, i))) return false;
    return true;
}

bool ir_is_number(const IrNode *node, int64_t *number)
{
    if (node->op != IR_CONST || ir_is_float(node->type)) return false;
    *number = node->value.i;
    return true;
}

/* Maps the variables of the original, by id, to those of the copy. */
typedef struct Copier {
    IrBuilder *b;
    IrVar **copies; /* indexed by id - first_id; NULL for a variable that stays the same */
    int first_id, id_count;
} Copier;

static IrVar *copy_of(const Copier *c, IrVar *var)
{
    if (!var || var->id < c->first_id || var->id - c->first_id >= c->id_count) return var;
    IrVar *var_copy = c->copies[var->id - c->first_id];
    return var_copy ? var_copy : var;
}

static IrVar *copy_var(Copier *c, const IrVar *var)
{
    IrVar *var_copy = arena_copy(c->b->module->arena, var, sizeof *var);
    var_copy->id = c->b->module->var_count++;
    return c->copies[var->id - c->first_id] = var_copy;
}

static IrNode *copy_tree(Copier *c, const IrNode *tree)
{
    Arena *arena = c->b->module->arena;
    IrNode *copy = arena_copy(arena, tree, sizeof *tree);
    const IrVar *declared = ir_declared(tree);
    copy->var = declared ? copy_var(c, declared) : copy_of(c, tree->var);
    copy->kids.at = NEW_ARRAY(arena, IrNode *, tree->kids.count);
    copy->kids.capacity = tree->kids.count;
    for (int i = 0; i < tree->kids.count; i++) copy->kids.at[i] = copy_tree(c, ir_kid(tree, i));
    if (tree->op == IR_FOR) {
        copy->reductions = (IrReductions){0};
        LIST_FOR (r, tree->reductions)
            LIST_PUSH(arena, copy->reductions, {copy_of(c, r->var), r->combine});
    }
    return copy;
}

static void span_declared_ids(const IrNode *tree, int *least, int *most)
{
    const IrVar *declared = ir_declared(tree);
    if (declared && declared->id < *least) *least = declared->id;
    if (declared && declared->id > *most) *most = declared->id;
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid)) span_declared_ids(*kid, least, most);
}

IrNode *ir_clone(IrBuilder *b, const IrNode *tree)
{
    int least = b->module->var_count, most = least - 1;
    if (ir_is_statement(tree)) {
        most = -1;
        span_declared_ids(tree, &least, &most);
    }
    Copier c = {.b = b, .first_id = least, .id_count = most < least ? 0 : most - least + 1};
    c.copies = NEW_ARRAY(b->module->arena, IrVar *, c.id_count);
    return copy_tree(&c, tree);
}

void ir_substitute(IrBuilder *b, IrNode *tree, const IrVar *var, const IrNode *value)
{
    if (tree->op == IR_VAR && tree->var == var) {
        *tree = *ir_clone(b, value);
        return;
    }
    LIST_FOR (kid, tree->kids) ir_substitute(b, *kid, var, value);
}

void ir_rename(IrNode *tree, const IrVar *from, IrVar *to)
{
    if (tree->var == from) tree->var = to;
    if (tree->op == IR_FOR) {
        LIST_FOR (r, tree->reductions)
            if (r->var == from) r->var = to;
    }
    LIST_FOR (kid, tree->kids) ir_rename(*kid, from, to);
}

static void redirect_calls(IrNode *tree, const IrModule *from, IrFunc *const *copies)
{
    bool calls = tree->op == IR_CALL || tree->op == IR_LAUNCH;
    for (int i = 0; calls && i < from->funcs.count; i++)
        if (tree->callee == from->funcs.at[i]) tree->callee = copies[i];
    LIST_FOR (kid, tree->kids) redirect_calls(*kid, from, copies);
}

IrFunc *ir_module_absorb(IrModule *module, const IrModule *other)
{
    Arena *arena = module->arena;
    IrBuilder b = {module};
    Copier c = {&b, NEW_ARRAY(arena, IrVar *, other->var_count), 0, other->var_count};
    int first = module->funcs.count;
    LIST_FOR (symbol, other->symbols) LIST_PUSH(arena, module->symbols, copy_var(&c, *symbol));
    LIST_FOR (original, other->funcs) {
        IrFunc *func = arena_copy(arena, *original, sizeof *func);
        func->params = (IrVars){0};
        LIST_FOR (param, (*original)->params) LIST_PUSH(arena, func->params, copy_var(&c, *param));
        if (func->body) func->body = copy_tree(&c, func->body);
        LIST_PUSH(arena, module->funcs, func);
    }
    for (int i = first; i < module->funcs.count; i++)
        if (module->funcs.at[i]->body)
            redirect_calls(module->funcs.at[i]->body, other, module->funcs.at + first);
    return other->funcs.count ? module->funcs.at[first] : NULL;
}

IrModule *ir_module_clone(Arena *arena, const IrModule *module)
{
    IrModule *copy = ir_module_new(arena);
    copy->float_rules = module->float_rules;
    copy->as_written = module->as_written;
    copy->has_warps = module->has_warps;
    ir_module_absorb(copy, module);
    return copy;
}
