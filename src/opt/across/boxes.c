/* Arithmetic on the boxes and index spaces that sweep.h defines. */
#include "opt/across/sweep.h"

Range space_extent(const Space *space, int dimension)
{
    if (!space->pitch[dimension]) return (Range){0, 0};
    if (dimension == DIMS - space->rank) return (Range){0, INT64_MAX / 4 / space->pitch[dimension]};
    return (Range){0, space->pitch[dimension - 1] / space->pitch[dimension] - 1};
}

bool space_same(const Space *a, const Space *b)
{
    for (int d = 0; d < DIMS; d++)
        if (a->pitch[d] != b->pitch[d]) return false;
    return true;
}

bool box_is_origin(const Box *box)
{
    return box_within(box, &(Box){0});
}

bool box_within(const Box *inner, const Box *outer)
{
    for (int d = 0; d < DIMS; d++)
        if (!range_within(inner->along[d], outer->along[d])) return false;
    return true;
}

Box box_hull(const Box *a, const Box *b)
{
    Box hull;
    for (int d = 0; d < DIMS; d++) hull.along[d] = range_hull(a->along[d], b->along[d]);
    return hull;
}

Box box_add(const Box *a, const Box *b)
{
    Box sum;
    for (int d = 0; d < DIMS; d++) sum.along[d] = range_add(a->along[d], b->along[d]);
    return sum;
}

double box_volume(const Box *box)
{
    double volume = 1;
    for (int d = 0; d < DIMS; d++) volume *= (double)range_length(box->along[d]);
    return volume;
}

bool sweep_box_in(const Sweep *sweep, const Space *space, Box *box)
{
    *box = sweep->box;
    if (space_same(&sweep->space, space)) return true;
    int outer = DIMS - space->rank;
    int64_t pitch = space->pitch[outer];
    Range flat = sweep->box.along[INNER];
    if (sweep->space.rank != 1 || flat.least % pitch || (flat.most + 1) % pitch) return false;
    for (int d = 0; d < DIMS; d++) box->along[d] = space_extent(space, d);
    box->along[outer] = (Range){flat.least / pitch, flat.most / pitch};
    return true;
}

Range box_bytes(const Box *box, const Space *space, Field field)
{
    Range bytes = {field.offset_bytes, field.offset_bytes + ir_size_bytes(field.type) - 1};
    for (int d = 0; d < DIMS; d++) {
        int64_t stride_bytes = space->pitch[d] * field.element_bytes;
        bytes = range_add(bytes, range_mul(box->along[d], (Range){stride_bytes, stride_bytes}));
    }
    return bytes;
}
