/* The host's calling convention packs a small struct into integers. After inlining, that leaves
 * members that are shifted into a word only to be shifted out again, which hides sizes and indices
 * from the optimiser.
 *
 * before: w = zext(a) | zext(b) << 32;  x = trunc(w >> 32)      after: x = b */
#include "front/llvm/bitcode.h"

#include <llvm-c/DebugInfo.h>

/* A hash function is made of the same operations, so the search is bounded. */
enum { MOST_STEPS = 100 };

/* The search for the value that holds `width` bits of a word. */
typedef struct Search {
    Bitcode *code;
    LLVMTypeRef type;
    int width, steps;
} Search;

typedef struct Source {
    LLVMValueRef value; /* NULL if the bits have several sources */
    int first_bit;
} Source;

static int width_of(LLVMValueRef value)
{
    return (int)LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

static uint64_t bits_at(const Search *s, LLVMValueRef constant, int first)
{
    return LLVMConstIntGetZExtValue(constant) >> first & (UINT64_MAX >> (64 - s->width));
}

static bool is_zero(const Search *s, Source source)
{
    return source.value && LLVMIsAConstantInt(source.value) &&
           !bits_at(s, source.value, source.first_bit);
}

static Source source_of(Search *s, LLVMValueRef word, int first);

/* For bits that may lie beyond either end of the word, where they are zero. */
static Source source_in(Search *s, LLVMValueRef word, int first)
{
    if (first + s->width <= 0 || first >= width_of(word)) return (Source){LLVMConstNull(s->type)};
    bool is_inside = first >= 0 && first + s->width <= width_of(word);
    return is_inside && width_of(word) <= 64 ? source_of(s, word, first) : (Source){0};
}

static Source source_of(Search *s, LLVMValueRef word, int first)
{
    if (++s->steps > MOST_STEPS) return (Source){0};
    LLVMOpcode opcode = LLVMIsAInstruction(word) ? LLVMGetInstructionOpcode(word) : 0;
    if (width_of(word) == s->width) return (Source){word};
    if (opcode == LLVMZExt || opcode == LLVMTrunc)
        return source_in(s, LLVMGetOperand(word, 0), first);
    if (opcode == LLVMOr) {
        Source a = source_of(s, LLVMGetOperand(word, 0), first),
               b = source_of(s, LLVMGetOperand(word, 1), first);
        return is_zero(s, a) ? b : is_zero(s, b) ? a : (Source){0};
    }
    bool is_shift = opcode == LLVMShl || opcode == LLVMLShr;
    if ((!is_shift && opcode != LLVMAnd) || !LLVMIsAConstantInt(LLVMGetOperand(word, 1)))
        return (Source){word, first};
    LLVMValueRef left = LLVMGetOperand(word, 0), right = LLVMGetOperand(word, 1);
    int count = (int)(LLVMConstIntGetZExtValue(right) & 0xff);
    if (is_shift) return source_in(s, left, opcode == LLVMShl ? first - count : first + count);
    uint64_t mask = bits_at(s, right, first);
    if (!mask) return (Source){LLVMConstNull(s->type)};
    return mask == UINT64_MAX >> (64 - s->width) ? source_of(s, left, first) : (Source){0};
}

/* clang gives no type to the accesses by which it passes a struct as a word. */
static bool moves_struct(LLVMValueRef access)
{
    return !llvm_metadata(access, "tbaa") && !LLVMGetVolatile(access) &&
           LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

/* Builds, before an access to a word, one to the member that starts at this bit. */
static LLVMValueRef access_member(const Search *s, LLVMValueRef access, int first_bit,
                                  LLVMValueRef stored_or_null)
{
    LLVMBuilderRef builder = s->code->builder;
    LLVMPositionBuilderBefore(builder, access);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(access));
    LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(s->code->context),
                                      (uint64_t)(first_bit / s->width), false);
    LLVMValueRef address = LLVMBuildInBoundsGEP2(
        builder, s->type, LLVMGetOperand(access, stored_or_null != NULL), &index, 1, "");
    LLVMValueRef member = stored_or_null ? LLVMBuildStore(builder, stored_or_null, address)
                                         : LLVMBuildLoad2(builder, s->type, address, "");
    unsigned known = LLVMGetAlignment(access) | (unsigned)first_bit / 8;
    LLVMSetAlignment(member, known & -known);
    return member;
}

/* The value that the source is by itself, or NULL. */
static LLVMValueRef whole_value(const Search *s, Source source)
{
    if (!source.value || width_of(source.value) == s->width) return source.value;
    return LLVMIsAConstantInt(source.value)
               ? LLVMConstInt(s->type, bits_at(s, source.value, source.first_bit), false)
               : NULL;
}

/* A word that is stored where LLVM cannot split it, as in an array with a variable index. */
static bool split_store(Bitcode *code, LLVMValueRef store)
{
    LLVMValueRef word = LLVMGetOperand(store, 0), halves[2];
    if (LLVMTypeOf(word) != LLVMInt64TypeInContext(code->context) || llvm_opcode(word) != LLVMOr ||
        !moves_struct(store))
        return false;
    Search s = {code, LLVMInt32TypeInContext(code->context), 32};
    for (int i = 0; i < 2; i++) {
        halves[i] = whole_value(&s, source_of(&s, word, i * s.width));
        if (!halves[i]) return false;
        if (LLVMIsABitCastInst(halves[i])) halves[i] = LLVMGetOperand(halves[i], 0);
    }
    for (int i = 0; i < 2; i++) access_member(&s, store, i * s.width, halves[i]);
    LLVMInstructionEraseFromParent(store);
    return true;
}

static LLVMValueRef member_for(Bitcode *code, LLVMValueRef truncation)
{
    if (LLVMGetTypeKind(LLVMTypeOf(truncation)) != LLVMIntegerTypeKind) return NULL;
    Search s = {code, LLVMTypeOf(truncation), width_of(truncation)};
    if (s.width != 8 && s.width != 16 && s.width != 32) return NULL;
    Source source = source_in(&s, LLVMGetOperand(truncation, 0), 0);
    bool is_loaded = source.value && LLVMIsALoadInst(source.value) && moves_struct(source.value);
    return is_loaded && width_of(source.value) > s.width && source.first_bit % s.width == 0
               ? access_member(&s, source.value, source.first_bit, NULL)
               : whole_value(&s, source);
}

bool packed_words_split(Bitcode *code, LLVMValueRef function)
{
    LlvmValues all = llvm_instructions(code->arena, function);
    bool is_changed = false;
    LIST_FOR (each, all) {
        if (LLVMIsAStoreInst(*each)) {
            is_changed |= split_store(code, *each);
            continue;
        }
        LLVMValueRef member = LLVMIsATruncInst(*each) ? member_for(code, *each) : NULL;
        if (!member || member == *each) continue;
        llvm_replace(*each, member);
        is_changed = true;
    }
    return is_changed;
}
