/* Keeps the members' replicas of a multi-device's buffers coherent, by tracking who holds the
 * current contents of each byte. */
#ifndef TROIKA_RUNTIME_MULTI_REPLICAS_H
#define TROIKA_RUNTIME_MULTI_REPLICAS_H

#include "runtime/multi/multi_device.h"

/* A holder is a member's index, or this value. It stands for the host memory at the multi-device's
 * own addresses, which is not touched until it is needed. */
enum { HOST_HOLDER = MOST_MEMBERS };

bool replicas_alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err);
void replicas_release(Device *d, DevPtr address);
bool replicas_copy(DevQueue *q, const Copy *copy, Error *err);

/* Brings the bytes that a member will touch in one buffer up to date in its replica. Each of `args`
 * that points into that buffer is translated to the replica's address, in `member_args`. */
bool replicas_provide(MultiDevice *multi, int member, const BufferFootprint *touched,
                      const IrArg *args, IrArg *member_args, int count, Error *err);

/* Notes that only this member holds what it has written. */
void replicas_note_writes(MultiDevice *multi, int member, const BufferFootprint *touched);

/* Moves the contents of all buffers to the host memory at the multi-device's own addresses, for a
 * kernel that may touch any of them there. */
bool replicas_gather_on_host(MultiDevice *multi, Error *err);

#endif
