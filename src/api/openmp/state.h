/* All that the OpenMP adapter keeps from one call to the next. It needs the session's lock, except
 * for the atomic members. */
#ifndef TROIKA_API_OPENMP_STATE_H
#define TROIKA_API_OPENMP_STATE_H

#include "api/linker.h"
#include "api/session.h"
#include "hls/design.h"

#include <limits.h>

/* What libtroika exports. */
#pragma GCC visibility push(default)
#include "troika/abi.h"
#include "troika/omp_devices.h"
#pragma GCC visibility pop

/* Device numbers 0 and 1 have separate data environments, though one device holds both. */
enum { ENVIRONMENT_COUNT = 2 };

enum { UNSETTLED = INT_MIN };

typedef enum WaitPolicy { WAIT_UNDECIDED, WAIT_AT_CLOCKS, WAIT_ALWAYS } WaitPolicy;

typedef struct OpenmpState {
    /* entry.c: device numbers as the program sees them */
    pthread_once_t started;
    _Atomic int device_count;        /* or UNSETTLED */
    int64_t first_default_device;    /* from OMP_DEFAULT_DEVICE */
    _Atomic int last_default_device; /* the latest choice of any task */
    int first_number;                /* the device number of environment 0, or UNSETTLED */
    bool has_named_zero;

    /* modules.c: the registered files */
    Arena *arena; /* see modules_arena */
    Linker linker;
    LinkFile *unloaded; /* files that are unloaded but not yet released */
    DeferredCall release_unloaded;
    bool lacks_globals[ENVIRONMENT_COUNT];
    Queue *home_queue;
    HlsSources hardware;

    /* device_numbers.c: a global of troika's own, its copy on the device, and the file that has it
     */
    int32_t numbers[2];
    Buffer *numbers_buffer;
    TroikaModule numbers_module;

    /* data/: the mappings */
    Span *environments[ENVIRONMENT_COUNT];
    int selected;
    struct Mapping *spare_mappings;
    uint64_t step;       /* grows at the start and at the end of each construct */
    int paused_regions;  /* how many have mapped their data and wait for their code */
    size_t paused_bytes; /* of the device's memory that only they hold */

    /* clocks.c */
    _Atomic WaitPolicy wait_policy;
    _Atomic(Queue *) running; /* the queue that a clock must wait for, or NULL */

    /* program_code.c */
    int objects_at_start;
    bool knows_of_mapped_memory, maps_memory;

    /* mistakes/ */
    Strings told_mistakes;
    bool has_delivered; /* a result has left the device since it last held nothing but globals */
} OpenmpState;

extern OpenmpState openmp;

#endif
