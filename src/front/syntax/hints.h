/* The loop pragmas of other compilers: unroll and ivdep, in the spellings of GCC, clang and the
 * FPGA vendors. */
#ifndef TROIKA_FRONT_SYNTAX_HINTS_H
#define TROIKA_FRONT_SYNTAX_HINTS_H

#include "front/syntax/token.h"
#include "ir/ir.h"

typedef struct LoopHint {
    int offset; /* of the loop's keyword in the preprocessed text */
    IrLoopHints says;
} LoopHint;

typedef LIST(LoopHint) LoopHints;

/* `words` follow "#pragma" in `text`, to the end of the line. False if they are no loop hint. */
bool hints_read(Arena *arena, const char *text, Span words, LoopHints *hints);

/* Reads all loop hints in the text, and blanks them there. */
LoopHints hints_take(Arena *arena, char *text);

/* The combined hints for the loop whose keyword is at that offset. */
IrLoopHints hints_at(LoopHints hints, int offset);

#endif
