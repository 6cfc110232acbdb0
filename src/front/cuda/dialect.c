/* Lowers what CUDA adds to C++ in device code. Most of CUDA's functions are written in
 * include/troika/cuda/device, in terms of the few primitives that are lowered here. */
#include "front/cuda/dialect.h"

#include "ir/math.h"

#include <stdlib.h>
#include <string.h>

#define PRIMITIVE "__troika_cuda_"

/* ---- Primitives ---- */

typedef void Handler(Lower *l, Call *call);

static void inline_ptx(Lower *l, Call *call)
{
    lower_fail(l, l->b->place,
               "inline PTX is not supported, since only NVIDIA's GPUs run it; write it in C++, or "
               "with an intrinsic such as __shfl_sync");
}

/* The arguments are whom it waits for, then perhaps a value, then perhaps a lane. */
static void barrier(Lower *l, Call *call)
{
    IrNode *node = ir_statement(l->b, IR_BARRIER, NULL, NULL);
    for (int i = 0; i < call->count; i++)
        ir_append(l->b, node,
                  lower_pin(l, "argument",
                            call_argument(l, call, i, i == 1 ? SIGN_UNSIGNED : SIGN_SIGNED)));
    lower_emit(l, node);
    if (call->count == 1) return;
    node->var = ir_var_new(l->b, "exchanged", IR_VAR_FIXED, ir_type(IR_U32));
    call_returns(l, call, ir_use(l->b, node->var));
}

static void fence(Lower *l, Call *call)
{
    grid_of(l)->has_fence = true;
}

/* Forbids contraction and reassociation. That affects the whole file, since the IR has one set of
 * floating-point rules for a module. */
static void round_each(Lower *l, Call *call)
{
    l->b->module->float_rules.contract = l->b->module->float_rules.reassociate = false;
}

/* atomic() and quick() take the operation's name as their first argument. */
static const char *operation_of(Lower *l, const Call *call)
{
    return llvm_string(l->arena, call_operand(call, 0));
}

static void atomic(Lower *l, Call *call)
{
    Sign sign = LLVMIsNull(call_operand(call, 1)) ? SIGN_UNSIGNED : SIGN_SIGNED;
    grid_atomic(l, operation_of(l, call), call, 2, sign);
}

static void quick(Lower *l, Call *call)
{
    IrNode *operands[IR_MATH_MAX_ARGS];
    for (int i = 1; i < call->count; i++)
        operands[i - 1] = call_argument(l, call, i, SIGN_UNSIGNED);
    const char *name = arena_printf(l->arena, IR_QUICK "%s", operation_of(l, call));
    call_returns(l, call, ir_math(l->b, ir_math_named(name), operands));
}

static IrNode *position_of(Lower *l, IrOp op, int dimension)
{
    return lower_cast(l, ir_type(IR_U32), grid_position(l, op, dimension));
}

static void position(Lower *l, Call *call)
{
    call_returns(l, call,
                 position_of(l, (IrOp)LLVMConstIntGetZExtValue(call_operand(call, 0)),
                             (int)LLVMConstIntGetZExtValue(call_operand(call, 1))));
}

static const struct Primitive {
    const char *name;
    Handler *lower;
    bool is_pure;
} primitives[] = {
    {"inline_ptx", inline_ptx}, {"barrier", barrier},         {"exchange", barrier},
    {"fence", fence},           {"round_each", round_each},   {"atomic", atomic},
    {"quick", quick, true},     {"position", position, true},
};

/* The name may be mangled, as _Z, its length, itself and the types. */
static const struct Primitive *primitive_named(const char *name)
{
    if (starts_with(name, "_Z")) name += strlen("_Z") + strspn(name + strlen("_Z"), "0123456789");
    for (int i = 0; starts_with(name, PRIMITIVE) && i < COUNT_OF(primitives); i++)
        if (starts_with(name + strlen(PRIMITIVE), primitives[i].name)) return &primitives[i];
    return NULL;
}

/* ---- Other functions ---- */

/* Whether the program declares the function __device__ itself, and so defines it in some file. */
static bool is_programs_own(CudaFile *file, LLVMValueRef function)
{
    return cuda_marks(file, function)->is_device &&
           !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
}

static bool lower_own_call(Lower *l, Call *call)
{
    const struct Primitive *primitive = primitive_named(call->name);
    if (primitive) primitive->lower(l, call);
    if (primitive || volatile_call(l, call)) return true;
    LLVMValueRef callee = llvm_callee(call->instruction);
    if (!callee) return false;
    if (!is_programs_own(cuda_file(l), callee) && total_call(l, call)) return true;
    if (!strcmp(call->name, "troika_cuda_configure"))
        lower_fail(
            l, l->b->place,
            "a kernel cannot launch another (dynamic parallelism); launch both from the host");
    return false;
}

static void declare(Lower *l, Function *function)
{
    const CudaMarks *marks = cuda_marks(cuda_file(l), function->llvm);
    function->ir->is_exported = function->is_defined && function->is_external && marks->is_device;
    if (marks->is_unlinkable)
        lower_fail(l, l->b->place,
                   "clang does not describe the parameters of '%s', which is in another file; "
                   "define it in its header",
                   function->name);
    if (function->is_defined || marks->is_device) return;
    if (bitcode_is_in_system_header(l->code, function->llvm) || starts_with(function->name, "__"))
        lower_fail(l, l->b->place,
                   "'%s' is not available on the device; call it before or after the kernel",
                   function->name);
    lower_fail(l, l->b->place, "'%s' is the host's; declare it __device__ to call it here",
               function->name);
}

/* ---- Variables ---- */

/* The IR operation for blockIdx, gridDim, threadIdx or blockDim; IR_OP_COUNT for any other value.
 */
static IrOp position_named(LLVMValueRef global)
{
    static const char *const names[] = {"blockIdx", "gridDim", "threadIdx", "blockDim"};
    for (int i = 0; LLVMIsAGlobalVariable(global) && i < COUNT_OF(names); i++)
        if (!strcmp(llvm_name(global), names[i])) return (IrOp)(IR_GROUP_ID + i);
    return IR_OP_COUNT;
}

/* Replaces the loads of x, y and z by pure calls, so that only unusual code needs them in memory.
 */
static bool replace_position_loads(Bitcode *code, LLVMValueRef function)
{
    LLVMTypeRef word = LLVMInt32TypeInContext(code->context);
    LlvmValues all = llvm_instructions(code->arena, function);
    bool is_changed = false;
    LIST_FOR (each, all) {
        if (!LLVMIsALoadInst(*each) || LLVMTypeOf(*each) != word) continue;
        int64_t offset;
        IrOp op = position_named(llvm_constant_base(code, LLVMGetOperand(*each, 0), &offset));
        if (op == IR_OP_COUNT || offset % 4 || offset < 0 || offset / 4 >= GRID_DIMENSIONS)
            continue;
        LLVMValueRef args[] = {LLVMConstInt(word, op, false),
                               LLVMConstInt(word, (uint64_t)offset / 4, false)};
        llvm_replace(*each,
                     llvm_call_before(code, *each, PRIMITIVE "position", word, args, 2, true));
        is_changed = true;
    }
    return is_changed;
}

static IrNode *position_in_memory(Lower *l, IrOp op, const char *name)
{
    IrBuilder *b = l->b;
    IrNode *home = grid_of(l)->group ? grid_of(l)->item : l->func->body;
    IrVar *array = ir_array_var_new(b, name, ir_type(IR_U32), 4);
    for (int d = GRID_DIMENSIONS - 1; d >= 0; d--)
        lower_prepend(
            l, home,
            ir_store(b, ir_index(b, ir_use(b, array), ir_i64(b, d), 4), position_of(l, op, d)));
    lower_prepend(l, home, ir_statement(b, IR_ARRAY, array, ir_i64(b, GRID_DIMENSIONS)));
    return ir_use(b, array);
}

static IrNode *variable(Lower *l, LLVMValueRef global)
{
    const char *name = llvm_name(global);
    IrOp op = position_named(global);
    if (op != IR_OP_COUNT) return position_in_memory(l, op, name);
    const CudaMarks *marks = cuda_marks(cuda_file(l), global);
    if (marks->is_shared) return grid_shared_variable(l, global);
    bool is_local = starts_with(name, "_ZZ") || starts_with(name, "_ZGVZ");
    bool has_value = LLVMIsGlobalConstant(global) && !LLVMIsDeclaration(global);
    if (!marks->is_device && !is_local && !has_value && !starts_with(name, "__troika_"))
        lower_fail(l, l->b->place,
                   "'%s' exists only on the host; pass it as an argument, or declare it __device__",
                   bitcode_source_name(l->code, global));
    return NULL;
}

const Dialect cuda_dialect = {lower_own_call, variable, declare};

/* ---- In LLVM's IR ---- */

static bool is_from_library(void *file, LLVMValueRef function)
{
    return !is_programs_own(file, function);
}

static void rewrite(void *context, LLVMValueRef function)
{
    Bitcode *code = ((CudaFile *)context)->lower->code;
    total_rewrite(code, function);
    volatile_rewrite(code, function);
}

static bool refine(void *context, LLVMValueRef function)
{
    Bitcode *code = ((CudaFile *)context)->lower->code;
    bool is_changed = replace_position_loads(code, function);
    return total_refine(code, function) || is_changed;
}

Preparation cuda_preparation(CudaFile *file)
{
    FOR_FUNCTIONS (function, file->lower->code->module) {
        const struct Primitive *primitive = primitive_named(llvm_name(function));
        if (primitive && primitive->is_pure) llvm_make_pure(function);
    }
    return (Preparation){{0}, file, grid_inlining, is_from_library, rewrite, refine};
}
