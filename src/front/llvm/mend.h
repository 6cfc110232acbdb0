/* Gets clang past the errors in a text that was preprocessed for another compiler, such as those in
 * gcc's <immintrin.h>. The code that has an error is replaced by a call of BITCODE_ERROR, so the
 * error counts only if device code reaches it. */
#ifndef TROIKA_FRONT_LLVM_MEND_H
#define TROIKA_FRONT_LLVM_MEND_H

#include "front/llvm/bitcode.h"
#include "front/syntax/outline.h"

/* ---- diagnostics.c ---- */

/* The flags with which clang prints its errors as diagnostics_read() expects them. */
#define DIAGNOSTICS_FLAGS                                            \
    "-ftemplate-backtrace-limit=0", "-fmessage-length=0", "-Xclang", \
        "-fno-diagnostics-use-presumed-location"

typedef struct Position {
    const char *at; /* in the text */
    Place place;
    bool is_in_system_header;
} Position;

typedef struct Diagnostic {
    const char *message;
    LIST(Position) positions; /* of the error, then of the code that needed it, outwards */
} Diagnostic;

typedef LIST(Diagnostic) Diagnostics;

/* The errors that have a position in the text. */
Diagnostics diagnostics_read(Arena *arena, const char *path, const char *text,
                             const char *messages);

/* ---- mend.c ---- */

/* Start with `Mender mender = {code}`. */
typedef struct Mender {
    Bitcode *code;
    int rounds;
    IrNames causes; /* for each name in code that has been removed, the error that it had */
} Mender;

/* Replaces or removes the bodies of x86 intrinsics. clang rejects thousands of gcc's, so this
 * usually saves compiling the text twice. */
const char *mend_intrinsics(Mender *mender, const char *text);

/* Takes a text that clang has rejected with these messages, and returns the text to try next, in
 * which every line keeps its place. Returns NULL, with the error, if there is no way on. */
const char *mend_text(Mender *mender, const char *text, const char *messages, Error *err);

/* ---- tgmath.c ---- */

const char *tgmath_spell_out(Arena *arena, const char *text);

/* ---- sse.c ---- */

/* A portable body for the intrinsic that is being defined under this name, or NULL. */
const char *sse_body(Arena *arena, Span name);

/* Definitions of the builtins that the macros among gcc's intrinsics expand to, and that clang
 * lacks. */
extern const char sse_macros[];

#endif
