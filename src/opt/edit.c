/* A pass may overwrite any statement with an unlabelled block. opt_tidy and edit_flatten splice
 * that block into its parent, and only then are its declarations visible to the statements that
 * follow. */
#include "opt/edit.h"

#include "opt/analysis/effects.h"
#include "opt/analysis/range.h"

IrNode *edit_block(IrBuilder *b, IrNode *const *statements, int count)
{
    IrNode *block = ir_block(b, NULL);
    for (int i = 0; i < count; i++)
        if (statements[i]) ir_append(b, block, statements[i]);
    return block;
}

IrNode *edit_take(IrBuilder *b, IrNode *node)
{
    return arena_copy(b->module->arena, node, sizeof *node);
}

void edit_erase(IrNode *statement)
{
    *statement = (IrNode){.op = IR_BLOCK, .type = ir_type(IR_VOID), .place = statement->place};
}

void edit_insert(IrBuilder *b, IrNode *block, int index, IrNode *statement)
{
    ir_append(b, block, statement);
    for (int i = block->kids.count - 1; i > index; i--) block->kids.at[i] = block->kids.at[i - 1];
    block->kids.at[index] = statement;
}

bool edit_lists(IrNodes nodes, const IrNode *node)
{
    LIST_FOR (listed, nodes)
        if (*listed == node) return true;
    return false;
}

int edit_index_of(const IrNode *parent, const IrNode *kid)
{
    int index = 0;
    while (ir_kid(parent, index) != kid) index++;
    return index;
}

static bool is_plain_block(const IrNode *node)
{
    return node->op == IR_BLOCK && !node->var;
}

void edit_flatten(Arena *arena, IrNode *statement)
{
    bool splices = false;
    LIST_FOR (kid, statement->kids) {
        if (ir_is_statement(*kid)) edit_flatten(arena, *kid);
        splices |= is_plain_block(*kid);
    }
    if (statement->op != IR_BLOCK || !splices) return;
    IrNodes flat = {0};
    LIST_FOR (kid, statement->kids) {
        if (!is_plain_block(*kid)) {
            LIST_PUSH(arena, flat, *kid);
            continue;
        }
        LIST_FOR (inner, (*kid)->kids) LIST_PUSH(arena, flat, *inner);
    }
    statement->kids = flat;
}

static bool extend_path(Arena *arena, IrNode *tree, const IrNode *target, IrNodes *path)
{
    LIST_PUSH(arena, *path, tree);
    if (tree == target) return true;
    LIST_FOR (kid, tree->kids)
        if (extend_path(arena, *kid, target, path)) return true;
    path->count--;
    return false;
}

IrNodes edit_path(Arena *arena, IrNode *root, const IrNode *target)
{
    IrNodes path = {0};
    extend_path(arena, root, target, &path);
    return path;
}

bool edit_always_runs(Arena *arena, IrNode *root, const IrNode *target)
{
    IrNodes path = edit_path(arena, root, target);
    for (int i = 0; i + 1 < path.count; i++) {
        IrOp op = path.at[i]->op;
        bool chooses = op == IR_IF || op == IR_SELECT || op == IR_FOR || op == IR_LOOP;
        if (chooses && (op == IR_LOOP || path.at[i + 1] != ir_kid(path.at[i], 0))) return false;
    }
    return path.count > 0;
}

void edit_loops_with_role(Arena *arena, IrNode *tree, IrRole role, IrNodes *loops)
{
    if (tree->op == IR_FOR && tree->role == role) {
        LIST_PUSH(arena, *loops, tree);
        return;
    }
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid)) edit_loops_with_role(arena, *kid, role, loops);
}

bool edit_has_role(const IrNode *tree, IrRole role)
{
    if (tree->op == IR_FOR && tree->role == role) return true;
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid) && edit_has_role(*kid, role)) return true;
    return false;
}

bool edit_has_loop(IrNode *tree)
{
    return ir_find(tree, IR_FOR) || ir_find(tree, IR_LOOP);
}

IrNode *edit_only(const IrNode *block)
{
    return block->kids.count == 1 ? ir_kid(block, 0) : NULL;
}

IrNodes edit_band(Arena *arena, IrNode *loop)
{
    IrNodes band = {0};
    IrRole role = loop->role;
    for (; loop && loop->op == IR_FOR && loop->role == role; loop = edit_only(ir_body(loop)))
        LIST_PUSH(arena, band, loop);
    return band;
}

bool edit_fixed_trips(const IrNode *loop, int64_t *trips)
{
    int64_t first;
    return ir_is_number(ir_kid(loop, 0), &first) && first == 0 &&
           ir_is_number(ir_kid(loop, 1), trips);
}

void edit_make_sequential(IrNode *loop)
{
    loop->var->facts.independent = false;
    if (loop->role != IR_UNROLLED) loop->role = IR_SEQUENTIAL;
}

void edit_make_non_atomic(IrBuilder *b, IrNode *atomic)
{
    b->place = atomic->place;
    IrNode *pointer = ir_kid(atomic, 0), *old = ir_load(b, atomic->var->type, ir_clone(b, pointer));
    *atomic = *EDIT_BLOCK(b, ir_statement(b, IR_LET, atomic->var, old),
                          ir_store(b, pointer, ir_kid(atomic, 1)));
}

void edit_drop_idle_reductions(IrNode *loop)
{
    int kept = 0;
    LIST_FOR (reduction, loop->reductions)
        if (ir_sets(loop, reduction->var)) loop->reductions.at[kept++] = *reduction;
    loop->reductions.count = kept;
}

IrNode *edit_counted(IrBuilder *b, IrRole role, const char *name, IrNode *end)
{
    IrVar *counter = ir_var_new(b, name, IR_VAR_FIXED, ir_type(IR_I64));
    IrNode *loop = ir_for(b, role, counter, ir_i64(b, 0), end, NULL);
    range_record(loop);
    return loop;
}

IrNode *edit_trips(IrBuilder *b, const IrNode *loop)
{
    IrNode *first = ir_clone(b, ir_kid(loop, 0)), *end = ir_clone(b, ir_kid(loop, 1));
    return edit_with(b, IR_MAX, ir_binary(b, IR_SUB, end, first), 0);
}

IrNode *edit_bind(IrBuilder *b, IrNode *block, const char *name, IrNode *value)
{
    IrNode *let = ir_statement(b, IR_LET, ir_var_new(b, name, IR_VAR_FIXED, value->type), value);
    range_record(let);
    ir_append(b, block, let);
    return ir_use(b, let->var);
}

IrNode *edit_with(IrBuilder *b, IrOp op, IrNode *left, int64_t right)
{
    return ir_binary(b, op, left, ir_number(b, left->type, right));
}

IrNode *edit_both(IrBuilder *b, IrNode *first_or_null, IrNode *second)
{
    return first_or_null ? ir_binary(b, IR_AND, first_or_null, second) : second;
}

IrNode *edit_padding_guard(const IrNode *statement)
{
    if (!statement || statement->op != IR_IF || ir_kid(statement, 2)->kids.count) return NULL;
    IrNode *condition = ir_kid(statement, 0);
    return condition->op == IR_LT && condition->is_padding ? condition : NULL;
}

IrNode *edit_unguarded_body(Arena *arena, const IrNode *loop, IrNodes *guards)
{
    IrNode *body = ir_body(loop);
    for (IrNode *guard; (guard = edit_padding_guard(edit_only(body)));) {
        LIST_PUSH(arena, *guards, guard);
        body = ir_kid(edit_only(body), 1);
    }
    return body;
}

/* A reduction, an atomic or a call needs a real variable, so it gets a temporary that is stored
 * afterwards. */
static void spill_through_copy(IrBuilder *b, IrNode *statement, IrVar *var, const IrNode *address)
{
    IrNode *inner = edit_take(b, statement), *before = NULL;
    IrVar *copy = ir_var_new(b, var->name, var->kind, var->type);
    ir_rename(inner, var, copy);
    if (inner->op == IR_FOR)
        before = ir_statement(b, IR_DECLARE, copy, ir_load(b, var->type, ir_clone(b, address)));
    *statement = *EDIT_BLOCK(b, before, inner, ir_store(b, ir_clone(b, address), ir_use(b, copy)));
}

/* The new value of an atomic must hold no load, so a variable that is being spilled is read just
 * before the atomic. */
static void read_before_atomics(IrBuilder *b, IrNode *block, IrVar *var)
{
    for (int i = 0; i < block->kids.count; i++) {
        IrNode *s = ir_kid(block, i);
        if (s->op != IR_ATOMIC || s->var == var || !ir_mentions(ir_kid(s, 1), var)) continue;
        IrVar *copy = ir_var_new(b, var->name, IR_VAR_FIXED, var->type);
        ir_rename(ir_kid(s, 1), var, copy);
        edit_insert(b, block, i++, ir_statement(b, IR_LET, copy, ir_use(b, var)));
    }
}

void edit_spill(IrBuilder *b, IrNode *scope, IrVar *var, const IrNode *address)
{
    if (scope->op == IR_BLOCK) read_before_atomics(b, scope, var);
    bool is_own = scope->var == var;
    if (is_own && scope->op == IR_VAR) {
        IrNode *place = ir_clone(b, address);
        *scope = *(var->kind == IR_VAR_ARRAY ? place : ir_load(b, var->type, place));
    } else if (scope->op == IR_FOR ? effect_reduces(scope, var)
                                   : is_own && (scope->op == IR_ATOMIC || scope->op == IR_CALL)) {
        spill_through_copy(b, scope, var, address);
    } else if (is_own && (scope->op == IR_ARRAY || scope->kids.count == 0)) {
        edit_erase(scope);
    } else {
        LIST_FOR (kid, scope->kids) edit_spill(b, *kid, var, address);
        Place place = scope->place;
        if (is_own) *scope = *ir_store(b, ir_clone(b, address), ir_kid(scope, 0));
        scope->place = place;
    }
}

IrNode *edit_copies_of(IrBuilder *b, const IrNode *declaration, int64_t trips,
                       int64_t *stride_bytes)
{
    const IrVar *var = declaration->var;
    bool is_array = declaration->op == IR_ARRAY;
    IrType element = ir_with_lanes(is_array ? var->element : var->type, 1);
    int64_t count = is_array ? range_of(ir_kid(declaration, 0)).most : var->type.lanes;
    if (count >= INT32_MAX) return NULL;

    /* Each copy of a struct must be aligned as the struct is. */
    int64_t size_bytes = ir_size_bytes(element), unit = max64(min64(var->align_bytes, 16), 1);
    if (is_array && !var->facts.is_copy)
        count = ceil_div(ceil_div(count * size_bytes, unit) * unit, size_bytes);
    *stride_bytes = count * size_bytes;
    IrVar *copies = ir_array_var_new(b, var->name, element, 64);
    copies->facts.is_copy = !is_array || var->facts.is_copy;
    copies->facts.padded = !is_array || var->facts.padded;
    return ir_statement(b, IR_ARRAY, copies, ir_i64(b, count * trips));
}
