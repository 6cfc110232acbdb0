/* Small questions about LLVM IR, and small changes to it, that its C API lacks. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

const char *llvm_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    if (!length) return "";
    return name + (*name == '\1'); /* that mark stands before an `asm` label */
}

LlvmValues llvm_instructions(Arena *arena, LLVMValueRef function)
{
    LlvmValues all = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
            LIST_PUSH(arena, all, i);
    return all;
}

LlvmValues llvm_users(Arena *arena, LLVMValueRef value)
{
    LlvmValues all = {0};
    FOR_USES (use, value) LIST_PUSH(arena, all, LLVMGetUser(use));
    return all;
}

LLVMValueRef llvm_callee(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

const char *llvm_callee_name(LLVMValueRef instruction)
{
    LLVMValueRef callee = llvm_callee(instruction);
    return callee ? llvm_name(callee) : "";
}

LLVMOpcode llvm_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

LLVMValueRef llvm_lifetime_of(LLVMValueRef instruction, bool *starts)
{
    const char *name = llvm_callee_name(instruction);
    if (!starts_with(name, "llvm.lifetime.")) return NULL;
    if (starts) *starts = starts_with(name, "llvm.lifetime.start");
    return llvm_base_of(LLVMGetOperand(instruction, LLVMGetNumArgOperands(instruction) - 1));
}

bool llvm_is_remark(LLVMValueRef instruction)
{
    static const char *const prefixes[] = {"llvm.dbg.", "llvm.experimental.noalias.",
                                           "llvm.var.annotation", "llvm.assume", BITCODE_KEEP};
    const char *name = llvm_callee_name(instruction);
    for (int i = 0; *name && i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i])) return true;
    return false;
}

LLVMValueRef llvm_incoming(LLVMValueRef phi, LLVMBasicBlockRef from)
{
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != from) i++;
    return LLVMGetIncomingValue(phi, i);
}

LLVMValueRef llvm_base_of(LLVMValueRef pointer)
{
    while (llvm_opcode(pointer) == LLVMGetElementPtr || llvm_opcode(pointer) == LLVMAddrSpaceCast)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

/* False if an index is not a constant. */
static bool add_offset(const Bitcode *code, LLVMValueRef gep, int64_t *offset_bytes)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    int64_t sum = 0;
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++) {
        if (!LLVMIsAConstantInt(LLVMGetOperand(gep, i))) return false;
        int64_t index = LLVMConstIntGetSExtValue(LLVMGetOperand(gep, i));
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            sum += (int64_t)LLVMOffsetOfElement(code->layout, type, (unsigned)index);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)index);
            continue;
        }
        if (i > 1) type = LLVMGetElementType(type);
        sum += index * (int64_t)LLVMABISizeOfType(code->layout, type);
    }
    *offset_bytes += sum;
    return true;
}

LLVMValueRef llvm_constant_base(const Bitcode *code, LLVMValueRef pointer, int64_t *offset_bytes)
{
    *offset_bytes = 0;
    while (llvm_opcode(pointer) == LLVMGetElementPtr && add_offset(code, pointer, offset_bytes))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

const char *llvm_type_name(Arena *arena, LLVMTypeRef type)
{
    char *printed = LLVMPrintTypeToString(type);
    const char *name = arena_strdup(arena, printed);
    LLVMDisposeMessage(printed);
    return name;
}

const char *llvm_string(Arena *arena, LLVMValueRef pointer)
{
    while (llvm_opcode(pointer) == LLVMAddrSpaceCast) pointer = LLVMGetOperand(pointer, 0);
    if (!LLVMIsAGlobalVariable(pointer) || !LLVMIsGlobalConstant(pointer)) return NULL;
    LLVMValueRef bytes = LLVMGetInitializer(pointer);
    if (bytes && LLVMIsNull(bytes)) return "";
    if (!bytes || !LLVMIsAConstantDataArray(bytes) || !LLVMIsConstantString(bytes)) return NULL;
    size_t length;
    const char *text = LLVMGetAsString(bytes, &length);
    return arena_strndup(arena, text, strnlen(text, length));
}

LLVMValueRef llvm_node_operand(LLVMValueRef node, int index)
{
    return node && index < (int)LLVMGetMDNodeNumOperands(node)
               ? LLVMGetOperand(node, (unsigned)index)
               : NULL;
}

static LLVMContextRef context_of(LLVMValueRef value)
{
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

LLVMValueRef llvm_metadata(LLVMValueRef instruction_or_global, const char *kind)
{
    LLVMValueRef value = instruction_or_global;
    unsigned wanted = LLVMGetMDKindIDInContext(context_of(value), kind, (unsigned)strlen(kind));
    if (LLVMIsAInstruction(value)) return LLVMGetMetadata(value, wanted);
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(value, &count);
    LLVMMetadataRef node = NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == wanted)
            node = LLVMValueMetadataEntriesGetMetadata(entries, i);
    LLVMDisposeValueMetadataEntries(entries);
    return node ? LLVMMetadataAsValue(context_of(value), node) : NULL;
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef llvm_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMIsAFunction(function)
               ? LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name))
               : LLVMGetCallSiteEnumAttribute(function, index, attribute_kind(name));
}

void llvm_add_attribute(LLVMValueRef function, const char *name)
{
    LLVMAttributeRef attribute =
        LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), 0);
    if (LLVMIsAFunction(function))
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
    else
        LLVMAddCallSiteAttribute(function, LLVMAttributeFunctionIndex, attribute);
}

void llvm_remove_attribute(LLVMValueRef function, const char *name)
{
    if (LLVMIsAFunction(function))
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
    else
        LLVMRemoveCallSiteEnumAttribute(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

void llvm_make_pure(LLVMValueRef function)
{
    llvm_add_attribute(function, "nounwind");
    llvm_add_attribute(function, "willreturn");
    llvm_add_attribute(function, "memory"); /* with the value 0, for none */
}

LLVMValueRef llvm_call_before(Bitcode *code, LLVMValueRef instruction, const char *name,
                              LLVMTypeRef result, LLVMValueRef *args, int count, bool is_pure)
{
    LLVMTypeRef params[count + 1];
    for (int i = 0; i < count; i++) params[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, params, (unsigned)count, false);
    LLVMValueRef function = LLVMGetNamedFunction(code->module, name);
    if (!function) {
        function = LLVMAddFunction(code->module, name, type);
        llvm_add_attribute(function, "nounwind");
        llvm_add_attribute(function, "willreturn");
        if (is_pure) llvm_make_pure(function);
    }
    LLVMPositionBuilderBefore(code->builder, instruction);
    LLVMSetCurrentDebugLocation2(code->builder, LLVMInstructionGetDebugLoc(instruction));
    return LLVMBuildCall2(code->builder, type, function, args, (unsigned)count, "");
}

static bool touches_no_memory(LLVMValueRef call_or_function)
{
    LLVMAttributeRef memory =
        llvm_attribute(call_or_function, LLVMAttributeFunctionIndex, "memory");
    return memory && !LLVMGetEnumAttributeValue(memory);
}

bool llvm_call_is_pure(LLVMValueRef call)
{
    LLVMValueRef callee = llvm_callee(call);
    return callee && (touches_no_memory(call) || touches_no_memory(callee));
}

LLVMValueRef llvm_case_value(LLVMValueRef choice, unsigned successor)
{
#if LLVM_VERSION_MAJOR >= 22
    return LLVMGetSwitchCaseValue(choice, successor);
#else
    return LLVMGetOperand(choice, 2 * successor);
#endif
}
