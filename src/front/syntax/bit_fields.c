/* Makes clang compute with wide bit-fields as gcc does.
 *
 * In C, gcc gives a bit-field that is wider than int a type of exactly its width, so the sum of an
 * `unsigned long a : 40` and an int wraps at 40 bits. clang uses the declared type. */
#include "front/syntax/bit_fields.h"

#include <inttypes.h>
#include <string.h>

enum { INT_BITS = 32, LONG_BITS = 64 };

/* The type that gcc gives an expression. Anything but an integer has more bits than any. */
typedef struct Precision {
    int bits;
    bool is_signed;
} Precision;

static Precision declared_precision(CXCursor cursor)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    if (type.kind == CXType_Enum)
        type = clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type));
    if (type.kind < CXType_Bool || type.kind > CXType_Int128) return (Precision){INT32_MAX};
    int bits = clang_Cursor_isBitField(cursor) ? clang_getFieldDeclBitWidth(cursor)
                                               : 8 * (int)clang_Type_getSizeOf(type);
    return bits < INT_BITS ? (Precision){INT_BITS, true}
                           : (Precision){bits, type.kind >= CXType_Char_S};
}

static bool wraps_early(Precision type)
{
    return !type.is_signed && type.bits > INT_BITS && type.bits < LONG_BITS;
}

static bool is_shift(enum CXBinaryOperatorKind op)
{
    return op == CXBinaryOperator_Shl || op == CXBinaryOperator_Shr;
}

/* Whether the last two operands undergo the usual arithmetic conversions. */
static bool balances(CXCursor cursor)
{
    enum CXBinaryOperatorKind op = clang_getCursorBinaryOperatorKind(cursor);
    return cursor.kind == CXCursor_ConditionalOperator ||
           (op >= CXBinaryOperator_Mul && op <= CXBinaryOperator_Or && !is_shift(op));
}

static Precision precision_of(Unit *unit, CXCursor cursor);

static Precision common_precision(Unit *unit, Cursors operands)
{
    Precision a = precision_of(unit, operands.at[operands.count - 2]);
    Precision b = precision_of(unit, operands.at[operands.count - 1]);
    return a.bits > b.bits || (a.bits == b.bits && !a.is_signed) ? a : b;
}

static Precision precision_of(Unit *unit, CXCursor cursor)
{
    if (cursor.kind == CXCursor_MemberRefExpr)
        return declared_precision(clang_getCursorReferenced(cursor));
    Cursors operands = unit_children(unit, cursor);
    Precision declared = declared_precision(cursor);
    if (declared.bits != LONG_BITS || !operands.count) return declared;
    if (balances(cursor)) return common_precision(unit, operands);
    enum CXBinaryOperatorKind op = clang_getCursorBinaryOperatorKind(cursor);
    bool is_implicit_cast = cursor.kind == CXCursor_UnexposedExpr && operands.count == 1 &&
                            cursor_begin(operands.at[0]) == cursor_begin(cursor);
    bool follows_operand = op || is_implicit_cast || cursor.kind == CXCursor_ParenExpr ||
                           (cursor.kind == CXCursor_UnaryOperator &&
                            clang_getCursorUnaryOperatorKind(cursor) != CXUnaryOperator_Deref);
    return follows_operand ? precision_of(unit, operands.at[op == CXBinaryOperator_Comma])
                           : declared;
}

static bool may_overflow(CXCursor cursor)
{
    enum CXBinaryOperatorKind op = clang_getCursorBinaryOperatorKind(cursor);
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(cursor);
    return op == CXBinaryOperator_Add || op == CXBinaryOperator_Sub || op == CXBinaryOperator_Mul ||
           op == CXBinaryOperator_Shl || unary == CXUnaryOperator_Minus ||
           unary == CXUnaryOperator_Not;
}

/* `converted` is the type that the expression around this one converts it to, if any. */
static void add_masks(Unit *unit, Edits *edits, CXCursor cursor, Precision converted)
{
    Precision own = may_overflow(cursor) || wraps_early(converted) ? precision_of(unit, cursor)
                                                                   : (Precision){0};
    Precision mask = wraps_early(own) && may_overflow(cursor) ? own
                     : own.is_signed                          ? converted
                                                              : (Precision){0};
    bool is_masked = wraps_early(mask);
    if (is_masked) edits_insert(edits, cursor_begin(cursor), "((");
    Cursors operands = unit_children(unit, cursor);
    Precision common = balances(cursor) ? common_precision(unit, operands) : (Precision){0};
    for (int i = 0; i < operands.count; i++)
        add_masks(unit, edits, operands.at[i], i + 2 >= operands.count ? common : (Precision){0});
    if (is_masked)
        edits_insert(
            edits, cursor_end(cursor),
            arena_printf(unit->arena, ")&%" PRIu64 "ULL)", ((uint64_t)1 << mask.bits) - 1));
}

static enum CXChildVisitResult find_wide(CXCursor cursor, CXCursor parent, CXClientData data)
{
    if (cursor.kind == CXCursor_FieldDecl && wraps_early(declared_precision(cursor)))
        return CXChildVisit_Break;
    return CXChildVisit_Recurse;
}

bool bit_fields_differ(const Unit *unit, const FrontInput *in)
{
    return in->language == FRONT_C && !in->host_is_clang &&
           clang_visitChildren(clang_getTranslationUnitCursor(unit->parsed), find_wide, NULL);
}

const char *bit_fields_as_in_gcc(Arena *arena, const FrontInput *in, const char *header,
                                 const char *text, Error *err)
{
    const char *whole = arena_printf(arena, "#include \"%s\"\n%s", header, text);

    /* libclang would not show the statement that follows this pragma. */
    char *plain = arena_strdup(arena, whole);
    for (char *mark = plain; (mark = strstr(mark, UNIT_REGION_MARK));)
        memset(mark, ' ', strlen(UNIT_REGION_MARK));
    Unit unit = {0};
    Edits edits = {arena, whole};
    bool is_parsed = unit_open(&unit, arena, in, plain, err);
    Cursors all = is_parsed ? unit_children(&unit, clang_getTranslationUnitCursor(unit.parsed))
                            : (Cursors){0};
    LIST_FOR (each, all) {
        CXFile file;
        clang_getExpansionLocation(clang_getCursorLocation(*each), &file, NULL, NULL, NULL);
        if (each->kind == CXCursor_FunctionDecl &&
            strcmp(unit_string(&unit, clang_getFileName(file)), header) != 0)
            add_masks(&unit, &edits, *each, (Precision){0});
    }
    unit_close(&unit);
    return is_parsed ? strchr(edits_apply(&edits), '\n') + 1 : NULL;
}
