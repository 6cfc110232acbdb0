/* before: p(x)      after: p == f ? f(x) : p == g ? g(x) : trap
 *
 * The *candidates* f and g are the functions of the call's type whose address the module takes. For
 * a virtual call they are those at its slot in any virtual table. */
#include "front/llvm/vtables.h"

#include "front/syntax/token.h"

#include <stdlib.h>
#include <string.h>

/* Attributes of calls. A call through a pointer to a member has the slot ANY_SLOT. */
static const char slot_mark[] = "troika-slot", candidate_mark[] = "troika-candidate";

enum { NO_SLOT = -2, ANY_SLOT = -1 };

static void add_mark(Bitcode *code, LLVMValueRef call, const char *mark, const char *value)
{
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateStringAttribute(code->context, mark, (unsigned)strlen(mark),
                                                       value, (unsigned)strlen(value)));
}

static LLVMAttributeRef mark_of(LLVMValueRef call, const char *mark)
{
    return LLVMGetCallSiteStringAttribute(call, LLVMAttributeFunctionIndex, mark,
                                          (unsigned)strlen(mark));
}

static bool is_indirect_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && !llvm_callee(instruction) &&
           !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

/* ---- Slots ---- */

/* Only clang's names for the values tell a virtual table from any other table of functions. */
static long slot_as_written(LLVMValueRef target)
{
    if (LLVMIsAPHINode(target) &&
        starts_with(LLVMGetBasicBlockName(LLVMGetInstructionParent(target)), "memptr.end"))
        return ANY_SLOT;
    LLVMValueRef entry =
        LLVMIsALoadInst(target) ? LLVMIsAGetElementPtrInst(LLVMGetOperand(target, 0)) : NULL;
    if (!entry || !starts_with(llvm_name(entry), "vfn") ||
        !starts_with(llvm_name(LLVMGetOperand(entry, 0)), "vtable"))
        return NO_SLOT;
    return (long)LLVMConstIntGetSExtValue(LLVMGetOperand(entry, 1));
}

void indirect_mark_virtual_calls(Bitcode *code, LLVMValueRef function)
{
    LlvmValues instructions = llvm_instructions(code->arena, function);
    LIST_FOR (call, instructions) {
        long slot = is_indirect_call(*call) ? slot_as_written(LLVMGetCalledValue(*call)) : NO_SLOT;
        if (slot != NO_SLOT)
            add_mark(code, *call, slot_mark, arena_printf(code->arena, "%ld", slot));
    }
}

static long slot_of(Bitcode *code, LLVMValueRef call)
{
    LLVMAttributeRef mark = mark_of(call, slot_mark);
    if (!mark) return NO_SLOT;
    unsigned length;
    const char *digits = LLVMGetStringAttributeValue(mark, &length);
    return strtol(arena_strndup(code->arena, digits, length), NULL, 10);
}

bool indirect_uses_vtable(LLVMValueRef instruction)
{
    if (LLVMIsAStoreInst(instruction))
        return vtable_is(llvm_base_of(LLVMGetOperand(instruction, 0)));
    return is_indirect_call(instruction) && slot_as_written(LLVMGetCalledValue(instruction)) >= 0;
}

/* ---- Candidates ---- */

/* Whether the program can get the value as a pointer, other than from a virtual table. A function
 * that is passed to one of troika's markers is the body of a construct. */
static bool is_taken(LLVMValueRef value)
{
    FOR_USES (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGlobalVariable(user)) {
            if (!vtable_is(user)) return true;
        } else if (LLVMIsACallInst(user)) {
            bool is_callee = use == LLVMGetOperandUse(user, LLVMGetNumArgOperands(user));
            if (!is_callee && !starts_with(llvm_callee_name(user), "__troika")) return true;
        } else if (LLVMIsAInstruction(user)) {
            if (!LLVMIsAICmpInst(user)) return true;
        } else if (!LLVMIsABlockAddress(user) && !LLVMIsAGlobalValue(user) && is_taken(user)) {
            return true;
        }
    }
    return false;
}

static bool has_type_of(LLVMValueRef call, LLVMValueRef function)
{
    return LLVMIsAFunction(function) &&
           LLVMGlobalGetValueType(function) == LLVMGetCalledFunctionType(call);
}

static void offer(Bitcode *code, LlvmValues *candidates, LLVMValueRef call, LLVMValueRef function)
{
    if (!has_type_of(call, function)) return;
    LIST_FOR (known, *candidates)
        if (*known == function) return;
    LIST_PUSH(code->arena, *candidates, function);
}

LlvmValues indirect_candidates(Bitcode *code, LLVMValueRef call)
{
    LlvmValues candidates = {0};
    if (!is_indirect_call(call)) return candidates;
    long slot = slot_of(code, call);
    FOR_FUNCTIONS (function, code->module)
        if (slot < 0 && has_type_of(call, function) && is_taken(function))
            LIST_PUSH(code->arena, candidates, function);
    Vtables tables = vtables_of(code);
    LIST_FOR (table, tables) {
        if (slot >= 0) offer(code, &candidates, call, vtable_entry(table, slot));
        for (int i = 0; slot == ANY_SLOT && vtable_entry(table, i); i++)
            offer(code, &candidates, call, vtable_entry(table, i));
    }
    return candidates;
}

bool indirect_is_candidate_call(LLVMValueRef call)
{
    return mark_of(call, candidate_mark) != NULL;
}

/* ---- The host's pointers ---- */

static const char host_list[] = "troika.indirect";

LLVMValueRef indirect_accept_host_pointers(Bitcode *code, LlvmValues functions)
{
    LLVMValueRef all =
        LLVMConstArray2(LLVMTypeOf(functions.at[0]), functions.at, (uint64_t)functions.count);
    LLVMValueRef list = LLVMAddGlobal(code->module, LLVMTypeOf(all), host_list);
    LLVMSetInitializer(list, all);
    return list;
}

static bool accepts_host_pointer(const Bitcode *code, LLVMValueRef function)
{
    LLVMValueRef list = LLVMGetNamedGlobal(code->module, host_list);
    FOR_USES (use, function)
        if (list && LLVMGetUser(use) == LLVMGetInitializer(list)) return true;
    return false;
}

/* ---- The choice ---- */

static LLVMValueRef leads_to(Bitcode *code, LLVMValueRef pointer, LLVMValueRef function)
{
    LLVMBuilderRef b = code->builder;
    LLVMValueRef is_own = LLVMBuildICmp(b, LLVMIntEQ, pointer, function, "");
    if (!accepts_host_pointer(code, function)) return is_own;
    LLVMValueRef on_host =
        llvm_build_call(code, BITCODE_HOST_ADDRESS, LLVMTypeOf(pointer), &function, 1);
    return LLVMBuildOr(b, is_own, LLVMBuildICmp(b, LLVMIntEQ, pointer, on_host, ""), "");
}

/* A candidate may never be meant to run on a device. So it stays a function of its own, which can
 * become a trap, unless the language needs it inlined. */
static LLVMValueRef direct_call(Bitcode *code, const Preparation *how, LLVMValueRef call,
                                LLVMValueRef function)
{
    LLVMValueRef direct = LLVMInstructionClone(call);
    LLVMSetOperand(direct, LLVMGetNumArgOperands(direct), function);
    LLVMInsertIntoBuilder(code->builder, direct);
    if (LLVMIsDeclaration(function) ||
        (!library_defines(function) && how->inlining(how->context, function) != INLINE_ALWAYS)) {
        add_mark(code, direct, candidate_mark, "");
        llvm_add_attribute(direct, "noinline");
    }
    return direct;
}

static void resolve(Bitcode *code, const Preparation *how, LLVMValueRef call, LlvmValues candidates)
{
    LLVMBuilderRef b = code->builder;
    LLVMBasicBlockRef test = LLVMGetInstructionParent(call), after = llvm_split_block(code, call);
    LLVMPositionBuilderBefore(b, call);
    LLVMValueRef result =
        LLVMGetFirstUse(call) ? LLVMBuildPhi(b, LLVMTypeOf(call), "result") : NULL;
    LIST_FOR (candidate, candidates) {
        LLVMBasicBlockRef then = LLVMInsertBasicBlockInContext(code->context, after, "");
        LLVMBasicBlockRef next = LLVMInsertBasicBlockInContext(code->context, after, "");
        LLVMPositionBuilderAtEnd(b, test);
        LLVMBuildCondBr(b, leads_to(code, LLVMGetCalledValue(call), *candidate), then, next);
        LLVMPositionBuilderAtEnd(b, then);
        LLVMValueRef direct = direct_call(code, how, call, *candidate);
        LLVMBuildBr(b, after);
        if (result) LLVMAddIncoming(result, &direct, &then, 1);
        test = next;
    }
    LLVMPositionBuilderAtEnd(b, test);
    traps_build(code, slot_of(code, call) >= 0
                          ? "a virtual function was called on an object that this file's device "
                            "code cannot have made; construct it on the device"
                          : "a call through a pointer leads to no function whose address this "
                            "file's device code takes; for a pointer from the host, declare the "
                            "function with `declare target indirect`");
    llvm_replace(call, result);
}

bool indirect_resolve(Bitcode *code, const Preparation *how)
{
    LlvmValues calls = {0};
    FOR_FUNCTIONS (function, code->module) {
        LlvmValues instructions = llvm_instructions(code->arena, function);
        LIST_FOR (call, instructions)
            if (is_indirect_call(*call) || !strcmp(llvm_callee_name(*call), "__dynamic_cast"))
                LIST_PUSH(code->arena, calls, *call);
    }
    Vtables tables = vtables_of(code);
    LIST_FOR (call, calls) {
        if (llvm_callee(*call))
            dynamic_cast_resolve(code, *call, tables);
        else
            resolve(code, how, *call, indirect_candidates(code, *call));
    }
    if (!calls.count) return false;
    FOR_FUNCTIONS (function, code->module) llvm_delete_unreachable(code, function);
    return true;
}
