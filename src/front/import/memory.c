/* Variables, arrays, addresses, loads and stores. */
#include "front/import/body.h"

#include "front/syntax/token.h"

static int64_t size_of(const Lower *l, LLVMTypeRef type)
{
    return (int64_t)LLVMABISizeOfType(l->code->layout, type);
}

/* ---- Variables and arrays ---- */

LLVMTypeRef memory_variable_type(Lower *l, LLVMValueRef alloca)
{
    LLVMValueRef count = LLVMGetOperand(alloca, 0);
    LLVMTypeRef whole = LLVMGetAllocatedType(alloca);
    LLVMTypeRef type = import_is_one_part(whole) ? whole : NULL;
    if (!LLVMIsAConstantInt(count) || LLVMConstIntGetZExtValue(count) != 1) return NULL;
    FOR_USES (use, alloca) {
        LLVMValueRef user = LLVMGetUser(use);
        if (llvm_lifetime_of(user, NULL) || llvm_is_remark(user) ||
            starts_with(llvm_callee_name(user), IMPORT_TAKES_PLACES))
            continue;
        LLVMValueRef moved =
            LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) : LLVMIsALoadInst(user);
        if (!moved || moved == alloca || LLVMGetOrdering(user) != LLVMAtomicOrderingNotAtomic ||
            (type && type != LLVMTypeOf(moved)))
            return NULL;
        type = LLVMTypeOf(moved);
    }
    return type && import_is_one_part(type) && size_of(l, type) == size_of(l, whole) ? type : NULL;
}

static IrNode *declare_array(Lower *l, const char *name, LLVMTypeRef type, IrNode *count,
                             int align_bytes, Sign sign)
{
    IrType element = import_storage_element(l, type);
    if (ir_is_integer(element) && sign)
        element = sign == SIGN_BOOL && element.scalar == IR_U8
                      ? ir_type(IR_BOOL)
                      : lower_integer_type(ir_size_bytes(element), sign == SIGN_SIGNED);
    int64_t each = (size_of(l, type) + ir_size_bytes(element) - 1) / ir_size_bytes(element);
    if (each != 1) count = lower_binary(l, IR_MUL, count, ir_i64(l->b, each));
    if (align_bytes < ir_size_bytes(element)) align_bytes = ir_size_bytes(element);
    IrVar *array = ir_array_var_new(l->b, name, element, align_bytes);
    lower_emit(l, ir_statement(l->b, IR_ARRAY, array, count));
    return ir_use(l->b, array);
}

void memory_declare_array(Lower *l, Slot *slot)
{
    LLVMValueRef alloca = slot->value;
    ValueName name = variables_name_of(l->code, alloca);
    IrNode *count =
        lower_cast(l, ir_type(IR_I64), import_scalar(l, LLVMGetOperand(alloca, 0), SIGN_EITHER));
    LIST_PUSH(l->arena, slot->parts,
              declare_array(l, name.name, LLVMGetAllocatedType(alloca), count,
                            (int)LLVMGetAlignment(alloca), name.sign));
}

IrNode *memory_temporary(Lower *l, const char *name, LLVMTypeRef type)
{
    return declare_array(l, name, type, ir_i64(l->b, 1),
                         (int)LLVMABIAlignmentOfType(l->code->layout, type), SIGN_EITHER);
}

static Slot *variable_at(const Lower *l, LLVMValueRef pointer)
{
    Slot *slot = slot_of(l, pointer);
    return slot && slot->variable_type ? slot : NULL;
}

IrNode *import_place(Lower *l, LLVMValueRef pointer, IrType type)
{
    const Slot *variable = variable_at(l, pointer);
    if (variable) return ir_use(l->b, variable->vars.at[0]);
    return ir_load(l->b, type, import_scalar(l, pointer, SIGN_EITHER));
}

/* ---- Addresses ---- */

/* A constant offset is written in units of what lies there, so that it reads as a subscript. */
static IrNode *offset_by(Lower *l, IrNode *address, int64_t offset_bytes, int64_t unit_bytes)
{
    if (unit_bytes < 1 || offset_bytes % unit_bytes) unit_bytes = 1;
    return lower_index(l, address, ir_i64(l->b, offset_bytes / unit_bytes), unit_bytes);
}

/* The size of what is loaded or stored at the address, or 1. */
static int64_t accessed_bytes(const Lower *l, LLVMValueRef address)
{
    LLVMValueRef user = LLVMIsAInstruction(address) ? LLVMGetUser(LLVMGetFirstUse(address)) : NULL;
    if (user && LLVMIsAStoreInst(user)) return size_of(l, LLVMTypeOf(LLVMGetOperand(user, 0)));
    return user && LLVMIsALoadInst(user) ? size_of(l, LLVMTypeOf(user)) : 1;
}

IrNode *memory_address(Lower *l, LLVMValueRef element_pointer)
{
    LLVMTargetDataRef layout = l->code->layout;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element_pointer);
    IrNode *address = import_scalar(l, LLVMGetOperand(element_pointer, 0), SIGN_EITHER);
    for (int i = 1; i < LLVMGetNumOperands(element_pointer); i++) {
        LLVMValueRef index = LLVMGetOperand(element_pointer, (unsigned)i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
            int64_t offset = (int64_t)LLVMOffsetOfElement(layout, type, member);
            type = LLVMStructGetTypeAtIndex(type, member);
            address = offset_by(l, address, offset, LLVMABIAlignmentOfType(layout, type));
        } else if (i == 1 && size_of(l, type) == 1 && LLVMIsAConstantInt(index)) {
            address = offset_by(l, address, LLVMConstIntGetSExtValue(index),
                                accessed_bytes(l, element_pointer));
        } else {
            if (i > 1) type = LLVMGetElementType(type);
            address =
                lower_index(l, address, import_scalar(l, index, SIGN_SIGNED), size_of(l, type));
        }
    }
    return address;
}

/* ---- Loads and stores ---- */

/* The largest power of two that divides an address at this offset from an aligned one. */
static int alignment_at(int align_bytes, int64_t offset_bytes)
{
    while (offset_bytes % align_bytes) align_bytes /= 2;
    return align_bytes;
}

/* The pieces in which a part moves: itself, unless it is misaligned or has an odd size. */
static PartTypes pieces_of(Lower *l, PartType part, int align_bytes)
{
    PartTypes pieces = {0};
    int size_bytes = (part.bits + 7) / 8, known = alignment_at(align_bytes, part.offset_bytes);
    int needed = size_bytes < (int)sizeof(void *) ? size_bytes : (int)sizeof(void *);
    if (size_bytes == ir_size_bytes(part.type) && known >= needed) {
        LIST_PUSH(l->arena, pieces, part);
        return pieces;
    }
    if (part.type.scalar == IR_LONG_DOUBLE)
        lower_fail(l, l->b->place, "a long double in a packed struct is not supported; align it");
    for (int done = 0, step; done < size_bytes; done += step) {
        step = alignment_at(known, done);
        while (done + step > size_bytes) step /= 2;
        LIST_PUSH(l->arena, pieces,
                  {lower_integer_type(step, false), 8 * step, part.offset_bytes + done});
    }
    return pieces;
}

static IrNode *address_of(Lower *l, const IrNode *whole, PartType piece)
{
    return offset_by(l, lower_again(l, whole), piece.offset_bytes, ir_size_bytes(piece.type));
}

/* A GPU moves the members of a float4 in one access only if it knows how they lie. */
static IrNode *promising(IrNode *access, PartType piece, int align_bytes)
{
    const IrNode *base = ir_kid(access, 0);
    while (base->op == IR_INDEX) base = ir_kid(base, 0);
    if (base->op == IR_VAR && base->var->kind > IR_VAR_MUTABLE) return access;
    int known = alignment_at(align_bytes, piece.offset_bytes);
    if (known > IR_MOST_ACCESS_ALIGNMENT) known = IR_MOST_ACCESS_ALIGNMENT;
    if (known > ir_size_bytes(piece.type)) access->align_bytes = (uint8_t)known;
    return access;
}

static PartTypes parts_in_memory(Lower *l, LLVMTypeRef type, int *align_bytes)
{
    if (!*align_bytes) *align_bytes = (int)LLVMABIAlignmentOfType(l->code->layout, type);
    PartTypes parts = import_part_types(l, type);
    if (parts.count > 1 && parts.at[0].bits % 8 && LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        lower_fail(l, l->b->place,
                   "device code cannot keep a vector of bits in memory; use an integer");
    return parts;
}

IrNodes memory_read(Lower *l, IrNode *address, LLVMTypeRef type, int align_bytes, Sign sign)
{
    PartTypes types = parts_in_memory(l, type, &align_bytes);
    IrNodes parts = {0};
    if (types.count > 1) address = lower_pin(l, "address", address);
    LIST_FOR (part, types) {
        if (ir_is_integer(part->type) && sign)
            part->type = lower_integer_type(ir_size_bytes(part->type), sign == SIGN_SIGNED);
        PartTypes pieces = pieces_of(l, *part, align_bytes);
        IrNodes loads = {0};
        LIST_FOR (piece, pieces)
            LIST_PUSH(l->arena, loads,
                      promising(ir_load(l->b, piece->type, address_of(l, address, *piece)), *piece,
                                align_bytes));
        if (pieces.count > 1) loads = operators_repack(l, loads, pieces, (PartTypes){part, 1, 1});
        LIST_FOR (load, loads)
            LIST_PUSH(l->arena, parts,
                      pieces.count > 1
                          ? *load
                          : import_truncated(l, lower_cast(l, part->type, *load), part->bits));
    }
    return parts;
}

void memory_write(Lower *l, IrNode *address, LLVMTypeRef type, int align_bytes, IrNodes parts)
{
    PartTypes types = parts_in_memory(l, type, &align_bytes);
    for (int i = 0; i < types.count; i++) {
        PartTypes pieces = pieces_of(l, types.at[i], align_bytes);
        IrNodes values = {&parts.at[i], 1, 1};
        if (types.count > 1 || pieces.count > 1) address = lower_pin(l, "address", address);
        if (pieces.count > 1 || pieces.at[0].bits != types.at[i].bits)
            values = operators_repack(l, values, (PartTypes){&types.at[i], 1, 1}, pieces);
        for (int k = 0; k < pieces.count; k++)
            lower_emit(l,
                       promising(ir_store(l->b, address_of(l, address, pieces.at[k]), values.at[k]),
                                 pieces.at[k], align_bytes));
    }
}

/* clang marks the load of a bool with the range of its values. */
static bool loads_bool(LLVMValueRef load)
{
    LLVMValueRef end = llvm_node_operand(llvm_metadata(load, "range"), 1);
    return end && LLVMIsAConstantInt(end) && LLVMGetIntTypeWidth(LLVMTypeOf(end)) == 8 &&
           LLVMConstIntGetZExtValue(end) == 2;
}

static bool holds_integers(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && import_is_one_part(type);
}

IrNodes memory_load(Lower *l, LLVMValueRef load, Sign wanted)
{
    LLVMValueRef pointer = LLVMGetOperand(load, 0);
    LLVMTypeRef type = LLVMTypeOf(load);
    IrNodes parts = {0};
    if (variable_at(l, pointer) || loads_bool(load)) {
        IrNode *value = import_place(l, pointer, ir_type(IR_BOOL));
        if (value->type.scalar == IR_BOOL)
            value = lower_cast(l, import_part_types(l, type).at[0].type, value);
        LIST_PUSH(l->arena, parts, value);
        return parts;
    }
    Sign sign = holds_integers(type) ? signs_in_memory(l, pointer, wanted) : SIGN_EITHER;
    return memory_read(l, import_scalar(l, pointer, SIGN_EITHER), type, (int)LLVMGetAlignment(load),
                       sign);
}

static void set_variable(Lower *l, Slot *variable, LLVMValueRef store)
{
    LLVMValueRef value = LLVMGetOperand(store, 0);
    bool declares = variable->declared_by == store;
    if (values_is_undefined(value)) {
        if (declares) values_declare(l, variable);
        return;
    }
    IrNode *part = values_parts(l, value, signs_of_variable(l, variable->value)).at[0];
    if (declares) values_declare(l, variable);
    IrVar *var = variable->vars.at[0];
    part = lower_cast(l, var->type, part);
    if (declares)
        ir_append(l->b, ir_kid(l->block, l->block->kids.count - 1), part);
    else
        lower_emit(l, ir_statement(l->b, IR_SET, var, part));
}

void memory_store(Lower *l, LLVMValueRef store)
{
    LLVMValueRef value = LLVMGetOperand(store, 0), pointer = LLVMGetOperand(store, 1);
    if (variable_at(l, pointer)) {
        set_variable(l, variable_at(l, pointer), store);
        return;
    }
    if (values_is_undefined(value) && LLVMIsAAllocaInst(llvm_base_of(pointer))) return;
    LLVMTypeRef type = LLVMTypeOf(value);
    Sign sign =
        holds_integers(type) ? signs_in_memory(l, pointer, signs_of_value(l, value)) : SIGN_EITHER;
    IrNodes parts = values_parts(l, value, sign);
    LIST_FOR (part, parts) {
        bool is_bool = (*part)->op == IR_CAST && ir_kid(*part, 0)->type.scalar == IR_BOOL;
        if (ir_size_bytes((*part)->type) == 1 && (sign == SIGN_BOOL || (is_bool && !sign)) &&
            (is_bool || ((*part)->op == IR_CONST && (*part)->value.u <= 1)))
            *part = lower_cast(l, ir_type(IR_BOOL), *part);
        else
            *part = import_with_sign(l, *part, sign);
    }
    memory_write(l, import_scalar(l, pointer, SIGN_EITHER), type, (int)LLVMGetAlignment(store),
                 parts);
}
