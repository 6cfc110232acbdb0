/* Bounds and coefficients are small, so that accesses often collide and often just miss. */
#include "random_nest.h"

#include "ir/eval.h"
#include "opt/analysis/range.h"
#include "opt/edit.h"
#include "opt/pass.h"
#include "random_expr.h"

enum { TABLE_ADDRESS = 1 << 30, TABLE_LENGTH = 8 };

typedef struct Generator {
    RandomNest *nest;
    IrBuilder *b;
    NestKind kind;
    uint64_t seed;
    IrVar *counters[NEST_MAX_DEPTH]; /* of the loops around the statement that is being made */
    int depth;
    IrVar *cursor; /* a variable that indirect nests change */

    /* Most accesses of a nest share these, as those of real loops do. */
    int64_t usual_coefficients[NEST_MAX_DEPTH];
    uint64_t usual_seed;
} Generator;

static int64_t between(Generator *g, int64_t least, int64_t most)
{
    return random_between(&g->seed, least, most);
}

static bool one_in(Generator *g, int64_t count)
{
    return between(g, 1, count) == 1;
}

static IrNode *plus(Generator *g, IrNode *left, IrNode *right)
{
    return ir_binary(g->b, IR_ADD, left, right);
}

static IrNode *near(Generator *g, IrVar *var, int64_t least, int64_t most)
{
    return edit_with(g->b, IR_ADD, ir_use(g->b, var), between(g, least, most));
}

static IrVar *any_counter(Generator *g)
{
    return g->counters[between(g, 0, g->depth - 1)];
}

/* ---- Subscripts ---- */

static IrNode *affine_sum(Generator *g, bool is_usual)
{
    IrNode *sum = ir_i64(g->b, between(g, -2, 2) * (one_in(g, 4) ? between(g, 2, 10) : 1));
    for (int d = 0; d < g->depth; d++) {
        int64_t coefficient = is_usual ? g->usual_coefficients[d] : between(g, -3, 3);
        sum = plus(g, sum, edit_with(g->b, IR_MUL, ir_use(g->b, g->counters[d]), coefficient));
    }
    return sum;
}

static IrNode *row_and_column(Generator *g)
{
    int row = g->depth > 1 && one_in(g, 5), column = g->depth - 1 - row;

    /* Accesses to the same row conflict across iterations only if one of them overruns it. */
    int rows_apart = g->kind != NEST_OVERRUN || one_in(g, 5);
    IrNode *start = ir_binary(g->b, IR_MUL, near(g, g->counters[row], -rows_apart, rows_apart),
                              ir_use(g->b, g->nest->n));
    return plus(g, start, near(g, g->counters[column], -1, 1));
}

static IrNode *table_entry(Generator *g, IrNode *index)
{
    return ir_index(g->b, ir_use(g->b, g->nest->table), index, sizeof(int64_t));
}

/* A value that no affine function gives. With the same seed it is written the same. */
static IrNode *irregular(Generator g, uint64_t seed)
{
    static const IrScalar narrow[] = {IR_U8, IR_I8, IR_U16, IR_U32};
    static const IrOp cuts[] = {IR_AND, IR_REM, IR_DIV, IR_SHR, IR_MIN, IR_MAX};
    IrBuilder *b = g.b;
    IrType i64 = ir_type(IR_I64);
    g.seed = seed;
    if (g.kind == NEST_INDIRECT) {
        if (one_in(&g, 4)) return ir_use(b, g.cursor);
        return ir_load(
            b, i64,
            table_entry(&g, one_in(&g, 2) ? ir_i64(b, 0) : near(&g, any_counter(&g), 2, 2)));
    }
    IrNode *counter = near(&g, any_counter(&g), -2, 2);
    if (one_in(&g, 2)) {
        IrOp cut = cuts[between(&g, 0, COUNT_OF(cuts) - 1)];
        return edit_with(b, cut, counter, between(&g, 1, 3));
    }

    /* A step of half the type's range comes back to the same value every other iteration. */
    IrType type = ir_type(narrow[between(&g, 0, COUNT_OF(narrow) - 1)]);
    int64_t half = INT64_C(1) << (8 * ir_size_bytes(type) - 1);
    IrNode *wrapped =
        one_in(&g, 2) ? ir_cast(b, type, edit_with(b, IR_MUL, counter, half))
                      : ir_binary(b, IR_MUL, ir_cast(b, type, counter), ir_number(b, type, half));
    return ir_cast(b, i64, wrapped);
}

static IrNode *subscript(Generator *g)
{
    if (g->kind == NEST_FLATTENED || g->kind == NEST_OVERRUN ||
        (g->kind == NEST_SYMBOLIC && one_in(g, 8)))
        return row_and_column(g);
    IrNode *sum = affine_sum(g, !one_in(g, 5));
    if (g->kind == NEST_SYMBOLIC && one_in(g, 2)) return plus(g, sum, ir_use(g->b, g->nest->n));
    if (g->kind < NEST_INDIRECT || one_in(g, 5)) return sum;
    if (g->usual_seed % 2) sum = ir_i64(g->b, between(g, 0, 1));
    return plus(g, sum, irregular(*g, one_in(g, 4) ? g->seed : g->usual_seed));
}

/* An address in `a`, and a type to access it with. */
static IrNode *element(Generator *g, IrType *type)
{
    static const IrScalar others[] = {IR_U8, IR_U16, IR_U64};
    IrNode *pointer = ir_index(g->b, ir_use(g->b, g->nest->a), subscript(g), sizeof(uint32_t));
    *type = ir_type(IR_U32);
    if (g->kind == NEST_FLATTENED || !one_in(g, 5)) return pointer;

    /* The access straddles two elements, as a vector of two halves may. */
    if (g->kind == NEST_OVERRUN) return ir_index(g->b, pointer, ir_i64(g->b, 1), 2);
    *type = ir_type(others[between(g, 0, COUNT_OF(others) - 1)]);
    return ir_index(g->b, pointer, ir_i64(g->b, between(g, 0, 1)), ir_size_bytes(*type));
}

/* ---- Statements ---- */

static IrNode *condition(Generator *g)
{
    IrOp op = one_in(g, 2) ? IR_LT : IR_LE;
    IrNode *left = near(g, any_counter(g), -1, 1);
    return ir_binary(g->b, op, left,
                     one_in(g, 2) ? ir_i64(g->b, between(g, 0, 3)) : affine_sum(g, false));
}

static IrNode *copy_statement(Generator *g)
{
    IrType stored, loaded;
    IrNode *target = element(g, &stored), *source = element(g, &loaded);
    return ir_store(g->b, target, ir_cast(g->b, stored, ir_load(g->b, loaded, source)));
}

static void add_statement(Generator *g, IrNode *block)
{
    IrBuilder *b = g->b;
    IrNode *statement = copy_statement(g);
    if (g->kind == NEST_GUARDED) {
        IrNode *test = condition(g);
        statement = one_in(g, 2)
                        ? ir_if(b, test, statement, one_in(g, 3) ? copy_statement(g) : NULL)
                        : ir_if(b, test, NULL, statement);
    }
    ir_append(b, block, statement);
    if (g->kind != NEST_INDIRECT || !one_in(g, 3)) return;
    IrNode *value = near(g, any_counter(g), -1, 1);
    ir_append(b, block,
              one_in(g, 2) ? ir_statement(b, IR_SET, g->cursor, value)
                           : ir_store(b, table_entry(g, ir_i64(b, 0)), value));
}

static IrNode *empty_loop(Generator *g)
{
    static const char *const names[NEST_MAX_DEPTH] = {"i", "j", "k"};
    IrBuilder *b = g->b;
    int64_t start = between(g, -1, 2);
    IrNode *first = ir_i64(b, start), *end = ir_i64(b, start + between(g, 2, 4));
    if (g->kind == NEST_FLATTENED || g->kind == NEST_OVERRUN) {
        bool may_overrun = g->kind == NEST_OVERRUN;
        first = ir_i64(b, between(g, !may_overrun, 1));
        end = near(g, g->nest->n, -1, may_overrun ? 0 : -1);
    } else if (g->kind == NEST_SYMBOLIC) {
        first = one_in(g, 5) ? near(g, g->nest->n, -3, -2) : ir_i64(b, between(g, 0, 1));
        if (!one_in(g, 4)) end = near(g, g->nest->n, -1, 1);
    } else if (g->kind == NEST_TRIANGULAR && g->depth > 0) {
        int64_t moving = between(g, 1, 3); /* bit 0 for the start, and bit 1 for the end */
        IrVar *outer = any_counter(g);
        if (moving & 1) first = near(g, outer, -1, 0);
        if (moving & 2) end = near(g, outer, 1, 2);
    }
    IrVar *counter = ir_var_new(b, names[g->depth], IR_VAR_FIXED, ir_type(IR_I64));
    IrNode *loop = ir_for(b, IR_SEQUENTIAL, counter, first, end, NULL);
    range_record(loop);
    return loop;
}

static IrNode *loop_nest(Generator *g, int depth, IrNodes *loops)
{
    IrNode *loop = empty_loop(g), *body = ir_body(loop);
    LIST_PUSH(arena, *loops, loop);
    g->counters[g->depth++] = loop->var;
    bool is_perfect = g->kind == NEST_FLATTENED || g->kind == NEST_OVERRUN;
    if (g->depth == depth || (!is_perfect && one_in(g, 6))) add_statement(g, body);
    if (g->depth < depth) ir_append(g->b, body, loop_nest(g, depth, loops));
    if (g->depth < depth && !is_perfect && one_in(g, 4))
        ir_append(g->b, body, loop_nest(g, g->depth + 1, &(IrNodes){0}));
    if (!is_perfect && one_in(g, 6)) add_statement(g, body);
    g->depth--;
    return loop;
}

static IrVar *add_param(RandomNest *nest, const char *name, IrScalar scalar)
{
    IrVar *param = ir_var_new(&nest->b, name, IR_VAR_FIXED, ir_type(scalar));
    if (scalar == IR_PTR) param->buffer = nest->kernel->params.count;
    LIST_PUSH(arena, nest->kernel->params, param);
    return param;
}

RandomNest random_nest(NestKind kind, uint64_t seed)
{
    RandomNest nest = {{ir_module_new(arena)}};
    IrBuilder *b = &nest.b;
    Generator g = {&nest, b, kind, seed};
    nest.kernel = ir_func_new(b, "k", ir_type(IR_VOID));
    nest.kernel->is_kernel = true;
    nest.n = add_param(&nest, "n", IR_I64);
    nest.a = add_param(&nest, "a", IR_PTR);
    nest.table = add_param(&nest, "table", IR_PTR);
    if (kind == NEST_FLATTENED) nest.most_n = 8; /* enough to show any dependence that exists */
    if (kind == NEST_OVERRUN) nest.most_n = 5;
    if (kind == NEST_SYMBOLIC) {
        nest.least_n = between(&g, -1, 3);
        nest.most_n = between(&g, 3, 4);
        if (one_in(&g, 2)) nest.n->facts = (IrFacts){true, nest.least_n, nest.most_n};
    }
    for (int d = 0; d < NEST_MAX_DEPTH; d++)
        g.usual_coefficients[d] = one_in(&g, 4) ? 0 : between(&g, -3, 3) * (one_in(&g, 3) ? 4 : 1);
    g.usual_seed = unit_random(&g.seed);
    g.cursor = ir_var_new(b, "cursor", IR_VAR_MUTABLE, ir_type(IR_I64));
    int depth =
        kind == NEST_FLATTENED || kind == NEST_OVERRUN ? 2 : (int)between(&g, 1, NEST_MAX_DEPTH);
    nest.kernel->body = EDIT_BLOCK(b, ir_statement(b, IR_DECLARE, g.cursor, ir_i64(b, 0)),
                                   loop_nest(&g, depth, &nest.loops));
    return nest;
}

/* ---- Running ---- */

typedef struct Run {
    int64_t *values; /* by the variable's id */
    int64_t table[TABLE_LENGTH];
    Event position;
    Events events;
} Run;

static int64_t *record(Run *run, const IrNode *access, int64_t address)
{
    Event event = run->position;
    event.access = access;
    event.address = address;
    event.size_bytes = ir_size_bytes(ir_accessed_type(access));
    LIST_PUSH(arena, run->events, event);
    int64_t entry = (address - TABLE_ADDRESS) / (int64_t)sizeof(int64_t);
    return entry >= 0 && entry < TABLE_LENGTH ? &run->table[entry] : NULL;
}

/* Only the table's contents matter, so `a` reads as zeroes. */
static bool leaf_value(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    Run *run = context;
    const int64_t *place =
        leaf->op == IR_VAR ? &run->values[leaf->var->id] : record(run, leaf, (int64_t)address);
    value->i = place ? *place : 0;
    return true;
}

static int64_t evaluate(Run *run, const IrNode *expr)
{
    IrValue value;
    assert_true(ir_evaluate(expr, leaf_value, run, &value));
    return value.i;
}

static void execute(Run *run, const IrNode *s)
{
    if (s->op == IR_BLOCK) {
        LIST_FOR (kid, s->kids) execute(run, *kid);
        return;
    }
    int64_t first = evaluate(run, ir_kid(s, 0));
    if (s->op == IR_IF) {
        execute(run, ir_kid(s, first ? 1 : 2));
    } else if (s->op == IR_STORE) {
        int64_t value = evaluate(run, ir_kid(s, 1)), *entry = record(run, s, first);
        if (entry) *entry = value;
    } else if (s->op == IR_FOR) {
        int d = run->position.depth++;
        run->position.loops[d] = s;
        for (int64_t i = first, end = evaluate(run, ir_kid(s, 1)); i < end; i++) {
            run->values[s->var->id] = run->position.counters[d] = i;
            execute(run, ir_body(s));
        }
        run->position.depth--;
    } else {
        run->values[s->var->id] = first;
    }
}

static Run start_run(const RandomNest *nest, int64_t n)
{
    Run run = {NEW_ARRAY(arena, int64_t, nest->b.module->var_count), {1, 0, 2, 1, -1, 2, 0, 0}};
    run.values[nest->n->id] = n;
    run.values[nest->table->id] = TABLE_ADDRESS;
    return run;
}

Events nest_run(const RandomNest *nest, int64_t n)
{
    Run run = start_run(nest, n);
    execute(&run, nest->kernel->body);
    return run.events;
}

int64_t nest_value(const RandomNest *nest, const IrNode *expr, int64_t n)
{
    Run run = start_run(nest, n);
    return evaluate(&run, expr);
}
