/* Recipes for a few threads with wide vectors and caches: a CPU. */
#include "opt/analysis/lanes.h"
#include "opt/recipe/recipe.h"
#include "opt/rewrite/rewrite.h"

#include <inttypes.h>

enum {
    GRAIN_WORK = 40000,     /* of one group: some microseconds, so that handing it out is free */
    COUNTER_WORK = 4000000, /* likewise where each group has counters of its own to merge */
    CHAINS = 4,             /* independent vector sums that hide the latency of an addition */
    MOST_TURNED = 16,       /* lanes; the shuffles grow with their square */
};

static bool vectorise(Nest *n, const char *name, int lanes, int chains)
{
    if (!schedule_find_loop(n->root, name)->reductions.count)
        return STEP(n, "split %s %d", name, lanes) && STEP(n, "bind vector %s.1", name);
    return STEP(n, "split %s %d %d", name, chains, lanes) &&
           STEP(n, "privatise around %s.0 over %s.1 %s.2", name, name, name) &&
           STEP(n, "bind unrolled %s.1", name) && STEP(n, "bind vector %s.2", name);
}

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

static int64_t turned_lanes(const Nest *n, IrNode *body)
{
    IrNodes accesses = {0};
    opt_accesses(n->o, body, &accesses);
    int64_t lanes = MOST_TURNED;
    LIST_FOR (access, accesses)
        lanes =
            min64(lanes, n->o->limits->vector_bytes / ir_size_bytes(opt_accessed_type(*access)));
    return max64(lanes, 2);
}

/* A copy that is read along its inner loop and written along the outer one goes square by square.
 */
static bool try_turning(Nest *n, IrNode *loop)
{
    IrNodes path = edit_path(n->o->arena, n->root, loop);
    IrNode *outer = path.count > 3 ? path.at[path.count - 3] : NULL,
           *store = edit_only(ir_body(loop));
    if (!outer || outer->op != IR_FOR || outer->role != IR_PARALLEL || loop->role != IR_PARALLEL ||
        !edit_only(ir_body(outer)) || !store || store->op != IR_STORE)
        return false;
    int64_t lanes = turned_lanes(n, store), down, across, stride;
    if (!edit_fixed_trips(outer, &down) || !edit_fixed_trips(loop, &across) || down % lanes ||
        across % lanes || !opt_typical_stride(n->o, ir_kid(store, 0), outer->var, &stride) ||
        stride != ir_size_bytes(opt_accessed_type(store)))
        return false;
    const char *x = outer->var->name, *y = loop->var->name;
    return STEP(n, "split %s %" PRId64, y, lanes) && STEP(n, "split %s %" PRId64, x, lanes) &&
           STEP(n, "reorder %s.0 %s.0 %s.1 %s.1", x, y, y, x) && STEP(n, "bind unrolled %s.1", y) &&
           STEP(n, "bind vector %s.1", x);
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
        if (loop && !try_turning(n, loop) && (loop = schedule_find_loop(n->root, *name)))
            try_vectorising(n, loop);
    }
}

/* ---- any nest ---- */

/* Outer loops are shared out whole, inner ones stay within a group, and the one at which the work
 * reaches the grain is split. Gives the innermost loop that a group runs. */
static bool share_out(Nest *n, const Axis *const *order, double grain, const char **innermost)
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
    *innermost = d == n->depth - 1 ? recipe_part(n, order[d]->name, 1) : order[n->depth - 1]->name;
    return STEP(n, "split %s %" PRId64, order[d]->name, size) &&
           STEP(n, "bind group%s %s.0", recipe_words(n, groups), order[d]->name);
}

/* The band with one axis moved to the end, if any. */
static bool put_last(Nest *n, int last, const Axis **order)
{
    Strings names = {0};
    for (int d = 0; d < n->depth; d++) {
        order[d] = &n->band[d == n->depth - 1 ? last : d + (d >= last)];
        LIST_PUSH(n->o->arena, names, order[d]->name);
    }
    return last == n->depth - 1 || STEP(n, "reorder%s", recipe_words(n, names));
}

bool threads_direct(Nest *n)
{
    const Axis *order[MAX_BAND];
    const char *innermost;
    return put_last(n, n->depth - 1, order) && share_out(n, order, GRAIN_WORK, &innermost);
}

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

/* Results that are larger than the cache would only push out what is still to be read. */
static bool stream_results(Nest *n, int fastest)
{
    IrNodes accesses = {0};
    opt_accesses(n->o, n->body, &accesses);
    LIST_FOR (store, accesses) {
        int64_t size_bytes = ir_size_bytes(opt_accessed_type(*store)),
                cache_bytes = n->o->limits->cache_bytes;
        if ((*store)->op != IR_STORE || !cache_bytes || !n->band[fastest].unit_stores ||
            !is_only_written(accesses, *store))
            continue;
        if (KNOB(n, "streaming stores", recipe_iterations(n) >= cache_bytes / size_bytes, 0, 1) &&
            !STEP(n, "stream %s", schedule_access_name(n->o, n->root, *store)))
            return false;
    }
    return true;
}

bool threads_plain(Nest *n)
{
    const char *counters = recipe_counters(n), *innermost;
    const Axis *order[MAX_BAND];
    int fastest = recipe_fastest_axis(n);
    if (!stream_results(n, fastest) || !put_last(n, fastest, order) ||
        !recipe_align(n, &n->band[fastest], n->o->limits->vector_bytes))
        return false;
    if (!share_out(n, order,
                   (counters ? COUNTER_WORK : GRAIN_WORK) *
                       (double)KNOB(n, "grain", 4, 1, 4, 16, 64) / 4,
                   &innermost))
        return false;
    if (counters) {
        IrNodes groups = {0};
        edit_loops_with_role(n->o->arena, n->root, IR_GROUP, &groups);
        groups = edit_band(n->o->arena, groups.at[0]);
        return STEP(n, "privatise %s in %s", counters, groups.at[groups.count - 1]->var->name);
    }
    IrNode *loop = schedule_find_loop(n->root, innermost);
    if (edit_has_loop(ir_body(loop)) && !has_better_inner_loop(n, loop)) try_vectorising(n, loop);
    return true;
}

/* Where loads and stores run in different directions, squares are turned in registers, so that each
 * cache line is used whole and at once. */
bool threads_transpose(Nest *n)
{
    int fastest = recipe_fastest_axis(n), crossing = recipe_crossing_axis(n, fastest);
    if (crossing < 0) return false;
    int64_t lanes = turned_lanes(n, n->body);
    int64_t down = KNOB(n, "squares down", 1, 1, 4, 16, 64),
            across = KNOB(n, "squares across", 16, 1, 2, 4, 16);
    const char *x = n->band[fastest].name, *y = n->band[crossing].name,
               *rest = recipe_other_axes(n, fastest, crossing);
    return STEP(n, "split %s %" PRId64 " %" PRId64, y, down, lanes) &&
           STEP(n, "split %s %" PRId64 " %" PRId64, x, across, lanes) &&
           STEP(n, "reorder%s %s.0 %s.0 %s.1 %s.1 %s.2 %s.2", rest, x, y, y, x, y, x) &&
           STEP(n, "bind group%s %s.0 %s.0", rest, x, y) && STEP(n, "bind unrolled %s.2", y) &&
           STEP(n, "bind vector %s.2", x);
}
