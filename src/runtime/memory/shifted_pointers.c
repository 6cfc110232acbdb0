/* Caches the results of searches for witnesses. Each result, a "verdict", holds for ranges of the
 * kernel's integer arguments.
 *
 * A search first tries wide ranges around the integers that have changed since the last search, and
 * then narrower ones. So a counter that runs to n costs about log n searches. */
#include "runtime/memory/shifted_pointers.h"

#include "ir/tree.h"
#include "opt/across/footprint.h"

#include <string.h>

enum { MOST_VERDICTS = 8, WIDEST_SPREAD = 4, WIDENING_RETRY_PERIOD = 16 };

/* How far a range extends on each side, as a multiple of its integer's last change. */
static const double spreads[] = {WIDEST_SPREAD, 1, 0.25};

/* A range in the form that a launch can test with one unsigned comparison. */
typedef struct RangeTest {
    size_t param;
    uint64_t least, width;
} RangeTest;

typedef struct Verdict {
    RangeTest *tests; /* one for each integer */
    Range *ranges;    /* by parameter: an integer's values, or the sizes of a pointer's buffer */
    Witness *witnesses;
    bool has_doubt;
} Verdict;

struct ShiftCache {
    Arena *arena;
    const IrModule *module;
    IrVars params;
    Indices integers, pointers;
    Verdict verdicts[MOST_VERDICTS]; /* the most recently used comes first */
    int count;
    int64_t *searched_for;     /* the integer arguments of the last search */
    unsigned failed_widenings; /* consecutive searches in which no wider range helped */
};

ShiftCache *shift_cache_new(Arena *arena, const IrModule *linked)
{
    ShiftCache *cache = NEW(arena, ShiftCache);
    *cache = (ShiftCache){arena, linked, linked->funcs.at[0]->params};
    cache->searched_for = NEW_ARRAY(arena, int64_t, cache->params.count + 1);
    for (int p = 0; p < cache->params.count; p++) {
        IrType type = cache->params.at[p]->type;
        if (type.scalar == IR_PTR) LIST_PUSH(arena, cache->pointers, p);
        if (ir_is_integer(type) || type.scalar == IR_BOOL) LIST_PUSH(arena, cache->integers, p);
    }
    return cache;
}

Indices shift_cache_pointers(const ShiftCache *cache)
{
    return cache->pointers;
}

/* The size of the buffer that the pointer starts, or 0 if it starts none and so is not examined. */
static int64_t room_bytes(const IrArg *arg)
{
    return arg->value.u == arg->buffer_address ? (int64_t)arg->buffer_bytes : 0;
}

static bool verdict_applies(const ShiftCache *cache, const Verdict *v, const IrArg *args)
{
    for (const RangeTest *t = v->tests, *end = t + cache->integers.count; t < end; t++)
        if (args[t->param].value.u - t->least > t->width) return false;
    LIST_FOR (p, cache->pointers) {
        int64_t room = room_bytes(&args[*p]);
        if (room && (room < v->ranges[*p].least || room > v->ranges[*p].most)) return false;
    }
    return true;
}

/* The range to try for an integer. One that has not been negative is probably a size or an index,
 * so its range stays above 0, or includes 0 only if the integer has been 0. */
static Range range_around(const ShiftCache *cache, int param, int64_t value, double spread)
{
    const double before = (double)cache->searched_for[param], now = (double)value;
    double radius = spread * (now > before ? now - before : before - now);
    if (!spread || value == cache->searched_for[param]) return (Range){value, value};
    Range whole = range_of_type(cache->params.at[param]->type);
    if (radius > INT32_MAX / WIDEST_SPREAD && spread == WIDEST_SPREAD) return whole;
    int64_t step = radius < RANGE_ENDLESS ? (int64_t)radius : RANGE_ENDLESS;
    Range range = range_meet(range_add((Range){value, value}, (Range){-step, step}), whole);
    if (value >= 0 && before >= 0) range.least = max64(range.least, value && before);
    return range;
}

/* Returns the number of pointers that may still be shifted. */
static int search(const ShiftCache *cache, Verdict *v, const IrArg *args, double spread)
{
    LIST_FOR (p, cache->integers) v->ranges[*p] = range_around(cache, *p, args[*p].value.i, spread);
    LIST_FOR (p, cache->pointers) v->ranges[*p] = (Range){0, room_bytes(&args[*p]) - 1};
    witnesses_find(cache->module, v->ranges, v->witnesses);
    int doubts = 0;
    LIST_FOR (p, cache->pointers) {
        Witness w = v->witnesses[*p];
        int64_t room = room_bytes(&args[*p]);
        bool is_unshifted = room && !pointer_may_be_shifted(w);
        v->ranges[*p] = is_unshifted ? (Range){w.most_offset + 1, INT64_MAX} : (Range){room, room};
        doubts += room && !is_unshifted;
    }
    v->has_doubt = doubts;
    return doubts;
}

static void decide(ShiftCache *cache, Verdict *v, const IrArg *args)
{
    bool is_first = cache->count == 1;
    bool may_widen = !is_first && (cache->failed_widenings < WIDENING_RETRY_PERIOD ||
                                   cache->failed_widenings % WIDENING_RETRY_PERIOD == 0);
    bool is_wide = false;
    for (int i = 0; may_widen && !is_wide && i < COUNT_OF(spreads); i++)
        is_wide = !search(cache, v, args, spreads[i]);
    if (!is_wide) search(cache, v, args, 0);
    cache->failed_widenings = is_wide ? 0 : cache->failed_widenings + 1;
    LIST_FOR (p, cache->integers) {
        uint64_t least = (uint64_t)v->ranges[*p].least, most = (uint64_t)v->ranges[*p].most;
        v->tests[p - cache->integers.at] = (RangeTest){(size_t)*p, least, most - least};
        cache->searched_for[*p] = args[*p].value.i;
    }
}

static void bring_to_front(ShiftCache *cache, const IrArg *args)
{
    int i = 1;
    while (i < cache->count && !verdict_applies(cache, &cache->verdicts[i], args)) i++;
    if (i >= cache->count) {
        if (cache->count < MOST_VERDICTS)
            cache->verdicts[cache->count++] =
                (Verdict){NEW_ARRAY(cache->arena, RangeTest, cache->params.count + 1),
                          NEW_ARRAY(cache->arena, Range, cache->params.count + 1),
                          NEW_ARRAY(cache->arena, Witness, cache->params.count + 1)};
        decide(cache, &cache->verdicts[i = cache->count - 1], args);
    }
    Verdict found = cache->verdicts[i];
    memmove(cache->verdicts + 1, cache->verdicts, (size_t)i * sizeof found);
    cache->verdicts[0] = found;
}

const Witness *shift_cache_witnesses(ShiftCache *cache, const IrArg *args)
{
    if (!cache->count || !verdict_applies(cache, cache->verdicts, args))
        bring_to_front(cache, args);
    return cache->verdicts->has_doubt ? cache->verdicts->witnesses : NULL;
}
