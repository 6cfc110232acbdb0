/* Checks one call against a reference: the source as the host compiler built it, or else the IR as
 * it was written, on the interpreter. The steps are
 *
 *     check_begin,  check_expect,  check_finish.
 *
 * A caller that runs the reference itself uses check_open_sandbox and check_close_sandbox in place
 * of check_expect.
 *
 * A difference is printed and remembered for the exit status; only a device's failure is an Error.
 * docs/check.md states the rules. */
#ifndef TROIKA_RUNTIME_CHECK_CHECK_H
#define TROIKA_RUNTIME_CHECK_CHECK_H

#include "runtime/check/sandbox.h"
#include "runtime/check/trials.h"

/* A user's function that replaces the usual comparison of one output. It returns 0 to reject it. */
typedef int Comparison(const char *name, const void *got, const void *expected,
                       unsigned long count);

/* The state that lasts from one check of a kernel to the next. Start with zeroes, and fill in
 * `trials`. */
typedef struct Checker {
    Trials trials;
    Comparison *compare; /* or NULL */
    bool has_failed;     /* a kernel that has failed is not checked again: one report is enough */
    bool has_noted_unchecked; /* the note "not checked" is also printed only once */
} Checker;

typedef struct Check {
    Checker *checker;
    Snapshot snapshot;
    const Reference *reference; /* NULL if the reference is the IR on the interpreter */
    Sandbox sandbox;
    double reference_seconds;
    Image expected, got; /* `expected` stays NULL if there is nothing to compare with */
    Placement seen;      /* the addresses at which the kernel saw the buffers */
} Check;

/* Something that the reference did, and that no correct program does. */
typedef enum FaultKind {
    FAULT_NONE,
    FAULT_OUTSIDE, /* accessed `what`, which lies outside the buffer */
    FAULT_STRAY,   /* followed the pointer `what`, which leads to no buffer */

    /* Computed `what` from undefined bytes of the buffer; an address if `what` is NULL. */
    FAULT_UNDEFINED
} FaultKind;

typedef struct Fault {
    FaultKind kind;
    const TypedBuffer *typed;
    const char *what;
} Fault;

/* Everything that a check makes lives in the arena. */
bool check_begin(Check *c, Arena *arena, Checker *checker, const Call *call, Error *err);

/* Runs the reference. If the fault is one of addressing, the call itself must not be run. */
bool check_expect(Check *c, const Reference *reference, Fault *fault, Error *err);

/* The caller runs the reference between these two, in this process. The first returns the
 * reference's parameters, or NULL. `homes` is as for sandbox_open. */
void **check_open_sandbox(Check *c, void **homes, Error *err);
void check_close_sandbox(Check *c);

/* Whether the reference's results would differ if that buffer had held these bytes. Call it after
 * check_expect. */
bool check_depends_on(Check *c, int buffer_index, uint8_t *bytes);

/* Carries out the call, waits for it, and compares its results with the reference's. */
bool check_finish(Check *c, Error *err);

/* Like check_finish, but for a core, which may be run again on copies of the buffers. */
bool check_finish_core(Check *c, Error *err);

/* Whether `got` is acceptable in place of `expected`. With `reports`, mismatches are printed. */
bool check_judge(Check *c, bool reports);

/* Prints a finding, and sets the runtime's check_has_failed. */
void check_report(Runtime *runtime, const Error *finding);

/* Says, once for each kernel, what was left unchecked and why. */
void check_note_unchecked(Checker *checker, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
