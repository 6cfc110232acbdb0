/* OpenMP's runtime routines in device code, and which of its features a piece of code uses. */
#include "front/openmp/team/team.h"

#include "front/openmp/device/device.h"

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

static const Routine *routine_of(const char *name)
{
    static const char renamed[] = "troika_"; /* our omp.h gives some routines this prefix */
    if (starts_with(name, renamed)) name += strlen(renamed);
    if (!starts_with(name, "omp_")) return NULL;
    for (const Routine *routine = routines; routine < routines + COUNT_OF(routines); routine++)
        if (!strcmp(name, routine->name)) return routine;
    return NULL;
}

const char *team_host_replacement(const Node *call)
{
    const Routine *routine = routine_of(call->text);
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

bool routine_import(Lower *l, Call *call)
{
    const Routine *routine = routine_of(call->name);
    if (!routine) return false;
    IrType type = import_part_types(l, LLVMTypeOf(call->instruction)).at[0].type;
    IrNode *row = ir_i64(l->b, routine - routines);
    call_returns(l, call,
                 routine->answer < THREAD
                     ? lower_cast(l, type, answer_of(l, routine))
                     : marker_emit(l, MARKER_ROUTINE, type, (IrNodes){&row, 1}));
    return true;
}

IrNode *routine_answer(Lower *l, int row)
{
    if (!team_of(l)->is_exact) team_need_exact(l);
    return lower_pin(l, routines[row].name + strlen("omp_"), answer_of(l, &routines[row]));
}

/* ---- Features ---- */

unsigned routine_features(const char *name)
{
    const Routine *routine = routine_of(name);
    if (!routine || routine->answer < THREAD) return 0;
    return SEES_GEOMETRY |
           (routine->answer == TEAM || routine->answer == TEAM_COUNT ? SEES_TEAM : 0);
}

unsigned directive_features(const Directive *d)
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

unsigned team_features(Lower *l, const IrNode *tree)
{
    if (!tree) return 0;
    const CodePiece *piece = marker_piece(l, tree);
    unsigned features = piece ? directive_features(piece->directive) : 0;
    MarkerKind marker = marker_kind(l, tree);
    if (marker == MARKER_ROUTINE) return routine_features(routines[ir_kid(tree, 0)->value.i].name);
    if (marker == MARKER_LOCK) return HAS_CRITICAL;
    if (tree->op == IR_CALL && marker == MARKER_COUNT)
        return device_features(l, ((Function *)map_get(&l->function_of, tree->callee))->llvm);
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid)) features |= team_features(l, *kid);
    return features;
}
