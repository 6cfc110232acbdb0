/* GNU C, for gcc and clang. It includes no header, which would double the time to compile. */
#include "emit/printer.h"

/* A kernel runs on whichever thread launches it, whose stack may be small. */
enum { LARGEST_ON_STACK_BYTES = 8192 };

static const char prelude[] =
    "typedef _Bool bool; typedef float f32; typedef double f64; typedef long double long_double;\n"
    "typedef signed char i8; typedef short i16; typedef int i32; typedef __INT64_TYPE__ i64;\n"
    "typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef "
    "__UINT64_TYPE__ u64;\n"
    "int printf(const char *, ...);\n"
    "void (*troika_trap)(const char *);\n"
    "#define TRAP(message) (troika_trap(message), __builtin_unreachable())\n"
    "#define NONZERO(x, message) ({ __auto_type divisor = x; if (!divisor) TRAP(message); divisor; "
    "})\n"
    "#define BITCAST(To, From, x) (((union { From from; To to; }){x}).to)\n"
    "#ifdef __clang__\n"
    "#define SHUFFLE(Picks, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)\n"
    "#else\n"
    "#define SHUFFLE(Picks, a, b, ...) __builtin_shuffle(a, b, (Picks){__VA_ARGS__})\n"
    "#endif\n"
    "#ifdef __AVX__\n"
    "#define FINISH_STREAMS() __asm__ volatile(\"sfence\" ::: \"memory\")\n"
    "#else\n"
    "#define FINISH_STREAMS()\n"
    "#endif\n"
    "#define FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)\n"
    "#define ATOMIC_READ(T, p) ({ T read; __atomic_load(p, &read, __ATOMIC_RELAXED); read; })\n"
    "#define ATOMIC_SWAP_IF(T, p, old, new) \\\n"
    "    __atomic_compare_exchange(p, &old, &(T){new}, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)\n"
    "#define ATOMIC_ADD(T, p, x) __atomic_fetch_add(p, x, __ATOMIC_RELAXED)\n"
    "#define ATOMIC_SUB(T, p, x) __atomic_fetch_sub(p, x, __ATOMIC_RELAXED)\n"
    "#define ATOMIC_SET(T, p, x) __atomic_exchange_n(p, x, __ATOMIC_RELAXED)\n"
    "#define BY_TYPE(name, x) _Generic(x, f32: name##f, f64: name, default: name##l)\n"
    "f32 frexpf(f32, int *), modff(f32, f32 *), remquof(f32, f32, int *), jnf(int, f32), ynf(int, "
    "f32);\n"
    "f64 frexp(f64, int *), modf(f64, f64 *), remquo(f64, f64, int *), jn(int, f64), yn(int, "
    "f64);\n"
    "long_double frexpl(long_double, int *), modfl(long_double, long_double *), "
    "lgammal_r(long_double, int *),\n"
    "    remquol(long_double, long_double, int *), jnl(int, long_double), ynl(int, long_double);\n"
    "#define troika_frexp_fraction(x) BY_TYPE(frexp, x)(x, &(int){0})\n"
    "#define troika_frexp_exponent(x) ({ int n = 0; BY_TYPE(frexp, x)(x, &n); n; })\n"
    "#define troika_modf_fraction(x) BY_TYPE(modf, x)(x, &(__typeof__((x) + 0)){0})\n"
    "#define troika_remquo_quotient(x, y) ({ int n = 0; BY_TYPE(remquo, x)(x, y, &n); n; })\n"
    "#define troika_lgamma_sign(x) ({ int n = 1; lgammal_r(x, &n); n; })\n"
    "#define troika_bessel_j(x, n) BY_TYPE(jn, x)(n, x)\n"
    "#define troika_bessel_y(x, n) BY_TYPE(yn, x)(n, x)\n"
    "#define troika_isnan __builtin_isnan\n"
    "#define troika_isinf __builtin_isinf\n"
    "#define troika_isfinite __builtin_isfinite\n"
    "#define troika_signbit __builtin_signbit\n"
    "#define troika_popcount __builtin_popcountl\n"
    "#define troika_clz(x) ((x) ? __builtin_clzl(x) - (64 - 8 * sizeof(x)) : 8 * sizeof(x))\n"
    "#define troika_ctz(x) ((x) ? __builtin_ctzl(x) : 8 * sizeof(x))\n";

/* The kernel's body goes into a function of its own, because compilers honour `restrict` reliably
 * only on parameters. */
static void print_kernel(Printer *p, const IrFunc *kernel, const char *name)
{
    const IrNode *groups = ir_kid(kernel->body, 0);
    const char *group = print_name(p, groups->var);
    print(p, "__attribute__((noinline)) static void run_%s(i64 first, i64 end%s", name,
          kernel->params.count ? ", " : "");
    print_parameters(p, kernel);
    print(p, ")\n{\n    for (i64 %s = first; %s < end; %s++) {\n", group, group, group);
    p->out.depth = 2;
    print_statements(p, ir_body(groups));
    p->out.depth = 0;
    print(p, "    }\n}\n\nvoid %s(const char *args, i64 first, i64 end)\n{\n    run_%s(first, end",
          name, name);
    for (int i = 0; i < kernel->params.count; i++)
        print(p, ", *(%s const *)(args + %zu)", print_type(p, kernel->params.at[i]->type),
              (size_t)i * sizeof(IrArg));
    print(p, ");\n    FINISH_STREAMS();\n}\n");
}

static const char *array_prefix(const Printer *p, const IrVar *array, int64_t size_bytes)
{
    return p->func->is_kernel && size_bytes > LARGEST_ON_STACK_BYTES ? "static _Thread_local " : "";
}

static const char *native_atomic(IrOp op, IrScalar scalar)
{
    if (!ir_scalars[scalar].is_integer) return NULL;
    return op == IR_ADD   ? "ATOMIC_ADD"
           : op == IR_SUB ? "ATOMIC_SUB"
           : op == IR_SET ? "ATOMIC_SET"
                          : NULL;
}

const Dialect emit_c = {
    .device = "cpu",
    .prelude = prelude,
    .restrict_word = "restrict",
    .function_prefix = "static ",
    .table_prefix = "static const ",
    .math_suffixes = {"f", "", "l"},
    .declares_math = true,
    .checks_divisors = true,
    .has_long_double = true,
    .has_variable_arrays = true,
    .vectorisation_blocker = "({ __asm__(\"\"); })",
    .kernel = print_kernel,
    .array_prefix = array_prefix,
    .native_atomic = native_atomic,
    .vector = print_gnu_vector,
    .vector_type = print_gnu_vector_type,
};
