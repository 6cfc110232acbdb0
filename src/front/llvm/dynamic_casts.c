/* dynamic_cast, without descriptions of types on the device.
 *
 * A vptr tells both the class of the whole object and which part of it is pointed to. So the answer
 * for each virtual table is worked out here, by the rules of [expr.dynamic.cast], from the
 * descriptions that section 2.9.5 of the Itanium C++ ABI defines. */
#include "front/llvm/vtables.h"

enum { OFFSET_TO_TOP = -2, TYPE = -1 };

/* The objects of one class that a search has found. */
typedef struct Found {
    int count; /* only 0, 1 and more are told apart */
    int64_t offset;
    bool is_public;
} Found;

typedef struct Search {
    Vtables tables;
    const Vtable *table; /* of the operand */
    int word_bytes;
    LLVMValueRef source_type, target_type;
    Found source, targets, targets_around_source;
    bool is_incomplete; /* a class is described in another file */
} Search;

/* A part of the whole object, and the object of the target class that it lies in, if any. */
typedef struct Part {
    LLVMValueRef type;
    int64_t offset, target_offset;
    bool is_public, is_in_target, is_public_in_target;
} Part;

static int64_t offset_in(const Vtable *table, int64_t slot)
{
    LLVMValueRef entry = vtable_entry(table, slot);
    return llvm_opcode(entry) == LLVMIntToPtr ? LLVMConstIntGetSExtValue(LLVMGetOperand(entry, 0))
                                              : 0;
}

static void note(Found *found, int64_t offset, bool is_public)
{
    if (!found->count || found->offset != offset) found->count++;
    found->offset = offset;
    found->is_public |= is_public;
}

/* A virtual base's offset is in the table of the part that derives from it. */
static int64_t virtual_offset(Search *s, const Part *derived, int64_t entry_bytes)
{
    LIST_FOR (table, s->tables)
        if (table->global == s->table->global &&
            -offset_in(table, OFFSET_TO_TOP) == derived->offset)
            return offset_in(table, entry_bytes / s->word_bytes);
    s->is_incomplete = true;
    return 0;
}

static void visit(Search *s, Part part)
{
    enum { IS_VIRTUAL = 1, IS_PUBLIC = 2, OFFSET_SHIFT = 8, SOLE_BASE = 2, FIRST_OF_BASES = 4 };
    if (part.type == s->target_type) {
        note(&s->targets, part.offset, part.is_public);
        part.is_in_target = part.is_public_in_target = true;
        part.target_offset = part.offset;
    }
    if (part.type == s->source_type && part.offset == -offset_in(s->table, OFFSET_TO_TOP)) {
        note(&s->source, part.offset, part.is_public);
        if (part.is_in_target)
            note(&s->targets_around_source, part.target_offset, part.is_public_in_target);
        return;
    }
    LLVMValueRef description =
        LLVMIsAGlobalVariable(part.type) ? LLVMGetInitializer(part.type) : NULL;
    s->is_incomplete |= !description;
    int length = description ? LLVMGetNumOperands(description) : 0;
    Part base = part;
    if (length == SOLE_BASE + 1) {
        base.type = LLVMGetOperand(description, SOLE_BASE);
        visit(s, base);
    }
    for (unsigned i = FIRST_OF_BASES; (int)i + 1 < length; i += 2) {
        int64_t flags = LLVMConstIntGetSExtValue(LLVMGetOperand(description, i + 1));
        int64_t offset = flags >> OFFSET_SHIFT;
        base.type = LLVMGetOperand(description, i);
        base.offset =
            part.offset + (flags & IS_VIRTUAL ? virtual_offset(s, &part, offset) : offset);
        base.is_public = part.is_public && flags & IS_PUBLIC;
        base.is_public_in_target = part.is_public_in_target && flags & IS_PUBLIC;
        visit(s, base);
    }
}

/* The result for the search's table, or NULL if that cannot be the operand's. */
static LLVMValueRef answer(Bitcode *code, Search s, LLVMValueRef operand)
{
    LLVMValueRef type = vtable_entry(s.table, TYPE);
    if (!type) return NULL;
    visit(&s, (Part){type, .is_public = true});
    if (!s.source.count || s.is_incomplete) return NULL;
    const Found *found = &s.targets_around_source;
    if (found->count != 1 || !found->is_public) found = s.source.is_public ? &s.targets : NULL;
    if (!found || found->count != 1 || !found->is_public) return LLVMConstNull(LLVMTypeOf(operand));
    LLVMValueRef distance = LLVMConstInt(LLVMInt64TypeInContext(code->context),
                                         (uint64_t)(found->offset - s.source.offset), true);
    return LLVMBuildGEP2(code->builder, LLVMInt8TypeInContext(code->context), operand, &distance, 1,
                         "");
}

void dynamic_cast_resolve(Bitcode *code, LLVMValueRef call, Vtables tables)
{
    LLVMBuilderRef b = code->builder;
    LLVMValueRef operand = LLVMGetOperand(call, 0);
    Search s = {tables, NULL, (int)LLVMPointerSize(code->layout), LLVMGetOperand(call, 1),
                LLVMGetOperand(call, 2)};
    LLVMBasicBlockRef after = llvm_split_block(code, call);
    LLVMValueRef vptr = LLVMBuildLoad2(b, LLVMTypeOf(operand), operand, "vptr");
    LLVMValueRef result = LLVMConstNull(LLVMTypeOf(operand));
    LLVMValueRef is_known = LLVMConstNull(LLVMInt1TypeInContext(code->context));
    LIST_FOR (table, tables) {
        s.table = table;
        LLVMValueRef value = answer(code, s, operand);
        if (!value) continue;
        LLVMValueRef is_this = LLVMBuildICmp(b, LLVMIntEQ, vptr, vtable_address(code, table), "");
        result = LLVMBuildSelect(b, is_this, value, result, "");
        is_known = LLVMBuildOr(b, is_known, is_this, "");
    }
    LLVMBasicBlockRef unknown = LLVMInsertBasicBlockInContext(code->context, after, "");
    LLVMBuildCondBr(b, is_known, after, unknown);
    LLVMPositionBuilderAtEnd(b, unknown);
    traps_build(code, "dynamic_cast works only on objects that this file's device code has made, "
                      "of classes whose virtual functions this file defines");
    llvm_replace(call, result);
}
