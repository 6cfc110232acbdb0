/* The subcommands of `troika`. Each gets the words after its name and returns the exit status; one
 * that fills `err` returns COMMAND_FAILED, and main prints the message. */
#ifndef TROIKA_CLI_COMMANDS_H
#define TROIKA_CLI_COMMANDS_H

#include "base/file.h"

enum { COMMAND_FAILED = -1 };

typedef int Command(Arena *arena, Strings args, Error *err);

Command command_cache, command_cc, command_core, command_cxx, command_devices, command_explain,
    command_synth, command_tune, command_opencl_c, command_aoc, command_aocl, command_nvcc,
    command_translate, command_gcc_ar, command_gcc_ranlib, command_llvm_ar, command_llvm_ranlib;

/* Runs a command on a stack that is deep enough for parsing, and reports a crash as an error
 * message. */
int command_guarded(Command *command, Arena *arena, Strings args, Error *err);

/* The folder that holds bin, include and lib; or NULL. */
static inline const char *command_root(Arena *arena, Error *err)
{
    return file_root_of(arena, "/proc/self/exe", err);
}

#endif
