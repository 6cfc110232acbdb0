/* The `teams` and `parallel` constructs. Their "members" are the teams or the threads that they
 * start. */
#include "front/openmp/team/nest.h"

static bool is_constant(Lower *l, const Construct *c, const Clause *clause, int64_t wanted)
{
    int64_t value;
    return clause && piece_is_constant(l, c, clause->value.kid, &value) && value == wanted;
}

static bool shares_work(const Directive *d, unsigned leaves, unsigned sharing)
{
    return leaves & sharing && !clause_has_word(directive_clause(d, CLAUSE_BIND), "thread");
}

static bool is_outside(IrNode *region, const IrNode *place)
{
    const IrNode *address = place->op == IR_LOAD ? ir_kid(place, 0) : place;
    while (address->op == IR_INDEX) address = ir_kid(address, 0);
    bool is_object =
        address->op == IR_VAR && (address == place || address->var->kind == IR_VAR_ARRAY);
    return !is_object || !ir_declares(region, address->var);
}

/* Whether the code outside the region's worksharing constructs has an effect, so that it matters
 * how many members run it. */
static bool has_replicated_effect(Lower *l, const IrNode *s, IrNode *region, unsigned sharing)
{
    const CodePiece *piece = marker_piece(l, s);
    if (piece && shares_work(piece->directive, piece->directive->leaves, sharing)) return false;
    if (piece && piece->directive->leaves != LEAF_PARALLEL &&
        piece->directive->leaves != LEAF_SIMD && piece->kind == PIECE_CONSTRUCT)
        return true;
    if (marker_kind(l, s) == MARKER_REDUCTION)
        return is_outside(region, ir_kid(s, REDUCED_ORIGINAL));
    if (s->op == IR_SET) return !ir_declares(region, s->var);
    if (s->op == IR_STORE) return is_outside(region, &(IrNode){IR_LOAD, .kids = s->kids});
    if (s->op == IR_CALL) return marker_kind(l, s) == MARKER_COUNT;
    if (s->op == IR_ATOMIC || s->op == IR_PRINT) return true;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid) && has_replicated_effect(l, *kid, region, sharing)) return true;
    return false;
}

static IrNode *clamped(Lower *l, IrNode *count, const IrNode *most)
{
    if (most) count = lower_binary(l, IR_MIN, count, lower_again(l, most));
    return lower_pin(l, "count", lower_binary(l, IR_MAX, count, ir_i64(l->b, 1)));
}

/* Opens a group or an item loop, and returns its counter. */
static IrNode *open_members(Lower *l, IrRole role, const char *name, const IrNode *count)
{
    IrNode *outer = l->block;
    IrVar *member = lower_open_loop(l, name, lower_again(l, count));
    ir_kid(outer, outer->kids.count - 1)->role = role;
    team_of(l)->is_concurrent = true;
    return ir_use(l->b, member);
}

/* The free form ignores a count, unless a schedule needs it or it costs nothing to read. */
static bool reads_count(Lower *l, const Construct *c, const Clause *clause)
{
    LIST_FOR (cheap, c->marking->cheap_counts)
        if (*cheap == clause) return true;
    return clause && (team_of(l)->is_exact || team_known_value(l, clause) ||
                      construct_features(l, c) & HAS_SCHEDULE);
}

void fork_limit_threads(Lower *l, const Construct *c)
{
    Team *team = team_of(l);
    const Clause *clause = directive_clause(c->directive, CLAUSE_THREAD_LIMIT);
    team->has_one_thread |= is_constant(l, c, clause, 1);
    IrNode *most = team_known_value(l, team_most_threads);
    if (reads_count(l, c, clause)) {
        team->thread_limit =
            clamped(l, team_clause_value(l, c, clause), ir_i64(l->b, MOST_THREADS));
        team->may_lack_limit = false;
    } else if (!team->thread_limit && most) {
        team->thread_limit = lower_binary(l, IR_MIN, most, ir_i64(l->b, MOST_THREADS));
        team->may_lack_limit = true;
    }
}

static void open_teams(Lower *l, const Construct *c)
{
    Team *team = team_of(l);
    IrNode *count = team_clause_value(l, c, directive_clause(c->directive, CLAUSE_NUM_TEAMS));
    if (!count)
        count = ir_i64(l->b, construct_features(l, c) & SHARES_AMONG_TEAMS ? DEFAULT_TEAMS
                                                                           : DEFAULT_IDLE_TEAMS);
    IrNode *most = team_known_value(l, team_most_teams);
    if (most)
        count = ir_select(l->b, lower_cast(l, ir_type(IR_BOOL), lower_again(l, most)), most, count);
    team->team_count = clamped(l, count, NULL);
    team->team = open_members(l, IR_GROUP, "team", team->team_count);
}

/* On a combined target directive, an `if` without a modifier is true whenever the device runs the
 * region, so it is ignored. */
static const Clause *parallel_condition(const Directive *d)
{
    const Clause *clause = directive_condition(d, "parallel");
    return clause && (clause->words.count || !(d->leaves & LEAF_TARGET)) ? clause : NULL;
}

static void open_threads(Lower *l, const Construct *c)
{
    Team *team = team_of(l);
    const Directive *d = c->directive;
    IrNode *most = team_thread_limit(l, MOST_THREADS);
    IrNode *count = team_clause_value(l, c, directive_clause(d, CLAUSE_NUM_THREADS));
    if (!count) count = team_thread_limit(l, DEFAULT_THREADS);
    IrNode *is_active = team_clause_value(l, c, parallel_condition(d));
    if (is_active)
        count = ir_select(l->b, lower_cast(l, ir_type(IR_BOOL), is_active), count, ir_i64(l->b, 1));
    team->active_count = team->thread_count = clamped(l, count, most);
    team->thread = open_members(l, IR_ITEM, "thread", team->thread_count);
}

/* Whether the region asks for a number of members, and has an effect once for each. */
static bool counts_members(Lower *l, const Construct *c, Leaf leaf, unsigned inner_leaves)
{
    const Directive *d = c->directive;
    bool is_teams = leaf == LEAF_TEAMS;
    unsigned sharing =
        is_teams ? LEAF_DISTRIBUTE | LEAF_LOOP
                 : LEAF_FOR | LEAF_LOOP | LEAF_SECTIONS | LEAF_SINGLE | LEAF_MASTER | LEAF_BARRIER;
    IrNode *body = piece_code(c, PIECE_BODY, 0);
    return body && directive_clause(d, is_teams ? CLAUSE_NUM_TEAMS : CLAUSE_NUM_THREADS) &&
           !shares_work(d, inner_leaves, sharing) && has_replicated_effect(l, body, body, sharing);
}

static void check_free(Lower *l, const Construct *c, const Scope *scope, unsigned inner_leaves)
{
    bool has_condition = scope->leaf == LEAF_PARALLEL && parallel_condition(c->directive);
    if (!scope->is_serial && (has_condition || counts_members(l, c, scope->leaf, inner_leaves)))
        team_need_exact(l);
}

/* In the free form an iteration stands for a member, so each iteration gets its own copy of what
 * would be private to a member. */
static void privatise_loops(Lower *l, const Scope *scope, IrNode *region)
{
    LIST_FOR (r, scope->reductions)
        if (scope->loops.count && r->var && map_get(&openmp_of(l)->addresses, r->var))
            team_need_exact(l);
    LIST_FOR (shared, scope->loops) {
        if (sharing_privatise(l, region, shared->loop)) continue;
        if (!shared->version_choice) team_need_exact(l);
        *shared->version_choice = *ir_kid(shared->version_choice, 2);
    }
}

/* Returns whether the `parallel` has one thread. Only one of a nest of them may have more. */
static bool enter_parallel(Lower *l, const Construct *c, unsigned inner_leaves, bool is_one)
{
    Team *team = team_of(l);
    const Directive *d = c->directive;
    bool is_serial = is_one || team->has_one_thread || is_constant(l, c, parallel_condition(d), 0);

    /* The software twin of a core runs once, not once for each thread. */
    bool is_twin = !inner_leaves && directive_clause(d, CLAUSE_MODULE);
    team->has_one_thread |= !is_serial || is_twin;
    team->level = lower_binary(l, IR_ADD, known_or(l, team->level, 0), ir_i64(l->b, 1));
    team->thread = team->thread_count = team->is_alone = NULL;
    return is_serial || is_twin;
}

/* `is_one` lowers the construct for the case that its clause asks for one member. */
static Scope lower_fork(Lower *l, const Construct *c, Leaf leaf, unsigned inner_leaves, bool is_one)
{
    Team *team = team_of(l), outer_team = *team;
    const Directive *d = c->directive;
    bool is_teams = leaf == LEAF_TEAMS;
    if (is_teams && (team->scope || !l->func->is_kernel))
        lower_fail(l, d->place, "`teams` must stand directly inside `target`; move it there");
    const Clause *count = directive_clause(d, is_teams ? CLAUSE_NUM_TEAMS : CLAUSE_NUM_THREADS);
    is_one |= is_constant(l, c, count, 1);
    if (is_teams) fork_limit_threads(l, c);
    Scope scope = {team->scope, leaf};
    scope.is_serial = is_teams ? is_one : enter_parallel(l, c, inner_leaves, is_one);
    team->scope = &scope;
    team->is_in_shared_work = false;

    if (!team->is_exact && !scope.is_serial && reads_count(l, c, count))
        scope.count = clamped(l, team_clause_value(l, c, count),
                              is_teams ? NULL : team_thread_limit(l, MOST_THREADS));
    IrNode *region = ir_block(l->b, NULL), *outer = lower_enter(l, region);
    scope.around = region;
    if (!team->is_exact)
        check_free(l, c, &scope, inner_leaves);
    else if (is_teams)
        open_teams(l, c);
    else if (!scope.is_serial)
        open_threads(l, c);
    if (team->is_exact && count) scope.count = is_teams ? team->team_count : team->thread_count;

    /* The clauses of a combined directive take effect on its innermost leaf that has them. */
    bool has_data = !(inner_leaves & (LEAF_PARALLEL | LEAVES_LOOP | LEAF_SECTIONS));
    if (has_data) scope.reductions = reductions_open(l, c, false);
    IrNode *reducing = l->block;
    if (has_data) team_open_copies(l, c);
    team_lower_leaves(l, c, inner_leaves);
    lower_enter(l, reducing);
    LIST_FOR (r, scope.reductions) reduction_end(l, r, team->is_exact);
    privatise_loops(l, &scope, region);

    lower_enter(l, outer);
    LIST_FOR (statement, region->kids) lower_emit(l, *statement);
    *team = outer_team;
    return scope;
}

/* Whether iterations pass values to each other through a shared variable. The optimiser would not
 * see that dependence. */
static bool has_carried_variable(Lower *l, const Scope *scope)
{
    LIST_FOR (shared, scope->loops) {
        IrNodes sets = {0};
        ir_collect(l->arena, shared->loop, IR_SET, &sets);
        LIST_FOR (set, sets)
            if (!ir_declares(scope->around, (*set)->var) &&
                sharing_is_read_first(ir_body(shared->loop), (*set)->var))
                return true;
    }
    return false;
}

/* Returns `others` || "the clause asks for one member". */
static IrNode *or_asks_for_one(Lower *l, IrNode *others, const Construct *c, ClauseKind kind)
{
    const Clause *clause = directive_clause(c->directive, kind);
    if (!reads_count(l, c, clause)) return others;
    return lower_binary(l, IR_OR, others,
                        lower_binary(l, IR_LE, team_clause_value(l, c, clause), ir_i64(l->b, 1)));
}

static bool is_never(const IrNode *condition)
{
    return condition->op == IR_CONST && !condition->value.i;
}

/* Whether thread_limit is one. Inside a shared loop this is not tested again, since the enclosing
 * `teams` has done so, and a branch there would keep the optimiser from collapsing the loops. */
static IrNode *is_limited_to_one(Lower *l)
{
    const Team *team = team_of(l);
    if (!team->thread_limit || team->may_lack_limit || team->is_concurrent)
        return ir_bool(l->b, false);
    return lower_binary(l, IR_LE, team_thread_limit(l, 0), ir_i64(l->b, 1));
}

/* The condition under which the region has one member, so that a program can rely on the order of
 * iterations. A loop that both teams and threads share has an order only if there is one of each,
 * or within one team's chunk. */
static IrNode *runs_in_order(Lower *l, const Construct *c, Leaf leaf, unsigned inner_leaves)
{
    IrNode *never = ir_bool(l->b, false), *is_limited = is_limited_to_one(l);
    if (leaf == LEAF_PARALLEL) {
        bool is_free = inner_leaves & LEAF_DISTRIBUTE &&
                       schedule_has_members(team_of(l), LEAF_TEAMS) &&
                       !directive_clause(c->directive, CLAUSE_DIST_SCHEDULE);
        return is_free ? never : or_asks_for_one(l, is_limited, c, CLAUSE_NUM_THREADS);
    }
    IrNode *has_one_team = or_asks_for_one(l, never, c, CLAUSE_NUM_TEAMS);
    is_limited = or_asks_for_one(l, is_limited, c, CLAUSE_THREAD_LIMIT);
    if (inner_leaves & LEAF_PARALLEL) {
        IrNode *is_alone = or_asks_for_one(l, is_limited, c, CLAUSE_NUM_THREADS);
        if (is_never(has_one_team) || is_never(is_alone)) return ir_bool(l->b, false);
        return lower_binary(l, IR_AND, has_one_team, is_alone);
    }

    /* A constant limit needs no branch. It is always valid for one team to do the work of all. */
    bool has_threads = is_limited->op != IR_CONST &&
                       team_features(l, piece_code(c, PIECE_BODY, 0)) & HAS_CONSTRUCT;
    return has_threads ? lower_binary(l, IR_OR, has_one_team, is_limited) : has_one_team;
}

/* In the free form, a count that is not a constant may turn out to be one, and a single member runs
 * its loops in order. So the region is lowered for both cases. If the optimiser proves that order
 * does not matter, it removes the ordered one. */
static void lower_for_any_count(Lower *l, const Construct *c, Leaf leaf, unsigned inner_leaves)
{
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    Scope scope = lower_fork(l, c, leaf, inner_leaves, false);
    IrNode *several = lower_enter(l, outer);
    bool is_free = !team_of(l)->is_exact && !scope.is_serial && scope.loops.count;
    IrNode *is_one = is_free ? runs_in_order(l, c, leaf, inner_leaves) : NULL;
    if (!is_one || is_never(is_one)) {
        LIST_FOR (statement, several->kids) lower_emit(l, *statement);
        return;
    }
    IrNode *choice = ir_if(l->b, is_one, NULL, several);
    lower_enter(l, ir_kid(choice, 1));
    lower_fork(l, c, leaf, inner_leaves, true);
    if (!has_carried_variable(l, &scope)) {
        choice = ir_if(l->b, team_is_independent(l), NULL, choice);
        lower_enter(l, ir_kid(choice, 1));
        lower_fork(l, c, leaf, inner_leaves, false);
    }
    lower_enter(l, outer);
    lower_emit(l, choice);
}

/* A function that other files call learns only at run time whether it is already inside a
 * `parallel`. If not, it starts threads, provided that it asks for a number of them and could
 * observe the difference. */
static void lower_in_function(Lower *l, const Construct *c, unsigned inner_leaves)
{
    Team *team = team_of(l);
    const Directive *d = c->directive;
    unsigned features = construct_features(l, c);
    bool can_observe_threads =
        features & SEES_GEOMETRY || counts_members(l, c, LEAF_PARALLEL, inner_leaves) ||
        (features & HAS_SCHEDULE && directive_clause(d, CLAUSE_FIRSTPRIVATE));
    IrNode *outer = l->block;
    if (l->func->is_exported && directive_clause(d, CLAUSE_NUM_THREADS) && can_observe_threads) {
        IrNode *choice = ir_if(l->b, context_is_outside_parallel(l), NULL, NULL);
        lower_emit(l, choice);
        lower_enter(l, ir_kid(choice, 1));
        team->has_one_thread = false;
        lower_fork(l, c, LEAF_PARALLEL, inner_leaves, false);
        team->has_one_thread = true;
        lower_enter(l, ir_kid(choice, 2));
    }
    lower_fork(l, c, LEAF_PARALLEL, inner_leaves, false);
    lower_enter(l, outer);
}

void fork_lower(Lower *l, const Construct *c, Leaf leaf, unsigned inner_leaves)
{
    if (leaf == LEAF_PARALLEL && team_of(l)->is_alone)
        lower_in_function(l, c, inner_leaves);
    else
        lower_for_any_count(l, c, leaf, inner_leaves);
}
