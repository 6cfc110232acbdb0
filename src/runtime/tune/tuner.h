/* What `troika tune` and online tuning have in common: for one variant, candidates are bred, built,
 * verified and timed, and the code of the fastest few is kept. */
#ifndef TROIKA_RUNTIME_TUNE_TUNER_H
#define TROIKA_RUNTIME_TUNE_TUNER_H

#include "runtime/tune/population.h"
#include "runtime/tune/scratch.h"

#include <pthread.h>

enum { TUNER_SHORTLIST = 4 };

/* Below this, a launch's time is the device's overhead, whatever the schedule. */
static const double tuner_least_seconds = 15e-6;

/* A rival must take less than this share of the time in use to replace it, or noise would decide.
 */
static const double tuner_margin = 0.98;

typedef enum Outcome {
    OUTCOME_TIMED,
    OUTCOME_REPEATED, /* the same code as an earlier candidate's */
    OUTCOME_REFUSED,  /* by the optimiser or the device */
    OUTCOME_TOO_SLOW, /* to be run to its end */
    OUTCOME_DIFFERS,  /* in its results */
    OUTCOME_COUNT
} Outcome;

typedef struct BuiltCandidate {
    Candidate *candidate;
    Code *code;
    Outcome outcome;
} BuiltCandidate;

typedef struct Tuner {
    Arena *arena;
    const KernelIdentity *identity;
    Variant *variant;
    Population *population;

    /* The first holds the variant's own code; the others are its rivals, which the contest owns. */
    BuiltCandidate shortlist[TUNER_SHORTLIST];
    int shortlist_count;

    int outcomes[OUTCOME_COUNT];
    Error difference; /* the first that a candidate's results showed */
    size_t usual_length;
    Strings digests; /* of all code so far */
    pthread_mutex_t lock;
} Tuner;

/* Borrows the subject and the variant, whose code takes `seconds`. */
Tuner *tuner_open(const KernelIdentity *identity, Variant *variant, double seconds, uint64_t seed);
void tuner_close(Tuner *tuner); /* accepts NULL */

/* Gives an entry its code, or else an outcome. Several threads may do so at once. */
void tuner_build(Tuner *tuner, BuiltCandidate *built);

/* Verifies and times an entry, and takes its code. `own_seconds` is the time of the variant's code
 * on this scratch; an entry that would take more than `limit_seconds` is given up. Fails only if
 * the device is beyond use. */
bool tuner_evaluate(Tuner *tuner, BuiltCandidate built, Scratch *scratch, double own_seconds,
                    double limit_seconds, Error *err);

/* Takes new times for the whole pool. Returns whether a rival has become the variant's code. */
bool tuner_rank(Tuner *tuner, const double *seconds);

/* Stores the variant's schedule, and returns the path or NULL. */
const char *tuner_store(Tuner *tuner, const char *note, Error *err);

#endif
