/* Every option that `nvcc --help` lists in CUDA 13, and what becomes of it. */
#ifndef TROIKA_CLI_COMPILE_NVCC_OPTIONS_H
#define TROIKA_CLI_COMPILE_NVCC_OPTIONS_H

#include <stdbool.h>

typedef enum NvccAction {
    /* Without a value: */
    NVCC_BECOME, /* the words of the replacement, perhaps none */
    NVCC_REFUSE, /* the replacement says what to do instead */
    NVCC_COMPILE_RELOCATABLE,
    NVCC_LINK_TIME_OPTIMISATION,
    NVCC_LINK_DEVICE_CODE,
    NVCC_FAST_MATH,

    /* With one, after = or as the next word: */
    NVCC_DROP,
    NVCC_JOIN,       /* in one word with the replacement */
    NVCC_AFTER,      /* as the word after the replacement */
    NVCC_JOIN_EACH,  /* likewise, for each path of a list */
    NVCC_EACH_AFTER, /* likewise */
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

/* NULL for a word that is the host compiler's alone. *value is what the word has after the name, or
 * NULL. `next` is the word after it, by which some of nvcc's options differ from gcc's. */
const NvccOption *nvcc_option_of(const char *word, const char *next, const char **value);

/* Whether gcc would not take the word. */
bool nvcc_option_is_only_nvccs(const char *word, const char *next);

#endif
