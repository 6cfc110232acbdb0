/* Splits a short memcpy, memmove or memset into loads and stores.
 *
 * The optimiser follows values through memory only if they are stored and loaded as one type, and
 * follows a pointer only while it is not an integer. So each piece has the type of the member that
 * lies there, as far as LLVM's types or clang's !tbaa.struct tell. The other bytes go as words. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

#include <string.h>

enum { MOST_PIECES = 32, WORD_BYTES = 8 };

/* What is known of the memory at one end of a copy. */
typedef struct Side {
    LLVMValueRef pointer;
    LLVMTypeRef type; /* an array of these starts `offset` bytes before the pointer; may be NULL */
    uint64_t offset, align_bytes;
} Side;

typedef struct Copy {
    Bitcode *code;
    Side to, from;       /* the same, for a memset */
    LLVMValueRef fields; /* an offset, a size and a type for each; may be NULL */
} Copy;

typedef struct Piece {
    uint64_t offset;
    LLVMTypeRef type;
    LLVMValueRef value;
} Piece;

static uint64_t size_of(const Bitcode *code, LLVMTypeRef type)
{
    return LLVMABISizeOfType(code->layout, type);
}

/* The alignment of an address that lies `offset` bytes after an aligned one. */
static uint64_t aligned_at(uint64_t align_bytes, uint64_t offset)
{
    uint64_t both = align_bytes | offset;
    return both & -both;
}

/* ---- What a pointer leads to ---- */

static LLVMTypeRef type_in_attribute(LLVMValueRef parameter)
{
    LLVMValueRef function = LLVMGetParamParent(parameter);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != parameter) index++;
    LLVMAttributeRef attribute = llvm_attribute(function, index + 1, "byval");
    if (!attribute) attribute = llvm_attribute(function, index + 1, "sret");
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

static bool is_aggregate(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind;
}

static Side side_of(const Bitcode *code, LLVMValueRef pointer);

static Side side_of_element(const Bitcode *code, LLVMValueRef gep)
{
    Side base = side_of(code, LLVMGetOperand(gep, 0));
    LLVMTypeRef source = LLVMGetGEPSourceElementType(gep), type = source;
    uint64_t offset = 0, align_bytes = base.align_bytes;
    bool is_constant = true;

    /* As in clang, a pointer to a scalar is aligned, unless it leads into a packed struct. */
    if (!is_aggregate(source) && llvm_opcode(base.pointer) != LLVMGetElementPtr &&
        align_bytes < LLVMABIAlignmentOfType(code->layout, source))
        align_bytes = LLVMABIAlignmentOfType(code->layout, source);

    for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
        LLVMValueRef index = LLVMGetOperand(gep, (unsigned)i);
        uint64_t number = LLVMIsAConstantInt(index) ? (uint64_t)LLVMConstIntGetSExtValue(index) : 0;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset += LLVMOffsetOfElement(code->layout, type, (unsigned)number);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)number);
            continue;
        }
        if (i > 1) type = LLVMGetElementType(type);
        offset += number * size_of(code, type);
        if (LLVMIsAConstantInt(index)) continue;
        is_constant = false;
        align_bytes = aligned_at(align_bytes, size_of(code, type));
    }
    align_bytes = aligned_at(align_bytes, offset);
    if (is_constant && base.type && (int64_t)offset >= 0 && size_of(code, source) == 1)
        return (Side){gep, base.type, base.offset + offset, align_bytes};
    return (Side){gep, source, size_of(code, source) ? offset % size_of(code, source) : 0,
                  align_bytes};
}

static Side side_of(const Bitcode *code, LLVMValueRef pointer)
{
    if (llvm_opcode(pointer) == LLVMGetElementPtr) return side_of_element(code, pointer);
    Side side = {pointer, .align_bytes = 1};
    if (LLVMIsAArgument(pointer)) side.type = type_in_attribute(pointer);
    if (!LLVMIsAAllocaInst(pointer) && !LLVMIsAGlobalVariable(pointer)) return side;
    side.type = LLVMIsAAllocaInst(pointer) ? LLVMGetAllocatedType(pointer)
                                           : LLVMGlobalGetValueType(pointer);
    if (LLVMGetAlignment(pointer)) side.align_bytes = LLVMGetAlignment(pointer);
    return side;
}

static Side side_of_argument(const Bitcode *code, LLVMValueRef call, unsigned index)
{
    Side side = side_of(code, LLVMGetOperand(call, index));
    LLVMAttributeRef promise = LLVMGetCallSiteEnumAttribute(
        call, index + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    if (promise && LLVMGetEnumAttributeValue(promise) > side.align_bytes)
        side.align_bytes = LLVMGetEnumAttributeValue(promise);
    return side;
}

/* The scalar that starts at this offset, or NULL. Unions and arrays of bytes may hold anything. */
static LLVMTypeRef scalar_at(const Bitcode *code, LLVMTypeRef type, uint64_t offset, bool is_member)
{
    if (offset >= size_of(code, type)) return NULL;
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        const char *name = LLVMGetStructName(type);
        if (!LLVMCountStructElementTypes(type) || (name && starts_with(name, "union.")))
            return NULL;
        unsigned index = LLVMElementAtOffset(code->layout, type, offset);
        return scalar_at(code, LLVMStructGetTypeAtIndex(type, index),
                         offset - LLVMOffsetOfElement(code->layout, type, index), true);
    }
    if (is_aggregate(type)) {
        LLVMTypeRef element = LLVMGetElementType(type);
        return scalar_at(code, element, offset % size_of(code, element), false);
    }
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind) {
        unsigned bits = LLVMGetIntTypeWidth(type);
        if (bits != 8 * size_of(code, type) || bits > 8 * WORD_BYTES) return NULL;
        if (bits == 8 && !is_member) return NULL;
    }
    return offset ? NULL : type;
}

static LLVMTypeRef scalar_on(const Bitcode *code, const Side *side, uint64_t offset)
{
    if (!side->type || !LLVMTypeIsSized(side->type) || !size_of(code, side->type)) return NULL;
    return scalar_at(code, side->type, (side->offset + offset) % size_of(code, side->type), false);
}

/* ---- !tbaa.struct ---- */

static uint64_t number_in(LLVMValueRef node, int index)
{
    return LLVMConstIntGetZExtValue(llvm_node_operand(node, index));
}

/* The index in `fields` of the one that holds this byte, or -1. */
static int field_over(const Copy *c, uint64_t offset)
{
    for (int i = 0; c->fields && i + 2 < (int)LLVMGetMDNodeNumOperands(c->fields); i += 3)
        if (offset - number_in(c->fields, i) < number_in(c->fields, i + 1)) return i;
    return -1;
}

static LLVMTypeRef field_at(const Copy *c, uint64_t offset)
{
    int field = field_over(c, offset);
    if (field < 0 || number_in(c->fields, field) != offset) return NULL;
    LLVMValueRef tag = llvm_node_operand(c->fields, field + 2);
    LLVMValueRef described = tag ? llvm_node_operand(tag, 1) : NULL;
    unsigned length = 0;
    const char *name = described ? LLVMGetMDString(llvm_node_operand(described, 0), &length) : NULL;
    name = arena_strndup(c->code->arena, name ? name : "", length);

    LLVMContextRef context = c->code->context;
    uint64_t size = number_in(c->fields, field + 1);
    if (size == 4 && !strcmp(name, "float")) return LLVMFloatTypeInContext(context);
    if (size == 8 && !strcmp(name, "double")) return LLVMDoubleTypeInContext(context);

    /* From clang 20 on, a pointer's name gives its depth and its target, as in "p1 int". */
    if (size == 8 && (strstr(name, " pointer") || (name[0] == 'p' && strchr(name, ' '))))
        return LLVMPointerTypeInContext(context, 0);
    if (size > WORD_BYTES || size & (size - 1) || (size > 1 && strstr(name, "char"))) return NULL;
    return LLVMIntTypeInContext(context, 8 * (unsigned)size);
}

/* ---- Pieces ---- */

static LLVMTypeRef member_at(const Copy *c, uint64_t offset)
{
    LLVMTypeRef type = scalar_on(c->code, &c->to, offset);
    if (!type) type = scalar_on(c->code, &c->from, offset);
    return type ? type : field_at(c, offset);
}

static bool is_padding(const Copy *c, uint64_t offset)
{
    return c->fields && field_over(c, offset) < 0 && !member_at(c, offset);
}

static uint64_t common_alignment(const Copy *c)
{
    return aligned_at(WORD_BYTES, c->to.align_bytes | c->from.align_bytes);
}

/* The widest aligned word that stops short of the next member. */
static LLVMTypeRef word_at(const Copy *c, uint64_t offset, uint64_t size_bytes)
{
    uint64_t width = aligned_at(common_alignment(c), offset), room = 1;
    while (room < width && offset + room < size_bytes && !member_at(c, offset + room) &&
           !is_padding(c, offset + room))
        room++;
    while (width > room) width /= 2;
    return LLVMIntTypeInContext(c->code->context, 8 * (unsigned)width);
}

/* Returns their number, or -1 if there are too many. */
static int find_pieces(const Copy *c, uint64_t size_bytes, Piece pieces[MOST_PIECES])
{
    int count = 0;
    for (uint64_t offset = 0; offset < size_bytes;) {
        if (is_padding(c, offset)) {
            offset++;
            continue;
        }
        if (count == MOST_PIECES) return -1;
        LLVMTypeRef type = member_at(c, offset);
        if (!type || size_of(c->code, type) > size_bytes - offset)
            type = word_at(c, offset, size_bytes);
        pieces[count++] = (Piece){offset, type};
        offset += size_of(c->code, type);
    }
    return count;
}

static LLVMValueRef address_of(const Copy *c, const Side *side, const Piece *piece)
{
    if (!piece->offset) return side->pointer;
    LLVMContextRef context = c->code->context;
    LLVMValueRef offset = LLVMConstInt(LLVMInt64TypeInContext(context), piece->offset, false);
    return LLVMBuildInBoundsGEP2(c->code->builder, LLVMInt8TypeInContext(context), side->pointer,
                                 &offset, 1, "");
}

static LLVMValueRef as_access(LLVMValueRef access, const Side *side, const Piece *piece,
                              LLVMValueRef call)
{
    LLVMSetAlignment(access, (unsigned)aligned_at(side->align_bytes, piece->offset));
    LLVMSetVolatile(access, !LLVMIsNull(LLVMGetOperand(call, 3)));
    return access;
}

static LLVMValueRef filled(const Copy *c, LLVMTypeRef type, LLVMValueRef byte)
{
    if (LLVMIsNull(byte)) return LLVMConstNull(type);
    LLVMBuilderRef b = c->code->builder;
    unsigned bits = (unsigned)LLVMSizeOfTypeInBits(c->code->layout, type);
    LLVMTypeRef integer = LLVMIntTypeInContext(c->code->context, bits);
    const uint64_t ones[] = {UINT64_MAX / UINT8_MAX, UINT64_MAX / UINT8_MAX};
    LLVMValueRef value = LLVMBuildMul(b, LLVMBuildZExtOrBitCast(b, byte, integer, ""),
                                      LLVMConstIntOfArbitraryPrecision(integer, 2, ones), "");
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind) return LLVMBuildIntToPtr(b, value, type, "");
    return LLVMBuildBitCast(b, value, type, "");
}

static LLVMValueRef value_of(const Copy *c, LLVMValueRef call, const Piece *piece)
{
    if (LLVMIsAMemSetInst(call)) return filled(c, piece->type, LLVMGetOperand(call, 1));
    LLVMValueRef address = address_of(c, &c->from, piece);
    LLVMValueRef load = LLVMBuildLoad2(c->code->builder, piece->type, address, "");

    /* With a name, the load is not folded into its user. So the loads stay together, and a GPU can
     * make one access of them. */
    variables_name(c->code, load, variables_name_of(c->code, llvm_base_of(c->to.pointer)).name,
                   SIGN_EITHER);
    return as_access(load, &c->from, piece, call);
}

static Copy copy_of(Bitcode *code, LLVMValueRef call)
{
    Side to = side_of_argument(code, call, 0);
    return (Copy){code, to, LLVMIsAMemSetInst(call) ? to : side_of_argument(code, call, 1),
                  llvm_metadata(call, "tbaa.struct")};
}

static bool split(Bitcode *code, LLVMValueRef call)
{
    LLVMValueRef size = LLVMGetOperand(call, 2);
    if (!LLVMIsAConstantInt(size)) return false;
    Copy c = copy_of(code, call);
    Piece pieces[MOST_PIECES];
    int count = find_pieces(&c, LLVMConstIntGetZExtValue(size), pieces);
    if (count < 0) return false;

    LLVMPositionBuilderBefore(code->builder, call);
    for (Piece *piece = pieces; LLVMIsAMemMoveInst(call) && piece < pieces + count; piece++)
        piece->value = value_of(&c, call, piece);
    for (Piece *piece = pieces; piece < pieces + count; piece++) {
        LLVMValueRef value = piece->value ? piece->value : value_of(&c, call, piece);
        as_access(LLVMBuildStore(code->builder, value, address_of(&c, &c.to, piece)), &c.to, piece,
                  call);
    }
    LLVMInstructionEraseFromParent(call);
    return true;
}

bool copies_split(Bitcode *code, LLVMValueRef function)
{
    bool is_any_split = false;
    LlvmValues instructions = llvm_instructions(code->arena, function);
    LIST_FOR (instruction, instructions)
        if (LLVMIsAMemIntrinsic(*instruction)) is_any_split |= split(code, *instruction);
    return is_any_split;
}

LLVMTypeRef copies_element(Bitcode *code, LLVMValueRef call)
{
    Copy c = copy_of(code, call);
    LLVMTypeRef first = member_at(&c, 0);
    uint64_t width = common_alignment(&c);
    if (first && size_of(code, first) <= width) {
        bool is_uniform = true;
        for (uint64_t i = 1; i < MOST_PIECES; i++)
            is_uniform &= member_at(&c, i * size_of(code, first)) == first;
        if (is_uniform) return first;
    }
    return LLVMIntTypeInContext(code->context, 8 * (unsigned)width);
}
