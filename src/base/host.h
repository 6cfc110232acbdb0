/* A 32-bit host, such as the processor of a Zynq-7000 or a Cyclone V, gets the part of troika that
 * needs no pointer in device memory, since a device's have 64 bits. The rest is refused there. */
#ifndef TROIKA_BASE_HOST_H
#define TROIKA_BASE_HOST_H

enum { HOST_IS_NARROW = sizeof(void *) < 8 };

#endif
