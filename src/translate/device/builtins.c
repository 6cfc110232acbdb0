/* Translates calls of CUDA's functions and the C library's.
 *
 * C's functions convert their arguments, but OpenCL's are overloaded. So an argument of another
 * type gets a cast. If only the name changes, words.c does that. */
#include "translate/translation.h"

#include <string.h>

typedef struct Builtin {
    Function *f;
    CXCursor node;
    Call call;
    const char *name; /* the name in CUDA */
} Builtin;

/* The flag that a failed assert sets, under its name in helpers.cl. */
static const Carried assertions = {CARRIED_ASSERTIONS, .name = "ocl_assert_failed"};

static CXType parameter_type(const Builtin *b, int index)
{
    CXType type = canonical(clang_getArgType(clang_getCursorType(b->call.callee), (unsigned)index));
    return is_reference(type) ? clang_getPointeeType(type) : type;
}

/* The type to which an argument is converted. The C++ library accepts integers and mixed
 * floating-point types through templates, which compute in the result's type. */
static CXType wanted_type(const Builtin *b, int index)
{
    bool is_promoted = word_is_math(b->name) && is_real(type_of(b->node)) &&
                       !is_null(clang_getSpecializedCursorTemplate(b->call.callee)) &&
                       !(index == 1 && word_is_among(b->name, "ldexp frexp"));
    return is_promoted || word_is_among(b->name, "min max") ? type_of(b->node)
                                                            : parameter_type(b, index);
}

static bool needs_cast(const Builtin *b, int index)
{
    CXType wanted = wanted_type(b, index),
           given = type_of(unwrapped(b->f->t, b->call.arguments.at[index]));
    return (is_real(wanted) || is_integer(wanted)) &&
           strcmp(type_word(b->f, wanted), type_word(b->f, given)) != 0;
}

static const char *argument(const Builtin *b, int index, bool is_overloaded)
{
    const char *text = render_argument(b->f, b->call, index);
    if (!is_overloaded || !needs_cast(b, index)) return text;
    return arena_printf(b->f->arena, "(%s)%s", type_word(b->f, wanted_type(b, index)),
                        as_operand(b->f, text));
}

static const char *call_as(const Builtin *b, const char *name, bool is_overloaded)
{
    Function *f = b->f;
    Span callee = written(f->t, operands_of(f->t, b->node).at[0]);
    bool can_stay = !strcmp(name, word_translate(f->arena, b->name)) &&
                    !(mentions(callee, "<") && !macro_use_at(f->t, callee.begin)) &&
                    !(callee.begin && *callee.begin == ':');
    for (int i = 0; is_overloaded && i < b->call.arguments.count; i++)
        can_stay &= !needs_cast(b, i);
    if (can_stay) return NULL;

    Text text = {.arena = f->arena};
    text_printf(&text, "%s(", name);
    for (int i = 0; i < b->call.arguments.count; i++) {
        const CXCursor *given = &b->call.arguments.at[i];
        const char *comma =
            i ? comma_before(f, written(f->t, given[-1]), written(f->t, *given)) : "";
        text_printf(&text, "%s%s", comma, argument(b, i, is_overloaded));
    }
    text_printf(&text, ")");
    return text.bytes;
}

static const char *memory_of_argument(const Builtin *b, int index)
{
    return memory_word(points_to(b->f, b->call.arguments.at[index]));
}

static const char *atomic_call(const Builtin *b)
{
    static const char *const operations[][2] = {
        {"Add", "add"},     {"Sub", "sub"},      {"Min", "min"},     {"Max", "max"},
        {"And", "and"},     {"Or", "or"},        {"Xor", "xor"},     {"Exch", "xchg"},
        {"CAS", "cmpxchg"}, {"Inc", "wrap_inc"}, {"Dec", "wrap_dec"}};
    Function *f = b->f;
    const char *type = type_word(f, type_of(b->node));
    for (int i = 0; i < COUNT_OF(operations); i++) {
        if (!starts_with(b->name + strlen("atomic"), operations[i][0])) continue;
        const char *operation = operations[i][1];
        const char *helper =
            arena_printf(f->arena, "atomic_%s_%s_%s", operation, type, memory_of_argument(b, 0));
        if (helper_exists(f->t->project, helper)) return call_as(b, helper, false);
        const char *family = clang_Type_getSizeOf(type_of(b->node)) == 8 ? "atom" : "atomic";
        return call_as(b, arena_printf(f->arena, "%s_%s", family, operation), true);
    }
    return NULL;
}

static const char *texture_call(const Builtin *b)
{
    Function *f = b->f;
    f->t->stores_pointers = true;
    const char *helper = arena_printf(f->arena, "%s_%s", b->name, type_word(f, type_of(b->node)));
    if (helper_exists(f->t->project, helper)) return call_as(b, helper, false);
    return untranslatable(f->t, b->node,
                          "this form of %s is not translated; have it return a number, "
                          "or a vector of 2 or 4",
                          b->name);
}

static const char *min_max_abs_call(const Builtin *b)
{
    Function *f = b->f;
    CXType result = type_of(b->node);
    if (word_is_among(b->name, "min max") && b->call.arguments.count == 2 &&
        result.kind != CXType_Record)
        return call_as(b, is_real(result) ? arena_printf(f->arena, "f%s", b->name) : b->name, true);
    if (!word_is_among(b->name, "abs labs llabs")) return NULL;
    if (is_real(result)) return call_as(b, "fabs", true);
    return arena_printf(f->arena, "(%s)abs(%s)", type_word(f, result),
                        argument(b, 0, true)); /* OpenCL's abs returns an unsigned type */
}

/* Handles the calls that are not calls in OpenCL, or whose translation depends on types and address
 * spaces. */
static bool is_special(const Builtin *b, const char **text)
{
    Function *f = b->f;
    Arena *arena = f->arena;
    const char *name = b->name;
    if (starts_with(name, "atomic")) {
        *text = atomic_call(b);
    } else if (starts_with(name, "tex")) {
        *text = texture_call(b);
    } else if (word_is_among(name, "min max abs labs llabs")) {
        *text = min_max_abs_call(b);
    } else if (word_is_among(name, "__ldg __ldca __ldcg __ldcs __ldlu")) {
        *text = pointed_at(f, b->node, argument(b, 0, false));
    } else if (word_is_among(name, "move forward")) {
        *text = as_operand(f, argument(b, 0, false));
    } else if (word_is_among(name, "sincos sincosf __sincosf")) {
        *text = arena_printf(arena, "(*%s = sincos(%s, %s))", as_operand(f, argument(b, 1, false)),
                             argument(b, 0, true), argument(b, 2, false));
    } else if (!strcmp(name, "__ffs")) { /* its helper takes 64 bits */
        *text = call_as(b, word_translate(arena, name), true);
    } else if (!strcmp(name, "memcpy")) {
        *text = call_as(
            b,
            arena_printf(arena, "memcpy_%s_%s", memory_of_argument(b, 0), memory_of_argument(b, 1)),
            false);
    } else if (!strcmp(name, "memset")) {
        *text = call_as(b, arena_printf(arena, "memset_%s", memory_of_argument(b, 0)), false);
    } else {
        return false;
    }
    return true;
}

static const char *refuse(const Builtin *b)
{
    static const char *const warp_functions[] = {"__shfl",  "__ballot",   "__any",
                                                 "__all",   "__syncwarp", "__activemask",
                                                 "__match", "__reduce",   "__syncthreads_"};
    for (int i = 0; i < COUNT_OF(warp_functions); i++)
        if (starts_with(b->name, warp_functions[i]))
            return untranslatable(b->f->t, b->node,
                                  "OpenCL has nothing like %s that every driver takes; "
                                  "pass the values through __shared__ memory, with __syncthreads",
                                  b->name);
    return untranslatable(b->f->t, b->node,
                          "OpenCL has no function like '%s'; write it as a device function",
                          b->name);
}

const char *builtin_rewritten(Function *f, CXCursor node, Call call)
{
    static const char own_prefix[] = "__troika_";
    Builtin b = {f, node, call, name_of(f->t, call.callee)};
    if (starts_with(b.name, own_prefix))
        b.name = arena_printf(f->arena, "__%s", b.name + strlen(own_prefix));
    if (!strcmp(b.name, "__syncthreads")) f->last_barrier = location_of(f->t, node);
    if (!strcmp(b.name, "assert")) carry(f, &assertions);
    if (!strcmp(b.name, "operator uint3") ||
        word_is_among(b.name,
                      "__syncthreads __threadfence __threadfence_block printf __builtin_expect"))
        return NULL;

    const char *text = NULL, *name = word_translate(f->arena, b.name);
    if (call.callee.kind == CXCursor_FunctionDecl) {
        if (is_special(&b, &text)) return text;
        if (helper_exists(f->t->project, name) || *name == '(') return call_as(&b, name, false);
        if (word_is_math(name) || strcmp(name, b.name) != 0) return call_as(&b, name, true);
    }
    text = constant_of(f->t, node); /* for example a function of numeric_limits */
    return text ? text : refuse(&b);
}
