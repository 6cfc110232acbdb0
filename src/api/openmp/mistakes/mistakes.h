/* Finds mapping mistakes under TROIKA_CHECK, and says which clause would mend each. */
#ifndef TROIKA_API_OPENMP_MISTAKES_MISTAKES_H
#define TROIKA_API_OPENMP_MISTAKES_MISTAKES_H

#include "api/openmp/data/mapping.h"
#include "api/openmp/entry.h"
#include "runtime/check/check.h"

/* What has become of the results of one region. Starts as zeroes. */
typedef struct Producer {
    Place place;
    int waiting;     /* how many mappings hold results of it that nothing has used yet */
    bool was_useful; /* some result reached the host, another region or the terminal */
    bool has_reported_loss;
    Strings noted;
} Producer;

/* Events in the life of a mapping. The first two create its history. Call the others only for a
 * mapping that has one. */
void mistakes_mapped(Mapping *mapping, Place place, unsigned flags);
void mistakes_global_placed(Mapping *mapping, const void *first_value);
void mistakes_before_copy_out(Mapping *mapping, Span host, const TroikaConstruct *construct,
                              int item);
void mistakes_copied(Mapping *mapping, Span host, CopyKind kind);
void mistakes_escaped(Mapping *mapping); /* the program has learnt its device address */
void mistakes_unmapped(Mapping *mapping);

/* Fails if the item gets copied and is longer than the `room_bytes` left in its host object. */
bool mistakes_fits(const TroikaConstruct *construct, int item, size_t size_bytes, size_t room_bytes,
                   Error *err);

/* Reports any fault that the reference run has found, and looks for stale data. Returns false if
 * the launch must not run. */
bool mistakes_before_launch(Check *check, const Fault *fault, Error *err);
void mistakes_after_launch(const Check *check, Producer *producer);
void mistakes_in_scalars(const Check *check, Producer *producer, const TroikaConstruct *region);

/* A launch that was not checked may have used or changed anything. */
void mistakes_unwatched_launch(void);

void mistakes_at_exit(void);

#endif
