/* Sums events by site, and passes each to the trace as it comes, so that memory stays flat. */
#include "runtime/reports/events.h"

#include "base/clock.h"
#include "base/mpi_rank.h"
#include "runtime/options.h"
#include "runtime/reports/reports.h"

#include <errno.h>
#include <search.h>
#include <string.h>

static struct {
    Arena *arena;   /* NULL if nobody listens */
    void *by_place; /* a tree for tsearch */
    Sites sites;
    FILE *stats, *trace;
    double start;
} stream;

static bool open_report(const char *variable, const char *path, FILE **out, Error *err)
{
    if (!path) return true;
    path = ranks_own_path(stream.arena, path);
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

bool events_open(Error *err)
{
    if (!run_options.profile && !run_options.stats_path && !run_options.trace_path) return true;
    stream.arena = arena_new();
    stream.start = clock_seconds();
    if (!open_report("TROIKA_STATS", run_options.stats_path, &stream.stats, err) ||
        !open_report("TROIKA_TRACE", run_options.trace_path, &stream.trace, err))
        return false;
    if (stream.trace) report_trace_begin(stream.trace);
    return true;
}

bool events_close(Error *err)
{
    double now = clock_seconds();
    LIST_FOR (site, stream.sites)
        if ((*site)->meter) energy_settle((*site)->meter, now, true);
    if (run_options.profile) report_profile(stderr, stream.sites);
    if (stream.stats) report_stats(stream.stats, stream.sites);
    if (stream.trace) report_trace_end(stream.trace);
    bool ok = close_report("TROIKA_STATS", stream.stats, err);
    ok &= close_report("TROIKA_TRACE", stream.trace, err);
    stream.stats = stream.trace = NULL;
    return ok;
}

static int compare_sites(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    if (a->place.line != b->place.line) return a->place.line - b->place.line;
    int order = strcmp(a->place.file, b->place.file);
    if (!order) order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->device->name, b->device->name);
}

static Meter *meter_of(Device *device)
{
    LIST_FOR (site, stream.sites)
        if ((*site)->device == device->ops) return (*site)->meter;
    return energy_open(stream.arena, device, clock_seconds());
}

Site *events_site(Place place, const char *name, Device *device)
{
    if (!stream.arena) return NULL;
    Site wanted = {{place.file ? place.file : "", place.line}, name, device->ops};
    Site *const *known = (Site *const *)tfind(&wanted, &stream.by_place, compare_sites);
    if (known) return *known;

    Site *site = arena_copy(stream.arena, &wanted, sizeof wanted);
    site->place.file = arena_strdup(stream.arena, wanted.place.file);
    site->name = arena_strdup(stream.arena, name);
    site->meter = meter_of(device);
    if (site->meter) energy_join(site->meter, &site->energy);
    tsearch(site, &stream.by_place, compare_sites);
    LIST_PUSH(stream.arena, stream.sites, site);
    return site;
}

double events_start(const Site *site)
{
    if (site->meter) energy_settle(site->meter, clock_seconds(), false);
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
    Tally *sum = &site->tallies[kind];
    sum->count += work.count;
    sum->bytes += work.bytes;
    sum->cycles += work.cycles;
    sum->seconds += work.seconds;
    if (site->meter && kind != EVENT_COMPILE) {
        site->energy.open_seconds += work.seconds;
        energy_settle(site->meter, clock_seconds(), false);
    }
    if (stream.trace) report_trace_event(stream.trace, site, kind, start - stream.start, work);
}
