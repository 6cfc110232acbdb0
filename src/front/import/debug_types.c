/* Converts the types in LLVM's debug information to CTypes. LLVM's own types have neither signs,
 * names of members nor pointees. The C API reaches most of these nodes only by operand numbers. */
#include "front/import/signature.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

/* The operands of a type, of a variable and of a function. */
enum { SCOPE = 1, NAME = 2, BASE = DEBUG_BASE_TYPE, ELEMENTS };
enum {
    VARIABLE_SCOPE = 0,
    VARIABLE_NAME = 1,
    VARIABLE_TYPE = 3,
    VARIABLE_IN_CLASS = 6,
    VARIABLE_ARGUMENTS = 7
};
enum { FUNCTION_LINK_NAME = 3, FUNCTION_TYPE = 4, FUNCTION_VARIABLES = 7 };

/* DWARF's tags. */
enum {
    TAG_ARRAY = 0x01,
    TAG_CLASS = 0x02,
    TAG_ENUMERATION = 0x04,
    TAG_MEMBER = 0x0d,
    TAG_POINTER = 0x0f,
    TAG_REFERENCE = 0x10,
    TAG_STRUCTURE = 0x13,
    TAG_SUBROUTINE = 0x15,
    TAG_TYPEDEF = 0x16,
    TAG_UNION = 0x17,
    TAG_INHERITANCE = 0x1c,
    TAG_POINTER_TO_MEMBER = 0x1f,
    TAG_BASE = 0x24,
    TAG_UNSPECIFIED = 0x3b,
    TAG_RVALUE_REFERENCE = 0x42
};

static int tag_of(LLVMValueRef node)
{
    return LLVMGetDINodeTag(LLVMValueAsMetadata(node));
}

static LLVMMetadataKind kind_of(LLVMValueRef node)
{
    return LLVMGetMetadataKind(LLVMValueAsMetadata(node));
}

static bool has_flag(LLVMValueRef type, LLVMDIFlags flag)
{
    return LLVMDITypeGetFlags(LLVMValueAsMetadata(type)) & flag;
}

static int64_t size_bits_of(LLVMValueRef type)
{
    return (int64_t)LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(type));
}

static const char *text_at(Lower *l, LLVMValueRef node, int index)
{
    LLVMValueRef operand = llvm_node_operand(node, index);
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return text ? arena_strndup(l->arena, text, length) : "";
}

static LlvmValues operands_of(Lower *l, LLVMValueRef node)
{
    int count = node ? (int)LLVMGetMDNodeNumOperands(node) : 0;
    LlvmValues all = {NEW_ARRAY(l->arena, LLVMValueRef, count + 1), count, count + 1};
    if (node) LLVMGetMDNodeOperands(node, all.at);
    return all;
}

static CType *new_type(Lower *l, CTypeKind kind, int64_t size_bytes, int64_t align_bytes)
{
    CType *type = NEW(l->arena, CType);
    *type = (CType){.kind = kind, .size_bytes = size_bytes, .align_bytes = (int)align_bytes};
    return type;
}

/* Pointers whose pointees have not been converted yet. */
typedef struct Pointer {
    CType *type;
    LLVMValueRef pointee;
} Pointer;

typedef LIST(Pointer) Pointers;

static CType *type_of(Lower *l, Pointers *pending, LLVMValueRef node);

/* ---- Numbers and arrays ---- */

static CType *float_type(Lower *l, const char *printed, int64_t size_bytes)
{
    if (size_bytes == 2) return ctype_scalar(l->unit, strstr(printed, "__bf16") ? IR_BF16 : IR_F16);
    if (strstr(printed, "__float128")) return new_type(l, CTYPE_OTHER, 16, 16);
    return ctype_scalar(l->unit, size_bytes == 4   ? IR_F32
                                 : size_bytes == 8 ? IR_F64
                                                   : IR_LONG_DOUBLE);
}

/* Only the printed form of a node shows its encoding. */
static CType *number_type(Lower *l, LLVMValueRef node)
{
    char *message = LLVMPrintValueToString(node);
    const char *printed = arena_strdup(l->arena, message);
    LLVMDisposeMessage(message);
    int64_t size_bytes = size_bits_of(node) / 8;
    if (strstr(printed, "DW_ATE_boolean")) return ctype_scalar(l->unit, IR_BOOL);
    if (strstr(printed, "DW_ATE_float")) return float_type(l, printed, size_bytes);
    if (strstr(printed, "DW_ATE_complex_float")) {
        CType *part = float_type(l, printed, size_bytes / 2);
        CType *type = new_type(l, CTYPE_OTHER, size_bytes, part->align_bytes);
        if (part->kind == CTYPE_NUMBER) type->kind = CTYPE_COMPLEX;
        type->element = part, type->count = 2;
        return type;
    }
    bool is_signed = strstr(printed, "DW_ATE_signed");
    bool is_integer =
        is_signed || strstr(printed, "DW_ATE_unsigned") || strstr(printed, "DW_ATE_UTF");
    if (is_integer && size_bytes <= 8 && !strstr(printed, "_BitInt"))
        return ctype_scalar(l->unit, lower_integer_type(size_bytes, is_signed).scalar);
    return new_type(l, CTYPE_OTHER, size_bytes,
                    size_bytes < 16   ? size_bytes
                    : size_bytes % 16 ? 8
                                      : 16);
}

static CType *array_type(Lower *l, Pointers *pending, LLVMValueRef node)
{
    CType *type = type_of(l, pending, llvm_node_operand(node, BASE));
    LlvmValues ranges = operands_of(l, llvm_node_operand(node, ELEMENTS));
    for (int i = ranges.count - 1; i >= 0; i--) {
        LLVMValueRef count = llvm_node_operand(ranges.at[i], 0);
        CType *array = new_type(l, CTYPE_ARRAY, -1, type->align_bytes);
        array->element = type;
        array->count =
            count && LLVMIsAConstantInt(count) ? LLVMConstIntGetSExtValue(count) : CTYPE_OPEN;
        if (array->count >= 0 && type->size_bytes >= 0)
            array->size_bytes = array->count * type->size_bytes;
        type = array;
    }
    if (has_flag(node, LLVMDIFlagVector)) {
        type->kind = CTYPE_VECTOR;
        type->size_bytes = size_bits_of(node) / 8;
        type->align_bytes = (int)type->size_bytes;
    }
    return type;
}

/* ---- Records ---- */

static void raise_alignment(CType *record, int align_bytes)
{
    if (record->align_bytes < align_bytes) record->align_bytes = align_bytes;
}

/* The members of a base class count as the record's own. */
static void add_member(Lower *l, Pointers *pending, CType *record, LLVMValueRef member)
{
    int tag = tag_of(member);
    if ((tag != TAG_MEMBER && tag != TAG_INHERITANCE) || has_flag(member, LLVMDIFlagStaticMember))
        return;
    Field field = {.name = text_at(l, member, NAME),
                   .type = type_of(l, pending, llvm_node_operand(member, BASE)),
                   .offset_bits = (int64_t)LLVMDITypeGetOffsetInBits(LLVMValueAsMetadata(member))};
    raise_alignment(record, field.type->align_bytes);
    raise_alignment(record, (int)LLVMDITypeGetAlignInBits(LLVMValueAsMetadata(member)) / 8);
    if (has_flag(member, LLVMDIFlagBitField)) field.width_bits = (int)size_bits_of(member);
    record->is_opaque |= field.width_bits || has_flag(member, LLVMDIFlagVirtual);
    if (starts_with(field.name, "_vptr$")) field.name = "vtable";
    if (tag == TAG_MEMBER) {
        LIST_PUSH(l->arena, record->fields, field);
        return;
    }
    record->is_opaque |= field.type->is_opaque;
    LIST_FOR (inherited, field.type->fields) {
        Field moved = *inherited;
        moved.offset_bits += field.offset_bits;
        LIST_PUSH(l->arena, record->fields, moved);
    }
}

static bool is_packed(const CType *record)
{
    LIST_FOR (field, record->fields)
        if (!field->width_bits && field->offset_bits / 8 % field->type->align_bytes) return true;
    return record->size_bytes % record->align_bytes;
}

static bool is_closure(Lower *l, LLVMValueRef record)
{
    return tag_of(record) == TAG_CLASS && !*text_at(l, record, NAME) &&
           has_flag(record, LLVMDIFlagNonTrivial);
}

/* LLVM merges the members of one name, which a closure has for a captured pack. All but the first
 * are then lost, so any byte may hold data. */
static void cover_lost_members(Lower *l, CType *record, LlvmValues members)
{
    for (int i = 1; i < members.count && !record->is_opaque; i++) {
        if (members.at[i] != members.at[i - 1]) continue;
        record->is_opaque = true;
        LIST_PUSH(l->arena, record->fields,
                  {"", .type = new_type(l, CTYPE_OTHER, record->size_bytes, 1)});
    }
}

static CType *record_type(Lower *l, Pointers *pending, LLVMValueRef node)
{
    bool is_complete = !has_flag(node, LLVMDIFlagFwdDecl);
    CType *record = new_type(l, CTYPE_RECORD, is_complete ? size_bits_of(node) / 8 : -1, 1);
    record->is_detailed = true;
    record->is_opaque = record->is_union = tag_of(node) == TAG_UNION;
    LlvmValues members = operands_of(l, llvm_node_operand(node, ELEMENTS));
    record->is_closure = is_closure(l, node);
    LIST_FOR (member, members) add_member(l, pending, record, *member);
    cover_lost_members(l, record, members);
    if (is_packed(record)) record->is_opaque = true, record->align_bytes = 1;
    raise_alignment(record, (int)LLVMDITypeGetAlignInBits(LLVMValueAsMetadata(node)) / 8);
    return record;
}

/* A pointee may hold the record that is being converted, so it waits until that is complete. */
static CType *pointer_type(Lower *l, Pointers *pending, LLVMValueRef node)
{
    CType *pointer = arena_copy(l->arena, ctype_scalar(l->unit, IR_PTR), sizeof *pointer);
    pointer->pointer = NULL;
    LIST_PUSH(l->arena, *pending, {pointer, llvm_node_operand(node, BASE)});
    return pointer;
}

static CType *convert(Lower *l, Pointers *pending, LLVMValueRef node)
{
    switch (tag_of(node)) {
    case TAG_BASE: return number_type(l, node);
    case TAG_UNSPECIFIED: return ctype_scalar(l->unit, IR_PTR); /* nullptr_t */
    case TAG_ARRAY: return array_type(l, pending, node);
    case TAG_CLASS:
    case TAG_STRUCTURE:
    case TAG_UNION: return record_type(l, pending, node);
    case TAG_SUBROUTINE: return new_type(l, CTYPE_FUNCTION, -1, 1);
    case TAG_POINTER:
    case TAG_REFERENCE:
    case TAG_RVALUE_REFERENCE: return pointer_type(l, pending, node);
    case TAG_POINTER_TO_MEMBER:
        return size_bits_of(node) == 64 ? ctype_scalar(l->unit, IR_I64)
                                        : new_type(l, CTYPE_OTHER, size_bits_of(node) / 8, 8);
    case TAG_ENUMERATION:
        if (llvm_node_operand(node, BASE)) break;
        return ctype_scalar(l->unit, lower_integer_type(size_bits_of(node) / 8, true).scalar);
    default: break;
    }
    return type_of(l, pending, llvm_node_operand(node, BASE)); /* a typedef or a qualifier */
}

static CType *type_of(Lower *l, Pointers *pending, LLVMValueRef node)
{
    if (!node) return ctype_scalar(l->unit, IR_VOID);
    CType *type = map_get(&l->unit->types, node);
    if (type) return type;
    type = convert(l, pending, node);
    map_put(l->arena, &l->unit->types, node, type);
    return type;
}

CType *debug_type(Lower *l, LLVMValueRef node)
{
    if (!l->unit) (l->unit = NEW(l->arena, Unit))->arena = l->arena;
    Pointers pending = {0};
    CType *type = type_of(l, &pending, node);
    for (int i = 0; i < pending.count; i++) {
        Pointer pointer = pending.at[i];
        pointer.type->element = type_of(l, &pending, pointer.pointee);
    }
    return type;
}

Sign debug_sign(const CType *type)
{
    while (type && type->element) type = type->element;
    if (type && type->kind == CTYPE_NUMBER && type->ir.scalar == IR_BOOL) return SIGN_BOOL;
    if (!type || !ctype_is_integer(type)) return SIGN_EITHER;
    return ir_is_signed(type->ir) ? SIGN_SIGNED : SIGN_UNSIGNED;
}

bool debug_is_reference(LLVMValueRef type)
{
    while (type && tag_of(type) == TAG_TYPEDEF) type = llvm_node_operand(type, BASE);
    return type && (tag_of(type) == TAG_REFERENCE || tag_of(type) == TAG_RVALUE_REFERENCE);
}

bool debug_is_passed_by_reference(LLVMValueRef type)
{
    while (type && kind_of(type) == LLVMDIDerivedTypeMetadataKind)
        type = llvm_node_operand(type, BASE);
    return type && has_flag(type, LLVMDIFlagTypePassByReference);
}

/* ---- Functions and variables ---- */

LLVMValueRef debug_node_of(LLVMValueRef global)
{
    LLVMValueRef node = llvm_metadata(global, "dbg");
    if (!node || !LLVMIsAGlobalVariable(global)) return node;
    return LLVMMetadataAsValue(
        LLVMGetTypeContext(LLVMTypeOf(global)),
        LLVMDIGlobalVariableExpressionGetVariable(LLVMValueAsMetadata(node)));
}

LlvmValues debug_function_types(Lower *l, LLVMValueRef node)
{
    return operands_of(l, llvm_node_operand(llvm_node_operand(node, FUNCTION_TYPE), BASE));
}

Strings debug_variable_names(Lower *l, LLVMValueRef node)
{
    LlvmValues variables = operands_of(l, llvm_node_operand(node, FUNCTION_VARIABLES));
    Strings names = {0};
    LIST_FOR (variable, variables)
        if (kind_of(*variable) == LLVMDILocalVariableMetadataKind)
            LIST_PUSH(l->arena, names, text_at(l, *variable, VARIABLE_NAME));
    return names;
}

/* The functions that the debug information mentions anywhere. */
struct DebugMethods {
    IrNames by_link_name;
    LlvmValues unnamed; /* a constructor has several such names, so its node gives none */
};

static struct DebugMethods *find_methods(Lower *l)
{
    struct DebugMethods *methods = NEW(l->arena, struct DebugMethods);
    methods->by_link_name.arena = l->arena;
    LlvmValues nodes = {0};
    Map seen = {0};
    FOR_FUNCTIONS (each, l->code->module)
        if (debug_node_of(each)) LIST_PUSH(l->arena, nodes, debug_node_of(each));
    for (int i = 0; i < nodes.count; i++) {
        LLVMValueRef node = nodes.at[i];
        if (kind_of(node) == LLVMDISubprogramMetadataKind) {
            const char *name = text_at(l, node, FUNCTION_LINK_NAME);
            if (*name) *ir_name_slot(&methods->by_link_name, name) = node;
            if (!*name) LIST_PUSH(l->arena, methods->unnamed, node);
        }
        LlvmValues operands = operands_of(l, node);
        LIST_FOR (operand, operands) {
            if (!*operand || !LLVMIsAMDNode(*operand) || map_get(&seen, *operand)) continue;
            map_put(l->arena, &seen, *operand, *operand);
            LIST_PUSH(l->arena, nodes, *operand);
        }
    }
    return methods;
}

LlvmValues debug_method_declarations(Lower *l, LLVMValueRef function)
{
    if (!l->debug_methods) l->debug_methods = find_methods(l);
    const char *link_name = llvm_name(function);
    LLVMValueRef named = ir_name_find(&l->debug_methods->by_link_name, link_name);
    LlvmValues found = {0};
    if (named) LIST_PUSH(l->arena, found, named);
    if (named || (!strstr(link_name, "C1") && !strstr(link_name, "C2"))) return found;
    const char *class_name = bitcode_source_name(l->code, function);
    LIST_FOR (node, l->debug_methods->unnamed) {
        unsigned length = 0;
        LLVMValueRef name = llvm_node_operand(*node, NAME);
        const char *text = name ? LLVMGetMDString(name, &length) : "";
        if (length == strlen(class_name) && !memcmp(text, class_name, length))
            LIST_PUSH(l->arena, found, *node);
    }
    return found;
}

static const char *qualified(Lower *l, LLVMValueRef scope, const char *name)
{
    if (!scope || kind_of(scope) == LLVMDICompileUnitMetadataKind ||
        kind_of(scope) == LLVMDIFileMetadataKind)
        return arena_printf(l->arena, "::%s", name);
    if (kind_of(scope) != LLVMDINamespaceMetadataKind) return NULL;
    const char *own = text_at(l, scope, NAME);
    return qualified(l, llvm_node_operand(scope, SCOPE),
                     *own ? arena_printf(l->arena, "%s::%s", own, name) : name);
}

DebugVariable debug_variable(Lower *l, LLVMValueRef global)
{
    LLVMValueRef node = debug_node_of(global);
    if (!node) return (DebugVariable){0};
    LLVMMetadataRef variable = LLVMValueAsMetadata(node);
    unsigned length;
    const char *file = LLVMDIFileGetFilename(LLVMDIVariableGetFile(variable), &length);
    return (DebugVariable){
        debug_type(l, llvm_node_operand(node, VARIABLE_TYPE)),
        {arena_strndup(l->arena, file, length), (int)LLVMDIVariableGetLine(variable)},
        llvm_node_operand(node, VARIABLE_IN_CLASS) || llvm_node_operand(node, VARIABLE_ARGUMENTS)
            ? NULL
            : qualified(l, llvm_node_operand(node, VARIABLE_SCOPE),
                        text_at(l, node, VARIABLE_NAME))};
}
