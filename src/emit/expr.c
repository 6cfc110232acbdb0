/* Prints names, types and scalar expressions. Where C would promote an operation's result, it is
 * cast back to its type, so that the printed code means what the IR does. */
#include "base/host.h"
#include "emit/printer.h"
#include "ir/math.h"
#include "opt/analysis/range.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

void print(Printer *p, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_vprintf(&p->out, format, args);
    va_end(args);
}

void print_refuse(Printer *p, Place place, const char *what, const char *advice)
{
    if (!p->has_failed)
        error_at(p->err, place.file ? place : p->func->place, "%s cannot run on %s; %s", what,
                 p->dialect->device, advice);
    p->has_failed = true;
}

bool print_needs(Printer *p, const char *helper)
{
    LIST_FOR (defined, p->defined)
        if (strcmp(*defined, helper) == 0) return false;
    LIST_PUSH(p->arena, p->defined, helper);
    return true;
}

/* The numeric suffix keeps the name distinct from all others, and from the keywords of any
 * dialect. */
const char *print_name(Printer *p, const IrVar *var)
{
    if (p->names[var->id]) return p->names[var->id];
    const char *lead = isalpha((unsigned char)var->name[0]) && isascii(var->name[0]) ? "" : "v";
    char *name = arena_printf(p->arena, "%s%.40s_v%d", lead, var->name, ++p->name_count);
    for (char *c = name; *c; c++)
        if (!isascii(*c) || !isalnum((unsigned char)*c)) *c = '_';
    return p->names[var->id] = name;
}

static const char *space_of(const Printer *p, IrType pointer)
{
    return p->dialect->spaces[pointer.space] ? p->dialect->spaces[pointer.space] : "";
}

const char *print_type(Printer *p, IrType type)
{
    if (type.scalar == IR_LONG_DOUBLE && !p->dialect->has_long_double)
        print_refuse(p, p->place, "long double", "use double, or run with TROIKA_DEVICE=cpu");
    if (type.lanes > 1 && p->dialect->vector_type) return p->dialect->vector_type(p, type);
    if (type.lanes > 1) print_refuse(p, p->place, "a vector type", "use an array");
    if (type.scalar == IR_PTR) return arena_printf(p->arena, "%schar *", space_of(p, type));
    return ir_scalars[type.scalar].name;
}

const char *print_operator(IrOp op)
{
    static const char *const operators[IR_OP_COUNT] = {
        [IR_NEG] = "-",  [IR_NOT] = "~",  [IR_ADD] = "+", [IR_SUB] = "-", [IR_MUL] = "*",
        [IR_DIV] = "/",  [IR_REM] = "%",  [IR_AND] = "&", [IR_OR] = "|",  [IR_XOR] = "^",
        [IR_SHL] = "<<", [IR_SHR] = ">>", [IR_MIN] = "<", [IR_MAX] = ">", [IR_EQ] = "==",
        [IR_NE] = "!=",  [IR_LT] = "<",   [IR_LE] = "<="};
    return operators[op];
}

/* Prints in hexadecimal, which is exact. It avoids printf's %a, whose radix character depends on
 * the locale. */
static void print_float(Printer *p, const IrNode *e)
{
    IrScalar scalar = e->type.scalar;
    long double number = ir_float_of(scalar, e->value);
    if (!isfinite(number) && scalar != IR_LONG_DOUBLE) {
        print(p, "BITCAST(%s, %s, 0x%" PRIx64 "U)", ir_scalars[scalar].name,
              scalar == IR_F32 ? "u32" : "u64", e->value.u);
        return;
    }
    print(p, "%s", signbit(number) ? "-" : "");
    if (!isfinite(number)) {
        print(p, "%s", isnan(number) ? "__builtin_nanl(\"\")" : "__builtin_infl()");
        return;
    }
    int exponent;
    long double fraction = 2 * frexpl(fabsl(number), &exponent);
    print(p, "0x%d.", (int)fraction);
    while ((fraction = 16 * (fraction - floorl(fraction))) != 0) print(p, "%x", (int)fraction);
    print(p, "p%d%s", number == 0 ? 0 : exponent - 1,
          scalar == IR_F32   ? "f"
          : scalar == IR_F64 ? ""
                             : "L");
}

static void print_constant(Printer *p, const IrNode *e)
{
    const char *type = print_type(p, e->type);
    const char *wide = HOST_IS_NARROW && p->dialect == &emit_c ? "LL" : "L";
    int64_t number = e->value.i;
    switch (e->type.scalar) {
    case IR_F32:
    case IR_F64:
    case IR_LONG_DOUBLE: print_float(p, e); break;
    case IR_U32: print(p, "%" PRId64 "U", number); break;
    case IR_U64: print(p, "%" PRIu64 "U%s", e->value.u, wide); break;
    case IR_PTR: print(p, "(%s)%" PRIu64 "U%s", type, e->value.u, wide); break;
    case IR_I64:
        if (number == INT64_MIN)
            print(p, "(i64)%" PRIu64 "U%s", e->value.u, wide);
        else
            print(p, "%" PRId64 "%s", number, wide);
        break;
    default:
        if (e->type.scalar != IR_I32 || number == INT32_MIN) print(p, "(%s)", type);
        print(p, "%" PRId64, number);
    }
}

void print_arguments(Printer *p, const IrNode *node, int first)
{
    for (int i = first; i < node->kids.count; i++) {
        print(p, "%s", i > first ? ", " : "");
        print_expr(p, ir_kid(node, i));
    }
}

void print_element(Printer *p, IrType type, const IrNode *access)
{
    const IrNode *pointer = ir_kid(access, 0);
    if (p->dialect->takes_alignments && access->op != IR_ATOMIC && access->align_bytes) {
        print(p, "((%s *)__builtin_assume_aligned(", print_type(p, type));
        print_expr(p, pointer);
        print(p, ", %d))[0]", access->align_bytes);
        return;
    }
    bool is_subscript = pointer->op == IR_INDEX && pointer->number == ir_size_bytes(type);
    if (type.scalar == IR_PTR)
        print(p, "((%s%s*)", print_type(p, type), space_of(p, pointer->type));
    else
        print(p, "((%s%s *)", space_of(p, pointer->type), print_type(p, type));
    print_operand(p, is_subscript ? ir_kid(pointer, 0) : pointer);
    print(p, ")[");
    if (is_subscript) print_expr(p, ir_kid(pointer, 1));
    print(p, "%s]", is_subscript ? "" : "0");
}

const char *print_math_name(Printer *p, const IrNode *call)
{
    const Dialect *d = p->dialect;
    const char *quick = ir_math_quick_form_of(call->math);
    if (quick) return arena_printf(p->arena, "troika_quick_%s", quick);
    if (!call->math->in_libm[0]) return arena_printf(p->arena, "troika_%s", call->math->name);
    const char *suffix = d->math_suffixes[ir_kid(call, 0)->type.scalar - IR_F32];
    const char *name = arena_printf(p->arena, "%s%s", call->math->name, suffix);
    if (!d->declares_math || !print_needs(p, name)) return name;
    text_printf(&p->helpers, "%s %s(", ir_scalars[call->type.scalar].name, name);
    LIST_FOR (arg, call->kids)
        text_printf(&p->helpers, "%s%s", arg == call->kids.at ? "" : ", ",
                    ir_scalars[(*arg)->type.scalar].name);
    text_printf(&p->helpers, ");\n");
    return name;
}

static void print_min_or_max(Printer *p, const IrNode *e)
{
    const char *type = print_type(p, e->type);
    const char *name =
        arena_printf(p->arena, "%s_%s", ir_ops[e->op].name, ir_scalars[e->type.scalar].name);
    if (print_needs(p, name))
        text_line(&p->helpers, "%sinline %s %s(%s a, %s b) { return a %s b ? a : b; }",
                  p->dialect->function_prefix, type, name, type, type, print_operator(e->op));
    print(p, "%s(", name);
    print_arguments(p, e, 0);
    print(p, ")");
}

const char *print_divisor_fault(Printer *p, const IrNode *node)
{
    bool divides = (node->op == IR_DIV || node->op == IR_REM) && ir_is_integer(node->type);
    if (!divides || !p->dialect->checks_divisors) return NULL;
    const IrNode *divisor = ir_kid(node, 1);
    Range range = range_of(divisor->op == IR_SPLAT ? ir_kid(divisor, 0) : divisor);
    if (range.least > 0 || range.most < 0) return NULL;
    Error fault;
    Text literal = {.arena = p->arena};
    error_at(&fault, node->place.file ? node->place : p->func->place, "integer division by zero");
    text_quote(&literal, fault.message, strlen(fault.message));
    return text_string(&literal);
}

/* Left shifts, and products of operands that C promotes to int, are computed unsigned, where
 * overflow is defined. */
static void print_arithmetic(Printer *p, const IrNode *e)
{
    int size_bytes = ir_size_bytes(e->type);
    bool wraps = (e->op == IR_SHL && (ir_is_signed(e->type) || size_bytes < 4)) ||
                 (e->op == IR_MUL && size_bytes < 4);
    bool is_cast = wraps || (size_bytes < 4 && !ir_is_comparison(e->op));
    if (is_cast) print(p, "(%s)(", print_type(p, e->type));
    if (e->kids.count == 1) print(p, "%s", e->type.scalar == IR_BOOL ? "!" : print_operator(e->op));
    if (wraps) print(p, "(%s)", size_bytes == 8 ? "u64" : "u32");
    print_operand(p, ir_kid(e, 0));
    if (e->kids.count == 2) {
        const char *fault = print_divisor_fault(p, e);
        print(p, " %s %s", print_operator(e->op), fault ? "NONZERO(" : "");
        print_operand(p, ir_kid(e, 1));
        if (fault) print(p, ", %s)", fault);
    }
    if (is_cast) print(p, ")");
}

static void print_select(Printer *p, const IrNode *e)
{
    static const char *const after[] = {" ? ", " : ", ""};
    for (int i = 0; i < 3; i++) {
        print_operand(p, ir_kid(e, i));
        print(p, "%s", after[i]);
    }
}

/* A float is converted to a narrow integer by way of i32. After a direct conversion to 16 bits,
 * NVIDIA's assembler can leave garbage in the upper half of the register, and then compare the
 * whole register. */
static void print_cast(Printer *p, const IrNode *e)
{
    const IrNode *operand = ir_kid(e, 0);
    int integer_bytes = ir_is_integer(e->type) ? ir_size_bytes(e->type) : 0;
    print(p, "(%s)", print_type(p, e->type));
    if (p->dialect->widen && operand->type.scalar == IR_I32 && integer_bytes == 8) {
        print(p, "%s(", p->dialect->widen);
        print_expr(p, operand);
        print(p, ")");
        return;
    }
    if (ir_is_float(operand->type) && integer_bytes && integer_bytes < 4) print(p, "(i32)");
    print_operand(p, operand);
}

static bool involves_vector(const IrNode *e)
{
    if (e->op == IR_VAR || (e->op == IR_SELECT && ir_kid(e, 0)->type.lanes == 1)) return false;
    return e->type.lanes > 1 || (e->kids.count && ir_kid(e, 0)->type.lanes > 1);
}

void print_expr(Printer *p, const IrNode *e)
{
    if (e->place.file) p->place = e->place;
    const char *type = print_type(p, e->type);
    if (involves_vector(e)) {
        if (p->dialect->vector) p->dialect->vector(p, e);
        return;
    }
    switch (e->op) {
    case IR_CONST: print_constant(p, e); break;
    case IR_VAR:
        if (e->var->kind == IR_VAR_ARRAY || e->var->kind == IR_VAR_TABLE) print(p, "(%s)", type);
        print(p, "%s", print_name(p, e->var));
        break;
    case IR_CAST: print_cast(p, e); break;
    case IR_BITCAST:
        print(p, "BITCAST(%s, %s, ", type, print_type(p, ir_kid(e, 0)->type));
        print_expr(p, ir_kid(e, 0));
        print(p, ")");
        break;
    case IR_MATH:
        print(p, "(%s)%s(", type, print_math_name(p, e));
        print_arguments(p, e, 0);
        print(p, ")");
        break;
    case IR_INDEX:
        print_operand(p, ir_kid(e, 0));
        print(p, " + ");
        print_operand(p, ir_kid(e, 1));
        if (e->number != 1) print(p, " * %" PRId64, e->number);
        break;
    case IR_MIN:
    case IR_MAX: print_min_or_max(p, e); break;
    case IR_SELECT: print_select(p, e); break;
    case IR_LOAD: print_element(p, e->type, e); break;
    default: print_arithmetic(p, e);
    }
}

void print_operand(Printer *p, const IrNode *e)
{
    bool is_negative = e->op == IR_CONST &&
                       (ir_is_float(e->type) ? signbit(ir_float_of(e->type.scalar, e->value)) != 0
                                             : e->value.i < 0);
    bool is_primary = e->op == IR_VAR || e->op == IR_LOAD || e->op == IR_MIN || e->op == IR_MAX ||
                      e->op == IR_CAST || e->op == IR_MATH || (e->op == IR_CONST && !is_negative);
    if (!is_primary) print(p, "(");
    print_expr(p, e);
    if (!is_primary) print(p, ")");
}
