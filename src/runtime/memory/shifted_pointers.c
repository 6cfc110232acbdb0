/* A verdict is first sought for wide ranges around the integers that have changed since the last
 * one, and then for narrower ones. So a counter that runs to n costs about log n searches. */
#include "runtime/memory/shifted_pointers.h"

#include "ir/tree.h"
#include "opt/across/footprint.h"

#include <string.h>

enum { MOST_VERDICTS = 8, WIDEST = 4, PATIENCE = 16 };

/* How far a range reaches on each side, in units of its integer's last change. */
static const double spreads[] = {WIDEST, 1, 0.25};

/* A range as each launch tests it, with one comparison. */
typedef struct Test {
    size_t param;
    uint64_t least, width;
} Test;

typedef struct Verdict {
    Test *tests;   /* one for each integer */
    Range *ranges; /* of the integers; for a pointer, of the room behind it */
    Witness *witnesses;
    bool has_doubt;
} Verdict;

struct Shifts {
    Arena *arena;
    const IrModule *module;
    IrVars params;
    Indices integers, pointers;
    Verdict verdicts[MOST_VERDICTS]; /* the latest to be used comes first */
    int count;
    int64_t *searched_for;    /* the integers of the last search */
    unsigned narrow_in_a_row; /* searches in which no range helped */
};

Shifts *shifts_new(Arena *arena, const IrModule *linked)
{
    Shifts *s = NEW(arena, Shifts);
    *s = (Shifts){arena, linked, linked->funcs.at[0]->params};
    s->searched_for = NEW_ARRAY(arena, int64_t, s->params.count + 1);
    for (int p = 0; p < s->params.count; p++) {
        IrType type = s->params.at[p]->type;
        if (type.scalar == IR_PTR) LIST_PUSH(arena, s->pointers, p);
        if (ir_is_integer(type) || type.scalar == IR_BOOL) LIST_PUSH(arena, s->integers, p);
    }
    return s;
}

Indices shifts_pointers(const Shifts *s)
{
    return s->pointers;
}

/* 0 for a pointer that is not asked about. */
static int64_t room_bytes(const IrArg *arg)
{
    return arg->value.u == arg->buffer_address ? (int64_t)arg->buffer_bytes : 0;
}

static bool holds(const Shifts *s, const Verdict *v, const IrArg *args)
{
    for (const Test *t = v->tests, *end = t + s->integers.count; t < end; t++)
        if (args[t->param].value.u - t->least > t->width) return false;
    LIST_FOR (p, s->pointers) {
        int64_t room = room_bytes(&args[*p]);
        if (room && (room < v->ranges[*p].least || room > v->ranges[*p].most)) return false;
    }
    return true;
}

/* A size or an index stays positive, and whatever has been negative may be anything. */
static Range around(const Shifts *s, int param, int64_t value, double spread)
{
    const double before = (double)s->searched_for[param], now = (double)value;
    double reach = spread * (now > before ? now - before : before - now);
    if (!spread || value == s->searched_for[param]) return (Range){value, value};
    Range whole = range_of_type(s->params.at[param]->type);
    if (reach > INT32_MAX / WIDEST && spread == WIDEST) return whole;
    int64_t step = reach < RANGE_ENDLESS ? (int64_t)reach : RANGE_ENDLESS;
    Range range = range_meet(range_add((Range){value, value}, (Range){-step, step}), whole);
    if (value >= 0 && before >= 0) range.least = max64(range.least, value && before);
    return range;
}

/* Returns how many pointers it leaves in doubt. */
static int search(const Shifts *s, Verdict *v, const IrArg *args, double spread)
{
    LIST_FOR (p, s->integers) v->ranges[*p] = around(s, *p, args[*p].value.i, spread);
    LIST_FOR (p, s->pointers) v->ranges[*p] = (Range){0, room_bytes(&args[*p]) - 1};
    witnesses_find(s->module, v->ranges, v->witnesses);
    int doubts = 0;
    LIST_FOR (p, s->pointers) {
        Witness w = v->witnesses[*p];
        int64_t room = room_bytes(&args[*p]);
        bool is_settled = room && !shifts_is_possible(w);
        v->ranges[*p] = is_settled ? (Range){w.most_offset + 1, INT64_MAX} : (Range){room, room};
        doubts += room && !is_settled;
    }
    v->has_doubt = doubts;
    return doubts;
}

static void decide(Shifts *s, Verdict *v, const IrArg *args)
{
    bool is_first = s->count == 1;
    bool may_widen =
        !is_first && (s->narrow_in_a_row < PATIENCE || s->narrow_in_a_row % PATIENCE == 0);
    bool is_wide = false;
    for (int i = 0; may_widen && !is_wide && i < COUNT_OF(spreads); i++)
        is_wide = !search(s, v, args, spreads[i]);
    if (!is_wide) search(s, v, args, 0);
    s->narrow_in_a_row = is_wide ? 0 : s->narrow_in_a_row + 1;
    LIST_FOR (p, s->integers) {
        uint64_t least = (uint64_t)v->ranges[*p].least, most = (uint64_t)v->ranges[*p].most;
        v->tests[p - s->integers.at] = (Test){(size_t)*p, least, most - least};
        s->searched_for[*p] = args[*p].value.i;
    }
}

static void bring_to_front(Shifts *s, const IrArg *args)
{
    int i = 1;
    while (i < s->count && !holds(s, &s->verdicts[i], args)) i++;
    if (i >= s->count) {
        if (s->count < MOST_VERDICTS)
            s->verdicts[s->count++] = (Verdict){NEW_ARRAY(s->arena, Test, s->params.count + 1),
                                                NEW_ARRAY(s->arena, Range, s->params.count + 1),
                                                NEW_ARRAY(s->arena, Witness, s->params.count + 1)};
        decide(s, &s->verdicts[i = s->count - 1], args);
    }
    Verdict found = s->verdicts[i];
    memmove(s->verdicts + 1, s->verdicts, (size_t)i * sizeof found);
    s->verdicts[0] = found;
}

const Witness *shifts_find(Shifts *s, const IrArg *args)
{
    if (!s->count || !holds(s, s->verdicts, args)) bring_to_front(s, args);
    return s->verdicts->has_doubt ? s->verdicts->witnesses : NULL;
}
