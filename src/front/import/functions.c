/* Functions and calls. A function of the IR takes the parts of LLVM's parameters. If its result has
 * several parts, it first takes the address at which to store them. */
#include "front/import/body.h"

#include "front/syntax/token.h"

#include <ctype.h>
#include <string.h>

static LLVMTypeRef result_type(LLVMValueRef function)
{
    return LLVMGetReturnType(LLVMGlobalGetValueType(function));
}

/* Other files know a function by the linker's name. The rest get one that people can read. */
static const char *name_in_ir(Lower *l, const Function *function)
{
    bool is_linked = function->is_external && !function->is_in_every_user;
    if (is_linked || !starts_with(function->link_name, "_Z")) return function->link_name;
    char *name = arena_printf(l->arena, "%s.%d", function->name, l->functions.count);
    for (char *c = name; c < name + strlen(function->name); c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    return name;
}

static void add_parameter(Lower *l, IrFunc *func, const char *name, IrType type)
{
    LIST_PUSH(l->arena, func->params, ir_var_new(l->b, name, IR_VAR_FIXED, type));
}

static void add_signature(Lower *l, IrFunc *func, LLVMValueRef function)
{
    PartTypes results = import_part_types(l, result_type(function));
    if (results.count == 1) func->result = results.at[0].type;
    if (results.count > 1) add_parameter(l, func, "result", ir_type(IR_PTR));
    for (LLVMValueRef param = LLVMGetFirstParam(function); param; param = LLVMGetNextParam(param)) {
        ValueName name = variables_name_of(l->code, param);
        PartTypes parts = import_part_types(l, LLVMTypeOf(param));
        LIST_FOR (part, parts)
            add_parameter(l, func, name.name, import_type_with_sign(part->type, name.sign));
    }
}

Function *import_function(Lower *l, LLVMValueRef llvm)
{
    Function *function = map_get(&l->function_of, llvm);
    if (function) return function;
    LLVMLinkage linkage = bitcode_linkage(l->code, llvm);
    function = NEW(l->arena, Function);
    *function = (Function){
        llvm,
        bitcode_source_name(l->code, llvm),
        arena_strdup(l->arena, llvm_name(llvm)),
        .is_defined = !LLVMIsDeclaration(llvm),
        .is_external = linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage,
        .is_weak = linkage == LLVMWeakAnyLinkage || linkage == LLVMExternalWeakLinkage,
        .is_in_every_user = linkage == LLVMLinkOnceODRLinkage || linkage == LLVMWeakODRLinkage ||
                            linkage == LLVMAvailableExternallyLinkage};
    IrFunc signature = {.result = ir_type(IR_VOID)};
    add_signature(l, &signature, llvm);
    IrFunc *func = function->ir = ir_func_new(l->b, name_in_ir(l, function), signature.result);
    func->params = signature.params;
    Place place = bitcode_place(l->code, llvm);
    if (place.file) func->place = place;
    map_put(l->arena, &l->function_of, llvm, function);
    map_put(l->arena, &l->function_of, func, function);
    LIST_PUSH(l->arena, l->functions, function);
    if (l->dialect->declare) l->dialect->declare(l, function);
    return function;
}

static void define(Lower *l, void *context)
{
    Function *function = context;
    IrFunc *func = l->func = function->ir;
    l->b->place = func->place;
    l->block = func->body = ir_block(l->b, NULL);
    IrNodes args = {0};
    for (int i = import_part_types(l, result_type(function->llvm)).count > 1;
         i < func->params.count; i++)
        LIST_PUSH(l->arena, args, ir_use(l->b, func->params.at[i]));
    import_body(l, function->llvm, args, true);
    IrNodes all = l->block->kids;
    if (func->result.scalar != IR_VOID && (!all.count || all.at[all.count - 1]->op != IR_RETURN))
        lower_emit(l, ir_statement(l->b, IR_RETURN, NULL, ir_number(l->b, func->result, 0)));
    if (l->dialect->finish) l->dialect->finish(l, function);
}

static void define_as_trap(Lower *l, const Function *function, const char *cause)
{
    l->b->place = function->ir->place;
    l->block = function->ir->body = ir_block(l->b, NULL);
    lower_trap(l, arena_printf(l->arena, "'%s' cannot run on a device: %s", function->name, cause));
}

void import_pending(Lower *l)
{
    int first = l->functions_done;
    while (l->functions_done < l->functions.count) {
        Function *function = l->functions.at[l->functions_done++];
        if (function->is_defined && !lower_attempt(l, define, function)) {
            function->error = arena_strdup(l->arena, l->error.message);
            define_as_trap(l, function, error_cause(&l->error));
        } else if (!function->is_defined && function->is_weak && !l->is_whole_program) {
            define_as_trap(l, function, "it is weak, and no file defines it");
        }
    }
    for (int i = first; i < l->functions.count; i++) {
        const char *fault = import_fault_of_candidate(l, l->functions.at[i]);
        if (!fault) continue;
        define_as_trap(l, l->functions.at[i], fault);
        l->functions.at[i]->error = NULL;
    }
}

Functions import_reached(Lower *l, IrFunc *from)
{
    Functions reached = {0};
    Map seen = {0};
    for (int next = 0; from; from = next < reached.count ? reached.at[next++]->ir : NULL) {
        IrNodes calls = {0};
        if (from->body) ir_collect(l->arena, from->body, IR_CALL, &calls);
        LIST_FOR (call, calls) {
            Function *callee = map_get(&l->function_of, (*call)->callee);
            if (!callee || map_get(&seen, callee)) continue;
            LIST_PUSH(l->arena, reached, callee);
            map_put(l->arena, &seen, callee, callee);
        }
    }
    return reached;
}

/* ---- Calls ---- */

/* The callee may change a struct that it gets `byval`, so it gets a copy. */
static IrNode *copy_of(Lower *l, IrNode *address, LLVMTypeRef type)
{
    IrNode *copy = memory_temporary(l, "argument", type), *outer = l->block;
    IrType word = copy->var->element;
    int step = ir_size_bytes(word);
    address = lower_pin(l, "argument", address);
    IrVar *index = lower_open_loop(
        l, "word", ir_i64(l->b, (int64_t)LLVMABISizeOfType(l->code->layout, type) / step));
    lower_emit(l,
               ir_store(l->b, lower_index(l, lower_again(l, copy), ir_use(l->b, index), step),
                        ir_load(l->b, word, lower_index(l, address, ir_use(l->b, index), step))));
    lower_enter(l, outer);
    return copy;
}

static void check_prototype(Lower *l, const Call *call, LLVMValueRef callee)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(callee);
    bool fits = !LLVMIsFunctionVarArg(type) && (int)LLVMCountParams(callee) == call->count &&
                LLVMGetReturnType(type) == LLVMTypeOf(call->instruction);
    for (int i = 0; fits && i < call->count; i++)
        fits = LLVMTypeOf(LLVMGetParam(callee, (unsigned)i)) == LLVMTypeOf(call_operand(call, i));
    if (!fits)
        lower_fail(l, l->b->place,
                   "device code can call '%s' only with a prototype and without `...`; declare "
                   "each of its parameters",
                   bitcode_source_name(l->code, callee));
}

static IrNodes call_function(Lower *l, const Call *call, LLVMValueRef callee)
{
    check_prototype(l, call, callee);
    IrFunc *func = import_function(l, callee)->ir;
    LLVMTypeRef type = result_type(callee);
    IrNode *node = ir_statement(l->b, IR_CALL, NULL, NULL);
    node->callee = func;
    IrNode *storage =
        import_part_types(l, type).count > 1 ? memory_temporary(l, "result", type) : NULL;
    if (storage) ir_append(l->b, node, lower_again(l, storage));
    for (int i = 0; i < call->count; i++) {
        LLVMAttributeRef by_value = llvm_attribute(callee, (unsigned)i + 1, "byval");
        IrNodes parts = import_parts(l, call_operand(call, i), SIGN_EITHER);
        if (by_value) parts.at[0] = copy_of(l, parts.at[0], LLVMGetTypeAttributeValue(by_value));
        LIST_FOR (part, parts)
            ir_append(l->b, node, lower_cast(l, func->params.at[node->kids.count]->type, *part));
    }
    lower_emit(l, node);
    IrNodes result = storage ? memory_read(l, storage, type, 0, SIGN_EITHER) : (IrNodes){0};
    if (func->result.scalar == IR_VOID) return result;
    node->var = ir_var_new(l->b, "result", IR_VAR_FIXED, func->result);
    LIST_PUSH(l->arena, result, ir_use(l->b, node->var));
    return result;
}

static IrNodes call_of(Lower *l, LLVMValueRef instruction)
{
    LLVMValueRef callee = llvm_callee(instruction);
    if (!callee)
        lower_fail(l, l->b->place,
                   "inline assembly is not supported in device code; write it in C");
    Call call = {instruction, arena_strdup(l->arena, llvm_name(callee)),
                 (int)LLVMGetNumArgOperands(instruction)};
    if (!strcmp(call.name, BITCODE_ERROR)) {
        BitcodeError error = l->code->errors.at[LLVMConstIntGetZExtValue(call_operand(&call, 0))];
        lower_fail(l, error.place.file ? error.place : l->b->place, "%s", error.message);
    }
    if (LLVMIsDeclaration(callee) &&
        (l->dialect->call(l, &call) ||
         (!bitcode_is_programs_own(callee) && import_builtin(l, &call))))
        return call.result;
    if (starts_with(call.name, "llvm."))
        lower_fail(l, l->b->place, "'%s' is not supported in device code; write it in plain C",
                   call.name);
    return call_function(l, &call, callee);
}

static void try_call(Lower *l, void *context)
{
    Call *call = context;
    call->result = call_of(l, call->instruction);
}

IrNodes import_call(Lower *l, LLVMValueRef instruction)
{
    if (!indirect_is_candidate_call(instruction)) return call_of(l, instruction);

    /* The language may refuse a candidate that the program never calls. */
    Call call = {instruction};
    if (lower_attempt(l, try_call, &call)) return call.result;
    lower_trap(l, arena_strdup(l->arena, error_cause(&l->error)));
    if (!LLVMGetFirstUse(instruction)) return (IrNodes){0};
    return constants_parts(l, LLVMConstNull(LLVMTypeOf(instruction)));
}
