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

extern RunOptions run_options;

/* Fills run_options. Call it once, before anything else in src/runtime. */
bool options_read(Error *err);

static inline bool options_tune_stores(void)
{
    return run_options.tune == TUNE_ONLINE || run_options.tune == TUNE_SEARCH;
}

/* The check and the online tuner look at each launch by itself. */
static inline bool options_work_across(void)
{
    return run_options.fuse && run_options.rewrite && !run_options.check &&
           run_options.tune != TUNE_ONLINE;
}

#endif
