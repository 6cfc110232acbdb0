/* CUDA C, for NVRTC. */
#include "emit/printer.h"
#include "opt/analysis/range.h"

/* The registers of one multiprocessor, and those that an item needs besides its tile, as measured
 * in matrix products. */
enum { REGISTER_FILE = 65536, WORKING_REGISTERS = 44 };

static const char prelude[] =
    "typedef float f32; typedef double f64;\n"
    "typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;\n"
    "typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned "
    "long long u64;\n"
    "template <class To, class From> __device__ To bitcast(From x) { To y; memcpy(&y, &x, sizeof "
    "y); return y; }\n"
    "#define BITCAST(To, From, x) bitcast<To, From>(x)\n"
    "#define BARRIER() __syncthreads()\n"
    "#define FENCE() __threadfence()\n"
    /* A trap ends only its own thread. CUDA's __trap would leave the context unusable. */
    "__device__ int *troika_fault;\n"
    "static __device__ __noinline__ void TRAP(const char *message)\n"
    "{\n"
    "    if (atomicExch(troika_fault, 1) == 0)\n"
    "        for (int i = 0; i < 1023 && message[i]; i++) ((char *)(troika_fault + 1))[i] = "
    "message[i];\n"
    "    asm volatile(\"exit;\");\n"
    "}\n"
    /* emit.h describes the log. Strings are copied into it, since they may lie in a thread's
     * private memory. */
    "__device__ u64 *troika_log;\n"
    "#define LOGGING troika_log\n"
    "template <class T> __device__ u64 log_word(T x) { return (u64)x; }\n"
    "template <> __device__ u64 log_word(f64 x) { return bitcast<u64>(x); }\n"
    "template <class... T> __device__ void LOG(T... x)\n"
    "{\n"
    "    u64 *log = troika_log, words[] = {log_word(x)...}, count = sizeof...(x);\n"
    "    u64 at = atomicAdd(log, count);\n"
    "    for (int i = 0; i < count && at + count <= log[2]; i++) log[3 + at + i] = words[i];\n"
    "}\n"
    "template <class T> __device__ u64 STRING(T *text)\n"
    "{\n"
    "    if (!text) return 0;\n"
    "    u64 *log = troika_log, bytes = 1;\n"
    "    while (text[bytes - 1]) bytes++;\n"
    "    u64 at = atomicAdd(log + 1, bytes);\n"
    "    if (at + bytes <= 8 * log[2]) memcpy((char *)(log + 3 + log[2]) + at, text, bytes);\n"
    "    return 1 + at;\n"
    "}\n"
    /* A value narrower than a word is swapped within the word that holds it. Private memory has no
     * atomic instructions, and needs none. The compiler drops the __isLocal test where it knows the
     * answer. */
    "template <class T> __device__ bool swap_if(T *p, T &old, T value)\n"
    "{\n"
    "    if (__isLocal(p)) return *p = value, true;\n"
    "    if constexpr (sizeof(T) == 8) {\n"
    "        u64 expected = bitcast<u64>(old), found = atomicCAS((u64 *)p, expected, "
    "bitcast<u64>(value));\n"
    "        old = bitcast<T>(found);\n"
    "        return found == expected;\n"
    "    } else {\n"
    "        u32 *word = (u32 *)((char *)p - ((u64)p & 3)), shift = 8 * ((u64)p & 3), was = 0, now "
    "= 0;\n"
    "        memcpy(&was, &old, sizeof old);\n"
    "        memcpy(&now, &value, sizeof value);\n"
    "        u32 rest = sizeof(T) == 4 ? 0 : *(volatile u32 *)word & ~(~0U >> (32 - 8 * sizeof(T)) "
    "<< shift);\n"
    "        u32 expected = rest | was << shift, found = atomicCAS(word, expected, rest | now << "
    "shift);\n"
    "        was = found >> shift;\n"
    "        memcpy(&old, &was, sizeof old);\n"
    "        return found == expected;\n"
    "    }\n"
    "}\n"
    "#define ATOMIC_READ(T, p) (*(T volatile *)(p))\n"
    "#define ATOMIC_SWAP_IF(T, p, old, value) swap_if<T>(p, old, value)\n"
    "template <class T> struct Word { typedef T type; };\n"
    "template <> struct Word<i64> { typedef u64 type; };\n"
    "template <class T> __device__ T put(T *p, T value) { T old = *p; *p = value; return old; }\n"
    "#define UNLESS_OWN(T, p, value, atomic) (__isLocal(p) ? put<T>(p, value) : atomic)\n"
    "#define ON_WORD(f, T, p, x, with) UNLESS_OWN(T, p, with (Word<T>::type)(x), "
    "(T)f((Word<T>::type *)(p), (Word<T>::type)(x)))\n"
    "#define ATOMIC_ADD(T, p, x) ON_WORD(atomicAdd, T, p, x, *(p) +)\n"
    "#define ATOMIC_SUB(T, p, x) ON_WORD(atomicAdd, T, p, -(Word<T>::type)(x), *(p) +)\n"
    "#define ATOMIC_AND(T, p, x) ON_WORD(atomicAnd, T, p, x, *(p) &)\n"
    "#define ATOMIC_OR(T, p, x) ON_WORD(atomicOr, T, p, x, *(p) |)\n"
    "#define ATOMIC_XOR(T, p, x) ON_WORD(atomicXor, T, p, x, *(p) ^)\n"
    "#define ATOMIC_SET(T, p, x) ON_WORD(atomicExch, T, p, x, )\n"
    "#define ATOMIC_MIN(T, p, x) UNLESS_OWN(T, p, min(*(p), (T)(x)), atomicMin(p, (T)(x)))\n"
    "#define ATOMIC_MAX(T, p, x) UNLESS_OWN(T, p, max(*(p), (T)(x)), atomicMax(p, (T)(x)))\n"
    "#define MATH(Result, name, ...) template <class T> __device__ Result "
    "troika_##name(__VA_ARGS__)\n"
    "MATH(T, frexp_fraction, T x) { int n; return frexp(x, &n); }\n"
    "MATH(int, frexp_exponent, T x) { int n = 0; frexp(x, &n); return n; }\n"
    "MATH(T, modf_fraction, T x) { T whole; return modf(x, &whole); }\n"
    "MATH(int, remquo_quotient, T x, T y) { int n = 0; remquo(x, y, &n); return n; }\n"
    "MATH(int, lgamma_sign, T x) { return x == 0 ? (signbit(x) ? -1 : 1) : x < 0 && x != floor(x) "
    "&& fmod(floor(x), (T)2) ? -1 : 1; }\n"
    "MATH(T, bessel_j, T x, int n) { return n < 0 && n % 2 ? -jn(-n, (f64)x) : jn(abs(n), (f64)x); "
    "}\n"
    "MATH(T, bessel_y, T x, int n) { return n < 0 && n % 2 ? -yn(-n, (f64)x) : yn(abs(n), (f64)x); "
    "}\n"
    "MATH(int, popcount, T x) { return sizeof x == 8 ? __popcll(x) : __popc(x); }\n"
    "MATH(int, clz, T x) { return sizeof x == 8 ? __clzll(x) : __clz(x); }\n"
    "MATH(int, ctz, T x) { return sizeof x == 8 ? __clzll(__brevll(x)) : __clz(__brev(x)); }\n"
    "#define QUICK(name) MATH(T, quick_##name, T x) { return sizeof x == 4 ? __##name##f(x) : "
    "name(x); }\n"
    "QUICK(exp) QUICK(exp10) QUICK(log) QUICK(log2) QUICK(log10) QUICK(sin) QUICK(cos) QUICK(tan)\n"
    "MATH(T, quick_pow, T x, T y) { return sizeof x == 4 ? __powf(x, y) : pow(x, y); }\n"
    "MATH(T, quick_divide, T x, T y) { return sizeof x == 4 ? __fdividef(x, y) : x / y; }\n"
    "MATH(T, quick_divide_rn, T x, T y) { return sizeof x == 4 ? __fdiv_rn(x, y) : x / y; }\n"
    "MATH(T, quick_sqrt_rn, T x) { return sizeof x == 4 ? __fsqrt_rn(x) : sqrt(x); }\n"
    "#define TO(I, name) MATH(I, quick_to_##I, T x) { return sizeof x == 4 ? "
    "__float2##name##_rz(x) : __double2##name##_rz(x); }\n"
    "TO(i32, int) TO(u32, uint) TO(i64, ll) TO(u64, ull)\n"
    "MATH(T, quick_rsqrt, T x) { return sizeof x == 4 ? rsqrtf(x) : rsqrt(x); }\n"
    "MATH(T, quick_to_half, T x, T) { u16 h; asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(h) : "
    "\"f\"(__uint_as_float(x))); return h; }\n"
    "MATH(T, quick_from_half, T h, T) { f32 x; asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(x) : "
    "\"h\"((u16)h)); return __float_as_uint(x); }\n"
    /* The compiler removes the packing and unpacking of two halves only if both are written as mov
     * instructions. */
    "static __device__ u32 joined(u64 x) { u32 w; asm(\"mov.b32 %0, {%1, %2};\" : \"=r\"(w) : "
    "\"h\"((u16)x), \"h\"((u16)(x >> 16))); return w; }\n"
    "#define FMA_PAIRS(name, type) static __device__ u64 troika_quick_fma_##name(u64 ab, u64 c, "
    "u64) "
    "{ u16 x, y; asm(\"{ .reg .b32 w; fma.rn.\" #type \" w, %2, %3, %4; mov.b32 {%0, %1}, w; }\" : "
    "\"=h\"(x), \"=h\"(y) : \"r\"(joined(ab)), \"r\"(joined(ab >> 32)), \"r\"(joined(c))); "
    "return x | (u32)y << 16; }\n"
    "FMA_PAIRS(half, f16x2) FMA_PAIRS(bfloat16, bf16x2)\n"
    "#define LANES(among) ((among) ? (u32)(among) : __activemask())\n"
    "#define SUBGROUP_BARRIER(among) __syncwarp(LANES(among))\n"
    "#define SUBGROUP_VOTE(among, truth) __ballot_sync(LANES(among), truth)\n"
    "#define SUBGROUP_SHUFFLE(among, x, lane) __shfl_sync(LANES(among), (u32)(x), lane)\n"
    "#if __CUDA_ARCH__ >= 700\n"
    "#define SUBGROUP_MATCH(among, x) __match_any_sync(LANES(among), (u32)(x))\n"
    "#else\n"
    "static __device__ u32 SUBGROUP_MATCH(i64 among, u32 x)\n"
    "{\n"
    "    u32 lanes = LANES(among), same = __ballot_sync(lanes, 1);\n"
    "    for (int i = 0; i < 32; i++) same &= __ballot_sync(lanes, x >> i & 1) ^ ((x >> i & 1) - "
    "1);\n"
    "    return same;\n"
    "}\n"
    "#endif\n"
    "#define troika_isnan isnan\n"
    "#define troika_isinf isinf\n"
    "#define troika_isfinite isfinite\n"
    "#define troika_signbit signbit\n";

/* The second argument of __launch_bounds__, or "". Without it the compiler spends a few registers
 * too many on a register tile, and a multiprocessor then holds one group where it could hold
 * two. */
static const char *resident_groups(Printer *p, const IrNode *item_loop, int64_t items)
{
    int64_t registers = 0;
    LIST_FOR (s, ir_body(item_loop)->kids)
        if ((*s)->op == IR_ARRAY)
            registers += min64(range_of(ir_kid(*s, 0)).most, REGISTER_FILE) *
                         ir_size_bytes((*s)->var->element) / 4;
    int64_t groups = REGISTER_FILE / (items * (registers + WORKING_REGISTERS));
    return registers >= 32 && groups >= 2 && groups <= 4
               ? arena_printf(p->arena, ", %d", (int)groups)
               : "";
}

static void print_kernel(Printer *p, const IrFunc *kernel, const char *name)
{
    int64_t items = min64(range_of(ir_kid(print_item_loop(kernel), 1)).most, p->limits->max_items);
    print(p, "extern \"C\" __global__ void __launch_bounds__(%d%s) %s(", (int)max64(items, 1),
          resident_groups(p, print_item_loop(kernel), max64(items, 1)), name);
    print_parameters(p, kernel);
    print(p, ")\n{\n");
    p->out.depth++;
    LIST_FOR (param, kernel->params) {
        const char *pointer = print_name(p, *param);
        if ((*param)->align_bytes) /* lets the compiler merge neighbouring accesses */
            text_line(&p->out, "%s = (char *)__builtin_assume_aligned(%s, %d);", pointer, pointer,
                      (*param)->align_bytes);
    }
    p->open_array = emit_open_array(kernel, p->limits, &(int64_t){0});
    print_lockstep_body(p, kernel, "blockIdx.x", "threadIdx.x");
    p->out.depth--;
    print(p, "}\n");
}

static const char *array_prefix(const Printer *p, const IrVar *array, int64_t size_bytes)
{
    if (p->open_array && array == p->open_array->var) return "extern __shared__ ";
    return p->in_group ? "__shared__ " : "";
}

static const char *native_atomic(IrOp op, IrScalar scalar)
{
    const IrScalarInfo *info = &ir_scalars[scalar];
    bool is_native =
        info->is_integer ? info->size_bytes >= 4 : info->is_float && (op == IR_ADD || op == IR_SUB);
    return is_native ? print_atomic_macro(op) : NULL;
}

const Dialect emit_cuda = {
    .device = "cuda",
    .prelude = prelude,
    .restrict_word = "__restrict__",
    .function_prefix = "static __device__ ",
    .table_prefix = "static __device__ const ",
    .math_suffixes = {"f", "", "l"},
    .takes_alignments = true,
    .has_sincos = true,
    .logs_prints = true,
    .takes_unroll_hints = true,
    .misapplies_restrict = true,
    .kernel = print_kernel,
    .instruction_for = print_cuda_matrix_loop,
    .array_prefix = array_prefix,
    .native_atomic = native_atomic,
};
