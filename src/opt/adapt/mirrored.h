/* Adapts a kernel to memory that has two addresses: the *program's* address, on the host, and that
 * of a copy on the device, its *mirror*.
 *
 * Pointers in memory and in integers always hold the program's address, so nothing ever has to
 * guess whether a word is a pointer. The kernel translates an address to the mirror's when it
 * accesses memory through it, and back when it stores it or converts it to an integer. */
#ifndef TROIKA_OPT_ADAPT_MIRRORED_H
#define TROIKA_OPT_ADAPT_MIRRORED_H

#include "ir/ir.h"

/* The rewritten kernel takes three more pointers after its own parameters. They lead to a
 * MirroredHead, to the MirroredRows in order of address, and to a u32 for each row, which the
 * kernel sets if it writes to that mirror. */
enum { MIRRORED_HEAD, MIRRORED_ROWS, MIRRORED_MARKS, MIRRORED_PARAMS };

typedef struct MirroredHead {
    uint64_t row_count, start, end; /* `start` and `end` span all rows */
    uint64_t homes[]; /* for each parameter: its program's address if it leads to a mirror, or 0 */
} MirroredHead;

/* One mirrored block: its range of program's addresses, and the address of its mirror. */
typedef struct MirroredRow {
    uint64_t start, end, mirror;
} MirroredRow;

#define MIRRORED_ROWS_LAYOUT "[]{24 start@0:u64 end@8:u64 mirror@16:ptr}"

typedef struct Mirrored {
    IrModule *module; /* NULL if the kernel needs no translation */
    bool reads_rows;  /* the kernel may reach any mirror, and not only those of its parameters */
} Mirrored;

/* `is_redirected` says that the caller has already translated the pointer arguments to the mirrors'
 * addresses, so that accesses through them need no lookup. The original must outlive the result. */
Mirrored mirrored_rewrite(Arena *arena, const IrModule *linked, bool is_redirected);

#endif
