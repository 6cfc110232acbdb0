/* Writes a type's layout in the notation of abi.h, from the outside in. */
#include "front/syntax/ctype.h"

#include "base/text.h"

#include <inttypes.h>

static void write_layout(Unit *unit, Text *text, CType *type);

static void write_record(Unit *unit, Text *text, CType *record)
{
    Fields fields = ctype_fields(unit, record);
    text_printf(text, "{%" PRId64, record->size_bytes);
    LIST_FOR (field, fields) {
        CType *type = field->is_reference ? ctype_pointer(unit, field->type) : field->type;
        if (type->size_bytes <= 0) continue;
        text_printf(text, " %s@%" PRId64 ":", *field->name ? field->name : "_",
                    field->offset_bits / 8);
        write_layout(unit, text, type);
    }
    text_printf(text, "}");
}

/* A run of these, of any length. Rows of variable length run together. */
static void write_open_array(Unit *unit, Text *text, CType *element)
{
    while (element->kind == CTYPE_ARRAY && element->size_bytes <= 0) element = element->element;
    text_printf(text, "[]");
    bool has_size = element->size_bytes > 0 && element->kind != CTYPE_VOID;
    write_layout(unit, text, has_size ? element : ctype_scalar(unit, IR_U8));
}

static void write_layout(Unit *unit, Text *text, CType *type)
{
    if (ctype_is_scalar(type)) {
        text_printf(text, "%s", ir_scalars[type->ir.scalar].name);
    } else if (type->size_bytes <= 0) {
        write_open_array(unit, text, type);
    } else if (type->kind == CTYPE_COMPLEX) {
        const char *part = ir_scalars[type->element->ir.scalar].name;
        text_printf(text, "{%" PRId64 " re@0:%s im@%" PRId64 ":%s}", type->size_bytes, part,
                    type->element->size_bytes, part);
    } else if (type->kind == CTYPE_VECTOR && type->count == 3) {
        text_printf(text, "{%" PRId64 " s@0:[3]%s}", type->size_bytes,
                    ir_scalars[type->element->ir.scalar].name);
    } else if (type->kind == CTYPE_ARRAY || type->kind == CTYPE_VECTOR) {
        text_printf(text, "[%" PRId64 "]", type->count);
        write_layout(unit, text, type->element);
    } else if (ctype_fields(unit, type).count && !type->is_opaque) {
        write_record(unit, text, type);
    } else {
        text_printf(text, "x%" PRId64, type->size_bytes);
    }
}

const char *layout_of(Unit *unit, CType *type)
{
    Text text = {.arena = unit->arena};
    write_layout(unit, &text, type);
    return text_string(&text);
}

const char *layout_behind(Unit *unit, CType *pointer)
{
    Text text = {.arena = unit->arena};
    write_open_array(unit, &text, pointer->element);
    return text_string(&text);
}
