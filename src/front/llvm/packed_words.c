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

/* clang gives no type to the load of a struct that it passes as a word. */
static bool loads_struct(LLVMValueRef value)
{
    return LLVMIsALoadInst(value) && !llvm_metadata(value, "tbaa") && !LLVMGetVolatile(value) &&
           LLVMGetOrdering(value) == LLVMAtomicOrderingNotAtomic &&
           !LLVMIsAAllocaInst(llvm_base_of(LLVMGetOperand(value, 0)));
}

static LLVMValueRef load_member(const Search *s, Source source)
{
    Bitcode *code = s->code;
    LLVMPositionBuilderBefore(code->builder, source.value);
    LLVMSetCurrentDebugLocation2(code->builder, LLVMInstructionGetDebugLoc(source.value));
    LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(code->context),
                                      (uint64_t)(source.first_bit / s->width), false);
    LLVMValueRef load =
        LLVMBuildLoad2(code->builder, s->type,
                       LLVMBuildInBoundsGEP2(code->builder, s->type,
                                             LLVMGetOperand(source.value, 0), &index, 1, ""),
                       "");
    unsigned known = LLVMGetAlignment(source.value) | (unsigned)source.first_bit / 8;
    LLVMSetAlignment(load, known & -known);
    return load;
}

static LLVMValueRef member_for(Bitcode *code, LLVMValueRef truncation)
{
    if (LLVMGetTypeKind(LLVMTypeOf(truncation)) != LLVMIntegerTypeKind) return NULL;
    Search s = {code, LLVMTypeOf(truncation), width_of(truncation)};
    if (s.width != 8 && s.width != 16 && s.width != 32) return NULL;
    Source source = source_in(&s, LLVMGetOperand(truncation, 0), 0);
    if (!source.value || width_of(source.value) == s.width) return source.value;
    if (LLVMIsAConstantInt(source.value))
        return LLVMConstInt(s.type, bits_at(&s, source.value, source.first_bit), false);
    return loads_struct(source.value) && source.first_bit % s.width == 0 ? load_member(&s, source)
                                                                         : NULL;
}

bool packed_words_split(Bitcode *code, LLVMValueRef function)
{
    LlvmValues all = llvm_instructions(code->arena, function);
    bool is_changed = false;
    LIST_FOR (each, all) {
        LLVMValueRef member = LLVMIsATruncInst(*each) ? member_for(code, *each) : NULL;
        if (!member || member == *each) continue;
        llvm_replace(*each, member);
        is_changed = true;
    }
    return is_changed;
}
