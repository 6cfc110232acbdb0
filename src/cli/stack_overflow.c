/* Runs a subcommand on a thread with a large stack, and turns a stack overflow or a crash into an
 * error message. Parsers recurse as deeply as their input is nested, and libclang limits only the
 * nesting of brackets. */
#include "base/faults.h"
#include "cli/commands.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STACK_BYTES = 256 << 20, SLACK_BYTES = 1 << 20 };

typedef struct Guarded {
    Command *command;
    Arena *arena;
    Strings args;
    Error *err;
    int status;
} Guarded;

static void call(void *context, int64_t first, int64_t end)
{
    Guarded *g = context;
    g->status = g->command(g->arena, g->args, g->err);
}

/* After a crash the process's state cannot be trusted, so this exits at once. */
static void *run(void *context)
{
    stack_t own;
    sigaltstack(NULL, &own);
    Trap trap = faults_run(call, context, 0, 0);
    /* Restores the signal stack: LLVM in a driver installs another, which a sanitiser would unmap
     * when the thread ends. */
    sigaltstack(&own, NULL);
    if (!trap.signal) return NULL;
    uintptr_t depth_bytes = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)trap.address;
    bool is_out_of_stack =
        depth_bytes > STACK_BYTES - SLACK_BYTES && depth_bytes < STACK_BYTES + SLACK_BYTES;
    fputs(is_out_of_stack
              ? "troika: error: the source is nested too deeply to be parsed; split its longest "
                "statement\n"
              : "troika: error: troika or libclang has crashed; please report it, with the input\n",
          stderr);
    _exit(EXIT_FAILURE);
}

int command_guarded(Command *command, Arena *arena, Strings args, Error *err)
{
    /* Without these, libclang would parse on a small stack of its own, and die when that
     * overflows. */
    setenv("LIBCLANG_NOTHREADS", "1", true);
    setenv("LIBCLANG_DISABLE_CRASH_RECOVERY", "1", true);
    Guarded guarded = {command, arena, args, err};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setguardsize(&attributes, SLACK_BYTES);
    if (pthread_create(&thread, &attributes, run, &guarded) == 0)
        pthread_join(thread, NULL);
    else
        call(&guarded, 0, 0);
    pthread_attr_destroy(&attributes);
    return guarded.status;
}
