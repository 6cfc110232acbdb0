/* before: unrolled for v in 0..4 { c[4*t + v] = 2 * a[4*t + v] }
 * after:  x[0..4] = a[4*t .. +4]; unrolled for v in 0..4 { y[v] = 2 * x[v] }
 *         c[4*t .. +4] = y[0..4]
 *
 * A GPU's item has no vector arithmetic, but it can move an aligned *run* of consecutive elements
 * in one access. Safe when the loop makes the access in every iteration, and nothing else in the
 * loop writes that buffer or, in the case of a store, reads it. */
#include "opt/lower/lower.h"

/* The address of the run, if the access steps through an aligned one during the loop; otherwise
 * NULL. */
static IrNode *run_of(Opt *o, const IrNode *loop, const IrNode *access, int64_t run_bytes)
{
    const IrVar *origin = effect_origin(ir_kid(access, 0));
    if (!origin || origin->kind != IR_VAR_FIXED || origin->align_bytes < run_bytes) return NULL;
    Poly offset = poly_address(o->arena, ir_kid(access, 0)).offset;
    int64_t stride;
    if (!poly_constant_stride(o->arena, offset, loop->var, &stride)) return NULL;
    Poly start = poly_without(o->arena, offset, loop->var);
    if (stride != ir_size_bytes(ir_accessed_type(access)) || !poly_is_multiple(start, run_bytes))
        return NULL;
    IrNode *pointer = ir_clone(o->b, ir_kid(access, 0));
    ir_substitute(o->b, pointer, loop->var, ir_i64(o->b, 0));
    return effect_is_invariant(pointer, loop) ? pointer : NULL;
}

/* Appends the accesses to the same element as `access`. Returns false if an access to another
 * element may conflict with them. */
static bool find_same_element(Opt *o, IrNodes all, const IrNode *access, IrNodes *same)
{
    const IrNode *pointer = ir_kid(access, 0);
    bool others = false, writes = false;
    LIST_FOR (other, all) {
        if (!effect_may_alias(effect_origin(pointer), effect_origin(ir_kid(*other, 0)))) continue;
        bool is_same = (*other)->op != IR_ATOMIC &&
                       opt_same_address(o, pointer, ir_kid(*other, 0)) &&
                       ir_same_type(ir_accessed_type(*other), ir_accessed_type(access));
        if (is_same) LIST_PUSH(o->arena, *same, *other);
        others |= !is_same;
        writes |= (*other)->op != IR_LOAD;
    }
    return !writes || (!others && access->op == IR_STORE);
}

/* A stencil's other loads along the row need mostly the same elements, so they take those from the
 * run that is already loaded. */
static void reuse_for_neighbours(Opt *o, const IrNode *loop, IrNodes all, const IrNode *load,
                                 IrVar *run)
{
    IrBuilder *b = o->b;
    Address own = poly_address(o->arena, ir_kid(load, 0));
    int64_t trips = ir_kid(loop, 1)->value.i, size_bytes = ir_size_bytes(load->type), apart;
    for (IrNode **other = all.at; other < all.at + all.count; other++) {
        if ((*other)->op != IR_LOAD || !ir_same_type((*other)->type, load->type)) continue;
        Address theirs = poly_address(o->arena, ir_kid(*other, 0));
        if (!ir_equal(own.base, theirs.base) ||
            !poly_is_constant(poly_add(o->arena, theirs.offset, -1, own.offset), &apart) ||
            !apart || apart % size_bytes || max64(apart, -apart) >= trips * size_bytes)
            continue;
        IrNode *index = edit_with(b, IR_ADD, ir_use(b, loop->var), apart / size_bytes),
               *select = *other;
        IrNode *is_in_run =
            edit_with(b, IR_LT, ir_cast(b, ir_type(IR_U64), ir_clone(b, index)), trips);
        *other = edit_take(b, select);
        *select = *ir_select(b, is_in_run,
                             ir_load(b, load->type, ir_index(b, ir_use(b, run), index, size_bytes)),
                             *other);
    }
}

static void widen_access(Opt *o, IrNode *loop, IrNodes all, IrNode *access, IrNode *before,
                         IrNode *after)
{
    IrBuilder *b = o->b;
    IrType type = ir_accessed_type(access);
    int64_t trips = ir_kid(loop, 1)->value.i, run_bytes = trips * ir_size_bytes(type);
    if (run_bytes < 4 || run_bytes > o->limits->vector_bytes || type.scalar == IR_BOOL ||
        type.scalar == IR_PTR)
        return;
    IrNode *pointer = run_of(o, loop, access, run_bytes);
    IrNodes same = {0};
    if (!pointer || !edit_always_runs(o->arena, ir_body(loop), access) ||
        !find_same_element(o, all, access, &same))
        return;

    b->place = access->place;
    IrType wide = ir_with_lanes(type, (int)trips);
    IrVar *run = ir_array_var_new(b, effect_origin(pointer)->name, type, (int)run_bytes);
    run->facts.is_copy = true;
    ir_append(b, before, ir_statement(b, IR_ARRAY, run, ir_i64(b, trips)));
    if (access->op == IR_LOAD || same.count > 1)
        ir_append(b, before, ir_store(b, ir_use(b, run), ir_load(b, wide, ir_clone(b, pointer))));
    if (access->op == IR_STORE)
        ir_append(b, after, ir_store(b, pointer, ir_load(b, wide, ir_use(b, run))));
    if (access->op == IR_LOAD) reuse_for_neighbours(o, loop, all, access, run);
    LIST_FOR (each, same)
        (*each)->kids.at[0] =
            ir_index(b, ir_use(b, run), ir_use(b, loop->var), ir_size_bytes(type));
}

static void widen_in(Opt *o, IrNode *s)
{
    int64_t trips;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) widen_in(o, *kid);
    if (s->op != IR_FOR || (s->role != IR_UNROLLED && s->role != IR_VECTORISED) ||
        !edit_fixed_trips(s, &trips))
        return;
    if (trips < 2 || (trips & (trips - 1)) || edit_has_loop(ir_body(s)) || ir_find(s, IR_EXIT) ||
        effect_is_ordered(s))
        return;
    IrNodes all = {0};
    opt_accesses(o, ir_body(s), &all);
    IrNode *before = ir_block(o->b, NULL), *after = ir_block(o->b, NULL);
    LIST_FOR (access, all)
        if ((*access)->op != IR_ATOMIC) widen_access(o, s, all, *access, before, after);
    if (before->kids.count) *s = *EDIT_BLOCK(o->b, before, edit_take(o->b, s), after);
}

/* A rewrite may have redirected an access to a copy with another layout, where the alignment that
 * the source promised no longer holds. */
static void drop_stale_alignments(IrNode *node)
{
    LIST_FOR (kid, node->kids) drop_stale_alignments(*kid);
    if (node->op != IR_LOAD && node->op != IR_STORE) return;
    const IrVar *origin = effect_origin(ir_kid(node, 0));
    if (!origin || origin->kind != IR_VAR_FIXED || origin->align_bytes < node->align_bytes)
        node->align_bytes = 0;
}

bool lower_wide_accesses(Opt *o)
{
    widen_in(o, o->kernel->body);
    drop_stale_alignments(o->kernel->body);
    return true;
}
