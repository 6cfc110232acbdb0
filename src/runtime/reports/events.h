/* The one stream of what happens on devices, from which the statistics, the profile and the trace
 * are all made. Used by one thread at a time. */
#ifndef TROIKA_RUNTIME_REPORTS_EVENTS_H
#define TROIKA_RUNTIME_REPORTS_EVENTS_H

#include "runtime/options.h"
#include "runtime/reports/energy.h"

typedef struct EventLog EventLog;

typedef enum EventKind {
    EVENT_COMPILE,
    EVENT_LAUNCH,
    EVENT_TO_DEVICE,
    EVENT_FROM_DEVICE,
    EVENT_KIND_COUNT
} EventKind;

typedef struct Tally {
    uint64_t count, bytes, cycles;
    double seconds;
    int fused; /* for the trace: how many launches ran as one, */
    int track; /* and on which member of a multi-device, from 1 */
} Tally;

/* A place in the source that gives work to one device, and the sums of that work. */
typedef struct Site {
    Place place;
    const char *name;
    const DeviceOps *device;
    EventLog *log;
    Tally tallies[EVENT_KIND_COUNT];
    Meter *meter; /* NULL where the device cannot tell its energy */
    EnergyShare energy;
} Site;

typedef LIST(Site *) Sites;

/* Opens the files that the options name. *out is NULL if they ask for no report; the functions that
 * take a log accept that. */
bool events_open(const RunOptions *options, EventLog **out, Error *err);
bool events_report(EventLog *log, Error *err); /* writes the reports, once */
void events_close(EventLog *log);

/* NULL without a log: work that has no site is neither timed nor counted. Strings are copied. */
Site *events_site(EventLog *log, Place place, const char *name, Device *device);

/* Call it before the work. It gives a reading of clock_seconds, as `start` is. */
double events_start(const Site *site);
void events_record(Site *site, EventKind kind, double start, Tally work);

/* Of compiles from `start` until now, if there were any. */
void events_record_compiles(Site *site, double start, int64_t count);

#endif
