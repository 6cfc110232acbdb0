/* Proposes values for the recipes' knobs, from how earlier proposals did. It knows no knob by name,
 * and nothing of code or devices. */
#ifndef TROIKA_RUNTIME_TUNE_POPULATION_H
#define TROIKA_RUNTIME_TUNE_POPULATION_H

#include "opt/choices.h"

typedef struct Candidate {
    Knobs wanted; /* the others keep the recipes' own values, which may depend on these */
    Knobs taken;
    double seconds; /* infinite until it is known, and if the candidate is of no use */

    const struct Candidate *parent;
    Knob change; /* from the parent; without a name if there were several */
} Candidate;

typedef struct Population Population;

/* Lives in the arena. */
Population *population_new(Arena *arena, uint64_t seed);

/* A candidate with these values. */
Candidate *population_add(Population *p, Knobs wanted);

/* One that has not been proposed yet, or NULL if the search has gone stale. */
Candidate *population_propose(Population *p);

/* Records how a candidate did; `taken` is copied. Reporting again corrects the time. */
void population_record(Population *p, Candidate *candidate, Knobs taken, double seconds);

#endif
