/* Splits a kernel's arguments into scalars, and builds the function that puts them together. */
#include "front/grid/grid.h"

/* Enough for 4 KiB of arguments, whether as single words or as one struct. Further or larger
 * structs are passed in memory, since drivers are slow to compile a kernel that copies that many
 * parameters into an array. */
enum { MOST_PARTS = 1100, LARGEST_IN_PARTS_BYTES = 4096 };

enum { SPIR_LOCAL_SPACE = 3 };

/* ---- Parts ---- */

/* `offset` is where the value lies in the whole argument, in bytes. */
static void add_parts(Lower *l, GridArgument *argument, const char *name, CType *type,
                      int64_t offset)
{
    if (ctype_is_scalar(type)) {
        /* In device code a function's address is a number, which the launch must leave alone. */
        bool is_number = type->kind == CTYPE_POINTER && type->element->kind == CTYPE_FUNCTION;
        LIST_PUSH(l->arena, argument->parts,
                  {name, is_number ? ctype_scalar(l->unit, IR_U64) : type, offset});
    } else if (type->kind == CTYPE_RECORD && !type->is_opaque) {
        LIST_FOR (field, type->fields)
            add_parts(l, argument, arena_printf(l->arena, "%s.%s", name, field->name), field->type,
                      offset + field->offset_bits / 8);
    } else if (type->size_bytes > 0) {
        CType *element = type->element
                             ? type->element
                             : ctype_scalar(l->unit, ctype_storage_element(l->unit, type).scalar);
        int64_t count = type->element ? type->count : type->size_bytes / element->size_bytes;
        for (int64_t i = 0; i < count; i++)
            add_parts(l, argument, name, element, offset + i * element->size_bytes);
    }
}

static bool is_large(Lower *l, const GridArgument *argument, Place place, int parts_so_far)
{
    CType *type = argument->type;
    if (type->kind != CTYPE_RECORD) return false;
    if (type->size_bytes > GRID_MOST_ARGUMENT_BYTES)
        lower_fail(
            l, place,
            "'%s' has %lld bytes, and an argument of a kernel at most %d; put it in a buffer",
            argument->name, (long long)type->size_bytes, GRID_MOST_ARGUMENT_BYTES);
    int64_t words = type->size_bytes / ir_size_bytes(ctype_storage_element(l->unit, type));
    return type->size_bytes > LARGEST_IN_PARTS_BYTES || parts_so_far + words > MOST_PARTS + 1;
}

/* The type of the first of LLVM's parameters that hold the source's; NULL if there is none. */
static LLVMTypeRef passed_type(const Signature *kernel, const Parameter *param)
{
    if (param->passing == PASS_IN_PIECES)
        return param->pieces.count ? param->pieces.at->type : NULL;
    return LLVMTypeOf(LLVMGetParam(kernel->function, (unsigned)param->first));
}

static bool is_of_kind(LLVMTypeRef type, LLVMTypeKind kind)
{
    return type && LLVMGetTypeKind(type) == kind;
}

static GridArgument split(Lower *l, const Signature *kernel, const Parameter *param, Place place,
                          int parts_so_far)
{
    GridArgument argument = {*param->name ? param->name : "unnamed", param->type};
    LLVMTypeRef passed = passed_type(kernel, param);
    argument.is_shared = is_of_kind(passed, LLVMPointerTypeKind) &&
                         LLVMGetPointerAddressSpace(passed) == SPIR_LOCAL_SPACE;
    argument.is_in_memory = is_large(l, &argument, place, parts_so_far);
    add_parts(l, &argument, argument.name,
              argument.is_in_memory ? ctype_pointer(l->unit, param->type) : param->type, 0);
    return argument;
}

/* ---- The function ---- */

static LLVMTypeRef part_type(Lower *l, const GridPart *part)
{
    return part->type->ir.scalar == IR_BOOL ? LLVMInt1TypeInContext(l->code->context)
                                            : signature_llvm_type(l, part->type);
}

/* Stores the parts, which are the entry's parameters from `first` on, in a copy of the argument. */
static LLVMValueRef assemble(Lower *l, LLVMValueRef entry, const GridArgument *argument, int first)
{
    LLVMBuilderRef builder = l->code->builder;
    LLVMValueRef copy = signature_copy(l, argument->name, argument->type);
    LIST_FOR (part, argument->parts) {
        LLVMValueRef value = LLVMGetParam(entry, (unsigned)first++);
        if (part->type->ir.scalar == IR_BOOL)
            value = LLVMBuildZExt(builder, value, signature_llvm_type(l, part->type), "");
        LLVMBuildStore(builder, value, signature_address(l, copy, part->offset_bytes));
    }
    return copy;
}

static LLVMValueRef handle_for(Lower *l, LLVMTypeRef type, LLVMValueRef value)
{
    LLVMBuilderRef builder = l->code->builder;
    const char *name = arena_printf(l->arena, GRID_HANDLE "%s", llvm_type_name(l->arena, type));
    LLVMBasicBlockRef block = LLVMGetInsertBlock(builder);
    LLVMValueRef end = LLVMBuildUnreachable(builder);
    LLVMValueRef handle = llvm_call_before(l->code, end, name, type, &value, 1, true);
    LLVMInstructionEraseFromParent(end);
    LLVMPositionBuilderAtEnd(builder, block);
    return handle;
}

static LLVMValueRef converted(Lower *l, LLVMValueRef value, LLVMTypeRef type)
{
    LLVMBuilderRef builder = l->code->builder;
    if (LLVMTypeOf(value) == type) return value;
    if (is_of_kind(type, LLVMTargetExtTypeKind)) return handle_for(l, type, value);
    if (!is_of_kind(type, LLVMPointerTypeKind))
        return LLVMBuildIntCast2(builder, value, type, 0, "");
    return is_of_kind(LLVMTypeOf(value), LLVMPointerTypeKind)
               ? LLVMBuildAddrSpaceCast(builder, value, type, "")
               : LLVMBuildIntToPtr(builder, value, type, "");
}

static void define_entry(Lower *l, const Signature *kernel, const GridEntry *entry)
{
    LlvmValues args = {0};
    int first = 0;
    for (int i = 0; i < kernel->params.count; i++) {
        const Parameter *param = &kernel->params.at[i];
        const GridArgument *argument = &entry->arguments.at[i];
        LLVMValueRef value = ctype_is_scalar(argument->type) || argument->is_in_memory
                                 ? LLVMGetParam(entry->function, (unsigned)first)
                                 : assemble(l, entry->function, argument, first);
        if (param->passing == PASS_IN_PIECES)
            signature_pass_from(l, param, value, &args);
        else
            LIST_PUSH(l->arena, args, converted(l, value, passed_type(kernel, param)));
        first += argument->parts.count;
    }
    signature_call(l, kernel->function, args);
    LLVMBuildRetVoid(l->code->builder);
}

GridEntry grid_entry(Lower *l, const Signature *kernel)
{
    GridEntry entry = {.place = bitcode_place(l->code, kernel->function)};
    LIST(LLVMTypeRef) types = {0};
    LIST_FOR (param, kernel->params) {
        GridArgument argument = split(l, kernel, param, entry.place, GRID_PARAMS + types.count);
        LIST_FOR (part, argument.parts) LIST_PUSH(l->arena, types, part_type(l, part));
        LIST_PUSH(l->arena, entry.arguments, argument);
    }
    entry.function = signature_begin_thunk(
        l, arena_printf(l->arena, "%s" GRID_KERNEL, llvm_name(kernel->function)),
        LLVMFunctionType(LLVMVoidTypeInContext(l->code->context), types.at, (unsigned)types.count,
                         false));
    unsigned next = 0;
    LIST_FOR (argument, entry.arguments)
        LIST_FOR (part, argument->parts)
            variables_name(l->code, LLVMGetParam(entry.function, next++), argument->name,
                           debug_sign(part->type));
    define_entry(l, kernel, &entry);

    /* Even a weak kernel runs this file's body, since the launch has chosen this file. */
    LLVMSetLinkage(kernel->function, LLVMExternalLinkage);
    return entry;
}
