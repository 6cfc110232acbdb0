/* Support for commands that run a built program with some environment variables set. Kernels are
 * optimised at launch, so libtroika does the real work. Setting the variables by hand does the same
 * on a machine that has no troika command. */
#ifndef TROIKA_CLI_OBSERVE_H
#define TROIKA_CLI_OBSERVE_H

#include "cli/commands.h"

typedef struct ObserveOption {
    const char *word, *variable;
    enum { OBSERVE_FLAG, OBSERVE_TEXT, OBSERVE_PATH } takes;
} ObserveOption;

typedef struct Observer {
    const char *usage, *help;
    const ObserveOption *options; /* ends with an entry whose `word` is NULL */
} Observer;

/* Sets the options' variables, and puts the words after the options in *program. That stays empty
 * if the help was asked for and printed. */
bool observe_read(Arena *arena, const Observer *observer, Strings args, Strings *program,
                  Error *err);

/* Runs the program with `variable` set to the path of a new file. Returns what libtroika wrote
 * there, and the program's exit status. Fails if the program succeeded but nothing was written,
 * since then no kernel was launched. */
bool observe_run(Arena *arena, Strings program, const char *variable, const char **report,
                 int *status, Error *err);

#endif
