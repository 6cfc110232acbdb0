/* Replaces the geometry operations, which ask for the index or the number of groups or items. Once
 * calls are inlined, each of them stands inside the loop that it refers to, so its value is that
 * loop's counter or size. Later passes can then split and reorder loops without changing what the
 * program sees. */
#include "opt/analysis/effects.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

static bool is_geometry(const IrNode *node)
{
    return node->op >= IR_GROUP_ID && node->op <= IR_ITEM_COUNT;
}

/* Dimension 0 is the innermost loop with the role. NULL if there are not enough such loops. */
static IrNode *enclosing_loop(IrNodes loops, IrRole role, int64_t dimension)
{
    for (int i = loops.count - 1; i >= 0; i--)
        if (loops.at[i]->role == role && dimension-- == 0) return loops.at[i];
    return NULL;
}

/* In a dimension that has no loop, the index is 0 and the number is 1. */
static IrNode *geometry_value(IrBuilder *b, const IrNode *query, IrNodes loops)
{
    bool of_groups = query->op == IR_GROUP_ID || query->op == IR_GROUP_COUNT;
    bool is_count = query->op == IR_GROUP_COUNT || query->op == IR_ITEM_COUNT;
    const IrNode *loop = enclosing_loop(loops, of_groups ? IR_GROUP : IR_ITEM, query->number);
    if (!loop) return ir_i64(b, is_count);
    IrNode *upper = is_count ? ir_clone(b, ir_kid(loop, 1)) : ir_use(b, loop->var);
    return ir_binary(b, IR_SUB, ir_cast(b, query->type, upper),
                     ir_cast(b, query->type, ir_clone(b, ir_kid(loop, 0))));
}

/* `loops` has the enclosing group and item loops. Their bounds get copied into the body, so a bound
 * that may change is first bound to a let. */
static void resolve(IrBuilder *b, IrNode *node, IrNodes *loops)
{
    if (is_geometry(node)) {
        b->place = node->place;
        *node = *geometry_value(b, node, *loops);
        return;
    }
    if (node->op != IR_FOR || (node->role != IR_GROUP && node->role != IR_ITEM)) {
        LIST_FOR (kid, node->kids) resolve(b, *kid, loops);
        return;
    }
    IrNode *loop = edit_take(b, node);
    edit_erase(node);
    for (int i = 0; i < 2; i++) {
        resolve(b, ir_kid(loop, i), loops);
        if (!effect_is_stable(ir_kid(loop, i)))
            loop->kids.at[i] = edit_bind(b, node, "bound", ir_kid(loop, i));
    }
    ir_append(b, node, loop);
    LIST_PUSH(b->module->arena, *loops, loop);
    resolve(b, ir_body(loop), loops);
    loops->count--;
}

static const IrNode *find_group_operation(const IrNode *node)
{
    bool is_group_or_item = node->op == IR_FOR && (node->role == IR_GROUP || node->role == IR_ITEM);
    if (is_geometry(node) || node->op == IR_BARRIER || is_group_or_item) return node;
    LIST_FOR (kid, node->kids) {
        const IrNode *found = find_group_operation(*kid);
        if (found) return found;
    }
    return NULL;
}

void opt_resolve_geometry_in(IrBuilder *b, IrNode *body)
{
    IrNodes loops = {0};
    resolve(b, body, &loops);
    edit_flatten(b->module->arena, body);
}

bool opt_resolve_geometry(IrBuilder *b, Error *err)
{
    for (int i = 1; i < b->module->funcs.count; i++) {
        const IrFunc *func = b->module->funcs.at[i];
        const IrNode *found = find_group_operation(func->body);
        if (found)
            return error_at(err, found->place,
                            "'%s' is recursive, so it cannot start threads, wait for them or ask "
                            "for their numbers on this device; pass the numbers as arguments, or "
                            "write the recursion as a loop",
                            func->name);
    }
    opt_resolve_geometry_in(b, b->module->funcs.at[0]->body);
    return true;
}
