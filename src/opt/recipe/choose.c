/* Finds the kernel's loop nests, and tries the recipes on each. The table lists the most
 * specialised recipes first, and the first that succeeds is kept. */
#include "opt/recipe/access_patterns.h"
#include "opt/schedule/names.h"
#include "opt/schedule/schedule.h"

#include <string.h>

static const struct {
    IrExecution execution;
    Recipe *recipe;
    const char *summary; /* completes the remark "the nest is ..." */

    /* It only maps the loops to the device, so it is also used when the rewrites are turned off. */
    bool is_fallback;
} recipes[] = {
    {IR_THREADS, threads_contraction,
     "tiled for the caches and the vector registers, with packed operands"},
    {IR_THREADS, threads_columns, "run in strips of columns, so that memory is read by rows"},
    {IR_THREADS, threads_rows, "run on several rows at once, which are turned into vectors"},
    {IR_THREADS, threads_transpose,
     "cut into square tiles, as it reads and writes in different directions"},
    {IR_THREADS, threads_plain, "shared out among the threads"},
    {IR_THREADS, threads_direct, "shared out among the threads as it is written", true},
    {IR_LOCKSTEP, lockstep_double_tiles,
     "tiled for shared memory and the tensor cores, with prefetching"},
    {IR_LOCKSTEP, lockstep_contraction, "tiled for shared memory and registers, with prefetching"},
    {IR_LOCKSTEP, lockstep_shared_operands,
     "given an item for each row, which reads through shared memory"},
    {IR_LOCKSTEP, lockstep_transpose, "turned in tiles in shared memory"},
    {IR_LOCKSTEP, lockstep_short_rows, "given a few items for each row, which share its sum"},
    {IR_LOCKSTEP, lockstep_nested,
     "given a group for each iteration, whose items share the inner loops"},
    {IR_LOCKSTEP, lockstep_plain,
     "shared out so that neighbouring items take neighbouring elements"},
    {IR_LOCKSTEP, lockstep_direct, "given an item for each iteration, as it is written", true},
};

int64_t recipe_knob(const Nest *n, const char *name, int64_t usual, const int64_t *options,
                    int count)
{
    Knob knob = {n->number, name, usual};
    for (int i = 0; i < count; i++) {
        LIST_PUSH(n->o->arena, knob.options, options[i]);
        LIST_FOR (wanted, n->o->wanted_knobs)
            if (wanted->nest == n->number && wanted->value == options[i] &&
                strcmp(wanted->name, name) == 0)
                knob.value = options[i];
    }
    LIST_FOR (known, n->o->knobs)
        if (known->nest == n->number && strcmp(known->name, name) == 0) return knob.value;
    LIST_PUSH(n->o->arena, n->o->knobs, knob);
    return knob.value;
}

static Axis describe_axis(Opt *o, IrNode *loop, IrNodes accesses)
{
    Axis axis = recipe_axis(o, loop);
    LIST_FOR (access, accesses) {
        int64_t stride;
        if (!opt_typical_stride(o, ir_kid(*access, 0), loop->var, &stride)) continue;
        bool is_unit =
            stride && max64(stride, -stride) <= 4 * ir_size_bytes(ir_accessed_type(*access));
        *((*access)->op == IR_LOAD ? &axis.unit_loads : &axis.unit_stores) += is_unit;
    }
    return axis;
}

/* The band ends before a loop whose bounds vary within the nest or may fault, or whose reductions
 * are not those of the top loop. */
static Nest describe_nest(Opt *o, IrNode *root, int number)
{
    IrNode *top = ir_kid(root, 0);
    Nest n = {o, root, number, .loops = edit_band(o->arena, top),
              .reduces = top->reductions.count > 0};
    IrNodes accesses = {0};
    opt_accesses(o, top, &accesses);
    LIST_FOR (loop, n.loops) {
        for (int i = 0; i < 2 && n.depth; i++)
            if (!effect_is_invariant(ir_kid(*loop, i), top) ||
                !effect_is_harmless(ir_kid(*loop, i)))
                n.loops.count = n.depth;
        if ((*loop)->reductions.count != top->reductions.count || n.depth == MAX_BAND)
            n.loops.count = n.depth;
        if (n.loops.count == n.depth) break;
        n.band[n.depth++] = describe_axis(o, *loop, accesses);
    }
    n.body = ir_body(n.loops.at[n.depth - 1]);
    n.work = opt_work(n.body) + 1;
    return n;
}

/* Returns whether the recipe suits the nest. Its steps are kept only if it does and `is_wanted` is
 * set; otherwise the nest is restored. */
static bool try_recipe(Opt *o, IrNode *root, int number, int index, bool is_wanted)
{
    int earlier_knobs = o->knobs.count;
    IrNode *original = ir_clone(o->b, root);
    Place place = ir_kid(root, 0)->place;
    Nest n = describe_nest(o, root, number);
    bool suits = recipes[index].recipe(&n);
    if (suits && is_wanted) {
        opt_remark(o, place, true, "the nest is %s", recipes[index].summary);
        return true;
    }
    if (!suits && n.has_refusal)
        opt_remark(o, place, false, "the nest is not %s: %s", recipes[index].summary,
                   error_cause(o->err));
    *root = *original;
    o->knobs.count = earlier_knobs;
    schedule_current_nest(o)->steps.count = 0;
    return suits;
}

/* A tuner may ask to skip the first one or two recipes that suit the nest, but never the
 * fallback. */
static bool try_recipes(Opt *o, IrNode *root, int number)
{
    int64_t to_skip = KNOB((&(Nest){o, root, number}), "recipes passed over", 0, 0, 1, 2);
    for (int i = 0; i < COUNT_OF(recipes); i++) {
        if (recipes[i].execution != o->limits->execution) continue;
        if (o->b->module->as_written && !recipes[i].is_fallback) continue;
        bool is_wanted = to_skip == 0 || recipes[i].is_fallback;
        if (!try_recipe(o, root, number, i, is_wanted)) continue;
        if (is_wanted) return true;
        to_skip--;
    }
    return error_note(o->err, "while mapping this loop to the device");
}

static bool schedule_nest(Opt *o, IrNode *root, int number)
{
    IrNode *top = edit_take(o->b, root);
    *root = *EDIT_BLOCK(o->b, top);
    schedule_name_loops(o, root);
    LIST_PUSH(o->arena, o->schedule->nests, {top->place.line});
    if (o->wanted_schedule) return schedule_replay(o, root);
    if (top->op == IR_FOR && top->role == IR_PARALLEL && !try_recipes(o, root, number))
        return false;
    if (o->limits->execution == IR_THREADS && !o->b->module->as_written)
        threads_vectorise_innermost(&(Nest){o, root, number});
    return true;
}

/* A nest is an outermost loop that is not sequential, or an outermost loop with no parallel or
 * group loop inside it. */
static void find_nests(Opt *o, IrNode *s, IrNodes *nests)
{
    bool is_parallel = s->op == IR_FOR && s->role != IR_SEQUENTIAL;
    bool is_loop = s->op == IR_FOR || s->op == IR_LOOP;
    if (is_parallel || (is_loop && !edit_has_role(s, IR_PARALLEL) && !edit_has_role(s, IR_GROUP))) {
        LIST_PUSH(o->arena, *nests, s);
        return;
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) find_nests(o, *kid, nests);
}

bool recipe_schedule_nests(Opt *o)
{
    IrNodes nests = {0};
    find_nests(o, o->kernel->body, &nests);
    o->schedule = NEW(o->arena, KernelSchedule);
    for (int i = 0; i < nests.count; i++)
        if (!schedule_nest(o, nests.at[i], i + 1)) return false;
    return true;
}
