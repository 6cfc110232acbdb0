/* printf, one conversion at a time, each checked against the type of its argument. */
#include "ir/format.h"

#include <string.h>

/* The formats are put together here from parts that have been checked. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

typedef struct Printing {
    Text *out;
    const IrNode *print;
    const IrValue *args;
    IrStringAt *string_at;
    void *context;
    Error *err;
    const char *format; /* the part that has not been printed yet */
    int next_arg;
} Printing;

/* The next argument, or NULL if there is none of that kind. */
static const IrValue *take(Printing *p, bool is_float, IrScalar *scalar)
{
    int index = p->next_arg++;
    if (index < p->print->kids.count && ir_is_float(ir_kid(p->print, index)->type) == is_float) {
        *scalar = ir_kid(p->print, index)->type.scalar;
        return &p->args[index];
    }
    error_at(p->err, p->print->place,
             "argument %d of printf is missing or does not suit its conversion", index + 2);
    return NULL;
}

/* Reads a width or a precision, from the format or from an argument. */
static bool read_count(Printing *p, int *count)
{
    IrScalar scalar;
    if (*p->format == '*') {
        p->format++;
        const IrValue *arg = take(p, false, &scalar);
        if (arg) *count = (int)arg->i;
        return arg;
    }
    for (*count = 0; *p->format >= '0' && *p->format <= '9'; p->format++)
        if (*count < 1000000) *count = 10 * *count + (*p->format - '0');
    return true;
}

/* The string at a device address. Returns NULL if its buffer ends before a NUL does, and before
 * `precision` bytes. */
static const char *checked_string(Printing *p, uint64_t address, int precision)
{
    size_t room = 0;
    const char *string = p->string_at(p->context, address, &room);
    if (string && ((precision >= 0 && (size_t)precision <= room) || memchr(string, 0, room)))
        return string;
    error_at(p->err, p->print->place, "printf's %%s is not given a string in device memory");
    return NULL;
}

static bool convert(Printing *p, const char *flags, int width, int precision)
{
    size_t length_bytes = strspn(p->format, "hlLqjzt");
    const char *length = arena_strndup(p->out->arena, p->format, length_bytes);
    char conversion = p->format[length_bytes];
    if (!conversion || !strchr("diouxXcspaAeEfFgG", conversion))
        return error_at(p->err, p->print->place,
                        "this format has a conversion that devices do not print");
    p->format += length_bytes + 1;

    IrScalar scalar;
    bool is_float = strchr("aAeEfFgG", conversion);
    const IrValue *arg = take(p, is_float, &scalar);
    if (!arg) return false;
    bool is_long = *length && *length != 'h' && strchr("diouxX", conversion);
    if (is_float)
        length = scalar == IR_LONG_DOUBLE ? "L" : "";
    else if (*length != 'h')
        length = is_long ? "l" : "";
    const char *spec = arena_printf(p->out->arena, "%%%s*.*%s%c", flags, length, conversion);

    if (conversion == 's') {
        const char *string = checked_string(p, arg->u, precision);
        if (string) text_printf(p->out, spec, width, precision, string);
        return string;
    }
    if (scalar == IR_LONG_DOUBLE)
        text_printf(p->out, spec, width, precision, arg->long_double);
    else if (is_float)
        text_printf(p->out, spec, width, precision, arg->f64);
    else if (is_long || conversion == 'p')
        text_printf(p->out, spec, width, precision, arg->i);
    else
        text_printf(p->out, spec, width, precision, (int)arg->i);
    return true;
}

/* Reads and prints what follows a percent sign. */
static bool specification(Printing *p)
{
    if (*p->format == '%') {
        text_append(p->out, p->format++, 1);
        return true;
    }
    const char *flags = arena_strndup(p->out->arena, p->format, strspn(p->format, "-+ #0'"));
    p->format += strlen(flags);
    int width, precision = -1;
    if (!read_count(p, &width)) return false;
    if (*p->format == '.') {
        p->format++;
        if (!read_count(p, &precision)) return false;
    }
    return convert(p, flags, width, precision);
}

bool ir_format(Text *out, const IrNode *print, const IrValue *args, IrStringAt *string_at,
               void *context, Error *err)
{
    Printing p = {out, print, args, string_at, context, err, print->text};
    for (;;) {
        size_t plain = strcspn(p.format, "%");
        text_append(out, p.format, plain);
        if (!p.format[plain]) return true;
        p.format += plain + 1;
        if (!specification(&p)) return false;
    }
}

bool ir_format_log(Text *out, const uint64_t *words, uint64_t count, IrNodes prints,
                   IrStringAt *string_at, void *context, Error *err)
{
    for (uint64_t at = 0; at < count;) {
        const IrNode *print = words[at] < (uint64_t)prints.count ? prints.at[words[at]] : NULL;
        if (!print || at + (uint64_t)print->kids.count >= count)
            return error_set(
                err, "a kernel wrote outside its buffers; TROIKA_DEVICE=interp finds where");
        IrValue args[print->kids.count + 1];
        for (int i = 0; i < print->kids.count; i++) args[i].u = words[at + 1 + (uint64_t)i];
        if (!ir_format(out, print, args, string_at, context, err)) return false;
        at += 1 + (uint64_t)print->kids.count;
    }
    return true;
}

bool ir_format_takes_string(const IrNode *print, int kid)
{
    int next = 0;
    for (const char *at = strchr(print->text, '%'); at; at = strchr(at + 1, '%')) {
        for (at++; *at && strchr("-+ #'.*0123456789hlLqjzt", *at); at++) next += *at == '*';
        if (!*at) break;
        if (*at != '%' && next++ == kid) return *at == 's';
    }
    return false;
}
