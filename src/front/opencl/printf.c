/* Lowers OpenCL's printf to C's: "%v2hlf" becomes "%f,%f", with an argument for each lane. */
#include "front/opencl/dialect.h"

#include "base/text.h"

#include <string.h>

enum { MOST_LANES = 16 };

/* clang has promoted a scalar, but not the lanes of a vector. Their conversion has a length such as
 * `hh`, so their sign does not matter. */
static void add_lanes(Lower *l, IrNode *print, LLVMValueRef value)
{
    IrNodes lanes = import_parts(l, value, SIGN_EITHER);
    LIST_FOR (lane, lanes) {
        IrType type = (*lane)->type;
        if (ir_is_float(type)) type = ir_type(IR_F64);
        if (ir_size_bytes(type) < 4) type = ir_type(IR_I32);
        ir_append(l->b, print, lower_cast(l, type, *lane));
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
        for (rest++; *rest >= '0' && *rest <= '9' && lanes <= MOST_LANES; rest++)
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

bool opencl_printf(Lower *l, Call *call)
{
    if (strcmp(call->name, "printf") != 0 || !call->count) return false;
    const char *format = llvm_string(l->arena, call_operand(call, 0));
    if (!format) lower_fail(l, l->b->place, "the format of printf must be a string literal");
    IrNode *print = ir_statement(l->b, IR_PRINT, NULL, NULL);
    print->text = plain_format(l->arena, format);
    for (int i = 1; i < call->count; i++) add_lanes(l, print, call_operand(call, i));
    lower_emit(l, print);
    call_returns(l, call, ir_number(l->b, ir_type(IR_I32), 0));
    return true;
}
