/* The state that stage.c and stage_local.c share. A tile is the set of elements that one access
 * reaches over the iterations of the loops in Stage.layout, which are called the spanned loops. */
#ifndef TROIKA_OPT_REWRITE_TILE_H
#define TROIKA_OPT_REWRITE_TILE_H

#include "opt/rewrite/rewrite.h"

typedef struct Tile {
    const Stage *stage;
    const char *name;
    IrType type;
    IrNode *pointer;    /* the address, in terms of the spanned counters and outer variables */
    IrNodes conditions; /* in the same terms; the access happens only where they all hold */
    IrNodes accesses;   /* that are redirected to the copy */
    bool is_written;
    IrNodes read_order; /* the spanned loops, by decreasing stride in the original array */
    IrVar *copy;
    int64_t *strides;    /* in the copy, in elements, for each loop of the layout */
    int64_t count;       /* of the copy's elements, including the gaps */
    IrNode *half_offset; /* selects the half of a double buffer, in elements; or NULL */
} Tile;

/* The address in the copy for the current values of the spanned counters. */
IrNode *tile_element(Opt *o, const Tile *tile);

/* A load of the original element, which gives 0 without loading where the conditions do not
 * hold. */
IrNode *tile_read(Opt *o, const Tile *tile);

/* Declares a copy that a group shares, and inserts the code by which its items fill it. */
bool tile_fill_together(Opt *o, IrNode *nest, Tile *tile);

#endif
