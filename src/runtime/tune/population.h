/* The tuner's search strategy. It proposes values for the recipes' knobs, from how fast earlier
 * proposals were. It knows no knob by name, and nothing of code or devices. */
#ifndef TROIKA_RUNTIME_TUNE_POPULATION_H
#define TROIKA_RUNTIME_TUNE_POPULATION_H

#include "opt/choices.h"

typedef struct Candidate {
    /* The knobs that it sets; the others keep the recipes' own values, which may depend on
     * these. */
    Knobs wanted;

    /* All knobs that the recipes read for it, with the values that they used. */
    Knobs taken;
    double seconds; /* infinite until it is measured, and if the candidate is of no use */

    const struct Candidate *parent;

    /* The one knob that differs from the parent; it has no name if there is no parent. */
    Knob change;
} Candidate;

typedef struct Population Population;

/* The population lives in the arena. */
Population *population_new(Arena *arena, uint64_t seed);

/* Adds a candidate with these values. */
Candidate *population_add(Population *p, Knobs wanted);

/* Adds a candidate that has not been proposed yet. Returns NULL if the search has stopped making
 * progress. */
Candidate *population_propose(Population *p);

/* Records a candidate's time; `taken` is copied. A later call for the same candidate corrects the
 * time. */
void population_record(Population *p, Candidate *candidate, Knobs taken, double seconds);

#endif
