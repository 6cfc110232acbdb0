/* Turns a trap into an error with a code. */
#include "ir/traps.h"

#include <stdio.h>
#include <string.h>

static ErrorCode code_of(const char *text)
{
    if (strncmp(text, IR_TRAP_ASSERTION, strlen(IR_TRAP_ASSERTION)) == 0) return ERROR_ASSERTION;
    return strcmp(text, IR_TRAP_BUILTIN) == 0 ? ERROR_TRAP : ERROR_OTHER;
}

bool ir_trap_error(Error *err, Place place, const char *text)
{
    err->code = code_of(text);
    return error_reword(err, place, "%s", text);
}

bool ir_trap_error_from(Error *err, const char *message)
{
    *err = (Error){0};
    snprintf(err->message, sizeof err->message, "%s", message);
    err->code = code_of(error_cause(err));
    return false;
}
