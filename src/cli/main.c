/* The `troika` command. The subcommand is the first word, or the name under which the program was
 * called, such as troika-cc or nvcc. */
#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Subcommand {
    const char *name;
    Command *run;
    const char *operands, *summary;
    bool has_own_help;
} Subcommand;

static const Subcommand commands[] = {
    {"cc", command_cc, "[OPTION | FILE]...", "compile and link C, in place of cc", true},
    {"c++", command_cxx, "[OPTION | FILE]...", "compile and link C++, in place of c++", true},
    {"translate", command_translate, "FILE.cu... -o DIR", "write a CUDA program as OpenCL", true},
    {"cache", command_cache, "[clear]", "show the cache of compiled code, or clear it"},
    {"core", command_core, "new [NAME] SOURCE...", "write the skeleton of a Verilog core", true},
    {"devices", command_devices, "[NAME]...",
     "try the devices, and say how to mend the broken ones"},
    {"explain", command_explain, "[OPTION]... -- PROGRAM",
     "say what was done to each loop, and why not", true},
    {"tune", command_tune, "[OPTION]... -- PROGRAM", "search for faster schedules, and store them",
     true},
    {"synth", command_synth, "[OPTION]... -- PROGRAM", "write and report on its hardware", true},
};

static const char variables[] =
    "A built program reads these variables:\n"
    "  TROIKA_DEVICE=NAME    cpu, cuda, opencl, fpga or interp, with :N for one of several\n"
    "  TROIKA_CHECK=1        check every region against the host compiler's build of it\n"
    "  TROIKA_TOLERANCE=X    the relative difference that the check allows between floats\n"
    "  TROIKA_OPT=0          run loops as they are written\n"
    "  TROIKA_TUNE=online    learn faster schedules while running; off ignores stored ones\n"
    "  TROIKA_SCHEDULES=DIR  keep schedules there\n"
    "  TROIKA_PROFILE=1      at exit, print launches, time and bytes for each source line\n"
    "  TROIKA_STATS=FILE     at exit, write the totals as JSON\n"
    "  TROIKA_TRACE=FILE     write a timeline that Perfetto opens\n"
    "  TROIKA_CACHE_DIR=DIR  keep compiled kernels there\n";

/* Subcommands that the help omits: one that libtroika runs, and stand-ins for other tools, which
 * are called through links. */
static const Subcommand hidden[] = {
    {"opencl-c", command_opencl_c, .has_own_help = true},
    {"aoc", command_aoc, .has_own_help = true},
    {"aocl", command_aocl, .has_own_help = true},
    {"nvcc", command_nvcc, .has_own_help = true},
    {"gcc-ar", command_gcc_ar, .has_own_help = true},
    {"gcc-ranlib", command_gcc_ranlib, .has_own_help = true},
    {"llvm-ar", command_llvm_ar, .has_own_help = true},
    {"llvm-ranlib", command_llvm_ranlib, .has_own_help = true},
};

static void print_help(FILE *out)
{
    fprintf(out, "usage: troika COMMAND [ARGUMENT]...\n\n"
                 "Runs one program on a CPU, a GPU or an FPGA, and checks it.\n\n");
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %-24s %s\n", commands[i].name, commands[i].operands,
                commands[i].summary);
    fprintf(out, "\n%s", variables);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static bool answer_version(const char *word)
{
    return strcmp(word, "--version") == 0 && puts("troika " TROIKA_VERSION) >= 0;
}

static int run(const Subcommand *command, char **words)
{
    /* A compiler passes --version on to the host compiler. */
    bool is_compiler = command->run == command_cc || command->run == command_cxx;
    if (*words && !is_compiler && command->run != command_nvcc && answer_version(*words)) return 0;
    if (*words && !command->has_own_help) {
        if (asks_for_help(*words)) {
            printf("usage: troika %s %s\n\n%s\n", command->name, command->operands,
                   command->summary);
            return 0;
        }
    }
    Arena *arena = arena_new();
    Strings args = {0};
    for (; *words; words++) LIST_PUSH(arena, args, *words);
    Error err;
    int status = command_guarded(command->run, arena, args, &err);
    if (status == COMMAND_FAILED) error_print(&err);
    arena_free(arena);
    return status == COMMAND_FAILED ? 1 : status;
}

static const Subcommand *command_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0) return &commands[i];
    for (int i = 0; i < COUNT_OF(hidden); i++)
        if (strcmp(hidden[i].name, name) == 0) return &hidden[i];
    return NULL;
}

/* A command has no use for a part of its work, so it does not try to recover. */
void arena_report_exhaustion(const Error *err)
{
    fflush(NULL);
    error_print(err);
    _Exit(EXIT_FAILURE); /* exit handlers would need memory too */
}

int main(int argc, char **argv)
{
    static const char link_prefix[] = "troika-";
    const char *self = basename(argv[0]);
    if (strncmp(self, link_prefix, strlen(link_prefix)) == 0) self += strlen(link_prefix);
    if (command_named(self)) return run(command_named(self), argv + 1);

    if (argc < 2 || asks_for_help(argv[1])) {
        print_help(argc < 2 ? stderr : stdout);
        return argc < 2 ? 2 : 0;
    }
    if (answer_version(argv[1])) return 0;
    const Subcommand *command = command_named(argv[1]);
    if (command) return run(command, argv + 2);
    fprintf(stderr, "troika: error: there is no command '%s'; `troika --help` lists them\n",
            argv[1]);
    return 2;
}
