/* Records what happens on devices as one stream of events, from which the statistics, the profile
 * and the trace are all made. It is used by one thread at a time. */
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
    int fused; /* for the trace: how many launches ran as one */
    int track; /* for the trace: the member of a multi-device, counted from 1 */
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

/* Finds or makes a site, and copies the strings. Returns NULL if there is no log; work that has no
 * site is neither timed nor counted. */
Site *events_site(EventLog *log, Place place, const char *name, Device *device);

/* Call this before the work. It returns a reading of clock_seconds, to pass as `start` below. */
double events_start(const Site *site);
void events_record(Site *site, EventKind kind, double start, Tally work);

/* Records `count` compiles that took from `start` until now. It does nothing if `count` is 0. */
void events_record_compiles(Site *site, double start, int64_t count);

#endif
