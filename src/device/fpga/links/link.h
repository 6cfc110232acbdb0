/* A link connects the host to a real board. It gives access to the registers of the design that the
 * FPGA holds, and to the aperture: the one contiguous region of memory that the design can
 * reach. */
#ifndef TROIKA_DEVICE_FPGA_LINKS_LINK_H
#define TROIKA_DEVICE_FPGA_LINKS_LINK_H

#include "device/fpga/board.h"

#define LINK_SETTING "TROIKA_FPGA_LINK"

typedef struct Link Link; /* each kind of link defines this struct for itself */

/* The design that is wanted. */
typedef struct LinkDesign {
    uint64_t identity;
    const char *name;   /* hls_mounted_name() derives the top module's name from this */
    const char *folder; /* where `troika synth` left it */
} LinkDesign;

/* The aperture, with its address as the FPGA's bus sees it. */
typedef struct LinkAperture {
    uint64_t address, size_bytes;
} LinkAperture;

typedef struct LinkOps {
    const char *name;
    bool keeps_memory; /* whether memory's contents survive `choose` and `reserve` */

    /* Borrows the board and the address, and allocates from the arena. */
    bool (*open)(Arena *arena, const Board *board, const char *address, Link **out, Error *err);
    void (*close)(Link *link);

    /* Tries to load or select the design, so that register accesses go to it. Not every link can
     * ensure that, so the caller checks the design's identity afterwards. */
    bool (*choose)(Link *link, const LinkDesign *design, Error *err);

    /* Sets up the aperture, with at least `size_bytes` if the hardware has the room. */
    bool (*reserve)(Link *link, uint64_t size_bytes, LinkAperture *aperture, Error *err);

    bool (*write)(Link *link, uint64_t offset, const void *bytes, size_t size_bytes, Error *err);
    bool (*read)(Link *link, uint64_t offset, void *bytes, size_t size_bytes, Error *err);
    bool (*write_register)(Link *link, int offset, uint32_t value, Error *err);
    bool (*read_register)(Link *link, int offset, uint32_t *value, Error *err);
} LinkOps;

extern const LinkOps link_serial, link_uio, link_xrt;

bool link_read_identity(const LinkOps *ops, Link *link, uint64_t *identity, Error *err);

/* Opens a device file and locks it against other processes. Returns -1 on failure. */
int link_open_device(const char *path, int flags, Error *err);

/* The path of one of the design's files. If it is missing, returns NULL with an error that says how
 * to build it. */
const char *link_find_file(Arena *arena, const LinkDesign *design, const char *name, Error *err);

#endif
