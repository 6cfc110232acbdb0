/* Plain C for the SSE and SSE2 intrinsics that compilers' headers define by a builtin.
 *
 * Every x86-64 compiler enables these, so numerical libraries use them unasked, also in code that a
 * device runs. Each becomes one expression for each lane. */
#include "front/llvm/mend.h"

#include "base/text.h"

#include <string.h>

typedef struct Suffix {
    const char *name, *type, *integer;
    int lane_count;
    bool is_scalar; /* only lane 0 is computed; the others are the first operand's */
} Suffix;

static const Suffix suffixes[] = {
    {"ps", "float", "int", 4},
    {"ss", "float", "int", 4, true},
    {"pd", "double", "long long", 2},
    {"sd", "double", "long long", 2, true},
    {"pi", "float", "int", 4},
    {"epi8", "signed char", "char", 16},
    {"epu8", "unsigned char", "char", 16},
    {"epi16", "short", "short", 8},
    {"epi32", "int", "int", 4},
    {"epi64", "long long", "long long", 2},
    {"epu32", "long long", "long long", 2},
    {"si128", "unsigned char", "char", 16},
    {"si32", "int", "int", 4},
};

typedef enum Result {
    LANES,
    MASKS, /* the lanes are integers of the same width */
    UNION  /* one int, with the bits of all lanes */
} Result;

/* In `lane`, A and B are the first two operands and Z the last, as vectors of the suffix's type, or
 * of `operands` if that is given; there, I is the suffix's integer. N is the last operand as it is.
 * The lane is i, of L, and has W bits. */
typedef struct Intrinsic {
    const char *stem, *suffixes, *lane;
    Result result;
    const char *operands;
} Intrinsic;

#define FLOATS "ps ss pd sd"
#define PACKED "ps pd epi8 epi16 epi32 epi64"
#define SHIFTED "epi16 epi32 epi64"
#define TO_INT(x) "i>=16/sizeof A[0]?0:" x ">=-0x1p31&&" x "<0x1p31?(int)" x ":-0x7fffffff-1"

// clang-format off
static const Intrinsic intrinsics[] = {
    {"add", FLOATS, "A[i]+B[i]"},
    {"sub", FLOATS, "A[i]-B[i]"},
    {"mul", FLOATS, "A[i]*B[i]"},
    {"div", FLOATS, "A[i]/B[i]"},
    {"sqrt", "ps ss", "__builtin_sqrtf(A[i])"},
    {"sqrt", "pd sd", "__builtin_sqrt(Z[i])"},
    /* The processor only approximates these two, and each model does so in its own way. */
    {"rcp", "ps ss", "1/A[i]"},
    {"rsqrt", "ps ss", "1/__builtin_sqrtf(A[i])"},
    {"min", FLOATS " epi16 epu8", "A[i]<B[i]?A[i]:B[i]"},
    {"max", FLOATS " epi16 epu8", "A[i]>B[i]?A[i]:B[i]"},
    {"mul", "epu32", "(unsigned long long)A[2*i]*B[2*i]", LANES, "unsigned"},
    {"and", "ps pd", "A[i]&B[i]", MASKS, "I"},
    {"or", "ps pd", "A[i]|B[i]", MASKS, "I"},
    {"xor", "ps pd", "A[i]^B[i]", MASKS, "I"},
    {"andnot", "ps pd si128", "~A[i]&B[i]", MASKS, "I"},
    {"cmpeq", FLOATS, "-(A[i]==B[i])", MASKS},
    {"cmplt", FLOATS, "-(A[i]<B[i])", MASKS},
    {"cmple", FLOATS, "-(A[i]<=B[i])", MASKS},
    {"cmpgt", FLOATS, "-(A[i]>B[i])", MASKS},
    {"cmpge", FLOATS, "-(A[i]>=B[i])", MASKS},
    {"cmpneq", FLOATS, "-(A[i]!=B[i])", MASKS},
    {"cmpnlt", FLOATS, "-!(A[i]<B[i])", MASKS},
    {"cmpnle", FLOATS, "-!(A[i]<=B[i])", MASKS},
    {"cmpngt", FLOATS, "-!(A[i]>B[i])", MASKS},
    {"cmpnge", FLOATS, "-!(A[i]>=B[i])", MASKS},
    {"cmpord", FLOATS, "-(A[i]==A[i]&B[i]==B[i])", MASKS},
    {"cmpunord", FLOATS, "-(A[i]!=A[i]|B[i]!=B[i])", MASKS},
    {"slli", SHIFTED, "(unsigned)N<W?A[i]<<N:0", LANES, "unsigned I"},
    {"srli", SHIFTED, "(unsigned)N<W?A[i]>>N:0", LANES, "unsigned I"},
    {"srai", "epi16 epi32", "A[i]>>((unsigned)N<W?N:W-1)"},
    {"slli", "si128", "i>=N?A[i-N]:0"},
    {"srli", "si128", "i+N<L?A[i+N]:0"},
    {"move", "ss sd", "B[i]"},
    {"movehl", "ps", "(i<2?B:A)[i%2+2]"},
    {"movelh", "ps", "(i<2?A:B)[i%2]"},
    {"unpacklo", PACKED, "(i%2?B:A)[i/2]"},
    {"unpackhi", PACKED, "(i%2?B:A)[L/2+i/2]"},
    {"shuffle", "ps pd", "(i<L/2?A:B)[N>>L/2*i&L-1]"},
    {"shuffle", "epi32", "A[N>>2*i&3]"},
    {"loadl", "pi", "i<2?((const float*)N)[i]:A[i]"},
    {"loadh", "pi", "i<2?A[i]:((const float*)N)[i%2]"},
    {"loadl", "pd", "i?A[i]:*N"},
    {"loadh", "pd", "i?*N:A[i]"},
    {"movemask", "ps pd", "(A[i]<0)<<i", UNION, "I"},
    {"movemask", "epi8", "(A[i]<0)<<i", UNION},
    {"cvtsi128", "si32", "A[0]", UNION},
    {"cvtepi32", "ps pd", "A[i]", LANES, "int"},
    {"cvtps", "pd", "A[i]", LANES, "float"},
    {"cvtpd", "ps", "i<2?A[i%2]:0", LANES, "double"},
    {"cvttps", "epi32", TO_INT("A[i]"), LANES, "float"},
    {"cvtps", "epi32", TO_INT("__builtin_rintf(A[i])"), LANES, "float"},
    {"cvttpd", "epi32", TO_INT("__builtin_trunc(A[i%2])"), LANES, "double"},
    {"cvtpd", "epi32", TO_INT("__builtin_rint(A[i%2])"), LANES, "double"},
};
// clang-format on

const char sse_macros[] =
    "#define __builtin_ia32_unpcklps _mm_unpacklo_ps\n"
    "#define __builtin_ia32_unpckhps _mm_unpackhi_ps\n"
    "#define __builtin_ia32_movlhps _mm_movelh_ps\n"
    "#define __builtin_ia32_movhlps _mm_movehl_ps\n"
    "#define __builtin_ia32_pslldqi128(x,n) ((n)<128?(unsigned __int128)(x)<<(n)%128:0)\n"
    "#define __builtin_ia32_psrldqi128(x,n) ((n)<128?(unsigned __int128)(x)>>(n)%128:0)\n";

static bool is_listed(const char *list, const char *word)
{
    for (Span t = token_next(list); *t.begin; t = token_next(t.end))
        if (span_is(t, word)) return true;
    return false;
}

static const char *parameter_name(Arena *arena, Span declaration)
{
    Span name = {0};
    for (Span t = token_next(declaration.begin); t.begin < declaration.end; t = token_next(t.end))
        name = t;
    return span_string(arena, name);
}

static const char *lanes_of(Arena *arena, const Intrinsic *row, const Suffix *suffix)
{
    Text lanes = {.arena = arena};
    for (int i = 0; i < suffix->lane_count; i++) {
        const char *lane = i && suffix->is_scalar ? "((__Out)A)[i]" : row->lane;
        text_printf(&lanes, "%s(%s)(%s)",
                    !i                     ? ""
                    : row->result == UNION ? "|"
                                           : ",",
                    row->result == UNION   ? "int"
                    : row->result == MASKS ? suffix->integer
                                           : suffix->type,
                    token_replace_name(arena, lane, "i", arena_printf(arena, "%d", i)));
    }
    return text_string(&lanes);
}

static const char *body_of(Arena *arena, Span name, const Intrinsic *row, const Suffix *suffix)
{
    Spans parameters =
        token_split(arena, span_inside(token_group(token_next(name.end).begin)), ',');
    Text arguments = {.arena = arena};
    LIST_FOR (each, parameters)
        text_printf(&arguments, "%s%s", arguments.length ? "," : "", parameter_name(arena, *each));
    const char *last = parameter_name(arena, parameters.at[parameters.count - 1]);
    const char *words[][2] = {
        {"A", arena_printf(arena, "((__In)%s)", parameter_name(arena, parameters.at[0]))},
        {"B", arena_printf(arena, "((__In)%s)",
                           parameter_name(arena, parameters.at[parameters.count > 1]))},
        {"Z", arena_printf(arena, "((__In)%s)", last)},
        {"N", last},
        {"I", suffix->integer},
        {"L", arena_printf(arena, "%d", suffix->lane_count)},
        {"W", arena_printf(arena, "%d", 128 / suffix->lane_count)},
    };
    const char *lanes = lanes_of(arena, row, suffix);
    const char *body =
        arena_printf(arena,
                     "{typedef %s __In __attribute__((vector_size(16)));"
                     "typedef %s __Out __attribute__((vector_size(16)));return %s;}",
                     row->operands ? row->operands : suffix->type,
                     row->result == MASKS ? suffix->integer : suffix->type,
                     row->result == UNION
                         ? lanes
                         : arena_printf(arena, "(__typeof__(%s(%s)))(__Out){%s}",
                                        span_string(arena, name), text_string(&arguments), lanes));
    for (int i = 0; i < COUNT_OF(words); i++)
        body = token_replace_name(arena, body, words[i][0], words[i][1]);
    return body;
}

const char *sse_body(Arena *arena, Span name)
{
    static const char prefix[] = "_mm_";
    if (!starts_with(name.begin, prefix)) return NULL;
    const char *stem = name.begin + strlen(prefix);
    const char *separator = memchr(stem, '_', (size_t)(name.end - stem));
    const Suffix *suffix = suffixes;
    while (separator && suffix < suffixes + COUNT_OF(suffixes) &&
           !span_is((Span){separator + 1, name.end}, suffix->name))
        suffix++;
    if (!separator || suffix == suffixes + COUNT_OF(suffixes)) return NULL;
    for (const Intrinsic *row = intrinsics; row < intrinsics + COUNT_OF(intrinsics); row++)
        if (span_is((Span){stem, separator}, row->stem) && is_listed(row->suffixes, suffix->name))
            return body_of(arena, name, row, suffix);
    return NULL;
}
