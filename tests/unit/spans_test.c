/* Sets of spans against a plain array of who owns each address. */
#include "runtime/memory/spans.h"
#include "unit.h"

enum { ADDRESSES = 512, STEPS = 20000 };

static void agrees_with_an_array(void **state)
{
    Span *set = NULL, *owner[ADDRESSES + 16] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < STEPS; step++) {
        uint64_t start = unit_random(&seed) % ADDRESSES, end = start + 1 + unit_random(&seed) % 9;
        Span *lowest = NULL;
        for (uint64_t a = end; a-- > start;) lowest = owner[a] ? owner[a] : lowest;
        assert_ptr_equal(spans_overlapping(set, start, end), lowest);
        assert_ptr_equal(spans_holding(set, start), owner[start]);

        Span *span = lowest ? lowest : arena_copy(arena, &(Span){start, end}, sizeof(Span));
        if (lowest)
            spans_remove(&set, span);
        else
            spans_add(&set, span);
        for (uint64_t a = span->start; a < span->end; a++) owner[a] = lowest ? NULL : span;
    }
}

static int depth(const Span *set)
{
    int below = set ? depth(set->below) : -1, above = set ? depth(set->above) : -1;
    return 1 + (below > above ? below : above);
}

static void stays_shallow_when_filled_in_order(void **state)
{
    Span *set = NULL, *spans = NEW_ARRAY(arena, Span, STEPS);
    for (uint64_t i = 0; i < STEPS; i++) {
        spans[i] = (Span){4096 * i, 4096 * (i + 1)};
        spans_add(&set, &spans[i]);
    }
    assert_in_range(depth(set), 15, 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(agrees_with_an_array),
                                       UNIT(stays_shallow_when_filled_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
