/* The strides of the kernel's first store give the layout of its arrays, and say which loop runs
 * along which dimension. Every access is then delinearised into one subscript for each dimension. A
 * subscript may be clamped, as a stencil's are at the edges. */
#include "opt/across/sweep.h"

#include "opt/across/assume.h"
#include "opt/analysis/delinearise.h"
#include "opt/pass.h"

#include <stdlib.h>

enum { MAX_DISTANCE = 1 << 20, MATH_OPERATIONS = 20, LONGEST_BODY = 3000 };

typedef struct Finder {
    Arena *arena;
    Sweep *sweep;
    IrVars params;
} Finder;

static Range counter_range(const IrVar *counter)
{
    return (Range){counter->facts.least, counter->facts.most};
}

/* ---- subscripts ---- */

/* The range of a subscript, and the range of that subscript minus its loop's counter. The second
 * stays small for `min(i + 1, n - 1)`, which subtracting the two ranges would not show. */
typedef struct Coordinate {
    Range value, from_counter;
} Coordinate;

static Coordinate coordinate_of(Arena *arena, const IrNode *e, const IrVar *counter);

static Coordinate coordinate_of_select(Arena *arena, const IrNode *e, const IrVar *counter)
{
    Coordinate both = {RANGE_NONE, RANGE_NONE};
    for (int side = 1; side <= 2; side++) {
        Assumption a = assume_begin(arena, ir_kid(e, 0), side == 1);
        if (!a.is_impossible) {
            Coordinate one = coordinate_of(arena, ir_kid(e, side), counter);
            both = (Coordinate){range_hull(both.value, one.value),
                                range_hull(both.from_counter, one.from_counter)};
        }
        assume_end(&a);
    }
    return range_is_none(both.value) ? (Coordinate){RANGE_ANY, RANGE_ANY} : both;
}

static Coordinate coordinate_of(Arena *arena, const IrNode *e, const IrVar *counter)
{
    if (e->op == IR_VAR && e->var == counter) return (Coordinate){counter_range(counter), {0, 0}};
    if (e->op == IR_SELECT) return coordinate_of_select(arena, e, counter);
    Range value = range_of(e);
    Coordinate found = {value,
                        range_add(value, range_mul(counter_range(counter), (Range){-1, -1}))};
    bool shifts = (e->op == IR_ADD || e->op == IR_SUB) && ir_kid(e, 1)->op == IR_CONST;
    bool clamps = e->op == IR_MIN || e->op == IR_MAX;
    if ((e->op != IR_CAST && !shifts && !clamps) || !ir_is_integer(ir_kid(e, 0)->type))
        return found;

    Coordinate a = coordinate_of(arena, ir_kid(e, 0), counter);
    if (shifts) {
        int64_t sign = e->op == IR_ADD ? 1 : -1;
        Range by = range_mul(range_of(ir_kid(e, 1)), (Range){sign, sign});
        a = (Coordinate){range_add(a.value, by), range_add(a.from_counter, by)};
    } else if (clamps) {
        Coordinate b = coordinate_of(arena, ir_kid(e, 1), counter);
        if (!ir_is_signed(e->type) && min64(a.value.least, b.value.least) < 0) return found;
        Range (*extreme)(Range, Range) = e->op == IR_MIN ? range_min : range_max;
        a = (Coordinate){extreme(a.value, b.value), extreme(a.from_counter, b.from_counter)};
    }
    return range_within(a.value, range_of_type(e->type)) ? a : found;
}

/* The outermost dimension whose counter the term depends on, or DIMS if there is none. */
static int dimension_of(const Sweep *s, const PolyTerm *term)
{
    int d = 0;
    while (d < DIMS && !(s->counters[d] && ir_mentions(term->factors[0], s->counters[d]))) d++;
    return d;
}

/* Finds the size of the array's elements, which is the stride of the innermost counter, and from
 * that the shape of the array. Constants go to the nearest row and plane, so that the left
 * neighbour of an element is taken to be in the same row. */
static bool find_shape(const Sweep *s, Poly offset, int64_t *element_bytes, ArrayShape *shape)
{
    LIST_FOR (term, offset.terms)
        if (dimension_of(s, term) == INNER) *element_bytes = term->coefficient;
    if (*element_bytes < 1) return false;
    *shape = (ArrayShape){s->space.rank};
    for (int i = 0; i < shape->rank; i++) {
        int64_t pitch = s->space.pitch[INNER - i], stride_bytes;
        if (__builtin_mul_overflow(pitch, *element_bytes, &stride_bytes)) return false;
        shape->dimensions[i] = (ArrayDimension){{stride_bytes}, pitch / 2 * *element_bytes};
    }
    return true;
}

/* The expression that a subscript adds to its constant. NULL unless there is exactly one, and it
 * follows the counter of dimension d. */
static const IrNode *moving_part(const Sweep *s, Poly subscript, int d)
{
    const PolyTerm *term = subscript.terms.at;
    bool is_plain = subscript.terms.count == 1 && term->degree == 1 && term->coefficient == 1 &&
                    dimension_of(s, term) == d && effect_is_stable(term->factors[0]);
    return is_plain ? term->factors[0] : NULL;
}

/* Whether the access stays within a bounded distance of the current element. If so, this fills in
 * the rest of *t. */
static bool is_near(const Finder *f, Poly offset, Touch *t)
{
    const Sweep *s = f->sweep;
    Field *field = &t->field;
    ArrayShape shape;
    if (!find_shape(s, offset, &field->element_bytes, &shape)) return false;

    /* With the shifts taken out, the constants that remain are distances from the current element.
     */
    for (int i = 0; i < shape.rank; i++)
        offset = poly_add(f->arena, offset, -s->shift[INNER - i], shape.dimensions[i].stride);
    Subscripts subscripts = delinearise(f->arena, offset, &shape);
    if (!poly_is_constant(subscripts.rest, &field->offset_bytes) ||
        field->offset_bytes + ir_size_bytes(field->type) > field->element_bytes)
        return false;

    for (int d = DIMS - s->space.rank; d < DIMS; d++) {
        Poly subscript = subscripts.at[INNER - d];
        int64_t step = subscript.constant;
        t->moving[d] = moving_part(s, subscript, d);
        if (!t->moving[d]) return false;
        t->fixed[d] = s->shift[d] + step;
        Coordinate coordinate = coordinate_of(f->arena, t->moving[d], s->counters[d]);
        t->distance.along[d] = range_add(coordinate.from_counter, (Range){step, step});
        t->reach.along[d] = range_add(coordinate.value, (Range){t->fixed[d], t->fixed[d]});
        bool may_cross_rows = d > DIMS - s->space.rank &&
                              !range_within(t->reach.along[d], space_extent(&s->space, d));
        if (may_cross_rows ||
            !range_within(t->distance.along[d], (Range){-MAX_DISTANCE, MAX_DISTANCE}))
            return false;
    }
    return true;
}

static int param_number(const Finder *f, const IrNode *base)
{
    for (int p = 0; base->op == IR_VAR && p < f->params.count; p++)
        if (f->params.at[p] == base->var) return p;
    return -1;
}

/* Whether the access goes to a local array or a constant table, and not through a parameter. */
static bool is_private(const IrNode *access)
{
    const IrVar *origin = effect_origin(ir_kid(access, 0));
    return origin && origin->kind != IR_VAR_FIXED;
}

/* Lists the sweep's loads and stores. Returns false if one goes through a pointer that is not a
 * parameter. */
static bool find_touches(const Finder *f, IrNode *node)
{
    Sweep *s = f->sweep;
    bool is_choice = node->op == IR_IF || node->op == IR_SELECT, ok = true;
    for (int i = 0; ok && i < node->kids.count; i++) {
        Assumption a =
            is_choice && i ? assume_begin(f->arena, ir_kid(node, 0), i == 1) : (Assumption){0};
        ok = find_touches(f, ir_kid(node, i));
        assume_end(&a);
    }
    if (!ok || (node->op != IR_LOAD && node->op != IR_STORE) || is_private(node)) return ok;
    Address address = poly_address(f->arena, ir_kid(node, 0));
    Touch t = {node, {param_number(f, address.base), .type = ir_accessed_type(node)}};
    t.is_near = t.field.type.lanes == 1 && is_near(f, address.offset, &t);
    if (node->op == IR_LOAD)
        LIST_PUSH(f->arena, s->loads, t);
    else
        LIST_PUSH(f->arena, s->stores, t);
    return t.field.param >= 0;
}

/* ---- the space ---- */

typedef struct Axis {
    IrVar *counter;
    int64_t stride_bytes;
} Axis;

static int longest_stride_first(const void *left, const void *right)
{
    const Axis *a = left, *b = right;
    return (a->stride_bytes < b->stride_bytes) - (a->stride_bytes > b->stride_bytes);
}

/* Derives the layout, the box and the shifts from one store. The loop with the longest stride is
 * the outermost dimension. */
static bool find_space(const Finder *f, IrNodes loops, const IrNode *store)
{
    Sweep *s = f->sweep;
    Poly offset = poly_address(f->arena, ir_kid(store, 0)).offset;
    Axis axes[DIMS];
    int64_t first = offset.constant;
    for (int i = 0; i < loops.count; i++) {
        axes[i].counter = loops.at[i]->var;
        if (!poly_constant_stride(f->arena, offset, axes[i].counter, &axes[i].stride_bytes) ||
            axes[i].stride_bytes < 1)
            return false;
        first += axes[i].stride_bytes * axes[i].counter->facts.least;
    }
    qsort(axes, (size_t)loops.count, sizeof *axes, longest_stride_first);
    int64_t element_bytes = axes[loops.count - 1].stride_bytes;
    if (first < 0) return false;
    first /= element_bytes;
    s->space.rank = loops.count;
    for (int i = 0, d = DIMS - loops.count; d < DIMS; i++, d++) {
        if (i && axes[i - 1].stride_bytes % axes[i].stride_bytes) return false;
        Range counts = counter_range(s->counters[d] = axes[i].counter);
        int64_t pitch = s->space.pitch[d] = axes[i].stride_bytes / element_bytes;
        s->shift[d] = first / pitch - counts.least;
        first %= pitch;
        s->box.along[d] = range_add(counts, (Range){s->shift[d], s->shift[d]});
        if (!range_within(s->box.along[d], space_extent(&s->space, d))) return false;
    }
    return true;
}

/* ---- the body ---- */

/* Whether every path through the statement stores to the field. */
static bool always_stores(const Sweep *s, const IrNode *statement, Field field)
{
    LIST_FOR (store, s->stores)
        if (store->access == statement) return field_same(store->field, field);
    if (statement->op == IR_IF)
        return always_stores(s, ir_kid(statement, 1), field) &&
               always_stores(s, ir_kid(statement, 2), field);
    for (int i = 0; statement->op == IR_BLOCK && i < statement->kids.count; i++) {
        if (always_stores(s, ir_kid(statement, i), field)) return true;
        if (effect_escapes(ir_kid(statement, i))) break;
    }
    return false;
}

static double count_operations(const IrNode *node)
{
    if (node->op == IR_LOAD || node->op == IR_STORE)
        return 1 + (node->op == IR_STORE ? count_operations(ir_kid(node, 1)) : 0);
    double count = node->op == IR_MATH || node->op == IR_DIV
                       ? MATH_OPERATIONS
                       : node->op >= IR_NEG && node->op <= IR_SELECT;
    LIST_FOR (kid, node->kids) count += count_operations(*kid);
    return count;
}

static const char *obstacle_in_nest(IrNodes loops, IrNode *body)
{
    if (loops.count > DIMS) return "it has more than three parallel loops";
    LIST_FOR (loop, loops) {
        if ((*loop)->reductions.count) return "it is a reduction";
        int64_t first, end;
        if (!ir_is_number(ir_kid(*loop, 0), &first) || !ir_is_number(ir_kid(*loop, 1), &end) ||
            first >= end)
            return "its loops do not run over a box that is known at the launch";
        range_record(*loop);
    }
    if (edit_has_loop(body) || ir_node_count(body) > LONGEST_BODY)
        return "it does much work for each element, so memory is not what limits it";
    if (effect_is_ordered(body) || ir_find(body, IR_ATOMIC))
        return "it has atomics, calls or barriers";
    return NULL;
}

static IrNode *first_shared_store(Arena *arena, IrNode *body)
{
    IrNodes stores = {0};
    ir_collect(arena, body, IR_STORE, &stores);
    LIST_FOR (store, stores)
        if (!is_private(*store)) return *store;
    return NULL;
}

const char *sweep_of(Arena *arena, const IrModule *module, Sweep *sweep)
{
    static const char scatters[] = "it does not store to one element for each iteration";
    const IrFunc *kernel = module->funcs.at[0];
    IrNode *top = edit_only(kernel->body);
    if (!top || top->op != IR_FOR || top->role != IR_PARALLEL)
        return "it is not one nest of parallel loops and nothing else, as a reduction is not";
    IrNodes loops = edit_band(arena, top);
    *sweep = (Sweep){module, ir_body(loops.at[loops.count - 1])};
    const char *why = obstacle_in_nest(loops, sweep->body);
    if (why) return why;

    Finder f = {arena, sweep, kernel->params};
    const IrNode *store = first_shared_store(arena, sweep->body);
    if (!store || !find_space(&f, loops, store)) return scatters;
    if (!find_touches(&f, sweep->body)) return "it chooses among pointers";
    LIST_FOR (t, sweep->stores) {
        if (!t->is_near || !box_is_origin(&t->distance)) return scatters;
        if (!always_stores(sweep, sweep->body, t->field)) return "it stores to some elements only";
    }
    sweep->operations = count_operations(sweep->body);
    return NULL;
}
