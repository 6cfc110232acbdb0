/* before: for i: i64 in i64(a) .. i64(b) { x[i / n] }
 * after:  for j: i32 in a .. b { let i = i64(j); x[i64(u32(i) / u32(n))] }
 *
 * The optimiser computes indices in 64 bits, which takes a GPU several 32-bit instructions.
 * Narrowing is safe where range analysis shows that the values fit. Loops of a known length are
 * left alone, since the device's compiler unrolls or narrows those itself. */
#include "opt/lower/lower.h"

static bool operands_fit(const IrNode *node, IrScalar scalar)
{
    Range room = range_of_type(ir_type(scalar));
    return ir_same_type(ir_kid(node, 0)->type, ir_type(IR_I64)) &&
           range_within(range_of(ir_kid(node, 0)), room) &&
           range_within(range_of(ir_kid(node, 1)), room);
}

static void cast_operands(IrBuilder *b, IrNode *node, IrScalar scalar)
{
    for (int i = 0; i < 2; i++) node->kids.at[i] = ir_cast(b, ir_type(scalar), ir_kid(node, i));
}

static void narrow_counter(IrBuilder *b, IrNode *loop)
{
    IrVar *wide = loop->var;
    loop->var = ir_var_new(b, wide->name, IR_VAR_FIXED, ir_type(IR_I32));
    cast_operands(b, loop, IR_I32);
    edit_insert(b, ir_body(loop), 0,
                ir_statement(b, IR_LET, wide, ir_cast(b, wide->type, ir_use(b, loop->var))));
}

static void narrow_division(IrBuilder *b, IrNode *division)
{
    cast_operands(b, division, IR_U32);
    division->type = ir_type(IR_U32);
    *division = *ir_cast(b, ir_type(IR_I64), edit_take(b, division));
}

static void narrow_in(IrBuilder *b, IrNode *node)
{
    int64_t trips;
    LIST_FOR (kid, node->kids) narrow_in(b, *kid);
    if (node->place.file) b->place = node->place;
    if (node->op == IR_FOR && node->role == IR_SEQUENTIAL && operands_fit(node, IR_I32) &&
        !edit_fixed_trips(node, &trips))
        narrow_counter(b, node);
    if ((node->op == IR_DIV || node->op == IR_REM) && operands_fit(node, IR_U32))
        narrow_division(b, node);
}

bool lower_narrow_integers(Opt *o)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_ITEM, &loops);
    LIST_FOR (loop, loops) narrow_in(o->b, ir_body(*loop));
    return true;
}
