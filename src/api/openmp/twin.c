/* Runs a region that is implemented by a user's hardware core. The region's own code is called the
 * twin. It is the core's reference under the check, and runs in the core's place on the CPU. */
#include "api/openmp/launcher.h"
#include "base/clock.h"
#include "runtime/check/host_memory.h"

/* The section of memory that the core gets for each parameter. If no clause gives a pointer a
 * length, its section reaches to the end of its buffer. */
static const CoreRange *core_ranges_of(Arena *arena, const Launcher *l)
{
    CoreRange *core_ranges = NEW_ARRAY(arena, CoreRange, l->plan->item_params + 1);
    for (int p = 0; p < l->plan->item_params; p++) {
        const TroikaData *data = &l->clauses.data[l->plan->items[p]];
        const IrArg *arg = &l->args[p];
        if (!arg->buffer_bytes) continue;
        Span span = spans_from(l->call.home->buffers, arg->buffer_address)[0];
        uint64_t start = arg->value.u;
        if (data->size_bytes) start += (uintptr_t)data->begin - (uintptr_t)data->base;
        if (data->size_bytes && start + data->size_bytes < span.end)
            span.end = start + data->size_bytes;
        if (start > span.start) span.start = start;
        const TroikaItem *item = &l->clauses.construct->items[l->plan->items[p]];
        const Mapping *mapping = item->kind == TROIKA_MAP && item->flags & TROIKA_IMPLICIT
                                     ? clauses_mapping(&l->clauses, l->plan->items[p])
                                     : NULL;
        core_ranges[p] = (CoreRange){(int64_t)(span.start - arg->value.u), span_bytes(&span),
                                     mapping && mapping->references == 1 && data->size_bytes};
    }
    return core_ranges;
}

/* The parameter's mapping if the twin could also reach it by name, or else NULL. The functions that
 * a twin calls may name a static variable, or follow a static pointer. So while the twin runs, the
 * device's copy of such data is placed at the host's address. */
static Mapping *nameable_mapping(const Launcher *l, int param)
{
    int i = l->plan->items[param];
    const TroikaData *data = &l->clauses.data[i];
    Mapping *mapping =
        l->clauses.construct->items[i].kind == TROIKA_MAP ? clauses_mapping(&l->clauses, i) : NULL;
    bool is_nameable = mapping && mapping->owns_buffer &&
                       (host_is_static(mapping_host(mapping)) || host_is_static(data->pointer));
    return is_nameable ? mapping : NULL;
}

static void swap_copies(const Pending *pending)
{
    LIST_FOR (each, pending->swapped)
        host_swap(mapping_host(*each), (void *)(uintptr_t)(*each)->address,
                  span_bytes(&(*each)->span));
}

/* Prepares the twin to run in place of the core, directly on the CPU device's memory. */
static bool hand_to_twin(Pending *pending, Error *err)
{
    Launcher *l = &pending->launcher;
    if (!queue_finish(l->call.home, err)) return false;
    for (int p = 0; p < l->plan->item_params; p++) {
        pending->parameters[p] = &l->args[p].value;
        Mapping *mapping = nameable_mapping(l, p);
        if (!mapping || mapping->is_pointed_at) continue;
        l->args[p].value.u = (uintptr_t)l->clauses.data[l->plan->items[p]].base;
        bool is_known = false;
        LIST_FOR (each, pending->swapped) is_known |= *each == mapping;
        if (!is_known) LIST_PUSH(pending->arena, pending->swapped, mapping);
    }
    swap_copies(pending);
    return true;
}

/* Prepares the twin to run as the core's reference, on a copy of the data. */
static bool lend_to_twin(Pending *pending, Error *err)
{
    Launcher *l = &pending->launcher;
    Check *check = &pending->check;
    if (!check_begin(check, pending->arena, &l->plan->checker, &l->call, err)) return false;
    void **homes = NEW_ARRAY(pending->arena, void *, check->snapshot.buffers.count + 1);
    for (int p = 0; p < l->plan->item_params; p++) {
        const Mapping *mapping = nameable_mapping(l, p);
        int buffer_index = mapping ? snapshot_find(&check->snapshot, mapping->address) : -1;
        if (buffer_index >= 0) homes[buffer_index] = mapping_host(mapping);
    }
    void **lent = check_open_sandbox(check, homes, err);
    for (int p = 0; lent && p < l->plan->item_params; p++) pending->parameters[p] = lent[p];
    return lent;
}

void **twin_start(Launcher *l)
{
    int count = l->plan->item_params;
    Pending *pending = pending_new(count);
    Arena *arena = pending->arena;
    Launcher *kept = &pending->launcher;
    *kept = *l;
    kept->call.args = kept->args = arena_copy(arena, l->args, (size_t)count * sizeof(IrArg));
    kept->copies = arena_copy(arena, (void *)l->copies, (size_t)count * sizeof(Buffer *));
    pending->start = clock_seconds();
    pending->environment = mapping_environment();
    Error err;
    if (l->plan->runner == RUN_TWIN) {
        if (!hand_to_twin(pending, &err)) session_fail(&err);
        float_mode_enter(session_float_mode());
        if (session_runtime.options.check) mistakes_unwatched_launch();
        return pending->parameters;
    }

    kept->call.core_ranges = core_ranges_of(arena, kept);
    if (!launcher_should_check(kept)) return troika_next(pending->parameters);
    if (!lend_to_twin(pending, &err)) session_fail(&err);
    return pending->parameters;
}

bool twin_finish(Pending *pending, Error *err)
{
    Launcher *l = &pending->launcher;
    if (l->plan->runner == RUN_TWIN) {
        float_mode_enter(0);
        swap_copies(pending);
        Tally work = {1, .seconds = clock_seconds() - pending->start};
        if (l->clauses.site) events_record(l->clauses.site, EVENT_LAUNCH, pending->start, work);
        return true;
    }
    if (!pending->check.checker) return launcher_run_unchecked(&l->call, err);
    check_close_sandbox(&pending->check);
    if (!check_finish_core(&pending->check, err)) return false;
    mistakes_after_launch(&pending->check, &l->plan->producer);
    return true;
}
