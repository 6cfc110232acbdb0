/* Mounts a design for a real board. The outer module that this prints connects the design to
 * rtl/board/troika_mount.v, which adds the address of the board's memory aperture to each access.
 * It also has the extra AXI signals that vendors' tools require. */
#ifndef TROIKA_HLS_MOUNT_H
#define TROIKA_HLS_MOUNT_H

#include "hls/ports.h"

/* The outer module's name. It includes the design's identity, so that one chip can hold several
 * designs of one kernel. */
const char *hls_mounted_name(Arena *arena, const char *design_name, uint64_t identity);

/* The longer name that the outer module has in folders that release 0.1 wrote. */
const char *hls_long_mounted_name(Arena *arena, const char *design_name, uint64_t identity);

HlsPorts hls_mounted_ports(Arena *arena, int beat_bytes);

/* Prints the outer module, called `name`, around the design's top module `top`. */
HlsSource hls_mount(Arena *arena, const char *name, const char *top, int beat_bytes);

#endif
