/* The part of the translation that works on tokens alone, and so applies inside macro definitions
 * too. */
#include "translate/translation.h"

#include <ctype.h>
#include <string.h>

/* OpenCL has these under their C names, overloaded for float and double. */
static const char math[] =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp exp2 "
    "exp10 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma log log2 log10 "
    "log1p logb modf nextafter pow remainder remquo rint round rsqrt sin sinh sinpi sqrt tan tanh "
    "tgamma trunc isnan isinf isfinite isnormal signbit";

static const char lane_types[] = "char uchar short ushort int uint long ulong float double";

/* A variable with one of these names is renamed. */
static const char keywords[] =
    "kernel global local constant generic read_only write_only read_write pipe half quad "
    "restrict uniform complex imaginary barrier vec_step image1d_t image2d_t image3d_t sampler_t "
    "event_t";

/* A function or a type with one of these names is renamed too. */
static const char builtins[] =
    "abs abs_diff add_sat all any bitselect clamp clz cross degrees distance dot fast_length "
    "fast_normalize fract hadd length mad mad24 mad_hi max maxmag mem_fence min minmag mix mul24 "
    "mul_hi nan normalize popcount pown powr prefetch printf radians rhadd rootn rotate select "
    "shuffle shuffle2 sign sincos smoothstep step sub_sat tanpi upsample isequal isless isgreater "
    "uchar ushort uint ulong size_t ptrdiff_t intptr_t uintptr_t main self made";

static const char *const renamed[][2] = {
    {"__shared__", "__local"},
    {"__restrict__", "restrict"},
    {"__restrict", "restrict"},
    {"__device__", ""},
    {"__host__", ""},
    {"__constant__", ""},
    {"__grid_constant__", ""},
    {"__forceinline__", ""},
    {"register", ""},
    {"mutable", ""},
    {"typename", ""},
    {"constexpr", "const"},
    {"class", "struct"},
    {"nullptr", "0"},
    {"alignof", "__alignof__"},
    {"and", "&&"},
    {"or", "||"},
    {"not", "!"},
    {"xor", "^"},
    {"int8_t", "char"},
    {"int16_t", "short"},
    {"int32_t", "int"},
    {"int64_t", "long"},
    {"uint8_t", "uchar"},
    {"uint16_t", "ushort"},
    {"uint32_t", "uint"},
    {"uint64_t", "ulong"},
    {"dim3", "uint3_t"},
    {"warpSize", "32"},
    {"threadIdx", "local_ids()"},
    {"blockIdx", "group_ids()"},
    {"blockDim", "local_sizes()"},
    {"gridDim", "group_counts()"},
    {"__popc", "count_ones32"},
    {"__popcll", "count_ones"},
    {"__clzll", "leading_zeros64"},
    {"__ffs", "first_one"},
    {"__ffsll", "first_one"},
    {"__brev", "reverse_bits"},
    {"__brevll", "reverse_bits64"},
    {"__byte_perm", "pick_bytes"},
    {"__funnelshift_l", "funnel_left"},
    {"__funnelshift_r", "funnel_right"},
    {"__saturatef", "saturate_float"},
    {"__fadd_rn", "add_float_alone"},
    {"__fsub_rn", "sub_float_alone"},
    {"__fmul_rn", "mul_float_alone"},
    {"__fdiv_rn", "div_float_alone"},
    {"__frcp_rn", "rcp_float_alone"},
    {"fdividef", "div_float_alone"},
    {"__dadd_rn", "add_double_alone"},
    {"__dsub_rn", "sub_double_alone"},
    {"__dmul_rn", "mul_double_alone"},
    {"__ddiv_rn", "div_double_alone"},
    {"__drcp_rn", "rcp_double_alone"},
    {"__expf", "native_exp"},
    {"__exp10f", "native_exp10"},
    {"__logf", "native_log"},
    {"__log2f", "native_log2"},
    {"__log10f", "native_log10"},
    {"__sinf", "native_sin"},
    {"__cosf", "native_cos"},
    {"__tanf", "native_tan"},
    {"__powf", "native_powr"},
    {"__fdividef", "native_divide"},
    {"__frsqrt_rn", "rsqrt_rounded"},
    {"__fsqrt_rn", "sqrt"},
    {"__dsqrt_rn", "sqrt"},
    {"__fmaf_rn", "fma"},
    {"__fma_rn", "fma"},
    {"nearbyint", "rint"},
    {"nearbyintf", "rint"},
    {"scalbn", "ldexp"},
    {"scalbnf", "ldexp"},
    {"umin", "min"},
    {"llmin", "min"},
    {"ullmin", "min"},
    {"umax", "max"},
    {"llmax", "max"},
    {"ullmax", "max"},
    {"__mul24", "multiply_int24"},
    {"__umul24", "multiply_uint24"},
    {"__mulhi", "mul_hi"},
    {"__umulhi", "mul_hi"},
    {"__mul64hi", "mul_hi"},
    {"__umul64hi", "mul_hi"},
    {"__clz", "clz"},
    {"__hadd", "hadd"},
    {"__uhadd", "hadd"},
    {"__rhadd", "rhadd"},
    {"__urhadd", "rhadd"},
    {"__float_as_int", "as_int"},
    {"__float_as_uint", "as_uint"},
    {"__int_as_float", "as_float"},
    {"__uint_as_float", "as_float"},
    {"__double_as_longlong", "as_long"},
    {"__longlong_as_double", "as_double"},
};

/* Calls without arguments. */
static const char *const statements[][2] = {
    {"__syncthreads", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
    {"__threadfence", "fence_for_all_groups()"},
    {"__threadfence_block", "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
};

/* Sequences of tokens, in which @ is the same one of x, y and z throughout. */
static const struct {
    const char *tokens, *function;
} indices[] = {
    {"blockIdx.@ * blockDim.@ + threadIdx.@", "get_global_id"},
    {"blockDim.@ * blockIdx.@ + threadIdx.@", "get_global_id"},
    {"threadIdx.@ + blockIdx.@ * blockDim.@", "get_global_id"},
    {"threadIdx.@ + blockDim.@ * blockIdx.@", "get_global_id"},
    {"gridDim.@ * blockDim.@", "get_global_size"},
    {"blockDim.@ * gridDim.@", "get_global_size"},
    {"threadIdx.@", "get_local_id"},
    {"blockIdx.@", "get_group_id"},
    {"blockDim.@", "get_local_size"},
    {"gridDim.@", "get_num_groups"},
};

bool word_is_math(const char *word)
{
    return word_is_among(word, math);
}

bool word_is_reserved(const char *word)
{
    static const char *const families[] = {
        "get_local_", "get_global_", "get_group_", "get_num_groups", "atomic_", "atom_",
        "native_",    "convert_",    "as_",        "vload",          "vstore"};
    for (int i = 0; i < COUNT_OF(families); i++)
        if (starts_with(word, families[i])) return true;
    size_t stem = strcspn(word, "0123456789");
    char lane[sizeof "ushort"] = "";
    if (stem < sizeof lane && word_is_among(word + stem, "2 3 4 8 16")) memcpy(lane, word, stem);
    return word_is_among(lane, lane_types) || word_is_math(word) || word_is_among(word, builtins) ||
           word_is_among(word, keywords);
}

/* Translates the name of a vector type or its make_ function; or returns NULL. OpenCL's vectors of
 * three take the room of four, and its widest are aligned more strictly than CUDA's, so those
 * become structs of helpers.cl. */
static const char *vector_word(Arena *arena, const char *word)
{
    bool makes = starts_with(word, "make_");
    const char *type = word + (makes ? strlen("make_") : 0);
    size_t length = strlen(type);
    if (!length || !strchr("1234", type[length - 1])) return NULL;
    char lanes = type[length - 1];
    const char *lane = arena_strndup(arena, type, length - 1);
    if (word_is_among(lane, "longlong ulonglong")) lane = *lane == 'u' ? "ulong" : "long";
    if (!word_is_among(lane, lane_types)) return NULL;
    if (lanes == '2' || (lanes == '4' && !word_is_among(lane, "long ulong double")))
        return arena_printf(arena, makes ? "(%s%c)" : "%s%c", lane, lanes);
    return arena_printf(arena, makes ? "make_%s%c" : "%s%c_t", lane, lanes);
}

/* Translates the name of a conversion, as __float2int_rz to int_of_float_rtz; or returns NULL. */
static const char *conversion_word(Arena *arena, const char *word)
{
    const char *to = strchr(word, '2'), *rounding = to ? strstr(to, "_r") : NULL;
    if (!starts_with(word, "__") || !rounding || strlen(rounding) != 3) return NULL;
    const char *type = arena_strndup(arena, to + 1, (size_t)(rounding - to - 1));
    if (word_is_among(type, "ll ull")) type = *type == 'u' ? "ulong" : "long";
    const char *mode = strchr("nezzupdn", rounding[2]);
    if (mode && word_is_among(type, "float double"))
        return arena_printf(arena, "convert_%s_rt%c", type, mode[1]);
    if (!mode || !word_is_among(type, "int uint long ulong")) return NULL;
    const char *from =
        arena_strndup(arena, word + strlen("__"), (size_t)(to - word) - strlen("__"));
    return arena_printf(arena, "%s_of_%s_rt%c", type, from, mode[1]);
}

const char *word_translate(Arena *arena, const char *word)
{
    for (int i = 0; i < COUNT_OF(renamed); i++)
        if (!strcmp(word, renamed[i][0])) return renamed[i][1];
    if (word_is_among(word, keywords)) return arena_printf(arena, "%s_", word);
    size_t length = strlen(word);
    const char *stem =
        length && word[length - 1] == 'f' ? arena_strndup(arena, word, length - 1) : "";
    if (word_is_math(stem)) return stem;
    const char *vector = vector_word(arena, word), *conversion = conversion_word(arena, word);
    return vector ? vector : conversion ? conversion : word;
}

const char *name_claim(Translation *t, const char *wanted)
{
    bool is_free = !word_is_reserved(wanted) && !helper_exists(t->project, wanted) &&
                   !strcmp(word_translate(t->arena, wanted), wanted);
    const char *name = is_free ? wanted : arena_printf(t->arena, "%s_", wanted);
    for (int n = 2; strings_have(t->taken, name); n++)
        name = arena_printf(t->arena, "%s_%d", wanted, n);
    LIST_PUSH(t->arena, t->taken, name);
    return name;
}

/* ---- Sequences of tokens. These functions extend `token` over all that they replace. ---- */

/* If the tokens occur at `at`, returns where they end; otherwise NULL. */
static const char *match(const char *at, const char *tokens, char axis)
{
    for (Span wanted = token_next(tokens); *wanted.begin; wanted = token_next(wanted.end)) {
        Span token = token_next(at);
        size_t length = (size_t)(wanted.end - wanted.begin);
        if ((size_t)(token.end - token.begin) != length ||
            strncmp(token.begin, *wanted.begin == '@' ? &axis : wanted.begin, length) != 0)
            return NULL;
        at = token.end;
    }
    return at;
}

/* Translates an expression of the table `indices`. OpenCL's functions return size_t, so a cast
 * keeps CUDA's 32-bit arithmetic. A value that is only stored, or is a whole subscript, needs no
 * cast. */
static const char *index_call(Translation *t, Span before, Span *token, const char *end)
{
    bool is_assigned = span_is(before, "=") && !strchr("=!<>+-*/%&|^", before.begin[-1]);
    bool starts_sum = strchr("=([,", *before.begin) || span_is(before, "return");
    for (int i = 0; i < COUNT_OF(indices); i++) {
        for (int d = 0; d < 3; d++) {
            const char *after = match(token->begin, indices[i].tokens, "xyz"[d]);
            if (!after || after > end) continue;
            char next = *token_next(after).begin;
            if (strchr(indices[i].tokens, '*') && !(starts_sum && strchr(";,)]+-", next))) continue;
            token->end = after;
            bool is_alone =
                is_assigned ? next == ';' || next == ',' : *before.begin == '[' && next == ']';
            return arena_printf(t->arena, "%s%s(%d)", is_alone ? "" : "(uint)", indices[i].function,
                                d);
        }
    }
    return NULL;
}

static const char *sequence(Translation *t, Span *token, const char *word)
{
    Span next = token_next(token->end);
    const char *after = match(token->end, "()", 0);
    for (int i = 0; after && i < COUNT_OF(statements); i++) {
        if (strcmp(word, statements[i][0]) != 0) continue;
        token->end = after;
        return statements[i][1];
    }
    if (!strcmp(word, "std") && span_is(next, "::")) {
        token->end = next.end;
        return "";
    }
    if (!word_is_among(word, "__align__ alignas") || *next.begin != '(') return NULL;
    Span bytes = token_group(next.begin);
    token->end = bytes.end;
    return arena_printf(t->arena, "__attribute__((aligned%s))", words_translate(t, bytes));
}

/* OpenCL's long has 64 bits, so LL in a literal and ll or z in a printf format become a single l or
 * L. */
static const char *literal(Arena *arena, const char *word)
{
    Text text = {.arena = arena};
    bool is_string = *word == '"', is_in_format = false;
    for (const char *c = word; *c; c++) {
        bool is_doubled = tolower((unsigned char)c[0]) == 'l' && c[1] == c[0];
        if ((is_doubled && (is_in_format || !is_string)) || (*c == '\'' && !is_string)) continue;
        text_append(&text, is_in_format && *c == 'z' ? "l" : c, 1);
        is_in_format = is_in_format ? strchr("0123456789.-+ #", *c) != NULL : *c == '%';
    }
    return text_string(&text);
}

static const char *replacement_for(Translation *t, Span before, Span *token, const char *end)
{
    const char *word = source_text(t->project, *token);
    if (*word == '"' || isdigit((unsigned char)*word)) return literal(t->arena, word);
    if (!span_is_identifier(*token)) return word;
    aliasing_expose(t, *token, end);
    const char *text = index_call(t, before, token, end);
    if (!text) text = aliasing_type_word(t, token, end);
    if (!text) text = sequence(t, token, word);
    return text ? text : word_translate(t->arena, word);
}

const char *words_translate(Translation *t, Span span)
{
    if (!span.begin) return "";
    Text text = {.arena = t->arena};
    const char *done = span.begin;
    Span before = span_of("?");
    for (Span token = token_next(done); token.begin < span.end; token = token_next(token.end)) {
        text_printf(&text, "%s", source_text(t->project, (Span){done, token.begin}));
        if (token.end > span.end) token.end = span.end;
        const char *replacement = replacement_for(t, before, &token, span.end);
        text_printf(&text, "%s", replacement);
        done = token.end + (*replacement ? 0 : strspn(token.end, " \t"));
        before = token;
    }
    text_printf(&text, "%s", source_text(t->project, (Span){done, span.end}));
    return text_string(&text);
}
