/* Translates CUDA sources into an OpenCL program that does not depend on troika. */
#ifndef TROIKA_TRANSLATE_TRANSLATE_H
#define TROIKA_TRANSLATE_TRANSLATE_H

#include "base/arena.h"
#include "base/error.h"

typedef struct TranslateRequest {
    Strings paths;
    Strings flags;    /* the host compiler's flags, each joined with its value */
    int architecture; /* the value of __CUDA_ARCH__ */
    const char *root; /* troika's own folder */
    const char *folder;
} TranslateRequest;

typedef struct TranslateResult {
    const char *program; /* what the Makefile builds */
    const char *report;  /* a line for each finding */
    bool is_whole;       /* no finding is an error, so the output builds */
} TranslateResult;

bool translate(Arena *arena, const TranslateRequest *request, TranslateResult *result, Error *err);

#endif
