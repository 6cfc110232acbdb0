/* Compiles the marked text, and decides what is inlined and exported. */
#include "front/openmp/device/device.h"

#include "front/import/signature.h"
#include "front/openmp/team/team.h"
#include "front/syntax/bit_fields.h"

#include <string.h>

/* ---- Features ---- */

static unsigned features_of_call(Lower *l, LLVMValueRef call, LLVMValueRef callee)
{
    const char *name = llvm_name(callee);
    if (!strcmp(name, MARKER_PIECE_NAME)) {
        int number = (int)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
        return directive_features(openmp_of(l)->source->directives.at[number]);
    }
    if (!strcmp(name, MARKER_LOCK_NAME)) return HAS_CRITICAL;
    if (!strcmp(name, "__troika_address") || !strcmp(name, "__troika_parameter"))
        return USES_REGION;
    if (routine_features(name)) return routine_features(name);
    unsigned features = device_features(l, callee);
    if (features & HAS_CONSTRUCT) features |= CALLS_CONSTRUCT;
    if (features & SEES_TEAM) features |= CALLS_FOR_TEAM;
    return features;
}

/* They are noted by name, since inlining deletes functions and their memory is used again. */
unsigned device_features(Lower *l, LLVMValueRef function)
{
    const char *name = arena_strdup(l->arena, llvm_name(function));
    if (LLVMIsDeclaration(function))
        return markers_have(name) || symbols_is_from_library(l, function) ? 0 : CALLS_OTHER_FILE;
    void **slot = ir_name_slot(&openmp_of(l)->features, name);
    if (*slot) return *(unsigned *)*slot;
    unsigned *features = *slot = NEW(l->arena, unsigned);
    if (bitcode_linkage(l->code, function) == LLVMWeakAnyLinkage) *features = CALLS_OTHER_FILE;
    LlvmValues instructions = llvm_instructions(l->arena, function);
    LIST_FOR (each, instructions) {
        if (llvm_callee(*each)) *features |= features_of_call(l, *each, llvm_callee(*each));
        if (indirect_uses_vtable(*each)) *features |= USES_VTABLE;
        LlvmValues candidates = indirect_candidates(l->code, *each);
        LIST_FOR (candidate, candidates) *features |= features_of_call(l, *each, *candidate);
        for (int i = 0; openmp_of(l)->has_cores && i < LLVMGetNumOperands(*each); i++)
            if (symbols_is_host_variable(l, llvm_base_of(LLVMGetOperand(*each, (unsigned)i))))
                *features |= USES_REGION;
    }
    return *features;
}

/* ---- Preparing ---- */

static bool is_exported(Lower *l, LLVMValueRef function)
{
    return ir_name_find(&openmp_of(l)->exported, llvm_name(function));
}

/* The host's linker chooses the definition of an external function, even if this file has one. But
 * what a function with constructs means depends on where it is called. */
static Inlining inlining(void *lower, LLVMValueRef function)
{
    Lower *l = lower;
    LLVMLinkage linkage = bitcode_linkage(l->code, function);
    unsigned features = device_features(l, function);
    if (linkage == LLVMWeakAnyLinkage || symbols_stands_in_for(l, function)) return INLINE_NEVER;
    if (features & ~(unsigned)(CALLS_OTHER_FILE | USES_VTABLE)) return INLINE_ALWAYS;
    return linkage == LLVMExternalLinkage ? INLINE_NEVER : INLINE_IF_CHEAP;
}

static void rewrite(void *lower, LLVMValueRef function)
{
    Bitcode *code = ((Lower *)lower)->code;
    const char *name = llvm_name(function);
    if (!strcmp(name, "omp_set_lock") || !strcmp(name, "omp_set_nest_lock"))
        llvm_call_before(code, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function)),
                         MARKER_LOCK_NAME, LLVMVoidTypeInContext(code->context), NULL, 0, false);
    crossing_settle(code, function);
}

/* An operator such as max depends on the sign, so that of its variable must not be a guess. */
static void fix_signs(Bitcode *code, const char *marker, int copy_operand)
{
    LLVMValueRef function = LLVMGetNamedFunction(code->module, marker);
    if (!function) return;
    FOR_USES (use, function) {
        LLVMValueRef copy = LLVMGetOperand(LLVMGetUser(use), (unsigned)copy_operand);
        IrType type = markers_number_type(LLVMGetUser(use));
        if (LLVMIsAAllocaInst(copy) && (ir_is_integer(type) || type.scalar == IR_BOOL))
            variables_name(code, copy, variables_name_of(code, copy).name,
                           type.scalar == IR_BOOL ? SIGN_BOOL
                           : ir_is_signed(type)   ? SIGN_SIGNED
                                                  : SIGN_UNSIGNED);
    }
}

static bool refine(void *lower, LLVMValueRef function)
{
    return crossing_settle(((Lower *)lower)->code, function);
}

/* Gives each function that the linker may bind to another file's the parameters for that. */
static void adapt_for_linking(Lower *l)
{
    LlvmValues linked = {0};
    FOR_FUNCTIONS (function, l->code->module) {
        LLVMLinkage linkage = LLVMGetLinkage(function);
        bool is_named = linkage == LLVMExternalLinkage || linkage == LLVMWeakAnyLinkage;
        if (LLVMIsDeclaration(function) ? bitcode_is_programs_own(function)
                                        : is_named && !symbols_stands_in_for(l, function))
            LIST_PUSH(l->arena, linked, function);
    }
    LIST_FOR (function, linked) {
        LLVMValueRef adapted = signature_for_linking(l, *function);
        if (adapted && LLVMIsDeclaration(adapted)) bitcode_mark_programs_own(adapted);
        if (!adapted && LLVMIsDeclaration(*function))
            *ir_name_slot(&openmp_of(l)->unlinkable, arena_strdup(l->arena, llvm_name(*function))) =
                l;
    }
}

static void add_exported(Lower *l, LlvmValues *roots)
{
    Openmp *openmp = openmp_of(l);
    LIST_FOR (each, openmp->source->declared) {
        const Decl *decl = *each;
        bool is_in_every_user = l->unit->is_cxx && clang_Cursor_isFunctionInlined(decl->cursor);
        if (!decl->is_function || !decl->is_defined || !decl->is_external ||
            decl->is_in_system_header || is_in_every_user)
            continue;
        LLVMValueRef function = bitcode_function_named(l->code, ast_link_name(l->unit, decl));
        if (!function || LLVMIsDeclaration(function)) continue;
        *ir_name_slot(&openmp->exported, arena_strdup(l->arena, llvm_name(function))) = l;
        LIST_PUSH(l->arena, *roots, function);
    }
}

static void add_indirect(Lower *l, LlvmValues *roots)
{
    LlvmValues functions = {0};
    LIST_FOR (decl, openmp_of(l)->source->indirect) {
        LLVMValueRef function = bitcode_function_named(l->code, ast_link_name(l->unit, *decl));
        if (function) LIST_PUSH(l->arena, functions, function);
    }
    if (functions.count)
        LIST_PUSH(l->arena, *roots, indirect_accept_host_pointers(l->code, functions));
}

bool device_compile(Lower *l, Constructs regions, Error *err)
{
    enum { REDUCED_COPY_OPERAND = 5, ATOMIC_OWN_OPERAND = 4 };
    Openmp *openmp = openmp_of(l);
    const FrontInput *in = openmp->source->input;
    LIST_FOR (instances, regions) openmp->has_cores |= instances->at[0]->flags & TROIKA_CORE;
    openmp->marked = mark_text(l, regions);

    const char *header = arena_printf(l->arena, "%s/include/troika/markers.h", in->root);
    const char *text = openmp->marked.text;
    if (bit_fields_differ(l->unit, in))
        text = bit_fields_as_in_gcc(l->arena, in, header, text, err);
    if (!text) return false;

    /* The last flag makes a global of each local constant, which a region can use as it is. */
    const char *flags[] = {"-include", header, "-fmerge-all-constants"};
    Preparation how = {.context = l, inlining, symbols_is_from_library, rewrite, refine};
    if (!bitcode_compile(l->code, l->arena, in, text, (Strings){flags, COUNT_OF(flags)}, err) ||
        !roots_find(l, regions, &how.roots, err))
        return false;
    bitcode_read_hints(l->code, in->text);
    bitcode_define_aliases(l->code);
    symbols_classify_functions(l);
    adapt_for_linking(l);
    add_exported(l, &how.roots);
    add_indirect(l, &how.roots);
    if (!bitcode_prepare(l->code, &how, err)) return false;
    fix_signs(l->code, MARKER_REDUCTION_NAME, REDUCED_COPY_OPERAND);
    fix_signs(l->code, MARKER_ATOMIC_NAME, ATOMIC_OWN_OPERAND);
    LIST_FOR (instances, regions)
        LIST_FOR (o, *instances)
            if ((*o)->root) (*o)->features = device_features(l, (*o)->root);
    return true;
}

/* ---- Importing ---- */

static bool call(Lower *l, Call *call)
{
    LLVMValueRef callee = llvm_callee(call->instruction);
    if (starts_with(call->name, "llvm.threadlocal.address"))
        symbols_variable(l, call_operand(call, 0));
    if (markers_import(l, call) || routine_import(l, call)) return true;
    if (!bitcode_is_programs_own(callee) && import_builtin(l, call)) return true;
    if (!starts_with(call->name, "llvm.")) symbols_check_undefined(l, callee);
    return false;
}

static void declare(Lower *l, Function *function)
{
    const char *library_name = symbols_stands_in_for(l, function->llvm);
    if (library_name) function->name = function->link_name = function->ir->name = library_name;
    function->ir->is_exported = function->is_defined && is_exported(l, function->llvm);
    if (!function->is_defined || library_name || function->ir->is_exported ||
        device_features(l, function->llvm) & ~(unsigned)(USES_REGION | USES_VTABLE))
        context_add_parameters(l, function->ir);
}

static void finish(Lower *l, Function *function)
{
    const IrNode *pattern = l->func->body;
    l->block = l->func->body = ir_block(l->b, NULL);
    openmp_of(l)->values = (Map){0};
    context_enter(l);
    pieces_copy(l, pattern);
    sharing_settle(l, l->func->body);
}

const Dialect openmp_dialect = {call, symbols_variable, declare, finish};

void device_import_pending(Lower *l)
{
    import_pending(l);
    LIST_FOR (each, l->functions) {
        Function *function = *each;
        if (!symbols_stands_in_for(l, function->llvm)) continue;
        function->is_defined = false;
        if (function->error) function->ir->body = NULL;
        function->error = NULL;
    }
}

static void import_one(Lower *l, void *function)
{
    import_function(l, function);
}

/* A function that no device can run is no error here. It becomes one only if a region calls it, in
 * this file or when the program is linked at launch. */
void device_import_exported(Lower *l)
{
    FOR_FUNCTIONS (function, l->code->module)
        if (is_exported(l, function)) lower_attempt(l, import_one, function);
    device_import_pending(l);
}
