/* Child processes. Arguments go straight to exec: no shell ever sees a user's text. */
#ifndef TROIKA_BASE_PROCESS_H
#define TROIKA_BASE_PROCESS_H

#include "base/arena.h"
#include "base/error.h"

typedef struct Process {
    Strings args;         /* the program, looked up on PATH, and its arguments */
    const char *folder;   /* where it runs; NULL for the current folder */
    bool capture;         /* collect stdout and stderr in `output` instead of passing them on */
    bool recurses_deeply; /* it needs a large stack, as clang does for a long chain of `else if` */

    int status; /* the exit status, or 128 plus the signal that ended it */
    int signal; /* the signal that ended it, or 0 */
    const char *output;
} Process;

/* Makes a Process from a setting, which is either a program's path or several words, as in "ccache
 * gcc". */
Process process_of(Arena *arena, const char *command);

/* Adds arguments. */
#define PROCESS_ADD(arena, process, ...) \
    process_add(arena, process, (const char *const[]){__VA_ARGS__, NULL})
void process_add(Arena *arena, Process *process, const char *const *args_until_null);

/* Runs the program to its end. Fails only if it could not be started. */
bool process_run(Arena *arena, Process *process, Error *err);

/* Fails if a signal ended the process, since it has then printed no error of its own. */
bool process_survived(const Process *process, Error *err);

/* For the `troika` command. After this call the first Ctrl-C ends only the children, so that the
 * command can clean up. */
void process_outlive_interruption(void);
bool process_was_interrupted(void);

/* Runs it with output captured, and fails with that output unless the status is 0. */
bool process_check(Arena *arena, Process *process, Error *err);

#endif
