/* Builds the kernel of each trial when it is first needed, and runs it on a snapshot. */
#include "runtime/check/trials.h"

#include "opt/adapt/perturb.h"

static const Perturbation perturbations[TRIAL_COUNT] = {[TRIAL_NOISY_MATH] = PERTURB_NOISY_MATH,
                                                        [TRIAL_LOW_MATH] = PERTURB_LOW_MATH,
                                                        [TRIAL_MAGNITUDES] = PERTURB_MAGNITUDES};

static Kernel *make_trial_kernel(Trials *trials, Trial trial, Error *err)
{
    const Kernel *original = trials->original;
    Queue *queue = original->queue;
    if (trial != TRIAL_SECOND)
        queue = runtime_queue_of(
            queue->runtime, dev_kind_for(trial == TRIAL_REFERENCE ? ROLE_REFERENCE : ROLE_HOST),
            err);
    if (!queue) return NULL;

    IrModule *module = perturb_module(trials->arena, original->module, perturbations[trial]);
    Kernel *kernel = NEW(trials->arena, Kernel);
    *kernel = (Kernel){queue, original->place, NULL, original->params, original->param_count};
    VariantOptions options = {.rewrite = trial == TRIAL_SECOND && queue_options(queue)->rewrite,
                              .no_contraction = true,
                              .identity = original->name ? &original->identity : NULL};
    kernel_open(kernel, trials->arena, module, options);
    return kernel;
}

/* Runs a trial on the interpreter. A data race does not fail the check, since many are harmless.
 * But it gets a note: the interpreter runs threads in turn, as a CPU does, so both may agree on a
 * result that the program does not intend. */
static Image run_leniently(Trials *trials, Kernel *kernel, const Snapshot *s, Image input,
                           Error *err)
{
    Device *device = kernel->queue->device;
    const ReferenceOps *reference = device->ops->reference;
    Error race = {""};
    bool looks_for_races = !trials->has_raced && input == s->before;
    reference->set_lenient(device, true, looks_for_races ? &race : NULL);
    Image result = snapshot_run(s, kernel, input, &trials->placement, err);
    trials->refused_address = reference->take_refused(device);
    reference->set_lenient(device, false, NULL);
    if (!*race.message) return result;
    error_note(&race,
               "the check tries only one order of the threads; another may give other results");
    error_print_as_note(&race);
    trials->has_raced = true;
    return result;
}

Image trial_run(Trials *trials, Trial trial, const Snapshot *s, Image input, Error *err)
{
    if (!trials->made[trial]) trials->made[trial] = make_trial_kernel(trials, trial, err);
    Kernel *kernel = trials->made[trial];
    if (!kernel) return NULL;
    return kernel->queue->device->ops->reference ? run_leniently(trials, kernel, s, input, err)
                                                 : snapshot_run(s, kernel, input, NULL, err);
}

void trials_close(Trials *trials)
{
    for (Trial trial = 0; trial < TRIAL_COUNT; trial++)
        if (trials->made[trial]) kernel_close(trials->made[trial]);
}
