/* Reductions: of numbers, arrays and sections, with built-in or declared operators. */
#include "front/openmp/visibility.h"

#include <string.h>

/* The kids of the probe of a `declare reduction`. */
enum { INITIALIZER, OMP_OUT, OMP_IN, OMP_PRIV, OMP_ORIG, COMBINER };

static const struct {
    const char *spelling;
    IrCombine combine;
} operators[] = {
    {"+", IR_COMBINE_ADD},   {"-", IR_COMBINE_ADD},  {"*", IR_COMBINE_MUL}, {"min", IR_COMBINE_MIN},
    {"max", IR_COMBINE_MAX}, {"&", IR_COMBINE_AND},  {"|", IR_COMBINE_OR},  {"^", IR_COMBINE_XOR},
    {"&&", IR_COMBINE_ALL},  {"||", IR_COMBINE_ANY},
};

/* The declaration with this name and type that the directive sees, or NULL. */
static Node *declared_reduction(Lower *l, const Node *user, const char *name, const CType *type)
{
    const Source *source = openmp_of(l)->source;
    Nodes fitting = {0};
    for (int i = 0; i < directive_of(l, user)->number; i++) {
        const Directive *d = source->directives.at[i];
        if (!(d->leaves & LEAF_DECLARE_REDUCTION) || !d->instances.count) continue;
        Span declared = {d->argument, token_find(span_of(d->argument), ':')};
        if (strcmp(span_string(l->arena, declared), name) != 0) continue;
        LIST_FOR (probe, d->instances)
            if ((*probe)->kids.count <= COMBINER || ast_kid(*probe, OMP_OUT)->type == type)
                LIST_PUSH(l->arena, fitting, *probe);
    }
    Node *nearest = visibility_nearest(l, user, fitting);
    if (!nearest) return NULL;
    const Directive *d = directive_of(l, nearest);
    const UnitError *error = unit_error_within(l->unit, nearest->begin, nearest->end);
    if (error || d->error || nearest->kids.count <= COMBINER)
        lower_fail(l, d->place, "in this reduction: %s",
                   error      ? error->message
                   : d->error ? d->error
                              : "the combiner is not a valid expression");
    return nearest;
}

bool reduction_is_built_in(const char *name)
{
    for (int i = 0; i < COUNT_OF(operators); i++)
        if (!strcmp(name, operators[i].spelling)) return true;
    return false;
}

static bool suits(IrCombine combine, const CType *type)
{
    if (type->kind == CTYPE_COMPLEX) return combine == IR_COMBINE_ADD || combine == IR_COMBINE_MUL;
    bool on_bits = combine >= IR_COMBINE_AND && combine <= IR_COMBINE_XOR;
    return type->kind == CTYPE_NUMBER && !(on_bits && ir_is_float(type->ir));
}

static void find_operator(Lower *l, const Node *probe, const Clause *clause, Reduction *r)
{
    const Directive *d = directive_of(l, probe);
    if (!clause->words.count)
        lower_fail(l, d->place, "this reduction lacks its operator; write reduction(+: %s)",
                   r->name);
    for (int i = 0; i + 1 < clause->words.count; i++)
        if (strcmp(clause->words.at[i], "task") != 0 && strcmp(clause->words.at[i], "default") != 0)
            lower_fail(l, d->place,
                       "'%s' reductions are not supported on devices; write the "
                       "prefix sum or the reduction as plain loops",
                       clause->words.at[i]);
    const char *name = clause->words.at[clause->words.count - 1];
    r->declared = declared_reduction(l, probe, name, r->original.type);
    if (r->declared) return;
    for (int i = 0; i < COUNT_OF(operators); i++) {
        r->combine = operators[i].combine;
        if (!strcmp(name, operators[i].spelling) && suits(r->combine, r->original.type)) return;
    }
    lower_fail(l, d->place,
               "there is no reduction '%s' for '%s', whose type is '%s'; use another "
               "operator, or add a `declare reduction`",
               name, r->name, ctype_name(l->unit, r->original.type));
}

static IrNode *operand_or(Lower *l, const Node *probe, Operand operand, IrNode *otherwise)
{
    return operand.kid ? lower_scalar(l, ast_kid(probe, operand.kid), IR_I64) : otherwise;
}

/* A section of several dimensions is widened to whole rows, whose other elements stay as they are.
 */
static void find_section(Lower *l, const Node *probe, const ListItem *item, Node *subscript,
                         Reduction *r)
{
    CType *row = r->array.type->element, *element = ctype_innermost(row);
    const CType *inner = row;
    for (int i = 1; i < item->sections.count; i++, inner = inner->element)
        if (inner->kind != CTYPE_ARRAY)
            lower_fail(l, l->b->place,
                       "'%s' is not one piece of memory; reduce into each row by itself",
                       item->text);
    Section section = item->sections.count ? item->sections.at[0] : (Section){0};
    if (!section.length.kid && !subscript && r->array.type->kind != CTYPE_ARRAY)
        lower_fail(l, l->b->place, "the length of '%s' is unknown; write %s[0:n]", r->name,
                   r->name);
    IrNode *first = subscript ? lower_scalar(l, subscript, IR_I64)
                              : operand_or(l, probe, section.lower, ir_i64(l->b, 0));
    r->offset_bytes =
        lower_pin(l, "offset", lower_binary(l, IR_MUL, first, lower_size_bytes(l, row)));
    IrNode *rows = subscript ? ir_i64(l->b, 1) : operand_or(l, probe, section.length, NULL);
    IrNode *bytes = rows ? lower_binary(l, IR_MUL, rows, lower_size_bytes(l, row))
                         : lower_binary(l, IR_SUB, lower_size_bytes(l, r->array.type),
                                        lower_again(l, r->offset_bytes));
    r->count = lower_pin(l, "count", lower_binary(l, IR_DIV, bytes, lower_size_bytes(l, element)));
    IrNode *start = lower_advance(l, lower_read(l, r->array), lower_again(l, r->offset_bytes),
                                  ctype_scalar(l->unit, IR_U8));
    r->original = value_memory(element, lower_pin(l, r->name, start));
}

static Reduction reduction_of(Lower *l, Node *probe, const Clause *clause, const ListItem *item)
{
    Node *variable = ast_kid(probe, item->base.kid), *subscript = NULL;
    if (variable->kind == NODE_SUBSCRIPT && !item->sections.count) {
        subscript = ast_kid(variable, 1);
        variable = ast_bare(ast_kid(variable, 0));
    }
    Reduction r = {.key = data_key(variable)};
    if (!r.key)
        lower_fail(l, l->b->place,
                   "'%s' is not a variable or a section of one, so it cannot be "
                   "reduced into; use a variable and assign it afterwards",
                   item->text);
    r.name = variable->decl ? variable->decl->name : variable->field->name;
    r.original = lower_expression(l, variable);
    CTypeKind kind = variable->type->kind;
    if (kind == CTYPE_ARRAY || (kind == CTYPE_POINTER && (subscript || item->sections.count))) {
        r.array = r.original;
        find_section(l, probe, item, subscript, &r);
    }
    find_operator(l, probe, clause, &r);
    return r;
}

Reductions reductions_of(Lower *l, Node *probe)
{
    Reductions all = {0};
    LIST_FOR (clause, directive_of(l, probe)->clauses)
        LIST_FOR (item, clause->items) {
            bool is_of_task = clause->kind == CLAUSE_TASK_REDUCTION &&
                              directive_of(l, probe)->leaves & (LEAF_TASK | LEAF_TASKLOOP);
            if (clause->kind != CLAUSE_REDUCTION && !is_of_task) continue;
            Reduction r = reduction_of(l, probe, clause, item);
            LIST_FOR (earlier, all)
                if (earlier->key == r.key)
                    lower_fail(l, l->b->place,
                               "'%s' is reduced into twice here; list one section "
                               "that covers both",
                               r.name);
            LIST_PUSH(l->arena, all, r);
        }
    return all;
}

static void move_to_element(Lower *l, Value *first, IrVar *index)
{
    first->node = lower_advance(l, lower_again(l, first->node), ir_use(l->b, index), first->type);
    first->align_bytes = 0; /* which held only for the first */
}

/* For an array, opens a loop over it and moves both values to the current element. */
static void each_element(Lower *l, const Reduction *r, Value *original, Value *copy)
{
    *original = r->original;
    *copy = r->copy;
    if (!r->count) return;
    IrVar *index = lower_open_loop(l, "element", lower_again(l, r->count));
    move_to_element(l, original, index);
    move_to_element(l, copy, index);
}

static void bind_named(Lower *l, const Reduction *r, int kid, Value value)
{
    lower_bind(l, ast_kid(r->declared, kid)->decl, value);
}

static void start_declared(Lower *l, const Reduction *r, Value original, Value copy)
{
    Node *statement = ast_unbraced(ast_kid(r->declared, INITIALIZER));
    bind_named(l, r, OMP_PRIV, copy);
    bind_named(l, r, OMP_ORIG, original);
    if (statement->kind == NODE_SEQUENCE)
        lower_initialise(l, copy, ast_kid(ast_kid(statement, 0), 0));
    else
        lower_statement(l, statement);
}

static Value identity_of(Lower *l, const Reduction *r)
{
    CType *type =
        r->original.type->kind == CTYPE_COMPLEX ? r->original.type->element : r->original.type;
    return value_scalar(type, ir_identity(l->b, r->combine, type->ir));
}

static void bind_array(Lower *l, const Reduction *r, IrNode *start)
{
    Value moved = r->array.type->kind == CTYPE_ARRAY ? value_memory(r->array.type, start)
                                                     : value_scalar(r->array.type, start);
    lower_bind(l, r->key, moved);
}

static void allocate_array(Lower *l, Reduction *r)
{
    CType *type = NEW(l->arena, CType), *element = r->original.type;
    *type = (CType){.kind = CTYPE_ARRAY,
                    .size_bytes = -1,
                    .align_bytes = element->align_bytes,
                    .element = element,
                    .count = CTYPE_VARIABLE};
    lower_bind(l, type, value_scalar(ctype_scalar(l->unit, IR_I64), r->count));
    r->copy = value_memory(element, lower_local(l, r->name, type).node);
    IrNode *back = lower_fold(l, ir_unary(l->b, IR_NEG, lower_again(l, r->offset_bytes)));
    bind_array(l, r,
               lower_advance(l, lower_again(l, r->copy.node), back, ctype_scalar(l->unit, IR_U8)));
}

void reduction_begin(Lower *l, Reduction *r)
{
    if (!r->count && !r->declared && r->original.type->kind == CTYPE_NUMBER) {
        r->copy = lower_variable(l, r->name, r->original.type, identity_of(l, r).node);
        lower_bind(l, r->key, r->copy);
        return;
    }
    if (r->count) {
        allocate_array(l, r);
    } else {
        r->copy = lower_local(l, r->name, r->original.type);
        lower_bind(l, r->key, r->copy);
    }
    IrNode *outer = l->block;
    Value original, copy;
    each_element(l, r, &original, &copy);
    if (r->declared)
        start_declared(l, r, original, copy);
    else
        lower_assign(l, copy, identity_of(l, r));
    lower_enter(l, outer);
}

static void combine_number(Lower *l, IrCombine combine, Value original, Value copy,
                           bool is_contended)
{
    if (!is_contended) {
        IrNode *both = ir_combine(l->b, combine, lower_read(l, original), lower_read(l, copy));
        lower_assign(l, original, value_scalar(original.type, both));
        return;
    }
    IrVar *old = ir_var_new(l->b, "old", IR_VAR_FIXED, original.type->ir);
    IrNode *own = lower_pin(l, "own", lower_read(l, copy));
    lower_atomic(l, lower_address(l, original), old,
                 ir_combine(l->b, combine, ir_use(l->b, old), own), false);
}

static void combine_object(Lower *l, const Reduction *r, Value original, Value copy)
{
    if (r->declared) {
        bind_named(l, r, OMP_OUT, original);
        bind_named(l, r, OMP_IN, copy);
        lower_effect(l, ast_kid(r->declared, COMBINER));
    } else {
        int op = r->combine == IR_COMBINE_MUL ? CXBinaryOperator_Mul : CXBinaryOperator_Add;
        lower_assign(l, original, lower_updated(l, op, original, copy));
    }
}

void reduction_end(Lower *l, const Reduction *r, bool is_contended)
{
    /* Programs often reduce from within each team into one mapped variable, and expect it to work.
     */
    const IrNode *address = r->original.kind == VALUE_MEMORY ? r->original.node : NULL;
    is_contended |= address && !(address->op == IR_VAR && address->var->kind == IR_VAR_ARRAY);
    is_contended &= team_of(l)->is_concurrent;
    bool is_number = !r->declared && r->original.type->kind == CTYPE_NUMBER;
    Lock lock = {l->block};
    if (is_contended && !is_number) {
        lower_address(l, r->original); /* so that it is shared */
        lock = team_lock(l, "reduction");
    }
    IrNode *outer = l->block;
    Value original, copy;
    each_element(l, r, &original, &copy);
    if (is_number)
        combine_number(l, r->combine, original, copy, is_contended);
    else
        combine_object(l, r, original, copy);
    lower_enter(l, outer);
    if (lock.word) team_unlock(l, lock);
}

/* The original takes part at least once, which makes a truth of it. */
IrVar *reduction_alias(Lower *l, const Reduction *r)
{
    if (r->combine == IR_COMBINE_ALL || r->combine == IR_COMBINE_ANY) {
        IrNode *outer = l->block;
        Value original = r->original;
        move_to_element(l, &original, lower_open_loop(l, "element", lower_again(l, r->count)));
        combine_number(l, r->combine, original, identity_of(l, r), team_of(l)->is_concurrent);
        lower_enter(l, outer);
    }
    IrVar *alias = ir_var_new(l->b, r->name, IR_VAR_FIXED, ir_type(IR_PTR));
    lower_emit(l, ir_statement(l->b, IR_LET, alias, lower_read(l, r->array)));
    bind_array(l, r, ir_use(l->b, alias));
    return alias;
}
