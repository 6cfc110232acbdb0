/* Ends the paths that throw an exception or write to the standard error stream with a trap.
 *
 * What follows on such a path, such as the making of an exception from a std::string, is deleted.
 * So it need not be able to run on a device. */
#include "front/llvm/bitcode.h"

#include <string.h>

static const struct {
    const char *symbol, *text;
} starts[] = {
    {"__cxa_allocate_exception", TRAP_THROW},
    {"stderr", "stderr was written to, which a device cannot do"},
    {"perror", "perror was called"},
    {"_ZSt4cerr", "std::cerr was written to, which a device cannot do"},
    {"_ZSt4clog", "std::clog was written to, which a device cannot do"},
};

void traps_build(Bitcode *code, const char *text)
{
    LLVMValueRef string = LLVMBuildGlobalString(code->builder, text, "trap");
    llvm_build_call(code, BITCODE_TRAP, LLVMVoidTypeInContext(code->context), &string, 1);
    LLVMBuildUnreachable(code->builder);
}

const char *traps_quoting(Arena *arena, const char *text, LLVMValueRef first)
{
    for (LLVMValueRef call = first; call; call = LLVMGetNextInstruction(call))
        for (unsigned i = 0; LLVMIsACallInst(call) && i < LLVMGetNumArgOperands(call); i++) {
            const char *message = llvm_string(arena, LLVMGetOperand(call, i));
            int length = message ? (int)strcspn(message, "\n") : 0;
            if (length) return arena_printf(arena, "%s: \"%.*s\"", text, length, message);
        }
    return text;
}

bool traps_cut_paths(Bitcode *code, Error *err)
{
    bool is_any_cut = false;
    for (int i = 0; i < COUNT_OF(starts); i++) {
        LLVMValueRef symbol = LLVMGetNamedFunction(code->module, starts[i].symbol);
        if (!symbol) symbol = LLVMGetNamedGlobal(code->module, starts[i].symbol);
        if (!symbol || !LLVMIsDeclaration(symbol)) continue;
        LlvmValues users = llvm_users(code->arena, symbol);
        LIST_FOR (user, users) {
            if (!LLVMIsAInstruction(*user) || LLVMIsAPHINode(*user)) continue;
            llvm_split_block(code, *user);
            traps_build(code, traps_quoting(code->arena, starts[i].text, *user));
            is_any_cut = true;
        }
    }
    if (!is_any_cut) return true;
    FOR_FUNCTIONS (function, code->module) llvm_delete_unreachable(code, function);
    return bitcode_run_passes(code, "globaldce", err);
}
