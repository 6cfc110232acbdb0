/* A design as real hardware gets it: inside rtl/board/troika_mount.v, and with the further AXI
 * signals that vendors' tools ask for. */
#ifndef TROIKA_HLS_MOUNT_H
#define TROIKA_HLS_MOUNT_H

#include "hls/ports.h"

/* It holds the identity, so that one chip can hold several designs of a kernel. */
const char *hls_mounted_name(Arena *arena, const char *design_name, uint64_t identity);

/* As it is in the folders that release 0.1 wrote. */
const char *hls_long_mounted_name(Arena *arena, const char *design_name, uint64_t identity);

HlsPorts hls_mounted_ports(Arena *arena, int beat_bytes);

/* The module `name` around the module `top`. */
HlsSource hls_mount(Arena *arena, const char *name, const char *top, int beat_bytes);

#endif
