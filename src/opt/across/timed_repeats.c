/* Keeps fusion from falsifying a program's own timings.
 *
 * A program that times a kernel launches it again and again, and divides the time by the number of
 * launches. If those launches were fused, a compiler would remove the results that the next round
 * overwrites, compute once what the rounds have in common, and keep their data in registers. So a
 * fused kernel may only save the trips through memory between a producer and its consumers. */
#include "opt/across/fusion.h"

/* A launch with no more operations than this measures only the overhead of launching. */
enum { TRIVIAL_OPERATIONS = 2048 };

static bool has_same_inputs(const Waiting *a, const Waiting *b)
{
    for (int p = 0; p < a->use_count; p++)
        if (a->uses[p].reads && !window_same_pointer(&a->uses[p], &b->uses[p])) return false;
    return true;
}

/* Whether a member up to `last` reads neighbouring elements of a result from `first` or later, as
 * the time steps of a stencil do. Such steps are separate phases with loops of their own, so a
 * compiler cannot merge their work. */
static bool is_time_step(const Fusion *f, int first, int last)
{
    for (int m = first + 1; m <= last; m++) {
        LIST_FOR (t, f->members[m]->sweep->loads) {
            const Value *v = fusion_value(f, m, t->field, m);
            if (v && v->member >= first && !box_is_origin(&t->distance)) return true;
        }
    }
    return false;
}

static bool repeats_earlier(const Fusion *f, int member)
{
    const Waiting *launch = f->members[member];
    if (box_volume(&launch->sweep->box) * launch->sweep->operations <= TRIVIAL_OPERATIONS)
        return false;
    for (int m = member - 1; m >= 0; m--)
        if (f->members[m]->sweep == launch->sweep && has_same_inputs(f->members[m], launch))
            return !is_time_step(f, m, member);
    return false;
}

const char *fusion_hides_work(const Fusion *f)
{
    LIST_FOR (v, f->values)
        if (!v->is_read && !v->is_stored) return "one overwrites a result that nothing has read";
    for (int m = 1; m < f->count; m++)
        if (repeats_earlier(f, m)) return "one repeats another, and is done in full each time";
    return NULL;
}
