/* Functions of the C library and the compilers that become operations of the IR. */
#include "front/lower/linkage.h"

#include "base/loader/library.h"
#include "ir/math.h"
#include "ir/traps.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct Builtin Builtin;
typedef Value Handler(Lower *l, Node *call, const Builtin *row);

struct Builtin {
    const char *name; /* without __builtin_ */
    int least_args;
    Handler *lower;
    const char *text;
    int number;
};

static IrNode *argument(Lower *l, const Node *call, int index)
{
    return lower_read(l, lower_expression(l, ast_kid(call, index)));
}

static Value giving(Lower *l, const Node *call, IrNode *result)
{
    return value_scalar(call->type, lower_cast(l, call->type->ir, result));
}

static IrNode *math_of(Lower *l, const char *name, IrNode *operand)
{
    return ir_math(l->b, ir_math_named(name), &operand);
}

static IrNode *floating_argument(Lower *l, const Node *call, int index)
{
    IrNode *x = argument(l, call, index);
    return ir_is_float(x->type) ? x : lower_cast(l, ir_type(IR_F64), x);
}

static Value classify(Lower *l, Node *call, const Builtin *row)
{
    return giving(l, call, math_of(l, row->text, floating_argument(l, call, 0)));
}

static Value infinite_sign(Lower *l, Node *call, const Builtin *row)
{
    IrNode *x = lower_pin(l, "x", floating_argument(l, call, 0));
    IrType type = call->type->ir;
    IrNode *sign = ir_select(l->b, math_of(l, "signbit", lower_again(l, x)),
                             ir_number(l->b, type, -1), ir_number(l->b, type, 1));
    return giving(l, call, ir_select(l->b, math_of(l, "isinf", x), sign, ir_number(l->b, type, 0)));
}

static IrNode *is_normal(Lower *l, const IrNode *x)
{
    IrScalar scalar = x->type.scalar;
    long double least = scalar == IR_F32 ? FLT_MIN : scalar == IR_F64 ? DBL_MIN : LDBL_MIN;
    IrNode *is_large =
        ir_binary(l->b, IR_LE, ir_const(l->b, x->type, ir_float_value(scalar, least)),
                  math_of(l, "fabs", lower_again(l, x)));
    return ir_binary(l->b, IR_AND, is_large, math_of(l, "isfinite", lower_again(l, x)));
}

static Value normal(Lower *l, Node *call, const Builtin *row)
{
    return giving(l, call, is_normal(l, lower_pin(l, "x", floating_argument(l, call, 0))));
}

/* The arguments are the answers for NaN, infinite, normal, subnormal and zero, then the number. */
static Value floating_class(Lower *l, Node *call, const Builtin *row)
{
    IrNode *x = lower_pin(l, "x", floating_argument(l, call, 5));
    IrNode *tests[] = {math_of(l, "isnan", lower_again(l, x)),
                       math_of(l, "isinf", lower_again(l, x)), is_normal(l, x),
                       lower_cast(l, ir_type(IR_BOOL), x)};
    IrNode *answer = argument(l, call, 4);
    for (int i = COUNT_OF(tests) - 1; i >= 0; i--)
        answer = ir_select(l->b, tests[i], argument(l, call, i), answer);
    return giving(l, call, answer);
}

static Value quiet_comparison(Lower *l, Node *call, const Builtin *row)
{
    Value left = lower_expression(l, ast_kid(call, 0));
    return lower_arithmetic(l, row->number, left, lower_expression(l, ast_kid(call, 1)),
                            call->type);
}

static Value special_number(Lower *l, Node *call, const Builtin *row)
{
    IrType type = call->type->ir;
    return giving(l, call,
                  ir_const(l->b, type, ir_float_value(type.scalar, row->number ? NAN : INFINITY)));
}

static Value fixed_answer(Lower *l, Node *call, const Builtin *row)
{
    if (!ctype_is_scalar(call->type)) return value_none(l);
    return giving(l, call, ir_number(l->b, call->type->ir, row->number));
}

static Value first_argument(Lower *l, Node *call, const Builtin *row)
{
    return giving(l, call, argument(l, call, 0));
}

static Value address_of(Lower *l, Node *call, const Builtin *row)
{
    return giving(l, call, lower_reference(l, ast_kid(call, 0)));
}

static Value complex_number(Lower *l, Node *call, const Builtin *row)
{
    IrNode *real = argument(l, call, 0);
    return complex_make(l, call->type, real, argument(l, call, 1));
}

static Value absolute(Lower *l, Node *call, const Builtin *row)
{
    Value x = value_scalar(call->type, lower_pin(l, "x", argument(l, call, 0)));
    IrNode *is_negative =
        ir_binary(l->b, IR_LT, lower_read(l, x), ir_number(l->b, x.node->type, 0));
    return giving(l, call,
                  ir_select(l->b, is_negative, lower_negation(l, x).node, lower_read(l, x)));
}

/* The text is what follows in the message; NULL takes it from the first argument. */
static Value trap(Lower *l, Node *call, const Builtin *row)
{
    const Node *text = row->text ? NULL : ast_bare(ast_kid(call, 0));
    IrNode *node = ir_statement(l->b, IR_TRAP, NULL, NULL);
    node->text = row->text
                     ? row->text
                     : arena_printf(l->arena, IR_TRAP_ASSERTION "%s", text->text ? text->text : "");
    lower_emit(l, node);
    return value_none(l);
}

/* The row gives the format, or else the number of the argument that does. There is no result. */
static Value print(Lower *l, Node *call, const Builtin *row)
{
    const Node *format = row->text ? NULL : ast_bare(ast_kid(call, row->number));
    if (format && format->kind != NODE_STRING)
        lower_fail(l, format->place, "on the device the format of printf must be a string literal");
    IrNode *node = ir_statement(l->b, IR_PRINT, NULL, NULL);
    node->text = format ? format->text : row->text;
    for (int i = format ? row->number + 1 : 0; i < call->kids.count; i++)
        ir_append(l->b, node, argument(l, call, i));
    lower_emit(l, node);
    return value_none(l);
}

// clang-format off
static const Builtin builtins[] = {
    {"isnan", 1, classify, "isnan"},       {"isnanf", 1, classify, "isnan"},
    {"isinf", 1, classify, "isinf"},       {"isinff", 1, classify, "isinf"},
    {"isfinite", 1, classify, "isfinite"}, {"finite", 1, classify, "isfinite"},
    {"signbit", 1, classify, "signbit"},   {"signbitf", 1, classify, "signbit"},
    {"signbitl", 1, classify, "signbit"},  {"isinf_sign", 1, infinite_sign},
    {"isnormal", 1, normal},               {"fpclassify", 6, floating_class},
    {"isless", 2, quiet_comparison, .number = CXBinaryOperator_LT},
    {"islessequal", 2, quiet_comparison, .number = CXBinaryOperator_LE},
    {"isgreater", 2, quiet_comparison, .number = CXBinaryOperator_GT},
    {"isgreaterequal", 2, quiet_comparison, .number = CXBinaryOperator_GE},
    {"inf", 0, special_number},      {"inff", 0, special_number},      {"infl", 0, special_number},
    {"huge_val", 0, special_number}, {"huge_valf", 0, special_number}, {"huge_vall", 0, special_number},
    {"nan", 0, special_number, .number = 1},
    {"nanf", 0, special_number, .number = 1},
    {"nanl", 0, special_number, .number = 1},
    {"abs", 1, absolute}, {"labs", 1, absolute}, {"llabs", 1, absolute}, {"imaxabs", 1, absolute},
    {"complex", 2, complex_number},
    {"addressof", 1, address_of},
    {"expect", 1, first_argument},   {"assume_aligned", 1, first_argument},
    {"constant_p", 0, fixed_answer}, {"is_constant_evaluated", 0, fixed_answer},
    {"assume", 0, fixed_answer},     {"prefetch", 0, fixed_answer},
    {"object_size", 0, fixed_answer, .number = -1},
    {"__assert_fail", 1, trap},
    {"abort", 0, trap, "abort was called"},
    {"exit", 0, trap, "exit was called"},
    {"trap", 0, trap, IR_TRAP_BUILTIN},
    {"unreachable", 0, trap, "__builtin_unreachable was reached"},
    {"printf", 1, print},
    {"__printf_chk", 2, print, .number = 1},
    {"puts", 1, print, "%s\n"},
    {"putchar", 1, print, "%c"},
};

/* Other names for rows of the IR's table. */
static const struct {
    const char *name, *math;
} aliases[] = {
    {"scalbn", "ldexp"}, {"llrint", "lrint"}, {"llround", "lround"}, {"drem", "remainder"},
    {"popcountl", "popcount"}, {"popcountll", "popcount"},
    {"clzl", "clz"}, {"clzll", "clz"}, {"ctzl", "ctz"}, {"ctzll", "ctz"},
};
// clang-format on

static const IrMath *math_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(aliases); i++)
        if (!strcmp(name, aliases[i].name)) return ir_math_named(aliases[i].math);
    return ir_math_named(name);
}

/* The prototype has already converted the arguments, so the suffix says nothing more. */
static bool lower_math(Lower *l, Node *call, const char *name, Value *result)
{
    const IrMath *math = math_named(name);
    size_t last = strlen(name) - 1;
    if (!math && (name[last] == 'f' || name[last] == 'l'))
        math = math_named(arena_strndup(l->arena, name, last));
    if (!math || call->kids.count != ir_math_arg_count(math)) return false;
    if (call->type->kind != CTYPE_NUMBER) return false;

    IrNodes args = {0};
    IrType working = ast_kid(call, 0)->type->ir;
    if (ir_is_float(working) != (math->signature[1] == 'f')) return false;
    for (int i = 0; i < call->kids.count; i++) {
        IrType type = ir_math_type(math->signature[i + 1], working);
        LIST_PUSH(l->arena, args, lower_cast(l, type, argument(l, call, i)));
    }
    *result = giving(
        l, call, l->unit->is_cuda ? total_math(l, math, args.at) : ir_math(l->b, math, args.at));
    return true;
}

bool builtin_is_std_extreme(const Node *node)
{
    return node->kind == NODE_CALL && node->decl && node->decl->is_in_system_header &&
           node->decl->is_reference && !node->decl->has_object && node->kids.count == 2 &&
           (!strcmp(node->text, "min") || !strcmp(node->text, "max")) &&
           node->type->kind == CTYPE_NUMBER && node->type->ir.scalar != IR_BOOL;
}

/* By value, for the references of the real ones would force their arguments into memory. */
static bool lower_std_extreme(Lower *l, Node *call, Value *result)
{
    if (!builtin_is_std_extreme(call)) return false;
    bool is_min = !strcmp(call->text, "min");
    IrScalar scalar = call->type->ir.scalar;
    IrNode *a = lower_scalar(l, ast_kid(call, 0), scalar),
           *b = lower_scalar(l, ast_kid(call, 1), scalar);
    *result = giving(l, call, ir_binary(l->b, is_min ? IR_MIN : IR_MAX, b, a));
    return true;
}

/* clang knows these, and so never instantiates them. */
static bool lower_std_cast(Lower *l, Node *call, Value *result)
{
    static const char *const names[] = {"move",      "forward",     "move_if_noexcept",
                                        "addressof", "__addressof", "as_const"};
    for (int i = 0; i < COUNT_OF(names) && call->kids.count == 1; i++) {
        if (strcmp(call->text, names[i]) != 0 || call->decl->has_object) continue;
        IrNode *address = lower_reference(l, ast_kid(call, 0));
        *result = (call->decl->is_reference ? value_memory : value_scalar)(call->type, address);
        return true;
    }
    return false;
}

static CType *pointee_before_cast(Node *pointer)
{
    CType *type = ast_bare(pointer)->type;
    return type->kind == CTYPE_POINTER ? type->element : type;
}

/* memcpy(&a, &b, sizeof a) is how C reinterprets a number. */
static bool lower_reinterpretation(Lower *l, Node *call, Value *result)
{
    int64_t size;
    if (call->kids.count != 3 || !ast_integer(l->unit, ast_kid(call, 2), &size)) return false;
    CType *to = pointee_before_cast(ast_kid(call, 0)),
          *from = pointee_before_cast(ast_kid(call, 1));
    if (to->kind != CTYPE_NUMBER || from->kind != CTYPE_NUMBER || (size != 4 && size != 8) ||
        to->size_bytes != size || from->size_bytes != size)
        return false;
    IrNode *target = lower_pin(l, "to", argument(l, call, 0));
    IrNode *bits = ir_load(l->b, from->ir, argument(l, call, 1));
    if (to != from) bits = IR_NODE(l->b, IR_BITCAST, to->ir, bits);
    lower_emit(l, ir_store(l->b, lower_again(l, target), bits));
    *result = giving(l, call, target);
    return true;
}

static const Builtin *builtin_named(const char *name)
{
    for (const Builtin *row = builtins; row < builtins + COUNT_OF(builtins); row++)
        if (!strcmp(name, row->name)) return row;
    return NULL;
}

static bool lower_named(Lower *l, Node *call, const char *name, Value *result)
{
    const Builtin *row = builtin_named(name);
    if (row && call->kids.count >= row->least_args) {
        *result = row->lower(l, call, row);
        return true;
    }
    if (lower_math(l, call, name, result) || lower_atomic_builtin(l, call, name, result))
        return true;
    if (!strcmp(name, "memcpy") && lower_reinterpretation(l, call, result)) return true;
    Decl *replacement = library_function(l, name);
    if (replacement)
        *result = lower_convert(l, lower_invoke(l, replacement, NULL, call, 0), call->type);
    return replacement != NULL;
}

/* ---- Whose function it is ---- */

static bool is_declared_by_hand(const Decl *function)
{
    CXCursor first = clang_getCanonicalCursor(function->cursor);
    return !function->is_in_system_header ||
           !clang_Location_isInSystemHeader(clang_getCursorLocation(first));
}

/* Other libraries' headers count as the system's too, if they are found through -isystem. */
bool builtin_is_from_library(Lower *l, const Decl *function)
{
    return l->unit->has_spaces || starts_with(function->place.file, "<") ||
           starts_with(function->name, "__") || library_c_function(function->name);
}

bool builtin_is_left_to_linker(Lower *l, const Decl *function)
{
    return !l->unit->has_spaces && !function->is_defined && is_declared_by_hand(function) &&
           !clang_Cursor_isVariadic(function->cursor) &&
           library_c_function(ast_link_name(l->unit, function));
}

static bool is_programs_own(Lower *l, const Decl *function)
{
    if (function->is_defined && !function->is_in_system_header) return true;
    if (starts_with(function->name, "__")) return false;
    if (!is_declared_by_hand(function)) return !builtin_is_from_library(l, function);
    if (l->unit->has_spaces && !function->is_in_system_header)
        return l->dialect->is_on_device(l, function) || !library_c_function(function->name);
    return builtin_is_left_to_linker(l, function) || !builtin_is_from_library(l, function);
}

static bool has_types_of_library(Lower *l, const Decl *function)
{
    const Decl *model = library_function(l, function->name);
    const Builtin *row = builtin_named(function->name);
    if (row && (row->lower == trap || row->lower == print)) return true;
    if (model && model->params.count != function->params.count) return false;
    for (int i = 0; i < function->params.count; i++)
        if (function->params.at[i]->type->kind !=
            (model ? model->params.at[i]->type->kind : CTYPE_NUMBER))
            return false;
    return function->type->kind == (model ? model->type->kind : CTYPE_NUMBER);
}

Value builtin_stand_in(Lower *l, Node *call)
{
    Value result;
    if (!has_types_of_library(l, call->decl) || !lower_named(l, call, call->decl->name, &result))
        lower_fail(l, call->place, "'%s' is not available on the device", call->decl->name);
    return result;
}

bool lower_builtin(Lower *l, Node *call, Value *result)
{
    static const char prefix[] = "__builtin_";
    const Decl *callee = call->decl;
    const char *name = call->text;
    if (starts_with(name, prefix))
        name += strlen(prefix);
    else if (callee && l->unit->is_cxx && !starts_with(name, "__sync_") &&
             starts_with(ast_link_name(l->unit, callee), "_Z"))
        return callee->is_in_system_header &&
               (lower_std_extreme(l, call, result) || lower_std_cast(l, call, result));
    else if (callee && is_programs_own(l, callee))
        return false;
    return lower_named(l, call, name, result);
}
