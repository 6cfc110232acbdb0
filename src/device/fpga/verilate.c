/* Verilator writes C++, which is compiled here directly, with no make and no shell.
 *
 * A small design would spend nearly all of its build time on Verilator's library and headers. So
 * the library is cached as an object file, and the headers are precompiled and cached. The design's
 * own files are joined into translation units, at most one for each processor core. */
#include "device/fpga/verilate.h"

#include "base/cache.h"
#include "base/file.h"
#include "base/loader/library.h"
#include "hls/tools.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

extern const HlsSource model_files[]; /* the files of model/, embedded by cmake/rtl.cmake */

/* Less C++ than UNIT_BYTES is not worth starting another compiler for. */
enum { MAX_UNITS = 16, UNIT_BYTES = 60000 };

typedef struct Build {
    const HlsDesign *design;
    bool waves;
    Tool verilator, compiler;
    HlsSources model;
    const char *root; /* of Verilator's installation */
    const ModelOps **ops;
} Build;

/* A step of the build that runs on its own thread, with its own arena and error. */
typedef struct Job Job;
struct Job {
    const Build *build;
    bool (*run)(Job *job);
    Process process;
    /* Where to write the file fetched from the cache; if NULL, its text goes to `product`. */
    const char *copy;
    const char *product;

    Arena *arena;
    pthread_t thread;
    bool is_thread, ok;
    Error err;
};

static void *job_main(void *context)
{
    Job *job = context;
    job->ok = job->run(job);
    return NULL;
}

static void job_start(Job *job)
{
    job->arena = arena_new();
    job->is_thread = pthread_create(&job->thread, NULL, job_main, job) == 0;
    if (!job->is_thread) job_main(job);
}

/* Waits for the job. `ok` says whether all earlier steps succeeded; if not, their error is kept. */
static bool job_finish(Arena *arena, Job *job, bool ok, Error *err)
{
    if (job->is_thread) pthread_join(job->thread, NULL);
    if (job->product) job->product = arena_strdup(arena, job->product);
    arena_free(job->arena);
    if (ok && !job->ok) *err = job->err;
    return ok && job->ok;
}

static bool run_process(Job *job)
{
    return process_check(job->arena, &job->process, &job->err);
}

static Process compiler(Arena *arena, const Build *build, const char *folder, const char *level)
{
    Process process = {.folder = folder};
    PROCESS_ADD(arena, &process, build->compiler.path, "-std=gnu++17", level, "-fPIC", "-w",
                "-pipe", "-fvisibility=hidden", "-fcf-protection=none", "-fno-stack-protector",
                "-I", arena_printf(arena, "%s/include", build->root), "-I",
                arena_printf(arena, "%s/include/vltstd", build->root));
    return process;
}

static const char design_level[] = "-O1";

static CacheEntry entry_for(Arena *arena, const Build *build, const char *suffix, bool waves)
{
    CacheEntry entry = {.suffix = suffix};
    LIST_PUSH(arena, entry.key, TROIKA_VERSION);
    LIST_PUSH(arena, entry.key, build->verilator.stamp);
    LIST_PUSH(arena, entry.key, build->compiler.stamp);
    LIST_PUSH(arena, entry.key, design_level);
    LIST_PUSH(arena, entry.key, waves ? "waves" : "");
    tool_add_to_key(arena, &entry.key, build->model);
    return entry;
}

static bool build_runtime(void *context, const char *folder, const char *product, Error *err)
{
    Job *job = context;
    Process process = compiler(job->arena, job->build, folder, "-O0");
    if (job->build->waves) PROCESS_ADD(job->arena, &process, "-DTROIKA_WAVE");
    PROCESS_ADD(job->arena, &process, "-c", "runtime.cpp", "-o", product);
    return tool_write_sources(job->arena, folder, job->build->model, err) &&
           process_check(job->arena, &process, err);
}

/* Precompiles the installed header, not a copy, since clang requires the original file to stay
 * where it was. */
static bool build_header(void *context, const char *folder, const char *product, Error *err)
{
    Job *job = context;
    Process process = compiler(job->arena, job->build, folder, design_level);
    PROCESS_ADD(job->arena, &process, "-x", "c++-header",
                arena_printf(job->arena, "%s/include/verilated.h", job->build->root), "-o",
                product);
    return process_check(job->arena, &process, err);
}

static bool fetch_part(Job *job, CacheEntry entry, CacheBuild *build)
{
    entry.build = build;
    entry.context = job;
    if (!cache_fetch(job->arena, &entry, &job->err)) return false;
    if (!job->copy) job->product = entry.bytes;
    return !job->copy || file_write(job->copy, entry.bytes, entry.size_bytes, &job->err);
}

static bool fetch_runtime(Job *job)
{
    return fetch_part(job, entry_for(job->arena, job->build, ".o", job->build->waves),
                      build_runtime);
}

static bool fetch_header(Job *job)
{
    return fetch_part(job, entry_for(job->arena, job->build, ".gch", false), build_header);
}

static bool ask_for_root(void *context, const char *folder, const char *product, Error *err)
{
    Job *job = context;
    Process process = {0};
    PROCESS_ADD(job->arena, &process, job->build->verilator.path, "--getenv", "VERILATOR_ROOT");
    if (!process_check(job->arena, &process, err)) return false;

    /* Perl's complaints about the locale may come first. */
    char *answer = arena_strdup(job->arena, process.output);
    const char *root = "";
    for (char *line; (line = strsep(&answer, "\n"));)
        if (*line) root = line;
    return file_write(product, root, strlen(root), err);
}

static bool fetch_root(Job *job)
{
    return fetch_part(job, entry_for(job->arena, job->build, ".root", false), ask_for_root);
}

static bool run_verilator(Arena *arena, const Build *build, const char *folder, Error *err)
{
    const HlsDesign *design = build->design;
    Process process = tool_verilator(arena, &build->verilator, folder, design);
    PROCESS_ADD(arena, &process, "--cc", "--x-assign", "unique", "--x-initial", "unique",
                "--no-decoration", "--output-split", "4000", "--output-split-cfuncs", "1000");
    if (build->waves) PROCESS_ADD(arena, &process, "--trace", "--trace-max-width", "32768");
    return tool_write_sources(arena, folder, design->sources, err) &&
           tool_write_sources(arena, folder, build->model, err) &&
           process_check(arena, &process, err);
}

typedef struct CppFile {
    const char *name;
    size_t size_bytes;
} CppFile;

typedef LIST(CppFile) CppFiles;

static int larger_first(const void *a, const void *b)
{
    size_t x = ((const CppFile *)a)->size_bytes, y = ((const CppFile *)b)->size_bytes;
    return (x < y) - (x > y);
}

static CppFiles list_cpp_files(Arena *arena, const char *folder)
{
    CppFiles files = {0};
    LIST_PUSH(arena, files, (CppFile){"harness.cpp", UNIT_BYTES / 2});
    Strings names = file_list(arena, folder);
    LIST_FOR (name, names) {
        struct stat status;
        if (strncmp(*name, "Vtop", 4) == 0 && tool_has_suffix(*name, ".cpp") &&
            stat(arena_printf(arena, "%s/%s", folder, *name), &status) == 0)
            LIST_PUSH(arena, files, (CppFile){*name, status.st_size});
    }
    qsort(files.at, (size_t)files.count, sizeof(CppFile), larger_first);
    return files;
}

static int count_units(CppFiles files)
{
    size_t total_bytes = 0;
    LIST_FOR (cpp, files) total_bytes += cpp->size_bytes;
    cpu_set_t cores;
    size_t most = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    size_t units = 1 + total_bytes / UNIT_BYTES;
    if (units > most) units = most;
    return units > MAX_UNITS ? MAX_UNITS : (int)units;
}

/* Inserts a call of troika_name_register() before each random initialisation, because older
 * Verilators do not say which register a random value is for. Each such statement is one line that
 * contains the register's name, so a digest of the line serves as the name. */
static bool name_registers(Arena *arena, const char *path, Error *err)
{
    char *rest = file_read(arena, path, NULL, err);
    if (!rest) return false;
    Text named = {.arena = arena};
    for (const char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " ");
        bool begins =
            strncmp(line, "vlSelf->", 8) == 0 || strncmp(line, "VL_RAND_RESET_W", 15) == 0;
        if (begins && strstr(line, "VL_RAND_RESET_") && tool_has_suffix(line, ");"))
            text_printf(&named, "troika_name_register(0x%.16sULL); ",
                        cache_digest(arena, (Strings){&line, 1}));
        text_line(&named, "%s", line);
    }
    return file_write(path, named.bytes, named.length, err);
}

/* Distributes the C++ files over translation units, each to the unit that is smallest so far.
 * Returns the number of units. */
static int plan_units(Arena *arena, const Build *build, CppFiles files, Text units[MAX_UNITS])
{
    int count = count_units(files);
    size_t load[MAX_UNITS] = {0};
    for (int i = 0; i < count; i++) {
        units[i] = (Text){.arena = arena};
        if (build->waves) text_line(&units[i], "#define TROIKA_WAVE");
        text_line(&units[i], "#include \"prelude.h\"");
    }
    LIST_FOR (cpp, files) {
        int lightest = 0;
        for (int i = 1; i < count; i++)
            if (load[i] < load[lightest]) lightest = i;
        load[lightest] += cpp->size_bytes;
        text_line(&units[lightest], "#include \"%s\"", cpp->name);
    }
    return count;
}

static bool write_first_header(Arena *arena, const char *folder, Error *err)
{
    static const char text[] = "#include \"verilated.h\"\n";

    return file_write(arena_printf(arena, "%s/first.h", folder), text, strlen(text), err);
}

/* Compiles the units in parallel, and adds their object files to the command `link`. */
static bool compile_units(Arena *arena, const Build *build, const char *folder, Process *link,
                          Error *err)
{
    CppFiles files = list_cpp_files(arena, folder);
    LIST_FOR (cpp, files)
        if (strstr(cpp->name, "Slow") &&
            !name_registers(arena, arena_printf(arena, "%s/%s", folder, cpp->name), err))
            return false;
    Text units[MAX_UNITS];
    int count = plan_units(arena, build, files, units);
    Job *jobs = NEW_ARRAY(arena, Job, count);
    for (int i = 0; i < count; i++) {
        const char *source = arena_printf(arena, "%s/unit%d.cpp", folder, i);
        const char *object = arena_printf(arena, "unit%d.o", i);
        if (!file_write(source, units[i].bytes, units[i].length, err)) return false;
        jobs[i] =
            (Job){.run = run_process, .process = compiler(arena, build, folder, design_level)};
        PROCESS_ADD(arena, &jobs[i].process, "-include", "first.h", "-c", source, "-o", object);
        PROCESS_ADD(arena, link, object);
    }
    bool ok = true;
    for (int i = 0; i < count; i++) job_start(&jobs[i]);
    for (int i = 0; i < count; i++) ok = job_finish(arena, &jobs[i], ok, err);
    return ok;
}

static bool build_design(void *context, const char *folder, const char *product, Error *err)
{
    Build *build = context;
    Arena *arena = arena_new();
    Job root = {build, fetch_root};
    Job runtime = {build, fetch_runtime, .copy = arena_printf(arena, "%s/runtime.o", folder)};
    Job header = {build, fetch_header, .copy = arena_printf(arena, "%s/first.h.gch", folder)};
    job_start(&root);
    bool ok = job_finish(arena, &root, true, err);
    if (ok) {
        build->root = root.product;
        Process link = {.folder = folder};
        job_start(&runtime);
        job_start(&header);
        ok = job_finish(arena, &header, run_verilator(arena, build, folder, err), err);

        PROCESS_ADD(arena, &link, build->compiler.path, "-shared", "-s", "-pthread",
                    "-Wl,--wrap=fopen", "-o", product);
        ok = ok && write_first_header(arena, folder, err) &&
             compile_units(arena, build, folder, &link, err);
        ok = job_finish(arena, &runtime, ok, err);
        PROCESS_ADD(arena, &link, runtime.copy);
        ok = ok && process_check(arena, &link, err);
    }
    arena_free(arena);
    return ok;
}

static bool open_library(void *context, const char *path, Error *err)
{
    static const LibrarySymbol symbols[] = {{"troika_model_ops", 0}, {0}};
    const ModelOps *(*get_ops)(void) = NULL;
    if (!library_open((const char *const[]){path, NULL}, symbols, (void *)&get_ops, err))
        return error_note(err, "set TROIKA_CACHE_DIR to a folder from which code may be run");
    *((Build *)context)->ops = get_ops();
    return true;
}

bool verilate_load(const HlsDesign *design, bool waves, const ModelOps **ops, bool *built,
                   Error *err)
{
    Arena *arena = arena_new();
    Build build = {.design = design, .waves = waves, .ops = ops};
    for (const HlsSource *file = model_files; file->name; file++)
        LIST_PUSH(arena, build.model, *file);
    bool ok = tool_find(arena, TOOL_VERILATOR, &build.verilator, err) &&
              tool_find(arena, TOOL_CXX, &build.compiler, err);
    if (ok) {
        CacheEntry entry = entry_for(arena, &build, ".so", waves);
        tool_add_to_key(arena, &entry.key, design->sources);
        LIST_PUSH(arena, entry.key, design->system_verilog ? "SystemVerilog" : "");
        entry.build = build_design;
        entry.context = &build;
        entry.load = open_library;
        ok = cache_fetch(arena, &entry, err);
        *built = entry.built;
    }
    arena_free(arena);
    return ok;
}
