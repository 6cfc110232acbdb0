/* Stand-ins for `aoc` and `aocl`, which the Makefiles of Altera's and Intel's FPGA SDK call. Both
 * take their options with one dash or two, and their values after `=` or as the next word. */
#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char aoc_help[] =
    "usage: aoc [OPTION]... FILE.cl\n\n"
    "Builds FILE.aocx, as `troika synth` does.\n\n"
    "  -o FILE            the program binary\n"
    "  -D, -I             as for a C compiler\n"
    "  -march=emulator    only build it, without the report\n"
    "  -board=NAME        report for that board file; any other name means the default board\n"
    "  -fp-relaxed        let sums of floats be reordered\n\n"
    "The SDK's other options, such as -report and -v, are accepted.\n";

static bool is_option(const char *word, const char *name)
{
    word += strspn(word, "-");
    return strncmp(word, name, strlen(name)) == 0 &&
           (!word[strlen(name)] || word[strlen(name)] == '=');
}

/* An option's value: what follows its `=`, or else the next word, which *index then skips. */
static const char *value_of(Strings args, int *index)
{
    const char *equals = strchr(args.at[*index], '=');
    return equals ? equals + 1 : *index + 1 < args.count ? args.at[++*index] : "";
}

int command_aoc(Arena *arena, Strings args, Error *err)
{
    Strings words = {0};
    for (int i = 0; i < args.count; i++) {
        const char *word = args.at[i];
        if (*word != '-' || strchr("DIo", word[1]) || !strncmp(word, "-cl-", strlen("-cl-"))) {
            LIST_PUSH(arena, words, word);
        } else if (is_option(word, "help") || is_option(word, "h")) {
            return fputs(aoc_help, stdout) < 0;
        } else if (is_option(word, "version")) {
            return puts("aoc, from troika " TROIKA_VERSION) < 0;
        } else if (is_option(word, "list-boards")) {
            return puts("Board list:\n  fpga") < 0;
        } else if (is_option(word, "march") && !strcmp(value_of(args, &i), "emulator")) {
            LIST_PUSH(arena, words, "--no-report");
        } else if (is_option(word, "fp-relaxed") || is_option(word, "ffp-reassociate")) {
            LIST_PUSH(arena, words, "-cl-unsafe-math-optimizations");
        } else if (is_option(word, "board")) {
            const char *board = value_of(args, &i);
            if (access(board, R_OK) == 0) setenv("TROIKA_FPGA_BOARD", board, true);
        } else if (is_option(word, "seed") || is_option(word, "no-interleaving") ||
                   is_option(word, "board-package")) {
            value_of(args, &i);
        }
    }
    return command_synth(arena, words, err);
}

int command_aocl(Arena *arena, Strings args, Error *err)
{
    const char *root = command_root(arena, err), *what = args.count ? args.at[0] : "help";
    if (!root) return COMMAND_FAILED;
    if (is_option(what, "compile-config") || is_option(what, "cflags"))
        return printf("-I%s/lib/troika/sdk/host/include -DCL_TARGET_OPENCL_VERSION=120\n", root) <
               0;
    if (is_option(what, "link-config") || is_option(what, "ldlibs")) return puts("-lOpenCL") < 0;
    if (is_option(what, "ldflags")) return puts("") < 0;
    if (is_option(what, "version")) return puts("aocl, from troika " TROIKA_VERSION) < 0;
    if (is_option(what, "diagnose") || is_option(what, "list-devices")) {
        const char *fpga = "fpga";
        int status = command_devices(arena, (Strings){&fpga, 1, 1}, err);
        puts(status ? "DIAGNOSTIC_FAILED" : "DIAGNOSTIC_PASSED");
        return status;
    }
    puts("usage: aocl compile-config | link-config | diagnose | version");
    return is_option(what, "help") || is_option(what, "h") ? 0 : 2;
}
