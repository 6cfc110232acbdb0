/* Instruction selection for tensor cores. Suppose that each item of a warp runs
 *
 *     for k in 0..4 { for r in 0..2 { for c in 0..2 { d[r][c] += A(k, r) * B(k, c) } } }
 *
 * in doubles, where A is the same within each run of four items, and B is the same for items that
 * are a multiple of four apart. The warp as a whole then computes what one mma.m16n8k4 does, in the
 * same order and with the same rounding. The instruction needs only a share of the operands from
 * each item. Those are values that the original loop computes too, though perhaps in another
 * item. */
#include "emit/printer.h"
#include "ir/eval.h"
#include "opt/analysis/effects.h"
#include "opt/edit.h"

enum { WARP = 32, QUAD = 4 };

static const char instruction[] =
    "static __device__ inline void multiply_tile(f64 &d00, f64 &d01, f64 &d10, f64 &d11, f64 a0, "
    "f64 a1, f64 b)\n"
    "{\n"
    "#if __CUDA_ARCH__ >= 900\n"
    "    asm(\"mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
    "{%0,%1,%2,%3};\"\n"
    "        : \"+d\"(d00), \"+d\"(d01), \"+d\"(d10), \"+d\"(d11) : \"d\"(a0), \"d\"(a1), "
    "\"d\"(b));\n"
    "#else\n"
    "#define HALF \"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, "
    "{%0,%1};\"\n"
    "    asm(HALF : \"+d\"(d00), \"+d\"(d01) : \"d\"(a0), \"d\"(b));\n"
    "    asm(HALF : \"+d\"(d10), \"+d\"(d11) : \"d\"(a1), \"d\"(b));\n"
    "#endif\n"
    "}\n";

typedef struct Tile {
    IrNode *items;
    IrNodes path; /* from the item loop down to the loop over k */
    const IrNode *k, *r, *c;
    const IrNode *sum, *a, *b;
    bool subtracts;
} Tile;

static const IrNode *only_loop(const IrNode *loop, int64_t wanted_trips)
{
    int64_t trips;
    bool fits = loop && loop->op == IR_FOR && loop->role == IR_UNROLLED &&
                edit_fixed_trips(loop, &trips) && trips == wanted_trips;
    return fits ? edit_only(ir_body(loop)) : NULL;
}

static bool match_update(const IrNode *store, Tile *t)
{
    if (!store || store->op != IR_STORE) return false;
    const IrNode *update = ir_kid(store, 1);
    if (update->type.scalar != IR_F64 || (update->op != IR_ADD && update->op != IR_SUB))
        return false;
    t->sum = ir_kid(update, 0);
    t->subtracts = update->op == IR_SUB;
    const IrNode *product = ir_kid(update, 1);
    if (product->op != IR_MUL || t->sum->op != IR_LOAD ||
        !ir_equal(ir_kid(t->sum, 0), ir_kid(store, 0)))
        return false;
    int swapped = ir_mentions(ir_kid(product, 0), t->c->var);
    t->a = ir_kid(product, swapped);
    t->b = ir_kid(product, !swapped);
    const IrVar *tile = effect_origin(ir_kid(store, 0));
    return tile && tile->facts.is_copy && !ir_mentions(t->sum, t->k->var) &&
           ir_mentions(t->sum, t->r->var) && ir_mentions(t->sum, t->c->var) &&
           !ir_mentions(t->a, t->c->var) && !ir_mentions(t->b, t->r->var) &&
           !ir_mentions(product, tile);
}

typedef struct Item {
    const IrVar *var;
    int64_t number;
} Item;

static bool item_value(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    const Item *item = context;
    *value = ir_integer_value(IR_I64, (uint64_t)item->number);
    return leaf->op == IR_VAR && leaf->var == item->var;
}

/* Whether two items compute the same value whenever their ids differ only in `ignored_bits`. */
static bool items_agree_on(const Tile *t, const IrNode *expr, int ignored_bits)
{
    const IrVar *item = t->items->var;
    IrValue own, other;
    if (ir_evaluate(expr, item_value, &(Item){item, 0}, &own)) {
        for (int64_t n = 0; n < ir_kid(t->items, 1)->value.i && ir_mentions(expr, item); n++)
            if (!ir_evaluate(expr, item_value, &(Item){item, n}, &own) ||
                !ir_evaluate(expr, item_value, &(Item){item, n & ~ignored_bits}, &other) ||
                !ir_same_value(expr->type.scalar, own, other))
                return false;
        return true;
    }
    if (expr->op == IR_VAR) {
        bool is_counter = ir_declares(t->k, expr->var);
        LIST_FOR (node, t->path) is_counter |= (*node)->op == IR_FOR && (*node)->var == expr->var;
        return is_counter || !ir_declares(t->items, expr->var);
    }
    LIST_FOR (kid, expr->kids)
        if (!items_agree_on(t, *kid, ignored_bits)) return false;
    return true;
}

static bool whole_warps_arrive(const Tile *t)
{
    int64_t items;
    if (!edit_fixed_trips(t->items, &items) || items % WARP) return false;
    if (ir_find(t->items, IR_EXIT) || ir_find(t->items, IR_TRAP)) return false;
    for (int i = 1; i < t->path.count; i++) {
        LIST_FOR (kid, t->path.at[i]->kids)
            if (!ir_is_statement(*kid) &&
                (!effect_is_stable(*kid) || !items_agree_on(t, *kid, WARP - 1)))
                return false;
    }
    return true;
}

static IrNode *substituted(IrBuilder *b, const IrNode *expr, const IrNode *loop,
                           const IrNode *value)
{
    IrNode *copy = ir_clone(b, expr);
    ir_substitute(b, copy, loop->var, value);
    return copy;
}

/* An item supplies A for its own rows, and B for column item / 4, both at k = item % 4. */
static void print_tile(Printer *p, const Tile *t)
{
    IrBuilder *b = &(IrBuilder){ir_module_new(p->arena)};
    IrNode *item = ir_use(b, t->items->var), *k = edit_with(b, IR_AND, item, QUAD - 1);
    IrNode *call = ir_block(b, NULL);
    for (int i = 0; i < 4; i++)
        ir_append(
            b, call,
            substituted(b, substituted(b, t->sum, t->r, ir_i64(b, i / 2)), t->c, ir_i64(b, i % 2)));
    for (int r = 0; r < 2; r++) {
        IrNode *a = substituted(b, substituted(b, t->a, t->r, ir_i64(b, r)), t->k, k);
        ir_append(b, call, t->subtracts ? ir_unary(b, IR_NEG, a) : a);
    }
    IrNode *owner = ir_binary(b, IR_OR, edit_with(b, IR_AND, item, -QUAD),
                              edit_with(b, IR_AND, edit_with(b, IR_SHR, item, 3), QUAD - 1));
    IrNode *column = edit_with(b, IR_AND, edit_with(b, IR_SHR, item, 2), 1);
    ir_append(b, call,
              substituted(b, substituted(b, substituted(b, t->b, t->items, owner), t->c, column),
                          t->k, k));
    if (print_needs(p, "multiply_tile")) text_printf(&p->helpers, "%s", instruction);
    print(p, "multiply_tile(");
    print_arguments(p, call, 0);
    print(p, ");");
}

bool print_cuda_matrix_loop(Printer *p, const IrNode *loop)
{
    if (!p->limits->has_double_tiles || !p->module->float_rules.contract || !p->func->is_kernel)
        return false;
    Tile t = {.items = (IrNode *)print_item_loop(p->func), .k = loop, .r = only_loop(loop, QUAD)};
    t.c = only_loop(t.r, 2);
    if (!match_update(only_loop(t.c, 2), &t)) return false;
    t.path = edit_path(p->arena, t.items, loop);
    if (!whole_warps_arrive(&t) || !items_agree_on(&t, t.a, QUAD - 1) ||
        !items_agree_on(&t, t.b, WARP - QUAD))
        return false;
    print_tile(p, &t);
    return true;
}
