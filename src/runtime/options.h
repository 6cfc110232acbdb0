/* What the environment asks of a running program. */
#ifndef TROIKA_RUNTIME_OPTIONS_H
#define TROIKA_RUNTIME_OPTIONS_H

#include "base/error.h"

#include <stdint.h>

typedef enum TuneMode {
    TUNE_STORED, /* follow the schedules that were stored for this device */
    TUNE_OFF,
    TUNE_BORROW, /* take the knobs' values from those of any device */
    TUNE_ONLINE,
    TUNE_SEARCH,
} TuneMode;

typedef struct RunOptions {
    bool device_is_named; /* TROIKA_DEVICE is set */
    bool rewrite, fuse, check, profile, wait;
    int64_t memory_limit;                     /* in bytes, for each device; 0 for none */
    double float_tolerance, double_tolerance; /* relative */
    const char *stats_path, *trace_path;      /* or NULL */

    TuneMode tune;
    double tune_seconds;                            /* of searching, for each kernel */
    const char *schedules_path, *tune_summary_path; /* or NULL */

    const char *explain_path, *explain_for; /* or NULL; the second lists devices, with commas */
    bool explain_code;
} RunOptions;

/* What holds where no setting says otherwise. */
extern const RunOptions options_default;

/* The defaults, as the environment changes them. The paths point into the environment. */
bool options_read(RunOptions *o, Error *err);

/* Whether the tuner looks for new schedules, and stores them. */
static inline bool options_tune_stores(const RunOptions *o)
{
    return o->tune == TUNE_ONLINE || o->tune == TUNE_SEARCH;
}

/* Whether launches may be delayed and fused. The check and the online tuner need each by itself. */
static inline bool options_allow_fusion(const RunOptions *o)
{
    return o->fuse && o->rewrite && !o->check && o->tune != TUNE_ONLINE;
}

#endif
