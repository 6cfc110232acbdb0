/* A sweep is a kernel that visits each element of a box once, and stores only to that element of
 * its arrays: an element-wise operation, a stencil, a filter. Sweeps are what can be fused.
 *
 * Coordinates count elements from an array's start. Dimension 2 is the innermost, and the first
 * ones have length 1 in a space of lower rank. */
#ifndef TROIKA_OPT_ACROSS_SWEEP_H
#define TROIKA_OPT_ACROSS_SWEEP_H

#include "opt/across/footprint.h"

enum { DIMS = 3, INNER = DIMS - 1 };

typedef struct Box {
    Range along[DIMS];
} Box;

typedef struct Space {
    int rank;
    int64_t pitch[DIMS]; /* in elements; 0 beyond the rank */
} Space;

/* One scalar of each element of an array. */
typedef struct Field {
    int param;
    int64_t element_bytes, offset_bytes;
    IrType type;
} Field;

typedef struct Touch {
    IrNode *access;
    Field field;
    bool is_near; /* at a bounded distance from the element at hand; only then is the rest known */
    Box distance, reach;

    /* The coordinates are these plus those; NULL counts as 0. */
    const IrNode *moving[DIMS];
    int64_t fixed[DIMS];
} Touch;

typedef struct Sweep {
    const IrModule *module;
    IrNode *body;
    Space space;
    Box box;
    IrVar *counters[DIMS]; /* NULL where the box has one element */
    int64_t shift[DIMS];   /* a coordinate less its counter */
    LIST(Touch) loads, stores;
    double operations; /* for one element */
} Sweep;

/* The kernel must be in canonical form with its sizes fixed. Returns NULL, or why it is no sweep.
 */
const char *sweep_of(Arena *arena, const IrModule *module, Sweep *sweep);

/* The sweep's box in a space that is its own, or of which it takes whole rows in one loop. */
bool sweep_box_in(const Sweep *sweep, const Space *space, Box *box);

static inline bool field_same(Field a, Field b)
{
    return a.param == b.param && a.element_bytes == b.element_bytes &&
           a.offset_bytes == b.offset_bytes && ir_same_type(a.type, b.type);
}

/* The coordinates that stay within a row or a plane. */
Range space_extent(const Space *space, int dimension);
bool space_same(const Space *a, const Space *b);

bool box_is_origin(const Box *box);
bool box_within(const Box *inner, const Box *outer);
Box box_hull(const Box *a, const Box *b);
Box box_add(const Box *a, const Box *b);
double box_volume(const Box *box);

/* The first and the last byte of a field in the box, from the array's start. */
Range box_bytes(const Box *box, const Space *space, Field field);

#endif
