/* Errors travel up as text: library code fills an Error and returns false, and only the outermost
 * layer prints it. A message gives the place, the cause and the next step. */
#ifndef TROIKA_BASE_ERROR_H
#define TROIKA_BASE_ERROR_H

#include <stdbool.h>

/* A position in the user's source. `file` is NULL where there is none; `column` may be 0. */
typedef struct Place {
    const char *file;
    int line, column;
} Place;

typedef struct Error {
    char message[4096]; /* one or more lines, without a final newline */
} Error;

/* Each of these returns false, so that `return error_set(...)` reports and fails in one line. */

/* "troika: error: ..." */
bool error_set(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* "blur.c:14:9: error: ..." */
bool error_at(Error *err, Place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a line of context to an error that is already set. */
bool error_note(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The message without its leading place and "error: ", for quoting it inside another. */
const char *error_cause(const Error *err);

void error_print(const Error *err);

/* With "note: " in place of "error: ", for what the program may have intended. */
void error_print_as_note(const Error *err);

#endif
