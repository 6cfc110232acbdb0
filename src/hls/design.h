/* A design: the Verilog of one kernel inside the shell, and what its driver must know about it.
 *
 * Outside, every design has the ports of a Vitis RTL kernel: AXI4-Lite control and one AXI4 master.
 * Whoever builds one writes only the inner module, whose ports hls_open_inner prints:
 *
 *   in   clk, rst            synchronous; the shell resets the module before each launch
 *   in   start               high for the first cycle after that reset
 *   out  done                high for a cycle or longer; the shell then waits for writes to land
 *                            and drops the beats that were asked for but not taken
 *   out  trap[15:0]          0, or 1 + an index into `traps`, which ends the launch
 *   out  progress            high in cycles that do useful work, for the watchdog; the shell
 *                            itself counts memory traffic as progress
 *   in   NAME[bits-1:0]      each argument, steady throughout the launch
 *
 * A read channel C answers each request, in order, with the aligned beats that hold those bytes:
 * the byte at address A is in lane A % beat_bytes. A request for no bytes gets no beat.
 *
 *   out  C_req_valid, C_req_address[63:0], C_req_bytes[31:0]       in  C_req_ready
 *   in   C_valid, C_data, C_last (of its request)                  out C_ready
 *
 * A write channel takes the same requests. For each one it takes exactly the aligned beats that
 * hold those bytes, before or after the request. Only the strobes decide which bytes are written.
 *
 *   out  C_req_valid, C_req_address[63:0], C_req_bytes[31:0]       in  C_req_ready
 *   out  C_valid, C_data, C_strobe                                 in  C_ready
 *   in   C_idle              everything that the channel accepted before this cycle is in memory
 *
 * A transfer happens when valid and ready are both high; valid may fall without one. No input of
 * the inner module depends on one of its outputs within a cycle. A channel takes at most one
 * request every other cycle, which is twice the rate that 16 outstanding bursts can sustain. A
 * channel that stalls does not hold up the others. Different channels are not ordered, so wait for
 * C_idle before reading what C wrote. A read may run past its buffer, but only within an aligned
 * block of 256 bytes that holds some of that buffer. */
#ifndef TROIKA_HLS_DESIGN_H
#define TROIKA_HLS_DESIGN_H

#include "base/text.h"
#include "ir/ir.h"
#include "ir/limits.h"

enum {
    HLS_BEAT_BYTES = 64, /* the width of the default board's memory port */

    /* The FIFO depths at which one channel alone keeps that port busy. A channel that moves a beat
     * every N cycles needs an Nth of that. A burst is a quarter of the depth, up to 16 beats. */
    HLS_FULL_READ_DEPTH = 128,
    HLS_FULL_WRITE_DEPTH = 32,
};

typedef struct HlsSource {
    const char *name; /* of the file */
    const char *text;
} HlsSource;

typedef enum HlsArgKind {
    HLS_ARG_VALUE, /* the low bits of the kernel's parameter number `param` */

    /* The start of that pointer's buffer; 0 if the buffer is unknown or the pointer is NULL. */
    HLS_ARG_LOW,

    /* The end of that buffer; only the top bit is set if the buffer is unknown, and it is 0 for
     * NULL. */
    HLS_ARG_HIGH,

    /* The address of `size_bytes` that the driver allocates, and fills from `data` unless that is
     * NULL. */
    HLS_ARG_MEMORY,
} HlsArgKind;

typedef struct HlsArg {
    const char *name; /* the inner module's port: an identifier that no other port has */
    int bits;         /* 1 to 64 */
    HlsArgKind kind;
    int param;
    const void *data;
    int64_t size_bytes;
    int offset; /* of its register; set by hls_wrap */
} HlsArg;

typedef struct HlsChannel {
    const char *name; /* the prefix of its ports, written C above */
    bool writes;
    int depth_beats; /* of its FIFO: a power of two, at least 2 */

    /* If set, a write channel also has `in C_req_landed`, which is high for one cycle each time a
     * request has reached memory. */
    bool reports_landing;
} HlsChannel;

typedef struct HlsTrap {
    Place place;
    const char *message;
} HlsTrap;

typedef LIST(HlsSource) HlsSources;

typedef struct HlsDesign {
    const char *name; /* of the inner module; it must not begin with "troika_" */
    int beat_bytes;   /* a power of two from 4 to HLS_BEAT_BYTES */
    int address_bits; /* how many the shell decodes: at least 12, or 0 for all 64 */

    /* If not 0, the inner module also has `out probes`, that many 32-bit words which the driver can
     * read after a launch, and `in power_rst`, which is high only when the whole shell is reset. */
    int probe_words;
    LIST(HlsArg) args;
    LIST(HlsChannel) channels;
    LIST(HlsTrap) traps;
    HlsSources sources;
    bool system_verilog; /* files that end in .v may be SystemVerilog too */

    /* Set by hls_wrap. */
    const char *top;
    uint64_t identity; /* a digest of the sources, which the hardware shows in a register */

    const char *description_path; /* of the file that describes an exported design, or NULL */
} HlsDesign;

/* Builds the design for the first kernel of a linked module, and wraps it in the shell. */
bool hls_generate(Arena *arena, const IrModule *module, const IrLimits *limits, HlsDesign *design,
                  Error *err);

/* An exported design is its sources and a description, in a folder of its own inside the one that
 * the setting names. */
#define HLS_EXPORT_FILE "design.json"
#define HLS_EXPORT_SETTING "TROIKA_FPGA_EXPORT"
const char *hls_folder_of(Arena *arena, const char *parent, const HlsDesign *design);

/* Exports a wrapped core, if the setting asks for that. */
bool hls_export_core(Arena *arena, HlsDesign *design, const char *module, Place place, Error *err);

/* Adds a launch's counts to the description of an exported design; does nothing for others.
 * `probes` is NULL for a core. */
bool hls_record_launch(const HlsDesign *design, uint64_t cycles, const uint32_t *probes,
                       Error *err);

/* Prints "module NAME (...);" with the ports above, all of them wires. */
void hls_open_inner(Text *text, const HlsDesign *design);

/* Completes a design whose sources hold its inner module: lays out the registers, and adds the top
 * module and every module of rtl/ that is named in the sources, directly or not. */
bool hls_wrap(Arena *arena, HlsDesign *design, Error *err);

#endif
