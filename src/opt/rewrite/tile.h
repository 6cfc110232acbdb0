/* What a stage rewrite copies: one access, over the iterations of the loops that it spans. */
#ifndef TROIKA_OPT_REWRITE_TILE_H
#define TROIKA_OPT_REWRITE_TILE_H

#include "opt/rewrite/rewrite.h"

typedef struct Tile {
    const Stage *stage;
    const char *name;
    IrType type;
    IrNode *pointer;    /* in terms of the spanned counters, and of what is in scope outside */
    IrNodes conditions; /* in the same terms: where they all hold, the access really happens */
    IrNodes accesses;   /* to redirect */
    bool is_written;
    IrNodes read_order; /* the spanned loops by falling stride in the original memory */
    IrVar *copy;
    int64_t *strides; /* in the copy, in elements, for each loop of the layout */
    int64_t count;    /* of the copy's elements, with padding */
    IrNode *shift;    /* added to each index into the copy, or NULL */
} Tile;

/* The element of the copy for the present values of the spanned counters. */
IrNode *tile_element(Opt *o, const Tile *tile);

/* The element of the original, or 0 where there is none. */
IrNode *tile_read(Opt *o, const Tile *tile);

/* The fill of a copy that a group shares. */
bool tile_fill_together(Opt *o, IrNode *nest, Tile *tile);

#endif
