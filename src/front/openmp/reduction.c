/* Reductions: of numbers, arrays and sections, with built-in or declared operators. */
#include "front/openmp/visibility.h"

#include "base/text.h"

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

/* Whether a qualified name such as `sums::pick` can refer to the declaration, given that its last
 * part matches. */
static bool is_in_named_scope(Lower *l, const Node *declaration, const char *name)
{
    const char *colon = strrchr(name, ':');
    if (!colon) return true;
    const Decl *holder = map_get(&openmp_of(l)->source->functions, declaration);
    const char *path = arena_printf(l->arena, "::%s", ast_qualified_name(l->unit, holder));
    Text wanted = {.arena = l->arena};
    if (*name != ':') text_printf(&wanted, "::");
    for (Span t = token_next(name); t.begin < colon; t = token_next(t.end))
        text_printf(&wanted, "%s", span_string(l->arena, t));
    text_printf(&wanted, "%s", holder->name);
    const char *found = strstr(path, text_string(&wanted));
    return found && (found == path || *name != ':');
}

/* The declaration with this name and type that the directive sees, or NULL. */
static Node *declared_reduction(Lower *l, const Node *user, const char *name, const CType *type)
{
    const Source *source = openmp_of(l)->source;
    const char *colon = strrchr(name, ':');
    const char *own = span_string(l->arena, span_of(colon ? colon + 1 : name));
    Nodes fitting = {0};
    for (int i = 0; i < directive_of(l, user)->number; i++) {
        const Directive *d = source->directives.at[i];
        if (!(d->leaves & LEAF_DECLARE_REDUCTION) || !d->instances.count) continue;
        Span declared = {d->argument, token_find(span_of(d->argument), ':')};
        if (strcmp(span_string(l->arena, declared), own) != 0) continue;
        LIST_FOR (probe, d->instances)
            if (is_in_named_scope(l, *probe, name) &&
                ((*probe)->kids.count <= COMBINER || ast_kid(*probe, OMP_OUT)->type == type))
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

Node *reduction_variable(Node *base)
{
    while (base->kind == NODE_SUBSCRIPT) base = ast_bare(ast_kid(base, 0));
    return base;
}

/* One dimension of a list item. A plain subscript has the length 1; NULL means all the rest. */
typedef struct Extent {
    IrNode *lower, *length;
} Extent;

typedef LIST(Extent) Extents;

static void add_subscripts(Lower *l, Node *base, Extents *extents)
{
    if (base->kind != NODE_SUBSCRIPT) return;
    add_subscripts(l, ast_bare(ast_kid(base, 0)), extents);
    LIST_PUSH(l->arena, *extents, {lower_scalar(l, ast_kid(base, 1), IR_I64), ir_i64(l->b, 1)});
}

static Extents extents_of(Lower *l, const Node *probe, const ListItem *item)
{
    Extents extents = {0};
    add_subscripts(l, ast_kid(probe, item->base.kid), &extents);
    LIST_FOR (section, item->sections) {
        IrNode *lower = operand_or(l, probe, section->lower, ir_i64(l->b, 0));
        LIST_PUSH(l->arena, extents, {lower, operand_or(l, probe, section->length, NULL)});
    }
    if (!extents.count) LIST_PUSH(l->arena, extents, {ir_i64(l->b, 0)});
    return extents;
}

/* The private copy spans from the section's first element to its last. Each dimension after the
 * first shortens the last row to its own range. */
static void find_section(Lower *l, const Node *probe, const ListItem *item, Reduction *r)
{
    CType *whole = r->array.type, *element = ctype_innermost(whole->element);
    Extents extents = extents_of(l, probe, item);
    IrNode *offset = ir_i64(l->b, 0), *bytes = NULL;
    LIST_FOR (extent, extents) {
        if (whole->kind != CTYPE_ARRAY && bytes)
            lower_fail(l, l->b->place,
                       "'%s' is not a part of one array, so it cannot be reduced into; put the "
                       "pointer to its row in a variable",
                       item->text);
        if (whole->kind != CTYPE_ARRAY && !extent->length)
            lower_fail(l, l->b->place, "the length of '%s' is unknown; write %s[0:n]", r->name,
                       r->name);
        CType *row = whole->element;
        IrNode *skipped = lower_pin(
            l, "offset", lower_binary(l, IR_MUL, extent->lower, lower_size_bytes(l, row)));
        IrNode *taken =
            extent->length
                ? lower_binary(l, IR_MUL, extent->length, lower_size_bytes(l, row))
                : lower_binary(l, IR_SUB, lower_size_bytes(l, whole), lower_again(l, skipped));
        offset = lower_binary(l, IR_ADD, offset, lower_again(l, skipped));
        bytes = bytes ? lower_binary(l, IR_ADD, taken,
                                     lower_binary(l, IR_SUB, bytes, lower_size_bytes(l, whole)))
                      : taken;
        whole = row;
    }
    if (extents.count > 1) bytes = lower_binary(l, IR_MAX, bytes, ir_i64(l->b, 0));
    r->offset_bytes = lower_pin(l, "offset", offset);
    r->count = lower_pin(l, "count", lower_binary(l, IR_DIV, bytes, lower_size_bytes(l, element)));
    IrNode *start = lower_advance(l, lower_read(l, r->array), lower_again(l, r->offset_bytes),
                                  ctype_scalar(l->unit, IR_U8));
    r->original = value_memory(element, lower_pin(l, r->name, start));
}

static Reduction reduction_of(Lower *l, Node *probe, const Clause *clause, const ListItem *item)
{
    Node *base = ast_kid(probe, item->base.kid), *variable = reduction_variable(base);
    Reduction r = {.key = data_key(variable)};
    if (!r.key)
        lower_fail(l, l->b->place,
                   "'%s' is not a variable or a section of one, so it cannot be "
                   "reduced into; use a variable and assign it afterwards",
                   item->text);
    r.name = variable->decl ? variable->decl->name : variable->field->name;
    r.original = lower_expression(l, variable);
    CTypeKind kind = variable->type->kind;
    if (kind == CTYPE_ARRAY ||
        (kind == CTYPE_POINTER && (variable != base || item->sections.count))) {
        r.array = r.original;
        find_section(l, probe, item, &r);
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
    first->align_bytes = 0; /* that alignment held only for the first element */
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
    /* Programs often reduce from within each team into one mapped variable, and expect that to
     * work. So such an original counts as contended. */
    const IrNode *address = r->original.kind == VALUE_MEMORY ? r->original.node : NULL;
    is_contended |= address && !(address->op == IR_VAR && address->var->kind == IR_VAR_ARRAY);
    is_contended &= team_of(l)->is_concurrent;
    bool is_number = !r->declared && r->original.type->kind == CTYPE_NUMBER;
    Lock lock = {l->block};
    if (is_contended && !is_number) {
        lower_address(l, r->original); /* taking its address moves it to shared memory */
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

/* A logical reduction combines the original at least once, which turns it into 0 or 1 even if the
 * loop never updates it. */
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
