/* Who holds which bytes of a team's buffers. */
#ifndef TROIKA_RUNTIME_MULTI_REPLICAS_H
#define TROIKA_RUNTIME_MULTI_REPLICAS_H

#include "runtime/multi/multi_device.h"

/* As a holder: the host memory at the team's own addresses, untouched until it is needed. */
enum { HOST_HOLDER = MOST_MEMBERS };

bool replicas_alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err);
void replicas_release(Device *d, DevPtr address);
bool replicas_copy(DevQueue *q, const Copy *copy, Error *err);

/* Gives a member what it will touch, and turns the arguments that point there into its own. */
bool replicas_provide(MultiDevice *multi, int member, const BufferFootprint *touched,
                      const IrArg *args, IrArg *member_args, int count, Error *err);

/* Notes that only this member holds what it has written. */
void replicas_note_writes(MultiDevice *multi, int member, const BufferFootprint *touched);

/* Brings everything home, for a kernel that may touch anything there. */
bool replicas_gather_on_host(MultiDevice *multi, Error *err);

#endif
