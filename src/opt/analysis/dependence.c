/* Puts each pair of accesses to isl as one question: is the set of iteration pairs that meet empty?
 *
 * Every product that occurs becomes an unknown of that set: one shared by both executions if it
 * cannot change between them, and else one for each. What is not affine is thereby left free, which
 * can only add dependences. Subscripts such as i * n + j, where n is not a constant, are first
 * split into [i][j], which is exact once isl has proved 0 <= j < n. */
#include "opt/analysis/dependence.h"

#include "opt/canonical/simplify.h"

#include <inttypes.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/set.h>

enum {
    ISL_OPERATIONS = 100000, /* about 60 ms */
    MAX_PAIRS = 600,
    MAX_DIMENSIONS = 6,
};

typedef struct Unknown {
    PolyTerm product;
    int execution; /* 1 or 2; 0 if both share it */
} Unknown;

typedef struct Question {
    Opt *o;
    const IrNode *root; /* the outermost loop in which the two executions may differ */
    LIST(Unknown) unknowns;
    Text known; /* constraints, each ending in " and " */
} Question;

/* One subscript for each dimension, innermost first, in elements. */
typedef struct Subscripts {
    Poly at[MAX_DIMENSIONS];
} Subscripts;

typedef struct Shape {
    PolyTerm strides[MAX_DIMENSIONS]; /* 1, n, n * m, ...; each divides the next */
    int count;
} Shape;

static bool varies(const Question *q, const PolyTerm *term)
{
    for (int i = 0; i < term->degree; i++)
        if (!effect_is_invariant(term->factors[i], q->root)) return true;
    return false;
}

static Poly single(PolyTerm *term)
{
    return (Poly){.terms = {term, 1, 1}};
}

static int unknown_for(Question *q, PolyTerm product, int execution)
{
    product.coefficient = 1;
    if (!varies(q, &product)) execution = 0;
    for (int i = 0; i < q->unknowns.count; i++) {
        const Unknown *u = &q->unknowns.at[i];
        if (u->execution == execution && poly_same_product(&u->product, &product)) return i;
    }
    int index = q->unknowns.count;
    LIST_PUSH(q->o->arena, q->unknowns, {product, execution});
    Range range = poly_range(single(&product));
    if (range.least >= 0) text_printf(&q->known, "x%d >= %" PRId64 " and ", index, range.least);
    return index;
}

static const char *affine(Question *q, Poly p, int execution)
{
    Text text = {.arena = q->o->arena};
    text_printf(&text, "%" PRId64, p.constant);
    LIST_FOR (term, p.terms)
        text_printf(&text, " %c %" PRId64 "*x%d", term->coefficient < 0 ? '-' : '+',
                    imaxabs(term->coefficient), unknown_for(q, *term, execution));
    return text_string(&text);
}

/* The bounds of the loops around an access, and the conditions over it. */
static void add_domain(Question *q, const IrNode *access, int execution)
{
    IrNodes path = edit_path(q->o->arena, q->o->kernel->body, access);
    Simplifier context = {.b = q->o->b};
    for (int i = 0; i + 1 < path.count; i++) {
        const IrNode *node = path.at[i], *next = path.at[i + 1];
        if (node->op == IR_FOR && next == ir_body(node)) simplify_enter_loop(&context, node);
        if ((node->op == IR_IF || node->op == IR_SELECT) && next != ir_kid(node, 0))
            simplify_assume(&context, ir_kid(node, 0), next == ir_kid(node, 1));
    }
    LIST_FOR (fact, context.facts) {
        const char *value = affine(q, *fact, execution);
        text_printf(&q->known, "%s >= 0 and ", value);
    }
}

static bool satisfiable(Question *q, const char *condition)
{
    Opt *o = q->o;
    if (!o->isl) {
        o->isl = isl_ctx_alloc();
        isl_options_set_on_error(o->isl, ISL_ON_ERROR_CONTINUE);
        isl_ctx_set_max_operations(o->isl, ISL_OPERATIONS);
    }
    Text text = {.arena = o->arena};
    text_printf(&text, "{ [");
    for (int i = 0; i < q->unknowns.count; i++) text_printf(&text, "%sx%d", i ? ", " : "", i);
    text_printf(&text, "] : %s(%s) }", text_string(&q->known), condition);
    isl_ctx_reset_operations(o->isl);
    isl_set *set = isl_set_read_from_str(o->isl, text_string(&text));
    bool empty = isl_set_is_empty(set) == isl_bool_true; /* a cut-off gives isl_bool_error */
    isl_set_free(set);
    return !empty;
}

/* ---- recovering the dimensions ---- */

static bool divide(PolyTerm term, const PolyTerm *divisor, PolyTerm *quotient)
{
    for (int d = 0; d < divisor->degree; d++) {
        int i = 0;
        while (i < term.degree && !ir_equal(term.factors[i], divisor->factors[d])) i++;
        if (i == term.degree) return false;
        term.factors[i] = term.factors[--term.degree];
    }
    *quotient = term;
    return true;
}

static bool add_stride(Shape *shape, const PolyTerm *stride)
{
    PolyTerm rest;
    int at = 0;
    while (at < shape->count && divide(*stride, &shape->strides[at], &rest)) {
        if (rest.degree == 0) return true;
        at++;
    }
    if (shape->count == MAX_DIMENSIONS) return false;
    if (at < shape->count && !divide(shape->strides[at], stride, &rest)) return false;
    for (int i = shape->count++; i > at; i--) shape->strides[i] = shape->strides[i - 1];
    shape->strides[at] = *stride;
    return true;
}

/* The strides are whatever multiplies something that varies. */
static bool add_strides(const Question *q, Poly offset, Shape *shape)
{
    LIST_FOR (term, offset.terms) {
        PolyTerm stride = {.coefficient = 1};
        for (int i = 0; i < term->degree; i++)
            if (effect_is_invariant(term->factors[i], q->root))
                stride.factors[stride.degree++] = term->factors[i];
        if (stride.degree < term->degree && !add_stride(shape, &stride)) return false;
    }
    return true;
}

static bool split_offset(Arena *arena, Poly offset, const Shape *shape, int size_bytes,
                         Subscripts *subscripts)
{
    if (offset.constant % size_bytes) return false;
    *subscripts = (Subscripts){.at[0].constant = offset.constant / size_bytes};
    LIST_FOR (term, offset.terms) {
        if (term->coefficient % size_bytes) return false;
        PolyTerm rest;
        int d = shape->count - 1;
        while (!divide(*term, &shape->strides[d], &rest)) d--;
        rest.coefficient /= size_bytes;
        Poly part = rest.degree ? single(&rest) : (Poly){.constant = rest.coefficient};
        subscripts->at[d] = poly_add(arena, subscripts->at[d], 1, part);
    }
    return true;
}

static bool within_extents(Question *q, const Shape *shape, const Subscripts *subscripts,
                           int execution)
{
    for (int d = 0; d + 1 < shape->count; d++) {
        PolyTerm extent;
        divide(shape->strides[d + 1], &shape->strides[d], &extent);
        const char *subscript = affine(q, subscripts->at[d], execution);
        const char *end = affine(q, single(&extent), execution);
        const char *outside =
            arena_printf(q->o->arena, "%s < 0 or %s >= %s", subscript, subscript, end);
        if (satisfiable(q, outside)) return false;
    }
    return true;
}

/* The condition under which the accesses meet, subscript by subscript; NULL if they have none. */
static const char *meet_by_subscripts(Question *q, const Poly offsets[2], int size_bytes)
{
    Shape shape = {.strides[0].coefficient = 1, .count = 1};
    if (!add_strides(q, offsets[0], &shape) || !add_strides(q, offsets[1], &shape)) return NULL;
    if (shape.count == 1) return NULL;
    Subscripts subscripts[2];
    for (int i = 0; i < 2; i++)
        if (!split_offset(q->o->arena, offsets[i], &shape, size_bytes, &subscripts[i]) ||
            !within_extents(q, &shape, &subscripts[i], i + 1))
            return NULL;
    Text text = {.arena = q->o->arena};
    for (int d = 0; d < shape.count; d++) {
        const char *first = affine(q, subscripts[0].at[d], 1);
        text_printf(&text, "%s%s = %s", d ? " and " : "", first, affine(q, subscripts[1].at[d], 2));
    }
    return text_string(&text);
}

/* ---- pairs of accesses ---- */

static bool may_meet(Opt *o, const IrNode *const pair[2], const Direction *directions, int count)
{
    static const char *const signs[] = {
        [SAME_ITERATION] = "=", [EARLIER_ITERATION] = "<", [LATER_ITERATION] = ">"};
    Question q = {.o = o, .root = directions[0].loop, .known = {.arena = o->arena}};
    Address a = poly_address(o->arena, ir_kid(pair[0], 0));
    Address b = poly_address(o->arena, ir_kid(pair[1], 0));
    if (!ir_equal(a.base, b.base) || !effect_is_invariant(a.base, q.root)) return true;
    if (a.offset.too_big || b.offset.too_big) return true;

    add_domain(&q, pair[0], 1);
    add_domain(&q, pair[1], 2);
    for (int i = 0; i < count; i++) {
        if (directions[i].relation == ANY_ITERATION) continue;
        Poly counter = poly_of(o->arena, ir_use(o->b, directions[i].loop->var));
        const char *first = affine(&q, counter, 1), *second = affine(&q, counter, 2);
        text_printf(&q.known, "%s %s %s and ", first, signs[directions[i].relation], second);
    }
    int a_bytes = ir_size_bytes(opt_accessed_type(pair[0]));
    int b_bytes = ir_size_bytes(opt_accessed_type(pair[1]));
    const char *meet = NULL;
    if (a_bytes == b_bytes) meet = meet_by_subscripts(&q, (Poly[]){a.offset, b.offset}, a_bytes);
    if (!meet) {
        const char *x = affine(&q, a.offset, 1), *y = affine(&q, b.offset, 2);
        meet =
            arena_printf(o->arena, "%s < %s + %d and %s < %s + %d", x, y, b_bytes, y, x, a_bytes);
    }
    return satisfiable(&q, meet);
}

static bool blame(Opt *o, const char *obstacle)
{
    o->obstacle = obstacle;
    return true;
}

static const char *describe_conflict(Opt *o, const IrNode *const pair[2])
{
    const IrNode *write = pair[pair[0]->op == IR_LOAD], *other = pair[pair[0]->op != IR_LOAD];
    const IrVar *written = effect_origin(ir_kid(write, 0)),
                *touched = effect_origin(ir_kid(other, 0));
    const char *verb = other->op == IR_LOAD ? "reads" : "writes";
    if (!written || !touched)
        return arena_printf(o->arena, "line %d uses a pointer that may reach any array",
                            (written ? other : write)->place.line);
    if (written != touched)
        return arena_printf(
            o->arena, "'%s', which line %d writes, may overlap '%s', which line %d %s",
            written->name, write->place.line, touched->name, other->place.line, verb);
    return arena_printf(o->arena,
                        "line %d may write an element of '%s' that line %d %s in another iteration",
                        write->place.line, written->name, other->place.line, verb);
}

static const char *describe_carried(Opt *o, const IrVar *var)
{
    bool is_rounded = ir_is_float(var->type) && !o->b->module->float_rules.reassociate;
    return arena_printf(
        o->arena, "'%s' passes from one iteration to the next%s", var->name,
        is_rounded ? "; a reduction clause or -ffast-math lets a sum of floats be reordered" : "");
}

static bool shares_variables(Opt *o, IrNode *root, const IrNode *body)
{
    IrNodes sets = {0};
    ir_collect(o->arena, root, IR_SET, &sets);
    LIST_FOR (set, sets)
        if (!ir_declares(body, (*set)->var) && !effect_reduces(root, (*set)->var))
            return blame(o, describe_carried(o, (*set)->var));
    return false;
}

static bool any_meet(Opt *o, IrNode *const parts[2], const Direction *directions, int count)
{
    IrNode *body = ir_body(directions[count - 1].loop);
    IrNodes firsts = {0}, seconds = {0};
    opt_accesses(o, parts[0], &firsts);
    opt_accesses(o, parts[1], &seconds);
    int pairs = 0;
    LIST_FOR (first, firsts) {
        const IrVar *origin = effect_origin(ir_kid(*first, 0));
        if (origin && ir_declares(body, origin)) continue;
        LIST_FOR (second, seconds) {
            if ((*first)->op == IR_LOAD && (*second)->op == IR_LOAD) continue;
            if (!effect_may_alias(origin, effect_origin(ir_kid(*second, 0)))) continue;
            const IrNode *const pair[2] = {*first, *second};
            if (++pairs > MAX_PAIRS) return blame(o, "it has too many accesses to compare");
            if (may_meet(o, pair, directions, count)) return blame(o, describe_conflict(o, pair));
        }
    }
    return false;
}

bool depend_possible(Opt *o, const Direction *directions, int count)
{
    IrNode *root = directions[0].loop, *body = ir_body(directions[count - 1].loop);
    if (effect_escapes(root)) return blame(o, "it can be left early");
    if (effect_is_ordered(root))
        return blame(o, "it prints, waits, asserts or calls a recursive function");
    return shares_variables(o, root, body) ||
           any_meet(o, (IrNode *[]){body, body}, directions, count);
}

bool depend_between(Opt *o, IrNode *loop, IrNode *earlier, IrNode *later)
{
    return any_meet(o, (IrNode *[]){earlier, later}, &(Direction){loop, EARLIER_ITERATION}, 1);
}

bool depend_may_meet(Opt *o, IrNode *loop, const IrNode *access, const IrNode *other)
{
    return may_meet(o, (const IrNode *[]){access, other}, &(Direction){loop, ANY_ITERATION}, 1);
}

bool depend_carried(Opt *o, IrNode *loop)
{
    return depend_possible(o, &(Direction){loop, EARLIER_ITERATION}, 1);
}

void depend_close(Opt *o)
{
    if (o->isl) isl_ctx_free(o->isl);
    o->isl = NULL;
}
