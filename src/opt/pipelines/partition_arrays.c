/* Array partitioning. A RAM takes one store a cycle, and two rewrites lift that limit for private
 * arrays:
 *
 * banks       before: t[2*i] = x; t[2*i + 1] = y     after: t0[i] = x; t1[i] = y
 * registers   before: x = t[i]                       after: x = select(i & 1, t[1], t[0])
 *
 * After the second, all subscripts are constants, and opt_scalarise turns the elements into
 * variables. Both are safe when the array's address is used only by loads and stores, because then
 * all accesses to it are known. */
#include "opt/pipelines/pipelines.h"

#include "opt/analysis/delinearise.h"

#include <stdlib.h>

enum { MOST_BANKS = 16, MOST_REGISTERS = 32, MOST_SELECTS = 1024 };

typedef struct Access {
    IrNode *node;
    Poly offset;
    int size_bytes;
    IrType type; /* kept here because the node is overwritten */
} Access;

typedef struct Array {
    IrNode *declaration;
    int64_t size_bytes;
    LIST(Access) accesses; /* an access inside another's operands comes before that one */
    bool is_shared;        /* concurrent iterations store to it */
} Array;

/* Lists the array's accesses. Returns false if it is used in any way but by scalar loads and
 * stores. */
static bool find_accesses(Opt *o, Array *array, IrNode *node, bool is_concurrent)
{
    const IrVar *var = array->declaration->var;
    if (node->op == IR_VAR) return node->var != var;
    is_concurrent |= node->op == IR_FOR && node->role != IR_SEQUENTIAL;
    bool is_access =
        (node->op == IR_LOAD || node->op == IR_STORE) && effect_origin(ir_kid(node, 0)) == var;
    for (int i = is_access; i < node->kids.count; i++)
        if (!find_accesses(o, array, ir_kid(node, i), is_concurrent)) return false;
    if (!is_access) return true;

    IrType type = ir_accessed_type(node);
    Access access = {node, poly_address(o->arena, ir_kid(node, 0)).offset, ir_size_bytes(type),
                     type};
    LIST_PUSH(o->arena, array->accesses, access);
    array->is_shared |= is_concurrent && node->op == IR_STORE;
    return type.lanes == 1 && !poly_mentions(access.offset, var);
}

/* The largest record size such that each access always falls on the same member of a record. It is
 * 0 if all subscripts are constants. */
static int64_t record_bytes(const Array *array)
{
    int64_t bytes = 0;
    LIST_FOR (access, array->accesses)
        LIST_FOR (term, access->offset.terms) bytes = gcd64(bytes, term->coefficient);
    return bytes;
}

/* Views the array as an array of records. Then at[0] is the number of the accessed record, and
 * `rest` is the constant offset within it. */
static Subscripts as_record(Opt *o, const Access *access, int64_t record)
{
    return delinearise(o->arena, access->offset, &(ArrayShape){1, {{.stride.constant = record}}});
}

static IrNode *record_number(Opt *o, const Access *access, int64_t record)
{
    return poly_node(o->b, as_record(o, access, record).at[0]);
}

typedef struct Bank {
    int64_t place; /* the offset in bytes, within a record, of the member that the bank holds */
    int size_bytes;
    IrType type;
    IrVar *var;
} Bank;

typedef LIST(Bank) Banks;

/* Finds or adds the bank for an access. Returns NULL if the access only partly overlaps a bank, or
 * runs past the end of the record. */
static Bank *bank_of(Opt *o, Banks *banks, const Access *access, int64_t record)
{
    int64_t place = as_record(o, access, record).rest.constant, end = place + access->size_bytes;
    LIST_FOR (bank, *banks) {
        if (bank->place == place && bank->size_bytes == access->size_bytes) return bank;
        if (place < bank->place + bank->size_bytes && bank->place < end) return NULL;
    }
    if (end > record) return NULL;
    LIST_PUSH(o->arena, *banks, {place, access->size_bytes, access->type});
    return &banks->at[banks->count - 1];
}

static bool split_into_banks(Opt *o, const Array *array)
{
    int64_t record = record_bytes(array);
    if (record == 0) return false;
    Banks banks = {0};
    LIST_FOR (access, array->accesses)
        if (!bank_of(o, &banks, access, record) || banks.count > MOST_BANKS) return false;
    if (banks.count < 2) return false;

    IrBuilder *b = o->b;
    const IrVar *whole = array->declaration->var;
    opt_remark(o, b->place, true, "'%s' is split into %d banks", whole->name, banks.count);
    edit_erase(array->declaration);
    LIST_FOR (bank, banks) {
        const char *name = arena_printf(o->arena, "%s.%d", whole->name, (int)(bank - banks.at));
        bank->var = ir_array_var_new(b, name, bank->type, 0);
        bank->var->type = whole->type;
        IrNode *count = ir_i64(b, ceil_div(array->size_bytes, record));
        ir_append(b, array->declaration, ir_statement(b, IR_ARRAY, bank->var, count));
    }
    LIST_FOR (access, array->accesses) {
        const Bank *bank = bank_of(o, &banks, access, record);
        access->node->kids.at[0] =
            ir_index(b, ir_use(b, bank->var), record_number(o, access, record), bank->size_bytes);
    }
    return true;
}

static IrNode *element(Opt *o, const Array *array, int64_t number)
{
    return ir_index(o->b, ir_use(o->b, array->declaration->var), ir_i64(o->b, number),
                    array->accesses.at->size_bytes);
}

/* A tree of selects that chooses, by the low bits of `number`, among the `span` elements from
 * `first` on. */
static IrNode *select_element(Opt *o, const Array *array, const IrNode *number, int first, int span)
{
    IrBuilder *b = o->b;
    const Access *any = array->accesses.at;
    if (span == 1) return ir_load(b, any->type, element(o, array, first));
    int half = span / 2;
    IrNode *lower = select_element(o, array, number, first, half);
    if (first + half >= array->size_bytes / any->size_bytes) return lower;
    IrNode *is_lower = edit_with(b, IR_EQ, edit_with(b, IR_AND, ir_clone(b, number), half), 0);
    return ir_select(b, is_lower, lower, select_element(o, array, number, first + half, half));
}

static IrNode *store_to_any(Opt *o, const Array *array, IrNode *number, IrNode *value)
{
    IrBuilder *b = o->b;
    IrNode *block = ir_block(b, NULL);
    value = edit_bind(b, block, array->declaration->var->name, value);
    number = edit_bind(b, block, "index", number);
    for (int64_t i = 0; i < array->size_bytes / array->accesses.at->size_bytes; i++)
        ir_append(b, block,
                  ir_if(b, edit_with(b, IR_EQ, ir_clone(b, number), i),
                        ir_store(b, element(o, array, i), ir_clone(b, value)), NULL));
    return block;
}

/* An array belongs in registers if it is small, the loops over all of it have been unrolled, and
 * only a few accesses still have variable subscripts. */
static bool belongs_in_registers(const Array *array)
{
    const Access *first = array->accesses.at;
    int64_t count = array->size_bytes / first->size_bytes, variable_count = 0;
    LIST_FOR (access, array->accesses) {
        if (!ir_same_type(access->type, first->type) ||
            access->offset.constant % first->size_bytes ||
            ir_find(ir_kid(access->node, 0), IR_LOAD))
            return false;
        variable_count += access->offset.terms.count > 0;
    }
    return !array->is_shared && count > 0 && count <= MOST_REGISTERS && variable_count > 0 &&
           record_bytes(array) % first->size_bytes == 0 &&
           array->accesses.count - variable_count >= count &&
           variable_count * count <= MOST_SELECTS;
}

static bool move_to_registers(Opt *o, const Array *array)
{
    if (!belongs_in_registers(array)) return false;
    opt_remark(o, o->b->place, true, "'%s' is kept in registers", array->declaration->var->name);
    LIST_FOR (access, array->accesses) {
        if (access->offset.terms.count == 0) continue;
        IrNode *node = access->node, *number = record_number(o, access, access->size_bytes);
        o->b->place = node->place;
        *node = node->op == IR_LOAD ? *select_element(o, array, number, 0, MOST_REGISTERS)
                                    : *store_to_any(o, array, number, ir_kid(node, 1));
    }
    return true;
}

static void split_arrays(Opt *o, IrNode *scope)
{
    LIST_FOR (kid, scope->kids) {
        if (!ir_is_statement(*kid)) continue;
        int64_t count;
        if ((*kid)->op != IR_ARRAY || !ir_is_number(ir_kid(*kid, 0), &count)) {
            split_arrays(o, *kid);
            continue;
        }
        Array array = {*kid, count * ir_size_bytes((*kid)->var->element)};
        o->b->place = (*kid)->place;
        if (find_accesses(o, &array, scope, false) && array.accesses.count &&
            !move_to_registers(o, &array))
            split_into_banks(o, &array);
    }
}

bool pipelines_split_arrays(Opt *o)
{
    split_arrays(o, o->kernel->body);
    return true;
}
