/* Decides which team, thread or task runs which iterations of a collapsed loop nest.
 *
 * The exact form always needs this. The free form needs it where a program can rely on the schedule
 * without asking for a thread's number. A chunk runs in order. So do all chunks of one member, if
 * the schedule is static and the program has said how many members there are. */
#include "front/openmp/team/nest.h"

static IrNode *apply(Lower *l, IrOp op, const IrNode *a, const IrNode *b)
{
    return lower_binary(l, op, lower_again(l, a), lower_again(l, b));
}

static IrNode *divide_up(Lower *l, const IrNode *a, const IrNode *b)
{
    return apply(l, IR_DIV, apply(l, IR_ADD, a, apply(l, IR_SUB, b, ir_i64(l->b, 1))), b);
}

static bool is_one(const IrNode *number)
{
    return number && number->op == IR_CONST && number->value.i == 1;
}

/* ---- Reading the clauses ---- */

static const Scope *innermost(const Team *team, Leaf leaf)
{
    const Scope *scope = team->scope;
    while (scope && scope->leaf != leaf) scope = scope->outer;
    return scope;
}

bool schedule_has_members(const Team *team, Leaf leaf)
{
    const Scope *scope = innermost(team, leaf);
    return scope && !scope->is_serial;
}

/* A clause's chunk size, clamped to a limit that no real loop reaches, so that sums of chunks
 * cannot overflow. */
static IrNode *size_in(Lower *l, const Nest *n, const Clause *clause)
{
    IrNode *size = team_clause_value(l, n->construct, clause);
    if (!size) return NULL;
    size = lower_binary(l, IR_MIN, size, ir_i64(l->b, INT64_C(1) << 48));
    return lower_pin(l, "chunk", lower_binary(l, IR_MAX, size, ir_i64(l->b, 1)));
}

/* Without a schedule, adjacent threads take adjacent iterations, so that a GPU's accesses
 * coalesce. */
static Schedule exact_schedule(Lower *l, const Nest *n, const Clause *of_teams,
                               const Clause *of_threads)
{
    const Team *team = team_of(l);
    Schedule s = {0};
    if (n->among_teams && team->team)
        s.outer =
            (Distribution){"team", .member = team->team, team->team_count, size_in(l, n, of_teams)};
    if (n->among_threads && team->thread) {
        s.inner = (Distribution){"thread", .member = team->thread, team->thread_count,
                                 size_in(l, n, of_threads)};
        if (!s.inner.chunk && !clause_has_word(of_threads, "static"))
            s.inner.chunk = ir_i64(l->b, 1);
    }
    const Scope *teams = innermost(team, LEAF_TEAMS);
    s.joins = s.outer.chunk && s.inner.name && teams && teams->count;
    return s;
}

static bool has_order(Distribution distribution)
{
    return distribution.members || (distribution.chunk && !is_one(distribution.chunk));
}

static Schedule free_schedule(Lower *l, const Nest *n, const Clause *of_teams,
                              const Clause *of_threads)
{
    const Team *team = team_of(l);
    const Scope *teams = innermost(team, LEAF_TEAMS), *threads = innermost(team, LEAF_PARALLEL);
    Schedule s = {0};
    if (n->directive->leaves & LEAF_LOOP) return s;
    if (n->among_teams && schedule_has_members(team, LEAF_TEAMS))
        s.outer = (Distribution){"team", IR_PARALLEL, NULL, of_teams ? teams->count : NULL,
                                 size_in(l, n, of_teams)};
    if (n->among_threads && schedule_has_members(team, LEAF_PARALLEL)) {
        bool is_fixed =
            clause_has_word(of_threads, "static") && (!s.outer.name || has_order(s.outer));
        s.inner = (Distribution){"thread", IR_PARALLEL, NULL, is_fixed ? threads->count : NULL,
                                 size_in(l, n, of_threads)};
    }
    s.keeps_order = has_order(s.inner) ||
                    (s.inner.name ? s.outer.members && s.outer.chunk : has_order(s.outer));
    /* One team may run all iterations. */
    if (s.inner.name && !has_order(s.outer)) s.outer = (Distribution){0};
    return s;
}

Schedule schedule_of(Lower *l, const Nest *n)
{
    const Clause *of_teams = directive_clause(n->directive, CLAUSE_DIST_SCHEDULE);
    const Clause *of_threads = directive_clause(n->directive, CLAUSE_SCHEDULE);
    Schedule s =
        (team_of(l)->is_exact ? exact_schedule : free_schedule)(l, n, of_teams, of_threads);
    if (!s.inner.name) {
        s.inner = s.outer;
        s.outer = (Distribution){0};
    }
    return s;
}

/* OpenMP 5.2, sections 12.6.1 and 12.6.2. */
Schedule schedule_of_tasks(Lower *l, const Nest *n, const IrNode *count)
{
    const Clause *grain = directive_clause(n->directive, CLAUSE_GRAINSIZE);
    IrNode *size = size_in(l, n, grain ? grain : directive_clause(n->directive, CLAUSE_NUM_TASKS));
    if (clause_has_word(grain, "strict")) return (Schedule){.inner = {"task", .chunk = size}};
    IrNode *tasks = grain ? apply(l, IR_DIV, count, size) : apply(l, IR_MIN, count, size);
    tasks = lower_pin(l, "tasks", lower_binary(l, IR_MAX, tasks, ir_i64(l->b, 1)));
    return (Schedule){.inner = {"task", .members = tasks}};
}

/* ---- Distributing the iterations ---- */

static IrNode *open_loop(Lower *l, IrRole role, const char *name, IrNode *count, IrNodes *loops)
{
    IrNode *outer = l->block;
    IrVar *counter = lower_open_loop(l, name, count);
    IrNode *loop = ir_kid(outer, outer->kids.count - 1);
    loop->role = role;
    if (loops) LIST_PUSH(l->arena, *loops, loop);
    return ir_use(l->b, counter);
}

static IrNode *length_of(Lower *l, Trips trips)
{
    return trips.end ? apply(l, IR_SUB, trips.end, trips.first) : ir_i64(l->b, 1);
}

static void open_member(Lower *l, Distribution *distribution, Trips all, IrNodes *loops)
{
    if (!distribution->name || distribution->member) return;
    if (!distribution->members && !distribution->chunk) distribution->chunk = ir_i64(l->b, 1);
    IrNode *count = distribution->members ? lower_again(l, distribution->members)
                                          : divide_up(l, length_of(l, all), distribution->chunk);
    distribution->member = open_loop(l, distribution->role, distribution->name, count, loops);
}

/* The member's block of iterations. Blocks are multiples of `unit`, and differ by at most one
 * unit. */
static Trips block_of(Lower *l, Distribution distribution, Trips all, const IrNode *unit)
{
    IrNode *units = lower_pin(l, "units", divide_up(l, length_of(l, all), unit));
    IrNode *each = lower_pin(l, "each", apply(l, IR_DIV, units, distribution.members));
    IrNode *rest = lower_pin(l, "rest", apply(l, IR_REM, units, distribution.members));
    IrNode *ends[2];
    for (int i = 0; i < 2; i++) {
        IrNode *before = apply(l, IR_ADD, distribution.member, ir_i64(l->b, i));
        before = apply(l, IR_ADD, apply(l, IR_MUL, before, each), apply(l, IR_MIN, before, rest));
        before = apply(l, IR_MIN, apply(l, IR_MUL, before, unit), length_of(l, all));
        ends[i] = lower_pin(l, i ? "end" : "first", apply(l, IR_ADD, all.first, before));
    }
    return (Trips){ends[0], ends[1]};
}

/* Opens a loop over the member's chunks, if it may have several. */
static Trips chunk_of(Lower *l, Distribution distribution, Trips all, IrNodes *loops)
{
    IrNode *number = distribution.member;
    if (distribution.members) {
        IrNode *chunks = divide_up(l, length_of(l, all), distribution.chunk);
        IrNode *turns =
            divide_up(l, apply(l, IR_SUB, chunks, distribution.member), distribution.members);
        IrNode *turn = open_loop(l, IR_SEQUENTIAL, "turn", turns, loops);
        number =
            apply(l, IR_ADD, apply(l, IR_MUL, turn, distribution.members), distribution.member);
    }
    IrNode *first = lower_pin(
        l, "first", apply(l, IR_ADD, all.first, apply(l, IR_MUL, number, distribution.chunk)));
    if (is_one(distribution.chunk) || !all.end) return (Trips){first};
    return (Trips){
        first, lower_pin(l, "end",
                         apply(l, IR_MIN, apply(l, IR_ADD, first, distribution.chunk), all.end))};
}

Trips schedule_open_member(Lower *l, Schedule *s, IrNode *count, IrNodes *loops)
{
    Trips trips = {ir_i64(l->b, 0), count};
    open_member(l, &s->outer, trips, loops);
    if (s->outer.chunk)
        trips = chunk_of(l, s->outer, trips, loops);
    else if (s->outer.name)
        trips = block_of(l, s->outer, trips, s->inner.chunk ? s->inner.chunk : ir_i64(l->b, 1));
    if (s->joins) team_barrier(l);
    open_member(l, &s->inner, trips, loops);
    return trips;
}

static IrNode *open_each(Lower *l, Trips trips)
{
    if (!trips.end) return trips.first;
    IrNode *trip = open_loop(l, IR_SEQUENTIAL, "trip", length_of(l, trips), NULL);
    return lower_pin(l, "trip", apply(l, IR_ADD, trips.first, trip));
}

/* All threads step through all iterations together, with a barrier before each, and only an
 * iteration's owner runs it. */
static IrNode *open_in_turn(Lower *l, Distribution distribution, Trips all)
{
    Trips own = distribution.chunk ? all : block_of(l, distribution, all, ir_i64(l->b, 1));
    IrNode *trip = open_each(l, all);
    team_barrier(l);
    if (distribution.chunk)
        team_enter_if_thread(
            l, apply(l, IR_REM, apply(l, IR_DIV, trip, distribution.chunk), distribution.members));
    else
        lower_open_if(
            l, apply(l, IR_AND, apply(l, IR_LE, own.first, trip), apply(l, IR_LT, trip, own.end)));
    return trip;
}

IrNode *schedule_open_trips(Lower *l, const Schedule *s, Trips all)
{
    if (s->takes_turns) return open_in_turn(l, s->inner, all);
    if (s->inner.chunk) return open_each(l, chunk_of(l, s->inner, all, NULL));
    return open_each(l, s->inner.name ? block_of(l, s->inner, all, ir_i64(l->b, 1)) : all);
}
