/* Gives every pointer a named space, or makes a number of it.
 *
 * A pointer is direct if its text shows what it points into: a parameter or an array, with indices
 * and lets on top. It keeps its form and gets that space. Any other (one that is assigned, chosen,
 * loaded or stored) becomes a u64: an address in the heap, or an offset into an array with the
 * array's number in the top bits. An access through such a number asks which of them it is:
 *
 *     before: p[]
 *     after:  select(p >> 48 == 1, index(t, p - (1 << 48), 1)[], index(heap, p - base, 1)[])
 *
 * Only arrays whose address has become a number are asked for, and most kernels have none. */
#include "opt/adapt/opencl.h"

#include "ir/origins.h"
#include "opt/edit.h"

enum { TAG_SHIFT = 48 };

typedef struct Namer {
    IrBuilder *b;
    IrVar *heap;
    int64_t heap_base;
    IrPointsTo *points_to;
    IrVars numbered;  /* arrays; the first has the tag 1 */
    IrNodes computed; /* accesses through numbers, inner ones first */
} Namer;

static IrType u64(void)
{
    return ir_type(IR_U64);
}

static IrNode *tag_of(Namer *n, int position)
{
    return ir_const(n->b, u64(), ir_integer_value(IR_U64, (uint64_t)(position + 1) << TAG_SHIFT));
}

/* Among the numbered arrays; their count if it is none of them. */
static int position_of(const Namer *n, const IrVar *array)
{
    int position = 0;
    while (position < n->numbered.count && n->numbered.at[position] != array) position++;
    return position;
}

/* Makes a number of the expression if it is a direct pointer. */
static void make_number(Namer *n, IrNode *expr)
{
    if (expr->type.scalar != IR_PTR) return;
    IrBuilder *b = n->b;
    IrVar *root = ir_only_root(ir_origins_of(n->points_to, expr));
    IrNode *pointer = arena_copy(b->module->arena, expr, sizeof *expr);
    *expr = *ir_binary(b, IR_SUB, ir_cast(b, u64(), pointer), ir_cast(b, u64(), ir_use(b, root)));
    if (root->kind != IR_VAR_ARRAY) {
        *expr = *edit_with(b, IR_ADD, edit_take(b, expr), n->heap_base);
        return;
    }

    int position = position_of(n, root);
    if (position == n->numbered.count) LIST_PUSH(b->module->arena, n->numbered, root);
    IrNode *offset = arena_copy(b->module->arena, expr, sizeof *expr);
    *expr = *ir_binary(b, IR_ADD, offset, tag_of(n, position));
}

static void name_index(Namer *n, IrNode *index)
{
    IrBuilder *b = n->b;
    IrNode *pointer = ir_kid(index, 0);
    index->type = pointer->type;
    if (pointer->type.scalar == IR_PTR) return;
    IrNode *bytes = ir_binary(b, IR_MUL, ir_cast(b, u64(), ir_kid(index, 1)),
                              ir_number(b, u64(), index->number));
    *index = *ir_binary(b, IR_ADD, pointer, bytes);
}

/* Afterwards whatever is of a pointer type is direct. */
static void name_spaces(Namer *n, IrNode *node)
{
    bool is_access = node->op == IR_LOAD || node->op == IR_STORE || node->op == IR_ATOMIC;
    bool keeps_direct = is_access || node->op == IR_INDEX || node->op == IR_LET ||
                        (node->op == IR_CAST && node->type.scalar == IR_PTR);
    IrVar *declared = node->op == IR_ARRAY ? NULL : ir_declared(node);
    if (declared && declared->type.scalar == IR_PTR) declared->type = u64();
    for (int i = 0; i < node->kids.count; i++) {
        name_spaces(n, ir_kid(node, i));
        n->b->place = node->place;
        if (i > 0 || !keeps_direct) make_number(n, ir_kid(node, i));
    }

    IrNode *first = node->kids.count ? ir_kid(node, 0) : node;
    if (is_access && first->type.scalar != IR_PTR)
        LIST_PUSH(n->b->module->arena, n->computed, node);
    if (node->op == IR_VAR) {
        node->type = node->var->type;
    } else if (node->op == IR_INDEX) {
        name_index(n, node);
    } else if (node->op == IR_CAST && node->type.scalar == IR_PTR) {
        node->type = first->type;
    } else if (node->op == IR_LET && first->type.scalar == IR_PTR) {
        node->var->type = first->type;
    } else if (node->type.scalar == IR_PTR) {
        node->type = u64();
    }
}

/* A copy of the access that goes to `root`. An atomic's copy leaves the old value in `old`. */
static IrNode *access_in(Namer *n, const IrNode *access, IrVar *root, IrNode *offset, IrVar *old)
{
    IrBuilder *b = n->b;
    IrNode *copy = ir_clone(b, access);
    copy->kids.at[0] = ir_index(b, ir_use(b, root), offset, 1);
    if (!old) return copy;
    IrNode *block = ir_as_block(b, copy);
    ir_append(b, block, ir_statement(b, IR_SET, old, ir_use(b, copy->var)));
    return block;
}

/* An atomic becomes a block that starts with the declaration of its variable. */
static void dispatch(Namer *n, IrNode *access)
{
    IrBuilder *b = n->b;
    const IrNode *number = ir_kid(access, 0);
    IrVar *old = access->var;
    b->place = access->place;
    IrNode *chain =
        access_in(n, access, n->heap, edit_with(b, IR_SUB, ir_clone(b, number), n->heap_base), old);
    for (int i = 0; i < n->numbered.count; i++) {
        IrNode *offset = ir_binary(b, IR_SUB, ir_clone(b, number), tag_of(n, i));
        IrNode *within = ir_binary(b, IR_LT, ir_clone(b, offset), tag_of(n, 0));
        IrNode *there = access_in(n, access, n->numbered.at[i], offset, old);
        chain = (access->op == IR_LOAD ? ir_select : ir_if)(b, within, there, chain);
    }
    if (old) old->kind = IR_VAR_MUTABLE;
    *access =
        old ? *IR_NODE(b, IR_BLOCK, ir_type(IR_VOID), ir_statement(b, IR_DECLARE, old, NULL), chain)
            : *chain;
}

/* Nobody else can see private memory, and OpenCL has no atomics on it. */
static void make_plain(IrBuilder *b, IrNode *atomic)
{
    IrNode *pointer = ir_kid(atomic, 0);
    b->place = atomic->place;
    IrNode *old = ir_load(b, atomic->var->type, ir_clone(b, pointer));
    *atomic = *EDIT_BLOCK(b, ir_statement(b, IR_LET, atomic->var, old),
                          ir_store(b, pointer, ir_kid(atomic, 1)));
}

/* A numbered array must be in scope wherever it is asked for. */
static void hoist_arrays(Namer *n, IrNode *body)
{
    IrNodes arrays = {0};
    ir_collect(n->b->module->arena, body, IR_ARRAY, &arrays);
    LIST_FOR (array, arrays) {
        if (position_of(n, (*array)->var) == n->numbered.count) continue;
        edit_insert(n->b, body, 0, edit_take(n->b, *array));
        edit_erase(*array);
    }
}

bool opencl_name_spaces(IrBuilder *b, const IrFunc *kernel, IrNode *body, IrVar *heap,
                        uint64_t heap_base)
{
    Arena *arena = b->module->arena;
    Namer n = {b, heap, (int64_t)heap_base, ir_points_to_in(arena, b->module, kernel)};
    name_spaces(&n, body);
    LIST_FOR (access, n.computed) dispatch(&n, *access);
    hoist_arrays(&n, body);

    IrNodes atomics = {0};
    ir_collect(arena, body, IR_ATOMIC, &atomics);
    LIST_FOR (atomic, atomics)
        if (ir_kid(*atomic, 0)->type.space == IR_PRIVATE) make_plain(b, *atomic);

    /* This brings the variables of atomics, now in blocks of their own, back into scope. */
    edit_flatten(arena, body);
    return n.computed.count;
}
