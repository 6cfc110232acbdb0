/* Traces divisors back to the kernel's parameters, through calls and through variables that never
 * change. If a function is called several times, only the last call's arguments are considered. */
#include "opt/analysis/divisors.h"

#include "ir/eval.h"
#include "opt/edit.h"

enum { MOST_NODES = 256 }; /* that a launch evaluates for one divisor */

struct Divisors {
    const IrFunc *kernel;
    const IrNode **values; /* by id: the variable's only value, or NULL */
    IrNodes divisions;
};

static int parameter_number(const Divisors *d, const IrVar *var)
{
    for (int i = 0; i < d->kernel->params.count; i++)
        if (d->kernel->params.at[i] == var) return i;
    return -1;
}

static void note_values(Divisors *d, const IrNode *s)
{
    if (s->op == IR_LET || (s->op == IR_DECLARE && s->kids.count))
        d->values[s->var->id] = ir_kid(s, 0);
    if (s->op == IR_SET) d->values[s->var->id] = NULL;
    for (int i = 0; s->op == IR_CALL && i < s->kids.count; i++)
        d->values[s->callee->params.at[i]->id] = ir_kid(s, i);
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) note_values(d, *kid);
}

static bool depends_only_on_arguments(const Divisors *d, const IrNode *e, int *nodes_left)
{
    if (!e || e->op == IR_LOAD || e->type.lanes > 1 || --*nodes_left < 0) return false;
    if (e->op == IR_VAR)
        return parameter_number(d, e->var) >= 0 ||
               depends_only_on_arguments(d, d->values[e->var->id], nodes_left);
    LIST_FOR (kid, e->kids)
        if (!depends_only_on_arguments(d, *kid, nodes_left)) return false;
    return e->op == IR_CONST || e->kids.count;
}

/* Whether the divisor is a constant other than 0, or a select like `n == 0 ? 1 : n`. The front ends
 * give every divisor in CUDA and OpenCL C that form. */
static bool avoids_zero(const IrNode *divisor)
{
    int64_t number;
    return ir_is_number(divisor->op == IR_SELECT ? ir_kid(divisor, 1) : divisor, &number) && number;
}

static void find_divisions(Arena *arena, Divisors *d, IrNode *node)
{
    LIST_FOR (kid, node->kids) find_divisions(arena, d, *kid);
    if ((node->op != IR_DIV && node->op != IR_REM) || !ir_is_integer(node->type)) return;
    const IrNode *divisor = ir_kid(node, 1);
    if (!avoids_zero(divisor) && depends_only_on_arguments(d, divisor, &(int){MOST_NODES}))
        LIST_PUSH(arena, d->divisions, node);
}

Divisors *divisors_find(Arena *arena, const IrModule *linked)
{
    Divisors *d = NEW(arena, Divisors);
    *d = (Divisors){linked->funcs.at[0], NEW_ARRAY(arena, const IrNode *, linked->var_count)};
    LIST_FOR (func, linked->funcs) note_values(d, (*func)->body);
    LIST_FOR (func, linked->funcs) find_divisions(arena, d, (*func)->body);
    return d->divisions.count ? d : NULL;
}

/* ---- At a launch ---- */

typedef struct Launched {
    const Divisors *divisors;
    const IrArg *args;
} Launched;

static bool value_of(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    const Launched *l = context;
    int number = parameter_number(l->divisors, leaf->var);
    if (number < 0)
        return ir_evaluate(l->divisors->values[leaf->var->id], value_of, context, value);
    *value = l->args[number].value;
    return true;
}

bool divisors_include_zero(const Divisors *divisors, const IrArg *args)
{
    IrValue value;
    LIST_FOR (division, divisors->divisions)
        if (ir_evaluate(ir_kid(*division, 1), value_of, &(Launched){divisors, args}, &value) &&
            !value.u)
            return true;
    return false;
}

/* ---- The tests ---- */

/* The condition under which a statement divides by zero. `path` leads from that statement to the
 * division. A select on the way evaluates only its chosen side, so its condition is included. */
static IrNode *divides_by_zero(IrBuilder *b, IrNodes path)
{
    const IrNode *divisor = ir_kid(path.at[path.count - 1], 1);
    IrNode *happens = ir_binary(b, IR_EQ, ir_clone(b, divisor), ir_number(b, divisor->type, 0));
    for (int i = path.count - 2; i > 0; i--) {
        int side = edit_index_of(path.at[i], path.at[i + 1]);
        if (path.at[i]->op != IR_SELECT || side == 0 || ir_kid(path.at[i], 0)->type.lanes > 1)
            continue;
        IrNode *condition = ir_clone(b, ir_kid(path.at[i], 0));
        happens = ir_select(b, side == 1 ? condition : ir_unary(b, IR_NOT, condition), happens,
                            ir_bool(b, false));
    }
    return happens;
}

/* Inserts a test before the statement that divides. `path` leads from the function's body to the
 * division. */
static void test_before(IrBuilder *b, IrNodes path)
{
    b->place = path.at[path.count - 1]->place;
    int depth = 0;
    while (ir_is_statement(path.at[depth + 1])) depth++;
    IrNode *block = path.at[depth - 1], *statement = path.at[depth];
    IrNode *happens = divides_by_zero(b, (IrNodes){path.at + depth, path.count - depth});
    if (statement->op == IR_ATOMIC && ir_mentions(happens, statement->var)) return;
    IrNode *trap = ir_statement(b, IR_TRAP, NULL, NULL);
    trap->text = "integer division by zero";
    edit_insert(b, block, edit_index_of(block, statement), ir_if(b, happens, trap, NULL));
}

IrModule *divisors_tested(Arena *arena, const IrModule *linked)
{
    IrBuilder b = {ir_module_clone(arena, linked)};
    const Divisors *d = divisors_find(arena, b.module);
    LIST_FOR (division, d->divisions)
        LIST_FOR (func, b.module->funcs) {
            IrNodes path = edit_path(arena, (*func)->body, *division);
            if (path.count) test_before(&b, path);
        }
    return b.module;
}
