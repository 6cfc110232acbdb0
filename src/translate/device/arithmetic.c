/* Operations that NVIDIA's GPUs define for every operand, but that OpenCL leaves undefined or
 * defines differently: conversions from floating point to integers, integer division, and shifts.
 * They become calls of helpers, unless their operands are known to be in range. */
#include "translate/translation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    enum CXBinaryOperatorKind plain, assigning;
    const char *symbol, *helper;
} operators[] = {
    {CXBinaryOperator_Add, CXBinaryOperator_AddAssign, "+"},
    {CXBinaryOperator_Sub, CXBinaryOperator_SubAssign, "-"},
    {CXBinaryOperator_Mul, CXBinaryOperator_MulAssign, "*"},
    {CXBinaryOperator_Div, CXBinaryOperator_DivAssign, "/", "quotient"},
    {CXBinaryOperator_Rem, CXBinaryOperator_RemAssign, "%", "modulo"},
    {CXBinaryOperator_Shl, CXBinaryOperator_ShlAssign, "<<", "shift_left"},
    {CXBinaryOperator_Shr, CXBinaryOperator_ShrAssign, ">>", "shift_right"},
};

static bool is_number(CXType type)
{
    return is_integer(type) && type.kind != CXType_Bool;
}

static bool is_unsigned(CXType type)
{
    if (type.kind == CXType_Enum)
        type = canonical(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    return type.kind <= CXType_UInt128;
}

static const char *word_for(long long size_bytes, bool has_no_sign)
{
    static const char *const words[2][2] = {{"int", "uint"}, {"long", "ulong"}};
    return words[size_bytes == 8][has_no_sign];
}

static bool constant_within(Function *f, CXCursor node, double least, double most)
{
    const char *text = constant_of(f->t, node);
    char *end = NULL;
    double value = text ? strtod(text += *text == '(', &end) : NAN;
    return end != text && value >= least && value <= most;
}

/* ---- Conversions ---- */

/* As on NVIDIA's GPUs, a narrower integer gets the low bits of the saturated 32-bit result. */
static const char *converted(Function *f, CXType to, CXType from, const char *real)
{
    long long size_bytes = clang_Type_getSizeOf(to);
    const char *call = arena_printf(f->arena, "%s_of_%s(%s)", word_for(size_bytes, is_unsigned(to)),
                                    from.kind == CXType_Float ? "float" : "double", real);
    return size_bytes < 4 ? arena_printf(f->arena, "(%s)%s", type_text(f, to), call) : call;
}

const char *conversion_rewritten(Function *f, CXCursor node)
{
    CXType to = type_of(node);
    Cursors operands = operands_of(f->t, node);
    if (!is_number(to) || operands.count != 1 || !is_real(type_of(operands.at[0]))) return NULL;
    double limit = ldexp(1, 8 * (int)clang_Type_getSizeOf(to) - !is_unsigned(to));
    if (constant_within(f, operands.at[0], is_unsigned(to) ? 0 : -limit, nextafter(limit, 0)))
        return NULL;
    return converted(f, to, type_of(operands.at[0]), render(f, operands.at[0]));
}

/* ---- Operators ---- */

static bool is_safe_divisor(Function *f, CXCursor divisor)
{
    CXCursor node = unwrapped(f->t, divisor);
    if (node.kind == CXCursor_MemberRefExpr) node = unwrapped(f->t, last_operand(f->t, node));
    return constant_within(f, divisor, 1, INFINITY) || constant_within(f, divisor, -INFINITY, -2) ||
           word_is_among(name_of(f->t, node), "blockDim gridDim");
}

static bool is_safe_shift_count(Function *f, CXCursor count, int width)
{
    CXCursor node = unwrapped(f->t, count);
    bool is_masked = node.kind == CXCursor_BinaryOperator &&
                     clang_getCursorBinaryOperatorKind(node) == CXBinaryOperator_And;
    return constant_within(f, is_masked ? last_operand(f->t, node) : count, 0, width - 1);
}

/* The helper for an operator on integers, or NULL if none is needed. Note that in `x op= y` clang
 * has converted y to the common type, but not x. */
static const char *helper_for(Function *f, int row, CXCursor left, CXCursor right)
{
    bool is_shift = strchr("<>", *operators[row].symbol);
    CXType type = type_of(is_shift ? left : right);
    if (!operators[row].helper || !is_integer(type)) return NULL;
    long long size_bytes = clang_Type_getSizeOf(type);
    if (is_shift ? is_safe_shift_count(f, right, size_bytes == 8 ? 64 : 32)
                 : is_safe_divisor(f, right))
        return NULL;
    return arena_printf(f->arena, "%s_%s", operators[row].helper,
                        word_for(size_bytes, size_bytes >= 4 && is_unsigned(type)));
}

static enum CXChildVisitResult find_effect(CXCursor node, CXCursor parent, CXClientData data)
{
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(node);
    bool has_effect = node.kind == CXCursor_CallExpr ||
                      node.kind == CXCursor_CompoundAssignOperator ||
                      (unary >= CXUnaryOperator_PostInc && unary <= CXUnaryOperator_PreDec) ||
                      clang_getCursorBinaryOperatorKind(node) == CXBinaryOperator_Assign;
    return has_effect ? CXChildVisit_Break : CXChildVisit_Recurse;
}

/* `x op= y` becomes `x = new value`. If evaluating x has side effects, its address is taken once
 * and kept in a temporary. */
static const char *assignment_rewritten(Function *f, int row, CXCursor left, CXCursor right)
{
    const char *helper = helper_for(f, row, left, right);
    if (!helper && !(is_number(type_of(left)) && is_real(type_of(right)))) return NULL;
    bool has_effect = find_effect(left, left, NULL) == CXChildVisit_Break ||
                      clang_visitChildren(left, find_effect, NULL);
    const char *pointer = has_effect ? temporary_pointer(f, left) : NULL;
    const char *target = pointer ? arena_printf(f->arena, "*%s", pointer) : render(f, left);
    const char *operand = render(f, right);
    const char *value =
        helper ? arena_printf(f->arena, "%s(%s, %s)", helper, target, operand)
               : converted(f, type_of(left), type_of(right),
                           arena_printf(f->arena, "%s %s %s", target, operators[row].symbol,
                                        as_operand(f, operand)));
    return pointer ? arena_printf(f->arena, "(%s = %s, %s = %s)", pointer, address_of(f, left),
                                  target, value)
                   : arena_printf(f->arena, "%s = %s", target, value);
}

const char *operator_rewritten(Function *f, CXCursor node)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(node);
    Cursors operands = operands_of(f->t, node);
    for (int row = 0; row < COUNT_OF(operators) && operands.count == 2; row++) {
        CXCursor left = operands.at[0], right = operands.at[1];
        if (kind == operators[row].assigning) return assignment_rewritten(f, row, left, right);
        const char *helper = kind == operators[row].plain ? helper_for(f, row, left, right) : NULL;
        if (helper)
            return arena_printf(f->arena, "%s(%s, %s)", helper, render(f, left), render(f, right));
    }
    return NULL;
}
