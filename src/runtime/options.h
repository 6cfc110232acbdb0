/* The runtime's options, which the user sets with TROIKA_ environment variables. */
#ifndef TROIKA_RUNTIME_OPTIONS_H
#define TROIKA_RUNTIME_OPTIONS_H

#include "base/error.h"

#include <stdint.h>

typedef enum TuneMode {
    TUNE_STORED, /* follow the schedules that were stored for this device */
    TUNE_OFF,
    TUNE_BORROW, /* use the knob values of schedules that were stored for any device */
    TUNE_ONLINE,
    TUNE_SEARCH,
} TuneMode;

typedef struct RunOptions {
    bool device_is_named; /* TROIKA_DEVICE is set */
    bool rewrite, fuse, check, profile, wait;
    int64_t memory_limit;                     /* in bytes, for each device; 0 for none */
    int64_t heap_bytes;                       /* 0 for the usual size */
    double float_tolerance, double_tolerance; /* relative */
    const char *stats_path, *trace_path;      /* or NULL */

    TuneMode tune;
    double tune_seconds;                            /* how long to search, for each kernel */
    const char *schedules_path, *tune_summary_path; /* or NULL */

    /* Or NULL; `explain_for` is a comma-separated list of devices. */
    const char *explain_path, *explain_for;

    bool explain_code;
} RunOptions;

/* The value of each option whose variable is not set. */
extern const RunOptions options_default;

/* Fills *o with the defaults, and then applies the environment. The paths point into the
 * environment. */
bool options_read(RunOptions *o, Error *err);

/* Whether the tuner looks for new schedules, and stores them. */
static inline bool options_tune_stores(const RunOptions *o)
{
    return o->tune == TUNE_ONLINE || o->tune == TUNE_SEARCH;
}

/* Whether launches may be delayed and fused. The check and the online tuner need each launch to run
 * by itself. */
static inline bool options_allow_fusion(const RunOptions *o)
{
    return o->fuse && o->rewrite && !o->check && o->tune != TUNE_ONLINE;
}

#endif
