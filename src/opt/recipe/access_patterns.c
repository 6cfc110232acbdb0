/* Recognises access patterns from the strides that addresses have in a typical launch. */
#include "opt/recipe/access_patterns.h"

#include "ir/math.h"
#include "opt/rewrite/rewrite.h"
#include "opt/schedule/names.h"

#include <string.h>

enum { SHORTEST_FOLD = 8, MAX_ACCUMULATORS = 8 };

Axis recipe_axis(Opt *o, const IrNode *loop)
{
    Range trips = range_of(edit_trips(o->b, loop));
    return (Axis){loop->var->name, range_typical_trips(loop), max64(trips.most, 1),
                  trips.least == trips.most};
}

int64_t recipe_iterations(const Nest *n)
{
    int64_t total = 1;
    for (int d = 0; d < n->depth; d++)
        if (__builtin_mul_overflow(total, n->band[d].trips, &total)) return INT64_MAX;
    return total;
}

int64_t recipe_power_of_two_above(int64_t number)
{
    int64_t power = 1;
    while (power < number && power < INT32_MAX) power *= 2;
    return power;
}

/* The inner axis wins a tie. An axis that is fixed at a few iterations is the last resort. */
int recipe_fastest_axis(const Nest *n)
{
    int best = n->depth - 1, best_score = -1;
    for (int d = n->depth - 1; d >= 0; d--) {
        const Axis *axis = &n->band[d];
        int score =
            axis->is_fixed && axis->trips < 8 ? 0 : 1 + axis->unit_loads + 2 * axis->unit_stores;
        if (score > best_score) best = d, best_score = score;
    }
    return best;
}

int recipe_crossing_axis(const Nest *n, int fastest)
{
    for (int d = n->depth - 1; d >= 0 && !edit_has_loop(n->body); d--)
        if (d != fastest && n->band[d].unit_loads && n->band[d].trips >= 32 &&
            n->band[fastest].trips >= 32)
            return d;
    return -1;
}

const char *recipe_counters(const Nest *n)
{
    IrNode *atomic = ir_find(n->body, IR_ATOMIC), *top = n->loops.at[0];
    IrVar *origin = atomic ? effect_origin(ir_kid(atomic, 0)) : NULL;
    if (!origin || !rewrite_counter_span(n->o, top, origin)) return NULL;
    return schedule_access_name(n->o, top, atomic);
}

/* ---- folds ---- */

static IrNode *heaviest_loop(const IrNode *block)
{
    IrNode *heaviest = NULL;
    LIST_FOR (s, block->kids)
        if ((*s)->op == IR_FOR && (!heaviest || opt_work(*s) > opt_work(heaviest))) heaviest = *s;
    return heaviest;
}

/* Counts the loads that depend on the counters of `sum` and `with`, but not on that of
 * `without`. */
static int count_operands(IrNodes loads, const IrNode *sum, const IrNode *with,
                          const IrNode *without)
{
    int count = 0;
    LIST_FOR (load, loads)
        count += ir_mentions(*load, sum->var) && ir_mentions(*load, with->var) &&
                 !ir_mentions(*load, without->var);
    return count;
}

/* Takes the longest axis that makes the fold a contraction. One that is fixed at fewer than four
 * iterations does not count. This also sets element_bytes from the loads. */
static void find_rows(const Nest *n, IrNode *sum, Fold *fold)
{
    IrNodes loads = {0};
    ir_collect(n->o->arena, sum, IR_LOAD, &loads);
    const IrNode *columns = n->loops.at[fold->columns];
    int64_t most_trips = 3;
    fold->rows = -1;
    for (int d = 0; d < n->depth; d++) {
        const IrNode *rows = n->loops.at[d];
        if (!count_operands(loads, sum, columns, rows) ||
            !count_operands(loads, sum, rows, columns))
            continue;
        int64_t trips = n->band[d].is_fixed ? n->band[d].trips : max64(n->band[d].trips, 4);
        if (trips > most_trips)
            fold->rows = d, most_trips = trips,
            fold->column_operands = count_operands(loads, sum, columns, rows);
    }
    LIST_FOR (load, loads)
        fold->element_bytes = (int)max64(fold->element_bytes, ir_size_bytes((*load)->type));
}

static void classify_loads(const Nest *n, IrNode *sum, Fold *fold)
{
    IrNodes loads = {0};
    ir_collect(n->o->arena, sum, IR_LOAD, &loads);
    LIST_FOR (load, loads) {
        int64_t across, along, near = 4 * (int64_t)ir_size_bytes((*load)->type);
        if (!opt_typical_stride(n->o, ir_kid(*load, 0), n->loops.at[fold->columns]->var, &across) ||
            !opt_typical_stride(n->o, ir_kid(*load, 0), sum->var, &along) || !across || !along)
            continue;
        across = max64(across, -across), along = max64(along, -along);
        fold->down_columns += across <= near && along > near;
        fold->sliding += across <= near && along <= near;
        fold->along_rows += along <= near && across > near;
    }
}

static bool has_costly_call(const Nest *n, IrNode *sum)
{
    static const char *const single_instructions[] = {"fabs", "fma", "fmin", "fmax", "copysign"};
    IrNodes calls = {0};
    ir_collect(n->o->arena, sum, IR_MATH, &calls);
    LIST_FOR (call, calls) {
        bool is_costly = (*call)->math->in_libm[0] && !ir_math_quick_form_of((*call)->math);
        for (int i = 0; i < COUNT_OF(single_instructions); i++)
            is_costly &= strcmp((*call)->math->name, single_instructions[i]) != 0;
        if (is_costly) return true;
    }
    return false;
}

bool recipe_find_fold(const Nest *n, Fold *fold)
{
    *fold = (Fold){.columns = recipe_fastest_axis(n)};
    IrNode *sum = heaviest_loop(n->body);
    if (!sum || n->reduces) return false;
    for (IrNode *inner; (inner = heaviest_loop(ir_body(sum))); sum = inner)
        LIST_PUSH(n->o->arena, fold->outer, sum->var->name);
    if (edit_has_loop(ir_body(sum)) || effect_is_visible(ir_body(sum))) return false;
    fold->sum = recipe_axis(n->o, sum);

    IrVars vars = {0};
    effect_free_vars(n->o->arena, sum, &vars);
    LIST_FOR (var, vars) {
        if (!ir_sets(sum, *var)) continue;
        fold->accumulators++;
        fold->element_bytes = (int)max64(fold->element_bytes, ir_size_bytes((*var)->type));
    }
    const IrNode *update = edit_only(ir_body(sum));
    update = update && update->op == IR_SET ? ir_kid(update, 0) : NULL;
    fold->adds_double_products = update && update->type.scalar == IR_F64 &&
                                 (update->op == IR_ADD || update->op == IR_SUB) &&
                                 ir_kid(update, 0)->op == IR_VAR && ir_kid(update, 1)->op == IR_MUL;
    fold->is_costly = has_costly_call(n, sum);
    find_rows(n, sum, fold);
    classify_loads(n, sum, fold);
    return (fold->sum.trips >= SHORTEST_FOLD || !fold->sum.is_fixed) && fold->accumulators >= 1 &&
           fold->accumulators <= MAX_ACCUMULATORS && fold->element_bytes <= 8;
}
