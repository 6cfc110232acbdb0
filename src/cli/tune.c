/* `troika tune`. The search itself is in src/runtime/tune. */
#include "cli/observe.h"
#include "runtime/options.h"

#include <stdio.h>
#include <stdlib.h>

static const Observer tune = {
    "troika tune [--seconds N] [-o FOLDER] -- PROGRAM [ARGUMENT]...",
    "Runs a program that troika built, searches for the fastest schedule of each kernel at its\n"
    "first launch, and stores it for later runs. TROIKA_DEVICE chooses the device.\n\n"
    "  --seconds N  the most time for one kernel (default: 45)\n"
    "  -o FOLDER    store the schedules there and not in the cache; programs then find them\n"
    "               through TROIKA_SCHEDULES=FOLDER\n",
    (const ObserveOption[]){{"--seconds", "TROIKA_TUNE_SECONDS", OBSERVE_TEXT},
                            {"-o", "TROIKA_SCHEDULES", OBSERVE_PATH},
                            {NULL}},
};

int command_tune(Arena *arena, Strings args, Error *err)
{
    Strings program = {0};
    if (!observe_read(arena, &tune, args, &program, err)) return COMMAND_FAILED;
    if (!program.count) return 0;
    setenv("TROIKA_TUNE", "search", true);
    const char *summary;
    int status;
    RunOptions options;
    if (!options_read(&options, err) ||
        !observe_run(arena, program, "TROIKA_TUNE_SUMMARY", &summary, &status, err))
        return COMMAND_FAILED;
    if (*summary) printf("\n%s", summary);
    if (status == 0 && options.schedules_path)
        printf("To use these schedules, set TROIKA_SCHEDULES=%s\n", options.schedules_path);
    return status;
}
