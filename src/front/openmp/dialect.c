/* OpenMP's Dialect of the lowering: the runtime routines, and the analysis of which OpenMP features
 * a piece of code uses. */
#include "front/openmp/offload.h"

#include <string.h>

typedef enum Answer {
    CONSTANT,
    DEVICE_NUMBER, /* `constant` is its index in the runtime's global */
    THREAD,
    THREAD_COUNT,
    TEAM,
    TEAM_COUNT,
    THREAD_LIMIT,
    NEXT_THREAD_COUNT,
    IS_ACTIVE,
    LEVEL
} Answer;

typedef struct Routine {
    const char *name;
    Answer answer;
    int constant;
} Routine;

static const Routine routines[] = {
    {"omp_get_thread_num", THREAD},
    {"omp_get_num_threads", THREAD_COUNT},
    {"omp_get_team_num", TEAM},
    {"omp_get_num_teams", TEAM_COUNT},
    {"omp_get_thread_limit", THREAD_LIMIT},
    {"omp_get_max_threads", NEXT_THREAD_COUNT},
    {"omp_in_parallel", IS_ACTIVE},
    {"omp_get_active_level", IS_ACTIVE},
    {"omp_get_level", LEVEL},
    {"omp_is_initial_device", CONSTANT, 0},
    {"omp_get_device_num", DEVICE_NUMBER, 0},
    {"omp_get_default_device", CONSTANT, 0},
    {"omp_get_num_devices", DEVICE_NUMBER, 1},
    {"omp_get_initial_device", DEVICE_NUMBER, 1},
    {"omp_get_dynamic", CONSTANT, 0},
    {"omp_get_nested", CONSTANT, 0},
    {"omp_get_cancellation", CONSTANT, 0},
    {"omp_get_max_active_levels", CONSTANT, 1},
    {"omp_get_supported_active_levels", CONSTANT, 1},
};

static const Routine *routine_of(const Node *call)
{
    static const char renamed[] = "troika_"; /* our omp.h gives some routines this prefix */
    const char *name = call->text + (starts_with(call->text, renamed) ? strlen(renamed) : 0);
    if (!starts_with(name, "omp_")) return NULL;
    for (const Routine *routine = routines; routine < routines + COUNT_OF(routines); routine++)
        if (!strcmp(name, routine->name)) return routine;
    return NULL;
}

const char *team_host_replacement(const Node *call)
{
    const Routine *routine = routine_of(call);
    if (!routine) return NULL;
    return routine->answer == TEAM         ? "__troika_team"
           : routine->answer == TEAM_COUNT ? "__troika_teams"
                                           : NULL;
}

IrNode *team_thread_limit(Lower *l, int otherwise)
{
    const IrNode *limit = team_of(l)->thread_limit;
    if (!team_of(l)->may_lack_limit) return known_or(l, limit, otherwise);
    return ir_select(l->b, lower_binary(l, IR_EQ, lower_again(l, limit), ir_i64(l->b, 0)),
                     ir_i64(l->b, otherwise), lower_again(l, limit));
}

static IrNode *device_number(Lower *l, int index)
{
    static const char name[] = "__troika_device_numbers";
    IrVar *numbers = map_get(&l->symbols, name);
    if (!numbers) map_put(l->arena, &l->symbols, name, numbers = ir_global_new(l->b, name));
    return ir_load(l->b, ir_type(IR_I32),
                   ir_index(l->b, ir_use(l->b, numbers), ir_i64(l->b, index), sizeof(int32_t)));
}

static IrNode *answer_of(Lower *l, const Routine *routine)
{
    const Team *team = team_of(l);
    switch (routine->answer) {
    case DEVICE_NUMBER: return device_number(l, routine->constant);
    case THREAD: return known_or(l, team->thread, 0);
    case THREAD_COUNT: return known_or(l, team->thread_count, 1);
    case TEAM: return known_or(l, team->team, 0);
    case TEAM_COUNT: return known_or(l, team->team_count, 1);
    case THREAD_LIMIT: return team_thread_limit(l, MOST_THREADS);
    case NEXT_THREAD_COUNT: return team_thread_limit(l, DEFAULT_THREADS);
    case IS_ACTIVE:
        return lower_binary(l, IR_LT, ir_i64(l->b, 1), known_or(l, team->active_count, 1));
    case LEVEL: return known_or(l, team->level, 0);
    default: return ir_i64(l->b, routine->constant);
    }
}

static bool lower_routine(Lower *l, Node *call, Value *result)
{
    unsupported_check_call(l, call);
    const Routine *routine = routine_of(call);
    if (!routine) return false;
    if (routine->answer >= THREAD && !team_of(l)->is_exact) team_need_exact(l);
    *result = value_scalar(call->type, lower_cast(l, call->type->ir, answer_of(l, routine)));
    return true;
}

static unsigned directive_features(const Directive *d)
{
    unsigned features = 0;
    if (d->leaves & ~(unsigned)(LEAF_TARGET | LEAF_ATOMIC | LEAF_SIMD | LEAVES_DECLARATIVE))
        features |= HAS_CONSTRUCT;
    if (d->leaves & LEAF_CRITICAL) features |= HAS_CRITICAL;
    if (d->leaves & (LEAF_DISTRIBUTE | LEAF_LOOP)) features |= SHARES_AMONG_TEAMS;
    if (d->leaves & (LEAF_TASK | LEAF_TASKLOOP)) features |= HAS_TASK;
    if (directive_clause(d, CLAUSE_SCHEDULE) || directive_clause(d, CLAUSE_DIST_SCHEDULE))
        features |= HAS_SCHEDULE;
    return features;
}

unsigned team_function_features(Lower *l, Decl *function)
{
    Map *known = &openmp_of(l)->features;
    unsigned *features = map_get(known, function);
    if (!features) {
        features = NEW(l->arena, unsigned);
        map_put(l->arena, known, function, features);
        *features = team_features(l, ast_definition(l->unit, function));
    }
    return *features;
}

unsigned team_features(Lower *l, Node *tree)
{
    if (!tree) return 0;
    unsigned features = 0;
    if (tree->kind == NODE_PROBE) {
        features = directive_features(directive_of(l, tree));
        if (directive_of(l, tree)->leaves & LEAF_TARGET) /* the host evaluates its clauses */
            return features | team_features(l, ast_kid(tree, 0));
    } else if (tree->kind == NODE_CALL && routine_of(tree)) {
        features = routine_of(tree)->answer < THREAD ? 0 : SEES_GEOMETRY;
        if (team_host_replacement(tree)) features |= SEES_TEAM;
    } else if ((tree->kind == NODE_CALL || tree->kind == NODE_CONSTRUCT) && tree->decl &&
               !tree->decl->is_in_system_header) {
        features = team_function_features(l, tree->decl);
        if (features & HAS_CONSTRUCT) features |= CALLS_CONSTRUCT;
        if (!tree->decl->is_defined || tree->decl->is_weak) features |= CALLS_OTHER_FILE;
        if (features & SEES_TEAM) features |= CALLS_FOR_TEAM;
    }
    LIST_FOR (kid, tree->kids) features |= team_features(l, *kid);
    return features;
}

static bool must_inline(Lower *l, Decl *function)
{
    if (l->func->is_kernel && twin_calls_inline(l, openmp_of(l)->region, function)) return true;
    return !function->is_in_system_header &&
           team_function_features(l, function) & ~(unsigned)CALLS_OTHER_FILE;
}

static bool is_on_device(Lower *l, const Decl *decl)
{
    return source_residence(openmp_of(l)->source, decl) != ON_HOST;
}

static bool check_variable(Lower *l, Decl *variable, Value *value)
{
    (void)value;
    unsupported_check_variable(l, variable, l->b->place);
    if (clang_getCursorTLSKind(variable->cursor) != CXTLS_None && !variable->is_const)
        lower_fail(l, l->b->place,
                   "'%s' is thread-local, which device code does not support; use a variable that "
                   "is declared inside `parallel`",
                   variable->name);
    return false;
}

static void lower_probe(Lower *l, Node *probe)
{
    if (directive_of(l, probe)->leaves & LEAVES_DECLARATIVE) return;
    const Directive *d = team_checked_directive(l, probe);
    if (d->leaves & LEAVES_DEVICE)
        lower_fail(l, d->place,
                   "`%s` cannot stand in code that already runs on a device; move it "
                   "to the host's code, or remove it",
                   d->name);
    team_lower_directive(l, probe);
}

static IrLoopHints hints_for(Lower *l, const Node *loop)
{
    const Source *source = openmp_of(l)->source;
    return hints_at(source->hints, source_offset(source, loop->begin));
}

const Dialect openmp_dialect = {.call = lower_routine,
                                .probe = lower_probe,
                                .must_inline = must_inline,
                                .is_on_device = is_on_device,
                                .enter_function = context_enter,
                                .hints_for = hints_for,
                                .variable = check_variable,
                                .add_context = context_add_parameters,
                                .pass_context = context_pass};
