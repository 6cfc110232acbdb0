/* The parts of the C library that are ordinary code, in C that is also C++.
 *
 * The text is parsed after the user's and lowered like it, so a call to strlen from device code
 * becomes one to __troika_strlen. The host compiler never sees it. */
#include "front/lower/library.h"

#include "base/text.h"
#include "front/lower/lower.h"

#include <float.h>
#include <string.h>

#define SPELLED(macro) SOURCE(macro)

static const char prefix[] = "__troika_";

// clang-format off
static const char *const plain_functions[] = {
    SOURCE(typedef unsigned long __troika_size; typedef unsigned char __troika_byte;),
    SOURCE(static void *__troika_memcpy(void *to, const void *from, __troika_size n) {
        for (long i = 0; i < (long)n; i++) ((__troika_byte *)to)[i] = ((const __troika_byte *)from)[i];
        return to;
    }),
    SOURCE(static void *__troika_memmove(void *to, const void *from, __troika_size n) {
        if ((__troika_size)to <= (__troika_size)from) return __troika_memcpy(to, from, n);
        while (n--) ((__troika_byte *)to)[n] = ((const __troika_byte *)from)[n];
        return to;
    }),
    SOURCE(static void *__troika_memset(void *to, int byte, __troika_size n) {
        for (long i = 0; i < (long)n; i++) ((__troika_byte *)to)[i] = (__troika_byte)byte;
        return to;
    }),
    SOURCE(static int __troika_memcmp(const void *a, const void *b, __troika_size n) {
        for (long i = 0; i < (long)n; i++) {
            int difference = ((const __troika_byte *)a)[i] - ((const __troika_byte *)b)[i];
            if (difference) return difference;
        }
        return 0;
    }),
    SOURCE(static void *__troika_memchr(const void *s, int byte, __troika_size n) {
        for (long i = 0; i < (long)n; i++)
            if (((const __troika_byte *)s)[i] == (__troika_byte)byte) return (__troika_byte *)s + i;
        return 0;
    }),
    SOURCE(static __troika_size __troika_strnlen(const char *s, __troika_size most) {
        __troika_size n = 0;
        while (n < most && s[n]) n++;
        return n;
    }),
    SOURCE(static __troika_size __troika_strlen(const char *s) { return __troika_strnlen(s, ~0UL); }),
    SOURCE(static int __troika_strncmp(const char *a, const char *b, __troika_size n) {
        for (__troika_size i = 0; i < n; i++)
            if (a[i] != b[i] || !a[i]) return (__troika_byte)a[i] - (__troika_byte)b[i];
        return 0;
    }),
    SOURCE(static int __troika_strcmp(const char *a, const char *b) { return __troika_strncmp(a, b, ~0UL); }),
    SOURCE(static char *__troika_strcpy(char *to, const char *from) {
        return (char *)__troika_memcpy(to, from, __troika_strlen(from) + 1);
    }),
    SOURCE(static char *__troika_strncpy(char *to, const char *from, __troika_size n) {
        __troika_size length = __troika_strnlen(from, n);
        __troika_memset(to + length, 0, n - length);
        return (char *)__troika_memcpy(to, from, length);
    }),
    SOURCE(static char *__troika_strncat(char *to, const char *from, __troika_size n) {
        char *end = to + __troika_strlen(to);
        n = __troika_strnlen(from, n);
        __troika_memcpy(end, from, n);
        end[n] = 0;
        return to;
    }),
    SOURCE(static char *__troika_strcat(char *to, const char *from) { return __troika_strncat(to, from, ~0UL); }),
    SOURCE(static char *__troika_strchr(const char *s, int c) {
        return (char *)__troika_memchr(s, c, __troika_strlen(s) + 1);
    }),
    SOURCE(static char *__troika_strrchr(const char *s, int c) {
        for (long i = (long)__troika_strlen(s); i >= 0; i--)
            if (s[i] == (char)c) return (char *)s + i;
        return 0;
    }),
    SOURCE(static char *__troika_strstr(const char *s, const char *part) {
        for (__troika_size n = __troika_strlen(part); __troika_strncmp(s, part, n); s++)
            if (!*s) return 0;
        return (char *)s;
    }),
    SOURCE(static int __troika_ffsll(long long x) { return x ? __builtin_ctzll(x) + 1 : 0; }),
    SOURCE(static int __troika_ffsl(long x) { return __troika_ffsll(x); }),
    SOURCE(static int __troika_ffs(int x) { return x ? __builtin_ctz(x) + 1 : 0; }),
    SOURCE(static int __troika_parity(unsigned x) { return __builtin_popcount(x) & 1; }),
    SOURCE(static int __troika_parityll(unsigned long long x) { return __builtin_popcountll(x) & 1; }),
    SOURCE(static unsigned short __troika_bswap16(unsigned short x) { return x << 8 | x >> 8; }),
    SOURCE(static unsigned __troika_bswap32(unsigned x) {
        return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
    }),
    SOURCE(static unsigned long __troika_bswap64(unsigned long x) {
        return (unsigned long)__troika_bswap32(x) << 32 | __troika_bswap32(x >> 32);
    }),
    SOURCE(static int __troika_isunordered(double a, double b) { return a != a || b != b; }),
    SOURCE(static int __troika_islessgreater(double a, double b) { return a < b || a > b; }),
};

/* The first rows declare operations of the IR that libm has no name for. */
static const char *const floating_functions[] = {
    SOURCE(REAL frexp_fraction$(REAL); int frexp_exponent$(REAL); REAL modf_fraction$(REAL);),
    SOURCE(int remquo_quotient$(REAL, REAL); int lgamma_sign$(REAL);),
    SOURCE(REAL bessel_j$(REAL, int); REAL bessel_y$(REAL, int);),
    SOURCE(static REAL __troika_frexp$(REAL x, int *exponent) {
        *exponent = frexp_exponent$(x);
        return frexp_fraction$(x);
    }),
    SOURCE(static REAL __troika_modf$(REAL x, REAL *whole) {
        *whole = @trunc(x);
        return modf_fraction$(x);
    }),
    SOURCE(static REAL __troika_remquo$(REAL x, REAL y, int *quotient) {
        *quotient = remquo_quotient$(x, y);
        return @remainder(x, y);
    }),
    SOURCE(static REAL __troika_lgamma$_r(REAL x, int *sign) {
        *sign = lgamma_sign$(x);
        return @lgamma(x);
    }),
    SOURCE(static REAL __troika_jn$(int n, REAL x) { return bessel_j$(x, n); }),
    SOURCE(static REAL __troika_yn$(int n, REAL x) { return bessel_y$(x, n); }),
    SOURCE(static REAL __troika_scalbln$(REAL x, long n) {
        return @ldexp(x, n > 99999 ? 99999 : n < -99999 ? -99999 : (int)n);
    }),
    SOURCE(static REAL __troika_powi$(REAL x, int n) { return @pow(x, n); }),
    SOURCE(static void __troika_sincos$(REAL x, REAL *sine, REAL *cosine) {
        *sine = @sin(x);
        *cosine = @cos(x);
    }),
};
// clang-format on

typedef struct Real {
    const char *type, *suffix, *most, *least;
} Real;

/* The length of `word` if `source` starts with it, in which case `value` has been written. */
static size_t expand(Text *text, const char *source, const char *word, const char *value)
{
    if (!starts_with(source, word)) return 0;
    text_printf(text, "%s", value);
    return strlen(word);
}

static void instantiate(Text *text, const char *source, const Real *real)
{
    for (size_t length; *source; source += length) {
        length =
            expand(text, source, "REAL", real->type) + expand(text, source, "$", real->suffix) +
            expand(text, source, "MOST", real->most) + expand(text, source, "LEAST", real->least);
        if (*source == '@') {
            length = strcspn(source, "(");
            text_printf(text, "__builtin_%.*s%s", (int)length - 1, source + 1, real->suffix);
        }
        if (!length) text_append(text, source, length = 1);
    }
}

const char *library_source(Arena *arena, bool is_cxx)
{
    static const Real reals[] = {{"float", "f", SPELLED(FLT_MAX), SPELLED(FLT_MIN)},
                                 {"double", "", SPELLED(DBL_MAX), SPELLED(DBL_MIN)},
                                 {"long double", "l", SPELLED(LDBL_MAX), SPELLED(LDBL_MIN)}};
    Text text = {.arena = arena};
    text_printf(&text, "\n# 1 \"<C library>\" 3\n");
    if (is_cxx) text_printf(&text, "extern \"C\" {\n");
    for (int i = 0; i < COUNT_OF(plain_functions); i++)
        text_printf(&text, "%s", plain_functions[i]);
    for (const Real *real = reals; real < reals + COUNT_OF(reals); real++) {
        for (int i = 0; i < COUNT_OF(floating_functions); i++)
            instantiate(&text, floating_functions[i], real);
        for (const char *const *row = library_complex_functions; *row; row++)
            instantiate(&text, *row, real);
    }
    if (is_cxx) text_printf(&text, "}\n");
    return text_string(&text);
}

void library_add(Lower *l, CXCursor top_level)
{
    if (top_level.kind != CXCursor_FunctionDecl) return;
    Decl *function = ast_decl(l->unit, top_level);
    if (starts_with(function->name, prefix)) LIST_PUSH(l->arena, l->library, function);
}

static bool takes(const Decl *function, const Value *args, int count)
{
    for (int i = 0; i < count && function->params.count == count; i++)
        if (function->params.at[i]->type != args[i].type) return false;
    return function->params.count == count;
}

Decl *library_overload(Lower *l, const char *name, const Value *args, int count)
{
    LIST_FOR (function, l->library)
        if (!strcmp((*function)->name + strlen(prefix), name) && takes(*function, args, count))
            return *function;
    return NULL;
}

Decl *library_function(Lower *l, const char *name)
{
    LIST_FOR (function, l->library)
        if (!strcmp((*function)->name + strlen(prefix), name)) return *function;
    return NULL;
}
