/* Replaces counted loops, by straight-line code or by a loop with an exit. */
#include "opt/lower/lower.h"

void lower_unroll(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    b->place = loop->place;
    IrNode *copies = ir_block(b, NULL);
    for (int64_t i = ir_kid(loop, 0)->value.i; i < ir_kid(loop, 1)->value.i; i++) {
        IrNode *copy = ir_clone(b, ir_body(loop));
        ir_substitute(b, copy, loop->var, ir_i64(b, i));
        ir_append(b, copies, copy);
    }
    *loop = *copies;
}

/* Besides the loops that a schedule has marked, an FPGA unrolls those for which a pragma asks, if
 * their bounds have turned out to be constants. */
static bool is_to_be_unrolled(const Opt *o, const IrNode *loop)
{
    enum { MOST_NODES = 100000 };
    if (loop->role == IR_UNROLLED) return true;
    if (o->limits->execution != IR_PIPELINES || ir_kid(loop, 0)->op != IR_CONST ||
        ir_kid(loop, 1)->op != IR_CONST)
        return false;
    int64_t trips = range_typical_trips(loop);
    return trips <= loop->hints.unroll && loop->hints.unroll != IR_UNROLL_UNKNOWN &&
           trips * ir_node_count(loop) <= MOST_NODES;
}

static void unroll_all(Opt *o, IrNode *s)
{
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) unroll_all(o, *kid);
    if (s->op == IR_FOR && is_to_be_unrolled(o, s)) lower_unroll(o, s);
}

bool lower_unrolled(Opt *o)
{
    unroll_all(o, o->kernel->body);
    return true;
}

void lower_to_loop(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    b->place = loop->place;
    IrVar *next = ir_var_new(b, loop->var->name, IR_VAR_MUTABLE, loop->var->type);
    IrNode *result = ir_block(b, ir_label_new(b, "done"));
    ir_append(b, result, ir_statement(b, IR_DECLARE, next, ir_kid(loop, 0)));
    IrNode *is_done =
        ir_binary(b, IR_LE, edit_bind(b, result, "end", ir_kid(loop, 1)), ir_use(b, next));
    IrNode *body =
        EDIT_BLOCK(b, ir_if(b, is_done, ir_statement(b, IR_EXIT, result->var, NULL), NULL),
                   ir_statement(b, IR_LET, loop->var, ir_use(b, next)), ir_body(loop),
                   ir_statement(b, IR_SET, next, edit_with(b, IR_ADD, ir_use(b, next), 1)));
    ir_append(b, result, ir_loop(b, body));
    edit_flatten(o->arena, result);
    *loop = *result;
}
