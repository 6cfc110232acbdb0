/* Lowers OpenCL's printf to C's: "%v2hlf" becomes "%f,%f", with an argument for each lane. */
#include "front/opencl/dialect.h"

#include "base/text.h"

#include <string.h>

static void add_lanes(Lower *l, IrNode *print, Value value)
{
    bool is_vector = value.type->kind == CTYPE_VECTOR;
    for (int i = 0; i < (is_vector ? value.type->count : 1); i++) {
        Value lane = half_widened(l, vector_lane(l, value, i));
        if (ctype_is_scalar(lane.type) && ir_is_float(lane.type->ir))
            lane = lower_convert(l, lane, ctype_scalar(l->unit, IR_F64));
        ir_append(l->b, print,
                  lower_read(l, lower_convert(l, lane, ctype_promoted(l->unit, lane.type))));
    }
}

static const char *plain_format(Arena *arena, const char *format)
{
    Text plain = {.arena = arena};
    while (*format) {
        size_t length =
            *format == '%' ? 1 + strspn(format + 1, "-+ #0123456789.") : strcspn(format, "%");
        const char *rest = format + length;
        if (*format != '%' || *rest != 'v') {
            length += *format == '%' && *rest;
            text_append(&plain, format, length);
            format += length;
            continue;
        }
        int lanes = 0;
        for (rest++; *rest >= '0' && *rest <= '9' && lanes <= VECTOR_MOST_LANES; rest++)
            lanes = 10 * lanes + *rest - '0';
        int size = (int)strspn(rest, "hl");
        bool keeps_size = !starts_with(rest, "hl") && strchr("diouxX", rest[size]);
        for (int i = 0; i < lanes; i++)
            text_printf(&plain, "%s%.*s%.*s%.1s", i ? "," : "", (int)length, format,
                        keeps_size ? size : 0, rest, rest + size);
        format = rest + size + (rest[size] != '\0');
    }
    return text_string(&plain);
}

bool opencl_printf(Lower *l, Node *call, Value *result)
{
    if (strcmp(call->text, "printf") != 0 || !call->kids.count) return false;
    const Node *format = ast_bare(ast_kid(call, 0));
    if (format->kind != NODE_STRING)
        lower_fail(l, format->place, "the format of printf must be a string literal");
    IrNode *print = ir_statement(l->b, IR_PRINT, NULL, NULL);
    print->text = plain_format(l->arena, format->text);
    for (int i = 1; i < call->kids.count; i++)
        add_lanes(l, print, lower_expression(l, ast_kid(call, i)));
    lower_emit(l, print);
    *result = value_scalar(call->type, ir_number(l->b, call->type->ir, 0));
    return true;
}
