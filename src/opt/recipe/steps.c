/* The steps, and the short sequences of steps, that several recipes use. */
#include "opt/recipe/steps.h"

#include "opt/rewrite/rewrite.h"
#include "opt/schedule/schedule.h"

enum { MAX_STAGED = 25 }; /* loads that one call stages */

Parts recipe_parts(const Nest *n, const char *loop)
{
    Parts parts = {loop};
    for (int i = 0; i < MAX_PARTS; i++) parts.at[i] = rewrite_part_name(n->o, loop, i);
    return parts;
}

Strings recipe_join(const Nest *n, Strings first, Strings second)
{
    Strings both = {0};
    LIST_FOR (name, first) LIST_PUSH(n->o->arena, both, *name);
    LIST_FOR (name, second) LIST_PUSH(n->o->arena, both, *name);
    return both;
}

Strings recipe_other_axes(const Nest *n, int one, int other)
{
    Strings names = {0};
    for (int d = 0; d < n->depth; d++)
        if (d != one && d != other) LIST_PUSH(n->o->arena, names, n->band[d].name);
    return names;
}

bool recipe_apply(Nest *n, Step step)
{
    bool is_applied = schedule_apply(n->o, n->root, &step);
    n->has_refusal |= !is_applied;
    return is_applied;
}

bool recipe_split(Nest *n, const char *loop, StepSizes sizes)
{
    return recipe_apply(n, (Step){STEP_SPLIT, .loop = loop, .sizes = sizes});
}

bool recipe_reorder(Nest *n, Strings loops)
{
    return recipe_apply(n, (Step){STEP_REORDER, .loops = loops});
}

bool recipe_bind(Nest *n, IrRole role, Strings loops)
{
    return recipe_apply(n, (Step){STEP_BIND, .role = role, .loops = loops});
}

bool recipe_privatise_sums(Nest *n, const char *around, Strings over)
{
    return recipe_apply(n, (Step){STEP_PRIVATISE_SUMS, .loop = around, .loops = over});
}

bool recipe_privatise_counters(Nest *n, const char *access, const char *loop)
{
    return recipe_apply(n, (Step){STEP_PRIVATISE_COUNTERS, .access = access, .loop = loop});
}

bool recipe_align(Nest *n, Axis *axis, int64_t tile_bytes)
{
    IrNode *loop = schedule_find_loop(n->root, axis->name), *store = ir_find(loop, IR_STORE);
    int64_t first, stride;
    if (!store || edit_has_loop(ir_body(loop)) || !ir_is_number(ir_kid(loop, 0), &first) ||
        first < 0 || first > INT32_MAX)
        return true;
    Poly offset = poly_address(n->o->arena, ir_kid(store, 0)).offset;
    if (!poly_constant_stride(n->o->arena, offset, loop->var, &stride) ||
        stride != ir_size_bytes(ir_accessed_type(store)))
        return true;
    int64_t padding =
        ((offset.constant + first * stride) % tile_bytes + tile_bytes) % tile_bytes / stride;
    if (!padding || axis->trips * stride < 8 * tile_bytes || !KNOB(n, "aligned", 1, 0, 1))
        return true;
    axis->trips += padding;
    return recipe_apply(n, (Step){STEP_PAD, .loop = axis->name, .padding = padding});
}

/* ---- staging ---- */

Step recipe_staging(const char *around, Strings over)
{
    return (Step){STEP_STAGE, .loop = around, .loops = over};
}

static bool moves_along(const Nest *n, const IrNode *access, const char *loop)
{
    return ir_mentions(ir_kid(access, 0), schedule_find_loop(n->root, loop)->var);
}

static bool is_selected(const Nest *n, const IrNode *load, LoadFilter filter)
{
    return moves_along(n, load, filter.along) &&
           (!filter.and_along || moves_along(n, load, filter.and_along)) &&
           (!filter.not_along || !moves_along(n, load, filter.not_along));
}

static bool reads_a_copy(const IrNode *load)
{
    const IrVar *origin = effect_origin(ir_kid(load, 0));
    return origin && origin->facts.is_copy;
}

/* Staging changes the pointer of an access but keeps its node, so the list of loads can be made
 * once. An earlier step may have staged a load along with another, or simplified it away. */
int recipe_stage_loads(Nest *n, LoadFilter filter, Step stage)
{
    IrNode *loop = schedule_find_loop(n->root, stage.loop);
    IrNodes loads = {0};
    ir_collect(n->o->arena, loop, IR_LOAD, &loads);
    int staged = 0;
    LIST_FOR (load, loads) {
        if (reads_a_copy(*load) || !edit_path(n->o->arena, loop, *load).count) continue;
        if (!is_selected(n, *load, filter) || staged == MAX_STAGED) continue;
        stage.access = schedule_access_name(n->o, loop, *load);
        staged += recipe_apply(n, stage);
    }
    return staged;
}

/* One step may stage several stores. Those no longer point into any of the original arrays. */
bool recipe_stage_stores(Nest *n, Step stage)
{
    IrNode *loop = schedule_find_loop(n->root, stage.loop);
    IrNodes stores = {0};
    ir_collect(n->o->arena, loop, IR_STORE, &stores);
    IrVars origins = {0};
    LIST_FOR (store, stores) LIST_PUSH(n->o->arena, origins, effect_origin(ir_kid(*store, 0)));
    LIST_FOR (store, stores) {
        if (!effect_lists(origins, effect_origin(ir_kid(*store, 0)))) continue;
        stage.access = schedule_access_name(n->o, loop, *store);
        if (!recipe_apply(n, stage)) return false;
    }
    return true;
}
