/* LLVM's intrinsics, and the functions of the C library, that become operations of the IR.
 *
 * llvm/intrinsics.c has already rewritten those that plain instructions can express. */
#include "front/import/import.h"

#include "front/syntax/token.h"
#include "ir/math.h"
#include "ir/traps.h"

#include <math.h>
#include <string.h>

typedef struct Builtin Builtin;

struct Builtin {
    const char *name;

    /* A letter for the result and for each argument, as described at fits(). A final dot allows
     * more arguments. It is NULL for an intrinsic, whose types LLVM has checked. */
    const char *signature;

    /* A pure function has the first, which gets one lane of each argument, of the row's sign. */
    IrNode *(*lane)(Lower *l, IrNode **args, const Builtin *row);
    void (*whole)(Lower *l, Call *call, const Builtin *row);
    const char *text;
    int number;
    Sign sign;
};

/* The device library calls the IR's math functions by this prefix and their names. */
static const char math_prefix[] = "troika.math.";

/* ---- Pure functions ---- */

static IrNode *math_of(Lower *l, const char *name, IrNode *x)
{
    return ir_math(l->b, ir_math_named(name), &x);
}

static IrNode *math(Lower *l, IrNode **args, const Builtin *row)
{
    const IrMath *function = ir_math_named(row->text);
    for (int i = 1; i < ir_math_arg_count(function); i++)
        args[i] = lower_cast(l, ir_math_type(function->signature[i + 1], args[0]->type), args[i]);
    return ir_math(l->b, function, args);
}

static IrNode *bessel(Lower *l, IrNode **args, const Builtin *row)
{
    return math(l, (IrNode *[]){args[1], args[0]}, row);
}

static IrNode *extreme(Lower *l, IrNode **args, const Builtin *row)
{
    return lower_binary(l, (IrOp)row->number, args[0], args[1]);
}

/* Unlike fmin and fmax, these let a NaN win, and put -0 below +0. */
static IrNode *strict_extreme(Lower *l, IrNode **args, const Builtin *row)
{
    IrBuilder *b = l->b;
    IrNode *x = lower_pin(l, "x", args[0]), *y = lower_pin(l, "y", args[1]);
    IrNode *wins_tie = math_of(l, "signbit", lower_again(l, x));
    if (row->number == IR_MAX) wins_tie = lower_not(l, wins_tie);
    IrNode *is_tie = ir_binary(b, IR_EQ, lower_again(l, x), lower_again(l, y));
    IrNode *wins = ir_binary(b, IR_OR, math_of(l, "isnan", lower_again(l, x)),
                             ir_binary(b, IR_AND, is_tie, wins_tie));
    return ir_select(b, wins, lower_again(l, x), ir_binary(b, (IrOp)row->number, x, y));
}

static IrNode *absolute(Lower *l, IrNode **args, const Builtin *row)
{
    IrNode *x = lower_pin(l, "x", args[0]);
    IrNode *is_negative = ir_binary(l->b, IR_LT, lower_again(l, x), ir_number(l->b, x->type, 0));
    return ir_select(l->b, is_negative, ir_unary(l->b, IR_NEG, lower_again(l, x)), x);
}

/* glibc's isinf gives the sign. */
static IrNode *infinite_sign(Lower *l, IrNode **args, const Builtin *row)
{
    IrNode *x = lower_pin(l, "x", args[0]);
    IrType i32 = ir_type(IR_I32);
    IrNode *sign = ir_select(l->b, math_of(l, "signbit", lower_again(l, x)),
                             ir_number(l->b, i32, -1), ir_number(l->b, i32, 1));
    return ir_select(l->b, math_of(l, "isinf", x), sign, ir_number(l->b, i32, 0));
}

/* The bits of llvm.is.fpclass's mask. Each class but the NaNs has a negative and a positive one. */
enum {
    CLASS_NAN = 0x3,
    CLASS_INFINITE = 0x204,
    CLASS_NORMAL = 0x108,
    CLASS_SUBNORMAL = 0x90,
    CLASS_ZERO = 0x60,
    CLASS_FINITE = CLASS_NORMAL | CLASS_SUBNORMAL | CLASS_ZERO,
    CLASS_NEGATIVE = 0x3c
};

static IrNode *is_of_class(Lower *l, const IrNode *x, int class)
{
    IrBuilder *b = l->b;
    if (class == CLASS_NAN) return math_of(l, "isnan", lower_again(l, x));
    if (class == CLASS_INFINITE) return math_of(l, "isinf", lower_again(l, x));
    if (class == CLASS_FINITE) return math_of(l, "isfinite", lower_again(l, x));
    if (class == CLASS_ZERO)
        return ir_binary(b, IR_EQ, lower_again(l, x), ir_number(b, x->type, 0));

    IrScalar scalar = x->type.scalar;
    long double least = ldexpl(1, ir_scalars[scalar].least_exponent);
    IrNode *bound = ir_const(b, x->type, ir_float_value(scalar, least));
    IrNode *size = math_of(l, "fabs", lower_again(l, x));
    if (class == CLASS_NORMAL)
        return ir_binary(b, IR_AND, ir_binary(b, IR_LE, bound, size),
                         is_of_class(l, x, CLASS_FINITE));
    return ir_binary(b, IR_AND, ir_binary(b, IR_LT, size, bound),
                     lower_not(l, is_of_class(l, x, CLASS_ZERO)));
}

static IrNode *classify(Lower *l, IrNode **args, const Builtin *row)
{
    static const int classes[] = {CLASS_NAN,    CLASS_INFINITE,  CLASS_FINITE,
                                  CLASS_NORMAL, CLASS_SUBNORMAL, CLASS_ZERO};
    int mask = (int)args[1]->value.i;
    if (mask == CLASS_NAN) return math_of(l, "isnan", args[0]);
    if (mask == CLASS_INFINITE) return math_of(l, "isinf", args[0]);
    if (mask == CLASS_FINITE) return math_of(l, "isfinite", args[0]);
    if (mask & CLASS_NAN && (mask & CLASS_NAN) != CLASS_NAN)
        lower_fail(l, l->b->place,
                   "a device cannot tell signalling NaNs from quiet ones; use isnan");

    IrNode *x = lower_pin(l, "x", args[0]), *any = NULL;
    for (const int *class = classes; class < classes + COUNT_OF(classes); class ++) {
        int wanted = mask & *class;
        if (!wanted || (*class == CLASS_FINITE && wanted != *class)) continue;
        IrNode *test = is_of_class(l, x, *class);
        if (wanted != *class) {
            IrNode *sign = math_of(l, "signbit", lower_again(l, x));
            test =
                ir_binary(l->b, IR_AND, test, wanted & CLASS_NEGATIVE ? sign : lower_not(l, sign));
        }
        any = any ? ir_binary(l->b, IR_OR, any, test) : test;
        mask &= ~wanted;
    }
    return any ? any : ir_bool(l->b, false);
}

/* An argument with one lane goes with every lane of the others. */
static void import_lanes(Lower *l, Call *call, const Builtin *row)
{
    const int count = call->count;
    IrNodes parts[IR_MATH_MAX_ARGS];
    for (int i = 0; i < count; i++) parts[i] = import_parts(l, call_operand(call, i), row->sign);
    PartTypes types = import_part_types(l, LLVMTypeOf(call->instruction));
    for (int lane = 0; lane < types.count; lane++) {
        IrNode *args[IR_MATH_MAX_ARGS] = {0};
        for (int i = 0; i < count; i++)
            args[i] = lane < parts[i].count ? parts[i].at[lane] : ir_clone(l->b, parts[i].at[0]);
        IrNode *result = row->lane(l, args, row);
        IrType type = types.at[lane].type;
        bool has_width =
            ir_is_integer(result->type) && ir_size_bytes(result->type) == ir_size_bytes(type);
        call_returns(l, call, has_width ? result : lower_cast(l, type, result));
    }
}

/* An intrinsic with two results. The row's text names their functions, with a space between. */
static void math_pair(Lower *l, Call *call, const Builtin *row)
{
    IrNodes lanes = import_parts(l, call_operand(call, 0), SIGN_EITHER);
    Strings names = text_words(l->arena, row->text);
    LIST_FOR (x, lanes) *x = lower_pin(l, "x", *x);
    LIST_FOR (name, names)
        LIST_FOR (x, lanes) call_returns(l, call, math_of(l, *name, lower_again(l, *x)));
}

/* ---- Memory ---- */

/* Whether the size is sure to be a multiple of `unit`, a power of two. */
static bool is_multiple(LLVMValueRef size, uint64_t unit)
{
    if (LLVMIsAConstantInt(size)) return LLVMConstIntGetZExtValue(size) % unit == 0;
    return unit == 1 ||
           (llvm_opcode(size) == LLVMMul && (is_multiple(LLVMGetOperand(size, 0), unit) ||
                                             is_multiple(LLVMGetOperand(size, 1), unit)));
}

/* One call of memcpy, memmove or memset. All of its nodes are pinned. */
typedef struct Transfer {
    IrNode *to, *from; /* `from` is the byte of a memset */
    bool is_backward;
} Transfer;

static IrNode *repeated(Lower *l, IrType type, const IrNode *byte)
{
    int64_t number;
    if (ir_is_number(byte, &number) && number == 0) return ir_number(l->b, type, 0);
    IrType word = lower_integer_type(ir_size_bytes(type), false);
    IrNode *bits = lower_binary(l, IR_MUL, lower_cast(l, word, lower_again(l, byte)),
                                ir_number(l->b, word, (int64_t)(UINT64_MAX / UINT8_MAX)));
    return ir_is_float(type) ? IR_NODE(l->b, IR_BITCAST, type, bits) : lower_cast(l, type, bits);
}

/* Transfers `count` elements, starting with element `first`. Both numbers are pinned. */
static void transfer_elements(Lower *l, const Transfer *t, IrType type, const IrNode *first,
                              const IrNode *count)
{
    IrNode *outer = l->block;
    IrNode *index = ir_use(l->b, lower_open_loop(l, "i", lower_again(l, count)));
    if (t->is_backward)
        index = lower_binary(
            l, IR_SUB, lower_binary(l, IR_SUB, lower_again(l, count), ir_i64(l->b, 1)), index);
    if (first) index = lower_binary(l, IR_ADD, lower_again(l, first), index);
    int size = ir_size_bytes(type);
    IrNode *value =
        t->from->type.scalar != IR_PTR
            ? repeated(l, type, t->from)
            : ir_load(l->b, type,
                      lower_index(l, lower_again(l, t->from), ir_clone(l->b, index), size));
    lower_emit(l, ir_store(l->b, lower_index(l, lower_again(l, t->to), index, size), value));
    lower_enter(l, outer);
}

static void transfer(Lower *l, Call *call, const Builtin *row)
{
    IrType type = import_part_types(l, copies_element(l->code, call->instruction)).at[0].type;
    int unit = ir_size_bytes(type);
    Transfer t = {lower_pin(l, "to", call_argument(l, call, 0, SIGN_EITHER))};
    t.from = lower_pin(l, "from", call_argument(l, call, 1, SIGN_UNSIGNED));
    IrNode *size = lower_pin(
        l, "size", lower_cast(l, ir_type(IR_I64), call_argument(l, call, 2, SIGN_UNSIGNED)));
    IrNode *count = size, *done = NULL, *rest = NULL;
    if (unit > 1)
        count = lower_pin(l, "count",
                          lower_binary(l, IR_DIV, lower_again(l, size), ir_i64(l->b, unit)));
    if (!is_multiple(call_operand(call, 2), (uint64_t)unit)) {
        done = lower_pin(l, "done",
                         lower_binary(l, IR_MUL, lower_again(l, count), ir_i64(l->b, unit)));
        rest = lower_pin(l, "rest",
                         lower_binary(l, IR_SUB, lower_again(l, size), lower_again(l, done)));
    }

    IrNode *outer = l->block;
    if (LLVMIsAMemMoveInst(call->instruction)) {
        IrType u64 = ir_type(IR_U64);
        IrNode *is_above = ir_binary(l->b, IR_LT, lower_cast(l, u64, lower_again(l, t.from)),
                                     lower_cast(l, u64, lower_again(l, t.to)));
        IrNode *choice = ir_if(l->b, is_above, NULL, NULL);
        lower_emit(l, choice);
        lower_enter(l, ir_kid(choice, 1));
        Transfer backward = {t.to, t.from, true};
        if (rest) transfer_elements(l, &backward, ir_type(IR_U8), done, rest);
        transfer_elements(l, &backward, type, NULL, count);
        lower_enter(l, ir_kid(choice, 2));
    }
    transfer_elements(l, &t, type, NULL, count);
    if (rest) transfer_elements(l, &t, ir_type(IR_U8), done, rest);
    lower_enter(l, outer);
}

/* ---- Other effects ---- */

/* The few of these that have a result only pass it to each other. */
static void nothing(Lower *l, Call *call, const Builtin *row)
{
    if (LLVMGetTypeKind(LLVMTypeOf(call->instruction)) == LLVMVoidTypeKind) return;
    PartTypes types = import_part_types(l, LLVMTypeOf(call->instruction));
    LIST_FOR (part, types) call_returns(l, call, ir_number(l->b, part->type, 0));
}

static void host_address(Lower *l, Call *call, const Builtin *row)
{
    call_returns(l, call,
                 lower_cast(l, ir_type(IR_PTR), import_host_address(l, call_operand(call, 0))));
}

static void trap(Lower *l, Call *call, const Builtin *row)
{
    lower_trap(l, row->text);
    nothing(l, call, row);
}

/* The message goes on with the argument that the row numbers. */
static void trap_with_text(Lower *l, Call *call, const Builtin *row)
{
    const char *text = llvm_string(l->arena, call_operand(call, row->number));
    lower_trap(l, arena_printf(l->arena, "%s%s", row->text, text ? text : ""));
    nothing(l, call, row);
}

/* The row gives the format, or else the number of the argument that does. */
static void print(Lower *l, Call *call, const Builtin *row)
{
    IrNode *node = ir_statement(l->b, IR_PRINT, NULL, NULL);
    node->text = row->text ? row->text : llvm_string(l->arena, call_operand(call, row->number));
    if (!node->text)
        lower_fail(l, l->b->place, "on the device the format of printf must be a string literal");
    if (LLVMGetFirstUse(call->instruction))
        lower_fail(l, l->b->place, "on the device '%s' has no result; do not use it", call->name);
    for (int i = row->text ? 0 : row->number + 1; i < call->count; i++) {
        IrNodes parts = import_parts(l, call_operand(call, i), SIGN_EITHER);
        if (parts.count != 1)
            lower_fail(l, l->b->place, "printf can print only numbers and pointers");
        ir_append(l->b, node, parts.at[0]);
    }
    lower_emit(l, node);
    nothing(l, call, row);
}

#define MATH(name, function) {name, .lane = math, .text = function}

// clang-format off
/* Besides these, each function of the IR's table that libm has is also an intrinsic's name. */
static const Builtin intrinsics[] = {
    MATH("minnum", "fmin"),     MATH("maxnum", "fmax"),
    MATH("minimumnum", "fmin"), MATH("maximumnum", "fmax"),
    MATH("llrint", "lrint"),    MATH("llround", "lround"),
    MATH("roundeven", "rint"),  MATH("powi", "pow"),
    {"minimum", .lane = strict_extreme, .number = IR_MIN},
    {"maximum", .lane = strict_extreme, .number = IR_MAX},
    {"is.fpclass", .lane = classify},
    {"frexp", .whole = math_pair, .text = "frexp_fraction frexp_exponent"},
    {"modf", .whole = math_pair, .text = "modf_fraction trunc"},
    {"sincos", .whole = math_pair, .text = "sin cos"},

    {"ctpop", .lane = math, .text = "popcount", .sign = SIGN_UNSIGNED},
    {"ctlz", .lane = math, .text = "clz", .sign = SIGN_UNSIGNED},
    {"cttz", .lane = math, .text = "ctz", .sign = SIGN_UNSIGNED},
    {"smin", .lane = extreme, .number = IR_MIN, .sign = SIGN_SIGNED},
    {"smax", .lane = extreme, .number = IR_MAX, .sign = SIGN_SIGNED},
    {"umin", .lane = extreme, .number = IR_MIN, .sign = SIGN_UNSIGNED},
    {"umax", .lane = extreme, .number = IR_MAX, .sign = SIGN_UNSIGNED},
    {"abs", .lane = absolute, .sign = SIGN_SIGNED},

    {"memcpy", .whole = transfer}, {"memmove", .whole = transfer}, {"memset", .whole = transfer},

    {"trap", .whole = trap, .text = IR_TRAP_BUILTIN},
    {"debugtrap", .whole = trap, .text = IR_TRAP_BUILTIN},
    {"ubsantrap", .whole = trap, .text = IR_TRAP_BUILTIN},

    {"assume", .whole = nothing},          {"prefetch", .whole = nothing},
    {"stacksave", .whole = nothing},       {"stackrestore", .whole = nothing},
    {"invariant.start", .whole = nothing}, {"invariant.end", .whole = nothing},
    {"var.annotation", .whole = nothing},  {"donothing", .whole = nothing},
    {"sideeffect", .whole = nothing},      {"fake.use", .whole = nothing},
    {"experimental.noalias.scope.decl", .whole = nothing},
};

/* A pure function also goes by its name with an f or an l added. */
static const Builtin functions[] = {
    {"scalbn", "ffi", math, .text = "ldexp"},   {"drem", "fff", math, .text = "remainder"},
    {"llrint", "lf", math, .text = "lrint"},    {"llround", "lf", math, .text = "lround"},
    {"roundeven", "ff", math, .text = "rint"},  {"gamma", "ff", math, .text = "lgamma"},
    {"jn", "fif", bessel, .text = "bessel_j"},  {"yn", "fif", bessel, .text = "bessel_y"},
    {"isnan", "if", math, .text = "isnan"},     {"__isnan", "if", math, .text = "isnan"},
    {"finite", "if", math, .text = "isfinite"}, {"__finite", "if", math, .text = "isfinite"},
    {"isinf", "if", infinite_sign},             {"__isinf", "if", infinite_sign},
    {"__signbit", "if", math, .text = "signbit"},
    {"abs", "ii", absolute, .sign = SIGN_SIGNED},   {"labs", "ll", absolute, .sign = SIGN_SIGNED},
    {"llabs", "ll", absolute, .sign = SIGN_SIGNED}, {"imaxabs", "ll", absolute, .sign = SIGN_SIGNED},

    {"printf", "ip.", .whole = print},
    {"__printf_chk", "iip.", .whole = print, .number = 1},
    {"puts", "ip", .whole = print, .text = "%s\n"},
    {"putchar", "ii", .whole = print, .text = "%c"},

    {BITCODE_HOST_ADDRESS, "pp", .whole = host_address},
    {BITCODE_TRAP, "vp", .whole = trap_with_text, .text = ""},
    {"__assert_fail", "vp.", .whole = trap_with_text, .text = IR_TRAP_ASSERTION},
    {"_ZSt21__glibcxx_assert_failPKciS0_S0_", "vpipp", .whole = trap_with_text, .text = IR_TRAP_ASSERTION, .number = 3},
    {"abort", "v", .whole = trap, .text = "abort was called"},
    {"exit", "vi", .whole = trap, .text = "exit was called"},
    {"_ZSt9terminatev", "v", .whole = trap, .text = "std::terminate was called"},
    {"__cxa_rethrow", "v", .whole = trap, .text = TRAP_THROW},
    {"__cxa_throw_bad_array_new_length", ".", .whole = trap, .text = "the length of a new array is invalid"},
    {"__cxa_bad_cast", ".", .whole = trap, .text = "a dynamic_cast of a reference has failed"},
    {"__cxa_bad_typeid", ".", .whole = trap, .text = "typeid was given a null pointer"},
    {"__cxa_pure_virtual", ".", .whole = trap, .text = "a pure virtual function was called"},
    {"__cxa_deleted_virtual", ".", .whole = trap, .text = "a deleted virtual function was called"},
};
// clang-format on

/* ---- Finding the row ---- */

/* The letters are `f` for any float, `i` and `l` for 32 and 64 bits, `p` and `v` for void. */
static bool fits(LLVMTypeRef type, char letter)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind: return letter == 'v';
    case LLVMPointerTypeKind: return letter == 'p';
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type) == (letter == 'i' ? 32U : letter == 'l' ? 64U : 0U);
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMX86_FP80TypeKind:
    case LLVMFP128TypeKind: return letter == 'f';
    default: return false;
    }
}

/* A program may have a function of its own with a library's name and other types. */
static bool has_signature(LLVMValueRef call, const char *signature)
{
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i <= count; i++) {
        if (signature[i] == '.') return true;
        if (!fits(LLVMTypeOf(i ? LLVMGetOperand(call, i - 1) : call), signature[i])) return false;
    }
    return !signature[count + 1] || signature[count + 1] == '.';
}

static bool is_named(const char *name, size_t length, const char *wanted)
{
    return strlen(wanted) == length && !strncmp(name, wanted, length);
}

static Builtin math_row(const char *name, size_t length, bool only_libm)
{
    for (const IrMath *function = ir_maths; function->name; function++)
        if (is_named(name, length, function->name) && (function->in_libm[0] || !only_libm))
            return (Builtin){function->name, function->signature, math, .text = function->name};
    return (Builtin){0};
}

static Builtin function_row(const char *name, size_t length)
{
    for (const Builtin *row = functions; row < functions + COUNT_OF(functions); row++)
        if (is_named(name, length, row->name)) return *row;
    return math_row(name, length, true);
}

/* The result has no name if the call is of no builtin. */
static Builtin row_of(LLVMValueRef call, const char *name)
{
    if (starts_with(name, math_prefix)) {
        name += strlen(math_prefix);
        return math_row(name, strcspn(name, "."), false);
    }
    if (starts_with(name, BITCODE_MIN)) return (Builtin){name, .lane = extreme, .number = IR_MIN};
    if (starts_with(name, BITCODE_MAX)) return (Builtin){name, .lane = extreme, .number = IR_MAX};
    if (starts_with(name, "llvm.")) {
        for (const Builtin *row = intrinsics; row < intrinsics + COUNT_OF(intrinsics); row++)
            if (intrinsic_is(name, row->name)) return *row;
        name += strlen("llvm.");
        return math_row(name, strcspn(name, "."), true);
    }
    size_t length = strlen(name);
    Builtin row = function_row(name, length);
    if (!row.name && length && strchr("fl", name[length - 1])) {
        row = function_row(name, length - 1);
        if (!row.lane || !strchr(row.signature, 'f')) return (Builtin){0};
    }
    return row.name && has_signature(call, row.signature) ? row : (Builtin){0};
}

/* Whatever such a function does before it ends the program, the launch has failed. */
static bool import_noreturn(Lower *l, Call *call)
{
    LLVMValueRef callee = llvm_callee(call->instruction);
    if (!callee || !llvm_attribute(callee, LLVMAttributeFunctionIndex, "noreturn")) return false;
    const char *name = bitcode_source_name(l->code, callee), *text;
    if (starts_with(call->name, "_ZSt") && strstr(call->name, "__throw_"))
        text = traps_quoting(l->arena, TRAP_THROW, call->instruction);
    else
        text = arena_printf(l->arena, "%s was called", name);
    trap(l, call, &(Builtin){.text = text});
    return true;
}

bool import_builtin(Lower *l, Call *call)
{
    Builtin row = row_of(call->instruction, call->name);
    if (!row.name) return import_noreturn(l, call);
    (row.lane ? import_lanes : row.whole)(l, call, &row);
    return true;
}

bool import_is_pure_call(LLVMValueRef call)
{
    LLVMValueRef callee = llvm_callee(call);
    if (!callee || !LLVMIsDeclaration(callee)) return false;
    return row_of(call, llvm_name(callee)).lane || llvm_call_is_pure(call);
}
