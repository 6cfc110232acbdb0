/* Library code fills an Error and returns false; only the outermost layer prints it or ends the
 * process. The message is for people, and gives the place, the cause and the next step. Code that
 * must tell one failure from another reads the error's code, never its message. */
#ifndef TROIKA_BASE_ERROR_H
#define TROIKA_BASE_ERROR_H

#include <stdbool.h>

/* A position in the user's source. `file` is NULL where there is none; `column` may be 0. */
typedef struct Place {
    const char *file;
    int line, column;
} Place;

typedef enum ErrorCode {
    ERROR_OTHER,
    ERROR_HOST_MEMORY,   /* the host's memory ran out */
    ERROR_DEVICE_MEMORY, /* a device's memory ran out */
    ERROR_ASSERTION,     /* an `assert` in a kernel failed */
    ERROR_TRAP,          /* a kernel called __builtin_trap */
    ERROR_TOO_DEEP,      /* code is nested more deeply than the IR allows */
    ERROR_NEEDS_CODE,    /* nothing was done, and the call can be repeated: see compile/builds.h */
} ErrorCode;

typedef struct Error {
    char message[4096]; /* one or more lines, without a final newline */
    ErrorCode code;
    int file_length; /* of the file name that starts the message; 0 if there is no place */
} Error;

/* Each of these returns false, so that `return error_set(...)` reports and fails in one line. */

/* "troika: error: ..." */
bool error_set(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* "blur.c:14:9: error: ..." */
bool error_at(Error *err, Place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* As error_set, for a failure that has a code of its own. */
bool error_coded(Error *err, ErrorCode code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Gives an error that is already set a new place and message, and keeps its code. The arguments may
 * include its error_cause. */
bool error_reword(Error *err, Place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a line of context to an error that is already set. */
bool error_note(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The message without its leading place and "error: ", for quoting it inside another. */
const char *error_cause(const Error *err);

/* Whether the error's place is in that file. */
bool error_is_in(const Error *err, const char *file);

void error_print(const Error *err);

/* Prints "note: " in place of "error: ", for a finding that the program may have intended. */
void error_print_as_note(const Error *err);

#endif
