/* Formats errors the way compilers do, so that editors can jump to them. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char severity[] = "error: ";

__attribute__((format(printf, 2, 0))) static void append(Error *err, const char *format,
                                                         va_list args)
{
    size_t used = strlen(err->message);
    vsnprintf(err->message + used, sizeof err->message - used, format, args);
}

/* Formats into a temporary, since an argument may point into the message that is being replaced. */
__attribute__((format(printf, 4, 0))) static void replace(Error *err, ErrorCode code, Place place,
                                                          const char *format, va_list args)
{
    Error fresh;
    fresh.code = code;
    fresh.file_length = place.file ? (int)strlen(place.file) : 0;
    char *text = fresh.message;
    size_t room = sizeof fresh.message;
    if (!place.file)
        snprintf(text, room, "troika: %s", severity);
    else if (place.column)
        snprintf(text, room, "%s:%d:%d: %s", place.file, place.line, place.column, severity);
    else
        snprintf(text, room, "%s:%d: %s", place.file, place.line, severity);
    append(&fresh, format, args);
    *err = fresh;
}

bool error_set(Error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    replace(err, ERROR_OTHER, (Place){0}, format, args);
    va_end(args);
    return false;
}

bool error_at(Error *err, Place place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    replace(err, ERROR_OTHER, place, format, args);
    va_end(args);
    return false;
}

bool error_coded(Error *err, ErrorCode code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    replace(err, code, (Place){0}, format, args);
    va_end(args);
    return false;
}

bool error_reword(Error *err, Place place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    replace(err, err->code, place, format, args);
    va_end(args);
    return false;
}

bool error_note(Error *err, const char *format, ...)
{
    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, "\n  ");
    va_list args;
    va_start(args, format);
    append(err, format, args);
    va_end(args);
    return false;
}

const char *error_cause(const Error *err)
{
    const char *found = strstr(err->message, severity);
    return found ? found + strlen(severity) : err->message;
}

bool error_is_in(const Error *err, const char *file)
{
    size_t length = strlen(file);
    return length == (size_t)err->file_length && strncmp(err->message, file, length) == 0;
}

void error_print_as_note(const Error *err)
{
    const char *cause = error_cause(err);
    size_t place_bytes = cause == err->message ? 0 : cause - err->message - strlen(severity);
    fprintf(stderr, "%.*snote: %s\n", (int)place_bytes, err->message, cause);
}

void error_print(const Error *err)
{
    fprintf(stderr, "%s\n", err->message);
}
