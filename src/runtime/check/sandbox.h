/* Runs host code on a copy of a snapshot, in a child process.
 *
 * There it can print, assert, crash and change globals without the program noticing. Each buffer
 * lies against inaccessible guard pages, so that an array section which is too short is caught. */
#ifndef TROIKA_RUNTIME_CHECK_SANDBOX_H
#define TROIKA_RUNTIME_CHECK_SANDBOX_H

#include "runtime/memory/snapshot.h"

/* `enter` is called in the child with a pointer to each argument. It never returns: the code that
 * it starts ends with sandbox_leave. */
typedef struct Reference {
    void (*enter)(void *context, void **parameters);
    void *context;
} Reference;

typedef struct SandboxRules {
    bool guard_start; /* put the guard pages right before each buffer, and not right after it */
    int rounding;     /* for fesetround */
    unsigned most_seconds; /* 0 for no limit */
} SandboxRules;

typedef struct SandboxEnd {
    bool finished;
    int signal;
    uint64_t address; /* the address that could not be accessed */
} SandboxEnd;

typedef struct Sandbox {
    const Snapshot *snapshot;
    uint8_t *memory;
    size_t size_bytes;
    Image image; /* inside `memory` */
    Placement placement;
    void **homes; /* one for each buffer; NULL if the code runs in a child */
    void **parameters;
    SandboxEnd end;
} Sandbox;

/* sandbox_open sets the buffers up for code that runs in this process, and sandbox_close returns
 * their contents after it. If a buffer has an address in `homes`, its contents are put there
 * meanwhile, in place of the host's own bytes. */
bool sandbox_open(Sandbox *box, const Snapshot *s, Image input, void **homes, Error *err);
Image sandbox_close(Sandbox *box);

/* Sets the buffers up, and runs the reference on them in a child process. *result is NULL unless
 * box->end says that the code finished. */
bool sandbox_run(Sandbox *box, const Snapshot *s, Image input, const Reference *reference,
                 SandboxRules rules, Image *result, Error *err);

bool sandbox_is_inside(void);
_Noreturn void sandbox_leave(void);

#endif
