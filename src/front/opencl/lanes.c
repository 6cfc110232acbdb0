/* Splits vectors into their lanes, so that those become variables and expressions as scalars do.
 *
 *     before   t = *p; t.y = 1; *p = t        after   p[1] = 1
 *
 * clang loads and stores whole vectors, and four lanes for a vector of three. That would be a race
 * between items that write different lanes, so only those that the source names are accessed. */
#include "front/opencl/dialect.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_LANES = 16 };

static LLVMValueRef number(Bitcode *code, unsigned value)
{
    return LLVMConstInt(LLVMInt32TypeInContext(code->context), value, false);
}

static void build_before(Bitcode *code, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(code->builder, instruction);
    LLVMSetCurrentDebugLocation2(code->builder, LLVMInstructionGetDebugLoc(instruction));
}

/* Loads a lane at the place of `access`, or stores it if `value` is not NULL. */
static LLVMValueRef access_lane(Bitcode *code, LLVMValueRef access, LLVMTypeRef element,
                                LLVMValueRef lane, LLVMValueRef value)
{
    LLVMValueRef vector = LLVMGetOperand(access, value ? 1 : 0);
    LLVMValueRef address = LLVMBuildInBoundsGEP2(code->builder, element, vector, &lane, 1, "");
    LLVMValueRef narrow = value ? LLVMBuildStore(code->builder, value, address)
                                : LLVMBuildLoad2(code->builder, element, address, "");
    unsigned offset = (unsigned)LLVMABISizeOfType(code->layout, element);
    if (LLVMIsAConstantInt(lane)) offset *= (unsigned)LLVMConstIntGetZExtValue(lane);
    unsigned both = offset | LLVMGetAlignment(access);
    LLVMSetAlignment(narrow, both & -both);
    return narrow;
}

static void erase_if_unused(LLVMValueRef value)
{
    if (LLVMIsAInstruction(value) && !LLVMGetFirstUse(value)) LLVMInstructionEraseFromParent(value);
}

/* ---- Stores ---- */

/* Whether the value is what the memory holds just before the store. */
static bool is_old_value(LLVMValueRef value, LLVMValueRef store)
{
    if (!LLVMIsALoadInst(value) || LLVMGetOperand(value, 0) != LLVMGetOperand(store, 1))
        return false;
    LLVMValueRef between = LLVMGetPreviousInstruction(store);
    while (between && between != value && !LLVMIsAStoreInst(between) && !LLVMIsACallInst(between))
        between = LLVMGetPreviousInstruction(between);
    return between == value;
}

/* The lane of an operand that a shuffle gives as `lane`, with that operand; or NULL for none. */
static LLVMValueRef shuffled_from(LLVMValueRef shuffle, unsigned *lane)
{
    int picked = LLVMGetMaskValue(shuffle, *lane);
    if (picked == LLVMGetUndefMaskElem()) return NULL;
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
    *lane = (unsigned)picked % count;
    return LLVMGetOperand(shuffle, (unsigned)picked / count);
}

/* The vector whose lane the store must write as `lane`, or NULL if that lane needs no write. */
static LLVMValueRef written_from(LLVMValueRef store, unsigned *lane)
{
    LLVMValueRef value = LLVMGetOperand(store, 0);
    if (LLVMIsAConstant(value)) {
        LLVMValueRef element = LLVMGetAggregateElement(value, *lane);
        return element && LLVMIsUndef(element) ? NULL : value;
    }
    if (!LLVMIsAShuffleVectorInst(value)) return value;
    unsigned own = *lane;
    LLVMValueRef from = shuffled_from(value, lane);
    return from && *lane == own && is_old_value(from, store) ? NULL : from;
}

static void store_lanes(Bitcode *code, LLVMValueRef store, LLVMTypeRef type)
{
    LLVMValueRef values[MOST_LANES];
    unsigned count = LLVMGetVectorSize(type);
    for (unsigned i = 0; i < count; i++) {
        unsigned lane = i;
        LLVMValueRef from = written_from(store, &lane);
        values[i] =
            from ? LLVMBuildExtractElement(code->builder, from, number(code, lane), "") : NULL;
    }
    for (unsigned i = 0; i < count; i++)
        if (values[i])
            access_lane(code, store, LLVMGetElementType(type), number(code, i), values[i]);
}

static void split_store(Bitcode *code, LLVMValueRef store, LLVMTypeRef type)
{
    LLVMValueRef value = LLVMGetOperand(store, 0);
    build_before(code, store);
    if (LLVMIsAInsertElementInst(value) && is_old_value(LLVMGetOperand(value, 0), store))
        access_lane(code, store, LLVMGetElementType(type), LLVMGetOperand(value, 2),
                    LLVMGetOperand(value, 1));
    else
        store_lanes(code, store, type);
    LLVMInstructionEraseFromParent(store);
    erase_if_unused(value);
}

/* ---- Loads ---- */

/* The lanes of a vector that are used, as a set of bits. */
static unsigned used_lanes(LLVMValueRef vector)
{
    unsigned used = 0;
    FOR_USES (use, vector) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAExtractElementInst(user) && LLVMIsAConstantInt(LLVMGetOperand(user, 1))) {
            used |= 1U << LLVMConstIntGetZExtValue(LLVMGetOperand(user, 1)) % MOST_LANES;
        } else if (LLVMIsAShuffleVectorInst(user)) {
            for (unsigned i = 0; i < LLVMGetNumMaskElements(user); i++) {
                unsigned lane = i;
                if (shuffled_from(user, &lane) == vector) used |= 1U << lane;
            }
        } else {
            return ~0U;
        }
    }
    return used;
}

static void split_load(Bitcode *code, LLVMValueRef load, LLVMTypeRef type)
{
    unsigned count = LLVMGetVectorSize(type), used = used_lanes(load);
    build_before(code, load);
    LLVMValueRef vector = LLVMGetPoison(type);
    for (unsigned i = 0; i < count; i++) {
        if (!(used >> i & 1)) continue;
        LLVMValueRef lane =
            access_lane(code, load, LLVMGetElementType(type), number(code, i), NULL);
        vector = LLVMBuildInsertElement(code->builder, vector, lane, number(code, i), "");
    }
    llvm_replace(load, vector);
}

/* The type of the vector that a load or a store moves, or NULL. */
static LLVMTypeRef accessed_vector(LLVMValueRef instruction, LLVMOpcode opcode)
{
    if (LLVMGetInstructionOpcode(instruction) != opcode) return NULL;
    LLVMTypeRef type =
        LLVMTypeOf(opcode == LLVMStore ? LLVMGetOperand(instruction, 0) : instruction);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    return is_vector && LLVMGetVectorSize(type) <= MOST_LANES ? type : NULL;
}

static void split_accesses(Bitcode *code, LLVMValueRef function)
{
    LlvmValues all = llvm_instructions(code->arena, function);
    LIST_FOR (store, all) {
        LLVMTypeRef type = accessed_vector(*store, LLVMStore);
        if (type) split_store(code, *store, type);
    }
    all = llvm_instructions(code->arena, function);
    LIST_FOR (load, all) {
        LLVMTypeRef type = accessed_vector(*load, LLVMLoad);
        if (type) split_load(code, *load, type);
    }
}

bool opencl_split_vectors(Bitcode *code, Error *err)
{
    FOR_FUNCTIONS (function, code->module) split_accesses(code, function);
    return bitcode_run_passes(code, "function(scalarizer)", err);
}
