/* Reads and writes the part of the Itanium C++ ABI's mangling that built-in functions use. */
#include "front/opencl/overloads.h"

#include "base/text.h"
#include "front/syntax/token.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct Reader {
    Arena *arena;
    const char *at;
    LIST(OverloadParam) seen; /* the types that S_, S0_ and so on stand for */
} Reader;

static bool accept(Reader *r, const char *text)
{
    if (!starts_with(r->at, text)) return false;
    r->at += strlen(text);
    return true;
}

static int read_number(Reader *r, int base)
{
    char *end;
    long number = strtol(r->at, &end, base);
    r->at = end;
    return (int)number;
}

/* Skips a length and that many letters, and returns where the letters begin, or NULL. */
static const char *skip_name(Reader *r)
{
    int length = read_number(r, 10);
    if (length < 1 || strnlen(r->at, (size_t)length) < (size_t)length) return NULL;
    r->at += length;
    return r->at - length;
}

static bool read_substitution(Reader *r, OverloadParam *param)
{
    int index = *r->at == '_' ? 0 : 1 + read_number(r, 36);
    if (!accept(r, "_") || index < 0 || index >= r->seen.count) return false;
    *param = r->seen.at[index];
    return true;
}

static bool read_type(Reader *r, OverloadParam *param)
{
    const char *begin = r->at;
    if (accept(r, "S")) return read_substitution(r, param);
    if (accept(r, "P")) {
        /* The private space is not written, but it still makes another type of the pointee. */
        bool is_private = !strchr("UVK", *r->at);
        if (!read_type(r, param) || param->is_pointer) return false;
        if (is_private) LIST_PUSH(r->arena, r->seen, *param);
        param->is_pointer = true;
    } else if (accept(r, "U7_Atomic")) {
        if (!read_type(r, param)) return false;
    } else if (starts_with(r->at, "U3AS") || *r->at == 'V' || *r->at == 'K') {
        Space space =
            accept(r, "U3AS") && isdigit(*r->at) ? (Space)(*r->at++ - '0') : SPACE_PRIVATE;
        r->at += strspn(r->at, "VK");
        if (!read_type(r, param)) return false;
        param->space = space;
    } else if (accept(r, "Dv")) {
        int lanes = read_number(r, 10);
        if (!accept(r, "_") || !read_type(r, param)) return false;
        param->lanes = lanes;
    } else {
        bool is_named = isdigit(*r->at);
        if (is_named ? !skip_name(r) : !accept(r, "Dh") && !islower(*r->at++)) return false;
        *param = (OverloadParam){arena_strndup(r->arena, begin, (size_t)(r->at - begin))};
        if (!is_named) return true;
    }
    LIST_PUSH(r->arena, r->seen, *param);
    return true;
}

bool overload_demangle(Arena *arena, const char *mangled, Overload *overload)
{
    Reader r = {arena, mangled};
    const char *name = accept(&r, "_Z") ? skip_name(&r) : NULL;
    if (!name) return false;
    *overload = (Overload){arena_strndup(arena, name, (size_t)(r.at - name))};
    accept(&r, "v");
    while (*r.at && *r.at != '.') {
        OverloadParam param;
        if (!read_type(&r, &param)) return false;
        LIST_PUSH(arena, overload->params, param);
    }
    return true;
}

/* The result has no substitutions, so it may differ from clang's. */
const char *overload_mangle(Arena *arena, const Overload *overload)
{
    Text text = {.arena = arena};
    text_printf(&text, "_Z%zu%s", strlen(overload->name), overload->name);
    LIST_FOR (param, overload->params) {
        if (param->is_pointer) text_printf(&text, "PU3AS%d", param->space);
        if (param->lanes) text_printf(&text, "Dv%d_", param->lanes);
        text_printf(&text, "%s", param->type);
    }
    return text_string(&text);
}

const char *overload_plain_name(const Overload *overload)
{
    static const char *const prefixes[] = {"native_", "half_", "fast_"};
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(overload->name, prefixes[i])) return overload->name + strlen(prefixes[i]);
    return overload->name;
}

bool overload_is_unsigned(const OverloadParam *param)
{
    return strchr("htjm", *param->type);
}
