/* Replays a window as a launch graph, once it has recurred a few times with exactly the same
 * arguments. A graph costs the host as much as one launch, and lets independent kernels run at the
 * same time. */
#include "runtime/across/plan.h"

#include <string.h>

enum { FEWEST_STEPS = 2, REPEATS_BEFORE_GRAPH = 3 };

static bool same_arguments(const Delay *d, const WindowPlan *plan)
{
    for (const Delayed *launch = d->launches; launch < d->launches + d->count; launch++)
        for (int p = 0; p < launch->kernel->param_count; p++)
            if (!ir_same_value(launch->kernel->params[p].scalar,
                               d->args.at[launch->first_arg + p].value,
                               plan->last_args[launch->first_arg + p].value))
                return false;
    return true;
}

static bool list_launches(const Delay *d, const WindowPlan *plan, Arena *arena, Launches *launches)
{
    bool was_sequence = false;
    LIST_FOR (step, plan->steps) {
        Call call = window_plan_call(d, step);
        Error ignored; /* the ordinary launch will report it */
        const Variant *v = call.kernel->promotion ? NULL : kernel_variant(&call, &ignored);
        int first = launches->count;
        if (!v || !host_driver_list(v->code->host_driver, call.args, arena, launches)) return false;
        if (launches->count == first) return false;
        launches->at[first].is_beside_earlier = !step->starts_wave && !was_sequence;
        was_sequence = launches->count > first + 1;
    }
    return true;
}

bool window_plan_replay(Queue *q, WindowPlan *plan, bool *has_run, Error *err)
{
    Device *device = q->device;
    const Delay *d = q->delay;
    if (!device->ops->new_graph || plan->steps.count < FEWEST_STEPS) return true;
    if (!same_arguments(d, plan)) {
        /* The graph is kept for the arguments that it was made with. */
        if (plan->graph) return true;
        memcpy(plan->last_args, d->args.at, (size_t)d->args.count * sizeof *plan->last_args);
        plan->repeats = 0;
    }
    /* Only one attempt is made, since a graph may not be possible. */
    bool is_due = plan->repeats == REPEATS_BEFORE_GRAPH;
    if (plan->repeats <= REPEATS_BEFORE_GRAPH) plan->repeats++;
    if (is_due) {
        Arena *arena = arena_new();
        Launches launches = {0};
        bool ok = !list_launches(d, plan, arena, &launches) ||
                  device->ops->new_graph(device, launches, &plan->graph, err);
        arena_free(arena);
        if (!ok) return false;
    }
    *has_run = plan->graph;
    return !plan->graph || device->ops->run_graph(q->stream, plan->graph, err);
}
