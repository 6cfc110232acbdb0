/* Translates nvcc's command line for the host compiler. Each nvcc option is renamed, unpacked,
 * dropped or refused, as its row in nvcc_options.c says. Any other word is passed on unchanged. */
#include "cli/compile/nvcc.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/compile/arguments.h"
#include "cli/compile/nvcc_options.h"
#include "front/cuda/cuda.h"
#include "front/syntax/token.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_ARCHITECTURE = 750, MOST_NESTED_OPTIONS_FILES = 32 };

typedef struct Translator {
    Arena *arena;
    NvccCommand *out;
    const char *output_folder;
    bool is_relocatable, has_fast_math, flushes, wants_exact_floats;
    int depth; /* how deeply options files are nested */
} Translator;

static bool translate_words(Translator *t, Strings words, Error *err);

bool nvcc_is_meant(Strings words)
{
    for (int i = 0; i < words.count; i++) {
        const char *word = words.at[i], *next = i + 1 < words.count ? words.at[i + 1] : "";
        if (nvcc_option_is_only_nvccs(word, next) || path_has_suffix(word, ".cu") ||
            !strcmp(word, "-xcu") || !strcmp(word, "-x=cu") ||
            (!strcmp(word, "-x") && !strcmp(next, "cu")))
            return true;
        i += starts_with(word, "-X");
    }
    return false;
}

/* ---- Lists ---- */

/* Splits at commas, except those in double quotes or after a backslash. The quotes are kept. */
static Strings split_list(Arena *arena, const char *list)
{
    Strings parts = {0};
    while (*list) {
        Text part = {.arena = arena};
        for (bool is_quoted = false; *list && (is_quoted || *list != ','); list++) {
            if (*list == '"') is_quoted = !is_quoted;
            if (*list == '\\' && list[1] && strchr(",\"\\", list[1])) list++;
            text_append(&part, list, 1);
        }
        if (part.length) LIST_PUSH(arena, parts, text_string(&part));
        list += *list == ',';
    }
    return parts;
}

/* Splits a list of paths. If the whole text is an existing path, it is not split, as gcc would not
 * split it. */
static Strings split_paths(Arena *arena, const char *list)
{
    Strings paths = {0};
    if (access(list, F_OK) == 0)
        LIST_PUSH(arena, paths, list);
    else
        paths = split_list(arena, list);
    LIST_FOR (path, paths)
        if (**path == '"') *path = text_words(arena, *path).at[0];
    return paths;
}

/* Splits a list of macro definitions, unless some part is not a definition: -DF(a,b)=a and
 * -DSIZES=1,2 each define one macro, as in gcc. */
static Strings split_macros(Arena *arena, const char *list)
{
    Strings parts = split_list(arena, list), whole = {0};
    LIST_PUSH(arena, whole, list);
    LIST_FOR (part, parts) {
        Span name = token_or_directive(*part);
        bool has_parameters = *name.end == '(' && strchr(name.end, ')');
        if (!span_is_identifier(name) || (*name.end && *name.end != '=' && !has_parameters))
            return whole;
    }
    return parts;
}

/* ---- Options ---- */

static void push(Translator *t, const char *word)
{
    LIST_PUSH(t->arena, t->out->words, word);
}

/* Whether the option names NVIDIA's headers or libraries. Makefiles pass those, and they are
 * dropped, since troika has its own. */
static bool names_the_toolkit(Arena *arena, const char *option, const char *path)
{
    static const char *const libraries[] = {"cudart", "cudart_static", "cudadevrt", "cuda",
                                            "nvToolsExt"};
    for (int i = 0; i < COUNT_OF(libraries); i++)
        if (!strcmp(option, "-l") && !strcmp(path, libraries[i])) return true;
    return (!strcmp(option, "-I") || !strcmp(option, "-isystem")) &&
           access(arena_printf(arena, "%s/crt/host_defines.h", path), F_OK) == 0;
}

static void push_value(Translator *t, const NvccOption *option, const char *value)
{
    bool is_apart = option->action == NVCC_AFTER || option->action == NVCC_EACH_AFTER;
    if (names_the_toolkit(t->arena, option->replacement, value)) return;
    if (is_apart) push(t, option->replacement);
    push(t, is_apart ? value : arena_printf(t->arena, "%s%s", option->replacement, value));
}

static void push_values(Translator *t, const NvccOption *option, Strings values)
{
    LIST_FOR (value, values) push_value(t, option, *value);
}

/* -Xcompiler. nvcc passes each part through a shell, so it is split into words. Options that let
 * the host compiler reorder sums must not apply to kernels. */
static void push_for_compiler(Translator *t, const char *list)
{
    Strings parts = split_list(t->arena, list);
    LIST_FOR (part, parts) {
        Strings words = text_words(t->arena, *part);
        LIST_FOR (word, words) {
            push(t, *word);
            if (!strcmp(*word, "-Ofast") || (starts_with(*word, "-f") && strstr(*word, "-math")))
                LIST_PUSH(t->arena, t->out->kernel_flags, "-fno-associative-math");
        }
    }
}

/* -Xlinker. An unquoted path keeps its spaces, as it does after gcc's -Xlinker. */
static void push_for_linker(Translator *t, const char *list)
{
    Strings parts = split_list(t->arena, list);
    LIST_FOR (part, parts) {
        bool is_for_shell = **part == '"' || (**part == '-' && !strchr(*part, '='));
        Strings words = is_for_shell ? text_words(t->arena, *part) : (Strings){part, 1};
        LIST_FOR (word, words) {
            push(t, "-Xlinker");
            push(t, *word);
        }
    }
}

/* -Werror. Kinds not named here are warnings that only nvcc gives, and are ignored. */
static void push_errors(Translator *t, const char *list)
{
    Strings kinds = split_list(t->arena, list);
    LIST_FOR (kind, kinds) {
        if (!strcmp(*kind, "all-warnings")) push(t, "-Werror");
        if (!strcmp(*kind, "reorder") || !strcmp(*kind, "deprecated-declarations"))
            push(t, arena_printf(t->arena, "-Werror=%s", *kind));
    }
}

static bool read_options_files(Translator *t, const char *list, Error *err)
{
    Strings paths = split_paths(t->arena, list);
    if (t->depth++ == MOST_NESTED_OPTIONS_FILES)
        return error_set(err, "the options file '%s' includes itself", list);
    LIST_FOR (path, paths) {
        const char *text = file_read_text(t->arena, *path, err);
        if (!text || !translate_words(t, text_words(t->arena, text), err)) return false;
    }
    t->depth--;
    return true;
}

/* If several architectures are named, the newest counts, as it would on a new GPU. */
static void note_architecture(NvccCommand *out, const char *value)
{
    const char *virtual = strstr(value, "arch="), *digits = strchr(virtual ? virtual : value, '_');
    int named = digits ? (int)strtol(digits + 1, NULL, 10) * 10 : 0;
    if (named > out->architecture) out->architecture = named;
}

static bool apply(Translator *t, const NvccOption *option, const char *value, Error *err)
{
    Arena *arena = t->arena;
    bool is_true = !strcmp(value, "true");
    switch (option->action) {
    case NVCC_BECOME:
        if (*option->replacement) push(t, option->replacement);
        break;
    case NVCC_COMPILE_RELOCATABLE: push(t, "-c"); /* fall through */
    case NVCC_LINK_TIME_OPTIMISATION: t->is_relocatable = true; break;
    case NVCC_LINK_DEVICE_CODE: t->out->links_device_code = true; break;
    case NVCC_FAST_MATH: t->has_fast_math = true; break;
    case NVCC_JOIN:
    case NVCC_AFTER: push_value(t, option, value); break;
    case NVCC_JOIN_EACH:
    case NVCC_EACH_AFTER: push_values(t, option, split_paths(arena, value)); break;
    case NVCC_MACROS: push_values(t, option, split_macros(arena, value)); break;
    case NVCC_FOR_COMPILER: push_for_compiler(t, value); break;
    case NVCC_FOR_LINKER: push_for_linker(t, value); break;
    case NVCC_OPTIONS_FILES: return read_options_files(t, value, err);
    case NVCC_ERRORS: push_errors(t, value); break;
    case NVCC_ARCHITECTURE: note_architecture(t->out, value); break;
    case NVCC_HOST_COMPILER: t->out->host_compiler = value; break;
    case NVCC_OUTPUT_FOLDER: t->output_folder = value; break;
    /* Work runs in the order of the calls, which is valid for either kind of default stream. */
    case NVCC_DEFAULT_STREAM:
        if (!strcmp(value, "per-thread")) push(t, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
        break;
    case NVCC_RELOCATABLE: t->is_relocatable = is_true; break;
    case NVCC_CONTRACT:
        if (!is_true) push(t, "-ffp-contract=off"); /* for target regions too */
        LIST_PUSH(arena, t->out->kernel_flags,
                  is_true ? "-ffp-contract=fast" : "-ffp-contract=off");
        break;
    case NVCC_FLUSH:
        t->flushes = is_true;
        t->wants_exact_floats |= !is_true;
        break;
    case NVCC_PRECISE: t->wants_exact_floats |= is_true; break;
    case NVCC_REFUSE:
    case NVCC_DROP: break;
    }
    return true;
}

static bool translate_words(Translator *t, Strings words, Error *err)
{
    for (int i = 0; i < words.count; i++) {
        bool has_next = i + 1 < words.count;
        const char *word = words.at[i], *value;
        const NvccOption *option = nvcc_option_of(word, has_next ? words.at[i + 1] : "", &value);
        if (!option) {
            push(t, word);
            /* The word after -X... is an option for another tool. */
            if (has_next && starts_with(word, "-X")) push(t, words.at[++i]);
            continue;
        }
        if (option->action == NVCC_REFUSE)
            return error_set(err, "'%s' is not supported: %s", word, option->replacement);
        if (option->action >= NVCC_DROP && !value) {
            if (!has_next) return error_set(err, "'%s' needs a value after it", word);
            value = words.at[++i];
        }
        if (!value) value = "";
        if (option->action >= NVCC_RELOCATABLE && strcmp(value, "true") != 0 &&
            strcmp(value, "false") != 0)
            return error_set(err, "'%s' takes true or false, not '%s'", word, value);
        if (!apply(t, option, value, err)) return false;
    }
    return true;
}

/* Applies -odir, which gives the folder of an output that -o does not name, and of the target in a
 * dependency rule. */
static bool name_output(Translator *t, Error *err)
{
    Arguments args = {0};
    if (!arguments_parse(t->arena, t->out->words, false, &args, err)) return false;
    bool is_rule = arguments_have(args, "-M") || arguments_have(args, "-MM");
    const char *option = is_rule ? "-MT" : "-o", *name = NULL;
    if (arguments_last_value(t->arena, args, option) || arguments_have(args, "-E")) return true;
    LIST_FOR (arg, args) {
        if (!argument_is_input(arg) || !(is_rule || arguments_have(args, "-c"))) continue;
        if (name) return error_set(err, "-odir takes one source; compile each by itself");
        name = arena_printf(t->arena, "%s.o", path_without_suffix(t->arena, basename(arg->word)));
    }
    push(t, option);
    push(t, arena_printf(t->arena, "%s/%s", t->output_folder, name ? name : "a.out"));
    return true;
}

bool nvcc_translate(Arena *arena, Strings words, NvccCommand *out, Error *err)
{
    Translator t = {arena, out};
    if (!translate_words(&t, words, err)) return false;
    if (!out->architecture) out->architecture = USUAL_ARCHITECTURE;
    if (t.is_relocatable) push(&t, CUDA_RELOCATABLE);

    /* Fast math is all or nothing for kernels, so any option that asks for exact floats turns it
     * off. */
    bool is_fast = t.has_fast_math && !t.wants_exact_floats;
    if (is_fast) push(&t, CUDA_FAST_MATH);
    out->misses_flushing = t.flushes && !is_fast;
    return !t.output_folder || name_output(&t, err);
}

bool nvcc_made(const char *path)
{
    return object_names_any(path, (const char *const[]){"troika_cuda_register", NULL});
}
