/* Removes the abstractions of C and C++ from clang's code: functions are inlined, and structs are
 * split into their members. Either can enable the other, so they run in rounds. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* A function with several callers is inlined only up to this many instructions, its own callees
 * included. That keeps the total linear in the size of the source. */
enum { CHEAP_INSTRUCTIONS = 4000, MOST_ROUNDS = 16 };

bool bitcode_run_passes(Bitcode *code, const char *pipeline, Error *err)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(code->module, pipeline, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (!failure) return true;
    char *message = LLVMGetErrorMessage(failure);
    error_set(err, "LLVM cannot run `%s`: %s; use LLVM 18 to 22", pipeline, message);
    LLVMDisposeErrorMessage(message);
    return false;
}

/* ---- Dropping what the roots do not reach ---- */

LLVMLinkage bitcode_linkage(const Bitcode *code, LLVMValueRef global)
{
    const LLVMLinkage *noted = ir_name_find(&code->linkages, llvm_name(global));
    return noted ? *noted : LLVMGetLinkage(global);
}

LLVMValueRef bitcode_function_named(const Bitcode *code, const char *name)
{
    LLVMValueRef found = LLVMGetNamedGlobalAlias(code->module, name, strlen(name));
    while (found && LLVMIsAGlobalAlias(found)) found = LLVMAliasGetAliasee(found);
    return found ? LLVMIsAFunction(found) : LLVMGetNamedFunction(code->module, name);
}

/* Replaces a function or an alias by a function of the same name that calls `body`. */
static void forward(Bitcode *code, LLVMValueRef global, const char *name, LLVMValueRef body)
{
    LLVMValueRef function = LLVMAddFunction(code->module, name, LLVMGlobalGetValueType(body));
    LLVMSetLinkage(function, LLVMGetLinkage(global));
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetSubprogram(function, LLVMGetSubprogram(body));
    LLVMReplaceAllUsesWith(global, function);
    llvm_define_as_call(code, function, body);
}

static const char *take_name(Bitcode *code, LLVMValueRef global)
{
    const char *name = arena_strdup(code->arena, llvm_name(global));
    const char *other = arena_printf(code->arena, "%s.body", name);
    LLVMSetValueName2(global, other, strlen(other));
    return name;
}

void bitcode_define_aliases(Bitcode *code)
{
    Map bodies = {0};
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(code->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMValueRef target = LLVMIsAFunction(LLVMAliasGetAliasee(alias));
        if (!target || LLVMIsFunctionVarArg(LLVMGlobalGetValueType(target))) continue;
        LLVMValueRef body = map_get(&bodies, target) ? map_get(&bodies, target) : target;
        if (LLVMGetLinkage(body) != LLVMInternalLinkage) {
            forward(code, body, take_name(code, body), body);
            map_put(code->arena, &bodies, LLVMAliasGetAliasee(alias), body);
        }
        forward(code, alias, take_name(code, alias), body);
    }
}

#define OWN_MARK "troika-own"

void bitcode_mark_programs_own(LLVMValueRef function)
{
    LLVMAddTargetDependentFunctionAttr(function, OWN_MARK, "");
}

bool bitcode_is_programs_own(LLVMValueRef function)
{
    return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, OWN_MARK,
                                         strlen(OWN_MARK));
}

static void relink(Bitcode *code, LLVMValueRef global, bool is_root)
{
    LLVMLinkage old = LLVMGetLinkage(global), new = old;
    if (LLVMIsDeclaration(global)) return;

    /* The inliner keeps a dead function that has a comdat, and goes on inlining into it. */
    LLVMSetComdat(global, NULL);
    if (old == LLVMWeakAnyLinkage || old == LLVMCommonLinkage)
        new = is_root ? LLVMWeakAnyLinkage : LLVMLinkOnceAnyLinkage;
    else if (is_root)
        new = LLVMExternalLinkage;
    else if (old == LLVMExternalLinkage || old == LLVMWeakODRLinkage)
        new = LLVMLinkOnceODRLinkage;
    if (new == old) return;
    const char *name = arena_strdup(code->arena, llvm_name(global));
    *ir_name_slot(&code->linkages, name) = arena_copy(code->arena, &old, sizeof old);
    LLVMSetLinkage(global, new);
}

static bool keep_only_roots(Bitcode *code, const Preparation *how, Error *err)
{
    Map roots = {0};
    LIST_FOR (root, how->roots) map_put(code->arena, &roots, *root, *root);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(code->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(code->module), next; global; global = next) {
        next = LLVMGetNextGlobal(global);
        if (starts_with(llvm_name(global), "llvm.")) /* lists of constructors and of annotations */
            LLVMDeleteGlobal(global);
        else
            relink(code, global, map_get(&roots, global));
    }
    FOR_FUNCTIONS (function, code->module) relink(code, function, map_get(&roots, function));
    return bitcode_run_passes(code, "globaldce", err);
}

/* ---- Choosing what to inline ---- */

static bool is_inlined(LLVMValueRef function)
{
    return llvm_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
}

/* Returns the function's size once its callees have been inlined. */
static int64_t choose_inlining(Bitcode *code, const Preparation *how, Map *sizes,
                               LLVMValueRef function)
{
    int64_t *size = map_get(sizes, function);
    if (size) return *size;
    size = NEW(code->arena, int64_t);
    map_put(code->arena, sizes, function, size);
    llvm_remove_attribute(function, "alwaysinline");
    llvm_remove_attribute(function, "optnone");
    llvm_remove_attribute(function, "noinline");
    LlvmValues instructions = llvm_instructions(code->arena, function);
    int64_t total = instructions.count;
    LIST_FOR (instruction, instructions) {
        LLVMValueRef callee = llvm_callee(*instruction);
        if (!callee || LLVMIsDeclaration(callee)) continue;
        llvm_remove_attribute(*instruction, "noinline");
        llvm_remove_attribute(*instruction, "alwaysinline");
        int64_t added = choose_inlining(code, how, sizes, callee);
        if (is_inlined(callee) && total < INT32_MAX) total += added;
    }
    Inlining wanted =
        library_defines(function) ? INLINE_ALWAYS : how->inlining(how->context, function);
    bool has_one_use = !LLVMGetFirstUse(function) || !LLVMGetNextUse(LLVMGetFirstUse(function));
    if (wanted == INLINE_ALWAYS ||
        (wanted == INLINE_IF_CHEAP && (has_one_use || total <= CHEAP_INSTRUCTIONS)))
        llvm_add_attribute(function, "alwaysinline");
    return *size = total;
}

/* A round can turn a call through a pointer into a direct one. */
static int count_calls_to_inline(const Bitcode *code)
{
    int count = 0;
    FOR_FUNCTIONS (function, code->module)
        FOR_USES (use, function)
            count += is_inlined(function) && llvm_callee(LLVMGetUser(use)) == function;
    return count;
}

/* ---- The rounds ---- */

static bool refine_functions(Bitcode *code, const Preparation *how)
{
    bool changed = false;
    FOR_FUNCTIONS (function, code->module) {
        if (LLVMIsDeclaration(function)) continue;
        changed |= chosen_loads_split(code, function);
        changed |= packed_words_split(code, function);
        changed |= copies_split(code, function);
        changed |= how->refine && how->refine(how->context, function);
    }
    return changed;
}

static bool run_rounds(Bitcode *code, const Preparation *how, Error *err)
{
    for (int round = 0, left_over = -1; round < MOST_ROUNDS; round++) {
        bool inlines = count_calls_to_inline(code) != left_over;
        if (inlines && !bitcode_run_passes(code, "always-inline,globaldce", err)) return false;
        left_over = count_calls_to_inline(code);
        if (!refine_functions(code, how) && !inlines) break;
        if (!bitcode_run_passes(code, "function(sroa<preserve-cfg>,instsimplify)", err))
            return false;
    }
    return true;
}

bool bitcode_prepare(Bitcode *code, const Preparation *how, Error *err)
{
    if (!keep_only_roots(code, how, err) || !library_link(code, how, err)) return false;
    FOR_FUNCTIONS (function, code->module) {
        if (LLVMIsDeclaration(function)) continue;
        indirect_mark_virtual_calls(code, function);
        cleanups_bypass(code, function);
        variables_mark(code, function);
        if (how->rewrite) how->rewrite(how->context, function);
    }
    Map sizes = {0};
    FOR_FUNCTIONS (function, code->module)
        if (!LLVMIsDeclaration(function)) choose_inlining(code, how, &sizes, function);

    /* Structs are split only after inlining. Before that, the calling convention still packs small
     * ones into integers. */
    if (!bitcode_run_passes(code, "function(mem2reg)", err)) return false;
    if (!run_rounds(code, how, err) || !bitcode_run_passes(code, "globaldce", err)) return false;

    /* By now most calls through pointers have become direct, and their candidates are gone. */
    if (indirect_resolve(code, how) && !run_rounds(code, how, err)) return false;
    FOR_FUNCTIONS (function, code->module)
        if (!LLVMIsDeclaration(function)) local_addresses_sink(code, function);
    return true;
}
