/* Plans the batches by dynamic programming. It works backwards from the end of the window, since a
 * batch may leave out the stores that later launches overwrite. */
#include "opt/across/window.h"

#include "opt/across/fusion.h"

static bool uses_buffer(const Waiting *launch, int buffer, bool counts_reads, bool counts_writes)
{
    for (const Use *use = launch->uses; use < launch->uses + launch->use_count; use++)
        if (use->buffer == buffer &&
            ((counts_reads && use->reads) || (counts_writes && use->writes)))
            return true;
    return false;
}

bool window_are_independent(const Waiting *a, const Waiting *b)
{
    for (const Use *use = a->uses; use < a->uses + a->use_count; use++)
        if ((use->reads || use->writes) && use->buffer &&
            uses_buffer(b, use->buffer, use->writes, true))
            return false;
    return true;
}

/* Whether `later` stores to every element of the field that `writer` stored to. */
static bool overwrites(const Waiting *later, const Waiting *writer, Field field)
{
    Box box;
    if (!later->sweep || !writer->sweep) return false;
    bool covers = sweep_box_in(later->sweep, &writer->sweep->space, &box)
                      ? box_within(&writer->sweep->box, &box)
                      : sweep_box_in(writer->sweep, &later->sweep->space, &box) &&
                            box_within(&box, &later->sweep->box);
    const Use *use = &writer->uses[field.param];
    LIST_FOR (store, later->sweep->stores) {
        const Use *other = &later->uses[field.param = store->field.param];
        if (covers && window_same_pointer(other, use) && field_same(store->field, field))
            return true;
    }
    return false;
}

bool window_is_read_after(const Window *window, const Waiting *last, const Waiting *writer,
                          Field field)
{
    const Use *use = &writer->uses[field.param];
    for (const Waiting *later = last + 1; later < window->launches + window->count; later++) {
        if (uses_buffer(later, use->buffer, true, false)) return true;
        if (overwrites(later, writer, field)) return false;
    }
    return !use->dies;
}

/* ---- batches ---- */

typedef struct Planner {
    Arena *arena;
    const Window *window;
    const IrLimits *limits;
    int depth;

    /* By launch: its cost alone, and the least cost of it and all later ones. */
    double *cost_alone, *cost_from;

    Batch *best; /* by launch: the best batch that starts with it */
} Planner;

/* Returns NULL, with the reason in *why, if the launches cannot be fused. */
static Fusion *try_fusing(const Planner *p, Arena *arena, int first, int end, const char **why)
{
    Fusion *f = NEW(arena, Fusion);
    f->window = p->window;
    for (const Waiting *launch = p->window->launches + first; first < end; launch++, first++) {
        *why = f->count == MOST_FUSED ? "the batch is as long as one may be" : launch->why_not;
        if (*why) return NULL;
        f->members[f->count++] = launch;
    }
    *why = fusion_analyse(arena, f);
    if (!*why && !fusion_price(f, p->limits)) *why = "their tiles would not fit the fast memory";

    /* With equal costs, the cheapest plan is the one with the fewest batches. */
    if (p->depth) f->cost = 1;
    return *why ? NULL : f;
}

static void choose_batch(const Planner *p, int first)
{
    const Waiting *launches = p->window->launches;
    const char *why;
    Arena *trials = arena_new();
    const Fusion *single = try_fusing(p, trials, first, first + 1, &why);
    double apart = p->cost_alone[first] = single ? single->cost : 0;
    p->best[first] = (Batch){first, first + 1};
    p->cost_from[first] = apart + p->cost_from[first + 1];
    int last_end = (int)min64(p->window->count, first + (p->depth ? p->depth : MOST_FUSED));
    for (int end = first + 2; single && end <= last_end && launches[end - 1].sweep; end++) {
        apart += p->cost_alone[end - 1];
        Fusion *f = try_fusing(p, trials, first, end, &why);
        if (!f || f->cost + p->cost_from[end] >= p->cost_from[first]) continue;
        p->cost_from[first] = f->cost + p->cost_from[end];
        p->best[first] = (Batch){first, end, .saving = apart - f->cost};
    }
    arena_free(trials);
}

static const char *why_apart(const Planner *p, const Batch *before, const Batch *batch)
{
    const Waiting *earlier = &p->window->launches[before->first];
    if (earlier->why_not) return arena_printf(p->arena, "as for the first, %s", earlier->why_not);
    const char *why;
    return try_fusing(p, p->arena, before->first, batch->first + 1, &why)
               ? (p->depth ? "tuning has set the depth"
                           : "the cost model says that it would not pay")
               : why;
}

Batches window_plan(Arena *arena, const Window *window, const IrLimits *limits, int depth)
{
    int count = window->count;
    Planner p = {arena,
                 window,
                 limits,
                 depth,
                 NEW_ARRAY(arena, double, count + 1),
                 NEW_ARRAY(arena, double, count + 1),
                 NEW_ARRAY(arena, Batch, count + 1)};
    for (int i = count - 1; i >= 0; i--) choose_batch(&p, i);
    Batches batches = {0};
    for (int i = 0; i < count; i = p.best[i].end) {
        const char *why;
        if (p.best[i].end > i + 1) p.best[i].fusion = try_fusing(&p, arena, i, p.best[i].end, &why);
        if (batches.count)
            p.best[i].why_apart = why_apart(&p, &batches.at[batches.count - 1], &p.best[i]);
        LIST_PUSH(arena, batches, p.best[i]);
    }
    return batches;
}
