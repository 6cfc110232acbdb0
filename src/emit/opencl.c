/* OpenCL C 1.2. */
#include "emit/printer.h"
#include "ir/math.h"
#include "ir/tree.h"

#include <string.h>

// clang-format off
static const char prelude[] =
    /* The IR's memory has no types, and OpenCL has no option that turns strict aliasing off. */
    "#define SCALAR typedef __attribute__((may_alias))\n"
    "SCALAR char i8; SCALAR short i16; SCALAR int i32; SCALAR long i64;\n"
    "SCALAR uchar u8; SCALAR ushort u16; SCALAR uint u32; SCALAR ulong u64;\n"
    "SCALAR float f32;\n"
    "#define BITCAST(To, From, x) ((union { From from; To to; }){(From)(x)}.to)\n"
    "#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"

    /* On NVIDIA's driver mem_fence orders accesses only within a group. */
    "#ifdef cl_nv_pragma_unroll\n"
    "#define FENCE() asm volatile(\"membar.gl;\" ::: \"memory\")\n"
    "#else\n"
    "#define FENCE() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"
    "#endif\n"

    /* Mesa 22.3 miscompiles a comparison between a constant and an int that was cast to long, so
     * the cast is written as shifts. Compilers that use LLVM's optimiser turn those back into the
     * cast. */
    "#define WIDEN(x) ((i64)((u64)(u32)(x) << 32) >> 32)\n"

    "#define OVERLOADED static inline __attribute__((overloadable))\n"
    "#define ATOMIC_READ(T, p) atomic_read(p)\n"
    "#define ATOMIC_SWAP_IF(T, p, old, value) swap_if(p, &old, (T)(value))\n"
    "#define ATOMIC_ADD(T, p, x) atomic_add(p, (T)(x))\n"
    "#define ATOMIC_SUB(T, p, x) atomic_sub(p, (T)(x))\n"
    "#define ATOMIC_AND(T, p, x) atomic_and(p, (T)(x))\n"
    "#define ATOMIC_OR(T, p, x) atomic_or(p, (T)(x))\n"
    "#define ATOMIC_XOR(T, p, x) atomic_xor(p, (T)(x))\n"
    "#define ATOMIC_MIN(T, p, x) atomic_min(p, (T)(x))\n"
    "#define ATOMIC_MAX(T, p, x) atomic_max(p, (T)(x))\n"
    "#define ATOMIC_SET(T, p, x) atomic_xchg(p, (T)(x))\n"
    "#define READER(T, space) OVERLOADED T atomic_read(volatile space T *p) { return *p; }\n"
    "#define WHOLE(T, space, Word, cmpxchg) READER(T, space) \\\n"
    "OVERLOADED bool swap_if(space T *p, T *old, T value) { \\\n"
    "    Word expected = BITCAST(Word, T, *old); \\\n"
    "    Word found = cmpxchg((volatile space Word *)p, expected, BITCAST(Word, T, value)); \\\n"
    "    *old = BITCAST(T, Word, found); \\\n"
    "    return found == expected; }\n"

    /* A value narrower than a word is swapped within the word that holds it. */
    "#define NARROW(T, space) READER(T, space) \\\n"
    "OVERLOADED bool swap_if(space T *p, T *old, T value) { \\\n"
    "    u32 shift = 8 * ((size_t)p & 3), mask = (sizeof(T) == 1 ? 0xffU : 0xffffU) << shift; \\\n"
    "    volatile space u32 *word = (volatile space u32 *)((space char *)p - shift / 8); \\\n"
    "    u32 rest = *word & ~mask, expected = rest | ((u32)*old << shift & mask); \\\n"
    "    u32 found = atomic_cmpxchg(word, expected, rest | ((u32)value << shift & mask)); \\\n"
    "    *old = (T)((found & mask) >> shift); \\\n"
    "    return found == expected; }\n"

    "#define SATURATING(T, I, name, of_nan) \\\n"
    "OVERLOADED I troika_quick_to_##I(T x) { return (of_nan) && isnan(x) ? (I)(of_nan) : convert_##name##_sat(x); }\n"

    "#define FLOAT_PARTS(T) \\\n"
    "SATURATING(T, i32, int, sizeof(T) == 4 ? 0 : INT_MIN) SATURATING(T, i64, long, LONG_MIN) \\\n"
    "SATURATING(T, u32, uint, sizeof(T) == 4 ? 0 : INT_MIN) SATURATING(T, u64, ulong, LONG_MIN) \\\n"
    "OVERLOADED T troika_frexp_fraction(T x) { int n; return frexp(x, &n); } \\\n"
    "OVERLOADED int troika_frexp_exponent(T x) { int n = 0; frexp(x, &n); return n; } \\\n"
    "OVERLOADED T troika_modf_fraction(T x) { T whole; return modf(x, &whole); } \\\n"
    "OVERLOADED int troika_remquo_quotient(T x, T y) { int n = 0; remquo(x, y, &n); return n % 8; } \\\n"
    "OVERLOADED int troika_lgamma_sign(T x) { int n = 1; lgamma_r(x, &n); return n ? n : signbit(x) && x == 0 ? -1 : 1; }\n"
    "FLOAT_PARTS(f32)\n"
    "#ifdef cl_khr_fp64\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "SCALAR double f64;\n"
    "FLOAT_PARTS(f64)\n"
    "#endif\n"
    "#ifdef cl_khr_int64_base_atomics\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    "#endif\n"
    "#define nearbyint rint\n"
    "#define lrint rint\n"
    "#define lround round\n"
    "#define troika_isnan isnan\n"
    "#define troika_isinf isinf\n"
    "#define troika_isfinite isfinite\n"
    "#define troika_signbit signbit\n"
    "#define troika_popcount popcount\n"
    "#define troika_clz clz\n"
    "OVERLOADED int troika_ctz(u32 x) { return popcount(~x & (x - 1)); }\n"
    "OVERLOADED int troika_ctz(u64 x) { return popcount(~x & (x - 1)); }\n";
// clang-format on

/* Defines the atomic helpers only for the types that the kernel uses, since the 64-bit ones need an
 * extension. */
static void define_atomics(Printer *p, const IrFunc *kernel)
{
    IrNodes atomics = {0};
    ir_collect(p->arena, kernel->body, IR_ATOMIC, &atomics);
    LIST_FOR (atomic, atomics) {
        int size_bytes = ir_size_bytes((*atomic)->var->type);
        const char *definition = arena_printf(
            p->arena, "%s(%s, %s%s)", size_bytes < 4 ? "NARROW" : "WHOLE",
            print_type(p, (*atomic)->var->type), p->dialect->spaces[ir_kid(*atomic, 0)->type.space],
            size_bytes < 4    ? ""
            : size_bytes == 4 ? ", u32, atomic_cmpxchg"
                              : ", u64, atom_cmpxchg");
        if (print_needs(p, definition)) text_line(&p->helpers, "%s", definition);
    }
}

static void refuse_bessel_functions(Printer *p, const IrFunc *kernel)
{
    static const char *const missing[] = {"j0", "j1", "y0", "y1", "bessel_j", "bessel_y"};
    IrNodes calls = {0};
    ir_collect(p->arena, kernel->body, IR_MATH, &calls);
    LIST_FOR (call, calls)
        for (int i = 0; i < COUNT_OF(missing); i++)
            if (strcmp((*call)->math->name, missing[i]) == 0)
                print_refuse(p, (*call)->place, "a Bessel function",
                             "run with TROIKA_DEVICE=cpu or cuda");
}

static void print_kernel(Printer *p, const IrFunc *kernel, const char *name)
{
    define_atomics(p, kernel);
    refuse_bessel_functions(p, kernel);
    print(p, "#pragma OPENCL FP_CONTRACT %s\n", p->module->float_rules.contract ? "ON" : "OFF");
    print(p, "__kernel void %s(", name);
    print_parameters(p, kernel);
    print(p, ")\n{\n");
    p->out.depth++;
    print_lockstep_body(p, kernel, "get_group_id(0)", "get_local_id(0)");
    p->out.depth--;
    print(p, "}\n");
}

static const char *array_prefix(const Printer *p, const IrVar *array, int64_t size_bytes)
{
    return p->in_group ? p->dialect->spaces[IR_LOCAL] : "";
}

static const char *native_atomic(IrOp op, IrScalar scalar)
{
    return scalar == IR_I32 || scalar == IR_U32 ? print_atomic_macro(op) : NULL;
}

const Dialect emit_opencl = {
    .device = "opencl",
    .prelude = prelude,
    .spaces = {[IR_GLOBAL] = "__global ", [IR_LOCAL] = "__local "},
    .restrict_word = "restrict",
    .function_prefix = "static ",
    .math_suffixes = {"", "", ""},
    .widen = "WIDEN",
    .misapplies_restrict = true,
    .kernel = print_kernel,
    .array_prefix = array_prefix,
    .native_atomic = native_atomic,
};
