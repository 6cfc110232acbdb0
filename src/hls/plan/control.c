/* A statement without loops joins the current block. A loop becomes a pipeline if it can. The
 * loops, ifs and labelled blocks around pipelines become jumps between steps. */
#include "hls/plan/control.h"

#include "hls/plan/explore.h"
#include "opt/edit.h"

typedef struct Control {
    HwKernel kernel;
    HwLowering *block; /* the block that statements are being added to */
    HwStep **after;    /* by a label's id: the step that follows its block */
    int loops;         /* how many are around the current statement */
} Control;

static HwStep *new_step(Control *c, Place place)
{
    HwStep *step = NEW(c->kernel.machine->arena, HwStep);
    step->place = place;
    return step;
}

static void add_step(Control *c, HwStep *step)
{
    step->repeats |= c->loops > 0;
    LIST_PUSH(c->kernel.machine->arena, c->kernel.machine->steps, step);
}

static void open_block(Control *c, HwStep *step)
{
    c->block = hw_lowering_new(c->kernel.machine->arena, &c->kernel, step->place);
    c->block->g.step = step;
    add_step(c, step);
}

/* At most one of a block's jumps may be taken, so their conditions must exclude each other. */
static void jump(HwGraph *g, HwNode *when, HwStep *target)
{
    if (!hw_is(when, 0))
        hw_effect(g, (HwNode){HW_JUMP, .in = HW_INPUTS(when), .target = target, .at_end = true});
}

static void branch(Control *c, HwNode *condition, HwStep *target)
{
    jump(&c->block->g, hw_and(&c->block->g, c->block->when, condition), target);
}

static void close_block(Control *c, HwStep *next)
{
    HwLowering *l = c->block;
    hw_save_variables(l);
    LIST_FOR (exit, l->exits) jump(&l->g, exit->when, c->after[exit->label->id]);
    l->g.step->next = next;
}

static void continue_in(Control *c, HwStep *next)
{
    close_block(c, next);
    open_block(c, next);
}

static void lower_statement(Control *c, IrNode *statement);

static void lower_block(Control *c, IrNode *block)
{
    if (block->var) c->after[block->var->id] = new_step(c, block->place);
    LIST_FOR (statement, block->kids) lower_statement(c, *statement);
    if (block->var) continue_in(c, c->after[block->var->id]);
}

static void lower_if(Control *c, IrNode *statement)
{
    HwStep *then = new_step(c, statement->place), *otherwise = new_step(c, statement->place);
    HwStep *after = new_step(c, statement->place);
    branch(c, hw_lower_scalar(c->block, ir_kid(statement, 0)), then);
    continue_in(c, otherwise);
    lower_block(c, ir_kid(statement, 2));
    close_block(c, after);
    open_block(c, then);
    lower_block(c, ir_kid(statement, 1));
    continue_in(c, after);
}

static void add_pipeline(Control *c, HwLowering *loop)
{
    HwStep *setup = loop->g.setup, *exits = new_step(c, setup->place);
    HwStep *after = loop->exits.count ? new_step(c, setup->place) : exits;
    close_block(c, setup);
    add_step(c, setup);
    add_step(c, loop->pipeline);
    loop->g.step = setup;
    jump(&loop->g, hw_not(&loop->g, loop->loops[0].runs), after);
    loop->pipeline->next = exits;
    open_block(c, exits);
    LIST_FOR (exit, loop->exits) {
        HwNode taken = {HW_STEADY, .span = {0, 1}, .reg = hw_registers_of(&c->kernel, exit->label)};
        branch(c, hw_shared(&c->block->g, HW_BIT, taken), c->after[exit->label->id]);
    }
    if (after != exits) continue_in(c, after);
}

/* The rest of the block reads the counter as HW_STEADY, so the write must wait for the block's last
 * stage. */
static void set_counter(Control *c, HwRegister *counter, HwNode *value)
{
    hw_effect(&c->block->g,
              (HwNode){HW_WRITE, .in = HW_INPUTS(value), .reg = counter, .at_end = true});
}

/* A counted loop that is not pipelined: its body becomes steps, and the last of them jumps back. */
static void lower_outer_for(Control *c, IrNode *loop)
{
    HwStep *body = new_step(c, loop->place), *after = new_step(c, loop->place);
    HwNode *first = hw_lower_scalar(c->block, ir_kid(loop, 0));
    HwNode *end = hw_lower_scalar(c->block, ir_kid(loop, 1));
    HwSpan span = {first->span.least, end->span.most - 1};
    if (span.most < span.least) span.most = span.least;
    HwRegister *counter = hw_registers_of(&c->kernel, loop->var);
    counter->type = hw_type_for(span);
    set_counter(c, counter, first);
    branch(c, hw_not(&c->block->g, hw_less(&c->block->g, first, end)), after);

    c->loops++;
    continue_in(c, body);
    HwNode model = {HW_STEADY, .span = span, .reg = counter};
    HwNode *index = hw_shared(&c->block->g, counter->type, model);
    hw_bind(c->block, loop->var, &index);
    lower_block(c, ir_body(loop));
    HwGraph *g = &c->block->g;
    g->place = loop->place;
    HwNode *next = hw_add(g, hw_type_of(loop->var->type), index, hw_const(g, 1));
    set_counter(c, counter, next);
    branch(c, hw_less(g, next, end), body);
    c->loops--;
    continue_in(c, after);
}

static void lower_outer_loop(Control *c, IrNode *loop)
{
    HwStep *body = new_step(c, loop->place);
    c->loops++;
    continue_in(c, body);
    lower_block(c, ir_body(loop));
    close_block(c, body);
    c->loops--;
    open_block(c, new_step(c, loop->place));
}

/* Adds a remark for each loop that got fewer lanes than its pragma asks for. `pipeline` is NULL if
 * the statement did not become one. */
static void remark_on_unrolling(Control *c, const IrNode *statement, const HwLowering *pipeline)
{
    HwMachine *m = c->kernel.machine;
    for (int d = 0; d < (pipeline ? pipeline->nest->depth : 1); d++) {
        const IrNode *loop = pipeline ? pipeline->nest->loops[d] : statement;
        if (loop->hints.unroll <= (pipeline ? pipeline->config.lanes[d] : 1)) continue;
        const char *why = pipeline ? hw_unroll_obstacle(m, pipeline->nest, d)
                                   : "it is not one pipeline with the loops inside it";
        LIST_PUSH(m->arena, m->remarks,
                  {loop->place, arena_printf(m->arena, "not unrolled as asked: %s", why)});
    }
}

static void lower_statement(Control *c, IrNode *statement)
{
    const HwThreadedLoop *threaded = hw_threaded_loop_at(c->kernel.threaded_loops, statement);
    if (!edit_has_loop(statement)) {
        hw_lower_statement(c->block, statement);
    } else if (threaded && statement == threaded->choice) {
        lower_block(c, ir_kid(statement, hw_multithreading_pays(&c->kernel, threaded) ? 1 : 2));
    } else if (statement->op == IR_BLOCK) {
        lower_block(c, statement);
    } else if (statement->op == IR_IF) {
        lower_if(c, statement);
    } else {
        HwLowering *loop = hw_pipeline_for(&c->kernel, statement, c->loops > 0);
        remark_on_unrolling(c, statement, loop);
        if (loop)
            add_pipeline(c, loop);
        else if (statement->op == IR_FOR)
            lower_outer_for(c, statement);
        else
            lower_outer_loop(c, statement);
    }
}

static void bind_arguments(Control *c)
{
    IrVars params = c->kernel.machine->kernel->params;
    for (int i = 0; i < params.count; i++) {
        const IrVar *param = params.at[i];
        HwRegister *reg = hw_registers_of(&c->kernel, param);
        HwSpan span = hw_span_of(reg->type), known = {param->facts.least, param->facts.most};
        if (param->facts.bounded && hw_fits(known, reg->type)) span = known;
        if (param->buffer) span = hw_span_of((HwType){c->kernel.machine->address_bits});
        *reg = (HwRegister){param->name, hw_type_for(span), .is_argument = true, .param = i};
        HwNode *value =
            hw_shared(&c->block->g, reg->type, (HwNode){HW_STEADY, .span = span, .reg = reg});
        hw_bind(c->block, param, &value);
    }
}

void hw_make_steps(HwMachine *machine, HwPointers *pointers, HwThreadedLoops threaded_loops)
{
    Control c = {.kernel = {machine, pointers, threaded_loops},
                 .after = NEW_ARRAY(machine->arena, HwStep *, machine->module->var_count)};
    open_block(&c, new_step(&c, machine->kernel->place));
    bind_arguments(&c);
    lower_block(&c, machine->kernel->body);
    continue_in(&c, new_step(&c, machine->kernel->place));
}
