/* Privatisation gives iterations their own accumulators, so that they need not wait for each other
 * to update a shared one.
 *
 * before: for i reduce(s) { for v reduce(s) { s += f(i, v) } }
 * after:  array p[] = 0; for i { for v { p[v] += f(i, v) } }; for v { s += p[v] }
 *
 * It is safe because a reduction allows any order. The same holds for atomic additions to counters,
 * as in a histogram, provided that nothing reads the counters during the loop. Counters that are
 * floats qualify only if the program allows reassociation. */
#include "opt/rewrite/rewrite.h"

#include "ir/origins.h"

enum { MAX_COUNTERS = 1 << 12 };

/* Takes `var` off the reductions of the loops in the tree. Those that are not among the lanes now
 * update the same partial sums in every iteration, so they become sequential. */
static void forget_reduction(IrNode *tree, const IrVar *var, IrNodes lanes)
{
    if (tree->op == IR_FOR && effect_reduces(tree, var)) {
        IrReductions *list = &tree->reductions;
        for (int i = 0; i < list->count; i++)
            if (list->at[i].var == var) list->at[i] = list->at[--list->count];
        if (!edit_lists(lanes, tree)) edit_make_sequential(tree);
    }
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid)) forget_reduction(*kid, var, lanes);
}

static IrNode *element(IrBuilder *b, IrVar *array, IrNode *index)
{
    return ir_index(b, ir_use(b, array), index, ir_size_bytes(array->element));
}

/* Appends to the block an array of `count` elements, and a loop that sets them all to `value`. */
static IrVar *filled_array(Opt *o, IrNode *block, const char *name, int64_t count, IrNode *value)
{
    IrBuilder *b = o->b;
    IrVar *array = ir_array_var_new(b, arena_printf(o->arena, "%s.part", name), value->type, 64);
    IrNode *fill =
        edit_counted(b, IR_PARALLEL, arena_printf(o->arena, "%s.fill", name), ir_i64(b, count));
    fill->var->facts.independent = true;
    ir_append(b, ir_body(fill), ir_store(b, element(b, array, ir_use(b, fill->var)), value));
    ir_append(b, block, ir_statement(b, IR_ARRAY, array, ir_i64(b, count)));
    ir_append(b, block, fill);
    return array;
}

static void privatise_one(Opt *o, IrNode *parent, IrNode *around, IrNodes lanes, IrReduction r)
{
    IrBuilder *b = o->b;
    int64_t count = 1;
    IrNode *index = ir_i64(b, 0), *before = ir_block(b, NULL);
    LIST_FOR (loop, lanes) {
        int64_t trips = ir_kid(*loop, 1)->value.i;
        index = ir_binary(b, IR_ADD, edit_with(b, IR_MUL, index, trips), ir_use(b, (*loop)->var));
        count *= trips;
    }
    IrType type = r.var->type;
    IrVar *parts = filled_array(o, before, r.var->name, count, ir_identity(b, r.combine, type));
    parts->facts.per_lane = true;
    forget_reduction(around, r.var, lanes);
    edit_spill(b, around, r.var, element(b, parts, index));

    IrNode *sum = edit_counted(b, IR_SEQUENTIAL, arena_printf(o->arena, "%s.merge", r.var->name),
                               ir_i64(b, count));
    IrNode *part = ir_load(b, type, element(b, parts, ir_use(b, sum->var)));
    ir_append(b, ir_body(sum),
              ir_statement(b, IR_SET, r.var, ir_combine(b, r.combine, ir_use(b, r.var), part)));
    int at = edit_index_of(parent, around);
    edit_insert(b, parent, at + 1, sum);
    edit_insert(b, parent, at, before);
}

static bool is_mentioned_outside(const IrNode *tree, const IrNode *part, const IrVar *var)
{
    if (tree == part) return false;
    LIST_FOR (kid, tree->kids)
        if (is_mentioned_outside(*kid, part, var)) return true;
    return tree->var == var;
}

bool rewrite_privatise(Opt *o, IrNode *nest, IrNode *around, IrNodes lanes)
{
    int64_t count = 1, trips;
    LIST_FOR (loop, lanes) {
        if (!edit_fixed_trips(*loop, &trips) || trips < 1 || (count *= trips) > MAX_COUNTERS)
            return rewrite_refuse(o, *loop, "privatise over",
                                  "it needs a small fixed size; split it first");
        LIST_FOR (r, around->reductions)
            if (!edit_path(o->arena, around, *loop).count || !effect_reduces(*loop, r->var) ||
                is_mentioned_outside(around, *loop, r->var))
                return rewrite_refuse(o, *loop, "privatise over",
                                      "the reduction is not all inside it");
    }
    if (effect_escapes(around) || edit_has_role(around, IR_GROUP) || edit_has_role(around, IR_ITEM))
        return rewrite_refuse(o, around, "privatise around", "it is bound, or left by an exit");
    IrNodes path = edit_path(o->arena, nest, around);
    o->b->place = around->place;
    while (around->reductions.count)
        privatise_one(o, path.at[path.count - 2], around, lanes, around->reductions.at[0]);

    edit_flatten(o->arena, nest);
    opt_simplify(o, nest);
    return true;
}

/* ---- atomic counters ---- */

/* Whether the access is an atomic addition whose order does not matter, and whose old value nothing
 * else uses. */
static bool only_adds(const Opt *o, const IrNode *loop, const IrNode *access)
{
    if (access->op != IR_ATOMIC || access->ordered) return false;
    if (!ir_is_integer(access->var->type) &&
        !(ir_is_float(access->var->type) && o->b->module->float_rules.reassociate))
        return false;
    const IrNode *sum = ir_kid(access, 1);
    if (sum->op != IR_ADD || ir_kid(sum, 0)->op != IR_VAR || ir_kid(sum, 0)->var != access->var)
        return false;
    return !is_mentioned_outside(loop, access, access->var) &&
           !ir_mentions(ir_kid(sum, 1), access->var);
}

int64_t rewrite_counter_span(Opt *o, IrNode *loop, const IrVar *origin)
{
    IrNodes accesses = {0};
    opt_accesses(o, loop, &accesses);
    int64_t span = 0;
    IrType type = ir_type(IR_VOID);
    LIST_FOR (access, accesses) {
        const IrNode *pointer = ir_kid(*access, 0);
        if (!effect_may_alias(origin, effect_origin(pointer))) continue;
        if (effect_origin(pointer) != origin || !only_adds(o, loop, *access)) return 0;
        if (span && !ir_same_type(type, (*access)->var->type)) return 0;
        type = (*access)->var->type;
        Range offset = poly_range(poly_address(o->arena, pointer).offset);
        if (origin->facts.has_typical && (offset.least < 0 || offset.most >= origin->facts.typical))
            offset = (Range){0, origin->facts.typical - 1};
        if (offset.least < 0 || offset.most / ir_size_bytes(type) >= MAX_COUNTERS) return 0;
        span = max64(span, offset.most / ir_size_bytes(type) + 1);
    }
    return effect_is_ordered(loop) || ir_declares(loop, origin) ? 0 : span;
}

/* The loop that adds the private counters to the user's array. It skips those that are zero,
 * because the copy may be longer than the array, and no access may go beyond that. */
static IrNode *merge_loop(Opt *o, IrVar *origin, IrVar *parts, int64_t span)
{
    IrBuilder *b = o->b;
    assert(parts);
    IrType type = parts->element;
    IrNode *loop = edit_counted(b, IR_PARALLEL, arena_printf(o->arena, "%s.merge", origin->name),
                                ir_i64(b, span));
    loop->var->facts.independent = true;
    IrNode *part = edit_bind(b, ir_body(loop), "part",
                             ir_load(b, type, element(b, parts, ir_use(b, loop->var))));
    IrVar *old = ir_var_new(b, "old", IR_VAR_FIXED, type);
    IrNode *pointer = ir_index(b, ir_use(b, origin), ir_use(b, loop->var), ir_size_bytes(type));
    IrNode *add = IR_NODE(b, IR_ATOMIC, ir_type(IR_VOID), pointer,
                          ir_binary(b, IR_ADD, ir_use(b, old), ir_clone(b, part)));
    add->var = old;
    ir_append(b, ir_body(loop), ir_if(b, edit_with(b, IR_NE, part, 0), add, NULL));
    return loop;
}

/* Redirects an atomic addition to the private counters. The span may have been guessed from the
 * size of one launch's buffer, so an addition that falls outside it still goes to the user's
 * array. */
static void redirect(Opt *o, IrNode *atomic, IrVar *parts, int64_t span)
{
    IrBuilder *b = o->b;
    int64_t size_bytes = ir_size_bytes(parts->element);
    Poly offset = poly_address(o->arena, ir_kid(atomic, 0)).offset;
    IrNode *shared = ir_clone(b, atomic), *base = (IrNode *)ir_pointer_base(ir_kid(atomic, 0));
    base->var = parts;
    if (range_within(poly_range(offset), (Range){0, (span - 1) * size_bytes})) return;
    IrNode *is_inside = edit_with(b, IR_LE, ir_cast(b, ir_type(IR_U64), poly_node(b, offset)),
                                  (span - 1) * size_bytes);
    *atomic = *ir_if(b, is_inside, edit_take(b, atomic), shared);
}

bool rewrite_privatise_atomics(Opt *o, IrNode *nest, IrNode *loop, IrVar *origin)
{
    IrBuilder *b = o->b;
    int64_t span = rewrite_counter_span(o, loop, origin);
    if (!span || effect_escapes(loop))
        return rewrite_refuse(o, loop, "privatise in",
                              "the array is not a few integers that are only added to");
    IrNodes atomics = {0};
    ir_collect(o->arena, loop, IR_ATOMIC, &atomics);
    IrNode *body = ir_body(loop), *before = ir_block(b, NULL);
    IrVar *parts = NULL;
    LIST_FOR (atomic, atomics) {
        if (effect_origin(ir_kid(*atomic, 0)) != origin) continue;
        b->place = (*atomic)->place;
        if (!parts)
            parts =
                filled_array(o, before, origin->name, span, ir_number(b, (*atomic)->var->type, 0));
        redirect(o, *atomic, parts, span);
    }
    edit_insert(b, body, 0, before);
    ir_append(b, body, merge_loop(o, origin, parts, span));
    edit_flatten(o->arena, nest);
    return true;
}
