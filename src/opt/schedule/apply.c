/* Applies a step: looks up the loops and accesses that it names, and calls the rewrite. */
#include "opt/rewrite/rewrite.h"
#include "opt/schedule/names.h"
#include "opt/schedule/schedule.h"
#include "opt/schedule/step.h"

enum { MAX_GAP = 64 };

/* A step with its loops looked up. */
typedef struct Application {
    Opt *o;
    IrNode *nest;
    const Step *step;
    IrNode *loop; /* NULL if the verb has none */
    IrNodes loops;
} Application;

/* The access that the step names, within its loop or else within the nest. NULL on failure. */
static IrNode *find_access(const Application *a)
{
    const char *name = a->step->access;
    IrNode *access = schedule_find_access(a->o, a->loop ? a->loop : a->nest, name);
    if (access) return access;
    if (a->loop)
        error_set(a->o->err, "loop '%s' has no access to '%s'", a->loop->var->name, name);
    else
        error_set(a->o->err, "the nest has no access to '%s'", name);
    return NULL;
}

static bool split(const Application *a)
{
    return rewrite_split(a->o, a->nest, a->loop, a->step->sizes.at, a->step->sizes.count);
}

static bool reorder(const Application *a)
{
    return rewrite_reorder(a->o, a->nest, a->loops);
}

/* The copies that earlier steps have made of a loop are bound with it. */
static bool bind(const Application *a)
{
    IrNodes all = {0};
    ir_collect(a->o->arena, a->nest, IR_FOR, &all);
    LIST_FOR (name, a->step->loops)
        LIST_FOR (loop, all)
            if (schedule_is_loop_or_copy((*loop)->var->name, *name) &&
                !rewrite_bind(a->o, a->nest, *loop, a->step->role))
                return false;
    return true;
}

static bool stage(const Application *a)
{
    const Step *step = a->step;
    if (step->gap > MAX_GAP) return error_set(a->o->err, "a gap is at most %d elements", MAX_GAP);
    Stage stage = {.access = find_access(a),
                   .around = a->loop,
                   .layout = a->loops,
                   .gap = (int)step->gap,
                   .local = step->sharing != STEP_PRIVATE,
                   .prefetch = step->sharing == STEP_PREFETCHED};
    if (step->gap_after) stage.gap_after = schedule_find_loop(a->nest, step->gap_after);
    return stage.access && rewrite_stage(a->o, a->nest, &stage);
}

static bool privatise_sums(const Application *a)
{
    return rewrite_privatise(a->o, a->nest, a->loop, a->loops);
}

static bool privatise_counters(const Application *a)
{
    const IrNode *access = find_access(a);
    if (!access) return false;
    IrVar *origin = effect_origin(ir_kid(access, 0));
    if (!origin)
        return rewrite_refuse(a->o, a->loop, "privatise in", "the pointer may reach any array");
    return rewrite_privatise_atomics(a->o, a->nest, a->loop, origin);
}

static bool pad(const Application *a)
{
    return rewrite_pad(a->o, a->nest, a->loop, a->step->padding);
}

static bool stream(const Application *a)
{
    IrNode *access = find_access(a);
    if (!access) return false;
    if (access->op != IR_STORE)
        return error_at(a->o->err, access->place, "only a store can stream");
    access->streams = true;
    return true;
}

static bool (*const actions[STEP_VERB_COUNT])(const Application *a) = {
    [STEP_SPLIT] = split,
    [STEP_REORDER] = reorder,
    [STEP_BIND] = bind,
    [STEP_STAGE] = stage,
    [STEP_PRIVATISE_SUMS] = privatise_sums,
    [STEP_PRIVATISE_COUNTERS] = privatise_counters,
    [STEP_PAD] = pad,
    [STEP_STREAM] = stream,
};

/* Several rewrites declare arrays. One inside a vector loop would be shared by all lanes, although
 * each iteration needs its own. */
static bool check_no_array_in_vector_loop(Opt *o, IrNode *nest)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, nest, IR_VECTORISED, &loops);
    LIST_FOR (loop, loops)
        if (ir_find(*loop, IR_ARRAY))
            return rewrite_refuse(o, *loop, "make a copy inside",
                                  "it is a vector loop; make the copy around it");
    return true;
}

/* The step's lists may be on the caller's stack. Its names last as long as the arena. */
static void record(Opt *o, const Step *step)
{
    Step *copy = arena_copy(o->arena, step, sizeof *step);
    copy->loops = (Strings){0};
    copy->sizes = (StepSizes){0};
    LIST_FOR (loop, step->loops) LIST_PUSH(o->arena, copy->loops, *loop);
    LIST_FOR (size, step->sizes) LIST_PUSH(o->arena, copy->sizes, *size);
    NestSchedule *current = schedule_current_nest(o);
    LIST_PUSH(o->arena, current->steps, copy);
}

bool schedule_apply(Opt *o, IrNode *nest, const Step *step)
{
    if (!step_check(o->arena, step, schedule_loop_names(o, nest), o->err)) return false;
    Application a = {o, nest, step, step->loop ? schedule_find_loop(nest, step->loop) : NULL};
    LIST_FOR (name, step->loops) LIST_PUSH(o->arena, a.loops, schedule_find_loop(nest, *name));
    if (!actions[step->verb](&a) || !check_no_array_in_vector_loop(o, nest)) return false;
    schedule_name_copies(o, nest);
    record(o, step);
    return true;
}
