/* `troika cc` and `troika c++`.
 *
 * Each source is preprocessed and given to the front end. Then the user's own command runs on the
 * host compiler, with each source that has device code replaced by its rewritten text under the
 * same base name. So the host compiler itself names outputs, orders libraries and reports
 * errors. */
#include "cli/compile/cc.h"

#include "base/file.h"
#include "base/process.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/compile/arguments.h"
#include "cli/compile/dependencies.h"
#include "cli/compile/embed.h"
#include "cli/compile/host_only.h"
#include "cli/compile/nvcc.h"
#include "cli/compile/pragma_macros.h"
#include "front/cuda/cuda.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Driver {
    Arena *arena;
    bool is_cxx, is_nvcc;
    NvccCommand nvcc;
    Arguments args;
    const char *root;    /* holds bin, include and lib */
    const char *scratch; /* a temporary folder, made when it is first needed */
    FrontOutputs sources;
    bool rewrote, host_is_clang;
    int status; /* the exit status of a host compiler that failed and has printed its own errors */
} Driver;

static const char help[] =
    "usage: troika %s [OPTION | FILE]...\n\n"
    "Compiles and links as the host compiler does, and takes the same options. OpenMP is always\n"
    "on, and the device for target regions is chosen when the program runs. Verilog and VHDL\n"
    "files (.v, .sv, .vhd) are embedded, for regions that name them. With a CUDA file (.cu), it\n"
    "takes nvcc's options too. OpenACC and Fortran run on the host, with a warning.\n\n"
    "TROIKA_CC and TROIKA_CXX name the host compilers; the defaults are cc and c++.\n"
    "So does --host-compiler PROGRAM, before all other options.\n";

/* This variable is set while the host compiler runs, to detect a host compiler that is troika
 * itself. */
static const char inside_variable[] = "TROIKA_INSIDE_CC";

static bool find_root(Driver *d, Error *err)
{
    return (d->root = command_root(d->arena, err));
}

static Process host_command(const Driver *d)
{
    return process_of(d->arena, d->is_cxx ? setting_text("TROIKA_CXX", "c++")
                                          : setting_text("TROIKA_CC", "cc"));
}

/* A program that uses OpenMP may also link NVIDIA's own runtime. So unless troika stands in for
 * nvcc, its CUDA headers are searched last. */
static void add_own_headers(const Driver *d, Process *host)
{
    PROCESS_ADD(d->arena, host, "-fopenmp", "-isystem",
                arena_printf(d->arena, "%s/include/troika", d->root),
                d->is_nvcc ? "-isystem" : "-idirafter",
                arena_printf(d->arena, "%s/include/troika/cuda", d->root));

    /* Programs that support several programming models take _OPENMP to mean that the build is not
     * for CUDA. */
    if (d->is_nvcc && !arguments_have(d->args, "-fopenmp"))
        PROCESS_ADD(d->arena, host, "-U_OPENMP");
}

static void add_cuda_macros(const Driver *d, Process *host)
{
    PROCESS_ADD(d->arena, host, "-D__CUDACC__", "-D__NVCC__", "-D__CUDACC_VER_MAJOR__=11",
                "-D__CUDACC_VER_MINOR__=8", "-include",
                arena_printf(d->arena, "%s/include/troika/cuda/cuda_runtime.h", d->root));
}

static bool run_host(const Driver *d, Process *host, Error *err)
{
    if (process_was_interrupted()) return error_set(err, "interrupted");
    return (process_run(d->arena, host, err) && process_survived(host, err)) ||
           error_note(err, "install a compiler that works, or name one in %s",
                      d->is_cxx ? "TROIKA_CXX" : "TROIKA_CC");
}

static const char *last_value(const Driver *d, const char *option)
{
    return arguments_last_value(d->arena, d->args, option);
}

static bool warns(const Driver *d)
{
    return !arguments_have(d->args, "-w");
}

/* A path for the file that replaces an input. Each gets a folder of its own, since two inputs may
 * share a name. */
static const char *stand_in_path(Driver *d, const Argument *input, const char *suffix, Error *err)
{
    if (!d->scratch) d->scratch = file_scratch_folder(d->arena, NULL, err);
    const char *folder = d->scratch ? file_scratch_folder(d->arena, d->scratch, err) : NULL;
    if (!folder) return NULL;
    return arena_printf(d->arena, "%s/%s%s", folder,
                        path_without_suffix(d->arena, basename(input->word)), suffix);
}

static bool replace_input(Driver *d, Argument *input, const char *text, bool is_cxx, Error *err)
{
    const char *path = stand_in_path(d, input, is_cxx ? ".ii" : ".i", err);
    input->word = path;
    input->language = d->is_cxx && !is_cxx ? "cpp-output" : NULL;
    return path && file_write(path, text, strlen(text), err);
}

/* ---- Sources ---- */

/* Returns the preprocessed text, or NULL. The preprocessor's warnings go to *messages and are not
 * printed, since the host compiler repeats them if the file needs no rewriting. `own_flag` may be
 * NULL. */
static const char *preprocess(Driver *d, const Argument *source, const char *own_flag,
                              const char **messages, Error *err)
{
    const char *path = stand_in_path(d, source, ".i", err);
    if (!path) return NULL;
    Process host = host_command(d);
    add_own_headers(d, &host);
    PROCESS_ADD(d->arena, &host, "-include",
                arena_printf(d->arena, "%s/include/troika/prelude.h", d->root), own_flag);
    if (source->kind == ARG_CUDA) add_cuda_macros(d, &host);
    LIST_FOR (arg, d->args)
        if (arg->kind == ARG_FLAG || arg->kind == ARG_DEPENDENCY)
            PROCESS_ADD(d->arena, &host, arg->word, arg->next);
    dependencies_add_names(d->arena, d->args, source->word, &host);
    PROCESS_ADD(d->arena, &host, "-E", "-o", path, "-x", source->kind == ARG_C ? "c" : "c++",
                source->word);
    host.capture = true;
    if (!run_host(d, &host, err)) return NULL;
    *messages = host.output;
    d->status = host.status;
    if (d->status && d->is_nvcc && !cuda_accepts_missing_header(d->arena, host.output, err)) {
        d->status = 0;
        return NULL;
    }
    if (d->status) fputs(host.output, stderr);
    return d->status ? NULL : file_read(d->arena, path, NULL, err);
}

/* Expands the macros that gcc has left in directives which it does not know. */
static bool finish_preprocessing(Driver *d, const Argument *source, FrontInput *in, Error *err)
{
    if (in->host_is_clang || !pragma_macros_may_remain(in->text)) return true;
    const char *repeated_messages;
    const char *defined = preprocess(d, source, "-dD", &repeated_messages, err);
    const char *path = defined ? stand_in_path(d, source, ".c", err) : NULL;
    if (!path) return false;
    const char *lines = pragma_macros_source(d->arena, defined);
    Process host = host_command(d);
    PROCESS_ADD(d->arena, &host, "-E", "-P", "-w", "-undef", "-nostdinc", "-x",
                source->kind == ARG_C ? "c" : "c++", path);
    if (!file_write(path, lines, strlen(lines), err) || !process_check(d->arena, &host, err))
        return false;
    in->text = pragma_macros_restore(d->arena, in->text, host.output);
    return true;
}

/* Standard input can be read only once but is needed twice, so it is saved to a file. */
static bool save_standard_input(Driver *d, Argument *source, Error *err)
{
    Text given = {.arena = d->arena}, text = {.arena = d->arena};
    char piece[4096];
    for (size_t got; (got = fread(piece, 1, sizeof piece, stdin)) > 0;)
        text_append(&given, piece, got);
    size_t mark_bytes = text_mark_bytes(text_string(&given));
    text_line(&text, "#line 1 \"<stdin>\"");
    text_append(&text, text_string(&given) + mark_bytes, given.length - mark_bytes);
    source->word = stand_in_path(d, source, ".c", err);
    return source->word && file_write(source->word, text.bytes, text.length, err);
}

static const char *device_pass_flag(const Driver *d)
{
    return arena_printf(d->arena, "-D__CUDA_ARCH__=%d", d->nvcc.architecture);
}

/* Compiles a CUDA file's kernels, and replaces in->text by plain C++, which may still have target
 * regions. */
static bool compile_kernels(Driver *d, const Argument *source, FrontInput *in, Error *err)
{
    FrontInput device = *in;
    device.language = FRONT_CUDA;
    device.flags = (Strings){0};
    LIST_FOR (flag, in->flags) LIST_PUSH(d->arena, device.flags, *flag);
    LIST_FOR (flag, d->nvcc.kernel_flags) LIST_PUSH(d->arena, device.flags, *flag);
    if (d->nvcc.misses_flushing && warns(d))
        fprintf(stderr,
                "%s: warning: kernels keep denormal numbers in spite of -ftz=true; leave it out, "
                "or use --use_fast_math alone, under which a GPU flushes them\n",
                source->word);

    const char *repeated_messages;
    Dependencies of_host = dependencies_read(d->arena, d->args, source->word);
    device.text = preprocess(d, source, device_pass_flag(d), &repeated_messages, err);
    return device.text && dependencies_add(d->arena, of_host, err) &&
           (in->text = cuda_compile(d->arena, &device, in->text, err));
}

static bool rewrite_source(Driver *d, Argument *source, Error *err)
{
    if (strcmp(source->word, "-") == 0 && !save_standard_input(d, source, err)) return false;
    const char *messages = "";
    FrontInput in = {.text = preprocess(d, source, NULL, &messages, err),
                     .path = source->word,
                     .language = source->kind == ARG_C ? FRONT_C : FRONT_CXX,
                     .root = d->root};
    if (!in.text) return false;
    if (warns(d)) host_only_warn_of_openacc(d->arena, source->word, in.text);
    /* Only clang writes this marker with a space; gcc writes <command-line>. */
    in.host_is_clang = strstr(in.text, "\n# 1 \"<command line>\"");
    LIST_FOR (arg, d->args)
        if (arg->kind == ARG_FLAG && !arg->next) LIST_PUSH(d->arena, in.flags, arg->word);

    FrontOutput out = {0};
    const char *original = in.text;
    bool ok = finish_preprocessing(d, source, &in, err) &&
              (source->kind != ARG_CUDA || compile_kernels(d, source, &in, err)) &&
              front_compile(d->arena, &in, &out, err);
    LIST_PUSH(d->arena, d->sources, out);
    if (ok && out.host_text == original) return true;
    fputs(messages, stderr);
    LIST_FOR (warning, out.warnings) fprintf(stderr, "%s\n", *warning);
    d->rewrote = true;

    /* The tables of kernels refer to functions from inline assembly, which link-time optimisation
     * does not see. */
    source->must_avoid_lto = source->kind == ARG_CUDA || out.has_weak_function;
    d->host_is_clang = in.host_is_clang;
    return ok && replace_input(d, source, out.host_text, source->kind != ARG_C, err);
}

static bool embed_input(Driver *d, Argument *input, Error *err)
{
    const char *abi_path = arena_printf(d->arena, "%s/include/troika/abi.h", d->root);
    const char *abi = file_read(d->arena, abi_path, NULL, err);
    Strings folders = arguments_values(d->arena, d->args, "-I");
    Strings paths = {0};
    const char *code = abi ? embed_hardware(d->arena, input->word, folders, &paths, err) : NULL;
    if (!code || !dependencies_write(d->arena, d->args, input->word, paths, err)) return false;

    /* Flag 3 in the line marker makes this a system header, so the user's warning options do not
     * apply to it. */
    const char *text =
        arena_printf(d->arena, "# 1 \"<hardware>\" 3\n%s%s%s%s",
                     d->is_cxx ? "extern \"C\" {\n" : "", abi, d->is_cxx ? "}\n" : "", code);
    return replace_input(d, input, text, d->is_cxx, err);
}

static bool prepare_inputs(Driver *d, Error *err)
{
    LIST_FOR (arg, d->args) {
        if (arg->kind == ARG_FOREIGN && warns(d)) host_only_warn_of_language(arg->word);
        if (arg->kind == ARG_OTHER_INPUT && warns(d)) host_only_warn_of_object(arg->word);
        if (arg->kind == ARG_HARDWARE && !embed_input(d, arg, err)) return false;
        if (arg->kind >= ARG_C && arg->kind <= ARG_CUDA && !rewrite_source(d, arg, err))
            return false;
    }
    return true;
}

/* ---- The user's command ---- */

static bool has_any(const Driver *d, const char *const *words_until_null)
{
    for (; *words_until_null; words_until_null++)
        if (arguments_have(d->args, *words_until_null)) return true;
    return false;
}
#define HAS_ANY(d, ...) has_any(d, (const char *const[]){__VA_ARGS__, NULL})

static bool has_input(const Driver *d)
{
    LIST_FOR (arg, d->args)
        if (argument_is_input(arg)) return true;
    return last_value(d, "-l");
}

static bool only_preprocesses(const Driver *d)
{
    return HAS_ANY(d, "-E", "-M", "-MM", "-###", "--version");
}

static bool links(const Driver *d)
{
    if (only_preprocesses(d) || HAS_ANY(d, "-c", "-S", "-fsyntax-only", "-r")) return false;
    LIST_FOR (arg, d->args) {
        const char *suffix = strrchr(arg->word, '.');
        bool is_header = arg->language ? strstr(arg->language, "-header") != NULL
                                       : suffix && strncmp(suffix, ".h", 2) == 0;
        if (argument_is_input(arg) && !is_header) return true;
    }
    return last_value(d, "-l");
}

/* Compilers suppress some warnings where they see a macro or a comment. Preprocessing has removed
 * those, so the warnings are turned off. */
static void add_flags_for_rewritten_text(const Driver *d, Process *host)
{
    if (d->host_is_clang)
        PROCESS_ADD(d->arena, host, "-Qunused-arguments", "-Wno-gnu-line-marker",
                    "-Wno-parentheses-equality", "-Wno-self-assign", "-Wno-tautological-compare",
                    "-Wno-constant-logical-operand", "-Wno-unused-value",
                    "-Wno-unused-lambda-capture");
    else
        PROCESS_ADD(d->arena, host, "-foffload=disable", "-Wno-implicit-fallthrough");
}

static void add_libraries(const Driver *d, Process *host)
{
    if (!HAS_ANY(d, "-static", "-static-pie")) {
        /* New dtags give a RUNPATH, which LD_LIBRARY_PATH overrides, unlike an RPATH. */
        const char *folder = arena_printf(d->arena, "%s/lib", d->root);
        PROCESS_ADD(d->arena, host, "-L", folder, "-l:libtroika_hooks.a", "-Xlinker", "-rpath",
                    "-Xlinker", folder, "-Wl,--enable-new-dtags,--push-state,--as-needed,-Bdynamic",
                    "-ltroika", "-Wl,--pop-state");
    }
    PROCESS_ADD(d->arena, host, "-lm");
    /* -ccbin may name a C compiler. */
    if (d->nvcc.host_compiler) PROCESS_ADD(d->arena, host, "-lstdc++");
}

static const Argument *cuda_source(const Driver *d)
{
    LIST_FOR (arg, d->args)
        if (arg->kind == ARG_CUDA) return arg;
    return NULL;
}

/* Compiles one source without link-time optimisation, in a command of its own. In the command that
 * links, -fno-lto would also keep the linker from reading the other inputs' LTO objects. */
static bool compile_without_lto(Driver *d, Argument *source, Error *err)
{
    const char *object = stand_in_path(d, source, ".o", err);
    if (!object) return false;
    Process host = host_command(d);
    PROCESS_ADD(d->arena, &host, "-fopenmp");
    LIST_FOR (arg, d->args)
        if (arg->kind == ARG_FLAG) PROCESS_ADD(d->arena, &host, arg->word, arg->next);
    add_flags_for_rewritten_text(d, &host);
    if (source->language) PROCESS_ADD(d->arena, &host, "-x", source->language);
    PROCESS_ADD(d->arena, &host, "-fno-lto", "-c", source->word, "-o", object);
    *source = (Argument){ARG_OTHER_INPUT, object};
    return run_host(d, &host, err) && !(d->status = host.status);
}

static Process final_command(const Driver *d)
{
    Process host = host_command(d);
#ifdef TROIKA_SANITIZER
    if (links(d) && !HAS_ANY(d, "-static", "-static-pie"))
        PROCESS_ADD(d->arena, &host, "-Wl,--push-state,--no-as-needed", TROIKA_SANITIZER,
                    "-Wl,--pop-state");
#endif
    if (has_input(d)) add_own_headers(d, &host);
    const char *language = NULL;
    LIST_FOR (arg, d->args) {
        if (arg->kind == ARG_DROPPED || arg->kind == ARG_LANGUAGE) continue;
        /* g++ applies -x to only one .c file, so it is repeated before each input. */
        if (argument_is_input(arg) && (arg->language || language)) {
            language = arg->language;
            PROCESS_ADD(d->arena, &host, "-x", language ? language : "none");
        }
        PROCESS_ADD(d->arena, &host, arg->word, arg->next);
    }
    if (d->rewrote) add_flags_for_rewritten_text(d, &host);
    if (cuda_source(d) && only_preprocesses(d)) add_cuda_macros(d, &host);
    LIST_FOR (arg, d->args)
        if (arg->must_avoid_lto && !links(d)) PROCESS_ADD(d->arena, &host, "-fno-lto");
    if (links(d)) add_libraries(d, &host);
    return host;
}

/* With -M, the user's command has listed only the headers of the host pass. This adds those of the
 * device pass. */
static bool list_device_headers(Driver *d, Error *err)
{
    Dependencies of_host = dependencies_read(d->arena, d->args, cuda_source(d)->word);
    Process host = final_command(d);
    PROCESS_ADD(d->arena, &host, device_pass_flag(d));
    if (!run_host(d, &host, err)) return false;
    d->status = host.status;
    return d->status || dependencies_add(d->arena, of_host, err);
}

static bool compile(Driver *d, Error *err)
{
    if (!only_preprocesses(d) && !prepare_inputs(d, err)) return false;
    if (d->rewrote && links(d) && HAS_ANY(d, "-static", "-static-pie"))
        return error_set(err, "a program with device code loads its kernels when it runs, so it "
                              "cannot be static; leave out -static");
    LIST_FOR (arg, d->args)
        if (arg->must_avoid_lto && links(d) && last_value(d, "-flto") &&
            !compile_without_lto(d, arg, err))
            return false;
    Process host = final_command(d);
    if (!run_host(d, &host, err)) return false;
    d->status = host.status;
    if (!d->status && cuda_source(d) && HAS_ANY(d, "-M", "-MM")) return list_device_headers(d, err);

    /* Build systems identify a compiler by the first line, so the host compiler's version comes
     * first. */
    if (arguments_have(d->args, "--version")) puts("troika " TROIKA_VERSION);
    return true;
}

/* Uses the compiler that -ccbin names, unless TROIKA_CXX is set or it is troika itself, as a
 * Makefile's $(CXX) may be. */
static void apply_ccbin(const Driver *d)
{
    const char *named = d->nvcc.host_compiler;
    if (!named || setting_text("TROIKA_CXX", NULL) || !strncmp(basename(named), "troika", 6))
        return;
    const char *in_folder = arena_printf(d->arena, "%s/g++", named);
    if (access(in_folder, X_OK) == 0) named = in_folder;
    Process trial = process_of(d->arena, named);
    PROCESS_ADD(d->arena, &trial, "--version");
    if (process_check(d->arena, &trial, &(Error){0}))
        setenv("TROIKA_CXX", named, true);
    else if (warns(d))
        fprintf(stderr,
                "troika: warning: -ccbin names '%s', which does not run, so the host compiler is "
                "c++; name another there or in TROIKA_CXX\n",
                named);
}

/* nvcc links as a C++ compiler does, but compiles .c files as C. */
static bool read_as_nvcc(Driver *d, Strings words, Error *err)
{
    d->is_nvcc = d->is_cxx = true;
    if (!nvcc_translate(d->arena, words, &d->nvcc, err) ||
        !arguments_parse(d->arena, d->nvcc.words, false, &d->args, err))
        return false;
    apply_ccbin(d);
    bool has_cxx = false;
    LIST_FOR (arg, d->args) {
        has_cxx |= arg->kind == ARG_CXX || arg->kind == ARG_CUDA;
        if (arg->kind == ARG_C && !arg->language) arg->language = "c";
        if (arg->kind == ARG_CUDA) arg->language = "c++";
    }
    LIST_FOR (arg, d->args)
        if (!has_cxx && !strncmp(arg->word, "-std=c++", strlen("-std=c++")))
            arg->kind = ARG_DROPPED;
    if (!d->nvcc.links_device_code) return true;
    const char *output = last_value(d, "-o");
    const char *empty[] = {"-c", "-xc", "/dev/null", "-o", output ? output : "a_dlink.o"};
    d->args.count = 0;
    return arguments_parse(d->arena, (Strings){empty, COUNT_OF(empty)}, false, &d->args, err);
}

static bool read_command(Driver *d, Strings given, Error *err)
{
    Strings words = {0};
    if (!arguments_expand(d->arena, given, &words, err)) return false;
    for (int i = 0; i < words.count && !d->is_nvcc; i++)
        d->is_nvcc = (!i || strcmp(words.at[i - 1], "-o") != 0) && nvcc_made(words.at[i]);
    return d->is_nvcc || nvcc_is_meant(words)
               ? read_as_nvcc(d, words, err)
               : arguments_parse(d->arena, words, d->is_cxx, &d->args, err);
}

static int drive(Driver d, Strings words, Error *err)
{
    if (getenv(inside_variable)) {
        error_set(err, "the host compiler is troika itself; set TROIKA_CC and TROIKA_CXX to gcc "
                       "and g++, or to clang and clang++");
        return COMMAND_FAILED;
    }
    setenv(inside_variable, "1", true);
    if (words.count >= 2 && !strcmp(words.at[0], "--host-compiler")) {
        setenv(d.is_cxx ? "TROIKA_CXX" : "TROIKA_CC", words.at[1], true);
        words = (Strings){words.at + 2, words.count - 2};
    }
    if (!read_command(&d, words, err) || !find_root(&d, err)) return COMMAND_FAILED;
    if (arguments_have(d.args, "--help")) {
        printf(help, d.is_cxx ? "c++" : "cc");
        return 0;
    }
    process_outlive_interruption();
    bool ok = compile(&d, err);
    if (d.scratch) file_remove_tree(d.scratch);
    if (process_was_interrupted()) raise(SIGINT);
    return ok || d.status ? d.status : COMMAND_FAILED;
}

bool cc_read_sources(Arena *arena, Strings words, FrontOutputs *out, Error *err)
{
    Driver d = {.arena = arena};
    bool ok = arguments_parse(arena, words, false, &d.args, err) && find_root(&d, err);
    LIST_FOR (arg, d.args)
        if (ok && (arg->kind == ARG_C || arg->kind == ARG_CXX)) ok = rewrite_source(&d, arg, err);
    if (d.scratch) file_remove_tree(d.scratch);
    *out = d.sources;
    return d.status ? error_set(err, "the sources cannot be preprocessed") : ok;
}

int command_cc(Arena *arena, Strings args, Error *err)
{
    return drive((Driver){arena}, args, err);
}

int command_cxx(Arena *arena, Strings args, Error *err)
{
    return drive((Driver){arena, .is_cxx = true}, args, err);
}

int command_nvcc(Arena *arena, Strings args, Error *err)
{
    return drive((Driver){arena, .is_nvcc = true}, args, err);
}
