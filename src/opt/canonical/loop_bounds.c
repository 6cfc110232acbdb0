/* Gives each counted loop an i64 counter, and bounds that can be subtracted and rounded up to a
 * multiple of a tile without overflow.
 *
 * before: for i in 0 .. n { }
 * after:  for i in 0 .. min(max(n, -2^60), 2^60) { }
 *
 * before: for i in a .. b { }
 * after:  for t in 0 .. min(u64(max(b, a)) - u64(a), 2^60) { let i = a + t }
 *
 * Only bounds that may be near the limits of 64 bits change. Shortening a loop to 2^60 iterations
 * is safe: so many would take decades, so a program that ends must leave the loop earlier by an
 * exit. */
#include "opt/analysis/effects.h"
#include "opt/analysis/range.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

/* Makes the loop count its iterations from 0. Returns an expression for the old counter in terms of
 * the new one. */
static IrNode *count_from_zero(IrBuilder *b, IrNode *loop, IrNode *before)
{
    IrType bits = ir_type(IR_U64);
    IrNode *first = ir_kid(loop, 0);
    if (!effect_is_stable(first)) first = edit_bind(b, before, loop->var->name, first);
    IrNode *end = ir_binary(b, IR_MAX, ir_kid(loop, 1), ir_clone(b, first));
    IrNode *span =
        ir_binary(b, IR_SUB, ir_cast(b, bits, end), ir_cast(b, bits, ir_clone(b, first)));
    loop->kids.at[0] = ir_i64(b, 0);
    loop->kids.at[1] = edit_with(b, IR_MIN, span, RANGE_ENDLESS);
    return ir_binary(b, IR_ADD, first, ir_cast(b, first->type, ir_use(b, loop->var)));
}

static void replace_counter(IrBuilder *b, IrNode *loop, bool from_zero)
{
    IrVar *old = loop->var;
    IrNode *before = ir_block(b, NULL);
    loop->var = ir_var_new(b, old->name, IR_VAR_FIXED, ir_type(IR_I64));
    loop->var->facts.independent = old->facts.independent;
    IrNode *value =
        from_zero ? count_from_zero(b, loop, before) : ir_cast(b, old->type, ir_use(b, loop->var));
    for (int i = 0; i < 2; i++) loop->kids.at[i] = ir_cast(b, loop->var->type, ir_kid(loop, i));
    edit_insert(b, ir_body(loop), 0, ir_statement(b, IR_LET, old, value));
    *loop = *EDIT_BLOCK(b, before, edit_take(b, loop));
}

/* A u64 counter that might be 2^63 or more does not fit an i64, so such a loop counts from 0
 * instead. The range analysis shows those values as negative. */
bool opt_widen_counter(IrBuilder *b, IrNode *statement)
{
    if (statement->op != IR_FOR || statement->var->type.scalar == IR_I64) return false;
    b->place = statement->place;
    int64_t least =
        min64(range_of(ir_kid(statement, 0)).least, range_of(ir_kid(statement, 1)).least);
    replace_counter(b, statement, statement->var->type.scalar == IR_U64 && least < 0);
    return true;
}

/* Group and item loops need no clamp, because the size of a launch is far below the limit. */
static bool clamp_bounds(IrBuilder *b, IrNode *loop)
{
    Range first = range_of(ir_kid(loop, 0)), end = range_of(ir_kid(loop, 1));
    if (loop->role == IR_GROUP || loop->role == IR_ITEM) return false;
    if (range_is_moderate(first) && range_is_moderate(end)) return false;
    b->place = loop->place;
    if (!range_within(first, (Range){-RANGE_ENDLESS / 2, RANGE_ENDLESS / 2})) {
        replace_counter(b, loop, true);
        return true;
    }
    IrNode *above = edit_with(b, IR_MAX, ir_kid(loop, 1), -RANGE_ENDLESS);
    loop->kids.at[1] = edit_with(b, IR_MIN, above, RANGE_ENDLESS);
    return true;
}

bool opt_moderate_bounds(IrBuilder *b, IrNode *body)
{
    bool changed = body->op == IR_FOR && clamp_bounds(b, body);
    if (body->op == IR_FOR || body->op == IR_LET) range_record(body);
    LIST_FOR (kid, body->kids)
        if (ir_is_statement(*kid)) changed |= opt_moderate_bounds(b, *kid);
    return changed;
}
