/* A way to real hardware: to the registers of the design that it holds, and to a window of memory
 * that the design reaches. */
#ifndef TROIKA_DEVICE_FPGA_LINKS_LINK_H
#define TROIKA_DEVICE_FPGA_LINKS_LINK_H

#include "device/fpga/board.h"

#define LINK_SETTING "TROIKA_FPGA_LINK"

typedef struct Link Link; /* each kind defines its own */

/* The design that is wanted. */
typedef struct LinkDesign {
    uint64_t identity;
    const char *name;   /* from which that of its mounted module is made */
    const char *folder; /* where `troika synth` left it */
} LinkDesign;

/* As the design addresses it. */
typedef struct LinkWindow {
    uint64_t address, size_bytes;
} LinkWindow;

typedef struct LinkOps {
    const char *name;
    bool keeps_memory; /* through `choose` and `reserve` */

    /* Borrows the board and the address, and allocates from the arena. */
    bool (*open)(Arena *arena, const Board *board, const char *address, Link **out, Error *err);
    void (*close)(Link *link);

    /* Makes that design the one whose registers are reached, as far as the link can: the caller
     * reads the identity afterwards. */
    bool (*choose)(Link *link, const LinkDesign *design, Error *err);

    /* Gives the window, which is at least so large if the hardware has the room. */
    bool (*reserve)(Link *link, uint64_t size_bytes, LinkWindow *window, Error *err);

    bool (*write)(Link *link, uint64_t offset, const void *bytes, size_t size_bytes, Error *err);
    bool (*read)(Link *link, uint64_t offset, void *bytes, size_t size_bytes, Error *err);
    bool (*write_register)(Link *link, int offset, uint32_t value, Error *err);
    bool (*read_register)(Link *link, int offset, uint32_t *value, Error *err);
} LinkOps;

extern const LinkOps link_serial, link_uio, link_xrt;

bool link_read_identity(const LinkOps *ops, Link *link, uint64_t *identity, Error *err);

/* Opens a device file for this process alone. Gives -1 on failure. */
int link_open_device(const char *path, int flags, Error *err);

/* The path of one of the design's files, or NULL with how to get it. */
const char *link_find_file(Arena *arena, const LinkDesign *design, const char *name, Error *err);

#endif
