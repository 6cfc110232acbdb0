/* A device only allocates, compiles, copies and launches; everything clever happens above it.
 *
 * Each device has its own memory and one in-order queue. It is used by one thread at a time. */
#ifndef TROIKA_DEVICE_DEVICE_H
#define TROIKA_DEVICE_DEVICE_H

#include "ir/ir.h"
#include "ir/limits.h"

typedef uint64_t DevPtr; /* 0 is no address */
typedef struct Device Device;
typedef struct Program Program; /* each device defines its own */

enum { DEV_ALIGN_BYTES = 256 }; /* of every allocation */

typedef enum CopyKind { COPY_IN, COPY_OUT, COPY_WITHIN, COPY_FILL } CopyKind;

/* The host's memory has been read, or written, by the time that `copy` returns. */
typedef struct Copy {
    CopyKind kind;
    DevPtr dev;    /* the destination, except for COPY_OUT */
    DevPtr source; /* COPY_WITHIN; for COPY_FILL, the byte */
    void *host;
    size_t size_bytes;

    /* How far the device's phase has grown since queued work last used this memory. The copy may
     * run beside all later work. 0 is always safe. */
    uint64_t idle_phases;
} Copy;

typedef struct Launch {
    Program *program;
    const IrFunc *kernel; /* one of the module that was compiled */
    const IrArg *args;    /* one for each parameter */
    int64_t groups;       /* both 1 on devices that run a kernel in one launch */
    int items;
    bool is_beside_earlier; /* in a bundle: it need not wait for the launch before it, nor for those
                               that that one is beside */
} Launch;
typedef LIST(Launch) Launches;

/* Launches with their arguments, prepared to be run again and again. */
typedef struct Bundle Bundle;

/* What some work cost. The device adds to it, at the latest during the next `wait`. */
typedef struct Cost {
    double seconds;
    uint64_t cycles; /* only where they are counted */
} Cost;

/* What a program may ask to have more of: a thread's stack, and what one launch can print. */
typedef enum Reserve { RESERVE_STACK, RESERVE_PRINTING } Reserve;

typedef struct DeviceOps {
    const char *name;
    bool counts_cycles;
    bool host_addressable; /* a DevPtr is an address in this process */
    bool fills;            /* `copy` takes COPY_FILL */

    /* Whether such hardware seems to be there, usable or not; NULL for devices that are never the
     * default. It must be quick. */
    bool (*is_present)(void);

    /* Fills description, limits and state. A failure says why, and how to get the device. */
    bool (*open)(Device *d, Error *err);
    bool (*alloc)(Device *d, size_t size_bytes, DevPtr *out, Error *err);
    void (*release)(Device *d, DevPtr p); /* accepts 0 */
    bool (*copy)(Device *d, const Copy *c, Error *err);

    /* Memory that host and kernels reach at one address; both NULL where there is none. If it
     * `migrates`, its pages move to whoever uses them, and otherwise they stay with the host. */
    bool (*alloc_shared)(Device *d, size_t size_bytes, bool migrates, void **out, Error *err);
    void (*release_shared)(Device *d, void *p, bool migrates);

    /* Makes such memory of some that the host has, if it can; both NULL where it never can. */
    bool (*share)(Device *d, void *p, size_t size_bytes);
    void (*unshare)(Device *d, void *p);

    /* Makes it at least that large from now on; NULL where a program could not ask for more. */
    bool (*reserve)(Device *d, Reserve what, size_t size_bytes, Error *err);

    /* Borrows the module until `unload`. Counts in d->compiles unless the cache had the code.
     * After the first time, a device of threads or lockstep items takes several calls at once. */
    bool (*compile)(Device *d, const IrModule *module, Program **out, Error *err);
    void (*unload)(Device *d, Program *p);

    /* May return before the kernel has run. `cost` is NULL when nobody wants the time. */
    bool (*launch)(Device *d, const Launch *l, Cost *cost, Error *err);

    /* All NULL where a bundle would be no faster than its launches. It borrows their programs. */
    bool (*bundle)(Device *d, Launches launches, Bundle **out, Error *err);
    bool (*run_bundle)(Device *d, Bundle *bundle, Error *err);
    void (*unbundle)(Device *d, Bundle *bundle);

    /* Waits for the queue to drain and reports a launch that failed; NULL if none is ever left. */
    bool (*wait)(Device *d, Error *err);
    void (*close)(Device *d);

    /* Joules since some fixed moment. NULL, or false, where the hardware does not tell. */
    bool (*energy)(Device *d, double *joules);

    /* For `troika explain`; either may be NULL. The first gives the text that would be compiled.
     * The second fills the description, the limits and the room for arguments with those of a
     * typical device, without opening one. */
    const char *(*source)(Arena *arena, const IrModule *module, const IrLimits *limits, Error *err);
    bool (*imagine)(Device *d, Error *err);
} DeviceOps;

struct Device {
    const DeviceOps *ops;
    int ordinal; /* the N of cuda:N */
    bool is_any; /* there was no N, so a rank of an MPI job takes the one that is its turn */
    int parts;   /* the devices among which the processor's cores are divided */
    char description[160];
    IrLimits limits;
    _Atomic int64_t compiles;
    uint64_t phase;      /* grows on devices whose copies can overtake launches; else stays 0 */
    size_t memory_bytes; /* 0 if it is not known */
    int argument_words;  /* that a launch takes, of 8 bytes; 0 if there is no limit */
    int pointer_words;   /* that a pointer needs of those; any other argument needs one */
    bool reaches_host;   /* kernels can follow any pointer of the host's */
    bool prints_as_cuda; /* for the launch at hand: NVIDIA's printf will do, which may drop lines */
    bool stays_with_parent; /* at a fork */
    DeviceOps forked_ops;
    void *state;
};

/* Every kind of device, ended by NULL. */
extern const DeviceOps *const dev_kinds[];

/* The kind that "cpu" or "cuda:1" is of, or NULL. */
const DeviceOps *dev_kind_named(const char *name);

/* Opens "cpu" or "cuda:1". On success the caller owns *out. */
bool dev_open(const char *name, Device **out, Error *err);
bool dev_open_part(const char *name, int parts, Device **out, Error *err);
void dev_close(Device *d); /* accepts NULL */

/* A typical device of the named kind, for which code can be generated but never run. Its `compile`
 * accepts every module and does nothing. It lives in the arena and is not closed. NULL on failure.
 */
Device *dev_imagine(Arena *arena, const char *name, Error *err);

/* In the child. A device that stays with the parent refuses all work from then on. */
void dev_after_fork(Device *d);

bool dev_write(Device *d, DevPtr to, const void *host, size_t size_bytes, Error *err);
bool dev_read(Device *d, void *host, DevPtr from, size_t size_bytes, Error *err);
bool dev_wait(Device *d, Error *err);

#endif
