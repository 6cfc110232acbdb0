/* The offsets of the shell's control registers, which must match rtl/shell/troika_control.v. */
#ifndef TROIKA_HLS_REGISTERS_H
#define TROIKA_HLS_REGISTERS_H

enum {
    REG_CONTROL = 0x000,
    REG_ARGS = 0x010,
    REG_PROBES = 0xe00,
    REG_IDENTITY = 0xf00, /* two 32-bit words, as REG_CYCLES is too */
    REG_CYCLES = 0xf08,
    REG_STATUS = 0xf10,
    REG_WATCHDOG = 0xf14,

    /* These exist only on real boards, in rtl/board/troika_mount.v. The first two give the address
     * of the aperture, which is the part of the board's memory that the design sees, and its size
     * in pages of 4 KiB. */
    REG_APERTURE = 0xf18,
    REG_APERTURE_PAGES = 0xf20,
    REG_RESET = 0xf24,

    REG_ARG_BYTES = 8,
    REG_MAX_ARGS = (REG_PROBES - REG_ARGS) / REG_ARG_BYTES,
    REG_MAX_PROBES = (REG_IDENTITY - REG_PROBES) / 4,
};

enum { CONTROL_START = 1, CONTROL_DONE = 2, CONTROL_IDLE = 4 };
enum { STATUS_TRAP = 0xffff, STATUS_HUNG = 1 << 16, STATUS_MEMORY_FAILED = 1 << 17 };

#endif
