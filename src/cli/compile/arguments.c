/* Classifies the words of a compiler's command line. It knows just enough of gcc's and clang's
 * options to tell input files from the values of options. An option that is not in the tables is
 * taken to have no value, and goes to the host compiler unchanged. */
#include "cli/compile/arguments.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

enum { MOST_NESTED_RESPONSE_FILES = 32 };

typedef enum Spelling {
    ALONE,  /* the whole word */
    PREFIX, /* any word that starts with the name */
    VALUE,  /* the whole word, with a value in the next word */
    EITHER  /* with a value that is joined to it or in the next word */
} Spelling;

typedef struct Options {
    ArgumentKind kind;
    Spelling spelling;
    const char *names; /* each followed by a space */
} Options;

static const Options options[] = {
    {ARG_FLAG, ALONE, "-undef "},
    {ARG_FLAG, VALUE,
     "-include -include-pch -imacros -isystem -iquote -idirafter -iprefix -iwithprefix "
     "-iwithprefixbefore -isysroot -imultilib --sysroot -Xpreprocessor -Xassembler -Xclang -mllvm "
     "--param -target -arch -aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper -specs "},
    {ARG_FLAG, EITHER, "-I -D -U -B -A "},
    {ARG_DEPENDENCY, ALONE, "-MD -MMD -MP -MG "},
    {ARG_DEPENDENCY, EITHER, "-MF -MT -MQ "},
    {ARG_FINAL, ALONE,
     "-c -S -fsyntax-only -shared -static -static-pie -rdynamic -pie -no-pie -s -r -P -C -v "
     "-nostdlib -nostartfiles -nodefaultlibs "},
    {ARG_FINAL, PREFIX, "-Wl, -save-temps -fuse-ld= -static-lib "},
    {ARG_FINAL, VALUE, "-Xlinker -e -MJ --serialize-diagnostics "},
    {ARG_FINAL, EITHER, "-o -l -L -T -u -z "},
    {ARG_DROPPED, ALONE, "-fno-openmp -fiopenmp --fiopenmp -qopenmp -qnextgen -mp "},
    {ARG_DROPPED, PREFIX,
     "-foffload -fopenmp-targets= --offload-arch= -fopenmp-offload-mandatory -fopenmp-cuda- "
     "-fopenmp-target- --libomptarget- -mp= -gpu= -Minfo "},
    {ARG_LANGUAGE, EITHER, "-x "},
};

static const struct {
    ArgumentKind kind;
    const char *suffixes, *languages;
} inputs[] = {
    {ARG_C, ".c .i ", "c cpp-output "},
    {ARG_CXX, ".cpp .cc .cxx .c++ .cp .C .CPP .ii ", "c++ c++-cpp-output "},
    {ARG_CUDA, ".cu ", "cu cuda "},
    {ARG_HARDWARE, ".v .sv .vh .svh .vhd .vhdl .core .xml .hex .mem ", ""},
    {ARG_FOREIGN,
     ".f .for .ftn .fpp .f90 .f95 .f03 .f08 .F .FOR .FTN .FPP .F90 .F95 .F03 .F08 .m .mm .M ",
     "f77 f77-cpp-input f95 f95-cpp-input objective-c objective-c++ "},
};

/* Finds a name in the list that `word` starts with, or with `whole` one that it equals. Returns the
 * name's length, or 0. */
static size_t match(const char *names, const char *word, bool whole)
{
    for (size_t length; *names; names += length + 1) {
        length = strcspn(names, " ");
        if (strncmp(names, word, length) == 0 && !(whole && word[length])) return length;
    }
    return 0;
}

static bool expand(Arena *arena, Strings words, int depth, Strings *out, Error *err)
{
    LIST_FOR (word, words) {
        Error unreadable; /* as in gcc, @FILE is then an ordinary word */
        const char *text = **word == '@' ? file_read_text(arena, *word + 1, &unreadable) : NULL;
        if (!text)
            LIST_PUSH(arena, *out, *word);
        else if (depth == MOST_NESTED_RESPONSE_FILES)
            return error_set(err, "the response file '%s' includes itself", *word + 1);
        else if (!expand(arena, text_words(arena, text), depth + 1, out, err))
            return false;
    }
    return true;
}

bool arguments_expand(Arena *arena, Strings words, Strings *out, Error *err)
{
    return expand(arena, words, 0, out, err);
}

static ArgumentKind input_kind(const char *path, const char *language, bool as_cxx)
{
    const char *suffix = strrchr(path, '.');
    for (int i = 0; i < COUNT_OF(inputs); i++) {
        if (language && match(inputs[i].languages, language, true)) return inputs[i].kind;
        if (!language && suffix && match(inputs[i].suffixes, suffix, true))
            return inputs[i].kind == ARG_C && as_cxx ? ARG_CXX : inputs[i].kind;
    }
    return ARG_OTHER_INPUT;
}

static ArgumentKind option_kind(const char *word, bool *takes_next)
{
    if (match("-Xopenmp-target ", word, false)) {
        *takes_next = true;
        return ARG_DROPPED;
    }
    for (const Options *row = options; row < options + COUNT_OF(options); row++) {
        size_t length = match(row->names, word, row->spelling == ALONE || row->spelling == VALUE);
        if (!length) continue;
        *takes_next = row->spelling == VALUE || (row->spelling == EITHER && !word[length]);
        return row->kind;
    }
    return ARG_FLAG;
}

bool arguments_parse(Arena *arena, Strings words, bool as_cxx, Arguments *out, Error *err)
{
    Strings all = {0};
    if (!arguments_expand(arena, words, &all, err)) return false;
    const char *language = NULL;
    for (int i = 0; i < all.count; i++) {
        Argument arg = {.word = all.at[i], .language = language};
        bool takes_next = false;
        if (arg.word[0] == '-' && arg.word[1])
            arg.kind = option_kind(arg.word, &takes_next);
        else
            arg.kind = input_kind(arg.word, language, as_cxx);
        if (takes_next && ++i == all.count)
            return error_set(err, "'%s' needs a value after it", arg.word);
        if (takes_next) arg.next = all.at[i];
        if (arg.kind == ARG_LANGUAGE) language = arg.next ? arg.next : arg.word + strlen("-x");
        if (language && strcmp(language, "none") == 0) language = NULL;
        LIST_PUSH(arena, *out, arg);
    }
    return true;
}

bool arguments_have(Arguments args, const char *word)
{
    LIST_FOR (arg, args)
        if (strcmp(arg->word, word) == 0) return true;
    return false;
}

Strings arguments_values(Arena *arena, Arguments args, const char *option)
{
    Strings values = {0};
    size_t length = strlen(option);
    LIST_FOR (arg, args)
        if (strncmp(arg->word, option, length) == 0)
            LIST_PUSH(arena, values, arg->next ? arg->next : arg->word + length);
    return values;
}

const char *arguments_last_value(Arena *arena, Arguments args, const char *option)
{
    Strings values = arguments_values(arena, args, option);
    return values.count ? values.at[values.count - 1] : NULL;
}

const char *path_without_suffix(Arena *arena, const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? arena_strndup(arena, path, (size_t)(dot - path)) : path;
}

bool path_is_hardware(const char *path)
{
    return input_kind(path, NULL, false) == ARG_HARDWARE;
}

bool path_has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    return *path != '-' && dot && !strcmp(dot, suffix);
}

bool object_names_any(const char *path, const char *const *symbols_until_null)
{
    if (!path_has_suffix(path, ".o") && !path_has_suffix(path, ".a")) return false;
    Arena *arena = arena_new();
    Error unreadable; /* the linker will report it */
    size_t size_bytes;
    const char *bytes = file_read(arena, path, &size_bytes, &unreadable);
    bool found = false;
    for (const char *const *symbol = symbols_until_null; bytes && *symbol && !found; symbol++)
        found = memmem(bytes, size_bytes, *symbol, strlen(*symbol) + 1);
    arena_free(arena);
    return found;
}
