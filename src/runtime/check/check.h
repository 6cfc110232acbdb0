/* Checks one call against a reference: the source as the host compiler built it, or else the IR as
 * it was written, on the interpreter. The steps are
 *
 *     check_begin,  then check_expect or check_open_sandbox and check_close_sandbox,  then
 * check_finish.
 *
 * A difference is printed and remembered for the exit status; only a device's failure is an Error.
 * docs/check.md states the rules. */
#ifndef TROIKA_RUNTIME_CHECK_CHECK_H
#define TROIKA_RUNTIME_CHECK_CHECK_H

#include "runtime/check/sandbox.h"
#include "runtime/check/trials.h"

/* Judges one output in place of the usual comparison; returns 0 to reject it. */
typedef int Comparison(const char *name, const void *got, const void *expected,
                       unsigned long count);

/* What lasts from one check of a kernel to the next. Start with zeroes and `trials` filled in. */
typedef struct Checker {
    Trials trials;
    Comparison *compare;      /* or NULL */
    bool has_failed;          /* then it is not checked again: one report is enough */
    bool has_noted_unchecked; /* likewise for "not checked" */
} Checker;

typedef struct Check {
    Checker *checker;
    Snapshot snapshot;
    const Reference *reference; /* NULL for the IR */
    Sandbox sandbox;
    double reference_seconds;
    Image expected, got; /* `expected` stays NULL if there is nothing to compare with */
    Placement seen;      /* by the kernel */
} Check;

/* What the reference did that no correct program does. */
typedef enum FaultKind {
    FAULT_NONE,
    FAULT_OUTSIDE,  /* reached `what`, which lies outside the piece */
    FAULT_STRAY,    /* followed the pointer `what`, which leads to no buffer */
    FAULT_UNDEFINED /* computed `what`, or if NULL an address, from empty parts of the piece */
} FaultKind;

typedef struct Fault {
    FaultKind kind;
    const TypedBuffer *typed;
    const char *what;
} Fault;

/* Everything that a check makes lives in the arena. */
bool check_begin(Check *c, Arena *arena, Checker *checker, const Call *call, Error *err);

/* Runs the reference. After a fault with an address the call must not be run. */
bool check_expect(Check *c, const Reference *reference, Fault *fault, Error *err);

/* For a reference that the caller runs between these two, in this process: the first returns its
 * parameters, or NULL. `homes` is as for sandbox_open. */
void **check_open_sandbox(Check *c, void **homes, Error *err);
void check_close_sandbox(Check *c);

/* After check_expect: whether the results would be others if the piece had held these bytes. */
bool check_depends_on(Check *c, int buffer_index, uint8_t *bytes);

/* Carries out the call, waits for it, and judges what it left. */
bool check_finish(Check *c, Error *err);

/* The same for a core, which may be run again on copies. */
bool check_finish_core(Check *c, Error *err);

/* Whether `got` passes for `expected`. */
bool check_judge(Check *c, bool reports);

/* Prints a finding, and sets the runtime's check_has_failed. */
void check_report(Runtime *runtime, const Error *finding);

/* Says, once for each kernel, what was left unchecked and why. */
void check_note_unchecked(Checker *checker, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
