/* Turns a command's options into environment variables, and runs the program with them. */
#include "cli/observe.h"

#include "base/file.h"
#include "base/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool observe_read(Arena *arena, const Observer *observer, Strings args, Strings *program,
                  Error *err)
{
    int i = 0;
    for (; i < args.count && args.at[i][0] == '-' && strcmp(args.at[i], "--") != 0; i++) {
        const char *word = args.at[i];
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            printf("usage: %s\n\n%s", observer->usage, observer->help);
            return true;
        }
        const ObserveOption *option = observer->options;
        while (option->word && strcmp(option->word, word) != 0) option++;
        if (!option->word)
            return error_set(err, "'%s' is not an option; write %s", word, observer->usage);
        i += option->takes != OBSERVE_FLAG;
        if (i == args.count || !*args.at[i])
            return error_set(err, "%s needs a value; write %s", word, observer->usage);
        const char *value = option->takes == OBSERVE_FLAG ? "1" : args.at[i];
        setenv(option->variable,
               option->takes == OBSERVE_PATH ? file_absolute(arena, value) : value, true);
    }
    i += i < args.count && strcmp(args.at[i], "--") == 0;
    for (; i < args.count; i++) LIST_PUSH(arena, *program, args.at[i]);
    return program->count ||
           error_set(err, "there is no program to run; write %s", observer->usage);
}

bool observe_run(Arena *arena, Strings program, const char *variable, const char **report,
                 int *status, Error *err)
{
    const char *folder = file_scratch_folder(arena, NULL, err);
    if (!folder) return false;
    const char *path = file_absolute(arena, arena_printf(arena, "%s/report", folder));
    setenv(variable, path, true);
    process_outlive_interruption(); /* after Ctrl-C, go on with what the program has written */
    Process process = {.args = program};
    bool ok = file_write(path, "", 0, err) && process_run(arena, &process, err) &&
              (*report = file_read(arena, path, NULL, err));
    file_remove_tree(folder);
    *status = process.status;
    if (!ok || **report || process.status) return ok;
    return error_set(err,
                     "%s launched no kernel; build it with `troika cc`, and give it input that "
                     "reaches a target region",
                     program.at[0]);
}
