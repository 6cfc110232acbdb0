/* What OpenMP's entry points begin with: the device's number, and its queue. */
#ifndef TROIKA_API_OPENMP_ENTRY_H
#define TROIKA_API_OPENMP_ENTRY_H

#include "api/openmp/state.h"

/* As a rule 1, and 0 if OMP_TARGET_OFFLOAD disables the device. It is also the host's number. */
int entry_device_count(void);

/* Turns any name of the host into TROIKA_HOST, and TROIKA_DEFAULT_DEVICE into a number if the
 * program has chosen one. */
int entry_resolve(int device);

/* Takes the lock, and returns the queue on which mapped data lives, with all globals there. */
Queue *entry_begin(void);

/* The same, with the data environment of a resolved device selected. A caller that `expects_data`
 * works on what was mapped before. */
Queue *entry_begin_on(int device, bool expects_data);

/* What a region is told. Unlike the program's own question, this settles nothing. */
int entry_selected_device(void);
int entry_device_count_so_far(void);

/* A device number that will always lead to the environment that is selected now. */
int entry_pinned_device(void);

static inline Place construct_place(const TroikaConstruct *construct)
{
    return (Place){construct->file, construct->line, construct->column};
}

#endif
