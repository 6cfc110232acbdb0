/* Makes up addresses that overlap as the arguments do, and runs the optimiser on them. */
#include "optimised.h"

#include "base/text.h"
#include "ir/text.h"
#include "ir/tree.h"
#include "opt/opt.h"
#include "opt/schedule/schedule.h"

enum { BUFFER_SPACING = 1 << 24 };

static IrArg stand_in(const KernelArg *args, int index)
{
    const KernelArg *arg = &args[index];
    if (arg->kind == ARG_INTEGER || arg->kind == ARG_REAL) return (IrArg){{.i = arg->integer}};
    uint64_t buffer =
        BUFFER_SPACING * (uint64_t)(1 + (arg->kind == ARG_ALIAS ? arg->alias_of : index));
    return (IrArg){{.u = buffer}, buffer, BUFFER_SPACING};
}

static Optimised optimise(const IrLimits *limits, const IrModule *module, const KernelArg *args,
                          const char *schedule, Knobs knobs)
{
    int count = module->funcs.at[0]->params.count;
    IrArg *stand_ins = NEW_ARRAY(arena, IrArg, count);
    for (int i = 0; i < count; i++) stand_ins[i] = stand_in(args, i);
    Guard guard = guard_for(arena, module, limits, stand_ins, NULL);
    OptResult result;
    if (!opt_run(arena, &(OptRequest){module, limits, &guard, stand_ins, schedule, knobs}, &result,
                 &err))
        return (Optimised){0};
    IrNodes launches = {0};
    if (result.driver) ir_collect(arena, result.driver->body, IR_LAUNCH, &launches);
    Text remarks = {arena};
    LIST_FOR (remark, result.remarks) text_line(&remarks, "%s", remark->text);
    return (Optimised){ir_print(arena, result.module, false), result.schedule,
                       text_string(&remarks), launches.count};
}

Optimised optimised_for(const IrLimits *limits, const IrModule *module, const KernelArg *args,
                        const char *schedule)
{
    return optimise(limits, module, args, schedule, (Knobs){0});
}

Optimised optimised_with_knobs(const IrLimits *limits, const IrModule *module,
                               const KernelArg *args, Knobs knobs)
{
    return optimise(limits, module, args, NULL, knobs);
}

Optimised optimised(const char *device_name, const char *kernel, KernelArg *args, const char *steps)
{
    Device *device = kernel_device(device_name);
    assert_ok(device);
    const IrModule *module = kernel_parse(kernel);
    const char *schedule =
        steps ? arena_printf(arena, SCHEDULE_HEADER "\nnest 1\n%s\n", steps) : NULL;
    Optimised result = optimised_for(&device->limits, module, args, schedule);
    if (!result.code) return result;
    Variants *variants = variants_new(&unit_runtime, module, device,
                                      (VariantOptions){.rewrite = true, .schedule = schedule});
    bool agrees = kernel_launch_agrees(device, variants, module, args, 0);
    variants_free(variants);
    assert_ok(agrees);
    return result;
}

const char *kernel_with(const char *body)
{
    return arena_printf(arena, "kernel k(n: i32, a: ptr<f32>, b: ptr<f32>, c: ptr<f32>) {\n%s\n}",
                        body);
}
