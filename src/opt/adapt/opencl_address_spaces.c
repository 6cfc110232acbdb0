/* Gives every pointer a named address space, or turns it into a number.
 *
 * A pointer is *direct* if it is a parameter or an array with only indices, casts and lets applied.
 * It stays a pointer, in the address space of its root. Any other pointer (one that is assigned,
 * selected, loaded or stored) becomes a u64. That is either an address in the heap, or an offset
 * into an array with a tag for the array in its top bits. An access through such a number tests the
 * tag:
 *
 *     before: p[]
 *     after:  select(p >> 48 == 1, index(t, p - (1 << 48), 1)[], index(heap, p - base, 1)[])
 *
 * Only arrays whose address has become a number get a tag, and most kernels have none. */
#include "opt/adapt/opencl.h"

#include "ir/origins.h"
#include "opt/edit.h"

enum { TAG_SHIFT = 48 };

typedef struct Spaces {
    IrBuilder *b;
    IrVar *heap;
    int64_t heap_base;
    IrPointsTo *points_to;
    IrVars tagged_arrays; /* the first has the tag 1 */
    IrNodes computed;     /* accesses through numbers, inner ones first */
} Spaces;

static IrType u64(void)
{
    return ir_type(IR_U64);
}

static IrNode *tag_of(Spaces *s, int position)
{
    return ir_const(s->b, u64(), ir_integer_value(IR_U64, (uint64_t)(position + 1) << TAG_SHIFT));
}

/* The array's position among the tagged ones, or their count if it has no tag yet. */
static int position_of(const Spaces *s, const IrVar *array)
{
    int position = 0;
    while (position < s->tagged_arrays.count && s->tagged_arrays.at[position] != array) position++;
    return position;
}

/* Turns the expression into a number if it is a direct pointer. */
static void make_number(Spaces *s, IrNode *expr)
{
    if (expr->type.scalar != IR_PTR) return;
    IrBuilder *b = s->b;
    IrVar *root = ir_only_root(ir_origins_of(s->points_to, expr));
    IrNode *pointer = arena_copy(b->module->arena, expr, sizeof *expr);
    *expr = *ir_binary(b, IR_SUB, ir_cast(b, u64(), pointer), ir_cast(b, u64(), ir_use(b, root)));
    if (root->kind != IR_VAR_ARRAY) {
        *expr = *edit_with(b, IR_ADD, edit_take(b, expr), s->heap_base);
        return;
    }

    int position = position_of(s, root);
    if (position == s->tagged_arrays.count) LIST_PUSH(b->module->arena, s->tagged_arrays, root);
    IrNode *offset = arena_copy(b->module->arena, expr, sizeof *expr);
    *expr = *ir_binary(b, IR_ADD, offset, tag_of(s, position));
}

static void convert_index(Spaces *s, IrNode *index)
{
    IrBuilder *b = s->b;
    IrNode *pointer = ir_kid(index, 0);
    index->type = pointer->type;
    if (pointer->type.scalar == IR_PTR) return;
    IrNode *bytes = ir_binary(b, IR_MUL, ir_cast(b, u64(), ir_kid(index, 1)),
                              ir_number(b, u64(), index->number));
    *index = *ir_binary(b, IR_ADD, pointer, bytes);
}

/* Afterwards, every expression that still has a pointer type is direct. */
static void convert_pointers(Spaces *s, IrNode *node)
{
    bool is_access = node->op == IR_LOAD || node->op == IR_STORE || node->op == IR_ATOMIC;
    bool keeps_direct = is_access || node->op == IR_INDEX || node->op == IR_LET ||
                        (node->op == IR_CAST && node->type.scalar == IR_PTR);
    IrVar *declared = node->op == IR_ARRAY ? NULL : ir_declared(node);
    if (declared && declared->type.scalar == IR_PTR) declared->type = u64();
    for (int i = 0; i < node->kids.count; i++) {
        convert_pointers(s, ir_kid(node, i));
        s->b->place = node->place;
        if (i > 0 || !keeps_direct) make_number(s, ir_kid(node, i));
    }

    IrNode *first = node->kids.count ? ir_kid(node, 0) : node;
    if (is_access && first->type.scalar != IR_PTR)
        LIST_PUSH(s->b->module->arena, s->computed, node);
    if (node->op == IR_VAR) {
        node->type = node->var->type;
    } else if (node->op == IR_INDEX) {
        convert_index(s, node);
    } else if (node->op == IR_CAST && node->type.scalar == IR_PTR) {
        node->type = first->type;
    } else if (node->op == IR_LET && first->type.scalar == IR_PTR) {
        node->var->type = first->type;
    } else if (node->type.scalar == IR_PTR) {
        node->type = u64();
    }
}

/* A copy of the access that goes to `root`. An atomic's copy leaves the old value in `old`. */
static IrNode *access_in(Spaces *s, const IrNode *access, IrVar *root, IrNode *offset, IrVar *old)
{
    IrBuilder *b = s->b;
    IrNode *copy = ir_clone(b, access);
    copy->kids.at[0] = ir_index(b, ir_use(b, root), offset, 1);
    if (!old) return copy;
    IrNode *block = ir_as_block(b, copy);
    ir_append(b, block, ir_statement(b, IR_SET, old, ir_use(b, copy->var)));
    return block;
}

/* Replaces an access through a number by a test of its tag, with a copy of the access for each
 * case. An atomic becomes a block that starts by declaring its variable. */
static void dispatch(Spaces *s, IrNode *access)
{
    IrBuilder *b = s->b;
    const IrNode *number = ir_kid(access, 0);
    IrVar *old = access->var;
    b->place = access->place;
    IrNode *chain =
        access_in(s, access, s->heap, edit_with(b, IR_SUB, ir_clone(b, number), s->heap_base), old);
    for (int i = 0; i < s->tagged_arrays.count; i++) {
        IrNode *offset = ir_binary(b, IR_SUB, ir_clone(b, number), tag_of(s, i));
        IrNode *within = ir_binary(b, IR_LT, ir_clone(b, offset), tag_of(s, 0));
        IrNode *there = access_in(s, access, s->tagged_arrays.at[i], offset, old);
        chain = (access->op == IR_LOAD ? ir_select : ir_if)(b, within, there, chain);
    }
    if (old) old->kind = IR_VAR_MUTABLE;
    *access =
        old ? *IR_NODE(b, IR_BLOCK, ir_type(IR_VOID), ir_statement(b, IR_DECLARE, old, NULL), chain)
            : *chain;
}

/* A tagged array must be in scope at every access that tests for its tag. */
static void hoist_arrays(Spaces *s, IrNode *body)
{
    IrNodes arrays = {0};
    ir_collect(s->b->module->arena, body, IR_ARRAY, &arrays);
    LIST_FOR (array, arrays) {
        if (position_of(s, (*array)->var) == s->tagged_arrays.count) continue;
        edit_insert(s->b, body, 0, edit_take(s->b, *array));
        edit_erase(*array);
    }
}

bool opencl_assign_address_spaces(IrBuilder *b, const IrFunc *kernel, IrNode *body, IrVar *heap,
                                  uint64_t heap_base)
{
    Arena *arena = b->module->arena;
    Spaces s = {b, heap, (int64_t)heap_base, ir_points_to_in(arena, b->module, kernel)};
    convert_pointers(&s, body);
    LIST_FOR (access, s.computed) dispatch(&s, *access);
    hoist_arrays(&s, body);

    /* OpenCL has no atomics on private memory. None are needed, since no other item can reach it.
     */
    IrNodes atomics = {0};
    ir_collect(arena, body, IR_ATOMIC, &atomics);
    LIST_FOR (atomic, atomics)
        if (ir_kid(*atomic, 0)->type.space == IR_PRIVATE) edit_make_non_atomic(b, *atomic);

    /* The variables of atomics are now declared in blocks of their own. Flattening brings them back
     * into scope. */
    edit_flatten(arena, body);
    return s.computed.count;
}
