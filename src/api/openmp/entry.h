/* The first steps of every OpenMP entry point: resolving the device number, and getting the
 * queue. */
#ifndef TROIKA_API_OPENMP_ENTRY_H
#define TROIKA_API_OPENMP_ENTRY_H

#include "api/openmp/state.h"

/* The number of devices, which is also the host's device number. It is usually 1, and 0 if
 * OMP_TARGET_OFFLOAD disables offloading. */
int entry_device_count(void);

/* Turns any name of the host into TROIKA_HOST, and TROIKA_DEFAULT_DEVICE into a number if the
 * program has chosen one. */
int entry_resolve(int device);

/* Takes the lock, places any new globals on the device, and returns the queue on which mapped data
 * lives. */
Queue *entry_begin(void);

/* The same, and selects the data environment of a device number from entry_resolve. `expects_data`
 * says that the caller works on data that was mapped before. */
Queue *entry_begin_on(int device, bool expects_data);

/* The device number and count that device code sees. Unlike entry_device_count, these do not fix
 * the count for the rest of the run. */
int entry_selected_device(void);
int entry_device_count_so_far(void);

/* A device number that will always lead to the environment that is selected now. */
int entry_pinned_device(void);

static inline Place construct_place(const TroikaConstruct *construct)
{
    return (Place){construct->file, construct->line, construct->column};
}

#endif
