/* Asks isl whether two accesses can overlap, as an integer program over their two executions.
 *
 * Each distinct product in the subscripts, loop bounds and conditions becomes one unknown. The two
 * executions share an unknown if its value cannot change between them, and otherwise each has its
 * own. Anything that is not affine thus becomes a free unknown, which can only add dependences.
 * A subscript such as i * n + j, where n is not a constant, is first delinearised into [i][j].
 * Comparing those subscripts one by one is exact once isl has proved that 0 <= j < n. */
#include "opt/analysis/dependence_solver.h"

#include "opt/analysis/delinearise.h"
#include "opt/canonical/simplify.h"

#include <inttypes.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/set.h>

enum { ISL_OPERATIONS = 100000 }; /* isl gives up after this many, which take about 60 ms */

typedef enum Execution { FIRST, SECOND, BOTH } Execution;

typedef struct Unknown {
    PolyTerm product;
    Execution execution;
} Unknown;

typedef struct Problem {
    Opt *o;
    const IrNode *root; /* the outermost loop in which the two executions may differ */
    LIST(Unknown) unknowns;
    Text constraints; /* in isl's syntax, each followed by " and " */
} Problem;

static bool varies(const Problem *problem, const PolyTerm *term)
{
    for (int i = 0; i < term->degree; i++)
        if (!effect_is_invariant(term->factors[i], problem->root)) return true;
    return false;
}

/* The number of the unknown that stands for the product, which is added if it is new. */
static int unknown_for(Problem *problem, PolyTerm product, Execution execution)
{
    product.coefficient = 1;
    if (!varies(problem, &product)) execution = BOTH;
    for (int i = 0; i < problem->unknowns.count; i++) {
        const Unknown *u = &problem->unknowns.at[i];
        if (u->execution == execution && poly_same_product(&u->product, &product)) return i;
    }
    int index = problem->unknowns.count;
    LIST_PUSH(problem->o->arena, problem->unknowns, {product, execution});
    Range range = poly_range(poly_of_term(problem->o->arena, product));
    if (range.least >= 0)
        text_printf(&problem->constraints, "x%d >= %" PRId64 " and ", index, range.least);
    return index;
}

/* The polynomial as a linear expression of the unknowns, in isl's syntax. */
static const char *linear_text(Problem *problem, Poly p, Execution execution)
{
    Text text = {.arena = problem->o->arena};
    text_printf(&text, "%" PRId64, p.constant);
    LIST_FOR (term, p.terms)
        text_printf(&text, " %c %" PRId64 "*x%d", term->coefficient < 0 ? '-' : '+',
                    imaxabs(term->coefficient), unknown_for(problem, *term, execution));
    return text_string(&text);
}

/* Adds the bounds of the loops around an access, and the conditions under which it runs. */
static void add_domain(Problem *problem, IrNodes path, Execution execution)
{
    Simplifier context = {.b = problem->o->b};
    for (int i = 0; i + 1 < path.count; i++) {
        const IrNode *node = path.at[i], *next = path.at[i + 1];
        if (node->op == IR_FOR && next == ir_body(node)) simplify_enter_loop(&context, node);
        if ((node->op == IR_IF || node->op == IR_SELECT) && next != ir_kid(node, 0))
            simplify_assume(&context, ir_kid(node, 0), next == ir_kid(node, 1));
    }
    LIST_FOR (fact, context.facts) {
        const char *value = linear_text(problem, *fact, execution);
        text_printf(&problem->constraints, "%s >= 0 and ", value);
    }
}

static void add_direction(Problem *problem, Direction direction)
{
    static const char *const signs[] = {
        [SAME_ITERATION] = "=", [EARLIER_ITERATION] = "<", [LATER_ITERATION] = ">"};
    if (direction.relation == ANY_ITERATION) return;
    Poly counter = poly_of(problem->o->arena, ir_use(problem->o->b, direction.loop->var));
    const char *first = linear_text(problem, counter, FIRST);
    const char *second = linear_text(problem, counter, SECOND);
    text_printf(&problem->constraints, "%s %s %s and ", first, signs[direction.relation], second);
}

/* Whether the condition may hold together with the constraints; true also if isl gives up. */
static bool satisfiable(Problem *problem, const char *condition)
{
    Opt *o = problem->o;
    if (!o->isl) {
        o->isl = isl_ctx_alloc();
        isl_options_set_on_error(o->isl, ISL_ON_ERROR_CONTINUE);
        isl_ctx_set_max_operations(o->isl, ISL_OPERATIONS);
    }
    Text text = {.arena = o->arena};
    text_printf(&text, "{ [");
    for (int i = 0; i < problem->unknowns.count; i++) text_printf(&text, "%sx%d", i ? ", " : "", i);
    text_printf(&text, "] : %s(%s) }", text_string(&problem->constraints), condition);
    isl_ctx_reset_operations(o->isl);
    isl_set *set = isl_set_read_from_str(o->isl, text_string(&text));
    bool empty = isl_set_is_empty(set) == isl_bool_true; /* giving up yields isl_bool_error */
    isl_set_free(set);
    return !empty;
}

/* Whether isl can prove that every subscript but the outermost stays within its dimension. */
static bool within_extents(Problem *problem, const ArrayShape *shape, const Subscripts *subscripts,
                           Execution execution)
{
    Arena *arena = problem->o->arena;
    for (int d = 0; d + 1 < shape->rank; d++) {
        const char *subscript = linear_text(problem, subscripts->at[d], execution);
        const char *end = linear_text(problem, delinearise_extent(arena, shape, d), execution);
        if (satisfiable(problem,
                        arena_printf(arena, "%s < 0 or %s >= %s", subscript, subscript, end)))
            return false;
    }
    return true;
}

/* The condition that all subscripts are equal, or NULL if the accesses cannot be delinearised. */
static const char *subscripts_equal(Problem *problem, const Reference pair[2])
{
    Arena *arena = problem->o->arena;
    Poly offsets[] = {pair[FIRST].address.offset, pair[SECOND].address.offset};
    int size_bytes = pair[FIRST].size_bytes;
    ArrayShape shape;
    if (pair[SECOND].size_bytes != size_bytes ||
        !delinearise_find_shape(arena, problem->root, offsets, 2, size_bytes, &shape) ||
        shape.rank == 1)
        return NULL;
    Subscripts subscripts[2];
    for (Execution e = FIRST; e <= SECOND; e++) {
        subscripts[e] = delinearise(arena, offsets[e], &shape);
        if (!poly_is_zero(subscripts[e].rest) ||
            !within_extents(problem, &shape, &subscripts[e], e))
            return NULL;
    }
    Text text = {.arena = arena};
    for (int d = 0; d < shape.rank; d++) {
        const char *first = linear_text(problem, subscripts[FIRST].at[d], FIRST);
        const char *second = linear_text(problem, subscripts[SECOND].at[d], SECOND);
        text_printf(&text, "%s%s = %s", d ? " and " : "", first, second);
    }
    return text_string(&text);
}

/* The condition that each access starts before the other ends. */
static const char *bytes_overlap(Problem *problem, const Reference pair[2])
{
    const char *first = linear_text(problem, pair[FIRST].address.offset, FIRST);
    const char *second = linear_text(problem, pair[SECOND].address.offset, SECOND);
    return arena_printf(problem->o->arena, "%s < %s + %d and %s < %s + %d", first, second,
                        pair[SECOND].size_bytes, second, first, pair[FIRST].size_bytes);
}

bool depend_solve(Opt *o, const Reference pair[2], const Direction *directions, int count)
{
    Problem problem = {.o = o, .root = directions[0].loop, .constraints = {.arena = o->arena}};
    for (Execution e = FIRST; e <= SECOND; e++) add_domain(&problem, pair[e].path, e);
    for (int i = 0; i < count; i++) add_direction(&problem, directions[i]);
    const char *overlap = subscripts_equal(&problem, pair);
    return satisfiable(&problem, overlap ? overlap : bytes_overlap(&problem, pair));
}

void depend_close(Opt *o)
{
    if (o->isl) isl_ctx_free(o->isl);
    o->isl = NULL;
}
