/* Prints the statistics and the trace as JSON for programs, and the profile as a table for
 * people. */
#include "runtime/reports/reports.h"

#include "base/mpi_rank.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file's name need not be UTF-8, which JSON must be. */
static json_t *json_text(const char *text)
{
    json_t *valid = json_string(text);
    char *plain = valid ? NULL : strdup(text);
    if (!plain) return valid;
    for (char *c = plain; *c; c++)
        if (*c & 0x80) *c = '?';
    valid = json_string(plain);
    free(plain);
    return valid;
}

static Tally total(Sites sites, EventKind kind)
{
    Tally sum = {0};
    LIST_FOR (site, sites) {
        sum.count += (*site)->tallies[kind].count;
        sum.bytes += (*site)->tallies[kind].bytes;
        sum.seconds += (*site)->tallies[kind].seconds;
    }
    return sum;
}

/* The energy of all devices that can measure it, busy or idle; negative if none can. */
static double total_joules(Sites sites)
{
    double joules = -1;
    LIST_FOR (site, sites) {
        const Meter *meter = (*site)->meter;
        for (Site **earlier = sites.at; earlier < site; earlier++)
            if ((*earlier)->meter == meter) meter = NULL;
        if (meter) joules = (joules < 0 ? 0 : joules) + meter->joules;
    }
    return joules;
}

void report_stats(FILE *out, Sites sites)
{
    json_t *kernels = json_array();
    LIST_FOR (each, sites) {
        const Site *site = *each;
        Tally launches = site->tallies[EVENT_LAUNCH];
        if (!launches.count) continue;
        json_t *kernel = json_pack("{so so si ss sI sf}", "name", json_text(site->name), "file",
                                   json_text(site->place.file), "line", site->place.line, "device",
                                   site->device->name, "launches", (json_int_t)launches.count,
                                   "seconds", launches.seconds);
        if (site->device->counts_cycles)
            json_object_set_new(kernel, "cycles", json_integer((json_int_t)launches.cycles));
        if (site->meter) json_object_set_new(kernel, "joules", json_real(site->energy.joules));
        json_array_append_new(kernels, kernel);
    }
    json_t *stats = json_pack(
        "{sI sI sI so}", "compiles", (json_int_t)total(sites, EVENT_COMPILE).count,
        "bytes_to_device", (json_int_t)total(sites, EVENT_TO_DEVICE).bytes, "bytes_from_device",
        (json_int_t)total(sites, EVENT_FROM_DEVICE).bytes, "kernels", kernels);
    if (total_joules(sites) >= 0)
        json_object_set_new(stats, "joules", json_real(total_joules(sites)));
    json_dumpf(stats, out, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    fputc('\n', out);
    json_decref(stats);
}

static double copy_seconds(const Site *site)
{
    return site->tallies[EVENT_TO_DEVICE].seconds + site->tallies[EVENT_FROM_DEVICE].seconds;
}

static int slowest_first(const void *left, const void *right)
{
    const Site *a = *(Site *const *)left, *b = *(Site *const *)right;
    double a_seconds = a->tallies[EVENT_LAUNCH].seconds + copy_seconds(a);
    double b_seconds = b->tallies[EVENT_LAUNCH].seconds + copy_seconds(b);
    return (a_seconds < b_seconds) - (a_seconds > b_seconds);
}

void report_profile(FILE *out, Sites sites)
{
    if (sites.count) qsort((void *)sites.at, (size_t)sites.count, sizeof(Site *), slowest_first);
    Ranks ranks = mpi_rank_find();
    fputs("troika profile", out);
    if (ranks.count > 1) fprintf(out, " of rank %d", ranks.rank);
    fprintf(out, ":\n%-7s %9s %11s %11s %14s %14s  %s\n", "device", "launches", "kernel ms",
            "copy ms", "bytes to", "bytes from", "place");
    LIST_FOR (each, sites) {
        const Site *site = *each;
        Tally launches = site->tallies[EVENT_LAUNCH];
        uint64_t to = site->tallies[EVENT_TO_DEVICE].bytes;
        uint64_t from = site->tallies[EVENT_FROM_DEVICE].bytes;
        if (!launches.count && !to && !from) continue;
        fprintf(out, "%-7s %9" PRIu64 " %11.3f %11.3f %14" PRIu64 " %14" PRIu64 "  ",
                site->device->name, launches.count, 1e3 * launches.seconds,
                1e3 * copy_seconds(site), to, from);
        if (site->place.line) fprintf(out, "%s:%d ", site->place.file, site->place.line);
        fputs(site->name, out);
        if (launches.cycles) fprintf(out, ", %" PRIu64 " cycles", launches.cycles);
        if (site->meter) fprintf(out, ", %.3f J", site->energy.joules);
        fputc('\n', out);
    }
    Tally compiles = total(sites, EVENT_COMPILE);
    fprintf(out, "compiles: %" PRIu64 ", in %.3f ms\n", compiles.count, 1e3 * compiles.seconds);
    if (total_joules(sites) >= 0)
        fprintf(out, "energy: %.3f J, idle time included\n", total_joules(sites));
}

void report_trace_begin(FILE *out)
{
    fprintf(out,
            "[{\"name\": \"process_name\", \"ph\": \"M\", \"pid\": %d, \"args\": {\"name\": "
            "\"troika, rank %d\"}}",
            getpid(), mpi_rank_find().rank);
    fflush(out);
}

void report_trace_event(FILE *out, const Site *site, EventKind kind, double start, Tally work)
{
    static const char *const kinds[EVENT_KIND_COUNT] = {"compile", "launch", "copy to device",
                                                        "copy from device"};
    json_t *event =
        json_pack("{so ss ss sf sf si si s{so si ss sI sI}}", "name",
                  json_text(kind == EVENT_LAUNCH ? site->name : kinds[kind]), "cat", kinds[kind],
                  "ph", "X", "ts", 1e6 * start, "dur", 1e6 * work.seconds, "pid", getpid(), "tid",
                  work.track ? work.track : gettid(), "args", "file", json_text(site->place.file),
                  "line", site->place.line, "device", site->device->name, "bytes",
                  (json_int_t)work.bytes, "cycles", (json_int_t)work.cycles);
    if (work.fused > 1)
        json_object_set_new(json_object_get(event, "args"), "fused", json_integer(work.fused));
    fputs(",\n", out);
    json_dumpf(event, out, JSON_REAL_PRECISION(12));
    json_decref(event);
    fflush(out); /* otherwise a forked child would write it again when it exits */
}

void report_trace_end(FILE *out)
{
    fputs("]\n", out);
}
