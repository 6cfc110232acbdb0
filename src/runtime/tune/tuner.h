/* What `troika tune` and online tuning have in common. A tuner builds, verifies and times candidate
 * schedules for one variant, and keeps the code of the fastest few on a shortlist. */
#ifndef TROIKA_RUNTIME_TUNE_TUNER_H
#define TROIKA_RUNTIME_TUNE_TUNER_H

#include "runtime/tune/population.h"
#include "runtime/tune/scratch.h"

#include <pthread.h>

enum { TUNER_SHORTLIST = 4 };

/* Below this, a launch's time is the device's overhead, whatever the schedule. */
static const double tuner_least_seconds = 15e-6;

/* A candidate replaces the code in use only if it takes less than this fraction of its time.
 * Otherwise noise would decide. */
static const double tuner_margin = 0.98;

typedef enum Outcome {
    OUTCOME_TIMED,
    OUTCOME_REPEATED, /* the same code as an earlier candidate's */
    OUTCOME_REFUSED,  /* the optimiser or the device refused it */
    OUTCOME_TOO_SLOW, /* it would take too long to run to its end */
    OUTCOME_DIFFERS,  /* its results differ from those of the variant's code */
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

    /* The first holds the variant's current code. The tuner owns the code of the others. */
    BuiltCandidate shortlist[TUNER_SHORTLIST];
    int shortlist_count;

    int outcomes[OUTCOME_COUNT];
    Error difference; /* the first difference that a candidate's results showed */
    size_t usual_length;
    Strings digests; /* the digests of all code that has been generated so far */
    pthread_mutex_t lock;
} Tuner;

/* Borrows the identity and the variant. `seconds` is the time of the variant's current code. */
Tuner *tuner_open(const KernelIdentity *identity, Variant *variant, double seconds, uint64_t seed);
void tuner_close(Tuner *tuner); /* accepts NULL */

/* Optimises and compiles a candidate. Its outcome becomes OUTCOME_TIMED if it is ready to be timed.
 * Several threads may call this at once. */
void tuner_build(Tuner *tuner, BuiltCandidate *built);

/* Verifies and times a built candidate, and takes its code. `own_seconds` is the time of the
 * variant's current code on this scratch. A candidate that would take more than `limit_seconds` is
 * given up. This fails only if the device has become unusable. */
bool tuner_evaluate(Tuner *tuner, BuiltCandidate built, Scratch *scratch, double own_seconds,
                    double limit_seconds, Error *err);

/* Records a new time for each candidate on the shortlist. Returns whether another candidate has
 * become the variant's code. */
bool tuner_rank(Tuner *tuner, const double *seconds);

/* Stores the variant's schedule, and returns the path or NULL. */
const char *tuner_store(Tuner *tuner, const char *note, Error *err);

#endif
