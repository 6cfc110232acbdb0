/* The loop constructs: distribute, for, loop, simd and taskloop, alone or combined.
 *
 * A nest normally becomes one IR loop for each level. Under a schedule it becomes loops over the
 * members (teams or threads) and over each member's iterations, from which the counters are
 * computed. */
#include "front/openmp/team/nest.h"

/* ---- Counters ---- */

static bool depends_on_outer(const Nest *n, int level)
{
    return n->marking->loops.at[level].depends_on_outer;
}

/* Opens a loop for each level that has none yet, and returns the loops, outermost first. */
static IrNodes open_levels(Lower *l, Nest *n, IrRole role)
{
    IrNode *before = l->block;
    IrNodes lowered = {0};
    for (int level = n->ranges.count; level < n->marking->loops.count; level++) {
        IrNode *around = l->block;
        const LoopForm *form = &n->marking->loops.at[level];
        if (form->depends_on_outer)
            nest_give_counters(l, n, level);
        else
            lower_enter(l, before);
        Range range = range_of_loop(l, n->construct, level, n->marking->has_last_values);
        LIST_PUSH(l->arena, n->ranges, range);
        lower_enter(l, around);
        if (!n->marking->is_rectangular) lastprivates_keep_counter(l, n, level);
        IrVar *index =
            ir_var_new(l->b, range.start ? "trip" : form->name, IR_VAR_FIXED, range.first->type);
        IrNode *loop =
            ir_for(l->b, role, index, lower_again(l, range.first), lower_again(l, range.end), NULL);
        loop->hints = form->hints;
        if (lowered.count) ir_append(l->b, around, loop);
        LIST_PUSH(l->arena, lowered, loop);
        LIST_PUSH(l->arena, n->indices, ir_use(l->b, index));
        lower_enter(l, ir_body(loop));
    }
    if (lowered.count) ir_append(l->b, before, lowered.at[0]);
    return lowered;
}

static IrNode *trips_of(Lower *l, const Range *range)
{
    return range_trip(l, range, range_past(l, range));
}

/* Reads the outer levels whose bounds do not depend on each other, and returns the product of their
 * trip counts. */
static IrNode *count_trips(Lower *l, Nest *n)
{
    IrNode *count = NULL;
    for (int level = 0; level < n->marking->loops.count && !depends_on_outer(n, level); level++) {
        Range range = range_of_loop(l, n->construct, level, true);
        LIST_PUSH(l->arena, n->ranges, range);
        LIST_PUSH(l->arena, n->indices, NULL);
        IrNode *trips = trips_of(l, &range);
        count = lower_pin(l, "trips", count ? lower_binary(l, IR_MUL, count, trips) : trips);
    }
    return count;
}

static void split_trip(Lower *l, Nest *n, IrNode *trip)
{
    for (int level = n->ranges.count - 1; level >= 0; level--) {
        const Range *range = &n->ranges.at[level];
        IrNode *own = lower_again(l, trip);
        if (level) {
            IrNode *trips = lower_pin(l, "trips", trips_of(l, range));
            own = lower_binary(l, IR_REM, own, lower_again(l, trips));
            trip = lower_pin(l, "trip", lower_binary(l, IR_DIV, lower_again(l, trip), trips));
        }
        n->indices.at[level] = range_index(l, range, own);
    }
}

/* ---- One iteration ---- */

static bool is_scan(const Nest *n)
{
    return n->marking->reductions.count && n->marking->reductions.at[0].is_scan;
}

static void lower_one_iteration(Lower *l, const Nest *n)
{
    Team *team = team_of(l);
    const Scan scan = {n->reductions, n->marking->is_exclusive_scan}, *outer_scan = team->scan;
    team->scan = is_scan(n) ? &scan : NULL;
    if (team->scan) reduction_scan(l, &scan, SCAN_START);
    nest_give_counters(l, n, n->ranges.count);
    lastprivates_give_trip(l, n);
    piece_open(l, n->construct, PIECE_BODY);
    lastprivates_copy_out(l, n);
    if (team->scan) reduction_scan(l, &scan, SCAN_END);
    team->scan = outer_scan;
}

/* ---- Reductions ---- */

/* The IR loops that a nest has been lowered to. */
typedef struct LoweredNest {
    IrRole role;
    IrNode *before;      /* where the reductions' copies are combined */
    IrNodes loops;       /* under a schedule, only those down to the loop over inner members */
    IrNode *body;        /* the body of the last of `loops` */
    int first_statement; /* its first statement after the private variables, or -1 */
    bool is_scheduled;
} LoweredNest;

static void begin_reductions(Lower *l, Nest *n, LoweredNest *lowered)
{
    n->reductions = reductions_open(l, n->construct, lowered->role == IR_PARALLEL);
    lowered->before = l->block;
}

static void list_reduction(Lower *l, const LoweredNest *lowered, const Reduction *r)
{
    LIST_FOR (loop, lowered->loops) LIST_PUSH(l->arena, (*loop)->reductions, {r->var, r->combine});
}

/* Each iteration accumulates in a variable of its own, whose address it may take, and then combines
 * that into the total. */
static void reduce_by_iteration(Lower *l, const LoweredNest *lowered, Reduction *r)
{
    IrVar *own = r->var, *total = ir_var_new(l->b, own->name, IR_VAR_MUTABLE, own->type);
    pieces_declaration(l, own)->var = total;
    lower_prepend(l, lowered->body,
                  ir_statement(l->b, IR_DECLARE, own, ir_identity(l->b, r->combine, own->type)));
    IrNode *both = ir_combine(l->b, r->combine, ir_use(l->b, total), ir_use(l->b, own));
    ir_append(l->b, lowered->body, ir_statement(l->b, IR_SET, total, both));
    r->var = total;
}

/* If one thread runs the loop, it has a single copy whose running value the iterations may read.
 * That is then not listed as a reduction. */
static void end_scalar_reduction(Lower *l, const Nest *n, const LoweredNest *lowered, Reduction *r)
{
    bool is_shared = sharing_is_shared(l, lowered->body, r->var);
    bool has_many_copies =
        lowered->role == IR_PARALLEL || n->directive->leaves & (LEAF_SIMD | LEAF_LOOP);
    if (lowered->role == IR_SEQUENTIAL && lowered->is_scheduled) return;
    if (!has_many_copies && (is_shared || !reduction_only_accumulates(r, lowered->body))) return;
    if (is_shared || lowered->is_scheduled) reduce_by_iteration(l, lowered, r);
    list_reduction(l, lowered, r);
}

static void end_reductions(Lower *l, Nest *n, const LoweredNest *lowered)
{
    LIST_FOR (r, n->reductions) {
        if (r->form->is_scan) continue;
        if (r->alias && !reduction_make_atomic(l, r, lowered->body)) team_need_exact(l);
        if (r->var) end_scalar_reduction(l, n, lowered, r);
        if (!r->alias)
            reduction_end(l, r,
                          team_of(l)->is_exact && (n->among_teams || n->among_threads ||
                                                   n->directive->leaves & LEAF_TASKLOOP));
    }
}

/* The parallel loop stands for all members of the regions that share it, so it also takes over
 * those regions' reductions. */
static void join_scopes(Lower *l, const Nest *n, const LoweredNest *lowered)
{
    bool seeks_threads = n->among_threads, seeks_teams = n->among_teams;
    for (Scope *scope = team_of(l)->scope; scope; scope = scope->outer) {
        bool *seeks = scope->leaf == LEAF_TEAMS ? &seeks_teams : &seeks_threads;
        if (!*seeks) continue;
        *seeks = false;
        LIST_PUSH(l->arena, scope->loops, {lowered->loops.at[0], team_of(l)->version_choice});
        LIST_FOR (r, scope->reductions) {
            if (!r->var || !ir_sets(lowered->body, r->var)) continue;
            if (sharing_is_shared(l, lowered->body, r->var) ||
                (lowered->is_scheduled && !reduction_only_accumulates(r, lowered->body)))
                team_need_exact(l);
            list_reduction(l, lowered, r);
        }
    }
}

/* ---- The nest ---- */

static void open_plain(Lower *l, Nest *n, LoweredNest *lowered)
{
    bool is_one_thread = lowered->role == IR_SEQUENTIAL &&
                         n->directive->leaves & ~(unsigned)(LEAF_SIMD | LEAF_LOOP) & LEAVES_LOOP;
    begin_reductions(l, n, lowered);
    piece_open(l, n->construct, PIECE_FIRSTPRIVATE);
    if (is_one_thread) piece_open(l, n->construct, PIECE_PRIVATE);
    lowered->loops = open_levels(l, n, lowered->role);
    lowered->body = l->block;
    if (!is_one_thread) piece_open(l, n->construct, PIECE_PRIVATE);
    lowered->first_statement = l->block == lowered->body ? l->block->kids.count : -1;
}

/* In the free form, if a member changes a firstprivate copy, the region needs the exact form. */
static void open_scheduled(Lower *l, Nest *n, LoweredNest *lowered, Schedule schedule)
{
    IrNode *count = count_trips(l, n);
    if (n->directive->leaves & LEAF_TASKLOOP) schedule = schedule_of_tasks(l, n, count);
    begin_reductions(l, n, lowered);
    if (lowered->role == IR_PARALLEL) piece_open(l, n->construct, PIECE_FIRSTPRIVATE);
    Trips all = schedule_open_member(l, &schedule, count, &lowered->loops);
    lowered->body = l->block;
    if (lowered->role != IR_PARALLEL) piece_open(l, n->construct, PIECE_FIRSTPRIVATE);
    if (n->among_threads && n->marking->reads_originals) team_barrier(l);
    piece_open(l, n->construct, PIECE_PRIVATE);
    split_trip(l, n, schedule_open_trips(l, &schedule, all));
    open_levels(l, n, IR_SEQUENTIAL);
}

static LoweredNest lower_nest(Lower *l, Nest *n, IrRole role, const Schedule *schedule)
{
    Team *team = team_of(l);
    bool was_concurrent = team->is_concurrent;
    LoweredNest lowered = {role, l->block, .is_scheduled = schedule != NULL};
    if (schedule)
        open_scheduled(l, n, &lowered, *schedule);
    else
        open_plain(l, n, &lowered);
    team->is_concurrent |= role == IR_PARALLEL;
    lower_one_iteration(l, n);
    team->is_concurrent = was_concurrent;
    lower_enter(l, lowered.before);
    l->b->place = n->directive->place;
    if (role == IR_PARALLEL) join_scopes(l, n, &lowered);
    return lowered;
}

static void finish_nest(Lower *l, Nest *n, const LoweredNest *lowered)
{
    end_reductions(l, n, lowered);
    if (n->marking->is_rectangular) lastprivates_keep_counters(l, n);
}

static void lower_whole(Lower *l, Nest *n, IrRole role, const Schedule *schedule)
{
    IrNode *outer = l->block;
    LoweredNest lowered = lower_nest(l, n, role, schedule);
    finish_nest(l, n, &lowered);
    lower_enter(l, outer);
}

/* ---- A schedule in the free form ---- */

static bool is_reduced(const Nest *n, const LoweredNest *lowered, const IrVar *var)
{
    LIST_FOR (r, n->reductions)
        if (r->var == var) return reduction_only_accumulates(r, lowered->body);
    LIST_FOR (listed, lowered->loops.at[0]->reductions)
        if (listed->var == var) return true;
    return false;
}

/* Whether an iteration may read what the previous one left in a variable. Dependences through
 * memory are left for the optimiser to find. */
static bool has_carried_variable(Lower *l, const Nest *n, const LoweredNest *lowered)
{
    IrNode rest = *lowered->body;
    if (lowered->first_statement < 0) return true;
    for (int i = 0; i < lowered->first_statement; i++)
        if (ir_kid(&rest, i)->op != IR_DECLARE ||
            map_get(&openmp_of(l)->addresses, ir_kid(&rest, i)->var))
            return true;
    rest.kids.at += lowered->first_statement;
    rest.kids.count -= lowered->first_statement;
    LIST_FOR (r, n->reductions)
        if (r->var && map_get(&openmp_of(l)->addresses, r->var)) return true;
    IrNodes sets = {0};
    ir_collect(l->arena, &rest, IR_SET, &sets);
    LIST_FOR (set, sets) {
        const IrVar *var = (*set)->var;
        bool is_summed = false;
        LIST_FOR (r, n->reductions) is_summed |= r->var == var;
        if ((is_summed || sharing_is_read_first(&rest, var)) && !is_reduced(n, lowered, var))
            return true;
    }
    return false;
}

/* Lowers the loop twice, plain and scheduled. The optimiser takes the plain loops if it can prove
 * that the order does not matter. */
static void lower_both_versions(Lower *l, Nest *n, const Schedule *schedule)
{
    Team *team = team_of(l);
    IrNode *version_choice = ir_if(l->b, team_is_independent(l), NULL, NULL);
    IrNode *outer = lower_enter(l, ir_kid(version_choice, 1)), *outer_choice = team->version_choice;
    Nest plain = *n;
    team->version_choice = version_choice;
    LoweredNest lowered = lower_nest(l, &plain, IR_PARALLEL, NULL);
    bool has_plain_version = !has_carried_variable(l, &plain, &lowered);
    /* If the order matters, the host's copy must have the same number of members. */
    if (!has_plain_version && schedule->inner.members) team_need_exact(l);
    finish_nest(l, &plain, &lowered);
    team->version_choice = outer_choice;

    lower_enter(l, has_plain_version ? ir_kid(version_choice, 2) : outer);
    lower_whole(l, n, IR_PARALLEL, schedule);
    lower_enter(l, outer);
    if (has_plain_version) lower_emit(l, version_choice);
}

/* ---- Sequential execution, which is right for every loop ---- */

static bool needs_order(Lower *l, const Nest *n)
{
    if (directive_clause(n->directive, CLAUSE_ORDERED)) return true;
    if (!team_of(l)->is_exact &&
        team_features(l, piece_code(n->construct, PIECE_BODY, 0)) & HAS_CRITICAL)
        return true;
    return is_scan(n) || n->marking->needs_order ||
           (n->marking->has_last_values && !n->marking->is_rectangular);
}

static bool is_box(const Nest *n)
{
    return n->marking->is_rectangular && n->marking->is_perfect;
}

static _Noreturn void refuse_clause(Lower *l, const Nest *n, const Clause *clause, const char *why)
{
    lower_fail(l, n->directive->place, "`%s` cannot be kept to %s, or remove the clause",
               clause->text, why);
}

static const char needs_box[] = "where collapsed loops have statements between them or bounds that "
                                "depend on each other; lower `collapse`";

/* One thread runs all iterations, unless a static schedule assigns them to particular threads. */
static void lower_in_order(Lower *l, Nest *n, Schedule schedule)
{
    const Team *team = team_of(l);
    const Clause *of_teams = directive_clause(n->directive, CLAUSE_DIST_SCHEDULE);
    const Clause *of_threads = directive_clause(n->directive, CLAUSE_SCHEDULE);
    bool is_static = n->among_threads && clause_has_word(of_threads, "static");
    unsigned features = team_features(l, piece_code(n->construct, PIECE_BODY, 0));
    if (!team->is_exact && is_box(n) && is_static && schedule.inner.members) team_need_exact(l);
    if (of_teams && features & SEES_TEAM)
        refuse_clause(l, n, of_teams,
                      is_box(n) ? "where `conditional` makes the iterations run in order; use a "
                                  "reduction to find the last"
                                : needs_box);
    if (is_static && !is_box(n) && features & SEES_GEOMETRY)
        refuse_clause(l, n, of_threads, needs_box);

    IrNode *outer = l->block;
    if (n->among_teams && team->team)
        lower_open_if(l, ir_binary(l->b, IR_EQ, lower_again(l, team->team), ir_i64(l->b, 0)));
    Schedule in_turn = {.inner = schedule.inner,
                        .takes_turns = is_static && is_box(n) && team->thread};
    if (n->among_threads && !in_turn.takes_turns) team_enter_if_thread(l, ir_i64(l->b, 0));
    lower_whole(l, n, IR_SEQUENTIAL, in_turn.takes_turns ? &in_turn : NULL);
    lower_enter(l, outer);
}

/* Tasks run immediately, so a program can tell them apart only by their copies of variables. */
static void lower_tasks(Lower *l, Nest *n)
{
    const Clause *clause = directive_clause(n->directive, CLAUSE_GRAINSIZE);
    if (!clause) clause = directive_clause(n->directive, CLAUSE_NUM_TASKS);
    const IrNode *copies = piece_code(n->construct, PIECE_FIRSTPRIVATE, 0);
    bool has_tasks = clause && copies && copies->kids.count > 1;
    if (has_tasks && !is_box(n)) refuse_clause(l, n, clause, needs_box);
    lower_whole(l, n, IR_SEQUENTIAL, has_tasks ? &(Schedule){0} : NULL);
}

/* ---- Choosing the form ---- */

static bool is_parallel(const Team *team, const Nest *n)
{
    if (n->among_threads && schedule_has_members(team, LEAF_PARALLEL)) return true;
    if (n->among_teams && schedule_has_members(team, LEAF_TEAMS)) return true;

    /* If no `parallel` encloses a `loop` construct, the device may supply the threads. */
    return n->directive->leaves & LEAF_LOOP && !team->level && !team->has_one_thread;
}

/* Whether a program could notice if chunks were not cut from the fully collapsed nest. */
static bool needs_full_collapse(Lower *l, const Nest *n, const Schedule *schedule)
{
    const Clause *of_teams = directive_clause(n->directive, CLAUSE_DIST_SCHEDULE);
    const Clause *of_threads = directive_clause(n->directive, CLAUSE_SCHEDULE);
    int64_t chunk;
    bool has_chunks =
        of_threads && of_threads->value.kid &&
        (clause_has_word(of_threads, "static") ||
         !piece_is_constant(l, n->construct, of_threads->value.kid, &chunk) || chunk != 1);
    return (has_chunks || (of_teams && of_teams->value.kid)) &&
           (team_of(l)->is_exact || schedule->keeps_order);
}

static void lower_shared(Lower *l, Nest *n)
{
    const Team *team = team_of(l);
    Schedule schedule = schedule_of(l, n);
    if (needs_order(l, n) || (!is_box(n) && needs_full_collapse(l, n, &schedule)))
        lower_in_order(l, n, schedule);
    else if (team->is_exact && (n->among_teams || n->among_threads))
        lower_whole(l, n, IR_SEQUENTIAL, &schedule);
    else if (schedule.keeps_order)
        lower_both_versions(l, n, &schedule);
    else
        lower_whole(l, n, !team->is_exact && is_parallel(team, n) ? IR_PARALLEL : IR_SEQUENTIAL,
                    NULL);
}

static void find_binding(Lower *l, Nest *n, unsigned leaves)
{
    const Team *team = team_of(l);
    n->among_teams = leaves & LEAF_DISTRIBUTE;
    n->among_threads = leaves & LEAF_FOR;
    if (!(leaves & LEAF_LOOP)) return;
    const Clause *bind = directive_clause(n->directive, CLAUSE_BIND);
    bool is_implied = !bind && team->scope && !team->is_in_shared_work;
    n->among_teams =
        clause_has_word(bind, "teams") || (is_implied && team->scope->leaf == LEAF_TEAMS);
    n->among_threads = clause_has_word(bind, "parallel") || (is_implied && !n->among_teams);
    if (team->is_in_shared_work) n->among_teams = n->among_threads = false;
}

void team_lower_loop(Lower *l, const Construct *c, unsigned leaves)
{
    Team *team = team_of(l);
    Nest n = {c, c->directive, c->marking};
    find_binding(l, &n, leaves);

    bool was_in_shared_work = team->is_in_shared_work;
    team->is_in_shared_work = true;
    if (leaves & LEAF_TASKLOOP)
        lower_tasks(l, &n);
    else
        lower_shared(l, &n);
    team->is_in_shared_work = was_in_shared_work;

    bool waits =
        !(n.directive->leaves & LEAF_PARALLEL) && !directive_clause(n.directive, CLAUSE_NOWAIT);
    if (n.among_threads && waits) team_barrier(l);
}
