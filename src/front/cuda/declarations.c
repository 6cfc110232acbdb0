/* Finds a file's kernels, device functions and device variables, by the annotations that stand for
 * CUDA's keywords. */
#include "front/cuda/dialect.h"

#include <string.h>

CudaMarks *cuda_marks(CudaFile *file, LLVMValueRef global)
{
    Arena *arena = file->marks.arena = file->lower->arena;
    CudaMarks *marks = ir_name_find(&file->marks, llvm_name(global));
    if (marks) return marks;
    marks = NEW(arena, CudaMarks);
    marks->is_hidden = LLVMGetVisibility(global) == LLVMHiddenVisibility;
    return *ir_name_slot(&file->marks, arena_strdup(arena, llvm_name(global))) = marks;
}

static void mark(CudaMarks *marks, const char *keyword)
{
    marks->is_shared |= starts_with(keyword, "shared");
    marks->is_managed |= starts_with(keyword, "managed");
    marks->is_device |=
        marks->is_managed || starts_with(keyword, "device") || starts_with(keyword, "constant");
}

static int number_at(LLVMValueRef aggregate, unsigned index)
{
    return (int)LLVMConstIntGetSExtValue(LLVMGetAggregateElement(aggregate, index));
}

static void add_closure(CudaFile *file, LLVMValueRef constructor, int lambda)
{
    Lower *l = file->lower;
    Signature signature;
    if (signature_of(l, constructor, &signature))
        LIST_PUSH(l->arena, file->closures, {lambda, signature.params.at->type->element});
}

/* Each annotation is a struct of the global, the text, a file, a line and the arguments. */
static void read_annotations(CudaFile *file)
{
    Bitcode *code = file->lower->code;
    LLVMValueRef table = LLVMGetNamedGlobal(code->module, "llvm.global.annotations");
    LLVMValueRef rows = table ? LLVMGetInitializer(table) : NULL;
    for (int i = 0; rows && i < LLVMGetNumOperands(rows); i++) {
        LLVMValueRef row = LLVMGetOperand(rows, (unsigned)i);
        CudaMarks *marks = cuda_marks(file, LLVMGetOperand(row, 0));
        const char *text = llvm_string(code->arena, LLVMGetOperand(row, 1));
        if (!text) continue;
        mark(marks, text);
        if (!LLVMIsAGlobalVariable(LLVMGetOperand(row, 4))) continue;
        LLVMValueRef arguments = LLVMGetInitializer(LLVMGetOperand(row, 4));
        if (!strcmp(text, CUDA_CLOSURE))
            add_closure(file, LLVMGetOperand(row, 0), number_at(arguments, 0));
        if (strcmp(text, CUDA_KERNEL) != 0) continue;
        marks->is_kernel = true;
        marks->definition = number_at(arguments, 0);
        marks->most_threads = number_at(arguments, 1);
    }
    if (table) LLVMDeleteGlobal(table);
}

/* ---- Variables ---- */

static bool is_texture(LLVMValueRef global)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    return name && (!strcmp(name, "struct.texture") || starts_with(name, "struct.texture."));
}

/* CUDA runs no constructor of a shared variable. clang runs that of a static variable unless the
 * variable's guard is set. */
static void skip_constructor(Bitcode *code, LLVMValueRef shared)
{
    if (!starts_with(llvm_name(shared), "_Z")) return;
    LLVMValueRef guard = LLVMGetNamedGlobal(
        code->module, arena_printf(code->arena, "_ZGV%s", llvm_name(shared) + strlen("_Z")));
    LlvmValues users = guard ? llvm_users(code->arena, guard) : (LlvmValues){0};
    LIST_FOR (user, users)
        if (LLVMIsALoadInst(*user)) llvm_replace(*user, LLVMConstInt(LLVMTypeOf(*user), 1, false));
}

static void read_variable(CudaFile *file, LLVMValueRef global)
{
    Lower *l = file->lower;
    const char *section = LLVMGetSection(global);
    CudaMarks *marks = cuda_marks(file, global);
    if (section && starts_with(section, CUDA_SECTION)) mark(marks, section + strlen(CUDA_SECTION));
    marks->is_device |= is_texture(global);
    if (marks->is_shared) skip_constructor(l->code, global);
    if (!marks->is_device || marks->is_shared || LLVMIsDeclaration(global) ||
        starts_with(llvm_name(global), "_ZZ"))
        return;
    CudaVariable variable = {global,
                             bitcode_source_name(l->code, global),
                             arena_strdup(l->arena, llvm_name(global)),
                             LLVMGetLinkage(global),
                             debug_variable(l, global),
                             marks};
    if (!variable.source.qualified_name && LLVMIsGlobalConstant(global)) return; /* a table */
    if (!variable.source.qualified_name)
        lower_fail(l, variable.source.place,
                   "'%s' belongs to a class or a template, which a variable of the device cannot; "
                   "define it outside them",
                   variable.name);
    LIST_PUSH(l->arena, file->variables, variable);
}

/* ---- Functions ---- */

static bool is_used_by_code(LLVMValueRef function)
{
    FOR_USES (use, function)
        if (LLVMIsAInstruction(LLVMGetUser(use))) return true;
    return false;
}

static void read_kernel(CudaFile *file, LLVMValueRef function)
{
    Lower *l = file->lower;
    const char *name = bitcode_source_name(l->code, function);
    const CudaMarks *marks = cuda_marks(file, function);
    CudaKernel kernel = {
        arena_strndup(l->arena, name, strcspn(name, "<")),
        arena_strdup(l->arena, llvm_name(function)),
        LLVMGetLinkage(function),
        bitcode_place(l->code, function),
        span_is(token_next(file->source.kernels.at[marks->definition].head.begin), "template"),
        is_used_by_code(function),
        marks};
    if (!signature_of(l, function, &kernel.signature))
        lower_fail(l, kernel.place,
                   "the parameters of '%s' cannot be passed to a device; declare each of them, "
                   "without `...`",
                   kernel.name);

    /* The kernels are in the order of the text, with the instances of templates last. */
    LIST_PUSH(l->arena, file->kernels, kernel);
    CudaKernel *slot = &file->kernels.at[file->kernels.count - 1];
    for (; slot > file->kernels.at; slot--) {
        if (slot[-1].is_instance != kernel.is_instance
                ? kernel.is_instance
                : slot[-1].marks->definition <= kernel.marks->definition)
            break;
        *slot = slot[-1];
    }
    *slot = kernel;
}

static void read_function(CudaFile *file, LLVMValueRef function)
{
    const CudaMarks *marks = ir_name_find(&file->marks, llvm_name(function));
    LLVMLinkage linkage = LLVMGetLinkage(function);
    if (marks && marks->is_kernel && !LLVMIsDeclaration(function) &&
        linkage != LLVMAvailableExternallyLinkage)
        read_kernel(file, function);
    else if (marks && marks->is_device && cuda_is_external(linkage) &&
             linkage != LLVMLinkOnceODRLinkage && linkage != LLVMAvailableExternallyLinkage)
        LIST_PUSH(file->lower->arena, file->functions, function);
}

void cuda_find_declarations(Lower *l, void *context)
{
    CudaFile *file = cuda_file(l);
    read_annotations(file);
    for (LLVMValueRef global = LLVMGetFirstGlobal(l->code->module); global;
         global = LLVMGetNextGlobal(global))
        read_variable(file, global);
    FOR_FUNCTIONS (function, l->code->module) read_function(file, function);
}
