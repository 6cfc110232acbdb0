/* Each option of nvcc's is dropped, renamed or unpacked. What is not in the table is the host
 * compiler's already. */
#include "cli/nvcc.h"

#include "base/file.h"
#include "front/cuda/cuda.h"
#include "front/syntax/token.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_ARCHITECTURE = 750 };

typedef enum Action {
    /* Without a value: */
    BECOME,
    REFUSE,
    LINK_DEVICE_CODE,
    /* With one, after = or as the next word: */
    DROP,
    EACH_AFTER, /* each part between commas, after the replacement */
    JOIN,       /* likewise, in one word with it */
    UNPACK,     /* the parts are the host compiler's words */
    IF_TRUE,
    IF_FALSE,
    ARCHITECTURE,
} Action;

typedef struct Option {
    Action action;
    const char *names;       /* each followed by a space */
    const char *replacement; /* likewise */
    bool is_also_gccs;
} Option;

static const Option options[] = {
    {BECOME,
     "-lineinfo --generate-line-info -G --device-debug -res-usage --resource-usage -keep --keep "
     "-expt-relaxed-constexpr --expt-relaxed-constexpr -expt-extended-lambda "
     "--expt-extended-lambda "
     "-extended-lambda --extended-lambda -Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets "
     "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler -link --link -dlto "
     "-forward-unknown-to-host-linker -allow-unsupported-compiler --allow-unsupported-compiler "
     "-extra-device-vectorization --extra-device-vectorization -restrict --restrict -src-in-ptx "
     "--source-in-ptx -no-compress --no-compress -Wext-lambda-captures-this ",
     ""},
    {BECOME, "-use_fast_math --use_fast_math ", CUDA_FAST_MATH " "},
    {BECOME, "-dc --device-c ", "-c " CUDA_RELOCATABLE " "},
    {BECOME, "-dw --device-w ", "-c "},
    {BECOME, "--disable-warnings ", "-w "},
    {BECOME, "--generate-dependencies ", "-M "},
    {REFUSE, "-ptx --ptx -cubin --cubin -fatbin --fatbin -cuda --cuda -optix-ir --optix-ir ",
     "kernels are compiled when they are launched; `troika explain` shows their code"},
    {REFUSE, "-lib --lib ", "compile with -c, and make the archive with ar"},
    {REFUSE, "-run --run ", "build the program, and then run it"},
    {LINK_DEVICE_CODE, "-dlink --device-link "},
    {DROP,
     "-code --gpu-code -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xcudafe -Xfatbin -Xcicc "
     "-maxrregcount --maxrregcount -ccbin --compiler-bindir -default-stream --default-stream "
     "-cudart --cudart -cudadevrt --cudadevrt --threads -ftz --ftz -prec-div --prec-div -prec-sqrt "
     "--prec-sqrt -diag-suppress --diag-suppress -keep-dir --keep-dir --machine -dopt --dopt "},
    {EACH_AFTER, "-Xlinker ", "-Xlinker", true},
    {EACH_AFTER, "-isystem ", "-isystem", true},
    {EACH_AFTER, "--linker-options ", "-Xlinker"},
    {EACH_AFTER, "--system-include ", "-isystem"},
    {EACH_AFTER, "--pre-include ", "-include"},
    {EACH_AFTER, "--output-file ", "-o"},
    {JOIN, "-std --std ", "-std=", true},
    {JOIN, "--x ", "-x"},
    {JOIN, "--include-path ", "-I"},
    {JOIN, "--library ", "-l"},
    {JOIN, "--library-path ", "-L"},
    {JOIN, "-optf --options-file ", "@"},
    {UNPACK, "-Xcompiler --compiler-options "},
    {IF_TRUE, "-rdc --relocatable-device-code ", CUDA_RELOCATABLE " "},
    {IF_FALSE, "-fmad --fmad ", "-ffp-contract=off "},
    {ARCHITECTURE, "-arch --gpu-architecture -gencode --generate-code "},
};

/* *value is what follows =, or NULL. */
static const Option *option_of(const char *word, const char **value)
{
    for (const Option *row = options; row < options + COUNT_OF(options); row++) {
        for (const char *name = row->names; *name; name += strcspn(name, " ") + 1) {
            size_t length = strcspn(name, " ");
            if (strncmp(name, word, length) != 0) continue;
            *value = word[length] ? word + length + 1 : NULL;
            if (!word[length] || (word[length] == '=' && row->action >= DROP)) return row;
        }
    }
    return NULL;
}

static bool is_file_with(const char *word, const char *suffix)
{
    const char *dot = strrchr(word, '.');
    return *word != '-' && dot && !strcmp(dot, suffix);
}

bool nvcc_is_meant(Strings words)
{
    const char *before = "", *value;
    LIST_FOR (word, words) {
        const Option *option = starts_with(before, "-X") ? NULL : option_of(*word, &value);
        if ((option && !option->is_also_gccs) || is_file_with(*word, ".cu") ||
            !strcmp(*word, "-xcu") || (!strcmp(before, "-x") && !strcmp(*word, "cu")))
            return true;
        before = *word;
    }
    return false;
}

static void push_parts(Arena *arena, Strings *words, const char *list, const char *separators,
                       const char *word_before, const char *prefix)
{
    char *rest = arena_strdup(arena, list);
    for (char *part; (part = strtok_r(rest, separators, &rest));) {
        if (word_before) LIST_PUSH(arena, *words, word_before);
        LIST_PUSH(arena, *words, arena_printf(arena, "%s%s", prefix, part));
    }
}

/* Of several, the newest counts, as it would on a new GPU. */
static void note_architecture(NvccCommand *out, const char *value)
{
    const char *digits = strchr(value, '_');
    int named = digits ? (int)strtol(digits + 1, NULL, 10) * 10 : 0;
    if (named > out->architecture) out->architecture = named;
}

static void apply(Arena *arena, const Option *option, const char *value, NvccCommand *out)
{
    Strings *words = &out->words;
    switch (option->action) {
    case IF_TRUE:
    case IF_FALSE:
        if (strcmp(value, option->action == IF_TRUE ? "true" : "false") != 0) break;
        /* fall through */
    case BECOME: push_parts(arena, words, option->replacement, " ", NULL, ""); break;
    case EACH_AFTER: push_parts(arena, words, value, ",", option->replacement, ""); break;
    case JOIN: push_parts(arena, words, value, ",", NULL, option->replacement); break;
    case UNPACK: push_parts(arena, words, value, ", \"", NULL, ""); break;
    case ARCHITECTURE: note_architecture(out, value); break;
    case LINK_DEVICE_CODE: out->links_device_code = true; break;
    default: break;
    }
}

/* A Makefile names NVIDIA's headers and libraries, for which troika has its own. */
static bool names_the_toolkit(Arena *arena, const char *word)
{
    static const char *const libraries[] = {"-lcudart", "-lcudart_static", "-lcudadevrt", "-lcuda",
                                            "-lnvToolsExt"};
    for (int i = 0; i < COUNT_OF(libraries); i++)
        if (!strcmp(word, libraries[i])) return true;
    return starts_with(word, "-I") &&
           access(arena_printf(arena, "%s/crt/host_defines.h", word + 2), F_OK) == 0;
}

bool nvcc_translate(Arena *arena, Strings words, NvccCommand *out, Error *err)
{
    for (int i = 0; i < words.count; i++) {
        const char *word = words.at[i], *value = NULL;
        bool has_next = i + 1 < words.count;
        const char *next = has_next ? words.at[i + 1] : "";
        if (has_next && !strcmp(word, "-I")) word = arena_printf(arena, "-I%s", words.at[++i]);
        const Option *option = option_of(word, &value);
        if (!option) {
            if (!strcmp(word, "-Werror") && has_next && *next != '-' && !strchr(next, '.'))
                i++;
            else if (!names_the_toolkit(arena, word))
                LIST_PUSH(arena, out->words, word);
            continue;
        }
        if (option->action == REFUSE)
            return error_set(err, "'%s' is not supported: %s", word, option->replacement);
        if (option->action >= DROP && !value) {
            if (!has_next) return error_set(err, "'%s' needs a value after it", word);
            value = words.at[++i];
        }
        apply(arena, option, value ? value : "", out);
    }
    if (!out->architecture) out->architecture = USUAL_ARCHITECTURE;
    return true;
}

bool nvcc_made(const char *path)
{
    static const char mark[] = "troika_cuda_register";
    if (!is_file_with(path, ".o") && !is_file_with(path, ".a")) return false;
    Arena *arena = arena_new();
    Error unreadable; /* the linker will say so */
    size_t size_bytes;
    const char *bytes = file_read(arena, path, &size_bytes, &unreadable);
    bool has_mark = bytes && memmem(bytes, size_bytes, mark, sizeof mark);
    arena_free(arena);
    return has_mark;
}
