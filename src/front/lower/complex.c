/* Complex numbers, as arrays of two that the optimiser turns back into scalars.
 *
 * Products and quotients give the infinities and zeroes of C11's G.5.1 where the plain formulas
 * give NaNs, unless the user's flags waive that. */
#include "front/lower/lower.h"

/* Both are pinned. `imaginary` is NULL for a real operand, which C does not widen. */
typedef struct Parts {
    IrNode *real, *imaginary;
} Parts;

Value complex_part(Lower *l, Value number, bool imaginary)
{
    if (number.type->kind == CTYPE_COMPLEX)
        return lower_element(l, number, ir_i64(l->b, imaginary));
    return imaginary ? value_scalar(number.type, ir_number(l->b, number.type->ir, 0)) : number;
}

Value complex_make(Lower *l, CType *type, IrNode *real, IrNode *imaginary)
{
    Value number = lower_local(l, "complex", type);
    lower_assign(l, complex_part(l, number, false), value_scalar(type->element, real));
    lower_assign(l, complex_part(l, number, true), value_scalar(type->element, imaginary));
    return number;
}

static IrNode *part_as(Lower *l, Value number, bool imaginary, const CType *type)
{
    return lower_cast(l, type->ir, lower_read(l, complex_part(l, number, imaginary)));
}

Value complex_convert(Lower *l, Value value, CType *type)
{
    if (type->kind == CTYPE_COMPLEX)
        return complex_make(l, type, part_as(l, value, false, type->element),
                            part_as(l, value, true, type->element));
    IrNode *real = part_as(l, value, false, type);
    if (type->ir.scalar != IR_BOOL) return value_scalar(type, real);
    return value_scalar(type, ir_binary(l->b, IR_OR, real, part_as(l, value, true, type)));
}

static Parts parts_of(Lower *l, Value number, const CType *element)
{
    Parts parts = {lower_pin(l, "re", part_as(l, number, false, element))};
    if (number.type->kind == CTYPE_COMPLEX)
        parts.imaginary = lower_pin(l, "im", part_as(l, number, true, element));
    return parts;
}

/* NULL stands for a zero that takes no part. */
static IrNode *apply(Lower *l, IrOp op, const IrNode *a, const IrNode *b)
{
    if (a && b) return ir_binary(l->b, op, lower_again(l, a), lower_again(l, b));
    if (op == IR_MUL || op == IR_DIV) return NULL;
    if (!b) return a ? lower_again(l, a) : NULL;
    return op == IR_SUB ? ir_unary(l->b, IR_NEG, lower_again(l, b)) : lower_again(l, b);
}

static Parts product(Lower *l, Parts a, Parts b)
{
    return (Parts){apply(l, IR_SUB, apply(l, IR_MUL, a.real, b.real),
                         apply(l, IR_MUL, a.imaginary, b.imaginary)),
                   apply(l, IR_ADD, apply(l, IR_MUL, a.real, b.imaginary),
                         apply(l, IR_MUL, a.imaginary, b.real))};
}

/* For integers, and for a real divisor. */
static Parts quotient(Lower *l, Parts a, Parts b)
{
    if (b.imaginary) {
        Parts conjugate = {b.real, apply(l, IR_SUB, NULL, b.imaginary)};
        a = product(l, a, conjugate);
        b.real = lower_pin(l, "divisor", product(l, b, conjugate).real);
    }
    return (Parts){apply(l, IR_DIV, a.real, b.real), apply(l, IR_DIV, a.imaginary, b.real)};
}

static Value number_of(Lower *l, CType *type, Parts parts)
{
    return complex_make(l, type, lower_again(l, parts.real),
                        parts.imaginary ? lower_again(l, parts.imaginary)
                                        : ir_number(l->b, parts.real->type, 0));
}

/* The functions are in complex_library.c. */
static Value call(Lower *l, const char *name, CType *type, Parts a, Parts b)
{
    static const char *const suffixes[] = {[IR_F32] = "f", [IR_F64] = "", [IR_LONG_DOUBLE] = "l"};
    Decl *function =
        library_function(l, arena_printf(l->arena, "%s%s", name, suffixes[a.real->type.scalar]));
    return lower_invoke_with(l, function, (Value[]){number_of(l, type, a), number_of(l, type, b)});
}

/* The imaginary part is tested apart, so that an ordinary product pays for one comparison. */
static Value floating_product(Lower *l, CType *type, Parts a, Parts b)
{
    Value result = number_of(l, type, product(l, a, b));
    IrNode *outer = l->block;
    for (int part = 0; part < 2; part++) {
        IrNode *value = part_as(l, result, part, type->element);
        IrNode *is_nan = ir_if(l->b, apply(l, IR_NE, value, value), NULL, NULL);
        lower_emit(l, is_nan);
        lower_enter(l, ir_kid(is_nan, 1));
    }
    lower_assign(l, result, call(l, "special_product", type, a, b));
    lower_enter(l, outer);
    return result;
}

static Value equality(Lower *l, bool wants_equal, Parts a, Parts b, CType *result)
{
    IrNode *zero = ir_number(l->b, a.real->type, 0);
    IrNode *equal = ir_binary(
        l->b, IR_AND, apply(l, IR_EQ, a.real, b.real),
        apply(l, IR_EQ, a.imaginary ? a.imaginary : zero, b.imaginary ? b.imaginary : zero));
    if (!wants_equal) equal = ir_unary(l->b, IR_NOT, equal);
    return value_scalar(result, lower_cast(l, result->ir, equal));
}

Value complex_arithmetic(Lower *l, int op, Value left, Value right, CType *result)
{
    CType *type = left.type->kind == CTYPE_COMPLEX ? left.type : right.type;
    if (result->kind == CTYPE_COMPLEX) type = result;
    Parts a = parts_of(l, left, type->element), b = parts_of(l, right, type->element), made;
    if (op == CXBinaryOperator_EQ || op == CXBinaryOperator_NE)
        return equality(l, op == CXBinaryOperator_EQ, a, b, result);
    bool is_floating = ir_is_float(a.real->type);
    if (op == CXBinaryOperator_Div && is_floating && b.imaginary)
        return call(l, l->has_limited_range ? "finite_quotient" : "quotient", type, a, b);
    if (op == CXBinaryOperator_Mul && is_floating && a.imaginary && b.imaginary &&
        !l->has_limited_range)
        return floating_product(l, type, a, b);
    if (op == CXBinaryOperator_Mul) {
        made = product(l, a, b);
    } else if (op == CXBinaryOperator_Div) {
        made = quotient(l, a, b);
    } else {
        IrOp sum = op == CXBinaryOperator_Add ? IR_ADD : IR_SUB;
        made = (Parts){apply(l, sum, a.real, b.real), apply(l, sum, a.imaginary, b.imaginary)};
    }
    return complex_make(l, type, made.real, made.imaginary);
}
