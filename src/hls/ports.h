/* The ports of a design's top module, for the code that prints modules around it. */
#ifndef TROIKA_HLS_PORTS_H
#define TROIKA_HLS_PORTS_H

#include "hls/design.h"

#define HLS_CONTROL_BUS "s_axi_control"
#define HLS_MEMORY_BUS "m_axi_gmem"

typedef struct HlsPort {
    const char *name;
    bool is_output;
    int bits;
} HlsPort;

typedef LIST(HlsPort) HlsPorts;

HlsPorts hls_top_ports(Arena *arena, int beat_bytes);

/* Prints "module HEAD (...);" */
void hls_open_module(Text *text, const char *head, HlsPorts ports);

#endif
