/* Tells whether the host has 32-bit pointers, as the processor of a Zynq-7000 or a Cyclone V does.
 * A device's pointers have 64 bits, so on such a host troika refuses whatever needs a pointer to be
 * stored in device memory. */
#ifndef TROIKA_BASE_HOST_H
#define TROIKA_BASE_HOST_H

enum { HOST_IS_NARROW = sizeof(void *) < 8 };

#endif
