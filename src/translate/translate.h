/* CUDA sources to an OpenCL program that needs nothing of troika's. */
#ifndef TROIKA_TRANSLATE_TRANSLATE_H
#define TROIKA_TRANSLATE_TRANSLATE_H

#include "base/arena.h"
#include "base/error.h"

typedef struct TranslateRequest {
    Strings paths;
    Strings flags;    /* the host compiler's, each in one word */
    int architecture; /* the value of __CUDA_ARCH__ */
    const char *root; /* troika's own folder */
    const char *folder;
} TranslateRequest;

typedef struct TranslateResult {
    const char *program; /* what the Makefile builds */
    const char *report;  /* a line for each finding */
    bool is_whole;       /* none of them keeps it from building */
} TranslateResult;

bool translate(Arena *arena, const TranslateRequest *request, TranslateResult *result, Error *err);

#endif
