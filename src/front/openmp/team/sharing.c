/* Decides which variables the iterations of concurrent loops share.
 *
 * In C any variable in scope may be written by any thread. In the IR a concurrent loop sets only
 * its own variables, and shares only memory. So a variable that a loop uses as scratch moves into
 * the loop, and one through which a value leaves the loop becomes an array of one. */
#include "front/openmp/team/team.h"

/* ---- Variables in memory ---- */

IrNode *sharing_address(Lower *l, const IrNode *place)
{
    if (place->op == IR_LOAD) return lower_again(l, ir_kid(place, 0));
    IrVar *var = place->var, *array = map_get(&openmp_of(l)->addresses, var);
    if (!array) {
        array = ir_array_var_new(l->b, var->name, var->type, ir_size_bytes(var->type));
        map_put(l->arena, &openmp_of(l)->addresses, var, array);
    }
    return ir_use(l->b, array);
}

static IrVar *home_of(Lower *l, const IrNode *node)
{
    bool names_variable = node->op == IR_VAR || node->op == IR_SET || node->op == IR_DECLARE;
    return names_variable ? map_get(&openmp_of(l)->addresses, node->var) : NULL;
}

void sharing_move_to_memory(Lower *l, IrNode *tree)
{
    if (!openmp_of(l)->addresses.used) return;
    IrNodes kids = tree->kids;
    if (tree->op == IR_BLOCK) tree->kids = (IrNodes){0};
    LIST_FOR (kid, kids) {
        IrVar *home = (*kid)->op == IR_DECLARE ? home_of(l, *kid) : NULL;
        if (home) {
            l->b->place = (*kid)->place;
            ir_append(l->b, tree, ir_statement(l->b, IR_ARRAY, home, ir_i64(l->b, 1)));
            if (!(*kid)->kids.count) continue;
        }
        sharing_move_to_memory(l, *kid);
        if (tree->op == IR_BLOCK) ir_append(l->b, tree, *kid);
    }
    IrVar *home = home_of(l, tree);
    if (!home) return;
    assert(tree->op != IR_BLOCK);
    l->b->place = tree->place;
    *tree = tree->op == IR_VAR ? *ir_load(l->b, tree->type, ir_use(l->b, home))
                               : *ir_store(l->b, ir_use(l->b, home), ir_kid(tree, 0));
}

/* ---- Liveness ---- */

/* What a piece of code does first with a variable: on some path, or on all paths. */
typedef enum Touch { UNTOUCHED, MAY_READ, OVERWRITES } Touch;

static Touch first_touch(IrNode *node, const IrVar *var);

static bool may_leave(const IrNode *statement, const IrNode *part)
{
    if (part->op == IR_EXIT) return !ir_declares(statement, part->var);
    LIST_FOR (kid, part->kids)
        if (ir_is_statement(*kid) && may_leave(statement, *kid)) return true;
    return false;
}

static Touch first_touch_from(const IrNode *block, int first, const IrVar *var)
{
    bool may_have_left = false;
    for (int i = first; i < block->kids.count; i++) {
        Touch touch = first_touch(ir_kid(block, i), var);
        if (touch != UNTOUCHED) return touch == OVERWRITES && may_have_left ? UNTOUCHED : touch;
        may_have_left |= may_leave(ir_kid(block, i), ir_kid(block, i));
    }
    return UNTOUCHED;
}

static Touch first_touch(IrNode *node, const IrVar *var)
{
    if (!ir_is_statement(node)) return ir_mentions(node, var) ? MAY_READ : UNTOUCHED;
    if (node->op == IR_BLOCK) return first_touch_from(node, 0, var);
    int overwriting = 0;
    LIST_FOR (kid, node->kids) {
        Touch touch = first_touch(*kid, var);
        if (touch == MAY_READ) return MAY_READ;
        overwriting += touch == OVERWRITES;
    }
    if (node->op == IR_IF) return overwriting == 2 ? OVERWRITES : UNTOUCHED;
    return (node->op == IR_SET || node->op == IR_DECLARE) && node->var == var ? OVERWRITES
                                                                              : UNTOUCHED;
}

bool sharing_is_read_first(IrNode *statement, const IrVar *var)
{
    return first_touch(statement, var) == MAY_READ;
}

/* Appends the statements from `tree` down to `target`. */
static bool find_path(Lower *l, IrNode *tree, const IrNode *target, IrNodes *path)
{
    LIST_PUSH(l->arena, *path, tree);
    if (tree == target) return true;
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid) && find_path(l, *kid, target, path)) return true;
    path->count--;
    return false;
}

/* Whether the value that the last statement of the path leaves in `var` may be read. */
static bool is_live_after(IrNodes path, const IrVar *var)
{
    for (int depth = path.count - 2; depth >= 0; depth--) {
        IrNode *parent = path.at[depth];
        if (parent->op == IR_FOR || parent->op == IR_LOOP) {
            if (first_touch(ir_body(parent), var) == MAY_READ) return true;
        } else if (parent->op == IR_BLOCK) {
            int at = 0;
            bool declares = false;
            for (; ir_kid(parent, at) != path.at[depth + 1]; at++)
                declares |= ir_declared(ir_kid(parent, at)) == var;
            if (first_touch_from(parent, at + 1, var) == MAY_READ) return true;
            if (declares) return false;
        }
    }
    return false;
}

/* ---- Scalars ---- */

static bool is_concurrent(const IrNode *node)
{
    return node->op == IR_FOR && node->role != IR_SEQUENTIAL;
}

static bool reduces(const IrNode *loop, const IrVar *var)
{
    LIST_FOR (reduction, loop->reductions)
        if (reduction->var == var) return true;
    return false;
}

/* The body of the innermost of the loops that are directly nested here. */
static IrNode *nest_body(IrNode *loop)
{
    IrNode *body = ir_body(loop);
    bool continues = body->kids.count == 1 && is_concurrent(ir_kid(body, 0)) &&
                     ir_kid(body, 0)->role == IR_PARALLEL && loop->role == IR_PARALLEL;
    return continues ? nest_body(ir_kid(body, 0)) : body;
}

static IrVars outer_variables_set(Lower *l, IrNode *loop)
{
    IrNodes sets = {0}, declarations = {0};
    IrVars vars = {0};
    Map known = {0};
    ir_collect(l->arena, loop, IR_DECLARE, &declarations);
    LIST_FOR (declaration, declarations) map_put(l->arena, &known, (*declaration)->var, loop);
    ir_collect(l->arena, loop, IR_SET, &sets);
    LIST_FOR (set, sets) {
        IrVar *var = (*set)->var;
        if (!map_get(&known, var) && !reduces(loop, var)) LIST_PUSH(l->arena, vars, var);
        map_put(l->arena, &known, var, loop);
    }
    return vars;
}

static void make_private(Lower *l, IrNode *body, IrVar *var, bool is_initialised)
{
    IrVar *own = ir_var_new(l->b, var->name, IR_VAR_MUTABLE, var->type);
    ir_rename(body, var, own);
    l->b->place = body->place;
    lower_prepend(l, body,
                  ir_statement(l->b, IR_DECLARE, own, is_initialised ? ir_use(l->b, var) : NULL));
}

/* Whether anything outside the loop gives the variable a value. */
static bool is_set_outside(IrNode *tree, const IrNode *loop, const IrVar *var)
{
    if (tree == loop || !ir_is_statement(tree)) return false;
    if (tree->var == var && tree->kids.count) return true;
    LIST_FOR (kid, tree->kids)
        if (is_set_outside(*kid, loop, var)) return true;
    return false;
}

/* Iterations that pass a value to each other without a barrier race, and one outcome of a race is
 * that each sees only its own writes. So only what is read after the loop has to be shared. */
static void settle_loop(Lower *l, IrNodes path)
{
    IrNode *loop = path.at[path.count - 1], *body = nest_body(loop);
    bool may_meet = loop->role == IR_ITEM && (ir_find(body, IR_BARRIER) || ir_find(body, IR_CALL));
    bool may_lock = loop->role != IR_PARALLEL && ir_find(body, IR_ATOMIC);
    IrVars vars = outer_variables_set(l, loop);
    LIST_FOR (each, vars) {
        IrVar *var = *each;
        if (map_get(&openmp_of(l)->addresses, var)) continue;
        bool is_read_first = first_touch(body, var) == MAY_READ;
        if (may_meet || (may_lock && is_read_first) || is_live_after(path, var))
            sharing_address(l, ir_use(l->b, var));
        else
            make_private(l, body, var, is_read_first && is_set_outside(path.at[0], loop, var));
    }
}

static void settle_within(Lower *l, IrNode *tree, IrNodes *path)
{
    LIST_PUSH(l->arena, *path, tree);
    if (is_concurrent(tree)) settle_loop(l, *path);
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid)) settle_within(l, *kid, path);
    path->count--;
}

void sharing_settle(Lower *l, IrNode *body)
{
    IrNodes path = {0};
    settle_within(l, body, &path);
    sharing_move_to_memory(l, body);
}

bool sharing_is_shared(Lower *l, IrNode *body, const IrVar *var)
{
    if (map_get(&openmp_of(l)->addresses, var)) return true;
    IrNodes loops = {0};
    ir_collect(l->arena, body, IR_FOR, &loops);
    LIST_FOR (loop, loops)
        if (is_concurrent(*loop) && !reduces(*loop, var) && ir_sets(*loop, var)) return true;
    return false;
}

/* ---- What a thread keeps from one iteration to the next ---- */

typedef enum Access { LOADED = 1, STORED = 2, ESCAPED = 4 } Access;

/* `context` is what is done with the tree, should it be an address in the array. */
static unsigned accesses(const IrNode *tree, const IrNode *skipped, const IrVar *array,
                         unsigned context)
{
    if (tree == skipped) return 0;
    if (tree->op == IR_VAR) return tree->var == array ? context : 0;
    unsigned first = tree->op == IR_INDEX                            ? context
                     : tree->op == IR_LOAD                           ? LOADED
                     : tree->op == IR_STORE || tree->op == IR_ATOMIC ? STORED
                                                                     : ESCAPED;
    unsigned all = 0;
    for (int i = 0; i < tree->kids.count; i++)
        all |= accesses(ir_kid(tree, i), skipped, array, i ? ESCAPED : first);
    return all;
}

/* Only arrays that are declared on the way down to the loop are in scope there. */
static bool privatise_arrays(Lower *l, IrNodes path)
{
    IrNode *region = path.at[0], *loop = path.at[path.count - 1];
    for (int depth = 0; depth + 1 < path.count; depth++) {
        IrNode *block = path.at[depth];
        for (int i = 0; block->op == IR_BLOCK && ir_kid(block, i) != path.at[depth + 1]; i++) {
            IrNode *s = ir_kid(block, i);
            if (s->op != IR_ARRAY) continue;
            unsigned inside = accesses(loop, NULL, s->var, ESCAPED);
            unsigned outside = accesses(region, loop, s->var, ESCAPED);
            if (inside <= LOADED && !(outside & ESCAPED)) continue;
            if (outside) return false;
            lower_prepend(l, nest_body(loop), s);
            block->kids.at[i] = ir_block(l->b, NULL);
        }
    }
    return true;
}

bool sharing_privatise(Lower *l, IrNode *region, IrNode *loop)
{
    IrNodes path = {0};
    sharing_move_to_memory(l, region);
    if (!find_path(l, region, loop, &path)) return true;
    IrNode *body = nest_body(loop);
    IrVars vars = outer_variables_set(l, loop);
    LIST_FOR (var, vars) {
        if (!ir_declares(region, *var)) continue;
        if (is_live_after(path, *var)) return false;
        if (first_touch(body, *var) == MAY_READ && is_set_outside(region, loop, *var)) return false;
        make_private(l, body, *var, false);
    }
    return privatise_arrays(l, path);
}
