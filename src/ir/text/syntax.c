/* Operators, names, types and constants as text. */
#include "ir/text/syntax.h"

#include "ir/text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
const SyntaxInfix syntax_infixes[] = {
    {"||", IR_SELECT, SYNTAX_EITHER},     {"&&", IR_SELECT, SYNTAX_BOTH},
    {"|",  IR_OR,  SYNTAX_OR},            {"^",  IR_XOR, SYNTAX_XOR},
    {"&",  IR_AND, SYNTAX_AND},
    {"==", IR_EQ,  SYNTAX_EQUALITY},      {"!=", IR_NE,  SYNTAX_EQUALITY},
    {"<",  IR_LT,  SYNTAX_ORDER},         {"<=", IR_LE,  SYNTAX_ORDER},
    {">",  IR_LT,  SYNTAX_ORDER, true},   {">=", IR_LE,  SYNTAX_ORDER, true},
    {"<<", IR_SHL, SYNTAX_SHIFT},         {">>", IR_SHR, SYNTAX_SHIFT},
    {"+",  IR_ADD, SYNTAX_SUM},           {"-",  IR_SUB, SYNTAX_SUM},
    {"*",  IR_MUL, SYNTAX_PRODUCT},       {"/",  IR_DIV, SYNTAX_PRODUCT},
    {"%",  IR_REM, SYNTAX_PRODUCT},
    {NULL},
};

const char *const syntax_roles[IR_ROLE_COUNT] = {
    [IR_SEQUENTIAL] = "sequential", [IR_PARALLEL] = "parallel",     [IR_GROUP] = "group",
    [IR_ITEM] = "item",             [IR_VECTORISED] = "vectorised", [IR_UNROLLED] = "unrolled",
};

const char *const syntax_combines[IR_COMBINE_COUNT] = {
    [IR_COMBINE_ADD] = "add", [IR_COMBINE_MUL] = "mul", [IR_COMBINE_MIN] = "min",
    [IR_COMBINE_MAX] = "max", [IR_COMBINE_AND] = "and", [IR_COMBINE_OR] = "or",
    [IR_COMBINE_XOR] = "xor", [IR_COMBINE_ALL] = "all", [IR_COMBINE_ANY] = "any",
};

static const char *const space_suffixes[IR_SPACE_COUNT] = {
    [IR_GENERIC] = "",     [IR_GLOBAL] = ".global",   [IR_CONSTANT] = ".constant",
    [IR_LOCAL] = ".local", [IR_PRIVATE] = ".private",
};

/* No word may be added to this list, since IR in programs that are already built may use any other
 * word as a name. */
static const char *const reserved[] = {
    "array", "at",    "atomic", "barrier", "block", "call", "else",  "exit",   "false", "for",  "if",
    "inf",   "launch", "let",   "loop",    "nan",   "print", "return", "trap", "true",  "var",
};
// clang-format on

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool continues_name(char c)
{
    return is_letter(c) || (c >= '0' && c <= '9');
}

size_t syntax_name_length(const char *text)
{
    if (!is_letter(*text)) return 0;
    size_t length = 1;
    while (continues_name(text[length]) ||
           (text[length] == '.' && continues_name(text[length + 1])))
        length++;
    return length;
}

bool syntax_is_reserved(const char *name)
{
    for (int i = 0; i < COUNT_OF(reserved); i++)
        if (strcmp(reserved[i], name) == 0) return true;
    return false;
}

const char *ir_print_type(Arena *arena, IrType type)
{
    const char *name = ir_scalars[type.scalar].name;
    if (type.lanes != 1) return arena_printf(arena, "%sx%d", name, type.lanes);
    return type.space ? arena_printf(arena, "%s%s", name, space_suffixes[type.space]) : name;
}

static bool read_type_suffix(const char *suffix, IrType *type)
{
    for (int space = 0; type->scalar == IR_PTR && space < IR_SPACE_COUNT; space++) {
        type->space = (uint8_t)space;
        if (strcmp(suffix, space_suffixes[space]) == 0) return true;
    }
    if (type->scalar == IR_PTR || suffix[0] != 'x') return !*suffix;
    char *end;
    long lanes = strtol(suffix + 1, &end, 10);
    type->lanes = (uint8_t)lanes;
    return !*end && lanes >= 2 && lanes <= IR_MAX_LANES;
}

bool syntax_read_type(const char *text, IrType *type)
{
    for (IrScalar scalar = IR_BOOL; scalar < IR_SCALAR_COUNT; scalar++) {
        size_t length = strlen(ir_scalars[scalar].name);
        *type = ir_type(scalar);
        if (strncmp(text, ir_scalars[scalar].name, length) == 0)
            return read_type_suffix(text + length, type);
    }
    return false;
}

/* `0r` and the bits of a float in hexadecimal: the only way to spell a NaN's payload. */
static bool read_raw(const char *digits, IrScalar scalar, IrValue *value)
{
    size_t size_bytes = (size_t)ir_scalars[scalar].size_bytes;
    unsigned char image[sizeof(IrValue)] = {0};
    if (strlen(digits) != 2 * size_bytes || digits[strspn(digits, "0123456789abcdef")])
        return false;
    for (size_t i = 0; i < size_bytes; i++) {
        char pair[] = {digits[2 * i], digits[2 * i + 1], '\0'};
        image[size_bytes - 1 - i] = (unsigned char)strtoul(pair, NULL, 16);
    }
    *value = ir_value_from_bytes(scalar, image);
    return true;
}

static const char *print_raw(Arena *arena, IrScalar scalar, IrValue value)
{
    const unsigned char *image = (const unsigned char *)&value;
    const char *text = "0r";
    for (int i = ir_scalars[scalar].size_bytes - 1; i >= 0; i--)
        text = arena_printf(arena, "%s%02x", text, image[i]);
    return text;
}

/* The program that has loaded troika may have chosen a locale with a decimal comma. */
static locale_t enter_plain_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_plain_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}

static bool read_float(const char *text, IrScalar scalar, IrValue *value)
{
    if (strncmp(text, "0r", 2) == 0) return read_raw(text + 2, scalar, value);
    char *end;
    locale_t previous = enter_plain_locale();
    long double number = scalar == IR_F32   ? strtof(text, &end)
                         : scalar == IR_F64 ? strtod(text, &end)
                                            : strtold(text, &end);
    leave_plain_locale(previous);
    *value = ir_float_value(scalar, number);
    return end != text && !*end && (!isinf(ir_float_of(scalar, *value)) || strstr(text, "inf"));
}

static const char *print_float(Arena *arena, IrScalar scalar, IrValue value)
{
    for (int digits = 6; digits <= 36; digits++) {
        char text[64];
        locale_t previous = enter_plain_locale();
        snprintf(text, sizeof text, "%.*Lg", digits, ir_float_of(scalar, value));
        leave_plain_locale(previous);
        IrValue again;
        if (read_float(text, scalar, &again) && ir_same_value(scalar, value, again))
            return arena_printf(arena, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
    }
    return print_raw(arena, scalar, value);
}

static bool read_integer(const char *text, IrScalar scalar, IrValue *value)
{
    bool negative = text[0] == '-';
    const char *digits = text + negative;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, strncmp(digits, "0x", 2) == 0 ? 16 : 10);
    uint64_t bits = negative ? -magnitude : magnitude;
    *value = ir_integer_value(scalar, bits);
    bool came_out_negative = ir_scalars[scalar].is_signed && value->i < 0;
    return end != digits && !*end && !errno && value->u == bits &&
           came_out_negative == (negative && magnitude);
}

bool syntax_read_value(const char *text, IrScalar scalar, IrValue *value)
{
    if (ir_scalars[scalar].is_float) return read_float(text, scalar, value);
    return scalar != IR_VOID && read_integer(text, scalar, value);
}

const char *syntax_print_value(Arena *arena, IrScalar scalar, IrValue value)
{
    if (ir_scalars[scalar].is_float) return print_float(arena, scalar, value);
    if (ir_scalars[scalar].is_signed) return arena_printf(arena, "%" PRId64, value.i);
    return arena_printf(arena, "%" PRIu64, value.u);
}

IrType syntax_default_type(const char *constant)
{
    const char *marks_of_floats = strstr(constant, "0x") ? ".p" : ".enr";
    return ir_type(strpbrk(constant, marks_of_floats) ? IR_F64 : IR_I64);
}
