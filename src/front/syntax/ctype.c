/* Converts libclang's types to CTypes. */
#include "front/syntax/ctype.h"

#include <string.h>

CType *ctype_scalar(Unit *unit, IrScalar scalar)
{
    if (scalar == IR_PTR) return ctype_pointer(unit, ctype_scalar(unit, IR_VOID));
    if (!unit->scalars[scalar]) {
        int size = scalar == IR_VOID ? 1 : ir_scalars[scalar].size_bytes; /* as GNU C has it */
        unit->scalars[scalar] = NEW(unit->arena, CType);
        *unit->scalars[scalar] = (CType){.kind = scalar == IR_VOID ? CTYPE_VOID : CTYPE_NUMBER,
                                         .ir = ir_type(scalar),
                                         .size_bytes = size,
                                         .align_bytes = size};
    }
    return unit->scalars[scalar];
}

CType *ctype_pointer(Unit *unit, CType *to)
{
    if (!to->pointer) {
        to->pointer = NEW(unit->arena, CType);
        *to->pointer = (CType){.kind = CTYPE_POINTER,
                               .ir = ir_type(IR_PTR),
                               .size_bytes = 8,
                               .align_bytes = 8,
                               .element = to};
    }
    return to->pointer;
}

CType *ctype_decayed(Unit *unit, CType *type)
{
    if (type->kind == CTYPE_FUNCTION) return ctype_pointer(unit, type);
    return type->kind == CTYPE_ARRAY ? ctype_pointer(unit, type->element) : type;
}

static IrScalar integer_of(CXType type, IrScalar narrowest)
{
    return (IrScalar)((int)narrowest + __builtin_ctzll((uint64_t)clang_Type_getSizeOf(type)));
}

/* libclang declares a kind for this type, but may call it unexposed. */
static bool is_bfloat16(CXType type)
{
    if (type.kind != CXType_Unexposed) return type.kind == CXType_BFloat16;
    CXString spelling = clang_getTypeSpelling(type);
    bool is_same = strcmp(clang_getCString(spelling), "__bf16") == 0;
    clang_disposeString(spelling);
    return is_same;
}

/* IR_SCALAR_COUNT if it is none. */
static IrScalar scalar_of(CXType type)
{
    switch (type.kind) {
    case CXType_Void: return IR_VOID;
    case CXType_Bool: return IR_BOOL;
    case CXType_Char_U:
    case CXType_UChar:
    case CXType_Char16:
    case CXType_Char32:
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
    case CXType_ULongLong: return integer_of(type, IR_U8);
    case CXType_Char_S:
    case CXType_SChar:
    case CXType_WChar:
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
    case CXType_LongLong: return integer_of(type, IR_I8);
    case CXType_Half:
    case CXType_Float16: return IR_F16;
    case CXType_Float: return IR_F32;
    case CXType_Double: return IR_F64;
    case CXType_LongDouble: return IR_LONG_DOUBLE;
    case CXType_NullPtr: return IR_PTR;
    default: return is_bfloat16(type) ? IR_BF16 : IR_SCALAR_COUNT;
    }
}

static CTypeKind kind_of(CXType type)
{
    switch (type.kind) {
    case CXType_Complex: return CTYPE_COMPLEX;
    case CXType_ExtVector: return CTYPE_VECTOR;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray: return CTYPE_ARRAY;
    case CXType_Record: return CTYPE_RECORD;
    case CXType_FunctionProto:
    case CXType_FunctionNoProto: return CTYPE_FUNCTION;
    default: return CTYPE_OTHER;
    }
}

static CType *compound_type(Unit *unit, CXType source)
{
    CType *type = NEW(unit->arena, CType);
    *type = (CType){.kind = kind_of(source), .source = source, .size_bytes = -1, .align_bytes = 1};
    if (type->kind == CTYPE_ARRAY || type->kind == CTYPE_COMPLEX) {
        type->element = ctype_of(unit, clang_getElementType(source));
        type->align_bytes = type->element->align_bytes;
        type->count = source.kind == CXType_Complex           ? 2
                      : source.kind == CXType_VariableArray   ? CTYPE_VARIABLE
                      : source.kind == CXType_IncompleteArray ? CTYPE_OPEN
                                                              : clang_getArraySize(source);
        if (type->count >= 0 && type->element->size_bytes >= 0)
            type->size_bytes = type->count * type->element->size_bytes;
        if (type->kind == CTYPE_COMPLEX && type->element->kind != CTYPE_NUMBER)
            type->kind = CTYPE_OTHER;
    } else if (type->kind == CTYPE_VECTOR) {
        type->element = ctype_of(unit, clang_getElementType(source));
        type->count = clang_getNumElements(source);
        type->size_bytes = clang_Type_getSizeOf(source);
        type->align_bytes = (int)type->size_bytes;
    } else if (type->kind == CTYPE_RECORD || source.kind == CXType_Vector ||
               source.kind == CXType_Int128 || source.kind == CXType_UInt128) {
        type->size_bytes = clang_Type_getSizeOf(source);
        if (type->size_bytes >= 0) type->align_bytes = (int)clang_Type_getAlignOf(source);
    }
    return type;
}

bool ctype_is_reference(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_LValueReference || kind == CXType_RValueReference;
}

CType *ctype_of(Unit *unit, CXType type)
{
    if (type.kind == CXType_Invalid) return ctype_scalar(unit, IR_VOID);
    type = clang_getUnqualifiedType(clang_getCanonicalType(type));
    if (ctype_is_reference(type)) return ctype_of(unit, clang_getPointeeType(type));
    if (type.kind == CXType_Pointer)
        return ctype_pointer(unit, ctype_of(unit, clang_getPointeeType(type)));
    if (type.kind == CXType_Enum)
        return ctype_of(unit, clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    IrScalar scalar = scalar_of(type);
    if (scalar != IR_SCALAR_COUNT) return ctype_scalar(unit, scalar);

    CType *known = map_get(&unit->types, type.data[0]);
    if (!known) {
        known = compound_type(unit, type);
        map_put(unit->arena, &unit->types, type.data[0], known);
    }
    return known;
}

const char *ctype_name(Unit *unit, const CType *type)
{
    if (type->kind == CTYPE_POINTER)
        return arena_printf(unit->arena, "%s *", ctype_name(unit, type->element));
    if (type->source.kind == CXType_Invalid) return ir_scalars[type->ir.scalar].name;
    return unit_string(unit, clang_getTypeSpelling(type->source));
}

/* ---- Records ---- */

typedef struct FieldVisit {
    Unit *unit;
    CType *record;
} FieldVisit;

Field ctype_field(Unit *unit, CXCursor declaration)
{
    CXType type = clang_getCursorType(declaration);
    return (Field){
        .name = unit_string(unit, clang_getCursorSpelling(declaration)),
        .cursor = declaration,
        .type = ctype_of(unit, type),
        .is_reference = ctype_is_reference(type),
        .is_anonymous = clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type)),
        .width_bits =
            clang_Cursor_isBitField(declaration) ? clang_getFieldDeclBitWidth(declaration) : 0};
}

static enum CXVisitorResult add_field(CXCursor cursor, CXClientData data)
{
    const FieldVisit *visit = data;
    Unit *unit = visit->unit;
    Field field = ctype_field(unit, cursor);
    field.offset_bits = clang_Cursor_getOffsetOfField(cursor);
    if (clang_Cursor_isBitField(cursor)) {
        visit->record->is_opaque = true;
        if (!*field.name) return CXVisit_Continue; /* padding, which initialisers skip */
    } else if (!field.is_reference && visit->record->align_bytes < field.type->align_bytes) {
        visit->record->is_opaque = true; /* packed */
    }
    LIST_PUSH(unit->arena, visit->record->fields, field);
    return CXVisit_Continue;
}

Cursors ctype_members(Unit *unit, const CType *record)
{
    CXCursor declaration = clang_getTypeDeclaration(record->source);
    Cursors members = unit_children(unit, declaration);
    CXCursor pattern = clang_getSpecializedCursorTemplate(declaration);
    if (members.count || clang_Cursor_isNull(pattern)) return members;
    return unit_children(unit, clang_getCursorDefinition(pattern));
}

static void study_class(Unit *unit, CType *record)
{
    Cursors members = ctype_members(unit, record);
    int bases = 0;
    bool is_virtual = false;
    LIST_FOR (member, members) {
        if (cursor_is_function(*member)) is_virtual |= clang_CXXMethod_isVirtual(*member);
        if (member->kind != CXCursor_CXXBaseSpecifier) continue;
        bases++;
        is_virtual |= clang_isVirtualBase(*member);
    }
    record->has_base = bases > 0;
    if (record->fields.count && record->fields.at[0].offset_bits == 0) bases = 0; /* all empty */
    record->is_opaque |= bases || is_virtual;
}

Fields ctype_fields(Unit *unit, CType *record)
{
    if (record->kind != CTYPE_RECORD || record->is_detailed) return record->fields;
    record->is_detailed = true;
    record->is_union = clang_getTypeDeclaration(record->source).kind == CXCursor_UnionDecl;
    record->is_opaque = record->is_union;
    if (record->size_bytes < 0) return record->fields;
    FieldVisit visit = {unit, record};
    clang_Type_visitFields(record->source, add_field, &visit);
    if (unit->is_cxx) study_class(unit, record);
    return record->fields;
}

/* The one scalar that the whole type is made of, or IR_VOID. */
static IrScalar uniform_scalar(Unit *unit, CType *type)
{
    if (ctype_is_scalar(type)) return type->ir.scalar;
    if (type->element) return uniform_scalar(unit, type->element);
    Fields fields = ctype_fields(unit, type);
    IrScalar common = IR_VOID;
    LIST_FOR (field, fields) {
        IrScalar scalar = field->is_reference ? IR_PTR : uniform_scalar(unit, field->type);
        if (field != fields.at && scalar != common) return IR_VOID;
        common = scalar;
    }
    return type->is_opaque ? IR_VOID : common;
}

IrType ctype_storage_element(Unit *unit, CType *type)
{
    IrScalar scalar = uniform_scalar(unit, type);
    if (scalar != IR_VOID) return ir_type(scalar);
    int width = type->align_bytes < 8 ? type->align_bytes : 8;
    return ir_type((IrScalar)(IR_U8 + __builtin_ctz((unsigned)width)));
}

/* Whether the class, one of its bases or the class of one of its fields has such a member. */
static bool has_member(Unit *unit, CType *type, bool (*is_wanted)(CXCursor))
{
    type = ctype_innermost(type);
    if (!unit->is_cxx || type->kind != CTYPE_RECORD) return false;
    Fields fields = ctype_fields(unit, type);
    LIST_FOR (field, fields)
        if (!field->is_reference && has_member(unit, field->type, is_wanted)) return true;
    Cursors members = ctype_members(unit, type);
    LIST_FOR (member, members)
        if (is_wanted(*member) ||
            (member->kind == CXCursor_CXXBaseSpecifier &&
             has_member(unit, ctype_of(unit, clang_getCursorType(*member)), is_wanted)))
            return true;
    return false;
}

static bool is_mutable(CXCursor member)
{
    return clang_CXXField_isMutable(member);
}

static bool notices_copies(CXCursor member)
{
    bool is_special =
        member.kind == CXCursor_Destructor || clang_CXXConstructor_isCopyConstructor(member);
    return is_mutable(member) || (is_special && !clang_CXXMethod_isDefaulted(member));
}

bool ctype_has_mutable(Unit *unit, CType *type)
{
    return has_member(unit, type, is_mutable);
}

bool ctype_notices_copies(Unit *unit, CType *type)
{
    return has_member(unit, type, notices_copies);
}

bool ctype_is_closure(Unit *unit, const CType *type)
{
    return type->kind == CTYPE_RECORD && starts_with(ctype_name(unit, type), "(lambda at ");
}

bool ctype_has_variable_length(const CType *type)
{
    for (; type; type = type->element)
        if (type->count == CTYPE_VARIABLE) return true;
    return false;
}

CType *ctype_innermost(CType *type)
{
    while (type->kind == CTYPE_ARRAY) type = type->element;
    return type;
}
