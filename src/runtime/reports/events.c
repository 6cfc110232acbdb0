/* Sums events by site, and writes each to the trace as it comes, so that memory does not grow with
 * the number of events. */
#include "runtime/reports/events.h"

#include "base/clock.h"
#include "base/mpi_rank.h"
#include "runtime/reports/reports.h"

#include <errno.h>
#include <search.h>
#include <string.h>

struct EventLog {
    Arena *arena;
    bool prints_profile;
    void *by_place; /* a tree for tsearch */
    Sites sites;
    FILE *stats, *trace;
    double start;
};

static bool open_report(Arena *arena, const char *variable, const char *path, FILE **out,
                        Error *err)
{
    if (!path) return true;
    path = mpi_rank_path(arena, path);
    *out = fopen(path, "we");
    return *out ||
           error_set(err, "cannot write '%s', which %s names: %s", path, variable, strerror(errno));
}

static bool close_report(const char *variable, FILE *file, Error *err)
{
    if (!file) return true;
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) ||
           error_set(err, "cannot write the file that %s names: %s", variable, strerror(errno));
}

bool events_open(const RunOptions *options, EventLog **out, Error *err)
{
    *out = NULL;
    if (!options->profile && !options->stats_path && !options->trace_path) return true;
    Arena *arena = arena_new();
    EventLog *log = NEW(arena, EventLog);
    *log = (EventLog){arena, options->profile, .start = clock_seconds()};
    if (!open_report(arena, "TROIKA_STATS", options->stats_path, &log->stats, err) ||
        !open_report(arena, "TROIKA_TRACE", options->trace_path, &log->trace, err)) {
        events_close(log);
        return false;
    }
    if (log->trace) report_trace_begin(log->trace);
    *out = log;
    return true;
}

bool events_report(EventLog *log, Error *err)
{
    if (!log) return true;
    double now = clock_seconds();
    LIST_FOR (site, log->sites)
        if ((*site)->meter) energy_update((*site)->meter, now, true);
    if (log->prints_profile) report_profile(stderr, log->sites);
    if (log->stats) report_stats(log->stats, log->sites);
    if (log->trace) report_trace_end(log->trace);
    bool ok = close_report("TROIKA_STATS", log->stats, err);
    ok &= close_report("TROIKA_TRACE", log->trace, err);
    log->stats = log->trace = NULL;
    return ok;
}

static void keep_site(void *site)
{
}

void events_close(EventLog *log)
{
    if (!log) return;
    if (log->stats) fclose(log->stats);
    if (log->trace) fclose(log->trace);
    tdestroy(log->by_place, keep_site); /* the sites are in the arena */
    arena_free(log->arena);
}

static int compare_sites(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    if (a->place.line != b->place.line) return a->place.line - b->place.line;
    int order = strcmp(a->place.file, b->place.file);
    if (!order) order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->device->name, b->device->name);
}

static Meter *meter_of(EventLog *log, Device *device)
{
    LIST_FOR (site, log->sites)
        if ((*site)->device == device->ops) return (*site)->meter;
    return energy_open(log->arena, device, clock_seconds());
}

Site *events_site(EventLog *log, Place place, const char *name, Device *device)
{
    if (!log) return NULL;
    Site wanted = {{place.file ? place.file : "", place.line}, name, device->ops, log};
    Site *const *known = (Site *const *)tfind(&wanted, &log->by_place, compare_sites);
    if (known) return *known;

    Site *site = arena_copy(log->arena, &wanted, sizeof wanted);
    site->place.file = arena_strdup(log->arena, wanted.place.file);
    site->name = arena_strdup(log->arena, name);
    site->meter = meter_of(log, device);
    if (site->meter) energy_join(site->meter, &site->energy);
    tsearch(site, &log->by_place, compare_sites);
    LIST_PUSH(log->arena, log->sites, site);
    return site;
}

double events_start(const Site *site)
{
    if (site->meter) energy_update(site->meter, clock_seconds(), false);
    return clock_seconds();
}

void events_record_compiles(Site *site, double start, int64_t count)
{
    if (count)
        events_record(site, EVENT_COMPILE, start,
                      (Tally){(uint64_t)count, .seconds = clock_seconds() - start});
}

void events_record(Site *site, EventKind kind, double start, Tally work)
{
    const EventLog *log = site->log;
    Tally *sum = &site->tallies[kind];
    sum->count += work.count;
    sum->bytes += work.bytes;
    sum->cycles += work.cycles;
    sum->seconds += work.seconds;
    if (site->meter && kind != EVENT_COMPILE) {
        site->energy.recent_seconds += work.seconds;
        energy_update(site->meter, clock_seconds(), false);
    }
    if (log->trace) report_trace_event(log->trace, site, kind, start - log->start, work);
}
