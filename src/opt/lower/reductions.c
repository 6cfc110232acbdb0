/* before: group for g reduce(s) { ... s += x ... }
 * after:  array p[groups]; group for g { declare s' = 0; ... s' += x ...; p[g] = s' }
 *         for g { s += p[g] }
 *
 * The items of a GPU's group combine their partial results, or *parts*, in a tree. No atomics are
 * used, so the order of the additions is the same in every run, and so is the result. */
#include "opt/lower/lower.h"
#include "opt/rewrite/rewrite.h"

/* More parts than this are combined by a whole group, because one item would take too long. */
enum { FEW_PARTS = 64, COMBINING_ITEMS = 512 };

static IrNode *part_at(IrBuilder *b, IrVar *parts, IrNode *index)
{
    return ir_index(b, ir_use(b, parts), index, ir_size_bytes(parts->element));
}

static IrNode *part_value(IrBuilder *b, IrVar *parts, IrNode *index)
{
    return ir_load(b, parts->element, part_at(b, parts, index));
}

static IrNode *accumulate(IrBuilder *b, IrReduction r, IrNode *value)
{
    return ir_statement(b, IR_SET, r.var, ir_combine(b, r.combine, ir_use(b, r.var), value));
}

/* Makes each iteration leave its own result in an array, which is declared in `before`. */
static IrVar *store_partial_results(Opt *o, IrNode *loop, IrReduction r, IrNode *count,
                                    IrNode *before)
{
    IrBuilder *b = o->b;
    IrVar *own = ir_var_new(b, r.var->name, IR_VAR_MUTABLE, r.var->type);
    IrVar *parts = ir_array_var_new(b, arena_printf(o->arena, "%s.part", own->name), own->type, 16);
    ir_append(b, before, ir_statement(b, IR_ARRAY, parts, count));
    IrNode *body = ir_body(loop);
    ir_rename(body, r.var, own);
    edit_insert(b, body, 0, ir_statement(b, IR_DECLARE, own, ir_identity(b, r.combine, own->type)));
    ir_append(b, body, ir_store(b, part_at(b, parts, ir_use(b, loop->var)), ir_use(b, own)));
    return parts;
}

static void combine_in_tree(Opt *o, IrNode *items, IrReductions reductions, IrVars parts,
                            int64_t most)
{
    IrBuilder *b = o->b;
    int64_t distance = 1;
    while (2 * distance < most) distance *= 2;
    for (; distance > 0; distance /= 2) {
        IrNode *item = ir_use(b, items->var),
               *partner = edit_with(b, IR_ADD, ir_clone(b, item), distance);
        IrNode *step = ir_block(b, NULL);
        for (int i = 0; i < parts.count; i++) {
            IrNode *mine = part_value(b, parts.at[i], ir_clone(b, item));
            IrNode *theirs = part_value(b, parts.at[i], ir_clone(b, partner));
            IrNode *both = ir_combine(b, reductions.at[i].combine, mine, theirs);
            ir_append(b, step, ir_store(b, part_at(b, parts.at[i], ir_clone(b, item)), both));
        }
        IrNode *has_partner = ir_binary(b, IR_LT, partner, ir_clone(b, ir_kid(items, 1)));
        ir_append(b, ir_body(items), ir_node(b, IR_BARRIER, ir_type(IR_VOID), NULL, 0));
        ir_append(
            b, ir_body(items),
            ir_if(b, edit_both(b, edit_with(b, IR_LT, item, distance), has_partner), step, NULL));
    }
}

static void lower_item_reductions(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    IrNode *items = edit_take(b, loop), *before = ir_block(b, NULL), *after = ir_block(b, NULL);
    IrReductions reductions = items->reductions;
    items->reductions = (IrReductions){0};
    int64_t most = min64(range_of(ir_kid(items, 1)).most, o->limits->max_items);
    IrVars parts = {0};
    LIST_FOR (r, reductions) {
        LIST_PUSH(o->arena, parts, store_partial_results(o, items, *r, ir_i64(b, most), before));
        ir_append(b, after,
                  accumulate(b, *r, part_value(b, parts.at[parts.count - 1], ir_i64(b, 0))));
    }
    combine_in_tree(o, items, reductions, parts, most);
    IrNode *any = ir_binary(b, IR_LT, ir_i64(b, 0), ir_clone(b, ir_kid(items, 1)));
    *loop = *EDIT_BLOCK(b, before, items, ir_if(b, any, after, NULL));
}

static void lower_items_in(Opt *o, IrNode *tree)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, tree, IR_ITEM, &loops);
    LIST_FOR (loop, loops)
        if ((*loop)->reductions.count) lower_item_reductions(o, *loop);
}

static void lower_group_reductions(Opt *o, IrNode *loop);

/* Runs the loop `sum` on one group of n items, each of which takes every n-th part. */
static IrNode *combine_in_a_group(Opt *o, IrNode *sum, IrReductions reductions)
{
    IrBuilder *b = o->b;
    IrNode *group = edit_counted(b, IR_GROUP, "group", ir_i64(b, 1));
    IrNode *items =
        edit_counted(b, IR_ITEM, "item", ir_i64(b, min64(COMBINING_ITEMS, o->limits->max_items)));
    int64_t size = ir_kid(items, 1)->value.i;
    IrNode *left =
        ir_binary(b, IR_SUB, edit_with(b, IR_ADD, ir_kid(sum, 1), size - 1), ir_use(b, items->var));
    IrNode *rounds = edit_counted(b, IR_SEQUENTIAL, "round", edit_with(b, IR_DIV, left, size));
    IrNode *part_number = ir_binary(b, IR_ADD, edit_with(b, IR_MUL, ir_use(b, rounds->var), size),
                                    ir_use(b, items->var));
    ir_substitute(b, ir_body(sum), sum->var, part_number);
    ir_append(b, ir_body(rounds), ir_body(sum));
    ir_append(b, ir_body(items), rounds);
    ir_append(b, ir_body(group), items);
    group->reductions = reductions;
    LIST_FOR (r, reductions) LIST_PUSH(o->arena, items->reductions, *r);
    lower_group_reductions(o, group);
    return group;
}

static void lower_group_reductions(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    b->place = loop->place;
    bool lockstep = o->limits->execution == IR_LOCKSTEP;
    if (lockstep) lower_items_in(o, loop);
    if (loop->reductions.count == 0) return;

    IrNode *groups = edit_take(b, loop), *before = ir_block(b, NULL);
    IrNode *sum = edit_counted(b, IR_SEQUENTIAL, "part", ir_clone(b, ir_kid(groups, 1)));
    IrReductions reductions = groups->reductions;
    groups->reductions = (IrReductions){0};
    LIST_FOR (r, reductions) {
        IrVar *parts = store_partial_results(o, groups, *r, ir_clone(b, ir_kid(groups, 1)), before);
        ir_append(b, ir_body(sum), accumulate(b, *r, part_value(b, parts, ir_use(b, sum->var))));
    }
    if (lockstep && range_of(ir_kid(groups, 1)).most > FEW_PARTS)
        sum = combine_in_a_group(o, sum, reductions);
    *loop = *EDIT_BLOCK(b, before, groups, sum);
}

bool lower_reductions(Opt *o)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_GROUP, &loops);
    LIST_FOR (loop, loops) lower_group_reductions(o, *loop);
    edit_flatten(o->arena, o->kernel->body);
    return true;
}
