/* Prints vectors with the GNU vector extensions, which gcc and clang support on any machine. Where
 * x86 has an instruction that those compilers would not pick, its built-in is printed beside the
 * portable version.
 *
 * A vector of bools is a vector of integers that are 0 or -1. They get the width at which the
 * vector fills a register. */
#include "emit/printer.h"
#include "ir/math.h"
#include "opt/analysis/range.h"

#include <string.h>

static const IrScalar signed_of_size[] = {[1] = IR_I8, [2] = IR_I16, [4] = IR_I32, [8] = IR_I64};

static int element_bytes(IrType type)
{
    return ir_scalars[type.scalar].size_bytes;
}

static IrType integers(int size_bytes, int lanes, bool is_signed)
{
    IrScalar scalar = signed_of_size[size_bytes];
    return ir_with_lanes(ir_type(is_signed ? scalar : scalar + (IR_U8 - IR_I8)), lanes);
}

static IrType stored_as(const Printer *p, IrType type)
{
    if (type.scalar != IR_BOOL) return type;
    return integers((int)max64(min64(p->limits->vector_bytes / type.lanes, 8), 1), type.lanes,
                    true);
}

const char *print_gnu_vector_type(Printer *p, IrType type)
{
    if (type.scalar == IR_LONG_DOUBLE || (type.lanes & (type.lanes - 1)))
        print_refuse(p, p->place, "a vector of this type", "use an array");
    type = stored_as(p, type);
    const char *scalar = ir_scalars[type.scalar].name;
    const char *name = arena_printf(p->arena, "%sx%d", scalar, type.lanes);
    if (print_needs(p, name))
        text_line(&p->helpers, "typedef %s %s __attribute__((vector_size(%d), aligned(1)));",
                  scalar, name, ir_size_bytes(type));
    return name;
}

/* ---- helpers that are defined on first use ---- */

/* Defines a helper function from a template, on first use, and returns its name. In the template:
 *     $F  the helper's name          $N  the number of lanes
 *     $V  the vector's type          $W  the vector's width in bits
 *     $S  its element's type         $B  the type of a vector of bytes of that width
 *     $M  its mask's type            $P  the suffix of AVX's built-ins for that width */
static const char *helper(Printer *p, const char *verb, IrType type, const char *text)
{
    type = stored_as(p, type);
    const char *vector = print_type(p, type), *name = arena_printf(p->arena, "%s_%s", verb, vector);
    const char *mask = print_type(p, integers(element_bytes(type), type.lanes, true));
    int size_bytes = ir_size_bytes(type);
    const char *bytes = arena_printf(p->arena, "char __attribute__((vector_size(%d)))", size_bytes);
    if (!print_needs(p, name)) return name;
    for (const char *c = text; *c; c++) {
        switch (*c == '$' ? *++c : 0) {
        case 'F': text_printf(&p->helpers, "%s", name); break;
        case 'V': text_printf(&p->helpers, "%s", vector); break;
        case 'S': text_printf(&p->helpers, "%s", ir_scalars[type.scalar].name); break;
        case 'M': text_printf(&p->helpers, "%s", mask); break;
        case 'B': text_printf(&p->helpers, "%s", bytes); break;
        case 'N': text_printf(&p->helpers, "%d", type.lanes); break;
        case 'W': text_printf(&p->helpers, "%d", 8 * size_bytes); break;
        case 'P': text_printf(&p->helpers, "%s", size_bytes == 32 ? "ps256" : "ps"); break;
        default: text_append(&p->helpers, c, 1);
        }
    }
    return name;
}

#define HAS_MASKS "#if defined __AVX512BW__ && defined __AVX512VL__ && $W >= 128 && $W <= 512\n"

#define HAS_WORD_MASKS "#elif defined __AVX__ && ($W == 128 || $W == 256) && $W / $N >= 32\n"
#define FLOATS "float __attribute__((vector_size($W / 8)))"
#define WORDS "int __attribute__((vector_size($W / 8)))"

static const char any_text[] =
    "static inline bool $F($V m)\n{\n"
    "#if defined __AVX512BW__ && $W == 512\n"
    "    return __builtin_ia32_cvtb2mask512(($B)m) != 0;\n"
    "#elif (defined __AVX2__ && $W == 256) || (defined __SSE2__ && $W == 128)\n"
    "    return __builtin_ia32_pmovmskb$W(($B)m) != 0;\n"
    "#else\n"
    "    $S any = 0;\n"
    "    for (int i = 0; i < $N; i++) any |= m[i];\n"
    "    return any != 0;\n"
    "#endif\n}\n";

static const char load_text[] =
    "static inline $V $F(const char *p, $M m)\n{\n" HAS_MASKS
    "    return ($V)__builtin_ia32_loaddquqi$W_mask((const void *)p, ($B){0}, "
    "__builtin_ia32_cvtb2mask$W(($B)m));\n" HAS_WORD_MASKS
    "    return ($V)__builtin_ia32_maskload$P((const void *)p, (" WORDS ")m);\n"
    "#else\n"
    "    $V v = {0};\n"
    "    for (int i = 0; i < $N; i++) if (m[i]) v[i] = ((const $S *)p)[i];\n"
    "    return v;\n"
    "#endif\n}\n";

static const char store_text[] =
    "static inline void $F(char *p, $V v, $M m)\n{\n" HAS_MASKS
    "    __builtin_ia32_storedquqi$W_mask((void *)p, ($B)v, "
    "__builtin_ia32_cvtb2mask$W(($B)m));\n" HAS_WORD_MASKS
    "    __builtin_ia32_maskstore$P((void *)p, (" WORDS ")m, (" FLOATS ")v);\n"
    "#else\n"
    "    for (int i = 0; i < $N; i++) if (m[i]) (($S *)p)[i] = v[i];\n"
    "#endif\n}\n";

/* A non-temporal store writes a whole, aligned cache line without reading it first. */
static const char stream_text[] = "static inline void $F(char *p, $V v)\n{\n"
                                  "#if defined __AVX__\n"
                                  "    if ((u64)p % sizeof v == 0) __asm__(\"vmovntps %1, %0\" : "
                                  "\"=m\"(*($V *)p) : \"v\"(v)); else\n"
                                  "#endif\n"
                                  "    *($V *)p = v;\n}\n";

static const char blend_text[] =
    "static inline $V $F($M m, $V a, $V b) { return ($V)((m & ($M)a) | (~m & ($M)b)); }\n";

/* x86's minimum and maximum of floats are defined just as the IR's are. */
static const char *min_max_helper(Printer *p, IrOp extreme, IrType type)
{
    const char *op = ir_ops[extreme].name, *kind = type.scalar == IR_F32 ? "ps" : "pd";
    const char *text =
        arena_printf(p->arena,
                     "static inline $V $F($V a, $V b)\n{\n"
                     "#if %d && defined __AVX512F__ && $W == 512 && defined __clang__\n"
                     "    return __builtin_ia32_%s%s512(a, b, 4);\n"
                     "#elif %d && defined __AVX512F__ && $W == 512\n"
                     "    return __builtin_ia32_%s%s512_mask(a, b, a, -1, 4);\n"
                     "#elif %d && defined __AVX__ && $W == 256\n"
                     "    return __builtin_ia32_%s%s256(a, b);\n"
                     "#else\n"
                     "    $M m = ($M)(a %s b);\n"
                     "    return ($V)((m & ($M)a) | (~m & ($M)b));\n"
                     "#endif\n}\n",
                     ir_is_float(type), op, kind, ir_is_float(type), op, kind, ir_is_float(type),
                     op, kind, print_operator(extreme));
    return helper(p, op, type, text);
}

/* glibc's vector math library is accurate to 4 units in the last place, so it is not used where the
 * user's flags ask for the host's exact results. */
static const char *library_version(Printer *p, const IrNode *e)
{
    static const char *const in_libmvec[] = {"sin",   "cos",   "exp",   "log",   "pow",
#if __GLIBC_PREREQ(2, 35)
                                             "acos",  "acosh", "asin",  "asinh", "atan",  "atan2",
                                             "atanh", "cbrt",  "cosh",  "erf",   "erfc",  "exp10",
                                             "exp2",  "expm1", "hypot", "log10", "log1p", "log2",
                                             "sinh",  "tan",   "tanh"
#endif
    };
    static const char isa_of_size[] = {[16] = 'b', [32] = 'd', [64] = 'e'};
    int size_bytes = ir_size_bytes(e->type);
    if (!p->limits->has_vector_math || !p->module->float_rules.contract || size_bytes < 16 ||
        size_bytes > p->limits->vector_bytes)
        return NULL;
    for (int i = 0; i < COUNT_OF(in_libmvec); i++) {
        if (strcmp(in_libmvec[i], e->math->name) != 0) continue;
        const char *name =
            arena_printf(p->arena, "_ZGV%cN%d%s_%s", isa_of_size[size_bytes], e->type.lanes,
                         e->kids.count == 2 ? "vv" : "v", print_math_name(p, e));
        const char *type = print_type(p, e->type);
        if (print_needs(p, name))
            text_line(&p->helpers, "__attribute__((const)) %s %s(%s%s%s);", type, name, type,
                      e->kids.count == 2 ? ", " : "", e->kids.count == 2 ? type : "");
        return name;
    }
    return NULL;
}

/* Without a library version, the helper is a loop over the lanes. The compiler turns that into one
 * instruction where the machine has one. */
static const char *math_helper(Printer *p, const IrNode *e)
{
    const char *name = library_version(p, e);
    if (name) return name;
    if (strcmp(e->math->name, "fmin") == 0 || strcmp(e->math->name, "fmax") == 0)
        return helper(
            p, e->math->name, e->type,
            arena_printf(
                p->arena,
                "static inline $V $F($V a, $V b) { return %s(($M)(b != b), a, %s(a, b)); }\n",
                helper(p, "blend", e->type, blend_text),
                min_max_helper(p, e->math->name[2] == 'i' ? IR_MIN : IR_MAX, e->type)));
    Text parameters = {.arena = p->arena}, lanes = {.arena = p->arena};
    for (int i = 0; i < e->kids.count; i++) {
        text_printf(&parameters, "%s%s a%d", i ? ", " : "", print_type(p, ir_kid(e, i)->type), i);
        text_printf(&lanes, "%sa%d[i]", i ? ", " : "", i);
    }
    const char *result = print_type(p, e->type);
    const char *text = arena_printf(
        p->arena,
        "static inline %s $F(%s)\n{\n    %s r;\n#pragma omp simd\n    for (int i = 0; i < $N; i++) "
        "r[i] = %s%s(%s);\n    return r;\n}\n",
        result, text_string(&parameters), result, e->type.scalar == IR_BOOL ? "-!!" : "",
        print_math_name(p, e), text_string(&lanes));
    return helper(p, e->math->name, ir_kid(e, 0)->type, text);
}

/* ---- conversions ---- */

/* gcc's __builtin_convertvector changes the width of lanes half a register at a time, whereas an
 * initialiser that lists the lanes becomes one instruction. That needs AVX, and each vector must
 * fit in a register. Otherwise this returns NULL. */
static const char *resize_helper(Printer *p, IrType from, IrType to)
{
    int register_bytes = p->limits->vector_bytes;
    if (element_bytes(from) == element_bytes(to) || register_bytes < 32 ||
        max64(ir_size_bytes(from), ir_size_bytes(to)) > register_bytes)
        return NULL;
    const char *result = print_type(p, to);
    Text text = {.arena = p->arena};
    text_printf(&text,
                "static inline %s $F($V v)\n{\n#ifdef __clang__\n"
                "    return __builtin_convertvector(v, %s);\n#else\n    %s r = {",
                result, result, result);
    for (int i = 0; i < to.lanes; i++) text_printf(&text, "%sv[%d]", i ? ", " : "", i);
    text_printf(&text, "};\n");

    /* gcc 12 drops the rounding when doubles are narrowed and then widened again. An empty asm
     * statement hides the value from it. */
    if (from.scalar == IR_F64 && to.scalar == IR_F32)
        text_printf(&text, "#ifdef __AVX__\n    __asm__(\"\" : \"+v\"(r));\n#endif\n");
    text_printf(&text, "    return r;\n#endif\n}\n");
    return helper(p, arena_printf(p->arena, "%s_of", ir_scalars[to.scalar].name), from,
                  text_string(&text));
}

/* Prints the text that goes before an operand to convert it, and returns the text that goes after
 * it. gcc converts lane by lane unless each step at most doubles or halves the width, or only
 * changes between integer and float, so a conversion may take several steps. */
static const char *open_conversion(Printer *p, IrType from, IrType to)
{
    if (ir_same_type(from, to)) return "";
    IrType step = from;
    int have = element_bytes(from), want = element_bytes(to);
    if (ir_is_integer(to) && ir_is_float(from) && want < 4)
        step = integers(2 * want, to.lanes, true);
    else if (ir_is_integer(from) && ir_is_float(to) && have < 4)
        step = integers(4, to.lanes, true);
    else if (ir_is_integer(from) && ir_is_integer(to) && (want > 2 * have || have > 2 * want))
        step = integers(want > have ? want / 2 : want * 2, to.lanes, ir_is_signed(from));
    const char *resize = resize_helper(p, step, to);
    print(p, "%s(", resize ? resize : "__builtin_convertvector");
    const char *inner = open_conversion(p, from, step);
    return resize ? arena_printf(p->arena, "%s)", inner)
                  : arena_printf(p->arena, "%s, %s)", inner, print_type(p, to));
}

/* Prints a vector of bools, converted to lanes as wide as those of `data`. */
static void print_mask_for(Printer *p, const IrNode *mask, IrType data)
{
    IrType wanted = integers(element_bytes(stored_as(p, data)), data.lanes, true);
    const char *closing = open_conversion(p, stored_as(p, mask->type), wanted);
    print_expr(p, mask);
    print(p, "%s", closing);
}

/* ---- nodes ---- */

static void print_call(Printer *p, const char *function, const IrNode *e)
{
    print(p, "%s(", function);
    print_arguments(p, e, 0);
    print(p, ")");
}

static void print_access(Printer *p, const IrNode *e)
{
    int operands = e->op == IR_LOAD ? 1 : 2;
    IrType type = e->op == IR_LOAD ? e->type : ir_kid(e, 1)->type;
    if (type.scalar == IR_BOOL)
        print_refuse(p, e->place, "a vector of bools in memory", "use chars");
    bool is_masked = e->kids.count > operands;
    if (e->op == IR_STORE && e->streams && ir_size_bytes(type) == p->limits->vector_bytes) {
        print_call(p, helper(p, "stream", type, stream_text), e);
        return;
    }
    if (is_masked)
        print(p, "%s(",
              helper(p, ir_ops[e->op].name, type, e->op == IR_LOAD ? load_text : store_text));
    else
        print(p, "(*(%s *)(", print_type(p, type));
    print_expr(p, ir_kid(e, 0));
    if (!is_masked) print(p, "))");
    if (e->op == IR_STORE) {
        print(p, "%s", is_masked ? ", " : " = ");
        print_expr(p, ir_kid(e, 1));
    }
    if (!is_masked) return;
    print(p, ", ");
    print_mask_for(p, ir_kid(e, operands), type);
    print(p, ")");
}

/* If all of a vector's lanes come from one or two variables of its own type, prints it as a shuffle
 * and returns true. */
static bool print_shuffle(Printer *p, const IrNode *e)
{
    const IrNode *sources[2] = {0};
    Text picks = {.arena = p->arena};
    LIST_FOR (lane, e->kids) {
        const IrNode *source = (*lane)->op == IR_LANE ? ir_kid(*lane, 0) : NULL;
        if (!source || source->op != IR_VAR || !ir_same_type(source->type, e->type)) return false;
        int which = sources[0] && sources[0]->var != source->var;
        if (sources[which] && sources[which]->var != source->var) return false;
        sources[which] = source;
        text_printf(&picks, ", %d", which * e->type.lanes + (int)(*lane)->number);
    }
    if (!sources[0]) return false;
    print(p, "SHUFFLE(%s, %s, %s%s)",
          print_type(p, integers(element_bytes(stored_as(p, e->type)), e->type.lanes, true)),
          print_name(p, sources[0]->var), print_name(p, sources[sources[1] != NULL]->var),
          text_string(&picks));
    return true;
}

static void print_lanes(Printer *p, const IrNode *e)
{
    if (e->op == IR_VECTOR && print_shuffle(p, e)) return;
    const char *sign = e->type.scalar == IR_BOOL ? "-" : "";
    if (e->op == IR_SPLAT) {
        /* Subtracting zero keeps the sign of a zero, which adding it would not. */
        print(p, "%s(",
              helper(p, "splat", e->type, "static inline $V $F($S x) { return x - ($V){0}; }\n"));
    } else {
        print(p, "(%s){", print_type(p, e->type));
    }
    LIST_FOR (lane, e->kids) {
        print(p, "%s%s", lane == e->kids.at ? "" : ", ", sign);
        print_operand(p, *lane);
    }
    print(p, "%s", e->op == IR_SPLAT ? ")" : "}");
}

static void print_comparison(Printer *p, const IrNode *e, const char *operator)
{
    IrType compared = stored_as(p, ir_kid(e, 0)->type);
    IrType result = integers(element_bytes(compared), compared.lanes, true);
    const char *closing = open_conversion(p, result, stored_as(p, e->type));
    print(p, "(%s)(", print_type(p, result));
    print_operand(p, ir_kid(e, 0));
    print(p, " %s ", operator);
    if (e->kids.count == 2) print_operand(p, ir_kid(e, 1));
    print(p, "%s)%s", e->kids.count == 2 ? "" : "0", closing);
}

static void print_cast(Printer *p, const IrNode *e)
{
    IrType from = ir_kid(e, 0)->type;
    if (e->type.scalar == IR_BOOL) {
        print_comparison(p, e, "!=");
        return;
    }
    const char *closing = open_conversion(p, stored_as(p, from), e->type);
    print(p, "(%s", from.scalar == IR_BOOL ? "-" : "");
    print_operand(p, ir_kid(e, 0));
    print(p, ")%s", closing);
}

static void print_divisor(Printer *p, const IrNode *divisor, const char *fault)
{
    const char *any = helper(p, "any", divisor->type, any_text);
    const char *text = arena_printf(p->arena,
                                    "static inline $V $F($V v, const char *message)\n{\n"
                                    "    if (%s(($V)(v == 0))) TRAP(message);\n    return v;\n}\n",
                                    any);
    print(p, "%s(", helper(p, "nonzero", divisor->type, text));
    print_expr(p, divisor);
    print(p, ", %s)", fault);
}

/* Vector lanes are not promoted, so narrow ones wrap as the IR requires. But a compiler may assume
 * that signed lanes never overflow, and garbage in an inactive lane can. So signed arithmetic is
 * done unsigned. */
static void print_arithmetic(Printer *p, const IrNode *e)
{
    bool wraps = ir_is_signed(e->type) && (e->op <= IR_MUL || e->op == IR_SHL);
    const char *as =
        wraps ? print_type(p, integers(element_bytes(e->type), e->type.lanes, false)) : NULL;
    const char *fault = print_divisor_fault(p, e);
    if (as) print(p, "(%s)(", print_type(p, e->type));
    for (int i = 0; i < e->kids.count; i++) {
        if (i + 1 == e->kids.count) print(p, i ? " %s " : "%s", print_operator(e->op));
        if (as) print(p, "(%s)", as);
        if (i && fault)
            print_divisor(p, ir_kid(e, i), fault);
        else
            print_operand(p, ir_kid(e, i));
    }
    if (as) print(p, ")");
}

void print_gnu_vector(Printer *p, const IrNode *e)
{
    switch (e->op) {
    case IR_LOAD:
    case IR_STORE: print_access(p, e); break;
    case IR_SPLAT:
    case IR_VECTOR: print_lanes(p, e); break;
    case IR_CAST: print_cast(p, e); break;
    case IR_ANY: print_call(p, helper(p, "any", ir_kid(e, 0)->type, any_text), e); break;
    case IR_MATH: print_call(p, math_helper(p, e), e); break;
    case IR_MIN:
    case IR_MAX: print_call(p, min_max_helper(p, e->op, e->type), e); break;
    case IR_BITCAST:
        print_call(p,
                   arena_printf(p->arena, "BITCAST(%s, %s, ", print_type(p, e->type),
                                print_type(p, ir_kid(e, 0)->type)),
                   e);
        print(p, ")");
        break;
    case IR_LANE:
        print(p, "(%s)(", print_type(p, e->type));
        print_expr(p, ir_kid(e, 0));
        print(p, ")[%d]", (int)e->number);
        break;
    case IR_SELECT:
        print(p, "%s(", helper(p, "blend", e->type, blend_text));
        print_mask_for(p, ir_kid(e, 0), e->type);
        print(p, ", ");
        print_arguments(p, e, 1);
        print(p, ")");
        break;
    default:
        if (ir_is_comparison(e->op))
            print_comparison(p, e, print_operator(e->op));
        else
            print_arithmetic(p, e);
    }
}
