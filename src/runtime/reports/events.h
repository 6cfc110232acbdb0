/* The one stream of what happens on devices, from which the statistics, the profile and the trace
 * are all made. Used by one thread at a time. */
#ifndef TROIKA_RUNTIME_REPORTS_EVENTS_H
#define TROIKA_RUNTIME_REPORTS_EVENTS_H

#include "runtime/reports/energy.h"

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
    int track; /* and on which member of a team, from 1 */
} Tally;

/* A place in the source that gives work to one device, and the sums of that work. */
typedef struct Site {
    Place place;
    const char *name;
    const DeviceOps *device;
    Tally tallies[EVENT_KIND_COUNT];
    Meter *meter; /* NULL where the device cannot tell its energy */
    EnergyShare energy;
} Site;

typedef LIST(Site *) Sites;

/* Opens the files that run_options names, so that a bad path is found before the work is done. */
bool events_open(Error *err);

/* Writes the reports. */
bool events_close(Error *err);

/* NULL if nobody listens: work without a site is neither timed nor counted. Strings are copied. */
Site *events_site(Place place, const char *name, Device *device);

/* Call it before the work. It gives a reading of clock_seconds, as `start` is. */
double events_start(const Site *site);
void events_record(Site *site, EventKind kind, double start, Tally work);

/* Of compiles from `start` until now, if there were any. */
void events_record_compiles(Site *site, double start, int64_t count);

#endif
