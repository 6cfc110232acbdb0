/* A window that keeps coming with the very same arguments goes to the device as one bundle, which
 * costs the host as much as one launch, and lets independent kernels run at the same time. */
#include "runtime/across/plan.h"

#include <string.h>

enum { FEWEST_STEPS = 2, REPEATS_BEFORE_GRAPH = 3 };

static bool same_arguments(const Delay *d, const WindowPlan *s)
{
    for (const Delayed *launch = d->launches; launch < d->launches + d->count; launch++)
        for (int p = 0; p < launch->kernel->param_count; p++)
            if (!ir_same_value(launch->kernel->params[p].scalar,
                               d->args.at[launch->first_arg + p].value,
                               s->last_args[launch->first_arg + p].value))
                return false;
    return true;
}

static bool list_launches(const Delay *d, const WindowPlan *s, Arena *arena, Launches *launches)
{
    bool was_sequence = false;
    LIST_FOR (step, s->steps) {
        Call call = window_plan_call(d, step);
        Error ignored; /* the usual way reports it */
        const Variant *v = call.kernel->promotion ? NULL : kernel_variant(&call, &ignored);
        int first = launches->count;
        if (!v || !host_driver_list(v->code->host_driver, call.args, arena, launches)) return false;
        if (launches->count == first) return false;
        launches->at[first].is_beside_earlier = !step->starts_wave && !was_sequence;
        was_sequence = launches->count > first + 1;
    }
    return true;
}

bool window_plan_replay(Queue *q, WindowPlan *s, bool *has_run, Error *err)
{
    Device *device = q->device;
    const Delay *d = q->delay;
    if (!device->ops->new_graph || s->steps.count < FEWEST_STEPS) return true;
    if (!same_arguments(d, s)) {
        if (s->graph) return true; /* which is kept for the arguments that it was made with */
        memcpy(s->last_args, d->args.at, (size_t)d->args.count * sizeof *s->last_args);
        s->repeats = 0;
    }
    bool is_due = s->repeats == REPEATS_BEFORE_GRAPH; /* once, since it may not be possible */
    if (s->repeats <= REPEATS_BEFORE_GRAPH) s->repeats++;
    if (is_due) {
        Arena *arena = arena_new();
        Launches launches = {0};
        bool ok = !list_launches(d, s, arena, &launches) ||
                  device->ops->new_graph(device, launches, &s->graph, err);
        arena_free(arena);
        if (!ok) return false;
    }
    *has_run = s->graph;
    return !s->graph || device->ops->run_graph(q->stream, s->graph, err);
}
