/* Traces values backwards from loop bounds and subscripts, through variables, calls and the fields
 * of structs. In the IR a local struct is an array, and a field is a constant offset into it. */
#include "opt/analysis/size_variables.h"

#include "ir/tree.h"

enum { MOST_STRUCT_BYTES = 4096 };

typedef struct Field {
    const IrVar *array; /* NULL for any other memory */
    int64_t offset;
} Field;

typedef struct SizeSearch {
    Arena *arena;
    bool *is_size;        /* by id, as are the next two */
    Field *target;        /* the field that a pointer leads to, if the pointer never changes */
    bool **size_bytes_in; /* for an array, a flag for each byte that holds part of a size */
    bool changed;
} SizeSearch;

static bool is_in_struct(int64_t offset)
{
    return offset >= 0 && offset < MOST_STRUCT_BYTES;
}

static Field field_at(const SizeSearch *s, const IrNode *pointer)
{
    int64_t index;
    if (pointer->op == IR_VAR)
        return pointer->var->kind == IR_VAR_ARRAY ? (Field){pointer->var}
                                                  : s->target[pointer->var->id];
    if (pointer->op != IR_INDEX || !ir_is_number(ir_kid(pointer, 1), &index) ||
        !is_in_struct(index) || !is_in_struct(pointer->number))
        return (Field){NULL};
    Field field = field_at(s, ir_kid(pointer, 0));
    field.offset += index * pointer->number;
    return is_in_struct(field.offset) ? field : (Field){NULL};
}

static void set(SizeSearch *s, bool *mark)
{
    if (!*mark) s->changed = *mark = true;
}

static void mark_field(SizeSearch *s, Field field)
{
    if (!field.array || !is_in_struct(field.offset)) return;
    bool **size_bytes_in = &s->size_bytes_in[field.array->id];
    if (!*size_bytes_in) *size_bytes_in = NEW_ARRAY(s->arena, bool, MOST_STRUCT_BYTES);
    set(s, *size_bytes_in + field.offset);
}

static void mark(SizeSearch *s, const IrNode *expr)
{
    IrOp op = expr->op;
    if (op == IR_LOAD && ir_is_integer(expr->type)) mark_field(s, field_at(s, ir_kid(expr, 0)));
    if (op == IR_LOAD || op == IR_XOR || op == IR_MATH || ir_is_float(expr->type)) return;
    if (op == IR_VAR) set(s, &s->is_size[expr->var->id]);

    /* In `hash % size` and `hash & mask`, only the right side is a size. */
    bool only_right = op == IR_REM || op == IR_AND;
    for (int i = only_right && ir_is_integer(expr->type); i < expr->kids.count; i++)
        mark(s, ir_kid(expr, i));
}

/* If the store writes a size, marks where the value comes from. This goes byte by byte, since a
 * struct is copied in words, and one word may hold several fields. */
static void spread_store(SizeSearch *s, const IrNode *store)
{
    const IrNode *value = ir_kid(store, 1);
    Field to = field_at(s, ir_kid(store, 0));
    if (!to.array || !s->size_bytes_in[to.array->id]) return;
    for (int i = 0; i < ir_size_bytes(value->type) && is_in_struct(to.offset + i); i++) {
        if (!s->size_bytes_in[to.array->id][to.offset + i]) continue;
        if (value->op == IR_LOAD) {
            Field from = field_at(s, ir_kid(value, 0));
            mark_field(s, (Field){from.array, from.offset + i});
        } else {
            mark(s, value);
        }
    }
}

static void spread(SizeSearch *s, const IrNode *node)
{
    IrOp op = node->op;
    if (op == IR_INDEX) mark(s, ir_kid(node, 1));
    if (op == IR_FOR || op == IR_ARRAY) mark(s, ir_kid(node, 0));
    if (op == IR_FOR) mark(s, ir_kid(node, 1));
    if (op == IR_IF && ir_find(ir_kid(node, 1), IR_EXIT)) mark(s, ir_kid(node, 0));
    if (op == IR_STORE) spread_store(s, node);
    bool assigns = op == IR_LET || op == IR_SET || (op == IR_DECLARE && node->kids.count);
    if (assigns && s->is_size[node->var->id]) mark(s, ir_kid(node, 0));
    for (int i = node->kids.count - 1; i >= 0; i--) {
        bool passes_size = op == IR_CALL && (s->is_size[node->callee->params.at[i]->id] ||
                                             (node->var && s->is_size[node->var->id]));
        if (passes_size) mark(s, ir_kid(node, i));
        spread(s, ir_kid(node, i));
    }
}

static void find_targets(SizeSearch *s, const IrNode *node)
{
    bool declares = node->op == IR_LET || (node->op == IR_DECLARE && node->kids.count);
    if (declares) s->target[node->var->id] = field_at(s, ir_kid(node, 0));
    if (node->op == IR_SET) s->target[node->var->id] = (Field){NULL};
    LIST_FOR (kid, node->kids)
        if (ir_is_statement(*kid)) find_targets(s, *kid);
}

/* Marks the conditions in the else branch of `if independent()`. They ask whether there is only one
 * team or thread, in which case loops with dependences simply run in order. */
static void spread_counts(SizeSearch *s, const IrNode *node)
{
    if (node->op == IR_IF && ir_kid(node, 0)->op == IR_INDEPENDENT)
        LIST_FOR (other, ir_kid(node, 2)->kids)
            if ((*other)->op == IR_IF) mark(s, ir_kid(*other, 0));
    if (node->op == IR_LET && s->is_size[node->var->id]) mark(s, ir_kid(node, 0));
    LIST_FOR (kid, node->kids)
        if (ir_is_statement(*kid)) spread_counts(s, *kid);
}

static const bool *find(Arena *arena, const IrModule *linked,
                        void (*step)(SizeSearch *, const IrNode *))
{
    int count = linked->var_count;
    SizeSearch s = {arena, NEW_ARRAY(arena, bool, count), NEW_ARRAY(arena, Field, count),
                    NEW_ARRAY(arena, bool *, count), true};
    LIST_FOR (func, linked->funcs) find_targets(&s, (*func)->body);
    while (s.changed) {
        s.changed = false;
        LIST_FOR (func, linked->funcs) step(&s, (*func)->body);
    }
    return s.is_size;
}

const bool *size_variables_find(Arena *arena, const IrModule *linked)
{
    return find(arena, linked, spread);
}

const bool *size_variables_find_counts(Arena *arena, const IrModule *linked)
{
    return find(arena, linked, spread_counts);
}
