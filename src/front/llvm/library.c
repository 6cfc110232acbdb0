/* Gives bodies to the functions of the C library and the compilers that device code calls.
 *
 * The bodies come from the files of bitcode that the build makes of library/. Only the functions
 * that the module declares are linked in, with those that they call. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

#define LIBRARY_MARK "troika-library"

static const char *const files[] = {TROIKA_LIBRARY_FILES};

static bool means_library(const Preparation *how, LLVMValueRef function)
{
    return function && LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
           (starts_with(llvm_name(function), "troika.") || !how->is_from_library ||
            how->is_from_library(how->context, function));
}

bool library_defines(LLVMValueRef function)
{
    return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, LIBRARY_MARK,
                                         strlen(LIBRARY_MARK)) != NULL;
}

/* ---- Functions that LLVM has intrinsics for ---- */

typedef enum MemoryForm { COPY, MOVE, FILL } MemoryForm;

/* The names that end in _chk come from _FORTIFY_SOURCE, and have one more argument. */
static const struct {
    const char *name;
    MemoryForm form;
} memory_functions[] = {
    {"memcpy", COPY},       {"memmove", MOVE},       {"memset", FILL},
    {"__memcpy_chk", COPY}, {"__memmove_chk", MOVE}, {"__memset_chk", FILL},
};

static bool operand_is(LLVMValueRef call, unsigned index, LLVMTypeKind kind)
{
    return index < LLVMGetNumArgOperands(call) &&
           LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, index))) == kind;
}

static void replace_by_intrinsic(Bitcode *code, LLVMValueRef call, MemoryForm form)
{
    if (!operand_is(call, 0, LLVMPointerTypeKind) || !operand_is(call, 2, LLVMIntegerTypeKind) ||
        !operand_is(call, 1, form == FILL ? LLVMIntegerTypeKind : LLVMPointerTypeKind))
        return;
    LLVMValueRef to = LLVMGetOperand(call, 0), from = LLVMGetOperand(call, 1);
    LLVMValueRef size = LLVMGetOperand(call, 2);
    if (LLVMGetFirstUse(call) && LLVMTypeOf(call) != LLVMTypeOf(to)) return;

    LLVMBuilderRef b = code->builder;
    LLVMPositionBuilderBefore(b, call);
    if (form == FILL)
        LLVMBuildMemSet(b, to, LLVMBuildTrunc(b, from, LLVMInt8TypeInContext(code->context), ""),
                        size, 1);
    else
        (form == COPY ? LLVMBuildMemCpy : LLVMBuildMemMove)(b, to, 1, from, 1, size);
    llvm_replace(call, to);
}

static void use_intrinsics(Bitcode *code, const Preparation *how)
{
    for (int i = 0; i < COUNT_OF(memory_functions); i++) {
        LLVMValueRef function = LLVMGetNamedFunction(code->module, memory_functions[i].name);
        if (!means_library(how, function)) continue;
        LlvmValues users = llvm_users(code->arena, function);
        LIST_FOR (user, users)
            if (llvm_callee(*user) == function)
                replace_by_intrinsic(code, *user, memory_functions[i].form);
    }
}

/* ---- Divisions of more than 64 bits ---- */

static LLVMValueRef negated_if(LLVMBuilderRef b, LLVMValueRef condition, LLVMValueRef x)
{
    return LLVMBuildSelect(b, condition, LLVMBuildNeg(b, x, ""), x, "");
}

/* Calls library/division.c, which works on magnitudes in memory. */
static void divide_in_library(Bitcode *code, LLVMValueRef division, LLVMOpcode op)
{
    enum { QUOTIENT, REST, DIVISOR, COUNT, DIGIT_BITS = 32 };
    LLVMBuilderRef b = code->builder;
    LLVMTypeRef type = LLVMTypeOf(division), i32 = LLVMInt32TypeInContext(code->context);
    unsigned words = (LLVMGetIntTypeWidth(type) + 63) / 64;
    LLVMTypeRef stored = LLVMIntTypeInContext(code->context, 64 * (words + 1));
    LLVMValueRef args[] = {[COUNT] = LLVMConstInt(i32, words * 64 / DIGIT_BITS, false)};
    LLVMPositionBuilderBefore(
        b, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(llvm_function_of(division))));
    for (int i = 0; i < COUNT; i++) args[i] = LLVMBuildAlloca(b, stored, "digits");

    LLVMPositionBuilderBefore(b, division);
    LLVMBuildStore(b, LLVMConstNull(stored), args[QUOTIENT]);
    bool is_signed = op == LLVMSDiv || op == LLVMSRem,
         is_quotient = op == LLVMSDiv || op == LLVMUDiv;
    LLVMValueRef is_negative[2];
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef x = LLVMGetOperand(division, i);
        if (is_signed) {
            is_negative[i] = LLVMBuildICmp(b, LLVMIntSLT, x, LLVMConstNull(type), "");
            x = negated_if(b, is_negative[i], x);
        }
        LLVMBuildStore(b, LLVMBuildZExt(b, x, stored, ""), args[i ? DIVISOR : REST]);
    }
    llvm_build_call(code, "troika.divide", LLVMVoidTypeInContext(code->context), args,
                    COUNT_OF(args));
    LLVMValueRef result = LLVMBuildLoad2(b, stored, args[is_quotient ? QUOTIENT : REST], "");
    result = LLVMBuildTrunc(b, result, type, "");
    if (is_signed)
        result = negated_if(
            b, is_quotient ? LLVMBuildXor(b, is_negative[0], is_negative[1], "") : is_negative[0],
            result);
    llvm_replace(division, result);
}

static void call_for_wide_divisions(Bitcode *code, LLVMValueRef function)
{
    LlvmValues instructions = llvm_instructions(code->arena, function);
    LIST_FOR (instruction, instructions) {
        LLVMOpcode op = llvm_opcode(*instruction);
        LLVMTypeRef type = LLVMTypeOf(*instruction);
        if ((op == LLVMSDiv || op == LLVMUDiv || op == LLVMSRem || op == LLVMURem) &&
            LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 64)
            divide_in_library(code, *instruction, op);
    }
}

/* std::shared_ptr asks this of glibc, to learn whether its counts must be atomic. */
static void define_threading_flag(Bitcode *code)
{
    LLVMValueRef flag = LLVMGetNamedGlobal(code->module, "__libc_single_threaded");
    if (!flag) return;
    LLVMSetInitializer(flag, LLVMConstNull(LLVMGlobalGetValueType(flag)));
    LLVMSetGlobalConstant(flag, true);
    LLVMSetLinkage(flag, LLVMPrivateLinkage);
}

/* ---- Linking ---- */

/* Without a handler, LLVM would end the process at an error. */
static void note_error(LLVMDiagnosticInfoRef info, void *err)
{
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError) return;
    char *text = LLVMGetDiagInfoDescription(info);
    error_set(err, "cannot use the device library: %s", text);
    LLVMDisposeMessage(text);
}

LLVMModuleRef library_load(Bitcode *code, const char *name, Error *err)
{
    const char *path =
        arena_printf(code->arena, "%s/lib/troika/bitcode/%s.bc", code->input->root, name);
    LLVMMemoryBufferRef bytes;
    char *why;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &why)) {
        error_set(err, "cannot read %s: %s; install troika again", path, why);
        LLVMDisposeMessage(why);
        return NULL;
    }
    LLVMModuleRef file;
    return LLVMGetBitcodeModuleInContext2(code->context, bytes, &file) ? NULL : file;
}

/* Makes private whatever the module must not be bound to, and returns whether anything is left. The
 * linker takes private and `linkonce` functions only if something refers to them. */
static bool offer_functions(Bitcode *code, const Preparation *how, LLVMModuleRef file)
{
    LLVMAttributeRef mark =
        LLVMCreateStringAttribute(code->context, LIBRARY_MARK, strlen(LIBRARY_MARK), "", 0);
    bool is_any_wanted = false;
    FOR_FUNCTIONS (function, file) {
        if (LLVMIsDeclaration(function)) continue;
        LLVMValueRef declared = LLVMGetNamedFunction(code->module, llvm_name(function));
        bool is_wanted = LLVMGetLinkage(function) == LLVMExternalLinkage &&
                         means_library(how, declared) &&
                         LLVMGlobalGetValueType(declared) == LLVMGlobalGetValueType(function);
        LLVMSetLinkage(function, is_wanted ? LLVMLinkOnceODRLinkage : LLVMInternalLinkage);
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, mark);
        is_any_wanted |= is_wanted;
    }
    return is_any_wanted;
}

/* One file may need another, so this goes round until each in turn has had nothing to add. */
static bool link_files(Bitcode *code, const Preparation *how, Error *err)
{
    for (int i = 0, idle = 0; idle < COUNT_OF(files); i = (i + 1) % COUNT_OF(files), idle++) {
        LLVMModuleRef file = library_load(code, files[i], err);
        if (!file) return false;
        if (!offer_functions(code, how, file)) {
            LLVMDisposeModule(file);
            continue;
        }
        if (LLVMLinkModules2(code->module, file)) return false;
        idle = 0;
    }
    return true;
}

bool library_link(Bitcode *code, const Preparation *how, Error *err)
{
    if (!traps_cut_paths(code, err)) return false;
    use_intrinsics(code, how);
    define_threading_flag(code);
    FOR_FUNCTIONS (function, code->module) {
        intrinsics_expand(code, function);
        extremes_take_by_value(code, function);
    }

    /* The library is compiled for the host, and OpenCL C has none of its functions. */
    if (code->input->language != FRONT_OPENCL) {
        FOR_FUNCTIONS (function, code->module) call_for_wide_divisions(code, function);
        LLVMDiagnosticHandler handler = LLVMContextGetDiagnosticHandler(code->context);
        void *handler_context = LLVMContextGetDiagnosticContext(code->context);
        LLVMContextSetDiagnosticHandler(code->context, note_error, err);
        bool is_linked = link_files(code, how, err);
        LLVMContextSetDiagnosticHandler(code->context, handler, handler_context);
        if (!is_linked) return false;
    }
    FOR_FUNCTIONS (function, code->module) {
        if (LLVMIsDeclaration(function) || !library_defines(function)) continue;
        LLVMSetLinkage(function, LLVMInternalLinkage);
        intrinsics_expand(code, function);
    }
    return true;
}
