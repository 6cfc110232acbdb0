/* The runtime's context: its options, its open devices, and whatever else outlives a launch.
 *
 * Runtimes share no state, so a process may have several. Each is used by one thread at a time. Its
 * owner provides the lock for that, and releases it to run compilers: see compile/builds.h. */
#ifndef TROIKA_RUNTIME_RUNTIME_H
#define TROIKA_RUNTIME_RUNTIME_H

#include "runtime/check/host_memory.h"
#include "runtime/options.h"
#include "runtime/reports/events.h"

#include <pthread.h>

/* Online tuning may spend a fixed share of the program's running time. This keeps the account. */
typedef struct TuningBudget {
    double start; /* when the program started, by clock_seconds */
    double busy_seconds, spent_seconds;
    struct OnlineTuning *online_tunings;
} TuningBudget;

/* The data races that have been reported to the user. The members of a multi-device launch at the
 * same time, so this has a lock of its own. */
typedef struct ReportedRaces {
    pthread_mutex_t mutex;
    Arena *arena;
    Strings notes;
} ReportedRaces;

typedef struct Runtime {
    RunOptions options;
    struct Queue *queues, *default_queue;
    EventLog *events;                  /* NULL if no report was asked for */
    _Atomic(struct Preload *) preload; /* or NULL */

    struct Build *wanted_builds; /* requested builds that no thread has taken yet */
    int running_builds;
    _Atomic bool is_shared; /* more than one thread has used it */

    TuningBudget tuning;
    ReportedRaces races;
    HeapWalk heap;
    bool check_has_failed;

    /* Device memory holds a pointer that lies outside the buffer that it is meant for, as it does
     * for an array section that starts at element 1. A pointer's value then no longer identifies
     * its buffer. */
    bool pointers_may_stray;
} Runtime;

/* Opens the files of the reports, so that a bad path is found before any work is done. Devices are
 * opened when they are first needed. *runtime starts as zeroes, and must stay where it is. */
bool runtime_open(Runtime *runtime, RunOptions options, Error *err);

/* Closes the devices. The caller must first close its kernels, free its buffers and write the
 * reports with events_report. */
void runtime_close(Runtime *runtime);

/* The queue of the device that device_choice_open picks, or of a kind of device. NULL on failure.
 */
struct Queue *runtime_default_queue(Runtime *runtime, Error *err);
struct Queue *runtime_queue_of(Runtime *runtime, const DeviceOps *kind, Error *err);

/* Call this in the child process after a fork. */
void runtime_after_fork(Runtime *runtime);

#endif
