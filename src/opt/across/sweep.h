/* Recognises sweeps, which are the kernels that can be fused.
 *
 * A sweep visits each element of a rectangular box once, and stores only to that element of its
 * arrays. Element-wise operations, stencils and filters are sweeps. The element that an iteration
 * visits is called the current element.
 *
 * Coordinates count elements from the start of an array. Dimension 2 is the innermost. If an array
 * has fewer than three dimensions, the first ones are unused and have length 1. */
#ifndef TROIKA_OPT_ACROSS_SWEEP_H
#define TROIKA_OPT_ACROSS_SWEEP_H

#include "opt/across/footprint.h"

enum { DIMS = 3, INNER = DIMS - 1 };

typedef struct Box {
    Range along[DIMS];
} Box;

/* The layout that all arrays of a sweep share. */
typedef struct Space {
    int rank;
    int64_t pitch[DIMS]; /* the stride of each dimension in elements; 0 for an unused one */
} Space;

/* One member of an array's elements. An array of scalars has one field, and an array of structs has
 * several. */
typedef struct Field {
    int param; /* the position of the pointer among the kernel's parameters */
    int64_t element_bytes, offset_bytes;
    IrType type;
} Field;

/* A load or a store of a sweep. */
typedef struct Touch {
    IrNode *access;
    Field field;

    /* The access stays within a bounded distance of the current element. If it does not, only the
     * field's parameter and type are known. */
    bool is_near;

    Box distance, reach; /* its offsets from the current element, and all coordinates it reaches */

    /* The accessed coordinate in dimension d is moving[d] + fixed[d], where NULL counts as 0. */
    const IrNode *moving[DIMS];
    int64_t fixed[DIMS];
} Touch;

typedef struct Sweep {
    const IrModule *module;
    IrNode *body;
    Space space;
    Box box;
    IrVar *counters[DIMS]; /* NULL for an unused dimension */
    int64_t shift[DIMS];   /* the current element's coordinate minus the counter */
    LIST(Touch) loads, stores;
    double operations; /* an estimate of the work for one element */
} Sweep;

/* Analyses the module's kernel, which must be in canonical form with its sizes fixed. Returns NULL,
 * or the reason why it is not a sweep. */
const char *sweep_of(Arena *arena, const IrModule *module, Sweep *sweep);

/* Gives the sweep's box in the coordinates of `space`. That works if the sweep has that space, or
 * if it is a single loop over whole rows or planes of it; otherwise this returns false. */
bool sweep_box_in(const Sweep *sweep, const Space *space, Box *box);

static inline bool field_same(Field a, Field b)
{
    return a.param == b.param && a.element_bytes == b.element_bytes &&
           a.offset_bytes == b.offset_bytes && ir_same_type(a.type, b.type);
}

/* The coordinates in one dimension that do not run over into the next row or plane. */
Range space_extent(const Space *space, int dimension);
bool space_same(const Space *a, const Space *b);

/* Whether the box is the single point (0, 0, 0). As a distance, that is the current element. */
bool box_is_origin(const Box *box);
bool box_within(const Box *inner, const Box *outer);
Box box_hull(const Box *a, const Box *b);
Box box_add(const Box *a, const Box *b);
double box_volume(const Box *box);

/* The first and the last byte of a field in the box, from the array's start. */
Range box_bytes(const Box *box, const Space *space, Field field);

#endif
