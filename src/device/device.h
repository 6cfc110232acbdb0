/* A device only allocates, compiles, copies and launches; everything clever happens above it.
 *
 * Each device has its own memory. Copies and launches go into a queue, which runs them in order.
 * Different queues may run at the same time, and events order their work where that is needed.
 * A device and its queues are used by one thread at a time, except for `compile`. */
#ifndef TROIKA_DEVICE_DEVICE_H
#define TROIKA_DEVICE_DEVICE_H

#include "ir/ir.h"
#include "ir/limits.h"

typedef uint64_t DevPtr; /* 0 is no address */
typedef struct Device Device;
typedef struct Program Program; /* each device defines its own */

typedef struct DevQueue {
    Device *device;

    /* On some queues a large copy can overtake launches that do not use its memory. The work of
     * such a queue is divided into *phases*, each of which ends at a large copy, and this is the
     * number of the current one. It stays 0 on other queues. */
    uint64_t phase;
    void *state;
} DevQueue;

/* A point in a queue. It has passed once all the work before it is done. NULL has always passed. */
typedef struct DevEvent DevEvent;

enum { DEV_ALIGN_BYTES = 256 }; /* of every allocation */

typedef enum CopyKind { COPY_IN, COPY_OUT, COPY_WITHIN, COPY_FILL } CopyKind;

/* The host's memory has been read, or written, by the time that `copy` returns. */
typedef struct Copy {
    CopyKind kind;
    DevPtr dev;    /* the destination, except for COPY_OUT */
    DevPtr source; /* COPY_WITHIN; for COPY_FILL, the byte */
    void *host;
    size_t size_bytes;

    /* How many of the queue's phases have ended since its work last used this memory. The copy may
     * overtake the work of those phases. 0 is always safe. */
    uint64_t idle_phases;
} Copy;

typedef struct Launch {
    Program *program;
    const IrFunc *kernel; /* one of the module that was compiled */
    const IrArg *args;    /* one for each parameter */
    int64_t groups;       /* this and `items` are 1 on devices that run a kernel as a whole */
    int items;

    /* In a graph: this launch does not depend on the previous one, and waits only for what that one
     * waits for. */
    bool is_beside_earlier;
} Launch;
typedef LIST(Launch) Launches;

/* Launches with their arguments, prepared to be run again and again. */
typedef struct LaunchGraph LaunchGraph;

/* What some work cost. The device adds to it, at the latest during the next `wait`. */
typedef struct Cost {
    double seconds;
    uint64_t cycles; /* only where they are counted */
} Cost;

/* The limits that a program may raise: a thread's stack, and how much one launch can print. */
typedef enum Reserve { RESERVE_STACK, RESERVE_PRINTING } Reserve;

/* The runtime asks for a device by what it needs it for, and never by its name. */
typedef enum DeviceRole {
    ROLE_ACCELERATOR,
    ROLE_HOST,      /* the host's own processor, which every machine has */
    ROLE_REFERENCE, /* defines what the IR means */
    ROLE_HARDWARE,  /* for regions that ask to be synthesised, or to run on a user's core */
} DeviceRole;

typedef struct DeviceOps {
    const char *name;
    DeviceRole role;
    bool counts_cycles;
    bool host_addressable;   /* a DevPtr is an address in this process */
    bool uses_opencl_loader; /* so troika's own OpenCL platform must not go looking for it */
    bool fills;              /* `copy` takes COPY_FILL */

    /* For choosing the default device; either may be NULL. The first tells whether one of the
     * device's own settings asks for it. The second tells whether such hardware seems to be there,
     * usable or not, and must be quick. */
    bool (*is_requested)(void);
    bool (*is_present)(void);

    /* Fills description, limits and state. A failure says why, and how to get the device. */
    bool (*open)(Device *d, Error *err);
    void (*close)(Device *d);

    /* `release` accepts 0. Only the main queue may still have work that uses the memory. */
    bool (*alloc)(Device *d, size_t size_bytes, DevPtr *out, Error *err);
    void (*release)(Device *d, DevPtr p);

    /* Memory that the host and kernels reach at the same address; both are NULL if the device has
     * none. If it `migrates`, its pages move to whichever side uses them. Otherwise they stay on
     * the host. */
    bool (*alloc_shared)(Device *d, size_t size_bytes, bool migrates, void **out, Error *err);
    void (*release_shared)(Device *d, void *p, bool migrates);

    /* Tries to share memory that the host already has; both NULL where that is never possible. */
    bool (*share)(Device *d, void *p, size_t size_bytes);
    void (*unshare)(Device *d, void *p);

    /* Raises a limit to at least that size from now on; NULL where the device has no such limits.
     */
    bool (*reserve)(Device *d, Reserve what, size_t size_bytes, Error *err);

    /* `compile` changes nothing in the device, so any thread may call it at any time, with no lock.
     * The program borrows the module until `unload`. `built` is false if the cache had the code.
     * `load`, which may be NULL, then gives the program what it needs of the device's memory and
     * state. `unload` also takes a program that was never loaded. */
    bool (*compile)(const Device *d, const IrModule *module, Program **out, bool *built,
                    Error *err);
    bool (*load)(Device *d, Program *p, Error *err);
    void (*unload)(Device *d, Program *p);

    /* A launch may return before the kernel has run. `cost` is NULL when nobody wants the time. */
    bool (*copy)(DevQueue *q, const Copy *c, Error *err);
    bool (*launch)(DevQueue *q, const Launch *l, Cost *cost, Error *err);

    /* Waits for the queue to drain, and reports a launch that failed. NULL where all work is done
     * by the time that `copy` and `launch` return; such a device needs no `queues` either. */
    bool (*wait)(DevQueue *q, Error *err);
    const struct QueueOps *queues;

    /* All NULL where a graph would be no faster than its launches. A graph borrows the programs of
     * its launches. */
    bool (*new_graph)(Device *d, Launches launches, LaunchGraph **out, Error *err);
    bool (*run_graph)(DevQueue *q, LaunchGraph *graph, Error *err);
    void (*free_graph)(Device *d, LaunchGraph *graph);

    const struct CoreOps *cores;          /* for ROLE_HARDWARE; see core.h */
    const struct ReferenceOps *reference; /* for ROLE_REFERENCE */

    /* The energy used since some fixed moment. It is NULL, or returns false, if the hardware does
     * not report that. */
    bool (*energy)(Device *d, double *joules);

    /* For `troika explain`; either may be NULL. The first gives the text that would be compiled.
     * The second fills the description, the limits and the room for arguments with those of a
     * typical device, without opening one. */
    const char *(*source)(Arena *arena, const IrModule *module, const IrLimits *limits, Error *err);
    bool (*imagine)(Device *d, Error *err);
} DeviceOps;

/* Additional queues, and events, for a device that works asynchronously. Callers use the
 * dev_queue_... and dev_event_... functions below, which describe each operation and work on all
 * devices. */
typedef struct QueueOps {
    bool (*open)(DevQueue *q, Error *err);
    void (*close)(DevQueue *q);
    bool (*record)(DevQueue *q, DevEvent **out, Error *err);
    bool (*follow)(DevQueue *q, DevEvent *event, Error *err);
    bool (*poll)(Device *d, DevEvent *event, bool *has_passed, Error *err);
    bool (*await)(Device *d, DevEvent *event, Error *err);
    void (*free_event)(Device *d, DevEvent *event);
} QueueOps;

/* What the check needs of the reference device. */
typedef struct ReferenceOps {
    /* A lenient run lets races and uninitialised values pass. It describes the first race in
     * `race`, unless that is NULL. */
    void (*set_lenient)(Device *d, bool is_lenient, Error *race);

    /* Returns the address of the last invalid access, or 0, and clears it. */
    uint64_t (*take_refused)(Device *d);
} ReferenceOps;

struct Device {
    const DeviceOps *ops;
    const DeviceOps *kind; /* its row in dev_kinds, even where `ops` has been replaced; or NULL */
    int ordinal;           /* the N of cuda:N */
    bool is_any;           /* no N was given, so MPI ranks are dealt out over the devices */
    int parts;             /* how many devices share the processor's cores */
    char description[160];
    IrLimits limits;
    int64_t compiles;    /* programs that were not found in the cache */
    DevQueue queue;      /* the main one, which every device has */
    size_t memory_bytes; /* 0 if it is not known */
    int argument_words;  /* how many 8-byte words of arguments a launch takes; 0 if unlimited */
    int pointer_words;   /* how many of those words a pointer needs; other arguments need one */
    bool is_simulated;
    bool reaches_host;      /* kernels can follow any pointer of the host's */
    bool prints_as_cuda;    /* the current launch may use NVIDIA's printf, which can drop lines */
    bool stays_with_parent; /* a forked child cannot use it */
    DeviceOps forked_ops;
    void *state;
};

/* Every kind of device, ended by NULL. */
extern const DeviceOps *const dev_kinds[];

/* The kind of device that a name such as "cpu" or "cuda:1" refers to, or NULL. */
const DeviceOps *dev_kind_named(const char *name);

/* The one kind that has a role other than ROLE_ACCELERATOR. */
const DeviceOps *dev_kind_for(DeviceRole role);

/* Opens "cpu" or "cuda:1". On success the caller owns *out. */
bool dev_open(const char *name, Device **out, Error *err);
bool dev_open_part(const char *name, int parts, Device **out, Error *err);
void dev_close(Device *d); /* accepts NULL */

/* A typical device of the named kind, for which code can be generated but never run. Its `compile`
 * accepts every module and does nothing. It lives in the arena and is not closed. NULL on failure.
 */
Device *dev_imagine(Arena *arena, const char *name, Error *err);

/* Call this in a forked child. A device with `stays_with_parent` refuses all work from then on. */
void dev_after_fork(Device *d);

bool dev_write(DevQueue *q, DevPtr to, const void *host, size_t size_bytes, Error *err);
bool dev_read(DevQueue *q, void *host, DevPtr from, size_t size_bytes, Error *err);
bool dev_wait(DevQueue *q, Error *err);

/* Opens an additional queue, whose work is not ordered with that of any other. *q must not move
 * while it is open. Closing it waits for its work. A program can be launched on any queue of its
 * device. */
bool dev_queue_open(Device *d, DevQueue *q, Error *err);
void dev_queue_close(DevQueue *q);

/* Gives an event for the work that the queue has now. The caller frees it. */
bool dev_queue_record(DevQueue *q, DevEvent **out, Error *err);

/* Makes the queue's later work wait for an event of the same device. The host does not wait. */
bool dev_queue_follow(DevQueue *q, DevEvent *event, Error *err);

/* dev_event_poll does not block. A launch that trapped is reported by dev_wait, and not by
 * these. */
bool dev_event_poll(Device *d, DevEvent *event, bool *has_passed, Error *err);
bool dev_event_await(Device *d, DevEvent *event, Error *err);
void dev_event_free(Device *d, DevEvent *event);

#endif
