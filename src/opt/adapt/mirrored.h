/* Makes a kernel exact for memory that has two addresses: the program's, on the host, and that of
 * a copy on the device, its mirror.
 *
 * Whatever memory or an integer holds is the program's address, so no word is ever guessed to be a
 * pointer. The kernel changes an address where it follows one, and where it hands one on. */
#ifndef TROIKA_OPT_ADAPT_MIRRORED_H
#define TROIKA_OPT_ADAPT_MIRRORED_H

#include "ir/ir.h"

/* The pointers that the rewritten kernel takes after its own parameters: to a MirroredHead, to the
 * MirroredRows by rising address, and to a u32 for each row, which it sets if it writes there. */
enum { MIRRORED_HEAD, MIRRORED_ROWS, MIRRORED_MARKS, MIRRORED_PARAMS };

typedef struct MirroredHead {
    uint64_t row_count, start, end; /* the last two: of all rows together */
    uint64_t homes[]; /* for each parameter that leads to a mirror, the program's address; or 0 */
} MirroredHead;

typedef struct MirroredRow {
    uint64_t start, end, mirror;
} MirroredRow;

#define MIRRORED_ROWS_LAYOUT "[]{24 start@0:u64 end@8:u64 mirror@16:ptr}"

typedef struct Mirrored {
    IrModule *module; /* NULL if the kernel needs no change: it only accesses what it is given */
    bool reads_rows;  /* it may reach any mirror, and not just those of its parameters */
} Mirrored;

/* If `is_redirected`, the caller has changed the pointer parameters to the mirrors' addresses, and
 * accesses through them cost nothing more. The original must outlive the result. */
Mirrored mirrored_rewrite(Arena *arena, const IrModule *linked, bool is_redirected);

#endif
