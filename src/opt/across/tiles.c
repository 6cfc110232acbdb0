/* For CPU threads and FPGA pipelines this builds plain loops, which later passes vectorise. On a
 * lockstep device each item takes a column of the tile. Its loop over the rows is unrolled, so that
 * what it reads for one row stays in registers for the next. */
#include "opt/across/tiles.h"

#include "opt/edit.h"

enum { ROW_ALIGNMENT = 16 };

static const char *const names[DIMS] = {"plane", "row", "column"};

/* Appends a loop to *out, moves *out to the loop's body, and returns the counter. */
static IrNode *open_loop(IrBuilder *b, IrNode **out, IrRole role, int d, IrNode *first, IrNode *end)
{
    IrNode *loop = edit_counted(b, role, names[d], end);
    loop->kids.at[0] = first;
    loop->var->facts = (IrFacts){.independent = role == IR_PARALLEL};
    ir_append(b, *out, loop);
    *out = ir_body(loop);
    return ir_use(b, loop->var);
}

static void open_if_within(IrBuilder *b, IrNode **out, const IrNode *value, Range range)
{
    IrNode *from = ir_binary(b, IR_LE, ir_i64(b, range.least), ir_clone(b, value));
    IrNode *to = edit_with(b, IR_LE, ir_clone(b, value), range.most);
    IrNode *branch = ir_if(b, edit_both(b, from, to), NULL, NULL);
    ir_append(b, *out, branch);
    *out = ir_kid(branch, 1);
}

/* The length of the local arrays in dimension d: the tile and its halo, with rows padded to
 * vectors. */
static int64_t array_extent(const Tiles *t, int d)
{
    int64_t length = t->fusion->tile[d] + range_length(t->halo.along[d]) - 1;
    return d == INNER ? ceil_div(length, t->lanes) * t->lanes : length;
}

static void declare_arrays(Tiles *t)
{
    IrBuilder *b = t->b;
    LIST_FOR (type, t->fusion->slots) {
        IrVar *array = ir_array_var_new(b, "tile", *type, 64);
        LIST_PUSH(b->module->arena, t->arrays, array);
        ir_append(
            b, t->body,
            ir_statement(b, IR_ARRAY, array,
                         ir_i64(b, array_extent(t, 0) * array_extent(t, 1) * array_extent(t, 2))));
    }
}

Tiles tiles_begin(IrBuilder *b, const Fusion *f, const IrLimits *limits, IrNode *out)
{
    IrExecution execution = limits->execution;
    Tiles t = {b, f, execution == IR_THREADS ? limits->vector_bytes / (int)sizeof(float) : 1,
               .body = out};
    if (f->phases.count == 1) return t;
    LIST_FOR (phase, f->phases) t.halo = box_hull(&t.halo, &phase->halo);
    t.halo.along[INNER].least = -ceil_div(-t.halo.along[INNER].least, t.lanes) * t.lanes;
    for (int d = 0; d < DIMS; d++) {
        Range range = f->box.along[d];
        if (d == INNER) range.least -= range.least % ROW_ALIGNMENT;
        IrNode *number =
            d < DIMS - f->space.rank
                ? ir_i64(b, 0)
                : open_loop(b, &t.body, execution == IR_PIPELINES ? IR_SEQUENTIAL : IR_GROUP, d,
                            ir_i64(b, 0), ir_i64(b, ceil_div(range_length(range), f->tile[d])));
        t.corner[d] = edit_with(b, IR_ADD, edit_with(b, IR_MUL, number, f->tile[d]), range.least);
    }
    declare_arrays(&t);
    if (execution == IR_LOCKSTEP)
        t.item = open_loop(b, &t.body, IR_ITEM, INNER, ir_i64(b, 0), ir_i64(b, f->items))->var;
    return t;
}

static IrNode *from_corner(const Tiles *t, int d, int64_t distance)
{
    return edit_with(t->b, IR_ADD, ir_clone(t->b, t->corner[d]), distance);
}

static IrNode *clipped_loop(const Tiles *t, IrNode **out, IrRole role, int d, Range box, Range halo)
{
    IrBuilder *b = t->b;
    if (!t->corner[d])
        return open_loop(b, out, role, d, ir_i64(b, box.least), ir_i64(b, box.most + 1));
    return open_loop(
        b, out, role, d, edit_with(b, IR_MAX, from_corner(t, d, halo.least), box.least),
        edit_with(b, IR_MIN, from_corner(t, d, t->fusion->tile[d] + halo.most), box.most + 1));
}

/* Gives the item its column of the tile, or a loop over several if the tile is wider than the
 * group. */
static IrNode *own_columns(const Tiles *t, IrNode **out, Range box, Range halo)
{
    IrBuilder *b = t->b;
    int64_t items = t->fusion->items, rounds = ceil_div(array_extent(t, INNER), items);
    IrNode *place = edit_with(b, IR_ADD, ir_use(b, t->item), t->halo.along[INNER].least);
    if (rounds > 1)
        place = ir_binary(
            b, IR_ADD, place,
            edit_with(b, IR_MUL,
                      open_loop(b, out, IR_UNROLLED, INNER, ir_i64(b, 0), ir_i64(b, rounds)),
                      items));
    open_if_within(b, out, place, (Range){halo.least, t->fusion->tile[INNER] - 1 + halo.most});
    IrNode *column = ir_binary(b, IR_ADD, ir_clone(b, t->corner[INNER]), place);
    open_if_within(b, out, column, box);
    return column;
}

static IrNode *unrolled_rows(const Tiles *t, IrNode **out, int d, Range halo)
{
    IrBuilder *b = t->b;
    IrNode *step = open_loop(b, out, IR_UNROLLED, d, ir_i64(b, 0),
                             ir_i64(b, t->fusion->tile[d] + range_length(halo) - 1));
    return ir_binary(b, IR_ADD, from_corner(t, d, halo.least), step);
}

Point tiles_visit(const Tiles *t, const Box *box, const Box *halo, bool is_rare)
{
    Point p = {.body = t->body};
    int first = DIMS - t->fusion->space.rank;
    if (t->item) p.at[INNER] = own_columns(t, &p.body, box->along[INNER], halo->along[INNER]);
    bool is_unrolled = t->item && !is_rare;
    for (int d = 0; d < DIMS - (t->item != NULL); d++)
        p.at[d] = d < first ? ir_i64(t->b, 0)
                  : is_unrolled
                      ? unrolled_rows(t, &p.body, d, halo->along[d])
                      : clipped_loop(t, &p.body, t->item || is_rare ? IR_SEQUENTIAL : IR_PARALLEL,
                                     d, box->along[d], halo->along[d]);
    for (int d = first; is_unrolled && d < INNER; d++)
        open_if_within(t->b, &p.body, p.at[d], box->along[d]);
    return p;
}

void tiles_align(const Tiles *t, const Point *p)
{
    if (t->lanes == 1 || !t->corner[INNER]) return;
    IrBuilder *b = t->b;
    IrNodes path = edit_path(b->module->arena, t->body, p->body);
    IrNode *loop = path.at[path.count - 2], *head = ir_clone(b, loop);
    IrNode *vectors =
        edit_with(b, IR_DIV, edit_with(b, IR_ADD, ir_kid(loop, 0), t->lanes - 1), t->lanes);
    loop->kids.at[0] = edit_with(b, IR_MUL, vectors, t->lanes);
    head->kids.at[1] = ir_binary(b, IR_MIN, ir_kid(head, 1), ir_clone(b, ir_kid(loop, 0)));
    *loop = *EDIT_BLOCK(b, head, edit_take(b, loop));
}

void tiles_barrier(const Tiles *t)
{
    if (t->item) ir_append(t->b, t->body, ir_node(t->b, IR_BARRIER, ir_type(IR_VOID), NULL, 0));
}

IrNode *tiles_element(const Tiles *t, int slot, IrNode *const *at)
{
    IrBuilder *b = t->b;
    IrNode *index = ir_i64(b, 0);
    for (int d = DIMS - t->fusion->space.rank; d < DIMS; d++) {
        IrNode *within =
            ir_binary(b, IR_SUB, ir_clone(b, at[d]), from_corner(t, d, t->halo.along[d].least));
        index = ir_binary(b, IR_ADD, edit_with(b, IR_MUL, index, array_extent(t, d)), within);
    }
    IrVar *array = t->arrays.at[slot];
    return ir_index(b, ir_use(b, array), index, ir_size_bytes(array->element));
}
