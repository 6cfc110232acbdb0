/* Once calls are inlined, each question about the geometry has its loop in sight, and the answer is
 * that loop's counter or size. After this, loops can be reshaped without anyone noticing. */
#include "opt/analysis/effects.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

static bool asks_geometry(const IrNode *node)
{
    return node->op >= IR_GROUP_ID && node->op <= IR_ITEM_COUNT;
}

static IrNode *enclosing(IrNodes loops, IrRole role, int64_t dimension)
{
    for (int i = loops.count - 1; i >= 0; i--)
        if (loops.at[i]->role == role && dimension-- == 0) return loops.at[i];
    return NULL;
}

static IrNode *answer(IrBuilder *b, const IrNode *question, IrNodes loops)
{
    bool of_groups = question->op == IR_GROUP_ID || question->op == IR_GROUP_COUNT;
    bool is_count = question->op == IR_GROUP_COUNT || question->op == IR_ITEM_COUNT;
    const IrNode *loop = enclosing(loops, of_groups ? IR_GROUP : IR_ITEM, question->number);
    if (!loop) return ir_i64(b, is_count);
    IrNode *upper = is_count ? ir_clone(b, ir_kid(loop, 1)) : ir_use(b, loop->var);
    return ir_binary(b, IR_SUB, ir_cast(b, question->type, upper),
                     ir_cast(b, question->type, ir_clone(b, ir_kid(loop, 0))));
}

static void resolve(IrBuilder *b, IrNode *node, IrNodes *loops)
{
    if (asks_geometry(node)) {
        b->place = node->place;
        *node = *answer(b, node, *loops);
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

static const IrNode *find_collective(const IrNode *node)
{
    bool is_team = node->op == IR_FOR && (node->role == IR_GROUP || node->role == IR_ITEM);
    if (asks_geometry(node) || node->op == IR_BARRIER || is_team) return node;
    LIST_FOR (kid, node->kids) {
        const IrNode *found = find_collective(*kid);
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
        const IrNode *found = find_collective(func->body);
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
