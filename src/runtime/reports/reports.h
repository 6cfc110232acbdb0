/* The three reports that are made from the event stream: statistics, a profile and a trace. */
#ifndef TROIKA_RUNTIME_REPORTS_REPORTS_H
#define TROIKA_RUNTIME_REPORTS_REPORTS_H

#include "runtime/reports/events.h"

#include <stdio.h>

void report_stats(FILE *out, Sites sites);
void report_profile(FILE *out, Sites sites); /* sorts `sites` */

/* Chrome's trace event format, which Perfetto reads. */
void report_trace_begin(FILE *out);
void report_trace_event(FILE *out, const Site *site, EventKind kind, double start, Tally work);
void report_trace_end(FILE *out);

#endif
