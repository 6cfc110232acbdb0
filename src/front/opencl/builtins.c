/* Gives bodies to the built-in functions that a program calls.
 *
 * The library (library/opencl) defines most of them only for scalars. So a function's body
 * either calls the library's, or calls another built-in function: the scalar one for each lane, or
 * the float one in place of half. What is left without a body is an operation of the IR, which
 * dialect.c lowers. */
#include "front/opencl/dialect.h"

#include <llvm-c/Linker.h>
#include <string.h>

#define LIBRARY_PREFIX "__troika_"

enum { MOST_ARGUMENTS = 8 };

typedef struct Linker {
    Bitcode *code;
    LLVMBuilderRef builder;
    LLVMModuleRef library; /* whose bodies are read only when they are linked */
    bool needs_library;
    Map visited;
} Linker;

static void define(Linker *k, LLVMValueRef function);

/* ---- Finding a function in the library ---- */

static bool accepts(const OverloadParam *param, const OverloadParam *given)
{
    return !strcmp(param->type, given->type) && param->lanes == given->lanes &&
           param->is_pointer == given->is_pointer &&
           (param->space == SPACE_PRIVATE || param->space == given->space);
}

static LLVMValueRef find_in_library(Linker *k, const Overload *wanted)
{
    Arena *arena = k->code->arena;
    const char *name = overload_plain_name(wanted);
    const char *start = arena_printf(arena, "_Z%zu" LIBRARY_PREFIX "%s",
                                     strlen(LIBRARY_PREFIX) + strlen(name), name);
    FOR_FUNCTIONS (function, k->library) {
        Overload has;
        if (!starts_with(llvm_name(function), start) || LLVMIsDeclaration(function) ||
            !overload_demangle(arena, llvm_name(function), &has))
            continue;
        bool fits = has.params.count == wanted->params.count;
        for (int i = 0; fits && i < has.params.count; i++)
            fits = accepts(&has.params.at[i], &wanted->params.at[i]);
        if (fits) return function;
    }
    return NULL;
}

static Overload copy_of(Arena *arena, const Overload *overload)
{
    Overload copy = {overload->name};
    LIST_FOR (param, overload->params) LIST_PUSH(arena, copy.params, *param);
    return copy;
}

/* The library takes the rounding of a conversion as a last argument, and not as a suffix of the
 * name. Returns that argument, or -1 for a function that has none. */
static int take_rounding(Arena *arena, Overload *overload)
{
    static const char *const suffixes[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    const char *name = overload->name;
    if (!starts_with(name, "convert_") && !(starts_with(name, "vstore") && strstr(name, "_half")))
        return -1;
    LIST_PUSH(arena, overload->params, {"i"});
    for (int i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (!suffix) continue;
        overload->name = arena_strndup(arena, name, (size_t)(suffix - name));
        return 1 + i;
    }
    return 0;
}

/* ---- Building bodies ---- */

static LLVMTypeRef result_of(LLVMValueRef function)
{
    return LLVMGetReturnType(LLVMGlobalGetValueType(function));
}

static bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static void begin_body(Linker *k, LLVMValueRef function)
{
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(k->builder,
                             LLVMAppendBasicBlockInContext(k->code->context, function, "entry"));
}

/* Converts between the widths of integers or of floats, or between address spaces. */
static LLVMValueRef adapted(Linker *k, LLVMValueRef value, LLVMTypeRef type)
{
    if (LLVMTypeOf(value) == type) return value;
    return LLVMBuildCast(k->builder, LLVMGetCastOpcode(value, true, type, true), value, type, "");
}

static LLVMValueRef call(Linker *k, LLVMValueRef callee, LLVMValueRef *args)
{
    unsigned count = LLVMCountParams(callee);
    for (unsigned i = 0; i < count; i++)
        args[i] = adapted(k, args[i], LLVMTypeOf(LLVMGetParam(callee, i)));
    LLVMValueRef result =
        LLVMBuildCall2(k->builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
    LLVMSetInstructionCallConv(result, LLVMGetFunctionCallConv(callee));
    return result;
}

/* Makes `function` call `callee` with its own arguments, and `last` if that is not NULL. */
static void forward(Linker *k, LLVMValueRef function, LLVMValueRef callee, LLVMValueRef last)
{
    LLVMValueRef args[MOST_ARGUMENTS + 1];
    LLVMGetParams(function, args);
    args[LLVMCountParams(function)] = last;
    begin_body(k, function);
    LLVMValueRef result = call(k, callee, args);
    if (LLVMGetTypeKind(result_of(function)) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(k->builder);
    else
        LLVMBuildRet(k->builder, adapted(k, result, result_of(function)));
}

/* Adds another built-in function, which is pure if `like` is. LLVM makes its name unique. */
static LLVMValueRef add_builtin(Linker *k, LLVMValueRef like, const Overload *overload,
                                LLVMTypeRef result, LLVMTypeRef *params)
{
    static const char *const inherited[] = {"memory", "nounwind", "willreturn"};
    LLVMValueRef function =
        LLVMAddFunction(k->code->module, overload_mangle(k->code->arena, overload),
                        LLVMFunctionType(result, params, (unsigned)overload->params.count, false));
    for (int i = 0; i < COUNT_OF(inherited); i++) {
        LLVMAttributeIndex index = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
        LLVMAttributeRef attribute = llvm_attribute(like, index, inherited[i]);
        if (attribute) LLVMAddAttributeAtIndex(function, index, attribute);
    }
    define(k, function);
    return function;
}

static bool define_by_library(Linker *k, LLVMValueRef function, const Overload *overload)
{
    Overload wanted = copy_of(k->code->arena, overload);
    int rounding = take_rounding(k->code->arena, &wanted);
    LLVMValueRef found = find_in_library(k, &wanted);
    if (!found) return false;
    LLVMValueRef callee = LLVMGetNamedFunction(k->code->module, llvm_name(found));
    if (!callee) {
        callee = LLVMAddFunction(k->code->module, llvm_name(found), LLVMGlobalGetValueType(found));
        LLVMSetFunctionCallConv(callee, LLVMGetFunctionCallConv(found));
        k->needs_library = true;
    }
    forward(k, function, callee,
            LLVMConstInt(LLVMInt32TypeInContext(k->code->context), (unsigned)rounding, false));
    return true;
}

/* ---- Half ---- */

static LLVMTypeRef widened(Linker *k, LLVMTypeRef type)
{
    if (is_vector(type))
        return LLVMVectorType(widened(k, LLVMGetElementType(type)), LLVMGetVectorSize(type));
    return LLVMGetTypeKind(type) == LLVMHalfTypeKind ? LLVMFloatTypeInContext(k->code->context)
                                                     : type;
}

static bool define_in_float(Linker *k, LLVMValueRef function, const Overload *overload)
{
    Overload wide = copy_of(k->code->arena, overload);
    LLVMTypeRef params[MOST_ARGUMENTS];
    bool has_half = false;
    for (int i = 0; i < wide.params.count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, (unsigned)i));
        params[i] = widened(k, type);
        if (params[i] != type) wide.params.at[i].type = "f", has_half = true;
    }

    /* Lanes come first where they apply, since a scalar half may have a function of its own. */
    if (!has_half || (is_vector(result_of(function)) && !find_in_library(k, &wide))) return false;
    forward(k, function, add_builtin(k, function, &wide, widened(k, result_of(function)), params),
            NULL);
    return true;
}

/* ---- Lanes ---- */

static const char *name_for_one_lane(Arena *arena, const char *name)
{
    if (!strcmp(name, "select")) return "select_by_sign";
    if (!starts_with(name, "convert_")) return name;
    const char *length = name + strcspn(name, "123456789");
    return arena_printf(arena, "%.*s%s", (int)(length - name), name,
                        length + strspn(length, "123456789"));
}

/* A pointer to a vector, such as sincos takes, becomes a pointer to the lane. */
static LLVMValueRef lane_of(Linker *k, LLVMValueRef arg, const OverloadParam *param,
                            LLVMTypeRef element, LLVMValueRef lane)
{
    if (!param->is_pointer) return LLVMBuildExtractElement(k->builder, arg, lane, "");
    if (!strcmp(param->type, "i")) element = LLVMInt32TypeInContext(k->code->context);
    return LLVMBuildInBoundsGEP2(k->builder, element, arg, &lane, 1, "");
}

static void define_by_lanes(Linker *k, LLVMValueRef function, const Overload *overload)
{
    const char *name = overload->name;
    int count = overload->params.count;
    int first = starts_with(name, "shuffle") ? count - 1 : 0; /* it picks from whole vectors */
    Overload scalar = copy_of(k->code->arena, overload);
    scalar.name = name_for_one_lane(k->code->arena, name);
    LLVMTypeRef params[MOST_ARGUMENTS], type = result_of(function);
    LLVMGetParamTypes(LLVMGlobalGetValueType(function), params);
    for (int i = first; i < count; i++) {
        scalar.params.at[i].lanes = 0;
        if (is_vector(params[i])) params[i] = LLVMGetElementType(params[i]);
    }
    LLVMValueRef callee = add_builtin(k, function, &scalar, LLVMGetElementType(type), params);

    begin_body(k, function);
    LLVMValueRef result = LLVMGetPoison(type), args[MOST_ARGUMENTS];
    for (unsigned n = 0; n < LLVMGetVectorSize(type); n++) {
        LLVMValueRef lane = LLVMConstInt(LLVMInt32TypeInContext(k->code->context), n, false);
        LLVMGetParams(function, args);
        for (int i = first; i < count; i++)
            if (overload->params.at[i].lanes)
                args[i] = lane_of(k, args[i], &overload->params.at[i], params[0], lane);
        LLVMValueRef value = call(k, callee, args);

        /* A relation is 1 for a scalar, and -1 for a lane. */
        if (starts_with(name, "is") || !strcmp(name, "signbit"))
            value = LLVMBuildNeg(k->builder, value, "");
        result = LLVMBuildInsertElement(k->builder, result, value, lane, "");
    }
    LLVMBuildRet(k->builder, result);
}

/* ---- The module ---- */

static bool is_undefined_builtin(Linker *k, LLVMValueRef function, Overload *overload)
{
    return LLVMIsDeclaration(function) && !map_get(&k->visited, function) &&
           overload_demangle(k->code->arena, llvm_name(function), overload) &&
           overload->params.count == (int)LLVMCountParams(function) &&
           overload->params.count <= MOST_ARGUMENTS && !starts_with(overload->name, "__") &&
           !opencl_is_primitive(overload);
}

static void define(Linker *k, LLVMValueRef function)
{
    Overload overload;
    if (!is_undefined_builtin(k, function, &overload)) return;
    map_put(k->code->arena, &k->visited, function, function);
    if (!define_by_library(k, function, &overload) && !define_in_float(k, function, &overload) &&
        is_vector(result_of(function)))
        define_by_lanes(k, function, &overload);
}

/* Only what is called gets linked. The built-in functions that the library itself calls are
 * renamed, so that a program's own function of the same name does not replace them. */
static bool open_library(Linker *k, Error *err)
{
    Bitcode *code = k->code;
    k->library = library_load(code, "opencl", err);
    if (!k->library) return false;
    FOR_FUNCTIONS (function, k->library) {
        if (!LLVMIsDeclaration(function)) {
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
        } else if (starts_with(llvm_name(function), "_Z")) {
            const char *name = arena_printf(code->arena, "%s.library", llvm_name(function));
            LLVMSetValueName2(function, name, strlen(name));
        }
    }
    return true;
}

static LlvmValues undefined_builtins(Linker *k)
{
    LlvmValues found = {0};
    Overload overload;
    FOR_FUNCTIONS (function, k->code->module)
        if (is_undefined_builtin(k, function, &overload))
            LIST_PUSH(k->code->arena, found, function);
    return found;
}

/* The library's functions call further built-in ones, so this takes a few rounds. */
static bool link_rounds(Linker *k, Error *err)
{
    for (LlvmValues wanted; (wanted = undefined_builtins(k)).count;) {
        if (!open_library(k, err)) return false;
        k->needs_library = false;
        LIST_FOR (function, wanted) define(k, *function);
        if (!k->needs_library)
            LLVMDisposeModule(k->library);
        else if (LLVMLinkModules2(k->code->module, k->library))
            return error_set(err, "OpenCL's built-in functions cannot be linked; install troika "
                                  "again, with the LLVM that it was built with");
    }
    return true;
}

bool opencl_link_builtins(Bitcode *code, Error *err)
{
    Linker k = {code, LLVMCreateBuilderInContext(code->context)};
    bool ok = link_rounds(&k, err);
    LLVMDisposeBuilder(k.builder);
    return ok;
}
