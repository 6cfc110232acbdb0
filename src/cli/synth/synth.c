/* The `troika synth` command. Hardware is generated at launch, when sizes are known, so the command
 * has to run the program. */
#include "cli/synth/synth.h"

#include "base/file.h"
#include "base/process.h"
#include "cli/commands.h"
#include "cli/compile/arguments.h"
#include "hls/machine.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "troika synth [-o FOLDER] [OPTION]... -- PROGRAM [ARGUMENT]..."

static const char help[] =
    "usage: " USAGE "\n"
    "       troika synth FILE.cl [-o FILE.aocx] [OPTION]...\n\n"
    "Runs a program that troika built on the simulated FPGA, and writes the Verilog of each\n"
    "design and report.html to FOLDER (default: troika-synth).\n\n"
    "An OpenCL file is built into a binary for clCreateProgramWithBinary, with -D and -I as for "
    "C.\n"
    "Its report goes to a folder of the binary's name.\n\n"
    "  --board NAME  also make each design's bitstream, or its package for the vendor's tools\n"
    "  --vitis       the same as --board vitis: an RTL kernel for a data-centre card\n"
    "  --any-size    make designs that take any size, not only those of this run\n"
    "  --part NAME   count resources with Yosys: ecp5, ice40, xilinx or intel\n"
    "  --route       also find the clock rate with nextpnr, on ecp5 and ice40 (takes minutes)\n"
    "  --no-report   only build the binary\n\n"
    "With TROIKA_FPGA_HARDWARE=FOLDER the program then runs on the board.\n";

typedef struct Request {
    const char *folder;
    LIST(const SynthPart *) parts;
    bool route, skips_report;
    Strings program;
    const char *source, *binary; /* a .cl file and its output, in place of a program */
    Strings options;
    const char *board_name;
    Board board;
} Request;

static bool add_part(Arena *arena, Request *request, const char *name, Error *err)
{
    const SynthPart *part = synth_part_named(arena, name, err);
    if (part) LIST_PUSH(arena, request->parts, part);
    return part;
}

static bool is_opencl(const char *word)
{
    const char *suffix = strrchr(word, '.');
    return suffix && !strcmp(suffix, ".cl");
}

static void name_binary(Arena *arena, Request *request)
{
    const char *output = request->folder;
    request->folder = path_without_suffix(arena, output ? output : basename(request->source));
    request->binary = output && strcmp(output, request->folder) != 0
                          ? output
                          : arena_printf(arena, "%s.aocx", request->folder);
}

/* Reads the option at *i. If its value is a separate word, advances *i to that. */
static bool read_option(Arena *arena, Strings args, int *i, Request *request, Error *err)
{
    const char *option = args.at[*i], *part = NULL;
    const char **value = !strcmp(option, "-o")        ? &request->folder
                         : !strcmp(option, "--board") ? &request->board_name
                         : !strcmp(option, "--part")  ? &part
                                                      : NULL;
    if (*option != '-')
        request->source = option;
    else if (!strcmp(option, "--route"))
        request->route = true;
    else if (!strcmp(option, "--no-report"))
        request->skips_report = true;
    else if (!strcmp(option, "--vitis"))
        request->board_name = "vitis";
    else if (!strcmp(option, "--any-size"))
        setenv("TROIKA_FPGA_ANY_SIZE", "1", true);
    else if (option[1] == 'D' || option[1] == 'I' || !strncmp(option, "-cl-", strlen("-cl-")))
        LIST_PUSH(arena, request->options,
                  arena_printf(arena, "%s%s", option,
                               !option[2] && *i + 1 < args.count ? args.at[++*i] : ""));
    else if (!value)
        return error_set(err, "'%s' is not an option; `troika synth --help` lists them", option);
    else if (*i + 1 == args.count || !*args.at[*i + 1])
        return error_set(err, "%s needs a value; write " USAGE, option);
    else
        *value = args.at[++*i];
    return !part || add_part(arena, request, part, err);
}

static bool choose_board(Arena *arena, Request *request, Error *err)
{
    unsetenv(BOARD_HARDWARE_SETTING);
    if (!request->board_name) return true;
    setenv(BOARD_SETTING, request->board_name, true);
    return board_read(&request->board, err) &&
           (request->board.flow ||
            error_set(
                err,
                "the board '%s' has no \"flow\", so it is only for the simulator; choose one of %s",
                request->board_name, board_real_names(arena)));
}

static bool read_request(Arena *arena, Strings args, Request *request, Error *err)
{
    int i = 0;
    for (; i < args.count && (args.at[i][0] == '-' || is_opencl(args.at[i])) &&
           strcmp(args.at[i], "--") != 0;
         i++)
        if (!read_option(arena, args, &i, request, err)) return false;
    i += i < args.count && !strcmp(args.at[i], "--");
    for (; i < args.count; i++) LIST_PUSH(arena, request->program, args.at[i]);
    if (!request->program.count == !request->source)
        return error_set(err, "name one program to run, or one .cl file; write " USAGE);
    if (request->source) name_binary(arena, request);
    if (!request->folder) request->folder = "troika-synth";
    if (request->route && !request->parts.count) add_part(arena, request, "ecp5", err);
    LIST_FOR (part, request->parts)
        if (synth_can_route(*part)) return true;
    return !request->route ||
           error_set(err,
                     "none of these parts can be routed; leave out --route, or add --part ecp5 "
                     "or --part ice40");
}

static bool run_program(Arena *arena, const Request *request, const char *scratch, Error *err)
{
    setenv("TROIKA_DEVICE", "fpga", 1);
    setenv(HLS_EXPORT_SETTING, arena_printf(arena, "%s/designs", scratch), 1);
    if (request->source)
        return synth_opencl(arena, request->source, request->options, request->binary, true, err);
    Process process = {.args = request->program};
    if (!process_run(arena, &process, err)) return false;
    return process.status == 0 ||
           error_set(err, "%s ended with status %d; make it run with TROIKA_DEVICE=fpga first",
                     request->program.at[0], process.status);
}

/* Moves a folder, merging it into an existing one. Files that a vendor's tools built beside an
 * earlier copy of the design took hours, so they are kept. */
static bool move_files(Arena *arena, const char *from, const char *to, Error *err)
{
    if (rename(from, to) == 0) return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return error_set(err, "cannot make %s: %s", to, strerror(errno));
    Strings names = file_list(arena, from);
    LIST_FOR (name, names)
        if (!move_files(arena, arena_printf(arena, "%s/%s", from, *name),
                        arena_printf(arena, "%s/%s", to, *name), err))
            return false;
    return true;
}

static bool keep_design(Arena *arena, const Request *request, const char *scratch, const char *name,
                        json_t *designs, Error *err)
{
    const char *folder = arena_printf(arena, "%s/%s", request->folder, name);
    if (!move_files(arena, arena_printf(arena, "%s/designs/%s", scratch, name), folder, err))
        return false;
    const char *path = arena_printf(arena, "%s/" HLS_EXPORT_FILE, folder);
    json_t *design = json_load_file(path, 0, NULL);
    if (!design) return error_set(err, "cannot read %s; build the program again", path);
    json_array_append_new(designs, design);
    json_object_set_new(design, "folder", json_string(name));

    LIST_FOR (part, request->parts)
        if (!synth_measure(arena, design, folder, *part, request->route, err)) return false;
    if (request->board.flow && !synth_for_board(arena, design, folder, &request->board, err))
        return false;
    Text summary = {.arena = arena};
    synth_print_summary(&summary, design);
    printf("%s  Verilog in %s\n\n", text_string(&summary), folder);
    return json_dump_file(design, path, JSON_INDENT(2)) == 0 ||
           error_set(err, "cannot write %s", path);
}

static bool keep_designs(Arena *arena, const Request *request, const char *scratch, json_t *designs,
                         Error *err)
{
    Strings names = file_list(arena, arena_printf(arena, "%s/designs", scratch));
    LIST_FOR (name, names)
        if (!keep_design(arena, request, scratch, *name, designs, err)) return false;
    return names.count || request->source ||
           error_set(err,
                     "%s launched no kernel; build it with `troika cc`, and give it input that "
                     "reaches one",
                     request->program.at[0]);
}

static bool write_board(Arena *arena, const Request *request, Error *err)
{
    static const char *const next_steps[FLOW_COUNT] = {
        [FLOW_OPEN] = "Connect the board",
        [FLOW_VITIS] = "Run `make PLATFORM=...` in each design's folder",
        [FLOW_VIVADO] =
            "Package each design with its package.tcl and load a system that holds them",
        [FLOW_PLATFORM_DESIGNER] = "Load a system that holds each design's component"};
    const Board *board = &request->board;
    if (!board->flow) return true;
    if (!board_save(board, arena_printf(arena, "%s/" BOARD_FILE, request->folder), err))
        return false;
    printf("%s, then run the program with " BOARD_HARDWARE_SETTING "=%s\n", next_steps[board->flow],
           request->folder);
    return true;
}

static bool write_page(Arena *arena, const char *folder, const json_t *designs, Error *err)
{
    Text page = {.arena = arena};
    synth_print_page(&page, designs);
    const char *path = arena_printf(arena, "%s/report.html", folder);
    return file_write(path, page.bytes, page.length, err) && printf("Report in %s\n", path) > 0;
}

int command_synth(Arena *arena, Strings args, Error *err)
{
    if (args.count && (!strcmp(args.at[0], "--help") || !strcmp(args.at[0], "-h")))
        return printf("%sA board is a file, or one of %s.\n", help, board_real_names(arena)) < 0;
    Request request = {0};
    if (!read_request(arena, args, &request, err) || !choose_board(arena, &request, err))
        return COMMAND_FAILED;
    if (request.source && request.skips_report)
        return synth_opencl(arena, request.source, request.options, request.binary, false, err)
                   ? 0
                   : COMMAND_FAILED;
    if (!file_make_folders(request.folder, err)) return COMMAND_FAILED;
    process_outlive_interruption();
    const char *scratch = file_scratch_folder(arena, file_absolute(arena, request.folder), err);
    if (!scratch) return COMMAND_FAILED;

    json_t *designs = json_array();
    bool ok = run_program(arena, &request, scratch, err) &&
              keep_designs(arena, &request, scratch, designs, err) &&
              write_page(arena, request.folder, designs, err) && write_board(arena, &request, err);
    json_decref(designs);
    file_remove_tree(scratch);
    return ok ? 0 : COMMAND_FAILED;
}
