/* The addresses of functions, and the *candidates* that llvm/indirect.c has chosen for the calls
 * through them. A candidate may never be called, so one that cannot run on a device is no error. */
#include "front/import/import.h"

#include "base/cache.h"

#include <stdlib.h>

uint64_t import_function_number(Lower *l, LLVMValueRef function)
{
    LLVMLinkage linkage = bitcode_linkage(l->code, function);
    bool is_local = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
    const char *name =
        arena_printf(l->arena, "%s@%s", llvm_name(function), is_local ? l->file_tag : "");
    const char *digits =
        arena_strndup(l->arena, cache_digest(l->arena, (Strings){&name, 1, 1}), 2 * sizeof(void *));

    /* It is never null, and it is even, since an odd pointer to a member function is virtual. */
    return (strtoull(digits, NULL, 16) & ~1ULL) | 2;
}

static bool is_only_candidate(const Function *function)
{
    bool is_candidate = false;
    FOR_USES (use, function->llvm) {
        LLVMValueRef user = LLVMGetUser(use);
        if (llvm_callee(user) != function->llvm) continue;
        if (!indirect_is_candidate_call(user)) return false;
        is_candidate = true;
    }
    return is_candidate;
}

const char *import_fault_of_candidate(Lower *l, const Function *function)
{
    if (!function->is_defined || !is_only_candidate(function)) return NULL;
    Functions reached = {0};
    Map seen = {0};
    for (int next = 0; function; function = next < reached.count ? reached.at[next++] : NULL) {
        if (function->error) return function->error;
        IrNodes calls = {0};
        if (function->ir->body) ir_collect(l->arena, function->ir->body, IR_CALL, &calls);
        LIST_FOR (call, calls) {
            Function *callee = map_get(&l->function_of, (*call)->callee);
            if (!callee || map_get(&seen, callee) || is_only_candidate(callee)) continue;
            LIST_PUSH(l->arena, reached, callee);
            map_put(l->arena, &seen, callee, callee);
        }
    }
    return NULL;
}
