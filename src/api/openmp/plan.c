/* Picks the device and the form of a region, links it, and pairs its items with its parameters. */
#include "api/openmp/plan.h"

#include "api/linker.h"
#include "opt/edit.h"
#include "runtime/across/kernel_analysis.h"
#include "runtime/launch/core_region.h"

/* A region that asks for hardware gets it, unless TROIKA_DEVICE says otherwise. */
static Queue *choose_queue(const TroikaRegion *region, Queue *home, Error *err)
{
    if (!(region->flags & (TROIKA_CORE | TROIKA_SYNTHESIZE)) ||
        session_runtime.options.device_is_named)
        return home;
    Queue *fpga = runtime_queue_of(&session_runtime, dev_kind_for(ROLE_HARDWARE), err);
    if (!fpga)
        error_note(err,
                   "the region at %s:%d asks for the FPGA; TROIKA_DEVICE=cpu runs it as software",
                   region->construct.file, region->construct.line);
    return fpga;
}

static bool link_kernel(Plan *plan, const TroikaRegion *region, Error *err)
{
    Arena *arena = plan->arena;
    const TroikaModule *module = region->construct.module;
    IrModule *linked = modules_link(arena, module, region->kernel, &plan->globals, err);
    if (linked && region->exact_kernel && summarise_kernel(arena, linked).observes_geometry)
        linked = modules_link(arena, module, region->exact_kernel, &plan->globals, err);
    if (!linked) return false;
    int param_count = linked->funcs.at[0]->params.count - plan->globals.count;
    if (param_count != plan->item_params)
        return error_at(err, plan->kernel.place,
                        "the region passes %d values to a kernel that takes %d", plan->item_params,
                        param_count);
    plan->kernel.name = region->function;
    kernel_open(&plan->kernel, arena, linked,
                (VariantOptions){.rewrite = session_runtime.options.rewrite});
    return true;
}

static void describe_params(Plan *plan, const TroikaItem *items)
{
    Arena *arena = plan->arena;
    Kernel *k = &plan->kernel;
    k->param_count = plan->item_params + plan->globals.count;
    Parameter *params = NEW_ARRAY(arena, Parameter, k->param_count + 1);
    for (int p = 0; p < plan->item_params; p++) {
        const TroikaItem *item = &items[plan->items[p]];
        params[p] = (Parameter){item->name, item->layout, IR_PTR};
        if (item->kind == TROIKA_VALUE)
            params[p].scalar = k->module ? k->module->funcs.at[0]->params.at[p]->type.scalar
                                         : layout_parse(arena, item->layout)->scalar;
    }
    for (int g = 0; g < plan->globals.count; g++)
        params[plan->item_params + g] =
            (Parameter){plan->globals.at[g]->name, plan->globals.at[g]->layout, IR_PTR};
    k->params = params;
}

static void open_core(Plan *plan, const TroikaRegion *region)
{
    Arena *arena = plan->arena;
    Globals globals;
    Error ignored;
    IrModule *twin = region->kernel ? modules_link(arena, region->construct.module, region->kernel,
                                                   &globals, &ignored)
                                    : NULL;
    CoreRegion core = core_region_of(arena, region, twin);
    core.files = modules_hardware();
    kernel_open_core(&plan->kernel, arena, core, plan->is_checked);
}

/* Records how the kernel may access each item. An item that is not a parameter may be reached
 * through any parameter or through a global, so it counts as read and written. */
static void note_access(Plan *plan, const TroikaConstruct *construct)
{
    const Access all = {true, true};
    for (int i = 0; i < construct->item_count; i++) plan->access[i] = all;
    if (plan->runner != RUN_KERNEL) return;
    const Access *params = plan->kernel.summary.params;
    for (int g = 0; g < plan->globals.count; g++)
        if (plan->globals.at[g]->flags & TROIKA_GLOBAL_LINK) return;
    for (int p = 0; p < plan->item_params; p++) plan->access[plan->items[p]] = params[p];
}

static bool has_loop(const IrModule *module)
{
    LIST_FOR (func, module->funcs)
        if (edit_has_loop((*func)->body)) return true;
    return false;
}

static bool choose_runner(Plan *plan, const TroikaRegion *region, Error *err)
{
    const Queue *queue = plan->kernel.queue;
    if (region->flags & TROIKA_CORE && queue->device->ops->cores) {
        plan->runner = RUN_CORE;
        return true;
    }
    if (!(region->flags & TROIKA_CORE)) return link_kernel(plan, region, err);

    /* A twin that calls host code in another file shows only when linking fails, so that failure is
     * not an error yet. */
    Error unlinked;
    if (region->kernel && link_kernel(plan, region, &unlinked)) return true;
    plan->globals.count = 0;
    plan->runner = RUN_TWIN;
    if (queue_can_use_host_memory(queue)) return true;
    error_at(err, plan->kernel.place,
             "the twin of '%s' is host code, so %s cannot run it; set "
             "TROIKA_DEVICE to cpu or fpga",
             region->hardware, queue->device->ops->name);
    const char *why = region->kernel ? unlinked.message : region->refusal;
    return why && error_note(err, "%s", why);
}

/* The plan's arena is kept if the check still holds results of the region, in mapped memory that
 * outlives the region's library. */
static void forget_plan(void *context)
{
    Plan *plan = context;
    trials_close(&plan->checker.trials);
    analyses_free(plan->unmapped.analyses);
    kernel_close(&plan->kernel);
    if (!plan->producer.waiting) arena_free(plan->arena);
}

Plan *plan_new(TroikaRegion *region, Queue *home, Error *err)
{
    Arena *arena = arena_new();
    const TroikaConstruct *construct = &region->construct;
    Plan *plan = NEW(arena, Plan);
    plan->arena = arena;
    plan->items = NEW_ARRAY(arena, int, construct->item_count + 1);
    plan->access = NEW_ARRAY(arena, Access, construct->item_count + 1);
    for (int i = 0; i < construct->item_count; i++)
        if (construct->items[i].flags & TROIKA_PARAMETER) plan->items[plan->item_params++] = i;

    Kernel *k = &plan->kernel;
    k->place = construct_place(construct);
    k->place.file = linker_lasting_text(construct->file);
    k->queue = choose_queue(region, home, err);
    if (!k->queue || !choose_runner(plan, region, err)) return NULL;
    k->site =
        queue_site(k->queue, k->place, region->hardware ? region->hardware : region->function);
    describe_params(plan, construct->items);
    note_access(plan, construct);
    plan->is_loop_free = plan->runner == RUN_KERNEL && !has_loop(k->module);
    plan->unmapped = (Kernel){.param_count = k->param_count, .module = k->module};

    plan->is_checked = session_runtime.options.check || region->flags & TROIKA_CHECK;
    plan->has_host_reference = !(region->flags & TROIKA_NO_REFERENCE) &&
                               !k->summary.observes_geometry &&
                               !modules_may_use_variants(construct->module, k->module);
    LIST_FOR (global, plan->globals)
        if ((*global)->flags & TROIKA_GLOBAL_STATIC) plan->has_host_reference = false;
    plan->checker = (Checker){.trials = {arena, k}, .compare = region->compare};
    if (plan->runner == RUN_CORE) {
        open_core(plan, region);
    } else if (region->flags & TROIKA_CORE && plan->is_checked) {
        check_note_unchecked(&plan->checker,
                             "on %s the twin runs in place of '%s', so it would be compared "
                             "with itself",
                             k->queue->device->ops->name, region->hardware);
        plan->is_checked = false;
    }
    modules_at_unload(construct->module, forget_plan, &region->state);
    return plan;
}
