/* Runs one call many times, with different code, without affecting the program: the kernel writes
 * to scratch copies of its buffers. Every run must give the results of the first. */
#ifndef TROIKA_RUNTIME_TUNE_SCRATCH_H
#define TROIKA_RUNTIME_TUNE_SCRATCH_H

#include "runtime/launch/kernel.h"

typedef struct Scratch Scratch;

/* Why the call cannot be repeated and compared, or NULL if it can. */
const char *scratch_obstacle(const Call *call);

/* The number of bytes that have to be copied. */
size_t scratch_bytes(const Call *call);

/* Makes the copies, runs `reference` on them, and gives its time. Returns NULL on failure. The call
 * must outlive the result. */
Scratch *scratch_open(const Call *call, const Code *reference, double *seconds, Error *err);
void scratch_close(Scratch *s); /* accepts NULL */

/* Runs the code on fresh copies, and gives the device's time. */
bool scratch_run(Scratch *s, const Code *code, double *seconds, Error *err);

/* Whether the last run gave the reference's results; `err` names the first that differs. */
bool scratch_verify(Scratch *s, Error *err);

/* Guesses from a small part of the work whether the code would take longer than this. */
bool scratch_would_exceed(Scratch *s, const Code *code, double seconds);

#endif
