/* Reads the options from the environment once, so that no launch has to. */
#include "runtime/options.h"

#include "base/settings.h"
#include "ir/heap.h"

#include <string.h>

/* The tolerance for float is about a hundred rounding errors. docs/check.md says what the check
 * tries when a difference is larger. */
const RunOptions options_default = {.rewrite = true,
                                    .fuse = true,
                                    .float_tolerance = 1e-5,
                                    .double_tolerance = 1e-11,
                                    .tune_seconds = 45};

static bool read_tune_mode(TuneMode *mode, Error *err)
{
    static const char *const names[] = {[TUNE_STORED] = "stored",
                                        [TUNE_OFF] = "off",
                                        [TUNE_BORROW] = "borrow",
                                        [TUNE_ONLINE] = "online",
                                        [TUNE_SEARCH] = "search"};
    const char *name = setting_text("TROIKA_TUNE", names[TUNE_STORED]);
    for (*mode = 0; *mode <= TUNE_SEARCH; ++*mode)
        if (strcmp(name, names[*mode]) == 0) return true;
    return error_set(err, "TROIKA_TUNE is '%s'; set it to stored, off, borrow, online or search",
                     name);
}

bool options_read(RunOptions *o, Error *err)
{
    *o = options_default;
    o->device_is_named = setting_text("TROIKA_DEVICE", NULL);
    o->stats_path = setting_text("TROIKA_STATS", NULL);
    o->trace_path = setting_text("TROIKA_TRACE", NULL);
    o->explain_path = setting_text("TROIKA_EXPLAIN", NULL);
    o->explain_for = setting_text("TROIKA_EXPLAIN_FOR", NULL);
    o->tune_summary_path = setting_text("TROIKA_TUNE_SUMMARY", NULL);
    o->schedules_path = setting_text("TROIKA_SCHEDULES", NULL);
    return setting_flag("TROIKA_OPT", &o->rewrite, err) && read_tune_mode(&o->tune, err) &&
           setting_real("TROIKA_TUNE_SECONDS", 0.1, 1e6, &o->tune_seconds, err) &&
           setting_flag("TROIKA_EXPLAIN_CODE", &o->explain_code, err) &&
           setting_flag("TROIKA_FUSE", &o->fuse, err) &&
           setting_integer("TROIKA_MEMORY_LIMIT", 1 << 16, INT64_MAX, &o->memory_limit, err) &&
           setting_integer("TROIKA_HEAP_SIZE", 1, (int64_t)HEAP_MOST_UNITS * HEAP_UNIT_BYTES,
                           &o->heap_bytes, err) &&
           setting_flag("TROIKA_WAIT", &o->wait, err) &&
           setting_flag("TROIKA_CHECK", &o->check, err) &&
           setting_flag("TROIKA_PROFILE", &o->profile, err) &&
           setting_real("TROIKA_TOLERANCE", 0, 1, &o->float_tolerance, err) &&
           setting_real("TROIKA_TOLERANCE", 0, 1, &o->double_tolerance, err);
}
