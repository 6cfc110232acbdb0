/* The `teams` and `parallel` constructs. Their "members" are the teams or the threads that they
 * start. */
#include "front/openmp/nest.h"

#include <string.h>

const char team_most_teams[] = "most_teams", team_most_threads[] = "most_threads";

static bool is_constant(Lower *l, const Node *probe, const Clause *clause, int64_t wanted)
{
    int64_t value;
    return clause && ast_integer(l->unit, ast_kid(probe, clause->value.kid), &value) &&
           value == wanted;
}

static bool shares_work(const Directive *d, unsigned leaves, unsigned sharing)
{
    return leaves & sharing && !clause_has_word(directive_clause(d, CLAUSE_BIND), "thread");
}

static bool is_declared_within(const Decl *decl, const Node *statement)
{
    return decl && !decl->is_static && decl->begin >= statement->begin &&
           decl->begin < statement->end;
}

/* Whether the code outside the region's worksharing constructs has an effect, so that it matters
 * how many members run it. */
static bool has_replicated_effect(Lower *l, Node *tree, const Node *region, unsigned sharing)
{
    if (!tree) return false;
    if (tree->kind == NODE_PROBE) {
        unsigned leaves = directive_of(l, tree)->leaves;
        if (shares_work(directive_of(l, tree), leaves, sharing)) return false;
        if (leaves != LEAF_PARALLEL && leaves != LEAF_SIMD) return true;
    }
    if (tree->kind == NODE_ASSIGN || ast_is_increment(tree)) {
        Node *object = ast_enclosing_object(ast_kid(tree, 0));
        if (!is_declared_within(ast_variable(object), region) || object->decl->is_reference)
            return true;
    }
    if ((tree->kind == NODE_CALL || tree->kind == NODE_CONSTRUCT) && tree->decl &&
        !tree->decl->is_in_system_header && !clang_CXXMethod_isDefaulted(tree->decl->cursor))
        return true;
    if (tree->kind == NODE_CALL && tree->type->kind != CTYPE_NUMBER) return true;
    if (tree->kind == NODE_CALL && (strstr(tree->text, "print") || starts_with(tree->text, "put") ||
                                    starts_with(tree->text, "__")))
        return true;
    LIST_FOR (kid, tree->kids)
        if (has_replicated_effect(l, *kid, region, sharing)) return true;
    return false;
}

bool fork_has_effect(Lower *l, Node *statement)
{
    return has_replicated_effect(l, statement, statement, 0);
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

/* Whether a count can be evaluated here from values that the kernel already has. A clause of
 * `teams` may be evaluated by the host, so the device must not follow a pointer in it. */
static bool is_cheap_to_read(Lower *l, Node *count, bool may_follow_pointers)
{
    Value value;
    if (!count || ast_is_plain_data(l->unit, count)) return true;
    if (count->kind == NODE_CALL || (count->type->kind == CTYPE_POINTER && !may_follow_pointers))
        return false;
    LIST_FOR (kid, count->kids)
        if (!is_cheap_to_read(l, *kid, may_follow_pointers)) return false;
    return count->kind == NODE_NAME ? lower_lookup(l, count->decl, &value)
                                    : count->kind != NODE_THIS && count->kind != NODE_UNSUPPORTED;
}

/* The free form ignores a count, unless a schedule needs it or it costs nothing to read. */
static bool reads_count(Lower *l, Node *probe, const Clause *clause)
{
    Value value;
    return clause && (team_of(l)->is_exact || lower_lookup(l, clause, &value) ||
                      is_cheap_to_read(l, ast_kid(probe, clause->value.kid),
                                       clause->kind == CLAUSE_NUM_THREADS) ||
                      team_features(l, probe) & HAS_SCHEDULE);
}

void fork_limit_threads(Lower *l, Node *probe)
{
    Team *team = team_of(l);
    const Clause *clause = directive_clause(directive_of(l, probe), CLAUSE_THREAD_LIMIT);
    team->has_one_thread |= is_constant(l, probe, clause, 1);
    Value most;
    if (reads_count(l, probe, clause)) {
        team->thread_limit =
            clamped(l, team_clause_value(l, probe, clause), ir_i64(l->b, MOST_THREADS));
        team->may_lack_limit = false;
    } else if (!team->thread_limit && lower_lookup(l, team_most_threads, &most)) {
        team->thread_limit = lower_binary(l, IR_MIN, most.node, ir_i64(l->b, MOST_THREADS));
        team->may_lack_limit = true;
    }
}

static void open_teams(Lower *l, Node *probe)
{
    Team *team = team_of(l);
    IrNode *count =
        team_clause_value(l, probe, directive_clause(directive_of(l, probe), CLAUSE_NUM_TEAMS));
    if (!count)
        count = ir_i64(l->b, team_features(l, probe) & SHARES_AMONG_TEAMS ? DEFAULT_TEAMS
                                                                          : DEFAULT_IDLE_TEAMS);
    Value most;
    if (lower_lookup(l, team_most_teams, &most))
        count = ir_select(l->b, lower_cast(l, ir_type(IR_BOOL), lower_again(l, most.node)),
                          most.node, count);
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

static void open_threads(Lower *l, Node *probe)
{
    Team *team = team_of(l);
    const Directive *d = directive_of(l, probe);
    IrNode *most = team_thread_limit(l, MOST_THREADS);
    IrNode *count = team_clause_value(l, probe, directive_clause(d, CLAUSE_NUM_THREADS));
    if (!count) count = team_thread_limit(l, DEFAULT_THREADS);
    IrNode *is_active = team_clause_value(l, probe, parallel_condition(d));
    if (is_active)
        count = ir_select(l->b, lower_cast(l, ir_type(IR_BOOL), is_active), count, ir_i64(l->b, 1));
    team->active_count = team->thread_count = clamped(l, count, most);
    team->thread = open_members(l, IR_ITEM, "thread", team->thread_count);
}

/* Whether the region asks for a number of members, and has an effect once for each. */
static bool counts_members(Lower *l, Node *probe, Leaf leaf, unsigned inner_leaves)
{
    const Directive *d = directive_of(l, probe);
    bool is_teams = leaf == LEAF_TEAMS;
    unsigned sharing =
        is_teams ? LEAF_DISTRIBUTE | LEAF_LOOP
                 : LEAF_FOR | LEAF_LOOP | LEAF_SECTIONS | LEAF_SINGLE | LEAF_MASTER | LEAF_BARRIER;
    Node *body = ast_kid(probe, 0);
    return directive_clause(d, is_teams ? CLAUSE_NUM_TEAMS : CLAUSE_NUM_THREADS) &&
           !shares_work(d, inner_leaves, sharing) && has_replicated_effect(l, body, body, sharing);
}

static void check_free(Lower *l, Node *probe, const Scope *scope, unsigned inner_leaves)
{
    bool has_condition = scope->leaf == LEAF_PARALLEL && parallel_condition(directive_of(l, probe));
    if (!scope->is_serial && (has_condition || counts_members(l, probe, scope->leaf, inner_leaves)))
        team_need_exact(l);
}

/* In the free form an iteration stands for a member, so each iteration gets its own copy of what
 * would be private to a member. */
static void privatise_loops(Lower *l, const Scope *scope, IrNode *region)
{
    LIST_FOR (r, scope->reductions)
        if (scope->loops.count && r->copy.var && map_get(&l->addresses, r->copy.var))
            team_need_exact(l);
    LIST_FOR (shared, scope->loops) {
        if (sharing_privatise(l, region, shared->loop)) continue;
        if (!shared->version_choice) team_need_exact(l);
        *shared->version_choice = *ir_kid(shared->version_choice, 2);
    }
}

/* Returns whether the `parallel` has one thread. Only one of a nest of them may have more. */
static bool enter_parallel(Lower *l, Node *probe, unsigned inner_leaves, bool is_one)
{
    Team *team = team_of(l);
    const Directive *d = directive_of(l, probe);
    bool is_serial =
        is_one || team->has_one_thread || is_constant(l, probe, parallel_condition(d), 0);

    /* The software twin of a core runs once, not once for each thread. */
    bool is_twin = !inner_leaves && directive_clause(d, CLAUSE_MODULE);
    team->has_one_thread |= !is_serial || is_twin;
    team->level = lower_binary(l, IR_ADD, known_or(l, team->level, 0), ir_i64(l->b, 1));
    team->thread = team->thread_count = team->is_alone = NULL;
    return is_serial || is_twin;
}

/* `is_one` lowers the construct for the case that its clause asks for one member. */
static Scope lower_fork(Lower *l, Node *probe, Leaf leaf, unsigned inner_leaves, bool is_one)
{
    Team *team = team_of(l), outer_team = *team;
    const Directive *d = directive_of(l, probe);
    bool is_teams = leaf == LEAF_TEAMS;
    if (is_teams && (team->scope || l->frame->function))
        lower_fail(l, d->place, "`teams` must stand directly inside `target`; move it there");
    const Clause *count = directive_clause(d, is_teams ? CLAUSE_NUM_TEAMS : CLAUSE_NUM_THREADS);
    int shadowed = l->shadowed.count;
    is_one |= is_constant(l, probe, count, 1);
    data_snapshot(l, probe);
    if (is_teams) fork_limit_threads(l, probe);
    Scope scope = {team->scope, leaf, .shadowed = l->shadowed.count};
    scope.is_serial = is_teams ? is_one : enter_parallel(l, probe, inner_leaves, is_one);
    team->scope = &scope;
    team->is_in_shared_work = false;

    if (!team->is_exact && !scope.is_serial && reads_count(l, probe, count))
        scope.count = clamped(l, team_clause_value(l, probe, count),
                              is_teams ? NULL : team_thread_limit(l, MOST_THREADS));
    IrNode *region = ir_block(l->b, NULL), *outer = lower_enter(l, region);
    scope.around = region;
    if (!team->is_exact)
        check_free(l, probe, &scope, inner_leaves);
    else if (is_teams)
        open_teams(l, probe);
    else if (!scope.is_serial)
        open_threads(l, probe);
    if (team->is_exact && count) scope.count = is_teams ? team->team_count : team->thread_count;

    /* The clauses of a combined directive take effect on its innermost leaf that has them. */
    bool has_data = !(inner_leaves & (LEAF_PARALLEL | LEAVES_LOOP | LEAF_SECTIONS));
    if (has_data) {
        scope.reductions = reductions_of(l, probe);
        data_firstprivate(l, probe);
        data_private(l, probe, CLAUSE_PRIVATE);
        LIST_FOR (r, scope.reductions) reduction_begin(l, r);
    }
    team_lower_leaves(l, probe, inner_leaves);
    LIST_FOR (r, scope.reductions) reduction_end(l, r, team->is_exact);
    privatise_loops(l, &scope, region);

    lower_enter(l, outer);
    LIST_FOR (statement, region->kids) lower_emit(l, *statement);
    *team = outer_team;
    lower_unbind_to(l, shadowed);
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
static IrNode *or_asks_for_one(Lower *l, IrNode *others, Node *probe, ClauseKind kind)
{
    const Clause *clause = directive_clause(directive_of(l, probe), kind);
    if (!reads_count(l, probe, clause)) return others;
    return lower_binary(
        l, IR_OR, others,
        lower_binary(l, IR_LE, team_clause_value(l, probe, clause), ir_i64(l->b, 1)));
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
static IrNode *runs_in_order(Lower *l, Node *probe, Leaf leaf, unsigned inner_leaves)
{
    IrNode *never = ir_bool(l->b, false), *is_limited = is_limited_to_one(l);
    if (leaf == LEAF_PARALLEL) {
        bool is_free = inner_leaves & LEAF_DISTRIBUTE &&
                       schedule_has_members(team_of(l), LEAF_TEAMS) &&
                       !directive_clause(directive_of(l, probe), CLAUSE_DIST_SCHEDULE);
        return is_free ? never : or_asks_for_one(l, is_limited, probe, CLAUSE_NUM_THREADS);
    }
    IrNode *has_one_team = or_asks_for_one(l, never, probe, CLAUSE_NUM_TEAMS);
    is_limited = or_asks_for_one(l, is_limited, probe, CLAUSE_THREAD_LIMIT);
    if (inner_leaves & LEAF_PARALLEL) {
        IrNode *is_alone = or_asks_for_one(l, is_limited, probe, CLAUSE_NUM_THREADS);
        if (is_never(has_one_team) || is_never(is_alone)) return ir_bool(l->b, false);
        return lower_binary(l, IR_AND, has_one_team, is_alone);
    }

    /* A constant limit needs no branch. It is always valid for one team to do the work of all. */
    bool has_threads =
        is_limited->op != IR_CONST && team_features(l, ast_kid(probe, 0)) & HAS_CONSTRUCT;
    return has_threads ? lower_binary(l, IR_OR, has_one_team, is_limited) : has_one_team;
}

/* In the free form, a count that is not a constant may turn out to be one, and a single member runs
 * its loops in order. So the region is lowered for both cases. If the optimiser proves that order
 * does not matter, it removes the ordered one. */
static void lower_for_any_count(Lower *l, Node *probe, Leaf leaf, unsigned inner_leaves)
{
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    Scope scope = lower_fork(l, probe, leaf, inner_leaves, false);
    IrNode *several = lower_enter(l, outer);
    bool is_free = !team_of(l)->is_exact && !scope.is_serial && scope.loops.count;
    IrNode *is_one = is_free ? runs_in_order(l, probe, leaf, inner_leaves) : NULL;
    if (!is_one || is_never(is_one)) {
        LIST_FOR (statement, several->kids) lower_emit(l, *statement);
        return;
    }
    IrNode *choice = ir_if(l->b, is_one, NULL, several);
    lower_enter(l, ir_kid(choice, 1));
    lower_fork(l, probe, leaf, inner_leaves, true);
    if (!has_carried_variable(l, &scope)) {
        choice = ir_if(l->b, team_is_independent(l), NULL, choice);
        lower_enter(l, ir_kid(choice, 1));
        lower_fork(l, probe, leaf, inner_leaves, false);
    }
    lower_enter(l, outer);
    lower_emit(l, choice);
}

/* A function that other files call learns only at run time whether it is already inside a
 * `parallel`. If not, it starts threads, provided that it asks for a number of them and could
 * observe the difference. */
static void lower_in_function(Lower *l, Node *probe, unsigned inner_leaves)
{
    Team *team = team_of(l);
    const Directive *d = directive_of(l, probe);
    unsigned features = team_features(l, probe);
    bool can_observe_threads =
        features & SEES_GEOMETRY || counts_members(l, probe, LEAF_PARALLEL, inner_leaves) ||
        (features & HAS_SCHEDULE && directive_clause(d, CLAUSE_FIRSTPRIVATE));
    IrNode *outer = l->block;
    if (l->func->is_exported && directive_clause(d, CLAUSE_NUM_THREADS) && can_observe_threads) {
        IrNode *choice = ir_if(l->b, context_is_outside_parallel(l), NULL, NULL);
        lower_emit(l, choice);
        lower_enter(l, ir_kid(choice, 1));
        team->has_one_thread = false;
        lower_fork(l, probe, LEAF_PARALLEL, inner_leaves, false);
        team->has_one_thread = true;
        lower_enter(l, ir_kid(choice, 2));
    }
    lower_fork(l, probe, LEAF_PARALLEL, inner_leaves, false);
    lower_enter(l, outer);
}

void fork_lower(Lower *l, Node *probe, Leaf leaf, unsigned inner_leaves)
{
    if (leaf == LEAF_PARALLEL && team_of(l)->is_alone)
        lower_in_function(l, probe, inner_leaves);
    else
        lower_for_any_count(l, probe, leaf, inner_leaves);
}
