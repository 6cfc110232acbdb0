/* The dependence test against brute force. Each random nest is run, and every two accesses that
 * overlap are listed. No answer may deny one of those. Where the nest is affine, the answers must
 * also be exact, so that a tester that always says "dependent" fails. */
#include "hls/plan/nest.h"
#include "ir/text.h"
#include "opt/analysis/dependence.h"
#include "random_expr.h"
#include "random_nest.h"

enum {
    SOLVED_CASES = 100, /* of each kind, for the questions that may need isl */
    QUICK_CASES = 300,  /* of each kind, for those that do not */
    KIND_COUNT = NEST_WRAPPING + 1,
};

/* Two executions that touch the same byte, at least one of them with a store. */
typedef struct Conflict {
    const Event *first, *second;
    int64_t n;
} Conflict;

typedef struct Case {
    RandomNest nest;
    LIST(Conflict) conflicts; /* in both orders, and each store also with itself */
    IrNodes accesses;         /* to the array `a` */
} Case;

static bool conflict(const Event *a, const Event *b)
{
    return a->address < b->address + b->size_bytes && b->address < a->address + a->size_bytes &&
           (a->access->op == IR_STORE || b->access->op == IR_STORE);
}

static Case case_of(NestKind kind, int seed)
{
    Case c = {random_nest(kind, (uint64_t)seed)};
    for (int64_t n = c.nest.least_n; n <= c.nest.most_n; n++) {
        Events events = nest_run(&c.nest, n);
        LIST_FOR (a, events)
            LIST_FOR (b, events)
                if (conflict(a, b)) LIST_PUSH(arena, c.conflicts, {a, b, n});
    }
    IrNodes all = {0};
    ir_collect(arena, c.nest.kernel->body, IR_STORE, &all);
    ir_collect(arena, c.nest.kernel->body, IR_LOAD, &all);
    LIST_FOR (access, all)
        if (poly_address(arena, ir_kid(*access, 0)).base->var == c.nest.a)
            LIST_PUSH(arena, c.accesses, *access);
    return c;
}

/* Frees what one case took, since their conflicts add up to a great deal of memory. */
static void forget_case(void)
{
    arena_free(arena);
    arena = arena_new();
}

static void expect(const Case *c, bool truth, const char *what)
{
    if (!truth) fail_msg("%s, in\n%s", what, ir_print(arena, c->nest.b.module, false));
}

/* How many loops, from the outermost, are around both executions. */
static int common_depth(const Conflict *c)
{
    int d = 0;
    while (d < c->first->depth && d < c->second->depth && c->first->loops[d] == c->second->loops[d])
        d++;
    return d;
}

/* The iterations of loop d from the first execution to the second. */
static int64_t steps(const Conflict *c, int d)
{
    return c->second->counters[d] - c->first->counters[d];
}

/* The outermost common loop in which the executions differ; common_depth if there is none. */
static int carrier(const Conflict *c)
{
    int d = 0, depth = common_depth(c);
    while (d < depth && steps(c, d) == 0) d++;
    return d;
}

/* ---- The optimiser's questions ---- */

/* The directions are for the nest's loops from number `root` on. */
static bool has_directions(const Conflict *c, int root, const Direction *directions, int count)
{
    int last = root + count - 1;
    if (common_depth(c) <= last || c->first->loops[last] != directions[count - 1].loop ||
        carrier(c) < root)
        return false;
    for (int i = 0; i < count; i++) {
        int64_t step = steps(c, root + i);
        Relation actual = step > 0   ? EARLIER_ITERATION
                          : step < 0 ? LATER_ITERATION
                                     : SAME_ITERATION;
        if (directions[i].relation != ANY_ITERATION && directions[i].relation != actual)
            return false;
    }
    return true;
}

typedef struct Tally {
    int dependent, independent, proved_independent;
} Tally;

/* Asks about a random direction vector. */
static void check_directions(Opt *o, const Case *c, uint64_t *seed, bool must_be_exact,
                             Tally *tally)
{
    IrNodes loops = c->nest.loops;
    int root = (int)random_between(seed, 0, loops.count - 1);
    int count = random_between(seed, 0, 1) ? 1 : (int)random_between(seed, 1, loops.count - root);
    Direction directions[NEST_MAX_DEPTH];
    for (int i = 0; i < count; i++) {
        bool is_usual = i == 0 && random_between(seed, 0, 3) > 0;
        directions[i] = (Direction){loops.at[root + i],
                                    is_usual ? EARLIER_ITERATION
                                             : (Relation)random_between(seed, 0, ANY_ITERATION)};
    }
    bool exists = false, is_possible = depend_possible(o, directions, count);
    LIST_FOR (each, c->conflicts) exists |= has_directions(each, root, directions, count);
    expect(c, is_possible || !exists, "a dependence is missed");
    expect(c, !must_be_exact || is_possible == exists, "a dependence is imagined");
    tally->dependent += exists;
    tally->independent += !exists;
    tally->proved_independent += !is_possible;
}

static void check_one_pair(Opt *o, const Case *c, uint64_t *seed, bool must_be_exact)
{
    const IrNode *store = c->accesses.at[0];
    const IrNode *other = c->accesses.at[random_between(seed, 1, c->accesses.count - 1)];
    bool exists = false, may_meet = depend_may_meet(o, c->nest.loops.at[0], store, other);
    LIST_FOR (each, c->conflicts)
        exists |= each->first->access == store && each->second->access == other;
    expect(c, may_meet || !exists, "an overlap is missed");
    expect(c, !must_be_exact || may_meet == exists, "an overlap is imagined");
}

static void check_kind(NestKind kind, int cases, bool must_be_exact)
{
    Tally tally = {0};
    for (int number = 0; number < cases; number++, forget_case()) {
        Case c = case_of(kind, number);
        Opt o = {.arena = arena, .b = &c.nest.b, .kernel = c.nest.kernel};
        uint64_t seed = ~(uint64_t)number;
        for (int i = 0; i < 2; i++) check_directions(&o, &c, &seed, must_be_exact, &tally);
        check_one_pair(&o, &c, &seed, must_be_exact);
        depend_close(&o);
    }

    /* Both outcomes must be common, or the nests would test little. */
    assert_true(tally.dependent > cases / 10 && tally.independent > cases / 10);
    assert_true(tally.proved_independent > 0);
}

static void answers_are_exact_for_affine_subscripts(void **state)
{
    check_kind(NEST_AFFINE, SOLVED_CASES, true);
}

static void answers_are_exact_for_triangular_loops(void **state)
{
    check_kind(NEST_TRIANGULAR, SOLVED_CASES, true);
}

static void answers_are_exact_under_affine_conditions(void **state)
{
    check_kind(NEST_GUARDED, SOLVED_CASES, true);
}

static void answers_are_exact_for_flattened_subscripts(void **state)
{
    check_kind(NEST_FLATTENED, SOLVED_CASES, true);
}

static void answers_are_safe_for_subscripts_that_leave_their_row(void **state)
{
    check_kind(NEST_OVERRUN, 3 * SOLVED_CASES, false);
}

static void answers_are_safe_for_unknown_sizes(void **state)
{
    check_kind(NEST_SYMBOLIC, SOLVED_CASES, false);
}

static void answers_are_safe_for_indirect_subscripts(void **state)
{
    check_kind(NEST_INDIRECT, SOLVED_CASES, false);
}

static void answers_are_safe_for_subscripts_that_wrap(void **state)
{
    check_kind(NEST_WRAPPING, SOLVED_CASES, false);
}

/* ---- Distances ---- */

static AffineAccess affine_form(const Case *c, const IrNode *access)
{
    IrNodes path = edit_path(arena, c->nest.kernel->body, access), loops = {0};
    LIST_FOR (node, path)
        if ((*node)->op == IR_FOR) LIST_PUSH(arena, loops, *node);
    return affine_access(arena, ir_kid(access, 0), ir_size_bytes(ir_accessed_type(access)), loops);
}

/* The dependence as the run shows it. */
static Dependence observed(const Case *c, const IrNode *first, const IrNode *second)
{
    Dependence seen = {0};
    LIST_FOR (each, c->conflicts) {
        if (each->first->access != first || each->second->access != second) continue;
        int d = carrier(each);
        if (d == common_depth(each))
            seen.in_same_iteration = true;
        else if (steps(each, d) > 0 && (!seen.distance[d] || steps(each, d) < seen.distance[d]))
            seen.distance[d] = steps(each, d);
    }
    return seen;
}

/* Returns whether the pair is one whose innermost distance has to be exact. */
static bool check_distances(const Case *c, NestKind kind, const IrNode *first, const IrNode *second)
{
    AffineAccess a = affine_form(c, first), b = affine_form(c, second);
    Dependence found = depend_distances(arena, &a, &b), seen = observed(c, first, second);
    expect(c, found.in_same_iteration || !seen.in_same_iteration, "an overlap is missed");
    for (int d = 0; d < NEST_MAX_DEPTH; d++)
        expect(c, !seen.distance[d] || (found.distance[d] && found.distance[d] <= seen.distance[d]),
               "a distance is too long");

    int innermost = a.depth - 1;
    if (kind != NEST_AFFINE || !found.is_uniform || a.depth != b.depth ||
        a.loops[innermost] != b.loops[innermost])
        return false;
    expect(c, found.in_same_iteration == seen.in_same_iteration, "an overlap is imagined");
    expect(c, found.distance[innermost] == seen.distance[innermost], "a distance is too short");
    return true;
}

static void distances_are_lower_bounds_and_exact_in_innermost_loops(void **state)
{
    int exact = 0;
    for (int number = 0; number < KIND_COUNT * QUICK_CASES; number++, forget_case()) {
        NestKind kind = (NestKind)(number % KIND_COUNT);
        Case c = case_of(kind, number);
        LIST_FOR (first, c.accesses)
            LIST_FOR (second, c.accesses)
                if ((*first)->op == IR_STORE || (*second)->op == IR_STORE)
                    exact += check_distances(&c, kind, *first, *second);
    }
    assert_true(exact > QUICK_CASES);
}

static void the_reach_of_an_affine_access_is_exact(void **state)
{
    for (int number = 0; number < QUICK_CASES; number++, forget_case()) {
        Case c = case_of(NEST_AFFINE, number);
        Events events = nest_run(&c.nest, 0);
        LIST_FOR (access, c.accesses) {
            AffineAccess form = affine_form(&c, *access);
            Range seen = RANGE_NONE;
            LIST_FOR (event, events)
                if (event->access == *access)
                    seen = range_hull(
                        seen, (Range){event->address, event->address + event->size_bytes - 1});
            expect(&c,
                   form.is_affine && form.reach.least == seen.least && form.reach.most == seen.most,
                   "the reach is wrong");
        }
    }
}

/* The iteration of the flattened nest in which the hardware makes the access. A statement beside an
 * inner loop runs in that loop's first or last iteration, and an empty loop still takes one. */
static int64_t flattened_iteration(const Case *c, const HwNest *nest, const Event *event, int64_t n)
{
    bool is_after = hw_site_of(nest, event->access)->side == HW_AFTER;
    int64_t iteration = 0;
    for (int d = 0; d < nest->depth; d++) {
        int64_t first = nest_value(&c->nest, ir_kid(nest->loops[d], 0), n);
        int64_t trips = max64(nest_value(&c->nest, ir_kid(nest->loops[d], 1), n) - first, 1);
        iteration *= trips;
        iteration += d < event->depth ? event->counters[d] - first : is_after ? trips - 1 : 0;
    }
    return iteration;
}

static void distances_in_a_flattened_pipeline_are_lower_bounds(void **state)
{
    int longer_than_one = 0;
    for (int number = 0; number < KIND_COUNT * QUICK_CASES; number++, forget_case()) {
        Case c = case_of((NestKind)(number % KIND_COUNT), number);
        HwMachine machine = {arena, c.nest.b.module, c.nest.kernel, .beat_bytes = HLS_BEAT_BYTES};
        HwPointers *pointers = hw_find_memories(&machine, &err);
        assert_ok(pointers);
        HwNest nest;
        if (!hw_find_nest(arena, pointers, c.nest.loops.at[0], &nest)) continue;
        LIST_FOR (each, c.conflicts) {
            HwDependence found = hw_dependence(&nest, hw_site_of(&nest, each->first->access),
                                               hw_site_of(&nest, each->second->access));
            int d = carrier(each);
            if (d == common_depth(each)) {
                expect(&c, found.in_same_iteration, "an overlap is missed");
            } else if (steps(each, d) > 0) {
                int64_t distance = flattened_iteration(&c, &nest, each->second, each->n) -
                                   flattened_iteration(&c, &nest, each->first, each->n);
                expect(&c, found.distance && found.distance <= distance, "a distance is too long");
                longer_than_one += found.distance > 1;
            }
        }
    }
    assert_true(longer_than_one > QUICK_CASES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(answers_are_exact_for_affine_subscripts),
        UNIT(answers_are_exact_for_triangular_loops),
        UNIT(answers_are_exact_under_affine_conditions),
        UNIT(answers_are_exact_for_flattened_subscripts),
        UNIT(answers_are_safe_for_subscripts_that_leave_their_row),
        UNIT(answers_are_safe_for_unknown_sizes),
        UNIT(answers_are_safe_for_indirect_subscripts),
        UNIT(answers_are_safe_for_subscripts_that_wrap),
        UNIT(distances_are_lower_bounds_and_exact_in_innermost_loops),
        UNIT(the_reach_of_an_affine_access_is_exact),
        UNIT(distances_in_a_flattened_pipeline_are_lower_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
