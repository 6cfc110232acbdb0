/* Store-to-load forwarding. A pipeline would have to wait for a stored value to come back through
 * memory, so the value is kept in a variable, within a block or from one iteration to later ones.
 *
 * before: c[p] = 0; var s = c[p]; ...; c[p] = s        after: var s = 0; ...; c[p] = s
 *         for i { y[i] = y[i - 1] + x[i] }                    var y' = y[first - 1]
 *                                                             for i { y' = y' + x[i]; y[i] = y' }
 *
 * Forwarding is safe when nothing else may write that memory between the store and the load. A
 * store is removed if a later one overwrites it, and nothing in between may read it or leave the
 * block. */
#include "opt/analysis/effects.h"
#include "opt/analysis/polynomial.h"
#include "opt/edit.h"
#include "opt/pipelines/pipelines.h"

enum { MAX_AGE = 8 }; /* the most iterations for which a value is kept */

static bool is_plain_store(const IrNode *s)
{
    return s->op == IR_STORE && s->kids.count == 2 && effect_is_stable(ir_kid(s, 0)) &&
           effect_origin(ir_kid(s, 0));
}

/* Whether the access is unmasked, has the store's type and lies a constant number of bytes before
 * it. That number goes to *bytes. */
static bool lies_before(Opt *o, const IrNode *access, const IrNode *store, int64_t *bytes)
{
    if (access->kids.count > (access->op == IR_LOAD ? 1 : 2) ||
        !ir_same_type(ir_accessed_type(access), ir_accessed_type(store)))
        return false;
    Address accessed = poly_address(o->arena, ir_kid(access, 0));
    Address stored = poly_address(o->arena, ir_kid(store, 0));
    return ir_equal(accessed.base, stored.base) &&
           poly_is_constant(poly_add(o->arena, stored.offset, -1, accessed.offset), bytes);
}

static IrNodes loads_in(Opt *o, IrNode *tree)
{
    IrNodes loads = {0};
    ir_collect(o->arena, tree, IR_LOAD, &loads);
    return loads;
}

/* Rewrites `p[i] = e` as `let v = e; p[i] = v`, and returns v. */
static IrVar *name_value(Opt *o, IrNode *store)
{
    IrNode *block = ir_block(o->b, NULL);
    o->b->place = store->place;
    IrNode *value = edit_bind(o->b, block, effect_origin(ir_kid(store, 0))->name, ir_kid(store, 1));
    store->kids.at[1] = value;
    ir_append(o->b, block, edit_take(o->b, store));
    *store = *block;
    return value->var;
}

/* ---- Within a block ---- */

static void forward_from(Opt *o, IrNode *block, int index)
{
    IrNode *statement = ir_kid(block, index), store = *statement;
    const IrVar *origin = effect_origin(ir_kid(&store, 0));
    IrVar *value = NULL;
    bool may_be_read = false;
    for (int i = index + 1; i < block->kids.count; i++) {
        IrNode *later = ir_kid(block, i);
        int64_t bytes;
        bool overwrites = is_plain_store(later) && lies_before(o, later, &store, &bytes) && !bytes;
        if (effect_is_ordered(later) || ir_find(later, IR_ATOMIC)) return;
        if (!overwrites && effect_may_write(later, origin)) return;
        IrNodes loads = loads_in(o, later);
        LIST_FOR (load, loads) {
            if (lies_before(o, *load, &store, &bytes) && !bytes) {
                if (!value) value = name_value(o, statement);
                **load = *ir_use(o->b, value);
            } else {
                may_be_read |= effect_may_alias(effect_origin(ir_kid(*load, 0)), origin);
            }
        }
        may_be_read |= effect_escapes(later);
        if (overwrites && !may_be_read) edit_erase(value ? ir_kid(statement, 1) : statement);
        if (overwrites) return;
    }
}

/* ---- From one iteration to later ones ---- */

static bool always_runs(const IrNode *tree, const IrNode *load)
{
    if (tree == load) return true;
    int certain = tree->op == IR_IF || tree->op == IR_SELECT ? 1 : tree->kids.count;
    for (int i = 0; i < certain && !(tree->op == IR_BLOCK && tree->var); i++)
        if (always_runs(ir_kid(tree, i), load)) return true;
    return false;
}

/* How many iterations after the store the load reads the stored value. The result is 0 if it never
 * does, or only after more than MAX_AGE. */
static int iterations_after(Opt *o, const IrNode *load, const IrNode *store, int64_t stride)
{
    int64_t bytes;
    if (!lies_before(o, load, store, &bytes) || bytes % stride) return 0;
    return bytes / stride > 0 && bytes / stride <= MAX_AGE ? (int)(bytes / stride) : 0;
}

/* Declares the variable for the value stored `age` iterations ago, and loads it before the loop.
 * That address lies between those of the loop's first load and its first store, so it is inside the
 * buffer. */
static IrVar *first_value(Opt *o, IrNode *before, const IrNode *loop, const IrNode *store, int age)
{
    IrBuilder *b = o->b;
    IrType type = ir_kid(store, 1)->type;
    IrNode *pointer = ir_clone(b, ir_kid(store, 0));
    ir_substitute(b, pointer, loop->var, edit_with(b, IR_SUB, ir_clone(b, ir_kid(loop, 0)), age));
    IrVar *var = ir_var_new(b, effect_origin(pointer)->name, IR_VAR_MUTABLE, type);
    IrNode *runs = ir_binary(b, IR_LT, ir_clone(b, ir_kid(loop, 0)), ir_clone(b, ir_kid(loop, 1)));
    IrNode *load = ir_statement(b, IR_SET, var, ir_load(b, type, pointer));
    ir_append(b, before, ir_statement(b, IR_DECLARE, var, NULL));
    ir_append(b, before, ir_if(b, runs, load, NULL));
    return var;
}

static bool is_only_writer(const IrNode *body, const IrNode *store)
{
    LIST_FOR (other, body->kids)
        if (*other != store && effect_may_write(*other, effect_origin(ir_kid(store, 0))))
            return false;
    return true;
}

/* The store's constant stride in bytes. The result is 0 if it has none, if it is not a whole number
 * of elements, or if the address uses a variable that the body declares. */
static int64_t stride_of(Opt *o, const IrNode *loop, const IrNode *store)
{
    int64_t stride;
    IrVars vars = {0};
    effect_free_vars(o->arena, ir_kid(store, 0), &vars);
    LIST_FOR (var, vars)
        if (ir_declares(ir_body(loop), *var)) return 0;
    Poly offset = poly_address(o->arena, ir_kid(store, 0)).offset;
    if (!poly_constant_stride(o->arena, offset, loop->var, &stride)) return 0;
    return stride % ir_size_bytes(ir_kid(store, 1)->type) ? 0 : stride;
}

static void carry_from(Opt *o, IrNode *before, IrNode *loop, IrNode *store)
{
    IrBuilder *b = o->b;
    IrNode *body = ir_body(loop);
    int64_t stride = is_only_writer(body, store) ? stride_of(o, loop, store) : 0;
    if (!stride) return;
    IrNodes loads = loads_in(o, body);
    int oldest = 0;
    LIST_FOR (load, loads)
        if (always_runs(body, *load))
            oldest = (int)max64(oldest, iterations_after(o, *load, store, stride));
    if (!oldest) return;

    IrVar *by_age[MAX_AGE + 1];
    b->place = store->place;
    for (int age = 1; age <= oldest; age++) by_age[age] = first_value(o, before, loop, store, age);
    LIST_FOR (load, loads) {
        int age = iterations_after(o, *load, store, stride);
        if (age && age <= oldest) **load = *ir_use(b, by_age[age]);
    }
    by_age[0] = name_value(o, store);
    for (int age = oldest; age > 0; age--)
        ir_append(b, body, ir_statement(b, IR_SET, by_age[age], ir_use(b, by_age[age - 1])));
}

static void carry_in(Opt *o, IrNode *loop)
{
    IrNode *body = ir_body(loop), *before = ir_block(o->b, NULL);
    if (loop->role != IR_SEQUENTIAL || edit_has_loop(body) || effect_escapes(body) ||
        effect_is_ordered(body) || !effect_is_stable(ir_kid(loop, 0)) ||
        !effect_is_stable(ir_kid(loop, 1)))
        return;
    for (int i = 0; i < body->kids.count; i++)
        if (is_plain_store(ir_kid(body, i))) carry_from(o, before, loop, ir_kid(body, i));
    if (before->kids.count) *loop = *EDIT_BLOCK(o->b, before, edit_take(o->b, loop));
}

static void forward_within(Opt *o, IrNode *s)
{
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) forward_within(o, *kid);
    edit_flatten(o->arena, s);
    if (s->op == IR_FOR) carry_in(o, s);
    for (int i = 0; s->op == IR_BLOCK && i < s->kids.count; i++)
        if (is_plain_store(ir_kid(s, i))) forward_from(o, s, i);
}

bool pipelines_forward_stores(Opt *o)
{
    forward_within(o, o->kernel->body);
    return true;
}
