/* Runs a launch on a multi-device: either as slices on all members at once, or whole on one
 * member. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/across/delay.h"
#include "runtime/multi/replicas.h"
#include "runtime/multi/shares.h"

#include <string.h>

/* What one member does for a launch. */
typedef struct Job {
    KernelAnalysis *analysis;
    KernelForm form;
    int member;
    IrArg *args; /* with the multi-device's addresses */
    BufferFootprint *touched;
    int touched_count;
    Call call;
    Cost cost;
    int64_t compiles;
    double start;
    bool ok;
    Error err;
} Job;

static Job *job_new(Arena *arena, KernelAnalysis *analysis, KernelForm form, int member,
                    const IrArg *args, bool uses_footprints)
{
    int count = analysis_param_count(analysis, form);
    Job *job = NEW(arena, Job);
    job->analysis = analysis, job->form = form, job->member = member;
    job->args = arena_copy(arena, args, (size_t)count * sizeof *args);
    job->touched = NEW_ARRAY(arena, BufferFootprint, count);
    Footprint footprints[count + 1];
    if (uses_footprints) analysis_footprints(analysis, form, args, footprints);
    job->touched_count = analysis_buffer_footprints(
        analysis->kernel, args, count, uses_footprints ? footprints : NULL, job->touched);
    return job;
}

static bool prepare(MultiDevice *multi, Arena *arena, Job *job, Error *err)
{
    int count = analysis_param_count(job->analysis, job->form);
    IrArg *member_args = arena_copy(arena, job->args, (size_t)count * sizeof *member_args);
    Queue *q = multi->members[job->member];
    job->call =
        (Call){analysis_kernel(job->analysis, job->form, q), q, member_args, .cost = &job->cost};
    for (int i = 0; i < job->touched_count; i++)
        if (!replicas_provide(multi, job->member, &job->touched[i], job->args, member_args, count,
                              err))
            return false;
    return true;
}

static void launch_jobs(void *context, int64_t first, int64_t end)
{
    for (Job **each = (Job **)context + first; each < (Job **)context + end; each++) {
        Job *job = *each;
        const Device *device = job->call.home->device;
        int64_t compiles = device->compiles;
        job->start = clock_seconds();
        job->ok = kernel_launch(&job->call, &job->err);
        job->compiles = device->compiles - compiles;
    }
}

/* A launch counts once for each kind of device that had a part in it. */
static void record(MultiDevice *multi, Job **jobs, int index)
{
    const Job *job = jobs[index];
    const Kernel *k = job->analysis->kernel;
    Device *device = multi->members[job->member]->device;
    k->queue->device->compiles += job->compiles;
    if (!k->site) return;
    bool is_counted = job->form == FORM_FINISH;
    for (int i = 0; i < index && job->form == FORM_SLICE; i++)
        is_counted |= jobs[i]->call.home->device->ops == device->ops;
    Site *site = events_site(k->site->log, k->site->place, k->site->name, device);
    events_record_compiles(site, job->start, job->compiles);
    events_record(site, EVENT_LAUNCH,
                  job->compiles ? clock_seconds() - job->cost.seconds : job->start,
                  (Tally){!is_counted, .cycles = job->cost.cycles, .seconds = job->cost.seconds,
                          .track = job->member + 1});
}

/* Runs the jobs at the same time. Each must be on a different member. */
static bool run_jobs(MultiDevice *multi, Arena *arena, Job **jobs, int count, Cost *cost,
                     Error *err)
{
    for (int i = 0; i < count; i++)
        if (!jobs[i]->call.kernel && !prepare(multi, arena, jobs[i], err)) return false;
    pool_run(multi->pool, count, launch_jobs, (void *)jobs);
    Cost longest = {0};
    for (int i = 0; i < count; i++) {
        if (!jobs[i]->ok) return *err = jobs[i]->err, false;
        for (int r = 0; r < jobs[i]->touched_count; r++)
            replicas_note_writes(multi, jobs[i]->member, &jobs[i]->touched[r]);
        record(multi, jobs, i);
        longest.cycles += jobs[i]->cost.cycles;
        if (jobs[i]->cost.seconds > longest.seconds) longest.seconds = jobs[i]->cost.seconds;
    }
    if (cost) *cost = (Cost){cost->seconds + longest.seconds, cost->cycles + longest.cycles};
    return true;
}

static bool explain(const KernelAnalysis *analysis, const MultiDevice *multi, Error *err)
{
    if (!queue_options(analysis->kernel->queue)->explain_path) return true;
    const Sharing *sharing = analysis->sharing;
    Text out = {.arena = analysis->arena};
    text_printf(&out, "==== %s:%d: ", analysis->kernel->place.file, analysis->kernel->place.line);
    if (sharing->why_alone)
        text_printf(&out, "runs on %s alone: %s", multi->members[sharing->alone]->device->ops->name,
                    sharing->why_alone);
    for (int m = 0; !sharing->why_alone && m < multi->count; m++)
        text_printf(&out, "%s %.0f%% on %s", m ? "," : "is shared:", 100 * sharing->shares[m],
                    multi->members[m]->device->ops->name);
    text_printf(&out, "\n\n");
    return file_append(queue_options(analysis->kernel->queue)->explain_path, text_string(&out),
                       err);
}

/* ---- On one member ---- */

/* The first member that works in the host's memory, or the count of members if there is none. */
static int host_member(const MultiDevice *multi)
{
    int member = 0;
    while (member < multi->count && !queue_can_use_host_memory(multi->members[member])) member++;
    return member;
}

/* Pointers that are stored in buffers hold the multi-device's own addresses. Only a CPU can follow
 * them, once all data has been gathered in the host memory at those addresses. */
static bool run_in_host_memory(MultiDevice *multi, Arena *arena, KernelAnalysis *analysis,
                               const IrArg *args, Cost *cost, Error *err)
{
    int member = host_member(multi);
    if (member == multi->count)
        return error_at(err, analysis->kernel->place,
                        "this kernel follows pointers that lie in memory, which devices that share "
                        "work cannot; "
                        "add +cpu to TROIKA_DEVICE, or name one device");
    Job *job = NEW(arena, Job);
    job->analysis = analysis, job->member = member;
    job->call = (Call){analysis_kernel(analysis, FORM_WHOLE, multi->members[member]),
                       multi->members[member], args, .cost = &job->cost};
    return replicas_gather_on_host(multi, err) && run_jobs(multi, arena, &job, 1, cost, err);
}

/* Runs the whole call on one member. Unless the call is timed, the member may delay it and fuse it
 * with others. */
static bool run_alone(MultiDevice *multi, Arena *arena, KernelAnalysis *analysis, const IrArg *args,
                      Cost *cost, Error *err)
{
    Job *job = job_new(arena, analysis, FORM_WHOLE, analysis->sharing->alone, args, false);
    if (cost || analysis->kernel->site) return run_jobs(multi, arena, &job, 1, cost, err);
    bool is_delayed;
    if (!prepare(multi, arena, job, err)) return false;
    job->call.cost = NULL;
    for (int r = 0; r < job->touched_count; r++)
        replicas_note_writes(multi, job->member, &job->touched[r]);
    if (!delay_launch(&job->call, &is_delayed, err) ||
        (!is_delayed && !kernel_launch(&job->call, err)))
        return false;
    return is_delayed || kernel_may_finish_later(&job->call) || queue_finish(job->call.home, err);
}

/* ---- On all members ---- */

static bool writes_overlap(Job *const *jobs, int count)
{
    for (int i = 0; i < count; i++)
        for (int k = 0; k < i; k++)
            for (int r = 0; r < jobs[i]->touched_count; r++)
                if (!range_is_none(
                        range_meet(jobs[i]->touched[r].writes, jobs[k]->touched[r].writes)))
                    return true;
    return false;
}

static int make_slice_jobs(MultiDevice *multi, Arena *arena, KernelAnalysis *analysis, IrArg *args,
                           int64_t trips, Job **jobs)
{
    IrArg *slice_args = args + analysis->kernel->param_count;
    int count = 0;
    for (int m = 0; m < multi->count; m++) {
        slice_args[SLICE_FIRST].value.i = sharing_start(analysis->sharing, multi, m, trips);
        slice_args[SLICE_END].value.i = sharing_start(analysis->sharing, multi, m + 1, trips);
        slice_args[SLICE_NUMBER].value.i = count;
        if (slice_args[SLICE_FIRST].value.i < slice_args[SLICE_END].value.i)
            jobs[count++] = job_new(arena, analysis, FORM_SLICE, m, args, true);
    }
    slice_args[SLICE_NUMBER].value.i = count;
    return count;
}

static bool run_slices(MultiDevice *multi, Arena *arena, KernelAnalysis *analysis, IrArg *args,
                       Cost *cost, Error *err)
{
    Sharing *sharing = analysis->sharing;
    double start = clock_seconds(), seconds[MOST_MEMBERS] = {0};
    int64_t trips = slice_trips(analysis->slicing, args);
    Job *jobs[MOST_MEMBERS];
    int count = make_slice_jobs(multi, arena, analysis, args, trips, jobs),
        changes = sharing->changes;
    if (writes_overlap(jobs, count))
        sharing->why_alone = "slices of its outer loop would write the same stretch of an array";
    if (!sharing->launches && (!changes || sharing->why_alone) && !explain(analysis, multi, err))
        return false;
    if (sharing->why_alone || count < 2) return run_alone(multi, arena, analysis, args, cost, err);

    if (!run_jobs(multi, arena, jobs, count, cost, err)) return false;
    Job *finish = analysis->slicing->finish
                      ? job_new(arena, analysis, FORM_FINISH, multi->lead, args, true)
                      : NULL;
    if (finish && !run_jobs(multi, arena, &finish, 1, cost, err)) return false;
    bool is_steady = true;
    for (int i = 0; i < count; i++) {
        seconds[jobs[i]->member] = jobs[i]->cost.seconds;
        is_steady &= !jobs[i]->call.kernel->variant_is_new;
    }
    sharing_learn(sharing, multi, trips, seconds, is_steady ? clock_seconds() - start : 0);
    return (!sharing->why_alone && sharing->changes == changes) || explain(analysis, multi, err);
}

static bool request(const MultiDevice *multi, KernelAnalysis *analysis, KernelForm form, int member,
                    const IrArg *args, Error *err)
{
    Queue *q = multi->members[member];
    return kernel_request_code(&(Call){analysis_kernel(analysis, form, q), q, args}, err);
}

static bool request_slices(MultiDevice *multi, Arena *arena, KernelAnalysis *analysis, IrArg *args,
                           Cost *unused, Error *err)
{
    Job *jobs[MOST_MEMBERS];
    int count =
        make_slice_jobs(multi, arena, analysis, args, slice_trips(analysis->slicing, args), jobs);
    if (count < 2 || writes_overlap(jobs, count))
        return request(multi, analysis, FORM_WHOLE, analysis->sharing->alone, args, err);
    for (int i = 0; i < count; i++)
        if (!request(multi, analysis, FORM_SLICE, jobs[i]->member, jobs[i]->args, err))
            return false;
    return !analysis->slicing->finish ||
           request(multi, analysis, FORM_FINISH, multi->lead, args, err);
}

typedef bool SliceAction(MultiDevice *multi, Arena *arena, KernelAnalysis *analysis, IrArg *args,
                         Cost *cost, Error *err);

/* Calls the action with the arguments of a slice, which include a buffer for the members' partial
 * results. */
static bool with_slice_arguments(SliceAction *action, MultiDevice *multi, Arena *arena,
                                 KernelAnalysis *analysis, const IrArg *original, Cost *cost,
                                 Error *err)
{
    const Kernel *k = analysis->kernel;
    IrArg *args = NEW_ARRAY(arena, IrArg, k->param_count + SLICE_PARAMS);
    memcpy(args, original, (size_t)k->param_count * sizeof *args);
    size_t partial_bytes = (size_t)analysis->slicing->partial_bytes * (size_t)multi->count;
    Buffer *partials = partial_bytes ? buffer_new(k->queue, partial_bytes, 0, err) : NULL;
    if (partial_bytes && !partials) return false;
    if (partials)
        args[k->param_count + SLICE_PARTIALS] = buffer_argument(partials, partials->span.start);
    bool ok = action(multi, arena, analysis, args, cost, err);
    buffer_free(k->queue, partials);
    return ok;
}

/* A kernel that allocates counts as leaving its buffers, since the addresses that it hands on must
 * be the multi-device's own. */
static bool stays_within_buffers(const Call *call)
{
    const Kernel *k = call->kernel;
    if (k->summary.allocates) return false;
    for (int p = 0; p < k->param_count; p++)
        if (k->params[p].scalar == IR_PTR && call->args[p].value.u && !call->args[p].buffer_bytes &&
            (k->summary.params[p].reads || k->summary.params[p].writes))
            return false;
    return !k->summary.elsewhere.reads && !k->summary.elsewhere.writes;
}

/* The call's analysis, with its `sharing` set up. Returns NULL on failure. */
static KernelAnalysis *analysis_with_sharing(const Call *call, Error *err)
{
    const MultiDevice *multi = call->kernel->queue->multi;
    KernelAnalysis *analysis = analysis_for(call->kernel, call->args);
    if (analysis->sharing) return analysis;
    analysis->sharing = sharing_new(analysis->arena, multi);
    if (!analysis_slicing(analysis)) analysis->sharing->why_alone = analysis->why_unsliced;
    return analysis->slicing || explain(analysis, multi, err) ? analysis : NULL;
}

Sharing *multi_sharing(const Call *call, Error *err)
{
    const KernelAnalysis *analysis = analysis_with_sharing(call, err);
    return analysis ? analysis->sharing : NULL;
}

bool multi_run(const Call *call, Cost *cost, Error *err)
{
    MultiDevice *multi = call->kernel->queue->multi;
    KernelAnalysis *analysis = analysis_with_sharing(call, err);
    if (!analysis) return false;
    Arena *arena = arena_new();
    bool ok = !stays_within_buffers(call)
                  ? run_in_host_memory(multi, arena, analysis, call->args, cost, err)
              : analysis->sharing->why_alone
                  ? run_alone(multi, arena, analysis, call->args, cost, err)
                  : with_slice_arguments(run_slices, multi, arena, analysis, call->args, cost, err);
    arena_free(arena);
    return ok;
}

bool multi_request_code(const Call *call, Error *err)
{
    MultiDevice *multi = call->kernel->queue->multi;
    KernelAnalysis *analysis = analysis_with_sharing(call, err);
    if (!analysis) return false;
    bool needs_host_memory = !stays_within_buffers(call);
    int member = needs_host_memory ? host_member(multi) : analysis->sharing->alone;
    if (needs_host_memory || analysis->sharing->why_alone)
        return member == multi->count ||
               request(multi, analysis, FORM_WHOLE, member, call->args, err);
    Arena *arena = arena_new();
    bool ok = with_slice_arguments(request_slices, multi, arena, analysis, call->args, NULL, err);
    arena_free(arena);
    return ok;
}

/* ---- Several launches at once ---- */

/* Launches that are not sliced are dealt out in turn among the members of the same kind as the
 * lead. A slower member would keep the others waiting. */
bool multi_run_together(const Call *calls, int count, Error *err)
{
    MultiDevice *multi = calls->kernel->queue->multi;
    int peers[MOST_MEMBERS], peer_count = 0, taken = 0;
    for (int m = 0; m < multi->count; m++)
        if (multi->members[m]->device->ops == multi->members[multi->lead]->device->ops)
            peers[peer_count++] = m;
    Arena *arena = arena_new();
    Job *jobs[MOST_MEMBERS];
    bool ok = true;
    for (const Call *call = calls; ok && call < calls + count; call++) {
        KernelAnalysis *analysis = analysis_with_sharing(call, err);
        call->kernel->has_run = true;
        if (analysis && analysis->sharing->why_alone && !analysis->sharing->launches && count > 1 &&
            peer_count > 1)
            jobs[taken] = job_new(arena, analysis, FORM_WHOLE, peers[taken], call->args, false),
            taken++;
        else
            ok = analysis && multi_run(call, NULL, err);
        if (!ok || !taken || (taken < peer_count && call + 1 < calls + count)) continue;
        ok = run_jobs(multi, arena, jobs, taken, NULL, err);
        taken = 0;
    }
    arena_free(arena);
    return ok;
}
