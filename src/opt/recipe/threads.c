/* The general recipes for CPUs, which have a few threads with wide vectors and caches. A group is a
 * chunk of iterations that one thread runs. */
#include "opt/analysis/lanes.h"
#include "opt/recipe/access_patterns.h"
#include "opt/recipe/steps.h"
#include "opt/rewrite/rewrite.h"

enum {
    /* The operations of one group. They take some microseconds, so that the cost of handing the
     * group to a thread is negligible. */
    GRAIN_WORK = 40000,
    COUNTER_WORK = 4000000, /* the same where each group has private counters to merge */

    CHAINS = 4, /* independent vector accumulators, which hide the latency of an addition */

    /* The shuffles that transpose a square in registers grow with the square of its side. */
    MOST_TRANSPOSED_LANES = 16,
};

/* ---- vectorising ---- */

/* A reduction gets `chains` vectors of accumulators. */
static bool vectorise(Nest *n, const char *loop, int lanes, int chains)
{
    Parts i = recipe_parts(n, loop);
    if (!schedule_find_loop(n->root, loop)->reductions.count)
        return recipe_split(n, loop, STEP_SIZES(lanes)) &&
               recipe_bind(n, IR_VECTORISED, STEP_NAMES(i.at[1]));
    return recipe_split(n, loop, STEP_SIZES(chains, lanes)) &&
           recipe_privatise_sums(n, i.at[0], STEP_NAMES(i.at[1], i.at[2])) &&
           recipe_bind(n, IR_UNROLLED, STEP_NAMES(i.at[1])) &&
           recipe_bind(n, IR_VECTORISED, STEP_NAMES(i.at[2]));
}

/* The number of lanes to vectorise the loop with, or 0 if it should be left alone. */
static int lanes_for(Nest *n, IrNode *loop)
{
    if (loop->role != IR_SEQUENTIAL && loop->role != IR_PARALLEL) return 0;
    if (lanes_interleave(n->o, loop)) {
        opt_remark(
            n->o, loop->place, true,
            "loop '%s' is left to the C compiler's vectoriser, as its arrays are interleaved",
            loop->var->name);
        return 0;
    }
    int lanes = lanes_worth_using(n->o, loop);
    if (!lanes && loop->var->facts.independent) {
        const char *why = lanes_fault(n->o, loop);
        opt_remark(n->o, loop->place, false, "loop '%s' is not vectorised: %s", loop->var->name,
                   why ? why : "too little of it works on neighbouring elements");
    }
    return lanes && rewrite_is_independent(n->o, loop) ? lanes : 0;
}

static bool try_vectorising(Nest *n, IrNode *loop)
{
    int lanes = lanes_for(n, loop);
    int64_t trips = range_typical_trips(loop);
    if (!lanes || (loop->reductions.count && trips < 2 * (int64_t)lanes)) return false;
    opt_remark(n->o, loop->place, true, "loop '%s' is vectorised, %d lanes wide", loop->var->name,
               lanes);
    return vectorise(n, loop->var->name, lanes, trips >= 16 * (int64_t)lanes ? CHAINS : 1);
}

/* The side of a square whose rows each fit one vector register. */
static int64_t transposed_lanes(const Nest *n, IrNode *body)
{
    IrNodes accesses = {0};
    opt_accesses(n->o, body, &accesses);
    int64_t lanes = MOST_TRANSPOSED_LANES;
    LIST_FOR (access, accesses)
        lanes = min64(lanes, n->o->limits->vector_bytes / ir_size_bytes(ir_accessed_type(*access)));
    return max64(lanes, 2);
}

/* Handles two loops around a single store that is contiguous along the outer loop, as in the fill
 * of a transposed copy. They are cut into squares, which lowering transposes in registers. */
static bool try_transposing(Nest *n, IrNode *loop)
{
    IrNodes path = edit_path(n->o->arena, n->root, loop);
    IrNode *outer = path.count > 3 ? path.at[path.count - 3] : NULL,
           *store = edit_only(ir_body(loop));
    if (!outer || outer->op != IR_FOR || outer->role != IR_PARALLEL || loop->role != IR_PARALLEL ||
        !edit_only(ir_body(outer)) || !store || store->op != IR_STORE)
        return false;
    int64_t lanes = transposed_lanes(n, store), down, across, stride;
    if (!edit_fixed_trips(outer, &down) || !edit_fixed_trips(loop, &across) || down % lanes ||
        across % lanes || !opt_typical_stride(n->o, ir_kid(store, 0), outer->var, &stride) ||
        stride != ir_size_bytes(ir_accessed_type(store)))
        return false;
    Parts x = recipe_parts(n, outer->var->name), y = recipe_parts(n, loop->var->name);
    return recipe_split(n, y.whole, STEP_SIZES(lanes)) &&
           recipe_split(n, x.whole, STEP_SIZES(lanes)) &&
           recipe_reorder(n, STEP_NAMES(x.at[0], y.at[0], y.at[1], x.at[1])) &&
           recipe_bind(n, IR_UNROLLED, STEP_NAMES(y.at[1])) &&
           recipe_bind(n, IR_VECTORISED, STEP_NAMES(x.at[1]));
}

static void find_innermost(Opt *o, IrNode *s, IrNodes *loops)
{
    if (s->op == IR_FOR && s->role == IR_VECTORISED) return;
    if (s->op == IR_FOR && !edit_has_loop(ir_body(s))) LIST_PUSH(o->arena, *loops, s);
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) find_innermost(o, *kid, loops);
}

void threads_vectorise_innermost(Nest *n)
{
    IrNodes loops = {0};
    find_innermost(n->o, n->root, &loops);
    Strings names = {0};
    LIST_FOR (loop, loops) LIST_PUSH(n->o->arena, names, (*loop)->var->name);
    LIST_FOR (name, names) {
        IrNode *loop = schedule_find_loop(n->root, *name);
        if (loop && !try_transposing(n, loop) && (loop = schedule_find_loop(n->root, *name)))
            try_vectorising(n, loop);
    }
}

/* ---- sharing a nest among the threads ---- */

/* Cuts the band, whose axes are nested as in `order`, into groups of about `grain` operations. The
 * axis at which the work reaches the grain is split. The axes outside it become dimensions of the
 * groups, and those inside it stay within a group. Sets *innermost to the name of the innermost of
 * the band's loops. */
static bool make_groups(Nest *n, const Axis *const *order, double grain, const char **innermost)
{
    int d = n->depth - 1;
    double work = n->work;
    for (; d > 0 && work * (double)order[d]->trips < grain; d--) work *= (double)order[d]->trips;
    int64_t size = recipe_power_of_two_above((int64_t)(grain / work));
    int64_t balanced =
        recipe_power_of_two_above(order[d]->trips / (8 * (int64_t)n->o->limits->units));
    if (d == n->depth - 1) size = max64(size, min64(IR_MAX_LANES, balanced));

    Strings groups = {0};
    for (int i = 0; i < d; i++) LIST_PUSH(n->o->arena, groups, order[i]->name);
    Parts chunked = recipe_parts(n, order[d]->name);
    LIST_PUSH(n->o->arena, groups, chunked.at[0]);
    *innermost = d == n->depth - 1 ? chunked.at[1] : order[n->depth - 1]->name;
    return recipe_split(n, chunked.whole, STEP_SIZES(size)) && recipe_bind(n, IR_GROUP, groups);
}

/* Makes axis `last` the innermost of the band, and fills `order` with the resulting order. */
static bool move_innermost(Nest *n, int last, const Axis **order)
{
    Strings names = {0};
    for (int d = 0; d < n->depth; d++) {
        order[d] = &n->band[d == n->depth - 1 ? last : d + (d >= last)];
        LIST_PUSH(n->o->arena, names, order[d]->name);
    }
    return last == n->depth - 1 || recipe_reorder(n, names);
}

/* The fallback, which keeps the order of the loops and only cuts them into groups. */
bool threads_direct(Nest *n)
{
    const Axis *order[MAX_BAND];
    const char *innermost;
    return move_innermost(n, n->depth - 1, order) && make_groups(n, order, GRAIN_WORK, &innermost);
}

/* Whether an innermost loop within `loop` can be vectorised, and would have fewer gathers and
 * scatters than `loop` itself. */
static bool has_better_inner_loop(Nest *n, IrNode *loop)
{
    IrNodes inner = {0};
    find_innermost(n->o, ir_body(loop), &inner);
    LIST_FOR (candidate, inner) {
        IrNodes accesses = {0};
        opt_accesses(n->o, *candidate, &accesses);
        Lanes along = lanes_of(n->o, *candidate), across = lanes_of(n->o, loop);
        int advantage = 0;
        LIST_FOR (access, accesses) {
            const IrNode *pointer = ir_kid(*access, 0);
            advantage += !lanes_vary(&along, pointer) || lanes_are_adjacent(&along, *access);
            advantage -= !lanes_vary(&across, pointer) || lanes_are_adjacent(&across, *access);
        }
        if (advantage > 0 && lanes_for(n, *candidate)) return true;
    }
    return false;
}

static bool is_only_written(IrNodes accesses, const IrNode *store)
{
    LIST_FOR (other, accesses)
        if (*other != store &&
            effect_may_alias(effect_origin(ir_kid(store, 0)), effect_origin(ir_kid(*other, 0))))
            return false;
    return true;
}

/* Results that are larger than the cache would only evict data that is still to be read, so their
 * stores bypass the cache. */
static bool stream_results(Nest *n, int fastest)
{
    IrNodes accesses = {0};
    opt_accesses(n->o, n->body, &accesses);
    LIST_FOR (store, accesses) {
        int64_t size_bytes = ir_size_bytes(ir_accessed_type(*store)),
                cache_bytes = n->o->limits->cache_bytes;
        if ((*store)->op != IR_STORE || !cache_bytes || !n->band[fastest].unit_stores ||
            !is_only_written(accesses, *store))
            continue;
        if (KNOB(n, "streaming stores", recipe_iterations(n) >= cache_bytes / size_bytes, 0, 1) &&
            !recipe_apply(
                n, (Step){STEP_STREAM, .access = schedule_access_name(n->o, n->root, *store)}))
            return false;
    }
    return true;
}

/* For any nest. The fastest axis goes innermost, and each group gets its own copy of a histogram's
 * counters. If the body has loops, the innermost axis may be vectorised around them. */
bool threads_plain(Nest *n)
{
    const char *counters = recipe_counters(n), *innermost;
    const Axis *order[MAX_BAND];
    int fastest = recipe_fastest_axis(n);
    if (!stream_results(n, fastest) || !move_innermost(n, fastest, order) ||
        !recipe_align(n, &n->band[fastest], n->o->limits->vector_bytes))
        return false;
    if (!make_groups(n, order,
                     (counters ? COUNTER_WORK : GRAIN_WORK) *
                         (double)KNOB(n, "grain", 4, 1, 4, 16, 64) / 4,
                     &innermost))
        return false;
    if (counters) {
        IrNodes groups = {0};
        edit_loops_with_role(n->o->arena, n->root, IR_GROUP, &groups);
        groups = edit_band(n->o->arena, groups.at[0]);
        return recipe_privatise_counters(n, counters, groups.at[groups.count - 1]->var->name);
    }
    IrNode *loop = schedule_find_loop(n->root, innermost);
    if (edit_has_loop(ir_body(loop)) && !has_better_inner_loop(n, loop)) try_vectorising(n, loop);
    return true;
}

/* For a nest whose loads and stores are contiguous along different axes. Squares are transposed in
 * registers, so that each cache line is used whole and at once. */
bool threads_transpose(Nest *n)
{
    int fastest = recipe_fastest_axis(n), crossing = recipe_crossing_axis(n, fastest);
    if (crossing < 0) return false;
    int64_t lanes = transposed_lanes(n, n->body);
    int64_t down = KNOB(n, "squares down", 1, 1, 4, 16, 64),
            across = KNOB(n, "squares across", 16, 1, 2, 4, 16);
    Parts x = recipe_parts(n, n->band[fastest].name), y = recipe_parts(n, n->band[crossing].name);
    Strings groups =
        recipe_join(n, recipe_other_axes(n, fastest, crossing), STEP_NAMES(x.at[0], y.at[0]));
    return recipe_split(n, y.whole, STEP_SIZES(down, lanes)) &&
           recipe_split(n, x.whole, STEP_SIZES(across, lanes)) &&
           recipe_reorder(n,
                          recipe_join(n, groups, STEP_NAMES(y.at[1], x.at[1], y.at[2], x.at[2]))) &&
           recipe_bind(n, IR_GROUP, groups) && recipe_bind(n, IR_UNROLLED, STEP_NAMES(y.at[2])) &&
           recipe_bind(n, IR_VECTORISED, STEP_NAMES(x.at[2]));
}
