/* A compiler's command line, with each argument classified by how the driver must treat it. */
#ifndef TROIKA_CLI_COMPILE_ARGUMENTS_H
#define TROIKA_CLI_COMPILE_ARGUMENTS_H

#include "base/arena.h"
#include "base/error.h"

typedef enum ArgumentKind {
    ARG_FLAG,       /* passed to every step */
    ARG_DEPENDENCY, /* -MD and related options */
    ARG_FINAL,      /* only for the step that makes the output: -c, -o, the linker's flags */
    ARG_DROPPED,    /* another compiler's choice of offload devices, which is ignored */
    ARG_LANGUAGE,   /* -x */
    ARG_C,
    ARG_CXX,
    ARG_CUDA,
    ARG_HARDWARE, /* Verilog, VHDL, and their descriptions and data */
    ARG_FOREIGN,  /* a language that may have device directives, but that troika does not read */
    ARG_OTHER_INPUT
} ArgumentKind;

typedef struct Argument {
    ArgumentKind kind;
    const char *word;
    const char *next;     /* the following word, if it is this option's value */
    const char *language; /* for an input: the last -x before it, or NULL */
    bool must_avoid_lto;  /* for a source that link-time optimisation would get wrong */
} Argument;

typedef LIST(Argument) Arguments;

/* Replaces each @FILE by the words in that file. */
bool arguments_expand(Arena *arena, Strings words, Strings *out, Error *err);

/* Expands response files and classifies the words. With `as_cxx`, .c files are C++, as they are for
 * c++. */
bool arguments_parse(Arena *arena, Strings words, bool as_cxx, Arguments *out, Error *err);

bool arguments_have(Arguments args, const char *word);

/* The values of an option such as -I, joined to it or not, in order. */
Strings arguments_values(Arena *arena, Arguments args, const char *option);
const char *arguments_last_value(Arena *arena, Arguments args, const char *option); /* or NULL */

static inline bool argument_is_input(const Argument *arg)
{
    return arg->kind >= ARG_C;
}

/* "dir/a.b.c" gives "dir/a.b". */
const char *path_without_suffix(Arena *arena, const char *path);

bool path_is_hardware(const char *path);

/* False if the word is an option. */
bool path_has_suffix(const char *path, const char *suffix);

/* Whether the path is an object file or archive that mentions any of those symbols. */
bool object_names_any(const char *path, const char *const *symbols_until_null);

#endif
