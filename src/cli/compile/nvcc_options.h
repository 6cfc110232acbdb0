/* Every option that `nvcc --help` lists in CUDA 13, and what becomes of it. */
#ifndef TROIKA_CLI_COMPILE_NVCC_OPTIONS_H
#define TROIKA_CLI_COMPILE_NVCC_OPTIONS_H

#include <stdbool.h>

typedef enum NvccAction {
    /* Without a value: */
    NVCC_BECOME, /* is replaced by the replacement, which may be empty */
    NVCC_REFUSE, /* is an error; the replacement says what to do instead */
    NVCC_COMPILE_RELOCATABLE,
    NVCC_LINK_TIME_OPTIMISATION,
    NVCC_LINK_DEVICE_CODE,
    NVCC_FAST_MATH,

    /* With a value, after = or as the next word: */
    NVCC_DROP,
    NVCC_JOIN,       /* the value is joined to the replacement, in one word */
    NVCC_AFTER,      /* the value is the word after the replacement */
    NVCC_JOIN_EACH,  /* like NVCC_JOIN, for each path of a list */
    NVCC_EACH_AFTER, /* like NVCC_AFTER, for each path of a list */
    NVCC_MACROS,
    NVCC_FOR_COMPILER,
    NVCC_FOR_LINKER,
    NVCC_OPTIONS_FILES,
    NVCC_ERRORS,
    NVCC_ARCHITECTURE,
    NVCC_HOST_COMPILER,
    NVCC_OUTPUT_FOLDER,
    NVCC_DEFAULT_STREAM,

    /* With true or false: */
    NVCC_RELOCATABLE,
    NVCC_CONTRACT,
    NVCC_FLUSH,
    NVCC_PRECISE,
} NvccAction;

typedef struct NvccOption {
    NvccAction action;
    const char *names; /* each followed by a space */
    const char *replacement;
} NvccOption;

/* Looks up a word, and returns NULL if it is only for the host compiler. *value is the text after
 * the option's name in the same word, or NULL. `next` is the following word, which tells some of
 * nvcc's options from gcc's. */
const NvccOption *nvcc_option_of(const char *word, const char *next, const char **value);

/* Whether the word is an option of nvcc that gcc would not accept. */
bool nvcc_option_is_only_nvccs(const char *word, const char *next);

#endif
