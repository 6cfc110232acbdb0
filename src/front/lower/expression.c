/* Lowers expressions. A Value that is an lvalue stays one until it is read. */
#include "front/lower/lower.h"

IrNode *lower_scalar(Lower *l, Node *node, IrScalar scalar)
{
    return lower_read_as(l, lower_expression(l, node), scalar);
}

IrNode *lower_condition(Lower *l, Node *node)
{
    return lower_scalar(l, node, IR_BOOL);
}

static Value from_truth(Lower *l, CType *type, IrNode *truth)
{
    return value_scalar(type, lower_cast(l, type->ir, truth));
}

/* The scalar as it is now, whatever is stored later. */
static Value snapshot(Lower *l, const char *name, Value value)
{
    if (!ctype_is_scalar(value.type)) return value;
    return value_scalar(value.type, lower_pin(l, name, lower_read(l, value)));
}

static Value cast(Lower *l, Node *node)
{
    Node *operand = ast_kid(node, 0);
    if (node->type->kind == CTYPE_VOID) {
        lower_effect(l, operand);
        return value_none(l);
    }
    if (node->op == CAST_TO_REFERENCE && operand->type != node->type)
        return value_memory(node->type, lower_reference(l, operand));
    if (operand->type->kind == CTYPE_ARRAY && node->type->kind == CTYPE_RECORD)
        return class_initialiser_list(l, node->type, lower_expression(l, operand));
    lower_lengths(l, node->type, node);
    class_check_base(l, operand->type, node->type);
    if (operand->type->kind == CTYPE_POINTER && node->type->kind == CTYPE_POINTER)
        class_check_base(l, operand->type->element, node->type->element);
    return lower_convert(l, lower_expression(l, operand), node->type);
}

/* ---- Choices ---- */

typedef enum Wanted { WANT_VALUE, WANT_ADDRESS, WANT_NOTHING } Wanted;

typedef struct Arm {
    IrNode *effects;
    Value value;
} Arm;

static Arm arm_of(Lower *l, Node *node, CType *type, Wanted wanted)
{
    Arm arm = {ir_block(l->b, NULL), value_none(l)};
    IrNode *outer = lower_enter(l, arm.effects);
    if (wanted == WANT_NOTHING)
        lower_effect(l, node);
    else if (wanted == WANT_ADDRESS)
        arm.value = value_scalar(type, lower_reference(l, node));
    else
        arm.value = lower_convert(l, lower_expression(l, node), type);
    lower_enter(l, outer);
    return arm;
}

static Value choose(Lower *l, IrNode *condition, Arm then, Arm otherwise)
{
    CType *type = then.value.type;
    if (ctype_is_scalar(type) && !then.effects->kids.count && !otherwise.effects->kids.count)
        return value_scalar(type, ir_select(l->b, condition, lower_read(l, then.value),
                                            lower_read(l, otherwise.value)));
    Value result = then.value;
    if (type->kind != CTYPE_VOID) {
        result = lower_local(l, "choice", type);
        IrNode *outer = lower_enter(l, then.effects);
        lower_assign(l, result, then.value);
        lower_enter(l, otherwise.effects);
        lower_assign(l, result, otherwise.value);
        lower_enter(l, outer);
    }
    lower_emit(l, ir_if(l->b, condition, then.effects, otherwise.effects));
    return result;
}

static Value conditional(Lower *l, Node *node, Wanted wanted)
{
    CType *type = wanted == WANT_ADDRESS ? ctype_pointer(l->unit, node->type) : node->type;
    if (type->kind == CTYPE_VOID) wanted = WANT_NOTHING;
    Value first = lower_expression(l, ast_kid(node, 0));
    if (first.type->kind == CTYPE_VECTOR) {
        Value then = lower_convert(l, lower_expression(l, ast_kid(node, 1)), type);
        return vector_select(l, first, then, lower_expression(l, ast_kid(node, 2)));
    }
    Arm then = {ir_block(l->b, NULL), value_none(l)};
    if (!ast_kid(node, 1)) first = snapshot(l, "first", first);
    IrNode *condition = lower_truth(l, first);
    if (ast_kid(node, 1) && condition->op == IR_CONST && wanted == WANT_VALUE)
        return lower_convert(l, lower_expression(l, ast_kid(node, condition->value.u ? 1 : 2)),
                             type);
    if (ast_kid(node, 1))
        then = arm_of(l, ast_kid(node, 1), type, wanted);
    else if (wanted != WANT_NOTHING)
        then.value = lower_convert(l, first, type);
    return choose(l, condition, then, arm_of(l, ast_kid(node, 2), type, wanted));
}

static Value short_circuit(Lower *l, Node *node)
{
    CType *truth = ctype_scalar(l->unit, IR_BOOL);
    bool is_or = node->op == CXBinaryOperator_LOr;
    IrNode *left = lower_condition(l, ast_kid(node, 0));
    Arm decided = {ir_block(l->b, NULL), value_scalar(truth, ir_bool(l->b, is_or))};
    Arm right = arm_of(l, ast_kid(node, 1), truth, WANT_VALUE);
    Value result = is_or ? choose(l, left, decided, right) : choose(l, left, right, decided);
    return lower_convert(l, result, node->type);
}

IrNode *lower_reference(Lower *l, Node *node)
{
    Node *bare = node;
    while (bare->kind == NODE_CAST && ast_kid(bare, 0)->type == bare->type) bare = ast_kid(bare, 0);

    /* With arms that are lvalues the choice is one too. Temporaries would die with their arm. */
    if (bare->kind == NODE_CONDITIONAL && ast_kid(bare, 1) && ast_is_lvalue(bare))
        return lower_read(l, conditional(l, bare, WANT_ADDRESS));
    if (builtin_is_std_extreme(bare)) /* which is otherwise taken by value */
        return lower_address(l, lower_invoke(l, bare->decl, NULL, bare, 0));
    Value value = lower_expression(l, node);
    if (node->type->kind == CTYPE_HALF) value = lower_convert(l, value, node->type);
    if (value.kind == VALUE_BITS) value = snapshot(l, "bits", value);
    if (value.kind == VALUE_SCALAR && !ast_variable(bare))
        value = lower_variable(l, "temporary", value.type, lower_read(l, value));
    return lower_address(l, value);
}

/* ---- Assignment ---- */

static Value place_of(Lower *l, Node *node, bool is_used_later)
{
    Value place = node->kind == NODE_CONDITIONAL
                      ? value_memory(node->type, lower_reference(l, node))
                      : lower_expression(l, node);
    if (is_used_later && place.kind >= VALUE_MEMORY) place.node = lower_pin(l, "place", place.node);
    return place;
}

static Value store(Lower *l, Value place, Value value, bool is_used)
{
    bool gives_value = is_used && !l->unit->is_cxx && place.kind != VALUE_BITS;
    if (gives_value) value = snapshot(l, "assigned", lower_convert(l, value, place.type));
    lower_assign(l, place, value);
    return gives_value ? value : place;
}

static Value assignment(Lower *l, Node *node, bool is_used)
{
    Value value = lower_expression(l, ast_kid(node, 1));
    Value place = place_of(l, ast_kid(node, 0), is_used);
    l->b->place = node->place;
    if (node->op != CXBinaryOperator_Assign) value = lower_updated(l, node->op, place, value);
    if (!ast_kid(node, 0)->is_volatile || !l->dialect->synchronise || place.kind != VALUE_MEMORY)
        return store(l, place, value, is_used);
    value = snapshot(l, "stored", value);
    l->dialect->synchronise(l);
    value = store(l, place, value, is_used);
    l->dialect->synchronise(l);
    return value;
}

static Value increment(Lower *l, Node *node, bool is_used)
{
    bool is_postfix = node->op == CXUnaryOperator_PostInc || node->op == CXUnaryOperator_PostDec;
    Value place = place_of(l, ast_kid(node, 0), is_used && !is_postfix);
    if (!is_used || !is_postfix) return store(l, place, lower_stepped(l, node, place), is_used);
    Value old;
    if (ctype_is_scalar(place.type)) {
        old = snapshot(l, place.var ? place.var->name : "old", place);
    } else {
        old = lower_local(l, "old", place.type);
        lower_assign(l, old, place);
    }
    lower_assign(l, place, lower_stepped(l, node, old));
    return old;
}

/* ---- The rest ---- */

/* An array stays one here, so that a packed struct's array keeps its lack of alignment. */
static Value pointer_operand(Lower *l, Node *node)
{
    Node *bare = ast_bare(node);
    Value value = lower_expression(l, bare->type->kind == CTYPE_ARRAY ? bare : node);
    if (!value.type->element) lower_read(l, value); /* which says why not */
    return value;
}

static Value unary(Lower *l, Node *node)
{
    Node *kid = ast_kid(node, 0);
    if (ast_is_increment(node)) return increment(l, node, true);
    if (node->op == CXUnaryOperator_Deref)
        return lower_element(l, pointer_operand(l, kid), ir_i64(l->b, 0));
    if (node->op == CXUnaryOperator_AddrOf)
        return value_scalar(node->type, lower_address(l, place_of(l, kid, false)));
    Value operand = lower_expression(l, kid);
    if (operand.type->kind == CTYPE_VECTOR) return vector_unary(l, node->op, operand, node->type);
    switch (node->op) {
    case CXUnaryOperator_Plus: return snapshot(l, "plus", operand);
    case CXUnaryOperator_Minus: return lower_negation(l, operand);
    case CXUnaryOperator_Real: return complex_part(l, operand, false);
    case CXUnaryOperator_Imag: return complex_part(l, operand, true);
    case CXUnaryOperator_LNot:
        return from_truth(l, node->type,
                          lower_fold(l, ir_unary(l->b, IR_NOT, lower_truth(l, operand))));
    case CXUnaryOperator_Not:
        if (operand.type->kind == CTYPE_COMPLEX)
            return complex_make(l, node->type, lower_read(l, complex_part(l, operand, false)),
                                lower_negation(l, complex_part(l, operand, true)).node);
        return value_scalar(node->type,
                            lower_fold(l, ir_unary(l->b, IR_NOT, lower_read(l, operand))));
    default: lower_fail(l, node->place, "this operator is not supported in device code");
    }
}

static Value binary(Lower *l, Node *node)
{
    bool is_logical = node->op == CXBinaryOperator_LAnd || node->op == CXBinaryOperator_LOr;
    if (is_logical && node->type->kind != CTYPE_VECTOR) return short_circuit(l, node);
    if (node->op == CXBinaryOperator_Comma) {
        lower_effect(l, ast_kid(node, 0));
        return lower_expression(l, ast_kid(node, 1));
    }
    Value left = lower_expression(l, ast_kid(node, 0));
    Value right = lower_expression(l, ast_kid(node, 1));
    return (is_logical ? vector_arithmetic : lower_arithmetic)(l, node->op, left, right,
                                                               node->type);
}

static Value member(Lower *l, Node *node)
{
    Node *object = ast_kid(node, 0);
    Value record;
    if (ast_bare(object)->kind == NODE_THIS && !l->frame->function &&
        lower_lookup(l, node->field->cursor.data[0], &record))
        return record; /* a kernel is given the members that it uses, one by one */
    record = lower_expression(l, object);
    if (record.type->kind == CTYPE_POINTER) record = lower_element(l, record, ir_i64(l->b, 0));
    return lower_field(l, record, node->field);
}

static Value subscript(Lower *l, Node *node)
{
    Value array = pointer_operand(l, ast_kid(node, 0));
    return lower_element(l, array, lower_scalar(l, ast_kid(node, 1), IR_I64));
}

/* The statements join the current block, where the value's variables must stay in scope. */
static Value statements(Lower *l, Node *node)
{
    Nodes all = ast_kid(node, 0)->kids;
    bool has_value = node->type->kind != CTYPE_VOID && all.count;
    Node *last = has_value ? all.at[--all.count] : NULL;
    lower_statements(l, all);
    if (!last) return value_none(l);
    if (!ast_is_expression(last))
        lower_fail(l, last->place, "end this statement expression with a plain expression");
    return snapshot(l, "value", lower_convert(l, lower_expression(l, last), node->type));
}

static Value initialised(Lower *l, Node *initialiser, CType *type)
{
    Value object = lower_local(l, "temporary", type);
    lower_initialise(l, object, initialiser);
    return object;
}

static Value dispatch(Lower *l, Node *node)
{
    CType *type = node->type;
    switch (node->kind) {
    case NODE_CONSTANT: return value_scalar(type, ir_const(l->b, type->ir, node->value));
    case NODE_ZERO:
        if (ctype_is_scalar(type)) return value_scalar(type, ir_number(l->b, type->ir, 0));
        return type->kind == CTYPE_VOID ? value_none(l) : initialised(l, node, type);
    case NODE_STRING: return lower_string(l, node);
    case NODE_NAME: return lower_name(l, node);
    case NODE_THIS: return value_scalar(type, class_this(l, node));
    case NODE_CAST: return cast(l, node);
    case NODE_UNARY: return unary(l, node);
    case NODE_BINARY: return binary(l, node);
    case NODE_ASSIGN: return assignment(l, node, true);
    case NODE_CONDITIONAL: return conditional(l, node, WANT_VALUE);
    case NODE_IMAGINARY:
        return complex_make(l, type, ir_number(l->b, type->element->ir, 0),
                            lower_read(l, lower_expression(l, ast_kid(node, 0))));
    case NODE_SUBSCRIPT: return subscript(l, node);
    case NODE_MEMBER: return member(l, node);
    case NODE_SWIZZLE:
    case NODE_VECTOR: return vector_expression(l, node);
    case NODE_CALL: return lower_call(l, node);
    case NODE_LAMBDA: return class_lambda(l, node);
    case NODE_SIZEOF:
        return value_scalar(type,
                            lower_cast(l, type->ir, lower_size_bytes(l, ast_kid(node, 0)->type)));
    case NODE_LITERAL: return initialised(l, ast_kid(node, 0), type);
    case NODE_CONSTRUCT:
    case NODE_LIST: return initialised(l, node, type);
    case NODE_STATEMENTS: return statements(l, node);
    default:
        lower_fail(l, node->place,
                   "%s is not supported in device code; rewrite it, or move it out of the region",
                   node->text ? node->text : "this expression");
    }
}

Value lower_expression(Lower *l, Node *node)
{
    Value value;
    if (lower_lookup(l, node, &value)) return value;
    Place outer = l->b->place;
    if (node->place.file) l->b->place = node->place;
    if (!l->dialect->expression || !l->dialect->expression(l, node, &value))
        value = dispatch(l, node);
    l->b->place = outer;
    return value;
}

void lower_effect(Lower *l, Node *node)
{
    node = ast_bare(node);
    if (node->place.file) l->b->place = node->place;
    if (node->kind == NODE_ASSIGN) {
        assignment(l, node, false);
    } else if (ast_is_increment(node)) {
        increment(l, node, false);
    } else if (node->kind == NODE_CONDITIONAL) {
        conditional(l, node, WANT_NOTHING);
    } else if (ast_is_binary(node, CXBinaryOperator_Comma)) {
        lower_effect(l, ast_kid(node, 0));
        lower_effect(l, ast_kid(node, 1));
    } else {
        lower_expression(l, node);
    }
}
