/* The loop constructs: distribute, for, loop, simd and taskloop, alone or combined.
 *
 * A nest normally becomes one IR loop for each level. Under a schedule it becomes loops over the
 * members (teams or threads) and over each member's iterations, from which the counters are
 * computed. */
#include "front/openmp/nest.h"

/* ---- Counters ---- */

static bool depends_on_outer(const Nest *n, int level)
{
    for (int i = 0; i < level; i++)
        if (range_depends_on(n->loops.at[level], source_loop_counter(n->loops.at[i]))) return true;
    return false;
}

static void bind_counter(Lower *l, const Nest *n, int level, bool names_it)
{
    const Range *range = &n->ranges.at[level];
    Value value = range_counter(l, range, lower_again(l, n->indices.at[level]));
    if (names_it) value.node = lower_pin(l, range->counter->name, value.node);
    lower_bind(l, range->counter, value);
}

/* Opens a loop for each level that has none yet, and returns the loops, outermost first. */
static IrNodes open_levels(Lower *l, Nest *n, IrRole role)
{
    IrNode *before = l->block;
    IrNodes lowered = {0};
    for (int level = n->ranges.count; level < n->loops.count; level++) {
        IrNode *around = l->block;
        if (!depends_on_outer(n, level)) lower_enter(l, before);
        Range range = range_of_loop(l, n->loops.at[level], n->lastprivates.count > 0);
        LIST_PUSH(l->arena, n->ranges, range);
        lower_enter(l, around);
        if (!n->is_rectangular) lastprivates_keep_counter(l, n, level);
        IrVar *index = ir_var_new(l->b, range.start ? "trip" : range.counter->name, IR_VAR_FIXED,
                                  range.first->type);
        IrNode *loop =
            ir_for(l->b, role, index, lower_again(l, range.first), lower_again(l, range.end), NULL);
        loop->hints = l->dialect->hints_for(l, n->loops.at[level]);
        if (lowered.count) ir_append(l->b, around, loop);
        LIST_PUSH(l->arena, lowered, loop);
        LIST_PUSH(l->arena, n->indices, ir_use(l->b, index));
        bind_counter(l, n, level, false);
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
    for (int level = 0; level < n->loops.count && !depends_on_outer(n, level); level++) {
        Range range = range_of_loop(l, n->loops.at[level], true);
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
        bind_counter(l, n, level, false);
    }
}

/* ---- One iteration ---- */

static void bind_first_values(Lower *l, const Nest *n)
{
    if (n->directive->leaves & LEAF_TASKLOOP)
        data_task_copies(l, n->probe);
    else
        data_firstprivate(l, n->probe);
}

static void bind_privates(Lower *l, const Nest *n)
{
    LIST_FOR (loop, n->further) {
        Decl *counter = source_loop_counter(*loop);
        if (counter && ast_kid(*loop, 0)->kind == NODE_ASSIGN &&
            (n->among_teams || n->among_threads))
            lower_bind(l, counter, lower_local(l, counter->name, counter->type));
    }
    data_private(l, n->probe, CLAUSE_PRIVATE);
    data_private(l, n->probe, CLAUSE_LASTPRIVATE);
}

static void lower_one_iteration(Lower *l, const Nest *n)
{
    for (int level = 0; level < n->ranges.count; level++) bind_counter(l, n, level, true);
    lastprivates_bind(l, n);
    Node *body = ast_kid(n->loops.at[n->loops.count - 1], 3);
    LIST_FOR (range, n->ranges)
        if (ast_uses(body, range->counter) & AST_WRITTEN)
            lower_fail(l, body->place,
                       "this loop's body changes its counter '%s', so its iterations "
                       "cannot be shared out; change a copy instead",
                       range->counter->name);
    lower_iteration(l, body);
    lastprivates_copy_out(l, n);
}

/* ---- Reductions ---- */

/* The IR loops that a nest has been lowered to. */
typedef struct LoweredNest {
    IrRole role;
    IrNode *before;      /* the block that holds them */
    IrNodes loops;       /* under a schedule, only those down to the loop over inner members */
    IrNode *body;        /* the body of the last of `loops` */
    int first_statement; /* its first statement after the private variables */
    bool is_scheduled;
    IrVars aliases; /* one for each reduction, or NULL */
} LoweredNest;

static bool is_plain_number(const Reduction *r)
{
    return !r->count && !r->declared && r->original.type->kind == CTYPE_NUMBER;
}

static void begin_reductions(Lower *l, Nest *n, LoweredNest *lowered)
{
    LIST_FOR (r, n->reductions) {
        IrVar *alias = NULL;
        if (lowered->role == IR_SEQUENTIAL || is_plain_number(r))
            reduction_begin(l, r);
        else if (r->count && !r->declared && r->original.type->kind == CTYPE_NUMBER)
            alias = reduction_alias(l, r);
        else
            team_need_exact(l);
        LIST_PUSH(l->arena, lowered->aliases, alias);
    }
}

static void list_reduction(Lower *l, const LoweredNest *lowered, const Reduction *r)
{
    LIST_FOR (loop, lowered->loops)
        LIST_PUSH(l->arena, (*loop)->reductions, {r->copy.var, r->combine});
}

/* Each iteration accumulates in a variable of its own, whose address it may take, and then combines
 * that into the total. */
static void reduce_by_iteration(Lower *l, const LoweredNest *lowered, Reduction *r)
{
    IrVar *own = r->copy.var, *total = ir_var_new(l->b, own->name, IR_VAR_MUTABLE, own->type);
    LIST_FOR (statement, lowered->before->kids)
        if ((*statement)->op == IR_DECLARE && (*statement)->var == own) (*statement)->var = total;
    lower_prepend(l, lowered->body,
                  ir_statement(l->b, IR_DECLARE, own, ir_identity(l->b, r->combine, own->type)));
    IrNode *both = ir_combine(l->b, r->combine, ir_use(l->b, total), ir_use(l->b, own));
    ir_append(l->b, lowered->body, ir_statement(l->b, IR_SET, total, both));
    r->copy.var = total;
}

/* If one thread runs the loop, it has a single copy whose running value the iterations may read.
 * That is then not listed as a reduction. */
static void end_scalar_reduction(Lower *l, const Nest *n, const LoweredNest *lowered, Reduction *r)
{
    bool is_shared = sharing_is_shared(l, lowered->body, r->copy.var);
    bool has_many_copies =
        lowered->role == IR_PARALLEL || n->directive->leaves & (LEAF_SIMD | LEAF_LOOP);
    if (lowered->role == IR_SEQUENTIAL && lowered->is_scheduled) return;
    if (!has_many_copies && (is_shared || !reduction_only_accumulates(r, lowered->body))) return;
    if (is_shared || lowered->is_scheduled) reduce_by_iteration(l, lowered, r);
    list_reduction(l, lowered, r);
}

static void end_reductions(Lower *l, Nest *n, const LoweredNest *lowered)
{
    for (int i = 0; i < lowered->aliases.count; i++) {
        Reduction *r = &n->reductions.at[i];
        const IrVar *alias = lowered->aliases.at[i];
        if (alias && !reduction_make_atomic(l, r, lowered->body, alias)) team_need_exact(l);
        if (is_plain_number(r)) end_scalar_reduction(l, n, lowered, r);
        if (!alias)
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
            if (!is_plain_number(r) || !ir_sets(lowered->body, r->copy.var)) continue;
            if (sharing_is_shared(l, lowered->body, r->copy.var) ||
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
    bind_first_values(l, n);
    begin_reductions(l, n, lowered);
    if (is_one_thread) bind_privates(l, n);
    lowered->loops = open_levels(l, n, lowered->role);
    lowered->body = l->block;
    if (!is_one_thread) bind_privates(l, n);
    lowered->first_statement = l->block->kids.count;
}

/* In the free form, if a member changes a firstprivate copy, the region needs the exact form. */
static void open_scheduled(Lower *l, Nest *n, LoweredNest *lowered, Schedule schedule)
{
    IrNode *count = count_trips(l, n);
    if (n->directive->leaves & LEAF_TASKLOOP) schedule = schedule_of_tasks(l, n, count);
    if (lowered->role == IR_PARALLEL) bind_first_values(l, n);
    begin_reductions(l, n, lowered);
    Trips all = schedule_open_member(l, &schedule, count, &lowered->loops);
    lowered->body = l->block;
    if (lowered->role != IR_PARALLEL) bind_first_values(l, n);
    if (n->among_threads && lastprivates_are_read_first(n)) team_barrier(l);
    bind_privates(l, n);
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
    if (n->is_rectangular) lastprivates_keep_counters(l, n);
}

static void lower_whole(Lower *l, Nest *n, IrRole role, const Schedule *schedule)
{
    LoweredNest lowered = lower_nest(l, n, role, schedule);
    finish_nest(l, n, &lowered);
}

/* ---- A schedule in the free form ---- */

static bool is_reduced(const Nest *n, const LoweredNest *lowered, const IrVar *var)
{
    LIST_FOR (r, n->reductions)
        if (r->copy.var == var) return reduction_only_accumulates(r, lowered->body);
    LIST_FOR (listed, lowered->loops.at[0]->reductions)
        if (listed->var == var) return true;
    return false;
}

/* Whether an iteration may read what the previous one left in a variable. Dependences through
 * memory are left for the optimiser to find. */
static bool has_carried_variable(Lower *l, const Nest *n, const LoweredNest *lowered)
{
    IrNode rest = *lowered->body;
    for (int i = 0; i < lowered->first_statement; i++)
        if (ir_kid(&rest, i)->op != IR_DECLARE || map_get(&l->addresses, ir_kid(&rest, i)->var))
            return true;
    rest.kids.at += lowered->first_statement;
    rest.kids.count -= lowered->first_statement;
    LIST_FOR (r, n->reductions)
        if (r->copy.var && map_get(&l->addresses, r->copy.var)) return true;
    IrNodes sets = {0};
    ir_collect(l->arena, &rest, IR_SET, &sets);
    LIST_FOR (set, sets) {
        const IrVar *var = (*set)->var;
        bool is_summed = false;
        LIST_FOR (r, n->reductions) is_summed |= r->copy.var == var;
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
    int shadowed = l->shadowed.count;
    Nest plain = *n;
    plain.reductions = (Reductions){0};
    LIST_FOR (r, n->reductions) LIST_PUSH(l->arena, plain.reductions, *r);
    team->version_choice = version_choice;
    LoweredNest lowered = lower_nest(l, &plain, IR_PARALLEL, NULL);
    bool has_plain_version = !has_carried_variable(l, &plain, &lowered);
    /* If the order matters, the host's copy must have the same number of members. */
    if (!has_plain_version && schedule->inner.members) team_need_exact(l);
    finish_nest(l, &plain, &lowered);
    team->version_choice = outer_choice;
    lower_unbind_to(l, shadowed);

    lower_enter(l, has_plain_version ? ir_kid(version_choice, 2) : outer);
    lower_whole(l, n, IR_PARALLEL, schedule);
    lower_enter(l, outer);
    if (has_plain_version) lower_emit(l, version_choice);
}

/* ---- Sequential execution, which is right for every loop ---- */

static bool needs_order(Lower *l, const Nest *n)
{
    if (directive_clause(n->directive, CLAUSE_ORDERED)) return true;
    if (!team_of(l)->is_exact && team_features(l, n->loops.at[0]) & HAS_CRITICAL) return true;
    LIST_FOR (last, n->lastprivates)
        if (last->is_in_place || !n->is_rectangular) return true;
    return false;
}

static bool is_box(const Nest *n)
{
    return n->is_rectangular && n->is_perfect;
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
    unsigned features = team_features(l, n->loops.at[0]);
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
        team_enter_if(l, ir_binary(l->b, IR_EQ, lower_again(l, team->team), ir_i64(l->b, 0)));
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
    int shadowed = l->shadowed.count;
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    bind_first_values(l, n);
    bool has_tasks = lower_enter(l, outer)->kids.count && clause;
    lower_unbind_to(l, shadowed);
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
         !ast_integer(l->unit, ast_kid(n->probe, of_threads->value.kid), &chunk) || chunk != 1);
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

static int64_t depth_in(Lower *l, const Nest *n, ClauseKind kind)
{
    const Clause *clause = directive_clause(n->directive, kind);
    int64_t depth = 1;
    if (clause && clause->value.kid &&
        (!ast_integer(l->unit, ast_kid(n->probe, clause->value.kid), &depth) || depth < 1))
        lower_fail(l, n->directive->place, "the number in `%s` must be a positive constant",
                   clause->name);
    return depth;
}

static void read_loops(Lower *l, Nest *n)
{
    const Directive *d = n->directive;
    n->loops = source_loops(openmp_of(l)->source, n->probe);
    if (!n->loops.count) lower_fail(l, d->place, "`%s` must be followed by a `for` loop", d->name);
    int64_t collapsed = depth_in(l, n, CLAUSE_COLLAPSE), ordered = depth_in(l, n, CLAUSE_ORDERED);
    ast_collect(l->arena, ast_kid(n->loops.at[n->loops.count - 1], 3), NODE_FOR, &n->further);
    if (collapsed > n->loops.count && !n->further.count)
        lower_fail(l, d->place, "collapse(%d) asks for more loops than the %d here; lower it",
                   (int)collapsed, n->loops.count);
    int64_t missing = (ordered > collapsed ? ordered : collapsed) - n->loops.count;
    if (n->further.count > missing) n->further.count = (int)missing;
    n->is_perfect = collapsed == n->loops.count;
    n->is_rectangular = true;
    for (int level = 1; level < n->loops.count; level++)
        n->is_rectangular &= !depends_on_outer(n, level);
}

void team_lower_loop(Lower *l, Node *probe, unsigned leaves)
{
    Team *team = team_of(l);
    Nest n = {probe, directive_of(l, probe)};
    read_loops(l, &n);
    find_binding(l, &n, leaves);
    n.reductions = reductions_of(l, probe);
    lastprivates_find(l, &n);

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
