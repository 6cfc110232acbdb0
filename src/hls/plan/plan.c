/* The planner's entry point: it turns a kernel into a scheduled machine that fits the board's
 * budget. */
#include "hls/plan/caches.h"
#include "hls/plan/control.h"
#include "hls/plan/schedule.h"
#include "opt/analysis/range.h"
#include "opt/edit.h"

/* Makes the kernel's body a labelled block, and turns each return into an exit from it. */
static void remove_returns(IrModule *module, IrFunc *kernel)
{
    IrBuilder b = {module, kernel->place};
    IrNodes returns = {0};
    ir_collect(module->arena, kernel->body, IR_RETURN, &returns);
    if (returns.count == 0) return;
    kernel->body->var = ir_label_new(&b, "returned");
    LIST_FOR (statement, returns) **statement = *ir_statement(&b, IR_EXIT, kernel->body->var, NULL);
    kernel->body = EDIT_BLOCK(&b, kernel->body);
}

/* Marks the nodes that any effect needs. A write to a register is live only if a live node reads
 * that register. */
static void find_live_nodes(HwMachine *m)
{
    LIST_FOR (step, m->steps)
        LIST_FOR (node, (*step)->nodes) (*node)->is_live = false;
    LIST_FOR (step, m->steps) {
        HwNodes inputs = hw_loop_inputs(m->arena, *step);
        LIST_FOR (input, inputs) hw_mark_live(*input, true);
    }
    for (bool grew = true; grew;) {
        grew = false;
        LIST_FOR (step, m->steps)
            LIST_FOR (each, (*step)->nodes) {
                HwNode *node = *each;
                if (node->is_live || !hw_is_effect(node)) continue;
                if (node->op == HW_WRITE && !node->reg->is_read) continue;
                hw_mark_live(node, true);
                grew = true;
            }
    }
}

static void drop_dead_nodes(HwStep *step)
{
    int kept = 0;
    LIST_FOR (node, step->nodes)
        if ((*node)->is_live) step->nodes.at[kept++] = *node;
    step->nodes.count = kept;
}

static bool is_empty(const HwStep *step)
{
    return step->nodes.count == 0 && !step->is_loop && step->next;
}

/* This terminates because every cycle of steps contains a pipelined loop, which is never empty. */
static HwStep *first_with_work(HwStep *step)
{
    while (step && is_empty(step)) step = step->next;
    return step;
}

static void skip_empty_steps(HwMachine *m)
{
    LIST_FOR (step, m->steps) {
        (*step)->next = first_with_work((*step)->next);
        LIST_FOR (node, (*step)->nodes)
            if ((*node)->op == HW_JUMP) (*node)->target = first_with_work((*node)->target);
    }
    int kept = 1;
    for (int i = 1; i < m->steps.count; i++)
        if (!is_empty(m->steps.at[i])) m->steps.at[kept++] = m->steps.at[i];
    m->steps.count = kept;
}

static void schedule_blocks(HwMachine *m)
{
    find_live_nodes(m);
    LIST_FOR (step, m->steps) drop_dead_nodes(*step);
    skip_empty_steps(m);
    LIST_FOR (step, m->steps)
        if (!(*step)->is_loop) hw_schedule(m->arena, m, *step);

    /* The loops reserved units and ports for nodes that may have been removed since, so count
     * again. */
    LIST_FOR (unit, m->units) (*unit)->count = 0;
    LIST_FOR (memory, m->memories) (*memory)->read_ports.count = (*memory)->write_port.count = 0;
    LIST_FOR (step, m->steps) hw_reserve(*step);
}

bool hw_plan(HwMachine *m, IrModule *module, const IrLimits *limits, Error *err)
{
    IrFunc *kernel = module->funcs.at[0];
    remove_returns(module, kernel);
    HwThreadedLoops threaded_loops = hw_offer_multithreading(module);
    edit_flatten(module->arena, kernel->body);

    /* A loop is unrolled to use the multipliers that are free when it is planned. If later steps
     * then need multipliers of other kinds, plan again with that many fewer for unrolling. */
    for (int for_lanes = limits->multipliers;;) {
        *m = (HwMachine){.arena = module->arena,
                         .module = module,
                         .kernel = kernel,
                         .beat_bytes = limits->vector_bytes,
                         .latency_cycles = limits->latency_cycles,
                         .address = {(int)min64(max64(limits->address_bits + 1, 32), 64)},
                         .address_bits = limits->address_bits,
                         .max_lanes = limits->max_lanes,
                         .multipliers = for_lanes,
                         .ram_bytes = limits->local_bytes,
                         .free_ram_bytes = limits->local_bytes};
        HwPointers *pointers = hw_find_memories(m, err);
        if (!pointers) return false;
        hw_make_steps(m, pointers, threaded_loops);
        schedule_blocks(m);
        int used = hw_multipliers(m, NULL);
        if (used <= limits->multipliers) return hw_size_caches(m, err);
        if (for_lanes == 0)
            return error_at(err, kernel->place,
                            "this kernel needs %d multipliers, one for each type that it "
                            "multiplies, and the FPGA has %d; raise TROIKA_FPGA_MULTIPLIERS",
                            used, limits->multipliers);
        for_lanes = (int)max64(for_lanes - (used - limits->multipliers), 0);
    }
}
