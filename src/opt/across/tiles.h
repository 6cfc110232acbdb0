/* Builds the loops of a fused kernel: those over the tiles, and those over the elements of one
 * tile. */
#ifndef TROIKA_OPT_ACROSS_TILES_H
#define TROIKA_OPT_ACROSS_TILES_H

#include "ir/build.h"
#include "opt/across/fusion.h"

typedef struct Tiles {
    IrBuilder *b;
    const Fusion *fusion;
    int lanes;            /* the vector length to which the rows of the local arrays are aligned */
    Box halo;             /* the widest halo of any phase */
    IrNode *corner[DIMS]; /* the coordinates of the current tile's first element */
    IrVar *item;          /* the counter of the item loop; NULL except on lockstep devices */
    IrVars arrays;        /* the local array of each slot */
    IrNode *body;         /* the block to which the phases are appended */
} Tiles;

/* The body of a loop nest, and the coordinates of the element that it visits. */
typedef struct Point {
    IrNode *at[DIMS];
    IrNode *body;
} Point;

/* Appends the loops over the tiles to `out`. A fusion with only one phase is not tiled. */
Tiles tiles_begin(IrBuilder *b, const Fusion *f, const IrLimits *limits, IrNode *out);

/* Appends loops over the elements that lie in `box` and within `halo` of the current tile. Loops
 * that are rarely entered are neither unrolled nor vectorised. */
Point tiles_visit(const Tiles *t, const Box *box, const Box *halo, bool is_rare);

/* Peels the start of each row into a loop of its own, so that the vectors in the rest of the row
 * are aligned. The point's body must be complete, since this copies it. */
void tiles_align(const Tiles *t, const Point *p);

/* Appends a barrier if the device needs one before other items read the local arrays. */
void tiles_barrier(const Tiles *t);

/* The address of a point in one of the tile's arrays. */
IrNode *tiles_element(const Tiles *t, int slot, IrNode *const *at);

#endif
