/* Refuses the constructs that no hardware can be built for, before any planning starts. */
#include "hls/libm.h"
#include "hls/machine.h"
#include "ir/math.h"

static const char *const refusals[IR_OP_COUNT] = {
    [IR_PRINT] = "cannot print; store the values in a mapped array and print them on the host",
    [IR_CALL] = "has no stack for recursion; write this call as a loop",
    [IR_BARRIER] = "cannot run this barrier; move it out of conditions that differ between items",
    [IR_GROUP_ID... IR_ITEM_COUNT] =
        "cannot tell which loop this position or size refers to; pass it as an argument",
    [IR_LAUNCH] = "cannot launch one kernel from another; launch it from the host",
};

#define ELSEWHERE ", or choose another device with TROIKA_DEVICE"

static bool check(IrModule *module, const IrNode *node, Place place, Error *err)
{
    if (node->place.file) place = node->place;
    if (refusals[node->op])
        return error_at(err, place, "the FPGA %s" ELSEWHERE, refusals[node->op]);
    if (node->type.scalar == IR_LONG_DOUBLE ||
        (node->var && node->var->type.scalar == IR_LONG_DOUBLE))
        return error_at(err, place, "the FPGA has no long double; use double" ELSEWHERE);
    LIST_FOR (kid, node->kids)
        if (!check(module, *kid, place, err)) return false;
    HlsOperator unit;
    if (node->op == IR_MATH && !hls_operator_for(node, &unit) && !hls_libm_function(module, node))
        return error_at(err, place,
                        "the FPGA has no unit for '%s' of %s; compute it from simpler functions "
                        "or a table" ELSEWHERE,
                        node->math->name, ir_scalars[ir_kid(node, 0)->type.scalar].name);
    return true;
}

bool hw_check(IrModule *module, Error *err)
{
    const IrFunc *kernel = module->funcs.at[0];
    return check(module, kernel->body, kernel->place, err);
}
