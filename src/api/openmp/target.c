/* Runs a target region: maps, passes the arguments, launches and unmaps.
 *
 * The usual launch lives on the stack and ends within troika_target. When the host's copy of the
 * region has to run, the launch is kept in a Pending until troika_next. */
#include "api/openmp/clocks.h"
#include "api/openmp/device_numbers.h"
#include "api/openmp/launcher.h"
#include "runtime/across/delay.h"
#include "runtime/memory/device_heap.h"
#include "runtime/memory/provenance.h"

#include <setjmp.h>
#include <string.h>

extern void omp_set_max_active_levels(int levels) __attribute__((weak));

/* ---- Arguments ---- */

static IrArg device_pointer(const Queue *q, const void *pointer)
{
    return buffer_argument(buffer_at(q, (uintptr_t)pointer), (uintptr_t)pointer);
}

static bool members_are_together(const Clauses *c, int item, const Mapping *mapping, Error *err)
{
    const TroikaItem *items = c->construct->items;
    for (int i = 0; i < c->construct->item_count; i++) {
        if (!(items[i].flags & TROIKA_MEMBER) || c->data[i].base != c->data[item].base ||
            !c->data[i].size_bytes || clauses_mapping(c, i) == mapping)
            continue;
        return error_at(err, construct_place(c->construct),
                        "members of '%s' were mapped by different constructs, and lie apart on the "
                        "device; map them together, or map the whole of it",
                        items[item].name);
    }
    return true;
}

static bool pass_copy(Launcher *l, int param, Error *err)
{
    int i = l->plan->items[param];
    const TroikaItem *item = &l->clauses.construct->items[i];
    const TroikaData *data = &l->clauses.data[i];
    Queue *q = l->clauses.queue;
    Buffer *copy = l->copies[param] =
        buffer_new(q, data->size_bytes ? data->size_bytes : 1, 0, err);
    if (!copy) return false;
    DevPtr origin = copy->span.start - ((uintptr_t)data->begin - (uintptr_t)data->base);
    copy->label = (Label){item->name, item->layout, origin, .is_private = true};
    l->args[param] = buffer_argument(copy, origin);
    return queue_write(q, copy->span.start, data->begin, data->size_bytes, l->clauses.site, err);
}

/* Sets one argument. *is_certain says that a mapping has identified the pointer's buffer. Without a
 * mapping, the buffer can only be guessed from the address. */
static bool pass_item(Launcher *l, int param, bool *is_certain, Error *err)
{
    const Clauses *c = &l->clauses;
    int i = l->plan->items[param];
    const TroikaItem *item = &c->construct->items[i];
    const void *base = c->data[i].base;
    IrArg *arg = &l->args[param];
    l->copies[param] = NULL;
    if (item->kind == TROIKA_COPY) return pass_copy(l, param, err);
    if (item->kind == TROIKA_VALUE) {
        *arg = (IrArg){ir_value_from_bytes(l->plan->kernel.params[param].scalar, base)};
        return true;
    }

    const Mapping *mapping = item->kind == TROIKA_MAP ? clauses_mapping(c, i) : NULL;
    *arg = mapping ? buffer_argument(mapping->buffer, mapping_translate(mapping, base))
                   : device_pointer(c->queue, base);
    *is_certain = mapping;
    l->copies_result_back |= mapping && mapping->references == 1 && item->flags & TROIKA_FROM &&
                             l->plan->runner == RUN_KERNEL &&
                             l->plan->kernel.summary.params[param].writes;
    bool is_valid_on_device = mapping || item->kind == TROIKA_DEVICE_POINTER ||
                              c->construct->module->flags & TROIKA_UNIFIED_MEMORY;
    l->has_foreign_pointer |= base && !arg->buffer_bytes && is_valid_on_device;
    return !(item->flags & TROIKA_MEMBER) || members_are_together(c, i, mapping, err);
}

static bool pass_global(Queue *q, const TroikaGlobal *global, IrArg *arg, Error *err)
{
    if (device_numbers_is_global(global)) return device_numbers_pass(q, arg, err);
    if (!global->address && heap_is_global(global->name))
        return device_heap_argument(q, global->name, HEAP_USUAL_OPENMP_BYTES, arg, err);
    const Mapping *mapping = mapping_find(global->address, global->size_bytes);
    if (mapping) mapping->buffer->label.home = mapping_host(mapping);
    *arg = mapping ? buffer_argument(mapping->buffer, mapping_translate(mapping, global->address))
                   : (IrArg){.value.u = (uintptr_t)global->address};
    return true;
}

/* This runs before the data is mapped, when pointers are not known to differ. That can only make
 * the footprints larger, which is safe. */
static void find_footprints(const Clauses *c, Footprint *by_item)
{
    Plan *plan = c->plan;
    IrArg args[plan->kernel.param_count];
    Footprint by_param[plan->kernel.param_count];
    for (int p = 0; p < plan->kernel.param_count; p++) {
        IrScalar scalar = plan->kernel.params[p].scalar;
        args[p] =
            (IrArg){scalar == IR_PTR ? (IrValue){.u = 1}
                                     : ir_value_from_bytes(scalar, c->data[plan->items[p]].base)};
    }
    analysis_footprints(analysis_for(&plan->unmapped, args), FORM_WHOLE, args, by_param);
    for (int p = 0; p < plan->item_params; p++) by_item[plan->items[p]] = by_param[p];
}

/* Sets the globals' arguments and the floating-point mode. This is repeated after each wait for
 * code, since other threads' regions may change both meanwhile. */
static inline bool pass_shared_state(Launcher *l, Error *err)
{
    const Plan *plan = l->plan;
    for (int g = 0; g < plan->globals.count; g++)
        if (!pass_global(l->clauses.queue, plan->globals.at[g], &l->args[plan->item_params + g],
                         err))
            return false;
    return queue_set_float_mode(plan->kernel.queue, session_float_mode(), err);
}

static bool begin(Launcher *l, Error *err)
{
    const Plan *plan = l->plan;
    if (openmp.paused_regions) clauses_await_turn(&l->clauses);
    if (session_runtime.options.check && !clauses_fit(&l->clauses, err)) return false;
    if (!clauses_enter(&l->clauses, err)) return false;
    bool is_certain[plan->kernel.param_count + 1];
    memset(is_certain, true, sizeof is_certain);
    for (int p = 0; p < plan->item_params; p++)
        if (!pass_item(l, p, &is_certain[p], err)) return false;
    if (!pass_shared_state(l, err)) return false;
    provenance_resolve(&l->plan->kernel, l->clauses.queue, l->args, is_certain);
    l->call =
        (Call){&l->plan->kernel, l->clauses.queue, l->args, .is_awaited = l->copies_result_back};
    return true;
}

/* Repeats the action for as long as it fails with ERROR_NEEDS_CODE, and waits for the compiler in
 * between. */
static bool with_code(Launcher *l, bool (*action)(const Call *, Error *), Error *err)
{
    l->call.may_retry = session_may_unlock();
    while (!action(&l->call, err)) {
        if (err->code != ERROR_NEEDS_CODE) return false;
        clauses_pause(&l->clauses);
        if (!pass_shared_state(l, err)) return false;
    }
    l->call.may_retry = false;
    return true;
}

/* Checked launches, cores, and kernels that run on another device than their data all work from a
 * snapshot of that data. Other threads must not change the data meanwhile, so these launches wait
 * for their code before they start. */
static bool get_code_first(Launcher *l, Error *err)
{
    return l->plan->runner == RUN_TWIN || !session_may_unlock() ||
           with_code(l, kernel_request_code, err);
}

static bool end(Launcher *l, Error *err)
{
    for (int p = 0; p < l->plan->item_params; p++)
        if (l->copies[p]) buffer_free(l->clauses.queue, l->copies[p]);
    return clauses_exit(&l->clauses, err);
}

/* ---- Kernels ---- */

bool launcher_run_unchecked(const Call *call, Error *err)
{
    if (call->kernel->queue == call->home) {
        bool is_delayed = false;
        if (clocks_all_wait() && !delay_launch(call, &is_delayed, err)) return false;
        return (is_delayed || kernel_launch(call, err)) &&
               clocks_finish_construct(call->home, is_delayed || kernel_may_finish_later(call),
                                       err);
    }
    Arena *arena = arena_new();
    Snapshot snapshot;
    bool ok = snapshot_take(arena, call, &snapshot, err) &&
              snapshot_call(&snapshot, &(Placement){0}, err);
    arena_free(arena);
    return ok;
}

bool launcher_should_check(Launcher *l)
{
    Checker *checker = &l->plan->checker;
    if (!l->plan->is_checked && session_runtime.options.check)
        mistakes_unwatched_launch(); /* a twin */
    if (!l->plan->is_checked) return false;
    bool shares_memory = l->clauses.construct->module->flags & TROIKA_UNIFIED_MEMORY &&
                         l->plan->kernel.summary.elsewhere.reads;
    bool cannot_be_checked = l->has_foreign_pointer || shares_memory;
    if (cannot_be_checked)
        check_note_unchecked(checker, "it works on memory that troika did not allocate");
    if (cannot_be_checked || checker->has_failed) mistakes_unwatched_launch();
    return !cannot_be_checked && !checker->has_failed;
}

typedef struct JumpToHost {
    jmp_buf to_target;
    void **volatile parameters;
} JumpToHost;

/* Runs in the check's forked child, and makes troika_target return there, so that the host's copy
 * of the region runs. The child has none of the host's OpenMP threads, so parallel regions are made
 * serial: a function that the region calls would otherwise wait for them. */
static void jump_to_host_copy(void *context, void **parameters)
{
    JumpToHost *way = context;
    if (omp_set_max_active_levels) omp_set_max_active_levels(0);
    way->parameters = parameters;
    longjmp(way->to_target, 1);
}

static bool check_kernel(Launcher *l, Check *check, Arena *arena, JumpToHost *way, Error *err)
{
    Plan *plan = l->plan;
    const Reference reference = {jump_to_host_copy, way};
    Fault fault;
    if (!check_begin(check, arena, &plan->checker, &l->call, err) ||
        !check_expect(check, plan->has_host_reference ? &reference : NULL, &fault, err) ||
        !mistakes_before_launch(check, &fault, err) || !check_finish(check, err))
        return false;
    mistakes_after_launch(check, &plan->producer);
    mistakes_in_scalars(check, &plan->producer, l->clauses.construct);
    return true;
}

/* In the check's child this returns a second time, with the reference's parameters. The child's
 * stack is then overwritten, so all that the check still needs there lives in the arena. */
static void **run_checked(Launcher *l)
{
    JumpToHost way;
    const volatile FloatMode float_mode = l->plan->kernel.queue->float_mode;
    if (setjmp(way.to_target)) {
        float_mode_enter(float_mode);
        return way.parameters;
    }
    Arena *arena = arena_new();
    Error err;
    if (!check_kernel(l, NEW(arena, Check), arena, &way, &err)) session_fail(&err);
    arena_free(arena);
    return NULL;
}

/* ---- The host's copy ---- */

Pending *pending_new(int item_count)
{
    Arena *arena = arena_new();
    Pending *pending =
        arena_alloc(arena, sizeof *pending + (size_t)(item_count + 1) * sizeof(void *));
    pending->arena = arena;
    return pending;
}

static void **run_on_host(const TroikaConstruct *construct, const TroikaData *data)
{
    Pending *pending = pending_new(construct->item_count);
    void **parameter = pending->parameters;
    for (int i = 0; i < construct->item_count; i++) {
        const TroikaItem *item = &construct->items[i];
        if (!(item->flags & TROIKA_PARAMETER)) continue;
        char **address = NEW(pending->arena, char *);
        *address = data[i].base;
        if (item->kind == TROIKA_COPY)
            *address = (char *)arena_copy(pending->arena, data[i].begin, data[i].size_bytes) -
                       ((char *)data[i].begin - *address);
        *parameter++ = item->kind == TROIKA_VALUE ? data[i].base : (void *)address;
    }
    return pending->parameters;
}

void **troika_next(void **parameters)
{
    if (sandbox_is_inside()) sandbox_leave();
    Pending *pending = (Pending *)((char *)parameters - offsetof(Pending, parameters));
    if (pending->launcher.plan) {
        Error err;
        mapping_select(pending->environment);
        if (!twin_finish(pending, &err) || !end(&pending->launcher, &err)) session_fail(&err);
        session_unlock();
    }
    arena_free(pending->arena);
    return NULL;
}

void **troika_target(TroikaRegion *region, int device, const TroikaData *data)
{
    device = entry_resolve(device);
    if (device == TROIKA_HOST) return run_on_host(&region->construct, data);
    troika_register(region->construct.module);
    troika_register(&openmp.numbers_module);
    Queue *home = entry_begin_on(device, true);
    Error err;
    if (!region->state) region->state = plan_new(region, home, &err);
    Plan *plan = region->state;
    if (!plan) session_fail(&err);

    IrArg args[plan->kernel.param_count + 1];
    Buffer *copies[plan->kernel.param_count + 1];
    Launcher l = {
        plan, {home, &region->construct, data, plan->kernel.site, true}, {0}, args, copies};
    if (plan->runner == RUN_KERNEL && !plan->is_checked && !session_runtime.options.check &&
        !plan->is_loop_free) {
        l.clauses.access = plan->access;
        l.clauses.plan = plan;
        if (options_allow_fusion(&session_runtime.options) && plan->kernel.is_self_contained &&
            !plan->globals.count)
            l.clauses.find_footprints = find_footprints;

        /* A pointer that is stored in memory can be traced to its buffer only if the queue owns
         * that buffer, which is not so for lent memory. */
        Access elsewhere = plan->kernel.summary.elsewhere;
        l.clauses.may_lend = plan->kernel.queue == home && queue_can_use_host_memory(home) &&
                             !(plan->kernel.promotion && (elsewhere.reads || elsewhere.writes));
    }
    bool runs_in_place =
        plan->runner == RUN_KERNEL && !plan->is_checked && plan->kernel.queue == home;
    if (!begin(&l, &err) || (!runs_in_place && !get_code_first(&l, &err))) session_fail(&err);
    if (plan->runner != RUN_KERNEL) return twin_start(&l);

    bool may_check = plan->is_checked || session_runtime.options.check;
    if (may_check && launcher_should_check(&l)) {
        void **parameters = run_checked(&l);
        if (parameters) return parameters;
    } else if (!(runs_in_place ? with_code(&l, launcher_run_unchecked, &err)
                               : launcher_run_unchecked(&l.call, &err))) {
        session_fail(&err);
    }
    if (!end(&l, &err)) session_fail(&err);
    session_unlock();
    return NULL;
}
